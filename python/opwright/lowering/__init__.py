"""Lowers ONNX and MindIR models to GE graphs.

To teach it an op, `register` a `Row`, or write a function under `lowers`. The names in `__all__`
are public, and the submodules are not.
"""

from opwright._lazy import lazy_exports as _lazy_exports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from opwright.lowering import converters as converters
    from opwright.lowering.adapter import lowers as lowers
    from opwright.lowering.adapter import register as register
    from opwright.lowering.call import Call as Call
    from opwright.lowering.custom import Custom as Custom
    from opwright.lowering.driver import lower as lower
    from opwright.lowering.handle import Handle as Handle
    from opwright.lowering.handle import op as op
    from opwright.lowering.handle import op_outputs as op_outputs
    from opwright.lowering.refusal import RefusalError as RefusalError
    from opwright.lowering.row import Attr as Attr
    from opwright.lowering.row import Row as Row

# The command line imports `flags` on every run, and must not wait for NumPy.
_NAMES_OF_MODULE = {
    "adapter": ("lowers", "register"),
    "call": ("Call",),
    "custom": ("Custom",),
    "driver": ("lower",),
    "handle": ("Handle", "op", "op_outputs"),
    "refusal": ("RefusalError",),
    "row": ("Attr", "Row"),
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = _lazy_exports(__name__, _NAMES_OF_MODULE, ("converters",))
    __all__ = __dir__()
del TYPE_CHECKING
