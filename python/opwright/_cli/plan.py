from __future__ import annotations

import json
import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from opwright._checks import STANDARD_INPUT
from opwright._cli import options, output
from opwright._cli.commands import FAULTY_INPUT
from opwright._cli.model_flags import add_model_flags
from opwright._core import Report, driver, printable
from opwright._errors import InvalidValueError, OpListError
from opwright._op_list import parse_op_list


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="an op list, or - for stdin")
    parser.add_argument("--output", default="", metavar="DIR", help="atc's output folder")
    options.add_registry_flags(parser)
    output.add_format_flag(parser)
    # An atc command works when pasted, though no other flag of it changes a file's name.
    shown = len(parser._actions)
    parser.add_argument("--singleop", action="once")
    options.add_target_flags(parser)
    add_model_flags(parser)
    for action in parser._actions[shown:]:
        action.help = SUPPRESS


def run(args: Namespace) -> int:
    options.flags_from(args)
    given = [path for path in (args.file, args.singleop, args.model) if path]
    paths = list(dict.fromkeys(given))
    if not paths:
        raise InvalidValueError("name an op list, as in `opwright plan ops.json`")
    if len(paths) > 1:
        raise InvalidValueError(f"expected one op list, found {' and '.join(paths)}")
    (path,) = paths
    if driver.file_at(path).kind in ("model", "graph"):
        raise InvalidValueError(
            f"{path}: expected an op list, which `opwright convert FILE ops.json` makes of it"
        )
    if path == STANDARD_INPUT and sys.stdin is None:
        raise InvalidValueError("cannot read the op list: standard input is closed")
    source = sys.stdin.buffer.read() if path == STANDARD_INPUT else path
    try:
        ops = parse_op_list(source, registry=options.registry_from(args))
    except OpListError as error:
        output.print_report(Report(error.diagnostics), args)
        return FAULTY_INPUT

    folder = os.path.join(args.output, "")
    if options.option(args, "format") == "json":
        rows = [
            {
                "file_name": folder + op.file_name,
                "name": op.name,
                "op_type": op.op_type,
                "compile_flag": op.compile_flag,
            }
            for op in ops
        ]
        print(json.dumps({"ok": True, "op_count": len(rows), "diagnostics": [], "ops": rows}))
    elif args.format in ("sarif", "github"):
        output.print_report(Report([], op_count=len(ops), file_count=1), args)
    else:
        sys.stdout.writelines(f"{printable(folder + op.file_name)}\n" for op in ops)
    return 0
