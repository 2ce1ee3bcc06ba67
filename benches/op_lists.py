"""Times the complete check of the reference workload beside other ways of reading it."""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import opwright as ow
from chart import bar_chart
from make_oplist import Entry, entries
from measure import best_times, milliseconds, peak_megabytes, print_table
from op_list_peers import MSGSPEC, SIMDJSON, WARM_SIMDJSON, peers

ONE, TWO = "Opwright, 1 thread", "Opwright, 2 threads"


def write(path: Path, ops: Iterable[Entry], indent: int | None = None, sort: bool = False) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for index, op in enumerate(ops):
            file.write((",\n" if index else "[\n") + json.dumps(op, indent=indent, sort_keys=sort))
        file.write("\n]\n")
    return path


def ours(
    source: Path | bytes, op_count: int, fault_count: int = 0
) -> dict[str, Callable[[], object]]:
    report = ow.check(source)
    assert (report.op_count, len(report.diagnostics)) == (op_count, fault_count), repr(report)
    return {ONE: lambda: ow.check(source, jobs=1), TWO: lambda: ow.check(source, jobs=2)}


def against_peers(folder: Path, args: argparse.Namespace) -> None:
    for layout, indent in [("compact", None), ("indented", 2)]:
        path = write(folder / "ops.json", entries(args.ops, seed=1), indent)
        text = path.read_bytes()
        from_file = {f"{name}, from the file": run for name, run in ours(path, args.ops).items()}
        times = best_times(ours(text, args.ops) | from_file | peers(text), args.rounds)
        title = f"{args.ops:,} ops, {layout}, {path.stat().st_size / 1e6:.0f} MB"
        rows = [
            [name, milliseconds(time), *(f"{time / times[own]:.2f}" for own in (ONE, TWO))]
            for name, time in times.items()
        ]
        print_table([title, "Time", "Ratio to 1 thread", "Ratio to 2 threads"], rows)
        if args.chart and indent is None:
            in_memory = {name: time for name, time in times.items() if name not in from_file}
            args.chart.write_text(bar_chart(in_memory, highlight="Opwright"), encoding="utf-8")


def scaling(folder: Path, args: argparse.Namespace) -> None:
    rows = []
    for count in (args.ops, 3 * args.ops, 10 * args.ops):
        path = write(folder / "ops.json", entries(count, seed=1))
        times = best_times(ours(path, count), args.rounds)
        memory = peak_megabytes(f"import opwright; opwright.check({str(path)!r}, jobs=2)")
        per_op = f"{times[ONE] / count * 1e9:.0f} ns"
        rows.append([f"{count:,}", *map(milliseconds, times.values()), per_op, f"{memory:.0f} MB"])
    print_table(["Ops", "1 thread", "2 threads", "Per op, 1 thread", "Peak memory"], rows)


def other_forms(folder: Path, args: argparse.Namespace) -> None:
    def compare(form: str, path: Path, text: bytes, fault_count: int = 0) -> list[str]:
        others = peers(text)
        chosen = {name: others[name] for name in (SIMDJSON, WARM_SIMDJSON, MSGSPEC)}
        times = best_times(ours(path, args.ops, fault_count) | chosen, args.rounds)
        return [form, *map(milliseconds, times.values())]

    ops = list(entries(args.ops, seed=1))
    path = write(folder / "ops.json", ops, sort=True)
    rows = [compare("Keys in alphabetical order", path, path.read_bytes())]

    (small := folder / "small").mkdir()
    for number in range(1000):
        write(small / f"{number}.json", ops[number::1000])
    rows.append(compare("1,000 files (peers: as one)", small, write(path, ops).read_bytes()))

    clean = path.read_bytes()
    for op in ops:
        op["output_desc"] = [op["output_desc"][0] | {"type": "fp16"}]
    rows.append(compare("Every entry wrong (peers: clean)", write(path, ops), clean, args.ops))
    print_table(
        [f"{args.ops:,} ops", "1 thread", "2 threads", SIMDJSON, WARM_SIMDJSON, MSGSPEC], rows
    )


SUITES = {"peers": against_peers, "scaling": scaling, "forms": other_forms}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SUITES)
    parser.add_argument("--ops", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--chart", type=Path, help="write the first table as an SVG chart")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [args.only] if args.only else SUITES:
            SUITES[name](Path(folder), args)


if __name__ == "__main__":
    main()
