"""The core's builder and its tensors, as a lowering in Python sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from opwright._arrays import data_type_of, numpy_dtype
from opwright._core import Tensor, TensorDesc
from opwright._core import lowering as core
from opwright._descs import UNKNOWN_RANK
from opwright._enums import DataType
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._numbers import Array, held_in
from opwright._registry import Registry
from opwright.lowering import converters
from opwright.lowering.refusal import InvalidNodeError, NotKnownError, RefusalError
from opwright.lowering.signature import Signature

Inputs = Mapping[str, "Handle | list[Handle]"]
"""What feeds an op, by port."""


def _operator(op_type: str, *, reflected: bool = False) -> Callable[[Handle, Any], Handle]:
    def apply(self: Handle, other: Any) -> Handle:
        operand = other if isinstance(other, Handle) else self.like(other)
        return op(op_type, operand, self) if reflected else op(op_type, self, operand)

    return apply


class Handle:
    """An op's output, or a constant, which gets a node only once an op uses it.

    Arithmetic, ordering and logical operators add ops. A Python number takes the handle's dtype.
    """

    __slots__ = ("_builder", "_ref")
    __array_ufunc__ = None

    def __init__(self, builder: Builder, ref: core.ValueRef) -> None:
        self._builder = builder
        self._ref = ref

    def __repr__(self) -> str:
        return f"<Handle {self.desc}>"

    @property
    def desc(self) -> TensorDesc:
        return self._ref.desc

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.desc.data_type == DataType.DT_UNDEFINED:
            raise self._not_known("the dtype of an input must be known")
        return numpy_dtype(self.desc.data_type)

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype.name

    @property
    def has_rank(self) -> bool:
        return self.desc.shape != UNKNOWN_RANK

    @property
    def is_static(self) -> bool:
        return min(self.desc.shape, default=0) >= 0

    @property
    def shape(self) -> tuple[int, ...]:
        """The dims, with -1 for one that is not known."""
        if not self.has_rank:
            raise self._not_known("the rank of an input must be known")
        return self.desc.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    def axis(self, axis: int) -> int:
        """`axis` counted from the front."""
        if not -self.rank <= axis < self.rank:
            raise InvalidNodeError(f"axis {axis} is out of range for rank {self.rank}")
        return axis % self.rank

    def size(self, axis: int) -> int:
        """A dim that the lowering cannot do without."""
        size = self.shape[self.axis(axis)]
        if size < 0:
            raise self._not_known(f"dim {self.axis(axis)} of an input must be static")
        return size

    def array(self) -> Array | None:
        """The value of a constant."""
        tensor = self._ref.constant()
        return None if tensor is None else tensor.numpy()

    def like(self, value: object) -> Handle:
        """A constant of this dtype. The node is refused if the dtype cannot hold the value."""
        try:
            return self._builder.handle(held_in(self.dtype, value))
        except InvalidValueError as error:
            raise RefusalError(str(error)) from None

    def cast(self, dtype: DTypeLike) -> Handle:
        data_type = data_type_of(np.dtype(dtype))
        return (
            self if data_type == self.desc.data_type else op("Cast", self, dst_type=int(data_type))
        )

    def _not_known(self, reason: str) -> NotKnownError:
        return NotKnownError(reason, follow_on=self._ref.is_tainted)

    def __eq__(self, other: object) -> bool:
        """Handles are keys, so they are equal if they are one tensor. A number would never be."""
        if isinstance(other, Number | np.ndarray | np.generic):
            raise InvalidTypeError('`==` and `!=` add no op: write op("Equal", x, x.like(value))')
        return isinstance(other, Handle) and self._ref == other._ref

    def __hash__(self) -> int:
        return hash(self._ref)

    def __bool__(self) -> bool:
        raise InvalidTypeError("a handle has no truth value before the graph runs")

    def __neg__(self) -> Handle:
        return op("Neg", self)

    def __invert__(self) -> Handle:
        return op("LogicalNot", self)

    __add__ = _operator("Add")
    __radd__ = _operator("Add", reflected=True)
    __sub__ = _operator("Sub")
    __rsub__ = _operator("Sub", reflected=True)
    __mul__ = _operator("Mul")
    __rmul__ = _operator("Mul", reflected=True)
    __truediv__ = _operator("RealDiv")
    __rtruediv__ = _operator("RealDiv", reflected=True)
    __floordiv__ = _operator("FloorDiv")
    __mod__ = _operator("FloorMod")
    __pow__ = _operator("Pow")
    __and__ = _operator("LogicalAnd")
    __or__ = _operator("LogicalOr")
    __lt__ = _operator("Less")
    __le__ = _operator("LessEqual")
    __gt__ = _operator("Greater")
    __ge__ = _operator("GreaterEqual")


def refs(handles: Iterable[Handle]) -> list[core.ValueRef]:
    return [handle._ref for handle in handles]


class Builder:
    """Turns Python's values into handles, and ports by name into ports in order.

    Adding an op does not raise. The core lays the first fault to the node that is being lowered.
    """

    def __init__(self, native: core.Builder, registry: Registry) -> None:
        self.native = native
        self.registry = registry
        self._signatures: dict[str, Signature] = {}

    def signature(self, op_type: str) -> Signature:
        if op_type not in self._signatures:
            if op_type not in self.registry:
                raise RefusalError(f"GE's {op_type} has no prototype in the registry")
            self._signatures[op_type] = Signature.of(self.registry[op_type])
        return self._signatures[op_type]

    def handle(self, value: Any, name: str = "") -> Handle:
        """A handle as it is, a constant for a plain value, a vector for a mix of scalars."""
        if isinstance(value, Handle):
            return value
        if isinstance(value, list | tuple):
            known = next((item for item in value if isinstance(item, Handle)), None)
            if known is not None:
                return op(
                    "Pack", [it if isinstance(it, Handle) else known.like(it) for it in value]
                )
        tensor = value if isinstance(value, Tensor) else Tensor(converters.tensor(value))
        return Handle(self, self.native.constant(name, tensor))

    def handles(self, values: Iterable[core.ValueRef]) -> list[Handle]:
        return [Handle(self, value) for value in values]

    def add(
        self,
        op_type: str,
        inputs: Inputs,
        attrs: Mapping[str, Any],
        *,
        output_counts: Mapping[str, int],
        port_format: str | None,
    ) -> dict[str, list[Handle]]:
        """Adds an op that has a prototype, and gives its outputs by port."""
        signature = self.signature(op_type)
        fed = [_fed(inputs.get(port)) for port in signature.inputs]
        counts = {port: max(output_counts.get(port, 0), 0) for port in signature.dynamic_outputs}
        given = {name: value for name, value in attrs.items() if value is not None}
        results = iter(self.native.op(op_type, fed, given, [*counts.values()], port_format))
        return {
            port: self.handles(islice(results, counts.get(port, 1))) for port in signature.outputs
        }

    def add_undeclared(
        self, op_type: str, inputs: Inputs, attrs: dict[str, Any], outputs: Sequence[str]
    ) -> list[Handle]:
        """Adds an op that has no prototype, with the ports named here."""
        fed, ports = [*map(_fed, inputs.values())], ([*inputs], outputs)
        return self.handles(
            self.native.undefined_op(op_type, fed, attrs, ports, attrs.get("io_format"))
        )


def _fed(given: Handle | list[Handle] | None) -> core.ValueRef | list[core.ValueRef] | None:
    if given is None:
        return None
    return refs(given) if isinstance(given, list) else given._ref


def op(op_type: str, /, *inputs: Any, port_format: str | None = None, **attrs: Any) -> Handle:
    """Adds a GE op and gives its first output.

    Inputs stand in the prototype's order, with a list for a dynamic one and None for an absent
    one. At least one is a `Handle`; other values become constants, int64 or float32.
    """
    return op_outputs(op_type, *inputs, port_format=port_format, **attrs)[0]


def op_outputs(
    op_type: str, /, *inputs: Any, count: int = 0, port_format: str | None = None, **attrs: Any
) -> list[Handle]:
    """`op`, giving every output. `count` sizes a dynamic output."""
    flat = (item for value in inputs for item in (value if isinstance(value, list) else [value]))
    builder = next((item._builder for item in flat if isinstance(item, Handle)), None)
    if builder is None:
        raise InvalidTypeError(f"no input of {op_type} is a Handle: make one with call.handle")
    signature = builder.signature(op_type)
    if len(inputs) > len(signature.inputs):
        ports = ", ".join(signature.inputs)
        raise InvalidTypeError(f"{op_type} has the inputs ({ports}), but {len(inputs)} were given")
    linked: dict[str, Handle | list[Handle]] = {}
    for port, value in zip(signature.inputs, inputs, strict=False):
        if port in signature.dynamic_inputs:
            linked[port] = [builder.handle(member) for member in value]
        elif value is not None:
            linked[port] = builder.handle(value)
    counts = dict.fromkeys(signature.dynamic_outputs, count)
    results = builder.add(op_type, linked, attrs, output_counts=counts, port_format=port_format)
    return [handle for handles in results.values() for handle in handles]
