"""Walks a model's functions, inlining calls, and hands each primitive to the adapter."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opwright._arrays import numpy_dtype
from opwright._core import TensorDesc
from opwright._core.lowering import ValueRef
from opwright._descs import UNKNOWN_RANK
from opwright._enums import DataType
from opwright._progress import Progress
from opwright.lowering import converters
from opwright.lowering.adapter import Lowering, outputs_of
from opwright.lowering.call import Call
from opwright.lowering.from_mindir import analysis
from opwright.lowering.from_mindir.control import Control, FinalCall
from opwright.lowering.from_mindir.effects import Effects
from opwright.lowering.from_mindir.limits import MAX_CALL_DEPTH, MAX_REPEATED_NODES
from opwright.lowering.from_mindir.model import External, Model, Monad, Node, Primitive
from opwright.lowering.from_mindir.primitives import find_lowering
from opwright.lowering.from_mindir.values import (
    Choice,
    Closure,
    Tuple,
    Variable,
    bind,
    descs_of,
    unpack,
)
from opwright.lowering.handle import Builder, Handle, op, refs
from opwright.lowering.refusal import (
    InvalidNodeError,
    LimitError,
    RefusalError,
    UnsupportedOpError,
)


class Interpreter:
    """`trust_shapes` is off when flags have changed the shapes that the model was exported with."""

    def __init__(
        self,
        model: Model,
        builder: Builder,
        external_weights: Mapping[External, Handle],
        progress: Progress,
        *,
        trust_shapes: bool,
    ) -> None:
        self.model = model
        self.builder = builder
        self.label = model.main.name
        self._progress = progress
        self._trust_shapes = trust_shapes
        written = analysis.written_weights(model)
        self.effects = Effects(builder, has_variables=bool(written))
        self._globals: dict[str, Any] = {n: Closure(f) for n, f in model.functions.items()}
        for name, value in model.constants.items():
            is_tensor = isinstance(value, np.ndarray)
            self._globals[name] = builder.handle(value, name) if is_tensor else value
        for name, weight in model.weights.items():
            stored = external_weights[weight] if isinstance(weight, External) else weight.tensor
            handle = builder.handle(stored, weight.name)
            self._globals[name] = (
                self._variable(weight.name, handle) if weight in written else handle
            )
        self._control = Control(self)
        self._depth = 0
        self._steps_left = MAX_REPEATED_NODES + model.node_count

    def enter(self, closure: Closure) -> Any:
        """The result of a function, or the `FinalCall` that will give it."""
        function = closure.function
        final = analysis.final_call(self.model, function)
        values = self.evaluate(closure, until=final)
        if final is None:
            return self.look_up(function.output, values)
        return FinalCall(self._callee(final, values))

    def evaluate(self, closure: Closure, until: Node | None = None) -> dict[str, Any]:
        """The value of each name in a function."""
        function = closure.function
        self._steps_left -= 1 + len(function.nodes) + len(function.inputs)
        if self._steps_left < 0:
            raise LimitError(f"inlining its calls adds more than {MAX_REPEATED_NODES:,} nodes")
        if self._depth > MAX_CALL_DEPTH:
            raise LimitError(f"calls lie more than {MAX_CALL_DEPTH} deep")
        values = dict(zip(function.inputs, closure.arguments, strict=True))
        outer_label = self.label
        self._depth += 1
        try:
            for node in function.nodes.values():
                if node is until:
                    break
                self.label = node.label
                self._progress.advance()
                try:
                    values[node.name] = self._value_of(node, values)
                except RefusalError as refusal:
                    _place(refusal, node)
                    raise
        finally:
            self.label = outer_label
            self._depth -= 1
        return values

    def look_up(self, name: str, values: dict[str, Any]) -> Any:
        if name not in values and name not in self._globals:
            raise InvalidNodeError(f"{name!r} is used, but nothing before defines it")
        return values[name] if name in values else self._globals[name]

    def trusted(self, desc: TensorDesc) -> TensorDesc:
        """What still holds of a desc that the model declares."""
        if self._trust_shapes or not desc.shape:
            return desc
        return TensorDesc(UNKNOWN_RANK, desc.data_type)

    def _variable(self, name: str, first: Handle) -> Variable:
        call = Call(self.builder, "Parameter", name, [first], {}, 1, [first.desc])
        return Variable(_lower(call, lambda _: op("Variable", first))[0])

    def _callee(self, node: Node, values: dict[str, Any]) -> Closure | Choice:
        arguments = [self.look_up(name, values) for name in node.inputs]
        return bind(self.look_up(node.callee, values), arguments)

    def _value_of(self, node: Node, values: dict[str, Any]) -> Any:
        primitive = self.model.primitives.get(node.callee)
        if primitive is None:
            return self._control.call(self._callee(node, values), node.type)
        inputs = [self.look_up(name, values) for name in node.inputs]
        match primitive.op_type, inputs:
            case "UpdateState", _:
                return Monad.TOKEN
            case "Depend", [value, *_]:
                return value
            case "Load", [value, *_]:
                return self.effects.read(value)
            case "MakeTuple" | "MakeList" | "make_list" | "RealMakeTuple", _:
                return Tuple(inputs)
            case "TupleGetItem" | "ListGetItem" | "RealTupleGetItem", [members, index]:
                return self._member(members, index)
            case "Partial", [callee, *arguments]:
                return bind(callee, arguments)
            case "Switch", [condition, then, otherwise]:
                return Choice.of(self.builder.handle(self.effects.read(condition)), then, otherwise)
            case "switch_layer", [index, Tuple() as layers] if layers:
                return _layer(self.builder.handle(self.effects.read(index)), layers)
        return self._apply(node, primitive, [value for value in inputs if value is not Monad.TOKEN])

    def _member(self, members: Any, index: Any) -> Any:
        known = index.array() if isinstance(index, Handle) else index
        if isinstance(members, tuple) and known is not None:
            position = converters.integer(known)
            if not -len(members) <= position < len(members):
                raise InvalidNodeError(f"a tuple of {len(members)} has no member {position}")
            return members[position]
        stacked = self.builder.handle(self.effects.read(members))
        return op("GatherV2", stacked, index, 0, negative_index_support=True)

    def _apply(self, node: Node, primitive: Primitive, inputs: list[Any]) -> Any:
        declared = [self.trusted(desc) for desc in descs_of(node.type)]
        op_type, lowering = find_lowering(self.builder.registry, primitive)
        call = Call(
            self.builder,
            op_type,
            node.label,
            [],
            primitive.attrs,
            len(declared),
            declared,
            self.model.version,
        )
        if primitive.op_type in analysis.WRITERS:
            return self._write(call, lowering, inputs)
        call.inputs = [self.effects.read(value) for value in inputs]
        results = _lower(call, lowering and _as_declared(lowering))
        for index, result in enumerate(results[: len(declared)]):
            self.builder.native.name_tensor(f"{node.label}:{index}", result._ref)
        return unpack(iter(results), node.type)

    def _write(self, call: Call, lowering: Lowering | None, inputs: list[Any]) -> Any:
        call = replace(call, output_count=1)
        if not inputs or not isinstance(target := inputs[0], Variable):
            return _lower(call, _refuse_write)[0]
        operands = [target.handle, *map(self.effects.read, inputs[1:])]
        call = replace(call, inputs=operands)
        self.effects.write(lambda: _lower(call, lowering))
        return target


def _lower(call: Call, lowering: Lowering | None) -> list[Handle]:
    """The node's outputs, or stand-ins for them if it is refused."""

    def outputs() -> list[ValueRef]:
        if lowering is None:
            raise UnsupportedOpError
        return refs(outputs_of(lowering, call))

    builder, declared = call._builder, [*call.declared, None][: call.output_count]
    inputs = refs(call._handles())
    return builder.handles(builder.native.node(call.op_type, call.name, inputs, declared, outputs))


def _place(refusal: RefusalError, node: Node) -> None:
    """Names the innermost node at which the walk itself failed."""
    if not str(refusal).startswith("at node "):
        refusal.args = (f"at node {node.name!r}, {refusal}",)


def _layer(index: Handle, layers: Sequence[Any]) -> Closure | Choice:
    """A binary search among `layers`. A negative index counts from the end."""
    position = index % len(layers)

    def among(start: int, stop: int) -> Closure | Choice:
        middle = (start + stop) // 2
        if middle == start:
            return bind(layers[start], ())
        return Choice.of(position < middle, among(start, middle), among(middle, stop))

    return among(0, len(layers))


def _refuse_write(call: Call) -> Handle:
    raise RefusalError("input 1 must be a weight of the model")


def _as_declared(lowering: Lowering) -> Lowering:
    """GE and MindSpore differ in the dtypes of indices and sizes, and in dims of size 1."""

    def lower(call: Call) -> Sequence[Handle]:
        results = outputs_of(lowering, call)
        for index, (handle, desc) in enumerate(zip(results, call.declared, strict=False)):
            if desc is not None:
                results[index] = _conformed(handle, desc, is_main=index == 0)
        return results

    return lower


def _conformed(handle: Handle, declared: TensorDesc, *, is_main: bool) -> Handle:
    if DataType.DT_UNDEFINED not in (handle.desc.data_type, declared.data_type):
        handle = handle.cast(numpy_dtype(declared.data_type))
    shape, wanted = handle.desc.shape, declared.shape
    if shape == wanted or min([*shape, *wanted]) < 0:
        return handle
    if 0 not in shape and [d for d in shape if d != 1] == [d for d in wanted if d != 1]:
        return op("Reshape", handle, list(wanted))
    if is_main:
        raise RefusalError(f"GE's result has shape {list(shape)}, and the model's {list(wanted)}")
    return handle
