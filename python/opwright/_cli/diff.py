"""`opwright diff`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from opwright._cli import graphs, options
from opwright._cli.model_flags import add_model_flags
from opwright._cli.writing import print_text
from opwright._core import files
from opwright._errors import InvalidValueError
from opwright._terminal import wants_color


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="OLD_FILE", help=graphs.KINDS)
    parser.add_argument("after", metavar="NEW_FILE", help="the file to compare it with")
    parser.add_argument(
        "--format",
        choices=["text", "summary", "json"],
        default="text",
        help="summary prints only the totals (default: text)",
    )
    parser.add_argument(
        "--ignore-private", action="store_true", help="skip the attrs that start with _"
    )
    parser.add_argument(
        "--exit-code", action="store_true", help="exit with 1 if the graphs differ, as git does"
    )
    options.add_registry_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    if args.model is not None:
        raise InvalidValueError("diff takes its two files without --model")
    paths, registry = [args.before, args.after], options.registry_from(args)
    before, after = graphs.open_graphs(paths, args, registry, read_weights=True)
    text, differ, renamed = files.diff(
        before,
        after,
        form=args.format,
        private=not args.ignore_private,
        color=wants_color(),
    )
    print_text(text, is_data=args.format == "json")
    if renamed and args.format != "json":
        nodes = "1 node differs" if renamed == 1 else f"{renamed:,} nodes differ"
        print(f"note: {nodes} only in name; --format json lists the names", file=sys.stderr)
    return int(differ and args.exit_code)
