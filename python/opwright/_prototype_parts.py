"""The parts of a `Prototype`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from opwright._enums import DataType, Format

PortKind = Literal["required", "optional", "dynamic"]


class Port(NamedTuple):
    """An input or output. A dynamic one has any number of members."""

    name: str
    kind: PortKind = "required"
    dtypes: tuple[DataType, ...] | None = None
    """Those that the port or its symbol lists, in order of number. `None` if there is no list."""
    symbol: str | None = None


class Attr(NamedTuple):
    name: str
    type: str
    """As in op lists, such as `list_int` or `data_type`."""
    required: bool = True
    default: Any = None
    """`None` for a required attr, for an optional tensor, and where the default is unknown."""


class Subgraph(NamedTuple):
    name: str
    dynamic: bool = False


class Symbol(NamedTuple):
    """A dtype variable that ties ports together."""

    name: str
    kind: Literal["one", "list", "ordered", "promote"]
    """One of `dtypes`; one of them for each member of a dynamic port; the one at the same position
    as in the op's other ordered symbols; or the promotion of `operands`."""
    dtypes: tuple[DataType, ...] = ()
    operands: tuple[str, ...] = ()


class Columns(NamedTuple):
    """A row for each port. Position `i` across the rows is one supported combination."""

    inputs: tuple[tuple[tuple[DataType, Format], ...], ...]
    outputs: tuple[tuple[tuple[DataType, Format], ...], ...]


class KernelPort(NamedTuple):
    """On the AI Core, position `i` across all lists of all ports is one combination."""

    dtypes: tuple[DataType, ...] = ()
    """Empty where they are not known."""
    formats: tuple[Format, ...] = ()
    """One for each dtype, or none on a CPU."""
    unknown_shape_formats: tuple[Format, ...] = ()
    kind: PortKind | None = None
    """Set only where it is not that of the prototype's port."""
    marks: tuple[str, ...] = ()
    """As an OpDef spells them, such as `AutoContiguous()`."""


class Kernel(NamedTuple):
    engine: str
    """Such as `AI Core` or `AI CPU`."""
    family: str | None
    """In lower case. `None` stands for every chip that has no kernel of its own on that engine."""
    inputs: tuple[KernelPort, ...]
    outputs: tuple[KernelPort, ...]
    settings: tuple[tuple[str, str], ...] = ()
    """The flags of its config, and the pairs of `ExtendCfgInfo`."""

    @property
    def ports(self) -> tuple[KernelPort, ...]:
        return self.inputs + self.outputs


def dtypes_across(kernels: Iterable[Kernel], position: int) -> tuple[DataType, ...] | None:
    """Those that any kernel lists for the port at `position`, as `Port.dtypes` holds them."""
    listed = {dtype for kernel in kernels for dtype in kernel.ports[position].dtypes}
    return tuple(sorted(listed - {DataType.DT_UNDEFINED})) or None


def by_content(kernels: Iterable[Kernel]) -> dict[Kernel, list[str]]:
    """The families of each distinct kernel. One for every chip has none, and stays apart."""
    groups: dict[Kernel, list[str]] = {}
    for kernel in kernels:
        key = kernel._replace(family=kernel.family and "")
        groups.setdefault(key, []).extend(filter(None, [kernel.family]))
    return groups
