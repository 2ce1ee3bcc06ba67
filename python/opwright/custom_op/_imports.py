"""Telling, without running it, whether a Python file declares ops or lowerings."""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum

_DECORATORS = frozenset(
    {
        "opwright.register_op",
        "opwright.custom_op.register_op",
        "opwright.lowering.lowers",
        "opwright.lowering.register",
        "opwright.lowering.adapter.lowers",
        "opwright.lowering.adapter.register",
        "ge.custom_op.register_op",
        "ge.custom_op.proto.register_op",
    }
)
_MENTION = re.compile(rb"register|lowers")
_IMPORT_LINE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:from|import)[ \t]+(?:opwright|ge)\b")


class Verdict(Enum):
    """The values of those that deserve a note continue the sentence "the file, which ..."."""

    DECLARES = "declares"
    UNRELATED = "unrelated"
    INDIRECT = (
        "uses a `register_op` or `lowers` that it does not import from opwright or ge: "
        "name the file to run it"
    )
    TOO_DEEP = "is nested too deeply to be parsed"


def judge_imports(source: bytes) -> Verdict:
    """A project's folder holds other scripts too, and those must not be run."""
    if not _MENTION.search(source):
        return Verdict.UNRELATED
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        # None of it can run, and loading it shows the author where the fault is.
        is_ours = _IMPORT_LINE.search(source.replace(b"\0", b""))
        return Verdict.DECLARES if is_ours else Verdict.UNRELATED
    except (RecursionError, MemoryError):
        return Verdict.TOO_DEEP
    if not _DECORATORS.isdisjoint(_names_reached(nodes)):
        return Verdict.DECLARES
    called = (node.func for node in nodes if isinstance(node, ast.Call))
    last_names = {getattr(func, "id", None) or getattr(func, "attr", None) for func in called}
    return Verdict.INDIRECT if last_names & {"register_op", "lowers"} else Verdict.UNRELATED


def _names_reached(nodes: list[ast.AST]) -> Iterator[str]:
    """The full name of all that the file imports, or reaches through what it imports."""
    imported: defaultdict[str, set[str]] = defaultdict(set)
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                imported[alias.asname or package].add(alias.name if alias.asname else package)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                imported[alias.asname or alias.name].add(f"{node.module}.{alias.name}")
    starred = {name.removesuffix("*") for name in imported.pop("*", ())}
    for full_names in imported.values():
        yield from full_names
    for node in nodes:
        if (use := _dotted(node)) is not None:
            first, rest = use
            bases = [*imported.get(first, ()), *(module + first for module in starred)]
            yield from (base + rest for base in bases)


def _dotted(node: ast.AST) -> tuple[str, str] | None:
    """`("a", ".b.c")` for `a.b.c`."""
    rest = ""
    while isinstance(node, ast.Attribute):
        rest, node = f".{node.attr}{rest}", node.value
    return (node.id, rest) if isinstance(node, ast.Name) else None
