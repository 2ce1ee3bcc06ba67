"""The project's op list: the plainest sample that the op takes, in each combination of dtypes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from opwright._errors import InvalidValueError
from opwright._registry import Prototype, Registry
from opwright.codegen._dtypes import USUAL_NAMES
from opwright.codegen._files import Files
from opwright.codegen._forms import Folder
from opwright.codegen._oplist import oplist
from opwright.codegen._project.dtypes import Row
from opwright.codegen._project.inference import Inference
from opwright.codegen._project.samples import Sample, with_lists

_MAX_ENTRIES = 16


def op_list(
    prototype: Prototype,
    registry: Registry,
    rows: Sequence[Row],
    inference: Inference,
    templates: Folder | None,
) -> Files | None:
    """`None` if no sample gives a list that `check` has nothing to say of.

    Where no rule gives the outputs, every port gets one shape.
    """
    samples = inference.sampler.plainest(
        (tuple(len(it.shape) for it in sample.operands[:1]), sample)
        for sample, answer in inference.answers.items()
        if answer.is_known and all(min(shape, default=1) > 0 for shape in answer.shapes or ())
    )
    guesses = {inference.sampler.plain(rows[0], shape): shape for shape in ((8, 16), (2, 16, 8, 8))}
    ports = prototype.inputs + (() if samples else prototype.outputs)
    dtypes = (
        ";".join(
            {
                port.name: f"{port.name}:{USUAL_NAMES[it]}"
                for port, it in zip(ports, row, strict=False)
            }.values()
        )
        or USUAL_NAMES[row[0]]
        for row in rows
    )
    listed = [*dict.fromkeys(dtypes)][:_MAX_ENTRIES]
    for sample in samples or guesses:
        shapes, constants = _spelled(prototype, sample)
        if not samples:
            dims = ",".join(map(str, guesses[sample]))
            taken = {port.name for port in prototype.inputs}
            shapes += (f"{it.name}:{dims}" for it in prototype.outputs if it.name not in taken)
        attrs = zip(prototype.attrs, sample.attrs, strict=True)
        with suppress(InvalidValueError):
            files = oplist(
                prototype,
                ";".join(shapes),
                dtypes=listed,
                attrs={attr.name: with_lists(value) for attr, value in attrs},
                constants=constants,
                registry=registry,
                templates=templates,
            )
            if not any(" is doubtful: " in note for note in files.notes):
                return files
    return None


def _spelled(prototype: Prototype, sample: Sample) -> tuple[list[str], dict[str, object]]:
    """The shapes of the inputs that are not constant, and the values of those that are."""
    shapes, constants = [], {}
    for port, members in zip(prototype.inputs, sample.inputs, strict=True):
        for shape, _, value in members:
            if value is None:
                shapes.append(f"{port.name}:{','.join(map(str, shape))}")
            else:
                constants[port.name] = np.reshape(value, shape).tolist()
    return shapes, constants
