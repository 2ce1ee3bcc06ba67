"""Reading model files: external data, damage and limits."""

import random
import re
import sys

import numpy as np
import onnx
import pytest

import opwright as ow
from opwright import _progress
from support.lowering import messages, write_model
from support.machine import symlink

WEIGHT = np.arange(8192, dtype=np.float32)
ADD = "net (float[8192] x) => (float[8192] y) { y = Add(x, w) }"


def faults(path):
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(path)
    assert {fault.file for fault in raised.value.diagnostics} == {str(path)}
    return " ".join(messages(raised.value.diagnostics))


@pytest.fixture
def external(tmp_path):
    path = write_model(tmp_path, ADD, w=WEIGHT)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.bin")
    return path


def test_large_weights_are_read_from_the_model_file(tmp_path):
    path = write_model(tmp_path, ADD.replace("y = Add(x, w)", "y = Sum(x, w, c)"), w=WEIGHT)
    model = onnx.load(path)
    value = onnx.numpy_helper.from_array(WEIGHT * 2)
    model.graph.node.append(onnx.helper.make_node("Constant", [], ["c"], value=value))
    onnx.save(model, path)
    np.testing.assert_array_equal(ow.run(ow.lower(path), [WEIGHT])[0], WEIGHT * 4)


def test_external_data_is_read(external):
    np.testing.assert_array_equal(ow.run(ow.lower(external), [WEIGHT])[0], WEIGHT * 2)


def test_external_data_must_be_whole_and_present(external):
    data = external.with_name("weights.bin")
    data.write_bytes(data.read_bytes()[:-1])
    assert "`weights.bin` is cut short" in faults(external)
    data.unlink()
    assert "`weights.bin` is missing" in faults(external)
    report = ow.check(external)
    assert report.diagnostics == []
    assert "weights not read: the external data `weights.bin` is missing" in str(report)


@pytest.mark.parametrize("absolute", [False, True])
def test_external_data_stays_in_the_models_folder(external, absolute):
    model = onnx.load(external, load_external_data=False)
    location = external.with_name("weights.bin") if absolute else "../weights.bin"
    model.graph.initializer[0].external_data[0].value = str(location)
    moved = external.parent / "inner" / "model.onnx"
    moved.parent.mkdir()
    moved.write_bytes(model.SerializeToString())
    assert "outside the model's folder" in faults(moved)


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"", "it has no graph"),
        (b"<html>Not found</html>", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_other_content_is_named(tmp_path, content, phrase):
    path = tmp_path / "model.onnx"
    path.write_bytes(content)
    assert phrase in faults(path)


def test_a_download_that_was_cut_short_is_named(tmp_path):
    path = write_model(tmp_path, ADD, w=WEIGHT)
    path.write_bytes(path.read_bytes()[:20000])
    assert "cut short" in faults(path)


def test_damage_gives_a_graph_or_diagnostics(tmp_path):
    text = """net (float[1, 1, 4, 4] x, bool c) => (float[1, 4] y) {
        a = Conv <strides = [2, 2], pads = [0, 0, 1, 1]> (x, w)
        y = If(c) <then_branch = t () => (float[1, 4] f) { f = Flatten(a) },
                   else_branch = e () => (float[1, 4] r) { r = Reshape(a, shape) }>
    }"""
    path = write_model(tmp_path, text, w=np.ones((1, 1, 2, 2), np.float32), shape=[1, 4])
    intact, seeded, verdicts = path.read_bytes(), random.Random(0), set()
    for _ in range(600):
        damaged = bytearray(intact)
        damaged[seeded.randrange(len(intact))] = seeded.randrange(256)
        path.write_bytes(damaged)
        verdicts.add(ow.check(path).ok)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("y = Relu(z) z = Relu(y)", "depends on itself"),
        ("y = Relu(x) y = Relu(x)", "two nodes produce the tensor `y`"),
        ("y = Relu(z)", "nothing produces the tensor `z`"),
        ("z = Relu(x)", "nothing produces the tensor `y`"),
        ("y = Add(x)", "it has 1 input, but takes at least 2"),
        ("y = Cast(x)", "attr to is missing"),
        ("y = Softmax <axis = 1.0> (x)", "attr axis must have the type int"),
        ("y = ReduceSum <axes = [0]> (x)", "version 13 of the op has no attr axes"),
    ],
)
def test_a_malformed_graph_is_named(tmp_path, body, phrase):
    assert phrase in faults(write_model(tmp_path, f"n (float[2] x) => (float[2] y) {{ {body} }}"))


def test_opsets_have_bounds(tmp_path):
    text = "net (float[2] x) => (float[2] y) { y = Add(x, x) }"
    assert "older than opset 7" in faults(write_model(tmp_path, text, opset=6))
    path = write_model(tmp_path, text, opset=999)
    assert "opset 999" in faults(path)
    report = ow.check(path)
    assert report.ok
    assert "opset 999" in str(report)


@pytest.mark.parametrize("opset", [0, -1])
def test_an_opset_below_one_is_named(tmp_path, cli, opset):
    path = write_model(tmp_path, "net (float[2] x) => (float[2] y) { y = Relu(x) }", opset)
    result = cli("check", path)
    assert (result.status, result.err) == (1, "")
    assert f"imports opset {opset}, but ONNX's opsets start at 1" in result.out


@pytest.mark.parametrize(
    ("callee", "phrase"), [(lambda i: i, "recursive"), (lambda i: i + 1, "over 2,000,000 nodes")]
)
def test_functions_cannot_grow_without_bound(tmp_path, callee, phrase):
    text = "net (float[2] x) => (float[2] y) { y = own.F0(x) }"
    for i in range(25):
        body = f"t = own.F{callee(i)}(a) b = own.F{callee(i)}(t)"
        text += f'\n<domain: "own", opset_import: ["own" : 1]> F{i} (a) => (b) {{ {body} }}'
    assert phrase in faults(write_model(tmp_path, text, imports=', "own" : 1'))


def test_loops_cannot_nest_without_bound(tmp_path):
    body = "y0 = Neg(x0)"
    for i in range(7):
        graph = f"b (int64 i{i}, bool c{i}, float[2] x{i}) => (bool c{i}, float[2] y{i}) {{{body}}}"
        body = f"y{i + 1} = Loop <body = {graph}> (trips, , x{i + 1})"
    text = f"net (float[2] x7) => (float[2] y7) {{ {body} }}"
    assert faults(write_model(tmp_path, text, trips=2)).endswith("loops lie more than 6 deep")


def test_a_wrong_path_raises_what_a_caller_expects(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        ow.lower(tmp_path / "absent.onnx")
    assert isinstance(raised.value, ow.Error)
    with pytest.raises(ow.Error, match=r"expected an \.onnx or \.mindir file"):
        ow.lower(tmp_path / "model.pb")


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_progress_only_on_a_terminal(tmp_path, monkeypatch, capsys, terminal):
    path = write_model(tmp_path, ADD, w=WEIGHT)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    ow.lower(path)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(_progress, "PATIENCE_SECONDS", 0)
    ow.lower(path)
    shown = re.fullmatch(r"\r\x1b\[Klowering: 1 nodes?\r\x1b\[K|", capsys.readouterr().err)
    assert bool(shown[0]) == terminal


def test_a_link_may_not_lead_out_of_the_folder(external):
    inner = external.parent / "inner"
    inner.mkdir()
    symlink(inner / "weights.bin", "../weights.bin")
    copy = inner / "model.onnx"
    copy.write_bytes(external.read_bytes())
    assert "outside the model's folder" in faults(copy)


def test_a_cache_links_the_model_and_its_data_into_one_folder(external):
    snapshot = external.parent / "snapshot"
    snapshot.mkdir()
    for name in "model.onnx", "weights.bin":
        symlink(snapshot / name, f"../{name}")
    assert ow.check(snapshot / "model.onnx").ok


@pytest.mark.parametrize(
    ("key", "value", "fault"),
    [
        ("length", str(2**40), f"bytes, but has {2**40}"),
        ("offset", "9" * 5000, "is not a size"),
        ("location", "a" * 5000, "the external data"),
    ],
    ids=["length", "offset", "location"],
)
def test_external_data_is_described_wrongly(external, key, value, fault):
    model = onnx.load(external, load_external_data=False)
    model.graph.initializer[0].external_data.add(key=key, value=value)
    external.write_bytes(model.SerializeToString())
    assert fault in faults(external)


def test_two_inputs_of_one_name(tmp_path):
    text = "net (float[2] x, float[3] x) => (float[2] y) { y = Relu(x) }"
    assert "same name" in faults(write_model(tmp_path, text))


def test_a_window_over_a_constant_is_not_folded(tmp_path):
    text = """net () => (float[1, 1, 1, 1] y) {
        y = MaxPool <kernel_shape = [401, 401], pads = [200, 200, 200, 200]> (w)
    }"""
    graph = ow.lower(write_model(tmp_path, text, w=np.ones((1, 1, 1, 1), np.float32)))
    assert graph.outputs[0].node.op_type == "MaxPoolV3"


def test_names_stay_short_and_on_their_line(tmp_path):
    path = write_model(tmp_path, "net (float[N] x) => (float[N] y) { a = Foo(x) y = Foo(a) }")
    model = onnx.load(path)
    model.graph.input[0].name = model.graph.node[0].input[0] = "x\nerror: \x1b[2J"
    model.graph.node[1].name = "n" * 100_000
    onnx.save(model, path)
    text = str(ow.check(path))
    assert len(text) < 2000
    assert "\nerror: " not in text
    assert "\x1b" not in text


@pytest.mark.parametrize("shift", [0, 4])
def test_tensors_may_share_external_data_but_not_multiply_it(tmp_path, shift):
    names = [f"w{index}" for index in range(8)]
    path = write_model(tmp_path, f"net () => (float[100] y) {{ y = Sum({', '.join(names)}) }}")
    path.with_name("weights.bin").write_bytes(bytes(432))
    model = onnx.load(path)
    for index, name in enumerate(names):
        tensor = model.graph.initializer.add(name=name, dims=[100], data_type=1, data_location=1)
        tensor.external_data.add(key="location", value="weights.bin")
        tensor.external_data.add(key="offset", value=str(index * shift))
    path.write_bytes(model.SerializeToString())
    report = ow.check(path)
    assert (report.ok, "overlap" in str(report)) == (not shift, bool(shift))


def test_a_slip_in_a_users_lowering_is_reported(tmp_path, cli):
    ops = tmp_path / "my_ops.py"
    ops.write_text(
        "from opwright.lowering import register\n"
        "register('onnx', 'Relu', lambda call: call.tensr(1))\n",
        "utf-8",
    )
    path = write_model(tmp_path, "net (float[2] x) => (float[2] y) { y = Relu(x) }")
    result = cli("check", path, "--ops", ops)
    assert result.status == 1
    assert "[lowering-failed]: the lowering of Relu raised AttributeError" in result.out
