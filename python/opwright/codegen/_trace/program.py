"""The language that rules are traced into. Its lists are values, as in C++, and never shared."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, NamedTuple, TypeAlias


class Untraceable(Exception):
    """The text completes "the rule ...". `place` is the innermost `FILE:LINE`."""

    place: str | None = None


class Scalar(Enum):
    INT = "an int"
    FLOAT = "a float"
    BOOL = "a bool"
    STR = "a string"
    DTYPE = "a dtype"
    DESC = "a TensorDesc"
    NONE = "None"


INT, FLOAT, BOOL, STR, DTYPE, DESC, NONE = Scalar


@dataclass(eq=False)
class Hole:
    """What `[]` or `None` will hold, which a later statement shows."""

    filled: Type | None = None


@dataclass(frozen=True)
class _Container:
    content: Type | Hole

    @property
    def item(self) -> Type:
        """Asking settles an open type."""
        if isinstance(content := _resolved(self.content), Hole):
            content.filled = INT
            return INT
        return content


@dataclass(frozen=True)
class ListOf(_Container):
    kind: str = "list"
    """Python's name for it. Python never finds a list equal to a tuple, so the kind matters."""


@dataclass(frozen=True)
class Maybe(_Container):
    pass


Type: TypeAlias = Scalar | ListOf | Maybe
LIST_OR_TUPLE = "list or tuple"
SEQUENCES = ("list", "tuple", LIST_OR_TUPLE)


def _resolved(content: Type | Hole) -> Type | Hole:
    while isinstance(content, Hole) and content.filled is not None:
        content = content.filled
    return content


def holds_descs(of: Type) -> bool:
    return of is DESC or (isinstance(of, ListOf | Maybe) and holds_descs(of.item))


def unify(left: Any, right: Any) -> Any:
    """The type that holds both, or `None`. It fills holes."""
    left, right = _resolved(left), _resolved(right)
    match left, right:
        case _ if left is right:
            return left
        case (Hole() as hole, other) | (other, Hole() as hole):
            hole.filled = other
            return other
        case Maybe(), Maybe() if content := unify(left.content, right.content):
            return Maybe(content)
        case ListOf(), ListOf() if left.kind == right.kind:
            content = unify(left.content, right.content)
            return content and ListOf(content, left.kind)
        case ListOf(), ListOf() if left.kind in SEQUENCES and right.kind in SEQUENCES:
            return unify(ListOf(left.content, LIST_OR_TUPLE), ListOf(right.content, LIST_OR_TUPLE))
    return None


@dataclass(frozen=True)
class Const:
    value: Any
    type: Type = field(compare=False)


@dataclass(frozen=True)
class Var:
    name: str
    """Unique in the program, and fit for C++."""
    type: Type = field(compare=False)


@dataclass(frozen=True)
class Call:
    primitive: str
    args: tuple[Expr, ...]
    type: Type = field(compare=False)


@dataclass(frozen=True)
class Block:
    """Statements that stand as a value: a helper function's body, or a comprehension."""

    body: Body
    type: Type = field(compare=False)


Expr: TypeAlias = Const | Var | Call | Block


@dataclass(frozen=True)
class Assign:
    target: Var
    value: Expr


@dataclass(frozen=True)
class Do:
    value: Expr


@dataclass(frozen=True)
class If:
    condition: Expr
    then: Body
    otherwise: Body = ()

    @property
    def only_refuses(self) -> bool:
        return len(self.then) == 1 and isinstance(self.then[0], Refuse)


@dataclass(frozen=True)
class Loop:
    """Counts from `start` while `condition` holds."""

    counter: Var
    start: Expr
    condition: Expr
    body: Body


@dataclass(frozen=True)
class Jump:
    keyword: Literal["break", "continue"]


@dataclass(frozen=True)
class Return:
    values: tuple[Expr, ...]
    """In a block, its value or nothing. Outside, one for each output port."""


@dataclass(frozen=True)
class Refuse:
    message: tuple[Expr, ...]


@dataclass(frozen=True)
class Decline:
    """The rule does not know the outputs."""


Statement: TypeAlias = Assign | Do | If | Loop | Jump | Return | Refuse | Decline
Body: TypeAlias = tuple[Statement, ...]
Node: TypeAlias = Expr | Statement


class Parameter(NamedTuple):
    variable: Var
    source: Literal["input", "constant", "attr"]
    position: int
    """Among the prototype's inputs, or its attrs."""


class Program(NamedTuple):
    parameters: tuple[Parameter, ...]
    """Only those that the body reads."""
    body: Body

    @classmethod
    def of(cls, parameters: Iterable[Parameter], body: Body) -> Program:
        used = {node for node in walk(body) if isinstance(node, Var)}
        return cls(tuple(given for given in parameters if given.variable in used), body)


def children(node: Node) -> Iterator[Node]:
    for part in () if isinstance(node, Const) else vars(node).values():
        for child in part if isinstance(part, tuple) else (part,):
            if isinstance(child, Node):
                yield child


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from walk(children(node))


def assigned_in(body: Body) -> set[Var]:
    return {node.target for node in walk(body) if isinstance(node, Assign)}
