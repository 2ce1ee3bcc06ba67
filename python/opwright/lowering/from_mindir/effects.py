"""Orders the reads and writes of variables with control edges.

A file lists each node after the token that it takes, so keeping the order of the file respects
every token, and the tokens themselves can be ignored.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from opwright.lowering.from_mindir.values import Tuple, Variable
from opwright.lowering.handle import Builder, Handle, op, refs


@dataclass
class _History:
    last_write: list[Handle] = field(default_factory=list)
    reads_since: list[Handle] = field(default_factory=list)


class Effects:
    def __init__(self, builder: Builder, *, has_variables: bool) -> None:
        self._builder = builder
        self.has_variables = has_variables
        self._history = _History()

    @contextmanager
    def in_subgraph(self) -> Iterator[None]:
        """Whatever ran in the outer graph was finished before a subgraph began."""
        outer, self._history = self._history, _History()
        try:
            yield
        finally:
            self._history = outer

    def read(self, value: Any) -> Any:
        """`value`, with a copy of each variable in it as that variable is now."""
        if self.has_variables and isinstance(value, Tuple):
            return Tuple(map(self.read, value))
        if not isinstance(value, Variable):
            return value
        history = self._history
        [copy] = self._after(history.last_write, lambda: [op("TensorMove", value.handle)])
        history.reads_since.append(copy)
        return copy

    def write(self, add_op: Callable[[], list[Handle]]) -> list[Handle]:
        """Adds an op that may write, after every earlier access, and keeps it for its effect."""
        if not self.has_variables:
            return add_op()
        history = self._history
        results = self._after([*history.last_write, *history.reads_since], add_op)
        self._history = _History(results[:1])
        self._builder.native.keep(results[0]._ref)
        return results

    def _after(self, earlier: Sequence[Handle], add_op: Callable[[], list[Handle]]) -> list[Handle]:
        outer = self._builder.native.run_after(refs(earlier))
        try:
            return add_op()
        finally:
            self._builder.native.run_after(outer)
