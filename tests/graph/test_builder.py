import inspect

import ml_dtypes
import numpy as np
import pytest

import opwright as ow
from opwright import ops
from support.graph import desc, faults, outline, with_input


def test_a_layer_is_inferred_as_it_is_written():
    graph, x = with_input(-1, 16, dtype="float16", shape_range=[(1, 32)])
    y = ops.Relu(ops.MatMulV2(x, np.ones((16, 4), np.float16)) + 1.0, name="y")
    graph.outputs = [y]
    assert y.desc == desc(-1, 4, dtype="float16", shape_range=[(1, 32)])
    assert [node.op_type for node in graph.nodes] == (
        ["Data", "Const", "MatMulV2", "Const", "Add", "Relu", "NetOutput"]
    )
    assert (graph.inputs, graph.outputs, y.node, y.index) == ([x], [y], graph.node("y"), 0)
    assert graph.node("MatMulV2_2").inputs[2:] == [None, None]
    assert not ow.check(graph).diagnostics


@pytest.mark.parametrize(
    ("expression", "op_type", "reflected"),
    [
        (lambda x: x + 2, "Add", False),
        (lambda x: 2 - x, "Sub", True),
        (lambda x: np.float16([2]) * x, "Mul", True),
        (lambda x: x / 2, "Div", False),
        (lambda x: x // 2, "FloorDiv", False),
        (lambda x: x % 2, "FloorMod", False),
        (lambda x: 2**x, "Pow", True),
        (lambda x: x <= 2, "LessEqual", False),
        (lambda x: ops.Maximum(2, x), "Maximum", True),
    ],
)
def test_a_number_takes_the_dtype_of_the_other_operand(expression, op_type, reflected):
    _, x = with_input(4, dtype="float16")
    node = expression(x).node
    number = node.input_constant(0 if reflected else 1).numpy()
    assert (node.op_type, number.dtype, number.item()) == (op_type, np.float16, 2)


def test_other_operators():
    _, x = with_input(2, 2)
    made = [-x, abs(x), ~(x > 0), (x > 0) & (x < 1), x @ x, x @ np.ones((3, 2, 2), np.float32)]
    assert [value.node.op_type for value in made] == (
        ["Neg", "Abs", "LogicalNot", "LogicalAnd", "MatMulV2", "BatchMatMulV2"]
    )
    with pytest.raises(TypeError, match="no truth value"):
        bool(x < 1)


@pytest.mark.parametrize(
    ("dtype", "number"), [("int32", 0.5), ("int8", 300), ("uint8", -1), ("float16", 1e6)]
)
def test_a_number_that_does_not_fit_is_refused(dtype, number):
    with pytest.raises(ow.Error, match=f"cannot be held in {dtype}"):
        with_input(4, dtype=dtype)[1] * number


def test_literals_at_other_ports_take_a_dtype_that_the_port_admits():
    _, x = with_input(2, 3, dtype="float16")
    assert ops.Reshape(x, [3, 2]).node.input_constant("shape").numpy().dtype == np.int32
    assert ops.Reshape(ops.Sub(x, x), [-1]).desc.shape == (6,)
    assert ops.Fill([2**40], 0.0, graph=x.graph).desc == desc(2**40)
    assert np.signbit((x * -0.0).node.input_constant(1).numpy())


def test_constants_share_what_cannot_change_and_copy_the_rest():
    graph, array = ow.Graph(), np.ones(4, ml_dtypes.bfloat16)
    copied = graph.constant(array).constant.numpy()
    array.flags.writeable = False
    shared = graph.constant(array, format="NCHW", name="w")
    assert not np.shares_memory(copied, array)
    assert np.shares_memory(shared.constant.numpy(), array)
    assert np.shares_memory(graph.copy().node("w").attrs["value"].numpy(), array)
    assert shared.desc == desc(4, dtype="bfloat16", format="NCHW")
    assert graph.constant([1, 2], "float64").constant.numpy().tolist() == [1.0, 2.0]


def test_dynamic_ports_and_results():
    _, x = with_input(2, 6)
    parts = ops.Split(1, x, num_split=3)
    assert [part.desc.shape for part in parts] == [(2, 2)] * 3
    for joined in (
        ops.ConcatV2(parts, 0),
        ops.ConcatV2(*parts, 0),
        ops.ConcatV2(parts, concat_dim=0),
    ):
        assert (joined.desc.shape, joined.node.attrs["N"]) == ((6, 2), 3)
        assert joined.node.input_names == ["x0", "x1", "x2", "concat_dim"]
        assert joined.node.inputs_by_port["x"] == parts
    values, indices = ops.TopKV2(x, 2)
    assert (values.index, indices.index) == (0, 1)
    assert ops.NoOp(control_inputs=[values]).control_inputs == [values.node]


def test_shapes_flow_through_small_values():
    _, x = with_input(-1, 4, 6, shape_range=[(1, 8)])
    shape = ops.Pack([ops.GatherV2(ops.Shape(x), 0, 0), 3, 8])
    assert (shape.elements, shape.constant) == ([None, 3, 8], None)
    assert ops.Reshape(x, shape).desc == desc(-1, 3, 8, shape_range=[(1, 8)])
    assert ops.GatherV2(shape, [1, 2], 0).constant.numpy().tolist() == [3, 8]


@pytest.mark.parametrize(
    ("mistake", "error", "text"),
    [
        (lambda x: x + np.ones(5, np.float32), ow.InferenceError, "from Data `x`"),
        (lambda x: x + np.ones(3, np.int8), ow.InferenceError, "int8"),
        (lambda x: ops.Reluu(x), KeyError, "`Relu`"),
        (lambda x: ops.Relu(x, x), TypeError, "takes 1 input, but 2"),
        (lambda x: ops.Relu(x, x=x), TypeError, "given twice"),
        (lambda x: ops.Elu(x, alpha=1.0, alpha_=2.0), TypeError, "`alpha` of Elu is given twice"),
        (lambda x: ops.If(True, [x], abs, abs, then_branch=abs), TypeError, "given twice"),
        (lambda x: ops.Add(x), ow.InferenceError, "`x2` is missing"),
        (lambda x: ops.Cast(x), ow.InferenceError, "`dst_type` is missing"),
        (lambda x: ops.SoftmaxV2(x, axis=[0]), TypeError, "`axes`"),
        (lambda x: ops.SoftmaxV2(x, axes="a"), ow.InferenceError, "list_int"),
        (lambda x: ops.Add(x, 1, name="x"), ValueError, "already has a node called `x`"),
        (lambda x: ops.Add(x, "1"), TypeError, "found str"),
        (lambda x: ops.Add(x, with_input(3)[1]), ValueError, "is not in graph"),
        (lambda x: ops.Relu(1.0), ValueError, "graph="),
        (lambda x: ops.Relu(ow.Operator("Data")), ValueError, "free-standing"),
        (lambda x: ops.Relu(x, formats={"z": "NCHW"}), KeyError, "no port `z`"),
        (lambda x: ops.Reshape(x, [x, 2]), TypeError, "Pack"),
        (lambda x: ops.Split(0, x, num_split=2, outputs=3), ow.InferenceError, "outputs"),
        (lambda x: ops.IdentityN([x], outputs=10**9), ValueError, "above the limit"),
        (lambda x: ops.If(True, [x], lambda a: a), ow.InferenceError, "`else_branch` is missing"),
        (lambda x: ops.If(True, [x], abs, lambda a: (a, a)), ow.InferenceError, "1 result"),
        (lambda x: ops.If(True, [x], abs, lambda a: a > 0), ow.InferenceError, "found bool"),
        (lambda x: ops.If(True, [x], abs, lambda a: a + x), ValueError, "pass it as an input"),
        (lambda x: ops.If(True, [x], abs, lambda a: None), TypeError, "return its results"),
    ],
)
def test_a_mistake_raises_and_leaves_the_graph_as_it_was(mistake, error, text):
    graph, x = with_input(2, 3)
    with pytest.raises(error, match=text) as caught:
        mistake(x)
    assert isinstance(caught.value, ow.Error)
    assert (outline(graph), graph.subgraphs) == (["x(-)"], [])


def test_a_mistake_in_a_body_raises_at_its_line():
    def body(a):
        return a @ a

    with pytest.raises(ow.InferenceError) as caught:
        ops.If(True, [with_input(2, 3)[1]], body, body)
    assert caught.traceback[-1].lineno == inspect.getsourcelines(body)[1]


def test_branches_are_joined():
    graph, x = with_input(2, 3)
    outer = graph.constant(np.ones((5, 3), np.float32))
    index = graph.input("index", desc(dtype="int32"))
    (y,) = ops.Case(index, [x], [abs, lambda a: outer, lambda a: ops.ConcatV2([a, outer], 0)])
    assert y.desc == desc(-1, 3, shape_range=[(2, 7)])
    assert list(y.node.subgraphs) == ["branches0", "branches1", "branches2"]
    for inner in graph.subgraphs:
        assert (inner.parent_node, inner.parent_graph) == (y.node, graph)
        assert inner.inputs[0].node.attrs["_parent_node_index"] == 1
        assert inner.node("Node_Output").input_attrs(0)["_parent_node_index"] == 0
    assert not ow.check(graph).diagnostics


def test_an_outer_value_in_a_body_is_refused_at_its_line_and_adds_nothing():
    graph, x = with_input(2, 3)
    reached = []

    def body(_):
        reached.append(ops.Relu(x))

    with pytest.raises(ow.Error, match="a subgraph sees only its own values"):
        ops.If(True, [x], body, abs)
    assert (reached, outline(graph), graph.subgraphs) == ([], ["x(-)"], [])
    assert ops.Relu(x).graph == graph


def test_an_op_on_outer_constants_or_on_numbers_goes_into_the_body():
    graph, x = with_input(2)
    outer = graph.constant([1.0, 2.0])
    (y,) = ops.If(True, [x], lambda _: -outer, lambda _: ops.Fill([2], 0.0))
    assert [inner.outputs[0].node.op_type for inner in y.node.subgraphs.values()] == ["Neg", "Fill"]
    assert not ow.check(graph).diagnostics


def test_a_made_up_name_keeps_clear_of_given_ones():
    graph, x = with_input(2)
    given = [ops.Relu(x, name=name).node for name in ("Relu_3", "Relu_3_")]
    made_up = [ops.Relu(x).node for _ in range(2)]
    assert [node.name for node in made_up] == ["Relu_3__", "Relu_4"]
    assert [graph.node(node.name) for node in given + made_up] == given + made_up
    with pytest.raises(ow.Error, match="already has a node called `Relu_4`"):
        ops.Relu(x, name="Relu_4")


def test_loop_variables_are_widened_until_they_settle():
    graph, x = with_input(1, 3)
    body = lambda i, a, b: (i + 1, ops.ConcatV2([a, a], 0), a)  # noqa: E731
    counter, grown, late = ops.While([0, x, x], cond=lambda i, a, b: i < 3, body=body)
    assert (counter.desc, counter.constant) == (desc(dtype="int32"), None)
    assert grown.desc.shape == late.desc.shape == (-1, 3)
    assert counter.node.subgraphs["cond"].inputs[1].desc.shape == (-1, 3)
    assert not ow.check(graph).diagnostics


def test_for_passes_its_counter_first(tmp_path):
    bounds = "".join(
        f".INPUT({name}, TensorType({{DT_INT32}}))" for name in ("start", "limit", "d")
    )
    (tmp_path / "for.h").write_text(
        f"REG_OP(For){bounds}.DYNAMIC_INPUT(input, TensorType::ALL())"
        ".DYNAMIC_OUTPUT(output, TensorType::ALL()).GRAPH(body).OP_END_FACTORY_REG(For)",
        "utf-8",
    )
    graph = ow.Graph(registry=ow.Registry())
    graph.registry.load(tmp_path / "for.h")
    x = graph.input("x", desc(2, 3))
    (total,) = ops.For(0, 4, 1, [x], lambda i, a: a + ops.Cast(i, dst_type="float32"))
    assert total.desc == x.desc
    assert not ow.check(graph).diagnostics


def test_deeply_nested_loops_settle():
    def nest(depth, a):
        if not depth:
            return ops.ConcatV2([a, a], 0)
        return ops.While([a], lambda b: True, lambda b: nest(depth - 1, b))

    graph, x = with_input(1, 3)
    assert nest(24, x)[0].desc.shape == (-1, 3)
    assert len(graph.subgraphs) == 48


def test_endless_nesting_is_refused():
    def body(a):
        return ops.PartitionedCall([a], body)

    graph, x = with_input(1)
    with pytest.raises(ValueError, match="more than 256 deep"):
        body(x)
    assert not graph.subgraphs


def test_custom_ops_resolve_through_the_graph(tmp_path):
    (tmp_path / "twice.h").write_text(
        'REG_OP(Twice).INPUT(x, "T").OUTPUT(y, "T").ATTR(lambda, Float, 0.5)'
        ".DATATYPE(T, TensorType::ALL()).OP_END_FACTORY_REG(Twice)",
        "utf-8",
    )
    registry = ow.Registry()
    registry.load(tmp_path / "twice.h")
    x = ow.Graph(registry=registry).input("x", desc(2, dtype="int8"))
    y = ops.Twice(x, lambda_=0.1, _private=1)
    assert y.desc == desc(-2, dtype="int8")
    assert y.node.attrs == {"lambda": np.float32(0.1), "_private": 1}
    with pytest.raises(KeyError, match="unknown op type `Twice`"):
        ops.Twice(with_input(2)[1])
    assert "Relu" in dir(ops)


def test_add_takes_any_type_and_can_leave_faults_to_the_check():
    graph, x = with_input(2, 3)
    inputs = {"a": x, "b": None, "c": [x, x]}
    node = graph.add("Mine", inputs, outputs=["p", "q"], output_descs=[desc(7)], name="mine")
    graph.add("Add", [node.output("p"), x], name="bad", check=False)
    assert (node.input_names, node.output_names) == (["a", "b", "c0", "c1"], ["p", "q"])
    assert [value.desc for value in node.outputs] == [desc(7), desc(-2, dtype="DT_UNDEFINED")]
    report = graph.infer(check=False)
    assert faults(report) == [("unknown-op", "mine"), ("incompatible-inputs", "bad")]
    assert node.output("p").desc == desc(7)


def test_formats_stand_on_their_ports():
    graph, x = with_input(1, 3, 8, 8)
    formats = {"x": "NCHW", "filter": "NCHW", "y": "NCHW"}
    weights = np.ones((4, 3, 3, 3), np.float32)
    y = ops.Conv2D(x, weights, strides=[1] * 4, pads=[0] * 4, formats=formats)
    graph.infer()
    assert y.node.input_desc("x") == desc(1, 3, 8, 8, format="NCHW")
    assert ops.Relu(y).desc == desc(1, 4, 6, 6, format="NCHW")


def test_subgraphs_can_be_built_first_or_elsewhere():
    graph, x = with_input(2, 3)
    first, (second, b) = graph.subgraph("first"), with_input(-2)
    first.outputs = [-first.input("a", desc(-2))]
    second.outputs = b
    (y,) = ops.If(True, [x], then_branch=first, else_branch=second)
    assert y.desc == first.outputs[0].desc == x.desc
    assert (second.parent_node, b.desc) == (None, desc(-2))
    with pytest.raises(ValueError, match="already belongs to If"):
        ops.PartitionedCall([x], first)
    with pytest.raises(ValueError, match="already a subgraph"):
        graph.subgraph("first")


def test_subgraph_names_never_clash(tmp_path):
    def block(name):
        inner, x = with_input(2)
        inner.name, inner.outputs = name, ops.If(True, [x], abs, abs)
        return inner

    graph, x = with_input(2)
    shared = block("shared")
    graph.outputs = ops.If(True, [x], shared, shared)
    graph.save(tmp_path / "net.air")
    loaded = ow.load(tmp_path / "net.air")
    loaded.outputs = ops.If(True, loaded.outputs, block("other"), abs)
    assert len({inner.name for inner in loaded.subgraphs}) == len(loaded.subgraphs) == 10
    assert not ow.check(loaded).diagnostics


def test_add_inside_a_body_goes_into_the_subgraph():
    graph, x = with_input(2)
    (y,) = ops.If(True, [x], lambda a: graph.add("Relu", [a]), abs)
    assert y.node.subgraphs["then_branch"].outputs[0].node.op_type == "Relu"


def test_a_numpy_float_does_not_widen_its_operand():
    _, x = with_input(2, dtype="float16")
    assert (x * np.sqrt(2)).desc == (np.sqrt(2) / x).desc == x.desc


def test_no_dtype_is_guessed_for_a_number():
    graph, x = with_input(2)
    with pytest.raises(ow.Error, match="the dtype of Foo `Foo_1` is unknown"):
        graph.add("Foo", [x]).output() + 1


def test_integers_get_bitwise_ops_and_pow_no_modulus():
    _, x = with_input(2, dtype="int32")
    made = [value.node.op_type for value in (x & 3, 3 | x, ~x, ~(x > 0))]
    assert made == ["BitwiseAnd", "BitwiseOr", "Invert", "LogicalNot"]
    with pytest.raises(ow.Error, match="no modulus"):
        pow(x, 2, 3)


def test_ctrl_c_in_a_python_rule_is_raised_by_the_call_that_ran_it(tmp_path):
    (tmp_path / "many.py").write_text(
        """
import opwright as ow

@ow.register_op(op_type="Many")
def many(x: ow.TensorDesc) -> list[ow.TensorDesc]:
    raise KeyboardInterrupt
""",
        "utf-8",
    )
    registry = ow.Registry()
    registry.load(tmp_path / "many.py")
    x = ow.Graph(registry=registry).input("x", desc(2))
    with pytest.raises(KeyboardInterrupt):
        ops.Many(x)
    assert (x + 1).desc == x.desc


def test_a_long_chain_of_loop_variables_settles():
    _, x = with_input(1)
    shift = lambda *all: [ops.ConcatV2([all[0], all[0]], 0), *all[:-1]]  # noqa: E731
    results = ops.While([x] * 100, lambda *_: True, shift)
    assert results[-1].desc == desc(-2)


def test_an_own_op_may_share_its_name_with_a_rare_one_of_cann(tmp_path):
    g, desc = ow.Graph("own"), ow.TensorDesc([2], "float32")
    x = g.input("x", desc)
    g.outputs = g.add("Scale", {"x": x}, {"by": 3.0}, outputs=["y"], output_descs=[desc]).outputs
    g.save(tmp_path / "own.air")
    for graph in g, ow.load(tmp_path / "own.air"):
        assert ow.check(graph).ok
        [y] = ow.run(graph, [[1, 2]], kernels={"Scale": lambda x, by: x * by})
        assert y.tolist() == [3, 6]
    with pytest.raises(ValueError, match="names its outputs"):
        g.add("Relu", {"x": x}, outputs=["y"])
