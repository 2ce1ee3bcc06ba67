import json
import os
import pickle

import pytest

import opwright as ow
from opwright import DataType, Format, TensorDesc
from opwright._core import driver
from opwright._registry import resolve
from support.machine import symlink
from support.prototypes import entry, header, msopgen, names, port, tensor, write

HEADERS = "opp/built-in/op_proto/inc"


def loaded(*paths):
    registry = ow.Registry()
    for path in paths:
        registry.load(path)
    return registry


@pytest.fixture
def toolkit(tmp_path):
    """`Both` and `Vendors` are in more than one package."""
    root = tmp_path / "Ascend/ascend-toolkit/latest"
    other_ports = header("Abs", ".INPUT(a, DT_FLOAT)", ".OUTPUT(b, DT_FLOAT)")
    write(root / HEADERS / "ops.h", header("Relu") + other_ports + header("Both") + header("Own"))
    write(root / "tools/msopgen/sample.h", header("Sample"))
    write(root / "opp/vendors/config.ini", "load_priority=zeta, alpha,gone\r\n")
    vendors = {"zeta": ["Vendors", "Gelu"], "alpha": ["Vendors", "Both"], "unlisted": ["Unlisted"]}
    for name, op_types in vendors.items():
        write(root / f"opp/vendors/{name}/op_proto/inc/op_proto.h", "".join(map(header, op_types)))
    return root


def test_a_registry_is_a_mapping_that_only_load_changes(tmp_path):
    registry = ow.Registry()
    copy = registry.copy()
    report = registry.load(write(tmp_path / "mine.h", header("Mine")))
    assert (report.ok, report.op_count, len(registry) - len(copy)) == (True, 1, 1)
    assert "Mine" not in copy and "Mine" not in ow.Registry() and 3 not in registry
    assert list(registry) == sorted(registry) and registry.get("Nothing") is None
    with pytest.raises(KeyError, match="did you mean `Mine`"):
        registry["Mien"]
    with pytest.raises(ValueError, match="default registry"):
        resolve(None).load(tmp_path)


def test_a_prototype_is_a_value():
    conv = ow.Registry()["Conv2D"]
    assert names(conv.inputs) == ["x", "filter", "bias", "offset_w"]
    assert repr(conv).startswith("<Prototype Conv2D(x, filter, bias?, offset_w?; strides, pads, ")
    for each in ow.Registry().values():
        parts = each.inputs, each.outputs, each.attrs, each.subgraphs, each.symbols
        assert (
            len({each, ow.Prototype(each.op_type, *parts), pickle.loads(pickle.dumps(each))}) == 1
        )


@pytest.mark.parametrize("way", ["", "opp", "opp/built-in", "..", "../.."])
def test_a_toolkit_is_found_and_its_packages_ranked(toolkit, way):
    registry = loaded(toolkit / way)
    assert "Sample" not in registry and "Unlisted" not in registry
    assert "zeta" in registry["Vendors"].origin and "alpha" in registry["Both"].origin
    assert registry["Own"].origin.startswith("toolkit, ")
    assert registry["Own"].origin.endswith("ops.h:13")


@pytest.mark.parametrize("way", ["", "ascend-toolkit"])
def test_one_release_needs_no_link_to_it(tmp_path, way, cli):
    write(tmp_path / "ascend-toolkit/8.0" / HEADERS / "a.h", header("Own"))
    assert cli("ops", "Own", "--toolkit", tmp_path / way).status == 0
    write(tmp_path / "ascend-toolkit/8.1" / HEADERS / "a.h", header("Own"))
    assert cli("ops", "Own", "--toolkit", tmp_path / way).status == 2


def test_only_a_toolkits_prototype_with_the_same_ports_keeps_the_built_in_rule(toolkit):
    for registry in (loaded(toolkit), pickle.loads(pickle.dumps(loaded(toolkit)))):
        shapes = [
            ow.infer(op_type, [TensorDesc([2])], {}, registry=registry)[0].shape
            for op_type in ("Relu", "Abs", "Gelu")
        ]
        assert shapes == [(2,), (-2,), (-2,)] and registry["Relu"].tier == "toolkit"


def test_the_users_op_wins_in_either_order(toolkit, tmp_path):
    own = write(tmp_path / "own.json", [msopgen("Gelu")])
    assert loaded(own, toolkit)["Gelu"].tier == loaded(toolkit, own)["Gelu"].tier == "user"


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("opp/op_proto/custom/deep/a.h", "opp/op_proto/built-in/inc/a.h"),
        (
            "opp/built-in/op_graph/inc/ops_proto_nn.h",
            "opp/built-in/op_graph/inc/ops_proto_legacy.h",
        ),
        ("opp_latest/built-in/op_proto/inc/a.h", f"{HEADERS}/a.h"),
    ],
)
def test_other_layouts(tmp_path, winner, loser):
    write(tmp_path / winner, header("Both"))
    write(tmp_path / loser, header("Both") + header("Own"))
    registry = loaded(tmp_path)
    assert f", {tmp_path / winner}:" in registry["Both"].origin
    assert f", {tmp_path / loser}:" in registry["Own"].origin


@pytest.mark.parametrize("variable", ["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_OPP_PATH"])
def test_variables_reach_the_command_line_alone(toolkit, cli, monkeypatch, variable):
    monkeypatch.setenv(variable, str(toolkit / "opp" if "OPP" in variable else toolkit))
    assert "ops.h:13" in cli("ops", "Own").out and "Own" not in ow.Registry()


def test_listed_vendors_outrank_the_toolkits_and_the_flag_outranks_variables(
    toolkit, tmp_path, cli, monkeypatch
):
    for name in ("first", "second"):
        write(tmp_path / name / "op_proto/inc/op_proto.h", header("Vendors"))
    write(tmp_path / "old" / HEADERS / "ops.h", header("Old"))
    folders = [str(tmp_path / name) for name in ("gone", "first", "second")]
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", os.pathsep.join([*folders, ""]))
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "old"))
    outcome = cli("ops", "Vendors", "--toolkit", toolkit)
    assert outcome.status == 0 and f"vendor, {folders[1]}" in outcome.out
    assert f"no vendor package at {folders[0]}" in outcome.err
    assert cli("ops", "Old", "--toolkit", toolkit).status == 2


def test_a_folder_is_searched_and_unrelated_files_are_skipped(toolkit, tmp_path):
    write(tmp_path / "a/mine.h", header("FromHeader"))
    write(tmp_path / "b/mine.json", msopgen("FromJson"))
    write(tmp_path / ".git/hidden.h", header("Hidden"))
    write(tmp_path / "list.json", [entry("Listed", [tensor([1])], [])])
    write(tmp_path / "settings.json", "// not JSON")
    write(tmp_path / "notes.txt", header("Noted"))
    symlink(tmp_path / "a/loop", tmp_path)
    registry = ow.Registry()
    assert registry.load(tmp_path).diagnostics == []
    new = registry.keys() - ow.Registry().keys()
    assert new == {"FromHeader", "FromJson", "Own", "Both", "Vendors"}


def test_paths_that_hold_no_prototypes(tmp_path, cli):
    with pytest.raises(FileNotFoundError):
        loaded(tmp_path / "gone.h")
    with pytest.raises(ValueError, match="no file that declares an op"):
        loaded(tmp_path)
    with pytest.raises(ValueError, match="found an op list"):
        loaded(write(tmp_path / "list.json", [entry("Abs", [tensor([1])], [])]))
    with pytest.raises(ValueError, match="expected a toolkit"):
        loaded(write(tmp_path / "notes.txt", "hello"))
    with pytest.raises(ow.Error, match=r"cut\.json:1:"):
        loaded(write(tmp_path / "cut.json", '[{"op": '))
    for path in (tmp_path, tmp_path / "gone", tmp_path / "notes.txt"):
        outcome = cli("ops", "--toolkit", path)
        assert outcome.status == 2 and str(path) in outcome.err


def test_one_bad_op_costs_no_other_and_check_says_the_same(tmp_path, cli):
    path = write(tmp_path / "ops.h", header("A") + header("B", ".INPUT(x") + header("C"))
    registry = ow.Registry()
    report = registry.load(path)
    assert {"A", "B", "C"} & registry.keys() == {"A", "C"}
    assert [(d.rule, d.line) for d in report.diagnostics] == [("invalid-prototype", 6)]
    assert ow.check(path).diagnostics == report.diagnostics and cli("check", path).status == 1


def test_columns_are_kept_in_order(tmp_path):
    ports = [port("x", ["fp32", "fp16"], ["ND", "FRACTAL_NZ"])], [port("y", ["bool", "bool"], "ND")]
    columns = loaded(write(tmp_path / "op.json", msopgen("Mine", *ports)))["Mine"].columns
    nd, nz = Format.FORMAT_ND, Format.FORMAT_FRACTAL_NZ
    assert columns.inputs == (((DataType.DT_FLOAT, nd), (DataType.DT_FLOAT16, nz)),)
    assert columns.outputs == (((DataType.DT_BOOL, nd),) * 2,)


MISTAKES = {
    "cann-ops__mul_sigmoid": '"fp"',
    "contest-s4__Eye_d82c8cd": '"int32"',
    "fbgemm__dense_to_jagged": "_list",
    "fbgemm__group_index_select_dim0": "_list",
    "fbgemm__segment_sum_csr": '"type"',
}


def test_real_msopgen_files_load_and_only_real_mistakes_are_reported(shared):
    paths = sorted((shared / "real/msopgen").glob("*.json"))
    assert paths
    for path in paths:
        registry, text = ow.Registry(), path.read_text("utf-8-sig")
        report = registry.load(path)
        assert all(registry[op["op"]].tier == "user" for op in json.loads(text)), path.name
        assert ow.check(path).diagnostics == report.diagnostics
        assert bool(report.diagnostics) == (path.stem in MISTAKES), str(report)
        for fault in report.diagnostics:
            assert MISTAKES[path.stem] in text.splitlines()[fault.line - 1]


def test_no_op_list_is_taken_for_msopgen(shared):
    paths = [*(shared / "real/oplists").glob("*.json"), *(shared / "real/msopst").glob("*.json")]
    assert paths and "msopgen" not in {driver.find(path, "check")[0].kind for path in paths}


@pytest.mark.parametrize(
    ("name", "content", "is_found"),
    [
        ("open.h", b"REG_OP (Open).INPUT(x, TensorType::ALL())", True),
        ("wide.h", header("Wide").encode("utf-16"), True),
        ("other.h", b"MY_REG_OP(A); REG_OP_STUB(B);", False),
        ("cut.json", b'[{"op": "Cut", "input_desc": [{"name": "x", "type": ["fp16"', True),
        ("patch.json", b'[{"op": "add", "path": "/a", "value": 1}]', False),
    ],
)
def test_checking_and_loading_a_folder_take_the_same_files(tmp_path, name, content, is_found):
    write(tmp_path / "good.h", header("Good"))
    (tmp_path / name).write_bytes(content)
    faults = ow.check(tmp_path).diagnostics
    assert (bool(faults), faults) == (is_found, ow.Registry().load(tmp_path).diagnostics)


@pytest.mark.parametrize(
    "keys",
    [
        {"input_desc": [], "output_desc": []},
        {"language": "cpp"},
        {"attr": [{"name": "tag", "param_type": "required", "type": "int"}]},
    ],
)
def test_an_op_with_no_ports_is_found_in_a_folder(tmp_path, keys):
    write(tmp_path / "fence.json", [{"op": "Fence", **keys}])
    report = ow.check(tmp_path)
    assert loaded(tmp_path)["Fence"].tier == "user" and (report.ok, report.op_count) == (True, 1)
