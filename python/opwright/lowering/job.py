"""One pass over a model, in which a refused node is noted and the rest is still lowered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opwright._core import Diagnostic, TensorDesc
from opwright._errors import Error, InferenceError
from opwright._progress import Progress
from opwright._registry import Registry
from opwright._rules import Rule
from opwright.lowering import rules
from opwright.lowering.adapter import Adapter, Lowering
from opwright.lowering.builder import Builder
from opwright.lowering.call import Call
from opwright.lowering.descs import UNKNOWN, is_complete
from opwright.lowering.handle import Handle
from opwright.lowering.refusal import InvalidNodeError, NotKnownError, RefusalError

MAX_NESTING = 32
"""How deep subgraphs and functions may lie within each other."""
MAX_CALLS = 2_000_000
"""How many nodes a model may have once its functions are inlined."""
_NAMES_SHOWN = 5
_NAME_WIDTH = 200


class UnsupportedOpError(RefusalError):
    """There is no lowering for the op type at all."""


class LimitError(Exception):
    """The model is past `MAX_NESTING` or `MAX_CALLS`. This ends the job."""


class Obstacle(NamedTuple):
    rule: Rule
    op_type: str
    reason: str


class Job:
    """A front end hands each node to `lower`, in an order in which inputs come first."""

    def __init__(self, adapter: Adapter, name: str, registry: Registry, progress: Progress) -> None:
        self.adapter = adapter
        self.builder = Builder(name, registry, adapter.rank_4_format)
        self._progress = progress
        self._obstacles: dict[Obstacle, dict[str, None]] = {}
        self._depth = 0
        self._calls = 0

    def find(self, op_type: str) -> Lowering | None:
        return self.adapter.find(op_type, self.builder.registry)

    def lower(self, call: Call, lowering: Lowering | None) -> list[Handle]:
        """The node's outputs, at least `call.output_count` of them, or stand-ins for them."""
        self._progress.advance()
        self._calls += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"subgraphs and functions lie more than {MAX_NESTING} deep")
        if self._calls > MAX_CALLS:
            raise LimitError(f"it has more than {MAX_CALLS:,} nodes once functions are inlined")
        builder = self.builder
        outer_scope, builder.scope = builder.scope, call.name
        self._depth += 1
        try:
            return self._outputs(call, lowering)
        except LimitError:
            raise
        except Exception as error:
            # A node that is malformed in a way that its lowering did not foresee, or a fault in a
            # user's lowering, is an obstacle like any other.
            if not (isinstance(error, NotKnownError) and error.follow_on):
                rule, reason = _verdict(error, always_runs=builder.frame is builder.root)
                nodes = self._obstacles.setdefault(Obstacle(rule, call.op_type, reason), {})
                nodes[call.name] = None
            return self._stand_ins(call)
        finally:
            builder.scope = outer_scope
            self._depth -= 1

    def diagnostics(self) -> Iterator[Diagnostic]:
        """One for each op type and reason, with those of one type together."""
        for obstacle in sorted(self._obstacles, key=lambda obstacle: obstacle.op_type):
            first, *others = self._obstacles[obstacle]
            unsupported = obstacle.rule is rules.UNSUPPORTED_OP
            yield obstacle.rule.diagnose(
                f"cannot lower {obstacle.op_type} ({counted(len(others) + 1)}): {obstacle.reason}",
                help="add a lowering or a prototype for it with --ops" if unsupported else None,
                notes=[f"also at {_listed(others)}"] if others else [],
                node=first,
            )

    def _outputs(self, call: Call, lowering: Lowering | None) -> list[Handle]:
        if lowering is None:
            raise UnsupportedOpError
        first_node = len(self.builder.frame.nodes)
        result = lowering(call)
        outputs = [result] if isinstance(result, Handle) else list(result)
        if not all(isinstance(output, Handle) for output in outputs):
            raise TypeError("a lowering must return a Handle or a sequence of them")
        if len(outputs) < call.output_count:
            raise RefusalError(
                f"only {len(outputs)} of its {call.output_count} outputs can be made"
            )
        for output, declared in zip(outputs, call.declared, strict=False):
            if declared is not None:
                self.builder.declare(output, declared)
        if outputs:
            self.builder.take_name(outputs[0], first_node)
        return outputs

    def _stand_ins(self, call: Call) -> list[Handle]:
        expected: Sequence[TensorDesc | None] = [
            *call.expected_outputs(),
            *[None] * call.output_count,
        ]
        could_be_constant = all(h.tainted or h.array() is not None for h in call.handles())
        descs = [desc or UNKNOWN for desc in expected[: call.output_count]]
        return [
            self.builder.stand_in(desc, tainted=could_be_constant or not is_complete(desc))
            for desc in descs
        ]


def counted(nodes: int) -> str:
    return "1 node" if nodes == 1 else f"{nodes} nodes"


def _listed(names: Sequence[str]) -> str:
    shown = [
        name[:_NAME_WIDTH] + "..." * (len(name) > _NAME_WIDTH) for name in names[:_NAMES_SHOWN]
    ]
    return ", ".join(shown) + ", ..." * (len(names) > _NAMES_SHOWN)


def _verdict(error: Exception, *, always_runs: bool) -> tuple[Rule, str]:
    match error:
        case UnsupportedOpError():
            return rules.UNSUPPORTED_OP, "Opwright has no lowering for this op"
        case InvalidNodeError():
            return rules.INVALID_MODEL, str(error)
        case InferenceError():
            reason = "; ".join(fault.message for fault in error.diagnostics)
            if always_runs:
                return rules.INVALID_MODEL, reason
            return rules.UNSUPPORTED_FORM, f"{reason}; its branch or loop body would fail if it ran"
        case Error():
            return rules.UNSUPPORTED_FORM, str(error)
    return rules.UNSUPPORTED_FORM, f"its lowering raised {type(error).__name__}: {error}"
