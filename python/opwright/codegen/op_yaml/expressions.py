"""Defaults and labels, which are Python expressions, as source that is safe to generate."""

from __future__ import annotations

import ast
import math
import warnings
from functools import lru_cache

from opwright.codegen._escape import python_string
from opwright.codegen.op_yaml.evaluation import NotConstantError, NoValueError, evaluate
from opwright.codegen.op_yaml.faults import Faults, quoted
from opwright.codegen.op_yaml.limits import MAX_EXPRESSION_LENGTH
from opwright.codegen.op_yaml.nodes import Node
from opwright.codegen.op_yaml.rules import YAML_EXPRESSION


def expression(node: Node, faults: Faults) -> str:
    match node.value:
        case None | int():
            return repr(node.value)
        case float(number):
            return repr(number) if math.isfinite(number) else f"float('{number}')"
        case list() | dict():
            return _data(node, faults)
    text = str(node.value)
    try:
        return _constant(text)
    except NotConstantError:
        fault, help = "is not a constant Python expression", "write a string as \"'text'\""
    except NoValueError as error:
        fault, help = f"cannot be evaluated ({error})", None
    message = f"{quoted(text)} {fault}, and is taken as a string"
    faults.add(YAML_EXPRESSION, node.place, message, help)
    return python_string(text)


def uses_mstype(source: str) -> bool:
    """Whether what `expression` returned needs MindSpore's dtypes, its only attributes."""
    nodes = ast.walk(ast.parse(source)) if "mstype" in source else ()
    return any(isinstance(node, ast.Attribute) for node in nodes)


def _data(node: Node, faults: Faults) -> str:
    """Within a YAML list or map, a string is only a string."""
    match node.value:
        case list(items):
            return f"[{', '.join(_data(item, faults) for item in items)}]"
        case dict(nodes):
            pairs = (f"{python_string(key)}: {_data(item, faults)}" for key, item in nodes.items())
            return f"{{{', '.join(pairs)}}}"
        case None | int() | float():
            return expression(node, faults)
    return python_string(str(node.value))


@lru_cache(maxsize=1024)
def _constant(text: str) -> str:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise NotConstantError
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text.strip(), mode="eval").body
        evaluate(tree)
        return ast.unparse(tree)
    # These last two are how Python's parser refuses deep nesting.
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise NotConstantError from None
