"""An ONNX model as a flat list of the nodes that run on the chip, for one set of inputs.

Constants are folded, dead nodes are dropped, and each If gives way to the branch that it takes.
"""

from __future__ import annotations

from collections import ChainMap, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import onnx
from onnx import helper, numpy_helper

from opwright._errors import InvalidValueError
from opwright._paths import weights_place
from opwright._precision.kernels import Kernel, Kernels, Value
from opwright._runtime import RunError

# Their other inputs are settings or statistics, which the chip takes in float32.
_FIRST_INPUT_ONLY = (
    "BatchNormalization",
    "DequantizeLinear",
    "QuantizeLinear",
    "Resize",
    "Upsample",
)
_KEEP_THEIR_DTYPES = ("Cast", "CastLike", "Shape", "Size")
_RANDOM = ("Bernoulli", "Multinomial", "Random")


class NodeFacts(NamedTuple):
    """What the core knows of a node."""

    name: str
    """As atc names it."""
    has_float16: bool
    float32: str
    """Where it runs if it is kept: `core`, `cpu`, `nowhere` or `unknown`."""


@dataclass(eq=False)
class Tensor:
    name: str
    constant: Value = None
    maker: Step | None = None
    is_static: bool = False
    """Whether it follows from constants and shapes, so that atc works it out in float32."""


@dataclass(eq=False)
class Step:
    facts: NodeFacts
    op_type: str
    kernel: Kernel
    inputs: list[Tensor]
    outputs: list[Tensor] = field(default_factory=list)
    is_opaque: bool = False
    """Whether it has a body, such as that of a loop, which runs as a whole in float32."""
    narrows: bool = True
    """Whether atc computes it in float16 unless it is kept."""

    @property
    def data(self) -> list[Tensor]:
        """The inputs that are cast to the node's own dtype."""
        return self.inputs[:1] if self.op_type in _FIRST_INPUT_ONLY else self.inputs

    @property
    def is_random(self) -> bool:
        return self.op_type.startswith(_RANDOM)

    def run(self, values: Sequence[Value]) -> list[Value]:
        try:
            return self.kernel(values)
        except RunError as error:
            raise RunError(f"cannot run {self.op_type} `{self.facts.name}`: {error}") from None


class Program(NamedTuple):
    feeds: dict[Tensor, Value]
    steps: list[Step]
    outputs: dict[str, Tensor]


def read_program(
    path: Path, facts: Sequence[NodeFacts], feeds: Mapping[str, Value], outputs: Sequence[str]
) -> Program:
    """`facts` has those of the main graph's nodes, and then of each subgraph, breadth first."""
    model = onnx.load(path, format="protobuf", load_external_data=False)
    reader = _Reader(path, model, facts)
    inputs = {name: Tensor(name) for name in feeds}
    fed = {inputs[name]: value for name, value in feeds.items()}
    reader.values |= fed
    scope = reader.read(model.graph, (), ChainMap(inputs))
    results = {name: scope[name] for name in outputs}
    return Program(fed, list(_folded(_needed(reader.steps, results.values()))), results)


# The way to a subgraph: the position of each node on it, and the name of its attr.
_Place = tuple[tuple[int, str], ...]


class _Reader:
    def __init__(self, path: Path, model: onnx.ModelProto, facts: Sequence[NodeFacts]) -> None:
        self._path, self._kernels = path, Kernels(model)
        self._functions = {(function.domain, function.name) for function in model.functions}
        self._facts: dict[_Place, Sequence[NodeFacts]] = {}
        self.steps: list[Step] = []
        self.values: dict[Tensor, Value] = {}
        graphs: deque[tuple[_Place, onnx.GraphProto]] = deque([((), model.graph)])
        start = 0
        while graphs:
            place, graph = graphs.popleft()
            self._facts[place] = facts[start : start + len(graph.node)]
            start += len(graph.node)
            for at, node in enumerate(graph.node):
                graphs.extend(((*place, (at, name)), body) for name, body in _bodies(node))

    def read(
        self, graph: onnx.GraphProto, place: _Place, outer: ChainMap[str, Tensor]
    ) -> ChainMap[str, Tensor]:
        scope = outer.new_child()
        for proto in graph.initializer:
            scope[proto.name] = Tensor(proto.name, self._array(proto), is_static=True)
        for at, node in _in_order(graph):
            attrs = {attr.name: attr for attr in node.attribute}
            if node.op_type == "Constant" and "value" in attrs:
                made = [Tensor(node.output[0], self._array(attrs["value"].t), is_static=True)]
            elif node.op_type == "If":
                taken = "then_branch" if self._value(scope[node.input[0]]) else "else_branch"
                inner = self.read(attrs[taken].g, (*place, (at, taken)), scope)
                made = [inner[output.name] for output in attrs[taken].g.output]
            else:
                made = self._add(node, self._facts[place][at], scope).outputs
            scope.update(zip(filter(None, node.output), made, strict=False))
        return scope

    def _add(self, node: onnx.NodeProto, facts: NodeFacts, scope: Mapping[str, Tensor]) -> Step:
        captured = [name for name in dict.fromkeys(_read_inside(node)) if name in scope]
        if node.op_type.startswith(_RANDOM) and all(it.name != "seed" for it in node.attribute):
            node.attribute.append(helper.make_attribute("seed", float(len(self.steps))))
        names = [*filter(None, node.input), *captured]
        if absent := [name for name in names if name not in scope]:
            raise InvalidValueError(f"{self._path}: no value for the tensor `{absent[0]}`")
        inputs = [scope[name] for name in names]
        step = Step(facts, node.op_type, self._kernels.of(node, captured), inputs)
        is_static = node.op_type in ("Shape", "Size") or all(it.is_static for it in inputs)
        step.outputs = [Tensor(name, None, step, is_static) for name in node.output if name]
        step.is_opaque = any(_bodies(node)) or (node.domain, node.op_type) in self._functions
        is_exact = is_static or step.is_opaque or node.op_type in _KEEP_THEIR_DTYPES
        step.narrows = facts.has_float16 and not is_exact
        self.steps.append(step)
        return step

    def _value(self, tensor: Tensor) -> Value:
        def value(it: Tensor) -> Value:
            return self.values.get(it, it.constant)

        for step in _needed(self.steps, [tensor]):
            if step.outputs[0] not in self.values:
                results = step.run([*map(value, step.inputs)])
                self.values.update(zip(step.outputs, results, strict=True))
        return value(tensor)

    def _array(self, proto: onnx.TensorProto) -> Value:
        folder = self._path.absolute().parent
        for entry in proto.external_data:
            if entry.key == "location":
                folder, entry.value = weights_place(self._path, entry.value)
        try:
            return numpy_helper.to_array(proto, str(folder))
        except (OSError, ValueError, onnx.checker.ValidationError) as cause:
            reason = f"cannot read the weight `{proto.name}`: {cause}"
            raise InvalidValueError(f"{self._path}: {reason}") from None


def _bodies(node: onnx.NodeProto) -> Iterator[tuple[str, onnx.GraphProto]]:
    return ((attr.name, attr.g) for attr in node.attribute if attr.HasField("g"))


def _read_inside(node: onnx.NodeProto) -> Iterator[str]:
    for _, body in _bodies(node):
        own = {it.name for it in body.input} | {it.name for it in body.initializer}
        own.update(name for inner in body.node for name in inner.output)
        read = [name for inner in body.node for name in (*inner.input, *_read_inside(inner))]
        yield from (name for name in (*read, *(it.name for it in body.output)) if name not in own)


def _in_order(graph: onnx.GraphProto) -> Iterator[tuple[int, onnx.NodeProto]]:
    """The file's order, as far as it is valid: atc and onnxruntime take nodes in any order."""
    nodes = list(graph.node)
    maker = {name: at for at, node in enumerate(nodes) for name in node.output if name}
    opened, done, stack = set(), set(), list(reversed(range(len(nodes))))
    while stack:
        if (at := stack[-1]) not in opened:
            opened.add(at)
            read = (*nodes[at].input, *_read_inside(nodes[at]))
            stack += [maker[name] for name in read if name in maker and maker[name] not in opened]
        elif stack.pop() not in done:
            done.add(at)
            yield at, nodes[at]


def _needed(steps: Sequence[Step], results: Iterable[Tensor]) -> list[Step]:
    live = {tensor.maker for tensor in results}
    for step in reversed(steps):
        if step in live:
            live.update(tensor.maker for tensor in step.inputs)
    return [step for step in steps if step in live]


def _folded(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        if any(tensor.constant is None for tensor in step.inputs):
            yield step
            continue
        results = step.run([tensor.constant for tensor in step.inputs])
        for tensor, value in zip(step.outputs, results, strict=True):
            tensor.constant, tensor.maker = value, None
