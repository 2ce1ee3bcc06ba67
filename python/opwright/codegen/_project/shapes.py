"""An op's InferShape: its traced rule, once that has agreed with the Python one on every sample."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from opwright._descs import UNKNOWN_RANK
from opwright._registry import Prototype
from opwright.codegen._project.samples import Answer, Operand, Sample, Sampler, Shape
from opwright.codegen._trace.primitives import Desc, Undecided, Unknown
from opwright.codegen._trace.program import ListOf, Parameter, Program, Untraceable, Var
from opwright.codegen._trace.running import Machine, Refused

_MASKED_COUNT = 200
_OPEN = Answer((UNKNOWN_RANK,))


def arguments(
    parameters: Iterable[Parameter], sample: Sample, handles_dims: bool = True
) -> dict[Var, Any]:
    def desc(operand: Operand) -> Desc:
        dims = (Unknown(strict=not handles_dims) if dim == -1 else dim for dim in operand.shape)
        return Desc(tuple(dims), operand.dtype)

    found = {}
    for variable, source, at in parameters:
        if source == "attr":
            found[variable] = sample.attrs[at]
            continue
        members = tuple(it.value if source == "constant" else desc(it) for it in sample.inputs[at])
        found[variable] = (
            members if isinstance(variable.type, ListOf) else next(iter(members), None)
        )
    return found


class TracedShapes(NamedTuple):
    """What the rule does not handle by itself is left to `SetShapes` in `shape_rule.h`."""

    program: Program
    handles_dims: bool = True
    handles_rank: bool = True

    def ports(self, sample: Sample) -> list[list[Desc | None]]:
        """The members of each output. Raises `Refused` and `Undecided`."""
        machine = Machine(arguments(self.program.parameters, sample, self.handles_dims))
        results = machine.run(self.program.body)
        assert isinstance(results, tuple), "a program ends in a return or a refusal"
        return [[it] if it is None or isinstance(it, Desc) else [*it] for it in results]

    def lacks_value(self, sample: Sample) -> bool:
        read = (at for _, source, at in self.program.parameters if source == "constant")
        return any(operand.value is None for at in read for operand in sample.inputs[at])

    def answer(self, sample: Sample) -> Answer:
        lacks_rank = any(operand.shape == UNKNOWN_RANK for operand in sample.operands)
        try:
            if lacks_rank and not self.handles_rank:
                return _OPEN
            descs = [desc for members in self.ports(sample) for desc in members]
        except Refused:
            return _OPEN if lacks_rank or self.lacks_value(sample) else Answer(None)
        except Undecided:
            return _OPEN
        shapes = (UNKNOWN_RANK if desc is None else desc.shape for desc in descs)
        return Answer(tuple(tuple(-1 if isinstance(d, Unknown) else d for d in s) for s in shapes))


class Masked(NamedTuple):
    """A sample that the rule takes, with some of it unknown as in a graph of dynamic shapes."""

    sample: Sample
    answer: Answer
    whole: Answer
    """To the sample with nothing unknown."""

    def allows(self, answer: Answer) -> bool:
        """Whether `answer` is true, as far as it goes."""
        if answer.shapes is None or not answer.is_known:
            return answer.shapes is not None
        shapes = self.whole.shapes or ()
        return len(answer.shapes) == len(shapes) and all(map(_covers, answer.shapes, shapes))


def _covers(vague: Shape, exact: Shape) -> bool:
    if UNKNOWN_RANK in (vague, exact):
        return True
    pairs = zip(vague, exact, strict=False)
    return len(vague) == len(exact) and all(-1 in pair or pair[0] == pair[1] for pair in pairs)


def masked(sampler: Sampler, answers: Mapping[Sample, Answer], ranks: bool) -> Iterator[Masked]:
    """With unknown dims, or else with unknown ranks."""
    coin = sampler.random.random

    def mask(operand: Operand) -> Operand:
        if operand.value is not None or coin() < 0.3:
            return operand
        dims = tuple(-1 if coin() < 0.5 else dim for dim in operand.shape)
        return operand._replace(shape=UNKNOWN_RANK if ranks else dims)

    known = [sample for sample, answer in answers.items() if answer.is_known]
    for sample in (sampler.random.choice(known) for _ in range(_MASKED_COUNT if known else 0)):
        if (vague := sample.changed(mask)) != sample and (answer := sampler.ask(vague)):
            yield Masked(vague, answer, answers[sample])


def verified(
    program: Program,
    prototype: Prototype,
    answers: Mapping[Sample, Answer],
    without_dims: list[Masked],
    without_ranks: list[Masked],
) -> TracedShapes:
    """Raises `Untraceable` unless the program is as good as the rule on all of these."""
    if not any(answer.is_known for answer in answers.values()) and prototype.outputs:
        raise Untraceable("gave shapes for none of the inputs that were tried")
    literal = TracedShapes(program)
    traced = TracedShapes(
        program,
        handles_dims=all(
            case.allows(case.answer) and case.allows(literal.answer(case.sample))
            for case in without_dims
        ),
        handles_rank=any(case.answer.is_known for case in without_ranks)
        and all(case.allows(literal.answer(case.sample)) for case in without_ranks),
    )
    wrong = [sample for sample, answer in answers.items() if not _agrees(traced, sample, answer)]
    wrong += (case.sample for case in without_dims if not case.allows(traced.answer(case.sample)))
    if wrong:
        shown = min(wrong, key=lambda sample: len(str(sample))).described(prototype)
        raise Untraceable(f"does something that its translation does not, for {shown}")
    return traced


def _agrees(traced: TracedShapes, sample: Sample, expected: Answer) -> bool:
    found = traced.answer(sample)
    if found is not _OPEN:
        return found.shapes == expected.shapes
    return traced.lacks_value(sample) if expected.shapes is None else not expected.is_known
