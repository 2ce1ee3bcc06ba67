"""Matrix products."""

from __future__ import annotations

from opwright.lowering.compose import squeeze, unsqueeze, widened
from opwright.lowering.converters import first_int
from opwright.lowering.from_onnx.call import OnnxCall
from opwright.lowering.from_onnx.ops.table import TABLE, lowers
from opwright.lowering.handle import Handle, op
from opwright.lowering.refusal import RefusalError
from opwright.lowering.row import Attr, Row

TABLE["Einsum"] = Row(
    "Einsum",
    attrs={
        "equation": Attr("equation", lambda equation: equation.replace(" ", "")),
        "dyn_input_sizes": Attr("N", first_int),
    },
)


def product(
    a: Handle, b: Handle, *, transpose_a: bool = False, transpose_b: bool = False
) -> Handle:
    """NumPy's `matmul`. A tensor of unknown rank is taken to be no vector."""
    if a.has_rank and a.rank == 1:
        return squeeze(product(unsqueeze(a, 0), b, transpose_b=transpose_b), -min(b.rank, 2))
    if b.has_rank and b.rank == 1:
        return squeeze(product(a, unsqueeze(b, 1), transpose_a=transpose_a), -1)
    if len(a.desc.shape) == len(b.desc.shape) == 2:
        return op("MatMulV2", a, b, transpose_x1=transpose_a, transpose_x2=transpose_b)
    return op("BatchMatMulV2", a, b, adj_x1=transpose_a, adj_x2=transpose_b)


@lowers("MatMul")
def matrix_product(call: OnnxCall) -> Handle:
    return product(call.tensor(1), call.tensor(2))


@lowers("Gemm")
def general_product(call: OnnxCall) -> Handle:
    attrs, c = call.attrs, call.input(3)
    transposes = {"transpose_a": bool(attrs["transA"]), "transpose_b": bool(attrs["transB"])}
    a, b = call.tensor(1), call.tensor(2)
    if abs(attrs["alpha"]) < 1:
        # In 16 bits, the product could overflow before it is scaled down.
        y = _scaled(product(widened(a), widened(b), **transposes), attrs["alpha"]).cast(a.dtype)
    else:
        y = _scaled(product(a, b, **transposes), attrs["alpha"])
    return y if c is None or attrs["beta"] == 0 else y + _scaled(c, attrs["beta"])


@lowers("Attention")
def attention(call: OnnxCall) -> list[Handle]:
    """ONNX's definition, in float32: 16 bits would round the scores at each of its many steps."""
    query, value = call.tensor(1), call.tensor(3)
    call.inputs = [None if x is None else widened(x) for x in call.inputs]
    results = zip(call.scope.lower_definition(call), (query, query, value, query), strict=False)
    return [result.cast(model.dtype) for result, model in results]


def _scaled(x: Handle, factor: float) -> Handle:
    if factor == 1:
        return x
    if not x.is_float and not factor.is_integer():
        raise RefusalError("integer inputs need a whole alpha and beta")
    return x * factor
