"""What a kernel is, and the table of the built-in ones.

A kernel takes an op's inputs by position, in prototype order: an array, None for an absent
optional input, a list for a dynamic one. It takes by name the attrs that it needs, and returns
an array or a sequence of them. It never writes to its inputs.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = Sequence[int]
Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# The origin format of each input, by name. A built-in kernel asks for it as `formats`.
Formats = Sequence[str]


class Kernel:
    """A function and what it takes by name.

    An `arithmetic` kernel sees floats of 16 bits or fewer as float32, and its results are rounded
    once, to the width of the op's outputs.
    """

    def __init__(self, function: Function, *, arithmetic: bool = False) -> None:
        self.function = function
        self.arithmetic = arithmetic

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        if isinstance(self.function, np.ufunc):
            return []
        return list(inspect.signature(self.function).parameters.values())

    def keywords(self, input_count: int, offered: Mapping[str, object]) -> dict[str, object]:
        """Those of the `offered` arguments that the function takes after its inputs."""
        wanted = set()
        for position, parameter in enumerate(self._parameters):
            if parameter.kind is parameter.VAR_KEYWORD:
                return {name: offered[name] for name in offered if not name.startswith("_")}
            if parameter.kind is parameter.KEYWORD_ONLY or position >= input_count:
                wanted.add(parameter.name)
        return {name: offered[name] for name in wanted if name in offered}


BUILT_IN: dict[str, Kernel] = {}


def _registrar(op_types: str, *, arithmetic: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        BUILT_IN.update(dict.fromkeys(op_types.split(), Kernel(function, arithmetic=arithmetic)))
        return function

    return register


def exact(op_types: str) -> Callable[[F], F]:
    """Registers a kernel that keeps or sets dtypes itself, for the space-separated op types."""
    return _registrar(op_types, arithmetic=False)


def arithmetic(op_types: str) -> Callable[[F], F]:
    """Registers a kernel that computes new numbers, for the space-separated op types."""
    return _registrar(op_types, arithmetic=True)


def register(table: Mapping[str, Function], kind: Callable[[str], Function]) -> None:
    """Registers a table of one-line kernels, as `exact` or `arithmetic`."""
    for op_types, function in table.items():
        kind(op_types)(function)
