"""Runs of a program in float32 and in float16.

A float16 node computes in float32 from rounded inputs, and its results are rounded. That is how
the chip's matrix unit accumulates, and how its kernels for Softmax, LayerNorm and sums work.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from opwright._numbers import Array
from opwright._precision import float16
from opwright._precision.float16 import Float16, error_of, is_float32, peak
from opwright._precision.fusion import Fusions
from opwright._precision.kernels import Value
from opwright._precision.steps import Program, Step, Tensor
from opwright._progress import Progress
from opwright._runtime import RunError

# They only move elements, so it is enough to round what they give.
_MOVES = {
    *("Concat", "Expand", "Flatten", "Gather", "GatherElements", "GatherND", "Identity", "Relu"),
    *("Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze", "Where"),
}
# Past this, weights are rounded again for each run, and not held twice.
_MOST_CACHED_BYTES = 1 << 30
_SAMPLED_ELEMENTS = 509


class Magnitudes(NamedTuple):
    typical: float
    """The median of a sample of the elements that are not zero."""
    largest: float
    overflows: bool


class Simulation:
    def __init__(self, program: Program, rounding: Float16, *, has_hf32: bool) -> None:
        self.program, self.fusions = program, Fusions(program)
        self.magnitudes: dict[Tensor, Magnitudes] = {}
        """Of each float32 tensor, in the float32 run."""
        self.own_errors: dict[Step, float] = {}
        """What each node that narrows adds, if its inputs are those of the float32 run."""
        self.already_float16: list[Step] = []
        self._rounding, self._has_hf32 = rounding, has_hf32
        self._weights: dict[Tensor, Array] = {}
        self._cached_bytes = 0
        self._drawn: dict[Step, list[Value]] = {}
        last_reader = {it: step for step in program.steps for it in (*step.outputs, *step.inputs)}
        self._freed: defaultdict[Step, list[Tensor]] = defaultdict(list)
        for tensor in last_reader.keys() - program.outputs.values():
            self._freed[last_reader[tensor]].append(tensor)
        with Progress("running in float32", len(program.steps)) as progress:
            self.expected = self._run(self._measured, progress)

    def errors(self, kept: Iterable[Step], progress: Progress) -> dict[str, float]:
        """The error of each output, if all nodes but `kept` are in float16."""
        kept = self.fusions.with_partners(kept)
        rounded: set[Tensor] = set()

        def compute(step: Step, values: list[Value]) -> list[Value]:
            if step in self._drawn:
                return self._drawn[step]
            if step.narrows and step not in kept:
                return self._in_float16(step, values, rounded)
            if self._has_hf32 and step.op_type in ("Conv", "ConvTranspose"):
                values[:2] = [float16.as_hf32(it) if is_float32(it) else it for it in values[:2]]
            return step.run(values)

        try:
            found = self._run(compute, progress)
        except RunError:
            # Rounding has changed an index or a size.
            return dict.fromkeys(self.expected, math.inf)
        return {name: self._output_error(name, value) for name, value in found.items()}

    def _output_error(self, name: str, found: Value) -> float:
        expected, maker = self.expected[name], self.program.outputs[name].maker
        error = error_of(found, expected)
        # Probabilities have a scale of their own, even if all of them are near 0.
        if maker and maker.op_type == "Sigmoid" and is_float32(found) and math.isfinite(error):
            return min(error, peak(found - expected))
        return error

    def _run(
        self, compute: Callable[[Step, list[Value]], list[Value]], progress: Progress
    ) -> dict[str, Value]:
        values = dict(self.program.feeds)
        for step in self.program.steps:
            results = compute(step, [values.get(it, it.constant) for it in step.inputs])
            values.update(zip(step.outputs, results, strict=True))
            for tensor in self._freed[step]:
                values.pop(tensor, None)
            progress.advance()
        return {name: values.get(it, it.constant) for name, it in self.program.outputs.items()}

    def _measured(self, step: Step, values: list[Value]) -> list[Value]:
        results = step.run(values)
        pairs = [*zip((*step.inputs, *step.outputs), (*values, *results), strict=True)]
        floats = [(tensor, value) for tensor, value in pairs if is_float32(value)]
        for tensor, value in floats:
            if tensor not in self.magnitudes:
                self.magnitudes[tensor] = self._magnitudes(value)
        if any(getattr(value, "dtype", None) == np.float16 for value in results):
            self.already_float16.append(step)
        if step.is_random:
            self._drawn[step] = results
        step.narrows &= bool(floats) and not step.is_random
        if step.narrows:
            try:
                found = self._in_float16(step, values, set(), results)
                self.own_errors[step] = max(map(error_of, found, results))
            except RunError:
                self.own_errors[step] = math.inf
        return results

    def _magnitudes(self, array: Array) -> Magnitudes:
        largest = peak(array)
        if not math.isfinite(largest):
            # float16 has infinity too, but a chip that saturates never gives it.
            counts = np.isfinite(array) | (np.isinf(array) & self._rounding.saturates)
            largest = float(np.abs(array).max(where=counts, initial=0))
        # An odd stride does not stay in one channel.
        sample = np.abs(array.ravel()[:: array.size // _SAMPLED_ELEMENTS | 1])
        sample = np.sort(sample[(sample > 0) & (sample <= largest)])
        typical = float(sample[sample.size // 2]) if sample.size else largest
        return Magnitudes(typical, largest, largest >= float16.OVERFLOWS_FROM)

    def _in_float16(
        self,
        step: Step,
        values: Sequence[Value],
        rounded: set[Tensor],
        exact_results: list[Value] | None = None,
    ) -> list[Value]:
        """`rounded` has the tensors that need no more rounding, and gains the results."""
        if step.op_type in _MOVES:
            results = exact_results or step.run(values)
            if all(it in rounded for it in step.inputs if it in self.magnitudes):
                rounded.update(step.outputs)
                return results
        else:
            pairs = zip(step.data, values, strict=False)
            cast = [self._cast(tensor, value, rounded) for tensor, value in pairs]
            results = step.run([*cast, *values[len(cast) :]])
        rounded.update(step.outputs)
        return [*map(self._stored, step.outputs, results)]

    def _cast(self, tensor: Tensor, value: Value, rounded: Collection[Tensor]) -> Value:
        if tensor in rounded or not is_float32(value):
            return value
        if not tensor.is_static:
            return self._stored(tensor, value)
        if tensor in self._weights:
            return self._weights[tensor]
        weight = self._rounding.constant(value)
        if tensor.constant is not None and self._cached_bytes + weight.nbytes <= _MOST_CACHED_BYTES:
            self._weights[tensor] = weight
            self._cached_bytes += weight.nbytes
        return weight

    def _stored(self, tensor: Tensor, value: Value) -> Value:
        if not is_float32(value) or tensor in self.fusions.absent:
            return value
        if tensor in self.fusions.wide and (
            float16.SMALLEST_NORMAL <= peak(value) <= float16.LARGEST
        ):
            return value
        return self._rounding.result(value)
