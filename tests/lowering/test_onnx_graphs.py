"""Control flow, functions, older opsets, and what is reported of a model that does not lower."""

import itertools

import numpy as np
import pytest

import opwright as ow
from support.lowering import (
    assert_matches_onnxruntime,
    values,
    write_model,
)


@pytest.mark.parametrize(("outer", "inner"), [(True, True), (False, True), (False, False)])
def test_nested_branches_see_outer_tensors(tmp_path, outer, inner):
    text = """net (float[N, 300] x, bool[1] outer, bool inner) => (float[N, 300] y) {
        a = Relu(x)
        y = If(outer) <
            then_branch = t () => (float[N, 300] b) { b = Add(a, w) },
            else_branch = e () => (float[N, 300] c) {
                c = If(inner) <then_branch = et () => (float[N, 300] d) { d = Mul(x, w) },
                               else_branch = ee () => (float[N, 300] f) { f = Sub(a, x) }>
            }>
    }"""
    path = write_model(tmp_path, text, w=values(300))
    inputs = {"x": values(2, 300), "outer": np.array([outer]), "inner": np.array(inner)}
    graph = assert_matches_onnxruntime(path, **inputs)
    assert len(graph.subgraphs) == 4
    graph.save(tmp_path / "net.air")
    reloaded = ow.load(tmp_path / "net.air")
    np.testing.assert_array_equal(ow.run(reloaded, inputs)[0], ow.run(graph, inputs)[0])


def test_a_branch_on_a_static_shape_is_decided_at_once(tmp_path):
    text = """net (float[2, 3] x) => (float[2, 3] y) {
        n = Size(x)
        c = Equal(n, six)
        y = If(c) <then_branch = t () => (float[2, 3] a) { a = Neg(x) },
                   else_branch = e () => (float[2, 3] b) { b = Det(x) }>
    }"""
    graph = ow.lower(write_model(tmp_path, text, six=6))
    assert [node.op_type for node in graph.nodes] == ["Data", "Neg", "NetOutput"]


@pytest.mark.parametrize("trips", [0, 1, 3])
def test_a_loop_may_grow_its_state(tmp_path, trips):
    text = """net (float[2] x, int64 trips) => (float[?] y, int64[?] sizes) {
        y, sizes = Loop(trips, yes, x) <body = b (int64 i, bool c, float[?] v)
                                                => (bool d, float[?] longer, int64 size) {
            d = Identity(c)
            longer = Concat <axis = 0> (v, x)
            size = Size(v)
        }>
    }"""
    path = write_model(tmp_path, text, yes=True)
    assert_matches_onnxruntime(path, x=values(2), trips=np.array(trips))


@pytest.mark.parametrize("trips", [0, 3])
@pytest.mark.parametrize("row", ["Neg(v)", "Add(v, outer)", "Concat <axis = 0> (v, outer)"])
def test_a_loop_stacks_rows_of_dynamic_shape(tmp_path, trips, row):
    text = f"""net (float[N, 2] x, float[N, 2] outer, int64 trips) => (float[] y) {{
        last, rows = Loop(trips, yes, x) <body = b (int64 i, bool c, float[?, 2] v)
                                                  => (bool d, float[?, 2] w, float[?, 2] row) {{
            d = Identity(c)
            w = Add(v, v)
            row = {row}
        }}>
        y = ReduceSum(rows)
    }}"""
    path = write_model(tmp_path, text, yes=True)
    assert_matches_onnxruntime(path, x=values(3, 2), outer=values(3, 2), trips=np.array(trips))


@pytest.mark.parametrize(("condition", "count"), [("Identity(c)", "N"), ("Less(i, one)", None)])
def test_a_loop_that_cannot_stop_early_has_a_known_number_of_rows(tmp_path, condition, count):
    text = f"""net (float[N] x) => (float[] rows) {{
        trips = Size(x)
        last, rows = Loop(trips, yes, x) <body = b (int64 i, bool c, float[?] v)
                                                  => (bool d, float[?] w, float[?] row) {{
            d = {condition}
            w = Add(v, v)
            row = Neg(v)
        }}>
    }}"""
    path = write_model(tmp_path, text, yes=True, one=1)
    assert ow.shapes(path).values["rows"].shape == (count, "N")
    assert_matches_onnxruntime(path, x=values(4))


@pytest.mark.parametrize(
    "body",
    [
        "s = SplitToSequence <axis = 1, keepdims = 0> (x) y = SequenceAt(s, back)",
        "s = SplitToSequence <axis = -1> (x, two) y = SequenceAt(s, two)",
        "s = SplitToSequence <axis = 1> (x, sizes) t = SequenceErase(s) y = SequenceAt(t, back)",
        "n = Neg(x) s = SequenceConstruct(x, x) t = SequenceInsert(s, n, back)"
        " y = ConcatFromSequence <axis = -1, new_axis = 1> (t)",
        "s = SequenceEmpty() t = SequenceInsert(s, x) y = ConcatFromSequence <axis = 0> (t)",
        "s = SplitToSequence <axis = 1> (x) n = SequenceLength(s) y = Cast <to = 1> (n)",
    ],
)
def test_sequences_of_known_length_are_worked_out(tmp_path, body):
    text = f"net (float[N, 5] x) => (float[] y) {{ {body} }}"
    path = write_model(tmp_path, text, back=-1, two=2, sizes=[1, 3, 1])
    assert_matches_onnxruntime(path, x=values(3, 5))
    assert None not in ow.shapes(path).values["y"].shape


def test_a_sequence_is_never_taken_for_a_tensor(tmp_path):
    path = write_model(tmp_path, "net (float[2] x) => (seq(float[1]) s) { s = SplitToSequence(x) }")
    assert ow.check(path).diagnostics == []
    with pytest.raises(ow.LoweringError, match="a sequence: it cannot be an output"):
        ow.lower(path)


def test_local_functions_are_inlined_with_their_attrs(tmp_path):
    text = """net (float[4] x) => (float[4] y) {
        a = own.Twice <slope = 0.5> (x)
        y = own.Leak(a)
    }
    <domain: "own", opset_import: ["" : 17]>
    Leak <gain: float = 0.25> (a) => (b) { b = LeakyRelu <alpha: float = @gain> (a) }
    <domain: "own", opset_import: ["own" : 1]>
    Twice <slope> (a) => (b) { t = own.Leak <gain: float = @slope> (a) b = own.Leak(t) }"""
    graph = ow.lower(write_model(tmp_path, text, imports=', "own" : 1'))
    [y] = ow.run(graph, [np.array([-32, -64, 0, 1], np.float32)])
    assert y.tolist() == [-1, -2, 0, 1]


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, "y = Upsample <scales = [1.0, 1.0, 2.0, 3.0]> (x)"),
        (7, "y = Clip <min = -0.5> (x)"),
        (7, "y = Softsign(x)"),
        (9, "y = Slice <starts = [1], ends = [-1], axes = [3]> (x)"),
        (9, "y = Pad <pads = [0, 0, 1, 0, 0, 0, 2, 1], value = 1.5> (x)"),
        (9, "y, i = TopK <k = 2> (x)"),
        (9, 'y = Upsample <mode = "linear"> (x, scales)'),
        (10, "y = Resize(x, scales)"),
        (11, "y = Softmax <axis = 2> (x)"),
        (11, "y = Hardmax(x)"),
        (11, "z, y = Split <axis = -1, split = [1, 4]> (x)"),
        (11, "z = Unsqueeze <axes = [-1, 0]> (x) y = Squeeze <axes = [0]> (z)"),
        (11, "y = ReduceSum <axes = [1, -1], keepdims = 0> (x)"),
        (12, "y = Celu <alpha = 2.0> (x)"),
        (13, "y = PRelu(x, slopes)"),
        (13, 'y = Conv <auto_pad = "SAME_LOWER", dilations = [1, 1]> (x, filter)'),
        (13, "y = ConvTranspose <group = 2, strides = [2, 1], pads = [1, 0, 0, 1]> (x, filter)"),
        (13, "z = ReduceMax <axes = [2], keepdims = 0> (x) y = Resize(z, , line_scales)"),
        (18, "y = GroupNormalization <num_groups = 1> (x, half, half)"),
    ],
)
def test_forms_that_the_node_tests_lack(tmp_path, opset, body):
    weights = {
        "scales": np.array([1, 1, 2, 2], np.float32),
        "line_scales": np.array([1, 1, 2], np.float32),
        "slopes": values(2, 1, 1),
        "filter": values(2, 2, 2, 3),
        "half": np.array([0.5], np.float32),
    }
    text = f"net (float[N, 2, 4, 5] x) => (float[] y) {{ {body} }}"
    assert_matches_onnxruntime(write_model(tmp_path, text, opset, **weights), x=values(3, 2, 4, 5))


@pytest.mark.parametrize("op", ["MaxPool <", "AveragePool <", "AveragePool <count_include_pad=1,"])
def test_pools_round_up_as_onnx_does(tmp_path, op):
    for size, kernel, stride, before, after in itertools.product(
        (5, 6), (2, 3), (2, 3), *[(0, 1)] * 2
    ):
        attrs = f"kernel_shape = [{kernel}], strides = [{stride}], pads = [{before}, {after}]"
        text = (
            f"n (float[1, 1, {size}] x) => (float[] y) {{ y = {op} {attrs}, ceil_mode = 1> (x) }}"
        )
        assert_matches_onnxruntime(write_model(tmp_path, text, 22), x=values(1, 1, size))


@pytest.mark.parametrize(
    "node",
    [
        "Conv <{}> (x, w)",
        "MaxPool <{}> (x)",
        "AveragePool <{}> (x)",
        "AveragePool <{}, count_include_pad = 1> (x)",
    ],
)
def test_same_padding_follows_a_dynamic_image(tmp_path, node):
    node = node.format('auto_pad = "SAME_UPPER", kernel_shape = [3, 3], strides = [2, 2]')
    text = f"net (float[1, 2, H, W] x) => (float[] y) {{ y = {node} }}"
    path = write_model(tmp_path, text, w=values(2, 2, 3, 3))
    assert ow.check(path).diagnostics == []
    assert_matches_onnxruntime(path, x=values(1, 2, 6, 7))


def test_faults_come_in_order_and_gaps_are_notes_until_a_graph_is_wanted(tmp_path):
    text = """net (float[2, 2, 2] x, int64[1] axes) => (float[] y) {
        [first] a = Det(x)
        [odd] b = Mystery(x)
        [short] s = Concat(x, x)
        [second] c = Det(x)
        [unknown_rank] d = Transpose(b)
        [moving] f = Unsqueeze(c, axes)
        [mismatch] y = Add(a, three)
    }"""
    path = write_model(tmp_path, text, 19, ', "ai.onnx.ml" : 3', three=values(3))
    report = ow.check(path)
    assert [(fault.rule, fault.node, fault.ge_code) for fault in report.diagnostics] == [
        ("invalid-node", "short", None),
        ("incompatible-inputs", "mismatch", None),
        ("atc-domains", None, "E16005"),
        ("atc-opset", "first", "E13010"),
        ("atc-no-plugin", "odd", "E13010"),
    ]
    for gap in "Det", "Mystery", "input axes must be a constant":
        assert gap in " ".join(map(str, report.notes))
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(path)
    assert [(fault.rule, fault.node) for fault in raised.value.diagnostics if fault.node] == [
        ("unsupported-op", "first"),
        ("unsupported-op", "odd"),
        ("invalid-node", "short"),
        ("unsupported-form", "moving"),
        ("incompatible-inputs", "mismatch"),
    ]


def test_an_op_from_a_later_opset_lowers_with_a_warning(tmp_path):
    text = "net (float[2, 4] x) => (float[2, 4] y) { y = LayerNormalization(x, w) }"
    [warning] = ow.check(write_model(tmp_path, text, 11, w=values(4))).diagnostics
    assert (warning.severity, warning.ge_code) == ("warning", "E13010")


OPS_FILE = """
import opwright as ow
from opwright.lowering import Row, lowers, op, register

@ow.register_op(op_type="Gain")
def gain(x: ow.TensorDesc, *, factor: float = 1.0) -> ow.TensorDesc:
    return x

register("onnx", "own::Scale", Row("Muls", attrs={"by": "value"}))

@lowers("onnx", "own::Cube")
def cube(call):
    return op("Square", call.tensor(1)) * call.tensor(1)
"""


def test_an_ops_file_adds_lowerings_to_its_registry_only(tmp_path, cli):
    text = """net (float[2] x) => (float[2] y) {
        a = own.Scale <by = 2.0> (x)
        b = own.Cube(a)
        y = own.Gain <factor = 3> (b)
    }"""
    path = write_model(tmp_path, text, imports=', "own" : 1')
    ops = tmp_path / "ops.py"
    ops.write_text(OPS_FILE, "utf-8")
    registry = ow.Registry()
    registry.load(ops)
    graph = ow.lower(path, registry=registry)
    kernels = {"Gain": lambda x, factor: x * factor}
    assert ow.run(graph, [np.array([1, 2], np.float32)], kernels=kernels)[0].tolist() == [24, 192]
    assert cli("check", path, "--ops", ops).status == 0
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(path)
    assert sum(fault.rule == "unsupported-op" for fault in raised.value.diagnostics) == 3
