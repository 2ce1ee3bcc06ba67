"""The rules between the files of an op."""

import json
from pathlib import Path

import pytest

import opwright as ow
from support.projects import BINARY, FILES, HEADER, MSOPGEN, OP_DEF, found, save, write

MASK = '        Input("mask").ParamType(OPTIONAL).DataType(dtypes).Format(formats);\n'
ALPHA = '        Attr("alpha").AttrType(OPTIONAL).Float(1e-1f);\n'
CONFIG = "        AICore()"


def test_files_that_agree_are_one_clean_op(tmp_path):
    report = ow.check(write(tmp_path, " ".join(FILES)))
    assert (report.diagnostics, report.notes, report.op_count) == ([], [], 1)


@pytest.mark.parametrize(
    ("change", "rule", "message"),
    [
        (
            {"1e-1f": "0.2f"},
            "attrs",
            "the attr `alpha` of `Blend` defaults to 0.1 in the header, but to 0.2 in the OpDef",
        ),
        (
            {"Float(1e-1f)": "Int(1)"},
            "attrs",
            "the attr `alpha` of `Blend` has the type float in the header, but int in the OpDef",
        ),
        (
            {"AttrType(OPTIONAL)": "AttrType(REQUIRED)"},
            "attrs",
            "the attrs `alpha`, `mode` of `Blend` are optional in the header, but required in",
        ),
        (
            {ALPHA: "", CONFIG: ALPHA + CONFIG},
            "attrs",
            "are in the order `alpha`, `mode` in the header, but `mode`, `alpha` in the OpDef",
        ),
        ({ALPHA: ""}, "attrs", "`Blend` has the attr `alpha` in the header, but not in the OpDef"),
        ({'"y"': '"out"'}, "ports", "has the output `y` in the header, but `out` in the OpDef"),
        (
            {MASK: MASK.replace("mask", "plan") + MASK},
            "ports",
            "`Blend` lacks the input `plan` in the header, but has it in the OpDef",
        ),
        (
            {"ParamType(OPTIONAL)": "ParamType(DYNAMIC)"},
            "ports",
            "the input `mask` of `Blend` is optional in the header, but dynamic in the OpDef",
        ),
        (
            {"ge::DT_FLOAT}": "ge::DT_BF16}"},
            "dtypes",
            "`Blend` lacks bfloat16 for `x`, `mask`, `y` in the header, but has this in the OpDef",
        ),
    ],
)
def test_one_difference_gives_one_warning(tmp_path, change, rule, message):
    [fault] = ow.check(write(tmp_path, "header opdef", opdef=change)).diagnostics
    assert (fault.severity, fault.rule) == ("warning", f"mismatched-{rule}")
    assert message in fault.message


def test_both_places_are_shown(tmp_path):
    [fault] = ow.check(write(tmp_path, "header opdef", opdef={"1e-1f": "0.2f"})).diagnostics
    assert (Path(fault.file).name, fault.line, fault.column) == ("blend_proto.h", 5, 25)
    assert "blend_def.cpp:9:" in str(fault)
    assert "Float(0.2f)" in str(fault)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("binary", {"alpha": "alhpa"}, "attr `alhpa` in the binary config, but `alpha` in"),
        ("binary", {'"float16"': '"int8"'}, "has int8 for `x`, `mask`, `y` in the binary config"),
        ("binary", {'"string"': '"listInt"'}, "the type list_int in the binary config, but string"),
        ("msopgen", {"0.1": "0.5"}, "defaults to 0.5 in the msopgen file, but to 0.1 in the OpDef"),
        (
            "msopgen",
            {'"fp16"': '"float"'},
            "lacks float16 for `x`, `mask`, `y` in the msopgen file",
        ),
        ("ini", {"=mask": "=bias"}, "the input `bias` in the op info, but `mask` in the OpDef"),
        ("table", {'"mean"': '"sum"'}, 'defaults to "sum" in the op info, but to "mean" in'),
    ],
)
def test_each_kind_of_file_is_held_to_the_op_def(tmp_path, kind, change, message):
    [(_, text)] = found(write(tmp_path, " ".join(FILES), **{kind: change}))
    assert message in text


def test_a_slip_that_many_files_share_is_told_once(tmp_path):
    write(tmp_path, "header opdef binary ini msopgen", opdef={"alpha": "beta"})
    [fault] = ow.check(tmp_path).diagnostics
    assert str(fault).count("the same here") == 3


def test_a_binary_config_is_held_to_its_own_chip(tmp_path):
    narrow = """OpAICoreConfig narrow;
        narrow.DynamicShapeSupportFlag(true);
        narrow.Input("x").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        narrow.Input("mask").ParamType(OPTIONAL).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        narrow.Output("y").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend310p", narrow);"""
    write(tmp_path, "opdef binary", opdef={CONFIG: narrow + CONFIG})
    path = save(tmp_path / "op_host/config/ascend310p/blend_binary.json", BINARY)
    [fault] = ow.check(tmp_path).diagnostics
    assert Path(fault.file) == path
    assert "has float32 for `x`, `y`" in fault.message


@pytest.mark.parametrize(
    "changes",
    [
        {"opdef": {'"y").ParamType(REQUIRED)': '"y").ParamType(OPTIONAL)'}},
        {"header": {"DT_FLOAT}": "DT_FLOAT, DT_INT8}"}},
        {"header": {"Float, 0.1": "Type, DT_FLOAT16"}, "opdef": {"Float(1e-1f)": "Int(1)"}},
        {"header": {"0.1": "0.16666666"}, "opdef": {"1e-1f": "1.0f / 6"}},
        {"header": {"TensorType({DT_FLOAT16, DT_FLOAT})": "TensorType::IndexNumberType()"}},
    ],
    ids=["optional output", "wider header", "dtype as a number", "last bit", "named set"],
)
def test_what_a_header_says_in_its_own_way_is_no_difference(tmp_path, changes):
    assert found(write(tmp_path, "header opdef", **changes)) == []


def test_a_kernel_that_matches_dtypes_by_size_may_name_any(tmp_path):
    change = {'"dtype": "float16"': '"dtype": "int16", "dtype_match_mode": "DtypeByte"'}
    assert found(write(tmp_path, "opdef binary", binary=change)) == []


def test_op_info_may_leave_out_what_is_optional(tmp_path):
    assert found(write(tmp_path, "header ini", ini={"input1": "#", "alpha,mode": "mode"})) == []


@pytest.mark.parametrize("place", ["blend.json", "Blend/docs/blend.json", "json/blend.json"])
def test_an_msopgen_file_finds_the_project_that_was_made_of_it(tmp_path, place):
    save(tmp_path / "Blend/op_host/blend.cpp", OP_DEF)
    save(tmp_path / place, MSOPGEN.replace("mask", "bias"))
    assert [rule for rule, _ in found(tmp_path)] == ["mismatched-ports"]


def test_files_are_paired_by_folder_and_projects_are_compared_once(tmp_path):
    rename = {"mask": "bias", "alpha": "beta"}
    write(tmp_path / "nn/blend", "header opdef binary")
    write(
        tmp_path / "zoo/nn/blend", "header opdef binary", header=rename, opdef=rename, binary=rename
    )
    [fault] = ow.check(tmp_path).diagnostics
    assert fault.rule == "conflicting-declaration"
    assert Path(fault.file) == tmp_path / "zoo/nn/blend/op_graph/blend_proto.h"
    assert "it has the input `bias` here, but `mask` in the other place" in fault.message


def test_a_copy_with_other_dtypes_is_no_conflict(tmp_path):
    save(tmp_path / "a/blend.h", HEADER)
    save(tmp_path / "b/blend.h", HEADER.replace("DT_FLOAT16", "DT_INT8"))
    assert found(tmp_path) == []


@pytest.mark.parametrize(
    ("name", "rules"), [("Blnd", ["misspelt-registration"]), ("Blend", []), ("BlendD", [])]
)
def test_a_function_for_a_misspelt_op(tmp_path, name, rules):
    save(tmp_path / "op_host/shape.cpp", f"IMPL_OP_INFERSHAPE({name}).InferShape(Infer);")
    assert [rule for rule, _ in found(write(tmp_path, "opdef"))] == rules


@pytest.mark.parametrize(
    ("op_type", "node", "rules"),
    [
        ("Blnd", "ai.onnx::11::Blend", ["misspelt-registration"]),
        ("Blnd", "Blend", ["misspelt-registration"]),
        ("Blend", "Blend", []),
        ("BlendD", "Blend", []),
        ("Blind", "ai.onnx::11::Blind", []),
    ],
)
def test_a_plugin_for_a_misspelt_op(tmp_path, op_type, node, rules):
    plugin = f'REGISTER_CUSTOM_OP("{op_type}").FrameworkType(ONNX).OriginOpType("{node}");'
    save(tmp_path / "framework/plugin.cc", plugin)
    assert [rule for rule, _ in found(write(tmp_path, "opdef"))] == rules


@pytest.mark.parametrize(
    ("name", "helps"),
    [
        ("ascend910b1", ["write `ascend910b`"]),
        ("Ascend310P3", ["write `ascend310p`"]),
        ("ascend910b", []),
        ("ascend990", []),
    ],
)
def test_a_config_for_a_chip_in_place_of_its_family(tmp_path, name, helps):
    faults = ow.check(write(tmp_path, "opdef", opdef={"ascend910b": name})).diagnostics
    assert [(it.rule, it.help) for it in faults] == [("chip-for-family", it) for it in helps]


@pytest.mark.parametrize(("output", "count"), [('"y"', 1), ('"x"', 0)])
def test_an_idle_inference_function_is_right_only_for_an_op_in_place(tmp_path, output, count):
    text = """ge::graphStatus Infer(gert::InferShapeContext* context) { return GRAPH_SUCCESS; }
        IMPL_OP_INFERSHAPE(Blend).InferShape(Infer);"""
    save(tmp_path / "op_host/shape.cpp", text)
    assert len(found(write(tmp_path, "opdef", opdef={'"y"': output}))) == count


def test_the_report_does_not_depend_on_the_threads(tmp_path, cli):
    for number in range(60):
        name = {"Blend": f"Blend{number}"}
        changes = {"header": name, "opdef": {**name, "1e-1f": f"{number}.f"}, "binary": name}
        write(tmp_path / f"op{number}", "header opdef binary", **changes)
    one, many = (cli("check", tmp_path, "--format=json", "-j", jobs).out for jobs in (1, 7))
    assert one == many
    assert len(json.loads(one)["diagnostics"]) == 60
