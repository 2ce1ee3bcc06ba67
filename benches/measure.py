"""Timing, memory and tables for the benchmarks."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path


def best_times(
    contenders: Mapping[str, Callable[[], object]], rounds: int, *, collecting: bool = False
) -> dict[str, float]:
    """Each one's best time in seconds. They take turns, so that a slow spell hits all alike.

    Results are freed off the clock, and the cycle collector is off unless `collecting`. Both favour
    whoever builds many Python objects.
    """
    best = dict.fromkeys(contenders, float("inf"))
    if not collecting:
        gc.disable()
    try:
        for _ in range(rounds):
            for name, run in contenders.items():
                start = time.perf_counter()
                result = run()
                best[name] = min(best[name], time.perf_counter() - start)
                del result
            gc.collect()
    finally:
        gc.enable()
    return best


def python(*arguments: str, cwd: Path | None = None) -> Callable[[], object]:
    """A run of a fresh interpreter, to be timed."""
    return lambda: subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True, cwd=cwd
    )


def peak_megabytes(code: str) -> float:
    """The peak resident memory of a fresh interpreter that runs `code`. Linux only."""
    # getrusage would count this process too, from before the child's exec.
    report = "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
    output = subprocess.check_output([sys.executable, "-c", f"{code}\n{report}"], encoding="utf-8")
    return int(output.split()[-1]) * 1024 / 1e6


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, for docs/benchmarks.md."""
    for row in [header, ["---", *["--:"] * (len(header) - 1)], *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def print_ratios(title: str, times: Mapping[str, float]) -> None:
    """Each time, and its ratio to the first."""
    base = next(iter(times.values()))
    rows = [(name, milliseconds(time), f"{time / base:.2f}") for name, time in times.items()]
    print_table([title, "Time", "Ratio"], rows)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{0 if seconds >= 0.1 else 1}f} ms"
