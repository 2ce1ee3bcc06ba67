"""A tensor of the graph under construction."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from opwright._arrays import data_type_of, numpy_dtype
from opwright._core import Tensor, TensorDesc
from opwright._enums import DataType
from opwright._errors import InvalidTypeError
from opwright.lowering.refusal import InvalidNodeError, NotKnownError

if TYPE_CHECKING:
    from opwright._graph import Value
    from opwright.lowering.builder import Builder, Frame

Array = NDArray[Any]
Inputs = Mapping[str, "Handle | list[Handle]"]
"""What feeds an op, by port."""
UNKNOWN_RANK = (-2,)


def _operator(op_type: str, *, reflected: bool = False) -> Callable[[Handle, Any], Handle]:
    def apply(self: Handle, other: Any) -> Handle:
        operand = other if isinstance(other, Handle) else self.like(other)
        return op(op_type, operand, self) if reflected else op(op_type, self, operand)

    return apply


class Handle:
    """An op's output, or a constant, which gets a node only once an op uses it.

    Arithmetic, ordering and logical operators add ops. A Python number takes the handle's dtype.
    """

    __slots__ = ("builder", "desc", "frame", "name", "source", "tainted")
    __array_ufunc__ = None

    def __init__(
        self,
        builder: Builder,
        source: Value | Tensor,
        frame: Frame,
        *,
        name: str = "",
        tainted: bool = False,
    ) -> None:
        self.builder = builder
        self.source = source
        self.frame = frame
        self.desc: TensorDesc = source.desc
        self.name = name
        self.tainted = tainted
        """Whether less is known of the tensor because a node before it was refused."""

    def __repr__(self) -> str:
        return f"<Handle {self.desc}>"

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.desc.data_type == DataType.DT_UNDEFINED:
            raise self.not_known("the dtype of an input must be known")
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
            raise self.not_known("the rank of an input must be known")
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
            raise self.not_known(f"dim {self.axis(axis)} of an input must be static")
        return size

    def array(self) -> Array | None:
        """The value of a constant."""
        return self.source.numpy() if isinstance(self.source, Tensor) else None

    def like(self, value: object) -> Handle:
        """A constant of this dtype."""
        return self.builder.handle(np.asarray(value).astype(self.dtype))

    def cast(self, dtype: DTypeLike) -> Handle:
        data_type = data_type_of(np.dtype(dtype))
        return (
            self if data_type == self.desc.data_type else op("Cast", self, dst_type=int(data_type))
        )

    def not_known(self, reason: str) -> NotKnownError:
        return NotKnownError(reason, follow_on=self.tainted)

    def __eq__(self, other: object) -> bool:
        """Handles are keys, so they compare by identity. Anything else would be a silent False."""
        if isinstance(other, Number | np.ndarray | np.generic):
            raise InvalidTypeError('`==` and `!=` add no op: write op("Equal", x, x.like(value))')
        return self is other

    __hash__ = object.__hash__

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
    builder = next((item.builder for item in flat if isinstance(item, Handle)), None)
    if builder is None:
        raise InvalidTypeError(
            f"no input of {op_type} is a Handle: make one with call.builder.handle"
        )
    signature = builder.signature(op_type)
    linked: dict[str, Handle | list[Handle]] = {}
    for port, value in zip(signature.inputs[: len(inputs)], inputs, strict=True):
        if port in signature.dynamic_inputs:
            linked[port] = [builder.handle(member) for member in value]
        elif value is not None:
            linked[port] = builder.handle(value)
    counts = dict.fromkeys(signature.dynamic_outputs, count)
    results = builder.add(op_type, linked, attrs, output_counts=counts, port_format=port_format)
    return [handle for handles in results.values() for handle in handles]
