"""The generated C++, built with g++ into an extension and driven through the generated Python."""

import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from opwright.codegen import op_yaml
from support.machine import needs_gxx

pytestmark = needs_gxx

HOST = Path(__file__).parent / "yaml_host"
MODULES = ("toy_framework", "_op_api", "functional_overload", "_tensor_docs", "_tensor_cpp_method")


def compile_together(folder, sources, *flags):
    """As one unit, which reads the standard library once."""
    include = Path(sysconfig.get_paths()["include"])
    if not (include / "Python.h").exists():
        pytest.skip("it needs Python.h")
    (folder / "unit.cpp").write_text(
        "".join(f'#include "{source}"\n' for source in sources), "utf-8"
    )
    command = ["g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-isystem", include, *flags]
    command += ["-iquote", folder, "-iquote", HOST, "unit.cpp"]
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr[:4000]


def write_framework_headers(folder, files, tree):
    """Every header that functions.h and functions.cc include, from the toy framework."""
    headers = dict.fromkeys(re.findall(r'#include "(.*)"', "".join(files.values())), "")
    del headers["functions.h"]
    hooks = ""
    for op in (op for op in tree.ops.values() if op.has_cpp_function):
        name = op.class_name
        result = re.search(rf"(.*) BACKEND_EXPORT {op.name}_?\(", files["functions.h"])[1]
        headers[f"{op.name}.h"] = (
            f"namespace mindspore::kernel::pyboost {{ using {name} = TracedOp<{result}>; }}\n"
        )
        headers[f"gen_ops_primitive_{name[0].lower()}.h"] += (
            f'namespace mindspore::prim {{ const PrimitivePtr kPrim{name} = "kPrim{name}"; }}\n'
        )
        hooks += f'GradHook {name}GradFuncObj{{"{name}"}};\n'
    (folder / "grad_hooks.inc").write_text(hooks, "utf-8")
    for name, text in headers.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f'#include "framework.h"\n{text}', "utf-8")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    functions = op_yaml.functions(HOST)
    api = op_yaml.api(HOST, methods=HOST / "toy_framework.py")
    functions.write(folder)
    api.write(folder)
    write_framework_headers(folder, functions, op_yaml.load_tree(HOST))
    shutil.copy(HOST / "toy_framework.py", folder)
    # The API layer comes first, to show that it needs nothing but its runtime header.
    sources = [*(name for name in api if name.endswith(".cc")), "functions.cc", "host.cc"]
    compile_together(folder, sources, "-shared", "-fPIC", "-o", "_op_api.so")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield SimpleNamespace(**{name: importlib.import_module(name) for name in MODULES})
    for name in MODULES:
        del sys.modules[name]


@pytest.fixture
def host(built):
    built._op_api.set_device("Ascend")
    built._op_api.enable_clone(True)
    built._op_api.take_trace()
    return built._op_api


@pytest.fixture
def run(built, host):
    """Evaluates an expression over the tensors x, y and z, and F, the module of functions."""
    names = {name: built.toy_framework.Tensor(name) for name in "xyz"}
    return lambda call: eval(call, {"F": built.functional_overload, **names})


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("x.add(2)", "AddScalar@Ascend(x, 2, 1)"),
        ("x.add(y)", "AddExt@Ascend(x, y, 1)"),
        ("x.add([1])", "('fallback', (x, [1]), {})"),
        ("F.add(other=y, input=x)", "AddExt@Ascend(x, y, 1)"),
        ("x.add(y, alpha=0.5)", "AddExt@Ascend(x, y, 0.5)"),
        ("x + y", "AddExt@Ascend(x, y, 1)"),
        ("x.plus(2, alpha=3)", "AddScalar@Ascend(x, 2, 3)"),
        ("F.plus(x, True)", "AddScalar@Ascend(x, True, 1)"),
        ("x.reshape(2, 3)", "Reshape@Ascend(x, (2, 3), False)"),
        ("x.reshape(6)", "Reshape@Ascend(x, (6,), False)"),
        ("x.reshape((2, 3))", "Reshape@Ascend(x, (2, 3), False)"),
        ("x.reshape([2, 3])", "Reshape@Ascend(x, [2, 3], False)"),
        ("x.reshape(y)", "Reshape@Ascend(x, y, False)"),
        ("x.reshape(shape=())", "Reshape@Ascend(x, (), False)"),
        ("F.reshape(x, 2, 3, copy=True)", "Reshape@Ascend(x, (2, 3), True)"),
        ("x.where(y, z)", "Select@Ascend(y, x, z)"),
        ("x.clamp_(None, 2)", "InplaceClamp@Ascend(x, nullopt, 2)"),
        ("F.seed()", "Seed@Ascend()"),
        ("F.empty(2, 3)", "primitive Empty([2, 3])"),
    ],
)
def test_calls(run, call, result):
    assert str(run(call)) == result


@pytest.mark.parametrize(
    "call",
    [
        "x.add(y, 2)",
        "x.add()",
        "x.add(y, other=y)",
        "x.add(y, beta=1)",
        "x.add(y, input=y)",
        "F.add(x, [1])",
        "x.reshape(2, 1.5)",
        "x.reshape(2, True)",
        "x.reshape((2,), (3,))",
        "x.reshape(None)",
        "x.split(1)",
        "x.split(dtype=1)",
        "F.seed(1)",
    ],
)
def test_calls_that_match_nothing(run, call):
    with pytest.raises(TypeError, match="matches none of"):
        run(call)


def test_a_mismatch_lists_the_signatures(run):
    with pytest.raises(TypeError) as raised:
        run("x.add(y, alpha='2')")
    assert str(raised.value).splitlines() == [
        "Tensor.add(Tensor, alpha=str) matches none of:",
        "  Tensor.add(other: number, *, alpha: number = 1)",
        "  Tensor.add(other: tensor, *, alpha: number = 1)",
        "  Tensor.add(other: tensor | any)",
    ]


@pytest.mark.parametrize(
    ("device", "call", "result"),
    [
        ("GPU", "x.add(2)", "AddScalar@GPU(x, 2, 1)"),
        ("CPU", "x.add(2, alpha=3)", "('fallback_add', (x, 2), 3)"),
        ("GPU", "F.add(x, y)", "('fallback_add', (x, y), 1)"),
        ("CPU", "F.add(x, y)", "AddExt@CPU(x, y, 1)"),
        ("CPU", "x.where(y, other=z)", "('fallback', (x, y), {'other': z})"),
    ],
)
def test_devices(host, run, device, call, result):
    host.set_device(device)
    assert str(run(call)) == result


def test_defaults_handlers_and_several_results(run):
    call = "Split@Ascend(x, str_to_enum:'even', dtype_to_type_id:<class 'int'>, 1e-05)"
    assert run("x.split()") == ((call, "second"), call)


def test_the_steps_of_an_in_place_op(host, run):
    run("x.clamp_(max=2)")
    assert host.take_trace().splitlines() == [
        "In inplace_clamp function",
        "clone InplaceClamp@Ascend kPrimInplaceClamp Ascend(x, nullopt, 2)",
        "InplaceClamp@Ascend(x, nullopt, 2)",
        "InplaceClamp grad of InplaceClamp@Ascend(x, nullopt, 2)",
        "Out inplace_clamp function",
        "last InplaceClamp@Ascend",
    ]


def test_only_in_place_ops_need_the_clone_hook(host, run):
    host.enable_clone(False)
    assert run("x + y") == "AddExt@Ascend(x, y, 1)"
    with pytest.raises(RuntimeError, match="RegisterCloneFunc"):
        run("x.clamp_()")


def test_awkward_names(host, run):
    result = r"""Delete@Ascend(x, 1, 2, 0, 0, 0, 0, 3, '"??/\\')"""
    arguments = "**{'from': 1, 'op': 2, 'class': 3}"
    assert run(f"F.lambda_(x, {arguments})") == result
    assert run(f"getattr(x, 'lambda')({arguments})") == result
    assert run(f"""getattr(x, '../a "name"')({arguments})""") == result
    host.set_device("CPU")
    with pytest.raises(LookupError, match="from the fallback"):
        run("F.lambda_(x)")


def test_calls_keep_no_references(built, host):
    x, y = built.toy_framework.Tensor("x"), built.toy_framework.Tensor("y")
    before = sys.getrefcount(x), sys.getrefcount(y)
    for device in ("Ascend", "GPU"):
        host.set_device(device)
        x.add(other=y)
        with pytest.raises(TypeError):
            x.reshape(y, y)
    assert (sys.getrefcount(x), sys.getrefcount(y)) == before


def test_overload_tables(host):
    methods = host.candidates(True).splitlines()
    assert [line for line in methods if line.startswith(("plus", "reshape"))] == [
        "plus -> DeprecatedAdd: Tensor.plus(other: tensor | any)",
        "plus -> AddScalar alpha=: Tensor.plus(other: number, *, alpha: number = 1)",
        "plus -> AddExt alpha=: Tensor.plus(other: tensor, *, alpha: number = 1)",
        "reshape -> Reshape *1: "
        "Tensor.reshape(*shape: tuple[int] | tensor | list[int], copy: bool = False)",
    ]
    assert "empty -> Empty *0: empty(*size: list[int])" in host.candidates(False).splitlines()


def test_docs(built):
    tensor, functions = built.toy_framework.Tensor, built.functional_overload
    built._tensor_docs.attach_docs(tensor)
    assert tensor.add.__doc__ == tensor.__add__.__doc__ == 'Adds "other" */ \\\nto this tensor??/'
    assert tensor.plus.__doc__ == "Another name of add."
    assert tensor.numpy.__doc__ == "Written in Python."
    doc = 'Computes :math:`a + \\alpha b`.\n\n    >>> print("""加法""")'
    assert inspect.getdoc(functions.add).strip() == inspect.getdoc(functions.plus).strip() == doc
    assert functions.empty.__doc__ == "empty(*size: list[int])"


def test_the_list_of_methods(built):
    members = vars(built.toy_framework.Tensor).items()
    in_cpp = sorted(name for name, member in members if type(member) is type(str.join))
    assert built._tensor_cpp_method.tensor_cpp_methods == in_cpp
    assert "dangling" not in in_cpp


@pytest.mark.may_skip
@pytest.mark.skipif(not os.environ.get("SLOW_TESTS"), reason="set SLOW_TESTS=1 to run it")
def test_the_whole_of_mindspores_tree_compiles(shared, tmp_path):
    root = shared / "real/mindspore-yaml/ops"
    functions, api = op_yaml.functions(root), op_yaml.api(root)
    functions.write(tmp_path)
    api.write(tmp_path)
    write_framework_headers(tmp_path, functions, op_yaml.load_tree(root))
    sources = [name for name in (*api, *functions) if name.endswith(".cc")]
    compile_together(tmp_path, sources, "-fsyntax-only")
