"""Printing: a report in the form that `--format` asks for, data, and tables."""

from __future__ import annotations

import errno
import sys

from opwright._cli.options import option
from opwright._core import Diagnostic, Report
from opwright._errors import Error, FileError, InvalidValueError
from opwright._rules import UNREADABLE_FILE
from opwright._terminal import wants_color

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Sequence

_FORMATS = ("text", "json", "sarif", "github")
_GE_CODE_OF_ERRNO: dict[int | None, str] = {errno.ENOENT: "E10023", errno.EISDIR: "E10025"}


def add_format_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=_FORMATS,
        help="the form of the report; github is for GitHub Actions (default: text)",
    )


def print_report(report: Report, args: Namespace) -> None:
    match option(args, "format") or "text":
        case "text":
            text = report._to_text(wants_color())
        case "json":
            text = report.to_json()
        case "sarif":
            from opwright._rule_book import rules_by_name, summary_of

            rules = rules_by_name()
            text = report._to_sarif({name: summary_of(rule) for name, rule in rules.items()})
        case "github":
            text = report._to_github_annotations()
        case other:
            raise InvalidValueError(f"expected a format of {', '.join(_FORMATS)}, found `{other}`")
    print_text(text, is_data=option(args, "format") not in (None, "text"))


def print_text(text: str, *, is_data: bool) -> None:
    """Programs expect data in UTF-8, whatever the terminal's encoding is."""
    if is_data:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def unreadable(path: str, failure: Error) -> Diagnostic:
    if not isinstance(failure, FileError):
        return UNREADABLE_FILE.diagnose(str(failure).removeprefix(f"{path}: "), file=path)
    is_op_list = path.lower().endswith(".json")
    return UNREADABLE_FILE.diagnose(
        f"cannot read the file: {failure.strerror or failure}",
        file=failure.filename or path,
        ge_code=_GE_CODE_OF_ERRNO.get(failure.errno, "E10024") if is_op_list else None,
    )
