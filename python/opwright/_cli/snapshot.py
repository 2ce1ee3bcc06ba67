"""`opwright snapshot`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opwright._cli.options import add_registry_flags, registry_from
from opwright._cli.writing import add_force_flag, guard_from
from opwright._targets import write_snapshot


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the file to write")
    add_force_flag(parser)
    add_registry_flags(parser)
    parser.epilog = "From the --ops paths, only installed vendor packages go into the snapshot."


def run(args: Namespace) -> int:
    registry = registry_from(args)
    write_snapshot(args.output, registry, guard_from(args, registry))
    return 0
