"""What `show`, `diff` and `convert` share: getting a graph from a file or a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from opwright._core import Report, driver, files
from opwright._core.graph import Graph
from opwright._errors import InvalidValueError
from opwright._paths import StrPath, checked_path
from opwright._registry import Registry, resolve
from opwright._writing import Guard
from opwright.lowering.flags import ModelFlags

Source = Graph | StrPath


def registry_for(source: Source, given: Registry | None) -> Registry:
    return source.registry if given is None and isinstance(source, Graph) else resolve(given)


def model_path(source: Source) -> str | None:
    """Its path, if it is an ONNX or MindIR model."""
    path = None if isinstance(source, Graph) else _path_of(source)
    return path if path and driver.file_at(path).kind == "model" else None


def _path_of(source: StrPath) -> str:
    return checked_path(source, "a Graph or a path")


class Opener:
    """`tell` gets what is found on the way. `guard` is told of each file that is read."""

    def __init__(
        self, registry: Registry, flags: ModelFlags, guard: Guard, tell: Callable[[Report], None]
    ) -> None:
        self.registry, self.flags, self.guard, self.tell = registry, flags, guard, tell

    def graphs(self, sources: Sequence[Source], *, read_weights: bool) -> list[Graph]:
        """They are the caller's to change: a `Graph` among `sources` is copied."""
        if (remark := self.flags.needs_a_model()) and not any(map(model_path, sources)):
            raise InvalidValueError(remark)
        return [
            it.copy() if isinstance(it, Graph) else self._read(_path_of(it), read_weights)
            for it in sources
        ]

    def _read(self, path: str, read_weights: bool) -> Graph:
        if advice := driver.advice_on_file(path):
            raise InvalidValueError(f"{path}: {advice}")
        if model_path(path):
            from opwright.lowering.driver import opened

            with opened(path, self.registry) as model:
                graph = model.lower(self.flags, self.registry, read_weights=read_weights)
            weight_files = model.weight_files
        else:
            graph, report, weight_files = files.load(path, self.registry, read_weights=read_weights)
            self.tell(report)
        self.guard.protect([path, *weight_files])
        return graph
