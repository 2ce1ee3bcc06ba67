"""Affine quantisation whose arithmetic does not depend on the chip."""

import numpy as np

from opwright._arrays import numpy_dtype
from opwright._numbers import DType
from opwright.reference.kernel import Array, arithmetic
from opwright.reference.kernels.axes import along

_ROUNDINGS = {"round": np.rint, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}
_TORCH_TYPES = {"torch.qint8": np.int8, "torch.quint8": np.uint8, "torch.qint32": np.int32}


def _saturate(x: Array, dtype: DType) -> Array:
    limits = np.iinfo(dtype)
    return np.asarray(np.clip(x.astype(np.float64), limits.min, limits.max).astype(dtype))


def _on_axis(parameter: Array | float | None, axis: int, x: Array) -> Array:
    values = np.asarray(0 if parameter is None else parameter, np.float32)
    return along(values, axis, x.ndim) if values.ndim == 1 and x.ndim else values


@arithmetic("Quantize")
def quantize(x: Array, scales: Array, zero_points: Array | None, *, dtype: str, axis: int) -> Array:
    """The zero point is added before rounding."""
    y = np.rint(x / _on_axis(scales, axis, x) + _on_axis(zero_points, axis, x))
    return _saturate(y, np.dtype(_TORCH_TYPES[dtype]))


@arithmetic("AscendQuant AscendQuantV2")
def scale_and_round(
    x: Array,
    scale: Array | float,
    offset: Array | float | None,
    *,
    sqrt_mode: bool,
    round_mode: str,
    dst_type: int,
    axis: int = -1,
) -> Array:
    y = x * _on_axis(scale, axis, x) ** (1 + sqrt_mode) + _on_axis(offset, axis, x)
    return _saturate(_ROUNDINGS[round_mode.lower()](y), numpy_dtype(dst_type))


@arithmetic("AscendAntiQuant AscendAntiQuantV2")
def shift_and_scale(
    x: Array, scale: Array | float, offset: Array | float | None, *, sqrt_mode: bool
) -> Array:
    return np.asarray((x + _on_axis(offset, -1, x)) * _on_axis(scale, -1, x) ** (1 + sqrt_mode))
