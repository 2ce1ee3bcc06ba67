"""`opwright shapes`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opwright._cli import graphs, options
from opwright._cli.commands import FAULTY_INPUT
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._cli.output import print_text
from opwright.lowering.driver import describe_shapes


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="MODEL", help="an .onnx or .mindir file")
    parser.add_argument(
        "--format", choices=("text", "json"), default="text", help="json has every tensor"
    )
    parser.add_argument(
        "--all", action="store_true", help="list every tensor and every condition in the text"
    )
    options.add_registry_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    flags, path = options.flags_from(args), graphs.given_path(args)
    registry = options.registry_from(args)
    as_json = args.format == "json"
    with users_code():
        text, report = describe_shapes(path, registry, flags, as_json=as_json, lists_all=args.all)
    options.print_remarks(report)
    print_text(f"{text}\n" if as_json else text, is_data=as_json)
    return 0 if report.ok else FAULTY_INPUT
