"""Tracing expressions. None has an effect, so the order of their parts does not matter."""

from __future__ import annotations

import ast
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import groupby, pairwise
from typing import TypeGuard

from opwright._core import TensorDesc
from opwright.codegen._trace import functions, values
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
    Var,
)
from opwright.codegen._trace.scope import Scope, Variables
from opwright.codegen._trace.values import NOTHING, Known, Row, Value, call

MAX_NODES = 10_000
"""Of a rule's syntax tree, with those of a helper counted at each call."""

ARITHMETIC = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
Comprehension = ast.ListComp | ast.GeneratorExp | ast.SetComp


def unsupported(node: ast.AST) -> Untraceable:
    text = ast.unparse(node).partition("\n")[0].removesuffix(":")
    return Untraceable(f"uses `{text if len(text) < 60 else text[:56] + ' ...'}`")


def is_method(node: ast.expr) -> TypeGuard[ast.Attribute]:
    return isinstance(node, ast.Attribute) and node.attr in functions.METHODS


class ExpressionTracer(ABC):
    scope: Scope

    def __init__(self, uses_ge_classes: bool) -> None:
        self.variables = Variables()
        self.constants: dict[Var, Var] = {}
        """For an input, the variable of its value."""
        self._uses_ge_classes = uses_ge_classes
        self._nodes = 0

    @abstractmethod
    def collect(self, node: Comprehension) -> Expr:
        """The list that a comprehension gives."""

    @abstractmethod
    def find(self, node: ast.GeneratorExp, wanted: bool) -> Expr:
        """Whether an item has this truth. Later items are not worked out."""

    @abstractmethod
    def inline(self, function: object, node: ast.Call) -> Value | None:
        """The result, if `function` is one of the user's."""

    @contextmanager
    def visiting(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            self._nodes += 1
            if self._nodes > MAX_NODES:
                raise Untraceable(f"has more than {MAX_NODES:,} parts, with its helpers")
            yield
        except Untraceable as error:
            error.place = error.place or f"{self.scope.file}:{node.lineno}"
            raise

    def value(self, node: ast.expr) -> Value:
        with self.visiting(node):
            return self._value(node)

    def condition(self, node: ast.expr) -> Expr:
        match node:
            case ast.BoolOp(op, operands):
                name = "and" if isinstance(op, ast.And) else "or"
                return reduce(lambda a, b: call(name, BOOL, a, b), map(self.condition, operands))
        return values.truth(self.value(node))

    def bounds(self, *nodes: ast.expr | None) -> list[Expr]:
        """Of a slice."""
        found = (NOTHING if node is None else values.expression(self.value(node)) for node in nodes)
        return [
            bound if values.is_none(bound) != Const(False, BOOL) else values.convert(bound, INT)
            for bound in found
        ]

    def arguments(self, node: ast.Call) -> tuple[list[Value], dict[str, Value]]:
        named = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
        if len(named) < len(node.keywords):
            raise unsupported(node)
        return [*map(self.value, node.args)], {key: self.value(arg) for key, arg in named.items()}

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(thing):
                return values.lift(thing)
            case ast.Name(name):
                return self.scope[name]
            case ast.Attribute(owner, "const_value"):
                return self._constant_of(self.value(owner))
            case ast.Attribute(owner, name):
                return functions.attribute(self.value(owner), name, self._uses_ge_classes)
            case ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                return Row(tuple(map(self.value, items)))
            case ast.List(items) | ast.Tuple(items):
                return self._display(items, "list" if isinstance(node, ast.List) else "tuple")
            case ast.Dict() if table := self._table(node):
                return table
            case ast.ListComp() | ast.GeneratorExp():
                return self.collect(node)
            case ast.SetComp():
                return functions.to_set(self.collect(node))
            case ast.Set(items):
                return functions.to_set(self._display(items, "list"))
            case ast.Subscript(owner, ast.Slice(start, stop, step)):
                sliced, of = values.as_list(self.value(owner))
                return call("slice", of, sliced, *self.bounds(start, stop, *filter(None, [step])))
            case ast.Subscript(owner, index):
                return values.item_at(self.value(owner), self.value(index))
            case ast.UnaryOp(ast.Not(), operand):
                return values.negation(self.condition(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return _negative(values.present(self.value(operand)))
            case ast.BinOp(left, op, right) if symbol := ARITHMETIC.get(type(op)):
                return values.arithmetic(symbol, self.value(left), self.value(right))
            case ast.BoolOp(op, operands):
                found = map(values.expression, map(self.value, operands))
                return reduce(lambda left, right: _either(op, left, right), found)
            case ast.Compare(left, ops, rights):
                pairs = zip(ops, pairwise([left, *rights]), strict=True)
                return reduce(values.both, (self._compare(op, *pair) for op, pair in pairs))
            case ast.IfExp(test, then, otherwise):
                return values.choose(self.condition(test), self.value(then), self.value(otherwise))
            case ast.Lambda():
                return Known((node, self.scope))
            case ast.Call():
                return self._call(node)
        raise unsupported(node)

    def _constant_of(self, desc: Value) -> Var:
        found = values.present(desc)
        port = found.args[0] if isinstance(found, Call) and found.primitive == "get" else found
        if found.type is not DESC or not isinstance(port, Var) or port not in self.constants:
            raise Untraceable(
                "reads a `const_value` that is not plainly that of one input of ints or float32"
            )
        return self.constants[port]

    def _display(self, items: Sequence[ast.expr], kind: str) -> Expr:
        parts: list[Expr] = []
        for is_starred, run in groupby(items, lambda item: isinstance(item, ast.Starred)):
            found = [self.value(getattr(item, "value") if is_starred else item) for item in run]  # noqa: B009
            if is_starred:
                parts += (values.as_list(part)[0] for part in found)
            else:
                parts.append(values.list_of(found, kind))
                for item in found:
                    self.variables.note_storing(values.expression(item))
        return values.concat(parts or [values.list_of((), kind)], kind)

    def _table(self, node: ast.Dict) -> Known | None:
        keys = [self.value(key) if key else None for key in node.keys]
        pairs = [*zip(keys, map(self.value, node.values), strict=True)]
        table = {
            k.value: v.value for k, v in pairs if isinstance(k, Const) and isinstance(v, Const)
        }
        return Known(table) if len(table) == len(pairs) else None

    def _compare(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Expr:
        if symbol := _COMPARISONS.get(type(op)):
            return values.compare(symbol, self.value(left), self.value(right))
        if isinstance(op, ast.In | ast.NotIn):
            # As a list, a set may hold more than ints.
            among = (
                ast.copy_location(ast.List(right.elts), right)
                if isinstance(right, ast.Set)
                else right
            )
            found = values.search("contains", BOOL, self.value(among), self.value(left))
        elif (other := self.value(right)) == NOTHING:
            found = values.is_none(self.value(left))
        elif isinstance(other, Const) and other.type in (BOOL, DTYPE):
            found = call("==", BOOL, values.convert(self.value(left), other.type), other)
        else:
            raise Untraceable("uses `is` with other things than None, a bool or a dtype")
        return values.negation(found) if isinstance(op, ast.NotIn | ast.IsNot) else found

    def _call(self, node: ast.Call) -> Value:
        if is_method(node.func):
            method = functions.METHODS[node.func.attr]
            return self._apply(method, node, self.value(node.func.value))
        callee = self.value(node.func)
        function = callee.thing if isinstance(callee, Known) else None
        match node.args:
            case [ast.GeneratorExp() as items] if function is any:
                return self.find(items, True)
            case [ast.GeneratorExp() as items] if function is all:
                return values.negation(self.find(items, False))
        if function is TensorDesc:
            # InferShape gives no formats and no ranges.
            kept = [word for word in node.keywords if word.arg not in ("format", "shape_range")]
            node = ast.Call(node.func, node.args[:2], kept)
        if known := next((f for key, f in functions.FUNCTIONS.items() if key is function), None):
            return self._apply(known, node)
        if (result := self.inline(function, node)) is None:
            raise Untraceable(f"calls `{ast.unparse(node.func)}`")
        return result

    def _apply(self, function: Callable[..., Value], node: ast.Call, *owner: Value) -> Value:
        args, named = self.arguments(node)
        try:
            inspect.signature(function).bind(*owner, *args, **named)
        except TypeError:
            raise unsupported(node) from None
        return function(*owner, *args, **named)


def _negative(number: Expr) -> Expr:
    number = values.convert(number, FLOAT if number.type is FLOAT else INT)
    if isinstance(number, Const):
        return Const(-number.value, number.type)
    return call("negative", number.type, number)


def _either(op: ast.boolop, left: Expr, right: Expr) -> Expr:
    """`and` and `or` give one of their operands, as in `axes or range(rank)`."""
    is_and = isinstance(op, ast.And)
    if left.type is BOOL and right.type is BOOL:
        return call("and" if is_and else "or", BOOL, left, right)
    if is_and:
        return values.choose(values.truth(left), right, left)
    kept = values.present(left)
    if (
        isinstance(kept.type, ListOf)
        and isinstance(right.type, ListOf)
        and right.type.kind == "range"
    ):
        right = values.as_kind(right, "tuple")
    return values.choose(values.truth(left), kept, right)
