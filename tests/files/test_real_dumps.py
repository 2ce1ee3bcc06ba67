import json

import pytest

import opwright as ow
from support import ge_proto

QUANTISED = "ge_proto_00015_OptimizeQuantGraph_FeGraphFusionAfter.txt"
FUSED = "ge_proto_00017_OptimizeOriginalGraph_FeGraphFusionAfter.txt"
NESTED = "dynamic_and_static_graph_without_unfold.om"
FLOW = "flow_model.om"


@pytest.fixture
def dumps(shared):
    return shared / "real/dumps"


@pytest.mark.parametrize("name", [QUANTISED, FUSED])
def test_a_dump_comes_back_byte_for_byte_through_a_binary_file(dumps, tmp_path, name):
    ow.load(dumps / name).save(tmp_path / "copy.air")
    ow.load(tmp_path / "copy.air").save(tmp_path / "copy.txt")
    assert (tmp_path / "copy.txt").read_bytes() == (dumps / name).read_bytes()


def test_google_reads_our_binary_as_it_reads_the_dump(dumps, tmp_path):
    ow.load(dumps / QUANTISED).save(tmp_path / "copy.air")
    assert ge_proto.decode(tmp_path / "copy.air") == ge_proto.decode(dumps / QUANTISED)


@pytest.mark.parametrize("name", [QUANTISED, FUSED, NESTED, FLOW])
def test_every_file_checks_shows_and_converts(dumps, cli, tmp_path, name):
    original = dumps / name
    assert ow.check(original).ok
    nodes = ow.load(original).nodes
    for form in ("listing", "dot", "html"):
        shown = cli("show", original, "--format", form)
        assert shown.status == 0
        assert all(node.name in shown.out for node in nodes)
    for copy in (tmp_path / "copy.air", tmp_path / "copy.txt"):
        assert cli("convert", original, copy).status == 0
        assert cli("diff", original, copy).out == "no differences\n"
        assert ow.check(copy).ok


@pytest.mark.parametrize("name", [QUANTISED, FUSED])
def test_inference_gives_the_recorded_origin_shapes(dumps, name):
    compared = 0
    for node in ow.load(dumps / name).nodes:
        if node.prototype and node.op_type not in ("Const", "Data", "NetOutput"):
            inputs = [
                None if v is None else node.input_desc(slot) for slot, v in enumerate(node.inputs)
            ]
            (inferred,) = ow.infer(node.op_type, inputs, dict(node.attrs))
            if inferred.shape != (-2,):
                assert inferred.shape == node.outputs[0].desc.origin_shape, node.name
                compared += 1
    assert compared > 120


def test_attr_names_in_an_om_are_spelled_out(dumps):
    graph = ow.load(dumps / NESTED)
    assert graph.stage == "compiled"
    assert [body.name for body in graph.subgraphs] == ["sub_1", "sub_2"]
    assert graph.node("data_2").attrs["index"] == 1
    assert graph.node("known_op").attrs["tvm_magic"] == "RT_DEV_BINARY_MAGIC_ELF_AIVEC"
    assert graph.subgraphs[0].node("data_i").attrs["_parent_node_index"] == 0


def test_the_diff_of_two_passes(dumps, cli):
    graphs = [ow.load(dumps / name) for name in (QUANTISED, FUSED)]
    # The pass renumbers its weights, so only the names of the ops can be trusted.
    before, after = ({it.name for it in graph.nodes if it.op_type != "Const"} for graph in graphs)
    found = json.loads(cli("diff", dumps / QUANTISED, dumps / FUSED, "--format", "json").out)
    for key, only_there in (("removed", before - after), ("added", after - before)):
        assert {item["node"] for item in found[key] if item["op_type"] != "Const"} == only_there
    growth = len(graphs[1].nodes) - len(graphs[0].nodes)
    assert len(found["added"]) - len(found["removed"]) == growth
    assert found["changed"][0]["node"] == "conv1"


@pytest.mark.parametrize("name", [QUANTISED, FUSED])
def test_the_op_list_of_a_dump_passes_the_check(dumps, cli, tmp_path, name):
    assert cli("convert", dumps / name, tmp_path / "ops.json").status == 0
    assert ow.check(tmp_path / "ops.json").ok
    ops = [entry["op"] for entry in json.loads((tmp_path / "ops.json").read_text("utf-8"))]
    assert 15 < ops.count("Conv2D") < 53
    assert not any("Host" in op_type for op_type in ops)
