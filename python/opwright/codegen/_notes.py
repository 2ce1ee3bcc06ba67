"""Notes: what a form cannot say of an op."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from opwright._core.registry import Prototype
from opwright.codegen._escape import distinct_names


def spelled_names(
    noun: str, names: Sequence[str], spell: Callable[[str], str], notes: list[str]
) -> list[str]:
    """Distinct names that the form can hold, with a note for each that had to change."""
    spelled = distinct_names(names, spell)
    changes = ((old, new) for old, new in zip(names, spelled, strict=True) if old != new)
    notes += (f"the {noun} `{old}` is renamed to `{new}`" for old, new in changes)
    return spelled


def left_out(noun: str, names: Sequence[str], reason: str) -> list[str]:
    """A note, unless there are no names."""
    noun, verb = (noun, "is") if len(names) == 1 else (f"{noun}s", "are")
    return [f"the {noun} {in_backticks(names)} {verb} left out: {reason}"] if names else []


def unwritten(prototype: Prototype) -> list[str]:
    """What neither a declaration nor an OpDef that is generated from one can hold."""
    engines = dict.fromkeys(kernel.engine for kernel in prototype.kernels)
    others = [engine for engine in engines if engine not in ("AI Core", "AI CPU")]
    return [
        *left_out("call", prototype._other_calls, "copy that from the OpDef by hand"),
        *left_out("engine", others, "only the AI Core and the AI CPU can be declared"),
    ]


def in_backticks(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
