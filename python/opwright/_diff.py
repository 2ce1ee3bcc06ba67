"""`ow.diff`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from opwright._core import Report, files
from opwright._core.graph import Graph
from opwright._errors import InvalidValueError
from opwright._graph_files import warn_of
from opwright._opening import Opener, Source, registry_for
from opwright._registry import Registry
from opwright._writing import Guard
from opwright.lowering.keywords import FlagKeywords, flags_from

if TYPE_CHECKING:
    from typing_extensions import Unpack


FORMATS = ("text", "summary", "json")


@dataclass(frozen=True)
class Diff:
    """What `opwright diff` prints. It is true if the graphs differ."""

    text: str
    differs: bool
    renamed_count: int
    """The nodes that differ only in their names, which is no difference."""

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return self.differs


def diff(
    before: Source,
    after: Source,
    *,
    format: Literal["text", "summary", "json"] = "text",
    ignore_private: bool = False,
    registry: Registry | None = None,
    **keywords: Unpack[FlagKeywords],
) -> Diff:
    """What changed between two graphs or models. The other keywords are those of `ow.lower`."""
    if format not in FORMATS:
        raise InvalidValueError(f"expected a format of {', '.join(FORMATS)}, found {format!r}")
    told: list[Report] = []
    registry = registry_for(before if isinstance(before, Graph) else after, registry)
    opener = Opener(registry, flags_from(keywords), Guard(), told.append)
    found = compare(before, after, opener, format, ignore_private=ignore_private)
    warn_of(Report._merge(told, ()))
    return found


def compare(
    before: Source,
    after: Source,
    opener: Opener,
    format: str,
    *,
    ignore_private: bool,
    color: bool = False,
) -> Diff:
    old, new = opener.graphs([before, after], read_weights=True)
    return Diff(*files.diff(old, new, form=format, private=not ignore_private, color=color))
