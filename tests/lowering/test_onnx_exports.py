"""Forms that exporters write and onnx's node tests lack, against onnxruntime."""

import numpy as np
import pytest

import opwright as ow
from support.lowering import assert_matches_onnxruntime, values, write_model

LEAST = np.iinfo(np.int64).min + 1


def ints(*items):
    return np.array(items, np.int64)


@pytest.mark.parametrize("start", [-100, -2, 100])
def test_a_backward_slice_clamps_its_start(tmp_path, start):
    text = "net (float[2, N] x) => (float[] y) { y = Slice(x, start, end, back, back) }"
    path = write_model(tmp_path, text, start=ints(start), end=ints(LEAST), back=ints(-1))
    assert_matches_onnxruntime(path, x=values(2, 5))


@pytest.mark.parametrize("factors", [(0.6, 0.6), (1.6, 2), (0.6, 1.6), (1, 1)])
@pytest.mark.parametrize("constant", [True, False])
def test_the_first_resize_rounds_up_where_it_shrinks(tmp_path, factors, constant):
    scales = {"scales": np.float32([1, 1, *factors])}
    text = f"""net (float[1, 1, 6, 8] x{"" if constant else ", float[4] scales"}) => (float[] y) {{
        y = Resize <mode = "nearest"> (x, scales)
    }}"""
    path = write_model(tmp_path, text, 10, **(scales if constant else {}))
    assert_matches_onnxruntime(path, x=values(1, 1, 6, 8), **({} if constant else scales))


@pytest.mark.parametrize("origin", ["asymmetric", "half_pixel"])
@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
def test_nearest_neighbours_at_a_tie(tmp_path, needs_release, origin, rounding):
    if (origin, rounding) == ("asymmetric", "round_prefer_ceil"):
        needs_release("onnxruntime", (1, 32), "1.23 breaks some ties the other way")
    text = f"""net (float[1, 1, H, W] x, int64[4] sizes) => (float[] y) {{
        y = Resize <nearest_mode = "{rounding}", coordinate_transformation_mode = "{origin}">
            (x, "", "", sizes)
    }}"""
    path = write_model(tmp_path, text)
    for shape, sizes in [((14, 26), (34, 46)), ((7, 14), (4, 4)), ((14, 26), (82, 22))]:
        assert_matches_onnxruntime(path, x=values(1, 1, *shape), sizes=ints(1, 1, *sizes))


@pytest.mark.parametrize(
    "node",
    [
        "LayerNormalization(rows, w)",
        "RMSNormalization(rows, w)",
        "ReduceMean(rows)",
        "Flatten <axis = -1> (rows)",
    ],
)
@pytest.mark.parametrize("batch", [1, 2])
def test_the_rank_is_unknown_after_a_conditional_squeeze(tmp_path, node, batch):
    text = f"""net (float[N, 4, 3] x) => (float[] y) {{
        shape = Shape(x)
        size = Gather(shape, zero)
        single = Equal(size, one)
        rows = If(single) <then_branch = t () => (float[] a) {{ a = Squeeze(x, zero) }},
                           else_branch = e () => (float[] b) {{ b = Identity(x) }}>
        y = {node}
    }}"""
    path = write_model(tmp_path, text, 23, zero=ints(0), one=ints(1), w=values(3))
    assert_matches_onnxruntime(path, x=values(batch, 4, 3))


def test_masks_are_joined_without_a_warning(tmp_path):
    text = "net (bool[2] a, bool[1] b) => (bool[3] y) { y = Concat <axis = 0> (a, b) }"
    graph = ow.lower(write_model(tmp_path, text))
    assert ow.check(graph).diagnostics == []
    assert ow.run(graph, [[True, False], [True]])[0].tolist() == [True, False, True]


@pytest.mark.parametrize("axis", [0, 1, -1, 3])
def test_masks_are_flattened_without_a_warning(tmp_path, axis):
    text = f"net (bool[N, M, 2] x) => (bool[] y) {{ y = Flatten <axis = {axis}> (x) }}"
    path = write_model(tmp_path, text)
    assert ow.check(path).diagnostics == []
    assert None not in ow.shapes(path).values["y"].shape
    assert_matches_onnxruntime(path, x=values(3, 4, 2) > 0)


def test_the_places_of_ones_count_to_a_size(tmp_path):
    text = """net (float[N] x) => (int64[] y) {
        size = Shape(x)
        ones = ConstantOfShape <value = int64[1] {1}> (size)
        y = NonZero(ones)
    }"""
    assert ow.shapes(write_model(tmp_path, text, 9)).values["y"].shape == (1, "N")


@pytest.mark.parametrize("divisor", [3, -3])
@pytest.mark.parametrize("length", [2, 9])
def test_sizes_are_divided_by_ops_that_ge_folds(tmp_path, divisor, length):
    text = """net (float[N] x) => (int64[1] y) {
        size = Shape(x)
        shifted = Sub(size, seven)
        y = Div(shifted, divisor)
    }"""
    path = write_model(tmp_path, text, seven=ints(7), divisor=ints(divisor))
    types = {node.op_type for node in assert_matches_onnxruntime(path, x=values(length)).nodes}
    assert "FloorDiv" in types
    assert "TruncateDiv" not in types
