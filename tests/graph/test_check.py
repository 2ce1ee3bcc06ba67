import numpy as np
import pytest

import opwright as ow
from opwright import ops
from support.graph import F32, branching, const, data, desc, faults, op, relu_graph, with_input
from support.machine import files_in


def test_the_first_node_at_fault_is_blamed_with_its_producers():
    x, y = data("x"), data("y", desc(2, 4), 1)
    bad = op("Add", "bad", op("Relu", "left", x), op("Neg", "right", y))
    last = op("MatMul", "later", op("Reshape", "after", bad, const("c", np.int32([7]))), x)
    graph = ow.Graph.from_inputs("g", [x, y], [op("Relu", "end", bad), last])
    graph.node("after").set_input("shape", graph.constant([7, 2]))
    report = ow.check(graph)
    assert faults(report) == [("incompatible-inputs", "bad")]
    assert "input `x1` is float32[2, 3], from Relu `left`" in str(report)
    assert "input `x2` is float32[2, 4], from Neg `right`" in str(report)
    assert report.op_count == len(graph.nodes)


def test_independent_faults_are_all_found():
    x = data("x")
    graph = ow.Graph.from_inputs("g", [x], [op("Cast", "cast", op("Add", "add", x))])
    assert faults(ow.check(graph)) == [("unlinked-input", "add"), ("missing-attr", "cast")]
    with pytest.raises(ow.InferenceError) as caught:
        graph.infer()
    assert len(caught.value.diagnostics) == 2


def test_checking_changes_nothing_and_inferring_fills_every_desc():
    x = data("x", desc(-1, 3, dtype="float16", shape_range=[(2, 5)]))
    graph = ow.Graph.from_inputs("g", [x], [op("Neg", "neg", op("Relu", "relu", x))])
    assert ow.check(graph).ok
    assert graph.outputs[0].desc == desc()
    graph.infer()
    assert graph.outputs[0].desc == graph.node("Node_Output").input_desc(0) == x.output_desc(0)


def test_nothing_is_guessed_after_an_unknown_op():
    x = data("x")
    mine = op("Mine", "mine").add_input("x").add_output("y").set_input(0, x)
    graph = ow.Graph.from_inputs("g", [x], [op("MatMul", "product", mine, x)])
    assert faults(graph.infer()) == [("unknown-op", "mine")]
    assert graph.outputs[0].desc.shape == (-1, 3)


def test_a_wrong_declaration_is_reported_once_and_overruled():
    x = last = data("x")
    for name in "abc":
        last = op("Relu", name, last).set_output_desc(0, desc(9))
    graph = ow.Graph.from_inputs("g", [x], [last])
    assert faults(graph.infer()) == [("output-mismatch", "a")]
    assert graph.outputs[0].desc == F32
    assert not ow.check(graph).diagnostics


def test_inference_follows_a_changed_input():
    graph, x = with_input(1, 3, 4, 4, format="NCHW")
    y = ops.Relu(ops.Neg(x))
    x.desc = desc(-1, 4, 4, 3, dtype="float16", format="NHWC")
    assert not graph.infer().diagnostics
    assert y.desc == x.desc


@pytest.mark.parametrize("by_control", [False, True])
def test_a_cycle_is_reported_once(by_control):
    graph, x = with_input(2)
    a = ops.Add(x, x, name="a")
    c = ops.Neg(ops.Relu(a, name="b"), name="c")
    graph.outputs = [c + a]
    a.node.add_control_input(c) if by_control else a.node.set_input("x2", c)
    (found,) = ow.check(graph).diagnostics
    assert found.message == "the graph has a cycle: `a` -> `b` -> `c` -> `a`"
    with pytest.raises(ValueError, match="cycle"):
        graph.topological_order()


def test_unlinked_members_and_results():
    graph, x = with_input(2)
    gone = -x
    graph.outputs = [ops.AddN([x, gone], name="sum"), gone]
    graph.remove(gone.node)
    assert faults(ow.check(graph)) == [("unlinked-input", "sum"), ("unlinked-input", "Node_Output")]


def test_constants_and_inputs_are_checked_where_they_stand():
    graph, x = with_input(2)
    short = graph.constant([1.0, 2.0], name="short")
    graph.outputs = [x + short, x * graph.constant(1.0, name="empty")]
    short.node.attrs["value"] = ow.Tensor._restore(desc(2), b"1234")
    del graph.node("empty").attrs["value"]
    assert faults(ow.check(graph)) == [("constant-size", "short"), ("missing-weights", "empty")]


def two_inputs():
    a, b = data("a"), data("b", index=1)
    return ow.Graph.from_inputs("two", [a, b], [op("Add", "add", a, b)])


def broken_inside():
    a = data("a")
    return ow.Graph.from_inputs("broken", [a], [op("MatMul", "inner", a, a)])


@pytest.mark.parametrize(
    ("else_branch", "rule", "node", "text"),
    [
        (None, "subgraph-signature", "if", "the subgraph `else_branch` is missing"),
        (two_inputs, "subgraph-signature", "if", "takes 2 inputs, but the node passes 1"),
        (broken_inside, "incompatible-inputs", "inner", "in the subgraph `broken`"),
    ],
)
def test_subgraphs(else_branch, rule, node, text):
    x = data("x")
    holder = branching("if", x, x, relu_graph("then"), else_branch)
    report = ow.check(ow.Graph.from_inputs("g", [x], [op("Relu", "after", holder)]))
    assert faults(report) == [(rule, node)]
    assert text in str(report)


def test_unused_and_namesake_subgraphs():
    graph, x = with_input(2)
    ops.PartitionedCall([x], abs, name="call")
    graph.subgraph("spare").name = graph.subgraphs[0].name
    assert faults(ow.check(graph)) == [("unused-subgraph", None), ("duplicate-name", None)]
    graph.remove(graph.subgraphs[1])
    assert not ow.check(graph).diagnostics


def test_a_target_refusal_does_not_hide_later_nodes(shared):
    registry = ow.Registry()
    registry.load(shared / "real/toolkit")
    graph = ow.Graph(registry=registry)
    x = graph.input("x", desc(2, 3, dtype="bfloat16"))
    graph.outputs = [ops.Relu(ops.Relu(x, name="first"), name="second")]
    assert ow.check(graph, target="Ascend910B1").ok
    report = ow.check(graph, target="Ascend310P3")
    (found,) = report.diagnostics
    assert found.node == "first" and "also at second" in str(found)


def has_rule(node):
    return node.prototype and node.prototype.shape_rule == "built-in"


def test_real_dumps_give_no_error_and_their_shapes_are_reproduced(shared):
    for path in files_in(shared / "real/dumps", "*.txt"):
        graph = ow.load(path)
        report = ow.check(graph)
        assert set(faults(report)) <= {("unlisted-dtype", "data_0_huawei_aipp")}
        assert "between compiler passes" in str(report)
        ruled = [node for node in graph.nodes if has_rule(node) and any(node.inputs)]
        recorded = [[value.desc.origin_shape for value in node.outputs] for node in ruled]
        for value in (value for node in ruled for value in node.outputs):
            value.desc = desc(-2, dtype="DT_UNDEFINED")
        graph.infer()
        assert [[value.desc.origin_shape for value in node.outputs] for node in ruled] == recorded
        assert len(ruled) > 100


def test_a_compiled_graph_is_not_inferred_again(shared):
    graph = ow.load(shared / "real/dumps/dynamic_and_static_graph_without_unfold.om")
    before = [value.desc for node in graph.nodes for value in node.outputs]
    report = graph.infer()
    assert (graph.stage, report.diagnostics) == ("compiled", [])
    assert "cannot be inferred again" in str(report)
    assert [value.desc for node in graph.nodes for value in node.outputs] == before


def test_a_loop_of_a_rare_type_is_inferred_from_a_file(tmp_path):
    graph, x = with_input(2, 3)
    bodies = {"cond": lambda a, b: True, "body": lambda a, b: (b, a)}
    graph.outputs = graph.add("_While", [x, x], outputs=2, subgraphs=bodies, name="loop")
    graph.save(tmp_path / "g.air")
    loaded = ow.load(tmp_path / "g.air")
    assert faults(loaded.infer()) == []
    assert [value.desc for value in loaded.outputs] == [F32, F32]


def test_a_fault_in_a_branch_that_never_runs_is_a_warning():
    graph, x = with_input(-1, 3)
    is_single = ops.Equal(ops.GatherV2(ops.Shape(x), 0, 0), 1)
    squeeze = lambda a: ops.Squeeze(a, axis=[0], name="squeeze")  # noqa: E731
    graph.outputs = ops.If(is_single, [x], squeeze, lambda a: a)
    x.desc = desc(4, 3)
    report = graph.infer()
    assert (report.ok, faults(report)) == (True, [("incompatible-inputs", "squeeze")])
    assert graph.outputs[0].desc == x.desc


def test_shapes_from_a_file_do_not_outlast_an_edit(tmp_path):
    graph, x = with_input(4, 3)
    graph.outputs = [ops.Relu(x), ops.Relu(ops.Reshape(x, [3, 4], name="reshape"))]
    graph.save(tmp_path / "net.air")

    loaded = ow.load(tmp_path / "net.air")
    loaded.inputs[0].desc = desc(-2)
    loaded.infer()
    assert loaded.outputs[0].desc.shape == (-2,)

    loaded = ow.load(tmp_path / "net.air")
    loaded.node("reshape").set_input("shape", loaded.input("shape", desc(2, dtype="int32")))
    loaded.infer()
    assert loaded.outputs[1].desc.shape == (-1, -1)
