"""The Python function of a command gives what the command gives."""

import json
from pathlib import Path

import pytest

import opwright as ow
from opwright import codegen

MODEL = Path(__file__).parents[2] / "examples/models/classifier.onnx"


@pytest.fixture
def graph():
    graph = ow.Graph("net")
    x = graph.input("x", ow.TensorDesc([2, 3], "float16"))
    graph.outputs = [graph.add("Relu", [x], check=False).output()]
    return graph


@pytest.mark.parametrize("format", ["summary", "json", "listing", "dot", "html"])
def test_show(cli, format):
    printed = cli("show", MODEL, "--format", format, "--input_shape=images:2,3,8,8").out
    assert ow.show(MODEL, format=format, input_shape={"images": [2, 3, 8, 8]}) == printed


def test_show_writes_the_form_that_the_suffix_names(graph, tmp_path):
    text = ow.show(graph, tmp_path / "net.dot")
    assert text.startswith("digraph") and (tmp_path / "net.dot").read_bytes() == text.encode()


def test_diff(cli, tmp_path):
    for batch in (1, 4):
        ow.convert(MODEL, tmp_path / f"{batch}.air", input_shape={"images": [batch, 3, 8, 8]})
    one, four = tmp_path / "1.air", tmp_path / "4.air"
    assert ow.diff(one, four) and str(ow.diff(one, four)) == cli("diff", one, four).out
    assert not ow.diff(one, ow.load(one))


@pytest.mark.parametrize("suffix", [".air", ".txt", ".json"])
def test_convert(cli, tmp_path, suffix):
    ours, theirs = tmp_path / f"ours{suffix}", tmp_path / f"theirs{suffix}"
    notes = ow.convert(MODEL, ours, input_shape={"images": [1, 3, 8, 8]})
    assert cli("convert", MODEL, theirs, "--input_shape=images:1,3,8,8").err.splitlines() == notes
    assert ours.read_bytes() == theirs.read_bytes()


def test_a_graph_is_left_as_it_was(graph, tmp_path):
    before = graph.copy()
    assert "float16[2, 3]" in ow.show(graph, format="listing").splitlines()[2]
    ow.convert(graph, tmp_path / "ops.json")
    assert [op.op_type for op in ow.parse_op_list(tmp_path / "ops.json")] == ["Relu"]
    assert not ow.diff(before, graph)


@pytest.mark.parametrize("write", [ow.show, ow.convert])
def test_a_protected_file_needs_force(graph, tmp_path, write):
    (notes := tmp_path / "notes.txt").write_text("mine", "utf-8")
    with pytest.raises(FileExistsError):
        write(graph, notes)
    write(graph, notes, force=True)
    assert notes.read_text("utf-8") != "mine"


def test_a_warning_about_a_file_points_at_the_caller(graph, tmp_path):
    graph.save(path := tmp_path / "net.txt")
    path.write_text(path.read_text("utf-8") + "novelty: 1\n", "utf-8")
    with pytest.warns(UserWarning, match="unknown-field") as caught:
        ow.show(path)
    assert caught[0].filename == __file__


def test_ops_and_targets(cli):
    def listed(key, *arguments):
        return [row[key] for row in json.loads(cli(*arguments, "--format", "json").out)]

    assert [op.op_type for op in ow.search_ops("rms norm")] == listed(
        "op_type", "ops", "rms", "norm"
    )
    assert ow.search_ops("no such op") == []
    assert [chip.name for chip in ow.targets()] == listed("name", "targets")
    lines = cli("targets", "Ascend310P3", "--op", "Relu").out.splitlines()
    assert (
        ow.kernels("Relu", "Ascend310P3") == ow.kernels("Relu", ow.Target("Ascend310P3")) == lines
    )


def test_snapshot(cli, shared, tmp_path):
    (registry := ow.Registry()).load(toolkit := shared / "real/toolkit")
    ow.snapshot(tmp_path / "ours", registry=registry)
    cli("snapshot", "--toolkit", toolkit, "-o", tmp_path / "theirs")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_templates_are_copied_once(tmp_path):
    assert tmp_path / "proto.h.j2" in codegen.copy_templates(tmp_path)
    assert codegen.copy_templates(tmp_path) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda: ow.show(3),
        lambda: ow.show(MODEL, format="png"),
        lambda: ow.show(MODEL, format="dot", fold_depth="2"),
        lambda: ow.show(ow.Graph(), dim={"batch": 1}),
        lambda: ow.diff(MODEL, MODEL, format="html"),
        lambda: ow.convert(MODEL, "net.om"),
        lambda: ow.search_ops(["rms"]),
        lambda: ow.kernels("Relu", "Ascend1"),
        lambda: ow.kernels("Relu", None),
        lambda: ow.fix(MODEL, "net.onnx", tolerance="1%"),
    ],
)
def test_a_wrong_call_raises_our_own_error(call):
    with pytest.raises(ow.Error):
        call()
