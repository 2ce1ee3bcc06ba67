"""Checking a whole atc command: its words, its side files, and what it compiles."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from opwright._checks import Checks
from opwright._core import Report, driver
from opwright._core.atc import Command
from opwright._core.target import Settings
from opwright._errors import FileError, InvalidTypeError, InvalidValueError, LoweringError
from opwright._registry import Registry, resolve
from opwright.lowering.flags import ModelFlags


def check_command(
    command: str | Sequence[str],
    *,
    registry: Registry | None = None,
    cann: str | None = None,
    ignore: Sequence[str] = (),
) -> Report:
    """Every fault of an atc command and of the files that it names. Nothing is run or written.

    `command` is a line of text or its words, with or without the first word `atc`. Relative paths
    start at the working folder. `cann` is a release such as `"8.5"`: by default the toolkit's, or
    else the newest. `ignore` names rules to leave out.
    """
    words = split_words(command) if isinstance(command, str) else command
    if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
        raise InvalidTypeError(f"expected a command as text or as a list of words, not {command!r}")
    if words and not words[0].startswith("-") and words[0].rpartition("/")[2] == "atc":
        words = words[1:]
    settings = Settings(resolve(registry), [], None, cann)
    checks = run_checks(Command(words, settings, is_whole=True), settings, None, ignore)
    if checks.failures:
        raise checks.failures[0][1]
    return checks.report()


def split_words(line: str, separators: str = ";") -> list[str]:
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars=separators)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError as cause:
        raise InvalidValueError(f"cannot split the command into words: {cause}") from None
    if ";" in words:
        raise InvalidValueError("a `;` outside quotes ends the command: put the value in quotes")
    return words


def run_checks(
    command: Command,
    settings: Settings,
    jobs: int | None,
    ignore: Sequence[str],
    dim: Iterable[str] = (),
) -> Checks:
    """The command's chip joins those of `settings`, and its precision mode replaces theirs."""
    settings, report = settings.for_command(command)
    checks = Checks(settings, jobs, ignore)
    checks.reports.append(report)
    kind, path = command.subject or (None, "")
    try:
        if kind is None:
            checks.reports.append(command.check_without_model(settings))
        elif kind == "op list":
            checks.add(driver.find(path, "check op list"))
        elif kind == "graph":
            checks.reports.append(command.check_graph(path, settings))
        else:
            from opwright.lowering.driver import opened

            flags = ModelFlags.of(command, dim)
            with opened(path, settings.registry, f".{kind}") as model:
                checks.reports.append(model.check(flags, settings))
    except LoweringError as error:
        checks.reports.append(command.check_without_model(settings))
        checks.reports.append(Report(error.diagnostics, file_count=1))
    except FileError as failure:
        checks.failures.append((path, failure))
    return checks
