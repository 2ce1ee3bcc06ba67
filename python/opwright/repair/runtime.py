"""Running ONNX: a whole model for the proof, or one op for its constant result."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from opwright._numbers import Array
from opwright._runtime import RunError, Session

# Every onnxruntime that the extra allows has kernels for this opset.
_NEWEST_OPSET_EVALUATED = 21
_NOT_SUPPORTED = re.compile(
    "find an implementation|find kernel|not supported|official support|IR version|Numpy.type"
    # LRN of an even size.
    "|size_ % 2"
)


class Runner:
    """onnxruntime, or ONNX's reference evaluator for an opset or dtype that onnxruntime lacks."""

    def __init__(self, path: Path) -> None:
        self.engine = "onnxruntime"
        self._path = path
        self._run: Callable[[Mapping[str, Array]], list[Any]] | None = None

    def close(self) -> None:
        """Lets go of the weights' file. Windows could not delete it while a traceback holds it."""
        self._run = None

    def run(self, feeds: Mapping[str, Array]) -> list[Any]:
        try:
            self._run = self._run or Session(str(self._path)).run
            return self._run(feeds)
        except RunError as error:
            if not _NOT_SUPPORTED.search(str(error)):
                raise
            from onnx.reference import ReferenceEvaluator

            self.engine = "ONNX's reference evaluator"
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    reference = ReferenceEvaluator(onnx.load(self._path, format="protobuf"))
                    return list(reference.run(None, dict(feeds)))
            except Exception:  # It raises whatever NumPy does.
                raise error from None


def evaluate(
    op_type: str, inputs: Sequence[Array | None], attrs: Mapping[str, Any], opset: int
) -> Array:
    """The first output of one of ONNX's own ops."""
    feeds = {f"x{at}": np.asarray(it) for at, it in enumerate(inputs) if it is not None}
    ports = {name: ir.val(name, ir.DataType.from_numpy(it.dtype)) for name, it in feeds.items()}
    node = ir.node(op_type, [ports.get(f"x{at}") for at in range(len(inputs))], attrs)
    imports = {"": min(opset, _NEWEST_OPSET_EVALUATED)}
    graph = ir.Graph([*ports.values()], node.outputs, nodes=[node], opset_imports=imports, name="g")
    model = ir.serde.serialize_model(ir.Model(graph, ir_version=10))
    return np.asarray(Session(model.SerializeToString(), threads=1).run(feeds)[0])
