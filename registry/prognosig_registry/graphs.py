"""What a bundle's ONNX graph may hold: arithmetic on its own constants, with no loop and no other file."""

from functools import cache
from typing import Any

from prognosig_contracts.errors import BundleError, some

_ARITHMETIC = """
    Abs Add ArgMax ArgMin Cast Clip Concat Div Equal Exp Gather GatherElements Gemm Greater GreaterOrEqual Identity
    Less LessOrEqual Log LogSoftmax MatMul Max Min Mul Neg Pow ReduceMax ReduceMean ReduceMin ReduceSum ReduceSumSquare
    Relu Reshape Sigmoid Slice Softmax Softplus Sqrt Squeeze Sub Sum Tanh TopK Transpose Unsqueeze Where
"""
OPERATORS = {*_ARITHMETIC.split(), "ai.onnx.ml.TreeEnsemble"}
# The fields of onnx.proto that matter here, by number: what each holds, with None for plain bytes. The `onnx` package
# would read them too, but serving does not install it and it is slow to import.
_FIELDS: dict[str, dict[str, tuple[int, str | None]]] = {
    "Model": {"graph": (7, "Graph"), "training": (20, None), "functions": (25, None)},
    "Graph": {"nodes": (1, "Node"), "tensors": (5, "Tensor"), "sparse_tensors": (15, None)},
    "Node": {"operator": (4, None), "attributes": (5, "Attribute"), "domain": (7, None)},
    "Attribute": {
        "tensor": (5, "Tensor"),
        "subgraph": (6, None),
        "tensors": (10, "Tensor"),
        "subgraphs": (11, None),
        "sparse_tensor": (22, None),
        "sparse_tensors": (23, None),
    },
    "Tensor": {"external_data": (13, None)},
}


def check_graph(content: bytes) -> None:
    from google.protobuf.message import DecodeError

    try:
        faults = _faults(_outline().FromString(content))
    except DecodeError:
        faults = {"something other than ONNX"}
    if faults:
        raise BundleError(
            f"The model's learner.onnx is refused, because it holds {some(sorted(faults))}. "
            "Get the model again from whoever trained it, or upgrade Prognosig if theirs is newer."
        )


def _faults(message: Any) -> set[str]:
    faults = set()
    for field, values in message.ListFields():
        if field.message_type:
            faults |= {fault for value in values for fault in _faults(value)}
        elif field.name == "operator":
            # Of a field that is written twice, the last counts.
            name = b".".join(filter(None, [*message.domain[-1:], values[-1]])).decode(errors="replace")
            faults |= set() if name in OPERATORS else {f"the operator {name!a}"}
        elif field.name != "domain":
            faults.add(field.name.replace("_", " "))
    return faults


@cache
def _outline() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="outline.proto")
    for message, fields in _FIELDS.items():
        described = file.message_type.add(name=message)
        for name, (number, holds) in fields.items():
            kind = {"type": "TYPE_MESSAGE", "type_name": holds} if holds else {"type": "TYPE_BYTES"}
            described.field.add(name=name, number=number, label="LABEL_REPEATED", **kind)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
