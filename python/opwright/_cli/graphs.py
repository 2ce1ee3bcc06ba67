"""The arguments of the commands that take a graph or a model."""

from __future__ import annotations

from argparse import Namespace

from opwright._cli.options import flags_from, print_remarks
from opwright._errors import InvalidValueError
from opwright._opening import Opener
from opwright._registry import Registry
from opwright._writing import Guard

KINDS = "an .air, .om, .onnx or .mindir file, or a text dump"


def given_path(args: Namespace) -> str:
    """The one input, which atc's users give as `--model`."""
    paths: list[str] = [path for path in (args.path, args.model) if path is not None]
    if len(paths) != 1:
        raise InvalidValueError(f"expected one input: {KINDS}")
    return paths[0]


def opener_from(args: Namespace, registry: Registry, guard: Guard) -> Opener:
    """Warnings about a file go to standard error."""
    return Opener(registry, flags_from(args), guard, print_remarks)
