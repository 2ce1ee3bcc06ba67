"""What a MindIR name can stand for while a model is lowered, besides a `Handle` or a plain value.

GE has only tensors, so tuples, closures and tokens must all be resolved here.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from opwright._arrays import numpy_dtype
from opwright._core import TensorDesc
from opwright.lowering.from_mindir.limits import MAX_TUPLE_LEAVES, MAX_VALUE_DEPTH
from opwright.lowering.from_mindir.model import Function, Monad, Scalar, Type
from opwright.lowering.handle import Builder, Handle
from opwright.lowering.refusal import InvalidNodeError, LimitError, RefusalError

if TYPE_CHECKING:
    from typing_extensions import Self


class Tuple(tuple[Any, ...]):
    """A tuple that knows its size, since a few nodes can make one that no walk would finish."""

    depth: int
    leaves: int

    def __new__(cls, members: Iterable[Any]) -> Self:
        self = super().__new__(cls, members)
        inner = [member for member in self if isinstance(member, Tuple)]
        self.depth = 1 + max((member.depth for member in inner), default=0)
        self.leaves = len(self) + sum(member.leaves for member in inner)
        if self.depth > MAX_VALUE_DEPTH:
            raise LimitError(f"tuples lie more than {MAX_VALUE_DEPTH} deep")
        if self.leaves > MAX_TUPLE_LEAVES:
            raise LimitError(f"a tuple holds more than {MAX_TUPLE_LEAVES:,} values")
        return self


@dataclass(frozen=True)
class Variable:
    """A weight that the model writes to."""

    handle: Handle


@dataclass(frozen=True, eq=False, repr=False)
class Closure:
    """A function with its first arguments."""

    function: Function
    arguments: tuple[Any, ...] = ()

    @property
    def callees(self) -> frozenset[str]:
        return frozenset([self.function.name])

    def require_arity(self) -> None:
        wanted, given = len(self.function.inputs), len(self.arguments)
        if wanted != given:
            raise InvalidNodeError(f"{self.function.name!r} takes {wanted} inputs, not {given}")

    def __repr__(self) -> str:
        return "a function"


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """One of two callables, with further arguments for whichever it is."""

    condition: Handle
    then: Closure | Choice
    otherwise: Closure | Choice
    callees: frozenset[str]
    arguments: tuple[Any, ...] = ()

    @classmethod
    def of(cls, condition: Handle, then: Any, otherwise: Any) -> Choice:
        then, otherwise = bind(then, ()), bind(otherwise, ())
        return cls(condition, then, otherwise, then.callees | otherwise.callees)

    def arm(self, taken: bool) -> Closure | Choice:
        return bind(self.then if taken else self.otherwise, self.arguments)

    def __repr__(self) -> str:
        return "a function"


def bind(callee: Any, arguments: Iterable[Any]) -> Closure | Choice:
    if not isinstance(callee, Closure | Choice):
        raise InvalidNodeError("a function is expected where there is none")
    return replace(callee, arguments=Tuple([*callee.arguments, *arguments]))


def descs_of(type_: Type) -> list[TensorDesc]:
    """The tensors that carry a value of this type."""
    if isinstance(type_, list):
        return [desc for member in type_ for desc in descs_of(member)]
    if isinstance(type_, Scalar):
        return [type_.desc]
    return [type_] if isinstance(type_, TensorDesc) else []


def pack(builder: Builder, value: Any, type_: Type) -> list[Handle]:
    """The tensors that carry `value`, one for each of `descs_of(type_)`."""
    if isinstance(type_, list):
        if not isinstance(value, tuple) or len(value) != len(type_):
            raise InvalidNodeError(f"a value is declared a tuple of {len(type_)}, but is none")
        pairs = zip(value, type_, strict=True)
        return [handle for pair in pairs for handle in pack(builder, *pair)]
    descs = descs_of(type_)
    if not descs:
        if value is not None and value is not Monad.TOKEN:
            raise RefusalError("only tensors, numbers and tuples can leave a branch or a loop")
        return []
    if isinstance(value, int | float):
        value = np.array(value).astype(numpy_dtype(descs[0].data_type))
    return [builder.handle(value)]


def unpack(handles: Iterator[Handle], type_: Type) -> Any:
    """The inverse of `pack`."""
    if isinstance(type_, list):
        return Tuple([unpack(handles, member) for member in type_])
    return next(handles) if descs_of(type_) else type_


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for member in value:
            yield from leaves(member)
    elif value is not None and value is not Monad.TOKEN:
        yield value
