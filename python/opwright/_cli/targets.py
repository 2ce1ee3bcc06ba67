"""`opwright targets`."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence

from opwright._cli.options import add_registry_flags, print_remarks, registry_from
from opwright._cli.output import table
from opwright._core import Report, did_you_mean, printable
from opwright._core.target import Soc, Target, binary_units, known_socs, list_kernels, open_target
from opwright._errors import InvalidValueError
from opwright._registry import Registry

_LABELS = {
    "name": "SoC",
    "family": "family",
    "architecture": "architecture",
    "ai_cores": "AI cores",
    "cube_cores": "cube cores",
    "vector_cores": "vector cores",
    "ai_cpus": "AI CPUs",
    "memory": "memory",
    "l2": "L2",
    "unified_buffer": "UB",
    "l1": "L1",
    "l0a": "L0A",
    "l0b": "L0B",
    "l0c": "L0C",
    "bf16": "bf16",
    "fp32_cube": "fp32 cube",
    "block_sizes": "blocks (M0xK0xN0)",
}
_SIZES = {"memory", "l2", "unified_buffer", "l1", "l0a", "l0b", "l0c"}
_OVERVIEW = ["name", "family", "ai_cores", "vector_cores", "unified_buffer", "memory", "bf16"]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("chip", nargs="?", metavar="SOC", help="the chip to describe")
    parser.add_argument("--op", metavar="TYPE", help="show the chip's kernels for an op type")
    parser.add_argument(
        "--format",
        choices=["text", "json"],
        default="text",
        help="the form of the output (default: text)",
    )
    add_registry_flags(parser)


def run(args: Namespace) -> int:
    registry = registry_from(args)
    data: object
    if args.chip is not None:
        target = open_target(registry, args.chip)
        if args.op is None:
            data, lines = _as_data(target), _describe(target)
        else:
            data = lines = list_kernels(target, registry, args.op)
            print_remarks(Report([], notes=[*_remarks_on_op(target, registry, args.op)]))
    elif args.op is None:
        socs = known_socs(registry)
        data, lines = [_figures(soc) for soc in socs], _overview(socs)
    else:
        raise InvalidValueError("--op needs a chip, as in `opwright targets Ascend310P3 --op Relu`")
    print(json.dumps(data, indent=2) if args.format == "json" else "\n".join(map(printable, lines)))
    return 0


def _remarks_on_op(target: Target, registry: Registry, op_type: str) -> Iterator[str]:
    if target.soc and not target.kernel_counts:
        yield "kernel tables come from --toolkit, which takes a CANN toolkit or a snapshot of one"
        return
    if release := target.built_in_tables:
        yield f"these are the built-in tables, from {release}; for your own release, use --toolkit"
    if op_type not in registry:
        advice = did_you_mean(op_type, registry)
        yield f"`{op_type}` has no prototype{f': {advice}' if advice else ''}"


def _figures(soc: Soc) -> dict[str, object]:
    return {figure: getattr(soc, figure) for figure in _LABELS}


def _as_data(target: Target) -> dict[str, object]:
    return {
        **(_figures(target.soc) if target.soc else {"name": target.name}),
        "kind": target.kind,
        "cann_version": target.cann_version,
        "built_in_tables": target.built_in_tables,
        "kernel_counts": target.kernel_counts,
    }


def _overview(socs: Sequence[Soc]) -> list[str]:
    rows = [[_shown(soc, figure) for figure in _OVERVIEW] for soc in socs]
    return [*table([[_LABELS[figure] for figure in _OVERVIEW], *rows]), *_traps(socs)]


def _describe(target: Target) -> list[str]:
    soc = target.soc
    if soc is None:
        return [f"{target.name}: plain layouts, and no kernel tables"]
    rows = [[label, _shown(soc, figure)] for figure, label in _LABELS.items()]
    if target.cann_version:
        rows.append(["CANN", target.cann_version])
    if target.built_in_tables:
        rows.append(["kernel tables", f"built in, from {target.built_in_tables}"])
    rows += [[f"{engine} op types", f"{n:,}"] for engine, n in target.kernel_counts.items()]
    if not target.kernel_counts:
        rows.append(["kernel tables", "none loaded; name a toolkit or a snapshot with --toolkit"])
    return [*table(rows), *_traps([soc])]


def _traps(socs: Iterable[Soc]) -> list[str]:
    return [f"note: {soc.name_trap}" for soc in socs if soc.name_trap]


def _shown(soc: Soc, figure: str) -> str:
    match getattr(soc, figure):
        case None:
            return "-"
        case bool(present):
            return "yes" if present else "no"
        case int(size) if figure in _SIZES:
            return binary_units(size)
        case dict(blocks):
            return ", ".join(f"{dtype} {m}x{k}x{n}" for dtype, (m, k, n) in blocks.items())
        case other:
            return str(other)
