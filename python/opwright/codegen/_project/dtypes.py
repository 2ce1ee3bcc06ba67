"""An op's InferDataType: for each output, the first expression that agrees with every sample."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce

from opwright._enums import DataType
from opwright._registry import Prototype
from opwright.codegen._project.samples import Answer, Sample
from opwright.codegen._project.shapes import arguments
from opwright.codegen._trace import values
from opwright.codegen._trace.dtypes import MEMBER, output_dtypes
from opwright.codegen._trace.primitives import Undecided
from opwright.codegen._trace.program import (
    BOOL,
    DTYPE,
    STR,
    Block,
    Const,
    Expr,
    If,
    Parameter,
    Program,
    Refuse,
    Return,
    Untraceable,
)
from opwright.codegen._trace.rule import parameters_of
from opwright.codegen._trace.running import Machine, Refused
from opwright.codegen._trace.scope import Variables

Row = Sequence[DataType]
_MAX_TABLE = 64


class DTypeRules:
    """`rows` are the OpDef's combinations. `counts` tells how many members each output has."""

    def __init__(
        self,
        prototype: Prototype,
        rows: Sequence[Row],
        answers: Mapping[Sample, Answer],
        counts: Callable[[Sample, Answer], list[int] | None],
    ) -> None:
        self._prototype, self._rows = prototype, rows
        self.parameters = parameters_of(prototype, Variables())
        self._cases = [
            (sample, answer, found)
            for sample, answer in answers.items()
            if answer.is_known and (found := counts(sample, answer)) is not None
        ]

    def choose(self, program: Program | None, rows_are_given: bool) -> list[Expr]:
        """Raises `Untraceable`. Where nothing was declared, `rows` are a guess."""
        outputs = self._prototype.outputs
        traced = output_dtypes(program, len(outputs)) if program else [None] * len(outputs)
        chosen = []
        for at, port in enumerate(outputs):
            candidates = [traced[at], *self._declared(at, rows_are_given)]
            if self._cases and program is None:
                candidates += self._usual(at)
            found = next((it for it in candidates if it and self._agrees(it, at)), None)
            if found is None and program:
                raise Untraceable(
                    f"the dtype of `{port.name}` does not follow from dtypes and attrs"
                )
            if found is None:
                raise Untraceable(f"nothing says how the dtype of `{port.name}` is chosen")
            chosen.append(found)
        return chosen

    def _of_input(self, at: int, member: Expr = values.ZERO) -> Expr:
        given: Expr = self.parameters[at].variable
        if self._prototype.inputs[at].kind == "dynamic":
            given = values.item_at(given, member)
        return values.call("dtype", DTYPE, given)

    def _inputs(self) -> list[int]:
        return [at for at, port in enumerate(self._prototype.inputs) if port.kind != "optional"]

    def _dtype_attrs(self) -> dict[str, Expr]:
        given: list[Parameter] = self.parameters[len(self._prototype.inputs) :]
        return {
            attr.name: values.as_dtype(parameter.variable)
            for attr, parameter in zip(self._prototype.attrs, given, strict=True)
            if attr.type == "data_type" or (attr.type == "int" and "type" in attr.name)
        }

    def _declared(self, at: int, rows_are_given: bool) -> Iterator[Expr]:
        inputs, port = self._prototype.inputs, self._prototype.outputs[at]
        kinds = {symbol.name: symbol.kind for symbol in self._prototype.symbols}
        member = (
            MEMBER
            if kinds.get(port.symbol or "") == "list" and port.kind == "dynamic"
            else values.ZERO
        )
        if port.symbol:
            yield from (
                self._of_input(i, member) for i in self._inputs() if inputs[i].symbol == port.symbol
            )
            yield from (it for name, it in self._dtype_attrs().items() if name == port.symbol)
        column = [row[len(inputs) + at] for row in self._rows]
        if len(port.dtypes or ()) == 1 or (rows_are_given and len(set(column)) == 1):
            yield Const(column[0], DTYPE)
        if not rows_are_given and (self._dtype_attrs() or not port.dtypes):
            return
        for i in self._inputs():
            is_tied = rows_are_given or inputs[i].dtypes == port.dtypes
            if is_tied and column == [row[i] for row in self._rows]:
                yield self._of_input(i, member)
        if rows_are_given or kinds.get(port.symbol or "") in ("ordered", "promote"):
            yield from self._table(column)

    def _table(self, column: Sequence[DataType]) -> Iterator[Expr]:
        """A look-up by the dtypes of the inputs, if they decide."""
        keys = [tuple(row[i] for i in self._inputs()) for row in self._rows]
        table = dict(zip(keys, column, strict=True))
        if not keys[0] or len(table) > _MAX_TABLE or [table[key] for key in keys] != column:
            return
        cases = []
        for key, dtype in table.items():
            pairs = zip(self._inputs(), key, strict=True)
            tests: Iterator[Expr] = (
                values.call("==", BOOL, self._of_input(i), Const(it, DTYPE)) for i, it in pairs
            )
            cases.append(If(reduce(values.both, tests), (Return((Const(dtype, DTYPE),)),)))
        yield Block((*cases, Refuse((Const("no kernel takes these dtypes", STR),))), DTYPE)

    def _usual(self, at: int) -> Iterator[Expr]:
        """For a rule that can be run but not traced."""
        is_dynamic = self._prototype.outputs[at].kind == "dynamic"
        for i in self._inputs():
            yield self._of_input(i, MEMBER if is_dynamic else values.ZERO)
            yield self._of_input(i)
        yield from self._dtype_attrs().values()
        _, answer, counts = self._cases[0]
        if counts[at] and (dtype := answer.dtypes[sum(counts[:at])]) != DataType.DT_UNDEFINED:
            yield Const(DataType(dtype), DTYPE)

    def _agrees(self, candidate: Expr, at: int) -> bool:
        for sample, answer, counts in self._cases:
            given = arguments(self.parameters, sample)
            for member in range(counts[at]):
                expected = answer.dtypes[sum(counts[:at]) + member]
                try:
                    found = Machine(given | {MEMBER: member}).value(candidate)
                except (Refused, Undecided):
                    found = DataType.DT_UNDEFINED
                if expected not in (found, DataType.DT_UNDEFINED):
                    return False
        return True
