"""Checking anything: each source goes to its reader, and the reports become one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from opwright import _prototype_files
from opwright._core import Report, check_op_lists
from opwright._core.graph import Graph, check_graph
from opwright._core.target import Settings
from opwright._errors import (
    Error,
    FileError,
    InvalidTypeError,
    InvalidValueError,
    MissingExtraError,
    file_error,
)
from opwright._paths import source_path
from opwright._registry import Registry, resolve
from opwright._sources import Kind, Source, advice_on_foreign, sources_at

if TYPE_CHECKING:
    from opwright._core.target import Target
    from opwright.lowering.flags import ModelFlags

STANDARD_INPUT = "-"
_MOST_JOBS = 1024


def check(
    source: str | os.PathLike[str] | bytes | Sequence[Mapping[str, object]] | Graph,
    *,
    target: Target | str | Sequence[Target | str] | None = None,
    registry: Registry | None = None,
    jobs: int | None = None,
    precision_mode: str | None = None,
    ignore: Sequence[str] = (),
) -> Report:
    """Every fault of an op list, a graph, a model, or a folder of them.

    `source` is a path, JSON bytes, a list of dicts or a `Graph`. `target` is a chip, or several.
    `jobs` is the number of threads, one per core by default; the report does not depend on it.
    `ignore` names rules to leave out. Faults are reported, not raised, but a file that cannot be
    read raises `OSError`.
    """
    if registry is None and isinstance(source, Graph):
        registry = source.registry
    is_several = isinstance(target, Sequence) and not isinstance(target, str)
    targets: Any = target if is_several else [] if target is None else [target]
    checks = Checks(Settings(resolve(registry), targets, precision_mode), jobs, ignore)
    if isinstance(source, Graph):
        checks.reports.append(check_graph(source, checks.settings))
    elif isinstance(source, str | os.PathLike):
        checks.add(sources_at(source_path(source)))
    else:
        from opwright._op_list import in_memory

        checks.add_op_lists([in_memory(source)])
    if checks.failures:
        raise checks.failures[0][1]
    return checks.report()


class Checks:
    """The checks of one run. A file that cannot be read does not stop the others."""

    def __init__(self, settings: Settings, jobs: int | None, ignore: Sequence[str]) -> None:
        if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= _MOST_JOBS):
            raise InvalidValueError(f"expected from 1 to {_MOST_JOBS} jobs, found {jobs!r}")
        self.settings = settings
        self.reports: list[Report] = []
        self.failures: list[tuple[str, Error]] = []
        self._jobs = jobs
        if not isinstance(ignore, Iterable):
            raise InvalidTypeError(f"expected a list of rules to ignore, found {ignore!r}")
        self._ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        if self._ignore:
            from opwright._rule_book import require_rule

            self._ignore = [require_rule(name).name for name in self._ignore]

    def add(
        self, sources: Iterable[Source], flags: ModelFlags | None = None, methods: str | None = None
    ) -> None:
        """`flags` apply to models, and `methods` to trees of op YAML."""
        for kind, group in groupby(sources, key=lambda source: source.kind):
            if kind is Kind.OP_LIST:
                self.add_op_lists([(source.path, source.path) for source in group])
                continue
            for source in group:
                try:
                    self._add_other(source, flags, methods)
                except (FileError, MissingExtraError) as failure:
                    self.failures.append((source.path, failure))
                except OSError as cause:
                    self.failures.append((source.path, file_error(source.path, cause)))

    def add_op_lists(self, inputs: Sequence[tuple[str, str | bytes]]) -> None:
        """Each input is a name, with a path or the text itself. They share the threads."""
        report, failures = check_op_lists(inputs, self.settings, self._jobs)
        self.reports.append(report)
        self.failures += [(failure.filename, failure) for failure in failures]

    def report(self) -> Report:
        notes = self.settings.notes()
        closing = [Report([], notes=notes)] if notes else []
        return Report._merge([*self.reports, *closing], self._ignore)

    def _add_other(self, source: Source, flags: ModelFlags | None, methods: str | None) -> None:
        # Each reader is imported only when it is needed, so that a small check starts quickly.
        match source.kind:
            case Kind.STREAM:
                self._add_stream(source.path)
            case Kind.FOREIGN:
                advice = f"{source.path}: {advice_on_foreign(source.path)}"
                self.failures.append((source.path, InvalidValueError(advice)))
            case Kind.PROTOTYPES:
                self.reports.append(_prototype_files.check_file(source.path))
            case Kind.GRAPH:
                from opwright import _graph_files

                self.reports.append(_graph_files.check_file(source.path, self.settings))
            case Kind.MODEL:
                from opwright.lowering import driver

                self.reports.append(driver.check_file(source.path, self.settings, flags))
            case Kind.OP_YAML:
                from opwright.codegen.op_yaml import check_tree

                self.reports.append(check_tree(source.path, methods))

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
            self.add_op_lists([("<stdin>" if is_stdin else path, copy)])
