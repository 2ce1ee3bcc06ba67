"""The operator front end of Ascend's Graph Engine, with no toolkit and no chip."""

from opwright._lazy import lazy_exports as _lazy_exports

TYPE_CHECKING = False  # Importing `typing` would take longer than importing this package.
if TYPE_CHECKING:
    from opwright import ops as ops
    from opwright._check import check as check
    from opwright._command import check_command as check_command
    from opwright._convert import convert as convert
    from opwright._core import Diagnostic as Diagnostic
    from opwright._core import Report as Report
    from opwright._core import Tensor as Tensor
    from opwright._core import TensorDesc as TensorDesc
    from opwright._core import __version__ as __version__
    from opwright._core.target import Target as Target
    from opwright._diff import Diff as Diff
    from opwright._diff import diff as diff
    from opwright._enums import DataType as DataType
    from opwright._enums import Format as Format
    from opwright._errors import Error as Error
    from opwright._errors import InferenceError as InferenceError
    from opwright._errors import LoweringError as LoweringError
    from opwright._errors import OpListError as OpListError
    from opwright._errors import ProofError as ProofError
    from opwright._explain import Explanation as Explanation
    from opwright._explain import explain as explain
    from opwright._graph import Graph as Graph
    from opwright._graph import NamedAttrs as NamedAttrs
    from opwright._graph import Node as Node
    from opwright._graph import Operator as Operator
    from opwright._graph import Value as Value
    from opwright._graph_files import load as load
    from opwright._infer import infer as infer
    from opwright._op_list import parse_op_list as parse_op_list
    from opwright._op_search import search_ops as search_ops
    from opwright._precision import Precision as Precision
    from opwright._precision import precision as precision
    from opwright._registry import Prototype as Prototype
    from opwright._registry import Registry as Registry
    from opwright._shapes import Shapes as Shapes
    from opwright._shapes import shapes as shapes
    from opwright._show import show as show
    from opwright._targets import kernels as kernels
    from opwright._targets import snapshot as snapshot
    from opwright._targets import targets as targets
    from opwright.custom_op import InputType as InputType
    from opwright.custom_op import OpAttr as OpAttr
    from opwright.custom_op import OpInput as OpInput
    from opwright.custom_op import OpOutput as OpOutput
    from opwright.custom_op import OpProtoDescriptor as OpProtoDescriptor
    from opwright.custom_op import OutputType as OutputType
    from opwright.custom_op import clear_registered_op_protos as clear_registered_op_protos
    from opwright.custom_op import (
        get_registered_op_proto_by_descriptor_key as get_registered_op_proto_by_descriptor_key,
    )
    from opwright.custom_op import (
        get_registered_op_proto_by_op_type as get_registered_op_proto_by_op_type,
    )
    from opwright.custom_op import get_registered_op_proto_dicts as get_registered_op_proto_dicts
    from opwright.custom_op import get_registered_op_protos as get_registered_op_protos
    from opwright.custom_op import register_op as register_op
    from opwright.lowering import lower as lower
    from opwright.reference import run as run
    from opwright.repair import Fixed as Fixed
    from opwright.repair import fix as fix

# A module is imported when one of its names is first used.
_NAMES_OF_MODULE = {
    "_check": ("check",),
    "_command": ("check_command",),
    "_convert": ("convert",),
    "_core": ("Diagnostic", "Report", "Tensor", "TensorDesc", "__version__"),
    "_core.target": ("Target",),
    "_diff": ("Diff", "diff"),
    "_enums": ("DataType", "Format"),
    "_errors": ("Error", "InferenceError", "LoweringError", "OpListError", "ProofError"),
    "_explain": ("Explanation", "explain"),
    "_graph": ("Graph", "NamedAttrs", "Node", "Operator", "Value"),
    "_graph_files": ("load",),
    "_infer": ("infer",),
    "_op_list": ("parse_op_list",),
    "_op_search": ("search_ops",),
    "_precision": ("Precision", "precision"),
    "_registry": ("Prototype", "Registry"),
    "_shapes": ("Shapes", "shapes"),
    "_show": ("show",),
    "_targets": ("kernels", "snapshot", "targets"),
    "custom_op": (
        "InputType",
        "OpAttr",
        "OpInput",
        "OpOutput",
        "OpProtoDescriptor",
        "OutputType",
        "clear_registered_op_protos",
        "get_registered_op_proto_by_descriptor_key",
        "get_registered_op_proto_by_op_type",
        "get_registered_op_proto_dicts",
        "get_registered_op_protos",
        "register_op",
    ),
    "lowering": ("lower",),
    "reference": ("run",),
    "repair": ("Fixed", "fix"),
}
_SUBMODULES = ("codegen", "custom_op", "lowering", "ops")

if not TYPE_CHECKING:
    __getattr__, __dir__ = _lazy_exports(__name__, _NAMES_OF_MODULE, _SUBMODULES)
    __all__ = sorted({*__dir__()} - {"__version__", "codegen", "custom_op", "lowering"})

del TYPE_CHECKING
