"""The project's op list: the plainest sample that the op takes, in each combination of dtypes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from opwright._descs import DTYPE_NAMES
from opwright._errors import InvalidValueError
from opwright._registry import Prototype, Registry
from opwright.codegen._forms import Folder
from opwright.codegen._oplist import oplist
from opwright.codegen._project.dtypes import Row
from opwright.codegen._project.inference import Inference
from opwright.codegen._project.samples import Sample, Shape, with_lists

_MAX_ENTRIES = 16


class OpList(NamedTuple):
    text: str
    is_guess: bool
    """Whether its outputs come from something else than the op's own rule."""


class _Candidate(NamedTuple):
    sample: Sample
    output_shape: Shape | None = None
    """For every output, where no rule gives them."""


def op_list(
    prototype: Prototype,
    registry: Registry,
    rows: Sequence[Row],
    inference: Inference,
    templates: Folder | None,
) -> OpList | None:
    """`None` if no sample gives a list that `check` has nothing to say of."""
    is_guess = not any(answer.is_known for answer in inference.answers.values())
    candidates = [*_samples(inference)]
    built_in = Registry.__new__(Registry)._start_from(None)
    twin = built_in.get(prototype.op_type)
    if twin and prototype.tier != "built-in" and _outline(twin) == _outline(prototype):
        # In the project's folder, `check` judges such an op by the built-in rule.
        judge = Inference(twin, built_in, rows, False, inference.valued)
        if is_guess and judge.answers:
            prototype, registry = twin._with(prototype.kernels), built_in
            candidates, inference = [*_samples(judge)], judge
        elif judge.answers:
            candidates = [it for it in candidates if _agree(inference, judge, it.sample)]
    if not any(answer.is_known for answer in inference.answers.values()):
        plain = inference.sampler.plain
        candidates = [_Candidate(plain(rows[0], it), it) for it in ((8, 16), (2, 16, 8, 8))]
    for candidate in candidates:
        with suppress(InvalidValueError):
            if text := _written(prototype, registry, rows, candidate, templates):
                return OpList(text, is_guess)
    return None


def _outline(prototype: Prototype) -> list[str]:
    ports = prototype.inputs + prototype.outputs
    return [port.name for port in ports] + [attr.name for attr in prototype.attrs]


def _samples(inference: Inference) -> Iterator[_Candidate]:
    """One for each rank, since a format may ask for one."""
    keyed = (
        (tuple(len(it.shape) for it in sample.operands[:1]), sample)
        for sample, answer in inference.answers.items()
        if answer.is_known and not any(0 in shape for shape in answer.shapes or ())
    )
    return map(_Candidate, inference.sampler.plainest(keyed))


def _agree(own: Inference, other: Inference, sample: Sample) -> bool:
    found = other.sampler.ask(sample)
    return found is not None and found[:2] == own.answers[sample][:2]


def _written(
    prototype: Prototype,
    registry: Registry,
    rows: Sequence[Row],
    candidate: _Candidate,
    templates: Folder | None,
) -> str | None:
    sample, output_shape = candidate
    shapes: list[tuple[str, Shape]] = []
    constants = {}
    for port, members in zip(prototype.inputs, sample.inputs, strict=True):
        for shape, _, value in members:
            if value is None:
                shapes.append((port.name, shape))
            else:
                constants[port.name] = np.reshape(value, shape).tolist()
    positions = {port.name: at for at, port in enumerate(prototype.inputs)}
    if output_shape is not None:
        # An output with the name of an input is that input.
        for at, port in enumerate(prototype.outputs, len(prototype.inputs)):
            if positions.setdefault(port.name, at) == at:
                shapes += [(port.name, output_shape)] * (2 if port.kind == "dynamic" else 1)
    spelled = (
        ";".join(f"{name}:{DTYPE_NAMES[row[at]]}" for name, at in positions.items()) for row in rows
    )
    dtypes = [*dict.fromkeys(spelled)][:_MAX_ENTRIES]
    attrs = zip(prototype.attrs, sample.attrs, strict=True)
    generate = partial(
        oplist,
        prototype,
        ";".join(f"{name}:{','.join(map(str, shape))}" for name, shape in shapes),
        attrs={attr.name: with_lists(value) for attr, value in attrs},
        constants=constants,
        registry=registry,
        templates=templates,
    )
    doubts = "".join(note for note in generate(dtypes=dtypes).notes if " is doubtful: " in note)
    clean = [case for case in dtypes if f": {case} [" not in doubts]
    return next(iter(generate(dtypes=clean).values())) if clean else None
