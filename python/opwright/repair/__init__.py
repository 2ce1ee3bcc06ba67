"""`ow.fix`: rewrites an ONNX model so that atc takes it, and proves that it computes the same.

`driver` asks the core for the model's obstacles and runs the `repairs` that they call for, until
none applies. A repair replaces nodes through an `Edit`. `proof` then compares the two models.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from opwright._core.target import Settings, Target
from opwright._errors import MissingExtraError
from opwright._paths import checked_path
from opwright._registry import Registry, resolve
from opwright._samples import Inputs, read
from opwright._writing import Guard
from opwright.lowering.keywords import FlagKeywords, flags_from
from opwright.repair.result import Fixed

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Fixed", "fix"]


def fix(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    inputs: Inputs | None = None,
    opset: int | None = None,
    clamp_masks: bool = False,
    narrow_int64: bool = False,
    skip: Sequence[str] = (),
    tolerance: float | None = None,
    target: Target | str | None = None,
    cann: str | None = None,
    registry: Registry | None = None,
    force: bool = False,
    **keywords: Unpack[FlagKeywords],
) -> Fixed:
    """Writes the mended model to `output`. What could not be mended is reported, not raised.

    `inputs` are arrays or `.npy` files by name, or an `.npz` file, on which the two models are
    compared. If they differ, or cannot be run, this raises `ProofError` and writes nothing.
    `input_shape` and `dim` set the sizes of the inputs. The rest is as on the command line.
    """
    MissingExtraError.require("fix", "onnx", "onnx_ir", "onnxruntime")
    from opwright.repair.driver import Options, fix_file

    settings = Settings(resolve(registry), [] if target is None else [target], None, cann)
    skipped = [skip] if isinstance(skip, str) else list(skip)
    flags = flags_from(keywords)
    options = Options(
        flags, settings, read(inputs), opset, clamp_masks, narrow_int64, skipped, tolerance
    )
    source = checked_path(path, "the path of a model")
    return fix_file(source, checked_path(output, "the output's path"), options, Guard(force=force))
