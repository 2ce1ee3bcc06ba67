"""`opwright precision`."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace

from opwright._cli import options, writing
from opwright._cli.commands import FAULTY_INPUT
from opwright._cli.loading import users_code
from opwright._cli.samples import add_input_flag
from opwright._core import printable
from opwright._errors import InvalidValueError, MissingExtraError
from opwright._samples import from_flags
from opwright.lowering.flags import SHAPE_FLAGS, ModelFlags


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="MODEL", help="an .onnx file")
    parser.add_argument(
        "--soc",
        "--soc_version",
        action="append",
        metavar="NAME",
        help="the chip, such as Ascend310P3",
    )
    add_input_flag(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the list for --keep_dtype")
    parser.add_argument("--page", metavar="FILE.html", help="write a plot of each node's range")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.01,
        metavar="SHARE",
        help="the error that an output may have (default: 0.01, which is 1%%)",
    )
    parser.add_argument(
        "--overflow",
        choices=("saturate", "infinity"),
        help="what overflow gives, if you switch that at run time (default: as the chip does)",
    )
    parser.add_argument(
        "--input_shape", default="", metavar="TEXT", help=SHAPE_FLAGS["input_shape"]
    )
    parser.add_argument("--out_nodes", default="", metavar="TEXT", help=SHAPE_FLAGS["out_nodes"])
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="set a named dim on every input, as in batch=4",
    )
    writing.add_force_flag(parser)
    options.add_registry_flags(parser)


def run(args: Namespace) -> int:
    MissingExtraError.require("fix", "onnx", "onnxruntime")
    from opwright._precision.analysis import Job, analyze

    if len(chips := options.listed(args, "soc")) != 1:
        raise InvalidValueError("name one chip, as in --soc Ascend310P3")
    registry = options.registry_from(args)
    given, files = from_flags(args.input)
    guard = writing.guard_from(args, registry)
    guard.protect(files)
    flags = ModelFlags(input_shape=args.input_shape, out_nodes=args.out_nodes, dim=tuple(args.dim))
    job = Job(chips[0], args.tolerance, args.overflow, args.output, args.page)
    with users_code():
        result = analyze(args.path, given, job, guard, registry, flags)
    print(result)
    if result.keep and args.output is not None:
        print(f"\ngive atc {printable(shlex.quote(f'--keep_dtype={args.output}'))}")
    return 0 if result.ok else FAULTY_INPUT
