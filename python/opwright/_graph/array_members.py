"""The members that a `Value` shares with a NumPy array. The native class calls them by name."""

from __future__ import annotations

import math
from typing import Any, NoReturn

import numpy as np

from opwright._arrays import data_type_of, numpy_dtype
from opwright._core import as_data_type
from opwright._core.graph import Value
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._graph.sizes import UnknownSize, dims_of, scalar
from opwright._graph.sizes import shape_of as shape
from opwright._graph.steps import Steps
from opwright._graph.subscript import subscript as subscript
from opwright._numbers import DType, kind_of


def ndim(x: Value) -> int:
    return len(dims_of(x))


def size(x: Value) -> Any:
    return math.prod(shape(x))


def length(x: Value) -> int:
    dims = dims_of(x)
    if not dims or dims[0] < 0:
        raise InvalidTypeError(f"{x!r} has no len(): that needs a first dim of a fixed size")
    return dims[0]


def dtype(x: Value) -> DType:
    if x.desc.data_type == DataType.DT_UNDEFINED:
        raise InvalidValueError(
            f"the dtype of {x!r} is not known; call `graph.infer()`, or set the value's `desc`"
        )
    return numpy_dtype(x.desc.data_type)


def astype(x: Value, given: Any) -> Value:
    try:
        # NumPy's reading comes first: its "float" is float64, and GE's is float32.
        spelled = np.dtype(given)
    except (TypeError, ValueError):
        data_type = as_data_type(given)
    else:
        data_type = data_type_of(spelled)
    if data_type == x.desc.data_type:
        return x
    return Steps(x.graph).add("Cast", x, dst_type=int(data_type))


def transpose(x: Value, axes: tuple[Any, ...] = ()) -> Value:
    rank = ndim(x)
    with Steps(x.graph) as steps:
        if not axes or (len(axes) == 1 and axes[0] is None):
            return steps.transpose(x, [*reversed(range(rank))])
        given = [scalar(steps, axis) for axis in _unpacked(axes)]
        order = [it % rank for it in given if isinstance(it, int) and -rank <= it < rank]
        if len(given) != rank or sorted(order) != [*range(rank)]:
            raise InvalidValueError(f"expected each of the {rank} axes once, found {given}")
        return steps.transpose(x, order)


def reshape(x: Value, sizes: tuple[Any, ...], order: object) -> Value:
    if order not in (None, "C"):
        raise InvalidValueError(f"a Value is reshaped only in the order 'C', found {order!r}")
    if not sizes:
        raise InvalidTypeError("reshape needs a shape, as in `x.reshape(2, -1)`")
    with Steps(x.graph) as steps:
        whole = sizes[0]
        if len(sizes) == 1 and isinstance(whole, Value) and dims_of(whole):
            if ndim(whole) > 1 or kind_of(whole.dtype) != "integer":
                raise InvalidTypeError(f"expected a vector of integers as a shape, found {whole!r}")
            target = whole if whole.dtype == np.int32 else steps.cast(whole, np.dtype(np.int64))
            return steps.add("Reshape", x, target, allowzero=1)
        dims = [scalar(steps, size) for size in _unpacked(sizes)]
        if any(isinstance(it, int) and not -1 <= it < 2**63 for it in dims):
            raise InvalidValueError(f"expected sizes or -1 in a shape, found {dims}")
        # Without `allowzero`, GE takes a 0 to mean the size that the dim had before.
        may_be_zero = any(isinstance(it, Value) or it == 0 for it in dims)
        attrs = {"allowzero": 1} if may_be_zero else {}
        return steps.add("Reshape", x, steps.vector(dims), **attrs)


def beside(x: Value, other: object) -> object:
    """The other operand of an operator."""
    return other._beside(x) if isinstance(other, UnknownSize) else other


def refuse_array(x: Value) -> NoReturn:
    """Left to itself, NumPy would wrap the object, and `np.mean(x)` would give `x / 1`."""
    raise InvalidTypeError(
        f"{x!r} has no data before the graph runs, so it cannot be part of an array; "
        "to join Values, use ow.ops.Pack"
    )


def _unpacked(arguments: tuple[Any, ...]) -> Any:
    """`f(2, 3)` and `f((2, 3))` mean the same."""
    first = arguments[0]
    is_whole = isinstance(first, list | tuple | range) or (
        isinstance(first, np.ndarray) and first.ndim
    )
    return first if len(arguments) == 1 and is_whole else arguments
