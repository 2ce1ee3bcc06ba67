"""The part of GE's own `ge` package that a file of declarations imports."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

from opwright import _core
from opwright._enums import DataType, Format

# For writing kernels. Nothing here ever runs one, so any class will do.
_KERNEL_NAMES = (
    "AnnotatedArgsContext",
    "AnnotatedKernelArgs",
    "AnnotatedKernelLaunchInfo",
    "BaseCustomOp",
    "EagerExecuteOp",
    "EagerOpExecutionContext",
    "WorkspaceAddr",
    "get_declare_launch_args_ctx",
    "get_execute_ctx",
)


class Shape:
    def __init__(self, dims: Iterable[int] = ()) -> None:
        self._dims = [*map(operator.index, dims)]

    @property
    def dims(self) -> list[int]:
        return self._dims.copy()

    @property
    def dim_num(self) -> int:
        return len(self._dims)

    @property
    def size(self) -> int:
        return math.prod(self._dims)

    @property
    def is_scalar(self) -> bool:
        return not self._dims

    def get_dim(self, index: int) -> int:
        return self._dims[index]

    def set_dim(self, index: int, value: int) -> None:
        self._dims[index] = operator.index(value)

    def append_dim(self, value: int) -> Shape:
        self._dims.append(operator.index(value))
        return self

    def set_scalar(self) -> None:
        self._dims.clear()

    def __eq__(self, other: object) -> bool:
        return self._dims == other._dims if isinstance(other, Shape) else NotImplemented

    def __repr__(self) -> str:
        return f"Shape({self._dims})"


class StorageShape:
    def __init__(self, origin_shape: Iterable[int] = (), storage_shape: Iterable[int] = ()) -> None:
        self.origin_shape = Shape(origin_shape)
        self.storage_shape = Shape(storage_shape)

    def set_origin_shape(self, shape: Shape) -> None:
        self.origin_shape = Shape(shape.dims)

    def set_storage_shape(self, shape: Shape) -> None:
        self.storage_shape = Shape(shape.dims)

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, StorageShape) else NotImplemented

    def __repr__(self) -> str:
        return f"StorageShape({self.origin_shape.dims}, {self.storage_shape.dims})"


class TensorDesc:
    """Mutable, unlike ours."""

    def __init__(
        self, shape: StorageShape | Iterable[int] | None, data_type: DataType | int
    ) -> None:
        self.shape = shape
        self.data_type = data_type
        self._source: _core.TensorDesc | None = None

    @property
    def shape(self) -> StorageShape:
        return self._shape

    @shape.setter
    def shape(self, value: StorageShape | Iterable[int] | None) -> None:
        if isinstance(value, StorageShape):
            self._shape = StorageShape(value.origin_shape.dims, value.storage_shape.dims)
        else:
            dims = [] if value is None else [*value]
            self._shape = StorageShape(dims, dims)

    def __repr__(self) -> str:
        return f"TensorDesc({self.shape}, {self.data_type!r})"

    @classmethod
    def of(cls, desc: _core.TensorDesc) -> TensorDesc:
        view = cls(StorageShape(desc.origin_shape, desc.shape), desc.data_type)
        view._source = _core.registry.logical_desc(desc)
        return view

    def to_ours(self) -> _core.TensorDesc:
        """An input that comes back with its shape keeps its format and ranges."""
        dims, source = self.shape.origin_shape.dims, self._source
        if source is None or [*source.shape] != dims:
            return _core.TensorDesc(dims, self.data_type)
        return _core.TensorDesc(dims, self.data_type, source.format, shape_range=source.shape_range)


class Tensor:
    """The value of a tensor attr."""

    def __init__(self, tensor: _core.Tensor) -> None:
        desc = tensor.desc
        self.shape = StorageShape(desc.origin_shape, desc.shape)
        self.origin_shape, self.storage_shape = self.shape.origin_shape, self.shape.storage_shape
        self.origin_format, self.storage_format = desc.origin_format, desc.format
        self.data_type = desc.data_type
        self.shape_size = self.storage_shape.size
        self.size = len(tensor.tobytes())


def _register_op_impl(**_: object) -> Callable[[Any], Any]:
    return lambda implementation: implementation


@cache
def _modules() -> dict[str, ModuleType]:
    from opwright import custom_op

    runtime = {cls.__name__: cls for cls in (Shape, StorageShape, Tensor, TensorDesc)}
    proto = {name: getattr(custom_op, name) for name in custom_op.__all__} | runtime
    kernels: dict[str, object] = {name: type(name, (), {}) for name in _KERNEL_NAMES}
    contents: dict[str, Any] = {
        "ge": {},
        "ge.graph": {"DataType": DataType, "Format": Format},
        "ge.graph.types": {"DataType": DataType, "Format": Format},
        "ge.runtime": runtime,
        "ge.custom_op": proto | kernels | {"register_op_impl": _register_op_impl},
        "ge.custom_op.proto": proto,
    }
    modules = {name: ModuleType(name) for name in contents}
    for name, module in modules.items():
        vars(module).update(contents[name], __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, module)
    return modules


@contextmanager
def importable() -> Iterator[None]:
    """Makes `ge` ours for a while. A real one would keep the declarations to itself."""

    def remove() -> dict[str, ModuleType]:
        names = [name for name in [*sys.modules] if name.partition(".")[0] == "ge"]
        return {name: sys.modules.pop(name) for name in names}

    hidden = remove()
    sys.modules.update(_modules())
    try:
        yield
    finally:
        remove()
        sys.modules.update(hidden)
