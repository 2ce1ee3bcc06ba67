"""What the walk over an ONNX model asks of Python. Most models need neither NumPy nor onnx."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from opwright._core import Tensor
from opwright._core import lowering as core
from opwright._errors import MissingExtraError
from opwright._progress import Progress
from opwright._registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Hooks:
    def __init__(self, registry: Registry, progress: Progress) -> None:
        self._registry = registry
        self._progress = progress
        self.op_types = [name for framework, name in registry._lowerings if framework == "onnx"]
        """Those for which the user has a lowering."""

    def begin_pass(self, node_count: int) -> None:
        self._progress.advance(node_count)

    def lower(
        self,
        native: core.Builder,
        inputs: Sequence[core.ValueRef | None],
        attrs: Mapping[str, object],
        input_labels: Sequence[str],
        **node: Any,
    ) -> list[core.ValueRef]:
        """Runs the user's lowering. `node` has the other fields of its `Call`."""
        from opwright.lowering.adapter import run_users
        from opwright.lowering.call import Call
        from opwright.lowering.handle import Builder, Handle, refs

        builder = Builder(native, self._registry)
        handles = [None if value is None else Handle(builder, value) for value in inputs]
        arrays = {name: _with_arrays(value) for name, value in attrs.items()}
        call = Call(builder, inputs=handles, attrs=arrays, _input_labels=input_labels, **node)
        return refs(run_users(self._registry._lowerings["onnx", call.op_type], call))

    def definition(self, op_type: str, version: int, node: bytes, types: list[bytes]) -> bytes:
        """The `FunctionProto` by which ONNX defines an op, or nothing."""
        try:
            from onnx import defs
        except ModuleNotFoundError:
            raise MissingExtraError.of("onnx", "onnx") from None
        schema: Any = defs.get_schema(op_type, version) if defs.has(op_type, version) else None
        if schema is None or schema.since_version != version:
            raise MissingExtraError("this needs a newer release of the onnx package")
        if schema.has_context_dependent_function:
            opset = min(schema.context_dependent_function_opset_versions)
            return bytes(
                schema.get_context_dependent_function_with_opset_version(opset, node, types)
            )
        return bytes(schema.get_function_with_opset_version(min(schema.function_opset_versions)))


def _with_arrays(value: object) -> object:
    if isinstance(value, list):
        return [_with_arrays(item) for item in value]
    return value.numpy() if isinstance(value, Tensor) else value
