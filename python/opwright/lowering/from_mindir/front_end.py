"""A MindIR model, as the core sees it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opwright._core import Diagnostic, TensorDesc
from opwright._core import lowering as core
from opwright._errors import InvalidValueError, LoweringError, file_error
from opwright._progress import Progress
from opwright._registry import Registry
from opwright.lowering.from_mindir.interpreter import Interpreter
from opwright.lowering.from_mindir.model import External, Function
from opwright.lowering.from_mindir.reader import read_model
from opwright.lowering.from_mindir.values import Closure, descs_of, leaves, unpack
from opwright.lowering.handle import Builder


class FrontEnd:
    def __init__(self, file: str, registry: Registry, progress: Progress) -> None:
        try:
            self._model = model = read_model(Path(file))
            self.inputs = _flat_inputs(model.main)
        except OSError as error:
            raise file_error(file, error) from None
        except InvalidValueError as error:
            message = f"cannot read the file as MindIR: {error}"
            fault = Diagnostic("invalid-model", "error", message, file=file)
            raise LoweringError([fault]) from None
        self._registry = registry
        self._progress = progress
        self._nodes = {node.label: node for node in model.main.nodes.values()}
        self.name = Path(file).stem.encode(errors="replace").decode()
        self.node_count = model.node_count
        self.output_counts = {name: len(descs_of(node.type)) for name, node in self._nodes.items()}
        self.external_weights = [it for it in model.weights.values() if isinstance(it, External)]

    def lower(
        self,
        native: core.Builder,
        inputs: Sequence[core.ValueRef],
        external_weights: Sequence[core.ValueRef],
        selected: Sequence[tuple[str, int]],
        trusts_dims: bool,
    ) -> list[tuple[str, core.ValueRef]]:
        """The outputs with their names. `selected` names others, each by a node and a number."""
        main, builder = self._model.main, Builder(native, self._registry)
        stored = dict(zip(self.external_weights, builder.handles(external_weights), strict=True))
        walk = Interpreter(self._model, builder, stored, self._progress, trust_shapes=trusts_dims)
        handles = iter(builder.handles(inputs))
        arguments = tuple(unpack(handles, type_) for type_ in main.inputs.values())
        values = walk.evaluate(Closure(main, arguments))
        results: list[tuple[str, Any]] = [
            (f"{name}:{index}", list(leaves(values[self._nodes[name].name]))[index])
            for name, index in selected
        ] or [(f"output_{n}", it) for n, it in enumerate(leaves(walk.look_up(main.output, values)))]
        return [(name, builder.handle(walk.effects.read(value))._ref) for name, value in results]


def _flat_inputs(main: Function) -> list[tuple[str, TensorDesc]]:
    """Inputs go by their names in the source. The members of a tuple `x` are `x_0`, `x_1`..."""
    flat = []
    for name, type_ in main.inputs.items():
        name = name.removeprefix(f"{main.name}:")
        for index, desc in enumerate(descs_of(type_)):
            flat.append((f"{name}_{index}" if isinstance(type_, list) else name, desc))
    if len(dict(flat)) != len(flat):
        raise InvalidValueError("two of the model's inputs have the same name")
    return flat
