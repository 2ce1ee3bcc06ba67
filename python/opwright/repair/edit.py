"""Replacing one node with others. Nothing changes in the graph until the edit is committed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from opwright._numbers import Array
from opwright.repair.facts import Dim, Facts, values_of
from opwright.repair.schemas import InvalidNodeError, infer
from opwright.repair.storage import graphs_of

Operand = ir.Value | Array | np.generic | list[int] | float | None
"""A list is an int64 constant. A number takes the dtype of the op's last tensor input."""
Results = ir.Value | Sequence[ir.Value | None]
Rewrite = Callable[["Edit"], Results]
"""Gives what takes the place of the node's outputs, or raises `Declined`."""

END = 2**63 - 1


class Declined(Exception):
    """There is no exact equivalent. The message says why."""


class Names:
    """Makes up names that no node or tensor of the model has."""

    def __init__(self, model: ir.Model) -> None:
        graphs = graphs_of(model)
        self._counts = {it.name: 0 for graph in graphs for it in (*graph, *values_of(graph))}

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self._counts:
            self._counts[wish] += 1
            name = f"{wish}_{self._counts[wish]}"
        self._counts[name] = 0
        return name


def label(node: ir.Node) -> str:
    """As diagnostics name it."""
    return node.name or next((it.name for it in node.outputs if it.name), node.op_type)


def is_used(value: ir.Value) -> bool:
    return bool(value.uses()) or value.is_graph_output()


def nested_nodes(node: ir.Node) -> list[ir.Node]:
    attrs = (it for it in node.attributes.values() if it.type == ir.AttributeType.GRAPH)
    return [inner for attr in attrs if not attr.is_ref() for inner in attr.as_graph().all_nodes()]


def _disconnect(node: ir.Node) -> list[ir.Value]:
    """Gives what it read."""
    read: list[ir.Value] = []
    for reader in (node, *nested_nodes(node)):
        read += filter(None, reader.inputs)
        reader.resize_inputs(0)
    return read


def remove(node: ir.Node) -> None:
    """Also removes the nodes and initializers that only it needed."""
    doomed = [node]
    while doomed:
        if (graph := (node := doomed.pop()).graph) is None:
            continue
        graph.remove(node)
        for value in _disconnect(node):
            if (producer := value.producer()) and not any(map(is_used, producer.outputs)):
                doomed.append(producer)
            elif value.is_initializer() and not is_used(value) and not value.is_graph_input():
                assert value.graph is not None
                del value.graph.initializers[value.name or ""]


class Edit:
    def __init__(self, node: ir.Node, opset: int, facts: Facts, names: Names) -> None:
        self.node, self.opset, self.facts, self.names = node, opset, facts, names
        self.nodes: list[ir.Node] = []
        self.constants: list[ir.Value] = []
        self.heir: ir.Node | None = None
        """The node that takes the old one's name. By default it is that of the first result."""
        self.marks: dict[str, object] = {}
        """For the `meta` of each new node, which also inherits that of the old one."""
        self._results: list[tuple[ir.Value, ir.Value]] = []

    # The node that is being replaced.

    def optional(self, at: int) -> ir.Value | None:
        return self.node.inputs[at] if at < len(self.node.inputs) else None

    def input(self, at: int) -> ir.Value:
        if (value := self.optional(at)) is None:
            raise Declined(f"it lacks input {at}")
        return value

    @property
    def x(self) -> ir.Value:
        return self.input(0)

    @property
    def y(self) -> ir.Value:
        return self.node.outputs[0]

    def attr(self, name: str, default: Any = None) -> Any:
        value = self.node.attributes[name].value if name in self.node.attributes else default
        return list(value) if isinstance(value, tuple) else value

    def needs(self, name: str) -> Any:
        if name not in self.node.attributes:
            raise Declined(f"it lacks the attr `{name}`")
        return self.attr(name)

    def wants(self, output: int) -> bool:
        return output < len(self.node.outputs) and is_used(self.node.outputs[output])

    def allow_only(self, inputs: Iterable[int], **defaults: Any) -> None:
        """Declines other inputs than these, and these attrs unless they have these values."""
        for at in {at for at, it in enumerate(self.node.inputs) if it} - {*inputs}:
            raise Declined(f"it has input {at}")
        for name, default in defaults.items():
            if self.attr(name, default) != default:
                raise Declined(f"it has the attr `{name}`")

    # What is known. Each of these declines if it is not.

    def dtype(self, value: ir.Value) -> ir.DataType:
        if (dtype := self.facts[value].dtype) is None:
            raise Declined(f"the dtype of `{value.name}` is not known")
        return dtype

    def shape(self, value: ir.Value) -> tuple[Dim, ...]:
        if (shape := self.facts[value].shape) is None:
            raise Declined(f"the rank of `{value.name}` is not known")
        return shape

    def rank(self, value: ir.Value) -> int:
        return len(self.shape(value))

    def size(self, value: ir.Value, axis: int) -> int:
        if not -self.rank(value) <= axis < self.rank(value):
            raise Declined(f"`{value.name}` has no dim {axis}")
        if not isinstance(size := self.shape(value)[axis], int):
            raise Declined(f"dim {axis} of `{value.name}` is not fixed: try --input_shape")
        return size

    def sizes(self, value: ir.Value, first: int = 0) -> list[int]:
        return [self.size(value, axis) for axis in range(first, self.rank(value))]

    def array(self, value: ir.Value) -> Array:
        if (array := self.facts.constant(value)) is None:
            raise Declined(f"`{value.name}` is not a constant")
        return array

    def ints(self, value: ir.Value) -> list[int]:
        return [int(it) for it in self.array(value).flat]

    # New nodes.

    def constant(self, data: Any, dtype: ir.DataType | None = None) -> ir.Value:
        name = self.names.fresh(f"{label(self.node)}/constant")
        tensor = ir.Tensor(np.array(data, dtype.numpy() if dtype else None, order="C"), name=name)
        self.constants.append(ir.Value(name=name, const_value=tensor))
        return self.constants[-1]

    def ops(self, count: int, op_type: str, *operands: Operand, **attrs: Any) -> list[ir.Value]:
        """Adds a node with `count` outputs. An attr that is `None` is left out."""
        tensors = [it for it in operands if isinstance(it, ir.Value)]

        def as_value(operand: Operand) -> ir.Value | None:
            if operand is None or isinstance(operand, ir.Value):
                return operand
            if isinstance(operand, np.ndarray | np.generic):
                return self.constant(operand)
            is_list = isinstance(operand, list)
            return self.constant(operand, ir.DataType.INT64 if is_list else self.dtype(tensors[-1]))

        inputs = [as_value(operand) for operand in operands]
        while inputs and inputs[-1] is None:
            inputs.pop()
        given = {name: value for name, value in attrs.items() if value is not None}
        self.adopt(node := ir.node(op_type, inputs, given, num_outputs=count))
        return list(node.outputs)

    def op(self, op_type: str, *operands: Operand, **attrs: Any) -> ir.Value:
        return self.ops(1, op_type, *operands, **attrs)[0]

    def again(self, *operands: Operand, **changes: Any) -> list[ir.Value]:
        """The same op with changed attrs, on the same inputs unless others are given."""
        node = self.node
        attrs = {**node.attributes, **changes}
        return self.ops(len(node.outputs), node.op_type, *(operands or node.inputs), **attrs)

    def adopt(self, node: ir.Node) -> None:
        self.nodes.append(node)
        node.name = self.names.fresh(f"{label(self.node)}/{node.name or node.op_type}")
        for at, value in enumerate(node.outputs):
            value.name = self.names.fresh(f"{node.name}_output_{at}")
        try:
            inferred = infer(node, self.opset, self.facts)
        except InvalidNodeError as error:
            raise Declined(str(error)) from None
        for value, fact in zip(node.outputs, inferred, strict=True):
            self.facts.learn(value, fact)

    # Ops that are written differently from one opset to another, or that are often idle.

    def cast(self, x: ir.Value, dtype: ir.DataType) -> ir.Value:
        return x if self.facts[x].dtype == dtype else self.op("Cast", x, to=int(dtype))

    def scale(self, x: ir.Value, factor: float) -> ir.Value:
        return x if factor == 1 else self.op("Mul", x, factor)

    def add(self, x: ir.Value, *terms: ir.Value | None) -> ir.Value:
        for term in filter(None, terms):
            x = self.op("Add", x, term)
        return x

    def transpose(self, x: ir.Value, perm: Iterable[int]) -> ir.Value:
        perm = list(perm)
        return x if perm == sorted(perm) else self.op("Transpose", x, perm=perm)

    def along(self, op_type: str, x: ir.Value, axes: list[int], **attrs: Any) -> ir.Value:
        """A Squeeze, an Unsqueeze or a reduction."""
        first_with_input = 13 if op_type in ("Squeeze", "Unsqueeze", "ReduceSum") else 18
        if self.opset >= first_with_input:
            return self.op(op_type, x, axes or None, **attrs)
        return self.op(op_type, x, axes=axes or None, **attrs)

    def slice(self, x: ir.Value, axis: int, start: int, end: int, step: int = 1) -> ir.Value:
        return self.op("Slice", x, [start], [end], [axis], [step])

    def split(self, x: ir.Value, axis: int, sizes: list[int]) -> list[ir.Value]:
        if self.opset >= 13:
            return self.ops(len(sizes), "Split", x, sizes, axis=axis)
        return self.ops(len(sizes), "Split", x, split=sizes, axis=axis)

    def dim(self, x: ir.Value, axis: int) -> ir.Value:
        """As a tensor of one element."""
        shape = self.facts[x].shape
        if shape and isinstance(shape[axis], int):
            return self.constant([shape[axis]], ir.DataType.INT64)
        return self.op("Gather", self.op("Shape", x), [axis])

    def dims(self, x: ir.Value) -> ir.Value:
        sizes = self.facts[x].sizes
        return self.op("Shape", x) if sizes is None else self.constant(sizes, ir.DataType.INT64)

    def positions(self, x: ir.Value, axis: int) -> ir.Value:
        """0, 1, 2 and so on, one for each place along the axis."""
        shape = self.facts[x].shape
        if shape and isinstance(size := shape[axis], int):
            return self.constant(np.arange(size, dtype=np.int64))
        return self.op("Range", 0, self.op("Gather", self.op("Shape", x), np.int64(axis)), 1)

    # The end of an edit.

    def draft(self, rewrite: Rewrite) -> None:
        """Leaves nothing behind if the rewrite declines."""
        try:
            self.propose(rewrite(self))
        except Declined:
            self.abandon()
            raise

    def propose(self, results: Results) -> None:
        listed = [results] if isinstance(results, ir.Value) else list(results)
        own = {value for node in self.nodes for value in node.outputs}
        for at, old in enumerate(self.node.outputs):
            new = listed[at] if at < len(listed) else None
            if new is None and is_used(old):
                raise Declined(f"its output {at} is used")
            if new is not None and old.name:
                # A value has one name, so each result must be a new value of its own.
                self._results.append((old, new if new in own else self.op("Identity", new)))
                own.discard(new)

    def abandon(self) -> None:
        for node in self.nodes:
            _disconnect(node)
        self.nodes, self.constants, self._results = [], [], []

    def commit(self) -> None:
        """The results take the names of the outputs."""
        node, graph = self.node, self.node.graph
        if graph is None:
            return self.abandon()
        graph.insert_before(node, self.nodes)
        for constant in self.constants:
            if constant.uses():
                graph.register_initializer(constant)
        for old, new in self._results:
            self.facts.hand_over(old, new)
            new.name, new.type, new.shape = old.name, old.type, old.shape
            new.doc_string = old.doc_string
            new.metadata_props.update(old.metadata_props)
            old.replace_all_uses_with(new, replace_graph_outputs=True)
        heir = self.heir or (self._results[0][1].producer() if self._results else None)
        if heir:
            heir.name, heir.doc_string = node.name, node.doc_string
            heir.metadata_props.update(node.metadata_props)
        remove(node)
        for new_node in reversed(self.nodes):
            new_node.meta.update({**node.meta, **self.marks})
            if new_node is not heir and not any(map(is_used, new_node.outputs)):
                remove(new_node)
