"""What a small `opwright check` adds to the start of a bare interpreter."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from make_oplist import entries
from measure import best_times, milliseconds, print_table, python

BARE = "A bare interpreter"
ROOT = Path(__file__).absolute().parents[1]


def compare(project: Path, model: Path, rounds: int) -> None:
    (project / "one.json").write_text(json.dumps([*entries(1, seed=1)]), encoding="utf-8")
    (project / "pyproject.toml").write_text("[tool.opwright]\nstrict = true\n", encoding="utf-8")
    # This is what the installed script runs. `-m opwright` would import `runpy` as well.
    check = ("-c", "import sys; from opwright._cli import main; sys.exit(main())", "check")
    contenders = {
        BARE: python("-c", "pass"),
        "`import opwright`": python("-c", "import opwright"),
        "`opwright check` on one op, with `[tool.opwright]`": python(
            *check, "one.json", cwd=project
        ),
        "`opwright check` on ResNet-18, with a chip": python(
            *check, str(model.absolute()), "--soc", "Ascend310P3"
        ),
    }
    times = best_times(contenders, rounds)
    rows = [
        [name, milliseconds(time), milliseconds(time - times[BARE])] for name, time in times.items()
    ]
    print_table(["Start-up", "Time", "Added"], rows)


def resnet(folder: Path) -> Path:
    sys.path.append(str(ROOT / "tests"))
    from support.real_models import restore

    restore(ROOT.parent / "shared/real/models/resnet18.onnx.gz", folder / "resnet18.onnx")
    return folder / "resnet18.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="ResNet-18 (default: from ../shared)")
    parser.add_argument("--rounds", type=int, default=75)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), args.model or resnet(Path(folder)), args.rounds)


if __name__ == "__main__":
    main()
