"""What is known of the tensors of a model: dtypes, shapes and small constants."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnx_ir as ir

from opwright._numbers import Array
from opwright._runtime import RunError
from opwright._shapes import TensorShape
from opwright.repair.runtime import evaluate
from opwright.repair.storage import SMALL_ELEMENTS, graphs_of

Dim = int | str | None
"""A size, a formula in the dims of the inputs, or unknown."""

RANDOM_OPS = frozenset(
    {"Bernoulli", "Dropout", "Multinomial"}
    | {f"Random{kind}{like}" for kind in ("Normal", "Uniform") for like in ("", "Like")}
)
_LISTED_CONSTANTS = {"value_int": np.int64, "value_float": np.float32, "value_string": object}


class Fact(NamedTuple):
    dtype: ir.DataType | None = None
    shape: tuple[Dim, ...] | None = None

    @classmethod
    def of(cls, declared: onnx.TypeProto) -> Fact:
        tensor = declared.tensor_type
        dims = (dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim)
        dtype = ir.DataType(tensor.elem_type) if tensor.elem_type else None
        return cls(dtype, tuple(dims) if tensor.HasField("shape") else None)

    def filled_from(self, other: Fact) -> Fact:
        return Fact(self.dtype or other.dtype, other.shape if self.shape is None else self.shape)

    @property
    def sizes(self) -> tuple[int, ...] | None:
        sizes = tuple(dim for dim in self.shape or () if isinstance(dim, int))
        return sizes if sizes == self.shape else None


def values_of(graph: ir.Graph) -> list[ir.Value]:
    made = (value for node in graph for value in node.outputs)
    return [*graph.inputs, *graph.initializers.values(), *made]


def stored(value: ir.Value) -> ir.TensorProtocol | None:
    """The tensor of an initializer or a Constant."""
    node = value.producer()
    if node is None or node.op_identifier() != ("", "Constant", ""):
        return value.const_value
    for name, attr in node.attributes.items():
        if name == "value":
            return attr.as_tensor()
        if dtype := _LISTED_CONSTANTS.get(name.removesuffix("s")):
            listed = np.array(attr.value, dtype)
            return ir.StringTensor(listed.astype(bytes)) if dtype is object else ir.Tensor(listed)
    return None


class Facts:
    def __init__(self, model: ir.Model, file: Path, shapes: Mapping[str, TensorShape]) -> None:
        """`shapes` are the core's. ONNX's own inference adds the tensors inside branches."""
        self._opset = model.opset_imports.get("", 0)
        self._known: dict[ir.Value, Fact] = {}
        self._constants: dict[ir.Value, Array | None] = {}
        self._foldable: set[ir.Value] = set()
        for value in values_of(model.graph):
            dtype, shape = shapes.get(value.name or "", (None, None))
            self._known[value] = Fact(_dtype_named(dtype), shape)
        graphs = graphs_of(model)
        if len(graphs) > 1 or any(None in self[it] for it in self._known if it.name):
            with suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
                proto = onnx.load(file, format="protobuf", load_external_data=False)
                self._add_inferred(model.graph, onnx.shape_inference.infer_shapes(proto).graph)
        for node in model.graph.all_nodes():
            self.consider_folding(node)

    def _add_inferred(self, graph: ir.Graph, inferred: onnx.GraphProto) -> None:
        infos = (*inferred.output, *inferred.value_info, *inferred.input)
        types = {info.name: info.type for info in infos}
        for value in values_of(graph):
            if value.name in types:
                self.learn(value, Fact.of(types[value.name]))
        for node, twin in zip(graph, inferred.node, strict=True):
            for attr in twin.attribute:
                if attr.HasField("g"):
                    self._add_inferred(node.attributes[attr.name].as_graph(), attr.g)

    def __getitem__(self, value: ir.Value) -> Fact:
        if (tensor := stored(value)) is not None:
            return Fact(tensor.dtype, tuple(tensor.shape.numpy()))
        return self._known.get(value, Fact())

    def learn(self, value: ir.Value, fact: Fact) -> None:
        self._known[value] = self[value].filled_from(fact)

    def retype(self, value: ir.Value, dtype: ir.DataType) -> None:
        self._known[value] = self[value]._replace(dtype=dtype)

    def hand_over(self, old: ir.Value, new: ir.Value) -> None:
        self._known[new] = self[old].filled_from(self[new])

    def consider_folding(self, node: ir.Node) -> None:
        """Notes whether the node's result is a small constant. It is computed only on demand."""
        if node.domain or node.op_type in RANDOM_OPS or len(node.outputs) != 1:
            return
        sizes = self[node.outputs[0]].sizes
        if sizes is None or prod(sizes) > SMALL_ELEMENTS or node.op_type in ("If", "Loop", "Scan"):
            return
        if self._dims_read(node) is not None or all(
            it is None or self.is_constant(it) for it in node.inputs
        ):
            self._foldable.add(node.outputs[0])

    def is_constant(self, value: ir.Value) -> bool:
        tensor = stored(value)
        return value in self._foldable if tensor is None else tensor.size <= SMALL_ELEMENTS

    def constant(self, value: ir.Value) -> Array | None:
        if (tensor := stored(value)) is not None:
            return tensor.numpy()
        if value in self._foldable and value not in self._constants:
            self._constants[value] = self._folded(value)
        return self._constants.get(value)

    def _folded(self, value: ir.Value) -> Array | None:
        if (node := value.producer()) is None:
            return None
        if (dims := self._dims_read(node)) is not None:
            return dims
        inputs = [self.constant(it) if it else None for it in node.inputs]
        if any(it and array is None for it, array in zip(node.inputs, inputs, strict=True)):
            return None
        try:
            return evaluate(node.op_type, inputs, node.attributes, self._opset)
        except RunError:
            return None

    def _dims_read(self, node: ir.Node) -> Array | None:
        """The result of Shape or Size, or of a Gather or Slice of Shape, if the dims are fixed."""
        if node.op_type not in ("Shape", "Size", "Gather", "Slice") or not node.inputs[0]:
            return None
        if node.op_type == "Size":
            sizes = self[node.inputs[0]].sizes
            return None if sizes is None else np.array(prod(sizes), np.int64)
        reader = node if node.op_type == "Shape" else node.inputs[0].producer()
        if reader is None or reader.op_type != "Shape" or not reader.inputs[0]:
            return None
        if (shape := self[reader.inputs[0]].shape) is None:
            return None
        shape = shape[reader.attributes.get_int("start") : reader.attributes.get_int("end")]
        dims = np.array([dim if isinstance(dim, int) else -1 for dim in shape], np.int64)
        if reader is not node:
            arrays = [self.constant(it) if it else None for it in node.inputs[1:]]
            others = [it for it in arrays if it is not None]
            if not others or len(others) < len(arrays):
                return None
            if node.op_type == "Gather":
                dims = np.asarray(dims.take(others[0], mode="wrap")) if dims.size else dims
            else:
                start, end, _, step = (*(int(np.ravel(it)[0]) for it in others), 0, 1, 1)[:4]
                dims = dims[start : end : step if len(others) == 4 else 1]
        return dims if (dims >= 0).all() else None


def _dtype_named(name: str | None) -> ir.DataType | None:
    try:
        return ir.DataType.from_numpy(np.dtype(name)) if name else None
    except TypeError:
        return None
