"""`ow.explain`."""

from __future__ import annotations

import os
import re
import textwrap
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from opwright._core import Diagnostic, atc, printable
from opwright._core.target import Settings
from opwright._errors import InvalidValueError, UnknownNameError
from opwright._paths import checked_path, shown_path
from opwright._registry import Registry, resolve
from opwright._rule_book import require_rule, rules_by_name
from opwright.lowering.flags import ModelFlags
from opwright.lowering.keywords import FlagKeywords, flags_from

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from opwright._core.target import Target

WIDTH = 100
_CODE = re.compile(r"(?ai)[EW][A-Z\d]\d{3,5}")
_STATUS = re.compile(r"(?ai)-?\d+|0x[\da-f]+")
_MOST_NODES = 5
_GET_A_LOG = (
    "Run atc again with --log=error and ASCEND_SLOG_PRINT_TO_STDOUT=1, and save its output."
)


@dataclass(frozen=True)
class Explanation:
    """What `opwright explain` prints. `str` gives the whole text."""

    title: str
    meaning: str
    advice: str = ""
    code: str | None = None
    """GE's code, as it was given or as the log spells it."""
    line: int | None = None
    """The line of the log that holds the cause."""
    message: str = ""
    """What that line says."""
    node: str | None = None
    """The node at fault: by its name in the model if one was given, else by that in the log."""
    context: str = ""
    """That node's op type, inputs and outputs."""
    diagnostics: tuple[Diagnostic, ...] = ()
    """What Opwright finds in the model for the same cause."""

    def __str__(self) -> str:
        message = self.message and f"    {printable(self.message)}"
        advice = self.advice and _filled(f"What to do: {self.advice}")
        meaning = self.meaning if "\n" in self.meaning else _filled(self.meaning)
        parts = [self.title, message, meaning, advice, self.context, *map(str, self.diagnostics)]
        return "\n\n".join(filter(None, parts))


def explain(
    subject: str | int | os.PathLike[str],
    *,
    model: str | os.PathLike[str] | None = None,
    target: Target | str | None = None,
    registry: Registry | None = None,
    **keywords: Unpack[FlagKeywords],
) -> Explanation:
    """Explains a rule, a code of GE, a numeric status, or the failure in a log of atc.

    With the ONNX `model` that the log is about, it also finds the node, and checks the model for
    `target`. The other keywords are those of `ow.lower`. An unknown name raises `KeyError`.
    """
    settings = Settings(resolve(registry), [] if target is None else [target], None)
    return explanation_of(subject, model, settings, flags_from(keywords))


def explanation_of(
    subject: str | int | os.PathLike[str],
    model: str | os.PathLike[str] | None,
    settings: Settings,
    flags: ModelFlags,
) -> Explanation:
    name = str(subject) if isinstance(subject, int) else checked_path(subject, "a code or a path")
    is_code = _CODE.fullmatch(name) or _STATUS.fullmatch(name)
    is_path = name == "-" or bool({".", "/", os.sep} & set(name)) or os.path.isfile(name)
    if isinstance(subject, os.PathLike) or (
        is_path and not is_code and name not in rules_by_name()
    ):
        return _of_log(name, model, settings, flags)
    if model is not None:
        raise InvalidValueError("a model helps only to explain a log: give the log's path too")
    return _of_code(name) if is_code else _of_rule(name)


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def _of_code(code: str) -> Explanation:
    noun = "code" if _CODE.fullmatch(code) else "status"
    if (entry := atc.explain_code(code)) is None:
        # A code with a near number is about something else, so none is suggested.
        advice = "`opwright explain` lists the codes, and `opwright explain LOG` reads a whole log"
        raise UnknownNameError(
            f"the {noun} {code.upper()} is not one that Opwright knows: {advice}"
        )
    return Explanation(*entry, code=code.upper() if noun == "code" else None)


def _of_rule(name: str) -> Explanation:
    def example(block: re.Match[str]) -> str:
        return "For example:\n\n" + textwrap.indent(block[1], "    ")

    rule = require_rule(name)
    doc = re.sub(r"```\w*\n(.*?)\n```", example, rule.doc, flags=re.DOTALL)
    return Explanation(f"{rule.name} ({rule.severity})", doc)


def _of_log(
    path: str, model: str | os.PathLike[str] | None, settings: Settings, flags: ModelFlags
) -> Explanation:
    cause, has_succeeded = atc.read_log(None if path == "-" else path)
    name = "<stdin>" if path == "-" else printable(shown_path(path))
    if cause is None and has_succeeded:
        return Explanation(f"{name}: atc succeeded", "The log has no failure to explain.")
    if cause is None:
        return Explanation(f"{name}: no cause found", "The log has no error of atc.", _GET_A_LOG)
    unknown = "Opwright has no entry for this error. It is the first in the log that tells why."
    advice = "Paste the command after `opwright check`, which may find the same fault."
    title, meaning, advice = cause.entry or (cause.code or "", unknown, advice)
    title = ": ".join(filter(None, [f"{name}:{cause.line}", title]))
    found = Explanation(title, meaning, advice, cause.code, cause.line, cause.text, cause.node)
    if model is not None:
        return _in_model(found, cause, checked_path(model, "the path of a model"), settings, flags)
    hint = f"The log names the node `{printable(cause.node or '')}`. Add --model FILE to see it."
    return replace(found, context=hint if cause.node else "")


def _in_model(
    found: Explanation, cause: atc.Cause, model: str, settings: Settings, flags: ModelFlags
) -> Explanation:
    from opwright._shapes import shapes_of
    from opwright.lowering.driver import check_file

    if not model.lower().endswith(".onnx"):
        raise InvalidValueError(f"{model}: a log can be tied only to an .onnx model")
    nodes = cause.nodes_in(model)
    values = shapes_of(model, settings.registry, flags).values

    def described(tensor: str) -> str:
        dtype, dims = values.get(tensor, (None, None))
        shape = (
            "" if dims is None else f"[{', '.join('?' if it is None else str(it) for it in dims)}]"
        )
        return printable(f"{tensor}: {dtype or ''}{shape}".removesuffix(": "))

    file, lines = printable(shown_path(model)), []
    for name, op_type, inputs, outputs in nodes[:_MOST_NODES]:
        verb = "is" if len(nodes) == 1 else "may be"
        lines.append(printable(f"In {file}, it {verb} the node `{name}` ({op_type}):"))
        lines += [f"    in   {described(tensor)}" for tensor in inputs if tensor]
        lines += [f"    out  {described(tensor)}" for tensor in outputs if tensor]
    if not nodes and cause.node:
        lines.append(f"{file} has no node `{printable(cause.node)}`. GE may have added it, or the")
        lines.append("log may be about another model.")
    elif not nodes:
        lines.append("The log names no node.")

    # One diagnostic may stand for many nodes, and the cause may lie before the node that failed.
    names, codes = {name for name, *_ in nodes}, set(_CODE.findall(found.title))
    diagnostics = check_file(model, settings, flags).diagnostics
    same = [it for it in diagnostics if it.node in names or it.ge_code in codes]
    same = same or [it for it in diagnostics if it.severity == "error"]
    return replace(
        found,
        node=nodes[0][0] if len(nodes) == 1 else None,
        context="\n".join(lines),
        diagnostics=tuple(same[:_MOST_NODES]),
    )
