"""Loading a model, drafts of it for the core and for onnxruntime, and saving it.

The weights go to one file in a scratch folder at the start, and stay there. So a draft is small,
and no step holds the weights of a large model in memory.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
import onnx_ir as ir

from opwright._errors import InvalidValueError, file_error
from opwright._output_kinds import KnownKind
from opwright._paths import weights_place
from opwright._writing import Output

# Shape rules read constants of up to 4,096 elements.
SMALL_ELEMENTS = 4096
# Protobuf's limit, less room for the weights' headers.
_MOST_INLINE_BYTES = 2**31 - 2**24
# onnxruntime maps a weight into memory only from the start of a page.
_PAGE_BYTES = 4096
_WEIGHTS = "weights"

# A model starts with its `ir_version`, and then a field that ModelProto has.
ONNX_MODEL = KnownKind(
    "an ONNX model",
    lambda head: len(head) > 2 and head[0] == 8 and head[2] in b"\x12\x1a\x22\x28\x32\x3a\x42",
)


class _WeightsOf:
    """Weights have no header, so they are known by the model that names them."""

    def __init__(self, model: Path) -> None:
        self._model = model

    def objection(self, path: str | os.PathLike[str]) -> str | None:
        if self._model.is_file() and Path(path).name.encode() in self._model.read_bytes():
            return None
        return f"the file does not hold the weights of {self._model.name}"


def graphs_of(model: ir.Model) -> list[ir.Graph]:
    return [model.graph, *model.graph.subgraphs()]


class Storage:
    def __init__(self, source: Path, scratch: Path) -> None:
        self._source, self._scratch = source, scratch
        self._drafts = 0
        self.has_external_data = False
        proto = onnx.load(source, format="protobuf", load_external_data=False)
        _densify(proto.graph)
        try:
            self.model = ir.serde.deserialize_model(proto)
            self._gather_weights()
            self.model.graph.sort()
            _drop_constant_inputs(self.model)
        except (ValueError, ir.serde.SerdeError) as error:
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            raise InvalidValueError(f"{source}: cannot load the model: {cause}") from None
        except OSError as cause:
            raise file_error(cause.filename or source, cause) from None

    def _gather_weights(self) -> None:
        weights = [it for it in self.model.graph.initializers.values() if _is_large(it)]
        for value in weights:
            value.const_value = self._located(_tensor(value))
        with open(self._scratch / _WEIGHTS, "wb") as file:
            _write_weights([_tensor(value) for value in weights], file)
        _point_to(weights, self._scratch / _WEIGHTS)
        # atc finds external data only for the main graph, and shape rules need the small tensors.
        spilled = set(weights)
        for graph in graphs_of(self.model):
            for value in graph.initializers.values():
                if value not in spilled:
                    value.const_value = self._in_memory(_tensor(value))
        for body in (self.model.graph, *(it.graph for it in self.model.functions.values())):
            for node in body.all_nodes():
                for name, attr in list(node.attributes.items()):
                    if isinstance(attr.value, ir.ExternalTensor):
                        node.attributes[name] = ir.AttrTensor(name, self._in_memory(attr.value))

    def _located(self, tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        if not isinstance(tensor, ir.ExternalTensor):
            return tensor
        self.has_external_data = True
        return _external(tensor, *weights_place(self._source, tensor.location), tensor.offset)

    def _in_memory(self, tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        if not isinstance(tensor, ir.ExternalTensor):
            return tensor
        return ir.Tensor(self._located(tensor).numpy().copy(), tensor.dtype, name=tensor.name)

    def draft(self) -> Path:
        """A file with the model as it is now."""
        self._drafts += 1
        path = self._scratch / f"{self._drafts}.onnx"
        try:
            path.write_bytes(self._serialized())
        except OSError as cause:
            raise file_error(path, cause) from None
        return path

    def _serialized(self) -> bytes:
        return bytes(ir.serde.serialize_model(self.model).SerializeToString())

    def outputs(self, path: Path, *, is_changed: bool) -> list[Output]:
        """The files of the result, with the weights first. No draft can be made after this."""
        if not is_changed and not self.has_external_data:
            return [Output(path, ONNX_MODEL, self._copy_source)]
        weights = [it for it in self.model.graph.initializers.values() if _is_large(it)]
        size = sum(_tensor(it).nbytes for it in weights) + len(self._serialized())
        if not weights or not (self.has_external_data or size > _MOST_INLINE_BYTES):
            whole = ir.serde.serialize_model(self.model)
            onnx.load_external_data_for_model(whole, str(self._scratch))
            return [Output(path, ONNX_MODEL, whole.SerializeToString())]
        data = weights_path(path)
        tensors = [_tensor(value) for value in weights]
        _point_to(weights, data)
        return [
            Output(data, _WeightsOf(path), lambda file: _write_weights(tensors, file)),
            Output(path, ONNX_MODEL, self._serialized()),
        ]

    def _copy_source(self, file: BinaryIO) -> None:
        with open(self._source, "rb") as source:
            shutil.copyfileobj(source, file)


def weights_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.data")


def _tensor(value: ir.Value) -> ir.TensorProtocol:
    assert value.const_value is not None
    return value.const_value


def _is_large(value: ir.Value) -> bool:
    return _tensor(value).size > SMALL_ELEMENTS and _tensor(value).dtype != ir.DataType.STRING


def _external(
    like: ir.TensorProtocol, folder: Path, location: str | os.PathLike[str], offset: int | None
) -> ir.ExternalTensor:
    shape, name = ir.Shape(like.shape.numpy()), like.name or ""
    return ir.ExternalTensor(
        location, offset, like.nbytes, like.dtype, shape=shape, name=name, base_dir=folder
    )


def _room_for(tensor: ir.TensorProtocol) -> int:
    return -(-tensor.nbytes // _PAGE_BYTES) * _PAGE_BYTES


def _write_weights(tensors: Iterable[ir.TensorProtocol], file: BinaryIO) -> None:
    for tensor in tensors:
        if isinstance(tensor, ir.ExternalTensor):
            tensor.tofile(file)
        elif len(data := tensor.tobytes()) == tensor.nbytes:
            file.write(data)
        else:
            raise ValueError(f"`{tensor.name}` has {len(data)} bytes, and needs {tensor.nbytes}")
        file.write(bytes(_room_for(tensor) - tensor.nbytes))


def _point_to(weights: Iterable[ir.Value], path: Path) -> None:
    offset = 0
    for value in weights:
        value.const_value = _external(_tensor(value), path.parent, path.name, offset)
        offset += _room_for(value.const_value)


def _drop_constant_inputs(model: ir.Model) -> None:
    """Before IR version 4, each initializer must be an input too, and is still a constant."""
    if model.ir_version < 4:
        model.ir_version = 4
        for value in [it for it in model.graph.inputs if it.is_initializer()]:
            model.graph.inputs.remove(value)


def _densify(graph: onnx.GraphProto) -> None:
    """onnx-ir would drop sparse initializers, as atc does."""
    for sparse in graph.sparse_initializer:
        values, indices = map(onnx.numpy_helper.to_array, (sparse.values, sparse.indices))
        dense = np.zeros(tuple(sparse.dims), values.dtype)
        places = tuple(indices.T) if indices.ndim > 1 else np.unravel_index(indices, dense.shape)
        dense[places] = values
        graph.initializer.append(onnx.numpy_helper.from_array(dense, sparse.values.name))
    del graph.sparse_initializer[:]
    for node in graph.node:
        for attr in node.attribute:
            if attr.HasField("g"):
                _densify(attr.g)
