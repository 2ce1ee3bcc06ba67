"""Gives the inputs the sizes of `--input_shape` and `--dim`."""

from __future__ import annotations

from typing import NamedTuple

import onnx_ir as ir

from opwright._shapes import Shapes
from opwright.lowering.flags import ModelFlags
from opwright.repair.facts import values_of
from opwright.repair.job import Job
from opwright.repair.storage import graphs_of

NAME = "set-inputs"
ENSURES = "the inputs have the sizes that you gave"
_SETTLED = "opwright.fixed_dims"

Dims = list[int | str | None]


class Batch(NamedTuple):
    """Inputs that were exported for one size of their first dim, and now have another."""

    size: int
    inputs: list[str]


def without_settled_dims(job: Job, flags: ModelFlags) -> ModelFlags:
    """A dim that is fixed has no name any more, so the model records which `--dim` it has had."""
    settled = job.model.metadata_props.get(_SETTLED, "").split(";")
    return flags.replace(dim=tuple(it for it in flags.dim if it not in settled))


def settle_dims(job: Job, flags: ModelFlags) -> None:
    earlier = filter(None, [job.model.metadata_props.get(_SETTLED)])
    if fixed := [it for it in flags.dim if it.rpartition("=")[2].strip().isdecimal()]:
        job.model.metadata_props[_SETTLED] = ";".join([*earlier, *fixed])


def _declared(value: ir.Value) -> Dims | None:
    if value.shape is None:
        return None
    # Some exporters write -1 for a dim that is not fixed.
    return [
        (dim if dim >= 0 else None) if isinstance(dim, int) else dim.value for dim in value.shape
    ]


def wanted_dims(job: Job, flagged: Shapes) -> dict[ir.Value, Dims]:
    """For each input that the flags change. A dim that stays free keeps its name."""
    wanted = {}
    for value in job.model.graph.inputs:
        name, old = value.name or "", _declared(value)
        if name not in flagged.inputs or (shape := flagged.values[name].shape) is None:
            continue
        dims: Dims = list(shape)
        for axis, before in enumerate(old if old and len(old) == len(dims) else ()):
            if not isinstance(dims[axis], int) and not isinstance(before, int):
                dims[axis] = before
            elif not isinstance(dims[axis], int) and axis == 0:
                dims[axis] = "batch"
        if dims != old:
            wanted[value] = dims
    return wanted


def changed_batch(job: Job, wanted: dict[ir.Value, Dims]) -> Batch | None:
    sizes = {}
    for value, dims in wanted.items():
        if (old := _declared(value)) and len(old) == len(dims):
            size = old[0] if isinstance(old[0], int) else _only_size(job, value)
            if size and size != dims[0]:
                sizes[value.name or ""] = size
    return Batch(min(sizes.values()), list(sizes)) if len({*sizes.values()}) == 1 else None


def _only_size(job: Job, value: ir.Value) -> int | None:
    """An export can name its batch, and still bake one size in."""
    shapes = job.survey.shapes
    dim = (shapes.values[value.name or ""].shape or [None])[0]
    sizes = (it.removeprefix(f"{dim} == ") for it in shapes.conditions)
    return next((int(size) for size in sizes if size.isdecimal()), None)


def at_old_batch(wanted: dict[ir.Value, Dims], batch: Batch | None) -> dict[ir.Value, Dims]:
    return {
        value: [batch.size, *dims[1:]] if batch and value.name in batch.inputs else dims
        for value, dims in wanted.items()
    }


def set_inputs(job: Job, wanted: dict[ir.Value, Dims]) -> None:
    changed = {value: dims for value, dims in wanted.items() if dims != _declared(value)}
    for value, dims in changed.items():
        value.shape = ir.Shape(dims)
    if changed:
        forget_shapes(job)


def forget_shapes(job: Job) -> None:
    """Those that the model declares for other tensors than its inputs."""
    for graph in graphs_of(job.model):
        for value in values_of(graph):
            is_given = value.is_initializer() or (
                value.is_graph_input() and graph is job.model.graph
            )
            if not is_given and value.shape is not None:
                is_port = value.is_graph_input() or value.is_graph_output()
                value.shape = ir.Shape([None] * len(value.shape)) if is_port else None
    job.outdate()


def declare_outputs(job: Job, before: dict[str, Dims | None]) -> None:
    """`before` has the dims that the outputs were declared with, whose names are kept."""
    for value in job.model.graph.outputs:
        (dtype, shape), old = job.survey.facts[value], before.get(value.name or "")
        if dtype and not value.type:
            value.type = ir.TensorType(dtype)
        if shape is not None and not value.is_graph_input():
            names = old if old and len(old) == len(shape) else shape
            dims = zip(shape, names, strict=True)
            value.shape = ir.Shape(
                [
                    name if isinstance(name, str) and not isinstance(dim, int) else dim
                    for dim, name in dims
                ]
            )
    job.outdate()


def output_dims(job: Job) -> dict[str, Dims | None]:
    return {value.name or "": _declared(value) for value in job.model.graph.outputs}
