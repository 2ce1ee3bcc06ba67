"""Registries, and the one that declarations go to."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar, overload

from opwright._core import Report, did_you_mean
from opwright._core import registry as core
from opwright._core.registry import Prototype as Prototype
from opwright._errors import InvalidTypeError, InvalidValueError, UnknownNameError
from opwright._paths import as_path
from opwright._prototype_files import Loader, PrototypeError

if TYPE_CHECKING:
    from opwright.custom_op import OpProtoDescriptor
    from opwright.custom_op._rule import Declaration
    from opwright.custom_op._script import Script

_T = TypeVar("_T")


class Registry(core.Registry, Mapping[str, Prototype]):
    """A mapping from op type to prototype.

    It starts with the built-in ops and those declared so far with `register_op`, and only `load`
    changes it after that.
    """

    def __init__(self) -> None:
        self._start_from(_DEFAULT.registry)

    def load(self, path: str | os.PathLike[str]) -> Report:
        """Adds the ops of a toolkit, vendor package, snapshot, header, msopgen file or Python file,
        or of every such thing in a folder. Python files are run.

        The report lists the faults that were found. They are raised instead, with `.diagnostics`,
        if `path` is a Python file that fails or any other file of which no op could be read.
        """
        if self is _DEFAULT.registry:
            raise InvalidValueError("the default registry loads nothing: make an ow.Registry()")
        return Loader(self).load(as_path(path))

    def copy(self) -> Registry:
        """A registry with the same ops, which later loads do not share."""
        return Registry.__new__(Registry)._start_from(self)

    __copy__ = copy

    def __getitem__(self, op_type: str) -> Prototype:
        if prototype := self._find(op_type):
            return prototype
        advice = did_you_mean(str(op_type), self)
        raise UnknownNameError(f"unknown op type {op_type!r}{f': {advice}' if advice else ''}")

    # Mapping's own would look for the nearest name at every miss.
    @overload
    def get(self, op_type: str, /) -> Prototype | None: ...
    @overload
    def get(self, op_type: str, /, default: Prototype | _T) -> Prototype | _T: ...
    def get(self, op_type: str, /, default: object = None) -> object:
        return self._find(op_type) or default

    def __contains__(self, op_type: object) -> bool:
        return self._find(op_type) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._op_types())

    def __repr__(self) -> str:
        return f"<Registry of {len(self):,} ops>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self is _DEFAULT.registry:
            return resolve, (None,)
        # The functions of a loaded file cannot be imported, so its text goes along instead.
        scripted = {key for script in self._scripts for key in script.keys}
        extras = {key: extra for key, extra in self._extras().items() if key not in scripted}
        declared = list(self._declared.values())
        return _unpickle, (declared, self._scripts, self._dump(), self._toolkits, extras)

    def _extras(self) -> dict[tuple[str, object], object]:
        """The lowerings and hooks, by the name of their table and their key in it."""
        tables = ("_lowerings", "_hooks")
        return {(name, key): item for name in tables for key, item in getattr(self, name).items()}

    def _start_from(self, other: Registry | None) -> Registry:
        """`None` stands for the built-in ops."""
        self._take_definitions_of(core.Registry() if other is None else other)
        self._lowerings: dict[tuple[str, str], object] = dict(other._lowerings) if other else {}
        """The user's lowerings, by framework and source op type."""
        self._hooks.update(other._hooks if other else {})
        self._toolkits: tuple[str, ...] = other._toolkits if other else ()
        self._scripts: tuple[Script, ...] = other._scripts if other else ()
        self._declared: dict[str, Declaration] = dict(other._declared) if other else {}
        return self


class Scope:
    """Where declarations go, and among which they may conflict."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.declarations = core.Declarations()
        self._before = registry.copy()
        self._lock = RLock()

    def declare(self, new: Declaration) -> OpProtoDescriptor:
        """Returns the descriptor that stands for `new`."""
        descriptor = new.descriptor
        with self._lock:
            kept = self.declarations.declare(
                descriptor, descriptor.descriptor_key, new.source, new.prototype, new, self.registry
            )
            if SCOPE.get() is _DEFAULT:
                self.registry._declared[descriptor.op_type] = new
        return kept

    def clear(self) -> None:
        with self._lock:
            self.declarations = core.Declarations()
            self.registry._take_definitions_of(self._before)
            self.registry._declared = dict(self._before._declared)


_DEFAULT = Scope(Registry.__new__(Registry)._start_from(None))
SCOPE = ContextVar("scope", default=_DEFAULT)
"""The default one, except while a registry runs a Python file."""


def declaring() -> Registry:
    """The registry that is running a Python file, or else the default one."""
    return SCOPE.get().registry


def resolve(registry: Registry | None) -> Registry:
    """The registry that a `registry=` argument stands for."""
    if registry is None:
        return declaring()
    if not isinstance(registry, Registry):
        raise InvalidTypeError(f"expected a Registry, found {type(registry).__name__}")
    return registry


def _unpickle(
    declared: Sequence[Declaration],
    scripts: Sequence[Script],
    dumped: str,
    toolkits: tuple[str, ...],
    extras: Mapping[tuple[str, object], object],
) -> Registry:
    """The rules come first. Each dumped definition then takes over that of its op."""
    registry = Registry.__new__(Registry)._start_from(None)
    scope = Scope(registry)
    for declaration in declared:
        scope.declare(declaration)
    for script in scripts:
        had_failed, report = script.has_failed, script.run(Scope(registry))
        if not (report.ok or had_failed):
            raise PrototypeError(report.diagnostics)
    registry._restore(dumped)
    registry._toolkits = toolkits
    for (table, key), extra in extras.items():
        getattr(registry, table)[key] = extra
    return registry
