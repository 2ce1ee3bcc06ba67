"""Reading and writing at positions that a tensor gives."""

import numpy as np

from opwright._arrays import numpy_dtype
from opwright.reference.kernel import Array, arithmetic, exact, register
from opwright.reference.kernels.axes import ints

_COMBINERS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _checked(indices: Array, negative_index_support: bool) -> Array:
    if not negative_index_support and indices.min(initial=0) < 0:
        raise IndexError(f"index {indices.min()} is negative, and negative_index_support is off")
    return indices


def _coordinates(indices: Array) -> tuple[Array, ...]:
    """The last dim of `indices` runs over the axes of the indexed tensor."""
    return tuple(np.moveaxis(indices, -1, 0))


def _along_axis(indices: Array, axis: int) -> tuple[Array, ...]:
    """Each element's own position, but with its value for the coordinate on `axis`."""
    position: list[Array] = list(np.indices(indices.shape, sparse=True))
    position[axis] = indices
    return tuple(position)


@exact("GatherV2")
def gather(
    x: Array, indices: Array, axis: Array, *, batch_dims: int, negative_index_support: bool
) -> Array:
    def take(x: Array, indices: Array, axis: int, batch_dims: int) -> Array:
        if batch_dims == 0:
            return np.asarray(x.take(indices, axis))
        pairs = zip(x, indices, strict=True)
        return np.stack([take(row, picks, axis - 1, batch_dims - 1) for row, picks in pairs])

    batches = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    return take(x, _checked(indices, negative_index_support), range(x.ndim)[axis.item()], batches)


@exact("Gather")
def gather_rows(
    x: Array, indices: Array, *, batch_dims: int, negative_index_support: bool
) -> Array:
    axis = np.array(batch_dims + indices.ndim if batch_dims < 0 else batch_dims)
    return gather(
        x, indices, axis, batch_dims=batch_dims, negative_index_support=negative_index_support
    )


@exact("GatherNd")
def gather_nd(x: Array, indices: Array, *, negative_index_support: bool) -> Array:
    return np.asarray(x[_coordinates(_checked(indices, negative_index_support))])


@arithmetic("ScatterElements")
def scatter_elements(
    data: Array, indices: Array, updates: Array, *, axis: int, reduction: str
) -> Array:
    y: Array = data.copy()
    if reduction == "none":
        y[_along_axis(indices, axis)] = updates
    else:
        _COMBINERS[reduction].at(y, _along_axis(indices, axis), updates)
    return y


@arithmetic("ScatterNd")
def scatter_nd(indices: Array, x: Array, shape: Array) -> Array:
    """Updates with the same index add up."""
    y = np.zeros(ints(shape), x.dtype)
    np.add.at(y, _coordinates(indices), x)
    return y


@exact("ScatterNdUpdate TensorScatterUpdate")
def scatter_nd_update(var: Array, indices: Array, updates: Array) -> Array:
    y: Array = var.copy()
    y[_coordinates(indices)] = updates
    return y


@exact("DynamicStitch")
def dynamic_stitch(indices: list[Array], x: list[Array]) -> Array:
    rows = max(int(each.max(initial=-1)) for each in indices) + 1
    y = np.zeros((rows, *x[0].shape[indices[0].ndim :]), x[0].dtype)
    for places, values in zip(indices, x, strict=True):
        y[places] = values
    return y


@exact("OneHot")
def one_hot(x: Array, depth: Array, on_value: Array, off_value: Array, *, axis: int) -> Array:
    """An index outside the depth, negative ones included, turns nothing on."""
    hot = x[..., None] == np.arange(depth.item())
    return np.moveaxis(np.where(hot, on_value.reshape(()), off_value.reshape(())), -1, axis)


@exact("NonZero")
def non_zero(x: Array, *, transpose: bool, dtype: int) -> Array:
    positions = np.argwhere(x).astype(numpy_dtype(dtype))
    return positions.T if transpose else positions


@exact("MaskedSelect")
def masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return np.asarray(x[mask])


register(
    {
        "GatherElements": lambda x, index, dim: x[_along_axis(index, dim)],
        "Where": lambda x: np.argwhere(x).astype(np.int64),
        # The evaluator stores these results, and ScatterNdUpdate's, in the variable.
        "Assign": lambda ref, value: value,
        "AssignAdd": np.add,
        "AssignSub": np.subtract,
    },
    exact,
)
