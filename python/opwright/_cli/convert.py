"""`opwright convert`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from opwright._cli import graphs, options, writing
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._convert import has_known_suffix, write_converted
from opwright._errors import InvalidValueError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="FILE", help=graphs.KINDS)
    parser.add_argument(
        "destination",
        nargs="?",
        metavar="OUTPUT",
        help="an .air file, a .txt file for text, or a .json file for the list of distinct ops",
    )
    parser.add_argument("-o", "--output", metavar="OUTPUT", help="another way to give OUTPUT")
    writing.add_force_flag(parser)
    options.add_registry_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    path, output = graphs.given_path(args), _output(args)
    registry = options.registry_from(args)
    guard = writing.guard_from(args, registry, path if args.destination else None)
    with users_code():
        notes = write_converted(path, output, graphs.opener_from(args, registry, guard))
    for note in notes:
        print(note, file=sys.stderr)
    return 0


def _output(args: Namespace) -> str:
    outputs: list[str] = [path for path in (args.destination, args.output) if path is not None]
    if len(outputs) != 1:
        raise InvalidValueError("expected one output, as in `opwright convert net.onnx net.air`")
    if args.model and args.output and not has_known_suffix(args.output):
        # atc's --output is a name without the suffix.
        return f"{args.output}.air"
    return outputs[0]
