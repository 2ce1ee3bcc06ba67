"""`ow.convert`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from opwright._core import Report, files
from opwright._errors import InvalidValueError
from opwright._graph_files import warn_of, write_graph
from opwright._opening import Opener, Source, registry_for
from opwright._output_kinds import OP_LIST
from opwright._paths import StrPath, checked_path
from opwright._registry import Registry
from opwright._writing import Guard, Output
from opwright.lowering.keywords import FlagKeywords, flags_from

if TYPE_CHECKING:
    from typing_extensions import Unpack


_OUTPUT_SUFFIXES = (".air", ".txt", ".pbtxt", ".json")


def convert(
    source: Source,
    output: StrPath,
    *,
    registry: Registry | None = None,
    force: bool = False,
    **keywords: Unpack[FlagKeywords],
) -> list[str]:
    """Writes a graph or a model as an `.air` file, as text (`.txt`), or as an op list (`.json`).

    It returns the notes on what an op list holds and leaves out. The other keywords are those of
    `ow.lower`.
    """
    told: list[Report] = []
    guard = Guard(force=force)
    opener = Opener(registry_for(source, registry), flags_from(keywords), guard, told.append)
    notes = write_converted(source, checked_path(output, "the output's path"), opener)
    warn_of(Report._merge(told, ()))
    return notes


def has_known_suffix(output: str) -> bool:
    return _suffix(output) in _OUTPUT_SUFFIXES


def write_converted(source: Source, output: str, opener: Opener) -> list[str]:
    if not has_known_suffix(output):
        advice = "; atc builds an .om from the .air file" if output.endswith(".om") else ""
        raise InvalidValueError(f"{output}: the output must end in .air, .txt or .json{advice}")
    is_op_list = _suffix(output) == ".json"
    (graph,) = opener.graphs([source], read_weights=not is_op_list)
    if unapplied := ", ".join(f"--{name}" for name in opener.flags.unapplied()):
        opener.tell(Report([], notes=[f"not checked: {unapplied}"]))
    if not is_op_list:
        write_graph(graph, output, opener.guard)
        return []
    # Early dumps have no shapes yet. A dump's faulty ops are only left out.
    graph.infer(check=graph.stage == "source")
    text, notes = files.op_list(graph, opener.registry)
    opener.guard.write([Output(output, OP_LIST, text.encode())])
    return notes


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()
