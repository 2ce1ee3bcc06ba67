"""Reads a plain call without argparse, whose import takes longer than a small check.

A command's `configure` declares its flags to this parser as it does to argparse, so there is one
definition of them. Whatever is not plain, such as `--help`, `--` or a mistake, is left to argparse.
A test holds the two to the same results.
"""

from __future__ import annotations

from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import Any


class NotPlainError(Exception):
    """The call needs argparse."""


class Arguments(SimpleNamespace):
    """Acts as argparse's `Namespace`."""

    def __contains__(self, name: str) -> bool:
        return name in vars(self)


class _Flag:
    """Takes the keywords of `add_argument` that `check` uses, and refuses any other."""

    def __init__(
        self,
        dest: str,
        action: str = "store",
        type: Callable[[str], object] = str,
        choices: Collection[object] | None = None,
    ) -> None:
        self.dest, self.action, self.convert, self.choices = dest, action, type, choices
        self.nargs = 0 if action == "store_true" else None

    def apply(self, values: dict[str, Any], name: str, text: str) -> None:
        try:
            value = self.convert(text)
        except Exception:
            raise NotPlainError from None
        if self.choices is not None and value not in self.choices:
            raise NotPlainError
        match self.action:
            case "store":
                values[self.dest] = value
            case "append":
                values[self.dest] = [*(values[self.dest] or ()), value]
            case "for_atc":
                values[self.dest] = [*values[self.dest], f"{name}={value}"]
            case _:
                raise NotPlainError


class QuickParser:
    """The part of `ArgumentParser` that `check` needs: flags, and one list of paths."""

    def __init__(self) -> None:
        self._option_string_actions = dict.fromkeys(["-h", "--help"], _Flag("help", "help"))
        self._option_string_actions["-h"].nargs = 0
        self._defaults: dict[str, Any] = {}
        self._positional = ""

    def add_argument(self, *names: str, metavar: str = "", help: str = "", **options: Any) -> None:
        if not names[0].startswith("-"):
            assert options == {"nargs": "*"} and not self._positional
            self._positional = names[0]
            return
        default = options.pop("default", False if options.get("action") == "store_true" else None)
        long_name = next(name for name in names if name.startswith("--"))
        flag = _Flag(**{"dest": long_name[2:].replace("-", "_"), **options})
        self._defaults.setdefault(flag.dest, default)
        self._option_string_actions.update(dict.fromkeys(names, flag))

    def add_argument_group(self, title: str) -> QuickParser:
        return self

    def set_defaults(self, **values: object) -> None:
        self._defaults.update(values)

    def get_default(self, dest: str) -> object:
        return self._defaults.get(dest)

    def parse(self, arguments: Sequence[str]) -> Arguments:
        values, paths, rest = dict(self._defaults), [], iter(arguments)
        for argument in rest:
            if not _is_flag(argument):
                paths.append(argument)
                continue
            name, has_text, text = argument.partition("=")
            flag = self._option_string_actions.get(name)
            if flag is None or (has_text and (flag.nargs == 0 or not name.startswith("--"))):
                raise NotPlainError
            if flag.action == "store_true":
                values[flag.dest] = True
                continue
            text = text if has_text else next(rest, "--")
            if _is_flag(text):
                raise NotPlainError
            flag.apply(values, name, text)
        return Arguments(**values, **{self._positional: paths})


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"
