"""`ow.precision`: what float16 does to a model, simulated on onnxruntime.

`steps` turns the model into a flat list, which `simulation` runs one node at a time: once in
float32 with every node measured, and then in float16 for each list of kept nodes that `search`
proposes. The core says what the chip does and what atc calls each node.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from opwright._core.target import Target
from opwright._errors import MissingExtraError
from opwright._paths import StrPath
from opwright._precision.result import Precision
from opwright._registry import Registry, resolve
from opwright._samples import Inputs, read
from opwright._writing import Guard
from opwright.lowering.keywords import FlagKeywords, flags_from

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Precision", "precision"]


def precision(
    path: StrPath,
    soc: str | Target,
    *,
    inputs: Inputs | None = None,
    output: StrPath | None = None,
    page: StrPath | None = None,
    tolerance: float = 0.01,
    overflow: Literal["saturate", "infinity"] | None = None,
    force: bool = False,
    registry: Registry | None = None,
    **keywords: Unpack[FlagKeywords],
) -> Precision:
    """Simulates an ONNX model in the float16 of a chip, and finds the nodes to keep in float32.

    `inputs` is an `.npz` file, or maps names to arrays or `.npy` files. Other inputs are seeded,
    at the sizes that `input_shape` or `dim` give. `output` gets the list for atc's `--keep_dtype`,
    and `page` a plot of each node's range. `overflow` overrides what the chip does by default.
    """
    MissingExtraError.require("fix", "onnx", "onnxruntime")
    from opwright._precision.analysis import Job, analyze

    guard = Guard(force=force)
    files = inputs.values() if isinstance(inputs, Mapping) else [inputs]
    guard.protect(it for it in files if isinstance(it, str | os.PathLike))
    job = Job(soc, tolerance, overflow, output, page)
    return analyze(path, read(inputs), job, guard, resolve(registry), flags_from(keywords))
