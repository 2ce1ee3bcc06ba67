"""The combinations of dtype and format that an OpDef or an msopgen file must list for an op."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple, TypeAlias

import opwright._core as _core
from opwright._core import TensorDesc
from opwright._core.registry import promoted
from opwright._descs import REAL_DTYPES
from opwright._enums import DataType, Format
from opwright._errors import Error, InvalidValueError
from opwright._prototype_parts import Kernel, Port, Symbol
from opwright._registry import Prototype, Registry
from opwright.codegen._dtypes import in_words, is_open
from opwright.codegen._notes import in_backticks

MAX_COLUMNS = 512
"""Past this, each dtype is listed, but not each combination."""
DEFAULT_DTYPES = (DataType.DT_FLOAT16, DataType.DT_FLOAT)

_FLOATS = {DataType.DT_FLOAT16, DataType.DT_FLOAT, DataType.DT_BF16}
_PROBED_RANKS = (2, 4, 1, 3)

_Variable: TypeAlias = str | tuple[DataType, ...]
"""What ports share if they share a dtype: the name of a symbol, or their list."""
_UNLISTED: _Variable = ()
_Choice: TypeAlias = dict[_Variable, DataType]


class Cell(NamedTuple):
    dtype: DataType
    format: Format


Column: TypeAlias = tuple[Cell, ...]
"""One combination: a cell for each input, and then for each output."""


class ListedPort(NamedTuple):
    """A port with its row across the columns, as a form spells them."""

    name: str
    kind: str
    dtypes: list[str]
    formats: list[str]
    unknown_shape_formats: Sequence[str] = ()
    marks: Sequence[str] = ()


def declared_kernels(prototype: Prototype) -> list[Kernel]:
    """Leaves out that of an msopgen file, if a declaration with other dtypes has replaced it."""

    def is_outdated(kernel: Kernel) -> bool:
        is_of_msopgen = (kernel.engine, kernel.family, kernel.settings) == ("AI Core", None, ())
        pairs = zip(prototype.inputs + prototype.outputs, kernel.ports, strict=True)
        return is_of_msopgen and any(
            own.dtypes and not is_open(port.dtypes) and {*own.dtypes} != {*(port.dtypes or ())}
            for port, own in pairs
        )

    return [kernel for kernel in prototype.kernels if not is_outdated(kernel)]


def lists_every_port(kernel: Kernel) -> bool:
    lengths = {len(row) for port in kernel.ports for row in (port.dtypes, port.formats)}
    return len(lengths) <= 1 and 0 not in lengths


def declared_columns(prototype: Prototype) -> list[Column]:
    """Those of its AI Core kernels together. One that an earlier kernel has is not repeated."""
    columns: list[Column] = []
    for kernel in declared_kernels(prototype):
        if kernel.engine == "AI Core" and lists_every_port(kernel):
            known = set(columns)
            rows = (map(Cell, port.dtypes, port.formats) for port in kernel.ports)
            columns += (column for column in zip(*rows, strict=True) if column not in known)
    return columns


def columns_of(
    prototype: Prototype,
    registry: Registry,
    notes: list[str],
    open_dtypes: Sequence[DataType] = (),
    usable: Iterable[DataType] = REAL_DTYPES,
) -> list[Column]:
    """The declared columns, or else columns in ND that keep to `usable` dtypes where a port can.

    Ports that list no dtypes get `open_dtypes`.
    """
    return declared_columns(prototype) or _Derivation(prototype, notes).columns(
        registry, tuple(dict.fromkeys(open_dtypes)), set(usable)
    )


class _Derivation:
    def __init__(self, prototype: Prototype, notes: list[str]) -> None:
        self._prototype = prototype
        self._notes = notes
        self._ports = prototype.inputs + prototype.outputs
        self._symbols = {symbol.name: symbol for symbol in reversed(prototype.symbols)}
        self._promotions = promotions_in_order(self._symbols)
        self._variables = [self._variable_of(port) for port in self._ports]
        # Unless the shape rule knows better, an output with no list is like the first input.
        positions = range(len(prototype.inputs), len(self._ports))
        self._open_outputs = [at for at in positions if self._variables[at] == _UNLISTED]
        for position in self._open_outputs:
            self._variables[position] = self._variables[0]

    def columns(
        self, registry: Registry, open_dtypes: tuple[DataType, ...], usable: set[DataType]
    ) -> list[Column]:
        free = dict.fromkeys(self._variables)
        for symbol in reversed(self._promotions):
            if symbol.name in free:
                del free[symbol.name]
                free.update(dict.fromkeys(symbol.operands))

        domains: dict[_Variable, Sequence[DataType]] = {}
        for variable in free:
            listed = self._listed(variable)
            dtypes = (open_dtypes or DEFAULT_DTYPES) if is_open(listed) else listed
            domains[variable] = [dtype for dtype in dtypes if dtype in usable] or dtypes

        choices = self._choices(self._factors(domains))
        rows = [row for row in map(self._row, choices) if row is not None]
        if not rows:
            raise InvalidValueError(f"{self._prototype.op_type}: its dtypes have no promotion")
        if self._open_outputs and registry.get(self._prototype.op_type) == self._prototype:
            rows = [self._with_inferred_outputs(row, registry) for row in rows]
        if not open_dtypes:
            self._note_open_ports(free)
        return [
            tuple(Cell(dtype, Format.FORMAT_ND) for dtype in row) for row in dict.fromkeys(rows)
        ]

    def _variable_of(self, port: Port) -> _Variable:
        symbol = self._symbols.get(port.symbol or "")
        if symbol and self._has_a_source(symbol):
            return symbol.name
        if is_open(port.dtypes):
            return _UNLISTED
        twins = (other.symbol for other in self._prototype.inputs if other.dtypes == port.dtypes)
        return next(filter(None, twins), port.dtypes or _UNLISTED)

    def _has_a_source(self, symbol: Symbol) -> bool:
        """A symbol that only outputs name says no more than a plain list."""
        if symbol.kind == "promote":
            return symbol in self._promotions
        named = (port.symbol for port in self._prototype.inputs)
        attrs = (attr.name for attr in self._prototype.attrs)
        return symbol.kind == "ordered" or symbol.name in (*named, *attrs)

    def _listed(self, variable: _Variable) -> Sequence[DataType]:
        return self._symbols[variable].dtypes if isinstance(variable, str) else variable

    def _factors(self, domains: dict[_Variable, Sequence[DataType]]) -> list[list[_Choice]]:
        """Sets of choices that are independent of each other."""
        factors: list[list[_Choice]] = []
        ordered = [v for v in domains if isinstance(v, str) and self._symbols[v].kind == "ordered"]
        if len({len(self._listed(variable)) for variable in ordered}) == 1:
            positions = zip(*map(self._listed, ordered), strict=True)
            factors.append([dict(zip(ordered, dtypes, strict=True)) for dtypes in positions])
            domains = {key: dtypes for key, dtypes in domains.items() if key not in ordered}

        varying = [variable for variable, dtypes in domains.items() if len(dtypes) > 1]
        if len(varying) > 1 and any(isinstance(v, tuple) and v for v in varying):
            self._notes.append(
                "the combinations are a guess: the ports' lists do not say which dtypes go together"
            )
        # Lists with floats describe data, whose dtypes go hand in hand, unlike those of indices.
        data = [v for v in varying if isinstance(v, tuple) and _FLOATS & set(domains[v])]
        factors += [_aligned({variable: domains[variable] for variable in data})] if data else []
        others = (variable for variable in domains if variable not in data)
        return factors + [[{variable: dtype} for dtype in domains[variable]] for variable in others]

    def _choices(self, factors: Sequence[Sequence[_Choice]]) -> Iterator[_Choice]:
        picks: Iterable[Sequence[_Choice]] = product(*factors)
        if math.prod(map(len, factors)) > MAX_COLUMNS:
            self._notes.append(f"of more than {MAX_COLUMNS} combinations, only a few are listed")
            longest = max(map(len, factors))
            picks = ([factor[i % len(factor)] for factor in factors] for i in range(longest))
        return ({key: dtype for part in pick for key, dtype in part.items()} for pick in picks)

    def _row(self, choice: _Choice) -> tuple[DataType, ...] | None:
        """A dtype for each port, or `None` if there is no promotion for this choice."""
        for symbol in self._promotions:
            operands = [choice.get(operand) for operand in symbol.operands]
            result = operands[0]
            for operand in operands[1:]:
                result = None if result is None or operand is None else promoted(result, operand)
            if result is not None:
                choice[symbol.name] = result
        if not choice.keys() >= set(self._variables):
            return None
        return tuple(choice[variable] for variable in self._variables)

    def _with_inferred_outputs(
        self, row: tuple[DataType, ...], registry: Registry
    ) -> tuple[DataType, ...]:
        """Asks the shape rule for the dtypes of the outputs that list none."""
        count = len(self._prototype.inputs)
        for rank in _PROBED_RANKS:
            inputs = [TensorDesc([1] * rank, dtype, "ND") for dtype in row[:count]]
            with suppress(Error):
                descs = inputs + _core.infer(self._prototype.op_type, inputs, {}, registry)
                if len(descs) == len(row):
                    return tuple(
                        DataType(desc.data_type)
                        if at in self._open_outputs and desc.data_type in REAL_DTYPES
                        else row[at]
                        for at, desc in enumerate(descs)
                    )
        return row

    def _note_open_ports(self, free: Iterable[_Variable]) -> None:
        unlisted = {variable for variable in free if is_open(self._listed(variable))}
        pairs = zip(self._prototype.inputs or self._ports, self._variables, strict=False)
        if names := [port.name for port, variable in pairs if variable in unlisted]:
            self._notes.append(
                f"no dtypes are listed for {in_backticks(names)}, "
                f"so {in_words(DEFAULT_DTYPES)} are assumed: choose them with --dtype"
            )


def _aligned(domains: dict[_Variable, Sequence[DataType]]) -> list[_Choice]:
    """Each takes the same dtype, where it can."""
    common = set(REAL_DTYPES).intersection(*domains.values())

    def nearest(wanted: DataType, dtypes: Sequence[DataType]) -> DataType:
        """float32 stands in for a float. Otherwise the odd ones pair up, as int8 and int32 do."""
        floats = [DataType.DT_FLOAT] if wanted in _FLOATS else []
        odd_ones = [dtype for dtype in dtypes if dtype not in common]
        return next(dtype for dtype in [wanted, *floats, *odd_ones, *dtypes] if dtype in dtypes)

    return [
        {variable: nearest(wanted, dtypes) for variable, dtypes in domains.items()}
        for wanted in dict.fromkeys(dtype for dtypes in domains.values() for dtype in dtypes)
    ]


def promotions_in_order(symbols: Mapping[str, Symbol]) -> list[Symbol]:
    """Each comes after its operands. One that can never be worked out is not among them."""
    known = {name for name, symbol in symbols.items() if symbol.kind != "promote"}
    ordered: list[Symbol] = []
    while ready := [
        symbol
        for name, symbol in symbols.items()
        if name not in known and symbol.operands and known.issuperset(symbol.operands)
    ]:
        ordered += ready
        known.update(symbol.name for symbol in ready)
    return ordered
