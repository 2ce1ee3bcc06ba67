"""What an op with several outputs returns."""

from __future__ import annotations

from keyword import iskeyword
from typing import NoReturn

from opwright._core.graph import Value


class Outputs(tuple[Value, ...]):
    """A tuple of the outputs, with an attribute for each port. A dynamic port's is a list."""

    @classmethod
    def _of(cls, values: list[Value], ports: dict[str, int | slice]) -> Outputs:
        outputs = cls(values)
        # In the instance's own dict, a port called `index` or `count` outranks the tuple's method.
        vars(outputs).update(
            (f"{port}_" if iskeyword(port) else port, values[at]) for port, at in ports.items()
        )
        return outputs

    def __getattr__(self, name: str) -> NoReturn:
        known = ", ".join(f"`{port}`" for port in vars(self))
        raise AttributeError(f"the op has no output `{name}`; its outputs are {known}")
