"""The inputs of the proof."""

from __future__ import annotations

from collections.abc import Mapping

from opwright._errors import InvalidValueError, ProofError
from opwright._numbers import Array
from opwright._samples import complete
from opwright._shapes import Shapes, shapes
from opwright.repair.job import Job
from opwright.repair.repairs.inputs import Batch


def require_sound(found: Shapes) -> None:
    """For sizes that the model does not take. The draft that was judged is no place to look at."""
    for fault in found.report.diagnostics:
        if fault.severity == "error":
            place = f" (at `{fault.node}`)" if fault.node else ""
            raise ProofError(f"the new model does not take these sizes: {fault.message}{place}")


def trials_for(job: Job, given: Mapping[str, Array], batch: Batch | None) -> list[dict[str, Array]]:
    """Free dims are tried at a second size too, since a size of 1 hides most mistakes."""
    free = job.survey.shapes
    try:
        first = complete(given, free)
    except InvalidValueError as error:
        raise error if given else ProofError(f"cannot compare the two models: {error}") from None
    sizes = {
        dim: size
        for name, array in first.items()
        for dim, size in zip(free.values[name].shape or (), array.shape, strict=False)
        if isinstance(dim, str)
    }
    leading = [(free.values[name].shape or [None])[0] for name in batch.inputs] if batch else []
    batches = {dim: 3 * batch.size for dim in leading if batch and isinstance(dim, str)}
    ones = {dim: 3 for dim, size in sizes.items() if size == 1}
    for changed in filter(None, (ones | batches, batches)):
        other = _sized(job, sizes | changed)
        if other.report.ok and all(other.values[name].shape is not None for name in first):
            return [first, complete({}, other, seed=1)]
        if changed == batches:
            require_sound(other)
    return [first]


def _sized(job: Job, sizes: Mapping[str, int]) -> Shapes:
    return shapes(job.survey.file, registry=job.settings.registry, dim=sizes)
