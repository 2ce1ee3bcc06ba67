"""`ow.shapes`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from opwright._core import Report
from opwright._paths import StrPath
from opwright._registry import Registry, resolve
from opwright.lowering.driver import describe_shapes
from opwright.lowering.flags import ModelFlags
from opwright.lowering.keywords import FlagKeywords, flags_from

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TensorShape(NamedTuple):
    """`None` stands for whatever is not known: the dtype, the rank, or one dim."""

    dtype: str | None
    shape: tuple[int | str | None, ...] | None
    """A string is a Python expression in the dims of the inputs."""


@dataclass(frozen=True)
class Shapes:
    """What `opwright shapes` prints."""

    values: dict[str, TensorShape]
    """Each tensor by the model's own name for it, inputs first."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    conditions: tuple[str, ...]
    """Python expressions that the dims of the inputs must make true."""
    input_shape: str | None
    """A value for atc's `--input_shape` that the model takes."""
    weight_bytes: int
    peak_bytes: int | None
    """An estimate of the most bytes of live tensors under `input_shape`."""
    largest_output_bytes: dict[str, int | None]
    """`None` for an output whose size has no known limit."""
    report: Report
    """The model's faults. Shapes behind a fault may be unknown."""


def shapes(
    path: StrPath, *, registry: Registry | None = None, **keywords: Unpack[FlagKeywords]
) -> Shapes:
    """Each tensor's dtype and shape in a model, and what its inputs must satisfy.

    The keywords are those of `ow.lower`. A file that is no model raises `LoweringError`.
    """
    return shapes_of(path, resolve(registry), flags_from(keywords))


def shapes_of(path: StrPath, registry: Registry, flags: ModelFlags) -> Shapes:
    as_json, report = describe_shapes(path, registry, flags, as_json=True)
    found = json.loads(as_json)
    memory = found["memory"]
    return Shapes(
        {
            name: TensorShape(it["dtype"], None if it["shape"] is None else tuple(it["shape"]))
            for name, it in found["values"].items()
        },
        tuple(found["inputs"]),
        tuple(found["outputs"]),
        tuple(condition["holds"] for condition in found["conditions"]),
        found["input_shape"],
        memory["weight_bytes"],
        memory["peak_bytes"],
        {name: size["largest_bytes"] for name, size in memory["outputs"].items()},
        report,
    )
