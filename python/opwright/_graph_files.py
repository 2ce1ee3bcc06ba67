"""Loading and saving GE's graph files."""

from __future__ import annotations

import os
import warnings

from opwright._core import Report, files
from opwright._core.graph import Graph
from opwright._output_kinds import graph_kind
from opwright._paths import checked_path
from opwright._registry import Registry, resolve
from opwright._writing import Guard, Output

_EXPECTED = "the path of a graph file"


def load(path: str | os.PathLike[str], *, registry: Registry | None = None) -> Graph:
    """Reads an `.air` file, a text dump or the graph in an `.om` file, with its weights.

    A damaged file raises an `Error` that is also a `ValueError`, and has `.diagnostics`. A field
    that is dropped, or a weight that cannot be read, gives a `UserWarning`.
    """
    name = checked_path(path, _EXPECTED)
    graph, report, _ = files.load(name, resolve(registry), read_weights=True)
    warn_of(report)
    return graph


def warn_of(report: Report) -> None:
    """For a public function whose result has no place for these. It must be the caller."""
    for diagnostic in report.diagnostics:
        warnings.warn(str(diagnostic), stacklevel=3)


def save(graph: Graph, path: str | os.PathLike[str], force: bool) -> None:
    """Writes text if `path` ends in `.txt`, and an `.air` file otherwise."""
    write_graph(graph, checked_path(path, _EXPECTED), Guard(force=force))


def write_graph(graph: Graph, path: str, guard: Guard) -> None:
    *weights, model = files.encode(graph, path)
    # Weight files take only names that are free. The model comes last, so that it never names a
    # file that is not there yet.
    outputs = [Output(file.path, None, file.write_to, makes_folder=True) for file in weights]
    guard.write([*outputs, Output(path, graph_kind(path), model.write_to)])
