"""From a model's file to the result, and the files that are written of it."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from opwright._core.target import Settings, Target
from opwright._errors import InvalidValueError, LoweringError
from opwright._numbers import Array
from opwright._output_kinds import FLOAT16_PAGE
from opwright._paths import StrPath, checked_path, read_file, shown_path
from opwright._precision import findings
from opwright._precision.float16 import Float16
from opwright._precision.page import page_of
from opwright._precision.result import Precision
from opwright._precision.search import MAX_TRIALS, Search, can_be_listed
from opwright._precision.simulation import Simulation
from opwright._precision.steps import NodeFacts, read_program
from opwright._progress import Progress
from opwright._registry import Registry
from opwright._samples import complete
from opwright._shapes import shapes_of
from opwright._writing import Guard, Output
from opwright.lowering.driver import opened
from opwright.lowering.flags import ModelFlags

_MOST_LIST_BYTES = 16 << 20


class _KeepList(NamedTuple):
    """Such a file can have no header or comment, so it is known by the names in it."""

    names: Collection[str]

    def objection(self, path: StrPath) -> str | None:
        lines = read_file(path, _MOST_LIST_BYTES).decode("utf-8-sig", "replace").splitlines()
        if all(line in self.names for line in filter(None, map(str.strip, lines))):
            return None
        return "the output is a list of this model's nodes, but the file holds something else"


class Job(NamedTuple):
    soc: str | Target
    tolerance: float
    overflow: str | None
    output: StrPath | None
    page: StrPath | None


def analyze(
    path: StrPath,
    given: Mapping[str, Array],
    job: Job,
    guard: Guard,
    registry: Registry,
    flags: ModelFlags,
) -> Precision:
    file = checked_path(path, "the path of a model")
    _check(file, job)
    settings = Settings(registry, [job.soc], None)
    if not (chips := settings.chips):
        raise InvalidValueError(f"expected an Ascend chip such as Ascend310P3, found {job.soc}")
    (chip,) = chips
    with opened(file, registry) as model:
        facts = [NodeFacts(*it) for it in model.float_nodes(settings)]
        guard.protect([file, *model.weight_files])
    keep_list = _KeepList({it.name for it in facts})
    for target, kind in ((job.output, keep_list), (job.page, FLOAT16_PAGE)):
        if target is not None:
            guard.check(target, kind)

    described = shapes_of(file, registry, flags)
    if not described.report.ok:
        raise LoweringError(it for it in described.report.diagnostics if it.severity == "error")
    feeds = complete(given, described)
    program = read_program(Path(file), facts, feeds, described.outputs)
    saturates = bool(chip.saturates) if job.overflow is None else job.overflow == "saturate"
    simulation = Simulation(program, Float16(saturates=saturates), has_hf32=chip.hf32)
    with Progress("simulating float16") as progress:
        search = Search(simulation, job.tolerance, progress)
        found = simulation.fusions.with_partners(search.find())
        before, after = search.errors(frozenset()), search.errors(found)
    kept = [it for it in program.steps if it in found and can_be_listed(it.facts.name)]
    nodes = tuple(findings.node_ranges(simulation, job.tolerance))

    notes = ["this is a simulation. Nothing ran on a chip, whose kernels may round otherwise"]
    if seeded := [name for name in feeds if name not in given]:
        notes.append(findings.seeded_note(seeded, [feeds[name].shape for name in seeded]))
    if chip.saturates is None:
        notes.append(f"it is not known how {chip.name} overflows, or whether it sums in float32")
    if max(before.values(), default=0) > job.tolerance and not any(it.loss for it in nodes):
        notes.append("no single node is to blame: small errors add up, and may be harmless")
    if search.is_exhausted:
        notes.append(f"the search stopped after {MAX_TRIALS} runs, so a shorter list may do")
    result = Precision(
        shown_path(file),
        chip.name,
        saturates,
        job.tolerance,
        nodes,
        tuple(dict.fromkeys(step.facts.name for step in kept)),
        before,
        after,
        tuple(findings.kernel_warnings(kept, chip.name)),
        (*notes, *findings.near_misses(nodes), *findings.gaps(simulation, kept)),
    )
    outputs = []
    if job.output is not None:
        lines = "".join(f"{name}\n" for name in result.keep)
        outputs.append(Output(job.output, keep_list, lines.encode()))
    if job.page is not None:
        outputs.append(Output(job.page, FLOAT16_PAGE, page_of(result).encode()))
    guard.write(outputs)
    return result


def _check(file: str, job: Job) -> None:
    if not file.lower().endswith(".onnx"):
        raise InvalidValueError(f"{file}: expected an .onnx file")
    if not isinstance(job.tolerance, float | int) or not 0 < job.tolerance < 1:
        raise InvalidValueError(f"expected a tolerance between 0 and 1, found {job.tolerance!r}")
    if job.overflow not in (None, "saturate", "infinity"):
        raise InvalidValueError(f"expected `saturate` or `infinity`, found {job.overflow!r}")
    paths = [os.path.realpath(checked_path(it)) for it in (job.output, job.page) if it is not None]
    if len(set(paths)) < len(paths):
        raise InvalidValueError(f"{paths[0]}: the list and the page need a file each")
