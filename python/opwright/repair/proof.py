"""Runs the old and the new model on the same inputs, and compares what they give."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx_ir as ir

from opwright._errors import ProofError
from opwright._numbers import Array, kind_of
from opwright._runtime import RunError
from opwright.repair.facts import RANDOM_OPS
from opwright.repair.repairs.inputs import Batch
from opwright.repair.result import Proof
from opwright.repair.runtime import Runner

Feeds = Mapping[str, Array]

TOLERANCE = 1e-4
# A few units in the last place of a model that computes in 16 bits.
_NARROW_TOLERANCES = {ir.DataType.FLOAT16: 5e-3, ir.DataType.BFLOAT16: 4e-2}


class DisagreementError(ProofError):
    """Both models run, and give different results."""


class Original(NamedTuple):
    file: Path
    dtypes: Mapping[str, ir.DataType | None]
    """Those of its inputs."""
    batch: Batch | None
    """If the new model has another batch, the old one gets a part of it at a time."""


def tolerance_for(dtypes: set[ir.DataType | None]) -> float:
    return max([TOLERANCE, *(it for dtype, it in _NARROW_TOLERANCES.items() if dtype in dtypes)])


def unseeded(model: ir.Model) -> list[ir.Node]:
    nodes = (it for it in model.graph.all_nodes() if it.op_type in RANDOM_OPS - {"Dropout"})
    return [node for node in nodes if not node.domain and "seed" not in node.attributes]


@contextmanager
def seeded(model: ir.Model) -> Iterator[None]:
    """Makes a random op draw the same numbers in both models."""
    nodes = unseeded(model)
    for node in nodes:
        seed = zlib.crc32((node.outputs[0].name or "").encode()) % 2**24
        node.attributes["seed"] = ir.AttrFloat32("seed", float(seed))
    try:
        yield
    finally:
        for node in nodes:
            del node.attributes["seed"]


def _parts(feeds: Feeds, old: Original) -> list[Feeds]:
    """A last part that is too short is filled from the start of the batch."""
    typed = {
        name: array.astype(np.int64) if old.dtypes.get(name) == ir.DataType.INT64 else array
        for name, array in feeds.items()
    }
    if old.batch is None:
        return [typed]
    size, names = old.batch
    return [
        typed | {it: typed[it].take(range(start, start + size), 0, mode="wrap") for it in names}
        for start in range(0, len(feeds[names[0]]), size)
    ]


def _joined(parts: list[Any], like: Any) -> Any:
    """Along the axis on which the new result has another size."""
    first = parts[0]
    if not isinstance(first, np.ndarray) or np.ndim(like) != first.ndim:
        return first
    axes = [at for at, size in enumerate(like.shape) if size != first.shape[at]]
    if len(axes) != 1 or any(part.shape != first.shape for part in parts):
        # Then the result must not depend on the samples.
        return first if all(_difference(it, first) == 0 for it in parts) else None
    whole = np.concatenate(parts, axes[0])
    is_filled = 0 <= whole.shape[axes[0]] - like.shape[axes[0]] < first.shape[axes[0]]
    return whole.take(range(like.shape[axes[0]]), axes[0]) if is_filled else whole


def _difference(old: Any, new: Any) -> float:
    """As a share of the largest magnitude. What cannot be compared differs infinitely."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return max(map(_difference, old, new), default=0.0)
    if not isinstance(old, np.ndarray | np.generic) or not isinstance(new, np.ndarray | np.generic):
        return 0.0 if type(old) is type(new) and old == new else math.inf
    if (old.shape, old.dtype) != (new.shape, new.dtype):
        return math.inf
    if kind_of(old.dtype) in (None, "integer", "bool"):
        return 0.0 if np.array_equal(old, new) else math.inf
    wide = np.complex128 if old.dtype.kind == "c" else np.float64
    old, new = np.asarray(old, wide), np.asarray(new, wide)
    finite = np.isfinite(old)
    if not np.array_equal(old[~finite], new[~finite], equal_nan=True):
        return math.inf
    gap = float(np.nan_to_num(abs(old[finite] - new[finite]), nan=math.inf).max(initial=0))
    return gap and gap / max(float(abs(old[finite]).max()), np.finfo(np.float32).tiny.item())


def _says_nothing(outputs: list[Any]) -> bool:
    """Two results that hold no finite number agree, whatever the models are."""
    return any(
        isinstance(it, np.ndarray)
        and it.dtype.kind == "f"
        and it.size
        and not np.isfinite(it).any()
        for it in outputs
    )


def _positive(feeds: Feeds) -> Feeds:
    return {name: np.asarray(abs(it)) if it.dtype.kind == "f" else it for name, it in feeds.items()}


def _expectations(
    runner: Runner, old: Original, trials: Sequence[Feeds], *, is_given: bool
) -> list[tuple[Feeds, list[list[Any]]]]:
    """Each trial that the old model takes, with its outputs for each part."""
    results = []

    def run(feeds: Feeds) -> tuple[Feeds, list[list[Any]]]:
        return feeds, [runner.run(part) for part in _parts(feeds, old)]

    for at, feeds in enumerate(trials):
        try:
            result = run(feeds)
            if not (is_given and at == 0) and _says_nothing(result[1][0]):
                result = run(_positive(feeds))
                if _says_nothing(result[1][0]):
                    raise RunError("an output has no finite value")
            results.append(result)
        except RunError as error:
            # A later trial has sizes that nobody has asked for.
            if at == 0 or (old.batch and all(len(parts) == 1 for _, parts in results)):
                is_data = not is_given and re.search("while running|no finite", str(error))
                advice = "; if these seeded inputs do not suit it, give --input" if is_data else ""
                raise RunError(f"{error}{advice}") from None
    return results


def prove(
    old: Original,
    new: Path,
    outputs: Sequence[str],
    trials: Sequence[Feeds],
    *,
    is_given: bool,
    tolerance: float,
) -> Proof:
    """Raises `ProofError` unless the two agree. Only one of them is loaded at a time."""
    side, largest = "old", 0.0
    try:
        with closing(Runner(old.file)) as before:
            expectations = _expectations(before, old, trials, is_given=is_given)
        side = "new"
        with closing(Runner(new)) as after:
            results = [after.run(feeds) for feeds, _ in expectations]
    except RunError as error:
        raise ProofError(f"cannot run the {side} model to compare the two: {error}") from None
    for (_, parts), found in zip(expectations, results, strict=True):
        for name, value, *expected in zip(outputs, found, *parts, strict=True):
            whole = _joined(expected, value) if old.batch else expected[0]
            largest = max(largest, difference := _difference(whole, value))
            if difference > tolerance:
                raise DisagreementError(_disagreement(name, difference, tolerance, old.batch))
    engines = " and ".join(dict.fromkeys([before.engine, after.engine]))
    by_sample = ", sample by sample" if old.batch else ""
    return Proof(largest, f"in {engines} on {'your' if is_given else 'seeded'} inputs{by_sample}")


def _disagreement(output: str, difference: float, tolerance: float, batch: Batch | None) -> str:
    amount = f" by {difference:.1e} of its largest magnitude, and {tolerance:g} is allowed"
    text = f"the new model's `{output}` differs{amount if math.isfinite(difference) else ''}"
    return f"{text}: the samples of a batch do not give what they gave alone" if batch else text
