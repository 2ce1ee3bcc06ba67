"""The lowerings that users add to a registry."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from opwright._core import printable
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._paths import shown_path
from opwright._registry import Registry, resolve
from opwright.custom_op._rule import describe, last_line_in
from opwright.lowering.call import Call
from opwright.lowering.handle import Handle
from opwright.lowering.refusal import LimitError, LoweringFailedError, RefusalError
from opwright.lowering.row import Row
from opwright.lowering.signature import Signature

Lowering = Callable[[Call], Handle | Sequence[Handle]]
"""A `Row`, a `Custom`, or a function that builds the node's outputs from its inputs."""

_FRAMEWORKS = ("onnx", "mindir")
_L = TypeVar("_L", bound=Lowering)
_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def register(
    framework: str, op_type: str, lowering: Lowering, *, registry: Registry | None = None
) -> None:
    """Adds a lowering for a source op, or replaces the built-in one.

    An ONNX op outside the default domain is named `domain::Type`. In a file given to `--ops` or
    `Registry.load`, the lowering goes to that registry. A row is checked against its prototype.
    """
    if framework not in _FRAMEWORKS:
        raise InvalidValueError(f"unknown framework {framework!r}: expected onnx or mindir")
    if not callable(lowering):
        raise InvalidTypeError(f"the lowering of {op_type} must be a Row or a function")
    registry = resolve(registry)
    if isinstance(lowering, Row):
        if lowering.op_type not in registry:
            raise InvalidValueError(
                f"the row for {op_type} needs the prototype of {lowering.op_type}: declare it first"
            )
        lowering._check(Signature.of(registry[lowering.op_type]))
    registry._lowerings[framework, op_type] = lowering


def lowers(framework: str, op_type: str, *, registry: Registry | None = None) -> Callable[[_L], _L]:
    """`register`, as a decorator."""

    def decorate(lowering: _L) -> _L:
        register(framework, op_type, lowering, registry=registry)
        return lowering

    return decorate


def outputs_of(lowering: Lowering, call: Call) -> list[Handle]:
    result = lowering(call)
    outputs = list(result) if isinstance(result, Iterable) else [result]
    if not all(isinstance(output, Handle) for output in outputs):
        raise InvalidTypeError("a lowering must return a Handle or a sequence of them")
    return outputs


def run_users(lowering: Any, call: Call) -> list[Handle]:
    """`outputs_of`, where an exception other than a refusal is the fault of the lowering."""
    try:
        outputs = outputs_of(lowering, call)
        for output in outputs:
            output.desc  # noqa: B018 (It raises for a handle that was kept from another pass.)
    except (RefusalError, LimitError):
        raise
    except (Exception, SystemExit) as error:
        message = f"the lowering of {printable(call.op_type)} raised {describe(error)}"
        raise LoweringFailedError(message, _place_of(error)) from error
    return outputs


def _place_of(error: BaseException) -> str | None:
    """The last line, in the file of the user's lowering, that `error` passed."""
    places = [(at.f_code.co_filename, line) for at, line in traceback.walk_tb(error.__traceback__)]
    file = next((file for file, _ in places if not file.startswith(_OWN_FOLDER)), None)
    return file and f"it failed at {shown_path(file)}:{last_line_in(file, error)}"
