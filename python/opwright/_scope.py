"""Where declarations go. It lies below `Registry`, which loads files that declare ops."""

from __future__ import annotations

from contextvars import ContextVar
from threading import RLock

from opwright._core import registry as core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Self

    from opwright.custom_op._descriptor import OpProtoDescriptor
    from opwright.custom_op._rule import Declaration
    from opwright.custom_op._script import Script


class RegistryState(core.Registry):
    """What a registry holds: the core's definitions, and what only Python can keep."""

    def _extras(self) -> dict[tuple[str, object], object]:
        """The lowerings and hooks, by the name of their table and their key in it."""
        tables = ("_lowerings", "_hooks")
        return {(name, key): item for name in tables for key, item in getattr(self, name).items()}

    def _start_from(self, other: RegistryState | None) -> Self:
        """`None` stands for the built-in ops."""
        self._take_definitions_of(core.Registry() if other is None else other)
        self._lowerings: dict[tuple[str, str], object] = dict(other._lowerings) if other else {}
        """The user's lowerings, by framework and source op type."""
        self._hooks.update(other._hooks if other else {})
        self._toolkits: tuple[str, ...] = other._toolkits if other else ()
        self._scripts: tuple[Script, ...] = other._scripts if other else ()
        self._declared: dict[str, Declaration] = dict(other._declared) if other else {}
        self._rules: dict[str, Declaration] = dict(other._rules) if other else {}
        """The newest Python rule of each op type, from loaded files too."""
        return self


class Scope:
    """Where declarations go, and among which they may conflict."""

    def __init__(self, registry: RegistryState) -> None:
        self.registry = registry
        self.declarations = core.Declarations()
        self._before = RegistryState()._start_from(registry)
        self._lock = RLock()

    def declare(self, new: Declaration) -> OpProtoDescriptor:
        """Returns the descriptor that stands for `new`."""
        descriptor = new.descriptor
        with self._lock:
            kept = self.declarations.declare(
                descriptor, descriptor.descriptor_key, new.source, new.prototype, new, self.registry
            )
            self.registry._rules[descriptor.op_type] = new
            if SCOPE.get() is DEFAULT:
                self.registry._declared[descriptor.op_type] = new
        return kept

    def move_to(self, registry: RegistryState) -> None:
        """Goes on with another registry, which takes over all that this one holds."""
        with self._lock:
            self.registry = registry._start_from(self.registry)

    def clear(self) -> None:
        with self._lock:
            self.declarations = core.Declarations()
            self.registry._take_definitions_of(self._before)
            self.registry._declared = dict(self._before._declared)
            self.registry._rules = dict(self._before._rules)


DEFAULT = Scope(RegistryState()._start_from(None))
SCOPE = ContextVar("scope", default=DEFAULT)
"""The default one, except while a registry runs a Python file."""
