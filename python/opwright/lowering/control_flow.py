"""If and While. The functions passed in may use any outer handle: it becomes an input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count

from opwright._core import TensorDesc
from opwright._graph import Value
from opwright.lowering.builder import Builder, Frame
from opwright.lowering.compose import scalar
from opwright.lowering.descs import UNKNOWN, covering
from opwright.lowering.handle import Handle
from opwright.lowering.refusal import InvalidNodeError

Body = Callable[[list[Handle]], Sequence[Handle]]
_MOST_ROUNDS = 32
"""A change may take a round for each state that hands it on. After so many, shapes are given up."""


def branch(
    condition: Handle,
    then: Callable[[], Sequence[Handle]],
    otherwise: Callable[[], Sequence[Handle]],
) -> list[Handle]:
    """The results of `then` or of `otherwise`. A constant condition lowers only its branch."""
    if (known := condition.array()) is not None and known.size == 1:
        return list(then() if known.item() else otherwise())
    builder, scope = condition.builder, condition.builder.scope
    # GE takes any tensor of rank 1 or more as true unless it is empty.
    condition = scalar(condition)
    captured: dict[Handle, Value] = {}
    built: dict[str, tuple[Frame, list[Value]]] = {}
    tainted = False
    for slot, body in {"then_branch": then, "else_branch": otherwise}.items():
        with builder.subgraph(f"{scope}/{slot}") as frame:
            _capture_all(builder, frame, captured)
            results = body()
            tainted |= any(result.tainted for result in results)
            built[slot] = frame, builder.link_all(results)
            captured = frame.captures
    counts = {len(outputs) for _, outputs in built.values()}
    if len(counts) > 1:
        raise InvalidNodeError("its branches give different numbers of results")
    _capture_all(builder, built["then_branch"][0], captured)
    outputs = builder.add(
        "If",
        {"cond": condition, "input": list(captured)},
        {},
        output_counts={"output": counts.pop()},
        subgraphs={slot: builder.finish(*parts) for slot, parts in built.items()},
    )["output"]
    for output in outputs:
        output.tainted |= tainted
    return outputs


def loop(
    initial: Sequence[Handle],
    condition: Callable[[list[Handle]], Handle],
    body: Body,
    *,
    steady: bool = False,
) -> list[Handle]:
    """Applies `body` to the state for as long as `condition` holds, and gives the last state.

    `body` is called more than once, to learn which dims of the state change, unless the caller
    knows the state to be `steady`, keeping its initial shapes.
    """
    builder, scope = initial[0].builder, initial[0].builder.scope
    descs = [covering(each.desc, each.desc) for each in initial]
    descs = descs if steady else _steady_descs(builder, descs, body)
    with builder.subgraph(f"{scope}/cond") as cond_frame:
        verdict = builder.link_all([scalar(condition(_state(builder, descs)))])
    with builder.subgraph(f"{scope}/body", repeats=True) as body_frame:
        state = _state(builder, descs)
        _capture_all(builder, body_frame, cond_frame.captures)
        next_state = builder.link_all(body(state))
    captured = body_frame.captures
    _capture_all(builder, cond_frame, captured)
    outputs = builder.add(
        "While",
        {"input": [*initial, *captured]},
        {},
        output_counts={"output": len(initial) + len(captured)},
        subgraphs={
            "cond": builder.finish(cond_frame, verdict),
            "body": builder.finish(body_frame, [*next_state, *captured.values()]),
        },
    )["output"]
    return outputs[: len(initial)]


def trial(descs: Sequence[TensorDesc], builder: Builder, body: Body) -> Sequence[Handle]:
    """What `body` gives for a state of these descs. The results belong to no graph."""
    with builder.subgraph("trial", repeats=True, scratch=True):
        return body(_state(builder, descs))


def _steady_descs(builder: Builder, descs: list[TensorDesc], body: Body) -> list[TensorDesc]:
    for rounds in count(1):
        results = trial(descs, builder, body)
        if len(results) != len(descs):
            raise InvalidNodeError(f"its body gives {len(results)} results for {len(descs)} states")
        widened = [
            desc if result.tainted else covering(desc, result.desc)
            for desc, result in zip(descs, results, strict=True)
        ]
        if widened == descs:
            break
        descs = widened if rounds != _MOST_ROUNDS else [covering(desc, UNKNOWN) for desc in descs]
    return descs


def _state(builder: Builder, descs: Sequence[TensorDesc]) -> list[Handle]:
    return [builder.input(f"{builder.frame.graph.name}/state", desc) for desc in descs]


def _capture_all(builder: Builder, frame: Frame, captured: dict[Handle, Value]) -> None:
    for handle in captured:
        builder.capture(frame, handle)
