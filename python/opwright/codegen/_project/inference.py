"""All that a project takes from an op's shape rule."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from opwright._paths import shown_path
from opwright._registry import Prototype, Registry
from opwright.codegen._project.dtypes import DTypeRules, Row
from opwright.codegen._project.samples import Answer, Sample, Sampler
from opwright.codegen._project.shapes import Masked, TracedShapes, masked, verified
from opwright.codegen._trace.cpp import Writer
from opwright.codegen._trace.dtypes import MEMBER
from opwright.codegen._trace.primitives import Undecided
from opwright.codegen._trace.program import INT, Program, Return, Scalar, Untraceable, walk
from opwright.codegen._trace.rule import item_type, trace
from opwright.codegen._trace.running import Refused
from opwright.custom_op._rule import Declaration


class ShapeCode(NamedTuple):
    parameters: list[str]
    body: str
    handles_dims: bool
    handles_rank: bool


class DTypeCode(NamedTuple):
    parameters: list[str]
    dtypes: list[str]


class Gap(NamedTuple):
    """Why a function is left to the user."""

    reason: str
    place: str | None = None


class Inference:
    """`marked` are the inputs whose values are declared to matter."""

    def __init__(
        self,
        prototype: Prototype,
        registry: Registry,
        rows: Sequence[Row],
        rows_are_given: bool,
        marked: set[int],
    ) -> None:
        self._prototype = prototype
        self.notes: list[str] = []
        self.traced: TracedShapes | None = None
        is_in_python = prototype.shape_rule == "Python"
        declaration = registry._rules[prototype.op_type] if is_in_python else None
        items = [
            item_type(port, {row[at] for row in rows}) for at, port in enumerate(prototype.inputs)
        ]
        program = self._trace(declaration, items)

        parameters = () if isinstance(program, Gap) else program.parameters
        self.valued = marked | {at for _, source, at in parameters if source == "constant"}
        """The inputs whose values InferShape gets."""
        rule = declaration.descriptor.infer_func if declaration else None
        may_read_any = prototype.shape_rule == "built-in" or (
            rule and isinstance(program, Gap) and "const_value" in rule.__code__.co_names
        )
        constants = {
            at
            for at, item in enumerate(items)
            if (item and at in self.valued) or (item is INT and may_read_any)
        }
        self.sampler = Sampler(prototype, registry, rows, constants, rule)
        self.answers = {} if prototype.shape_rule.startswith("unknown") else self.sampler.explore()
        self.without_dims = [*masked(self.sampler, self.answers, ranks=False)]
        self.without_ranks = [*masked(self.sampler, self.answers, ranks=True)]
        self._explain_failure()
        self.shapes = program if isinstance(program, Gap) else self._shape_code(program)
        if self.traced is None:
            # The cases give these inputs values, so the user's InferShape must get them too.
            self.valued |= constants
        self.dtypes = self._dtype_code(rows, rows_are_given)

    def _explain_failure(self) -> None:
        """A rule that never works most often has a plain slip, which its exception names."""
        failure = self.sampler.furthest_failure
        if failure and not any(answer.is_known for answer in self.answers.values()):
            cause = failure.removeprefix(f"{self._prototype.op_type}: ")
            self.notes.append(f"no input that was tried gave a shape: {cause}")

    def _trace(
        self, declaration: Declaration | None, items: Sequence[Scalar | None]
    ) -> Program | Gap:
        if declaration is None:
            is_built_in = self._prototype.shape_rule == "built-in"
            return Gap(
                "the op's shape rule is not in Python"
                if is_built_in
                else "the op has no shape rule"
            )
        try:
            return trace(declaration, self._prototype, items)
        except Untraceable as error:
            return _gap(error)

    def counts(self, sample: Sample, answer: Answer) -> list[int] | None:
        """How many members each output has, if that can be told."""
        if self.traced:
            with suppress(Refused, Undecided):
                return [*map(len, self.traced.ports(sample))]
        is_dynamic = [port.kind == "dynamic" for port in self._prototype.outputs]
        if not answer.is_known:
            return [1] * len(is_dynamic)
        members = len(answer.shapes or ()) - is_dynamic.count(False)
        return [members if flag else 1 for flag in is_dynamic] if sum(is_dynamic) < 2 else None

    def expected(self, case: Masked) -> Answer | None:
        """What InferShape should say, if that is settled."""
        if self.traced:
            return self.traced.answer(case.sample)
        return case.answer if case.allows(case.answer) else None

    def _shape_code(self, program: Program) -> ShapeCode | Gap:
        try:
            self.traced = verified(
                program, self._prototype, self.answers, self.without_dims, self.without_ranks
            )
        except Untraceable as error:
            return _gap(error)
        if wrong := [case for case in self.without_dims if not case.allows(case.answer)]:
            sample, answer, _ = min(wrong, key=lambda case: len(str(case.sample)))
            shapes = " and ".join(
                str(list(shape)).replace(" ", "") for shape in answer.shapes or ()
            )
            verb = f"gives {shapes} for" if shapes else "refuses"
            self.notes.append(
                f"the shape rule treats an unknown dim (-1) as a size: it {verb} "
                f"{sample.described(self._prototype)}; InferShape treats it as unknown"
            )
        writer = Writer(program, puts_off_checks=not self.traced.handles_dims)
        return ShapeCode(writer.parameters(), writer.body(), *self.traced[1:])

    def _dtype_code(self, rows: Sequence[Row], rows_are_given: bool) -> DTypeCode | Gap:
        rules = DTypeRules(self._prototype, rows, self.answers, self.counts)
        try:
            dtypes = rules.choose(self.traced.program if self.traced else None, rows_are_given)
        except Untraceable as error:
            return Gap(str(error))
        writer = Writer(Program.of(rules.parameters, (Return(tuple(dtypes)),)))
        texts = [*map(writer.expression, dtypes)]
        for at, port in enumerate(self._prototype.outputs):
            if port.kind == "dynamic":
                member = f"Int {MEMBER.name}" if MEMBER in walk([dtypes[at]]) else "Int"
                texts[at] = f"node.ForEachMember({at}, [&]({member}) {{ return {texts[at]}; }})"
        return DTypeCode(writer.parameters(), texts)


def _gap(error: Untraceable) -> Gap:
    file, _, line = (error.place or "").rpartition(":")
    return Gap(f"the shape rule {error}", f"{shown_path(file)}:{line}" if file else None)
