"""The verdict of atc's ONNX parser on whole models: severities, releases, causes and real files."""

import json
import re

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opwright as ow
from opwright._rule_book import rules_by_topic
from support.parser import kinds, obstacles, one_node, parse, save, under_atc, verdict

RELU = "net (float[2] x) => (float[2] y) { [act] y = Relu (x) }"


def summary(report):
    return [(fault.severity, fault.rule, fault.ge_code) for fault in report.diagnostics]


@pytest.mark.parametrize("rule", rules_by_topic()["atc's ONNX parser"], ids=lambda rule: rule.name)
def test_the_example_of_a_rule_breaks_it_alone(tmp_path, rule):
    text = re.search(r"```onnx\n(.*?)```", rule.doc, flags=re.DOTALL)[1]
    path = save(tmp_path, onnx.parser.parse_model(text) if text.startswith("<") else parse(text))
    found = under_atc(path, cann="9.1").diagnostics
    assert [(fault.rule, fault.severity) for fault in found] == [(rule.name, rule.severity)]


def test_a_refusal_is_an_error_only_where_atc_gets_that_far(tmp_path):
    path = save(tmp_path, one_node("float[2,3] x", "Selu <alpha = 2.0> (x)"))
    assert summary(under_atc(path)) == [("error", "atc-refuses", "E11010")]
    assert summary(under_atc(path, "--mode=3")) == [("warning", "atc-refuses", "E11010")]
    assert summary(ow.check(path)) == [("warning", "atc-refuses", "E11010")]


@pytest.mark.parametrize("command", ["show", "shapes", "convert"])
def test_other_commands_give_no_verdict(cli, tmp_path, command):
    output = ["-o", tmp_path / "out.air"] if command == "convert" else []
    status, out, err = cli(command, save(tmp_path, parse(RELU, 20)), *output)
    assert status == 0
    assert "atc-" not in out + err


@pytest.mark.parametrize(("cann", "code"), [("8.1", "E19010"), ("8.5", "E13010"), (None, "E13010")])
def test_one_diagnostic_covers_an_opset(tmp_path, cann, code):
    nodes = "k = Constant <value = float {1}> () [first] a = Add (x, k) b = Gelu (a) y = Relu (b)"
    path = save(tmp_path, one_node("float[2] x", nodes, 20))
    (fault,) = under_atc(path, cann=cann).diagnostics
    assert (fault.severity, fault.ge_code, fault.node) == ("error", code, "first")
    assert fault.message == "opset 20: atc reads up to 18 (3 nodes)"


@pytest.mark.parametrize(
    ("cann", "severity"), [("8.1", "error"), ("9.1", "error"), (None, "warning")]
)
def test_only_older_releases_refuse_a_second_domain(tmp_path, cann, severity):
    model = parse(RELU, imports=', "ai.onnx.ml" : 3')
    assert kinds(tmp_path, model) == ["several-domains"]
    assert summary(under_atc(save(tmp_path, model), cann=cann)) == [
        (severity, "atc-domains", "E16005")
    ]


def test_ops_of_other_domains(tmp_path):
    text = """net (float[2] x) => (y) {
        a = com.microsoft.Gelu (x) b = mine.Twice (a) c = npu.NPUMish (b) y = npu.NPUNew (c)
    }
    <domain: "mine", opset_import: ["" : 17]> Twice (p) => (q) { q = Add (p, p) }"""
    model = parse(text, imports=', "com.microsoft" : 1, "mine" : 1, "npu" : 1')
    assert kinds(tmp_path, model) == ["onnxruntime-op", "local-function"]
    report = under_atc(save(tmp_path, model))
    assert summary(report) == [("warning", "atc-no-plugin", "E13010")] * 2
    assert "com.microsoft::1::Gelu" in report.diagnostics[0].message
    assert any("whether atc reads" in note and "NPUNew" in note for note in report.notes)


def test_a_node_that_is_not_needed_is_refused_but_changes_nothing(tmp_path):
    nodes = "[turn] a = Transpose (x) [cut] b = Shape <start = 1> (x) [act] y = Relu (x)"
    path = save(tmp_path, one_node("float[2,3] x", nodes))
    assert [fault.node for fault in verdict(under_atc(path))] == ["turn"]
    assert [fault.node for fault in verdict(under_atc(path, "--out_nodes=cut:0"))] == [
        "turn",
        "cut",
    ]


def test_any_gear_can_make_the_result_differ(tmp_path):
    node = 'MaxPool <kernel_shape = [2, 2], strides = [2, 2], auto_pad = "SAME_LOWER"> (x)'
    path = save(tmp_path, one_node("float[1,1,H,W] x", node))
    flags = ["--input_shape=x:1,1,-1,-1", "--input_format=NCHW"]
    assert verdict(under_atc(path, *flags, "--dynamic_image_size=4,4;8,8")) == []
    (fault,) = verdict(under_atc(path, *flags, "--dynamic_image_size=4,4;5,5;7,7"))
    assert "nodes" not in fault.message


def test_unknown_shapes_are_noted(tmp_path):
    path = save(tmp_path, one_node("float[2] x", "h = NPUNew (x) y = GlobalMaxPool (h)"))
    report = ow.check(path)
    assert report.diagnostics == []
    assert any("what atc computes" in note and "GlobalMaxPool" in note for note in report.notes)


def test_a_node_that_breaks_onnx_too_has_one_error(tmp_path):
    path = save(tmp_path, one_node("float[2] x", "Concat (x, x)"))
    assert summary(under_atc(path)) == [("error", "invalid-node", "E11010")]


def test_obstacles_stand_where_the_file_has_them(tmp_path):
    nodes = """[choice] y = If (c) <
            then_branch = t () => (a) { p = Relu (h) [inner] a = Transpose (p) },
            else_branch = e () => (b) { b = Neg (h) }>
        h = Transpose (x)"""
    found = obstacles(tmp_path, one_node("float[2,2] x, bool c", nodes))
    assert [obstacle[:5] for obstacle in found] == [
        ("transpose-without-perm", "Transpose", "", 1, []),
        ("transpose-without-perm", "Transpose", "inner", 1, [(0, "then_branch")]),
    ]


def with_weight(**external):
    model = one_node("float[2] x", "Add (x, w)")
    weight = model.graph.initializer.add(name="w", dims=[2], data_type=onnx.TensorProto.FLOAT)
    for key, value in external.items():
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key=key, value=value)
    return model


@pytest.mark.parametrize(
    ("external", "expected"),
    [
        ({}, [("invalid-tensor", "certain")]),
        ({"offset": "0"}, [("invalid-tensor", "certain")]),
        ({"location": "w.bin", "offset": "0", "length": "8"}, []),
        ({"location": "/w.bin"}, [("external-data-location", "certain")]),
        ({"location": "w.bin", "checksum": "f3"}, [("external-data-key", "certain")]),
        ({"location": "w.bin", "checksum": "3f"}, [("external-data-key", "likely")]),
    ],
)
def test_weights(tmp_path, external, expected):
    found = obstacles(tmp_path, with_weight(**external))
    assert [(obstacle.kind, obstacle.certainty) for obstacle in found] == expected


def test_constants_are_read_like_initializers(tmp_path):
    for element, dims, kind in [
        (21, [0], "tensor-dtype"),
        (17, [1], "inline-float8"),
        (1, [-1], "invalid-tensor"),
    ]:
        model = one_node("float[2] x", "k = Constant <value = float {1}> () y = Relu (x)")
        value = onnx.TensorProto(data_type=element, dims=dims, raw_data=b"1")
        model.graph.node[0].attribute[0].t.CopyFrom(value)
        assert kinds(tmp_path, model) == [kind]


def test_int4_needs_the_newest_release(tmp_path):
    model = one_node("int4[2] x", "Identity (x)")
    found = [obstacles(tmp_path, model, cann=cann)[0].certainty for cann in ("9.1", "9.2")]
    assert found == ["certain", "older-releases"]


def test_a_sparse_initializer_is_skipped(tmp_path):
    model = one_node("float[2] x", "Add (x, w)")
    parts = (
        numpy_helper.from_array(np.ones(1, np.float32), "w"),
        numpy_helper.from_array(np.zeros(1, np.int64)),
    )
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2]))
    assert kinds(tmp_path, model) == ["sparse-initializer"]


def test_a_file_over_2_gb_is_refused(tmp_path):
    path = save(tmp_path, parse(RELU))
    with path.open("ab") as file:
        # A doc_string of 2 ** 31 bytes, as a hole in the file.
        file.write(b"\x32\x80\x80\x80\x80\x08")
        file.truncate(file.tell() + 2**31)
    assert summary(under_atc(path)) == [("error", "atc-unreadable", "E13015")]
    path.unlink()


@pytest.mark.parametrize(
    ("content", "codes"),
    [
        (b"", ["E19015", "E13015"]),
        (b"\xff" * 20, ["E19005", "E13005"]),
        (onnx.ModelProto(ir_version=8).SerializeToString(), ["E16004", "E16004"]),
        (parse("net (float x) => () { y = Relu (x) }").SerializeToString(), ["E16001", "E16001"]),
    ],
    ids=["empty", "no protobuf", "no graph", "no outputs"],
)
def test_a_file_without_a_model_has_a_code(tmp_path, content, codes):
    (path := tmp_path / "model.onnx").write_bytes(content)
    found = [under_atc(path, cann=cann).diagnostics[-1].ge_code for cann in ("8.1", "9.2")]
    assert found == codes


def test_keep_dtype_is_held_against_the_types_that_the_plugins_make(tmp_path):
    path = save(tmp_path, one_node("float[2,2] x", "Gemm (x, x)"))
    for op_type, count in [("MatMulV2", 0), ("Gemm", 1)]:
        (tmp_path / "keep.cfg").write_text(f"OpType::{op_type}\n", "utf-8")
        assert len(under_atc(path, f"--keep_dtype={tmp_path / 'keep.cfg'}").diagnostics) == count


FIELD = ["amct-ops-have-parser", "amct-string-dst-type", "loop", "matmul-integer"]
FIELD += ["opset-20-conv", "opset-23-div", "resize-half-pixel"]


@pytest.mark.parametrize("name", FIELD)
def test_public_reports(cli, shared, tmp_path, monkeypatch, name):
    folder = shared / "cases" / "field" / name
    case = json.loads((folder / "case.json").read_text("utf-8"))
    onnx.save(
        onnx.parser.parse_model((folder / "net.onnxtxt").read_text("utf-8")), tmp_path / "net.onnx"
    )
    monkeypatch.chdir(tmp_path)
    toolkit = ["--toolkit", shared / "real" / "toolkit"] if case["toolkit"] else []
    status, out, _ = cli("check", "--format", "json", *toolkit, *case["args"])
    found = json.loads(out)["diagnostics"]
    if case["want"] in ("clean", "passes"):
        assert status == 0
        assert case["want"] == "passes" or found == []
    else:
        (fault,) = [fault for fault in found if fault["rule"].startswith("atc-")]
        assert case["want"] in ("flagged", fault["severity"])
        assert all(word in fault["message"] for word in case["mentions"])


OPSET = ("error", "atc-opset", "E13010")
NO_PLUGIN = ("warning", "atc-no-plugin", "E13010")
DIFFERS = ("warning", "atc-differs", None)
REAL = {
    "bert_default": [OPSET],
    "bert_dynamo": [DIFFERS],
    "kokoro": [OPSET, NO_PLUGIN],
    "minilm_dynq": [NO_PLUGIN] * 3,
    "minilm_ortopt": [OPSET, ("warning", "atc-domains", "E16005"), NO_PLUGIN, NO_PLUGIN],
    "qwen2_default": [OPSET],
    "resnet18_default": [OPSET],
    "resnet18_qdq": [NO_PLUGIN] * 2,
    "unet3d": [("warning", "atc-refuses", None)],
    "yolov8n_default": [OPSET],
}


def test_real_models(shared, real_model):
    found = {}
    for line in (shared / "real" / "models" / "models.jsonl").read_text("utf-8").splitlines():
        model = json.loads(line)
        report = under_atc(real_model(model["name"]), f"--input_shape={model['input_shape']}")
        if faults := verdict(report):
            found[model["name"]] = [(it.severity, it.rule, it.ge_code) for it in faults]
    assert found == REAL
