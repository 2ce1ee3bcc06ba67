"""The prototype of a declared op, with its kernels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import cast

from opwright._core.registry import Prototype
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._prototype_parts import Attr, Port, PortKind, Symbol, dtypes_across
from opwright.custom_op._annotations import PortHint
from opwright.custom_op._combinations import DeclaredPort, kernels_of
from opwright.custom_op._descriptor import OpProtoDescriptor
from opwright.custom_op._markers import DTypes, DTypeVar

ONNX_OP = re.compile(r"[\w.-]+::[0-9]+::[\w.-]+")


def prototype_of(
    descriptor: OpProtoDescriptor, hints: Sequence[PortHint], kernels: object, onnx: object
) -> Prototype:
    """A port with no dtypes in its annotation gets those that its kernels list."""
    count = len(descriptor.inputs)
    names = [port.name for port in descriptor.inputs] + [port.name for port in descriptor.outputs]
    declared = [
        DeclaredPort(name, at >= count, cast("PortKind", it.kind.name.lower()), it.dtypes, it.marks)
        for at, (name, it) in enumerate(zip(names, hints, strict=True))
    ]
    variables: dict[str, DTypeVar] = {}

    def collect(variable: DTypeVar) -> None:
        for operand in variable.operands:
            collect(operand)
        if variables.setdefault(variable.name, variable) != variable:
            raise InvalidValueError(f"two different DTypeVars are named `{variable.name}`")

    specs = kernels_of(kernels, declared)
    ports = []
    for at, (name, _, kind, dtypes, _) in enumerate(declared):
        if isinstance(dtypes, DTypeVar):
            collect(dtypes)
            ports.append(Port(name, kind, symbol=dtypes.name))
        else:
            listed = dtypes.members if isinstance(dtypes, DTypes) else dtypes_across(specs, at)
            ports.append(Port(name, kind, listed))

    attrs = [
        Attr(attr.name, attr.type.removeprefix("VT_").lower(), attr.is_required, attr.default)
        for attr in descriptor.attrs
    ]
    symbols = [
        Symbol(name, var.kind, var.dtypes, tuple(operand.name for operand in var.operands))
        for name, var in variables.items()
    ]
    prototype = Prototype(descriptor.op_type, ports[:count], ports[count:], attrs, symbols=symbols)
    return prototype._with(specs, _onnx_ops(onnx))


def _onnx_ops(given: object) -> list[str]:
    keys = [given] if isinstance(given, str) else given
    if not isinstance(keys, list | tuple):
        raise InvalidTypeError(f"expected a list of strings for onnx, found {given!r}")
    for key in keys:
        if not isinstance(key, str) or not ONNX_OP.fullmatch(key):
            raise InvalidValueError(
                f'expected a domain, an opset and an op, as in "ai.onnx::11::Celu", found {key!r}'
            )
    return [*dict.fromkeys(keys)]
