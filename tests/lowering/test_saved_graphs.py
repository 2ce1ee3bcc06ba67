"""A saved graph means to GE what the model meant."""

import json

import numpy as np
import pytest

import opwright as ow
from support.lowering import write_model

NAMED = """net (float[2] "in:0") => (float[2] logits, float[2] twin, float[1] last, float[1] k) {
    [act] logits = Relu("in:0")
    twin = Identity(logits)
    [k] first, last = Split("in:0")
    [one] k = Constant <value = float[1] {7}> ()
}"""


@pytest.mark.parametrize("file", ["net.air", "net.txt"])
def test_inputs_and_outputs_keep_their_names(tmp_path, file):
    ow.lower(write_model(tmp_path, NAMED)).save(tmp_path / file)
    graph = ow.load(tmp_path / file)
    assert list(graph.named_outputs) == ["logits", "twin", "last", "k"]
    assert list(graph.named_outputs.values()) == list(graph.outputs)
    results = ow.run(graph, {"in:0": [-1, 2]}, outputs=["last", "logits", "k", "k:0"])
    assert [result.tolist() for result in results] == [[2], [0, 2], [7], [-1]]


def test_an_output_keeps_its_name_for_as_long_as_it_is_one(tmp_path):
    graph = ow.lower(write_model(tmp_path, NAMED))
    before = graph.named_outputs
    graph.targets = [graph.node("act")]
    assert list(graph.named_outputs.items()) == list(before.items())
    graph.outputs = [before["k"], graph.inputs[0], before["last"]]
    assert graph.named_outputs == {"k": before["k"], "last": before["last"]}


def test_a_summary_names_outputs_as_the_model_does(tmp_path, cli):
    summary = json.loads(cli("show", write_model(tmp_path, NAMED), "--format=json").out)
    assert [port["name"] for port in summary["outputs"]] == ["logits", "twin", "last", "k"]


def test_a_built_graph_has_no_named_outputs():
    graph = ow.Graph()
    graph.outputs = [graph.input("x", ow.TensorDesc([2]))]
    assert graph.named_outputs == {}


def test_no_name_repeats_in_any_subgraph(tmp_path):
    text = """net (bool c, float[2] x) => (float[2] y) {
        y = If <
            then_branch = a () => (float[2] r) { [step] r = Add(x, w) },
            else_branch = b () => (float[2] r) { [step] r = Mul(x, w) }
        > (c)
    }"""
    graph = ow.lower(write_model(tmp_path, text, w=np.ones(2, np.float32)))
    bodies = [graph, *graph.node("y").subgraphs.values()]
    names = [node.name for body in bodies for node in body.nodes]
    assert len(bodies) == 3
    assert sorted(names) == sorted(set(names))


def test_sizes_are_divided_by_an_op_that_ge_folds(tmp_path):
    text = """net (float[N] x) => (float[2, M] y) {
        size = Shape(x)
        half = Div(size, two)
        shape = Concat <axis = 0> (two, half)
        y = Reshape(x, shape)
    }"""
    graph = ow.lower(write_model(tmp_path, text, two=np.array([2])))
    assert {node.op_type for node in graph.nodes if "Div" in node.op_type} == {"FloorDiv"}
