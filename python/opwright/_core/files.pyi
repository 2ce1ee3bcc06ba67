from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, final

from opwright._core import Report
from opwright._core.graph import Graph
from opwright._registry import Registry

__all__ = [
    "OutputFile",
    "diff",
    "encode",
    "encoding_for",
    "encoding_of",
    "load",
    "op_list",
    "show",
]

@final
class OutputFile:
    @property
    def path(self) -> Path: ...
    def write_to(self, stream: BinaryIO) -> None: ...

def load(
    path: str | PathLike[str], registry: Registry, *, read_weights: bool
) -> tuple[Graph, Report, list[Path]]: ...
def encode(graph: Graph, path: str | PathLike[str]) -> list[OutputFile]: ...
def encoding_for(path: str | PathLike[str]) -> Literal["binary", "text"]: ...
def encoding_of(head: bytes) -> Literal["binary", "text"] | None: ...
def show(
    graph: Graph,
    report: Report,
    *,
    form: str,
    shapes: Sequence[tuple[str, int, str]] | None,
    private: bool,
    fold: Sequence[str],
    fold_depth: int | None,
) -> str: ...
def diff(
    before: Graph, after: Graph, *, form: str, private: bool, color: bool
) -> tuple[str, bool, int]: ...
def op_list(graph: Graph, registry: Registry) -> tuple[str, list[str]]: ...
