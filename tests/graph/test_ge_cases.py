"""Graphs built through our API against the files that the real GE wrote for them."""

import json

import pytest

import opwright as ow
from support import ge_proto, graph_cases

# GE's C++ classes note these on a desc or not, depending on which setters were called.
DESC_NOTES = {"origin_format_is_set", "placement", "real_dim_cnt"}
# GE's compiler writes this; we write it already, since its format asks for it.
OURS_ONLY = "_parent_node_index"


def plain(message):
    """A decoded message as dicts and lists, without what does not describe the graph."""
    if not hasattr(message, "ListFields"):
        return message
    fields = {}
    for field, value in message.ListFields():
        if field.name in DESC_NOTES:
            continue
        if field.name == "attr":
            kept = (key for key in value if not key.startswith("_ir_") and key != OURS_ONLY)
            fields["attr"] = {key: plain(value[key]) for key in kept if key not in DESC_NOTES}
        elif isinstance(value, str | bytes) or not hasattr(value, "__len__"):
            fields[field.name] = plain(value)
        else:
            fields[field.name] = [plain(item) for item in value]
    if fields.get("attr", {}).get("shape_range") == {"list_list_int": {}}:
        del fields["attr"]["shape_range"]
    return fields


@pytest.mark.parametrize("name", graph_cases.NAMES)
def test_our_file_decodes_as_the_one_of_ge(name, shared, tmp_path):
    folder, arguments = shared / "cases/graphs", []
    if name == "every_attr_kind":
        arguments = [
            json.loads((folder / f"{name}.json").read_text("utf-8"))["graph"]["nodes"][1]["attrs"]
        ]
    getattr(graph_cases, name)(*arguments).save(tmp_path / "ours.air")
    ours, theirs = (
        ge_proto.decode(path) for path in (tmp_path / "ours.air", folder / f"{name}.air")
    )
    if name == "dynamic_shape_ranges":
        # GE drops the range when it links.
        x, _, add, _ = theirs.graph[0].op
        add.input_desc[0].attr["shape_range"].CopyFrom(x.output_desc[0].attr["shape_range"])
    if name == "every_attr_kind":
        # Our descs always have an origin shape.
        attrs = theirs.graph[0].op[1].attr
        for desc in (attrs["tensor_desc"].td, *attrs["list_tensor_desc"].list.td):
            desc.attr["origin_shape"].list.i[:] = desc.shape.dim
            desc.attr["origin_shape"].list.val_type = "VT_LIST_INT"
            desc.attr["origin_shape_initialized"].b = True
    assert plain(ours) == plain(theirs)


@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("data_const_add", ["float32[2, 3]"]),
        ("dynamic_io_concat_split", ["float32[3, 3]"] * 3),
        ("subgraphs_if_while_case", ["float32[2, 3]"]),
    ],
)
def test_the_files_of_ge_are_inferred(name, outputs, shared):
    graph = ow.load(shared / f"cases/graphs/{name}.air")
    assert not graph.infer().diagnostics
    assert [str(value.desc) for value in graph.outputs] == outputs
