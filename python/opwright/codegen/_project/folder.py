"""Bringing a folder up to date with a project, when some of its files are the user's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from opwright._core import driver
from opwright._errors import InvalidValueError
from opwright._paths import StrPath, read_file, shown_path
from opwright._writing import Guard, Output
from opwright.codegen._checksum import Generated
from opwright.codegen._files import Files, found_at, output_folder

State: TypeAlias = Literal["new", "stale", "current", "edited", "yours"]

_PARTS = ("op_host", "op_graph", "op_kernel", "op_proto", "framework")
_STARTS = re.compile(rb".*_start\.\w+\.j2")
_HOLDERS = {
    "InferShape": ("op_host/**/*infershape*.cpp", r"\b{}\b"),
    "tiling": ("op_host/**/*tiling*.cpp", r"\b{}\b"),
    "kernel": ("op_kernel*/**/*.cpp", "__global__"),
    "build": ("op_host/CMakeLists.txt", ""),
    "test build": ("tests/**/CMakeLists.txt", ""),
}
"""For a role, the files that may have it, and what they then mention."""


class Part(NamedTuple):
    """One file of an op's folder."""

    name: str
    text: str
    role: str | None = None
    """What it defines, which an op must have only once."""
    is_start: bool = False
    """A starting point is meant to be edited."""
    serves: tuple[str, ...] = ()
    """Roles. The file is of use only if Opwright's file has one of them."""
    notes: Sequence[str] = ()


class OpFolder(NamedTuple):
    op_type: str
    name: str
    parts: list[Part]
    sources: Sequence[str]
    """The files that the op was read from."""
    notes: Sequence[str]


class Step(NamedTuple):
    """What a run finds of one file."""

    path: Path
    state: State
    """`edited` is a generated file with changes of the user's. `yours` is never replaced."""
    is_start: bool
    notes: Sequence[str]
    text: str


class Project(Files):
    """The files of an operator project, by their names in a new folder."""

    def __init__(self, folders: Iterable[OpFolder]) -> None:
        self._folders = list(folders)
        self._general_notes = [note for op in self._folders for note in op.notes]
        parts = [(op.name, part) for op in self._folders for part in op.parts]
        super().__init__(
            ((f"{folder}/{part.name}", part.text) for folder, part in parts),
            dict.fromkeys([*self._general_notes, *(n for _, part in parts for n in part.notes)]),
            (source for op in self._folders for source in op.sources),
        )

    def survey(self, folder: StrPath) -> dict[Path, State]:
        """The state of each file in `folder`: `new`, `stale`, `current`, `edited` or `yours`."""
        return {step.path: step.state for step in self._steps(folder)}

    def stale(self, folder: StrPath) -> list[Path]:
        """The generated files that `folder` lacks, or holds with other content."""
        return [path for path, it in self.survey(folder).items() if it not in ("current", "yours")]

    def _notes_on(self, steps: Iterable[Step]) -> list[str]:
        """`notes`, without those on files that are the user's by now."""
        return [*dict.fromkeys([*self._general_notes, *(n for step in steps for n in step.notes)])]

    def _write(self, folder: StrPath, guard: Guard) -> list[Path]:
        return self._take(self._steps(folder), guard)

    def _take(self, steps: Sequence[Step], guard: Guard) -> list[Path]:
        guard.protect(self._inputs)
        states = ("new", "stale", "edited") if guard.is_forced else ("new", "stale")
        # The steps have made sure of what each path holds.
        outputs = [
            Output(step.path, None, step.text.encode(), makes_folder=True)
            for step in steps
            if step.state in states
        ]
        guard.write(outputs)
        return [Path(output.path) for output in outputs]

    def _steps(self, given: StrPath) -> list[Step]:
        top = output_folder(given)
        defined: dict[str, dict[str, list[Path]]] = {}
        for role, op_type, file in driver.definitions(top) if top.is_dir() else ():
            # The build makes op info of an OpDef, so the two define the same.
            roles = defined.setdefault(op_type, {})
            roles.setdefault("opdef" if role == "op info" else role, []).append(Path(file))
        steps: dict[Path, Step] = {}
        for op in self._folders:
            for step in _steps_of(op, top, defined.get(op.op_type, {})):
                steps.setdefault(step.path, step)
        return [*steps.values()]


def _steps_of(op: OpFolder, top: Path, defined: Mapping[str, list[Path]]) -> Iterator[Step]:
    home = _home(op, top, defined)
    steps: list[Step] = []
    ours = set()
    for part in op.parts:
        path = home / part.name
        others = [*defined.get(part.role or "", ()), *_unread_holders(part, op.op_type, home)]
        # Some roles take several files, such as an OpDef for each engine.
        siblings = [home / it.name for it in op.parts if it.role == part.role and it is not part]
        others = [other for other in others if not any(_is_same(other, it) for it in siblings)]
        old = found_at(path, top)
        if others and not any(_is_same(path, other) for other in others):
            path = min(others, key=lambda other: (not other.is_relative_to(home), other))
            state: State = "yours"
        else:
            is_source = any(_is_same(path, source) for source in op.sources)
            state = "yours" if is_source else _state(part, old)
            ours |= {part.role} if old is None or old.template else set()
        notes = () if state == "yours" else part.notes
        steps.append(Step(path, state, part.is_start, notes, part.text))
    for part, step in zip(op.parts, steps, strict=True):
        if step.state != "new" or not part.serves or ours & {*part.serves}:
            yield step


def _state(part: Part, old: Generated | None) -> State:
    if old is None:
        return "new"
    new = Generated.of(part.text.encode())
    if old.template is None or (
        old.is_edited and (part.is_start or _STARTS.fullmatch(old.template))
    ):
        return "yours"
    return "current" if old.body == new.body else "edited" if old.is_edited else "stale"


def _home(op: OpFolder, top: Path, defined: Mapping[str, list[Path]]) -> Path:
    """The folder that declares the op already, or else a new one."""
    homes = {
        folder.parent
        for role in ("opdef", "header")
        for file in defined.get(role, ())
        for folder in file.parents
        if folder.name in _PARTS and folder.parent.is_relative_to(top)
    }
    if len(homes) > 1:
        places = " and ".join(sorted(map(shown_path, homes))[:2])
        raise InvalidValueError(
            f"`{op.op_type}` is declared in both {places}: name one as the output"
        )
    if homes:
        return homes.pop()
    return top if Path(os.path.abspath(top)).name == op.name else top / op.name


def _unread_holders(part: Part, op_type: str, home: Path) -> list[Path]:
    """Opwright does not read all that a file may hold, so ops-nn's names for files count too."""
    if part.role not in _HOLDERS:
        return []
    pattern, word = _HOLDERS[part.role]
    mark = re.compile(word.format(op_type).encode())
    return [
        file
        for file in sorted(home.glob(pattern))
        if file.is_file() and mark.search(read_file(file))
    ]


def _is_same(left: StrPath, right: StrPath) -> bool:
    return os.path.realpath(left) == os.path.realpath(right)
