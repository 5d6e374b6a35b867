"""ONNX graphs from plain operators, in float64: ONNX's own linear and SVM operators are float32."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from prognosig_registry.scoring.learner import INPUT, OUTPUT

# Old enough for every supported ONNX Runtime.
_OPSETS, _IR_VERSION = {"": 17, "ai.onnx.ml": 5}, 10


class Graph:
    """`graph("MatMul", graph.input, weights)` adds a node and gives its output's name. An array is a constant."""

    input = INPUT

    def __init__(self, inputs: int) -> None:
        self._inputs = inputs
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, outputs: int, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> list[str]:
        """For an operator with several outputs."""
        names = [f"node{len(self._nodes)}_{output}" for output in range(outputs)]
        self._nodes.append(helper.make_node(operator, [self._name(one) for one in inputs], names, **attributes))
        return names

    def _name(self, value: str | ArrayLike) -> str:
        if isinstance(value, str):
            return value
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def finish(self, result: str, outputs: int) -> bytes:
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [result], [OUTPUT])],
            "learner",
            [helper.make_tensor_value_info(INPUT, TensorProto.DOUBLE, ["samples", self._inputs])],
            [helper.make_tensor_value_info(OUTPUT, TensorProto.DOUBLE, ["samples", outputs])],
            self._constants,
        )
        domains = sorted({"", *(node.domain for node in self._nodes)})
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="prognosig")
        checker.check_model(model)
        return model.SerializeToString()
