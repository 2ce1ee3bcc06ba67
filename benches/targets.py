"""What targets cost: loading a snapshot, and checking the op-list workload against a chip.

python benches/targets.py TOOLKIT [--ops 200000]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import opwright as ow
from make_oplist import entries, write
from measure import best_times, print_ratios
from opwright._cli import main as command_line

CHIP = "Ascend910B1"


def load(toolkit: Path) -> None:
    ow.Registry().load(toolkit)
    ow.Target(CHIP, toolkit=toolkit)


def check_cold(workload: Path, toolkit: Path, jobs: int | None) -> ow.Report:
    return ow.check(workload, target=ow.Target(CHIP, toolkit=toolkit), jobs=jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolkit", type=Path)
    parser.add_argument("--ops", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=25)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        snapshot, workload = Path(folder, "cann.snapshot"), Path(folder, "ops.json")
        if status := command_line(["snapshot", f"--toolkit={args.toolkit}", f"-o{snapshot}"]):
            raise SystemExit(status)
        loads = {"toolkit": partial(load, args.toolkit), "snapshot": partial(load, snapshot)}
        size = snapshot.stat().st_size
        print_ratios(
            f"Prototypes and the tables of {CHIP} ({size:,} byte snapshot)",
            best_times(loads, args.rounds),
        )

        write(workload, entries(args.ops, seed=1))
        target = ow.Target(CHIP, toolkit=args.toolkit)
        print(ow.check(workload, target=target).notes[0].partition("\n")[0])
        for jobs, threads in [(1, "one thread"), (None, "all threads")]:
            check = partial(ow.check, workload, jobs=jobs)
            cases = {
                "no target": check,
                "a target with its tables loaded": partial(check, target=target),
                "loading the toolkit's tables too": partial(
                    check_cold, workload, args.toolkit, jobs
                ),
                "loading the snapshot's tables too": partial(check_cold, workload, snapshot, jobs),
            }
            print_ratios(f"{args.ops:,} ops on {threads}", best_times(cases, args.rounds))


if __name__ == "__main__":
    main()
