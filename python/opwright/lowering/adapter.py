"""A framework's table of lowerings, and the rows that users add to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._registry import Registry, declaring
from opwright.lowering.call import Call
from opwright.lowering.handle import Handle
from opwright.lowering.row import Row
from opwright.lowering.signature import Signature

Lowering = Callable[[Call], Handle | Sequence[Handle]]
"""A `Row`, a `Custom`, or a function that builds the node's outputs from its inputs."""

FRAMEWORKS = ("onnx", "mindir")
_L = TypeVar("_L", bound=Lowering)


@dataclass(frozen=True)
class Adapter:
    """The built-in lowerings of one framework, by source op type."""

    framework: str
    table: Mapping[str, Lowering]
    rank_4_format: str = "ND"
    """The format of rank-4 tensors when a lowering names none. Other ranks are ND."""

    def find(self, op_type: str, registry: Registry) -> Lowering | None:
        """The user's lowering if the registry has one, else the built-in."""
        own = registry._lowerings.get((self.framework, op_type))
        return cast("Lowering | None", own) or self.table.get(op_type)


def register(
    framework: str, op_type: str, lowering: Lowering, *, registry: Registry | None = None
) -> None:
    """Adds a lowering for a source op, or replaces the built-in one.

    An ONNX op outside the default domain is named `domain::Type`. In a file given to `--ops` or
    `Registry.load`, the lowering goes to that registry. A row is checked against its prototype.
    """
    if framework not in FRAMEWORKS:
        raise InvalidValueError(f"unknown framework {framework!r}: expected onnx or mindir")
    if not callable(lowering):
        raise InvalidTypeError(f"the lowering of {op_type} must be a Row or a function")
    registry = declaring() if registry is None else registry
    if isinstance(lowering, Row):
        if lowering.op_type not in registry:
            raise InvalidValueError(
                f"the row for {op_type} needs the prototype of {lowering.op_type}: declare it first"
            )
        lowering.check(Signature.of(registry[lowering.op_type]))
    registry._lowerings[framework, op_type] = lowering


def lowers(framework: str, op_type: str, *, registry: Registry | None = None) -> Callable[[_L], _L]:
    """`register`, as a decorator."""

    def decorate(lowering: _L) -> _L:
        register(framework, op_type, lowering, registry=registry)
        return lowering

    return decorate
