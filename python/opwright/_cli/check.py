from __future__ import annotations

from functools import partial

from opwright._check import NOTHING_FOUND, check_files, found_nothing
from opwright._checks import Checks
from opwright._cli import options, output
from opwright._cli.commands import FAULTY_INPUT, WRONG_CALL
from opwright._cli.config import NO_CONFIG, Config
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._cli.selection import Selection
from opwright._core import Report
from opwright._core.atc import Command
from opwright._errors import InvalidValueError
from opwright._registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from opwright._builds import Builds


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PATH...\n       %(prog)s [options] atc ATC_FLAG..."
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder to search, or - for stdin"
    )
    for flag, kind in (("--singleop", "an op list"), ("--model", "an ONNX or MindIR model")):
        summary = f"{kind}, as for atc (repeatable)"
        parser.add_argument(flag, action="append", default=[], metavar="FILE", help=summary)
    options.add_target_flags(parser)
    parser.add_argument(
        "--cann",
        metavar="RELEASE",
        help="judge as this release of CANN, such as 8.5 (default: the toolkit's, or the newest)",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_assignment,
        metavar="NAME=VALUE",
        help="give a variable of a shell script its values, such as bs=1,4 (repeatable)",
    )
    options.add_registry_flags(parser)
    output.add_format_flag(parser)
    parser.add_argument(
        "--jobs", "-j", type=int, metavar="N", help="how many threads to use (default: all cores)"
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        default=None,
        help="fail on warnings too, and if there is nothing to check",
    )
    parser.add_argument(
        "--ignore", action="append", metavar="RULE", help="do not report this rule (repeatable)"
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
    parser.add_argument(
        "--fix",
        action="store_true",
        help="correct the faults of op lists that have only one correction",
    )
    parser.add_argument("--force", action="store_true", help="let --fix change a read-only list")
    parser.add_argument(
        "--methods",
        metavar="FILE",
        help="a Python file with the fallback functions that op YAML names",
    )
    add_model_flags(parser)


def _assignment(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not has_value:
        from argparse import ArgumentTypeError

        raise ArgumentTypeError(f"expected NAME=VALUE, such as soc=Ascend310P3, found {text!r}")
    return name, value


def run(args: Namespace) -> int:
    if args.is_pasted:
        return _check_command(args)
    if not (args.paths or args.singleop or args.model):
        raise InvalidValueError("name a file or a folder to check, as in `opwright check ops.json`")
    selection = Selection(args)
    shown = _with(args, _config_of_output(args, selection.named_configs))
    builds = _builds_for(args, selection)
    reports, status = _check_by_config(args, selection, builds)

    notes = [f"found nothing to check in {folder}" for folder in selection.barren_folders]
    if status != WRONG_CALL and not (builds and builds.has_commands) and found_nothing(*reports):
        notes = [NOTHING_FOUND]
        strict = (options.option(_with(args, config), "strict") for config in selection.files_of)
        # A hook is given whatever files have changed, and often none of them is ours.
        if any(strict) and not args.skip_unrelated:
            notes, status = [f"{NOTHING_FOUND}, so --strict fails"], FAULTY_INPUT
    kinds = {file.kind for files in selection.files_of.values() for file in files}
    if "model" not in kinds and (remark := options.read_flags(args).needs_a_model()):
        notes.append(remark)
    notes += builds.notes() if builds else []
    if notes:
        reports.append(Report([], notes=notes))
    output.print_report(Report._merge(reports, ()), shown)
    return status


def _builds_for(args: Namespace, selection: Selection) -> Builds | None:
    """Most runs have no script and no entry for a model, and start faster without them."""
    has_scripts = any(it.kind == "script" for files in selection.files_of.values() for it in files)
    if not (args.set or has_scripts or any("models" in it.values for it in selection.files_of)):
        return None
    from opwright._builds import Builds

    return Builds(args.set, args.paths)


def _check_by_config(
    args: Namespace, selection: Selection, builds: Builds | None
) -> tuple[list[Report], int]:
    """A report for the files of each config, and the worst exit status."""
    reports: list[Report] = []
    status = 0
    # Configs that ask for the same ops share a registry, so that no Python file runs twice.
    registries: dict[tuple[str, ...], Registry] = {}
    for config, files in selection.files_of.items():
        own = _with(args, config)
        paths = (options.option(own, "toolkit") or "", *(options.option(own, "ops") or ()))
        loading = Report([])
        if paths not in registries:
            registries[paths], loading = options.load_registry(own)
        settings = options.settings_from(own, registries[paths])
        checks = Checks(settings, options.option(own, "jobs"), options.listed(own, "ignore"))
        if loading.diagnostics or loading.notes:
            checks.reports.append(loading)
        flags = options.read_flags(own, settings)
        if flags.command is not None and not reports:
            checks.reports.append(flags.command.report)
        if args.fix:
            checks.fix(files, force=args.force)
        bare, entries = settings, None
        if builds is not None:
            # A command names its own chip, so the project's chips do not apply to it.
            bare = options.settings_from(_with(args, config, soc=args.soc or []), registries[paths])
            if "models" in config.values and not flags.are_given():
                from opwright._cli.entries import Entries

                entries = partial(Entries(config, builds).check, files, args.paths, checks, bare)
        with users_code():
            check_files(
                files, checks, flags, builds, bare, check_entries=entries, methods=args.methods
            )
        report, own_status = _outcome(checks, own)
        reports.append(report)
        status = max(status, own_status)
    return reports, status


def _check_command(args: Namespace) -> int:
    from opwright._command import run_checks

    if args.paths or any(isinstance(it, list) and it for it in (args.model, args.singleop)):
        raise InvalidValueError("check an atc command on its own, with no path before `atc`")
    if args.set:
        raise InvalidValueError("--set is for scripts: your shell fills in a pasted command")
    if args.fix:
        raise InvalidValueError("--fix takes the path of an op list, not an atc command")
    registry, loading = options.load_registry(args)
    # The command names its own chip, so the project's chips do not apply.
    args.soc = args.soc or []
    settings = options.settings_from(args, registry)
    command = Command(args.atc_flags, settings, is_whole=True)
    jobs, ignore = options.option(args, "jobs"), options.listed(args, "ignore")
    with users_code():
        checks = run_checks(command, settings, jobs, ignore, args.dim)
    checks.reports.insert(0, loading)
    report, status = _outcome(checks, args)
    output.print_report(report, args)
    return status


def _outcome(checks: Checks, args: Namespace) -> tuple[Report, int]:
    """The report, and the exit status."""
    if checks.failures:
        checks.reports.append(Report([output.unreadable(*each) for each in checks.failures]))
    report = checks.report()
    has_passed = report._is_clean() if options.option(args, "strict") else report.ok
    return report, WRONG_CALL if checks.failures else 0 if has_passed else FAULTY_INPUT


def _with(args: Namespace, config: Config, **changes: object) -> Namespace:
    return type(args)(**vars(args) | changes, config=config)


def _config_of_output(args: Namespace, configs: list[Config]) -> Config:
    """A run has one report, so the configs of its paths have to agree on the format."""
    asking = {config.values["format"]: config for config in configs if "format" in config.values}
    if len(asking) > 1 and args.format is None:
        files = " and ".join(config.file for config in asking.values())
        raise InvalidValueError(f"{files} set different formats: choose one with --format")
    return next(iter(asking.values()), NO_CONFIG)
