"""`opwright shapes`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from opwright._cli import FAULTY_INPUT, graphs, options
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright.lowering.driver import opened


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
    with users_code(), opened(path, registry) as model:
        as_json = args.format == "json"
        text, report = model.shapes(flags, registry, as_json=as_json, lists_all=args.all)
    options.print_remarks(report)
    if as_json:
        sys.stdout.buffer.write(f"{text}\n".encode())
    else:
        sys.stdout.write(text)
    return 0 if report.ok else FAULTY_INPUT
