"""Ops that have no row: ports come from a prototype or from the node, and attrs are copied."""

from __future__ import annotations

from dataclasses import dataclass

from opwright.lowering import converters
from opwright.lowering.call import Call
from opwright.lowering.handle import Handle
from opwright.lowering.refusal import InvalidNodeError, RefusalError
from opwright.lowering.row import Attr, Row


@dataclass(frozen=True)
class Custom:
    """Lowers a node to the GE type `op_type`, with every attr under its own name.

    A registered prototype names the ports and types the attrs. Without one, the node's attrs
    `input_names` (or `pure_input_names`) and `output_names` do.
    """

    op_type: str

    def __call__(self, call: Call) -> list[Handle]:
        if self.op_type in call._builder.registry:
            return self._row(call)(call)
        input_names = self._port_names(call, "pure_input_names", "input_names")
        output_names = self._port_names(call, "output_names")
        if len(call.inputs) > len(input_names) or call.output_count > len(output_names):
            raise InvalidNodeError("it has more inputs or outputs than it has names for them")
        inputs = {
            name: call.handle(value)
            for name, value in zip(input_names, call.inputs, strict=False)
            if value is not None
        }
        attrs = {name: _copied(name, v) for name, v in call.attrs.items() if v is not None}
        return call._builder.add_undeclared(self.op_type, inputs, attrs, output_names)

    def _row(self, call: Call) -> Row:
        signature = call._builder.signature(self.op_type)
        attrs: dict[str, Attr | str] = {
            name: name if name in signature.attrs else Attr(name, converters.by_type)
            for name in call.attrs
        }
        return Row(self.op_type, attrs=attrs)

    def _port_names(self, call: Call, *attr_names: str) -> list[str]:
        for attr_name in attr_names:
            if attr_name in call.attrs:
                return converters.list_of(converters.string)(call.attrs[attr_name])
        raise RefusalError(f"neither a prototype nor an attr {attr_names[-1]} names its ports")


def _copied(name: str, value: object) -> object:
    try:
        return converters.by_type(value)
    except RefusalError as refusal:
        raise RefusalError(f"attr {name}: {refusal}") from refusal
