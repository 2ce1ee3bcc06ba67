"""Primitives and encodings that no exported model has."""

from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright.lowering import Row, register
from opwright.lowering.from_mindir import primitives
from opwright.lowering.signature import Signature
from support.kernels import f32, random
from support.lowering import assert_same
from support.mindir import Model, data, field, scalar, tensor, varint

VECTOR = tensor([2])


@pytest.fixture
def model(tmp_path):
    return Model(tmp_path / "model.mindir")


def run_one(model, op_type, x, *inputs, result, **attrs):
    operand = model.main.input("x", x.shape)
    path = model.save(model.main.apply(op_type, operand, *inputs, result=result, **attrs))
    return ow.run(ow.lower(path), [x])


def test_rows_agree_with_their_prototypes():
    registry = ow.Registry()
    for row in [*primitives.PLAIN.values(), *primitives.WINDOWED.values()]:
        row._check(Signature.of(registry[row.op_type]))


def test_depthwise_convolution(model):
    x, weight = f32([[[[1]], [[10]]]]), f32([[[[1]], [[3]]], [[[2]], [[4]]]])
    attrs = {"stride": (1, 1, 1, 1), "dilation": (1, 1, 1, 1), "pad_list": (0, 0, 0, 0)}
    [y] = run_one(model, "DepthwiseConv2dNative", x, weight, result=tensor([1, 4, 1, 1]), **attrs)
    assert y.ravel().tolist() == [1, 2, 30, 40]


def test_an_nhwc_window_is_given_in_nchw_order(model):
    x = random(1, 4, 2, 3)
    attrs = {"kernel_size": (1, 1, 2, 1), "strides": (1, 1, 2, 1), "pad_mode": "VALID"}
    [y] = run_one(model, "MaxPool", x, result=tensor([1, 2, 2, 3]), format="NHWC", **attrs)
    np.testing.assert_array_equal(y, np.maximum(x[:, ::2], x[:, 1::2]))


def test_rms_norm(model):
    results = [tensor([1, 2]), tensor([1, 1])]
    y, rstd = run_one(model, "RmsNorm", f32([[1, 7]]), f32([5, 10]), 0.0, result=results)
    np.testing.assert_allclose([*y[0], *rstd[0]], [1, 14, 0.2], 1e-6)


def test_fast_gelu(model):
    [y] = run_one(model, "FastGeLU", f32([0, 1]), result=VECTOR)
    np.testing.assert_allclose(y, [0, 1 / (1 + np.exp(-1.702))], 1e-6)


@pytest.mark.parametrize(
    ("op_type", "operands", "expected"),
    [
        ("OnesLike", [], f32([1, 1])),
        ("StopGradient", [], f32([-7, 8])),
        ("FloorMod", [f32([3, -3])], f32([2, -1])),
        ("MeanExt", [None, False, None], np.float32(0.5)),
    ],
)
def test_tensor_primitives(model, op_type, operands, expected):
    [y] = run_one(model, op_type, f32([-7, 8]), *operands, result=tensor(expected.shape))
    assert_same(y, expected)


@pytest.mark.parametrize(
    ("op_type", "operands", "expected"),
    [
        ("ScalarDiv", [2], np.float32(-3.5)),
        ("ScalarFloorDiv", [2], np.int64(-4)),
        ("ScalarMod", [2], np.int64(1)),
        ("ScalarUsub", [], np.int64(7)),
        ("ScalarEq", [-7], np.True_),
        ("ScalarGe", [-6], np.False_),
        ("ScalarGt", [-7.5], np.True_),
        ("ScalarLe", [-7], np.True_),
        ("ScalarCast", [43], np.float32(-7)),
    ],
)
def test_arithmetic_on_a_number_is_pythons(model, op_type, operands, expected):
    main = model.main
    number = main.apply("TensorToScalar", main.input("x", [], "int64"), result=scalar("int64"))
    result = main.apply(op_type, number, *operands, result=scalar(expected.dtype.name))
    [y] = ow.run(ow.lower(model.save(result)), [-7])
    assert_same(y, expected)


def test_a_tensor_becomes_a_tuple_and_back(model):
    main, number = model.main, scalar("int64")
    members = main.apply("TensorToTuple", main.input("x", [2], "int64"), result=[number] * 2)
    last = main.apply("TupleGetItem", members, 1, result=number)
    pair = main.apply("MakeTuple", last, 5, result=[number] * 2)
    graph = ow.lower(model.save(main.apply("TupleToTensor", pair, 43, result=VECTOR)))
    assert_same(ow.run(graph, [[3, 4]])[0], f32([4, 5]))


def test_backprop_input_spreads_each_pixel(model):
    attrs = {"stride": (1, 1, 2, 2), "dilation": (1, 1, 1, 1), "pad_list": (0, 0, 0, 0)}
    shape, weight = (1, 1, 1, 4), f32([[[[1, 2]]]])
    x = f32([[[[1, 10]]]])
    [y] = run_one(model, "Conv2DBackpropInput", x, weight, shape, result=tensor(shape), **attrs)
    assert y.ravel().tolist() == [1, 2, 10, 20]


def test_all_reduce_keeps_its_group(model):
    x = model.main.input("x", [2])
    graph = ow.lower(
        model.save(model.main.apply("AllReduce", x, result=VECTOR, op="sum", group="world"))
    )
    attrs = graph.outputs[0].node.attrs
    assert (attrs["reduction"], attrs["group"]) == ("sum", "world")


@pytest.mark.parametrize(
    ("attrs", "op_type"),
    [
        ({"reg_op_name": "Mine", "func_name": "mine.so:run", "func_type": "aot"}, "Mine"),
        ({"reg_op_name": "Other", "func_name": "Mine", "func_type": "tbe"}, "Mine"),
        ({"reg_op_name": "Mine", "type": "ReLU"}, "Relu"),
    ],
)
def test_the_type_of_a_custom_op(model, attrs, op_type):
    names = {"input_names": ("x", "alpha"), "pure_input_names": ("x",), "output_names": ("y",)}
    x = model.main.input("x", [2])
    graph = ow.lower(model.save(model.main.apply("Custom", x, result=VECTOR, **names, **attrs)))
    node = graph.outputs[0].node
    assert (node.op_type, node.input_names) == (op_type, ["x"])


def test_a_user_adds_a_row(model):
    registry = ow.Registry()
    register("mindir", "Sign", Row("Sign"), registry=registry)
    path = model.save(model.main.apply("Sign", model.main.input("x", [2]), result=VECTOR))
    assert ow.run(ow.lower(path, registry=registry), [[-3, 3]])[0].tolist() == [-1, 1]


def test_every_obstacle_is_reported_at_once(model):
    main = model.main
    x = main.input("x", [2])
    for op_type in "Zeta", "Sign", "Zeta":
        x = main.apply(op_type, x, result=VECTOR)
    x = main.apply("Cast", x, 99, result=VECTOR)
    x = main.apply("Softmax", x, main.input("axis", [1], "int64"), result=VECTOR)
    x = main.apply("Assign", x, x, result=VECTOR)
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(model.save(x))
    messages = [diagnostic.message for diagnostic in raised.value.diagnostics]
    expected = ["(2 nodes)", "Sign", "found 99", "must be a constant", "must be a weight"]
    assert all(part in message for part, message in zip(expected, messages, strict=True)), messages
    assert ow.check(model.path).ok


def test_an_exception_in_a_users_lowering(model):
    registry = ow.Registry()
    register("mindir", "Sign", lambda call: call.attrs["zero"], registry=registry)
    path = model.save(model.main.apply("Sign", model.main.input("x", [2]), result=VECTOR))
    [fault] = ow.check(path, registry=registry).diagnostics
    assert (fault.rule, fault.message) == (
        "lowering-failed",
        "the lowering of Sign raised KeyError: 'zero'",
    )


def test_a_result_unlike_the_models_is_refused(model):
    path = model.save(model.main.apply("ReLU", model.main.input("x", [2]), result=tensor([3])))
    with pytest.raises(ow.LoweringError, match=r"shape \[2\], and the model's \[3\]"):
        ow.lower(path)


def test_dims_may_be_packed(model):
    packed = field(1, varint(1) + varint(2)) + field(2, 1) + field(9, f32([1, 2]).tobytes())
    [y] = ow.run(ow.lower(model.save(model.main.weight("w", packed))))
    assert y.tolist() == [[1, 2]]


def test_external_data(model):
    model.path.with_name("data_0").write_bytes(bytes(64) + f32([1, 2]).tobytes())
    weight = VECTOR + field(12, field(1, "data_0") + field(2, 64) + field(3, 8))
    assert ow.run(ow.lower(model.save(model.main.weight("w", weight))))[0].tolist() == [1, 2]


def test_a_function_writes_to_the_weight_that_it_is_given(model):
    double = model.function("double")
    target = double.input("target", [2])
    double.returns(double.apply("AssignAdd", target, target, result=VECTOR))
    a, b = (model.main.weight(name, data(f32([1, 2]))) for name in "ab")
    before = model.main.apply("Load", a, result=VECTOR)
    for weight in a, b, a:
        model.main.call("double", weight, result=VECTOR)
    graph = ow.lower(model.save(model.main.apply("MakeTuple", before, a, b)))
    assert [y.tolist() for y in ow.run(graph)] == [[1, 2], [4, 8], [2, 4]]


def test_the_manual_lists_every_primitive():
    manual = (Path(__file__).parents[2] / "docs" / "mindir.md").read_text(encoding="utf-8")
    table = manual.partition("| Kind | Primitives |\n| --- | --- |\n")[2].partition("\n\n")[0]
    listed = [name for row in table.splitlines() for name in row.split("|")[2].split(",")]
    assert sorted(map(str.strip, listed)) == sorted(primitives.TABLE)
