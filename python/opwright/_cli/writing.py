"""What the commands that write files share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from opwright._cli.options import option
from opwright._origins import origin_files
from opwright._registry import Registry
from opwright._writing import Guard, Output, OutputKind


def add_force_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace the output file even if it is protected"
    )


def guard_from(args: Namespace, registry: Registry, first_argument: str | None = None) -> Guard:
    """A guard that knows the files from which the flags load ops."""
    guard = Guard(force=args.force, first_argument=first_argument)
    guard.protect([*(option(args, "ops") or ()), *registry._toolkits])
    guard.protect(origin_files(op for op in registry.values() if op.tier == "user"))
    return guard


def print_text(text: str, *, is_data: bool) -> None:
    """Programs expect data in UTF-8, whatever the terminal's encoding is."""
    if is_data:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)


def emit(text: str, output: str | None, kind: OutputKind, guard: Guard, *, is_data: bool) -> None:
    """To the file `output`, or to standard output."""
    if output is None or output in ("-", "/dev/stdout"):
        print_text(text, is_data=is_data)
    else:
        guard.write([Output(output, kind, text.encode())])
