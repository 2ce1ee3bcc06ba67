"""Fourier transforms of a fixed length, as products with their basis."""

from __future__ import annotations

import numpy as np
import onnx_ir as ir

from opwright._numbers import Array
from opwright.repair.edit import Declined, Edit

FOURIER = ("DFT", "STFT")
# The basis grows with the square of the length.
_LONGEST = 4096


def _basis(length: int, *, onesided: bool, inverse: bool = False) -> Array:
    """[bin, part of the bin, part of the sample, sample], where a part is real or imaginary."""
    if not 0 < length <= _LONGEST:
        raise Declined(f"its length is not from 1 to {_LONGEST}")
    bins = np.arange(length // 2 + 1 if onesided else length)
    angles = 2 * np.pi * (np.outer(bins, np.arange(length)) % length) / length
    cos, sin = np.cos(angles).round(15), np.sin(angles).round(15) * (1 if inverse else -1)
    basis: Array = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1, 3)
    return basis / length if inverse else basis


def stft(e: Edit) -> ir.Value:
    window, x = e.optional(2), e.x
    weights = e.array(window) if window else np.ones(e.ints(e.input(3))[0])
    x = e.along("Unsqueeze", x, [1]) if e.rank(x) == 2 else e.transpose(x, [0, 2, 1])
    basis = _basis(len(weights), onesided=e.attr("onesided", 1))[:, :, : e.size(x, 1)] * weights
    filters = e.constant(basis.reshape(-1, *basis.shape[2:]), e.dtype(x))
    frames = e.op("Conv", x, filters, kernel_shape=[len(weights)], strides=e.ints(e.input(1)))
    return e.op("Reshape", e.transpose(frames, [0, 2, 1]), [0, 0, len(basis), 2])


def dft(e: Edit) -> ir.Value:
    rank, given = e.rank(e.x), e.optional(2)
    axis = (e.ints(given)[0] if given else e.attr("axis", -2 if e.opset >= 20 else 1)) % rank
    inverse, onesided = e.attr("inverse", 0), e.attr("onesided", 0)
    samples, parts = e.size(e.x, axis), e.size(e.x, -1)
    is_unfolded = inverse and onesided
    usual = 2 * (samples - 1) if is_unfolded else samples
    length = e.ints(e.input(1))[0] if e.optional(1) else usual
    basis = _basis(length, onesided=onesided and not inverse, inverse=inverse)
    if is_unfolded:
        # Each bin also stands for its mirror image, and the result is real.
        bins = np.arange(length)
        basis = basis[:, :1] * np.where(2 * bins % length == 0, 1, 2) * (2 * bins <= length)
    basis = np.pad(basis, [(0, 0)] * 3 + [(0, max(samples - length, 0))])[:, :, :parts, :samples]
    matrix = e.constant(basis.transpose(3, 2, 0, 1).reshape(samples * parts, -1), e.dtype(e.x))
    order = [*(it for it in range(rank - 1) if it != axis), axis, rank - 1]
    kept = [0] * (rank - 2)
    rows = e.op("Reshape", e.transpose(e.x, order), [*kept, samples * parts])
    y = e.op("Reshape", e.op("MatMul", rows, matrix), [*kept, *basis.shape[:2]])
    return e.transpose(y, map(order.index, range(rank)))
