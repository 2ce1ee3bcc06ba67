"""How the parts of a desc are spelled."""

from opwright._core import DATA_TYPES
from opwright._enums import DataType, Format

UNKNOWN_RANK = (-2,)

DTYPE_NAMES = {DataType(number): name for _, number, name, _ in DATA_TYPES}
"""The usual name of each dtype, such as `float32`."""

REAL_DTYPES = tuple(dtype for dtype in DataType if dtype.name not in ("DT_UNDEFINED", "DT_MAX"))
"""Those that a tensor can have, which a dtype symbol with no list stands for."""


def format_name(format: Format) -> str:
    return format.name.removeprefix("FORMAT_")
