"""float16's limits, its rounding on a chip, and the size of an error."""

from __future__ import annotations

import math

import numpy as np
import onnx

from opwright._numbers import Array
from opwright._precision.kernels import Value
from opwright._runtime import Session

LARGEST = 65504.0
OVERFLOWS_FROM = 65520.0
SMALLEST_NORMAL = 2.0**-14
ZERO_UP_TO = 2.0**-25

# onnxruntime uses the processor's own conversion, and NumPy mostly does not.
_ROUND_TRIP = """<ir_version: 8, opset_import: ["" : 13]>
round_trip (float[] x) => (float[] y) { half = Cast <to = 10> (x)  y = Cast <to = 1> (half) }"""


def is_float32(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.float32 and value.size > 0


def peak(array: Array) -> float:
    """The largest magnitude. It is NaN if any element is."""
    return max(-float(array.min()), float(array.max()))


class Float16:
    """Rounds float32 arrays to the values that float16 has."""

    def __init__(self, *, saturates: bool) -> None:
        self.saturates = saturates
        model = onnx.parser.parse_model(_ROUND_TRIP)
        self._round_trip = Session(model.SerializeToString(), threads=1)

    def constant(self, array: Array) -> Array:
        """atc converts constants on the host, which has infinity whatever the chip does."""
        rounded: Array = self._round_trip.run({"x": array})[0]
        return rounded

    def result(self, array: Array) -> Array:
        rounded = self.constant(array)
        if self.saturates and not math.isfinite(peak(rounded)):
            return np.nan_to_num(rounded, copy=False, nan=0.0, posinf=LARGEST, neginf=-LARGEST)
        return rounded


def as_hf32(array: Array) -> Array:
    """Rounded to 11 of float32's 23 mantissa bits."""
    bits = array.view(np.uint32)
    return np.asarray((bits + np.uint32(1 << 11)) >> np.uint32(12) << np.uint32(12)).view(
        np.float32
    )


def error_of(found: Value, expected: Value) -> float:
    """The length of the difference as a share of the length of `expected`, both as vectors.

    So that one wrong element cannot hide among millions, it is at least a tenth of the largest
    difference over the largest magnitude. For integers, it is the share of them that differ.
    """
    if not isinstance(expected, np.ndarray):
        if len(found or ()) != len(expected or ()):
            return math.inf
        return max(map(error_of, found or (), expected or ()), default=0.0)
    if found.shape != expected.shape:
        return math.inf
    if expected.size == 0:
        return 0.0
    if expected.dtype.kind != "f":
        return float(np.count_nonzero(found != expected)) / expected.size
    found, expected = found.ravel(), expected.ravel()
    largest = peak(expected)
    with np.errstate(all="ignore"):
        if expected.dtype != np.float32 or not 1e-10 < largest < 1e10:
            # What float32 itself cannot compute is left out, and an infinity must only be the same.
            finite = np.isfinite(expected)
            if np.any((found != expected) & np.isinf(expected)):
                return math.inf
            found, expected = (it[finite].astype(np.float64) for it in (found, expected))
            largest = peak(expected) if expected.size else 0.0
        if largest == 0:
            return math.inf if found.any() else 0.0
        difference = found - expected
        overall = math.sqrt(float(difference @ difference) / float(expected @ expected))
        return max(overall, peak(difference) / largest / 10) if overall >= 0 else math.inf
