"""Paths as users give them."""

from __future__ import annotations

import os

from opwright._errors import InvalidTypeError, InvalidValueError, file_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

StrPath = str | os.PathLike[str]


def checked_path(path: object, expected: str = "a path") -> str:
    """Refuses what the system cannot be asked about, where Python would raise errors of its own."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"expected {expected}, found {type(path).__name__}")
    name = os.fsdecode(path)
    if not name:
        raise InvalidValueError(f"expected {expected}, found an empty string")
    if "\0" in name:
        raise InvalidValueError(f"{name!r}: a path cannot hold a NUL character")
    try:
        os.fsencode(name)
    except UnicodeEncodeError as error:
        raise InvalidValueError(f"{name!r}: a path cannot hold {name[error.start]!r}") from None
    return name


def as_path(path: object, expected: str = "a path") -> Path:
    """A checked path. Importing `pathlib` up front would add a tenth to a small check's time."""
    from pathlib import Path

    return Path(checked_path(path, expected))


def source_path(source: str | os.PathLike[str]) -> str:
    """For a function that takes the JSON itself too."""
    path = checked_path(source)
    if path.lstrip().startswith(("[", "{")) and '"' in path and not os.path.exists(path):
        raise InvalidValueError("a string is taken for a path: give JSON as bytes, with .encode()")
    return path


def shown_path(path: str | os.PathLike[str]) -> str:
    """As text that can be printed, whatever bytes the name has."""
    return os.fsencode(path).decode(errors="replace")


def is_repository(folder: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, mark)) for mark in (".git", ".hg"))


def repository_of(folder: str) -> str | None:
    folder = os.path.abspath(folder)
    while not is_repository(folder):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def read_file(path: str | os.PathLike[str], limit: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(limit)
    except OSError as cause:
        raise file_error(path, cause) from None


def weights_place(model: Path, location: StrPath) -> tuple[Path, str]:
    """The folder in which to look for a model's file of weights, and the file's name there."""
    folder = model.absolute().parent
    target = (folder / location).resolve()
    # In a download cache, the model and its weights are both links into another folder.
    if target.parent == model.resolve().parent:
        return target.parent, target.name
    return folder, os.fspath(location)
