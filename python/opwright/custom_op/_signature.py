"""From a function's signature to its descriptor."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from inspect import Parameter
from itertools import chain, count
from types import GenericAlias, SimpleNamespace
from typing import Any, NamedTuple, cast, get_type_hints

from opwright._errors import InvalidTypeError, InvalidValueError
from opwright.custom_op._annotations import (
    PortHint,
    attr_hint,
    check_default,
    input_hint,
    output_hints,
)
from opwright.custom_op._descriptor import (
    InputType,
    OpAttr,
    OpInput,
    OpOutput,
    OpProtoDescriptor,
    OutputType,
)


class Convention(NamedTuple):
    """What calling the function takes beyond its descriptor."""

    classes: dict[str, type]
    """The class of the descs or elements that each parameter annotates, in their order."""
    returns_tuple: bool
    ports: list[PortHint]
    """The inputs, and then the outputs."""


def read_signature(
    op_type: str, function: Callable[..., Any], mutates_args: object
) -> tuple[OpProtoDescriptor, Convention]:
    if not inspect.isfunction(function) or inspect.iscoroutinefunction(function):
        raise InvalidTypeError(f"expected a plain function to decorate, found {function!r}")
    try:
        signature = inspect.signature(function)
    except NameError as error:
        # From Python 3.14, annotations are evaluated only now.
        raise InvalidTypeError(f"cannot resolve an annotation: {error}") from error

    inputs: list[OpInput] = []
    attrs: list[OpAttr] = []
    classes: dict[str, type] = {}
    input_hints: list[PortHint] = []
    for name, parameter in signature.parameters.items():
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            raise InvalidTypeError(
                f"`{parameter.replace(annotation=Parameter.empty)}` has no meaning in a prototype: "
                "name each parameter, with List[TensorDesc] for any number of inputs"
            )
        if parameter.kind is Parameter.KEYWORD_ONLY:
            attr, classes[name] = _attr(function, parameter, len(attrs))
            attrs.append(attr)
        else:
            hint = _input(function, parameter)
            inputs.append(OpInput(hint.name or name, len(inputs), hint.kind, hint.dtypes))
            classes[name] = hint.desc_class
            input_hints.append(hint)

    _require_distinct("inputs", [port.name for port in inputs])
    _require_distinct("attrs", [attr.name for attr in attrs])

    returned = _resolved(function, signature.return_annotation, "the return value")
    hints, returns_tuple = output_hints(returned)
    input_names = [port.name for port in inputs]
    names = _output_names(hints, input_names, _mutations(mutates_args, input_names, len(hints)))
    outputs = [
        OpOutput(name, index, OutputType(hint.kind is InputType.DYNAMIC), hint.dtypes)
        for index, (name, hint) in enumerate(zip(names, hints, strict=True))
    ]
    module_name, func_name = function.__module__, function.__qualname__
    key = f"{module_name}:{func_name}:{op_type}"
    descriptor = OpProtoDescriptor(
        key, op_type, module_name, func_name, (*inputs,), (*attrs,), (*outputs,), function
    )
    return descriptor, Convention(classes, returns_tuple, input_hints + hints)


def _input(function: Callable[..., Any], parameter: Parameter) -> PortHint:
    place = f"the input `{parameter.name}`"
    hint = input_hint(_resolved(function, parameter.annotation, place), place)
    if parameter.default is not Parameter.empty:
        raise InvalidTypeError(
            f"{place} can have no default: Optional[TensorDesc] alone lets it be left out"
        )
    return hint


def _attr(function: Callable[..., Any], parameter: Parameter, index: int) -> tuple[OpAttr, type]:
    place = f"the attr `{parameter.name}`"
    hint = attr_hint(_resolved(function, parameter.annotation, place), place)
    required = parameter.default is Parameter.empty
    if not required:
        check_default(parameter.default, hint, place)
    default = None if required else parameter.default
    name = hint.name or parameter.name
    return OpAttr(name, index, hint.type_name, required, default), hint.element


def _require_distinct(nouns: str, names: Sequence[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1:
            raise InvalidValueError(f"two {nouns} are named `{name}`: each needs its own name")


def _resolved(function: Callable[..., Any], annotation: object, place: str) -> object:
    """One annotation at a time, so that a failure has a place."""
    if annotation is Parameter.empty:
        raise InvalidTypeError(
            f"{place} needs an annotation, such as TensorDesc for an input or output, "
            "or int for an attr"
        )
    holder = SimpleNamespace(__annotations__={"only": annotation})
    names = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        # Separate locals stop `List["TensorDesc"]` from keeping the class of another module.
        hint = get_type_hints(holder, names, {}, include_extras=True)["only"]
    except Exception as error:
        raise InvalidTypeError(
            f"cannot resolve the annotation {annotation!r} of {place} "
            f"among the module's global names: {error}"
        ) from error
    if type(hint) is GenericAlias:
        # Python 3.10 leaves the text in `list["TensorDesc"]` as it is.
        members = (
            _resolved(function, it, place) if isinstance(it, str | GenericAlias) else it
            for it in hint.__args__
        )
        return GenericAlias(cast(type, hint.__origin__), tuple(members))
    return hint


def _mutations(mutates_args: object, inputs: Sequence[str], output_count: int) -> dict[int, str]:
    """The input that each in-place output stands for."""
    bound: dict[int, str] = {}
    for name, index in _mutation_pairs(mutates_args):
        if not 0 <= index < output_count:
            raise InvalidValueError(
                f"mutates_args binds `{name}` to output {index}, "
                f"but the return annotation has {output_count} in all, numbered from 0"
            )
        if name not in inputs:
            known = ", ".join(inputs) or "none"
            raise InvalidValueError(f"mutates_args names `{name}`, but the inputs are: {known}")
        if index in bound or name in bound.values():
            repeated = f"output {index}" if index in bound else f"the input `{name}`"
            raise InvalidValueError(f"mutates_args binds {repeated} twice: once is allowed")
        bound[index] = name
    return bound


def _mutation_pairs(mutates_args: object) -> list[tuple[str, int]]:
    def is_pair(item: object) -> bool:
        if not isinstance(item, list | tuple) or len(item) != 2:
            return False
        return isinstance(item[0], str) and type(item[1]) is int

    if isinstance(mutates_args, list | tuple):
        if all(isinstance(item, str) for item in mutates_args):
            return [(name, index) for index, name in enumerate(mutates_args)]
        if all(map(is_pair, mutates_args)):
            return [(name, index) for name, index in mutates_args]
    raise InvalidTypeError(
        "expected mutates_args to be a list or tuple that holds only input names "
        f"or only (input name, output index) pairs, found {mutates_args!r}"
    )


def _output_names(
    hints: Sequence[PortHint], inputs: Sequence[str], bound: dict[int, str]
) -> list[str]:
    names = dict(bound)
    for index, hint in enumerate(hints):
        if hint.name is None or hint.name == names.get(index):
            continue
        if index in bound:
            raise InvalidValueError(
                f"output {index} is in mutates_args, so its name is `{bound[index]}`, "
                f"not `{hint.name}`"
            )
        if hint.name in names.values():
            raise InvalidValueError(f"two outputs are named `{hint.name}`: each needs its own name")
        names[index] = hint.name
    for index in range(len(hints)):
        candidates = (
            f"output{index}{suffix}" for suffix in chain([""], map("_{}".format, count(1)))
        )
        taken = {*inputs, *names.values()}
        names.setdefault(index, next(name for name in candidates if name not in taken))
    return [names[index] for index in range(len(hints))]
