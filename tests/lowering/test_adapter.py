"""Rows, converters, functions and custom ops, as users write them."""

import threading
from dataclasses import replace

import numpy as np
import pytest

import opwright as ow
from opwright.lowering import Attr, Custom, RefusalError, Row, converters, op, register
from support.lowering import write_model

COUNT = {"dyn_input_sizes": Attr("N", converters.first_int)}


@pytest.fixture
def source(tmp_path):
    """A model of one node, and a registry with a lowering for it.

    In `inputs`, `...` is the model's input. The node's attrs are the other keywords.
    """

    def make(lowering, *inputs, x="float[2]", outputs=1, **attrs):
        def given(value, call):
            if isinstance(value, tuple):
                return tuple(given(member, call) for member in value)
            return call.tensor(1) if value is ... else value

        registry, names = ow.Registry(), [f"y{index}" for index in range(outputs)]
        register(
            "onnx",
            "my::Source",
            lambda call: lowering(replace(call, inputs=given(inputs or (...,), call), attrs=attrs)),
            registry=registry,
        )
        text = f"net ({x} x) => ({', '.join(names)}) {{ [node] {', '.join(names)} = my.Source(x) }}"
        return write_model(tmp_path, text, imports=', "my" : 3'), registry

    return make


@pytest.fixture
def lowered(source):
    def outputs(*arguments, **keywords):
        path, registry = source(*arguments, **keywords)
        return ow.lower(path, registry=registry).outputs

    return outputs


@pytest.fixture
def refused(lowered):
    def fault(*arguments, **keywords):
        with pytest.raises(ow.LoweringError) as raised:
            lowered(*arguments, **keywords)
        [found] = raised.value.diagnostics
        return found

    return fault


def test_links_go_by_port_name_and_a_dynamic_output_is_sized_by_the_node(lowered):
    row = Row("Split", inputs={1: "x", 2: "split_dim"}, input_to_attr={3: "num_split"})
    parts = lowered(row, ..., 1, 3, x="float[2, 6]", outputs=3)
    assert [part.desc.shape for part in parts] == [(2, 2)] * 3
    assert parts[0].node.output_names == ["y0", "y1", "y2"]


def test_a_dynamic_input_takes_a_tuple_or_the_remaining_inputs(lowered):
    row = Row("Concat", dynamic_inputs={1: "x"}, inputs={2: "concat_dim"}, attrs=COUNT)
    [joined] = lowered(row, (..., ..., ...), 0)
    assert (joined.desc.shape, joined.node.attrs["N"]) == ((6,), 3)
    assert lowered(Row("Pack", attrs=COUNT), ..., ...)[0].desc.shape == (2, 2)


def test_an_input_outranks_an_attr_which_outranks_the_fallback(lowered):
    row = Row(
        "LeakyRelu",
        attrs={"alpha": "negative_slope"},
        input_to_attr={2: "negative_slope"},
        fallback_attrs={"alpha": 0.25},
    )
    results = lowered(row), lowered(row, alpha=0.5), lowered(row, ..., 2.0, alpha=0.5)
    assert [y.node.attrs["negative_slope"] for [y] in results] == [0.25, 0.5, 2]


def test_an_attr_feeds_an_input_unless_an_input_does(lowered):
    row = Row("TopKV2", attr_to_input={"k": "k"}, input_dtypes={"k": "int32"})
    [values] = lowered(row, x="float[9]", k=2)
    assert values.desc.shape == (2,)
    assert values.node.input_desc("k").data_type == ow.DataType.DT_INT32
    assert lowered(row, ..., 3, x="float[9]", k=2)[0].desc.shape == (3,)


def test_the_output_table_orders_results(lowered):
    row = Row("TopKV2", outputs={0: "indices", 1: "values"})
    results = lowered(row, ..., np.int32(2), x="float[9]", outputs=2)
    assert [y.desc.data_type.name for y in results] == ["DT_INT32", "DT_FLOAT"]


def test_attr_t_is_the_dtype_of_the_first_input(lowered):
    [y] = lowered(Row("ArgMaxV2", attrs={"T": "dtype"}), ..., 0, x="int32[3]")
    assert y.desc.data_type == ow.DataType.DT_INT32


def test_formats_follow_the_node_then_the_row_then_the_rank(lowered):
    def formats(row, x="float[1, 2, 3, 4]", **attrs):
        node = lowered(row, x=x, **attrs)[0].node
        return {node.input_desc("x").format.name, node.output_desc("y").format.name}

    assert formats(Row("Relu")) == {"FORMAT_ND"}
    assert formats(Row("Relu", port_format="NHWC"), "float[2]") == {"FORMAT_ND"}
    assert formats(Row("Relu", port_format="NHWC")) == {"FORMAT_NHWC"}
    assert formats(Row("Relu", port_format="NHWC"), io_format="HWCN") == {"FORMAT_HWCN"}


def test_what_mindspore_skips_or_guesses_is_refused(lowered, refused):
    row = Row("Muls", input_to_attr={2: "value"})
    assert "input 2 must be a constant" in refused(row, ..., ...).message
    assert "input 2 has no place in GE's Relu" in refused(Row("Relu"), ..., ...).message
    row = Row("Eltwise", attrs={"mode": Attr("mode", converters.enum({"PROD": 0, "SUM": 1}))})
    message = refused(row, ..., ..., mode="AV").message
    assert "attr mode: expected one of 'PROD', 'SUM', found 'AV'" in message
    assert lowered(Row("Relu", ignored_inputs=[2]), ..., ...)[0].desc.shape == (2,)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        (Row("Add", inputs={1: "x1", 2: "y"}), "no input y.*nothing feeds input x2"),
        (Row("AddN", inputs={1: "x"}), "no input x"),
        (Row("Relu", dynamic_outputs={0: "y"}), "no dynamic output y"),
        (Row("Elu", attrs={"alpha": "alpah"}), "no attr alpah .*alpha"),
        (Row("Muls"), "nothing sets attr value"),
        (Row("Relu", inputs={0: "x"}), "inputs count from 1"),
        (Row("Relu", outputs={1: "y"}), "outputs count from 0"),
        (Row("Nothing"), "needs the prototype of Nothing"),
    ],
)
def test_a_wrong_row_is_refused_when_it_is_registered(row, fault):
    with pytest.raises(ow.Error, match=fault):
        register("onnx", "Source", row, registry=ow.Registry())


@pytest.mark.parametrize(
    ("convert", "value", "expected"),
    [
        (converters.negated, True, False),
        (converters.integer, np.array([3]), 3),
        (converters.ints, 3, [3]),
        (converters.ints, np.array([1, 2], np.int32), [1, 2]),
        (converters.floats, (1, 2.5), [1.0, 2.5]),
        (converters.ints2d, ((1, 2), (3,)), [[1, 2], [3]]),
        (converters.flattened_ints, [[1, 2], [3]], [1, 2, 3]),
        (converters.pair, 3, [3, 3]),
        (converters.spatial_ints, 3, [1, 1, 3, 3]),
        (converters.four_ints, (2, 3), [1, 1, 2, 3]),
        (converters.nhwc_ints, (1, 2, 3, 4), [1, 3, 4, 2]),
        (converters.joined_ints, (1, 2), "1,2"),
        (converters.named({0: "PAD", 1: "SAME"}), 1, "SAME"),
        (converters.named({0: "PAD"}), "VALID", "VALID"),
        (converters.dtype, np.dtype("float16"), ow.DataType.DT_FLOAT16),
        (converters.dtype_number, "int32", 3),
        (converters.by_type, (1, 2.5), [1.0, 2.5]),
    ],
)
def test_converters(convert, value, expected):
    assert convert(value) == expected


@pytest.mark.parametrize(
    ("convert", "value"),
    [
        (converters.integer, 1.5),
        (converters.ints2d, [1, 2]),
        (converters.nhwc_ints, [1, 2]),
        (converters.first_int, []),
        (converters.named({0: "PAD"}), 7),
        (converters.dtype, "float17"),
        (converters.tensor, [[1], [2, 3]]),
        (converters.by_type, {"a": 1}),
    ],
)
def test_converters_refuse(convert, value):
    with pytest.raises(RefusalError):
        convert(value)


def test_plain_values_become_tensors():
    tensors = map(converters.tensor, [1, 0.5, [], [[1], [2]], True])
    assert [(each.dtype.name, each.shape) for each in tensors] == [
        ("int64", ()),
        ("float32", ()),
        ("int64", (0,)),
        ("int64", (2, 1)),
        ("bool", ()),
    ]


def test_a_custom_op_takes_ports_and_attrs_from_the_node(lowered):
    names = {"input_names": ["a"], "output_names": ["sum", "count"]}
    node = lowered(Custom("Mix"), outputs=2, gain=0.5, taps=(1, 2), **names)[0].node
    assert (node.name, node.input_names, node.output_names) == ("node", ["a"], ["sum", "count"])
    assert (node.attrs["gain"], node.attrs["taps"]) == (0.5, [1, 2])


def test_a_custom_op_needs_port_names(refused):
    assert "neither a prototype nor an attr input_names" in refused(Custom("Mix")).message


def test_a_function_sees_its_node(tmp_path):
    def look(call):
        x = call.tensor(1)
        assert (call.op_type, call.name, call.version) == ("my::Look", "node", 3)
        assert (call.input(2), call.ints(3), call.input(4)) == (None, [4, 5], None)
        assert (call.attrs["mode"], call.attrs["table"].tolist()) == ("fast", [0.5])
        assert (x.shape, x.rank, x.size(-1), x.dtype) == ((-1, 3), 2, 3, np.float16)
        assert {x: "found"}[call.tensor(1)] == "found"
        return 1 - x * call.constant(3)[0]

    registry = ow.Registry()
    register("onnx", "my::Look", look, registry=registry)
    text = """net (float16[N, 3] x) => (y) {
        [node] y = my.Look <mode = "fast", table = float[1] {0.5}> (x, , w)
    }"""
    path = write_model(tmp_path, text, imports=', "my" : 3', w=np.array([4, 5]))
    [y] = ow.run(ow.lower(path, registry=registry), [[[0, 1, 2]]])
    assert y.tolist() == [[1, -3, -7]]


def test_a_refusal_is_a_note_in_check(source):
    def refuse(call):
        raise RefusalError("only on Sundays")

    path, registry = source(refuse)
    report = ow.check(path, registry=registry, ignore=["atc-no-plugin"])
    assert (report.ok, report.diagnostics) == (True, [])
    assert "(only on Sundays): my::Source" in " ".join(report.notes)


@pytest.mark.parametrize(("x", "number"), [("int32", 0.5), ("uint8", 256), ("float16", -1e9)])
def test_a_number_is_never_changed_to_fit_a_handle(refused, x, number):
    fault = refused(lambda call: call.tensor(1) * number, x=f"{x}[2]")
    assert f"{number} cannot be held in {x}" in fault.message


def test_a_node_can_become_a_constant(lowered):
    [y] = lowered(lambda call: op("Neg", call.handle([1, 2, 3])))
    assert y.desc.shape == (3,) and y.dtype == np.int64


def test_a_fault_of_an_op_keeps_its_rule(refused):
    fault = refused(lambda call: call.tensor(1) + [1, 2, 3])  # noqa: RUF005
    assert (fault.rule, fault.node) == ("incompatible-inputs", "node")


@pytest.mark.parametrize(
    ("lowering", "cause"),
    [
        (lambda call: call.attrs["alpha"], "KeyError: 'alpha'"),
        (lambda call: call.tensor(0), "inputs count from 1"),
        (lambda call: op("Relu", call.tensor(1), 2), "Relu has the inputs (x), but 2 were given"),
        (lambda call: call.tensor(1) or None, "no truth value"),
        (lambda call: call.tensor(1) == 0, "add no op"),
        (lambda call: op("Muls", call.tensor(1), value=object()), "attr `value`"),
        (lambda call: __import__("sys").exit(3), "SystemExit"),
    ],
)
def test_an_exception_is_the_fault_of_the_lowering(source, lowering, cause):
    path, registry = source(lowering)
    [fault] = ow.check(path, registry=registry, ignore=["atc-no-plugin"]).diagnostics
    assert (fault.rule, fault.severity, fault.node) == ("lowering-failed", "error", "node")
    assert fault.message.startswith("the lowering of my::Source raised ")
    assert cause in fault.message
    assert fault.help.endswith(f"test_adapter.py:{lowering.__code__.co_firstlineno}")


def test_a_lowering_must_return_handles(refused):
    assert "must return a Handle" in refused(lambda call: None).message


def test_an_interrupt_passes_through(source):
    def interrupted(call):
        raise KeyboardInterrupt

    path, registry = source(interrupted)
    with pytest.raises(KeyboardInterrupt):
        ow.check(path, registry=registry)
    assert ow.check(path).ok


def test_a_handle_that_is_kept_does_no_harm(lowered, refused):
    kept = []
    lowered(lambda call: kept.append(call.tensor(1)) or kept[0])
    assert "works only while" in refused(lambda call: kept[0]).message
    assert "works only while" in refused(lambda call: call.tensor(1) + kept[0]).message
    with pytest.raises(ow.Error, match="works only while"):
        -kept[0]
    dropping = threading.Thread(target=kept.clear)
    dropping.start()
    dropping.join()


def test_a_prototype_types_the_attrs_of_a_custom_onnx_op(tmp_path):
    declaration = tmp_path / "my_ops.py"
    declaration.write_text(
        "import opwright as ow\n"
        "@ow.register_op(op_type='Mix')\n"
        "def mix(xs: list[ow.TensorDesc], *, gain: float, fast: bool, to: ow.DataType)"
        " -> ow.TensorDesc:\n"
        "    return ow.TensorDesc([len(xs)], to)\n",
        "utf-8",
    )
    registry = ow.Registry()
    assert registry.load(declaration).ok
    text = 'net (float[2] x) => (y) { y = my.Mix <gain = 2, fast = 1, to = "int8"> (x, x, x) }'
    [y] = ow.lower(write_model(tmp_path, text, imports=', "my" : 1'), registry=registry).outputs
    assert y.desc == ow.TensorDesc([3], "int8")
    assert [repr(y.node.attrs[name]) for name in ("gain", "fast")] == ["2.0", "True"]
