"""From the root of a tree to its model, its report or its files."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from opwright._core import Report
from opwright._errors import InvalidValueError
from opwright._paths import StrPath, checked_path
from opwright.codegen._escape import python_name
from opwright.codegen._files import Files
from opwright.codegen._templates import Templates
from opwright.codegen.op_yaml.api_files import render_api
from opwright.codegen.op_yaml.api_layer import ApiLayer
from opwright.codegen.op_yaml.cpp_functions import render_functions
from opwright.codegen.op_yaml.faults import Faults
from opwright.codegen.op_yaml.model import Tree, all_ops

if TYPE_CHECKING:
    from opwright.codegen.op_yaml.tree_loader import TreeLoader


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tree is many small objects with no cycles: walking them again and again frees nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def load_tree(root: StrPath, methods: StrPath | None = None) -> Tree:
    """Raises `OpYamlError` for what MindSpore's loaders refuse; its generators refuse more."""
    loader = _load(root, methods)
    loader.faults.raise_errors()
    return loader.tree


@_collector_paused()
def check_tree(root: StrPath, methods: StrPath | None = None) -> Report:
    """Every fault that loading the tree or generating from it would meet."""
    loader = _load(root, methods)
    tree = loader.tree
    ApiLayer(tree, loader.faults, incomplete="warning")
    unchecked = methods is None and (tree.tensor_methods or tree.functions)
    return Report(
        loader.faults.diagnostics(),
        op_count=len(all_ops(tree)),
        file_count=loader.file_count,
        notes=["`py_method` was not checked: that needs --methods FILE.py"] if unchecked else [],
    )


@_collector_paused()
def functions(
    root: StrPath, *, methods: StrPath | None = None, templates: StrPath | None = None
) -> Files:
    """functions.h and functions.cc. Raises `OpYamlError` with every fault of the tree."""
    loader = _load(root, methods)
    declared = ApiLayer(loader.tree, loader.faults, incomplete="warning").cpp_functions
    loader.faults.raise_errors()
    return Files(render_functions(declared, Templates(templates)), _warnings(loader.faults))


@_collector_paused()
def api(
    root: StrPath,
    *,
    methods: StrPath | None = None,
    templates: StrPath | None = None,
    extension: str = "_op_api",
) -> Files:
    """The API layer. `extension` is the module that its C++ is built into.

    Raises `OpYamlError` with every fault of the tree.
    """
    if any(python_name(part) != part for part in extension.split(".")):
        raise InvalidValueError(f"expected a module's name as the extension, found {extension!r}")
    loader = _load(root, methods, needs_api=True)
    layer = ApiLayer(loader.tree, loader.faults, incomplete="error")
    loader.faults.raise_errors()
    return Files(render_api(layer, Templates(templates), extension), _warnings(loader.faults))


def _load(root: StrPath, methods: StrPath | None, *, needs_api: bool = False) -> TreeLoader:
    # This needs PyYAML. Without it, a call raises `MissingExtraError`, but an import does not.
    from opwright.codegen.op_yaml.tree_loader import TreeLoader

    methods = None if methods is None else checked_path(methods)
    return TreeLoader(checked_path(root), methods, needs_api)


def _warnings(faults: Faults) -> list[str]:
    return [
        f"{d.file}:{d.line}: {d.message}" + (f"; {d.help}" if d.help else "")
        for d in faults.diagnostics()
    ]
