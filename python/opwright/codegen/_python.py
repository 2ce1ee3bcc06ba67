"""The `@register_op` declaration."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from opwright._descs import DTYPE_NAMES, REAL_DTYPES
from opwright._enums import DataType
from opwright._prototype_parts import Attr, Kernel, Port, Symbol, dtypes_across
from opwright._registry import Prototype, Registry, resolve
from opwright.codegen._columns import declared_kernels, promotions_in_order
from opwright.codegen._dtypes import in_words, is_open, set_name
from opwright.codegen._escape import (
    cpp_word,
    distinct_names,
    python_name,
    python_string,
    snake_case,
)
from opwright.codegen._files import Files
from opwright.codegen._forms import Folder, Ops, declarable, render
from opwright.codegen._layout import Bracketed
from opwright.codegen._notes import in_backticks, left_out, spelled_names, unwritten
from opwright.codegen._python_kernels import KernelCalls, shared_marks
from opwright.custom_op._descriptor import AttrType
from opwright.custom_op._prototype import ONNX_OP

_ELEMENTS = {"string": "str", "data_type": "DataType", "tensor": "Tensor"}
_IMPORTS = {
    "typing": ("Annotated", "Optional"),
    "opwright": ("DataType", "Tensor", "TensorDesc", "register_op"),
    "opwright.custom_op": ("AiCore", "AiCpu", "DTypes", "DTypeVar", "Mark", "Named"),
}
_RESERVED = {"bool", "float", "int", "list", "str", "tuple"}.union(*_IMPORTS.values())
_MOST_INLINE_DTYPES = 3


def python(
    ops: Ops,
    *,
    registry: Registry | None = None,
    templates: Folder | None = None,
    file_name: str | None = None,
) -> Files:
    """A module that declares each op, `<op>_op.py`, or one for all in `file_name`.

    No declaration has a shape rule: each returns `NotImplemented`.
    """
    prototypes = declarable(ops, resolve(registry))
    stems = (snake_case(prototype.op_type) for prototype in prototypes)
    taken = set(_RESERVED)
    functions = distinct_names(stems, python_name, taken)
    taken.update(functions)
    is_shared = file_name is not None and len(prototypes) > 1
    views = [
        DeclaredOp(
            prototype, function, f"{function}_" * is_shared, taken if is_shared else {*taken}
        )
        for prototype, function in zip(prototypes, functions, strict=True)
    ]
    return render("declaration.py.j2", "_op.py", views, templates, file_name, _imports)


def _imports(ops: Sequence[DeclaredOp]) -> dict[str, object]:
    used = set().union(*(op.uses for op in ops))
    return {"imports": {m: [n for n in names if n in used] for m, names in _IMPORTS.items()}}


class Constant(NamedTuple):
    """`name = callee(*arguments)`, ahead of the function."""

    name: str
    callee: str
    arguments: list[str]


class DeclaredOp:
    """Its constants start with `prefix`, and join the module's `taken` names."""

    def __init__(self, prototype: Prototype, function: str, prefix: str, taken: set[str]) -> None:
        self.prototype = prototype
        self.function = function
        self.notes: list[str] = []
        self.uses = {"register_op"}
        self.constants: list[Constant] = []
        self._prefix, self._taken = prefix, taken
        self._list_names: dict[tuple[DataType, ...], str] = {}
        self._variables: dict[str, str] = {}
        self._per_member: set[str] = set()
        self.tables: list[str] = []
        """The dicts that several kernels share, each as a statement."""
        self._kernels = _declarable_kernels(prototype, self.notes)
        self._ports, self._symbols = _widened(prototype, self._kernels, self.notes)
        self._declare_symbols()

        attrs = [attr for attr in prototype.attrs if self._can_hold(attr)]
        inputs = self._names("input", prototype.inputs)
        outputs = self._names("output", prototype.outputs)
        names = inputs + self._names("attr", attrs)
        parameters = distinct_names(names, python_name)
        parts = [*zip(parameters, names, strict=True)]
        self.inputs = [
            f"{parameter}: {self._annotation(at, name, parameter)}"
            for at, (parameter, name) in enumerate(parts[: len(inputs)])
        ]
        self.attrs = [
            self._attr(attr, name, parameter)
            for (parameter, name), attr in zip(parts[len(inputs) :], attrs, strict=True)
        ]
        self.mutates = [(name, index) for index, name in enumerate(outputs) if name in inputs]
        self.outputs = []
        for index, (name, port) in enumerate(zip(outputs, prototype.outputs, strict=True)):
            implied = name if name in inputs else f"output{index}"
            # Only a Named output can be optional.
            implied = "" if port.kind == "optional" else implied
            self.outputs.append(self._annotation(len(inputs) + index, name, implied))
        self.decorator = self._decorator(inputs, outputs)

        slots = [slot.name for slot in prototype.subgraphs]
        self.notes += left_out("subgraph", slots, "a declaration has none")

    def _decorator(self, inputs: Sequence[str], outputs: Sequence[str]) -> str:
        kernels = KernelCalls(self._kernels, inputs, outputs, self._table)
        self.uses |= kernels.uses
        odd_keys = [key for key in self.prototype.onnx_ops if not ONNX_OP.fullmatch(key)]
        self.notes += left_out("ONNX op", odd_keys, "it needs a domain, an opset and an op type")
        lists: dict[str, Sequence[str | Bracketed]] = {
            "mutates_args": [f"({python_string(name)}, {index})" for name, index in self.mutates],
            "kernels": kernels.calls,
            "onnx": [python_string(key) for key in self.prototype.onnx_ops if key not in odd_keys],
        }
        given = (Bracketed(f"{key}=[", (*items,), "]") for key, items in lists.items() if items)
        op_type = f"op_type={python_string(self.prototype.op_type)}"
        return Bracketed("@register_op(", (op_type, *given), ")").text()

    def _table(self, stem: str, value: Bracketed) -> str:
        name = self._new_name(stem)
        self.tables.append(value.after(f"{name} = ").text())
        return name

    def _names(self, noun: str, parts: Sequence[Port | Attr]) -> list[str]:
        return spelled_names(noun, [part.name for part in parts], _identifier, self.notes)

    def _declare_symbols(self) -> None:
        """The decorator finds symbols through the ports, and lists them as it finds them."""
        symbols = {symbol.name: symbol for symbol in reversed(self._symbols)}
        sound = {symbol.name for symbol in promotions_in_order(symbols)}
        sound.update(name for name, symbol in symbols.items() if symbol.kind != "promote")
        ports = self._ports
        pending = [port.symbol for port in reversed(ports) if port.symbol in sound]
        while pending:
            symbol = symbols[pending[-1] or ""]
            if missing := [name for name in symbol.operands if name not in self._variables]:
                pending += reversed(missing)
            elif pending.pop() not in self._variables:
                self._declare(symbol)

        named = dict.fromkeys([*reversed(symbols), *filter(None, (port.symbol for port in ports))])
        lost = [name for name in named if name not in self._variables]
        self.notes += left_out("dtype symbol", lost, "it must be declared, and reach a port")
        if [*self._variables] != [name for name in named if name in self._variables]:
            self.notes.append("the dtype symbols take the order in which the ports name them")

    def _declare(self, symbol: Symbol) -> None:
        [name] = spelled_names("dtype symbol", [symbol.name], _identifier, self.notes)
        if symbol.kind == "promote":
            callee, arguments = "DTypeVar.promote", [self._variables[n] for n in symbol.operands]
        else:
            callee = "DTypeVar"
            arguments = [] if is_open(symbol.dtypes) else self._dtypes(symbol.dtypes, symbol.name)
            arguments += ["per_member=True"] if symbol.kind == "list" else []
        if symbol.kind == "ordered":
            self.notes.append(f"the dtype symbol `{symbol.name}` loses its order")
        if symbol.kind == "list" or self._per_member.intersection(symbol.operands):
            self._per_member.add(symbol.name)
        self.uses.add("DTypeVar")
        self._variables[symbol.name] = self._constant(
            name, callee, [python_string(name), *arguments]
        )

    def _new_name(self, stem: str) -> str:
        [name] = distinct_names([(self._prefix + stem).upper()], python_name, self._taken)
        self._taken.add(name)
        return name

    def _constant(self, stem: str, callee: str, arguments: list[str]) -> str:
        name = self._new_name(stem)
        self.constants.append(Constant(name, callee, arguments))
        return name

    def _dtypes(self, dtypes: Sequence[DataType], owner: str) -> list[str]:
        real = [dtype for dtype in dict.fromkeys(dtypes) if dtype in REAL_DTYPES]
        if len(real) < len(set(dtypes)):
            self.notes.append(
                f"{in_backticks([owner])} no longer lists DT_UNDEFINED, which no tensor has"
            )
        name = set_name(real)
        return [f'"{word}"' for word in ([name] if name else map(DTYPE_NAMES.get, real))]

    def _annotation(self, position: int, name: str, implied_name: str) -> str:
        port = self._ports[position]
        self.uses.add("TensorDesc")
        is_implied = not port.symbol and port.dtypes == dtypes_across(self._kernels, position)
        markers = [] if is_implied else [*filter(None, [self._dtype_marker(port)])]
        markers += shared_marks(self._kernels, position)
        text = self._annotated("TensorDesc", markers, name, implied_name)
        if port.kind == "optional":
            self.uses.add("Optional")
        return {"required": text, "optional": f"Optional[{text}]", "dynamic": f"list[{text}]"}[
            port.kind
        ]

    def _dtype_marker(self, port: Port) -> str | None:
        if port.symbol in self._per_member and port.kind != "dynamic":
            self.notes.append(f"`{port.name}` is not dynamic, so it cannot name `{port.symbol}`")
            return None
        if port.symbol is not None:
            return self._variables.get(port.symbol)
        if not port.dtypes or not (words := self._dtypes(port.dtypes, port.name)):
            return None
        self.uses.add("DTypes")
        if len(words) <= _MOST_INLINE_DTYPES:
            return f"DTypes({', '.join(words)})"
        if port.dtypes not in self._list_names:
            self._list_names[port.dtypes] = self._constant(f"{port.name}_dtypes", "DTypes", words)
        return self._list_names[port.dtypes]

    def _annotated(self, bare: str, markers: list[str], name: str, implied_name: str) -> str:
        if name != implied_name:
            self.uses.add("Named")
            markers.append(f"Named({python_string(name)})")
        if not markers:
            return bare
        self.uses.add("Annotated")
        return f"Annotated[{bare}, {', '.join(markers)}]"

    def _can_hold(self, attr: Attr) -> bool:
        if not hasattr(AttrType, attr.type.upper()):
            self.notes += left_out("attr", [attr.name], f"a declaration has no {attr.type} attrs")
        return hasattr(AttrType, attr.type.upper())

    def _attr(self, attr: Attr, name: str, parameter: str) -> str:
        element, depth = attr.type.replace("list_", ""), attr.type.count("list_")
        element = _ELEMENTS.get(element, element)
        self.uses.add(element)
        annotation = self._annotated("list[" * depth + element + "]" * depth, [], name, parameter)
        if attr.type == "tensor" and not attr.required:
            self.notes.append(f"the attr `{attr.name}` becomes required: a Tensor has no default")
        has_default = not attr.required and attr.type != "tensor"
        return f"{parameter}: {annotation}" + (
            f" = {_literal(attr.default)}" if has_default else ""
        )


def _declarable_kernels(prototype: Prototype, notes: list[str]) -> list[Kernel]:
    notes += unwritten(prototype)
    kernels = declared_kernels(prototype)
    on_cpu = [kernel._replace(family=None) for kernel in kernels if kernel.engine == "AI CPU"]
    return [kernel for kernel in kernels if kernel.engine == "AI Core"] + on_cpu[:1]


def _widened(
    prototype: Prototype, kernels: Sequence[Kernel], notes: list[str]
) -> tuple[list[Port], list[Symbol]]:
    """A header may lack dtypes that the op's kernels have, but a declaration may not."""
    ports, symbols = [], [*prototype.symbols]
    for position, port in enumerate(prototype.inputs + prototype.outputs):
        listed = dtypes_across(kernels, position) or ()
        extra = tuple(dtype for dtype in listed if dtype not in (port.dtypes or ()))
        if extra and (port.dtypes or not port.symbol):
            notes.append(f"`{port.name}` gains {in_words(extra)}, which its kernels list")
            port = port._replace(dtypes=tuple(sorted((*(port.dtypes or ()), *extra))))
            symbols = [
                it._replace(dtypes=it.dtypes + extra) if it.name == port.symbol else it
                for it in symbols
            ]
        ports.append(port)
    return ports, symbols


def _identifier(name: str) -> str:
    """`Named` takes keywords too."""
    return name if name.isidentifier() else cpp_word(name)


def _literal(value: object) -> str:
    match value:
        case DataType():
            return f"DataType.{value.name}"
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case str():
            return python_string(value)
        case list() | tuple():
            return f"[{', '.join(map(_literal, value))}]"
    return repr(value)
