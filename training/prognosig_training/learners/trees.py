"""scikit-learn's fitted trees as one ONNX TreeEnsemble, in float64."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper

from prognosig_contracts.tables import Floats
from prognosig_training.learners.graph import Graph


def sum_of_trees(graph: Graph, source: str, trees: Sequence[Any], values: Sequence[Floats]) -> str:
    """Adds up, over the `trees` (each an estimator's `tree_`), the values of the leaf that a sample reaches.

    `values` has an array for each tree, with a row for each node and a column for each output.
    """
    parts: list[dict[str, Any]] = []
    splits = leaves = 0
    for tree, own in zip(trees, values, strict=True):
        for part in _copies(tree, own):
            for side in ("true", "false"):
                part[f"nodes_{side}nodeids"] += np.where(part[f"nodes_{side}leafs"], leaves, splits)
            parts.append(part | {"tree_roots": [splits]})
            splits, leaves = splits + len(part["nodes_splits"]), leaves + len(part["leaf_weights"])
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    tensors = {name: joined.pop(name) for name in ("nodes_splits", "leaf_weights")}
    tensors["nodes_modes"] = np.zeros(splits, np.uint8)  # less than or equal
    # scikit-learn rounds a sample to float32 before it compares it with a threshold.
    rounded = graph("Cast", graph("Cast", source, to=TensorProto.FLOAT), to=TensorProto.DOUBLE)
    return graph(
        "TreeEnsemble",
        rounded,
        domain="ai.onnx.ml",
        n_targets=values[0].shape[1],
        **{name: numpy_helper.from_array(tensor) for name, tensor in tensors.items()},
        **{name: column.astype(int).tolist() for name, column in joined.items()},
    )


def _copies(tree: Any, values: Floats) -> Iterator[dict[str, Any]]:
    """An ONNX leaf feeds one output, so a tree is repeated until every value that is not zero has a leaf."""
    is_leaf = tree.children_left < 0
    position = np.where(is_leaf, is_leaf.cumsum(), (~is_leaf).cumsum()) - 1
    # A tree that never split becomes one split with its leaf on both sides.
    splits = np.flatnonzero(~is_leaf) if tree.node_count > 1 else np.zeros(1, int)
    left, right = np.maximum(tree.children_left[splits], 0), np.maximum(tree.children_right[splits], 0)
    at_leaves = values[is_leaf].astype(np.float64)
    filled_first = np.argsort(at_leaves == 0, axis=1, kind="stable")
    for outputs in filled_first.T[: max(1, np.count_nonzero(at_leaves, axis=1).max())]:
        yield {
            "nodes_featureids": np.maximum(tree.feature[splits], 0),
            "nodes_splits": tree.threshold[splits],
            "nodes_trueleafs": is_leaf[left],
            "nodes_truenodeids": position[left],
            "nodes_falseleafs": is_leaf[right],
            "nodes_falsenodeids": position[right],
            "leaf_targetids": outputs,
            "leaf_weights": at_leaves[np.arange(len(outputs)), outputs],
        }
