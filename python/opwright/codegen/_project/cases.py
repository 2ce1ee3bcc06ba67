"""Choosing a few samples that a person would recognise, and spelling them for the C++ tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from opwright._descs import DTYPE_NAMES, UNKNOWN_RANK
from opwright._enums import DataType
from opwright._registry import Prototype
from opwright.codegen._cpp_literals import cpp_literal
from opwright.codegen._project.inference import Inference
from opwright.codegen._project.samples import Answer, Operand, Sample

_ATTR_TYPES = {"int": "int64_t", "data_type": "int64_t", "string": "std::string"}


class CaseInput(NamedTuple):
    shape: str
    dtype: str
    variable: str
    item_type: str
    value: str | None


class CaseAttr(NamedTuple):
    name: str
    type: str
    value: str


class Case(NamedTuple):
    name: str
    inputs: list[CaseInput]
    attrs: list[CaseAttr]
    input_counts: str
    output_counts: str
    output_total: int
    shapes: list[str] | None
    dtypes: list[tuple[int, str]]


def shape_cases(prototype: Prototype, inference: Inference) -> Iterator[Case]:
    """One for each way through the rule and for a few ranks, and some with unknown shapes."""
    answers = dict(inference.answers)
    accepted = [sample for sample, answer in answers.items() if answer.is_known]
    by_path = inference.sampler.plainest((answers[sample].path, sample) for sample in accepted)
    by_rank = inference.sampler.plainest(
        (len(it.operands[0].shape), it) for it in accepted if it.operands
    )
    refused = inference.sampler.plainest(
        (it.path, sample) for sample, it in answers.items() if it.shapes is None
    )
    groups = {"Gives": [*dict.fromkeys(by_path + by_rank[:3])], "Refuses": refused}
    for name, masked in (("Dims", inference.without_dims), ("Rank", inference.without_ranks)):
        settled = {case.sample: it for case in masked if (it := inference.expected(case))}
        answers |= settled
        paths = ((case.answer.path, case.sample) for case in masked if case.sample in settled)
        groups[f"TakesUnknown{name}"] = inference.sampler.plainest(paths)[:3]

    has_optional_output = any(port.kind == "optional" for port in prototype.outputs)
    for name, samples in groups.items():
        for number, sample in enumerate(samples, 1):
            answer = answers[sample]
            counts = inference.counts(sample, answer)
            # An output that the rule leaves out may hold anything.
            if not counts or (has_optional_output and UNKNOWN_RANK in (answer.shapes or ())):
                continue
            if answer.shapes is not None and not answer.is_known:
                answer = Answer((UNKNOWN_RANK,) * sum(counts))
            yield _case(f"{name}{number}", prototype, sample, answer, counts)


def dtype_cases(prototype: Prototype, inference: Inference) -> Iterator[Case]:
    """One for each combination of dtypes."""
    answers: Mapping[Sample, Answer] = inference.answers
    keyed = (
        ((answer.dtypes[:1], tuple(port[0].dtype for port in sample.inputs if port)), sample)
        for sample, answer in answers.items()
        if answer.is_known
    )
    for number, sample in enumerate(inference.sampler.plainest(keyed), 1):
        if counts := inference.counts(sample, answers[sample]):
            yield _case(f"Gives{number}", prototype, sample, answers[sample], counts)


def _case(
    name: str, prototype: Prototype, sample: Sample, answer: Answer, counts: Sequence[int]
) -> Case:
    attrs = [
        CaseAttr(attr.name, _attr_type(attr.type), _attr_value(value))
        for attr, value in zip(prototype.attrs, sample.attrs, strict=True)
    ]
    dtypes = enumerate(map(DataType, answer.dtypes))
    return Case(
        name,
        [_input(at, operand) for at, operand in enumerate(sample.operands)],
        attrs,
        cpp_literal([*map(len, sample.inputs)]),
        cpp_literal(counts),
        sum(counts),
        None if answer.shapes is None else [*map(cpp_literal, answer.shapes)],
        [(at, f"ge::{dtype.name}") for at, dtype in dtypes if dtype != DataType.DT_UNDEFINED],
    )


def _input(at: int, operand: Operand) -> CaseInput:
    item = "float" if operand.dtype == DataType.DT_FLOAT else f"{DTYPE_NAMES[operand.dtype]}_t"
    value = None if operand.value is None else cpp_literal(operand.value)
    return CaseInput(
        cpp_literal(operand.shape), f"ge::{operand.dtype.name}", f"value{at}", item, value
    )


def _attr_type(name: str) -> str:
    item = name.removeprefix("list_")
    return _ATTR_TYPES.get(name, name) if item == name else f"std::vector<{_attr_type(item)}>"


def _attr_value(value: object) -> str:
    if value == ((),):
        # `{{}}` could be one list as well as none.
        return "{std::vector<int64_t>()}"
    return cpp_literal(value, "ge::")
