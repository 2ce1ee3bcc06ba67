"""Writing a program as C++, over the types and functions of `shape_rule.h`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from opwright._enums import DataType
from opwright.codegen._escape import cpp_string
from opwright.codegen._trace.primitives import AND, ATOM, COMPARISON, OR, PRIMITIVES, PRODUCT, SUM
from opwright.codegen._trace.program import (
    BOOL,
    DESC,
    DTYPE,
    FLOAT,
    INT,
    NONE,
    STR,
    Assign,
    Block,
    Body,
    Call,
    Const,
    Decline,
    Do,
    Expr,
    If,
    Jump,
    ListOf,
    Loop,
    Maybe,
    Node,
    Parameter,
    Program,
    Refuse,
    Return,
    Statement,
    Type,
    Var,
    walk,
)

_INDENT = " " * 4
_SCALARS = {
    INT: "Int",
    FLOAT: "Float",
    BOOL: "bool",
    STR: "std::string",
    DTYPE: "ge::DataType",
    DESC: "Desc",
    NONE: "void",
}


def type_name(of: Type) -> str:
    match of:
        case ListOf():
            return f"List<{type_name(of.item)}>"
        case Maybe():
            return f"Maybe<{type_name(of.item)}>"
    return _SCALARS[of]


class Writer:
    """`puts_off_checks` is for a program whose numbers may be unknown."""

    def __init__(self, program: Program, puts_off_checks: bool = False) -> None:
        self._program = program
        self._puts_off_checks = puts_off_checks
        self._reads = Counter(_variables(*program.body))
        self._reads.subtract(it.target for it in walk(program.body) if isinstance(it, Assign))
        self._depth = 0
        """How many blocks are open."""
        self._visible: set[Var] = set()
        """The variables that are declared where the statement at hand stands."""

    def parameters(self) -> list[str]:
        return [
            f"auto {given.variable.name} = node.{_getter(given)}({given.position});"
            for given in self._program.parameters
        ]

    def body(self) -> str:
        declared = {given.variable for given in self._program.parameters}
        return "\n".join(self._statements(self._program.body, declared))

    def expression(self, value: Expr, binding: int = 0, typed: bool = False) -> str:
        """In brackets unless it binds that tightly. A `typed` literal is of our own type."""
        match value:
            case Const():
                return _literal(value, typed)
            case Var(name):
                return name
            case Block(body):
                self._depth += 1
                text = self._braced(body, visible := self._visible)
                self._depth, self._visible = self._depth - 1, visible
                return f"[&]() -> {type_name(value.type)} {text}()"
            case Call("concat", (only,)):
                return self.expression(only, binding)
        primitive = PRIMITIVES[value.primitive]
        args = [self._operand(value, at) for at in range(len(value.args))]
        text = primitive.cpp.format(*args, all=", ".join(args), type=type_name(value.type))
        return text if primitive.binding >= binding else f"({text})"

    def _operand(self, parent: Call, at: int) -> str:
        arg, primitive = parent.args[at], PRIMITIVES[parent.primitive]
        if primitive.binding == ATOM:
            return self.expression(arg, ATOM if primitive.cpp.startswith("{0}") else 0)
        continues = at == 0 and isinstance(arg, Call) and arg.primitive == parent.primitive
        if primitive.binding in (OR, AND):
            binding = primitive.binding if continues else COMPARISON
        else:
            groups_left = at == 0 and primitive.binding in (SUM, PRODUCT)
            binding = primitive.binding if groups_left else primitive.binding + 1
        # Between two literals, C++ would do its own arithmetic.
        if parent.primitive == "choose":
            typed = True
        else:
            typed = at == 0 and all(isinstance(other, Const) for other in parent.args)
        return self.expression(arg, binding, typed)

    def _braced(self, body: Body, declared: set[Var]) -> str:
        return "\n".join(
            ["{", *(indent(s, _INDENT) for s in self._statements(body, declared)), "}"]
        )

    def _statements(self, body: Body, outer: set[Var]) -> Iterator[str]:
        """A variable is declared in the innermost braces that hold all its uses."""
        declared = set(outer)
        last_use = {variable: at for at, it in enumerate(body) for variable in _variables(it)}
        for at, statement in enumerate(body):
            target = statement.target if isinstance(statement, Assign) else None
            for variable in dict.fromkeys(_variables(statement)):
                if last_use[variable] > at and variable not in declared and variable != target:
                    declared.add(variable)
                    yield f"{self._declaration(variable)}{{}};"
            self._visible = declared
            yield self._statement(statement, declared)
            declared |= {target} if target else set()

    def _declaration(self, variable: Var) -> str:
        unused = "" if self._reads[variable] else "[[maybe_unused]] "
        return f"{unused}{type_name(variable.type)} {variable.name}"

    def _statement(self, statement: Statement, declared: set[Var]) -> str:
        match statement:
            case Assign(_, Call(name) as change) if PRIMITIVES[name].in_place:
                return f"{self.expression(change)};"
            case Assign(target, value):
                left = target.name if target in declared else self._declaration(target)
                return f"{left} = {self.expression(value)};"
            case Do(value):
                text = self.expression(value)
                return f"{text};" if value.type is NONE else f"static_cast<void>({text});"
            case If(condition, then, otherwise):
                test = self.expression(condition)
                if statement.only_refuses and self._puts_off_checks:
                    test = f"Surely([&] {{ return {test}; }})"
                text = f"if ({test}) {self._braced(then, declared)}"
                match otherwise:
                    case ():
                        return text
                    case (If() as chained,):
                        self._visible = declared
                        return f"{text} else {self._statement(chained, declared)}"
                return f"{text} else {self._braced(otherwise, declared)}"
            case Loop(counter, start, condition, body):
                head = f"while ({self.expression(condition)})"
                if counter in _variables(condition):
                    first, test = self.expression(start), self.expression(condition)
                    head = f"for (Int {counter.name} = {first}; {test}; ++{counter.name})"
                return f"{head} {self._braced(body, {*declared, counter})}"
            case Jump(keyword):
                return f"{keyword};"
            case Return(results):
                text = ", ".join(map(self.expression, results))
                return (
                    f"return {text}".rstrip() + ";" if self._depth else f"return Outputs({text});"
                )
            case Refuse(message):
                parts = (self.expression(part, typed=part.type is not STR) for part in message)
                return f"Refuse({', '.join(parts)});"
            case Decline():
                return "throw Undecided();"


def _variables(*nodes: Node) -> Iterator[Var]:
    return (node for node in walk(nodes) if isinstance(node, Var))


def _getter(given: Parameter) -> str:
    of = given.variable.type
    if given.source == "attr":
        return f"Attr<{type_name(of)}>"
    if given.source == "constant":
        assert isinstance(of, Maybe) and isinstance(of.item, ListOf)
        return f"ConstValue<{type_name(of.item.item)}>"
    return {ListOf: "DynamicInput", Maybe: "OptionalInput"}.get(type(of), "Input")


def _literal(constant: Const, typed: bool) -> str:
    match constant.value:
        case None:
            return "std::nullopt"
        case bool(flag):
            return "true" if flag else "false"
        case DataType() as dtype:
            return f"ge::{dtype.name}"
        case str(text):
            literal = cpp_string(text)
        case float(number) if not math.isfinite(number):
            literal = "NAN" if math.isnan(number) else "-HUGE_VAL" if number < 0 else "HUGE_VAL"
        case number:
            literal = repr(number)
    return f"{type_name(constant.type)}({literal})" if typed else literal
