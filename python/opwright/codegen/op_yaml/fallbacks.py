"""The Python fallback functions, read from their file without running it."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable

from opwright.codegen.op_yaml.faults import Faults
from opwright.codegen.op_yaml.places import Place, TextFile
from opwright.codegen.op_yaml.reading import read_bytes
from opwright.codegen.op_yaml.rules import YAML_FILE

Fallbacks = dict[str, tuple[str, ...] | None]
"""Each name with its keyword-only parameters, or with None where only running would tell them."""


def read_fallbacks(path: str, faults: Faults) -> Fallbacks | None:
    content = read_bytes(path, faults)
    if content is None:
        return None
    file = TextFile(path, content.decode("utf-8-sig", errors="replace"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(content)
    except (SyntaxError, ValueError) as error:
        line, column = (max(getattr(error, key, 1) or 1, 1) for key in ("lineno", "offset"))
        faults.add(YAML_FILE, Place(file, line, column), f"invalid Python: {error.args[0]}")
    except (RecursionError, MemoryError):
        faults.add(YAML_FILE, Place(file), "the code is nested too deeply for Python's parser")
    else:
        return _bound_names(module.body)
    return None


def _bound_names(statements: Iterable[ast.AST]) -> Fallbacks:
    fallbacks: Fallbacks = {}
    pending = list(statements)[::-1]
    while pending:
        match statement := pending.pop():
            case ast.FunctionDef(name, parameters) | ast.AsyncFunctionDef(name, parameters):
                fallbacks[name] = tuple(parameter.arg for parameter in parameters.kwonlyargs)
            case ast.Assign(targets, value):
                for target in targets:
                    _assign(fallbacks, target, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                _assign(fallbacks, target, value)
            case ast.ImportFrom(_, imports):
                fallbacks |= dict.fromkeys(item.asname or item.name for item in imports)
            case ast.If() | ast.Try() | ast.ExceptHandler() | ast.With():
                pending += list(ast.iter_child_nodes(statement))[::-1]
    fallbacks.pop("*", None)
    return fallbacks


def _assign(fallbacks: Fallbacks, target: ast.expr, value: ast.expr) -> None:
    match target, value:
        case ast.Name(name), ast.Name(other):
            fallbacks[name] = fallbacks.get(other)
        case ast.Name(name), ast.Lambda(parameters):
            fallbacks[name] = tuple(parameter.arg for parameter in parameters.kwonlyargs)
        case ast.Name(name), ast.Attribute() | ast.Call() | ast.Subscript():
            fallbacks[name] = None
