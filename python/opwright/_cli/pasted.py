"""An atc command that is pasted after one of ours. Its words are for the core, not argparse."""

from __future__ import annotations

import os
from collections.abc import Sequence

from opwright._core.atc import Command, flag_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

# These are atc's spellings of its own flags too.
_ALSO_ATCS = ("-h", "--soc", "--precision-mode")
_SIGNS_OF_A_COMMAND = ("mode", "singleop")


def split(parser: ArgumentParser, arguments: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """Our own arguments, and the words after `atc` if that word is there."""
    actions = parser._option_string_actions
    theirs = {*_ALSO_ATCS, *(f"--{name}" for name in flag_names())}
    own: list[str] = []
    words: list[str] | None = None
    rest = iter(enumerate(arguments, 1))
    for end, argument in rest:
        name = argument.partition("=")[0]
        if words is None and _is_atc(argument, arguments[end:]):
            words = []
        elif words is not None and (name in theirs or name not in actions):
            words.append(argument)
        else:
            own.append(argument)
            if argument in actions and actions[argument].nargs != 0 and (value := next(rest, None)):
                own.append(value[1])
    return own, words


def _is_atc(argument: str, following: Sequence[str]) -> bool:
    if argument.startswith("-") or argument.rpartition("/")[2] != "atc":
        return False
    flags = (word.lstrip("-") for word in following if word.startswith("-"))
    return not os.path.isdir(argument) or any(it.startswith(_SIGNS_OF_A_COMMAND) for it in flags)


def adopt(args: Namespace, words: list[str], command_name: str) -> None:
    """Gives our command the words, and as its own arguments the flags that it has too."""
    args.is_pasted, args.atc_flags = True, [*args.atc_flags, *words]
    command = Command(words)
    shared = {name: command.get(name) for name in ("model", "singleop")}
    if command_name in ("convert", "plan"):
        shared["output"] = command.get("output")
    if command_name == "show":
        shared["precision_mode"] = command.get("precision_mode") or command.get("precision_mode_v2")
        args.soc = [*(args.soc or ()), *filter(None, [command.get("soc_version")])] or None
    for name, value in shared.items():
        if value and not getattr(args, name, None):
            setattr(args, name, value)
