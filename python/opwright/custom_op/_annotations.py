"""What one annotation means: a port, or an attr with the defaults that fit it."""

from __future__ import annotations

from contextlib import suppress
from inspect import formatannotation
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from opwright._core import Tensor, TensorDesc, as_data_type
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright.custom_op import _ge
from opwright.custom_op._descriptor import AttrType, InputType
from opwright.custom_op._markers import DTypes, DTypeVar, Mark, Named

# By the element's class and the depth of lists around it.
_ATTR_TYPES: dict[tuple[type, int], str] = {
    (int, 0): AttrType.INT,
    (float, 0): AttrType.FLOAT,
    (bool, 0): AttrType.BOOL,
    (str, 0): AttrType.STRING,
    (DataType, 0): AttrType.DATA_TYPE,
    (Tensor, 0): AttrType.TENSOR,
    (_ge.Tensor, 0): AttrType.TENSOR,
    (int, 1): AttrType.LIST_INT,
    (float, 1): AttrType.LIST_FLOAT,
    (bool, 1): AttrType.LIST_BOOL,
    (str, 1): AttrType.LIST_STRING,
    (DataType, 1): AttrType.LIST_DATA_TYPE,
    (int, 2): AttrType.LIST_LIST_INT,
}


class PortHint(NamedTuple):
    kind: InputType
    desc_class: type
    dtypes: DTypes | DTypeVar | None
    name: str | None
    marks: frozenset[Mark]


class AttrHint(NamedTuple):
    type_name: str
    element: type
    depth: int
    name: str | None


def input_hint(annotation: object, place: str) -> PortHint:
    hint = _port_hint(annotation, place)
    if hint is None:
        accepted = "TensorDesc, Optional[TensorDesc] or List[TensorDesc]"
        raise _refusal(place, f"{accepted} (an attr goes after `*`)", annotation)
    return hint


def output_hints(annotation: object) -> tuple[list[PortHint], bool]:
    """The outputs, and whether the function returns them in a tuple."""
    bare, markers = _unwrapped(annotation)
    if bare is NoneType:
        return [], False
    in_tuple = get_origin(bare) is tuple and bool(get_args(bare)) and not markers
    hints = []
    for index, item in enumerate(get_args(bare) if in_tuple else [annotation]):
        hint = _port_hint(item, f"output {index}")
        # GE's own decorator has no optional outputs, and no way to name one either.
        if hint is None or (hint.kind is InputType.OPTIONAL and hint.name is None):
            accepted = "None, TensorDesc, List[TensorDesc] or a fixed-length Tuple of the last two"
            accepted += " (an optional output needs a Named)" if hint else ""
            raise _refusal("the return value", accepted, annotation)
        hints.append(hint)
    return hints, in_tuple


def attr_hint(annotation: object, place: str) -> AttrHint:
    (element, markers), depth = _unwrapped(annotation), 0
    while (item := _item_of(element)) is not None:
        element, depth = _unwrapped(item)[0], depth + 1
    type_name = _ATTR_TYPES.get((element, depth)) if isinstance(element, type) else None
    if type_name is None or any(isinstance(it, DTypes | DTypeVar | Mark) for it in markers):
        accepted = "int, float, bool, str, DataType, a List of those, List[List[int]] or Tensor"
        raise _refusal(place, accepted, annotation)
    names = [marker.name for marker in markers if isinstance(marker, Named)]
    if len(names) > 1:
        raise InvalidTypeError(f"{place} may have one Named")
    return AttrHint(type_name, element, depth, names[0] if names else None)


def check_default(value: object, hint: AttrHint, place: str) -> None:
    """The type must be the very one annotated, as in GE."""
    if hint.type_name == AttrType.TENSOR:
        raise InvalidTypeError(f"{place} is a Tensor, which can have no default: remove it")
    expected = list if hint.depth else hint.element
    if type(value) is not expected:
        raise InvalidTypeError(
            f"expected exactly {expected.__name__} in the default of {place}, "
            f"found the {type(value).__name__} {value!r}"
        )
    if isinstance(value, DataType) and value.name == "DT_MAX":
        raise InvalidTypeError(f"expected a real DataType in the default of {place}, found DT_MAX")
    for item in value if isinstance(value, list) else ():
        check_default(item, hint._replace(depth=hint.depth - 1), place)


def _port_hint(annotation: object, place: str) -> PortHint | None:
    outer, markers = _unwrapped(annotation)
    members = [member for member in get_args(outer) if member is not NoneType]
    if get_origin(outer) in (Union, UnionType) and len(members) == 1:
        kind, inner = InputType.OPTIONAL, members[0]
    elif (item := _item_of(outer)) is not None:
        kind, inner = InputType.DYNAMIC, item
    else:
        kind, inner = InputType.REQUIRED, outer
    desc_class, inner_markers = _unwrapped(inner)
    if desc_class is not TensorDesc and desc_class is not _ge.TensorDesc:
        return None

    markers += inner_markers
    constraints = [marker for marker in markers if isinstance(marker, DTypes | DTypeVar)]
    if loose := [marker for marker in markers if isinstance(marker, DataType | str)]:
        constraints.append(DTypes(*loose))
    names = [marker.name for marker in markers if isinstance(marker, Named)]
    if len(constraints) > 1 or len(names) > 1:
        raise InvalidTypeError(f"{place} may have one DTypes or DTypeVar, and one Named")
    dtypes = constraints[0] if constraints else None
    if isinstance(dtypes, DTypeVar) and dtypes.per_member and kind is not InputType.DYNAMIC:
        raise InvalidTypeError(f"{place} must be a List to name {dtypes.name}, which is per member")
    marks = frozenset(marker for marker in markers if isinstance(marker, Mark))
    return PortHint(kind, desc_class, dtypes, names[0] if names else None, marks)


def _unwrapped(annotation: object) -> tuple[Any, list[object]]:
    """The type without `Annotated`, and our markers on it. Other metadata is for other tools."""
    if get_origin(annotation) is not Annotated:
        return annotation, []
    bare, *metadata = get_args(annotation)
    return bare, [item for item in metadata if _is_marker(item)]


def _is_marker(item: object) -> bool:
    if isinstance(item, str):
        with suppress(InvalidValueError):
            return as_data_type(item) is not None
    return isinstance(item, DTypes | DTypeVar | Mark | Named | DataType)


def _item_of(annotation: object) -> object | None:
    arguments = get_args(annotation)
    return arguments[0] if get_origin(annotation) is list and len(arguments) == 1 else None


def _refusal(place: str, accepted: str, annotation: object) -> InvalidTypeError:
    return InvalidTypeError(f"annotate {place} as {accepted}, not {formatannotation(annotation)}")
