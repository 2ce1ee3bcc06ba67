"""The registry of a command, from its flags and the environment."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, redirect_stdout

from opwright._core import Diagnostic, Report
from opwright._errors import InvalidValueError
from opwright._paths import as_path
from opwright._prototype_files import Loader
from opwright._registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def users_code() -> AbstractContextManager[object]:
    """What a user's file, rule or lowering prints must not end up in the command's output."""
    return redirect_stdout(sys.stderr)


def from_command_line(
    toolkit: Path | None, ops: Sequence[Path], unasked_by: str | None
) -> tuple[Registry, Report]:
    """The registry for these flags and the ASCEND_* variables, with the faults in `ops`.

    If only a config file asks for `ops`, it is `unasked_by`, and their Python is not run.
    """
    registry = Registry()
    notes = _load_installed(Loader(registry), toolkit)
    faults: list[Diagnostic] = []
    with users_code():
        for path in ops:
            extras = registry._extras()
            report = Loader(registry, unasked_by=unasked_by).load(path)
            faults += report.diagnostics
            notes += report.notes
            if not (report.op_count or report.diagnostics or registry._extras() != extras):
                notes.append(f"{path} declares no op and no lowering")
    return registry, Report(faults, notes=notes)


def _load_installed(loader: Loader, toolkit: Path | None) -> list[str]:
    """Faults in what is installed are not the user's, so they only make notes."""
    notes = []

    def load(path: Path) -> bool:
        report = loader.load_installed(path, is_snapshot=path.is_file())
        for fault in report.diagnostics if report is not None else ():
            if fault.severity == "error":
                notes.append(f"{fault.file}:{fault.line or 1}: {fault.message}")
        return report is not None

    for folder in filter(None, os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep)):
        if not load(as_path(folder)):
            notes.append(f"ASCEND_CUSTOM_OPP_PATH: there is no vendor package at {folder}")
    if toolkit is not None:
        if not load(toolkit):
            toolkit.stat()
            raise InvalidValueError(
                f"{toolkit}: expected a snapshot, or a CANN toolkit with an opp folder"
            )
        return notes
    for variable in ("ASCEND_OPP_PATH", "ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"):
        if folder := os.environ.get(variable, ""):
            if load(as_path(folder)):
                break
            notes.append(f"{variable}: there is no toolkit at {folder}")
    return notes
