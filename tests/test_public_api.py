"""The names that programs may rely on. Adding one is a promise, so it is made here too."""

import importlib
import mmap
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import opwright as ow
from opwright import _prototype_parts as parts
from opwright._cli import commands
from opwright._core import SingleOp
from opwright._core.target import Soc
from opwright._precision.result import NodeRange
from opwright._shapes import TensorShape
from opwright.repair.result import Change, Proof

DOCS = Path(__file__).parents[1] / "docs"

MODULES = {
    "opwright": """
        DataType Diagnostic Error Format Graph InferenceError InputType LoweringError NamedAttrs
        Node OpAttr OpInput OpListError OpOutput OpProtoDescriptor Operator OutputType Prototype
        Registry Report Target Tensor TensorDesc Value check check_command
        clear_registered_op_protos
        get_registered_op_proto_by_descriptor_key get_registered_op_proto_by_op_type
        get_registered_op_proto_dicts get_registered_op_protos infer load lower ops parse_op_list
        register_op run Shapes shapes Explanation explain Precision precision Fixed ProofError fix
        show Diff diff convert search_ops targets kernels snapshot
    """,
    "opwright.custom_op": """
        AiCore AiCpu Mark
        AttrType DTypeVar DTypes DataType InputType Named OpAttr OpInput OpOutput OpProtoDescriptor
        OutputType Tensor TensorDesc clear_registered_op_protos
        get_registered_op_proto_by_descriptor_key get_registered_op_proto_by_op_type
        get_registered_op_proto_dicts get_registered_op_protos register_op
    """,
    "opwright.lowering": """
        Attr Call Custom Handle RefusalError Row converters lower lowers op op_outputs register
    """,
    "opwright.codegen": """
        Files Project api copy_templates functions msopgen opdef oplist project proto python schema
    """,
    "opwright.codegen.op_yaml": "OpYamlError Tree api check_tree functions load_tree",
}

CLASSES = {
    "Diagnostic": "column edits file ge_code help index line message node pointer rule severity",
    "Report": "diagnostics notes ok op_count to_json",
    "Tensor": "desc from_bytes numpy tobytes",
    "TensorDesc": """
        const_value data_type format origin_format origin_shape shape shape_range sub_format
    """,
    "Registry": "copy get items keys load values",
    "Prototype": """
        attrs columns inputs kernels onnx_ops op_type origin outputs shape_rule subgraphs symbols
        tier
    """,
    "Target": """
        built_in_tables cann_version kernel_counts kind name soc storage_shape storage_size toolkit
    """,
    "Graph": """
        add attrs constant copy from_inputs from_operators infer input inputs name named_outputs
        node nodes outputs parent_graph parent_node registry remove save stage subgraph subgraphs
        targets topological_order
    """,
    "Node": """
        add_control_input add_input add_output attrs control_inputs
        control_outputs create_dynamic_input create_dynamic_output detach dynamic_input_count
        dynamic_output_count graph infer input input_attrs input_constant input_desc input_names
        inputs inputs_by_port name op_type output output_attrs output_desc output_names outputs
        prototype remove_control_input set_hooks set_input set_input_desc set_output_desc
        set_subgraph subgraph_slots subgraphs verify
    """,
    "Operator": "copy_all set_type_hooks",
    "Value": """
        T astype constant desc dtype elements graph handle_descs index marks ndim node replace_uses
        reshape shape size transpose uses
    """,
}

# Users get these from other objects, and import none of them.
RETURNED = [
    *(Change, NodeRange, Proof, SingleOp, Soc, TensorShape),
    *(parts.Attr, parts.Columns, parts.Kernel, parts.KernelPort),
    *(parts.Port, parts.Subgraph, parts.Symbol),
]

COMMANDS = """
    check plan explain ops targets snapshot show diff convert gen precision shapes fix completion
"""


@pytest.mark.parametrize("name", MODULES)
def test_a_module_exports_exactly_these_names(name):
    module = importlib.import_module(name)
    assert set(module.__all__) == set(MODULES[name].split())
    assert all(getattr(module, exported).__doc__ for exported in module.__all__)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_has_exactly_these_members(name):
    kind = getattr(ow, name)
    own = set(dir(kind)) - set(dir(kind.__base__))
    assert {member for member in own if not member.startswith("_")} == set(CLASSES[name].split())


def words_in_code(page):
    pieces = re.findall(r"```.*?```|`[^`\n]+`", page.read_text("utf-8"), re.DOTALL)
    return set(re.findall(r"\w+", " ".join(pieces)))


PAGES = [words_in_code(page) for page in DOCS.glob("*.md") if page.name != "architecture.md"]
PUBLIC = [importlib.import_module(name) for name in [*MODULES, "opwright.lowering.converters"]]
EXPORTED = [getattr(module, name) for module in PUBLIC for name in module.__all__]


@pytest.mark.parametrize("module", PUBLIC, ids=lambda module: module.__name__)
def test_the_manual_shows_each_name_of_a_public_module(module):
    assert f"`{module.__name__}`" in (DOCS / "python.md").read_text("utf-8")
    own = {
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    }
    assert own <= set(module.__all__)
    assert set(module.__all__) - set().union(*PAGES) == set()


@pytest.mark.parametrize(
    "kind",
    # The members of GE's two enums are GE's own names.
    [
        kind
        for kind in dict.fromkeys(it for it in EXPORTED + RETURNED if isinstance(it, type))
        if kind not in (ow.DataType, ow.Format)
    ],
    ids=lambda kind: kind.__name__,
)
def test_the_pages_that_name_a_class_show_each_of_its_members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("opwright")]
    assert ours
    names = {name for it in ours for name in [*vars(it), *getattr(it, "__annotations__", ())]}
    shown = set().union(*(words for words in PAGES if kind.__name__ in words))
    assert {name for name in names if not name.startswith("_")} - shown == set()


def test_each_command_has_a_function():
    table = (DOCS / "python.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)[^|]*\| `(?:ow|codegen)\.\w+\(", table, re.MULTILINE)
    assert {*commands.COMMANDS} - {*rows} == {"completion"}


def test_these_are_the_commands():
    assert {*commands.COMMANDS} == {*COMMANDS.split()}


def test_no_submodule_hides_a_function():
    assert {module.name for module in pkgutil.iter_modules(ow.__path__)} & set(ow.__all__) == {
        "ops"
    }


def test_checking_an_op_list_loads_no_other_package():
    script = """
import sys
before = set(sys.modules)
import opwright
assert opwright.check([{"op": "NoOp"}], target="Ascend310P3").ok
loaded = {name.split(".")[0] for name in set(sys.modules) - before}
print(*loaded - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").split() == [
        "opwright"
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_importing_leaves_address_space_for_a_capped_process():
    script = "import opwright._core; print(open('/proc/self/statm').read().split()[0])"
    pages = int(subprocess.check_output([sys.executable, "-c", script]))
    assert pages * mmap.PAGESIZE < 256 << 20
