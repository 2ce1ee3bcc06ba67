"""Writing files. `Guard.refusal` alone decides whether a path may be replaced."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Protocol

from opwright._errors import FileError, file_error
from opwright._paths import StrPath


class ProtectedFileError(FileError, FileExistsError):
    """The file is replaced only by force."""


class OutputKind(Protocol):
    """What is being written."""

    def objection(self, path: StrPath) -> str | None:
        """Why the regular file at `path` is no earlier output of this kind, if it is none."""


class Output(NamedTuple):
    path: StrPath
    kind: OutputKind | None
    """`None` if the caller has made sure of what the path holds, as an edit in place has."""
    content: bytes | Callable[[BinaryIO], object]
    makes_folder: bool = False


class Guard:
    """Writes the outputs of one run.

    `first_argument` is the input, if the output stands after it with no flag. A shell pattern that
    matches two files looks just like that.
    """

    def __init__(self, *, force: bool = False, first_argument: StrPath | None = None) -> None:
        self.is_forced = force
        self._first_argument = first_argument
        self._inputs: set[tuple[int, int]] = set()

    def protect(self, inputs: Iterable[StrPath]) -> None:
        """Adds files that the run reads. They are known under any name, and through any link."""
        for path in inputs:
            with suppress(OSError, ValueError):
                self._inputs.add(_identity(os.stat(path)))

    def refusal(self, path: StrPath, kind: OutputKind | None) -> str | None:
        """Why `path` may not be replaced, if so. Raises if not even force could write it."""
        with _naming(path):
            try:
                status = os.stat(path)
            except FileNotFoundError:
                return None
            if stat.S_ISDIR(status.st_mode):
                raise OSError(errno.EISDIR, "")
        if self.is_forced or not stat.S_ISREG(status.st_mode):
            return None
        if _identity(status) in self._inputs:
            return "the output would replace the input"
        # The mode counts for root too, whom the system lets write anything.
        if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
            return "the file is read-only"
        if kind is None or status.st_size == 0:
            return None
        if objection := kind.objection(path):
            return objection
        first = self._first_argument
        if first is not None and os.path.isfile(first) and not kind.objection(first):
            return "the file exists and is of the input's own kind, so it may be a second input"
        return None

    def check(self, path: StrPath, kind: OutputKind | None) -> None:
        """Raises what `write` would, for a run that should not do its work in vain."""
        if reason := self.refusal(path, kind):
            advice = "to replace it, pass --force (in Python, force=True)"
            raise ProtectedFileError(errno.EEXIST, f"{reason}; {advice}", os.fspath(path))

    def write(self, outputs: Sequence[Output]) -> None:
        """A refusal or a full disk changes none of the files. They appear in order, each whole."""
        for output in outputs:
            self.check(output.path, output.kind)
        with ExitStack() as drafts:
            commits = [drafts.enter_context(_drafted(output)) for output in outputs]
            for output, commit in zip(outputs, commits, strict=True):
                with _naming(output.path):
                    commit()


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


@contextmanager
def _drafted(output: Output) -> Iterator[Callable[[], object]]:
    """Writes the content beside its place, and gives the step that puts it there."""
    if os.path.exists(output.path) and not os.path.isfile(output.path):
        # A pipe or a device, such as /dev/stdout, must not be replaced.
        yield lambda: _fill(output.path, "wb", output)
        return
    with _naming(output.path):
        final = Path(os.path.realpath(output.path))
    draft = final.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with _naming(output.path):
            if output.makes_folder:
                _make_folder(final.parent)
            _fill(draft, "xb", output)
            with suppress(FileNotFoundError):
                shutil.copymode(final, draft)
        yield lambda: _replace(final, draft)
    finally:
        with suppress(OSError):
            _unlock(draft)
            draft.unlink()


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        # Windows gets this far when a file stands where the folder should.
        raise OSError(errno.ENOTDIR, "") from None


def _replace(final: Path, draft: Path) -> None:
    with suppress(FileNotFoundError):
        _unlock(final)
    draft.replace(final)


def _unlock(path: Path) -> None:
    """Windows neither replaces nor deletes a read-only file."""
    if os.name == "nt" and not os.access(path, os.W_OK):
        path.chmod(stat.S_IWRITE)


def _fill(path: StrPath, mode: Literal["wb", "xb"], output: Output) -> None:
    with open(path, mode) as stream:
        if isinstance(output.content, bytes):
            stream.write(output.content)
        else:
            output.content(stream)


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise file_error(path, cause) from None
