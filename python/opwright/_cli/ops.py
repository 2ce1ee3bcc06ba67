"""`opwright ops`: a search of the op types, or one op in full."""

from __future__ import annotations

import json
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from opwright._cli.commands import FAULTY_INPUT
from opwright._cli.declared_kernels import kernel_data, kernel_sections
from opwright._cli.op_kernels import kernel_rows, kernel_table
from opwright._cli.options import add_registry_flags, load_registry, print_remarks
from opwright._cli.output import table
from opwright._core import did_you_mean, printable
from opwright._core.registry import DTYPE_SETS
from opwright._descs import DTYPE_NAMES, format_name
from opwright._enums import DataType
from opwright._errors import UnknownNameError
from opwright._op_search import onnx_sources, search_ops
from opwright._prototype_parts import Attr, Port, Symbol
from opwright._registry import Prototype, Registry


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="an op type to show in full, or words to search for, such as `rms norm` or 'Conv*' "
        "(default: list them all)",
    )
    add_registry_flags(parser)
    parser.add_argument(
        "--format",
        choices=["text", "json"],
        default="text",
        help="the form of the output (default: text)",
    )


def run(args: Namespace) -> int:
    registry, report = load_registry(args)
    print_remarks(report)
    query = " ".join(args.words)
    one = registry.get(query)
    if not (prototypes := [one] if one else search_ops(query, registry=registry)):
        advice = did_you_mean(ascii(query)[1:-1], registry)
        advice = advice or "load its prototype with --ops or --toolkit"
        raise UnknownNameError(f"no op type matches `{query}`: {advice}")
    if args.format == "json":
        data = [_as_data(prototype) for prototype in prototypes]
        if one:
            data[0]["kernels"] = [row._asdict() for row in kernel_rows(registry, one.op_type)]
        print(json.dumps(data[0] if one else data, indent=2))
    else:
        lines = _page(one, registry) if one else table([*map(_summary, prototypes)])
        print(*map(printable, lines), sep="\n")
    return 0 if report.ok else FAULTY_INPUT


def _summary(prototype: Prototype) -> list[str]:
    has_rule = not prototype.shape_rule.startswith("unknown")
    return [prototype.op_type, prototype.tier, "" if has_rule else "shapes unknown"]


def _page(prototype: Prototype, registry: Registry) -> Iterator[str]:
    yield str(prototype)
    facts = [["from", prototype.origin], ["shape rule", prototype.shape_rule]]
    if sources := onnx_sources().get(prototype.op_type):
        facts.append(["ONNX ops", ", ".join(sources)])
    if prototype.onnx_ops:
        facts.append(["its plugins take", ", ".join(prototype.onnx_ops)])
    yield from table(facts, "  ")
    sections = {
        "inputs": [_port_row(port) for port in prototype.inputs],
        "outputs": [_port_row(port) for port in prototype.outputs],
        "attrs": [_attr_row(attr) for attr in prototype.attrs],
        "subgraphs": [
            [slot.name, "dynamic" if slot.dynamic else ""] for slot in prototype.subgraphs
        ],
        "dtype symbols": [_symbol_row(symbol) for symbol in prototype.symbols],
        **dict(kernel_sections(prototype)),
        "kernels": [*kernel_table(registry, prototype)],
    }
    for title, rows in sections.items():
        if rows:
            yield from ["", title, *table(rows, "  ")]


def _port_row(port: Port) -> list[str]:
    return [port.name, port.kind, port.symbol or _dtypes(port.dtypes)]


def _attr_row(attr: Attr) -> list[str]:
    if attr.required or attr.default is None:
        return [attr.name, attr.type, "required" if attr.required else "optional"]
    return [attr.name, attr.type, f"= {json.dumps(_plain(attr.default), ensure_ascii=False)}"]


def _symbol_row(symbol: Symbol) -> list[str]:
    meaning = {
        "one": f"one of {_dtypes(symbol.dtypes)}",
        "list": f"for each member, one of {_dtypes(symbol.dtypes)}",
        "ordered": f"by position, one of {', '.join(_plain(symbol.dtypes))}",
        "promote": f"the promotion of {', '.join(symbol.operands)}",
    }
    return [symbol.name, meaning[symbol.kind]]


def _cells(rows: Iterable[Iterable[tuple[DataType, Any]]]) -> list[list[str]]:
    return [[f"{_plain(dtype)} {format_name(format)}" for dtype, format in row] for row in rows]


def _dtypes(dtypes: Sequence[DataType] | None) -> str:
    """Names the largest of GE's sets that is among them, where it is long enough to be worth it."""
    if dtypes is None:
        return "any"
    sets = [(len(s), name) for name, s in DTYPE_SETS.items() if len(s) > 8 and {*s} <= {*dtypes}]
    named = [max(sets)[1]] if sets else []
    others = [dtype for dtype in dtypes if not named or dtype not in DTYPE_SETS[named[0]]]
    return ", ".join(named + _plain(others))


def _as_data(prototype: Prototype) -> dict[str, object]:
    names = ("op_type", "origin", "tier", "shape_rule")
    parts = ("inputs", "outputs", "attrs", "subgraphs", "symbols")
    columns = prototype.columns
    return {
        **{name: _plain(getattr(prototype, name)) for name in names + parts},
        "onnx_ops": onnx_sources().get(prototype.op_type, []),
        "plugin_keys": prototype.onnx_ops,
        "declared_kernels": [*map(kernel_data, prototype.kernels)],
        "columns": columns and {side: _cells(rows) for side, rows in columns._asdict().items()},
    }


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, DataType):
        return DTYPE_NAMES[value]
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if isinstance(value, str | int | None) else str(value)
