"""One node of a source model, as a lowering sees it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opwright._core import TensorDesc
from opwright._errors import OutOfRangeError
from opwright.lowering import converters
from opwright.lowering.handle import Builder, Handle
from opwright.lowering.refusal import InvalidNodeError


@dataclass(slots=True)
class Call:
    """A source node whose inputs have been lowered.

    An input is a `Handle`, a plain value, a tuple of these, or None when it is absent. As in rows,
    `input(1)` is the first. `declared` holds what the source says of each output, if anything.
    """

    _builder: Builder
    op_type: str
    name: str
    inputs: Sequence[Any]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    output_count: int = 1
    declared: Sequence[TensorDesc | None] = ()
    version: int = 0
    _input_labels: Sequence[str] = ()

    def input(self, index: int) -> Any:
        if index < 1:
            raise OutOfRangeError(f"inputs count from 1, so there is no input {index}")
        return self.inputs[index - 1] if index <= len(self.inputs) else None

    def tensor(self, index: int) -> Handle:
        """A required input as a tensor."""
        value = self.input(index)
        if value is None:
            raise InvalidNodeError(f"{self._input_label(index)} is missing")
        return self.handle(value)

    def handle(self, value: Any) -> Handle:
        """A handle as it is, or else a constant. Python's numbers become int64 or float32."""
        return self._builder.handle(value)

    def constant(self, index: int) -> Any:
        """The array or plain value of an input that must be constant, or None if it is absent."""
        return self._constant_value(self.input(index), index)

    def ints(self, index: int) -> list[int] | None:
        """`constant`, as a list of integers."""
        value = self.constant(index)
        return None if value is None else converters.ints(value)

    def _input_label(self, index: int) -> str:
        """How messages name an input."""
        labels = self._input_labels
        return labels[index - 1] if index <= len(labels) else f"input {index}"

    def _handles(self) -> Iterator[Handle]:
        """Every tensor among the inputs, those inside tuples included."""
        pending = list(self.inputs)
        while pending:
            value = pending.pop()
            if isinstance(value, Handle):
                yield value
            elif isinstance(value, list | tuple):
                pending.extend(value)

    def _constant_value(self, value: Any, index: int) -> Any:
        if isinstance(value, list | tuple):
            return [self._constant_value(item, index) for item in value]
        if not isinstance(value, Handle):
            return value
        if (array := value.array()) is None:
            raise value._not_known(f"{self._input_label(index)} must be a constant")
        return array
