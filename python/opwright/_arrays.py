"""Tensors from arrays and numbers, and back: all that the core needs NumPy for.

This module is imported only once an array or a literal is at hand, or an array is asked for.
"""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import Any

import ml_dtypes  # noqa: F401 (It teaches NumPy the names of bfloat16 and the narrow types.)
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from opwright._core import DATA_TYPES, Tensor, TensorDesc, as_data_type
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._numbers import as_array, held_in, kind_of

_NUMPY_SPELLINGS = {
    "float8_e8m0": "float8_e8m0fnu",
    "float6_e3m2": "float6_e3m2fn",
    "float6_e2m3": "float6_e2m3fn",
    "float4_e2m1": "float4_e2m1fn",
}
_OUR_SPELLINGS = {theirs: ours for ours, theirs in _NUMPY_SPELLINGS.items()}
_NAMES = {number: name for _, number, name, _ in DATA_TYPES}
_BITS = {number: bits for _, number, _, bits in DATA_TYPES}


@cache
def numpy_dtype(data_type: int) -> np.dtype[Any]:
    name = _NAMES.get(data_type, f"dtype {data_type}")
    try:
        return np.dtype(_NUMPY_SPELLINGS.get(name, name))
    except TypeError:
        raise InvalidTypeError(f"NumPy has no dtype for {name}") from None


@cache
def data_type_of(dtype: DTypeLike) -> DataType:
    name = np.dtype(dtype).name
    try:
        return DataType(as_data_type(_OUR_SPELLINGS.get(name, name)))
    except InvalidValueError:
        raise InvalidTypeError(f"GE has no dtype for NumPy's {name}") from None


def to_tensor(value: ArrayLike) -> Tensor:
    array = as_array(value)
    data_type = data_type_of(array.dtype)
    data = np.ascontiguousarray(array, numpy_dtype(data_type)).reshape(-1).view(np.uint8)
    if (bits := _BITS[data_type]) < 8:
        planes = np.unpackbits(data[:, None], axis=1, count=bits, bitorder="little")
        data = np.packbits(planes, bitorder="little")
    return Tensor.from_bytes(TensorDesc(array.shape, data_type), data.data)


def to_array(tensor: Tensor) -> NDArray[Any]:
    desc = tensor.desc
    dtype, bits, count = numpy_dtype(desc.data_type), _BITS[desc.data_type], math.prod(desc.shape)
    data = np.asarray(tensor)
    if min(desc.shape, default=0) < 0 or data.size != (count * bits + 7) // 8:
        raise InvalidValueError(f"{data.size} bytes do not make a tensor of {desc}")
    if bits < 8:
        planes = np.unpackbits(data, count=count * bits, bitorder="little").reshape(count, bits)
        data = np.packbits(planes, axis=1, bitorder="little").reshape(count)
    return data.view(dtype).reshape(desc.shape)


def literal_as(value: Any, data_type: int) -> Tensor:
    if isinstance(value, Tensor):
        return value if value.desc.data_type == data_type else _cast(to_array(value), data_type)
    # 0.0 and -0.0 would be one key.
    if type(value) is int or (type(value) is float and value):
        return _number(value, data_type)
    return _cast(_numeric(value), data_type)


def literal_by_kind(value: Any, for_ints: int, for_floats: int) -> Tensor:
    array = _numeric(value)
    # An empty list is most often a shape or a list of axes.
    if array.dtype.kind in "iu" or array.size == 0:
        limits = np.iinfo(np.int32)
        is_large = array.size and (array.min() < limits.min or array.max() > limits.max)
        widen = is_large and for_ints == DataType.DT_INT32
        return _cast(array, DataType.DT_INT64 if widen else for_ints)
    if array.dtype == np.float64:
        return _cast(array, for_floats)
    return _cast(array, DataType.DT_COMPLEX64) if array.dtype == complex else to_tensor(array)


@lru_cache(maxsize=256, typed=True)
def _number(value: float, data_type: int) -> Tensor:
    return _cast(_numeric(value), data_type)


def _numeric(value: Any) -> NDArray[Any]:
    array = as_array(value)
    if kind_of(array.dtype) is None:
        raise InvalidTypeError("a constant holds only numbers; to join Values, use ow.ops.Pack")
    return array


def _cast(array: NDArray[Any], data_type: int) -> Tensor:
    return to_tensor(held_in(numpy_dtype(data_type), array))
