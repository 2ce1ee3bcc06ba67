"""`opwright diff`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from opwright._cli import graphs, options
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._cli.output import print_text
from opwright._diff import FORMATS, compare
from opwright._errors import InvalidValueError
from opwright._terminal import wants_color
from opwright._writing import Guard


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="OLD_FILE", help=graphs.KINDS)
    parser.add_argument("after", metavar="NEW_FILE", help="the file to compare it with")
    parser.add_argument(
        "--format",
        choices=FORMATS,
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
    opener = graphs.opener_from(args, options.registry_from(args), Guard())
    color, is_json = wants_color(), args.format == "json"
    with users_code():
        found = compare(
            args.before,
            args.after,
            opener,
            args.format,
            ignore_private=args.ignore_private,
            color=color,
        )
    print_text(found.text, is_data=is_json)
    if (count := found.renamed_count) and not is_json:
        nodes = "1 node differs" if count == 1 else f"{count:,} nodes differ"
        print(f"note: {nodes} only in name; --format json lists the names", file=sys.stderr)
    return int(found.differs and args.exit_code)
