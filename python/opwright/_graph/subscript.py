"""`x[...]` with NumPy's meaning.

It takes up to three stages: StridedSlice for slices and integers, Unsqueeze for `None`, and a
gather for arrays.

StridedSlice gets one entry for each dim, and neither `ellipsis_mask` nor `new_axis_mask`. Its
kernels read those two as TensorFlow does, but GE's own constant folding
(`strided_slice_kernel.cc`) moves the bits of the other masks wrongly when it expands them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from opwright._core import Tensor
from opwright._core.graph import Value
from opwright._errors import InvalidTypeError, InvalidValueError, OutOfRangeError
from opwright._graph.sizes import UnknownSize, dims_of, scalar
from opwright._graph.steps import Steps
from opwright._numbers import Array, as_array, kind_of

_INT64 = np.dtype(np.int64)
# Beyond the end of any tensor, and still safe for a kernel to add a dim to.
_FAR = 2**62
_WHOLE = slice(None)


@dataclass(frozen=True, eq=False)
class _Picks:
    """An integer, or an array of them: what NumPy calls an advanced index."""

    indices: Array | Value

    @property
    def dims(self) -> tuple[int, ...]:
        return dims_of(self.indices) if isinstance(self.indices, Value) else self.indices.shape

    @property
    def integer(self) -> int | None:
        return None if isinstance(self.indices, Value) or self.dims else int(self.indices)


_Item = slice | _Picks | None


def subscript(x: Value, key: object) -> Value:
    with Steps(x.graph) as steps:
        written = [_parse(steps, item) for item in (key if isinstance(key, tuple) else (key,))]
        items = _per_dim(steps, written, dims_of(x))
        x = _slice(steps, x, [item for item in items if item is not None])

        left = [it for it in items if not (isinstance(it, _Picks) and it.integer is not None)]
        if new_axes := [axis for axis, item in enumerate(left) if item is None]:
            x = steps.add("Unsqueeze", x, axes=new_axes)

        for axis, item in reversed([*enumerate(left)]):
            if isinstance(item, _Picks) and not item.dims:
                x = _gather(steps, x, item, axis)
                del left[axis]
        arrays = {axis: item for axis, item in enumerate(left) if isinstance(item, _Picks)}
        if not arrays:
            return x
        # NumPy puts the dims of the arrays where the arrays stood, or first if they stand apart.
        places = [at for at, item in enumerate(written) if isinstance(item, _Picks)]
        is_together = places[-1] - places[0] < len(places)
        return _gather_together(steps, x, arrays, min(arrays) if is_together else 0)


def _parse(steps: Steps, item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, UnknownSize):
        return _Picks(item._compute(steps))
    if not isinstance(item, Value):
        array = item.numpy() if isinstance(item, Tensor) else as_array(item)
        is_empty_list = array.size == 0 and isinstance(item, list | tuple)
        item = array.astype(_INT64) if is_empty_list else array
    picks, kind = _Picks(item), kind_of(item.dtype)
    if kind != "integer" and not (kind == "bool" and picks.dims):
        raise InvalidTypeError(
            "a subscript takes integers, slices, `...`, `None`, and arrays of integers or bools; "
            f"found {item.dtype.name}{list(picks.dims)}"
        )
    return picks


def _per_dim(steps: Steps, written: list[Any], dims: tuple[int, ...]) -> list[_Item]:
    """One item for each dim, with a `None` between them for each new one."""

    def is_mask(item: object) -> bool:
        return isinstance(item, _Picks) and item.indices.dtype == np.bool_

    ellipses = sum(item is Ellipsis for item in written)
    named = [item for item in written if isinstance(item, slice | _Picks)]
    count = sum(len(it.dims) if isinstance(it, _Picks) and is_mask(it) else 1 for it in named)
    if ellipses > 1:
        raise OutOfRangeError("a subscript can have only one `...`")
    if count > len(dims):
        raise OutOfRangeError(f"too many indices: found {count} for the shape {list(dims)}")
    items: list[_Item] = []
    for item in written if ellipses else [*written, Ellipsis]:
        axis = sum(it is not None for it in items)
        if item is Ellipsis:
            items += [_WHOLE] * (len(dims) - count)
        elif is_mask(item):
            items += _coordinates(steps, item, dims[axis : axis + len(item.dims)])
        elif isinstance(item, _Picks):
            items.append(_checked(steps, item.indices, axis, dims[axis]))
        else:
            items.append(item)
    return items


def _coordinates(steps: Steps, mask: _Picks, dims: tuple[int, ...]) -> list[_Picks]:
    """Where a mask is true, as one array for each of its dims."""
    if any(min(pair) >= 0 and pair[0] != pair[1] for pair in zip(mask.dims, dims, strict=True)):
        raise OutOfRangeError(f"a mask of {list(mask.dims)} does not fit the dims {list(dims)}")
    if not isinstance(mask.indices, Value):
        return [_Picks(column.astype(_INT64)) for column in np.nonzero(mask.indices)]
    rows = steps.add("Where", mask.indices)
    return [_Picks(steps.add("GatherV2", rows, column, 1)) for column in range(len(dims))]


def _checked(steps: Steps, indices: Array | Value, axis: int, size: int) -> _Picks:
    """In a dtype that the gathers take, and counted from the start where that is possible now."""
    if isinstance(indices, Value):
        return _Picks(indices if indices.dtype == np.int32 else steps.cast(indices, _INT64))
    limit = size if size >= 0 else _FAR
    for index in (int(indices.min()), int(indices.max())) if indices.size else ():
        if not -limit <= index < limit:
            raise OutOfRangeError(f"index {index} is out of range for dim {axis}, of size {size}")
    indices = indices.astype(_INT64)
    return _Picks(np.asarray(indices % size) if size > 0 else indices)


def _slice(steps: Steps, x: Value, items: list[slice | _Picks]) -> Value:
    """Applies the slices and the plain integers. Bit `n` of each mask is about dim `n`."""

    def bound(given: object, default: int) -> int | Value:
        found = default if given is None else scalar(steps, given)
        return max(-_FAR, min(found, _FAR)) if isinstance(found, int) else found

    rows: list[tuple[int | Value, ...]] = []
    begin_mask = end_mask = shrink_mask = 0
    is_needed = False
    for axis, item in enumerate(items):
        if isinstance(item, _Picks) and item.integer is not None:
            rows.append((item.integer, item.integer + 1, 1))
            shrink_mask |= 1 << axis
            is_needed = True
            continue
        span = item if isinstance(item, slice) else _WHOLE
        step = bound(span.step, 1)
        if isinstance(step, int) and step == 0:
            raise InvalidValueError("the step of a slice cannot be zero")
        rows.append((bound(span.start, 0), bound(span.stop, 0), step))
        begin_mask |= (span.start is None) << axis
        end_mask |= (span.stop is None) << axis
        is_needed |= any(part is not None for part in (span.start, span.stop, span.step))
    if not is_needed:
        return x
    columns = [steps.vector([*column]) for column in zip(*rows, strict=True)]
    masks = {"begin_mask": begin_mask, "end_mask": end_mask, "shrink_axis_mask": shrink_mask}
    return steps.add("StridedSlice", x, *columns, **masks)


def _gather(steps: Steps, x: Value, picks: _Picks, axis: int) -> Value:
    return steps.add("GatherV2", x, picks.indices, axis, **_negative_support([picks]))


def _negative_support(arrays: list[_Picks]) -> dict[str, bool]:
    """A kernel counts an index from the end only if it is told to."""
    may_be_negative = (isinstance(it.indices, Value) or (it.indices < 0).any() for it in arrays)
    return {"negative_index_support": any(may_be_negative)}


def _gather_together(steps: Steps, x: Value, arrays: dict[int, _Picks], place: int) -> Value:
    """Indexes the axes that `arrays` names. The dims of the arrays come to stand at `place`."""
    if [*arrays] == [place]:
        return _gather(steps, x, arrays[place], place)
    others = [axis for axis in range(len(dims_of(x))) if axis not in arrays]
    x = steps.transpose(x, [*arrays, *others])
    picks = [*arrays.values()]
    if len(picks) == 1:
        return _gather(steps, x, picks[0], 0)
    x = steps.add("GatherNd", x, _stacked(steps, picks), **_negative_support(picks))
    rank = max(len(it.dims) for it in picks)
    rest = range(rank, rank + len(others))
    return steps.transpose(x, [*rest[:place], *range(rank), *rest[place:]])


def _stacked(steps: Steps, picks: list[_Picks]) -> Array | Value:
    """The arrays, broadcast to one shape and joined along a new last dim."""
    shapes = [it.dims for it in picks]
    try:
        np.broadcast_shapes(*([1 if size < 0 else size for size in dims] for dims in shapes))
    except ValueError:
        listed = " and ".join(str(list(dims)) for dims in shapes)
        raise OutOfRangeError(f"index arrays of {listed} cannot be broadcast together") from None
    arrays = [it.indices for it in picks]
    if not any(isinstance(it, Value) for it in arrays):
        return np.stack(np.broadcast_arrays(*arrays), axis=-1)
    arrays = [steps.cast(it, _INT64) if isinstance(it, Value) else it for it in arrays]
    if len({*shapes}) > 1 or -1 in shapes[0]:
        # Adding zeros broadcasts dims that are not known yet, too.
        zeros = reduce(partial(steps.add, "Add"), (steps.add("ZerosLike", it) for it in arrays))
        arrays = [steps.add("Add", it, zeros) for it in arrays]
    return steps.add("Pack", *arrays, axis=max(map(len, shapes)))
