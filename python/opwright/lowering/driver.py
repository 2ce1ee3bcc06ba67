"""Opens a model file, and hands it to the core under atc's flags."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from opwright._core import Report
from opwright._core.graph import Graph
from opwright._core.lowering import Model, check_onnx_files
from opwright._core.target import Settings
from opwright._errors import InvalidValueError, LoweringError
from opwright._paths import StrPath, checked_path
from opwright._progress import Progress
from opwright._registry import Registry, resolve
from opwright.lowering.flags import ModelFlags
from opwright.lowering.onnx_hooks import Hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Unpack

    from opwright.lowering.keywords import FlagKeywords


def lower(
    path: StrPath, *, registry: Registry | None = None, **keywords: Unpack[FlagKeywords]
) -> Graph:
    """Lowers an `.onnx` or `.mindir` file to a GE graph, or raises `LoweringError`.

    The keywords are atc's flags, in atc's spelling; `input_shape` may also map names to dims, and
    `out_nodes` may be a list. With gears, each one is tried, and the graph's ranges cover them all.
    """
    from opwright.lowering.keywords import flags_from

    registry, flags = resolve(registry), flags_from(keywords)
    with opened(path, registry) as model:
        return model.lower(flags, registry)


def check_file(path: StrPath, settings: Settings, flags: ModelFlags | None = None) -> Report:
    """Every fault of the model and its flags. A file that is no model is one such fault."""
    flags = flags or ModelFlags()
    try:
        with opened(path, settings.registry) as model:
            return model.check(flags, settings)
    except LoweringError as error:
        return Report(error.diagnostics, file_count=1)


def check_at_once(
    paths: Sequence[str], settings: Settings, flags: ModelFlags | None, jobs: int | None
) -> dict[str, Report]:
    """The reports of those models that threads can check. The rest are left to `check_file`."""
    paths = [path for path in paths if path.lower().endswith(".onnx")]
    hooks = Hooks(settings.registry, Progress("lowering"))
    reports = check_onnx_files(paths, hooks, flags or ModelFlags(), settings, jobs)
    return {path: it for path, it in zip(paths, reports, strict=True) if it is not None}


def describe_shapes(
    path: StrPath, registry: Registry, flags: ModelFlags, *, as_json: bool, lists_all: bool = False
) -> tuple[str, Report]:
    """What `opwright shapes` prints, and the model's faults."""
    with opened(path, registry) as model:
        return model.shapes(flags, registry, as_json=as_json, lists_all=lists_all)


@contextmanager
def opened(path: StrPath, registry: Registry, suffix: str = "") -> Iterator[Model]:
    """The model in a file, or `LoweringError`. Long work on it shows its progress.

    `suffix` says what kind of model it is, if its name does not.
    """
    file = checked_path(path, "the path of a model")
    suffix = suffix or os.path.splitext(file)[1].lower()
    with Progress("lowering") as progress:
        if suffix == ".onnx":
            yield Model.onnx(file, Hooks(registry, progress))
        elif suffix == ".mindir":
            from opwright.lowering.from_mindir.front_end import FrontEnd

            yield Model.mindir(file, FrontEnd(file, registry, progress))
        else:
            raise InvalidValueError(f"{file}: expected an .onnx or .mindir file")
