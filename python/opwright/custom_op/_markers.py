"""What `typing.Annotated` can add to a port or an attr."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Literal

from opwright._core import as_data_type
from opwright._core.registry import DTYPE_SETS
from opwright._descs import REAL_DTYPES
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError

if TYPE_CHECKING:
    from opwright._core import _DataTypeLike


@dataclass(frozen=True, init=False)
class DTypes:
    """The dtypes that a port takes: single ones, or GE's sets such as `"NumberType"`."""

    members: tuple[DataType, ...]

    def __init__(self, *dtypes: _DataTypeLike) -> None:
        if not dtypes:
            raise InvalidValueError("DTypes needs at least one dtype")
        numbers = {number for dtype in dtypes for number in _numbers(dtype)}
        if unreal := numbers.difference(REAL_DTYPES):
            raise InvalidValueError(f"no tensor has the dtype numbered {min(unreal)}")
        object.__setattr__(self, "members", tuple(map(DataType, sorted(numbers))))


@dataclass(frozen=True, init=False)
class DTypeVar:
    """A dtype that the ports naming it share: one of `dtypes`, or any if none is given.

    If no input names it, the attr of the same name gives its value. With `per_member`, it holds a
    dtype for each member of a dynamic port.
    """

    name: str
    kind: Literal["one", "list", "promote"]
    dtypes: tuple[DataType, ...]
    operands: tuple[DTypeVar, ...]

    def __init__(self, name: str, *dtypes: _DataTypeLike, per_member: bool = False) -> None:
        members = DTypes(*dtypes).members if dtypes else REAL_DTYPES
        kind = "list" if per_member else "one"
        vars(self).update(name=_checked_name(name), kind=kind, dtypes=members, operands=())

    @classmethod
    def promote(cls, name: str, *operands: DTypeVar) -> DTypeVar:
        """The dtype to which GE promotes two or more others, from left to right."""
        if len(operands) < 2 or not all(isinstance(operand, cls) for operand in operands):
            raise InvalidTypeError(f"{name} must promote two or more DTypeVars")
        promoted = cls(name)
        vars(promoted).update(kind="promote", dtypes=(), operands=operands)
        return promoted

    @property
    def per_member(self) -> bool:
        return self.kind == "list" or any(operand.per_member for operand in self.operands)


@dataclass(frozen=True)
class Named:
    """The name of an output, or that of an input or attr which no parameter can have."""

    name: str

    def __post_init__(self) -> None:
        _checked_name(self.name)


class Mark(Enum):
    """What an OpDef can say of a port besides its dtypes. Each value is the call that says it."""

    AUTO_CONTIGUOUS = "AutoContiguous()"
    IGNORE_CONTIGUOUS = "IgnoreContiguous()"
    VALUE_REQUIRED = "ValueDepend(REQUIRED)"
    VALUE_DEPEND = "ValueDepend(OPTIONAL)"
    SCALAR = "Scalar()"
    SCALAR_LIST = "ScalarList()"
    SHAPE_FROM_KERNEL = "OutputShapeDependOnCompute()"


def _numbers(dtype: _DataTypeLike) -> list[int]:
    # To GE, FLOAT is the set of three floats, and only `float` or `DT_FLOAT` the single one.
    named_set = DTYPE_SETS.get(dtype) if isinstance(dtype, str) else None
    return named_set or [as_data_type(dtype)]


def _checked_name(name: str) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InvalidValueError(f"expected an identifier as a name, found {name!r}")
    return name
