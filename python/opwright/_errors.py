"""Every exception derives from `Error`, and from the built-in type that a caller would expect."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable

from opwright._core import Diagnostic, Report


class Error(Exception):
    """The base of every exception that Opwright raises."""


class InvalidValueError(Error, ValueError):
    """An argument, or the content of a file, makes no sense."""


class InvalidTypeError(Error, TypeError):
    """An argument has the wrong type."""


class UnknownNameError(Error, KeyError):
    """Nothing goes by that name."""

    def __str__(self) -> str:
        # KeyError would print the message's repr.
        return Exception.__str__(self)


class OutOfRangeError(Error, IndexError):
    """Nothing stands at that position."""


class MissingExtraError(Error, ImportError):
    """An optional package is not installed."""

    @classmethod
    def of(cls, package: str, extra: str) -> MissingExtraError:
        return cls(f"this needs the {package} package: install Opwright with its [{extra}] extra")

    @classmethod
    def require(cls, extra: str, *packages: str) -> None:
        for package in packages:
            try:
                __import__(package)
            except ModuleNotFoundError:
                raise cls.of(package.replace("_", "-"), extra) from None


class FileError(Error, OSError):
    """A file cannot be read or written."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}" if self.filename else super().__str__()


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


class ForbiddenFileError(FileError, PermissionError):
    """The file may not be read or written."""


def file_error(path: str | os.PathLike[str], cause: OSError) -> FileError:
    """Our twin of an `OSError`, naming `path`."""
    if os.name == "nt" and cause.errno == errno.EACCES and os.path.isdir(path):
        # Windows says of a folder only that it may not be opened.
        cause = OSError(errno.EISDIR, "")
    twins = {FileNotFoundError: MissingFileError, PermissionError: ForbiddenFileError}
    reason = os.strerror(cause.errno) if cause.errno else str(cause)
    return twins.get(type(cause), FileError)(cause.errno, reason, os.fspath(path))


class ProofError(Error, ValueError):
    """`fix` cannot show that the new model is valid and computes the same, so it writes nothing."""


class DiagnosedError(Error, ValueError):
    """The input has faults, which `diagnostics` lists."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        without_totals, _, _ = str(Report(self.diagnostics)).rpartition("\n")
        return without_totals.rstrip()


class OpListError(DiagnosedError):
    """GE would refuse the op list, or build something other than what it says."""


class InferenceError(DiagnosedError):
    """No kernel could run the op on these inputs."""


class LoweringError(DiagnosedError):
    """The model cannot be turned into a GE graph."""
