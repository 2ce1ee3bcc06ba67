"""A project as a source of ops: loaded, or found beside a list or a model."""

import pickle
from pathlib import Path

import onnx
import pytest

import opwright as ow
from support.projects import HEADER, INI, PLUGIN, found, op_list, save, write

NO_MASK = {"    .OPTIONAL_INPUT(mask, TensorType({DT_FLOAT16, DT_FLOAT}))\n": ""}
TWO_INPUTS = {"OPTIONAL_INPUT": "INPUT"}


def loaded(*paths):
    registry = ow.Registry()
    reports = [registry.load(path) for path in paths]
    return registry, [fault for report in reports for fault in report.diagnostics]


def model(path, opset):
    text = f"""<ir_version: 8, opset_import: ["" : {opset}]>
        net (float16[4,8] x) => (float16[4,8] y) {{ y = Blend (x) }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


@pytest.mark.parametrize(
    ("kinds", "chip", "family"),
    [
        ("opdef", "Ascend910B1", "ascend910b"),
        ("header opdef msopgen", "Ascend910B1", "ascend910b"),
        ("header ini", "Ascend310", "ascend310"),
        ("header table", "Ascend910A", "ascend910"),
    ],
)
def test_a_list_is_judged_by_each_chips_kernel(tmp_path, kinds, chip, family):
    registry, faults = loaded(write(tmp_path / "project", kinds))
    good, bad = op_list(tmp_path / "good.json"), op_list(tmp_path / "bad.json", "int8")
    assert faults == found(good, registry=registry, target=chip) == []
    assert not ow.check(bad, registry=registry, target=chip).ok
    [fault] = ow.check(good, registry=registry, target="Ascend310P3").diagnostics
    assert family in f"{fault.message} {fault.help}"


def test_the_header_gives_the_prototype_and_the_op_def_its_optional_outputs(tmp_path):
    change = {"1e-1f": "2.f", '"y").ParamType(REQUIRED)': '"y").ParamType(OPTIONAL)'}
    registry, [fault] = loaded(write(tmp_path, "header opdef", opdef=change))
    assert fault.rule == "mismatched-attrs"
    assert registry["Blend"].attrs[0].default == pytest.approx(0.1)
    assert registry["Blend"].outputs[0].kind == "optional"


def test_a_kernel_with_a_further_input_is_matched_by_name(tmp_path):
    plan = 'Input("plan").DataType({ge::DT_INT8, ge::DT_INT8}).Format(formats);\nInput("x")'
    registry, _ = loaded(write(tmp_path / "project", "header opdef", opdef={'Input("x")': plan}))
    assert found(op_list(tmp_path / "ops.json"), registry=registry, target="Ascend910B1") == []


def test_an_op_that_is_written_for_the_ai_cpu_is_not_warned_of_it(tmp_path):
    ini = "[Blend]\nopInfo.engine=DNN_VM_AICPU\ninput0.type=DT_FLOAT16\n"
    save(write(tmp_path, "header") / "cpukernel/op_info_cfg/aicpu_kernel/blend.ini", ini)
    op_list(tmp_path / "good.json")
    bad = op_list(tmp_path / "bad.json", "float")
    assert [Path(it.file) for it in ow.check(tmp_path, target="Ascend310").diagnostics] == [bad]


def test_op_info_without_a_prototype(tmp_path):
    ini = save(tmp_path / "ai_core/ascend310/ops.ini", INI + INI.replace("Blend", "Relu"))
    registry = ow.Registry()
    assert any("no prototype is known): Blend" in note for note in registry.load(ini).notes)
    assert registry["Relu"] == ow.Registry()["Relu"]
    assert "ops.ini:22" in registry["Relu"].origin


@pytest.mark.parametrize("is_pickled", [False, True])
def test_a_plugin_serves_its_own_opset_only(tmp_path, is_pickled):
    registry, _ = loaded(write(tmp_path / "a", "header"), save(tmp_path / "plugin.cc", PLUGIN))
    registry = pickle.loads(pickle.dumps(registry)) if is_pickled else registry
    assert found(model(tmp_path / "old.onnx", 11), registry=registry) == []
    [(_, message)] = found(model(tmp_path / "new.onnx", 13), registry=registry)
    assert "yours takes only ai.onnx::11::Blend" in message


def test_loading_warns_when_one_declaration_replaces_another(tmp_path):
    first = save(tmp_path / "a.h", HEADER)
    second = save(tmp_path / "b.h", HEADER.replace("0.1", "0.2"))
    for paths in [(first, second), (tmp_path,)]:
        registry, [fault] = loaded(*paths)
        assert fault.rule == "conflicting-declaration"
        assert "a.h:" in str(fault)
        assert "b.h:" in str(fault)
        assert registry["Blend"].attrs[0].default == pytest.approx(0.2)


def test_a_python_declaration_that_replaces_a_header(tmp_path):
    code = "import opwright as ow\n@ow.register_op(op_type='Blend')\n"
    save(tmp_path / "ops.py", code + "def blend(x: ow.TensorDesc) -> ow.TensorDesc: return x\n")
    _, [fault] = loaded(write(tmp_path, "header"))
    assert (fault.rule, Path(fault.file).name) == ("conflicting-declaration", "ops.py")


def test_an_edited_file_is_loaded_again_in_silence(tmp_path):
    registry, _ = loaded(path := save(tmp_path / "a.h", HEADER))
    assert registry.load(save(path, HEADER.replace("0.1", "0.2"))).diagnostics == []


def test_a_project_outranks_a_stub_and_a_deeper_project(tmp_path):
    write(tmp_path / "nn/blend", "header opdef")
    write(tmp_path / "other/nn/blend", "header opdef", header=NO_MASK)
    write(tmp_path / "tests", "header", header=NO_MASK)
    assert len(loaded(tmp_path)[0]["Blend"].inputs) == 2


def test_a_folder_judges_its_lists_models_and_scripts_by_its_projects(tmp_path):
    write(tmp_path / "blend", "header opdef plugin")
    model(tmp_path / "net.onnx", 11)
    op_list(tmp_path / "ops.json")
    assert found(tmp_path, target="Ascend910B1") == []
    save(tmp_path / "run.sh", "atc --singleop=ops.json --soc_version=Ascend310P3 --output=out\n")
    [fault] = ow.check(tmp_path).diagnostics
    assert "ascend910b" in f"{fault.message} {fault.help}"


def test_each_list_gets_the_nearest_declaration(tmp_path):
    write(tmp_path / "one/blend", "header", header=NO_MASK)
    write(tmp_path / "two/blend", "header", header=TWO_INPUTS)
    op_list(tmp_path / "one/test/ops.json", inputs=1)
    op_list(tmp_path / "two/test/ops.json", inputs=2)
    assert [rule for rule, _ in found(tmp_path)] == ["conflicting-declaration"]


def test_an_op_of_canns_is_replaced_only_inside_the_project(tmp_path):
    write(tmp_path / "stub", "header", header={"Blend": "Relu", **TWO_INPUTS})
    op_list(tmp_path / "ops.json", op_type="Relu")
    inside = op_list(tmp_path / "stub/tests/ops.json", op_type="Relu")
    assert {Path(fault.file) for fault in ow.check(tmp_path).diagnostics} == {inside}


def test_what_is_loaded_outranks_what_is_found(tmp_path):
    registry, _ = loaded(write(tmp_path / "mine", "header"))
    op_list(write(tmp_path / "found", "header", header=TWO_INPUTS) / "ops.json")
    assert found(tmp_path / "found", registry=registry) == []


def test_a_search_runs_no_python(tmp_path):
    save(tmp_path / "ops.py", "import opwright\nraise SystemExit(opwright.register_op)")
    op_list(write(tmp_path, "header") / "ops.json")
    assert found(tmp_path) == []


def test_a_project_that_is_both_loaded_and_checked_is_reported_once(tmp_path, cli):
    write(tmp_path, "header opdef", opdef={"1e-1f": "2.f"})
    assert cli("check", tmp_path, "--ops", tmp_path).out.count("mismatched-attrs") == 1
