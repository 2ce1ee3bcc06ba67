"""A mask of -3.4e38 or -infinity can give NaN in float16. This clamps it, and so is not exact.

Softmax gives the same result unless a row is wholly masked, or its logits are near 65504.
"""

from __future__ import annotations

import numpy as np
import onnx_ir as ir

from opwright.repair.edit import Edit, Results
from opwright.repair.facts import stored
from opwright.repair.job import Job

NAME = "clamp-masks"
ENSURES = "the masks before each Softmax are in float16's range"

_MOST = float(np.finfo(np.float16).max)
_MAKES_LOGITS = ("Conv", "Einsum", "Gemm", "MatMul", "Shape")


def _clamped(tensor: ir.TensorProtocol | None) -> ir.TensorProtocol | None:
    if tensor is None or tensor.dtype not in (ir.DataType.FLOAT, ir.DataType.DOUBLE):
        return None
    array = tensor.numpy()
    if not (abs(array) > _MOST).any():
        return None
    # NumPy 1 would widen a scalar to float64.
    return ir.Tensor(np.asarray(array.clip(-_MOST, _MOST), array.dtype))


def _feeds_of_softmax(graph: ir.Graph) -> list[ir.Value]:
    """What each Softmax reads, back to the products that make its logits."""
    found: dict[ir.Value, None] = {}
    pending = [node.inputs[0] for node in graph.all_nodes() if node.op_type.endswith("Softmax")]
    while pending:
        if (value := pending.pop()) and value not in found:
            found[value] = None
            if (node := value.producer()) and node.op_type not in _MAKES_LOGITS:
                pending += node.inputs
    return list(found)


def clamp_masks(job: Job) -> int:
    def with_clamped_value(e: Edit) -> Results:
        return e.op(e.node.op_type, *e.node.inputs, value=values[e.node])

    count, values = 0, {}
    for value in _feeds_of_softmax(job.model.graph):
        node = value.producer()
        is_fill = node is not None and node.op_type == "ConstantOfShape"
        tensor = node.attributes.get_tensor("value") if node and is_fill else stored(value)
        if (clamped := _clamped(tensor)) is not None:
            if node:
                values[node] = clamped
            else:
                value.const_value, count = clamped, count + 1
    return count + job.rewrite(NAME, ((node, with_clamped_value) for node in values))
