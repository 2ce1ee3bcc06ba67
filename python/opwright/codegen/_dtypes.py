"""Names for dtypes and for lists of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from opwright._core import as_data_type
from opwright._core.registry import DTYPE_SETS
from opwright._descs import DTYPE_NAMES, REAL_DTYPES
from opwright._enums import DataType
from opwright._errors import InvalidValueError
from opwright.codegen._forms import as_list

# Spelled out, a short list says more than its name.
_SET_NAMES = {frozenset(members): name for name, members in DTYPE_SETS.items() if len(members) > 4}


def set_name(dtypes: Iterable[DataType]) -> str | None:
    """The set of GE's that holds exactly these, such as `NumberType`."""
    return _SET_NAMES.get(frozenset(dtypes))


def is_open(dtypes: Sequence[DataType] | None) -> bool:
    """Whether a list, or the lack of one, rules nothing out."""
    return not dtypes or set(dtypes) == set(REAL_DTYPES)


def real_dtype(name: str | int) -> DataType:
    dtype = as_data_type(name)
    if dtype not in REAL_DTYPES:
        raise InvalidValueError(f"no tensor has the dtype {name!r}")
    return DataType(dtype)


def real_dtypes(names: str | int | Iterable[str | int]) -> list[DataType]:
    return [real_dtype(name) for name in as_list(names)]


def in_words(dtypes: Iterable[DataType]) -> str:
    return ", ".join(DTYPE_NAMES[dtype] for dtype in dtypes)
