import importlib
import json
import multiprocessing
import pickle
import sys
import types

import pytest

import opwright as ow
from opwright import TensorDesc, custom_op
from support.prototypes import entry, msopgen, tensor, write

FOR_GE = """\
from __future__ import annotations
from dataclasses import dataclass
from typing import List, Optional, Tuple

from ge.custom_op import EagerExecuteOp, register_op, register_op_impl
from ge.graph import DataType, Format
from ge.runtime import StorageShape, Tensor, TensorDesc

print("loading")

@dataclass
class Settings:
    format: Format = Format.FORMAT_ND

@register_op(op_type="Grow")
def grow(
    x: TensorDesc, skip: Optional[TensorDesc], *, size: int = 5
) -> Tuple[TensorDesc, TensorDesc, List[TensorDesc]]:
    shape = x.shape.origin_shape
    facts = [shape.dim_num, shape.size, int(shape.is_scalar), shape.get_dim(0)]
    copy = TensorDesc(x.shape, x.data_type)
    shape.set_dim(0, size)
    shape.append_dim(1)
    x.data_type = DataType.DT_INT8
    scalar = TensorDesc([1], DataType.DT_BOOL)
    scalar.shape = None
    return x, copy, [scalar, TensorDesc(StorageShape(facts, [9]), DataType.DT_INT32)]

@register_op(op_type="Like")
def like(*, value: Tensor) -> TensorDesc:
    import ge.runtime

    return ge.runtime.TensorDesc(value.shape, value.data_type)

@register_op_impl(op_type="Grow")
class Kernel(EagerExecuteOp): ...
"""


def ours(op_type, body="x", prelude=""):
    return (
        f"import opwright as ow\n{prelude}\n@ow.register_op(op_type='{op_type}')\n"
        f"def rule(x: ow.TensorDesc) -> ow.TensorDesc:\n    return {body}\n"
    )


def loaded(*paths):
    registry = ow.Registry()
    for path in paths:
        registry.load(path)
    return registry


def shape_from(registry, op_type="Mine"):
    return ow.infer(op_type, [TensorDesc([2])], {}, registry=registry)[0].shape


def test_a_file_written_for_ge_loads_and_leaves_nothing_behind(tmp_path):
    search_path = [*sys.path]
    registry = loaded(write(tmp_path / "for_ge.py", FOR_GE))
    assert not [name for name in sys.modules if name.partition(".")[0] in ("ge", "for_ge")]
    assert sys.path == search_path and [*tmp_path.iterdir()] == [tmp_path / "for_ge.py"]
    assert custom_op.get_registered_op_protos() == [] and "Grow" not in ow.Registry()

    outputs = ow.infer("Grow", [TensorDesc([2, 3], "float16")], {}, registry=registry)
    assert [*map(str, outputs)] == ["int8[5, 3, 1]", "float16[2, 3]", "bool[]", "int32[2, 6, 0, 2]"]
    value = ow.Tensor.from_bytes(TensorDesc([2], "int8"), b"ab")
    assert ow.infer("Like", [], {"value": value}, registry=registry) == [value.desc]


def test_a_real_ge_package_is_put_back_even_after_a_failure(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ge", real := types.ModuleType("ge"))
    with pytest.raises(ow.Error, match="ZeroDivisionError"):
        loaded(write(tmp_path / "ops.py", FOR_GE + "1 / 0"))
    assert sys.modules["ge"] is real and "ge.runtime" not in sys.modules


def test_ops_on_the_command_line(tmp_path, cli):
    ops = write(tmp_path / "mine.py", ours("Mine", "ow.TensorDesc([9], 'float16')", "print('hi')"))
    op_list = write(tmp_path / "list.json", [entry("Mine", [tensor([2])], [tensor([2])])])
    outcome = cli("check", op_list, "--ops", ops, "--format", "json")
    assert [d["rule"] for d in json.loads(outcome.out)["diagnostics"]] == ["output-mismatch"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("x = 1\ndef (", 2, "SyntaxError"),
        ("\n\nimport no_such_module", 3, "No module named 'no_such_module'"),
        ("import sys\nsys.exit(0)", 2, "SystemExit"),
        (ours("Mine").replace("x: ow.TensorDesc", "x: int"), 3, "annotate the input `x`"),
        (ours("Mine") + ours("Mine").replace("rule", "other"), 8, "and again by"),
        ("x = 1\0", None, "null bytes"),
    ],
)
def test_a_file_that_fails_gets_a_located_message(tmp_path, cli, text, line, message):
    path = write(tmp_path / "broken.py", text)
    if sys.version_info < (3, 11) and "@" in text:
        line += 1  # There, a decorator is called on the line of its `def`.
    with pytest.raises(ow.Error) as caught:
        loaded(path)
    [fault] = caught.value.diagnostics
    assert (fault.file, fault.line) == (str(path), line) and message in fault.message
    outcome = cli("ops", "--ops", path)
    assert outcome.status == 1 and message in outcome.err


def test_an_edited_file_loads_again(tmp_path):
    registry = loaded(path := write(tmp_path / "mine.py", ours("Mine")))
    registry.load(write(path, ours("Mine", "ow.TensorDesc([9])")))
    assert shape_from(registry) == (9,)


def test_a_file_may_have_the_name_of_a_module(tmp_path):
    prelude = "import json; json.dumps"
    assert "Mine" in loaded(write(tmp_path / "json.py", ours("Mine", prelude=prelude)))
    assert importlib.import_module("json") is json


@pytest.mark.parametrize("statement", ["import neighbour", "from . import neighbour"])
def test_every_registry_gets_the_ops_that_a_file_imports(tmp_path, statement):
    folder = tmp_path / "my_ops"
    if statement.startswith("from"):
        write(folder / "__init__.py", "")
    write(folder / "neighbour.py", ours("Other"))
    path = write(folder / "mine.py", ours("Mine", prelude=statement))
    for target in (path, path, folder):
        assert {"Mine", "Other"} <= loaded(target).keys()
    assert not {"neighbour", "my_ops", "my_ops.neighbour"} & sys.modules.keys()


def test_in_a_folder_only_files_that_declare_are_run_and_a_failure_costs_no_other(tmp_path):
    write(tmp_path / "setup.py", "raise SystemExit('must not run')")
    write(tmp_path / "a.py", ours("Broken", prelude="1 / 0"))
    write(tmp_path / "deep" / "b.py", ours("Mine"))
    write(tmp_path / "z.json", [msopgen("Mine")])
    registry = ow.Registry()
    [fault] = registry.load(tmp_path).diagnostics
    assert fault.file.endswith("a.py") and shape_from(registry) == (2,)
    assert registry["Mine"].columns is not None


def importable_rule(x: TensorDesc) -> TensorDesc:
    return TensorDesc([4])


def test_a_registry_is_pickled_with_its_rules(tmp_path):
    ow.register_op(op_type="Declared")(importable_rule)
    script = write(tmp_path / "mine.py", ours("Mine", "ow.TensorDesc([9])"))
    registry = loaded(script, write(tmp_path / "other.json", [msopgen("Other")]))
    script.unlink()
    custom_op.clear_registered_op_protos()
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(registry))))
    assert copy == registry and copy["Other"].columns == registry["Other"].columns
    assert (shape_from(copy), shape_from(copy, "Declared")) == ((9,), (4,))


def test_a_registry_reaches_another_process(tmp_path):
    registry = loaded(write(tmp_path / "mine.py", ours("Mine", "ow.TensorDesc([9])")))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        [desc] = pool.apply(ow.infer, ("Mine", [TensorDesc([2])], {}), {"registry": registry})
    assert desc.shape == (9,)


LATE_IMPORT = """\
import opwright as ow

@ow.register_op(op_type="Mine")
def rule(x: ow.TensorDesc) -> ow.TensorDesc:
    from {} import calls
    print("called")
    calls.append(x)
    return ow.TensorDesc([len(calls)])
"""


@pytest.mark.parametrize("module", ["tally", ".tally"])
def test_a_rule_imports_a_neighbour_once_and_in_private(tmp_path, module):
    write(tmp_path / "pack/tally.py", "calls = []")
    if module.startswith("."):
        write(tmp_path / "pack/__init__.py", "")
    registry = loaded(write(tmp_path / "pack/mine.py", LATE_IMPORT.format(module)))
    path = list(sys.path)
    assert (shape_from(registry), shape_from(registry)) == ((1,), (2,))
    assert sys.path == path and not {"tally", "pack", "pack.tally"} & sys.modules.keys()


def test_what_a_rule_prints_stays_out_of_the_output(tmp_path, cli):
    script = write(tmp_path / "mine.py", ours("Mine", "print('called') or x"))
    listed = cli("gen", "oplist", script, "--shape=2")
    path = write(tmp_path / "list.json", json.loads(listed.out))
    checked = cli("check", path, "--ops", script, "--format=json")
    assert json.loads(checked.out)["ok"] and "called" in listed.err and "called" in checked.err


def test_unpickling_does_not_lose_a_rule_in_silence(tmp_path):
    neighbour = write(tmp_path / "sizes.py", "")
    pickled = pickle.dumps(loaded(write(tmp_path / "mine.py", ours("Mine", "x", "import sizes"))))
    neighbour.unlink()
    with pytest.raises(ow.Error, match="No module named 'sizes'"):
        pickle.loads(pickled)
    # A fault that was reported on loading is not raised later.
    registry = loaded(tmp_path)
    assert pickle.loads(pickle.dumps(registry)) == registry
