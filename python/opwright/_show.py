"""`ow.show`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from opwright._core import Report, files
from opwright._core.graph import Graph, check_graph
from opwright._core.target import Settings, Target
from opwright._errors import InvalidValueError
from opwright._graph_files import warn_of
from opwright._opening import Opener, Source, model_path, registry_for
from opwright._output_kinds import DOT_VIEW, JSON_VIEW, PAGE_VIEW, TEXT_VIEW
from opwright._paths import StrPath, checked_path
from opwright._registry import Registry
from opwright._writing import Guard, Output
from opwright.lowering.keywords import FlagKeywords, flags_from

if TYPE_CHECKING:
    from typing_extensions import Unpack


KIND_OF_FORMAT = {
    "summary": TEXT_VIEW,
    "json": JSON_VIEW,
    "listing": TEXT_VIEW,
    "dot": DOT_VIEW,
    "html": PAGE_VIEW,
}
_FORMAT_OF_SUFFIX = {".html": "html", ".htm": "html", ".dot": "dot", ".gv": "dot", ".json": "json"}
_GRAPHVIZ_SUFFIXES = (".svg", ".png", ".jpg", ".jpeg", ".pdf")
_MOST_PARTS = 1000


def show(
    source: Source,
    output: StrPath | None = None,
    *,
    format: Literal["summary", "json", "listing", "dot", "html"] | None = None,
    private: bool = False,
    fold: Sequence[str] = (),
    fold_depth: int | None = None,
    target: Target | str | None = None,
    precision_mode: str | None = None,
    registry: Registry | None = None,
    force: bool = False,
    **keywords: Unpack[FlagKeywords],
) -> str:
    """A summary, a listing or a picture of a graph or a model. It also goes to `output`, if given.

    The keywords are the flags of `opwright show`, and those of `ow.lower`.
    """
    path = None if output is None else checked_path(output, "the output's path")
    prefixes = [fold] if isinstance(fold, str) else list(fold)
    view = View(format or format_of(path), private, prefixes, fold_depth)
    registry = registry_for(source, registry)
    settings = Settings(registry, [] if target is None else [target], precision_mode)
    told: list[Report] = []
    opener = Opener(registry, flags_from(keywords), Guard(force=force), told.append)
    text = view.show(source, path, opener, settings)
    warn_of(Report._merge(told, ()))
    return text


def format_of(output: str | None) -> str:
    suffix = os.path.splitext(output or "")[1].lower()
    if suffix in _GRAPHVIZ_SUFFIXES:
        raise InvalidValueError(
            f"{output}: pictures are written as .html or .dot; "
            f"for {suffix}, pipe `--format dot` into Graphviz's `dot -T{suffix[1:]}`"
        )
    return _FORMAT_OF_SUFFIX.get(suffix, "summary")


class View:
    """How a graph is to be shown."""

    def __init__(self, format: str, private: bool, fold: list[str], fold_depth: int | None) -> None:
        self._format, self._private = format, private
        self._fold, self._fold_depth = fold, fold_depth
        self._is_summary = format in ("summary", "json")
        if format not in KIND_OF_FORMAT:
            known = ", ".join(KIND_OF_FORMAT)
            raise InvalidValueError(f"expected a format of {known}, found {format!r}")
        if fold_depth is not None and fold_depth not in range(1, _MOST_PARTS + 1):
            raise InvalidValueError(
                f"expected a --fold-depth from 1 to {_MOST_PARTS}, found {fold_depth!r}"
            )
        if self._is_summary and (fold or fold_depth):
            raise InvalidValueError(
                "a summary has no nodes to fold: add --format listing, dot or html"
            )

    def show(self, source: Source, output: str | None, opener: Opener, settings: Settings) -> str:
        if path := model_path(source):
            graph, report, shapes = self._of_model(path, opener, settings)
        else:
            (graph,), shapes = opener.graphs([source], read_weights=False), None
            report = Report([]) if self._is_summary else check_graph(graph, settings)
            # A dump is shown as it was recorded, since that is what it is opened for.
            if graph.stage == "source":
                graph.infer(check=False)
        text = files.show(
            graph,
            report,
            form=self._format,
            shapes=shapes,
            private=self._private,
            fold=self._fold,
            fold_depth=self._fold_depth,
        )
        if output is not None:
            opener.guard.write([Output(output, KIND_OF_FORMAT[self._format], text.encode())])
        return text

    def _of_model(
        self, path: str, opener: Opener, settings: Settings
    ) -> tuple[Graph, Report, list[tuple[str, int, str]] | None]:
        """A model, even one that has faults, and the shapes that have names in them."""
        from opwright.lowering.driver import opened

        with opened(path, opener.registry) as model:
            opener.guard.protect([path, *model.weight_files])
            graph, report, shapes = model.draw(opener.flags, settings)
        # A summary has no nodes on which to mark the faults.
        opener.tell(report if self._is_summary else Report([], notes=report.notes))
        return graph, report, shapes
