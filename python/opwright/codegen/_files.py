"""Generated files, and bringing a folder up to date with them."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from opwright._atomic import write_atomically
from opwright._errors import InvalidValueError, file_error
from opwright._paths import checked_path, read_file

MAX_NAME_BYTES = 255
_SEPARATORS = re.compile(r"[\\:]")


class Files(Mapping[str, str]):
    """Generated text by relative file name, in order of name. Only `write` changes the disk."""

    def __init__(
        self, files: Mapping[str, str] | Iterable[tuple[str, str]] = (), notes: Iterable[str] = ()
    ) -> None:
        pairs = sorted(files.items() if isinstance(files, Mapping) else files)
        _check_names(name for name, _ in pairs)
        self._texts: dict[str, str] = dict(pairs)
        self.notes = tuple(notes)
        """What the files cannot say of their source, a sentence each."""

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
        return [path for path, _ in self._changes(Path(checked_path(folder)))]

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes the stale files, each atomically, and returns them. Others are not touched."""
        changes = self._changes(Path(checked_path(folder)))
        for path, content in changes:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as cause:
                raise file_error(path.parent, cause) from None
            write_atomically(path, content)
        return [path for path, _ in changes]

    def _changes(self, folder: Path) -> list[tuple[Path, bytes]]:
        if os.path.exists(folder) and not os.path.isdir(folder):
            raise file_error(folder, OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR)))
        wanted = {folder / name: text.encode() for name, text in self.items()}
        for path in wanted:
            if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
                raise InvalidValueError(f"{path}: a link leads out of the output folder")
        return [(path, content) for path, content in wanted.items() if not _holds(path, content)]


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


def _holds(path: Path, content: bytes) -> bool:
    """A checkout that turned the line ends into CRLF has not made the file stale."""
    return os.path.isfile(path) and read_file(path).replace(b"\r\n", b"\n") == content
