"""Handing each file of prototypes to its reader."""

from __future__ import annotations

import os
from functools import cached_property

from opwright._core import Report, driver
from opwright._core import registry as core
from opwright._errors import DiagnosedError, InvalidValueError, file_error
from opwright._paths import read_file, shown_path
from opwright._rules import PYTHON_NOT_RUN
from opwright._scope import RegistryState, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

# One byte past the limit lets a reader see that the file is too large.
_MOST_BYTES = core.MAX_FILE_BYTES + 1


class PrototypeError(DiagnosedError):
    """A file of prototypes cannot be loaded."""


class Loader:
    """One call of `Registry.load`. Its Python files may not declare an op twice between them.

    Every Python file of a user's is run from here. `unasked_by` is the config file that alone names
    the paths, and then none is.
    """

    def __init__(self, registry: RegistryState, *, unasked_by: str | None = None) -> None:
        self._registry = registry
        self._unasked_by = unasked_by

    def load(self, path: Path) -> Report:
        files = driver.find(path, "load")
        if os.path.isdir(path):
            return self._load_folder(path, files)
        (file,) = files
        report = self._load_file(file)
        if not report.ok and (file.kind == "python" or not report.op_count):
            raise PrototypeError(report.diagnostics)
        return report

    def load_installed(self, path: str | Path, is_snapshot: bool) -> Report | None:
        """Loads a toolkit, vendor package or snapshot, if `path` is one."""
        load = core.load_snapshot if is_snapshot else core.load_installed
        report = load(self._registry, path)
        if report is not None:
            self._registry._toolkits += (os.path.abspath(path),)
        return report

    def _load_folder(self, folder: Path, files: list[driver.File]) -> Report:
        reports, notes, passed_over = [], [], driver.notes_on(files)
        # Later kinds replace earlier ones, since each can say more of an op.
        for file in files:
            if not file.describes_ops and file.kind not in ("python", "passed over"):
                reports.append(self._load_file(file))
        if described := [file for file in files if file.describes_ops]:
            reports.append(self._load_projects(described))
        for file in (file for file in files if file.kind == "python"):
            from opwright.custom_op._imports import Verdict, judge_imports

            verdict = judge_imports(read_file(file.path, _MOST_BYTES))
            if verdict is Verdict.DECLARES:
                reports.append(self._load_file(file))
            elif verdict is not Verdict.UNRELATED:
                notes.append(f"passed over: {shown_path(file.path)}, which {verdict.value}")
        if not reports:
            nothing = f"{folder}: found no toolkit, and no file that declares an op"
            raise InvalidValueError("; ".join([nothing, *passed_over.notes, *notes]))
        return Report._merge([*reports, passed_over, Report([], notes=notes)], ())

    def _load_file(self, file: driver.File) -> Report:
        if file.describes_ops:
            return self._load_projects([file])
        match file.kind:
            case "python":
                content = read_file(file.path, _MOST_BYTES)
                return self._with_conflicts(lambda: self._run(file.path, content))
            case "installed" | "snapshot":
                report = self.load_installed(file.path, is_snapshot=file.kind == "snapshot")
                if report is not None:
                    return report
            case "unreadable":
                _raise_why_unreadable(file.path)
        raise InvalidValueError(f"{file.path}: {file.reason or 'it cannot be read'}")

    def _load_projects(self, files: list[driver.File]) -> Report:
        return self._with_conflicts(lambda: driver.load_projects(self._registry, files))

    def _with_conflicts(self, load: Callable[[], Report]) -> Report:
        """The report of `load`, which warns of each op of the user's that it makes another."""
        before = core.Registry()
        before._take_definitions_of(self._registry)
        return Report._merge([load(), driver.conflicts(before, self._registry)], ())

    def _run(self, path: str, content: bytes) -> Report:
        if self._unasked_by is not None:
            warning = PYTHON_NOT_RUN.diagnose(
                f"this file was not run: Python that only {shown_path(self._unasked_by)} names "
                "needs --allow-python",
                help="its ops and lowerings are missing; pass --allow-python if you trust it",
                file=shown_path(path),
            )
            return Report([warning])
        from pathlib import Path

        from opwright.custom_op._running import run_script
        from opwright.custom_op._script import Script

        return run_script(Script(Path(path).absolute(), shown_path(path), content), self._scope)

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self._registry)


def _raise_why_unreadable(path: str) -> None:
    try:
        os.listdir(path) if os.path.isdir(path) else read_file(path, 1)
    except OSError as cause:
        raise file_error(path, cause) from None
