"""From the model's file to the mended file: repairs, the proof, and then the verdict."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import onnx

from opwright._core import did_you_mean
from opwright._core.target import Settings
from opwright._errors import InvalidValueError, LoweringError, ProofError, file_error
from opwright._numbers import Array
from opwright._shapes import Shapes, shapes_of
from opwright._writing import Guard
from opwright.lowering.driver import check_file, opened
from opwright.lowering.flags import ModelFlags
from opwright.lowering.obstacles import find_obstacles
from opwright.repair import proof
from opwright.repair.facts import values_of
from opwright.repair.job import LEAST_OPSET_WRITTEN, Job, Repair
from opwright.repair.repairs import (
    REPAIRS,
    batch,
    file,
    folding,
    inputs,
    masks,
    names,
    narrowing,
    opset,
)
from opwright.repair.result import Change, Fixed, Proof, remarks_from
from opwright.repair.schemas import NEWEST_OPSET_READ
from opwright.repair.spellings.signal import FOURIER
from opwright.repair.storage import ONNX_MODEL, Storage, weights_path
from opwright.repair.trials import require_sound, trials_for

ENSURES = {
    **{it.NAME: it.ENSURES for it in (file, inputs, batch, folding)},
    **{it.name: it.ensures for it in REPAIRS},
    **{it.NAME: it.ENSURES for it in (masks, narrowing)},
}
"""Every repair, by its name."""


class _RoundingError(ProofError):
    """A model that takes the phase of a transform can turn on the sign of a rounding error."""


class Options(NamedTuple):
    flags: ModelFlags
    settings: Settings
    inputs: Mapping[str, Array]
    opset: int | None
    clamp_masks: bool
    narrow_int64: bool
    skip: Collection[str]
    tolerance: float | None

    def validate(self) -> None:
        opsets = range(LEAST_OPSET_WRITTEN, NEWEST_OPSET_READ + 1)
        if self.opset is not None and self.opset not in opsets:
            limits = f"from {opsets[0]} to {opsets[-1]}"
            raise InvalidValueError(f"expected an opset {limits}, found {self.opset!r}")
        is_share = isinstance(self.tolerance, float | int) and 0 <= self.tolerance < 1
        if not (self.tolerance is None or is_share):
            raise InvalidValueError(f"expected a tolerance from 0 to 1, found {self.tolerance!r}")
        known = [*(repair.name for repair in REPAIRS), folding.NAME]
        for name in sorted(it for it in self.skip if it not in known and not onnx.defs.has(it)):
            advice = did_you_mean(name, known) or f"expected an op or one of {', '.join(known)}"
            raise InvalidValueError(f"cannot skip `{name}`: {advice}")


def fix_file(source: str, output: str, options: Options, guard: Guard) -> Fixed:
    options.validate()
    if os.path.splitext(output)[1].lower() != ".onnx":
        raise InvalidValueError(f"{output}: the output must end in .onnx")
    if os.path.splitext(source)[1].lower() != ".onnx":
        raise InvalidValueError(f"{source}: expected an .onnx file")
    with opened(source, options.settings.registry) as model:
        read = [Path(source), *(it for it in model.weight_files if it.exists())]
    for path in (Path(output), weights_path(Path(output))):
        if path.exists() and any(map(path.samefile, read)):
            raise InvalidValueError(f"{path}: the output would replace the input; choose another")
    guard.check(output, ONNX_MODEL)
    try:
        return _attempt(source, output, options, guard)
    except _RoundingError as error:
        fixed = _attempt(source, output, options._replace(skip={*options.skip, *FOURIER}), guard)
        remark = f"the Fourier transforms are left as they are, since otherwise {error}"
        return replace(fixed, remarks=(remark, *fixed.remarks))


def _attempt(source: str, output: str, options: Options, guard: Guard) -> Fixed:
    settings, flags = options.settings, options.flags
    kinds = {found.kind for found in find_obstacles(source, settings)}

    # Beside the output, since the usual temporary folder may be too small, or in memory.
    try:
        scratch = tempfile.TemporaryDirectory(
            prefix=".opwright-", dir=Path(output).parent, ignore_cleanup_errors=True
        )
    except OSError as cause:
        raise file_error(output, cause) from None
    with scratch as folder:
        storage = Storage(Path(source), Path(folder).absolute())
        job = Job(storage, settings, options.opset)
        job.record(file.NAME, len(kinds.intersection(file.REQUIRES)))
        transforms = _transforms_in(job)
        original = _mend(job, Path(source), options)
        remarks = [*remarks_from(job.declined), *_validity(job, Path(source))]
        try:
            agreement = _prove(job, original, options) if job.changes else None
        except proof.DisagreementError as error:
            raise _RoundingError(error) if _transforms_in(job) < transforms else error from None
        files = storage.outputs(Path(output), is_changed=bool(job.changes))
        guard.write(files)
    changes = (Change(name, job.changes[name], it) for name, it in ENSURES.items())
    return Fixed(
        tuple(os.fspath(it.path) for it in reversed(files)),
        job.opset,
        tuple(change for change in changes if change.places),
        agreement,
        check_file(output, settings, inputs.without_settled_dims(job, flags)),
        tuple(remarks),
    )


def _transforms_in(job: Job) -> int:
    return sum(node.op_type in FOURIER for node in job.model.graph.all_nodes())


def _mend(job: Job, source: Path, options: Options) -> proof.Original:
    is_sized = bool(options.flags.input_shape or options.flags.dim)
    flags = inputs.without_settled_dims(job, options.flags)
    inputs.settle_dims(job, flags)
    declared = inputs.output_dims(job)
    wanted = inputs.wanted_dims(job, _shapes_under(job, source, flags)) if is_sized else {}
    new_batch = inputs.changed_batch(job, wanted)
    inputs.set_inputs(job, inputs.at_old_batch(wanted, new_batch))
    dtypes = {it.name or "": it.dtype for it in job.model.graph.inputs}
    # onnxruntime too refuses two nodes of one name.
    is_renamed = names.REPAIR.name not in options.skip and _apply(job, names.REPAIR, options)
    if wanted or is_renamed or proof.unseeded(job.model):
        with proof.seeded(job.model):
            source = job.storage.draft()

    if new_batch:
        # The batch is followed through plain ops only.
        _until_done(job, options, folds=False)
        if job.opset < LEAST_OPSET_WRITTEN:
            job.record(opset.NAME, opset.convert(job, [LEAST_OPSET_WRITTEN]))
        job.record(batch.NAME, batch.free_batch(job, new_batch))
    inputs.set_inputs(job, wanted)
    job.record(inputs.NAME, len(wanted))
    _until_done(job, options, folds=is_sized)
    if options.clamp_masks:
        job.record(masks.NAME, masks.clamp_masks(job))
    if options.narrow_int64 and job.record(narrowing.NAME, narrowing.narrow_int64(job)):
        _until_done(job, options, folds=is_sized)
    if job.declined.get(opset.NAME) and job.asked_opset not in (None, job.opset):
        reasons = "; ".join(remarks_from({opset.NAME: job.declined[opset.NAME]}))
        raise ProofError(f"the model cannot have opset {job.asked_opset}: {reasons}")
    if wanted:
        require_sound(job.survey.shapes)
        inputs.declare_outputs(job, declared)
    return proof.Original(source, dtypes, new_batch)


def _shapes_under(job: Job, source: Path, flags: ModelFlags) -> Shapes:
    """A fault at a node may yet be mended. One in the flags would leave the inputs as they are."""
    found = shapes_of(source, job.settings.registry, flags)
    if faults := [it for it in found.report.diagnostics if it.severity == "error" and not it.node]:
        raise LoweringError(faults)
    return found


def _until_done(job: Job, options: Options, *, folds: bool) -> None:
    """A repair can bring another obstacle to light, so the core is asked again after each."""
    repairs = [repair for repair in REPAIRS if repair.name not in options.skip]
    folds = folds and folding.NAME not in options.skip
    while (
        (folds and job.record(folding.NAME, folding.fold_shapes(job)))
        or any(_apply(job, repair, options) for repair in repairs)
        or opset.settle(job)
    ):
        pass


def _apply(job: Job, repair: Repair, options: Options) -> bool:
    job.declined.pop(repair.name, None)
    sites = [site for site in job.survey.sites if site.kind in repair.requires]
    sites = [it for it in sites if not (it.node and it.node.op_type in options.skip)]
    if not sites:
        return False
    if job.opset < repair.least_opset:
        return job.record(opset.NAME, opset.convert(job, [repair.least_opset]))
    return job.record(repair.name, repair.run(job, sites))


def _checker_complaint(path: Path) -> str | None:
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error).strip().partition("\n")[0]
    return None


def _validity(job: Job, source: Path) -> list[str]:
    """A fault that the input has too is no reason to hold the result back."""
    if not job.changes or not _checker_complaint(job.survey.file):
        return []
    # Exporters and editors leave stale shapes behind, or none for the outputs.
    declared = inputs.output_dims(job)
    inputs.forget_shapes(job)
    inputs.declare_outputs(job, declared)
    if not (complaint := _checker_complaint(job.survey.file)):
        return []
    if _checker_complaint(source):
        return [f"onnx.checker refuses the old model, and the new one too: {complaint}"]
    raise ProofError(f"onnx.checker refuses the new model: {complaint}")


def _prove(job: Job, original: proof.Original, options: Options) -> Proof:
    graph, tolerance = job.model.graph, options.tolerance
    if tolerance is None:
        tolerance = proof.tolerance_for({job.survey.facts[it].dtype for it in values_of(graph)})
    trials = trials_for(job, options.inputs, original.batch)
    with proof.seeded(job.model):
        new = job.storage.draft()
    outputs = [value.name or "" for value in graph.outputs]
    is_given = bool(options.inputs)
    return proof.prove(original, new, outputs, trials, is_given=is_given, tolerance=tolerance)
