"""From a declared op to the program of its shape rule."""

from __future__ import annotations

from collections.abc import Sequence

from opwright._enums import DataType
from opwright._prototype_parts import Port
from opwright._registry import Prototype
from opwright.codegen._trace.program import (
    BOOL,
    DESC,
    DTYPE,
    FLOAT,
    INT,
    STR,
    ListOf,
    Maybe,
    Parameter,
    Program,
    Scalar,
    Type,
    Untraceable,
)
from opwright.codegen._trace.scope import Variables
from opwright.codegen._trace.statements import Tracer
from opwright.custom_op import _ge
from opwright.custom_op._rule import Declaration

_INTEGER_DTYPES = frozenset(
    DataType[f"DT_{sign}INT{bits}"] for sign in ("", "U") for bits in (8, 16, 32, 64)
)
_PORT_TYPES: dict[str, Type] = {"required": DESC, "optional": Maybe(DESC), "dynamic": ListOf(DESC)}
_ATTR_TYPES = {"int": INT, "float": FLOAT, "bool": BOOL, "string": STR, "data_type": DTYPE}


def parameters_of(prototype: Prototype, variables: Variables) -> list[Parameter]:
    """One for each input, and then for each attr."""
    inputs = (
        Parameter(variables.new(port.name, _PORT_TYPES[port.kind]), "input", at)
        for at, port in enumerate(prototype.inputs)
    )
    attrs = (
        Parameter(variables.new(attr.name, _attr_type(attr.type)), "attr", at)
        for at, attr in enumerate(prototype.attrs)
    )
    return [*inputs, *attrs]


def trace(
    declaration: Declaration, prototype: Prototype, items: Sequence[Scalar | None]
) -> Program:
    """`items` has the `item_type` of each input. Raises `Untraceable`."""
    if _attrs_of(declaration.prototype) != _attrs_of(prototype):
        raise Untraceable("was written for other attrs")
    classes = declaration.classes
    try:
        tracer = Tracer(declaration.descriptor.infer_func, _ge.TensorDesc in classes.values())
        parameters = parameters_of(prototype, tracer.variables)
        for name, given in zip(classes, parameters, strict=True):
            tracer.scope.adopt(name, given.variable)
        for at, port in enumerate(prototype.inputs):
            if item := items[at]:
                value = tracer.variables.new(f"{port.name}_value", Maybe(ListOf(item, "tuple")))
                tracer.constants[parameters[at].variable] = value
                parameters.append(Parameter(value, "constant", at))
        outputs = [_PORT_TYPES[port.kind] for port in prototype.outputs]
        return Program.of(parameters, tracer.rule(outputs, declaration.returns_tuple))
    except RecursionError:
        raise Untraceable("is nested too deeply") from None


def _attrs_of(prototype: Prototype) -> list[tuple[str, str]]:
    return [(attr.name, attr.type) for attr in prototype.attrs]


def _attr_type(name: str) -> Type:
    item = name.removeprefix("list_")
    return _ATTR_TYPES[name] if item == name else ListOf(_attr_type(item))


def item_type(port: Port, dtypes: set[DataType]) -> Scalar | None:
    """Of the port's value, if C++ can read it."""
    if port.kind == "dynamic":
        return None
    return INT if dtypes <= _INTEGER_DTYPES else FLOAT if dtypes == {DataType.DT_FLOAT} else None
