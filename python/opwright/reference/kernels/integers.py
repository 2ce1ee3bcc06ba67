"""Exact arithmetic for the integer kernels whose steps are no integers of their dtype.

A float64 holds only 53 bits, so these steps use Python's integers, which have no limit.
"""

import numpy as np

from opwright._numbers import DType
from opwright.reference.kernel import Array


def is_integral(*operands: Array) -> bool:
    return all(operand.dtype.kind in "iu" for operand in operands)


def unbounded(x: Array) -> Array:
    """The elements as Python's integers, with a last dim of 1: NumPy would unwrap a scalar."""
    return x.astype(object)[..., None]


def wrapped(x: Array, dtype: DType) -> Array:
    """The way back from `unbounded`. It wraps around, as arithmetic in `dtype` does."""
    return np.asarray((x % 2**64).astype(np.uint64)[..., 0].astype(dtype))


def truncated_quotient(dividend: Array, divisor: Array | int) -> Array:
    """Divides unbounded integers, rounding toward zero. A divisor of 0 gives 0, as in NumPy."""
    by = np.atleast_1d(np.asarray(divisor, object))
    size = abs(dividend) // np.where(by == 0, 1, abs(by))
    return np.asarray(size * np.sign(dividend) * np.sign(by))


def scaled_sum(x: Array, factor: float, y: Array, dtype: DType) -> Array:
    """`x + factor * y`, rounded toward zero."""
    numerator, denominator = factor.as_integer_ratio()
    total = unbounded(x) * denominator + unbounded(y) * numerator
    return wrapped(truncated_quotient(total, denominator), dtype)
