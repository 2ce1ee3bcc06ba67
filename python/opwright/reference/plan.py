"""Which nodes run, in what order, and when each value can be let go."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from opwright._core import TensorDesc
from opwright._descs import format_name
from opwright._enums import Format
from opwright._graph import Graph, Node, Value


@dataclass
class Step:
    """A node, read out of its graph once, since a loop body runs many times."""

    node: Node
    op_type: str
    operands: list[Value | list[Value | None] | None]
    attrs: dict[str, Any]
    results: list[Value]
    descs: list[TensorDesc]
    subplans: list[Plan]
    expiring: list[Value] = field(default_factory=list)
    """The values that no later step reads."""

    @classmethod
    def of(cls, node: Node) -> Step:
        results = list(node.outputs)
        return cls(
            node,
            node.op_type,
            list(node.inputs_by_port.values()),
            node._attrs_with_defaults,
            results,
            [value.desc for value in results],
            [],
        )

    @cached_property
    def label(self) -> str:
        return f"{self.op_type} node {self.node.name!r}"

    @cached_property
    def unknown_attrs(self) -> list[str]:
        """Those that are left to a default which only GE knows."""
        prototype = self.node.prototype
        names = [] if prototype is None else prototype._unknown_defaults
        return [name for name in names if name not in self.attrs]

    @cached_property
    def built_in_arguments(self) -> dict[str, Any]:
        """The attrs, and as `formats` the origin format of each fixed input."""
        formats = [
            self._format_name(port) if isinstance(operand, Value) else "ND"
            for port, operand in self.node.inputs_by_port.items()
        ]
        return {**self.attrs, "formats": formats}

    def _format_name(self, port: str) -> str:
        layout = self.node.input_desc(port).origin_format
        return format_name(layout) if isinstance(layout, Format) else "ND"


class Plan:
    """The steps that `outputs` and `targets` depend on, through data or control edges."""

    def __init__(self, graph: Graph, outputs: Sequence[Value], targets: Iterable[Node]) -> None:
        self.inputs = list(graph.inputs)
        self.outputs = list(outputs)
        fed = {value.node for value in self.inputs}
        needed = {*targets, *(value.node for value in outputs)}
        read_later = set(outputs)
        self.steps: list[Step] = []
        for node in reversed(graph.topological_order()):
            if node not in needed or node in fed:
                continue
            step = Step.of(node)
            for subgraph in node.subgraphs.values():
                step.subplans.append(Plan(subgraph, subgraph.outputs, subgraph.targets))
            sources = [value for value in node.inputs if value is not None]
            needed.update(node.control_inputs, (value.node for value in sources))
            step.expiring = list({*sources, *step.results} - read_later)
            read_later.update(sources)
            self.steps.append(step)
        self.steps.reverse()

    def all_steps(self) -> Iterator[Step]:
        """Those of subgraphs too."""
        plans = [self]
        for plan in plans:
            for step in plan.steps:
                plans += step.subplans
                yield step
