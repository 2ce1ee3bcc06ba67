"""The dims that a Python shape rule cannot know."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, final

from opwright._core.registry import Extent, combine_dims


def _arithmetic(operator: str, *, is_reflected: bool = False) -> Callable[[int, Any], Any]:
    def method(self: int, other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        left, right = (other, self) if is_reflected else (self, other)
        return combine_dims(left, operator, right)

    return method


def _order(compare: Callable[[int, Any], bool]) -> Callable[[Any, Any], bool]:
    def method(self: UnknownDim, other: Any) -> bool:
        if isinstance(other, int):
            self.extent.note_order(other)
        return compare(self, other)

    return method


@final
class UnknownDim(int):
    """It equals -1, as rules expect. It also carries its range, and in a model its expression."""

    extent: Extent

    def __new__(cls, extent: Extent) -> UnknownDim:
        self = super().__new__(cls, -1)
        self.extent = extent
        return self

    __add__ = __radd__ = _arithmetic("+")
    __mul__ = __rmul__ = _arithmetic("*")
    __sub__, __rsub__ = _arithmetic("-"), _arithmetic("-", is_reflected=True)
    __floordiv__, __rfloordiv__ = _arithmetic("//"), _arithmetic("//", is_reflected=True)
    __lt__, __le__ = _order(int.__lt__), _order(int.__le__)
    __gt__, __ge__ = _order(int.__gt__), _order(int.__ge__)
    __hash__ = int.__hash__

    def __neg__(self) -> int:
        return combine_dims(0, "-", self)

    def __mod__(self, divisor: int) -> int:
        if not isinstance(divisor, int):
            return NotImplemented
        return combine_dims(self, "-", self // divisor * divisor)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int):
            self.extent.note_equality(other)
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (-1,)
