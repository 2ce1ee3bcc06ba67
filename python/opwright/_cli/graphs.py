"""What `show`, `diff` and `convert` share: opening a graph or a model."""

from __future__ import annotations

from argparse import Namespace

from opwright._cli.loading import users_code
from opwright._cli.options import flags_from, print_remarks
from opwright._core import driver, files
from opwright._core.graph import Graph
from opwright._errors import InvalidValueError
from opwright._registry import Registry
from opwright._writing import Guard

KINDS = "an .air, .om, .onnx or .mindir file, or a text dump"


def given_path(args: Namespace) -> str:
    """The one input, which atc's users give as `--model`."""
    paths: list[str] = [path for path in (args.path, args.model) if path is not None]
    if len(paths) != 1:
        raise InvalidValueError(f"expected one input: {KINDS}")
    return paths[0]


def open_graphs(
    paths: list[str],
    args: Namespace,
    registry: Registry,
    *,
    read_weights: bool,
    guard: Guard | None = None,
) -> list[Graph]:
    """Lowers models and loads graphs. Warnings about a file go to standard error.

    `guard` is told of these files, and of those that hold their weights.
    """
    flags = flags_from(args)
    if (remark := flags.needs_a_model()) and not any(map(is_model, paths)):
        raise InvalidValueError(remark)
    graphs = []
    for path in paths:
        if advice := driver.advice_on_file(path):
            raise InvalidValueError(f"{path}: {advice}")
        if is_model(path):
            from opwright.lowering.driver import opened

            with users_code(), opened(path, registry) as model:
                graph = model.lower(flags, registry, read_weights=read_weights)
            weight_files = model.weight_files
        else:
            graph, report, weight_files = files.load(path, registry, read_weights=read_weights)
            print_remarks(report)
        graphs.append(graph)
        if guard is not None:
            guard.protect([path, *weight_files])
    return graphs


def is_model(path: str) -> bool:
    return driver.file_at(path).kind == "model"
