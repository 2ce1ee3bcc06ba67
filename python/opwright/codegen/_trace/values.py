"""What the tracer computes with, and what Python's operators do to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from opwright._core import as_data_type
from opwright._enums import DataType
from opwright._errors import Error
from opwright.codegen._trace.program import (
    BOOL,
    DTYPE,
    FLOAT,
    INT,
    LIST_OR_TUPLE,
    NONE,
    SEQUENCES,
    STR,
    Call,
    Const,
    Expr,
    Hole,
    ListOf,
    Maybe,
    Type,
    Untraceable,
    holds_descs,
    unify,
)


@dataclass(frozen=True)
class Known:
    """An object that exists only while tracing: a module, a function, a dict."""

    thing: Any


@dataclass(frozen=True)
class Row:
    """A tuple as it is written. Its items may differ in type, as long as it is taken apart."""

    items: tuple[Value, ...]


Value: TypeAlias = Expr | Known | Row

NOTHING = Const(None, NONE)
ZERO, ONE = Const(0, INT), Const(1, INT)
_TYPE_OF_CLASS = {int: INT, float: FLOAT, bool: BOOL, str: STR, DataType: DTYPE, type(None): NONE}
_OPPOSITES = {"==": "!=", "!=": "=="}


def call(primitive: str, result: Type, *args: Expr) -> Call:
    return Call(primitive, args, result)


def lift(thing: Any) -> Value:
    """A literal, or the value of a global."""
    if type(thing) is int and abs(thing) >= 1 << 63:
        raise Untraceable("uses an int of more than 64 bits")
    if type(thing) in _TYPE_OF_CLASS:
        return Const(thing, _TYPE_OF_CLASS[type(thing)])
    if type(thing) in (list, tuple):
        return list_of(map(lift, thing), type(thing).__name__)
    if type(thing) in (set, frozenset):
        return list_of(map(lift, sorted(thing, key=repr)), "set")
    return Known(thing)


def described(value: Value) -> str:
    match value:
        case Known(thing):
            return f"a {type(thing).__name__}"
        case Row():
            return "a tuple"
    match value.type:
        case ListOf(kind=kind):
            return f"a {kind}"
        case Maybe():
            return "a value that may be None"
    return value.type.value


def expression(value: Value) -> Expr:
    if isinstance(value, Known):
        raise Untraceable(f"computes with {described(value)}")
    return list_of(value.items, "tuple") if isinstance(value, Row) else value


def present(value: Value) -> Expr:
    """For a use in which Python fails on `None`."""
    found = expression(value)
    return call("get", found.type.item, found) if isinstance(found.type, Maybe) else found


def optional(value: Value) -> Expr:
    found = expression(value)
    if isinstance(found.type, Maybe):
        return found
    if found.type is NONE and found != NOTHING:
        raise Untraceable("uses the result of a function that returns nothing")
    return call("some", Maybe(Hole() if found.type is NONE else found.type), found)


def convert(value: Value, wanted: Type) -> Expr:
    """Only as Python does by itself: a bool or a dtype is an int, and an int is a float."""
    found = optional(value) if isinstance(wanted, Maybe) else present(value)
    if unify(found.type, wanted):
        return found
    if wanted is INT and found.type in (BOOL, DTYPE):
        return call("number", INT, found)
    if wanted is FLOAT and found.type in (INT, BOOL):
        return call("float", FLOAT, convert(found, INT))
    raise Untraceable(f"has {described(found)} where {described(Const(None, wanted))} is needed")


def as_list(value: Value, ordered: bool = True) -> tuple[Expr, ListOf]:
    found = present(value)
    if not isinstance(found.type, ListOf) or found.type.kind not in (*SEQUENCES, "range", "set"):
        raise Untraceable(f"has {described(found)} where a list is needed")
    if ordered and found.type.kind == "set":
        raise Untraceable("depends on the order of a set")
    return found, found.type


def as_kind(value: Expr, kind: str) -> Expr:
    """A copy, which a variable that takes it does not share with another."""
    assert isinstance(value.type, ListOf)
    return call("concat", ListOf(value.type.content, kind), value)


def as_dtype(value: Value) -> Expr:
    found = present(value)
    if found.type is INT:
        return call("dtype of number", DTYPE, found)
    return named_dtype(found) or convert(found, DTYPE)


def named_dtype(value: Expr) -> Expr | None:
    """For a string that is one of a few names of dtypes."""
    match value:
        case Const(str(name)):
            with suppress(Error):
                return Const(DataType(as_data_type(name)), DTYPE)
        case Call("choose", (condition, *arms)) if all(found := [*map(named_dtype, arms)]):
            return call("choose", DTYPE, condition, *filter(None, found))
        case Call("at", (Call("list", names), at)) if all(found := [*map(named_dtype, names)]):
            return call("at", DTYPE, list_of(filter(None, found)), at)
    return value if value.type is DTYPE else None


def truth(value: Value) -> Expr:
    found = expression(value)
    match found.type:
        case Maybe():
            return both(call("has", BOOL, found), truth(present(found)))
        case ListOf():
            return call("!=", BOOL, length(found), ZERO)
    if found.type in (INT, FLOAT, DTYPE):
        return compare("!=", found, ZERO)
    if found.type is STR:
        return compare("!=", found, Const("", STR))
    return found if found.type is BOOL else Const(found.type is not NONE, BOOL)


def both(left: Expr, right: Expr) -> Expr:
    return left if right == Const(True, BOOL) else call("and", BOOL, left, right)


def negation(value: Expr) -> Expr:
    match value:
        case Call("not", (operand,)):
            return operand
        case Call("==" | "!=" as name, operands):
            return call(_OPPOSITES[name], BOOL, *operands)
    return call("not", BOOL, value)


def common_type(values: Sequence[Expr], what: str) -> Type | Hole:
    found: Type | Hole = Hole()
    for value in values:
        if not (found := unify(found, value.type)):
            raise Untraceable(f"mixes {described(values[0])} and {described(value)} in {what}")
    return found


def choose(condition: Expr, then: Value, otherwise: Value) -> Expr:
    arms = [expression(then), expression(otherwise)]
    if any(arm.type is NONE or isinstance(arm.type, Maybe) for arm in arms):
        arms = [*map(optional, arms)]
    if any(arm.type is DTYPE for arm in arms):
        arms = [named_dtype(arm) or arm for arm in arms]
    result = common_type(arms, "a choice")
    assert not isinstance(result, Hole)
    return call("choose", result, condition, *arms)


def list_of(items: Iterable[Value], kind: str = "list") -> Expr:
    found = [*map(expression, items)]
    if any(item.type is NONE or isinstance(item.type, Maybe) for item in found):
        found = [*map(optional, found)]
    return call("list", ListOf(common_type(found, f"a {kind}"), kind), *found)


def concat(lists: Sequence[Expr], kind: str) -> Expr:
    copies = [as_kind(part, kind) for part in lists]
    result = common_type(copies, f"a {kind}")
    assert isinstance(result, ListOf)
    return call("concat", result, *lists)


def length(value: Value) -> Expr:
    return call("len", INT, as_list(value, ordered=False)[0])


def item_at(value: Value, index: Value) -> Expr:
    if isinstance(value, Known) and type(value.thing) is dict:
        keys, items = (list_of(map(lift, part)) for part in (value.thing, value.thing.values()))
        return item_at(items, search("index", INT, keys, index))
    items, of = as_list(value)
    return call("at", of.item, items, convert(index, INT))


def search(primitive: str, result: Type, value: Value, wanted: Value) -> Expr:
    if isinstance(value, Known) and type(value.thing) is dict:
        value = list_of(map(lift, value.thing))
    items, of = as_list(value, ordered=primitive == "index")
    unify(of.content, present(wanted).type)
    if holds_descs(of):
        raise Untraceable("compares whole TensorDescs")
    return call(primitive, result, items, convert(wanted, of.item))


def _numbers(left: Value, right: Value, floats: bool = False) -> list[Expr]:
    operands = [present(left), present(right)]
    wanted = FLOAT if floats or any(operand.type is FLOAT for operand in operands) else INT
    return [convert(operand, wanted) for operand in operands]


def _require_one_kind(verb: str, left: ListOf, right: ListOf) -> None:
    if left.kind != right.kind or left.kind not in ("list", "tuple"):
        doubt = LIST_OR_TUPLE in (left.kind, right.kind)
        advice = ": wrap both in list()" if doubt or left.kind != right.kind else ""
        raise Untraceable(f"{verb} a {left.kind} and a {right.kind}{advice}")


def arithmetic(symbol: str, left: Value, right: Value) -> Expr:
    left, right = present(left), present(right)
    match symbol, left.type, right.type:
        case "+", ListOf() as first, ListOf() as second:
            _require_one_kind("adds", first, second)
            return concat([left, right], first.kind)
        case "*", ListOf(kind=kind), _ if kind in SEQUENCES:
            return call("repeat", left.type, left, convert(right, INT))
        case "*", _, ListOf(kind=kind) if kind in SEQUENCES:
            return arithmetic(symbol, right, left)
    if symbol in ("<<", ">>"):
        factor = arithmetic("**", Const(2, INT), right)
        return arithmetic("*" if symbol == "<<" else "//", convert(left, INT), factor)
    if symbol in ("//", "%", "**"):
        return call(symbol, INT, convert(left, INT), convert(right, INT))
    operands = _numbers(left, right, floats=symbol == "/")
    return call(symbol, operands[0].type, *operands)


def fold(primitive: str, values: Sequence[Value]) -> Expr:
    return reduce(lambda a, b: call(primitive, INT, a, b), (convert(v, INT) for v in values))


def compare(symbol: str, left: Value, right: Value) -> Expr:
    left, right = expression(left), expression(right)
    if symbol not in _OPPOSITES or {left.type, right.type} < {INT, FLOAT, BOOL, DTYPE}:
        if left.type is not right.type or left.type is not DTYPE or symbol not in _OPPOSITES:
            left, right = _numbers(left, right)
    elif isinstance(left.type, ListOf) and isinstance(right.type, ListOf):
        _require_one_kind("compares", left.type, right.type)
    elif isinstance(left.type, Maybe):
        equal = both(call("has", BOOL, left), compare("==", present(left), right))
        return equal if symbol == "==" else negation(equal)
    elif left.type is not STR or right.type is not STR:
        raise Untraceable(f"compares {described(left)} with {described(right)}")
    common_type([left, right], "a comparison")
    if holds_descs(left.type):
        raise Untraceable("compares whole TensorDescs")
    return call(symbol, BOOL, left, right)


def is_none(value: Value) -> Expr:
    found = expression(value)
    if isinstance(found.type, Maybe):
        return negation(call("has", BOOL, found))
    return Const(found.type is NONE, BOOL)
