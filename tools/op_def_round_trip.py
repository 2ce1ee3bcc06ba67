"""Takes every OpDef in some folders to Python and back, and counts those that come back equal.

python tools/op_def_round_trip.py ops-nn ops-math ops-cv
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

import opwright as ow
from opwright import codegen


def loaded(path: Path, op_types: list[str]) -> list[ow.Prototype]:
    registry = ow.Registry()
    registry.load(path)
    found = (registry.get(op_type) for op_type in op_types)
    return [op for op in found if op and op.tier == "user"]


def difference(op: ow.Prototype, folder: Path) -> str | None:
    """Why the op does not come back equal, with equal kernels on each chip."""
    back, notes = op, []
    for form in (codegen.python, codegen.opdef):
        files = form(back)
        notes += files.notes
        files.write(folder / form.__name__)
        [back] = loaded(folder / form.__name__, [op.op_type])
    if back == op and {*back.kernels} == {*op.kernels}:
        return None
    return "; ".join(notes) or "it changes with no note"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for root in parser.parse_args().folders:
        counts: Counter[str] = Counter()
        for path in sorted(root.rglob("*_def.cpp")):
            try:
                text = path.read_text("utf-8", "replace")
                ops = loaded(path, [*dict.fromkeys(re.findall(r"OP_ADD\(\s*(\w+)", text))])
            except ow.Error:
                ops = []
            counts["not read"] += not ops
            for op in ops:
                with tempfile.TemporaryDirectory() as folder:
                    try:
                        reason = difference(op, Path(folder))
                    except ow.Error as error:
                        reason = str(error)
                if reason:
                    print(f"{path}: {reason}")
                counts["changed" if reason else "equal"] += 1
                counts["with calls left out"] += bool(op._other_calls)
        print(f"{root.name}: {', '.join(f'{count} {what}' for what, count in counts.items())}")


if __name__ == "__main__":
    main()
