"""Resize, one axis at a time."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from opwright._numbers import Array
from opwright._runtime import RunError
from opwright.repair.edit import Declined, Edit
from opwright.repair.runtime import evaluate

# The weights of an axis are found in a square matrix of its size.
_LONGEST_INTERPOLATED = 4096
_FIRST_OPSET_WITH_ALL_MODES = 19


class Stretch(NamedTuple):
    """One of the two is given."""

    axis: int
    scale: float | None = None
    size: int | None = None


def scales_of(e: Edit) -> ir.Value | None:
    """Before opset 13, scales that are left out are an empty tensor."""
    scales = e.optional(2)
    return None if scales is None or e.optional(3) or e.facts[scales].shape == (0,) else scales


def axes_of(e: Edit) -> list[int]:
    rank = e.rank(e.x)
    return [axis % rank for axis in e.attr("axes", range(rank))]


def stretches(e: Edit) -> list[Stretch]:
    axes, policy = axes_of(e), e.attr("keep_aspect_ratio_policy", "stretch")
    if scales := scales_of(e):
        return [Stretch(*it) for it in zip(axes, map(float, e.array(scales)), strict=True)]
    if policy == "stretch":
        # Sizes are often computed from a batch that is not fixed, and then keep it.
        given = e.facts.constant(e.input(3))
        if given is not None:
            return [Stretch(axis, size=int(it)) for axis, it in zip(axes, given, strict=True)]
        changed = (it for it in axes if e.shape(e.x)[it] != (e.shape(e.y)[it] or ""))
        return [Stretch(axis, size=e.size(e.y, axis)) for axis in changed]
    ratios = [it / e.size(e.x, axis) for axis, it in zip(axes, e.ints(e.input(3)), strict=True)]
    ratio = min(ratios) if policy == "not_larger" else max(ratios)
    return [Stretch(axis, size=math.floor(ratio * e.size(e.x, axis) + 0.5)) for axis in axes]


def resize_by_weights(e: Edit) -> ir.Value:
    """Each element of the result is a weighted sum, whose weights onnxruntime works out."""
    if e.attr("coordinate_transformation_mode") == "tf_crop_and_resize":
        raise Declined("it crops")
    x, is_nearest = e.x, e.attr("mode", "nearest") == "nearest"
    if not is_nearest and not e.dtype(x).is_floating_point():
        raise Declined("it interpolates integers")
    for stretch in stretches(e):
        if stretch.scale == 1 or (stretch.size and stretch.size == e.shape(e.x)[stretch.axis]):
            continue
        length = e.size(e.x, stretch.axis)
        if is_nearest:
            sources = _resized_rows(e, np.arange(length, dtype=np.int32)[None], stretch)[0]
            x = e.op("Gather", x, sources.astype(np.int64), axis=stretch.axis)
        elif length <= _LONGEST_INTERPOLATED:
            weights = _resized_rows(e, np.eye(length, dtype=np.float32), stretch)
            order = [*(it for it in range(e.rank(x)) if it != stretch.axis), stretch.axis]
            x = e.op("MatMul", e.transpose(x, order), e.constant(weights, e.dtype(x)))
            x = e.transpose(x, map(order.index, range(len(order))))
        else:
            raise Declined(f"it interpolates an axis of more than {_LONGEST_INTERPOLATED} elements")
    return x


def _resized_rows(e: Edit, rows: Array, stretch: Stretch) -> Array:
    dropped = ("axes", "keep_aspect_ratio_policy")
    attrs = {name: attr for name, attr in e.node.attributes.items() if name not in dropped}
    target: list[Array | None]
    if stretch.size is None:
        target = [np.array([1, 1, 1, stretch.scale], np.float32)]
    else:
        target = [None, np.array([1, 1, len(rows), stretch.size], np.int64)]
    try:
        inputs = [rows[None, None], None, *target]
        resized: Array = evaluate("Resize", inputs, attrs, _FIRST_OPSET_WITH_ALL_MODES)[0, 0]
    except RunError as error:
        raise Declined(str(error)) from None
    return resized
