import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
from opwright import ops
from support import ge_proto
from support.graph import F32, branching, data, desc, op, outline, portrait, relu_graph, with_input


def sample():
    graph, x = with_input(2, 3)
    (y,) = ops.If(True, [x], abs, lambda a: a * np.float32([1, 2, 3]), name="if")
    graph.outputs = [y, ops.Shape(y, name="shape")]
    graph.targets = [ops.NoOp(control_inputs=[y], name="last")]
    return graph


def test_a_node_is_put_in_after_a_value():
    graph, x = with_input(2)
    graph.outputs = [ops.Add(x, x, name="add"), x]
    x.replace_uses(ops.Cast(x, dst_type="float16", name="cast"))
    graph.infer()
    assert outline(graph)[1:] == ["add(cast:0,cast:0)", "Node_Output(add:0,cast:0)", "cast(x:0)"]
    assert [node.name for node in graph.topological_order()] == ["x", "cast", "add", "Node_Output"]
    assert graph.outputs[0].desc == desc(2, dtype="float16")


def test_outputs_and_targets_are_set_apart():
    graph = sample()
    graph.outputs = graph.inputs
    assert graph.targets == [graph.node("last")]
    graph.targets = []
    assert (graph.outputs, graph.node("last").control_outputs) == (graph.inputs, [])
    assert [node.op_type for node in graph.nodes].count("NetOutput") == 1


def test_handles_to_what_was_removed_raise():
    graph = sample()
    node = graph.node("if")
    value, attrs, inner = node.output(), node.attrs, node.subgraphs["then_branch"]
    inner_value = inner.inputs[0]
    graph.remove(node)
    ops.Relu(graph.inputs[0], name="if")
    for use in (
        lambda: node.name,
        lambda: value.desc,
        lambda: value + value,
        lambda: dict(attrs),
        lambda: inner.nodes,
        lambda: inner_value.node,
        lambda: graph.remove(node),
        lambda: graph.node("shape").set_input(0, value),
    ):
        with pytest.raises(ow.Error, match="has been removed"):
            use()
    assert (graph.subgraphs, graph.node("shape").inputs) == ([], [None])
    assert repr([node, value, inner]) == "[<Node, removed>, <Value, removed>, <Graph, removed>]"


def test_names_stay_unique():
    graph, x = with_input(2)
    first = ops.Relu(x, name="Relu_2")
    second = ops.Relu(x)
    assert second.node.name != first.node.name
    with pytest.raises(ValueError, match="already has a node"):
        second.node.name = "x"
    second.node.name = "other"
    assert graph.node("other") == second.node
    with pytest.raises(KeyError, match="did you mean `other`"):
        graph.node("othr")


def test_edges_stay_within_one_graph():
    graph = sample()
    with pytest.raises(ValueError, match="cannot be linked"):
        graph.node("shape").set_input(0, graph.subgraphs[0].inputs[0])
    with pytest.raises(ValueError, match="not in the same graph"):
        graph.node("shape").add_control_input(sample().node("if"))
    with pytest.raises(ValueError, match="subgraph of itself"):
        graph.node("if").set_subgraph("then_branch", graph)


def test_a_subgraph_is_replaced():
    graph = sample()
    graph.node("if").set_subgraph("then_branch", relu_graph("new"))
    assert [inner.name for inner in graph.subgraphs] == ["else_branch_2", "new"]
    assert not graph.infer().diagnostics


@pytest.mark.parametrize(
    "duplicate", [ow.Graph.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_copies_are_equal_and_independent(duplicate):
    graph = sample()
    before, twin = portrait(graph), duplicate(graph)
    assert portrait(twin) == before
    assert twin.node("shape").output().elements == [2, 3]
    twin.remove(twin.node("if"))
    assert portrait(graph) == before


def test_the_copy_of_a_subgraph_is_a_root():
    inner = sample().subgraphs[1].copy()
    assert (inner.parent_graph, inner.inputs[0].node.attrs) == (None, {"index": 0})
    assert not ow.check(inner).diagnostics


def test_handles_are_pickled_with_their_graph():
    graph = sample()
    twin, node, value, inner = pickle.loads(
        pickle.dumps((graph, graph.node("if"), graph.outputs[1], graph.subgraphs[0]))
    )
    assert (node, value, inner) == (twin.node("if"), twin.outputs[1], twin.subgraphs[0])


def always_seven(node):
    return desc(7)


def test_operators_are_pickled_with_their_links_builders_and_hooks():
    x = data("x")
    last = op("Relu", "last", branching("if", x, x, relu_graph("a"), relu_graph("b")))
    x, last = pickle.loads(pickle.dumps((x, last.set_hooks(shape_rule=always_seven))))
    graph = ow.Graph.from_inputs("g", [x], [last])
    graph.infer()
    assert (graph.node("if").output().desc, graph.outputs[0].desc) == (F32, desc(7))


def test_many_threads_share_one_graph():
    graph, x = with_input(2, 3)

    def reads_the_graph(node):
        return graph.inputs[0].desc

    def work(worker):
        value = x
        for step in range(100):
            value = ops.Relu(value, name=f"{worker}/{step}")
            graph.remove((-value).node)
            if step % 25 == 0:
                value.node.set_hooks(shape_rule=reads_the_graph)
                assert graph.infer().ok
                assert ow.check(graph.copy()).ok
        return value

    with ThreadPoolExecutor(8) as pool:
        graph.outputs = pool.map(work, range(8))
    assert len(graph.nodes) == 8 * 100 + 2
    assert not ow.check(graph).diagnostics


def test_a_relinked_result_is_what_gets_saved(tmp_path):
    graph, x = with_input(2)
    graph.outputs = [ops.Relu(x, name="old")]
    graph.node("Node_Output").set_input(0, ops.Neg(x, name="new"))
    graph.save(tmp_path / "g.air")
    assert ge_proto.decode(tmp_path / "g.air").graph[0].output == ["new:0"]


def test_inputs_stay_numbered_without_gaps():
    graph, desc = ow.Graph(), ow.TensorDesc([2], "float32")
    first, second, third = (graph.input(name, desc) for name in "abc")
    second.node.attrs["index"], third.node.attrs["index"] = 2, 1
    graph.remove(first)
    graph.input("d", desc)
    assert [(value.node.name, value.node.attrs["index"]) for value in graph.inputs] == [
        ("c", 0),
        ("b", 1),
        ("d", 2),
    ]


@pytest.mark.parametrize("name", [3, "\ud800"])
def test_a_name_that_is_no_text_raises_our_error(name):
    graph, operator = ow.Graph(), ow.Operator("Mine")
    for call in (
        ow.Graph,
        ow.Operator,
        graph.node,
        graph.add,
        operator.add_input,
        lambda name: graph.constant(1, name=name),
        lambda name: setattr(operator, "name", name),
        lambda name: operator.attrs.set(name, 1),
    ):
        with pytest.raises(ow.Error):
            call(name)


def test_n_follows_the_members_that_it_counted():
    graph = ow.Graph()
    x = graph.input("x", ow.TensorDesc([2], "float32"))
    node = ow.ops.AddN([x, x]).node.set_input("x", [x, x, x])
    assert (node.attrs["N"], ow.check(graph).diagnostics) == (3, [])


def test_a_pickle_of_another_version_says_so():
    _, (store, _) = ow.Graph().__reduce__()
    restore, (data, *rest) = store.__reduce__()
    with pytest.raises(ow.Error, match="another version"):
        restore(data[:-1], *rest)


def test_results_without_a_net_output_follow_their_ports():
    graph, x = with_input(4)
    node = graph.add("Mine", [x], outputs=["a"]).create_dynamic_output("y", 2)
    graph.outputs = [node.output("y1"), node.output("a"), x]
    graph.remove(graph.node("Node_Output"))
    node.create_dynamic_output("z", 2, 0).create_dynamic_output("y", 1)
    assert graph.outputs == [node.output("a"), x]
    assert ow.check(graph).op_count == 2


def test_a_refused_list_of_values_changes_nothing():
    graph, x = with_input(4)
    total = ops.AddN([x, x, x]).node
    inner = graph.subgraph("inner").input("z", desc(4))
    with pytest.raises(ValueError, match="is in graph `inner`"):
        graph.outputs = [1.0, inner]
    with pytest.raises(ValueError, match="is in graph `inner`"):
        total.set_input("x", [x, inner])
    assert (graph.nodes, total.inputs, total.attrs["N"]) == ([x.node, total], [x, x, x], 3)


def test_a_long_double_is_a_float_as_an_attr():
    graph = ow.Graph()
    graph.attrs["scales"] = [np.longdouble(1.5)]
    assert graph.attrs["scales"] == [1.5]
    with pytest.raises(TypeError, match="expected a number, string"):
        graph.attrs["phase"] = np.clongdouble(1j)


def test_no_hook_runs_after_one_is_interrupted():
    graph, x = with_input(4)
    seen = []

    def interrupted(node):
        seen.append(node.name)
        raise KeyboardInterrupt

    for name in "ab":
        ops.Relu(x, name=name).node.set_hooks(verifier=interrupted)
    with pytest.raises(KeyboardInterrupt):
        graph.infer()
    assert seen == ["a"]
