"""Tracing statements, and the functions that hold them."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
import os
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from opwright.codegen._trace import functions, values
from opwright.codegen._trace.expressions import ARITHMETIC, unsupported
from opwright.codegen._trace.loops import LoopTracer
from opwright.codegen._trace.program import (
    BOOL,
    DTYPE,
    FLOAT,
    INT,
    NONE,
    STR,
    Assign,
    Block,
    Body,
    Const,
    Decline,
    Do,
    Expr,
    Hole,
    If,
    Jump,
    ListOf,
    Loop,
    Refuse,
    Return,
    Statement,
    Type,
    Untraceable,
    Var,
)
from opwright.codegen._trace.scope import Bindings, Scope
from opwright.codegen._trace.values import NOTHING, ZERO, Known, Value

MAX_CALL_DEPTH = 16

_Function = ast.FunctionDef | ast.Lambda


@dataclass
class _Frame:
    """One call that is being traced."""

    outputs: Sequence[Type] | None = None
    """Of the rule itself, and not of a helper."""
    results: list[Expr] = field(default_factory=list)
    loops: list[Bindings] = field(default_factory=list)
    """What the names stood for at the start of each open loop."""


class Tracer(LoopTracer):
    def __init__(self, rule: Callable[..., Any], uses_ge_classes: bool) -> None:
        super().__init__(uses_ge_classes)
        self._folder = os.path.dirname(rule.__code__.co_filename)
        self._frames: list[_Frame] = []
        self._node, self.scope = self._open(rule)

    def rule(self, outputs: Sequence[Type], returns_tuple: bool) -> Body:
        """The caller has bound the parameters in `scope`."""
        self._returns_tuple = returns_tuple
        self._frames.append(_Frame(outputs))
        body = self._block(_statements_of(self._node))
        ending = Refuse((Const("the rule gives no outputs", STR),)) if outputs else Return(())
        return (*body, ending) if _goes_on(body) else body

    def _open(self, function: Callable[..., Any]) -> tuple[_Function, Scope]:
        code = function.__code__
        linecache.checkcache(code.co_filename)
        found: list[ast.AST] = []
        with suppress(SyntaxError):
            found += ast.walk(ast.parse("".join(linecache.getlines(code.co_filename))))
        nodes = [
            node
            for node in found
            if isinstance(node, _Function)
            and getattr(node, "name", "<lambda>") == code.co_name
            and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
        ]
        if len(nodes) != 1:
            raise Untraceable(f"needs the source of `{code.co_name}`, which is in no file")
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        closure = {name: cell.cell_contents for name, cell in cells}
        outer = ChainMap(closure, function.__globals__, vars(builtins))
        return nodes[0], Scope(nodes[0], code.co_filename, outer, self.variables)

    def inline(self, function: Any, node: ast.Call) -> Value | None:
        if isinstance(function, tuple):
            definition, outer = function
            scope = Scope(definition, outer.file, outer, self.variables)
        elif inspect.isfunction(function) and self._is_the_users(function):
            definition, scope = self._open(function)
        else:
            return None
        if len(self._frames) > MAX_CALL_DEPTH:
            raise Untraceable(f"calls itself, or nests more than {MAX_CALL_DEPTH} calls")
        given = self._match_arguments(definition, node)
        frame, setup = _Frame(), []
        self._frames.append(frame)
        with self.entering(scope):
            for name, value in given.items():
                found = self.value(value) if isinstance(value, ast.expr) else value
                if isinstance(found, Var | Const) and not scope.stores[name]:
                    scope.bindings[name] = found
                else:
                    scope.stores[name] += 1
                    setup += scope.assign(name, found)
            body = (*setup, *self._block(_statements_of(definition)))
        self._frames.pop()
        results = frame.results + [NOTHING] * _goes_on(body)
        result = values.common_type(results, f"what `{ast.unparse(node.func)}` returns")
        match body:
            case (Return((only,)),):
                return only
        return Block(body, NONE if isinstance(result, Hole) else result)

    def _is_the_users(self, function: Callable[..., Any]) -> bool:
        file = function.__code__.co_filename
        return file.startswith(self._folder) and "site-packages" not in file[len(self._folder) :]

    def _match_arguments(self, definition: _Function, node: ast.Call) -> dict[str, Any]:
        """A value for each parameter, or the syntax of its default."""
        signature, (args, named) = definition.args, self.arguments(node)
        positional = [arg.arg for arg in signature.posonlyargs + signature.args]
        keywords = [arg.arg for arg in signature.kwonlyargs]
        found: dict[str, Any] = dict(zip(positional[::-1], signature.defaults[::-1], strict=False))
        found |= {k: v for k, v in zip(keywords, signature.kw_defaults, strict=True) if v}
        found |= dict(zip(positional, args, strict=False)) | named
        if len(args) > len(positional) or found.keys() != {*positional, *keywords}:
            raise unsupported(node)
        return {name: found[name] for name in positional + keywords}

    def _block(self, nodes: Sequence[ast.stmt]) -> Body:
        body: list[Statement] = []
        for node in nodes:
            if _goes_on(body):
                with self.visiting(node):
                    body += self._statement(node)
        return tuple(body)

    def _statement(self, node: ast.stmt) -> Sequence[Statement]:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                return []
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self._assign(target, value)
            case ast.Assign([ast.Name(first), *others], value):
                chained = self.scope.assign(first, self.value(value))
                return chained + [s for it in others for s in self.bind(it, self.scope[first])]
            case ast.AugAssign(target, op, value) if symbol := ARITHMETIC.get(type(op)):
                old, operand = values.present(self.value(target)), self.value(value)
                if not isinstance(old.type, ListOf) or old.type.kind == "tuple":
                    return self.bind(target, values.arithmetic(symbol, old, operand))
                if symbol == "+":
                    return self._extend(target, operand)
            case ast.Delete([ast.Subscript(owner, ast.Slice(start, stop, None))]):
                return self.change(
                    owner, "splice", *self.bounds(start, stop), items=values.list_of(())
                )
            case ast.Delete([ast.Subscript(owner, index)]):
                return self.change(owner, "erase", values.convert(self.value(index), INT))
            case ast.Expr(ast.Call(ast.Attribute(owner, name), args, [])) if found := self._method(
                owner, name, args
            ):
                return found
            case ast.Expr(value):
                return [Do(values.expression(self.value(value)))]
            case ast.If(test, then, otherwise):
                return self._branch(test, lambda: self._block(then), lambda: self._block(otherwise))
            case ast.Match(subject, cases):
                return self._cases(subject, cases)
            case ast.Assert(test, message):
                text = message or ast.Constant(f"expected {ast.unparse(test)}")
                return [If(values.negation(self.condition(test)), (self._refusal(text),))]
            case ast.Raise(ast.Call(_, [text]) | (ast.expr() as text)):
                return [self._refusal(text)]
            case ast.For(target, iterable, body, []):
                return self.loop(target, iterable, body, lambda: self._loop_body(body))
            case ast.While(test, body, []):
                with self.repeating():
                    condition, traced = self.condition(test), self._loop_body(body)
                return [Loop(self.variables.new("pass", INT), ZERO, condition, traced)]
            case ast.Break() | ast.Continue():
                self.require_as_before(self._frames[-1].loops[-1])
                return [Jump("break" if isinstance(node, ast.Break) else "continue")]
            case ast.Return(value):
                return self._return(value)
            case ast.FunctionDef(name, decorator_list=[]):
                return self.scope.assign(name, Known((node, self.scope)))
        raise unsupported(node)

    def _assign(self, target: ast.expr, node: ast.expr) -> list[Statement]:
        match target, node:
            case ast.Name(), ast.Call(ast.Attribute(owner, "pop"), args, []):
                setup: list[Statement] = []
                index = self.kept(self.value(args[0]) if args else Const(-1, INT), "at", setup)
                item = self.kept(values.item_at(self.value(owner), index), "popped", setup)
                setup += self.change(owner, "erase", values.convert(index, INT))
                return setup + self.bind(target, item)
        return self.bind(target, self.value(node))

    def _extend(self, owner: ast.expr, items: Value) -> list[Statement]:
        variable, _ = self.scope.changed_list(owner)
        return [Assign(variable, values.concat([variable, values.as_list(items)[0]], "list"))]

    def _method(self, owner: ast.expr, name: str, nodes: list[ast.expr]) -> list[Statement] | None:
        """One that changes a list."""
        match name, [*map(self.value, nodes)]:
            case "append", [item]:
                return self.change(owner, "append", item=item)
            case "extend", [items]:
                return self._extend(owner, items)
            case "insert", [index, item]:
                return self.change(owner, "insert", values.convert(index, INT), item=item)
            case "pop", [] | [_] as given:
                return self.change(owner, "erase", values.convert([*given, Const(-1, INT)][0], INT))
            case "remove", [item]:
                index = values.search("index", INT, self.value(owner), item)
                return self.change(owner, "erase", index)
            case "reverse" | "sort", []:
                variable, _ = self.scope.changed_list(owner)
                changed = functions.FUNCTIONS[sorted if name == "sort" else reversed](variable)
                return [Assign(variable, values.expression(changed))]
        return None

    def _branch(
        self, test: ast.expr, *arms: Callable[[], Sequence[Statement]]
    ) -> Sequence[Statement]:
        condition, before = self.condition(test), self.scope.bindings
        if isinstance(condition, Const):
            return arms[not condition.value]()
        bodies, ends = [], []
        for arm in arms:
            self.scope.bindings = dict(before)
            bodies.append(tuple(arm()))
            ends += [self.scope.bindings] * _goes_on(bodies[-1])
        self.scope.merge(*([before, before] if not ends else [ends[0], ends[-1]]))
        then, otherwise = bodies
        if (check := If(values.negation(condition), otherwise)).only_refuses:
            return [check, *then]
        return (
            [If(condition, then, otherwise)]
            if _goes_on(then)
            else [If(condition, then), *otherwise]
        )

    def _cases(self, subject: ast.expr, cases: Sequence[ast.match_case]) -> Sequence[Statement]:
        """Those of a `match` on constants."""
        if not cases:
            return []
        pattern, body = cases[0].pattern, cases[0].body
        if isinstance(pattern, ast.MatchAs) and not (pattern.name or cases[0].guard):
            return self._block(body)
        options = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
        constants = [option.value for option in options if isinstance(option, ast.MatchValue)]
        if cases[0].guard or len(constants) < len(options):
            raise Untraceable("uses `match` on other things than constants")
        among = ast.copy_location(ast.List(constants), subject)
        test = ast.copy_location(ast.Compare(subject, [ast.In()], [among]), subject)
        return self._branch(
            test, lambda: self._block(body), lambda: self._cases(subject, cases[1:])
        )

    def _loop_body(self, nodes: Sequence[ast.stmt]) -> Body:
        self._frames[-1].loops.append(dict(self.scope.bindings))
        body = self._block(nodes)
        self._frames[-1].loops.pop()
        return body

    def _refusal(self, text: ast.expr) -> Refuse:
        return Refuse(
            tuple(map(self._words, text.values if isinstance(text, ast.JoinedStr) else [text]))
        )

    def _words(self, node: ast.expr) -> Expr:
        """A part of a message. One that cannot be worked out is shown as it is written."""
        inner = node.value if isinstance(node, ast.FormattedValue) else node
        if isinstance(inner, ast.Constant):
            return Const(str(inner.value), STR)
        with suppress(Untraceable):
            found = values.present(self.value(inner))
            shown = found.type.item if isinstance(found.type, ListOf) else found.type
            if shown in (INT, FLOAT, STR, BOOL, DTYPE):
                return found
        return Const(ast.unparse(node), STR)

    def _return(self, node: ast.expr | None) -> Sequence[Statement]:
        frame = self._frames[-1]
        if frame.outputs is not None and isinstance(node, ast.IfExp):
            return self._branch(
                node.test, lambda: self._return(node.body), lambda: self._return(node.orelse)
            )
        value = NOTHING if node is None else self.value(node)
        if frame.outputs is None:
            frame.results.append(found := values.expression(value))
            return [Return(() if found == NOTHING else (found,))]
        if value == Known(NotImplemented):
            return [Decline()]
        if not frame.outputs:
            values.convert(value, NONE)
            return [Return(())]
        setup: list[Statement] = []
        parts: Sequence[Value] = [value]
        if self._returns_tuple:
            names = [ast.Name(f"output{at}", ast.Load()) for at in range(len(frame.outputs))]
            setup, parts = self.unpack(names, value)
        return [*setup, Return(tuple(map(values.convert, parts, frame.outputs)))]


def _statements_of(function: _Function) -> Sequence[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function)]
    return function.body


def _goes_on(body: Sequence[Statement]) -> bool:
    """Whether a statement after these can be reached."""
    match body:
        case [*_, Return() | Refuse() | Decline() | Jump()]:
            return False
        case [*_, If(_, then, otherwise)]:
            return _goes_on(then) or _goes_on(otherwise)
    return True
