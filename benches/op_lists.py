"""Times the complete check of the reference workload beside other ways of reading it."""

import argparse
import json
import random
import re
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import opwright as ow
from chart import bar_chart
from make_oplist import (
    Entry,
    entries,
    with_keys_in_order,
    with_wrong_dtype,
    with_wrong_shape,
    write,
)
from measure import best_times, milliseconds, peak_megabytes, print_table
from op_list_peers import MSGSPEC, WARM_SIMDJSON, peers

ONE, TWO = "Opwright, 1 thread", "Opwright, 2 threads"
CHIP = "Ascend910B1"

Run = Callable[[], object]


def ours(source: Path | bytes, op_count: int, fault_count: int = 0) -> dict[str, Run]:
    report = ow.check(source)
    assert (report.op_count, len(report.diagnostics)) == (op_count, fault_count), repr(report)
    return {ONE: partial(ow.check, source, jobs=1), TWO: partial(ow.check, source, jobs=2)}


def against_peers(folder: Path, args: argparse.Namespace) -> None:
    columns = {}
    for layout, indent in [("Compact", None), ("Indented", 2)]:
        text = write(folder / "ops.json", entries(args.ops, seed=1), indent).read_bytes()
        times = best_times(ours(text, args.ops) | peers(text), args.rounds)
        columns[f"{layout}, {len(text) / 1e6:.0f} MB"] = times
        if args.chart and indent is None:
            args.chart.write_text(bar_chart(times, highlight="Opwright"), encoding="utf-8")
    rows = [
        [name, *(cell for it in columns.values() for cell in timed(it[name], it[ONE]))]
        for name in times
    ]
    print_table([f"{args.ops:,} ops", *(it for name in columns for it in (name, "Ratio"))], rows)


def other_forms(folder: Path, args: argparse.Namespace) -> None:
    ops = list(entries(args.ops, seed=1))

    def text_of(ops: Iterable[Entry]) -> bytes:
        return write(folder / "ops.json", ops).read_bytes()

    def compare(form: str, run: Run, peer: str, peer_run: Run) -> None:
        times = best_times({form: run, peer: peer_run}, args.rounds)
        time, ratio = timed(times[form], times[peer])
        rows.append([form, time, peer, milliseconds(times[peer]), ratio])

    rows: list[list[str]] = []
    keys = sorted(set(re.findall(r'"(\w+)":', json.dumps(ops[:1000]))))
    shuffled = random.Random(1).sample(keys, len(keys))
    for form, order in [("alphabetical", keys), ("reverse", keys[::-1]), ("a random", shuffled)]:
        text = text_of(with_keys_in_order(op, order) for op in ops)
        run = ours(text, args.ops)[ONE]
        compare(f"Keys in {form} order", run, WARM_SIMDJSON, peers(text)[WARM_SIMDJSON])

    clean = text_of(ops)
    run = ours(clean, args.ops)[ONE]
    compare(f"With `--soc {CHIP}`", partial(run, target=CHIP), "without it", run)

    (small := folder / "small").mkdir()
    for number in range(1000):
        write(small / f"{number}.json", ops[number::1000])
    one_file = ours(folder / "ops.json", args.ops)[ONE]
    compare("As 1,000 files", ours(small, args.ops)[ONE], "as one file", one_file)

    for form, spoil in [("A wrong dtype", with_wrong_dtype), ("A wrong shape", with_wrong_shape)]:
        run = ours(text_of(map(spoil, ops)), args.ops, fault_count=args.ops)[ONE]
        compare(f"{form} in every entry", run, "msgspec, clean list", peers(clean)[MSGSPEC])
    print_table([f"{args.ops:,} ops, 1 thread", "Time", "Compared with", "Its time", "Ratio"], rows)


def timed(time: float, base: float) -> tuple[str, str]:
    return milliseconds(time), f"{time / base:.2f}"


def scaling(folder: Path, args: argparse.Namespace) -> None:
    rows = []
    for count in (args.ops, 10 * args.ops):
        path = write(folder / "ops.json", entries(count, seed=1))
        times = best_times(ours(path, count), args.rounds)
        memory = peak_megabytes(f"import opwright; opwright.check({str(path)!r}, jobs=2)")
        per_op = f"{times[ONE] / count * 1e9:.0f} ns"
        rows.append([f"{count:,}", *map(milliseconds, times.values()), per_op, f"{memory:.0f} MB"])
    print_table(["Ops in a file", "1 thread", "2 threads", "Per op, 1 thread", "Peak memory"], rows)


SUITES = {"peers": against_peers, "forms": other_forms, "scaling": scaling}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SUITES)
    parser.add_argument("--ops", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--chart", type=Path, help="write the compact list's times as an SVG chart")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [args.only] if args.only else SUITES:
            SUITES[name](Path(folder), args)


if __name__ == "__main__":
    main()
