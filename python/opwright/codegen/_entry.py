"""One entry of an op list. It is a graph of one node, written as `opwright convert` writes it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from opwright._core import TensorDesc
from opwright._core.files import op_list
from opwright._descs import UNKNOWN_RANK
from opwright._enums import DataType
from opwright._errors import DiagnosedError, Error
from opwright._graph import Graph, Node
from opwright._prototype_parts import Port
from opwright._registry import Prototype, Registry
from opwright.codegen._cases import Shape, Shapes, value_of
from opwright.codegen._columns import Cell, Column
from opwright.codegen._notes import in_backticks


class NoEntry(Exception):
    """A case that is well put, but that the op does not take."""


class EntryMaker:
    """Of `attrs` and `constants`, it takes those that the op has."""

    def __init__(
        self,
        prototype: Prototype,
        registry: Registry,
        attrs: Mapping[str, object],
        constants: Mapping[str, object],
    ) -> None:
        self._prototype = prototype
        self._registry = registry
        self._attrs = {
            attr.name: value_of(attr.name, attrs[attr.name], attr.type)
            for attr in prototype.attrs
            if attr.name in attrs
        }
        self.constants = {
            port.name: value_of(port.name, constants[port.name], "numbers")
            for port in prototype.inputs
            if port.name in constants
        }
        self.guessed_outputs: dict[str, None] = {}

    def make(self, shapes: Shapes, column: Column) -> str:
        """The entry in JSON."""
        try:
            node = self._node(shapes, column, None)
            outputs = [*self._outputs(node, shapes, column)]
            if outputs != [value.desc for value in node.outputs]:
                node = self._node(shapes, column, outputs)
        except DiagnosedError as error:
            raise NoEntry(error.diagnostics[0].message) from None
        except Error as error:
            # The graph's advice names an argument that this caller does not have.
            raise NoEntry(str(error).replace("with `outputs=`", "by naming their shapes")) from None
        text, remarks = op_list(node.graph, self._registry)
        if not (entries := json.loads(text)):
            raise NoEntry(remarks[0].partition(": ")[2] or "it compiles to no kernel")
        return json.dumps(entries[0])

    def no_shape_for(self, outputs: Iterable[str], sequel: str) -> str:
        names = in_backticks(outputs)
        if self._prototype.shape_rule.startswith("unknown"):
            return f"no rule gives the shape of {names}: {sequel}"
        return (
            f"the shape rule gives no shape for {names}: {sequel}. "
            "If the rule reads the values of an input, give them with --const"
        )

    def _node(self, shapes: Shapes, column: Column, outputs: list[TensorDesc] | None) -> Node:
        graph = Graph("entry", registry=self._registry)
        inputs: dict[str, Any] = {}
        for at, (port, cell) in enumerate(zip(self._prototype.inputs, column, strict=False)):
            if port.name in self.constants:
                values = [graph.constant(self.constants[port.name], cell.dtype, format=cell.format)]
            else:
                descs = (_desc(shape, cell) for shape in shapes.inputs.get(port.name, []))
                values = [graph.input(f"input{at}_{i}", desc) for i, desc in enumerate(descs)]
            inputs[port.name] = values if port.kind == "dynamic" else next(iter(values), None)
        counts = {
            port.name: len(shapes.outputs[port.name])
            for port in self._prototype.outputs
            if port.kind == "dynamic" and port.name in shapes.outputs
        }
        op_type = self._prototype.op_type
        return graph.add(op_type, inputs, self._attrs, outputs=counts or None, output_descs=outputs)

    def _outputs(self, node: Node, shapes: Shapes, column: Column) -> Iterator[TensorDesc]:
        """What the shape rule leaves open comes from the given shapes, and from the column."""
        inferred = (value.desc for value in node.outputs)
        cells = column[len(self._prototype.inputs) :]
        for port, cell in zip(self._prototype.outputs, cells, strict=True):
            count = node.dynamic_output_count(port.name) if port.kind == "dynamic" else 1
            for member, desc in zip(range(count), inferred, strict=False):
                has_dtype = desc.data_type != DataType.DT_UNDEFINED
                known = cell._replace(dtype=DataType(desc.data_type)) if has_dtype else cell
                if desc.shape == UNKNOWN_RANK:
                    yield _desc(self._given_shape(port, member, shapes), known)
                else:
                    yield desc if has_dtype else _desc(Shape(desc.shape, desc.shape_range), known)

    def _given_shape(self, port: Port, member: int, shapes: Shapes) -> Shape:
        # An output with the name of an input is that input.
        given = shapes.outputs.get(port.name) or shapes.inputs.get(port.name, [])
        if member < len(given):
            return given[member]
        if shapes.fallback is None:
            raise NoEntry(self.no_shape_for([port.name], "name it among the shapes"))
        self.guessed_outputs[port.name] = None
        return shapes.fallback


def _desc(shape: Shape, cell: Cell) -> TensorDesc:
    return TensorDesc(shape.dims, cell.dtype, cell.format, shape_range=shape.ranges or None)
