"""Ops that make tensors, measure them, or rearrange their elements."""

import math

import numpy as np

from opwright._arrays import numpy_dtype
from opwright.reference.kernel import Array, Formats, Ints, arithmetic, exact, register
from opwright.reference.kernels.axes import from_channels_first, ints, layout_of, to_channels_first


@exact("Reshape")
def reshape(x: Array, shape: Array, *, axis: int, num_axes: int, allowzero: int = 0) -> Array:
    """Replaces `num_axes` dims from `axis` on. A 0 copies the dim at its place."""
    start = axis if axis >= 0 else axis + x.ndim + 1
    stop = x.ndim if num_axes == -1 else start + num_axes
    dims = [
        x.shape[place] if size == 0 and not allowzero and place < x.ndim else size
        for place, size in enumerate(ints(shape), start)
    ]
    if x.size == 0 and 0 in ints(shape) and -1 not in dims and 0 not in dims:
        dims = list(ints(shape))
    return x.reshape((*x.shape[:start], *dims, *x.shape[stop:]))


@exact("FlattenV2")
def flatten_range(x: Array, *, axis: int, end_axis: int) -> Array:
    start, stop = range(x.ndim)[axis], range(x.ndim)[end_axis] + 1
    return x.reshape(*x.shape[:start], math.prod(x.shape[start:stop]), *x.shape[stop:])


@exact("Squeeze SqueezeV2")
def squeeze(x: Array, axis: Ints) -> Array:
    return x.squeeze(tuple({range(x.ndim)[each] for each in axis}) or None)


@arithmetic("Range")
def arange(start: Array, limit: Array, delta: Array, *, is_closed: bool) -> Array:
    first, last, step = start.item(), limit.item(), delta.item()
    count = (last - first) // step + 1 if is_closed else -((first - last) // step)
    if isinstance(count, float):
        # True division in doubles, as in the shape rule. Floor division rounds differently.
        steps = (last - first) / step
        count = math.floor(steps) + 1 if is_closed else math.ceil(steps)
    return np.asarray(first + step * np.arange(max(int(count), 0), dtype=np.int64))


@exact("Bitcast")
def bitcast(x: Array, *, type: int) -> Array:
    """A narrower type adds a last dim, and a wider one takes it away."""
    dtype = numpy_dtype(type)
    if dtype.itemsize > x.itemsize:
        return np.ascontiguousarray(x).view(dtype).squeeze(-1)
    return (x[..., None].copy() if dtype.itemsize < x.itemsize else x).view(dtype)


@exact("AsStrided")
def as_strided(x: Array, size: Array, stride: Array, storage_offset: Array) -> Array:
    steps = zip(np.indices(ints(size), sparse=True), ints(stride), strict=True)
    return np.asarray(x.ravel()[storage_offset.item() + sum(index * by for index, by in steps)])


@exact("TransData")
def change_format(src: Array, *, src_format: str, dst_format: str) -> Array:
    """Between plain layouts the axes move. A blocked layout keeps the origin shape."""
    if len(src_format) == src.ndim and sorted(src_format) == sorted(dst_format):
        return np.transpose(src, [src_format.index(letter) for letter in dst_format])
    return src


@exact("DepthToSpace")
def depth_to_space(
    x: Array, *, block_size: int, mode: str, data_format: str, formats: Formats
) -> Array:
    layout = layout_of(formats, 0, data_format)
    x = to_channels_first(x, layout)
    batch, depth, height, width = x.shape
    depth //= block_size**2
    if mode == "DCR":
        x = np.moveaxis(x.reshape(batch, block_size, block_size, depth, height, width), 3, 1)
    blocks = x.reshape(batch, depth, block_size, block_size, height, width)
    y = blocks.transpose(0, 1, 4, 2, 5, 3)
    y = y.reshape(batch, depth, height * block_size, width * block_size)
    return from_channels_first(y, layout)


@exact("SpaceToBatchND")
def space_to_batch(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks = ints(block_shape)
    rest = x.ndim - 1 - len(blocks)
    x = np.pad(x, [(0, 0), *paddings.reshape(-1, 2).tolist(), *[(0, 0)] * rest])
    phases = ((slice(None), *map(slice, at, x.shape[1:], blocks)) for at in np.ndindex(blocks))
    return np.concatenate([x[phase] for phase in phases])


register(
    {
        "Identity IdentityN TensorMove": lambda x: x,
        "NoOp": lambda: (),
        "Rank": lambda x: np.array(x.ndim, np.int32),
        "Shape": lambda x, dtype: np.array(x.shape, numpy_dtype(dtype)),
        "ShapeN": lambda x, dtype: [np.array(each.shape, numpy_dtype(dtype)) for each in x],
        "Size": lambda x, dtype: np.array(x.size, numpy_dtype(dtype)),
        "Empty": lambda shape, dtype: np.zeros(ints(shape), numpy_dtype(dtype)),
        "Fill": lambda dims, value: np.full(ints(dims), value.reshape(())),
        "Fills": lambda x, value: np.full_like(x, value),
        "OnesLike": lambda x: np.ones_like(x),
        "ZerosLike": lambda x: np.zeros_like(x),
        "BroadcastTo": lambda x, shape: np.broadcast_to(x, ints(shape)),
        "Expand": lambda x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, ints(shape))),
        "Tile": lambda x, multiples: np.tile(x, ints(multiples)),
        "ExpandDims": lambda x, axis: np.expand_dims(x, ints(axis)),
        "Flatten": lambda x, axis: x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:])),
        "SqueezeV3": lambda x, axes: squeeze(x, () if axes is None else ints(axes)),
        "Unsqueeze": lambda x, axes: np.expand_dims(x, ints(axes)),
        "UnsqueezeV2": lambda x, axis: np.expand_dims(x, ints(axis)),
        "Roll": lambda x, shifts, dims: np.roll(x, shifts, dims or None),
        "Transpose TransposeD": lambda x, perm: x.transpose(ints(perm)),
        "Tril": lambda x, diagonal: np.tril(x, diagonal),
        "Triu": lambda x, diagonal: np.triu(x, diagonal),
    },
    exact,
)
