"""Concrete inputs for an op, with what its shape rule says to them.

They verify a traced program, and become test cases. Few random inputs pass a rule's checks, so one
that reaches new lines of the rule is kept and varied. The same op always gives the same samples.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from random import Random
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

import opwright._core as _core
from opwright._descs import DTYPE_NAMES, UNKNOWN_RANK
from opwright._enums import DataType
from opwright._errors import DiagnosedError
from opwright._prototype_parts import Attr, Port
from opwright._registry import Prototype, Registry

SAMPLE_COUNT = 1_000
MAX_RANK = 25
"""Of GE's shapes."""
_MAX_KEYS = 8
_MAX_LINES = 20_000
_MAX_ELEMENTS = 8
_MAX_HINT = 4_096
_SIZES = (1, 1, 2, 2, 3, 4, 4, 5, 6, 8, 8, 12, 16, 32)
_INTS = (-3, -2, -1, -1, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4)
_FLOATS = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, -1.0)
_DTYPES = (DataType.DT_FLOAT16, DataType.DT_FLOAT, DataType.DT_INT32, DataType.DT_INT64)

Shape = tuple[int, ...]


class Operand(NamedTuple):
    shape: Shape
    dtype: DataType
    value: tuple[float, ...] | None = None


class Sample(NamedTuple):
    inputs: tuple[tuple[Operand, ...], ...]
    """The members of each port."""
    attrs: tuple[Any, ...]
    """With tuples for lists."""

    @property
    def operands(self) -> list[Operand]:
        return [operand for members in self.inputs for operand in members]

    def changed(self, change: Callable[[Operand], Operand]) -> Sample:
        return self._replace(inputs=tuple(tuple(map(change, port)) for port in self.inputs))

    def described(self, prototype: Prototype) -> str:
        inputs = (
            f"{port.name}={DTYPE_NAMES[operand.dtype]}{list(operand.shape)}".replace(" ", "")
            for port, members in zip(prototype.inputs, self.inputs, strict=True)
            for operand in members
        )
        attrs = zip(prototype.attrs, self.attrs, strict=True)
        return ", ".join(
            [
                *inputs,
                *(f"{attr.name}={with_lists(value)}".replace(" ", "") for attr, value in attrs),
            ]
        )


class Answer(NamedTuple):
    shapes: tuple[Shape, ...] | None
    """Of the outputs, with members inline. `None` for a refusal."""
    dtypes: tuple[int, ...] = ()
    path: Hashable = None
    """Equal for samples that take one way through the rule."""

    @property
    def is_known(self) -> bool:
        """Whether the rule took the sample, and knows some shape."""
        return any(shape != UNKNOWN_RANK for shape in self.shapes or ())


class _Endless(BaseException):
    """It passes the handlers that turn a rule's exceptions into refusals."""


class Sampler:
    """`rows` are combinations of the ports' dtypes. The inputs in `valued` may be constants."""

    def __init__(
        self,
        prototype: Prototype,
        registry: Registry,
        rows: Sequence[Sequence[DataType]],
        valued: Container[int],
        rule: Callable[..., Any] | None,
    ) -> None:
        self._prototype, self._registry = prototype, registry
        self._rows, self._valued = rows, valued
        self._file = rule and rule.__code__.co_filename
        self.random = Random(0)
        self.furthest_failure: str | None = None
        """Of the sample that ran the most lines of the rule, and of those the latest."""
        self._reach = (0, 0)
        hints = [*_hints(rule.__code__, rule.__globals__, set())] if rule else []
        ints = sorted({hint for hint in hints if type(hint) is int and abs(hint) <= _MAX_HINT})
        self._sizes = [*_SIZES, 0, *(size * n for size in ints if size > 4 for n in (1, 1, 2))]
        self._choices: dict[str, Sequence[Any]] = {
            "int": [*_INTS, *ints, *(number + 1 for number in ints if number > 4)],
            "float": _FLOATS,
            "bool": (False, True),
            "string": sorted({h for h in hints if type(h) is str and re.fullmatch(r"\w+", h)})
            or [""],
            "data_type": [*_DTYPES, *sorted({dtype for row in rows for dtype in row})],
        }

    def explore(self) -> dict[Sample, Answer]:
        answers: dict[Sample, Answer] = {}
        paths: dict[Hashable, Sample] = {}
        accepted: list[Sample] = []
        for number, sample in enumerate(self._candidates(paths, accepted)):
            if number >= SAMPLE_COUNT * (1 if accepted else 10):
                break
            if sample not in answers and (answer := self.ask(sample)):
                answers[sample] = answer
                paths[answer.path] = sample
                accepted += [sample] * answer.is_known
        return answers

    def plain(self, row: Sequence[DataType], shape: Shape) -> Sample:
        """What a person would try first."""
        counts = {"required": 1, "optional": 0, "dynamic": 2}
        inputs = (
            (self._operand(at, shape, row[at]),) * counts[port.kind]
            for at, port in enumerate(self._prototype.inputs)
        )
        return Sample(tuple(inputs), tuple(self._attr(attr, 1) for attr in self._prototype.attrs))

    def plainest(self, keyed: Iterable[tuple[Hashable, Sample]]) -> list[Sample]:
        """For each of a few keys, the sample that a person would find least odd."""
        found: dict[Hashable, Sample] = {}
        for key, sample in sorted(keyed, key=lambda pair: self._oddness(pair[1])):
            found.setdefault(key, sample)
        return [*found.values()][:_MAX_KEYS]

    def _oddness(self, sample: Sample) -> int:
        oddness = 0
        for attr, value in zip(self._prototype.attrs, sample.attrs, strict=True):
            items = value if isinstance(value, tuple) else (value,)
            if attr.required or value != _stored(attr.default):
                oddness += 1 + (not items) + sum(type(it) is int and it <= 0 for it in items)
        for shape, _, value in sample.operands:
            oddness += 9 * shape.count(0) + sum(number <= 0 for number in value or ())
            oddness += shape.count(1) + 2 * (len(shape) < 2) if value is None else 0
        return oddness

    def ask(self, sample: Sample) -> Answer | None:
        """`None` if the sample is of no use."""
        for at, members in enumerate(sample.inputs):
            # GE cannot tell an empty tensor from an empty constant.
            if at in self._valued and any(it.value is None and 0 in it.shape for it in members):
                return None
        ports = zip(self._prototype.inputs, sample.inputs, strict=True)
        inputs = [_arguments(port, members) for port, members in ports]
        names = (attr.name for attr in self._prototype.attrs)
        attrs = dict(zip(names, map(with_lists, sample.attrs), strict=True))
        with suppress(_Endless), self._watching() as lines:
            try:
                descs = _core.infer(self._prototype.op_type, inputs, attrs, self._registry)
            except DiagnosedError as error:
                # What the prototype refuses, such as a dtype, is not InferShape's to refuse.
                if self._file and error.diagnostics[0].rule != "rule-failed":
                    return None
                if (reach := (len(set(lines)), max(lines, default=0))) > self._reach:
                    self._reach, self.furthest_failure = reach, error.diagnostics[0].message
                return Answer(None, (), frozenset(lines) or re.sub(r"[^a-z]", "", str(error)))
            shapes = tuple(desc.shape for desc in descs)
            if max(map(len, shapes), default=0) <= MAX_RANK:
                path = frozenset(lines) or len(shapes), shapes[:1] == (UNKNOWN_RANK,)
                return Answer(shapes, tuple(desc.data_type for desc in descs), path)
        return None

    @contextmanager
    def _watching(self) -> Iterator[list[int]]:
        """The lines that run in the rule's file. A loop may never end on an odd sample."""
        lines: list[int] = []

        def watch(frame: FrameType, event: str, _: object) -> Any:
            if frame.f_code.co_filename != self._file:
                return None
            if event == "line":
                lines.append(frame.f_lineno)
                if len(lines) > _MAX_LINES:
                    raise _Endless
            return watch

        previous = sys.gettrace()
        sys.settrace(watch if self._file else previous)
        try:
            yield lines
        finally:
            sys.settrace(previous)

    def _candidates(
        self, paths: Mapping[Hashable, Sample], accepted: Sequence[Sample]
    ) -> Iterator[Sample]:
        for shape in ((8, 16), (2, 4, 8), (2, 16, 8, 8), (16,)):
            yield from (self.plain(row, shape) for row in self._rows[:8])
        while True:
            # The newest paths lead furthest into the rule.
            known = [*paths.values()]
            if parents := self.random.choice([known, known[-2:], accepted, ()]):
                sample = self.random.choice(parents)
            else:
                shape = tuple(self._some("size", 5))
                sample = self.plain(self.random.choice(self._rows), shape)
            for _ in range(self.random.choice((1, 1, 2, 3))):
                sample = self._varied(sample)
            yield sample

    def _varied(self, sample: Sample) -> Sample:
        inputs, attrs = [*sample.inputs], [*sample.attrs]
        at = self.random.randrange(len(inputs) + len(attrs) + 1) - len(inputs)
        if at < 0:
            inputs[at] = self._members(at + len(inputs), sample)
        elif at < len(attrs):
            attrs[at] = self._attr(self._prototype.attrs[at], 0.1)
        elif self.random.random() < 0.5:
            # Equal dims change together, since the rule may need them to be equal.
            old, new = self._dim_of(sample), self.random.choice(self._sizes)

            def resized(it: Operand) -> Operand:
                dims = (new if dim == old and it.value is None else dim for dim in it.shape)
                return it._replace(shape=tuple(dims))

            return sample.changed(resized)
        else:
            row = self.random.choice(self._rows)
            inputs = [
                tuple(self._operand(at, it.shape, row[at]) for it in port)
                for at, port in enumerate(inputs)
            ]
        return Sample(tuple(inputs), tuple(attrs))

    def _members(self, at: int, sample: Sample) -> tuple[Operand, ...]:
        members, kind = [*sample.inputs[at]], self._prototype.inputs[at].kind
        if members and kind != "required" and self.random.random() < 0.25:
            return tuple(members[:-1] if kind == "optional" or len(members) > 1 else members * 3)
        if not members:
            given = [(i, port[0].dtype) for i, port in enumerate(sample.inputs) if port]
            row = max(self._rows, key=lambda row: sum(row[i] == dtype for i, dtype in given))
            members = [Operand((), row[at])]
        member = self.random.randrange(len(members))
        shape = self._shape_near(members[member].shape, sample)
        members[member] = self._operand(at, shape, members[member].dtype)
        return tuple(members)

    def _shape_near(self, own: Shape, sample: Sample) -> Shape:
        other = self.random.choice(sample.operands or [Operand((), _DTYPES[0])]).shape
        dim = (
            self._dim_of(sample) if self.random.random() < 0.5 else self.random.choice(self._sizes)
        )
        at = self.random.randrange(len(own) + 1)
        replaced, inserted = (*own[:at], dim, *own[at + 1 :]), (*own[:at], dim, *own[at:])
        shapes = [
            replaced,
            replaced,
            inserted,
            own[:at] + own[at + 1 :],
            other,
            other[at:],
            other[:at],
            (dim,),
        ]
        return self.random.choice(shapes)[:6]

    def _dim_of(self, sample: Sample) -> int:
        return self.random.choice([dim for it in sample.operands for dim in it.shape] or [1])

    def _operand(self, at: int, shape: Shape, dtype: DataType) -> Operand:
        if at not in self._valued or self.random.random() < 0.1:
            return Operand(shape, dtype)
        kind = "float" if dtype == DataType.DT_FLOAT else self.random.choice(("int", "size"))
        if (
            len(shape) > 2
            or not 0 < math.prod(shape) <= _MAX_ELEMENTS
            or self.random.random() < 0.5
        ):
            shape = (self.random.choice((0, 1, 1, 2, 2, 3, 3, 4)),)
        items = (self._one(kind) for _ in range(math.prod(shape)))
        if kind != "float":
            limits = np.iinfo(DTYPE_NAMES[dtype])
            items = (min(max(item, int(limits.min)), int(limits.max)) for item in items)
        return Operand(shape, dtype, tuple(items))

    def _attr(self, attr: Attr, keeps_default: float) -> Any:
        if not attr.required and self.random.random() < keeps_default:
            return _stored(attr.default)
        if attr.type == "int" and "type" in attr.name:
            return int(self._one("data_type"))
        return self._one(attr.type)

    def _one(self, kind: str) -> Any:
        if kind.startswith("list_"):
            item = kind.removeprefix("list_")
            return tuple(
                self._some(self.random.choice(("size", item)) if item == "int" else item, 4)
            )
        return self.random.choice(self._sizes if kind == "size" else self._choices[kind])

    def _some(self, kind: str, most: int) -> list[Any]:
        count = self.random.randint(0, most)
        if kind == "int" and self.random.random() < 0.3:
            return self.random.sample(range(count), count)
        return [self._one(kind) for _ in range(count)]


def _hints(code: CodeType, names: Mapping[str, Any], seen: set[CodeType]) -> Iterator[object]:
    """The constants of a function, of the globals that it names, and of its helpers."""
    seen.add(code)
    pending = [*code.co_consts, *(names.get(name) for name in code.co_names)]
    for _ in range(_MAX_HINT):
        if not pending:
            return
        found = pending.pop()
        inner = found if isinstance(found, CodeType) else getattr(found, "__code__", None)
        if isinstance(found, tuple | list | dict | set | frozenset):
            pending += found
        elif not isinstance(inner, CodeType):
            yield found
        elif inner not in seen and inner.co_filename == code.co_filename:
            yield from _hints(inner, names, seen)


def _stored(value: Any) -> Any:
    """As GE holds it."""
    if isinstance(value, list | tuple):
        return tuple(map(_stored, value))
    with np.errstate(over="ignore"):
        return float(np.float32(value)) if isinstance(value, float) else value


def with_lists(value: Any) -> Any:
    return [*map(with_lists, value)] if isinstance(value, tuple) else value


def _arguments(port: Port, members: Sequence[Operand]) -> object:
    found = [
        _core.TensorDesc(it.shape, it.dtype, "ND")
        if it.value is None
        else np.array(it.value, DTYPE_NAMES[it.dtype]).reshape(it.shape)
        for it in members
    ]
    return found if port.kind == "dynamic" else next(iter(found), None)
