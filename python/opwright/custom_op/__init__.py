"""Declaring an op in Python: the signature is its prototype, and the body its shape rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from opwright._core import Tensor, TensorDesc
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._scope import SCOPE
from opwright.custom_op._descriptor import (
    AttrType,
    InputType,
    OpAttr,
    OpInput,
    OpOutput,
    OpProtoDescriptor,
    OutputType,
)
from opwright.custom_op._kernels import AiCore, AiCpu
from opwright.custom_op._markers import DTypes, DTypeVar, Mark, Named
from opwright.custom_op._prototype import prototype_of
from opwright.custom_op._rule import Declaration
from opwright.custom_op._signature import read_signature

__all__ = [
    "AiCore",
    "AiCpu",
    "AttrType",
    "DTypeVar",
    "DTypes",
    "DataType",
    "InputType",
    "Mark",
    "Named",
    "OpAttr",
    "OpInput",
    "OpOutput",
    "OpProtoDescriptor",
    "OutputType",
    "Tensor",
    "TensorDesc",
    "clear_registered_op_protos",
    "get_registered_op_proto_by_descriptor_key",
    "get_registered_op_proto_by_op_type",
    "get_registered_op_proto_dicts",
    "get_registered_op_protos",
    "register_op",
]

_F = TypeVar("_F", bound=Callable[..., Any])


def register_op(
    *,
    op_type: str,
    mutates_args: Sequence[str] | Sequence[tuple[str, int]] = (),
    kernels: Sequence[AiCore | AiCpu] = (),
    onnx: str | Sequence[str] = (),
) -> Callable[[_F], _F]:
    """Declares an op. Positional parameters are its inputs, and keyword-only ones its attrs.

    `mutates_args` names the inputs that the op changes in place: either in the order of the outputs
    that stand for them, or as `(input name, output index)` pairs.

    `kernels` says which chips run the op, and on which dtypes. `onnx` names the ONNX ops that its
    plugin takes, as in `"ai.onnx::11::Celu"`. GE's own decorator has neither.
    """
    if not isinstance(op_type, str) or not op_type:
        raise InvalidTypeError(f"expected a non-empty string as op_type, found {op_type!r}")
    if op_type.encode(errors="replace").decode() != op_type:
        raise InvalidValueError(f"expected valid Unicode as op_type, found {op_type!r}")

    def decorate(function: _F) -> _F:
        try:
            descriptor, convention = read_signature(op_type, function, mutates_args)
            prototype = prototype_of(descriptor, convention.ports, kernels, onnx)
            descriptor = SCOPE.get().declare(Declaration(descriptor, convention, prototype))
        except (InvalidTypeError, InvalidValueError) as error:
            raise type(error)(f"cannot declare {op_type}: {error}") from error.__cause__
        vars(function)["__ge_op_proto_descriptor__"] = descriptor
        return function

    return decorate


def get_registered_op_protos() -> list[OpProtoDescriptor]:
    """The ops declared in Python, in order of op type."""
    return SCOPE.get().declarations.descriptors()


def get_registered_op_proto_dicts() -> list[dict[str, Any]]:
    """The same as plain data."""
    return [descriptor.to_bridge_dict() for descriptor in get_registered_op_protos()]


def get_registered_op_proto_by_descriptor_key(descriptor_key: str) -> OpProtoDescriptor | None:
    """A key is `module_name:func_name:op_type`."""
    declarations = SCOPE.get().declarations
    return declarations.by_key(descriptor_key) if isinstance(descriptor_key, str) else None


def get_registered_op_proto_by_op_type(op_type: str) -> OpProtoDescriptor | None:
    """`None` for a built-in op too."""
    return SCOPE.get().declarations.by_op_type(op_type) if isinstance(op_type, str) else None


def clear_registered_op_protos() -> None:
    """Forgets every op declared in Python. Registries made earlier keep theirs."""
    SCOPE.get().clear()
