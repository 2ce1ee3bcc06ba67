"""Tracing loops, comprehensions and unpacking. Every loop becomes one over a counter."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from typing import NamedTuple

from opwright.codegen._trace import values
from opwright.codegen._trace.expressions import (
    Comprehension,
    ExpressionTracer,
    is_method,
    unsupported,
)
from opwright.codegen._trace.program import (
    BOOL,
    INT,
    STR,
    Assign,
    Block,
    Call,
    Const,
    Expr,
    Hole,
    If,
    ListOf,
    Loop,
    Refuse,
    Return,
    Statement,
    Untraceable,
    Var,
    unify,
    walk,
)
from opwright.codegen._trace.scope import MAYBE_UNSET, Lost, Scope, stored_names
from opwright.codegen._trace.values import NOTHING, ONE, ZERO, Known, Row, Value, call


class _Steps(NamedTuple):
    """Something to loop over."""

    setup: list[Statement]
    start: Expr
    stop: Expr
    item: Callable[[Var], Value]


def refusal_unless(condition: Expr, message: str) -> If:
    return If(values.negation(condition), (Refuse((Const(message, STR),)),))


class LoopTracer(ExpressionTracer):
    @contextmanager
    def entering(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def kept(self, value: Value, hint: str, setup: list[Statement]) -> Value:
        """The value as it is now, whatever is assigned later."""
        if isinstance(value, Row):
            return Row(tuple(self.kept(item, hint, setup) for item in value.items))
        if isinstance(value, Known | Const):
            return value
        variable = self.variables.new(hint, value.type)
        self.variables.note_sharing(variable, value)
        setup.append(Assign(variable, value))
        return variable

    def bind(self, target: ast.expr, value: Value) -> list[Statement]:
        match target:
            case ast.Name(name):
                return self.scope.assign(name, value)
            case ast.Tuple(targets) | ast.List(targets):
                setup, parts = self.unpack(targets, value)
                bare = (part.value if isinstance(part, ast.Starred) else part for part in targets)
                return setup + [
                    s for pair in zip(bare, parts, strict=True) for s in self.bind(*pair)
                ]
            case ast.Subscript(owner, ast.Slice(start, stop, None)):
                new = values.as_list(value)[0]
                return self.change(owner, "splice", *self.bounds(start, stop), items=new)
            case ast.Subscript(owner, index):
                return self.change(owner, "set", values.convert(self.value(index), INT), item=value)
        raise unsupported(target)

    def change(
        self,
        owner: ast.expr,
        primitive: str,
        *args: Expr,
        item: Value | None = None,
        items: Expr | None = None,
    ) -> list[Statement]:
        """Changes a list in place. `item` or `items` go into it, and are the last argument."""
        variable, of = self.scope.changed_list(owner)
        if item is not None:
            unify(of.content, values.expression(item).type)
            args += (values.convert(item, of.item),)
            self.variables.note_storing(args[-1])
        if items is not None:
            values.concat([variable, items], "list")
            args += (items,)
        return [Assign(variable, call(primitive, of, variable, *args))]

    def unpack(
        self, targets: Sequence[ast.expr], value: Value
    ) -> tuple[list[Statement], Sequence[Value]]:
        setup: list[Statement] = []
        count = len(targets)
        stars = [at for at, target in enumerate(targets) if isinstance(target, ast.Starred)]
        if self._is_affected(value, targets):
            value = self.kept(value, "old", setup)
        if isinstance(value, Row) and len(value.items) == count and not stars:
            return setup, value.items
        items, of = values.as_list(value)
        if not _is_cheap(items):
            items = values.expression(self.kept(items, "items", setup))
        least = Const(count - len(stars), INT)
        fits = values.compare(">=" if stars else "==", values.length(items), least)
        names = ", ".join(map(ast.unparse, targets))
        setup.append(refusal_unless(fits, f"wrong number of values for {names}"))
        star = stars[0] if stars else count
        parts = [values.item_at(items, Const(at - count * (at > star), INT)) for at in range(count)]
        if stars:
            stop = Const(star + 1 - count, INT) if star + 1 < count else NOTHING
            parts[star] = call("slice", ListOf(of.content), items, Const(star, INT), stop)
        return setup, parts

    def _is_affected(self, value: Value, nodes: Sequence[ast.AST], in_place: bool = True) -> bool:
        """Whether `nodes` assign a variable that `value` reads, or perhaps change it in place."""
        if isinstance(value, Row):
            return any(self._is_affected(item, nodes, in_place) for item in value.items)
        names = set(stored_names(nodes))
        for inner in chain.from_iterable(map(ast.walk, nodes)) if in_place else ():
            match inner:
                case ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()) | ast.Call(
                    ast.Attribute(ast.Name(name))
                ):
                    names.add(name)
        variables = [self.scope.bindings.get(name) for name in names]
        return not isinstance(value, Known) and any(node in variables for node in walk([value]))

    def loop(
        self,
        target: ast.expr,
        iterable: ast.expr,
        nodes: Sequence[ast.AST],
        trace_body: Callable[[], Sequence[Statement]],
    ) -> list[Statement]:
        """`nodes` are the syntax of the body."""
        steps = self._steps(iterable, [target, *nodes], from_zero=False)
        fixed = {name for name in stored_names([target]) if name not in stored_names(nodes)}
        counter = self.variables.new("i", INT)

        def enter(target: ast.expr, item: Value) -> list[Statement]:
            match target, item:
                case ast.Name(name), Var() if name in fixed and item == counter:
                    self.scope.bindings[name] = counter
                    return []
                case ast.Tuple(targets), Row(items) if len(targets) == len(items):
                    return [s for pair in zip(targets, items, strict=True) for s in enter(*pair)]
            return self.bind(target, item)

        self.scope.bindings |= dict.fromkeys(stored_names([target]), MAYBE_UNSET)
        with self.repeating():
            body = (*enter(target, steps.item(counter)), *trace_body())
        return [
            *steps.setup,
            Loop(counter, steps.start, call("<", BOOL, counter, steps.stop), body),
        ]

    @contextmanager
    def repeating(self) -> Iterator[None]:
        """The body is traced once, so each pass must find its names in the same variables."""
        before = dict(self.scope.bindings)
        yield
        self.require_as_before(before)
        self.scope.merge(before, self.scope.bindings)

    def require_as_before(self, before: dict[str, Value | Lost]) -> None:
        for name, old in before.items():
            if not isinstance(old, Lost) and old != self.scope.bindings[name]:
                raise Untraceable(f"gives `{name}` another type in a loop")

    def _steps(self, node: ast.expr, body: Sequence[ast.AST], from_zero: bool = True) -> _Steps:
        if isinstance(node, ast.Call) and node.args and not is_method(node.func):
            function, strict = self.value(node.func), [ast.unparse(k) for k in node.keywords]
            if function == Known(enumerate) and len(node.args) == 1 and not strict:
                steps = self._steps(node.args[0], body)
                return steps._replace(item=lambda at: Row((at, steps.item(at))))
            if function == Known(zip) and {*strict} < {"strict=True", "strict=False"}:
                return _zipped([self._steps(a, body) for a in node.args], "strict=True" in strict)
            if function == Known(zip_longest) and [it.arg for it in node.keywords] == ["fillvalue"]:
                parts = [self._steps(arg, body) for arg in node.args]
                return _padded(parts, self.value(node.keywords[0].value))
        setup: list[Statement] = []
        items = values.as_list(self.value(node))[0]
        match items:
            case Call("range", (start, stop, step)) if step == ONE and (
                start == ZERO or not from_zero
            ):
                if self._is_affected(stop, body) or not _is_cheap(stop):
                    stop = values.expression(self.kept(stop, "end", setup))
                return _Steps(setup, start, stop, lambda at: at)
        # As in Python, the loop sees what its body changes in the list itself.
        if not _is_cheap(items) or self._is_affected(items, body, not isinstance(items, Var)):
            items = values.expression(self.kept(items, "items", setup))
        return _Steps(setup, ZERO, values.length(items), lambda at: values.item_at(items, at))

    def collect(self, node: Comprehension) -> Expr:
        of = ListOf(Hole())
        result = self.variables.new("result", of)

        def append(item: Value) -> Statement:
            found = values.expression(item)
            unify(of.content, found.type)
            self.variables.note_storing(found)
            return Assign(result, call("append", of, result, found))

        loops = self._comprehension(node, lambda: append(self.value(node.elt)))
        return Block((Assign(result, call("list", of)), *loops, Return((result,))), of)

    def find(self, node: ast.GeneratorExp, wanted: bool) -> Expr:
        def test() -> Statement:
            truth = self.condition(node.elt)
            return If(truth if wanted else values.negation(truth), (Return((Const(True, BOOL),)),))

        return Block((*self._comprehension(node, test), Return((Const(False, BOOL),))), BOOL)

    def _comprehension(self, node: Comprehension, use: Callable[[], Statement]) -> list[Statement]:
        def nested(clauses: Sequence[ast.comprehension]) -> list[Statement]:
            if not clauses:
                return [use()]

            def body() -> list[Statement]:
                conditions = [*map(self.condition, clauses[0].ifs)]
                inner = nested(clauses[1:])
                for condition in reversed(conditions):
                    inner = [If(condition, tuple(inner))]
                return inner

            return self.loop(clauses[0].target, clauses[0].iter, [], body)

        with self.entering(Scope(node, self.scope.file, self.scope, self.variables)):
            return nested(node.generators)


def _zipped(parts: Sequence[_Steps], strict: bool) -> _Steps:
    setup = [statement for part in parts for statement in part.setup]
    for part in parts[1:] if strict else ():
        is_as_long = values.compare("==", parts[0].stop, part.stop)
        setup.append(refusal_unless(is_as_long, "the lists in zip() differ in length"))
    stop = parts[0].stop if strict else values.fold("min", [part.stop for part in parts])
    return _Steps(setup, ZERO, stop, lambda at: Row(tuple(part.item(at) for part in parts)))


def _padded(parts: Sequence[_Steps], filler: Value) -> _Steps:
    if not isinstance(filler, Const):
        raise Untraceable("has a `fillvalue` that is no constant")

    def item(at: Var) -> Row:
        tests = (values.compare("<", at, part.stop) for part in parts)
        return Row(
            tuple(values.choose(t, it.item(at), filler) for t, it in zip(tests, parts, strict=True))
        )

    setup = [statement for part in parts for statement in part.setup]
    return _Steps(setup, ZERO, values.fold("max", [part.stop for part in parts]), item)


def _is_cheap(value: Expr) -> bool:
    """Whether to write it out at each use, and not keep it in a variable."""
    if isinstance(value, Call):
        return value.primitive in ("shape", "len", "get") and _is_cheap(value.args[0])
    return not isinstance(value, Block)
