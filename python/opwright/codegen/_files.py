"""Generated files, and bringing a folder up to date with them."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from opwright._errors import InvalidValueError, file_error
from opwright._paths import checked_path, read_file
from opwright._writing import Guard, Output
from opwright.codegen._checksum import Generated

MAX_NAME_BYTES = 255
_SEPARATORS = re.compile(r"[\\:]")


class Files(Mapping[str, str]):
    """Generated text by relative file name, in order of name. Only `write` changes the disk."""

    def __init__(
        self,
        files: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        notes: Iterable[str] = (),
        inputs: Iterable[str] = (),
    ) -> None:
        pairs = sorted(files.items() if isinstance(files, Mapping) else files)
        _check_names(name for name, _ in pairs)
        self._texts: dict[str, str] = dict(pairs)
        self.notes = tuple(notes)
        """What the files cannot say of their source, a sentence each."""
        self._inputs = tuple(inputs)

    def __getitem__(self, name: str) -> str:
        return self._texts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    def __repr__(self) -> str:
        return f"<Files {', '.join(self)}>"

    def stale(self, folder: str | os.PathLike[str]) -> list[Path]:
        """The files that `folder` lacks, or holds with other content."""
        return [change.path for change in self._changes(folder) if change.is_stale]

    def write(self, folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Writes the stale files, each atomically, and returns them. Others are not touched.

        If one is protected, as an edited file is, this raises and writes none, unless forced.
        """
        return self._write(folder, Guard(force=force))

    def _write(self, folder: str | os.PathLike[str], guard: Guard) -> list[Path]:
        guard.protect(self._inputs)
        # A file that lacks only its checksum gets it where it can, to be known the next time.
        changes = [
            change
            for change in self._changes(folder)
            if change.is_stale or not guard.refusal(change.path, change.kind)
        ]
        guard.write([Output(c.path, c.kind, c.content, makes_folder=True) for c in changes])
        return [change.path for change in changes]

    def _changes(self, given: str | os.PathLike[str]) -> Iterator[_Change]:
        folder = output_folder(given)
        for name, text in self.items():
            path, content = folder / name, text.encode()
            new, old = Generated.of(content), found_at(path, folder)
            if old != new:
                yield _Change(path, new, content, is_stale=old is None or old.body != new.body)


def output_folder(given: str | os.PathLike[str]) -> Path:
    """It need not exist yet."""
    folder = Path(checked_path(given))
    nearest = next(filter(os.path.exists, (folder, *folder.parents)), os.curdir)
    if not os.path.isdir(nearest):
        raise file_error(folder, OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR)))
    return folder


def found_at(path: Path, folder: Path) -> Generated | None:
    """What an output in `folder` would replace."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise InvalidValueError(f"{path}: a link leads out of the output folder")
    return Generated.of(read_file(path)) if os.path.isfile(path) else None


class _Change(NamedTuple):
    path: Path
    kind: Generated
    content: bytes
    is_stale: bool


def _check_names(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        for part in name.split("/"):
            if part in ("", ".", "..") or _SEPARATORS.search(part) or not part.isprintable():
                raise InvalidValueError(
                    f"{name!r} is no plain name for a file in the output folder"
                )
            if len(part.encode()) > MAX_NAME_BYTES:
                raise InvalidValueError(f"{name!r} is longer than {MAX_NAME_BYTES} bytes")
        # Some file systems ignore case.
        if name.casefold() in seen:
            raise InvalidValueError(f"{seen[name.casefold()]!r} and {name!r} would be one file")
        seen[name.casefold()] = name
