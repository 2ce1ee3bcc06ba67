"""GE's enums, made from the core's tables. `_enums.pyi` spells out their members."""

import sys
from enum import IntEnum
from typing import NoReturn

from opwright._core import DATA_TYPES, DT_MAX, FORMATS
from opwright._errors import InvalidValueError


class _GeEnum(IntEnum):
    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InvalidValueError(f"{value!r} is not the number of a known {cls.__name__}")


_MEMBERS = [*(row[:2] for row in DATA_TYPES), ("DT_MAX", DT_MAX)]
DataType = _GeEnum("DataType", _MEMBERS, module="opwright")
DataType.__doc__ = "An element type, with GE's name and number."
Format = _GeEnum("Format", FORMATS, module="opwright")
Format.__doc__ = "A tensor layout, with GE's name and number."

DATA_TYPE_OF_NUMBER = {member.value: member for member in DataType}
FORMAT_OF_NUMBER = {member.value: member for member in Format}


def is_numpy_dtype(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return False
    is_scalar_type = isinstance(value, type) and issubclass(value, numpy.generic)
    return is_scalar_type or isinstance(value, numpy.dtype)
