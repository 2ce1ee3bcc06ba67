"""Dumps from before GE's inference, whose empty shapes are no scalars."""

import numpy as np
import pytest
from google.protobuf import text_format

import opwright as ow
from support import ge_proto
from support.machine import files_in


def as_dump(model, folder):
    (folder / "dump.txt").write_text(text_format.MessageToString(model), "utf-8")
    return ow.load(folder / "dump.txt")


def model_of(graph, folder):
    graph.save(folder / "g.air")
    return ge_proto.decode(folder / "g.air")


def uninferred(graph, folder):
    model = model_of(graph, folder)
    for op in (op for op in model.graph[0].op if op.type not in ("Data", "Const")):
        for desc in (*op.input_desc, *op.output_desc):
            desc.CopyFrom(type(desc)(dtype="DT_FLOAT", layout="ND"))
    return as_dump(model, folder)


def dense(rows, first="Relu"):
    graph = ow.Graph("g")
    x = graph.add(first, [graph.input("x", ow.TensorDesc([2, 3], "float16"))]).output()
    weights = np.ones((rows, 4), np.float16)
    graph.outputs = [graph.add("MatMulV2", [x, weights], name="dense", check=False).output()]
    return graph


def test_the_graphs_that_ge_built_are_sound_as_dumps(shared, tmp_path):
    for path in files_in(shared / "cases/graphs", "*.air"):
        assert ow.check(as_dump(ge_proto.decode(path), tmp_path)).diagnostics == [], path.name


def test_shapes_flow_through_nodes_that_have_none_yet(tmp_path):
    graph = uninferred(dense(3), tmp_path)
    assert graph.infer().diagnostics == []
    assert graph.outputs[0].desc == ow.TensorDesc([2, 4], "float16")


@pytest.mark.parametrize(("first", "blamed"), [("Relu", ["dense"]), ("Internal", [])])
def test_a_fault_is_found_where_shapes_are_known(tmp_path, first, blamed):
    report = ow.check(uninferred(dense(5, first), tmp_path))
    assert [diagnostic.node for diagnostic in report.diagnostics] == blamed


def test_recorded_scalars_outlast_inference(tmp_path):
    graph, scalar = ow.Graph("g"), ow.TensorDesc([], "float32")
    inner = graph.add("Internal", [graph.input("x", scalar)], output_descs=[scalar]).output()
    graph.outputs = [ow.ops.Neg(inner, name="neg")]
    graph = as_dump(model_of(graph, tmp_path), tmp_path)
    assert graph.infer().diagnostics == []
    assert graph.node("neg").input_desc(0) == graph.outputs[0].desc == scalar


def test_an_op_list_gets_the_shapes_that_the_dump_lacks(cli, tmp_path):
    uninferred(dense(3), tmp_path)
    assert cli("convert", tmp_path / "dump.txt", tmp_path / "ops.json").status == 0
    shapes = {op.op_type: op.outputs["y"].shape for op in ow.parse_op_list(tmp_path / "ops.json")}
    assert shapes == {"Relu": (2, 3), "MatMulV2": (2, 4)}


def test_internal_ops_are_summed_up_for_a_chip_too(shared, tmp_path):
    target = ow.Target("Ascend910B1", toolkit=shared / "real/toolkit")
    report = ow.check(uninferred(dense(3, "Internal"), tmp_path), target=target)
    assert report.diagnostics == []
    assert "1 node with no prototype (Internal)" in str(report)
