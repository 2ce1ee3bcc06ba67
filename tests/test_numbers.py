"""A number that its type cannot hold raises, wherever it comes in."""

import math

import numpy as np
import pytest

import opwright as ow

INF, NAN = math.inf, math.nan


def as_constant(number, dtype):
    return ow.Graph().constant(number, dtype).constant.numpy()


def as_operand(number, dtype):
    x = ow.Graph().input("x", ow.TensorDesc([], dtype))
    return (x == number).node.input_constant(1).numpy()


def as_feed(number, dtype):
    graph = ow.Graph()
    graph.outputs = [graph.input("x", ow.TensorDesc(np.shape(number), dtype))]
    return ow.run(graph, [number])[0]


LOST = [
    (1e40, "float32"),
    (-1e-50, "float32"),
    (2**24 + 1, "float32"),
    (2**53 + 1, "float64"),
    (10**400, "float64"),
    (1e-12, "float16"),
    (65520.0, "float16"),
    ([[1.0], [1e-12]], "float16"),
    (1e-45, "bfloat16"),
    (257, "bfloat16"),
    (1.7, "int32"),
    (2.0**31, "int32"),
    (2**31, "int32"),
    (NAN, "int32"),
    (2.0**63, "int64"),
    (2**63, "int64"),
    ([2**53 + 1, 1.0], "int64"),
    ([np.int64(2**53 + 1), 1.0], "int64"),
    ([2**63 + 1, -1], "uint64"),
    (-1, "uint64"),
    (256, "uint8"),
    (2, "bool"),
    (0.5, "bool"),
    (1 + 1e-60j, "complex64"),
    (1j, "float32"),
]
KEPT = [
    (0.1, "float16"),
    (6e-8, "float16"),
    (65519.0, "float16"),
    (2049.0, "float16"),
    ([INF, -INF, NAN, 0], "float16"),
    (3.4028235e38, "float32"),
    (2**70, "float32"),
    (1e300, "float64"),
    (0.1, "bfloat16"),
    ([2.0, 3], "int32"),
    ([-(2**63), 2**63 - 1], "int64"),
    ([2**64 - 1, 1], "uint64"),
    (-(2.0**63), "int64"),
    ([1, 0], "bool"),
    (0.1 + 2j, "complex64"),
]


@pytest.mark.parametrize("way", [as_constant, as_operand, as_feed])
class TestEveryWayIn:
    @pytest.mark.parametrize(("number", "dtype"), LOST, ids=lambda item: str(item)[:30])
    def test_a_loss_raises(self, way, number, dtype):
        with pytest.raises(ow.Error, match=r"cannot be held in|does not fit in 64 bits"):
            way(number, dtype)

    @pytest.mark.parametrize(("number", "dtype"), KEPT, ids=str)
    def test_rounding_is_silent(self, way, number, dtype):
        held = way(number, dtype)
        assert held.tobytes() == np.array(number, held.dtype).tobytes()


@pytest.mark.parametrize(
    ("dtype", "largest", "lost"),
    [
        ("int4", 7, [8, -9, 0.5]),
        ("float8_e4m3fn", 448, [500.0, INF, 1e-5]),
        ("float4_e2m1", 6, [100.0, INF, NAN, 0.1]),
        ("float8_e8m0", 2.0**127, [0.0, -1.0, 1e-60]),
    ],
)
def test_a_narrow_dtype_neither_wraps_nor_saturates(dtype, largest, lost):
    assert as_constant(largest, dtype).astype(float) == largest
    for number in lost:
        with pytest.raises(ow.Error, match="cannot be held in"):
            as_constant(number, dtype)


def test_arrays_that_are_given_a_dtype_follow_the_rule():
    with pytest.raises(ow.Error, match=r"in float16: it would become 0\.0"):
        as_constant(np.float32([1, 1e-12]), "float16")
    with pytest.raises(ow.Error, match=r"write 2049\.0 to have it rounded"):
        as_constant(np.int64([2049]), "float16")


def test_a_list_without_a_dtype_changes_no_number():
    assert ow.Tensor([2**63 + 1, 1]).numpy().tolist() == [2**63 + 1, 1]
    for make in ow.Tensor, ow.Graph().constant, lambda items: ow.infer("Abs", [items]):
        with pytest.raises(ow.Error, match="9007199254740993 cannot be held in float64"):
            make([2**53 + 1, 1.0])
    with pytest.raises(ow.Error, match="cannot be held in float32"):
        ow.Graph().constant(1e-50)


def test_a_tensor_is_fed_as_its_elements():
    graph = ow.Graph()
    graph.outputs = [graph.input("x", ow.TensorDesc([-1], "int32"))]
    assert ow.run(graph, [ow.Tensor(np.int32([300]))])[0].tolist() == [300]


def by_keyword(number):
    x = ow.Graph().input("x", ow.TensorDesc([1], "float32"))
    return ow.ops.Muls(x, value=number).node.attrs["value"]


def by_mapping(number):
    attrs = ow.Operator("Muls").attrs
    attrs["value"] = number
    return attrs["value"]


def in_a_list(number):
    attrs = ow.Graph().attrs
    attrs.update(flat=[0.5, number], rows=[[number], [0.5]], named={"inner": [0.5, number]})
    return attrs["rows"][0][0]


def by_infer(number):
    ow.infer("Muls", [ow.TensorDesc([1], "float32")], {"value": number})
    return np.float32(number)


@pytest.mark.parametrize("way", [by_keyword, by_mapping, in_a_list, by_infer])
def test_a_float_attr_holds_what_a_float32_tensor_does(way):
    for number in 1e40, -3.5e38, 1e-46, 2**24 + 1, np.int64(2**24 + 1), np.float64(1e40):
        with pytest.raises(ow.Error, match=r"attr `\w+`: .* cannot be held in float32"):
            way(number)
    for number in 0.1, 0, 1e-45, 3.4028235e38, -INF, 2**24, 2**40:
        assert way(number) == as_constant(number, "float32")


def test_a_default_that_no_op_could_hold_is_refused():
    with pytest.raises(ow.Error, match="cannot be held in float32"):

        @ow.register_op(op_type="Huge")
        def huge(x: ow.TensorDesc, *, limit: float = 1e40) -> ow.TensorDesc:
            return x
