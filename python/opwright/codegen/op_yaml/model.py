"""What a tree of op and API YAML declares."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from opwright.codegen.op_yaml.places import Place

DEVICES = ("Ascend", "GPU", "CPU")

OpSet = Literal["main", "deprecated", "func_op"]


class Argument(NamedTuple):
    name: str
    dtype: str
    """`TypeId` reads as `int`."""
    default: str | None
    """Python source, or None for a required argument."""
    optional: bool
    prim_init: bool
    type_cast: tuple[str, ...]
    handler: str
    place: Place
    """Of its dtype."""
    accepts_place: Place
    """Of its handler, or else its casts, or else its dtype."""


class Return(NamedTuple):
    name: str
    dtype: str
    inplace: str
    """The argument that it overwrites, if any."""
    place: Place


class ArgsSignature(NamedTuple):
    rw_write: tuple[str, ...]
    rw_read: tuple[str, ...]
    rw_ref: tuple[str, ...]
    dtype_groups: tuple[tuple[str, ...], ...]


class Dispatch(NamedTuple):
    enable: bool
    is_comm_op: bool
    devices: dict[str, str]
    """`default`, `None`, or the name of an implementation written by hand."""


class Op(NamedTuple):
    name: str
    op_set: OpSet
    class_name: str
    class_disabled: bool
    function_name: str
    function_disabled: bool
    args: tuple[Argument, ...]
    returns: tuple[Return, ...]
    args_signature: ArgsSignature
    dispatch: Dispatch | None
    view: bool
    graph_view: bool
    labels: dict[str, str]
    """The values are Python source."""
    bprop_expander: bool
    place: Place
    unreadable: frozenset[str]
    """Which of `args` and `returns` were refused as a whole, so that nothing is known of them."""

    @property
    def inplace(self) -> bool:
        return any(output.inplace for output in self.returns)

    @property
    def has_cpp_function(self) -> bool:
        """`enable` has no say in this."""
        return self.op_set == "main" and self.dispatch is not None and not self.dispatch.is_comm_op


class Entry(NamedTuple):
    """One overload of a tensor method or a function."""

    op: Op
    py_method: str
    kwonlyargs: tuple[str, ...]
    varargs: str | None
    devices: dict[str, str]
    place: Place
    places: dict[str, Place]
    """Of the value of each key that is written."""


@dataclass
class Tree:
    """Every table is sorted by name. Arguments and overloads keep their order."""

    ops: dict[str, Op] = field(default_factory=dict)
    deprecated_ops: dict[str, Op] = field(default_factory=dict)
    func_ops: dict[str, Op] = field(default_factory=dict)
    tensor_methods: dict[str, list[Entry]] = field(default_factory=dict)
    functions: dict[str, list[Entry]] = field(default_factory=dict)
    aliases: dict[str, list[str]] = field(default_factory=dict)
    """From a target to its other names."""
    method_docs: dict[str, str] = field(default_factory=dict)
    function_docs: dict[str, str] = field(default_factory=dict)


def all_ops(tree: Tree) -> dict[str, Op]:
    return tree.func_ops | tree.deprecated_ops | tree.ops


def api_class_names(tree: Tree) -> dict[str, str]:
    """By op name. A tensor method's deprecated op has the prefix in its class name too."""
    names = {name: op.class_name for name, op in all_ops(tree).items()}
    for entries in tree.tensor_methods.values():
        for name in (entry.op.name for entry in entries if "deprecated" in entry.op.name):
            names[name] = class_name_of(name) + ("_" if name.endswith("_") else "")
    return names


def class_name_of(op_name: str) -> str:
    return "".join(part.capitalize() for part in op_name.split("_"))
