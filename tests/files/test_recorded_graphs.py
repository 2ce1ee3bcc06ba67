"""Files that GE wrote, against what it read back from them."""

import json

import pytest

import opwright as ow
from support import ge_proto, graph_cases

DESC_PARTS = {
    "format_for_int",
    "origin_format",
    "origin_format_for_int",
    "origin_shape",
    "origin_shape_initialized",
    "shape_range",
}


def assert_desc(desc, recorded):
    assert (desc.data_type, desc.format) == (recorded["dtype"], recorded["format"])
    assert desc.origin_format == recorded["origin_format"]
    assert list(desc.shape) == recorded["shape"]
    assert list(desc.origin_shape) == recorded["origin_shape"]
    assert [list(pair) for pair in desc.shape_range or []] == recorded["shape_range"]


def assert_value(value, kind, recorded):
    if kind.startswith("list_"):
        assert len(value) == len(recorded)
        for item, expected in zip(value, recorded, strict=True):
            assert_value(item, kind.removeprefix("list_"), expected)
    elif kind == "tensor":
        assert_desc(value.desc, recorded)
        assert value.tobytes().hex() == recorded["data_hex"]
    elif kind == "tensor_desc":
        assert_desc(value, recorded)
    elif kind == "named_attrs":
        assert_attrs(value, recorded["attrs"])
    elif kind == "bytes":
        assert value.hex() == recorded
    else:
        types = {"int": int, "float": float, "bool": bool, "string": str, "data_type": ow.DataType}
        assert (type(value), value) == (types[kind], recorded)


def assert_attrs(attrs, recorded):
    assert set(attrs) == set(recorded)
    for name, expected in recorded.items():
        assert_value(attrs[name], expected["type"], expected["value"])


def assert_graph(graph, recorded):
    assert graph.name == recorded["name"]
    assert [value.node.name for value in graph.inputs] == recorded["inputs"]
    assert [[value.node.name, value.index] for value in graph.outputs] == recorded["outputs"]
    for node, expected in zip(graph.nodes, recorded["nodes"], strict=True):
        assert (node.name, node.op_type) == (expected["name"], expected["type"])
        assert node.input_names == [port["name"] for port in expected["inputs"]]
        assert node.output_names == [port["name"] for port in expected["outputs"]]
        sources = [
            None if value is None else [value.node.name, value.index] for value in node.inputs
        ]
        assert sources == [port["from"] for port in expected["inputs"]]
        assert {other.name for other in node.control_inputs} == set(expected["control_inputs"])
        assert [body.name for body in node.subgraphs.values()] == expected["subgraphs"]
        assert_attrs(node.attrs, expected["attrs"])
        for side, desc_of, attrs_of in [
            ("inputs", node.input_desc, node.input_attrs),
            ("outputs", node.output_desc, node.output_attrs),
        ]:
            for slot, port in enumerate(expected[side]):
                assert_desc(desc_of(slot), port)
                own = {key: value for key, value in port["attrs"].items() if key not in DESC_PARTS}
                assert_attrs(attrs_of(slot), own)


@pytest.mark.parametrize("case", graph_cases.NAMES)
def test_a_file_loads_to_what_ge_read_back(shared, case):
    graph = ow.load(shared / f"cases/graphs/{case}.air")
    recorded = json.loads((shared / f"cases/graphs/{case}.json").read_text("utf-8"))["graph"]
    assert_graph(graph, recorded)
    for body, expected in zip(graph.subgraphs, recorded.get("subgraphs", []), strict=True):
        assert_graph(body, expected)
        assert body.parent_node.name == expected["parent_node"]
        assert body.parent_graph.name == expected["parent_graph"]


@pytest.mark.parametrize("suffix", [".air", ".txt"])
@pytest.mark.parametrize("case", graph_cases.NAMES)
def test_saving_a_loaded_file_changes_no_field(shared, tmp_path, case, suffix):
    original = shared / f"cases/graphs/{case}.air"
    ow.load(original).save(tmp_path / f"copy{suffix}")
    assert ge_proto.decode(tmp_path / f"copy{suffix}") == ge_proto.decode(original)
