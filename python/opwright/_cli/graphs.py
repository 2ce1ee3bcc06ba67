"""What `show`, `diff` and `convert` share: opening a graph or a model, and writing the result."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from opwright._atomic import write_atomically
from opwright._cli.loading import users_code
from opwright._cli.options import print_remarks
from opwright._core import files
from opwright._core.graph import Graph
from opwright._errors import InvalidValueError
from opwright._registry import Registry
from opwright._sources import MODEL_SUFFIXES, advice_on_foreign
from opwright.lowering.flags import model_flags

KINDS = "an .air, .om, .onnx or .mindir file, or a text dump"


def given_path(args: Namespace) -> str:
    """The one input, which atc's users give as `--model`."""
    paths: list[str] = [path for path in (args.path, args.model) if path is not None]
    if len(paths) != 1:
        raise InvalidValueError(f"expected one input: {KINDS}")
    return paths[0]


def open_graphs(
    paths: list[str], args: Namespace, registry: Registry, *, read_weights: bool
) -> list[Graph]:
    """Lowers models and loads graphs. Warnings about a file go to standard error."""
    flags = model_flags(args)
    if (remark := flags.needs_a_model()) and not any(map(_is_model, paths)):
        raise InvalidValueError(remark)
    graphs = []
    for path in paths:
        if advice := advice_on_foreign(path):
            raise InvalidValueError(f"{path}: {advice}")
        if _is_model(path):
            from opwright.lowering.driver import lower_file

            with users_code():
                graphs.append(lower_file(path, registry, flags))
        else:
            graph, report = files.load(path, registry, read_weights=read_weights)
            print_remarks(report)
            graphs.append(graph)
    return graphs


def refuse_to_overwrite(source: str, output: str | None) -> None:
    if output and all(map(os.path.exists, (source, output))) and os.path.samefile(source, output):
        raise InvalidValueError(f"{output}: the output would replace the input")


def emit(text: str, output: str | None, *, is_data: bool) -> None:
    """Programs expect data in UTF-8, whatever the terminal's encoding is."""
    if output is not None and output != "-":
        write_atomically(output, text.encode())
    elif is_data:
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)


def _is_model(path: str) -> bool:
    return Path(path).suffix.lower() in MODEL_SUFFIXES
