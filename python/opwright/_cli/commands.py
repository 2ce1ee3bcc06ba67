"""The commands, and how a call becomes one of them with its arguments.

A command is a module with `configure(parser)` and `run(args) -> status`. Only the one at hand is
imported, so that a small check starts quickly.
"""

from __future__ import annotations

import os
from importlib import import_module

from opwright._cli.model_flags import add_other_atc_flags
from opwright._cli.quick_parser import NotPlainError, QuickParser
from opwright._core import __version__, did_you_mean, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any, NoReturn

FAULTY_INPUT = 1
WRONG_CALL = 2

COMMANDS = {
    "check": "find the faults in atc commands, models, graphs and op lists",
    "plan": "list the .om files that atc would build from an op list",
    "explain": "explain why atc failed, or what an error code or a rule means",
    "ops": "look up an op's inputs, outputs and attrs",
    "targets": "look up a chip, and the kernels that it has",
    "snapshot": "save a toolkit's ops and kernel tables in one file",
    "shapes": "list a model's shapes, and the input sizes that work",
    "fix": "rewrite an ONNX model so that atc takes it",
    "precision": "find the nodes that break in float16, and must stay float32",
    "show": "summarise, list or draw a graph or a model",
    "diff": "compare two graphs or models",
    "convert": "convert a graph or a model to .air, text or an op list",
    "gen": "generate code and op lists from an op's definition",
    "completion": "print the script that lets a shell complete these commands",
}


def module_of(command: str) -> ModuleType:
    return import_module(f"opwright._cli.{command}")


def parser_of(command: str) -> ArgumentParser:
    from opwright._cli.parser import Parser

    summary = COMMANDS[command]
    parser = Parser(f"opwright {command}", description=f"{summary[0].upper()}{summary[1:]}.")
    module_of(command).configure(parser)
    return parser


def main_parser() -> ArgumentParser:
    """It knows the commands only by name."""
    from opwright._cli.parser import Parser

    parser = Parser(
        "opwright",
        description="Check models, graphs and operators for Ascend, with no toolkit and no chip.",
        epilog="Each command has its own page, such as `opwright check --help`.\n"
        "Exit status: 0 no errors, 1 errors in the input, 2 wrong call or unreadable file.",
    )
    parser.add_argument("--version", action="version", version=f"opwright {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def parse(command: str, arguments: Sequence[str]) -> Namespace:
    try:
        return parse_quickly(arguments) if command == "check" else parse_fully(command, arguments)
    except NotPlainError:
        return parse_fully(command, arguments)


def parse_quickly(arguments: Sequence[str]) -> Namespace:
    parser: Any = QuickParser()
    module_of("check").configure(parser)
    return _with_atc_command("check", parser, arguments, parser.parse)


def parse_fully(command: str, arguments: Sequence[str]) -> Namespace:
    parser = parser_of(command)

    def parse_own(own: Sequence[str]) -> Namespace:
        # Flags may stand between paths, but argparse cannot allow that beside subcommands or `--`.
        is_ordered = command == "gen" or "--" in own
        parse = parser.parse_known_args if is_ordered else parser.parse_known_intermixed_args
        # The intermixed parse would fix the usage in argparse's long form.
        parser.format_usage()
        args, unknown = parse(own)
        if unknown:
            advice = did_you_mean(unknown[0].partition("=")[0], parser._option_string_actions)
            parts = ["unrecognized arguments", " ".join(unknown), advice]
            parser.error(": ".join(filter(None, parts)))
        return args

    return _with_atc_command(command, parser, arguments, parse_own)


def _with_atc_command(
    command: str,
    parser: ArgumentParser,
    arguments: Sequence[str],
    parse_own: Callable[[Sequence[str]], Namespace],
) -> Namespace:
    """A command that takes a model also takes atc's flags, or a whole atc command."""
    if parser.get_default("is_pasted") is None:
        return parse_own(arguments)
    has_atc = any(it.endswith("atc") for it in arguments)
    flags = {it.partition("=")[0] for it in arguments if it.startswith("-")}
    if has_atc or flags - parser._option_string_actions.keys():
        add_other_atc_flags(parser)
    if not has_atc:
        return parse_own(arguments)
    from opwright._cli import pasted

    own, words = pasted.split(parser, arguments)
    args = parse_own(own)
    if words is not None:
        pasted.adopt(args, words, command)
    return args


def explain_commands(argv: Sequence[str]) -> NoReturn:
    """Answers a call that names no command."""
    parser = main_parser()
    word = argv[0] if argv else "help"
    if word == "help" and len(argv) > 1 and argv[1] in COMMANDS:
        parse_fully(argv[1], [*argv[2:], "--help"])
    if word == "help" or word.startswith("-"):
        parser.parse_args(["--help" if word == "help" else word])
    advice = did_you_mean(word, COMMANDS) or f"the commands are {', '.join(COMMANDS)}"
    if os.path.exists(word):
        advice = f"to check it, run `opwright check {word}`"
    parser.error(printable(f"`{word}` is no command: {advice}"))
