"""Holds actual arrays against the descs that inference gave them."""

from opwright._arrays import numpy_dtype
from opwright._core import TensorDesc
from opwright._descs import UNKNOWN_RANK
from opwright._enums import DataType
from opwright._errors import InvalidValueError
from opwright._numbers import DType
from opwright.reference.kernel import Array


def dtype_of(desc: TensorDesc) -> DType | None:
    return None if desc.data_type == DataType.DT_UNDEFINED else numpy_dtype(desc.data_type)


def require_fit(array: Array, desc: TensorDesc, label: str) -> None:
    """Raises unless `array` has the dtype, rank, dims and ranges that `desc` states."""
    dtype = dtype_of(desc)
    if (dtype is not None and array.dtype != dtype) or not _has_shape(array, desc):
        raise InvalidValueError(
            f"{label} is {array.dtype}{list(array.shape)}, but the graph says {desc}"
        )


def _has_shape(array: Array, desc: TensorDesc) -> bool:
    dims = desc.origin_shape
    if dims in (array.shape, UNKNOWN_RANK):
        return True
    if len(dims) != array.ndim:
        return False
    has_ranges = desc.shape == dims and desc.shape_range
    ranges = desc.shape_range if has_ranges else [(0, -1)] * len(dims)
    return all(
        size == dim if dim >= 0 else size >= low and (size <= high or high < 0)
        for size, dim, (low, high) in zip(array.shape, dims, ranges, strict=True)
    )
