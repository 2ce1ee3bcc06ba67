"""Code generated from prototypes and from MindSpore's op YAML.

Each function is one kind of `opwright gen`. All but `copy_templates` return `Files`, and write
nothing.
"""

from opwright._lazy import lazy_exports as _lazy_exports

__all__ = [
    "Files",
    "Project",
    "api",
    "copy_templates",
    "functions",
    "msopgen",
    "opdef",
    "oplist",
    "project",
    "proto",
    "python",
    "schema",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from opwright.codegen._files import Files
    from opwright.codegen._msopgen import msopgen
    from opwright.codegen._opdef import opdef
    from opwright.codegen._oplist import oplist
    from opwright.codegen._project import Project, project
    from opwright.codegen._proto import proto
    from opwright.codegen._python import python
    from opwright.codegen._schema import schema
    from opwright.codegen._templates import copy_templates
    from opwright.codegen.op_yaml import api, functions
else:
    # A command needs one generator, and importing them all takes longer than most of them run.
    _NAMES_OF_MODULE = {
        "_files": ("Files",),
        "_msopgen": ("msopgen",),
        "_opdef": ("opdef",),
        "_oplist": ("oplist",),
        "_project": ("Project", "project"),
        "_proto": ("proto",),
        "_python": ("python",),
        "_schema": ("schema",),
        "_templates": ("copy_templates",),
        "op_yaml": ("api", "functions"),
    }
    __getattr__, __dir__ = _lazy_exports(__name__, _NAMES_OF_MODULE, ("op_yaml",))
del TYPE_CHECKING
