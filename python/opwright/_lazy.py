"""Packages that import a module only when one of its names is first used."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_exports(
    package: str, names_of_module: dict[str, tuple[str, ...]], submodules: tuple[str, ...]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of `package`."""
    module_of_name = {name: module for module, names in names_of_module.items() for name in names}

    def find(name: str) -> object:
        if name in submodules:
            return import_module(f"{package}.{name}")
        if name not in module_of_name:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{module_of_name[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find, lambda: sorted({*module_of_name, *submodules})
