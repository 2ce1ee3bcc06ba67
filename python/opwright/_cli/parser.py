"""argparse as we use it. It is the one parser that prints help and refuses a call."""

from __future__ import annotations

import argparse
import textwrap
from collections.abc import Iterator
from typing import Any

from opwright._cli.pages import PAGES

_WIDTH = 80


class _ForAtc(argparse.Action):
    """Keeps the flag as a word for the core, which judges it."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        namespace.atc_flags = [*namespace.atc_flags, f"{option_string}={values}"]


class _Once(argparse.Action):
    """A flag that names a command's only input. Left to itself, argparse keeps the last of two."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if (first := getattr(namespace, self.dest)) not in (None, values):
            raise argparse.ArgumentError(self, f"expected one, found {first!r} and {values!r}")
        setattr(namespace, self.dest, values)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Left to itself, argparse asks the terminal for its width once for every flag.
        super().__init__(prog, width=_WIDTH)

    def add_argument(self, action: argparse.Action) -> None:
        if is_shown(action):
            super().add_argument(action)


class Parser(argparse.ArgumentParser):
    """Its help opens with one line of usage, and then with examples."""

    def __init__(self, prog: str, **options: Any) -> None:
        options.update(allow_abbrev=False, formatter_class=_Formatter)
        super().__init__(prog, **options)
        self.register("action", "for_atc", _ForAtc)
        self.register("action", "once", _Once)

    def format_usage(self) -> str:
        self.usage = self.usage or " ".join(self._usage_words())
        return super().format_usage()

    def format_help(self) -> str:
        usage = self.format_usage()
        rest = super().format_help().removeprefix(usage)
        page = PAGES.get(self.prog, "").strip("\n")
        return f"{usage}\nexamples:\n{textwrap.indent(page, '  ')}\n{rest}"

    def _usage_words(self) -> Iterator[str]:
        """argparse would list every flag, which pushes the examples off the screen."""
        yield "%(prog)s"
        for action in self._get_positional_actions():
            name = action.metavar
            forms = {"?": f"[{name}]", "*": f"[{name}...]"}
            yield forms.get(str(action.nargs), str(name))
        for action in self._get_optional_actions():
            if action.required:
                yield f"{action.option_strings[0]} {action.metavar}"
        yield "[options]"


def is_shown(action: argparse.Action) -> bool:
    """Of atc's many flags, only those that we describe are shown."""
    return action.help != argparse.SUPPRESS and not (
        action.help is None and type(action) is _ForAtc
    )
