"""What the kernels need to know of NumPy's dtypes, those of ml_dtypes included."""

import numpy as np

from opwright._numbers import DType, kind_of
from opwright.reference.kernel import Array


def widened(x: Array) -> Array:
    return x.astype(np.float32) if x.itemsize < 4 and kind_of(x.dtype) == "float" else x


def lowest(dtype: DType) -> float:
    """What no element is less than."""
    return -np.inf if kind_of(dtype) == "float" else _integer_limits(dtype)[0]


def highest(dtype: DType) -> float:
    """What no element is greater than."""
    return np.inf if kind_of(dtype) == "float" else _integer_limits(dtype)[1]


def _integer_limits(dtype: DType) -> tuple[int, int]:
    return (False, True) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
