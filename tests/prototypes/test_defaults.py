"""A header's default that is not a literal is resolved or unknown, and never becomes zero."""

import json
import pickle

import pytest

import opwright as ow
from opwright import codegen

HEADER = """
namespace ge {
constexpr int64_t kAxis = -1;
REG_OP(Mine)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(axis, Int, kAxis)
    .ATTR(mode, Int, kElsewhere)
    .OP_END_FACTORY_REG(Mine)
REG_OP(ArgMaxV2)
    .INPUT(x, TensorType({DT_FLOAT}))
    .INPUT(dimension, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType({DT_INT32, DT_INT64}))
    .ATTR(dtype, Type, kElsewhere)
    .OP_END_FACTORY_REG(ArgMaxV2)
}
"""
X = ow.TensorDesc([2, 3], "float32")


@pytest.fixture
def toolkit(tmp_path):
    (folder := tmp_path / "opp/built-in/op_proto/inc").mkdir(parents=True)
    (folder / "mine.h").write_text(HEADER, "utf-8")
    return tmp_path


@pytest.fixture(params=["header", "snapshot", "pickle"])
def registry(request, cli, toolkit):
    registry = ow.Registry()
    assert cli("snapshot", "--toolkit", toolkit, "-o", toolkit / "saved").status == 0
    registry.load(toolkit / "saved" if request.param == "snapshot" else toolkit)
    return pickle.loads(pickle.dumps(registry)) if request.param == "pickle" else registry


def test_an_unknown_default_is_left_out_of_graphs(registry, tmp_path):
    assert registry["Mine"].attrs == (("axis", "int", False, -1), ("mode", "int", False, None))
    graph = ow.Graph(registry=registry)
    graph.outputs = graph.add("Mine", {"x": graph.input("x", X)}, name="mine").outputs
    graph.save(tmp_path / "net.air")
    loaded = ow.load(tmp_path / "net.air", registry=registry)
    attrs = loaded.node("mine").attrs
    assert attrs["axis"] == -1 and "mode" not in attrs
    assert ow.check(loaded, registry=registry).diagnostics == []


def test_a_shape_rule_answers_only_if_the_attr_is_set(registry):
    graph = ow.Graph(registry=registry)
    inputs = {"x": graph.input("x", X), "dimension": graph.constant(1, "int32")}
    [unset] = graph.add("ArgMaxV2", inputs).outputs
    [given] = graph.add("ArgMaxV2", inputs, {"dtype": ow.DataType.DT_INT32}).outputs
    assert unset.desc.data_type == ow.DataType.DT_UNDEFINED
    assert given.desc == ow.TensorDesc([2], "int32")


def test_a_built_in_kernel_does_not_guess_it(tmp_path):
    (tmp_path / "mine.h").write_text(
        "REG_OP(LeakyRelu).INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, TensorType({DT_FLOAT}))"
        ".ATTR(negative_slope, Float, kSlope).ATTR(unused, Int, k).OP_END_FACTORY_REG(LeakyRelu)",
        "utf-8",
    )
    registry = ow.Registry()
    registry.load(tmp_path / "mine.h")
    graph = ow.Graph(registry=registry)
    node = graph.add("LeakyRelu", {"x": graph.constant([-2.0], "float32")})
    graph.outputs = node.outputs
    with pytest.raises(ow.Error, match="set `negative_slope`, since its default is unknown"):
        ow.run(graph, [])
    node.attrs["negative_slope"] = 0.5
    assert ow.run(graph, [])[0].tolist() == [-1.0]


@pytest.mark.parametrize("kind", ["proto", "opdef", "msopgen", "python"])
def test_gen_refuses_to_invent_it(cli, toolkit, kind):
    outcome = cli("gen", kind, "Mine", "--toolkit", toolkit)
    assert (outcome.status, outcome.out) == (2, "")
    assert "mine.h:4: the default of `mode` in `Mine` is unknown" in outcome.err


def test_an_op_list_leaves_it_out(registry):
    [text] = codegen.oplist("Mine", "8", registry=registry).values()
    assert json.loads(text)[0]["attr"] == [{"name": "axis", "type": "int", "value": -1}]


def test_a_resolved_default_reaches_the_opdef(cli, tmp_path):
    (tmp_path / "mine.h").write_text("#define kElsewhere 7\n" + HEADER, "utf-8")
    out = cli("gen", "opdef", tmp_path / "mine.h", "Mine").out
    assert ".Int(-1);" in out and ".Int(7);" in out


def test_an_msopgen_default_that_cannot_be_read_is_unknown(tmp_path):
    attr = {"name": "a", "type": "int", "param_type": "optional", "default_value": "kAxis"}
    op = {"op": "Mine", "input_desc": [], "output_desc": [], "attr": [attr]}
    (tmp_path / "mine.json").write_text(json.dumps([op]), "utf-8")
    registry = ow.Registry()
    registry.load(tmp_path / "mine.json")
    assert registry["Mine"].attrs == (("a", "int", False, None),)


def test_a_snapshot_of_format_1_opens_whole(cli, shared, tmp_path):
    old, new = shared / "real/format-1.snapshot", tmp_path / "new"
    assert cli("snapshot", "--toolkit", old, "-o", new).status == 0
    # What follows the version is the same, so every prototype and table came through.
    assert new.read_bytes()[16:] == old.read_bytes()[16:]
    registry = ow.Registry()
    registry.load(old)
    assert sum(prototype.tier != "built-in" for prototype in registry.values()) == 86
    assert registry["Celu"].attrs[0] == ("alpha1", "float", False, 1.0)
