"""atc's model flags. The command line imports this on every run, so it stays light."""

from __future__ import annotations

from collections.abc import Iterable
from types import SimpleNamespace

from opwright._core.atc import Command

SHAPE_FLAGS = {
    "input_shape": 'input shapes, such as "x:1,3,224,224;mask:1~8,-1"',
    "input_format": "NCHW or NHWC: which dims --dynamic_image_size sets",
    "dynamic_batch_size": 'batch sizes for the -1 in --input_shape, such as "1,2,4"',
    "dynamic_image_size": 'heights and widths, such as "224,224;448,448"',
    "dynamic_dims": 'values for every -1 in --input_shape, such as "1,16;2,32"',
    "out_nodes": 'outputs, as "node:0;other:1" or by tensor name',
}


class ModelFlags(SimpleNamespace):
    """The flags as atc spells them. An empty one is not given."""

    input_shape: str = ""
    input_format: str = ""
    dynamic_batch_size: str = ""
    dynamic_image_size: str = ""
    dynamic_dims: str = ""
    out_nodes: str = ""
    dim: tuple[str, ...] = ()
    """Each `NAME=SIZE`. This one is not atc's."""
    command: Command | None = None
    """The words that they are from, with all other flags. The core then reads them from there."""

    @classmethod
    def of(cls, command: Command, dim: Iterable[str] = ()) -> ModelFlags:
        texts = {name: command.get(name) for name in SHAPE_FLAGS}
        return cls(**texts, dim=tuple(dim), command=command)

    def replace(self, **changes: object) -> ModelFlags:
        return ModelFlags(**vars(self) | changes)

    def are_given(self) -> bool:
        return any(vars(self).values())

    def needs_a_model(self) -> str | None:
        """What to say if there is no model to apply the flags to."""
        given = [name for name in (*SHAPE_FLAGS, "dim") if getattr(self, name)]
        return f"--{given[0]} applies only to .onnx and .mindir models" if given else None

    def unapplied(self) -> list[str]:
        """The flags that were given, and make no difference to a lowered graph."""
        applied = (*SHAPE_FLAGS, "input_shape_range", "model", "framework", "output")
        return [name for name in self.command.given if name not in applied] if self.command else []
