"""If and Loop."""

from __future__ import annotations

from opwright.lowering.compose import concat, filled, scalar, unsqueeze
from opwright.lowering.control_flow import branch, loop, trial
from opwright.lowering.from_onnx.call import OnnxCall
from opwright.lowering.from_onnx.ops.table import lowers
from opwright.lowering.handle import Handle
from opwright.lowering.refusal import InvalidNodeError, NotKnownError


@lowers("If")
def conditional(call: OnnxCall) -> list[Handle]:
    return branch(
        call.tensor(1), lambda: call.subgraph("then_branch"), lambda: call.subgraph("else_branch")
    )


@lowers("Loop")
def repeat(call: OnnxCall) -> list[Handle]:
    """The state is the trip count, the condition, the carried values and the scans so far."""
    handle, limit, condition = call.builder.handle, call.input(1), call.input(2)
    if limit is None and condition is None:
        raise InvalidNodeError("it has neither a trip count nor a condition, so it never ends")
    initial = [handle(0), handle(True) if condition is None else scalar(condition)]
    initial += [call.tensor(index) for index in range(3, len(call.inputs) + 1)]
    width = len(initial)

    def step(state: list[Handle]) -> list[Handle]:
        goes_on, *results = call.subgraph("body", state[:width])
        return [state[0] + 1, state[1] if condition is None else scalar(goes_on), *results]

    def body(state: list[Handle]) -> list[Handle]:
        results = step(state)
        scans = zip(state[width:], results[width:], strict=True)
        return results[:width] + [concat([rows, unsqueeze(row, 0)], 0) for rows, row in scans]

    def keeps_going(state: list[Handle]) -> Handle:
        return state[1] if limit is None else state[1] & (state[0] < scalar(limit))

    if len(call.attrs["body"].output) >= width:
        for row in trial([each.desc for each in initial], call.builder, step)[width:]:
            if not row.is_static:
                reason = "each step of a scan output must have a static shape"
                raise NotKnownError(reason, follow_on=any(h.tainted for h in [row, *initial]))
            initial.append(filled([0, *row.shape], row.like(0)))
    return loop(initial, keeps_going, body)[2:]
