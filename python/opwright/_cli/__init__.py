"""The command line: how a run starts, and how it ends."""

from __future__ import annotations

import errno
import gc
import os
import sys

from opwright._cli import commands
from opwright._core import printable
from opwright._errors import DiagnosedError, Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TextIO

_INTERRUPTED = 130
_CLOSED_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        return _fail("cannot write the output: standard output is closed")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if argv is None else argv, owns_process=argv is None)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except DiagnosedError as error:
        _complain(str(error))
        return commands.FAULTY_INPUT
    except Error as error:
        return _fail(str(error))
    except OSError as error:
        if error.filename is None:
            _discard(sys.stdout)
            if _is_closed_pipe(error):
                return _CLOSED_PIPE
        return _fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    return status


def _run(argv: Sequence[str], *, owns_process: bool) -> int:
    if not argv or argv[0] not in commands.COMMANDS:
        commands.explain_commands(argv)
    name, *arguments = argv
    if owns_process:
        gc.disable()
    command = commands.module_of(name)
    if owns_process:
        # The modules live to the end, so the cycle collector need not walk them, not even at exit.
        gc.freeze()
        gc.enable()
    status: int = command.run(commands.parse(name, arguments))
    return status


def _fail(message: str) -> int:
    _complain("\n".join(map(printable, f"error: {message}".split("\n"))))
    return commands.WRONG_CALL


def _complain(text: str) -> None:
    """If standard error fails too, the exit status is all that is left."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL
    return on_windows or isinstance(error, BrokenPipeError)


def _discard(stream: TextIO) -> None:
    """Keeps Python from failing once more when it flushes the stream at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
