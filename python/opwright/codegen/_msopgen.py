"""The JSON from which msopgen makes an op's project."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from opwright._core import registry as core
from opwright._descs import DTYPE_NAMES, REAL_DTYPES, format_name
from opwright._enums import DataType
from opwright._prototype_parts import Attr, Port
from opwright._registry import Prototype, Registry, resolve
from opwright.codegen._columns import Cell, ListedPort, columns_of
from opwright.codegen._cpp_literals import cpp_literal
from opwright.codegen._dtypes import in_words, is_open, real_dtypes
from opwright.codegen._escape import cpp_string, cpp_word
from opwright.codegen._files import Files
from opwright.codegen._forms import Folder, Ops, declarable, render
from opwright.codegen._notes import left_out, spelled_names
from opwright.codegen._opdef import OP_DEF_ATTR_TYPES


def msopgen(
    ops: Ops,
    *,
    dtypes: str | int | Iterable[str | int] = (),
    registry: Registry | None = None,
    templates: Folder | None = None,
    file_name: str | None = None,
) -> Files:
    """An msopgen file for each op, `<op>.json`, or one for all in `file_name`.

    `dtypes` are for the ports that list none.
    """
    registry, open_dtypes = resolve(registry), real_dtypes(dtypes)
    views = [MsopgenOp(prototype, registry, open_dtypes) for prototype in declarable(ops, registry)]
    return render("msopgen.json.j2", ".json", views, templates, file_name)


class MsopgenAttr(NamedTuple):
    name: str
    type: str
    default: object
    """`None` for a required attr."""


class MsopgenOp:
    def __init__(
        self, prototype: Prototype, registry: Registry, open_dtypes: Sequence[DataType]
    ) -> None:
        self.prototype = prototype
        self.notes: list[str] = []
        [self.name] = spelled_names("op type", [prototype.op_type], cpp_word, self.notes)
        if _objects_to(op=self.name):
            self.notes.append("msopgen warns of an op type that is not in UpperCamelCase")

        declared = prototype.inputs + prototype.outputs
        columns = columns_of(prototype, registry, self.notes, open_dtypes, known_dtypes())
        # msopgen skips a word that it does not know, which would shift the rest of that list.
        spelled = [it for it in columns if known_dtypes().issuperset(cell.dtype for cell in it)]
        columns = spelled or columns
        rows = [[column[index] for column in columns] for index in range(len(declared))]
        names = self._names("input", prototype.inputs) + self._names("output", prototype.outputs)
        ports = [*map(_port, names, declared, rows)]
        self.inputs, self.outputs = ports[: len(prototype.inputs)], ports[len(prototype.inputs) :]
        self._note_dtypes(declared, rows)

        attrs = map(self._attr, self._names("attr", prototype.attrs), prototype.attrs)
        self.attrs = [*filter(None, attrs)]
        slots = [slot.name for slot in prototype.subgraphs]
        self.notes += left_out("subgraph", slots, "msopgen has none")
        symbols = [symbol.name for symbol in prototype.symbols]
        self.notes += left_out("dtype symbol", symbols, "the combinations are listed instead")

    def _names(self, noun: str, parts: Sequence[Port | Attr]) -> list[str]:
        return spelled_names(noun, [part.name for part in parts], cpp_word, self.notes)

    def _note_dtypes(self, ports: Sequence[Port], rows: Sequence[Sequence[Cell]]) -> None:
        lost: set[DataType] = set()
        for port, row in zip(ports, rows, strict=True):
            written = {cell.dtype for cell in row}
            lost |= set() if is_open(port.dtypes) else set(port.dtypes or ()) - written
            if unknown := written - known_dtypes():
                words = in_words(sorted(unknown))
                self.notes.append(f"msopgen has no word for {words}, which `{port.name}` needs")
        names = [DTYPE_NAMES[dtype] for dtype in sorted(lost)]
        self.notes += left_out("dtype", names, "no combination that msopgen can spell has that")

    def _attr(self, name: str, attr: Attr) -> MsopgenAttr | None:
        attr_type = attr.type.replace("data_type", "type")
        if not _knows_attr_type(attr_type):
            self.notes += left_out("attr", [attr.name], f"msopgen has no {attr.type} attrs")
            return None
        if attr.type not in OP_DEF_ATTR_TYPES:
            self.notes.append(
                f"the OpDef that msopgen writes will not compile with the {attr_type} attr `{name}`"
            )
        return MsopgenAttr(name, attr_type, None if attr.required else self._default(attr))

    def _default(self, attr: Attr) -> object:
        """msopgen pastes it into C++ as it stands, so a list must have braces."""
        value = attr.default
        if isinstance(value, str):
            if cpp_string(value) != f'"{value.strip()}"':
                self.notes.append(
                    f"msopgen will garble the default of `{attr.name}`: "
                    "it trims a string, and escapes nothing in it"
                )
            return value
        is_plain = type(value) in (bool, int) or (type(value) is float and math.isfinite(value))
        return value if is_plain else cpp_literal(value, "ge::")


def _port(name: str, port: Port, row: Sequence[Cell]) -> ListedPort:
    dtypes = [DTYPE_NAMES[cell.dtype] for cell in row]
    formats = [format_name(cell.format) for cell in row]
    return ListedPort(name, port.kind, dtypes, formats)


def _objects_to(**entry: object) -> bool:
    """The reader of msopgen files holds the tables of msopgen's words, so it is asked."""
    text = json.dumps({"op": "Op", "input_desc": [], "output_desc": [], **entry})
    return bool(core.load_msopgen(core.Registry(), text.encode(), "").diagnostics)


@cache
def known_dtypes() -> frozenset[DataType]:
    tensor = {"name": "x", "param_type": "required", "format": "ND"}
    return frozenset(
        dtype
        for dtype in REAL_DTYPES
        if not _objects_to(input_desc=[{**tensor, "type": DTYPE_NAMES[dtype]}])
    )


@cache
def _knows_attr_type(word: str) -> bool:
    return not _objects_to(attr=[{"name": "a", "param_type": "required", "type": word}])
