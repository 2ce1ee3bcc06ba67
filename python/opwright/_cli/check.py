from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator

from opwright._check import STANDARD_INPUT, Checks
from opwright._cli import FAULTY_INPUT, WRONG_CALL, options, output
from opwright._cli.config import project_folder
from opwright._cli.loading import users_code
from opwright._core import Report
from opwright._errors import InvalidValueError
from opwright._sources import Kind, Source, sources_at
from opwright.lowering.flags import add_model_flags, is_atc_itself, model_flags


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PATH..."
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder to search, or - for stdin"
    )
    parser.add_argument("--singleop", metavar="FILE", help="an op list, as for atc")
    options.add_target_flags(parser)
    options.add_registry_flags(parser)
    output.add_format_flag(parser)
    parser.add_argument("--jobs", "-j", type=int, metavar="N", help="threads (default: all cores)")
    parser.add_argument("--strict", action="store_true", default=None, help="fail on warnings too")
    parser.add_argument(
        "--ignore", action="append", metavar="RULE", help="leave a rule out (repeatable)"
    )
    parser.add_argument(
        "--exclude",
        action="append",
        metavar="PATTERN",
        help="leave a file or folder out of a search, such as 'tests/bad_*' (repeatable)",
    )
    parser.add_argument(
        "--skip-unrelated",
        action="store_true",
        help="skip a named file that a folder search would skip",
    )
    parser.add_argument("--methods", metavar="FILE", help="the fallback functions of op YAML")
    add_model_flags(parser)


def run(args: Namespace) -> int:
    if not (args.paths or args.singleop or args.model):
        raise InvalidValueError("name a file or a folder to check, as in `opwright check ops.json`")
    registry, loading = options.load_registry(args)
    ignore = options.listed(args, "ignore")
    checks = Checks(options.settings_from(args, registry), options.option(args, "jobs"), ignore)
    if loading.diagnostics or loading.notes:
        checks.reports.append(loading)

    sources = list(dict.fromkeys(_sources(args)))
    flags = model_flags(args)
    with users_code():
        checks.add(sources, flags, args.methods)
    if (remark := flags.needs_a_model()) and all(kind is not Kind.MODEL for kind, _ in sources):
        checks.reports.append(Report([], notes=[remark]))
    if checks.failures:
        checks.reports.append(Report([output.unreadable(*failure) for failure in checks.failures]))
    if not sources:
        checks.reports.append(Report([], notes=["found no op lists, graphs or models to check"]))
    report = checks.report()
    output.print_report(report, args)
    if checks.failures:
        return WRONG_CALL
    passed = report._is_clean() if options.option(args, "strict") else report.ok
    return 0 if passed else FAULTY_INPUT


def _sources(args: Namespace) -> Iterator[Source]:
    excluded = _exclusion(args)
    if args.singleop:
        yield Source(
            Kind.STREAM if args.singleop == STANDARD_INPUT else Kind.OP_LIST, args.singleop
        )
    for path in [*_expanded(args.paths), *filter(None, [args.model])]:
        if path == STANDARD_INPUT:
            yield Source(Kind.STREAM, path)
        elif not is_atc_itself(path, args):
            found = sources_at(path, skip_unrelated=args.skip_unrelated)
            if excluded and (args.skip_unrelated or os.path.isdir(path)):
                found = (source for source in found if not excluded(source.path))
            yield from found


def _expanded(paths: list[str]) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    if sys.platform != "win32":
        return paths
    from glob import glob

    return [found for path in paths for found in sorted(glob(path.replace("[", "[[]"))) or [path]]


def _exclusion(args: Namespace) -> Callable[[str], bool] | None:
    """Whether a path, or a folder that it lies in, matches a pattern."""
    if not (patterns := options.option(args, "exclude")):
        return None
    from fnmatch import fnmatch
    from pathlib import PurePath

    base = os.getcwd() if args.exclude else project_folder()

    def from_base(path: str) -> PurePath:
        whole = PurePath(path)
        return whole.relative_to(base) if whole.is_relative_to(base) else whole

    patterns = [str(from_base(pattern)) for pattern in patterns]

    def is_excluded(path: str) -> bool:
        file = from_base(os.path.abspath(path))
        places = map(str, [file, *file.parents[:-1]])
        return any(fnmatch(place, pattern) for place in places for pattern in patterns)

    return is_excluded
