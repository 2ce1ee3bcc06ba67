"""Registries, and the one that declarations go to."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from opwright._core import Report, did_you_mean
from opwright._core.registry import Prototype as Prototype
from opwright._errors import InvalidTypeError, InvalidValueError, UnknownNameError
from opwright._paths import as_path
from opwright._prototype_files import Loader, PrototypeError
from opwright._scope import DEFAULT, SCOPE, RegistryState, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from opwright.custom_op._rule import Declaration
    from opwright.custom_op._script import Script


class Registry(RegistryState, Mapping[str, Prototype]):
    """A mapping from op type to prototype.

    It starts with the built-in ops and those declared so far with `register_op`, and only `load`
    changes it after that.
    """

    def __init__(self) -> None:
        self._start_from(DEFAULT.registry)

    def load(self, path: str | os.PathLike[str]) -> Report:
        """Adds the ops of a toolkit, vendor package, snapshot, operator project, header, OpDef,
        msopgen file or Python file, or of every such thing in a folder. Python files are run.

        The report lists the faults that were found. They are raised instead, with `.diagnostics`,
        if `path` is a Python file that fails or any other file of which no op could be read.
        """
        if self is DEFAULT.registry:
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
    if not TYPE_CHECKING:

        def get(self, op_type: str, /, default: object = None) -> object:
            return self._find(op_type) or default

    def __contains__(self, op_type: object) -> bool:
        return self._find(op_type) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._op_types())

    def __repr__(self) -> str:
        return f"<Registry of {len(self):,} ops>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self is DEFAULT.registry:
            return resolve, (None,)
        # The functions of a loaded file cannot be imported, so its text goes along instead.
        scripted = {key for script in self._scripts for key in script.keys}
        extras = {key: extra for key, extra in self._extras().items() if key not in scripted}
        declared = list(self._declared.values())
        return _unpickle, (declared, self._scripts, self._dump(), self._toolkits, extras)


# Users see the default registry, as `graph.registry`, so it must be a whole one.
DEFAULT.move_to(Registry.__new__(Registry))


def declaring() -> Registry:
    """The registry that is running a Python file, or else the default one."""
    return SCOPE.get().registry  # type: ignore[return-value]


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
    from opwright.custom_op._running import run_script

    registry = Registry.__new__(Registry)._start_from(None)
    scope = Scope(registry)
    for declaration in declared:
        scope.declare(declaration)
    for script in scripts:
        had_failed, report = script.has_failed, run_script(script, Scope(registry))
        if not (report.ok or had_failed):
            raise PrototypeError(report.diagnostics)
    registry._restore(dumped)
    registry._toolkits = toolkits
    for (table, key), extra in extras.items():
        getattr(registry, table)[key] = extra
    return registry
