"""The dtypes of a program's outputs, as expressions that read no shape.

GE asks for dtypes before it knows any shape. So the program is run on expressions, with `None` for
whatever depends on a shape. A desc stands for its dtype, and a list of descs for the dtype of its
member number `MEMBER`. Refusals are left to InferShape.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from opwright.codegen._trace.program import (
    DTYPE,
    INT,
    Assign,
    Block,
    Body,
    Call,
    Const,
    Decline,
    Expr,
    If,
    Jump,
    ListOf,
    Loop,
    Program,
    Refuse,
    Return,
    Var,
    assigned_in,
    holds_descs,
    walk,
)
from opwright.codegen._trace.values import both, call, item_at, negation, present

MEMBER = Var("member", INT)
_NO_DESC = Const("no desc", DTYPE)
"""In an empty list, or for `None`. It gives way to any dtype."""
_MAX_SIZE = 1_000

_Found: TypeAlias = Expr | None
_State: TypeAlias = dict[Var, _Found]
_Returns: TypeAlias = list[tuple[_Found, Sequence[_Found]]]
"""In order, each with the condition on which it is reached if no earlier one was."""
_ALWAYS = Const(True, INT)


def output_dtypes(program: Program, count: int) -> list[Expr | None]:
    state: _State = {
        variable: None if source == "constant" else _dtype_in(variable)
        for variable, source, _ in program.parameters
    }
    found = _results(program.body, state, count)
    return [None if dtype == _NO_DESC else dtype for dtype in found]


def _dtype_in(given: Var) -> Expr:
    if not holds_descs(given.type):
        return given
    return call(
        "dtype", DTYPE, item_at(given, MEMBER) if isinstance(given.type, ListOf) else present(given)
    )


def _results(body: Body, state: _State, count: int) -> list[_Found]:
    returns: _Returns = []
    _run(body, state, _ALWAYS, returns)
    found: list[_Found] = [_NO_DESC] * count
    for condition, results in reversed(returns):
        found = [_choose(condition, new, old) for new, old in zip(results, found, strict=False)]
    return found or [None] * count


def _run(body: Body, state: _State, reached: _Found, returns: _Returns) -> bool:
    """Whether the end of `body` is reached."""
    for statement in body:
        match statement:
            case Assign(target, value):
                state[target] = _value(value, state)
            case Return(results):
                returns.append((reached, [_value(result, state) for result in results]))
                return False
            case If(test, then, otherwise):
                condition, ends = _value(test, state), []
                for arm, holds in (
                    (then, condition),
                    (otherwise, condition and negation(condition)),
                ):
                    inner = (
                        holds if reached is _ALWAYS else reached and holds and both(reached, holds)
                    )
                    if _run(arm, after := dict(state), inner, returns):
                        ends.append(after)
                if not ends:
                    return False
                state |= {
                    key: _choose(condition, ends[0].get(key), ends[-1].get(key)) for key in ends[0]
                }
            case Loop(counter, _, _, inner_body):
                changed = assigned_in(inner_body)
                state |= {variable: None for variable in changed if not holds_descs(variable.type)}
                # A guess, that pass number `i` makes member number `i`. Samples will tell.
                after = state | {counter: MEMBER}
                _run(inner_body, after, None, returns)
                state |= {key: _choose(None, state.get(key), after.get(key)) for key in changed}
            case Jump():
                return True
            case Refuse() | Decline():
                return False
    return True


def _choose(condition: _Found, then: _Found, otherwise: _Found) -> _Found:
    if otherwise in (then, _NO_DESC) or condition is _ALWAYS:
        return otherwise if then == _NO_DESC else then
    if then == _NO_DESC:
        return otherwise
    if condition is None or then is None or otherwise is None:
        return None
    return _small(call("choose", then.type, condition, then, otherwise))


def _small(found: Expr) -> _Found:
    return found if sum(1 for _ in walk([found])) <= _MAX_SIZE else None


def _value(expression: Expr, state: _State) -> _Found:
    match expression:
        case Const():
            return expression
        case Var():
            return state.get(expression)
        case Block(body):
            return _results(body, dict(state), 1)[0]
        case Call("shape"):
            return None
        case Call("has" | "len", (Var() as given,)) if holds_descs(given.type):
            return expression if state.get(given) == _dtype_in(given) else None
    args = [_value(arg, state) for arg in expression.args]
    descs = [
        found for arg, found in zip(expression.args, args, strict=True) if holds_descs(arg.type)
    ]
    match expression.primitive, args:
        case "choose", [condition, then, otherwise]:
            return _choose(condition, then, otherwise)
        case ("desc", [_, dtype]) | ("dtype", [dtype]):
            return dtype
        case "at", [members, index] if descs:
            return members and _with_member(members, index)
    if holds_descs(expression.type):
        joined: _Found = _NO_DESC
        for found in descs:
            joined = _choose(None, found, joined)
        return joined
    if descs or None in args:
        return None
    return _small(replace(expression, args=tuple(filter(None, args))))


def _with_member(found: Expr, index: _Found) -> _Found:
    if not isinstance(found, Call):
        return index if found == MEMBER else found
    args = [_with_member(arg, index) for arg in found.args]
    return None if None in args else replace(found, args=tuple(filter(None, args)))
