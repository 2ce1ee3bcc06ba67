"""What checking a repository of operator projects costs, and how much of it is understood.

python benches/projects.py REPOSITORY...
"""

import os
import re
import sys
from functools import partial

import opwright as ow
from measure import best_times, print_ratios, print_table
from opwright._core import driver

ROUNDS = 5
SUFFIXES = (".h", ".hpp", ".cpp", ".cc", ".json", ".ini")
UNREAD = re.compile(r"not judged: ([\d,]+) OpDefs? ")


def only_read(repository: str) -> int:
    """The least that a script could do: open each file that may describe an op."""
    size = 0
    for folder, subfolders, names in os.walk(repository):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            if name.endswith(SUFFIXES):
                with open(os.path.join(folder, name), "rb") as file:
                    size += len(file.read())
    return size


def coverage(repository: str) -> list[object]:
    report = ow.check(repository)
    note = next(filter(UNREAD.match, report.notes), "")
    unread = int(found[1].replace(",", "")) if (found := UNREAD.match(note)) else 0
    defined = driver.definitions(repository)
    whole = sum(role == "opdef" and f"{file}:" not in note for role, _, file in defined)
    errors = sum(found.severity == "error" for found in report.diagnostics)
    share = f"{whole / max(whole + unread, 1):.1%}"
    name = os.path.basename(os.path.abspath(repository))
    return [name, whole + unread, share, errors, len(report.diagnostics) - errors]


if __name__ == "__main__":
    for path in sys.argv[1:]:
        contenders = {
            "`ow.check`": partial(ow.check, path),
            "`ow.check` on one thread": partial(ow.check, path, jobs=1),
            "Python, only reading the files": partial(only_read, path),
        }
        print_ratios(f"{path}, {only_read(path) / 1e6:,.0f} MB", best_times(contenders, ROUNDS))
    print_table(
        ["Repository", "OpDefs", "Read whole", "Errors", "Warnings"], map(coverage, sys.argv[1:])
    )
