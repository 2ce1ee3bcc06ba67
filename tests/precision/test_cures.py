"""What the simulation finds, and the lists that cure it."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import opwright as ow
from opwright._precision.float16 import Float16, as_hf32, error_of
from support.float16 import LOG_EXP, RMS_NORM, model, near, second_opinion
from support.machine import symlink
from support.parser import parse, save, under_atc

SATURATING, INFINITE = CHIPS = ("Ascend310P3", "Ascend910B1")

CANCELLING = """net (float[4, 64] x) => (float[4, 64] y) <float shift = {3000}, float k = {2}> {
    [first] h = Abs(x)
    [up] high = Add(h, shift)
    [down] low = Sub(high, shift)
    [last] y = Mul(low, k)
}"""
VANISHING = """net (float[4, 64] x) => (float[4, 64] y) <float k = {1e-4}> {
    [shrink] small = Mul(x, k)
    [square] tiny = Mul(small, small)
    [root] back = Sqrt(tiny)
    [grow] y = Div(back, k)
}"""
MASKED = """net (float[4, 64] x, float[4, 64] mask) => (float[4, 64] y)
<float one = {1}, float lowest = {-3.4e38}> {
    [invert] hidden = Sub(one, mask)
    [penalize] penalty = Mul(hidden, lowest)
    [apply] scores = Add(x, penalty)
    [weigh] y = Softmax(scores)
}"""


def losses(result):
    return [(node.name, node.loss) for node in result.losses]


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize(
    ("text", "center", "keep"),
    [
        (RMS_NORM, 900, ("square", "mean", "guard", "root")),
        (LOG_EXP, 20, ("Exp_1", "Log_2")),
        (CANCELLING, 0, ("up", "down")),
        (VANISHING, 0, ("square", "root")),
    ],
    ids=["rms_norm", "log_exp", "cancelling", "vanishing"],
)
def test_a_second_simulation_confirms_the_cure_and_needs_every_node(
    tmp_path, soc, text, center, keep
):
    path, x = model(tmp_path, text), near(center)
    result = ow.precision(path, soc, inputs={"x": x})
    assert result.ok and result.keep == keep
    assert result.errors_after["y"] < 0.002 < 0.1 < result.errors_before["y"]

    def error(kept):
        return second_opinion(path, x, kept, saturates=soc == SATURATING)

    assert error(keep) < 0.002
    assert min(error(set(keep) - {name}) for name in keep) > 0.01


def test_losses_come_with_their_magnitudes(tmp_path):
    result = ow.precision(model(tmp_path, LOG_EXP), SATURATING, inputs={"x": near(20, 0)})
    assert [(it.name, it.loss, it.cause) for it in result.losses] == [
        ("Exp_1", "overflow", "its result reaches 4.85e8"),
        ("Log_2", "overflow", "its input reaches 4.85e8"),
    ]
    assert result.losses[0].largest == pytest.approx(np.exp(20))
    assert result.errors_before["y"] == pytest.approx(1 - np.log(65504) / 20, abs=1e-3)
    assert losses(ow.precision(model(tmp_path, VANISHING), INFINITE))[0] == ("square", "underflow")
    assert ("down", "accuracy") in losses(ow.precision(model(tmp_path, CANCELLING), INFINITE))


def test_a_near_miss_is_noted(tmp_path):
    result = ow.precision(model(tmp_path, LOG_EXP), SATURATING, inputs={"x": near(11, 0)})
    assert result.keep == () and result.notes[-1].endswith("float16's limit: `Exp_1` (59900)")


def test_small_errors_that_add_up_are_cured_too(tmp_path):
    steps = " ".join(f"t{at + 1} = Add(t{at}, step)" for at in range(40))
    text = f"""net (float[4, 64] x) => (float[4, 64] y) <float step = {{0.4}}> {{
        t0 = Abs(x)  {steps}  y = Neg(t40)
    }}"""
    path, x = model(tmp_path, text), near(1100)
    result = ow.precision(path, SATURATING, inputs={"x": x})
    assert result.ok and result.losses == () and "small errors add up" in result.notes[1]
    confirmed = second_opinion(path, x, result.keep, saturates=True)
    assert result.errors_before["y"] > 0.01 >= result.errors_after["y"] > 0.95 * confirmed


def test_a_sound_model_gets_an_empty_list(tmp_path, real_model):
    for path in (model(tmp_path, RMS_NORM), real_model("ocr_cls")):
        result = ow.precision(path, SATURATING)
        assert result.ok and (result.keep, result.losses) == ((), ())
        assert 0 < max(result.errors_before.values()) < 0.01


def test_probabilities_that_are_all_near_zero_are_sound(tmp_path):
    path = model(tmp_path, "net (float[4, 64] x) => (float[4, 64] y) { y = Sigmoid(x) }")
    result = ow.precision(path, SATURATING, inputs={"x": near(-20)})
    assert result.ok and result.keep == ()


def test_a_mask_is_nan_only_where_overflow_is_infinite(tmp_path):
    path = model(tmp_path, MASKED)
    infinite, saturating = ow.precision(path, INFINITE), ow.precision(path, SATURATING)
    assert infinite.errors_before == {"y": np.inf} and infinite.keep == ("penalize",)
    assert saturating.ok and saturating.keep == ()
    assert saturating.losses[0].cause == "its constant `lowest` reaches 3.4e38"
    assert ow.precision(path, INFINITE, overflow="saturate").keep == ()


def test_an_overflow_that_does_no_harm_is_named_and_not_kept(tmp_path):
    text = """net (float[4, 64] x) => (float[4, 64] y, float[4, 64] z) <float one = {1}> {
        [harmless] e = Exp(x)  [add] sum = Add(e, one)  [invert] small = Reciprocal(sum)
        [shift] y = Add(small, one)
        [exp] large = Exp(x)  [copy] same = Cast <to = 1> (large)  [log] z = Log(same)
    }"""
    result = ow.precision(model(tmp_path, text), INFINITE, inputs={"x": near(20)})
    assert ("harmless", "overflow") in losses(result)
    assert result.keep == ("exp", "log")


def test_an_epsilon_matters_only_for_a_row_of_zeros(tmp_path):
    path, x = model(tmp_path, RMS_NORM.replace("1e-6", "1e-12")), near(1)
    assert ow.precision(path, INFINITE, inputs={"x": x}).keep == ()
    x[2] = 0
    result = ow.precision(path, INFINITE, inputs={"x": x})
    assert result.keep == ("guard", "root")
    assert second_opinion(path, x, result.keep, saturates=False) < 0.002


def test_a_sum_accumulates_in_float32(tmp_path):
    text = "net (float[1, 8192] x, float[8192, 1] w) => (float[1, 1] y) { y = MatMul(x, w) }"
    ones = np.ones(8192, np.float32)
    result = ow.precision(
        model(tmp_path, text), SATURATING, inputs={"x": [ones], "w": ones[:, None]}
    )
    assert result.errors_before == {"y": 0}


def test_no_float16_lies_between_a_convolution_and_its_batch_norm(tmp_path):
    text = """net (float[1, 1, 4, 64] x) => (float[1, 1, 4, 64] y)
    <float[1, 1, 1, 1] w = {30000}, float[1] one = {1}, float[1] zero = {0}, float[1] var = {9e8}> {
        large = Conv(x, w)
        y = BatchNormalization(large, one, zero, zero, var)
    }"""
    result = ow.precision(model(tmp_path, text), INFINITE)
    assert result.ok and (result.keep, result.losses) == ((), ())


@pytest.mark.parametrize(("spread", "is_sound"), [(1, True), (300, False)])
def test_a_fused_layer_norm_keeps_its_digits_but_not_its_range(tmp_path, spread, is_sound):
    text = """net (float[4, 64] x) => (float[4, 64] y) <float two = {2}, float eps = {1e-5}> {
        mean = ReduceMean <axes = [-1]> (x)  centered = Sub(x, mean)
        [square] squares = Pow(centered, two)  variance = ReduceMean <axes = [-1]> (squares)
        safe = Add(variance, eps)  deviation = Sqrt(safe)  y = Div(centered, deviation)
    }"""
    x = near(100, spread).astype(np.float16)
    path = model(tmp_path, text)
    result = ow.precision(path, SATURATING, inputs={"x": x})
    assert ("square" not in result.keep) == is_sound and result.ok
    if is_sound:
        assert result.errors_before["y"] < second_opinion(path, x, (), saturates=True) / 10


def test_a_kept_node_without_a_float32_kernel_is_named(tmp_path):
    text = """net (float[4, 64] x) => (float[4, 4] y) <float scale = {4096}> {
        [turn] t = Transpose(x)  [scores] large = MatMul(x, t)  [scale] y = Div(large, scale)
    }"""
    path, inputs = model(tmp_path, text), {"x": near(100)}
    old, new = (ow.precision(path, soc, inputs=inputs) for soc in CHIPS)
    assert old.keep == new.keep == ("scores", "scale")
    (warning,) = old.warnings
    assert "MatMul has no float32 kernel" in warning and warning.endswith("`scores`")
    assert new.warnings == ()


def test_a_branch_is_simulated_under_the_names_that_check_takes(tmp_path):
    text = """net (float[4, 64] x, bool flag) => (float[4, 64] y) {
        [choose] y = If (flag) <
            then_branch = a () => (float[4, 64] same) { same = Identity(h) },
            else_branch = b () => (float[4, 64] back) { large = Exp(h)  [log] back = Log(large) }
        >
        h = Abs(x)
    }"""
    path, keep = model(tmp_path, text), tmp_path / "keep.cfg"
    assert ow.precision(path, SATURATING, inputs={"x": near(20), "flag": True}).keep == ()
    result = ow.precision(path, SATURATING, inputs={"x": near(20), "flag": False}, output=keep)
    assert result.keep == ("choose_1_else_branch/Exp_2", "choose_1_else_branch/log")
    rules = [it.rule for it in under_atc(path, f"--keep_dtype={keep}").diagnostics]
    assert "ignored-line" not in rules


def test_a_loop_runs_as_a_whole_and_is_noted(tmp_path):
    text = """net (float[4, 64] x) => (float[4, 64] y) <int64 n = {3}, bool on = {1}> {
        h = Abs(x)
        y = Loop (n, on, x)
        <body = b (int64 i, bool c, float[4, 64] s) => (bool d, float[4, 64] t) {
            d = Identity(c)  t = Add(s, h)
        }>
    }"""
    result = ow.precision(model(tmp_path, text), SATURATING)
    assert result.ok and "the bodies of Loop (1)" in result.notes[-1]


def test_a_model_that_is_float16_already_does_not_pass_in_silence(tmp_path):
    result = ow.precision(model(tmp_path, LOG_EXP.replace("float", "float16")), SATURATING)
    assert result.notes[-1].startswith("not judged, since the model itself has them in float16")


def test_shapes_constants_and_random_numbers_are_not_blamed(tmp_path):
    text = """net (float[n] x) => (float[?] y) <float big = {1e10}, float half = {0.5}> {
        shape = Shape(x)  size = Cast <to = 1> (shape)  less = Mul(size, half)
        count = Cast <to = 7> (less)  zero = Sub(count, count)
        folded = Div(big, big)  noise = RandomNormalLike(x)  noisy = Add(x, noise)
        same = Mul(noisy, folded)  y = Slice(same, zero, count)
        dead = Mul(x, big)
    }"""
    result = ow.precision(model(tmp_path, text), INFINITE, dim={"n": 200_002})
    assert result.ok and (result.keep, result.losses) == ((), ())


def test_no_list_is_a_cure_if_its_node_cannot_be_named(tmp_path):
    broken = parse(LOG_EXP)
    broken.graph.node[1].name = "exp\nOpType::Conv2D"
    result = ow.precision(save(tmp_path, broken), SATURATING, inputs={"x": near(20)})
    assert not result.ok and result.keep == ()
    assert "cannot hold the names" in result.notes[-1]


def test_weights_may_lie_in_another_file_behind_links(tmp_path):
    net = parse("net (float[4, 64] x) => (float[4, 64] y) { [grow] y = Mul(x, w) }")
    net.graph.initializer.append(numpy_helper.from_array(near(1e6), "w"))
    blobs = tmp_path / "blobs"
    blobs.mkdir()
    onnx.save(net, blobs / "m.onnx", save_as_external_data=True, location="w", size_threshold=0)
    for name in ("m.onnx", "w"):
        symlink(tmp_path / name, blobs / name)
    assert ow.precision(tmp_path / "m.onnx", SATURATING).keep == ("grow",)


def test_rounding_is_that_of_ieee_float16():
    bits = np.random.default_rng(0).integers(0, 2**32, 100_000, np.uint32).view(np.float32)
    edges = np.float32([65519.9, 65520, -1e38, 2**-25, 2**-24.9, 2049, 2051, np.inf, np.nan])
    values = np.concatenate([bits, edges])
    with np.errstate(all="ignore"):
        expected = values.astype(np.float16)
    np.testing.assert_array_equal(Float16(saturates=False).result(values), expected)
    np.testing.assert_array_equal(Float16(saturates=True).result(values), np.nan_to_num(expected))
    assert as_hf32(np.float32([4097.1, 4096.9, -np.inf])).tolist() == [4098, 4096, -np.inf]


def test_one_wrong_element_does_not_hide():
    expected = np.ones(1_000_000, np.float32)
    found = expected.copy()
    found[7] = 0
    assert error_of(found, expected) == pytest.approx(0.1)
    found[7] = np.nan
    assert error_of(found, expected) == np.inf
    assert error_of(expected, found) == 0
