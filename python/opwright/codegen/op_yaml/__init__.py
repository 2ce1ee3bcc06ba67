"""MindSpore's op and API YAML: loading it, checking it, and generating code from it.

A tree is a folder that holds `op_def/` and `api_def/`. `methods` is the Python file of fallback
functions, which is read and never run; without it, `py_method` is not checked.
"""

from opwright._lazy import lazy_exports as _lazy_exports

__all__ = ["OpYamlError", "Tree", "api", "check_tree", "functions", "load_tree"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from opwright.codegen.op_yaml.driver import api, check_tree, functions, load_tree
    from opwright.codegen.op_yaml.faults import OpYamlError
    from opwright.codegen.op_yaml.model import Tree
else:
    # `opwright check --ignore` needs the names of the rules, and must not wait for the rest.
    _NAMES_OF_MODULE = {
        "driver": ("api", "check_tree", "functions", "load_tree"),
        "faults": ("OpYamlError",),
        "model": ("Tree",),
    }
    __getattr__, __dir__ = _lazy_exports(__name__, _NAMES_OF_MODULE, ())
del TYPE_CHECKING
