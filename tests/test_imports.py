"""The package's modules import one way. Imports in functions and for type checkers count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import opwright

ROOT = Path(opwright.__file__).parent


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in sorted(ROOT.rglob("*.py"))}
MODULES = {*FILES, *map(module_name, ROOT.rglob("*.pyi"))}


def imported_by(path):
    """`from a import b` imports the module `a.b` if there is one, and otherwise `a`."""
    package = module_name(path.with_name("__init__.py"))
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            members = (f"{base}.{alias.name}" for alias in node.names)
            yield from (member if member in MODULES else base for member in members)
            if base == "opwright":
                # It would go through the lazy exports, even for a module.
                yield base


IMPORTS = {name: MODULES.intersection(imported_by(path)) - {name} for name, path in FILES.items()}


def test_no_module_imports_the_front_of_the_package():
    assert [name for name, imported in IMPORTS.items() if "opwright" in imported] == []


def test_no_module_imports_the_front_of_a_package_that_it_is_in():
    found = [
        (name, front)
        for name, imported in IMPORTS.items()
        for front in imported
        if name.startswith(f"{front}.")
    ]
    # Its job is to offer the names of that front as GE's `ge.custom_op`.
    assert found == [("opwright.custom_op._ge_package", "opwright.custom_op")]


def test_imports_form_no_circle():
    assert "opwright._errors" in IMPORTS["opwright._arrays"]
    try:
        TopologicalSorter(IMPORTS).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
