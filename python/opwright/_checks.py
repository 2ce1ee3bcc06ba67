"""Handing each file to its reader, and making one report of theirs."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from opwright._core import Report, check_op_lists, driver
from opwright._core.target import Settings
from opwright._errors import (
    Error,
    FileError,
    InvalidTypeError,
    InvalidValueError,
    MissingExtraError,
    file_error,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from opwright.lowering.flags import ModelFlags

STANDARD_INPUT = "-"
_MOST_JOBS = 1024
_READ_IN_PYTHON = ("stream", "model", "op YAML")


def valid_jobs(jobs: int | None) -> int | None:
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= _MOST_JOBS):
        raise InvalidValueError(f"expected from 1 to {_MOST_JOBS} jobs, found {jobs!r}")
    return jobs


class Checks:
    """The checks of one run. A file that cannot be read does not stop the others."""

    def __init__(self, settings: Settings, jobs: int | None, ignore: Sequence[str]) -> None:
        self.settings = settings
        self.reports: list[Report] = []
        self.failures: list[tuple[str, Error]] = []
        self.jobs = valid_jobs(jobs)
        self._projects: driver.Projects | None = None
        self.tells_targets = True
        """Whether the report says how much was judged on each chip."""
        if not isinstance(ignore, Iterable):
            raise InvalidTypeError(f"expected a list of rules to ignore, found {ignore!r}")
        self._ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        if self._ignore:
            from opwright._rule_book import require_rule

            self._ignore = [require_rule(name).name for name in self._ignore]

    def add_projects(self, files: Collection[driver.File]) -> list[driver.File]:
        """Checks the files that describe ops, and returns the others, which are judged by them."""
        if described := [file for file in files if file.describes_ops]:
            told = [fault for report in self.reports for fault in report.diagnostics]
            self._projects, report, failures = driver.check_projects(
                described, self.settings, self.jobs, told
            )
            self.reports.append(report)
            self.failures += failures
        return [file for file in files if not file.describes_ops]

    def settings_for(self, path: str, settings: Settings) -> Settings:
        """`settings`, with the ops of the projects that were found with this file."""
        return self._projects.settings_for(path, settings) if self._projects else settings

    def add(
        self,
        files: Iterable[driver.File],
        flags: ModelFlags | None = None,
        methods: str | None = None,
    ) -> None:
        """`flags` apply to models, and `methods` to trees of op YAML."""
        for scope, group in groupby(files, key=self._scope_of):
            alike = list(group)
            settings = self.settings_for(alike[0].path, self.settings) if scope else self.settings
            self._add_with(settings, alike, flags, methods)

    def _scope_of(self, file: driver.File) -> int | None:
        if self._projects is None or file.kind == "passed over":
            return None
        return self._projects.scope_of(file.path)

    def _add_with(
        self,
        settings: Settings,
        files: list[driver.File],
        flags: ModelFlags | None,
        methods: str | None,
    ) -> None:
        models = self._check_models_at_once(files, settings, flags)
        for in_python, group in groupby(files, key=lambda file: file.kind in _READ_IN_PYTHON):
            if not in_python:
                report, failures = driver.check(list(group), settings, self.jobs)
                self.reports.append(report)
                self.failures += failures
                continue
            for file in group:
                if file.path in models:
                    self.reports.append(models[file.path])
                    continue
                try:
                    self._add_in_python(file, settings, flags, methods)
                except (FileError, MissingExtraError) as failure:
                    self.failures.append((file.path, failure))
                except OSError as cause:
                    self.failures.append((file.path, file_error(file.path, cause)))

    def fix(self, files: Iterable[driver.File], *, force: bool = False) -> None:
        """Makes the certain edits to the op lists among `files`, before they are checked."""
        from opwright._op_list_fix import fix_op_list

        for file in files:
            if file.kind == "stream":
                refusal = InvalidValueError("cannot fix a stream: save the list to a file first")
                self.failures.append((file.path, refusal))
            elif file.kind == "op list":
                try:
                    self.reports.append(fix_op_list(file.path, self._ignore, force=force))
                except FileError as failure:
                    self.failures.append((file.path, failure))

    def add_op_lists(self, inputs: Sequence[tuple[str, str | bytes]]) -> None:
        """Each input is a name, with a path or the text itself. They share the threads."""
        report, failures = check_op_lists(inputs, self.settings, self.jobs)
        self.reports.append(report)
        self.failures += [(failure.filename, failure) for failure in failures]

    def report(self) -> Report:
        notes = self.settings.notes() if self.tells_targets else []
        closing = [Report([], notes=notes)] if notes else []
        return self.settings.renumbered(Report._merge([*self.reports, *closing], self._ignore))

    def _check_models_at_once(
        self, files: Iterable[driver.File], settings: Settings, flags: ModelFlags | None
    ) -> dict[str, Report]:
        paths = [file.path for file in files if file.kind == "model"]
        if len(paths) < 2 or self.jobs == 1:
            return {}
        from opwright.lowering.driver import check_at_once

        return check_at_once(paths, settings, flags, self.jobs)

    def _add_in_python(
        self, file: driver.File, settings: Settings, flags: ModelFlags | None, methods: str | None
    ) -> None:
        # Each reader is imported only when it is needed, so that a small check starts quickly.
        match file.kind:
            case "stream":
                self._add_stream(file.path)
            case "model":
                from opwright.lowering.driver import check_file

                self.reports.append(check_file(file.path, settings, flags))
            case "op YAML":
                from opwright.codegen.op_yaml import check_tree

                self.reports.append(check_tree(file.path, methods))

    def _add_stream(self, path: str) -> None:
        """Threads read a list at many places at once, so a stream goes through a file."""
        import shutil
        import tempfile

        is_stdin = path == STANDARD_INPUT
        with tempfile.TemporaryDirectory() as folder:
            copy = os.path.join(folder, "ops.json")
            with (
                open(0 if is_stdin else path, "rb", closefd=not is_stdin) as stream,
                open(copy, "wb") as file,
            ):
                shutil.copyfileobj(stream, file)
            name = "<stdin>" if is_stdin else path
            if advice := driver.advice_on_file(copy):
                self.failures.append((name, InvalidValueError(f"{name}: {advice}")))
            else:
                self.add_op_lists([(name, copy)])
