"""`ow.targets`, `ow.kernels` and `ow.snapshot`."""

from __future__ import annotations

from opwright._core.target import Target, known_socs, list_kernels, open_target, snapshot_bytes
from opwright._errors import InvalidTypeError
from opwright._output_kinds import SNAPSHOT
from opwright._paths import StrPath, checked_path
from opwright._registry import Registry, resolve
from opwright._writing import Guard, Output


def targets(*, registry: Registry | None = None) -> list[Target]:
    """Every chip that Opwright or the registry's toolkit knows."""
    registry = resolve(registry)
    return [open_target(registry, soc.name) for soc in known_socs(registry)]


def kernels(op_type: str, target: Target | str, *, registry: Registry | None = None) -> list[str]:
    """The lines that describe a chip's kernels for one op type."""
    if not (isinstance(op_type, str) and isinstance(target, Target | str)):
        raise InvalidTypeError(f"expected an op type and a chip, found {op_type!r} and {target!r}")
    registry = resolve(registry)
    if isinstance(target, Target) and target.toolkit is None:
        target = target.name
    chip = open_target(registry, target) if isinstance(target, str) else target
    return list_kernels(chip, registry, op_type)


def snapshot(output: StrPath, *, registry: Registry, force: bool = False) -> None:
    """Saves the toolkit and the vendor packages that `registry` has loaded, in one file."""
    registry = resolve(registry)
    guard = Guard(force=force)
    guard.protect(registry._toolkits)
    write_snapshot(checked_path(output, "the output's path"), registry, guard)


def write_snapshot(output: str, registry: Registry, guard: Guard) -> None:
    guard.write([Output(output, SNAPSHOT, snapshot_bytes(registry))])
