"""Checking anything: each source goes to its reader, and the reports become one."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from opwright._checks import Checks
from opwright._core import Report, driver
from opwright._core.graph import Graph, check_graph
from opwright._core.target import Settings
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._paths import source_path
from opwright._registry import Registry, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Unpack

    from opwright._builds import Builds
    from opwright._core.target import Target
    from opwright.lowering.flags import ModelFlags
    from opwright.lowering.keywords import FlagKeywords

NOTHING_FOUND = "found no op lists, graphs or models with an op to check"


def check(
    source: str | os.PathLike[str] | bytes | Sequence[Mapping[str, object]] | Graph,
    *,
    target: Target | str | Sequence[Target | str] | None = None,
    registry: Registry | None = None,
    jobs: int | None = None,
    precision_mode: str | None = None,
    cann: str | None = None,
    ignore: Sequence[str] = (),
    fix: bool = False,
    variables: Mapping[str, object] | None = None,
    **keywords: Unpack[FlagKeywords],
) -> Report:
    """Every fault of an op list, a graph, a model, an AIPP config, a script, or a folder.

    `source` is a path, JSON bytes, a list of dicts or a `Graph`. `target` is a chip, or several.
    `cann` is a release of CANN, such as `"8.5"`: by default the toolkit's, or else the newest.
    `jobs` is the number of threads, one per core by default; the report does not depend on it.
    `ignore` names rules to leave out. With `fix`, the op lists at the path first get the edits that
    are certain. Faults are reported, not raised, but a file that cannot be read or fixed raises
    `OSError`. `variables` gives a value, or a list of them, to each variable that a script leaves
    open. The other keywords are those of `ow.lower`, and apply to models.
    """
    if fix and not isinstance(source, str | os.PathLike):
        raise InvalidValueError(
            "only a file can be fixed: give its path, or apply `edits` yourself"
        )
    if registry is None and isinstance(source, Graph):
        registry = source.registry
    is_several = isinstance(target, Sequence) and not isinstance(target, str)
    targets: Any = target if is_several else [] if target is None else [target]
    checks = Checks(Settings(resolve(registry), targets, precision_mode, cann), jobs, ignore)
    files = (
        driver.find(source_path(source), "check", jobs)
        if isinstance(source, str | os.PathLike)
        else []
    )
    flags = _model_flags(keywords, files)
    if isinstance(source, Graph):
        checks.reports.append(check_graph(source, checks.settings))
    elif isinstance(source, str | os.PathLike):
        if fix:
            checks.fix(files)
        builds = None
        if variables or any(file.kind == "script" for file in files):
            from opwright._builds import Builds

            builds = Builds(_pairs(variables or {}), [source_path(source)])
        check_files(files, checks, flags, builds, checks.settings)
        if builds is not None:
            checks.reports.append(Report([], notes=builds.notes()))
        if not (builds and builds.has_commands) and found_nothing(*checks.reports):
            checks.reports.append(Report([], notes=[NOTHING_FOUND]))
    else:
        from opwright._op_list import in_memory

        checks.add_op_lists([in_memory(source)])
    if checks.failures:
        raise checks.failures[0][1]
    return checks.report()


def check_files(
    files: Collection[driver.File],
    checks: Checks,
    flags: ModelFlags | None,
    builds: Builds | None,
    bare: Settings,
    *,
    check_entries: Callable[[], None] | None = None,
    methods: str | None = None,
) -> None:
    """First the ops that the files describe, then what they build, and then what is left.

    `bare` are the settings for a command that names its own chip. `check_entries` checks the builds
    that a config lists, and `methods` apply to trees of op YAML.
    """
    rest = checks.add_projects(files)
    if builds is not None:
        builds.add_scripts(files, checks, bare)
        if check_entries is not None:
            check_entries()
        rest = builds.remaining(rest, checks, flags)
    checks.add(rest, flags, methods)


def _pairs(variables: Mapping[str, object]) -> Iterable[tuple[str, str]]:
    if not isinstance(variables, Mapping):
        raise InvalidTypeError(f'give variables by name, such as {{"bs": 4}}, not {variables!r}')
    for name, given in variables.items():
        for value in given if isinstance(given, list | tuple | range) else [given]:
            yield str(name), str(value)


def _model_flags(keywords: FlagKeywords, files: Sequence[driver.File]) -> ModelFlags | None:
    if not keywords:
        return None
    from opwright.lowering.keywords import flags_from

    flags = flags_from(keywords)
    if all(file.kind != "model" for file in files) and (remark := flags.needs_a_model()):
        raise InvalidValueError(remark)
    return flags


def found_nothing(*reports: Report) -> bool:
    return all(report.ok and not report.op_count for report in reports)
