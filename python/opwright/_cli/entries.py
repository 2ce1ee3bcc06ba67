"""`[tool.opwright.models]`, which gives each model the flags that it is built with."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from glob import glob

from opwright._builds import Builds
from opwright._checks import Checks
from opwright._cli.config import Config, Configs
from opwright._command import split_words
from opwright._core import Diagnostic, Report, driver, printable
from opwright._core.atc import Command, ConfigText
from opwright._core.target import Settings
from opwright._errors import InvalidValueError
from opwright._rules import UNMATCHED_ENTRY


class Entries:
    """Those of one config."""

    def __init__(self, config: Config, builds: Builds) -> None:
        self._config, self._builds = config, builds
        self._file = (
            os.path.relpath(config.file) if _is_below(config.file, os.curdir) else config.file
        )
        self._folder = os.path.dirname(self._file) or os.curdir
        self._config_text = ConfigText(self._file, config.text, builds.bounds_of(self._file))

    def check(
        self, files: Collection[driver.File], named: list[str], checks: Checks, bare: Settings
    ) -> None:
        """Checks those of `files` that have an entry. `named` are the paths that the user gave."""
        wanted = {os.path.realpath(file.path) for file in files}
        # A hook is given a few changed files, and then the other entries are not its business.
        is_whole = any(_is_below(self._folder, path) for path in named)
        for pattern, lines in self._config.values["models"].items():
            models = list(self._models(pattern))
            if not models and is_whole:
                checks.reports.append(Report([self._unmatched(pattern)]))
            reports = [
                self._check(pattern, line, model, checks, bare)
                for model in models
                if os.path.realpath(os.path.join(self._folder, model)) in wanted
                for line in lines
            ]
            checks.reports.append(_without_repeats(reports))

    def _models(self, pattern: str) -> Iterator[str]:
        configs = Configs()
        for model in sorted(
            glob(pattern.replace("[", "[[]"), root_dir=self._folder, recursive=True)
        ):
            path = os.path.join(self._folder, model)
            if (
                driver.file_at(path).kind == "model"
                and configs.nearest(path).file == self._config.file
            ):
                yield model

    def _check(self, pattern: str, line: str, model: str, checks: Checks, bare: Settings) -> Report:
        try:
            words = split_words(line, separators="")
            is_whole = bool(words) and words[0].rpartition("/")[2] == "atc"
            words, dim = _without_dims(words[1:] if is_whole else words)
            own = Command(words).get("model")
            if own and os.path.normpath(own) != os.path.normpath(model):
                raise InvalidValueError(f"its --model is not {model}: leave that flag out")
        except InvalidValueError as error:
            raise InvalidValueError(f"{self._file}: the entry `{pattern}`: {error}") from None
        words += [] if own else [f"--model={model.replace(os.sep, '/')}"]
        start = len(self._config.text[: self._offset_of(pattern)].encode())
        key = (start, start + len(pattern.encode()))
        command = self._config_text.command(key, words, checks.settings, is_whole=is_whole)
        return self._builds.check(command, checks, bare, dim)

    def _offset_of(self, pattern: str) -> int:
        text = self._config.text
        table = max(text.find("tool.opwright"), 0)
        quoted = (text.find(f"{quote}{pattern}{quote}", table) for quote in "\"'")
        return max(*quoted, table - 1) + 1

    def _unmatched(self, pattern: str) -> Diagnostic:
        text, offset = self._config.text, self._offset_of(pattern)
        start = text.rfind("\n", 0, offset) + 1
        return UNMATCHED_ENTRY.diagnose(
            f"the entry `{printable(pattern)}` matches no .onnx or .mindir file of this project",
            help="give the path from the folder of this file, or fetch the model before the check",
            file=self._file,
            line=text.count("\n", 0, start) + 1,
            column=offset - start + 1,
            source_line=text[start:].partition("\n")[0].rstrip(),
            length=len(pattern),
        )


def _without_repeats(reports: list[Report]) -> Report:
    """A fault in an entry's own flags shows for each model that the entry matches."""
    whole = Report._merge(reports, ())
    if len(faults := list(dict.fromkeys(whole.diagnostics))) == len(whole.diagnostics):
        return whole
    return Report(faults, op_count=whole.op_count, file_count=len(reports), notes=whole.notes)


def _is_below(path: str, folder: str) -> bool:
    path, folder = (os.path.join(os.path.abspath(it), "") for it in (path, folder))
    return path.startswith(folder)


def _without_dims(words: list[str]) -> tuple[list[str], list[str]]:
    """`--dim` is our own flag, so the core is given its values apart from atc's words."""
    others, dims, rest = [], [], iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        if flag == "--dim":
            dims.append(value if has_value else next(rest, ""))
        else:
            others.append(word)
    return others, dims
