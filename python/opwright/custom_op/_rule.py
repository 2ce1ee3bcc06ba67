"""A declared op as the core sees it: a prototype, and a function to call as its shape rule."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

from opwright._core import TensorDesc, printable
from opwright._core.registry import Prototype, logical_desc
from opwright._descs import UNKNOWN_RANK
from opwright._enums import DataType
from opwright.custom_op import _ge
from opwright.custom_op._descriptor import OpProtoDescriptor
from opwright.custom_op._signature import Convention


class _WrongOutputs(Exception):
    """The function returned something other than what it annotates."""


class Declaration:
    def __init__(
        self, descriptor: OpProtoDescriptor, convention: Convention, prototype: Prototype
    ) -> None:
        self.descriptor = descriptor
        self.prototype = prototype
        self._output_ports = prototype.outputs
        function = descriptor.infer_func
        code = getattr(inspect.unwrap(function), "__code__", function.__code__)
        self._file = code.co_filename
        name = f"{descriptor.module_name}.{descriptor.func_name}"
        self.source = _as_text(f"{name} ({self._file}:{code.co_firstlineno})")
        self.returns_tuple = convention.returns_tuple
        self.classes = convention.classes

    def __call__(
        self, inputs: Sequence[Any], attrs: Sequence[Any]
    ) -> list[TensorDesc] | tuple[str, str] | None:
        """The outputs, a failure's message and help, or `None` if the rule declines."""
        descriptor = self.descriptor
        try:
            parameters = list(self.classes)
            arguments = map(self._argument, parameters, inputs)
            keywords = {
                name: _ge.Tensor(value) if self.classes[name] is _ge.Tensor else value
                for name, value in zip(parameters[len(inputs) :], attrs, strict=True)
            }
            result = descriptor.infer_func(*arguments, **keywords)
            return None if result is NotImplemented else [*self._outputs(result)]
        except _WrongOutputs as fault:
            return _as_text(f"the shape rule {fault}"), f"the rule is {self.source}"
        except (Exception, SystemExit) as error:
            line = last_line_in(self._file, error)
            advice = f"the rule is {self.source}" + (f", and failed on line {line}" if line else "")
            return f"the shape rule raised {describe(error)}", advice

    def _argument(self, name: str, value: Any) -> Any:
        view = _ge.TensorDesc.of if self.classes[name] is _ge.TensorDesc else logical_desc
        if isinstance(value, list):
            return [view(member) for member in value]
        return None if value is None else view(value)

    def _outputs(self, result: Any) -> Iterator[TensorDesc]:
        ports = self._output_ports
        if not ports:
            if result is not None:
                raise _WrongOutputs(f"should return None, but returned {_sketch(result)}")
            return
        if not self.returns_tuple:
            result = [result]
        elif not isinstance(result, tuple | list) or len(result) != len(ports):
            raise _WrongOutputs(
                f"should return a tuple of {len(ports)}, but returned {_sketch(result)}"
            )
        for port, value in zip(ports, result, strict=True):
            if value is None and port.kind == "optional":
                value = TensorDesc(UNKNOWN_RANK, DataType.DT_UNDEFINED)
            dynamic = port.kind == "dynamic"
            expected = f"{'a list of TensorDescs' if dynamic else 'a TensorDesc'} for `{port.name}`"
            if dynamic and not isinstance(value, list | tuple):
                raise _WrongOutputs(f"should return {expected}, but returned {_sketch(value)}")
            for desc in value if dynamic else [value]:
                if not isinstance(desc, TensorDesc | _ge.TensorDesc):
                    raise _WrongOutputs(f"should return {expected}, but returned {_sketch(desc)}")
                yield desc if isinstance(desc, TensorDesc) else desc.to_ours()


def describe(error: BaseException) -> str:
    """The class and message of an exception, on one line of at most 500 characters."""
    text = traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0]
    return _as_text(" ".join(text.removeprefix("opwright._errors.").split())[:500])


def last_line_in(file: str, error: BaseException) -> int | None:
    """The line of `file` that is nearest to where `error` was raised."""
    frames = traceback.walk_tb(error.__traceback__)
    return next(reversed([line for at, line in frames if at.f_code.co_filename == file]), None)


def _as_text(text: str) -> str:
    return printable(text.encode(errors="backslashreplace").decode())


def _sketch(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)}"
    return "None" if value is None else f"a value of type {type(value).__name__}"
