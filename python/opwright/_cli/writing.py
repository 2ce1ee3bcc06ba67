"""What the commands that write files share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opwright._cli.options import option
from opwright._origins import origin_files
from opwright._registry import Registry
from opwright._writing import Guard

STANDARD_OUTPUT = (None, "-", "/dev/stdout")
"""The values of `-o` that name no file."""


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
