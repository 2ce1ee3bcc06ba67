"""Shape rules as people write them. Each is traced, compiled and run by the tests."""

import math
from itertools import zip_longest
from typing import Annotated

import numpy as np

from opwright import DataType, TensorDesc, register_op
from opwright.custom_op import DTypes, DTypeVar, Named

T = DTypeVar("T", "float16", "float32")
X = Annotated[TensorDesc, T]
Y = Annotated[TensorDesc, T, Named("y")]
Index = Annotated[TensorDesc, DTypes("int32", "int64")]

BLOCK = 32
HALF = 0.5
WIDER = {DataType.DT_FLOAT16: "float32", DataType.DT_INT8: "int32"}


def broadcast(left, right):
    rank = max(len(left), len(right))
    left = [1] * (rank - len(left)) + list(left)
    right = [1] * (rank - len(right)) + list(right)
    dims = []
    for a, b in zip(left, right, strict=True):
        if a != b and 1 not in (a, b) and -1 not in (a, b):
            raise ValueError(f"cannot broadcast {left} and {right}")
        dims.append(b if a == 1 or (a == -1 and b != 1) else a)
    return dims


def ceil_div(size, block=BLOCK):
    return -(-size // block)


@register_op(op_type="Same")
def same(x: X, *, alpha: float = 0.1, fast: bool = True, mode: str = "a", pads: list[int]) -> Y:
    return x


@register_op(op_type="Halve")
def halve(x: X, *, axis: int = -1) -> Y:
    shape = list(x.shape)
    if shape[axis] >= 0:
        if shape[axis] % 2:
            raise ValueError(f"axis {axis} has the odd size {shape[axis]}")
        shape[axis] //= 2
    return TensorDesc(shape, x.data_type)


@register_op(op_type="SumRows")
def sum_rows(x: X, *, keep_dims: bool = False) -> Y:
    return TensorDesc([*x.shape[:-1], 1] if keep_dims else x.shape[:-1], x.data_type, x.format)


@register_op(op_type="Blend")
def blend(x: X, other: X, mask: X | None) -> Y:
    shape = broadcast(x.shape, other.shape)
    if mask is not None:
        shape = broadcast(shape, mask.shape)
    return TensorDesc(shape, x.data_type)


@register_op(op_type="Product")
def product(a: X, b: X, *, transposed: bool = False) -> Y:
    *batch, m, k = a.shape
    rows, columns = b.shape
    if transposed:
        rows, columns = columns, rows
    assert k == rows
    return TensorDesc((*batch, m, columns), a.data_type)


@register_op(op_type="Reduce")
def reduce(x: X, *, axes: list[int], keep_dims: bool = False) -> Y:
    rank = len(x.shape)
    if not all(-rank <= axis < rank for axis in axes):
        raise ValueError("an axis is out of range")
    chosen = {axis % rank for axis in axes or range(rank)}
    dims = [1 if i in chosen else d for i, d in enumerate(x.shape) if keep_dims or i not in chosen]
    return TensorDesc(dims, x.data_type)


@register_op(op_type="Pool2D")
def pool(x: X, *, window: list[int], stride: int = 2, padding: str = "VALID") -> Y:
    if len(x.shape) != 4 or len(window) != 2 or stride < 1:
        raise ValueError("expected NCHW")
    n, c = x.shape[:2]

    def size(at):
        if padding == "SAME":
            return math.ceil(x.shape[2 + at] / stride)
        elif padding == "VALID":
            return (x.shape[2 + at] - window[at]) // stride + 1
        raise ValueError(f"unknown padding {padding!r}")

    return TensorDesc([n, c, size(0), size(1)], x.data_type)


@register_op(op_type="Zoom")
def zoom(x: X, *, scales: list[float], extra: float = 0.7) -> Y:
    tail = [round(d * s) for d, s in zip(x.shape[::-1], scales, strict=False)]
    tail.reverse()
    return TensorDesc([int(10 * extra) % 5, *tail], x.data_type)


@register_op(op_type="Join")
def join(xs: list[X], *, axis: int = 0) -> Y:
    shape = list(xs[0].shape)
    for x in xs[1:]:
        if len(x.shape) != len(shape):
            raise ValueError("the ranks differ")
        shape[axis] += x.shape[axis]
    return TensorDesc(shape, xs[0].data_type)


@register_op(op_type="Pieces")
def pieces(x: X, *, count: int = 2, axis: int = 0) -> Annotated[list[TensorDesc], T, Named("ys")]:
    if count < 1:
        raise ValueError(f"{count} pieces of {BLOCK * 2**32} bytes, or {HALF}, cannot be made")
    shape = [*x.shape]
    size = shape.pop(axis)
    shape.insert(axis % len(x.shape), size // count)
    return [TensorDesc(shape, x.data_type) for _ in range(count)]


@register_op(op_type="Each")
def each(xs: list[TensorDesc]) -> tuple[TensorDesc, list[TensorDesc]]:
    outputs = []
    for x in xs:
        outputs.append(TensorDesc(x.shape[1:], x.data_type))
    return TensorDesc([len(xs), sum(len(x.shape) for x in xs)], "int64"), outputs


@register_op(op_type="View")
def view(x: X, sizes: Index) -> Y:
    if sizes.const_value is None:
        return NotImplemented
    dims = list(sizes.const_value)
    if dims.count(-1) == 1:
        dims[dims.index(-1)] = math.prod(x.shape) // -math.prod(dims)
    return TensorDesc(dims, x.data_type)


@register_op(op_type="Permute")
def permute(x: X, order: Index) -> Y:
    if sorted(order.const_value) != list(range(len(x.shape))):
        raise ValueError("no permutation")
    return TensorDesc([x.shape[axis] for axis in order.const_value], x.data_type)


@register_op(op_type="Quantize2")
def quantize(
    x: X, *, dst_type: DataType = DataType.DT_INT8, wants_scale: bool = True
) -> tuple[TensorDesc, Annotated[TensorDesc | None, Named("scale")]]:
    scale = None
    if wants_scale:
        blocks = (ceil_div(x.shape[-1]),)
        scale = TensorDesc(x.shape[:-1] + blocks, WIDER.get(x.data_type, "float32"))
    return TensorDesc(x.shape, dst_type), scale


@register_op(op_type="Largest")
def largest(x: X, *, wide: bool = False) -> tuple[Y, TensorDesc]:
    if x.shape == (-2,):
        return TensorDesc([-1, -1], x.data_type), TensorDesc([1], "int64" if wide else "int32")
    dims = list(x.shape)
    while len(dims) < 2:
        dims = [1, *dims]
    del dims[1:-1]
    index = "int64" if wide else "int32"
    return TensorDesc(dims, x.data_type), TensorDesc([1], index)


@register_op(op_type="Pad2")
def pad(x: X, *, pads: list[list[int]], flags: list[bool]) -> Y:
    dims = []
    for at, (before, after) in enumerate(pads):
        if at >= len(x.shape):
            break
        if at < len(flags) and flags[at]:
            continue
        dims += [max(0, x.shape[at] + before + abs(after)) + 2 ** min(at, 2)]
    return TensorDesc(dims, x.data_type)


@register_op(op_type="Distance")
def distance(x: X, other: X, *, reduction: str = "mean") -> Y:
    low = high = 1
    match reduction:
        case "none":
            return TensorDesc(np.broadcast_shapes(x.shape, other.shape), x.data_type)
        case "mean" | "sum":
            for a, b in zip_longest(reversed(x.shape), other.shape, fillvalue=1):
                low, high = high, min(a, b) << 2 >> 1
        case _:
            raise ValueError(reduction)
    return TensorDesc([low, high, int(np.prod(x.shape))], x.data_type)
