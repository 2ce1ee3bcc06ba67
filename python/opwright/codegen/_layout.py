"""Breaking long lines of generated C++ and Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

_WIDTH = 120
_PYTHON_WIDTH = 100
_CONTINUATION = " " * 4


def cpp_list(opening: str, items: Sequence[str], closing: str) -> str:
    """The items with commas between them, filled into further lines if one is too short.

    `opening` starts a line, so it includes the indentation.
    """
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= _WIDTH or not items:
        return line
    indent = opening.removesuffix(opening.lstrip()) + _CONTINUATION
    first, *rest = [*(f"{item}," for item in items[:-1]), items[-1] + closing]
    lines = [opening, indent + first]
    for word in rest:
        if len(lines[-1]) + len(word) < _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(indent + word)
    return "\n".join(lines)


class Bracketed(NamedTuple):
    """A Python call, list or dict: on one line if it fits, or else with a line for each item."""

    opening: str
    items: tuple[str | Bracketed, ...]
    closing: str
    joins: bool = False
    """The items are the pieces of one string, which alone needs no brackets."""

    def after(self, head: str) -> Bracketed:
        return self._replace(opening=head + self.opening)

    def flat(self) -> str:
        items = [item if isinstance(item, str) else item.flat() for item in self.items]
        if self.joins:
            return self.opening[:-1] + "".join(items).replace('""', "")
        return f"{self.opening}{', '.join(items)}{self.closing}"

    def text(self, indent: str = "", ending: str = "") -> str:
        line = indent + self.flat() + ending
        if len(line) <= _PYTHON_WIDTH:
            return line
        inner, comma = indent + _CONTINUATION, "" if self.joins else ","
        lines = (
            inner + item + comma if isinstance(item, str) else item.text(inner, comma)
            for item in self.items
        )
        return "\n".join([indent + self.opening, *lines, indent + self.closing + ending])
