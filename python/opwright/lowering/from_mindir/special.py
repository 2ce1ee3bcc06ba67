"""The primitives whose meaning differs from that of the GE op that they map to."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from opwright._arrays import numpy_dtype
from opwright._enums import DataType
from opwright.lowering import converters
from opwright.lowering.adapter import Lowering
from opwright.lowering.call import Call
from opwright.lowering.custom import Custom
from opwright.lowering.from_mindir import enums
from opwright.lowering.handle import Handle, op, op_outputs
from opwright.lowering.refusal import InvalidNodeError
from opwright.lowering.row import Row

_BOOKKEEPING = {
    "autodiff",
    "func_name",
    "func_type",
    "imply_path",
    "input_names",
    "multi_output",
    "output_names",
    "primitive_target",
    "pure_input_names",
    "reg_op_name",
    "uniq_name",
}


def custom(op_type: str) -> Lowering:
    """Under a prototype, MindSpore's notes on the op are left out: each would get a warning."""

    def lower(call: Call) -> list[Handle]:
        if op_type in call._builder.registry:
            unwanted = _BOOKKEEPING - call._builder.signature(op_type).attrs.keys()
            call = replace(call, attrs={k: v for k, v in call.attrs.items() if k not in unwanted})
        return Custom(op_type)(call)

    return lower


def _result_dtype(call: Call) -> np.dtype[Any]:
    if not call.declared or call.declared[0] is None:
        raise InvalidNodeError("it declares no result")
    return numpy_dtype(call.declared[0].data_type)


def _shape_of(x: Handle) -> Handle:
    return op("Shape", x, dtype=int(DataType.DT_INT64))


def _all_axes(x: Handle) -> Handle:
    if x.has_rank:
        return x._builder.handle(np.arange(x.rank, dtype=np.int64))
    return op("Range", np.int32(0), op("Rank", x), np.int32(1))


def _typed(call: Call, value: Any, dtype: np.dtype[Any]) -> Handle:
    if isinstance(value, int | float):
        return call.handle(np.array(value).astype(dtype))
    return call.handle(value).cast(dtype)


def with_scalars(row: Row, *indices: int) -> Lowering:
    """The inputs at `indices`, often Python numbers, take the dtype of the result."""

    def lower(call: Call) -> list[Handle]:
        dtype = call.tensor(1).dtype if row.op_type.startswith("Assign") else _result_dtype(call)
        inputs = [
            _typed(call, value, dtype) if index in indices else value
            for index, value in enumerate(call.inputs, 1)
        ]
        return row(replace(call, inputs=inputs))

    return lower


def computing(row: Row) -> Lowering:
    """MindSpore computes in the dtype of the result: dividing integers gives floats."""
    return with_scalars(row, 1, 2)


def comparing(row: Row) -> Lowering:
    """Both operands take the dtype that holds either."""

    def lower(call: Call) -> list[Handle]:
        operands = [
            value if isinstance(value, int | float) else call.handle(value).dtype
            for value in call.inputs
        ]
        dtype = np.result_type(*operands)
        return row(replace(call, inputs=[_typed(call, value, dtype) for value in call.inputs]))

    return lower


def reducing(op_type: str, *, skip_mode: bool = False) -> Lowering:
    """No axes means all, unless input 4 is a `skip_mode` that is set. To GE it means none."""
    row = Row(op_type, input_to_attr={3: "keep_dims"}, ignored_inputs=[4])

    def lower(call: Call) -> list[Handle]:
        x, axes = call.tensor(1).cast(_result_dtype(call)), call.input(2)
        if axes is None or call.handle(axes).desc.shape == (0,):
            if skip_mode and call.input(4) is not None and converters.boolean(call.constant(4)):
                return [x]
            axes = _all_axes(x)
        return row(replace(call, inputs=[x, axes, *call.inputs[2:]]))

    return lower


def convolving(row: Row) -> Lowering:
    """Windows are given in NCHW order whatever the format, and SAME adapts to the input's size."""

    def lower(call: Call) -> list[Handle]:
        fixed, attrs, inputs = dict(row.fixed_attrs), dict(call.attrs), list(call.inputs)
        is_pool = row.op_type.endswith("Pool")
        if not is_pool and (mode := enums.pad_mode(attrs.get("pad_mode", "pad"))) != "PAD":
            fixed["padding"] = mode
        layout = call.constant(5) if row.op_type == "AvgPool" else attrs.get("format")
        layout = enums.data_format(fixed["data_format"] if layout is None else layout)
        if len(layout) == 4:
            for name in {"stride", "strides", "dilation"} & attrs.keys():
                attrs[name] = _window(attrs[name], layout)
            if row.op_type == "MaxPool" and "kernel_size" in attrs:
                attrs["kernel_size"] = _window(attrs["kernel_size"], layout)
            if row.op_type == "AvgPool":
                inputs[1:3] = [_window(call.constant(index), layout) for index in (2, 3)]
        return replace(row, fixed_attrs=fixed)(replace(call, inputs=inputs, attrs=attrs))

    return lower


def _window(value: Any, layout: str) -> list[int]:
    sizes = converters.ints(value)
    if layout == "NHWC" and len(sizes) == 4 and sizes[1] != 1:
        return sizes
    window = converters.spatial_ints(sizes[-2:])
    return converters.nhwc_ints(window) if layout == "NHWC" else window


def retype(call: Call) -> Handle:
    """GE knows no difference between a number, a tuple of numbers and a tensor."""
    return _typed(call, call.input(1), _result_dtype(call))


def matmul(call: Call) -> Handle:
    """NumPy's product, which GE's BatchMatMul is for all but two vectors."""
    x1, x2 = call.tensor(1), call.tensor(2)
    return op(
        "MatMulV2" if x1.has_rank and x2.has_rank and x1.rank == x2.rank == 2 else "BatchMatMul",
        x1,
        x2,
    )


def clamp(call: Call) -> Handle:
    x = _typed(call, call.input(1), _result_dtype(call))
    for op_type, bound in ("Maximum", call.input(2)), ("Minimum", call.input(3)):
        x = x if bound is None else op(op_type, x, _typed(call, bound, x.dtype))
    return x


def arg_min_with_value(call: Call) -> list[Handle]:
    x, axis = call.tensor(1), converters.integer(call.constant(2))
    keep_dims = converters.boolean(call.constant(3))
    index = op("ArgMin", x, axis)
    return [
        op("ExpandDims", index, axis) if keep_dims else index,
        op("ReduceMin", x, axis, keep_dims=keep_dims),
    ]


def cast(call: Call) -> Handle:
    target = call.attrs.get("dst_type") if call.input(2) is None else call.constant(2)
    return op("Cast", call.tensor(1), dst_type=int(enums.dtype(target, call.version)))


def muls(call: Call) -> Handle:
    x, factor = _typed(call, call.input(1), _result_dtype(call)), call.input(2)
    if isinstance(factor, int | float) and x.is_float:
        return op("Muls", x, value=float(factor))
    return x * _typed(call, factor, x.dtype)


def select(call: Call) -> Handle:
    """GE's Select does not broadcast."""
    dtype = _result_dtype(call)
    operands = [call.tensor(1), *(_typed(call, call.input(index), dtype) for index in (2, 3))]
    alike = len({each.desc.shape for each in operands}) == 1 and operands[0].is_static
    return op("Select" if alike else "SelectV2", *operands)


def shape(call: Call) -> list[Handle]:
    """A tuple of sizes, of which the static ones are constants."""
    sizes = _shape_of(call.tensor(1))
    return _as_tuple(call, sizes)


def tensor_to_tuple(call: Call) -> list[Handle]:
    return _as_tuple(call, call.tensor(1))


def _as_tuple(call: Call, vector: Handle) -> list[Handle]:
    """A tuple whose length is not known stays a vector."""
    if any(desc and desc.shape for desc in call.declared):
        return [vector]
    return [op("GatherV2", vector, index, 0) for index in range(call.output_count)]


def make_range(call: Call) -> list[Handle]:
    bounds = [_typed(call, value, np.dtype("int64")) for value in call.inputs]
    start, limit, delta = [0, *bounds, 1] if len(bounds) == 1 else [*bounds, 1][:3]
    return _as_tuple(call, op("Range", start, limit, delta))


def sequence_len(call: Call) -> Handle:
    members = call.input(1)
    return call.handle(len(members)) if isinstance(members, tuple) else op("Size", members)


def unstack(call: Call) -> list[Handle]:
    axis = call.attrs.get("axis", 0) if call.input(2) is None else call.constant(2)
    count = call.output_count
    return op_outputs(
        "Unpack", call.tensor(1), count=count, num=count, axis=converters.integer(axis)
    )


def broadcast_to(call: Call) -> Handle:
    """A size of -1 keeps the input's dim."""
    x, sizes = call.tensor(1), call.attrs.get("shape") if call.input(2) is None else call.input(2)
    if isinstance(sizes, tuple):
        own = _shape_of(x)
        sizes = [
            op("GatherV2", own, x.axis(axis), 0) if isinstance(size, int) and size == -1 else size
            for axis, size in enumerate(sizes, -len(sizes))
        ]
    return op("BroadcastTo", x, call.handle(sizes))


def pad_v3(call: Call) -> Handle:
    """MindSpore lists the last dim first, and may omit leading dims. GE lists all, in order."""
    x, paddings = call.tensor(1), call.tensor(2)
    count = paddings.size(0) // 2
    if paddings.rank != 1 or paddings.size(0) % 2 or count > x.rank:
        raise InvalidNodeError(f"paddings of shape {list(paddings.shape)} do not fit rank {x.rank}")
    places = np.arange(2 * count)
    contiguous = converters.boolean(call.attrs.get("paddings_contiguous", True))
    pairs = places.reshape(count, 2) if contiguous else places.reshape(2, count).T
    order = np.concatenate([np.full((x.rank - count, 2), 2 * count), pairs[::-1]]).ravel()
    paddings = op("GatherV2", op("ConcatV2", [paddings, paddings.like([0])], 0, N=2), order, 0)
    mode = converters.string(call.attrs.get("mode", "constant"))
    has_fill = mode == "constant" and call.input(3) is not None
    return op(
        "PadV3", x, paddings, _typed(call, call.input(3), x.dtype) if has_fill else None, mode=mode
    )
