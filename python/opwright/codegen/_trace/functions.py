"""The functions, methods and attributes that a traced rule may use."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opwright._core import TensorDesc
from opwright._enums import DataType
from opwright.codegen._trace import values
from opwright.codegen._trace.program import (
    BOOL,
    DESC,
    DTYPE,
    FLOAT,
    INT,
    Call,
    Const,
    Expr,
    ListOf,
    Untraceable,
)
from opwright.codegen._trace.values import NOTHING, ONE, ZERO, Known, Row, Value, call, convert
from opwright.custom_op import _ge

_STORAGE_SHAPE, _GE_SHAPE = "StorageShape", "Shape"


def _ints(value: Value, ordered: bool = False) -> Expr:
    items, of = values.as_list(value, ordered)
    if of.item is not INT:
        raise Untraceable(f"has a {of.kind} of other things where one of ints is needed")
    return items


def _copy(kind: str, items: Value | None = None) -> Expr:
    if items is None:
        return values.list_of((), kind)
    return values.as_kind(values.as_list(items)[0], kind)


def to_set(items: Value) -> Expr:
    return call("distinct", ListOf(INT, "set"), _ints(items))


def _rounded(primitive: str, number: Value) -> Expr:
    number = values.present(number)
    return call(primitive, INT, number) if number.type is FLOAT else convert(number, INT)


def _extreme(of_two: str, of_list: str, *given: Value, default: Value | None = None) -> Expr:
    if len(given) != 1:
        return values.fold(of_two, given)
    found = call(of_list, INT, _ints(given[0]))
    return found if default is None else values.choose(values.truth(given[0]), found, default)


def _range(*bounds: Value) -> Expr:
    start, stop, step = (ZERO, *bounds, ONE) if len(bounds) == 1 else (*bounds, ONE)[:3]
    return call("range", ListOf(INT, "range"), *(convert(b, INT) for b in (start, stop, step)))


def _reversed(value: Value) -> Expr:
    items, of = values.as_list(value)
    return call("slice", ListOf(of.content, "range"), items, NOTHING, NOTHING, Const(-1, INT))


def _sorted(items: Value, *, reverse: Value = Const(False, BOOL)) -> Expr:  # noqa: B008
    rising = call("sorted", ListOf(INT), _ints(items))
    if reverse == Const(False, BOOL):
        return rising
    return values.choose(values.truth(reverse), values.as_kind(_reversed(rising), "list"), rising)


def _sum(items: Value) -> Expr:
    flags, of = values.as_list(items, ordered=False)
    if of.item is BOOL:
        return call("count", INT, flags, Const(True, BOOL))
    return call("sum", INT, _ints(items))


def _any(wanted: bool, items: Value) -> Expr:
    found = values.search("contains", BOOL, items, Const(wanted, BOOL))
    return found if wanted else values.negation(found)


def _product(items: Value) -> Expr:
    return call("prod", INT, _ints(items))


def _broadcast(first: Value, *others: Value) -> Expr:
    shape = _copy("tuple", _ints(first))
    for other in others:
        shape = call("broadcast", shape.type, shape, _ints(other, ordered=True))
    return shape


def _divmod(left: Value, right: Value) -> Row:
    return Row((values.arithmetic("//", left, right), values.arithmetic("%", left, right)))


def _desc(shape: Value, data_type: Value = Const(DataType.DT_FLOAT, DTYPE)) -> Expr:  # noqa: B008
    match values.present(shape):
        case Call("shape", type=ListOf(kind=kind)) as dims if kind == _STORAGE_SHAPE:
            return call("desc", DESC, dims, values.as_dtype(data_type))
    return call("desc", DESC, _ints(shape, ordered=True), values.as_dtype(data_type))


FUNCTIONS: dict[Any, Callable[..., Value]] = {
    TensorDesc: _desc,
    _ge.TensorDesc: _desc,
    DataType: values.as_dtype,
    len: values.length,
    list: partial(_copy, "list"),
    tuple: partial(_copy, "tuple"),
    set: to_set,
    range: _range,
    reversed: _reversed,
    sorted: _sorted,
    sum: _sum,
    any: partial(_any, True),
    all: partial(_any, False),
    min: partial(_extreme, "min", "least"),
    max: partial(_extreme, "max", "greatest"),
    abs: lambda number: call("abs", INT, convert(number, INT)),
    divmod: _divmod,
    bool: values.truth,
    float: lambda number: convert(number, FLOAT),
    int: partial(_rounded, "trunc"),
    round: partial(_rounded, "round"),
    math.floor: partial(_rounded, "floor"),
    math.ceil: partial(_rounded, "ceil"),
    math.prod: _product,
    np.prod: _product,
    np.broadcast_shapes: _broadcast,
}


def _lookup(table: Value, key: Value, default: Value = NOTHING) -> Expr:
    has_key = values.search("contains", BOOL, table, key)
    return values.choose(has_key, values.item_at(table, key), default)


METHODS: dict[str, Callable[..., Value]] = {
    "copy": partial(_copy, "list"),
    "index": partial(values.search, "index", INT),
    "count": partial(values.search, "count", INT),
    "get": _lookup,
    "get_dim": lambda shape, index: values.item_at(attribute(shape, "dims", True), index),
}


def attribute(value: Value, name: str, uses_ge_classes: bool) -> Value:
    if isinstance(value, Known) and hasattr(value.thing, name):
        return values.lift(getattr(value.thing, name))
    found = values.present(value)
    match found.type, name:
        case _, "data_type" if found.type is DESC:
            return call("dtype", DTYPE, found)
        case _, "shape" | "origin_shape" if found.type is DESC:
            return call("shape", ListOf(INT, _STORAGE_SHAPE if uses_ge_classes else "tuple"), found)
        case ListOf(kind=kind), "origin_shape" if kind == _STORAGE_SHAPE:
            return values.as_kind(found, _GE_SHAPE)
        case ListOf(kind=kind), "dims" | "dim_num" | "size" if kind == _GE_SHAPE:
            dims = values.as_kind(found, "list")
            return dims if name == "dims" else (_product if name == "size" else values.length)(dims)
    raise Untraceable(f"uses `{name}` of {values.described(found)}")
