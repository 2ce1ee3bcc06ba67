"""Running a program, step for step as its C++ does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from opwright.codegen._trace.primitives import PRIMITIVES, Undecided, decided
from opwright.codegen._trace.program import (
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
    Loop,
    Refuse,
    Return,
    Var,
)

MAX_STEPS = 100_000


class Refused(Exception):
    """The inputs do not fit the op."""


class Machine:
    def __init__(self, variables: Mapping[Var, Any]) -> None:
        self._variables = {variable.name: value for variable, value in variables.items()}
        self._steps = 0

    def run(self, body: Body) -> tuple[Any, ...] | Jump | None:
        """What `body` returns, or the jump that ends it. It raises `Refused` and `Undecided`."""
        for statement in body:
            ending = None
            match statement:
                case Assign(target, value):
                    self._variables[target.name] = self.value(value)
                case Do(value):
                    self.value(value)
                case If(_, then, otherwise):
                    ending = self.run(then if self._holds(statement) else otherwise)
                case Loop():
                    ending = self._loop(statement)
                case Jump():
                    ending = statement
                case Return(values):
                    ending = tuple(map(self.value, values))
                case Refuse(message):
                    raise Refused(*map(self.value, message))
                case Decline():
                    raise Undecided
            if ending is not None:
                return ending
        return None

    def _holds(self, branch: If) -> Any:
        try:
            return self.value(branch.condition)
        except Undecided:
            # GE asks again when it knows the dims, so the check is only put off.
            if branch.only_refuses:
                return False
            raise

    def _loop(self, loop: Loop) -> tuple[Any, ...] | None:
        self._variables[loop.counter.name] = self.value(loop.start)
        while self.value(loop.condition):
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise Refused("the loop does not end")
            ending = self.run(loop.body)
            if isinstance(ending, tuple):
                return ending
            if ending == Jump("break"):
                break
            self._variables[loop.counter.name] = decided(self.value(loop.counter)) + 1
        return None

    def value(self, expression: Expr) -> Any:
        match expression:
            case Const(value):
                return value
            case Var(name):
                return self._variables[name]
            case Block(body):
                ending = self.run(body)
                return ending[0] if ending and isinstance(ending, tuple) else None
            case Call("choose", (condition, then, otherwise)):
                return self.value(then if self.value(condition) else otherwise)
            case Call("and", (left, right)):
                return self.value(left) and self.value(right)
            case Call("or", (left, right)):
                return self.value(left) or self.value(right)
        args = [*map(self.value, expression.args)]
        try:
            return PRIMITIVES[expression.primitive].python(*args)
        except (ArithmeticError, LookupError, StopIteration, TypeError, ValueError) as error:
            raise Refused(error) from None
