"""Sampling at computed positions, and choosing among boxes."""

import itertools
import math

import numpy as np

from opwright.reference.kernel import Array, arithmetic
from opwright.reference.kernels.axes import along
from opwright.reference.kernels.resize import cubic_weights, interpolate


def _brought_inside(at: Array, size: int, padding_mode: str, align_corners: bool) -> Array:
    if padding_mode == "zeros":
        return at
    if padding_mode == "reflection":
        low, width = (0.0, max(size - 1, 1)) if align_corners else (-0.5, size)
        at = low + width - abs((at - low) % (2 * width) - width)
    return np.asarray(np.clip(at, 0, size - 1))


def _neighbours(
    grid: Array, size: int, mode: str, padding_mode: str, align_corners: bool
) -> list[tuple[Array, Array]]:
    """The indices and weights to read along one axis, for grid values between -1 and 1."""
    at = (grid + 1) / 2 * (size - 1) if align_corners else ((grid + 1) * size - 1) / 2
    if mode == "bicubic":
        taps = [np.floor(at) + offset for offset in range(-1, 3)]
        weights = [cubic_weights(abs(tap - at), -0.75) for tap in taps]
        taps = [_brought_inside(tap, size, padding_mode, align_corners) for tap in taps]
    else:
        at = _brought_inside(at, size, padding_mode, align_corners)
        taps = [np.rint(at)] if mode == "nearest" else [np.floor(at), np.floor(at) + 1]
        weights = [np.ones_like(at) if mode == "nearest" else 1 - abs(tap - at) for tap in taps]
    return [
        (tap.astype(np.int64).clip(0, size - 1), weight * ((tap >= 0) & (tap < size)))
        for tap, weight in zip(taps, weights, strict=True)
    ]


@arithmetic("GridSampler2D")
def sample_grid(
    x: Array, grid: Array, *, interpolation_mode: str, padding_mode: str, align_corners: bool
) -> Array:
    """The grid holds the width coordinate first."""
    rows, columns = (
        _neighbours(grid[..., part], size, interpolation_mode, padding_mode, align_corners)
        for part, size in zip((1, 0), x.shape[2:], strict=True)
    )
    images = along(np.arange(len(x)), 0, 3)
    y = sum(
        x[images, :, row, column] * (row_weight * column_weight)[..., None]
        for (row, row_weight), (column, column_weight) in itertools.product(rows, columns)
    )
    return np.moveaxis(np.asarray(y), -1, 1)


@arithmetic("ROIAlign")
def roi_align(
    features: Array,
    rois: Array,
    rois_n: Array | None,
    *,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sample_num: int,
    roi_end_mode: int,
    pool_mode: str,
) -> Array:
    """End mode 0 scales the corners as they are, 1 adds a pixel first, 2 takes half off after."""
    corners = (rois[:, -4:] + (roi_end_mode == 1)) * spatial_scale - (roi_end_mode > 1) / 2
    images = rois[:, 0] if rois_n is None else rois_n
    y = np.zeros((len(rois), features.shape[1], pooled_height, pooled_width), features.dtype)
    for index, (left, top, right, bottom) in enumerate(corners):
        if roi_end_mode > 1 and sample_num <= 0 and min(right - left, bottom - top) <= 0:
            # A box with no area has no samples, and gives zeros.
            continue
        patch = features[int(images[index])]
        for axis, start, end, bins in (
            (2, left, right, pooled_width),
            (1, top, bottom, pooled_height),
        ):
            extent = end - start if roi_end_mode > 1 else max(end - start, 1)
            count = bins * (sample_num if sample_num > 0 else math.ceil(extent / bins))
            at = start + (np.arange(count) + 0.5) * extent / count
            inside = (at >= -1) & (at <= patch.shape[axis])
            patch = interpolate(patch, axis, at) * along(inside, axis, 3)
        samples = patch.reshape(
            len(patch), pooled_height, -1, pooled_width, patch.shape[2] // pooled_width
        )
        y[index] = samples.max((2, 4)) if pool_mode == "max" else samples.mean((2, 4))
    return y


def _survivors(low: Array, high: Array, ranked: Array, limit: int, threshold: float) -> list[int]:
    areas = (high - low).prod(1)
    kept: list[int] = []
    while ranked.size and len(kept) < limit:
        best, rest = ranked[0], ranked[1:]
        kept.append(best)
        sides = np.minimum(high[best], high[rest]) - np.maximum(low[best], low[rest])
        overlap = sides.clip(0).prod(1)
        ranked = rest[~(overlap / (areas[best] + areas[rest] - overlap) > threshold)]
    return kept


@arithmetic("NonMaxSuppressionV6")
def non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: Array | None,
    iou_threshold: Array | None,
    score_threshold: Array | None,
    *,
    center_point_box: int,
) -> Array:
    """A row of batch, class and box for each box that is kept."""
    first, second = boxes[..., :2], boxes[..., 2:]
    if center_point_box:
        first, second = first - second / 2, first + second / 2
    low, high = np.minimum(first, second), np.maximum(first, second)
    limit = 0 if max_output_size is None else max_output_size.item()
    threshold = 0 if iou_threshold is None else iou_threshold.item()
    rows = []
    for batch, kind in np.ndindex(scores.shape[:2]):
        ranked = (-scores[batch, kind]).argsort(kind="stable")
        if score_threshold is not None:
            ranked = ranked[scores[batch, kind, ranked] > score_threshold.item()]
        kept = _survivors(low[batch], high[batch], ranked, limit, threshold)
        rows += [(batch, kind, box) for box in kept]
    return np.array(rows, np.int32).reshape(-1, 3)
