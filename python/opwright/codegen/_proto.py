"""The REG_OP header."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opwright._core.registry import HEADER_ATTR_TYPES
from opwright._descs import REAL_DTYPES
from opwright._enums import DataType
from opwright._prototype_parts import Attr, Port, Subgraph, Symbol
from opwright._registry import Prototype, Registry, resolve
from opwright.codegen._cpp_literals import cpp_literal
from opwright.codegen._dtypes import set_name
from opwright.codegen._escape import cpp_name, cpp_string, cpp_word
from opwright.codegen._files import Files
from opwright.codegen._forms import Folder, Ops, declarable, render
from opwright.codegen._notes import spelled_names


def proto(
    ops: Ops,
    *,
    registry: Registry | None = None,
    templates: Folder | None = None,
    file_name: str | None = None,
) -> Files:
    """A REG_OP header for each op, `<op>_proto.h`, or one for all in `file_name`."""
    views = [HeaderOp(prototype) for prototype in declarable(ops, resolve(registry))]
    return render("proto.h.j2", "_proto.h", views, templates, file_name)


class HeaderPort(NamedTuple):
    name: str
    kind: str
    type: str


class HeaderAttr(NamedTuple):
    name: str
    type: str
    default: str | None


class HeaderSymbol(NamedTuple):
    name: str
    type: str


class HeaderOp:
    def __init__(self, prototype: Prototype) -> None:
        self.prototype = prototype
        self.notes: list[str] = []
        [self.name] = spelled_names("op type", [prototype.op_type], cpp_name, self.notes)
        symbol_names = self._names("dtype symbol", prototype.symbols)
        self._renamed = {
            s.name: new for s, new in zip(prototype.symbols, symbol_names, strict=True)
        }
        self.inputs = [*map(self._port, self._names("input", prototype.inputs), prototype.inputs)]
        self.outputs = [
            *map(self._port, self._names("output", prototype.outputs), prototype.outputs)
        ]
        self.attrs = [*map(_attr, self._names("attr", prototype.attrs), prototype.attrs)]
        slot_names = self._names("subgraph", prototype.subgraphs)
        self.subgraphs = [*map(Subgraph, slot_names, (s.dynamic for s in prototype.subgraphs))]
        self.symbols = [*map(HeaderSymbol, symbol_names, map(self._symbol_type, prototype.symbols))]
        self.notes += (
            f"the output `{port.name}` is written as required: a header has no optional ones"
            for port in prototype.outputs
            if port.kind == "optional"
        )

    def _names(self, noun: str, parts: Sequence[Port | Attr | Subgraph | Symbol]) -> list[str]:
        return spelled_names(noun, [part.name for part in parts], cpp_word, self.notes)

    def _port(self, name: str, port: Port) -> HeaderPort:
        if port.symbol is None:
            return HeaderPort(name, port.kind, _tensor_type(port.dtypes or ()))
        return HeaderPort(name, port.kind, self._reference(port.symbol))

    def _reference(self, symbol: str) -> str:
        return cpp_string(self._renamed.get(symbol, symbol))

    def _symbol_type(self, symbol: Symbol) -> str:
        if symbol.kind == "promote":
            return f"Promote({{{', '.join(map(self._reference, symbol.operands))}}})"
        if symbol.kind == "ordered":
            return f"OrderedTensorTypeList({cpp_literal(symbol.dtypes)})"
        members = _tensor_type(symbol.dtypes)
        # Unlike a port's list this is compiled, and most releases lack the newest dtypes.
        if symbol.dtypes == REAL_DTYPES:
            members = "TensorType::ALL()"
            self.notes.append(f"the dtype symbol `{symbol.name}` is narrowed from any dtype to ALL")
        return f"ListTensorType({members})" if symbol.kind == "list" else members


def _tensor_type(dtypes: Sequence[DataType]) -> str:
    name = set_name(dtypes)
    return f"TensorType::{name}()" if name else f"TensorType({cpp_literal(dtypes)})"


def _attr(name: str, attr: Attr) -> HeaderAttr:
    type_name = HEADER_ATTR_TYPES[attr.type]
    if attr.required:
        return HeaderAttr(name, type_name, None)
    is_object = attr.type in ("tensor", "named_attrs")
    return HeaderAttr(name, type_name, f"{type_name}()" if is_object else cpp_literal(attr.default))
