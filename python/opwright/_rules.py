"""Rules: the stable names under which diagnostics are raised."""

from __future__ import annotations

from opwright._core import Diagnostic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal


class Rule:
    def __init__(self, name: str, severity: Literal["error", "warning"], doc: str) -> None:
        self.name = name
        self.severity = severity
        self.doc = doc
        """Markdown for `opwright explain` and the rule reference. It opens with a summary."""

    def diagnose(self, message: str, **details: Any) -> Diagnostic:
        """`details` are the keywords of `Diagnostic`."""
        return Diagnostic(self.name, self.severity, message, **details)


UNREADABLE_FILE = Rule(
    "unreadable-file",
    "error",
    "A file is missing or cannot be read. The other files are still checked, and the exit status\n"
    "is 2.",
)

PYTHON_NOT_RUN = Rule(
    "python-not-run",
    "warning",
    "A Python file that only `[tool.opwright]` names was not run.\n\n"
    "A `pyproject.toml` may come with a download, so it cannot start a program by itself. The run\n"
    "goes on without the file's ops and lowerings. If you trust the project, pass\n"
    "`--allow-python`, or give the path to `--ops`.",
)

UNMATCHED_ENTRY = Rule(
    "unmatched-entry",
    "warning",
    "An entry of `[tool.opwright.models]` matches no model, so nothing was checked with it.\n\n"
    "Its path starts at the folder of the `pyproject.toml`. The model may have been renamed, or\n"
    "not yet fetched. A model that has a nearer `[tool.opwright]` needs its entry there.",
)
