"""Op lists over given shapes and dtypes."""

from __future__ import annotations

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from opwright._check import check
from opwright._core import OP_LIST_DATA_TYPES, as_format
from opwright._core.target import Target
from opwright._descs import DTYPE_NAMES
from opwright._enums import DataType, Format
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._registry import Prototype, Registry, resolve
from opwright.codegen._cases import (
    ShapeCase,
    bind_shapes,
    by_port,
    shape_cases,
    unknown,
)
from opwright.codegen._columns import Cell, Column, columns_of, declared_columns
from opwright.codegen._dtypes import real_dtype, real_dtypes
from opwright.codegen._entry import EntryMaker, NoEntry
from opwright.codegen._files import Files
from opwright.codegen._forms import Folder, Ops, as_list, prototypes_of, render

_USABLE_DTYPES = frozenset(real_dtypes(OP_LIST_DATA_TYPES))


def oplist(
    ops: Ops,
    shapes: ShapeCase | Iterable[ShapeCase],
    *,
    dtypes: str | int | Iterable[str | int] = (),
    formats: str = "",
    attrs: Mapping[str, object] | None = None,
    constants: Mapping[str, object] | None = None,
    target: Target | str | Iterable[Target | str] = (),
    registry: Registry | None = None,
    templates: Folder | None = None,
    file_name: str | None = None,
) -> Files:
    """An op list for each op, `<op>_list.json`, or one for all in `file_name`.

    It has an entry for each of `shapes` with each of `dtypes`, by default all that the op lists. An
    entry with an error, on `target` too, is left out with a note. An op left with none raises.
    """
    if not isinstance(formats, str):
        raise InvalidTypeError(f"expected `formats` as text, found {type(formats).__name__}")
    if not all(isinstance(table, Mapping | None) for table in (attrs, constants)):
        raise InvalidTypeError("expected a dict as `attrs` and as `constants`")
    registry = resolve(registry)
    prototypes = prototypes_of(ops, registry)
    request = _Request(
        shape_cases(shapes),
        [
            case if isinstance(case, str) else DTYPE_NAMES[real_dtype(case)]
            for case in as_list(dtypes)
        ],
        formats,
        attrs or {},
        constants or {},
        as_list(target),
        registry,
    )
    _require_known("attr", request.attrs, [a.name for p in prototypes for a in p.attrs])
    _require_known("input", request.constants, [i.name for p in prototypes for i in p.inputs])
    views = [ListedOp(prototype, request) for prototype in prototypes]
    return render("oplist.json.j2", "_list.json", views, templates, file_name)


def _require_known(noun: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(noun, name, list(dict.fromkeys(known)))


@dataclass(frozen=True)
class _Request:
    shapes: list[str]
    dtypes: list[str]
    formats: str
    attrs: Mapping[str, object]
    constants: Mapping[str, object]
    targets: list[Target | str]
    registry: Registry


class ListedOp:
    def __init__(self, prototype: Prototype, request: _Request) -> None:
        self.prototype = prototype
        self.notes: list[str] = []
        self._request = request
        self._ports = prototype.inputs + prototype.outputs
        self._leading = len(prototype.inputs) or len(self._ports)
        """How many ports a dtype with no name speaks of."""
        self._refusals: list[str] = []
        try:
            self.entries = self._entries()
        except InvalidValueError as error:
            raise InvalidValueError(f"{prototype.op_type}: {error}") from None
        self.notes += (f"left out {refusal}" for refusal in self._refusals)

    def _entries(self) -> list[dict[str, Any]]:
        prototype, request = self.prototype, self._request
        if request.registry.get(prototype.op_type) != prototype:
            raise InvalidValueError("pass the registry that holds it, which has its shape rule")
        if prototype.subgraphs or not prototype.outputs:
            raise InvalidValueError("an op with subgraphs, or with no output, is no single op")
        maker = EntryMaker(prototype, request.registry, request.attrs, request.constants)
        shapes = {text: bind_shapes(text, prototype, maker.constants) for text in request.shapes}
        labels: dict[str, str] = {}
        for text, (dtypes, column) in product(shapes, self._columns(maker.constants).items()):
            try:
                labels.setdefault(maker.make(shapes[text], column), f"{dtypes} [{text}]")
            except NoEntry as refusal:
                self._refusals.append(self._about(f"{dtypes} [{text}]", str(refusal)))
        if maker.guessed_outputs:
            self.notes.append(
                maker.no_shape_for(maker.guessed_outputs, "that of the inputs is used")
            )
        if entries := self._checked([*map(json.loads, labels)], [*labels.values()]):
            return entries
        reason = next(iter(self._refusals), "an op list can hold none of its dtypes")
        raise InvalidValueError(f"no entry is valid: {reason}")

    def _columns(self, constants: Container[str]) -> dict[str, Column]:
        """The combinations to list, by what a note calls them."""
        named = by_port(self._request.formats, self.prototype)
        formats = {
            port.name: Format(as_format(word))
            for port in self._ports
            if (word := named.get(port.name) or (port.name not in constants and named.get("")))
        }
        columns = {}
        for text in self._request.dtypes or self._listed_dtypes():
            dtypes = {
                port: real_dtype(word) for port, word in by_port(text, self.prototype).items()
            }
            if (column := self._nearest_column(dtypes)) is None:
                self._refusals.append(f"{text}: no input lists that dtype")
                continue
            columns[text] = tuple(
                Cell(dtypes.get(port.name, cell.dtype), formats.get(port.name, cell.format))
                for port, cell in zip(self._ports, column, strict=True)
            )
        return columns

    def _listed_dtypes(self) -> list[str]:
        """Each declared combination, or else each dtype of the input that lists the most."""
        if declared := declared_columns(self.prototype):
            rows = ([cell.dtype for cell in column] for column in declared)
            return [self._spelled(row) for row in rows if _USABLE_DTYPES.issuperset(row)]
        columns = columns_of(self.prototype, self._request.registry, [], (), _USABLE_DTYPES)
        lists = (
            dict.fromkeys(column[at].dtype for column in columns) for at in range(self._leading)
        )
        return [DTYPE_NAMES[dtype] for dtype in max(lists, key=len) if dtype in _USABLE_DTYPES]

    def _spelled(self, row: Sequence[DataType]) -> str:
        """As in `float16;ids:int64`."""
        pairs = zip(self._ports, row, strict=True)
        others = (f"{port.name}:{DTYPE_NAMES[dtype]}" for port, dtype in pairs if dtype != row[0])
        return ";".join([DTYPE_NAMES[row[0]], *dict.fromkeys(others)])

    def _nearest_column(self, dtypes: Mapping[str, DataType]) -> Column | None:
        """The one with the named dtypes, and then with the unnamed one on most ports."""
        unnamed, registry = dtypes.get(""), self._request.registry

        def fit(column: Column) -> tuple[int, ...]:
            cells = zip(self._ports, column, strict=True)
            return (
                sum(cell.dtype == dtypes.get(port.name) for port, cell in cells),
                sum(cell.dtype == unnamed for cell in column[: self._leading]),
                sum(cell.dtype == unnamed for cell in column[self._leading :]),
                sum(cell.format == Format.FORMAT_ND for cell in column),
            )

        open_dtypes = [unnamed] if unnamed is not None else []
        best = max(columns_of(self.prototype, registry, [], open_dtypes, _USABLE_DTYPES), key=fit)
        return best if unnamed is None or fit(best)[1] else None

    def _about(self, case: str, message: str) -> str:
        """A note names the op already."""
        return f"{case}: {message.removeprefix(f'{self.prototype.op_type}: ')}"

    def _checked(self, entries: list[dict[str, Any]], labels: list[str]) -> list[dict[str, Any]]:
        report = check(entries, target=self._request.targets, registry=self._request.registry)
        refused = set()
        for found in report.diagnostics:
            if found.index is None or found.index in refused:
                continue
            if found.severity == "error":
                refused.add(found.index)
                self._refusals.append(self._about(labels[found.index], found.message))
            else:
                self.notes.append(self._about(f"{labels[found.index]} is doubtful", found.message))
        return [entry for index, entry in enumerate(entries) if index not in refused]
