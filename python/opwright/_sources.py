"""What kind of thing a path names, and which files of a folder are ours to check."""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from opwright._core.registry import json_dialect
from opwright._paths import is_searched, read_file
from opwright._prototype_files import as_if_ascii, declares_ops, kind_by_name, telling_bytes

MODEL_SUFFIXES = (".onnx", ".mindir")
_HEAD_BYTES = 16 << 10
# Schemas, reports and models as JSON have the same words, but not as keys with such values.
_SIGNS_OF_OP_LIST = (rb"""put_desc["']?\s*:\s*\[""", rb"""\bop["']?\s*:\s*["']""")
_ADVICE_BY_SUFFIXES = {
    (".pb", ".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".tflite", ".caffemodel", ".prototxt"): (
        "of models, Opwright reads ONNX and MindIR: export this one to either"
    ),
    (".py",): "a Python file is run only if it is given to --ops, as in `opwright ops --ops FILE`",
    (".yaml", ".yml"): "op YAML is checked as a tree, and no folder above it has op_def/yaml",
    (".snapshot",): "give a snapshot to --toolkit",
}


class Kind(Enum):
    OP_LIST = auto()
    STREAM = auto()
    """An op list that can be read only once: standard input, or a pipe."""
    PROTOTYPES = auto()
    GRAPH = auto()
    MODEL = auto()
    OP_YAML = auto()
    FOREIGN = auto()
    """A file that is easily taken for one of ours. `advice_on_foreign` says what to do."""


class Source(NamedTuple):
    kind: Kind
    path: str


def sources_at(path: str, *, skip_unrelated: bool = False) -> Iterator[Source]:
    if (tree := _tree_around(path)) is not None:
        yield Source(Kind.OP_YAML, tree)
    elif os.path.isdir(path):
        yield from _search(path)
    elif os.path.exists(path) and not os.path.isfile(path):
        yield Source(Kind.STREAM, path)
    elif kind := _kind_of(path, is_named=not skip_unrelated):
        yield Source(kind, path)


def advice_on_foreign(path: str) -> str | None:
    suffix = os.path.splitext(path)[1].lower()
    return next((advice for known, advice in _ADVICE_BY_SUFFIXES.items() if suffix in known), None)


def _is_tree(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, "op_def", "yaml"))


def _tree_around(path: str) -> str | None:
    """Op YAML refers across its files, so a part of a tree stands for the whole."""
    if not (path.endswith(".yaml") or os.path.isdir(path)):
        return None
    folder, name = os.path.split(os.path.abspath(path))
    while name and os.path.exists(path):
        if name in ("op_def", "api_def") and _is_tree(folder):
            return folder if os.path.isabs(path) else os.path.relpath(folder)
        folder, name = os.path.split(folder)
    return None


def _search(top: str) -> Iterator[Source]:
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=unreadable.append):
        if "op_def" in subfolders and _is_tree(folder):
            yield Source(Kind.OP_YAML, folder)
        subfolders[:] = sorted(filter(is_searched, subfolders))
        for name in sorted(filter(is_searched, names)):
            path = os.path.join(folder, name).removeprefix(os.curdir + os.sep)
            if os.path.isfile(path) and (kind := _kind_of(path, is_named=False)):
                yield Source(kind, path)
    # The check fails on each of these in turn, and says why.
    yield from (Source(Kind.OP_LIST, error.filename) for error in unreadable)


def _kind_of(path: str, *, is_named: bool) -> Kind | None:
    """A file that is named is taken for an op list, unless it is clearly something else."""
    try:
        kind = kind_by_name(path)
        if kind == "msopgen":
            return _kind_of_json(path, is_named)
        if kind == "header":
            is_ours = is_named or declares_ops(kind, read_file(path, telling_bytes(kind)))
            return Kind.PROTOTYPES if is_ours else None
        suffix = os.path.splitext(path)[1].lower()
        if suffix in MODEL_SUFFIXES:
            return Kind.MODEL
        if is_named and advice_on_foreign(path) and os.path.exists(path):
            return Kind.FOREIGN
        from opwright._graph_files import is_graph_file

        if (is_named and suffix == ".pbtxt") or (os.access(path, os.R_OK) and is_graph_file(path)):
            return Kind.GRAPH
        return _kind_of_json(path, is_named) if is_named else None
    except OSError:
        # The check fails on it in turn, and says why.
        return Kind.OP_LIST


def _kind_of_json(path: str, is_named: bool) -> Kind | None:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
        words = as_if_ascii(head)
        if not (is_named or b"put_desc" in words or b'"op"' in words):
            return None
        if json_dialect(head) == "op list":
            return Kind.OP_LIST
        if len(head) == _HEAD_BYTES:
            head += file.read(telling_bytes("msopgen") - _HEAD_BYTES)
    if declares_ops("msopgen", head):
        return Kind.PROTOTYPES
    has_signs = all(re.search(sign, words) for sign in _SIGNS_OF_OP_LIST)
    return Kind.OP_LIST if is_named or (has_signs and b'"case_name"' not in words) else None
