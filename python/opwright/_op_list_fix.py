"""`check --fix`: op lists get the edits that are certain, in place."""

from __future__ import annotations

import errno
import os
from collections.abc import Sequence
from typing import BinaryIO

from opwright._core import Report, is_op_list_fixable, write_fixed_op_list
from opwright._errors import FileError
from opwright._writing import Guard, Output


def fix_op_list(path: str, ignore: Sequence[str], *, force: bool = False) -> Report:
    """Mends the list, and says so in a note. One that needs nothing is not written at all.

    Raises `FileError` if the list cannot be replaced, and then leaves it as it was.
    """
    try:
        version = _version(path)
        if not is_op_list_fixable(path, ignore):
            return Report([])
    except OSError:
        # The check that follows says why the file cannot be read.
        return Report([])
    fault_count = 0

    def write(stream: BinaryIO) -> None:
        nonlocal fault_count
        fault_count = write_fixed_op_list(path, ignore, stream)
        if _version(path) != version:
            raise FileError(errno.EAGAIN, "the file changed while it was being fixed", path)

    Guard(force=force).write([Output(path, None, write)])
    faults = "1 fault" if fault_count == 1 else f"{fault_count:,} faults"
    return Report([], notes=[f"{path}: fixed {faults}"])


def _version(path: str) -> tuple[int, int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns
