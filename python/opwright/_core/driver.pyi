from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, final

from opwright._core import Diagnostic, Report
from opwright._core.registry import Registry
from opwright._core.target import Settings
from opwright._errors import Error

__all__ = [
    "File",
    "Projects",
    "advice_on_content",
    "advice_on_file",
    "check",
    "check_projects",
    "conflicts",
    "definitions",
    "file_at",
    "find",
    "is_snapshot",
    "json_dialect",
    "lfs_remark",
    "load_projects",
    "notes_on",
    "parse_toml",
    "rules",
]

_Kind: TypeAlias = Literal[
    "op list",
    "stream",
    "header",
    "msopgen",
    "C++",
    "op info",
    "binary config",
    "graph",
    "model",
    "AIPP",
    "script",
    "op YAML",
    "python",
    "installed",
    "snapshot",
    "foreign",
    "passed over",
    "unreadable",
]
_Purpose: TypeAlias = Literal["check", "check related", "check op list", "load"]

@final
class File:
    @staticmethod
    def stream(path: str) -> File: ...
    @property
    def path(self) -> str: ...
    @property
    def kind(self) -> _Kind: ...
    @property
    def describes_ops(self) -> bool: ...
    @property
    def reason(self) -> str | None: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Projects:
    def scope_of(self, file: str) -> int: ...
    def settings_for(self, file: str, settings: Settings) -> Settings: ...

def check_projects(
    files: Sequence[File], settings: Settings, jobs: int | None, told: Sequence[Diagnostic]
) -> tuple[Projects, Report, list[tuple[str, Error]]]: ...
def load_projects(registry: Registry, files: Sequence[File]) -> Report: ...
def conflicts(before: Registry, after: Registry) -> Report: ...
def definitions(folder: str | PathLike[str]) -> list[tuple[str, str, str]]: ...
def find(path: str | PathLike[str], purpose: _Purpose, jobs: int | None = None) -> list[File]: ...
def file_at(path: str | PathLike[str]) -> File: ...
def check(
    files: Sequence[File], settings: Settings, jobs: int | None
) -> tuple[Report, list[tuple[str, Error]]]: ...
def notes_on(files: Sequence[File]) -> Report: ...
def advice_on_file(path: str | PathLike[str]) -> str | None: ...
def advice_on_content(content: bytes) -> str | None: ...
def lfs_remark(head: bytes) -> str | None: ...
def json_dialect(
    head: bytes,
) -> Literal[
    "op list", "shapeless", "portless", "msopgen", "cases", "model", "cut short", "other"
]: ...
def is_snapshot(head: bytes) -> bool: ...
def rules() -> list[tuple[str, list[tuple[str, Literal["error", "warning"], str]]]]: ...
def parse_toml(text: str) -> dict[str, Any]: ...
