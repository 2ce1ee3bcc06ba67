"""Telling what a path holds, and handing it to its reader."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from opwright._core import Report
from opwright._core import registry as core
from opwright._errors import DiagnosedError, InvalidValueError, file_error
from opwright._paths import is_searched, read_file, shown_path

if TYPE_CHECKING:
    from pathlib import Path

    from opwright._registry import Registry, Scope

Kind = Literal["header", "msopgen", "python"]

# In a folder, later kinds are loaded later and so replace earlier ones: each can say more of an op.
_KIND_OF_SUFFIX: dict[str, Kind] = {
    ".h": "header",
    ".hpp": "header",
    ".json": "msopgen",
    ".py": "python",
}
_IN_HEADER = rb"REG_OP(?<!\wREG_OP)\s*\("
_IN_PYTHON = rb"\bregister_op\b|\b(lowers|register)\(\s*[\"'](onnx|mindir)"
_IN_MSOPGEN = rb'"param_type"|"type"\s*:\s*\['
_MAGIC_BYTES = 256
# One byte past the limit lets a reader see that the file is too large.
_MOST_BYTES = core.MAX_FILE_BYTES + 1


class PrototypeError(DiagnosedError):
    """A file of prototypes cannot be loaded."""


def kind_by_name(path: str | os.PathLike[str]) -> Kind | None:
    return _KIND_OF_SUFFIX.get(os.path.splitext(path)[1].lower())


def telling_bytes(kind: Kind) -> int:
    """How much of a file `declares_ops` needs."""
    return core.MAX_FIRST_ENTRY_BYTES if kind == "msopgen" else _MOST_BYTES


def declares_ops(kind: Kind, content: bytes, *, or_op_list: bool = False) -> bool:
    """A project's folder holds much else, and its other scripts must not be run.

    `or_op_list` also takes a file that would do as an op list just as well.
    """
    if kind == "python":
        return re.search(_IN_PYTHON, content) is not None
    if kind == "header":
        return re.search(_IN_HEADER, as_if_ascii(content)) is not None
    if (dialect := core.json_dialect(content)) != "broken":
        return dialect == "msopgen" or (or_op_list and dialect == "portless")
    text = as_if_ascii(content)
    has_ports = b'"input_desc"' in text and b'"shape"' not in text
    return has_ports and re.search(_IN_MSOPGEN, text) is not None


def as_if_ascii(content: bytes) -> bytes:
    """Without its zero bytes, a file in UTF-16 is found too, and is then told what is wrong."""
    return content.replace(b"\0", b"")


def check_file(path: str) -> Report:
    """The faults of a header or msopgen file itself."""
    load = core.load_header if kind_by_name(path) == "header" else core.load_msopgen
    return load(core.Registry(), read_file(path, _MOST_BYTES), shown_path(path))


class Loader:
    """One call of `Registry.load`. Its Python files may not declare an op twice between them."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def load(self, path: Path) -> Report:
        if (installed := self.load_installed(path)) is not None:
            return installed
        if os.path.isdir(path):
            return self._load_folder(path)
        content = read_file(path, _MOST_BYTES)
        kind = _kind_of(path, content)
        if kind is None:
            raise InvalidValueError(
                f"{path}: expected a toolkit, snapshot, header, msopgen JSON or Python file"
            )
        if kind == "msopgen" and core.json_dialect(content) in ("op list", "cases"):
            raise InvalidValueError(
                f"{path}: expected msopgen's prototypes, found an op list or test cases: "
                "its tensors have shapes"
            )
        report = self._load_file(path, kind, content)
        if not report.ok and (kind == "python" or not report.op_count):
            raise PrototypeError(report.diagnostics)
        return report

    def load_installed(self, path: Path, is_snapshot: bool = False) -> Report | None:
        """Loads a toolkit, vendor package or snapshot, if `path` is one or is said to be."""
        if is_snapshot or _is_snapshot(path):
            report: Report | None = core.load_snapshot(self._registry, path)
        else:
            report = core.load_installed(self._registry, path)
        if report is not None:
            self._registry._toolkits += (os.path.abspath(path),)
        return report

    def _load_folder(self, folder: Path) -> Report:
        reports: list[Report] = []
        files = [*self._search(folder, reports)]
        for suffix, kind in _KIND_OF_SUFFIX.items():
            for path in (path for path in files if path.suffix.lower() == suffix):
                content = read_file(path, limit := telling_bytes(kind))
                if declares_ops(kind, content, or_op_list=True):
                    content = content if len(content) < limit else read_file(path, _MOST_BYTES)
                    reports.append(self._load_file(path, kind, content))
        if not reports:
            raise InvalidValueError(f"{folder}: found no toolkit, and no file that declares an op")
        return Report._merge(reports, ())

    def _search(self, folder: Path, reports: list[Report]) -> Iterator[Path]:
        """Loads what is installed below `folder`, and yields the other files."""
        pending, entered = _children(folder), {folder.resolve()}
        while pending:
            path = pending.pop()
            if path.is_dir():
                if path.resolve() in entered:
                    continue
                entered.add(path.resolve())
            elif not path.is_file():
                continue
            elif kind_by_name(path):
                yield path
                continue
            if (installed := self.load_installed(path)) is not None:
                reports.append(installed)
            elif path.is_dir():
                pending += _children(path)

    def _load_file(self, path: Path, kind: Kind, content: bytes) -> Report:
        if kind == "python":
            from opwright.custom_op._script import Script

            return Script(path.absolute(), shown_path(path), content).run(self._scope)
        load = core.load_header if kind == "header" else core.load_msopgen
        return load(self._registry, content, shown_path(path))

    @cached_property
    def _scope(self) -> Scope:
        from opwright._registry import Scope

        return Scope(self._registry)


def _is_snapshot(path: Path) -> bool:
    return os.path.isfile(path) and core.is_snapshot(read_file(path, _MAGIC_BYTES))


def _kind_of(path: Path, content: bytes) -> Kind | None:
    kinds: tuple[Kind, ...] = ("msopgen", "header")
    return kind_by_name(path) or next((k for k in kinds if declares_ops(k, content)), None)


def _children(folder: Path) -> list[Path]:
    """In reverse order of name."""
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except OSError as cause:
        raise file_error(folder, cause) from None
    return [folder / name for name in names if is_searched(name)]
