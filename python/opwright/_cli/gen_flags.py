"""The kinds of `opwright gen`, and their flags."""

from __future__ import annotations

from argparse import ArgumentParser

from opwright._cli.options import add_registry_flags
from opwright._cli.writing import add_force_flag

_FORMS = {
    "project": "a whole operator project",
    "proto": "a REG_OP header",
    "opdef": "an AscendC OpDef class",
    "msopgen": "msopgen's JSON",
    "python": "a @register_op declaration",
    "oplist": "an op list over given shapes and dtypes",
}
FROM_YAML = {
    "functions": "functions.h and functions.cc, from op YAML",
    "api": "the API layer, from op YAML",
}


def configure(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(title="kinds", metavar="KIND", required=True, dest="kind")

    def add(kind: str, summary: str) -> ArgumentParser:
        return kinds.add_parser(
            kind, help=summary, description=f"Generate {summary}.", allow_abbrev=False
        )

    for kind, summary in _FORMS.items():
        _configure_form(add(kind, summary), kind)
    _add_output_flags(add("schema", "the JSON Schema of op lists, for editors"))
    for kind, summary in FROM_YAML.items():
        subparser = add(kind, summary)
        subparser.add_argument("root", metavar="ROOT", help="the folder with op_def/ and api_def/")
        subparser.add_argument(
            "--methods", metavar="FILE", help="a Python file of fallback functions; it is not run"
        )
        if kind == "api":
            subparser.add_argument(
                "--extension", metavar="MODULE", help="the module that the C++ is built into"
            )
        _add_output_flags(subparser, folder_only=True)
    add("templates", "copies of the templates, to edit and pass to --templates").add_argument(
        "-o", "--output", metavar="DIR", required=True, help="files that it holds are kept"
    )


def _configure_form(parser: ArgumentParser, kind: str) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="OP",
        help="an op type, a pattern such as 'Conv*', or a file of ops (default: those of --ops)",
    )
    if kind == "oplist":
        _add_case_flags(parser)
    elif kind in ("project", "opdef", "msopgen"):
        _add_repeatable(parser, "--dtype", "NAME", "a dtype for the ports that list none")
    if kind in ("project", "opdef", "oplist"):
        purpose = "that must take each entry" if kind == "oplist" else "to build for"
        parser.add_argument(
            "--soc",
            "--soc_version",
            action="append",
            metavar="NAME",
            help=f"a chip {purpose} (repeatable)",
        )
    add_registry_flags(parser)
    _add_output_flags(parser, folder_only=kind == "project")


def _add_case_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--shape",
        action="append",
        required=True,
        metavar="DIMS",
        help="8,16 for every input, '8,16;16,4' in order, or 'x:1~8,16;bias:16' (repeatable)",
    )
    _add_repeatable(parser, "--dtype", "NAME", "float16, or 'float16;ids:int64'; by default, all")
    _add_repeatable(parser, "--attr", "NAME=VALUE", "an attr, as in axes=0,1")
    _add_repeatable(parser, "--const", "NAME=VALUE", "a constant input, as in perm=[1,0]")
    parser.add_argument(
        "--input_format",
        "--input-format",
        default="",
        metavar="NAME",
        help="NCHW, or 'NHWC;filter:HWCN'",
    )


def _add_repeatable(parser: ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    parser.add_argument(
        flag, action="append", default=[], metavar=metavar, help=f"{summary} (repeatable)"
    )


def _add_output_flags(parser: ArgumentParser, folder_only: bool = False) -> None:
    either = "a folder, or one file if it has a suffix (default: standard output)"
    parser.add_argument(
        "-o",
        "--output",
        required=folder_only,
        metavar="DIR" if folder_only else "PATH",
        help="the folder to write to" if folder_only else either,
    )
    parser.add_argument(
        "--templates", metavar="DIR", help="a folder of templates that override ours"
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing; fail if a file is stale"
    )
    parser.add_argument(
        "--strict", action="store_true", help="write nothing, and fail, if there is a note"
    )
    add_force_flag(parser)
