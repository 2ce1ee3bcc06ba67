"""Runs a plan: kernels, constants, variables and control flow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright._core import Tensor
from opwright._errors import InvalidValueError
from opwright._graph import Value
from opwright._numbers import kind_of
from opwright.reference import kernels as _registered  # noqa: F401 (It fills BUILT_IN.)
from opwright.reference.conformance import dtype_of, require_fit
from opwright.reference.dtypes import widened
from opwright.reference.kernel import BUILT_IN, Array, Kernel
from opwright.reference.plan import Plan, Step

_CONSTANTS = {"Const": "value", "Constant": "value", "FileConstant": "_value"}
_CONTROL_FLOW = {"Case", "If", "PartitionedCall", "While"}
_WRITERS = {"Assign", "AssignAdd", "AssignSub", "ScatterNdUpdate"}
EVALUATED_HERE = {*_CONSTANTS, *_CONTROL_FLOW, "Variable"}


@dataclass(frozen=True, slots=True)
class Reference:
    """What a variable passes along its edges. An op reads it at the moment when that op runs."""

    store: MutableMapping[str, Array]
    name: str


Datum = Array | Reference


def read(datum: Datum) -> Array:
    if not isinstance(datum, Reference):
        return datum
    if datum.name not in datum.store:
        raise InvalidValueError(
            f"variable {datum.name!r} is read before it has a value: give one in `variables`"
        )
    return np.asarray(datum.store[datum.name])


class Evaluator:
    def __init__(
        self,
        custom: Mapping[str, Kernel],
        variables: MutableMapping[str, Array],
        on_step: Callable[[], None],
    ) -> None:
        self._custom = custom
        self._variables = variables
        self._on_step = on_step

    def require_kernels(self, plan: Plan) -> None:
        """Names every op type that cannot run, before any work is done."""
        known = {*self._custom, *BUILT_IN, *EVALUATED_HERE}
        missing = Counter(step.op_type for step in plan.all_steps() if step.op_type not in known)
        if missing:
            listing = ", ".join(f"{op_type} ({count})" for op_type, count in missing.items())
            raise InvalidValueError(f"no kernel for {listing}: give one in `kernels`")

    def run(self, plan: Plan, inputs: Sequence[Datum]) -> list[Datum]:
        live: dict[Value, Datum] = dict(zip(plan.inputs, inputs, strict=False))
        for step in plan.steps:
            operands = [_map_operand(live.__getitem__, operand) for operand in step.operands]
            if step.op_type in _CONTROL_FLOW:
                results = self._run_subplans(step, operands)
            else:
                results = self._compute(step, operands)
            _check(step, results)
            live.update(zip(step.results, results, strict=True))
            del operands, results
            for value in step.expiring:
                del live[value]
            self._on_step()
        return [live[value] for value in plan.outputs]

    def _run_subplans(self, step: Step, operands: list[Any]) -> list[Datum]:
        arguments: list[Datum] = operands[-1]
        if step.op_type == "While":
            condition, body = step.subplans
            while _truth(read(self.run(condition, arguments)[0])):
                arguments = self.run(body, arguments)
            return arguments
        chosen = 0
        if step.op_type == "If":
            chosen = 0 if _truth(read(operands[0])) else 1
        elif step.op_type == "Case":
            index = read(operands[0]).item()
            # The last branch is the default.
            chosen = index if 0 <= index < len(step.subplans) else -1
        return [read(result) for result in self.run(step.subplans[chosen], arguments)]

    def _compute(self, step: Step, operands: list[Any]) -> list[Datum]:
        if kernel := self._custom.get(step.op_type):
            frozen = [_map_operand(_read_only, operand) for operand in operands]
            return [*_call(kernel, step, frozen, step.attrs)]
        if step.op_type in _CONSTANTS:
            return [_stored_array(step, _CONSTANTS[step.op_type])]
        if step.op_type == "Variable":
            return [self._variable(step)]
        target = operands[0] if step.op_type in _WRITERS else None
        if not isinstance(target, Reference):
            return [*_call_built_in(step, operands)]
        if step.op_type == "Assign":
            target.store[target.name] = np.array(read(operands[1]))
        else:
            (target.store[target.name],) = _call_built_in(step, operands)
        return [target]

    def _variable(self, step: Step) -> Reference:
        """Variables of one name are one variable, in whichever subgraph they stand."""
        name = step.node.name
        if name not in self._variables and isinstance(step.attrs.get("value"), Tensor):
            self._variables[name] = _stored_array(step, "value")
        return Reference(self._variables, name)


def _map_operand(function: Callable[[Any], Any], operand: Any) -> Any:
    if isinstance(operand, list):
        return [None if member is None else function(member) for member in operand]
    return None if operand is None else function(operand)


def _read_only(datum: Datum) -> Array:
    """Values are shared between their readers, so a user's kernel must not write to them."""
    view: Array = read(datum).view()
    view.flags.writeable = False
    return view


def _truth(condition: Array) -> bool:
    """A tensor that is not a scalar is true unless it is empty, whatever it holds."""
    return bool(condition if condition.ndim == 0 else condition.size)


def _stored_array(step: Step, attr: str) -> Array:
    tensor = step.attrs.get(attr)
    if not isinstance(tensor, Tensor):
        raise InvalidValueError(f"{step.label} has no data: was the graph saved without weights?")
    return tensor.numpy()


def _call(
    kernel: Kernel, step: Step, inputs: list[Any], offered: Mapping[str, object]
) -> list[Array]:
    try:
        results = kernel.function(*inputs, **kernel.keywords(len(inputs), offered))
    except Exception as error:
        raise InvalidValueError(f"{step.label} failed: {type(error).__name__}: {error}") from error
    several = isinstance(results, list | tuple)
    return [np.asarray(result) for result in (results if several else [results])]


def _call_built_in(step: Step, operands: list[Any]) -> list[Array]:
    kernel = BUILT_IN[step.op_type]
    if needed := kernel.keywords(len(operands), dict.fromkeys(step.unknown_attrs)):
        name = next(iter(needed))
        raise InvalidValueError(f"{step.label}: set `{name}`, since its default is unknown")
    inputs = [_map_operand(read, operand) for operand in operands]
    if not kernel.arithmetic:
        return _call(kernel, step, inputs, step.built_in_arguments)
    wide = [_map_operand(widened, each) for each in inputs]
    results = _call(kernel, step, wide, step.built_in_arguments)
    for index, (result, desc) in enumerate(zip(results, step.descs, strict=False)):
        dtype = dtype_of(desc)
        if dtype is not None and kind_of(dtype) == kind_of(result.dtype):
            results[index] = result.astype(dtype, copy=False)
    return results


def _check(step: Step, results: Sequence[Datum]) -> None:
    if len(results) != len(step.descs):
        raise InvalidValueError(
            f"{step.label} has {len(step.descs)} outputs, but its kernel gave {len(results)}"
        )
    for index, (result, desc) in enumerate(zip(results, step.descs, strict=True)):
        if not isinstance(result, Reference) or result.name in result.store:
            require_fit(read(result), desc, f"output {index} of {step.label}")
