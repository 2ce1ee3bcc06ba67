"""Converters from a framework's attr values and constants to GE's attr values.

A converter takes a plain Python value, or an array, and raises `RefusalError` for what it cannot
express.
"""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from opwright._core import as_data_type
from opwright._enums import DataType
from opwright._errors import Error
from opwright.lowering.refusal import RefusalError

__all__ = [
    "boolean",
    "by_type",
    "dtype",
    "dtype_number",
    "enum",
    "first_int",
    "flattened_ints",
    "floating",
    "floats",
    "four_ints",
    "integer",
    "ints",
    "ints2d",
    "joined_ints",
    "list_of",
    "named",
    "negated",
    "nhwc_ints",
    "pair",
    "spatial_ints",
    "string",
    "tensor",
]

_T = TypeVar("_T")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _unexpected(value: object, expected: str) -> RefusalError:
    return RefusalError(f"expected {expected}, found {reprlib.repr(value)}")


def _scalar(value: Any, kinds: tuple[type, ...], expected: str) -> Any:
    plain = _plain(value)
    if isinstance(value, np.ndarray) and value.size == 1:
        plain = value.item()
    if not isinstance(plain, kinds):
        raise _unexpected(plain, expected)
    return plain


def integer(value: Any) -> int:
    return int(_scalar(value, (int,), "an integer"))


def floating(value: Any) -> float:
    return float(_scalar(value, (int, float), "a number"))


def boolean(value: Any) -> bool:
    return bool(_scalar(value, (int,), "a bool"))


def negated(value: Any) -> bool:
    return not boolean(value)


def string(value: Any) -> str:
    return str(_scalar(value, (str,), "a string"))


def list_of(convert: Callable[[Any], _T]) -> Callable[[Any], list[_T]]:
    """Converts element by element. A lone value gives a list of one."""

    def convert_each(value: Any) -> list[_T]:
        plain = _plain(value)
        return [convert(item) for item in (plain if isinstance(plain, list | tuple) else [plain])]

    return convert_each


ints = list_of(integer)
floats = list_of(floating)


def ints2d(value: Any) -> list[list[int]]:
    rows = _plain(value)
    if not isinstance(rows, list | tuple) or not all(isinstance(r, list | tuple) for r in rows):
        raise _unexpected(rows, "a list of integer lists")
    return [ints(row) for row in rows]


def flattened_ints(value: Any) -> list[int]:
    return [item for row in ints2d(value) for item in row]


def pair(value: Any) -> list[int]:
    """`n` gives `[n, n]`, and a list stays as it is."""
    items = ints(value)
    return items * 2 if len(items) == 1 else items


def four_ints(value: Any) -> list[int]:
    """Pads to four entries with leading ones: `[h, w]` gives `[1, 1, h, w]`."""
    items = ints(value)
    return [1] * (4 - len(items)) + items


def spatial_ints(value: Any) -> list[int]:
    """Puts N and C before a pair: `n` gives `[1, 1, n, n]`."""
    return [1, 1, *pair(value)]


def nhwc_ints(value: Any) -> list[int]:
    """Reorders four entries from NCHW to NHWC."""
    items = ints(value)
    if len(items) != 4:
        raise _unexpected(items, "four integers")
    n, c, h, w = items
    return [n, h, w, c]


def joined_ints(value: Any) -> str:
    return ",".join(map(str, ints(value)))


def first_int(value: Any) -> int:
    items = ints(value)
    if not items:
        raise _unexpected(items, "at least one integer")
    return items[0]


def enum(table: Mapping[Any, _T]) -> Callable[[Any], _T]:
    """Looks a string or an integer up, and refuses one that `table` lacks."""

    def look_up(value: Any) -> _T:
        key = _scalar(value, (str, int), "a string or an integer")
        if key not in table:
            raise _unexpected(key, "one of " + ", ".join(map(repr, table)))
        return table[key]

    return look_up


def named(names: Mapping[int, str]) -> Callable[[Any], str]:
    """Lets a string pass, and turns an integer into its name."""
    name_of = enum(names)
    return lambda value: value if isinstance(value, str) else name_of(value)


def dtype(value: Any) -> DataType:
    """From a GE dtype, its name or a NumPy dtype. Type numbers differ by framework: use `enum`."""
    if isinstance(value, DataType | str | np.dtype | type):
        try:
            return DataType(as_data_type(value))
        except Error as error:
            raise RefusalError(str(error)) from error
    raise _unexpected(value, "a dtype")


def dtype_number(value: Any) -> int:
    return int(dtype(value))


def tensor(value: Any) -> NDArray[Any]:
    """An array as it is. Python's floats give float32, its integers and an empty list int64."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    try:
        array = np.array(value)
    except ValueError as error:
        raise _unexpected(value, "rows of equal length") from error
    if array.dtype.kind not in "bifU":
        raise _unexpected(value, "numbers or strings")
    if array.dtype.kind == "f":
        return array.astype(np.float32 if array.size else np.int64)
    return array


def by_type(value: Any) -> object:
    """For an attr that no prototype declares: any value that GE can hold, as it is."""
    if isinstance(value, bool | int | float | str | bytes | np.ndarray):
        return value
    if isinstance(value, np.dtype):
        return dtype(value)
    if not isinstance(value, Sequence):
        raise _unexpected(value, "a number, string, dtype or tensor, or a list of them")
    if value and isinstance(value[0], list | tuple):
        return ints2d(value)
    items = [by_type(item) for item in value]
    if len(set(map(type, items))) > 1:
        return floats(items)
    return items
