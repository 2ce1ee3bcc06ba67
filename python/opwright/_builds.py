"""Checking files as they are built: under the atc commands of scripts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from opwright._checks import Checks
from opwright._command import run_checks
from opwright._core import Report, driver, printable
from opwright._core.atc import Command, Script
from opwright._core.target import Settings
from opwright._errors import FileError, InvalidValueError
from opwright._paths import repository_of
from opwright.lowering.flags import ModelFlags


class Builds:
    """The scripts of one run."""

    def __init__(self, variables: Iterable[tuple[str, str]], named: Sequence[str]) -> None:
        """`named` are the paths that the user gave."""
        self.has_commands = False
        self._variables = [(name.removeprefix("$"), value) for name, value in variables]
        for name, _ in self._variables:
            if not re.fullmatch(r"(?a)\w+", name):
                raise InvalidValueError(f"{name!r} is no name of a variable, such as `soc` or `1`")
        self._unused = {name for name, _ in self._variables}
        self._folders = list(filter(os.path.isdir, named))
        self._checked: set[str] = set()

    def add_scripts(self, files: Iterable[driver.File], checks: Checks, bare: Settings) -> None:
        """`bare` are the settings for a command that names its own chip."""
        for path in (file.path for file in files if file.kind == "script"):
            try:
                script = Script(path, self.bounds_of(path), self._variables, checks.settings)
            except FileError as failure:
                checks.failures.append((path, failure))
                continue
            reports = [self.check(command, checks, bare) for command in script.commands]
            checks.reports.append(script.merge(reports))
            self._unused -= set(script.used)

    def check(
        self, command: Command, checks: Checks, bare: Settings, dim: Iterable[str] = ()
    ) -> Report:
        settings = bare if command.get("soc_version") else checks.settings
        if command.subject is not None:
            settings = checks.settings_for(command.subject[1], settings)
        own = run_checks(command, settings, checks.jobs, (), dim)
        failed = {path for path, _ in checks.failures}
        checks.failures += [failure for failure in own.failures if failure[0] not in failed]
        self._checked.update(map(os.path.realpath, command.files))
        self.has_commands = True
        own.tells_targets = command.subject is not None
        return own.report()

    def remaining(
        self, files: Iterable[driver.File], checks: Checks, flags: ModelFlags | None
    ) -> list[driver.File]:
        """What is left to check on its own. The user's own flags ask for that in any case."""
        others = [file for file in files if file.kind != "script"]
        if flags is None or not flags.are_given():
            others = [file for file in others if os.path.realpath(file.path) not in self._checked]
        checks.tells_targets = any(file.kind != "passed over" for file in others)
        return others

    def notes(self) -> list[str]:
        names = sorted(self._unused)
        return [
            f"no script leaves ${printable(it)} open, so its value was not used" for it in names
        ]

    def bounds_of(self, path: str) -> str:
        """A file's commands may read nothing outside this folder, since reports quote files."""
        own = os.path.dirname(path) or os.curdir
        whole = os.path.join(os.path.realpath(own), "")
        folders = {
            os.path.realpath(it): it for it in [repository_of(own) or os.curdir, *self._folders]
        }
        around = [
            it for it in folders if whole.startswith(it + os.sep) and os.path.dirname(it) != it
        ]
        return folders[min(around, key=len)] if around else own
