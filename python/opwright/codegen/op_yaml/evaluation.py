"""Working out a constant expression, to be sure that generated code which holds it can be run."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sized
from typing import Any

from opwright.codegen.op_yaml.limits import MAX_DEPTH, MAX_VALUE_SIZE

_OPERATIONS: dict[type[ast.AST], Callable[..., object]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}


class NotConstantError(Exception):
    """The expression has a name, a call or the like in it."""


class NoValueError(Exception):
    """Python would raise on the expression, or take too long over it."""


def evaluate(tree: ast.expr) -> object:
    try:
        return _value(tree, MAX_DEPTH)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise NoValueError(error.args[-1]) from None


def _value(tree: ast.expr | None, levels: int) -> Any:
    if levels < 0:
        raise NotConstantError
    match tree:
        case ast.Constant(value):
            return value
        case ast.Call(ast.Name("float"), [ast.Constant() as argument], []):
            return float(_value(argument, levels))
        case ast.Attribute(ast.Name("mstype"), name) if not name.startswith("_"):
            return object()
        case ast.Tuple(items) | ast.List(items):
            values = [_value(item, levels - 1) for item in items]
            return values if isinstance(tree, ast.List) else tuple(values)
        case ast.Dict(keys, items):
            pairs = zip(keys, items, strict=True)
            return {_value(key, levels - 1): _value(item, levels - 1) for key, item in pairs}
        case ast.UnaryOp(sign, operand):
            return _OPERATIONS[type(sign)](_value(operand, levels - 1))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
            operands = _value(left, levels - 1), _value(right, levels - 1)
            if _size_of_result(sign, *operands) > MAX_VALUE_SIZE:
                raise OverflowError("the result is too large")
            return _OPERATIONS[type(sign)](*operands)
    raise NotConstantError


def _size_of_result(sign: ast.operator, left: object, right: object) -> int:
    """In bits or items, where it can be far more than that of the operands."""
    match sign, left, right:
        case ast.Pow(), int(base), int(exponent):
            return (base.bit_length() - 1) * exponent
        case ast.LShift(), _, int(bits):
            return bits
        case ast.Mult(), Sized() as items, int(count):
            return _size(items) * count
        case ast.Mult(), int(count), Sized() as items:
            return _size(items) * count
        case ast.Mod(), str() | bytes(), _:
            raise NotConstantError
    return 0


def _size(value: object) -> int:
    if isinstance(value, tuple | list):
        return 1 + sum(map(_size, value))
    return len(value) if isinstance(value, Sized) else 1
