"""`opwright fix`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from opwright._cli import options, writing
from opwright._cli.commands import FAULTY_INPUT
from opwright._cli.loading import users_code
from opwright._cli.model_flags import add_model_flags
from opwright._cli.samples import add_input_flag
from opwright._core import printable
from opwright._errors import InvalidValueError, MissingExtraError, ProofError
from opwright._samples import from_flags


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="MODEL", help="an .onnx file")
    parser.add_argument("-o", "--output", metavar="OUT", help="the .onnx file to write")
    parser.add_argument(
        "--opset",
        type=int,
        metavar="N",
        help="the opset to write, from 11 to 18 (default: the model's, if atc reads it)",
    )
    add_input_flag(parser)
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="SHARE",
        help="the difference allowed, as a share of an output's largest magnitude (default: 1e-4)",
    )
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        metavar="NAME",
        help="leave out a repair, or an op (repeatable)",
    )
    inexact = parser.add_argument_group("edits that can change results")
    inexact.add_argument(
        "--clamp-masks", action="store_true", help="clamp attention masks to float16's range"
    )
    inexact.add_argument(
        "--narrow-int64", action="store_true", help="make int64 inputs int32, and compute in int32"
    )
    parser.add_argument(
        "--cann", metavar="RELEASE", help="the release of CANN to write for, such as 8.5"
    )
    writing.add_force_flag(parser)
    options.add_registry_flags(parser)
    options.add_target_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    paths = [path for path in (args.path, args.model) if path is not None]
    if len(paths) != 1 or not args.output:
        raise InvalidValueError(
            "expected a model and an output: `opwright fix net.onnx -o new.onnx`"
        )
    MissingExtraError.require("fix", "onnx", "onnx_ir", "onnxruntime")
    from opwright.repair.driver import Options, fix_file

    registry = options.registry_from(args)
    chosen = Options(
        options.flags_from(args),
        options.settings_from(args, registry),
        from_flags(args.input)[0],
        args.opset,
        args.clamp_masks,
        args.narrow_int64,
        [name for names in args.skip for name in names.split(",")],
        args.tolerance,
    )
    try:
        with users_code():
            fixed = fix_file(paths[0], args.output, chosen, writing.guard_from(args, registry))
    except ProofError as error:
        print(printable(f"error: {error}"), "nothing was written", sep="\n", file=sys.stderr)
        return FAULTY_INPUT
    print(fixed)
    return 0 if fixed.ok else FAULTY_INPUT
