"""The flags that several commands share, and what they stand for."""

from __future__ import annotations

import os
import sys

from opwright._cli.config import NO_CONFIG, Config, Configs
from opwright._cli.loading import from_command_line
from opwright._core import Report, printable
from opwright._core.atc import Command
from opwright._core.target import Settings
from opwright._errors import DiagnosedError
from opwright._paths import as_path
from opwright._registry import Registry
from opwright.lowering.flags import ModelFlags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

# The arguments in which the commands take their inputs.
_INPUTS = ("path", "file", "model", "singleop", "before", "after")


def add_registry_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ops",
        action="append",
        metavar="PATH",
        help="load your own ops: a .py file, a header, msopgen JSON or a folder (repeatable)",
    )
    parser.add_argument(
        "--allow-python",
        "--allow_python",
        action="store_true",
        help="run the Python files that `ops` in [tool.opwright] names",
    )
    parser.add_argument(
        "--toolkit",
        metavar="PATH",
        help="a CANN toolkit, or a snapshot of one (default: from the ASCEND_* variables)",
    )


def add_target_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--soc",
        "--soc_version",
        action="append",
        metavar="NAME",
        help="the chip, such as Ascend310P3 (repeatable)",
    )
    parser.add_argument(
        "--precision_mode",
        "--precision-mode",
        "--precision_mode_v2",
        metavar="MODE",
        help="atc's precision mode, such as must_keep_origin_dtype",
    )


def config_of(args: Namespace) -> Config:
    """The config nearest to the command's input, or to the working folder if it has none."""
    if "config" not in args:
        inputs = [path for name in _INPUTS if (path := getattr(args, name, None))]
        # Those of `gen` may be op types too.
        inputs += filter(os.path.exists, getattr(args, "sources", ()))
        nearest = dict.fromkeys(map(Configs().nearest, inputs or [os.curdir]))
        args.config, *others = [found for found in nearest if found is not NO_CONFIG] or [NO_CONFIG]
        for other in others:
            remark = f"note: the inputs share the defaults of {args.config.file}, not {other.file}"
            print(printable(remark), file=sys.stderr)
    config: Config = args.config
    return config


def option(args: Namespace, name: str) -> Any:
    """A flag's value, or else the project's, or else `None`."""
    value = getattr(args, name, None)
    return config_of(args).values.get(name) if value is None else value


def listed(args: Namespace, name: str) -> list[str]:
    """The names of a flag that may be repeated, or hold several with commas between them."""
    return [word.strip() for value in option(args, name) or [] for word in value.split(",")]


def load_registry(args: Namespace) -> tuple[Registry, Report]:
    """The registry that the flags ask for, and the faults in the user's own prototype files."""
    toolkit = option(args, "toolkit")
    ops = [as_path(path, "a path for --ops") for path in option(args, "ops") or []]
    is_asked = args.ops is not None or args.allow_python
    unasked_by = None if is_asked else config_of(args).file
    return from_command_line(as_path(toolkit) if toolkit else None, ops, unasked_by)


def registry_from(args: Namespace) -> Registry:
    """Like `load_registry`, for a command that has no report of its own to add the faults to."""
    registry, report = load_registry(args)
    print_remarks(report)
    return registry


def print_remarks(report: Report) -> None:
    """What was found on the way to a command's result goes to standard error."""
    for diagnostic in report.diagnostics:
        print(diagnostic, end="\n\n", file=sys.stderr)
    for note in report.notes:
        print(f"note: {printable(note)}", file=sys.stderr)


def settings_from(args: Namespace, registry: Registry) -> Settings:
    chips, mode = listed(args, "soc"), option(args, "precision_mode")
    return Settings(registry, chips, mode, option(args, "cann"))


def read_flags(args: Namespace, settings: Settings | None = None) -> ModelFlags:
    """What was given for the flags of `add_model_flags`. Their faults are in its command."""
    if not args.atc_flags:
        return ModelFlags(dim=tuple(args.dim))
    return ModelFlags.of(Command(args.atc_flags, settings), args.dim)


def flags_from(args: Namespace) -> ModelFlags:
    """Like `read_flags`, for a command that has no report of its own to add the faults to."""
    flags = read_flags(args)
    if flags.command is not None:
        if not (report := flags.command.report).ok:
            raise DiagnosedError(report.diagnostics)
        print_remarks(Report(report.diagnostics))
    return flags
