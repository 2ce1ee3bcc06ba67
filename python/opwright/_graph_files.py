"""Loading and saving GE's graph files."""

from __future__ import annotations

import os

from opwright._atomic import open_atomically
from opwright._core import files
from opwright._core.files import check_file, is_graph_file
from opwright._core.graph import Graph
from opwright._errors import file_error
from opwright._paths import checked_path
from opwright._registry import Registry, resolve

__all__ = ["check_file", "is_graph_file", "load", "save"]

_EXPECTED = "the path of a graph file"


def load(path: str | os.PathLike[str], *, registry: Registry | None = None) -> Graph:
    """Reads an `.air` file, a text dump or the graph in an `.om` file, with its weights.

    A damaged file raises an `Error` that is also a `ValueError`, and has `.diagnostics`.
    """
    graph, _ = files.load(checked_path(path, _EXPECTED), resolve(registry), read_weights=True)
    return graph


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Writes text if `path` ends in `.txt`, and an `.air` file otherwise."""
    *weights, model = files.encode(graph, checked_path(path, _EXPECTED))
    # The model comes last, so that it never names a file that is not there yet.
    for file in weights:
        try:
            file.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as cause:
            raise file_error(file.path.parent, cause) from None
        with open_atomically(file.path) as stream:
            file.write_to(stream)
    with open_atomically(path) as stream:
        model.write_to(stream)
