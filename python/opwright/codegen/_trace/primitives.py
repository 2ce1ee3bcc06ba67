"""The operations of a program. `shape_rule.h` defines those that C++ lacks, to the same meaning."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, NamedTuple, NoReturn

from opwright._descs import UNKNOWN_RANK

CHOICE, OR, AND, COMPARISON, SUM, PRODUCT, UNARY, ATOM = range(8)
"""How tightly C++ binds."""


class Undecided(Exception):
    """The outputs depend on what is not known yet."""


class Unknown:
    """A dim of -1. It spreads through arithmetic.

    It compares as -1, as it does in the Python rule. A `strict` one is for a rule that would draw
    false conclusions from that, and cannot be compared.
    """

    def __init__(self, strict: bool) -> None:
        self.strict = strict

    def __index__(self) -> int:
        if self.strict:
            raise Undecided
        return -1

    def _spread(self, *_: object) -> Unknown:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __abs__ = _spread
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __truediv__ = __rtruediv__ = _spread
    __trunc__ = __floor__ = __ceil__ = __round__ = _spread


def decided(value: Any) -> Any:
    return operator.index(value) if isinstance(value, Unknown) else value


class Desc(NamedTuple):
    shape: tuple[Any, ...]
    dtype: int


class Primitive(NamedTuple):
    cpp: str
    """A format. `{all}` stands for all the arguments, and `{type}` for the result's type."""
    python: Callable[..., Any]
    """It takes and gives tuples for lists. An exception is a refusal."""
    binding: int = ATOM
    in_place: bool = False
    """In C++ it changes its first argument, which is the variable that the result goes to."""


def _spreading(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: next((a for a in args if isinstance(a, Unknown)), None) or function(*args)


def _deciding(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: compare(decided(left), decided(right))


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    def picked(*numbers: Any) -> Any:
        strict = (number for number in numbers if isinstance(number, Unknown) and number.strict)
        return next(strict, None) or pick(numbers, key=decided)

    return picked


def _equal(left: Any, right: Any) -> bool:
    if isinstance(left, tuple):
        return len(left) == len(right) and all(map(_equal, left, right))
    return bool(decided(left) == decided(right))


def _index(items: tuple[Any, ...], wanted: Any) -> int:
    return next(at for at, item in enumerate(items) if _equal(item, wanted))


def _contains(items: tuple[Any, ...], wanted: Any) -> bool:
    return any(_equal(item, wanted) for item in items)


def _changing(change: Callable[..., object]) -> Callable[..., tuple[Any, ...]]:
    def changed(items: tuple[Any, ...], *args: Any) -> tuple[Any, ...]:
        change(copy := list(items), *args)
        return tuple(copy)

    return changed


def _power(base: int, exponent: int) -> int:
    if exponent < 0 or (abs(base) > 1 and exponent >= 63):
        raise OverflowError
    return int(base**exponent)


def _broadcast(left: tuple[Any, ...], right: tuple[Any, ...]) -> tuple[Any, ...]:
    dims = []
    for pair in zip_longest(left[::-1], right[::-1], fillvalue=1):
        sizes = {dim for dim in pair if not isinstance(dim, Unknown)} - {1}
        if len(sizes) > 1 or min(sizes, default=0) < 0:
            raise ValueError
        dims.append([*sizes, *(dim for dim in pair if isinstance(dim, Unknown)), 1][0])
    return tuple(dims[::-1])


def _desc(shape: tuple[Any, ...], dtype: int) -> Desc:
    known = [dim for dim in shape if not isinstance(dim, Unknown)]
    if max(known, default=0) >= 1 << 63 or min(known, default=0) < (
        UNKNOWN_RANK[0] if len(shape) == 1 else -1
    ):
        raise ValueError
    return Desc(shape, dtype)


def _get(value: Any) -> Any:
    if value is None:
        raise TypeError
    return value


def _lazy(*_: object) -> NoReturn:
    raise AssertionError("the evaluator decides which arguments to work out")


def _function(name: str, python: Callable[..., Any], in_place: bool = False) -> Primitive:
    return Primitive(name + "({all})", python, in_place=in_place)


PRIMITIVES = {
    "choose": Primitive("{0} ? {1} : {2}", _lazy, CHOICE),
    "or": Primitive("{0} || {1}", _lazy, OR),
    "and": Primitive("{0} && {1}", _lazy, AND),
    "not": Primitive("!{0}", operator.not_, UNARY),
    "==": Primitive("{0} == {1}", _equal, COMPARISON),
    "!=": Primitive("{0} != {1}", lambda left, right: not _equal(left, right), COMPARISON),
    "<": Primitive("{0} < {1}", _deciding(operator.lt), COMPARISON),
    "<=": Primitive("{0} <= {1}", _deciding(operator.le), COMPARISON),
    ">": Primitive("{0} > {1}", _deciding(operator.gt), COMPARISON),
    ">=": Primitive("{0} >= {1}", _deciding(operator.ge), COMPARISON),
    "+": Primitive("{0} + {1}", operator.add, SUM),
    "-": Primitive("{0} - {1}", operator.sub, SUM),
    "*": Primitive("{0} * {1}", operator.mul, PRODUCT),
    "/": Primitive("{0} / {1}", operator.truediv, PRODUCT),
    "negative": Primitive("-{0}", operator.neg, UNARY),
    "//": _function("FloorDiv", operator.floordiv),
    "%": _function("Mod", operator.mod),
    "**": _function("Pow", _spreading(_power)),
    "abs": _function("Abs", abs),
    "min": _function("Min", _extreme(min)),
    "max": _function("Max", _extreme(max)),
    "float": _function("ToFloat", _spreading(float)),
    "trunc": _function("Trunc", math.trunc),
    "floor": _function("Floor", math.floor),
    "ceil": _function("Ceil", math.ceil),
    "round": _function("Round", round),
    "number": Primitive("Int(static_cast<int64_t>({0}))", int),
    "dtype of number": _function("ToDType", operator.index),
    "list": Primitive("{type}{{{all}}}", lambda *items: items),
    "range": _function("Range", lambda *bounds: tuple(range(*bounds))),
    "len": _function("Len", len),
    "at": _function("At", operator.getitem),
    "slice": _function("Slice", lambda items, *bounds: items[slice(*bounds)]),
    "concat": _function("Concat", lambda *lists: sum(lists, ())),
    "repeat": _function("Repeat", lambda items, times: items * operator.index(times)),
    "contains": _function("Contains", _contains),
    "index": _function("IndexOf", _index),
    "count": _function("Count", lambda items, wanted: sum(_equal(i, wanted) for i in items)),
    "sorted": _function("Sorted", lambda items: tuple(sorted(items, key=decided))),
    "distinct": _function("Distinct", lambda items: tuple(sorted({*map(decided, items)}))),
    "sum": _function("Sum", sum),
    "prod": _function("Prod", math.prod),
    "least": _function("Least", lambda items: _extreme(min)(*items)),
    "greatest": _function("Greatest", lambda items: _extreme(max)(*items)),
    "broadcast": _function("Broadcast", _broadcast),
    "set": _function("Set", _changing(list.__setitem__), in_place=True),
    "append": _function("Append", _changing(list.append), in_place=True),
    "insert": _function("Insert", _changing(list.insert), in_place=True),
    "erase": _function("Erase", _changing(list.__delitem__), in_place=True),
    "splice": _function(
        "Splice",
        _changing(lambda items, start, stop, new: items.__setitem__(slice(start, stop), new)),
        in_place=True,
    ),
    "some": Primitive("{type}({0})", lambda value: value),
    "has": _function("Has", lambda value: value is not None),
    "get": _function("Get", _get),
    "desc": _function("MakeDesc", _desc),
    "shape": Primitive("{0}.shape", operator.attrgetter("shape")),
    "dtype": Primitive("{0}.dtype", operator.attrgetter("dtype")),
}
