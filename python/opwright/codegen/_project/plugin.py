"""The ONNX plugin, which turns a node of a model into the op."""

from __future__ import annotations

from typing import NamedTuple

from opwright._registry import Prototype
from opwright.codegen._escape import cpp_string

_OPSETS = range(8, 19)
"""Those that atc has plugins for."""
_ATTR_TYPES = {
    "int": ("int64_t", "INT"),
    "data_type": ("int64_t", "INT"),
    "bool": ("bool", "INT"),
    "float": ("float", "FLOAT"),
    "string": ("ge::AscendString", "STRING"),
    "list_int": ("std::vector<int64_t>", "INTS"),
    "list_data_type": ("std::vector<int64_t>", "INTS"),
    "list_bool": ("std::vector<bool>", "INTS"),
    "list_float": ("std::vector<float>", "FLOATS"),
}


class DynamicPort(NamedTuple):
    side: str
    name: str
    position: int
    others: int
    """How many of the node's tensors on that side belong to other ports."""


class Plugin:
    def __init__(self, prototype: Prototype) -> None:
        self.keys = prototype.onnx_ops or [f"ai.onnx::{n}::{prototype.op_type}" for n in _OPSETS]
        self.gaps: list[str] = []
        """What is left to the user."""
        self.copies: list[str] = []
        self.dynamic: list[DynamicPort] = []
        for attr in prototype.attrs:
            if attr.type not in _ATTR_TYPES:
                self.gaps.append(f"ONNX has no {attr.type} attrs, as `{attr.name}` is")
                continue
            cpp, onnx = _ATTR_TYPES[attr.type]
            required = "true" if attr.required else "false"
            self.copies.append(
                f"attrs.Copy<{cpp}>({cpp_string(attr.name)}, OnnxAttrs::{onnx}, {required})"
            )
        for side, ports in (("input", prototype.inputs), ("output", prototype.outputs)):
            loose = [at for at, port in enumerate(ports) if port.kind != "required"]
            if not any(port.kind == "dynamic" for port in ports):
                continue
            # GE can add the members of an output only at the end.
            if len(loose) > 1 or (side == "output" and loose != [len(ports) - 1]):
                self.gaps.append(f"the number of a node's {side}s does not say which is which")
            else:
                self.dynamic.append(
                    DynamicPort(side, ports[loose[0]].name, loose[0], len(ports) - 1)
                )
