"""A row of an adapter's table: how one source op maps onto one GE op."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from opwright._core import did_you_mean
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright.lowering import converters
from opwright.lowering.call import Call
from opwright.lowering.handle import Handle, Inputs
from opwright.lowering.refusal import InvalidNodeError, NotKnownError, RefusalError
from opwright.lowering.signature import Signature

_Converter = Callable[[Any], object]
_CONVERTER_OF_ELEMENT: dict[str, _Converter] = {
    "int": converters.integer,
    "float": converters.floating,
    "bool": converters.boolean,
    "string": converters.string,
    "data_type": converters.dtype,
    "tensor": converters.tensor,
}


class Attr(NamedTuple):
    """A GE attr and its converter. Without one, the attr's type in the prototype decides."""

    name: str
    convert: _Converter | None = None


@dataclass(frozen=True)
class Row:
    """Lowers a source op to one GE op. Inputs count from 1 and outputs from 0.

    With no input table, inputs take the prototype's ports in order, and so do outputs. A dynamic
    input takes the tuple at its index or, if there is none, all inputs from there on. Two source
    attrs need not be in the model: `T`, the dtype of input 1, and `dyn_input_sizes`.
    """

    op_type: str
    inputs: Mapping[int, str] = field(default_factory=dict)
    dynamic_inputs: Mapping[int, str] = field(default_factory=dict)
    outputs: Mapping[int, str] = field(default_factory=dict)
    dynamic_outputs: Mapping[int, str] = field(default_factory=dict)
    attrs: Mapping[str, Attr | str] = field(default_factory=dict)
    """Source attr to GE attr. Other source attrs are ignored."""
    input_to_attr: Mapping[int, Attr | str] = field(default_factory=dict)
    """Constant input to GE attr. It overrides `attrs`."""
    attr_to_input: Mapping[str, str] = field(default_factory=dict)
    """Source attr to the GE input that it feeds when no source input does."""
    fallback_attrs: Mapping[str, object] = field(default_factory=dict)
    """Values for source attrs that the node lacks."""
    fixed_attrs: Mapping[str, object] = field(default_factory=dict)
    """GE attrs to set where GE's default is not what the source means."""
    input_dtypes: Mapping[str, str] = field(default_factory=dict)
    """GE input to the dtype that it is cast to."""
    ignored_inputs: Collection[int] = ()
    """Inputs with no counterpart in GE. Any other that is not mapped is refused."""
    port_format: str | None = None
    """The format of the op's tensors, where the adapter's default is not right."""

    def _check(self, signature: Signature) -> None:
        """Raises `InvalidValueError` unless the row agrees with its op's prototype."""
        for table in fields(self):
            given = getattr(self, table.name)
            if table.default_factory is dict and not isinstance(given, Mapping):
                raise InvalidTypeError(
                    f"expected a dict as a row's `{table.name}`, found {given!r}"
                )
        if faults := list(self._faults(signature)):
            raise InvalidValueError(f"the row for {self.op_type} is wrong: {'; '.join(faults)}")

    def __call__(self, call: Call) -> list[Handle]:
        signature = call._builder.signature(self.op_type)
        inputs = self._linked(call, signature)
        outputs = self._output_ports(signature)
        dynamic = [port for port in outputs if port in signature.dynamic_outputs]
        results = call._builder.add(
            self.op_type,
            inputs,
            self._converted_attrs(call, signature, inputs),
            output_counts=_output_counts(call, dynamic, len(outputs) - len(dynamic)),
            port_format=call.attrs.get("io_format", self.port_format),
        )
        return [handle for port in outputs for handle in results[port]]

    def _input_ports(self, signature: Signature) -> dict[int, str]:
        if self.inputs or self.dynamic_inputs:
            return {**self.inputs, **self.dynamic_inputs}
        in_order = enumerate(signature.inputs, 1)
        return {index: port for index, port in in_order if index not in self.input_to_attr}

    def _output_ports(self, signature: Signature) -> list[str]:
        mapped = {**self.outputs, **self.dynamic_outputs}
        return [mapped[index] for index in sorted(mapped)] or list(signature.outputs)

    def _linked(self, call: Call, signature: Signature) -> dict[str, Handle | list[Handle]]:
        builder = call._builder
        linked: dict[str, Handle | list[Handle]] = {}
        used = {*self.input_to_attr, *self.ignored_inputs}
        for index, port in self._input_ports(signature).items():
            used.add(index)
            if (value := call.input(index)) is None:
                continue
            if port not in signature.dynamic_inputs:
                linked[port] = builder.handle(value)
                continue
            if not isinstance(value, list | tuple):
                value = call.inputs[index - 1 :]
                used.update(range(index, len(call.inputs) + 1))
            linked[port] = [builder.handle(member) for member in value]
        for index, value in enumerate(call.inputs, 1):
            if value is not None and index not in used:
                raise RefusalError(
                    f"{call._input_label(index)} has no place in GE's {self.op_type}"
                )
        source_attrs = {**self.fallback_attrs, **call.attrs}
        for name, port in self.attr_to_input.items():
            if port not in linked and name in source_attrs:
                linked[port] = builder.handle(source_attrs[name])
        for port, dtype in self.input_dtypes.items():
            if isinstance(handle := linked.get(port), Handle):
                linked[port] = handle.cast(np.dtype(dtype))
        return linked

    def _converted_attrs(
        self, call: Call, signature: Signature, inputs: Inputs
    ) -> dict[str, object]:
        source = dict(self.fallback_attrs)
        source["dyn_input_sizes"] = [len(v) for v in inputs.values() if isinstance(v, list)]
        if "T" in self.attrs:
            source["T"] = _own_dtype(call)
        source.update(call.attrs)
        attrs = dict(self.fixed_attrs)

        def convert(target: Attr | str, value: Any, label: str) -> None:
            name, converter = _as_attr(target)
            try:
                attrs[name] = (converter or _converter_for(signature.attrs[name]))(value)
            except RefusalError as refusal:
                raise RefusalError(f"{label}: {refusal}") from refusal

        for name, target in self.attrs.items():
            if source.get(name) is not None:
                convert(target, source[name], f"attr {name}")
        for index, target in self.input_to_attr.items():
            if (value := call.constant(index)) is not None:
                convert(target, value, call._input_label(index))
        return attrs

    def _faults(self, signature: Signature) -> Iterator[str]:
        fixed_inputs = [port for port in signature.inputs if port not in signature.dynamic_inputs]
        fixed_outputs = [p for p in signature.outputs if p not in signature.dynamic_outputs]
        targets = [*self.attrs.values(), *self.input_to_attr.values()]
        attrs = [*self.fixed_attrs, *(_as_attr(target).name for target in targets)]
        inputs = [*self.inputs.values(), *self.attr_to_input.values(), *self.input_dtypes]
        yield from _unknown("input", inputs, fixed_inputs)
        yield from _unknown("dynamic input", self.dynamic_inputs.values(), signature.dynamic_inputs)
        yield from _unknown("output", self.outputs.values(), fixed_outputs)
        yield from _unknown(
            "dynamic output", self.dynamic_outputs.values(), signature.dynamic_outputs
        )
        yield from _unknown("attr", attrs, signature.attrs)
        fed = {*self._input_ports(signature).values(), *self.attr_to_input.values()}
        yield from (f"nothing feeds input {p}" for p in signature.required_inputs if p not in fed)
        yield from (f"nothing sets attr {a}" for a in signature.required_attrs if a not in attrs)
        if min([*self.inputs, *self.dynamic_inputs, *self.input_to_attr], default=1) < 1:
            yield "inputs count from 1"
        indices = sorted([*self.outputs, *self.dynamic_outputs])
        if indices != list(range(len(indices))):
            yield "outputs count from 0, without gaps"


def _converter_for(attr_type: str) -> _Converter:
    """The one that a row gets when it names none."""
    if attr_type == "list_list_int":
        return converters.ints2d
    element = _CONVERTER_OF_ELEMENT.get(attr_type.removeprefix("list_"), converters.by_type)
    return converters.list_of(element) if attr_type.startswith("list_") else element


def _as_attr(target: Attr | str) -> Attr:
    return Attr(target) if isinstance(target, str) else Attr(*target)


def _unknown(kind: str, names: Collection[str], known: Collection[str]) -> Iterator[str]:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known)
            yield f"the prototype has no {kind} {name}" + (f" ({hint})" if hint else "")


def _own_dtype(call: Call) -> object:
    if call.inputs:
        return call.tensor(1).dtype
    if call.declared and call.declared[0] is not None:
        return call.declared[0].data_type
    raise NotKnownError("attr T needs an input or a declared result")


def _output_counts(call: Call, dynamic: list[str], fixed_count: int) -> dict[str, int]:
    if len(dynamic) <= 1:
        return dict.fromkeys(dynamic, call.output_count - fixed_count)
    sizes = converters.ints(call.attrs.get("dyn_output_sizes", []))
    if len(sizes) != len(dynamic):
        raise InvalidNodeError(f"attr dyn_output_sizes must size {len(dynamic)} dynamic outputs")
    return dict(zip(dynamic, sizes, strict=True))
