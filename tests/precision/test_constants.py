"""The warning of `check` about constants that float16 cannot hold."""

import json
import shutil

import onnx
import pytest

import opwright as ow
from support.float16 import model
from support.parser import under_atc

CONSTANTS = """float huge = {1e9}, float lowest = {-3.4028235e38}, float tiny = {1e-12},
    float fine = {1e-5}, float[4] mixed = {1, 1e-12, 2, 3}, float[4] ones = {1, 1, 1, 1},
    float minus = {-0.5}, int64[2] dims = {4, 4},
    float[4, 4] table = {1,2,3,4,1,2,3,4,1,2,3,4,1,2,3,4}"""


def net(folder, body):
    inputs = "float[4, 4] x, bool[4, 4] mask, int64[4] ids"
    return model(folder, f"net ({inputs}) => (y) <{CONSTANTS}> {{ {body} }}")


def found(report):
    return [it for it in report.diagnostics if it.rule == "float16-constant"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[here] y = Mul(x, huge)", "1e9 is too large"),
        ("[here] y = Div(x, huge)", "1e9 is too large"),
        ("[here] y = Where(mask, lowest, x)", "-3.4e38 is too large"),
        ("m = Expand(lowest, dims)  t = Trilu(m)  [here] y = Add(x, t)", "-3.4e38 is too large"),
        ("c = Constant <value_float = 70000.0> ()  [here] y = Sub(x, c)", "70000 is too large"),
        ("c = ConstantOfShape <value = float[1] {1e6}> (dims)  [here] y = Add(x, c)", "1e6"),
        ("row = Gather(table, ids)  [here] y = Mul(row, huge)", "1e9 is too large"),
        ("[here] y = Mul(x, tiny)", "1e-12 becomes 0"),
        ("[here] s = Add(x, tiny)  r = Sqrt(s)  y = Div(x, r)", "1e-12 becomes 0"),
        ("[here] s = Add(x, tiny)  y = Pow(s, minus)", "1e-12 becomes 0"),
        ("[here] s = Max(x, tiny)  y = Log(s)", "1e-12 becomes 0"),
        ("[here] y = LayerNormalization <epsilon = 1e-12> (x, ones)", "1e-12 becomes 0"),
    ],
)
def test_a_constant_that_matters_is_a_warning(tmp_path, body, message):
    path = net(tmp_path, body)
    (warning,) = found(ow.check(path, target="Ascend310P3"))
    assert (warning.severity, warning.node) == ("warning", "here") and message in warning.message
    assert found(ow.check(path)) == []


@pytest.mark.parametrize(
    "body",
    [
        "y = Clip(x, lowest, huge)",
        "y = Clip(x, tiny, huge)",
        "y = Max(x, lowest)",
        "y = Less(x, huge)",
        "y = Mul(x, mixed)",
        "y = Add(x, tiny)",
        "s = Add(x, tiny)  y = Div(s, x)",
        "s = Add(x, fine)  y = Div(x, s)",
        "one = Div(huge, huge)  y = Mul(x, one)",
        "dead = Mul(x, huge)  y = Relu(x)",
        "c = Constant <value_float = -inf> ()  y = Where(mask, c, x)",
        "d = Cast <to = 11> (x)  c = Cast <to = 11> (huge)  y = Mul(d, c)",
        "y = BatchNormalization <epsilon = 1e-12> (x, ones, ones, ones, ones)",
    ],
)
def test_any_other_is_not(tmp_path, body):
    assert found(ow.check(net(tmp_path, body), target="Ascend310P3")) == []


@pytest.mark.parametrize(
    ("mode", "nodes"),
    [
        ("force_fp16", ["early"]),
        ("allow_mix_precision", ["late"]),
        ("allow_fp32_to_fp16", []),
        ("must_keep_origin_dtype", []),
    ],
)
def test_the_mode_says_which_nodes_are_in_float16(tmp_path, mode, nodes):
    path = net(tmp_path, "[early] a = Mul(x, huge)  b = MatMul(a, a)  [late] y = Mul(b, huge)")
    warnings = found(under_atc(path, f"--precision_mode={mode}"))
    assert [it.node for it in warnings] == nodes
    assert ("2 nodes" in str(warnings)) == (mode == "force_fp16")


@pytest.mark.parametrize(
    ("lines", "nodes"), [("Mul_0", ["Div_1"]), ("Mul_0\r\nOpType::RealDiv", []), ("", ["Mul_0"])]
)
def test_a_kept_node_is_in_float32(tmp_path, lines, nodes):
    path = net(tmp_path, "a = Mul(x, huge)  y = Div(a, huge)")
    (keep := tmp_path / "keep.cfg").write_bytes(lines.encode())
    assert [it.node for it in found(under_atc(path, f"--keep_dtype={keep}"))] == nodes


def test_a_small_constant_is_read_from_another_file(tmp_path):
    path = net(tmp_path, "y = Mul(x, huge)")
    written = onnx.load(path)
    for tensor in written.graph.initializer:
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name)
        )
    onnx.save(written, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert len(found(ow.check(path, target="Ascend310P3"))) == 1


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        *((name, []) for name in ("mbv3", "ocr_cls", "ocr_det", "yolov5n", "yolov8n")),
        ("bert", ["1e-12", "-3.4e38"]),
        ("qwen2", ["-3.4e38"]),
    ],
)
def test_real_models(real_model, name, numbers):
    warnings = found(ow.check(real_model(name), target="Ascend310P3"))
    assert {it.message.split()[2] for it in warnings} == set(numbers)
    assert len(warnings) == len(numbers)


def test_the_field_case(shared, tmp_path, monkeypatch, cli):
    shutil.copytree(shared / "cases/field/fp16-constant-overflow", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    case = json.loads((tmp_path / "case.json").read_text("utf-8"))
    onnx.save(onnx.parser.parse_model((tmp_path / "net.onnxtxt").read_text("utf-8")), "net.onnx")
    status, out, _ = cli("check", *case["args"])
    assert status == 0 and "1 warning" in out
    assert all(word in out for word in case["mentions"])
