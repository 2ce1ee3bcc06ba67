"""What atc's ONNX parser would refuse or change in a model, node by node."""

from typing import Literal, NamedTuple

from opwright._core.target import Settings
from opwright._paths import StrPath
from opwright.lowering.driver import opened
from opwright.lowering.flags import ModelFlags


class Obstacle(NamedTuple):
    kind: str
    """One of `opwright._core.atc.obstacle_kinds()`."""
    op_type: str | None
    """With its domain, unless that is the default one. None for a tensor or the whole model."""
    name: str
    """That of the node or tensor, as written."""
    position: int | None
    """The node's, in its own graph as the file has it."""
    branches: list[tuple[int, str]]
    """The way to that graph: the position of each If, and the attr that holds the branch."""
    certainty: Literal["certain", "likely", "older-releases"]
    rule: str
    message: str


def find_obstacles(
    path: StrPath, settings: Settings, flags: ModelFlags | None = None
) -> list[Obstacle]:
    """One for each kind at each node, in the order of the file. Raises `LoweringError`."""
    flags = flags or ModelFlags()
    with opened(path, settings.registry, ".onnx") as model:
        return [Obstacle(*found) for found in model.obstacles(flags, settings)]
