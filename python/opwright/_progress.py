"""A progress line for work that keeps someone at a terminal waiting."""

from __future__ import annotations

import sys
import time

from opwright._terminal import obeys_escapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Self

PATIENCE_SECONDS = 1.0
REDRAW_SECONDS = 0.1
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """Counts steps. Nothing is shown in the first second, or unless stderr is a terminal."""

    def __init__(self, activity: str, total: int | None = None) -> None:
        self._activity = activity
        self._total = total
        self._done = 0
        self._shown = False
        self._on_terminal = obeys_escapes(sys.stderr)
        self._next_draw = time.monotonic() + PATIENCE_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._on_terminal and (now := time.monotonic()) >= self._next_draw:
            # Loop bodies and functions are visited more often than the total foresees.
            total = "" if self._total is None else f" of {max(self._done, self._total):,}"
            line = f"{self._activity}: {self._done:,}{total} nodes"
            print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)
            self._shown = True
            self._next_draw = now + REDRAW_SECONDS
