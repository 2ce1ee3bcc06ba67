"""The dims of a value's `shape`, including those that are known only when the graph runs."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from opwright._core.graph import Value
from opwright._descs import UNKNOWN_RANK
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._graph.steps import Steps
from opwright._numbers import kind_of


def _arithmetic(op_type: str, *, reflected: bool = False) -> Callable[[UnknownSize, Any], Any]:
    def apply(self: UnknownSize, other: Any) -> Any:
        if not isinstance(other, int | np.integer | UnknownSize):
            return NotImplemented
        operands = (other, self) if reflected else (self, other)
        return UnknownSize(
            lambda steps: steps.add(op_type, *(scalar(steps, it) for it in operands))
        )

    return apply


class UnknownSize:
    """A dim that is not fixed. It prints as -1 and equals -1, which is how GE writes it.

    It is no `int`, or else `x[: x.shape[0] // 2]` would quietly mean `x[:-1]`. Where it is used,
    ops are added that find the real size.
    """

    def __init__(self, compute: Callable[[Steps], Value]) -> None:
        self._compute = compute

    def _beside(self, value: Value) -> Value:
        """As the other operand of an operator, it takes that one's dtype, as an `int` does."""
        if kind_of(value.dtype) != "float" and value.dtype not in (np.int32, np.int64):
            raise InvalidTypeError(f"a size may not fit the dtype of {value!r}; call its `astype`")
        with Steps(value.graph) as steps:
            return steps.cast(self._compute(steps), value.dtype)

    def __repr__(self) -> str:
        return "-1"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Value):
            return NotImplemented
        return isinstance(other, UnknownSize) or other == -1

    def __hash__(self) -> int:
        return hash(-1)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InvalidTypeError(
            "this size is not known before the graph runs; it can stand in `reshape`, in a "
            "subscript, or beside a Value, as in `x / x.shape[0]`. `x.desc.shape` has a plain -1"
        )

    def _compare(self, other: object) -> Any:
        return NotImplemented if isinstance(other, Value) else self._refuse()

    def __neg__(self) -> UnknownSize:
        return UnknownSize(lambda steps: steps.add("Neg", self._compute(steps)))

    __array__ = __bool__ = __index__ = __int__ = __float__ = _refuse
    __array_ufunc__ = None
    __lt__ = __le__ = __gt__ = __ge__ = __truediv__ = __pow__ = _compare
    __add__ = __radd__ = _arithmetic("Add")
    __mul__ = __rmul__ = _arithmetic("Mul")
    __sub__, __rsub__ = _arithmetic("Sub"), _arithmetic("Sub", reflected=True)
    __floordiv__, __rfloordiv__ = _arithmetic("FloorDiv"), _arithmetic("FloorDiv", reflected=True)
    __mod__, __rmod__ = _arithmetic("FloorMod"), _arithmetic("FloorMod", reflected=True)


def dims_of(x: Value) -> tuple[int, ...]:
    """The dims that the ops see, whatever the layout in memory, with -1 for an unknown one."""
    dims = x.desc.origin_shape
    if dims == UNKNOWN_RANK:
        raise InvalidValueError(
            f"the rank of {x!r} is not known; call `graph.infer()`, or set the value's `desc`"
        )
    return dims


def shape_of(x: Value) -> tuple[int | UnknownSize, ...]:
    def unknown(axis: int) -> UnknownSize:
        def compute(steps: Steps) -> Value:
            sizes = steps.cast(steps.add("Shape", x), np.dtype(np.int64))
            return steps.add("GatherV2", sizes, axis, 0)

        return UnknownSize(compute)

    return tuple(unknown(axis) if size < 0 else size for axis, size in enumerate(dims_of(x)))


def scalar(steps: Steps, given: Any) -> int | Value:
    """An integer that may be known only when the graph runs."""
    if isinstance(given, UnknownSize):
        return given._compute(steps)
    if isinstance(given, Value):
        if dims_of(given) or kind_of(given.dtype) != "integer":
            raise InvalidTypeError(f"expected an integer or a scalar of integers, found {given!r}")
        return given
    try:
        return operator.index(given)
    except TypeError:
        raise InvalidTypeError(f"expected an integer, found {type(given).__name__}") from None
