"""`ow.search_ops`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import cache

from opwright._core.atc import onnx_plugins
from opwright._errors import InvalidTypeError
from opwright._registry import Prototype, Registry, resolve

_WILDCARD = re.compile(r"[*?[]")


def search_ops(words: str, *, registry: Registry | None = None) -> list[Prototype]:
    """The ops whose name, or that of an ONNX op that leads to them, has every word.

    A word may be a pattern, such as `Conv*D`.
    """
    if not isinstance(words, str):
        raise InvalidTypeError(f"expected the words as text, found {type(words).__name__}")

    def matches(name: str) -> bool:
        return all(_has_word(name, word) for word in words.lower().split())

    # A pattern describes the names that are listed, so it does not look behind them.
    aliases = {} if _WILDCARD.search(words) else onnx_sources()
    ops = resolve(registry)
    return [ops[name] for name in ops if any(map(matches, [name, *aliases.get(name, [])]))]


def _has_word(name: str, word: str) -> bool:
    """A word starts at a capital or a digit, so that `rms` does not find GroupNormSilu."""
    if _WILDCARD.search(word):
        return fnmatchcase(name.lower(), word)
    starts = (found.start() for found in re.finditer(r"^|[A-Z0-9]", name))
    return any(name[start:].lower().startswith(word.replace("_", "")) for start in starts)


@cache
def onnx_sources() -> dict[str, list[str]]:
    """For each GE op, the ONNX ops that atc's parser may turn into it, alone or with others."""
    sources: dict[str, list[str]] = {}
    for onnx_op, _, ge_ops in onnx_plugins():
        for ge_op in ge_ops:
            sources.setdefault(ge_op, []).append(onnx_op)
    return sources
