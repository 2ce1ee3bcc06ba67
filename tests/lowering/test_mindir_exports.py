"""Models that MindSpore exported, against what MindSpore computed for them."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

import opwright as ow

OWN = Path(__file__).with_name("mindir")
SHARED_MODELS = """
    assign_state concat_split_topk control_if control_while custom_aot custom_primitive
    dynamic_batch dynamic_shape_op lenet mobilenet_block resnet_block slice_pad_onehot
    transformer_encoder
"""
ADVISORY = {"unknown-op", "unlisted-dtype"}
KERNELS = {"AddMul": lambda x1, x2: (x1 + x2, x1 * x2)}


def numbered(arrays, prefix):
    keys = itertools.takewhile(arrays.__contains__, (f"{prefix}{n}" for n in itertools.count()))
    return [arrays[key] for key in keys]


def reproduces(path, folder):
    report = ow.check(path)
    assert {diagnostic.rule for diagnostic in report.diagnostics} <= ADVISORY, str(report)
    lowered = ow.lower(path)
    lowered.save(folder / "model.air")
    loaded = ow.load(folder / "model.air")
    assert ow.check(loaded).ok
    with np.load(path.with_suffix(".npz")) as arrays:
        for case in {key.split("_")[0] for key in arrays if "output" in key}:
            inputs, expected = (numbered(arrays, f"{case}_{side}") for side in ("input", "output"))
            for graph in lowered, loaded:
                results = ow.run(graph, inputs, kernels=KERNELS)
                for index, (result, wanted) in enumerate(zip(results, expected, strict=True)):
                    place = f"{case}, output {index}"
                    assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape), place
                    np.testing.assert_allclose(result, wanted, 1e-5, 1e-5, err_msg=place)


@pytest.fixture
def cases(shared):
    return shared / "cases" / "mindir"


@pytest.mark.parametrize("name", SHARED_MODELS.split())
def test_shared_model(name, cases, tmp_path):
    reproduces(cases / f"{name}.mindir", tmp_path)


@pytest.mark.parametrize("name", sorted(path.stem for path in OWN.glob("*.mindir")))
def test_own_model(name, tmp_path):
    reproduces(OWN / f"{name}.mindir", tmp_path)


def op_types(graph):
    return sorted(node.op_type for node in graph.nodes if node.op_type not in ("Data", "NetOutput"))


def only(graph, op_type):
    [node] = (node for node in graph.nodes if node.op_type == op_type)
    return node


def test_a_plain_while_needs_no_selector(cases):
    loop = only(ow.lower(cases / "control_while.mindir"), "While")
    assert op_types(loop.subgraphs["cond"]) == ["Less"]
    assert op_types(loop.subgraphs["body"]) == ["Add", "Const", "MatMulV2", "Tanh"]


def test_an_assigned_weight_keeps_its_value_between_runs(cases):
    graph, state = ow.lower(cases / "assign_state.mindir"), {}
    assert only(graph, "Variable").name == "acc"
    with np.load(cases / "assign_state.npz") as arrays:
        ow.run(graph, {"x": arrays["case0_input0"]}, variables=state)
        np.testing.assert_allclose(state["acc"], arrays["case0_param_after_acc"], 1e-6)


def test_a_variable_has_its_first_value_where_ge_reads_it(cases, tmp_path):
    ow.lower(cases / "assign_state.mindir").save(tmp_path / "model.txt")
    variable = only(ow.load(tmp_path / "model.txt"), "Variable")
    assert variable.attrs["value"].desc == variable.outputs[0].desc
    output = re.search(
        r'type: "Variable".*?\n    output_desc {(.*?)\n    }',
        (tmp_path / "model.txt").read_text("utf-8"),
        re.DOTALL,
    )
    assert re.search(r'key: "_init_value"\s*value {\s*t {.*data: ', output[1], re.DOTALL)


def test_a_custom_primitive_keeps_its_ports_and_attrs(cases):
    node = only(ow.lower(cases / "custom_primitive.mindir"), "ScaleShift")
    assert (node.input_names, node.output_names) == (["x", "bias"], ["y", "residual"])
    expected = {"mode": "fast", "flag": True, "count": 3, "axes": [0, 1], "gains": [1.5, 2.5]}
    assert {name: node.attrs[name] for name in expected} == expected
    assert node.outputs[1].desc.shape == (2, 3)


def test_convolutions_say_their_layout_and_padding(cases):
    graph = ow.lower(cases / "mobilenet_block.mindir")
    [node] = (n for n in graph.nodes if n.op_type == "Conv2D" and n.attrs["groups"] == 8)
    found = [node.attrs[name] for name in ("data_format", "padding", "pads")]
    assert found == ["NCHW", "SAME", [0, 1, 0, 1]]
    assert node.input_desc("filter").format == ow.Format.FORMAT_NCHW


def test_flags_fix_or_replace_a_batch(cases):
    fixed = ow.lower(cases / "dynamic_shape_op.mindir", input_shape="x:3,4")
    assert fixed.outputs[0].desc.shape == (2, 3, 4)
    replaced = ow.lower(cases / "control_if.mindir", input_shape="x:5,3;y:5,3")
    assert replaced.outputs[0].desc.shape == (5, 3)


def test_out_nodes_are_scoped_names(cases):
    path = cases / "concat_split_topk.mindir"
    graph = ow.lower(path, out_nodes="Default/Split-op0:2;Default/Concat-op0")
    assert [value.desc.shape for value in graph.outputs] == [(2, 4), (2, 12)]
    with pytest.raises(ow.LoweringError, match="no such output"):
        ow.lower(path, out_nodes="Default/Split-op9:0")


def test_a_prototype_names_the_ports_of_a_custom_op(cases, tmp_path, cli):
    declaration = tmp_path / "my_ops.py"
    declaration.write_text(
        "import opwright as ow\n"
        "@ow.register_op(op_type='AddMul')\n"
        "def add_mul(a: ow.TensorDesc, b: ow.TensorDesc) -> tuple[ow.TensorDesc, ow.TensorDesc]:\n"
        "    return a, b\n",
        "utf-8",
    )
    path, saved = cases / "custom_aot.mindir", tmp_path / "model.air"
    assert cli("convert", path, "--ops", declaration, "-o", saved).status == 0
    assert only(ow.load(saved), "AddMul").input_names == ["a", "b"]
    outcome = cli("check", path, "--ops", declaration, "--strict")
    assert outcome.status == 0, outcome.out
