"""Integer operands, and where a layout keeps its axes."""

import numpy as np
from numpy.typing import ArrayLike

from opwright.reference.kernel import Array, Formats, Ints

_IMAGE_LAYOUTS = {"NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC"}


def ints(values: ArrayLike) -> tuple[int, ...]:
    """A scalar, list or tensor of integers, flattened."""
    return tuple(map(int, np.ravel(values)))


def layout_of(formats: Formats, position: int, default: str) -> str:
    """The axis letters of an input. Its format outranks an attr such as `data_format`."""
    return formats[position] if formats[position] in _IMAGE_LAYOUTS else default


def channel_axis(x: Array, layout: str) -> int:
    return 1 if layout.startswith("NC") and x.ndim > 1 else x.ndim - 1


def along(vector: Array, axis: int, rank: int) -> Array:
    """Shapes a vector so that it broadcasts along one axis of a tensor."""
    return vector.reshape(-1, *[1] * (rank - 1 - axis % rank))


def spatial(values: Ints, layout: str) -> list[int]:
    """The depth, height and width entries of a per-axis attr, which may hold only those."""
    letters = [letter for letter in "DHW" if letter in layout]
    if len(values) == len(layout):
        return [values[layout.index(letter)] for letter in letters]
    return list(values) * len(letters) if len(values) == 1 else list(values)


def _channels_first_order(layout: str) -> list[int]:
    return [layout.index(letter) for letter in "NCDHW" if letter in layout]


def to_channels_first(x: Array, layout: str) -> Array:
    return np.transpose(x, _channels_first_order(layout))


def from_channels_first(x: Array, layout: str) -> Array:
    return np.transpose(x, np.argsort(_channels_first_order(layout)))
