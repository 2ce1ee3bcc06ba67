"""Turns MindIR's calls into If and While nodes.

MindIR has no loop. A loop is a *header* function that a chain of final calls comes back to, and
the code after it is a function that the header calls when it is done. So a branch can end in
several ways: by returning, or by going on with any of the loops around it. Each such ending has
its own values, and a selector says which ending was reached. A plain `while` needs none of that,
and becomes a While node with just its own variables.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from opwright._arrays import numpy_dtype
from opwright._core import TensorDesc
from opwright._core.lowering import ValueRef
from opwright.lowering.from_mindir import analysis
from opwright.lowering.from_mindir.effects import Effects
from opwright.lowering.from_mindir.model import Function, Model, Type
from opwright.lowering.from_mindir.values import (
    Choice,
    Closure,
    Tuple,
    Variable,
    descs_of,
    pack,
    unpack,
)
from opwright.lowering.handle import Builder, Handle, op, refs
from opwright.lowering.refusal import InvalidNodeError, RefusalError

Ending = str | None
"""The header of the loop that goes on, or None for returning."""
Layout = dict[Ending, Type]


class Walk(Protocol):
    """What branches and loops need of the interpreter."""

    model: Model
    builder: Builder
    effects: Effects
    label: str
    """That of the node that is being evaluated."""

    def enter(self, closure: Closure) -> Any: ...

    def trusted(self, desc: TensorDesc) -> TensorDesc: ...


@dataclass(frozen=True)
class FinalCall:
    """What is left to do of a function that ends in a call."""

    callee: Closure | Choice


@dataclass(frozen=True)
class Outcome:
    """The values of each ending that may have been reached, and the number of the one that was."""

    values: dict[Ending, Any]
    selector: Handle | None = None


@dataclass(frozen=True)
class _Loop:
    """An argument of a header either is state, or stays what it was on entry."""

    header: Function
    on_entry: tuple[Any, ...]
    state_type: list[Type]

    @classmethod
    def of(cls, closure: Closure) -> _Loop:
        pairs = zip(closure.arguments, closure.function.inputs.values(), strict=True)
        types = [None if isinstance(value, Variable) else type_ for value, type_ in pairs]
        return cls(closure.function, closure.arguments, types)

    def state(self, arguments: Sequence[Any]) -> Tuple:
        triples = list(zip(arguments, self.on_entry, self.state_type, strict=True))
        if any(
            type_ is None and now is not first and now != first for now, first, type_ in triples
        ):
            raise RefusalError("a loop changes which function or written weight it works on")
        return Tuple(None if type_ is None else now for now, _, type_ in triples)

    def closure(self, state: Sequence[Any]) -> Closure:
        triples = zip(state, self.on_entry, self.state_type, strict=True)
        return Closure(self.header, tuple(now if t is not None else a for now, a, t in triples))


class Control:
    def __init__(self, interpreter: Walk) -> None:
        self._interpreter = interpreter
        self._model = interpreter.model
        self._builder = interpreter.builder
        headers = sorted(analysis.loop_headers(self._model))
        self._numbers: dict[Ending, int] = {name: n for n, name in enumerate([None, *headers])}
        self._open_loops: dict[str, _Loop] = {}

    def call(self, callee: Closure | Choice, result_type: Type) -> Any:
        """The result of a call that must come back."""
        outcome = self._complete(FinalCall(callee), result_type)
        if outcome.values.keys() != {None}:
            raise RefusalError("a function calls itself, and not as its last step: that is no loop")
        return outcome.values[None]

    def _complete(self, progress: Any, result_type: Type) -> Outcome:
        while isinstance(progress, FinalCall):
            callee = progress.callee
            if isinstance(callee, Choice):
                progress = self._choose(callee, result_type)
                continue
            name = callee.function.name
            callee.require_arity()
            if name in self._open_loops:
                progress = Outcome({name: self._open_loops[name].state(callee.arguments)})
            elif name in self._numbers:
                progress = self._repeat(_Loop.of(callee), result_type)
            else:
                progress = self._interpreter.enter(callee)
        return progress if isinstance(progress, Outcome) else Outcome({None: progress})

    def _choose(self, choice: Choice, result_type: Type) -> FinalCall | Outcome:
        if (known := choice.condition.array()) is not None and known.size == 1:
            return FinalCall(choice.arm(bool(known.item())))
        layout = self._layout(choice.callees, result_type)

        def arm(taken: bool) -> list[ValueRef]:
            with self._interpreter.effects.in_subgraph():
                ending = self._complete(FinalCall(choice.arm(taken)), result_type)
                return refs(self._flatten(ending, layout))

        branch, condition = self._builder.native.branch, choice.condition._ref
        results = self._add_node(
            "If", layout, lambda: branch(condition, lambda: arm(True), lambda: arm(False))
        )
        return self._unflatten(results, layout)

    def _repeat(self, open_loop: _Loop, result_type: Type) -> FinalCall | Outcome:
        name = open_loop.header.name
        self._open_loops[name] = open_loop
        try:
            going_on = self._arm_that_goes_on(open_loop.header)
            if going_on is None:
                return self._repeat_until_exit(open_loop, result_type)
            return self._repeat_while(open_loop, going_on, result_type)
        finally:
            del self._open_loops[name]

    def _arm_that_goes_on(self, header: Function) -> bool | None:
        """For a header that only tests, whether the loop's body is the true or the false arm."""
        arms = analysis.final_callees(self._model, header)
        effects = sum(analysis.may_write(self._model, node) for node in header.nodes.values())
        if len(arms) != 2 or (effects > 1 and self._interpreter.effects.has_variables):
            return None
        then, otherwise = (analysis.endings(self._model, [arm], self._open_loops) for arm in arms)
        for going_on, body, rest in (True, then, otherwise), (False, otherwise, then):
            if body == {header.name} and header.name not in rest:
                return going_on
        return None

    def _repeat_while(self, open_loop: _Loop, going_on: bool, result_type: Type) -> FinalCall:
        name = open_loop.header.name
        layout: Layout = {name: open_loop.state_type}

        def test(state: list[Handle]) -> Choice:
            closure = open_loop.closure(self._unflatten(state, layout).values[name])
            ending = self._interpreter.enter(closure)
            if not isinstance(ending, FinalCall) or not isinstance(ending.callee, Choice):
                raise InvalidNodeError(f"the loop header {name!r} does not end in a Switch")
            return ending.callee

        def condition(state: list[Handle]) -> Handle:
            return test(state).condition if going_on else ~test(state).condition

        def body(state: list[Handle]) -> list[Handle]:
            ending = self._complete(FinalCall(test(state).arm(going_on)), result_type)
            return self._flatten(ending, layout)

        last = self._add_while(open_loop, layout, condition, body)
        return FinalCall(test(last).arm(not going_on))

    def _repeat_until_exit(self, open_loop: _Loop, result_type: Type) -> Outcome:
        """A loop with `break` or `return`: each turn runs the header, and all that follows it."""
        name = open_loop.header.name
        callees = analysis.final_callees(self._model, open_loop.header)
        layout = self._layout([name, *callees], result_type)
        if len(layout) == 1:
            raise RefusalError(f"the loop at {name!r} never ends")

        def condition(state: list[Handle]) -> Handle:
            return op("Equal", state[0], self._selector(name))

        def body(state: list[Handle]) -> list[Handle]:
            closure = open_loop.closure(self._unflatten(state, layout).values[name])
            ending = self._complete(self._interpreter.enter(closure), result_type)
            return self._flatten(ending, layout)

        last = self._add_while(open_loop, layout, condition, body)
        outcome = self._unflatten(last, layout)
        del outcome.values[name]
        return outcome

    def _layout(self, callees: Sequence[Ending] | frozenset[str], result_type: Type) -> Layout:
        if not self._open_loops:
            return {None: result_type}
        endings = analysis.endings(self._model, callees, self._open_loops)
        return {
            ending: result_type if ending is None else self._open_loops[ending].state_type
            for ending in sorted(endings, key=self._numbers.__getitem__)
        }

    def _declared(self, layout: Layout) -> list[TensorDesc]:
        selector = [TensorDesc([], "int32")] if _has_selector(layout) else []
        return [*selector, *map(self._interpreter.trusted, descs_of(list(layout.values())))]

    def _add_while(
        self,
        open_loop: _Loop,
        layout: Layout,
        condition: Callable[[list[Handle]], Handle],
        body: Callable[[list[Handle]], list[Handle]],
    ) -> list[Handle]:
        on_entry = Outcome({open_loop.header.name: open_loop.state(open_loop.on_entry)})
        builder, effects = self._builder, self._interpreter.effects
        first = refs(self._flatten(on_entry, layout))

        def test(state: list[ValueRef]) -> ValueRef:
            with effects.in_subgraph():
                return condition(builder.handles(state))._ref

        def turn(state: list[ValueRef]) -> list[ValueRef]:
            with effects.in_subgraph():
                return refs(body(builder.handles(state)))

        return self._add_node("While", layout, lambda: builder.native.repeat(first, test, turn))

    def _add_node(
        self, op_type: str, layout: Layout, add: Callable[[], list[ValueRef]]
    ) -> list[Handle]:
        builder, declared = self._builder, self._declared(layout)
        name = f"{self._interpreter.label}/{op_type}"
        return self._interpreter.effects.write(
            lambda: builder.handles(builder.native.node(op_type, name, [], declared, add))
        )

    def _selector(self, ending: Ending) -> Handle:
        return self._builder.handle(np.array(self._numbers[ending], np.int32))

    def _flatten(self, outcome: Outcome, layout: Layout) -> list[Handle]:
        if not outcome.values or not outcome.values.keys() <= layout.keys():
            raise RefusalError("a loop is entered or left through a function passed as a value")
        handles = []
        if _has_selector(layout):
            first, chosen = next(iter(outcome.values)), outcome.selector
            handles.append(self._selector(first) if chosen is None else chosen)
        for ending, type_ in layout.items():
            if ending in outcome.values:
                value = self._interpreter.effects.read(outcome.values[ending])
                handles += pack(self._builder, value, type_)
            else:
                handles += map(self._filler, descs_of(type_))
        return handles

    def _filler(self, desc: TensorDesc) -> Handle:
        """A value for an ending that was not reached."""
        zero = self._builder.handle(np.zeros((), numpy_dtype(desc.data_type)))
        return op("Fill", [max(dim, 1) for dim in desc.shape], zero) if desc.shape else zero

    def _unflatten(self, handles: Sequence[Handle], layout: Layout) -> Outcome:
        remaining = iter(handles)
        selector = next(remaining) if _has_selector(layout) else None
        return Outcome({end: unpack(remaining, type_) for end, type_ in layout.items()}, selector)


def _has_selector(layout: Layout) -> bool:
    """A node that would have no output gets a selector too, so that others can wait for it."""
    return len(layout) > 1 or not descs_of(list(layout.values()))
