"""`opwright show`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opwright._cli import graphs, options, writing
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._cli.output import print_text
from opwright._output_kinds import TEXT_VIEW
from opwright._show import KIND_OF_FORMAT, View, format_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="FILE", help=graphs.KINDS)
    parser.add_argument(
        "--format",
        choices=KIND_OF_FORMAT,
        help="json is the summary as data (default: by the output's extension, or else summary)",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write to a file, such as net.html")
    parser.add_argument(
        "--private", action="store_true", help="also list the attrs that start with _"
    )
    parser.add_argument(
        "--fold",
        action="append",
        default=[],
        metavar="PREFIX",
        help="draw the nodes whose names start with PREFIX as one (repeatable)",
    )
    parser.add_argument(
        "--fold-depth",
        type=int,
        metavar="N",
        help="fold all nodes by the first N parts of their names, which / divides",
    )
    writing.add_force_flag(parser)
    options.add_registry_flags(parser)
    options.add_target_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    path = graphs.given_path(args)
    format = args.format or format_of(args.output)
    view = View(format, args.private, args.fold, args.fold_depth)
    output = None if args.output in writing.STANDARD_OUTPUT else args.output
    registry = options.registry_from(args)
    opener = graphs.opener_from(args, registry, writing.guard_from(args, registry))
    with users_code():
        text = view.show(path, output, opener, options.settings_from(args, registry))
    if output is None:
        print_text(text, is_data=KIND_OF_FORMAT[format] is not TEXT_VIEW)
    return 0
