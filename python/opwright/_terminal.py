"""What a terminal can show."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

# Windows' classic console prints escape sequences as they are. Newer terminals set one of these.
_WINDOWS_TERMINAL_VARIABLES = ("WT_SESSION", "TERM_PROGRAM", "TERM")


def obeys_escapes(stream: TextIO | None) -> bool:
    if stream is None or not stream.isatty() or os.environ.get("TERM") == "dumb":
        return False
    return sys.platform != "win32" or any(map(os.environ.get, _WINDOWS_TERMINAL_VARIABLES))


def wants_color() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return obeys_escapes(sys.stdout) or bool(os.environ.get("FORCE_COLOR"))
