"""Adding several ops as one edit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from opwright._arrays import data_type_of
from opwright._core.graph import Graph, Node, Value
from opwright._numbers import DType

if TYPE_CHECKING:
    from typing_extensions import Self


class Steps:
    """A context in which to add ops. If it ends in an error, they are removed again."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._added: list[Node] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is not None:
            for node in reversed(self._added):
                node.graph.remove(node)

    def add(self, op_type: str, *inputs: Any, **attrs: object) -> Value:
        """An input that is no `Value` becomes a constant, and a list becomes one of int64."""
        given = [np.array(it, np.int64) if isinstance(it, list | int) else it for it in inputs]
        node = self._graph.add(op_type, given, attrs)
        for operand, source in zip(inputs, node.inputs, strict=True):
            if source is not None and not isinstance(operand, Value):
                self._added.append(source.node)
        self._added.append(node)
        return node.output()

    def cast(self, x: Value, dtype: DType) -> Value:
        return x if x.dtype == dtype else self.add("Cast", x, dst_type=int(data_type_of(dtype)))

    def transpose(self, x: Value, order: list[int]) -> Value:
        return x if order == sorted(order) else self.add("Transpose", x, order)

    def vector(self, items: list[int | Value]) -> list[int | Value] | Value:
        """Integers and scalar values as one input."""
        if all(isinstance(item, int) for item in items):
            return items
        int64 = np.dtype(np.int64)
        return self.add(
            "Pack", *(it if isinstance(it, int) else self.cast(it, int64) for it in items)
        )
