"""From a declared kernel to the lists of its ports, as an OpDef holds them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple, TypeVar, get_args

from opwright._core import as_data_type, as_format, did_you_mean
from opwright._core.registry import promoted
from opwright._descs import REAL_DTYPES
from opwright._enums import DATA_TYPE_OF_NUMBER, FORMAT_OF_NUMBER, DataType, Format
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._prototype_parts import Kernel, KernelPort, PortKind
from opwright.custom_op._kernels import AiCpu, KernelDeclaration
from opwright.custom_op._markers import DTypes, DTypeVar, Mark

MAX_COMBINATIONS = 16_384
"""Of one kernel, after the annotations have been multiplied out."""

# CANN gives a port with such a mark the format ND, whatever its OpDef lists.
_ON_HOST = {Mark.VALUE_DEPEND, Mark.VALUE_REQUIRED, Mark.SCALAR, Mark.SCALAR_LIST}

_T = TypeVar("_T")
_Choice = dict[DTypeVar | int, DataType]
"""A dtype for each variable, and by position for each port that has its own."""


class DeclaredPort(NamedTuple):
    name: str
    is_output: bool
    kind: PortKind
    dtypes: DTypes | DTypeVar | None
    marks: frozenset[Mark]


def kernels_of(declared: object, ports: Sequence[DeclaredPort]) -> list[Kernel]:
    """One for each engine and family. Marks alone make a kernel whose dtypes are open."""
    if not isinstance(declared, list | tuple) or not all(
        isinstance(item, KernelDeclaration) for item in declared
    ):
        raise InvalidTypeError(f"expected a list of AiCore and AiCpu kernels, found {declared!r}")
    if not declared and any(port.marks for port in ports):
        specs = [KernelPort(marks=tuple(mark.value for mark in port.marks)) for port in ports]
        return [Kernel("AI Core", None, *_sides(specs, ports))]

    kernels: dict[tuple[str, str | None], Kernel] = {}
    for item in declared:
        try:
            sides = _sides(_Lists(item, ports).specs(), ports)
        except (InvalidTypeError, InvalidValueError) as error:
            raise type(error)(f"{item}: {error}") from None
        for family in item.families:
            if (item.engine, family) in kernels:
                raise InvalidValueError(
                    f"two {item.engine} kernels are for {family or 'every chip'}: join their lists"
                )
            settings = tuple(item.settings.items())
            kernels[item.engine, family] = Kernel(item.engine, family, *sides, settings)
    return [*kernels.values()]


def _sides(
    specs: Sequence[KernelPort], ports: Sequence[DeclaredPort]
) -> tuple[tuple[KernelPort, ...], tuple[KernelPort, ...]]:
    inputs = sum(not port.is_output for port in ports)
    return tuple(specs[:inputs]), tuple(specs[inputs:])


class _Lists:
    """Each dict has the positions of ports as its keys."""

    def __init__(self, kernel: KernelDeclaration, ports: Sequence[DeclaredPort]) -> None:
        self._kernel, self._ports = kernel, ports
        self._dtypes = self._by_position("dtypes", _dtype)
        self._formats = self._by_position("formats", _format)
        self._unknown_shape_formats = self._by_position("unknown_shape_formats", _format)
        self._marks = self._by_position("marks", _mark)
        self._kinds = self._by_position("kinds", _kind)

    def specs(self) -> list[KernelPort]:
        for at, dtypes in self._dtypes.items():
            port = self._ports[at]
            allowed = _annotated(port)
            if extra := [dtype for dtype in dtypes if allowed and dtype not in allowed]:
                raise InvalidValueError(
                    f"it lists {extra[0].name} for `{port.name}`, whose annotation does not"
                )
        lists = self._cpu_lists() if isinstance(self._kernel, AiCpu) else self._core_lists()
        return [
            spec._replace(
                kind=next((kind for kind in self._kinds.get(at, ()) if kind != port.kind), None),
                marks=tuple(mark.value for mark in port.marks.union(self._marks.get(at, ()))),
            )
            for at, (port, spec) in enumerate(zip(self._ports, lists, strict=True))
        ]

    def _by_position(self, keyword: str, read: Callable[[Any], _T]) -> dict[int, list[_T]]:
        found: dict[int, list[_T]] = {}
        for key, given in self._kernel.by_port.get(keyword, {}).items():
            items = given.replace(",", " ").split() if isinstance(given, str) else given
            items = items if isinstance(items, list | tuple) else [items]
            if not items:
                raise InvalidValueError(f"the list of {keyword} for `{key}` is empty")
            values = [] if given is None and keyword == "dtypes" else [*map(read, items)]
            for at in self._positions(key):
                if found.setdefault(at, values) != values:
                    raise InvalidValueError(f"{keyword} has `{self._ports[at].name}` twice")
        return found

    def _positions(self, key: str) -> Iterator[int]:
        """With an arrow, inputs stand before it and outputs after it."""
        before, arrow, after = key.partition("->")
        for names, side in ((before, False if arrow else None), (after, True)):
            ports = {
                at: it.name for at, it in enumerate(self._ports) if side in (None, it.is_output)
            }
            for name in names.replace(",", " ").split():
                if name not in ports.values():
                    noun = {None: "port", False: "input", True: "output"}[side]
                    advice = did_you_mean(name, ports.values())
                    advice = advice or f"they are {', '.join(ports.values()) or 'none'}"
                    raise InvalidValueError(f"no {noun} is named `{name}`: {advice}")
                yield from (at for at, known in ports.items() if known == name)

    def _cpu_lists(self) -> Iterator[KernelPort]:
        shared = {self._ports[at].dtypes: dtypes for at, dtypes in self._dtypes.items()}
        for at, port in enumerate(self._ports):
            of_variable = shared.get(port.dtypes) if isinstance(port.dtypes, DTypeVar) else None
            yield KernelPort(tuple(self._dtypes.get(at, of_variable or _annotated(port))))

    def _core_lists(self) -> Iterator[KernelPort]:
        combinations = [*self._combinations(self._length())]
        if not combinations:
            raise InvalidValueError("its dtypes have no promotion")
        for at in range(len(self._ports)):
            if self._dtypes.get(at) == []:
                yield KernelPort()
                continue
            fixed = self._formats.get(at, [Format.FORMAT_ND])
            if _ON_HOST & self._ports[at].marks.union(self._marks.get(at, ())):
                fixed = [Format.FORMAT_ND]
            dynamic = self._unknown_shape_formats.get(at, fixed)
            yield KernelPort(
                tuple(choice[at] for _, choice in combinations),
                tuple(fixed[index % len(fixed)] for index, _ in combinations),
                tuple(dynamic[index % len(dynamic)] for index, _ in combinations),
            )

    def _length(self) -> int:
        """That of every list that has more than one item."""
        lengths: dict[int, str] = {}
        for lists in (self._dtypes, self._formats, self._unknown_shape_formats):
            for at, items in lists.items():
                if len(items) > 1:
                    noun = "dtypes" if lists is self._dtypes else "formats"
                    lengths.setdefault(len(items), f"{noun} for `{self._ports[at].name}`")
        if len(lengths) > 1:
            first, second, *_ = (f"{length} {what}" for length, what in lengths.items())
            raise InvalidValueError(
                f"it has {first} but {second}: position i across all lists is one combination, "
                "so repeat items to line them up"
            )
        return next(iter(lengths), 1)

    def _combinations(self, length: int) -> Iterator[tuple[int, _Choice]]:
        """Each with its position in the lists that were given."""
        given: dict[DTypeVar | int, list[DataType]] = {}
        for at, dtypes in self._dtypes.items():
            if dtypes:
                given[at] = dtypes
                if isinstance(variable := self._ports[at].dtypes, DTypeVar):
                    given.setdefault(variable, dtypes)
        unsaid = {at: port for at, port in enumerate(self._ports) if at not in self._dtypes}
        free = dict(pair for at in unsaid for pair in self._free(at, unsaid[at].dtypes, given))
        if length * math.prod(map(len, free.values())) > MAX_COMBINATIONS:
            raise InvalidValueError(
                f"its annotations make more than {MAX_COMBINATIONS:,} combinations: "
                "list those that it has in `dtypes`"
            )
        for index, picked in product(range(length), product(*free.values())):
            choice = {key: dtypes[index % len(dtypes)] for key, dtypes in given.items()}
            choice.update(zip(free, picked, strict=True))
            for at, port in unsaid.items():
                if isinstance(port.dtypes, DTypeVar):
                    if (dtype := _value_of(port.dtypes, choice)) is None:
                        break
                    choice[at] = dtype
            else:
                yield index, choice

    def _free(
        self, at: int, marker: DTypes | DTypeVar | None, given: dict[DTypeVar | int, list[DataType]]
    ) -> Iterator[tuple[DTypeVar | int, Sequence[DataType]]]:
        """What remains to be chosen before the port at `at` has a dtype."""
        port = self._ports[at]
        if isinstance(marker, DTypeVar) and marker in given:
            return
        if isinstance(marker, DTypeVar) and marker.operands:
            for operand in marker.operands:
                yield from self._free(at, operand, given)
        elif isinstance(marker, DTypeVar) and marker.dtypes != REAL_DTYPES:
            yield marker, marker.dtypes
        # An output's dtype follows from the inputs', and a plain list does not say how.
        elif isinstance(marker, DTypes) and not (port.is_output and marker.members[1:]):
            yield at, marker.members
        else:
            raise InvalidValueError(
                f"it does not say which dtype `{port.name}` has: "
                "add it to `dtypes`, or annotate it with a DTypeVar that lists some"
            )


def _value_of(variable: DTypeVar, choice: _Choice) -> DataType | None:
    if variable in choice:
        return choice[variable]
    operands = (_value_of(operand, choice) for operand in variable.operands)
    return reduce(lambda a, b: None if a is None or b is None else promoted(a, b), operands)


def _annotated(port: DeclaredPort) -> tuple[DataType, ...]:
    """Empty where the annotation sets no limit."""
    if isinstance(port.dtypes, DTypeVar):
        return () if port.dtypes.dtypes == REAL_DTYPES else port.dtypes.dtypes
    return port.dtypes.members if port.dtypes else ()


def _dtype(given: Any) -> DataType:
    dtype = DATA_TYPE_OF_NUMBER.get(as_data_type(given))
    if dtype is None or dtype.name == "DT_MAX":
        raise InvalidValueError(f"no tensor has the dtype {given!r}")
    return dtype


def _format(given: Any) -> Format:
    known = FORMAT_OF_NUMBER.get(as_format(given))
    if known is None:
        raise InvalidValueError(f"no tensor has the format {given!r}")
    return known


def _mark(given: object) -> Mark:
    if not isinstance(given, Mark):
        raise InvalidTypeError(f"expected a Mark such as Mark.AUTO_CONTIGUOUS, found {given!r}")
    return given


def _kind(given: Any) -> Any:
    if given not in get_args(PortKind):
        raise InvalidValueError(f'expected "required", "optional" or "dynamic", found {given!r}')
    return given
