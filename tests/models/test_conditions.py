"""What a model requires of its inputs: causes of faults, and ranges."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from support.lowering import write_model

PYRAMID = """pyramid (float[N, 3, height, width] image) => (float[] y) {
    [down] small = MaxPool <kernel_shape = [1, 1], strides = [4, 4]> (image)
    [up] large = Resize (small, , scales)
    [join] y = Concat <axis = 1> (image, large)
}"""
POSITIONS = """positions (int64[batch, length] ids) => (float[] y) {
    dims = Shape(ids)
    count = Gather(dims, one)
    steps = Range(zero, count, one)
    [lookup] y = Gather(table, steps)
}"""


@pytest.fixture(scope="module")
def pyramid(tmp_path_factory):
    scales = np.float32([1, 1, 4, 4])
    return write_model(tmp_path_factory.mktemp("pyramid"), PYRAMID, scales=scales)


@pytest.fixture(scope="module")
def positions(tmp_path_factory):
    numbers = {"zero": np.int64(0), "one": np.int64(1), "table": np.ones((128, 4), np.float32)}
    return write_model(tmp_path_factory.mktemp("positions"), POSITIONS, **numbers)


@pytest.fixture(scope="module")
def said(cli):
    def check(*arguments):
        found = json.loads(cli("check", "--format=json", *arguments).out)["diagnostics"]
        return [(it["severity"], it["rule"], it["node"], it["message"]) for it in found]

    return check


def test_a_fault_is_traced_to_each_size_that_causes_it(said, pyramid):
    rule = "which must be a multiple of 4"
    assert said(pyramid, "--input_shape=image:1,3,10,21") == [
        ("error", "incompatible-inputs", "join", f"`image` has height 10, {rule}: 8 and 12 work"),
        ("error", "incompatible-inputs", "join", f"`image` has width 21, {rule}: 20 and 24 work"),
    ]


def test_only_the_gears_that_fail_are_named(said, pyramid):
    flags = "--input_shape=image:1,3,-1,-1", "--dynamic_image_size=8,8;6,8;10,12"
    [(*_, message)] = said(pyramid, *flags)
    assert message.startswith("`image` has height 6, which must be a multiple of 4")
    assert "6,8" in message and "10,12" in message and "8,8" not in message


@settings(max_examples=30)
@given(st.integers(1, 140), st.integers(1, 20))
def test_a_range_is_flagged_exactly_when_a_size_in_it_fails(said, positions, low, width):
    found = said(positions, f"--dim=length={low}~{low + width}")
    if low + width <= 128:
        assert found == []
        return
    [(severity, _, node, message)] = found
    assert (severity, node) == ("error" if low > 128 else "warning", "lookup")
    assert "at most 128" in message and (low > 128 or "129 fails" in message)


def test_a_fixed_length_past_a_table_is_an_error(said, positions):
    for length in 129, 600:
        [(severity, *_, message)] = said(positions, f"--dim=length={length}")
        assert (severity, message) == (
            "error",
            f"`ids` has length {length}, which must be at most 128",
        )


def test_a_range_with_no_size_that_works_is_an_error(said, pyramid):
    assert [it[:2] for it in said(pyramid, "--dim=height=5~7")] in (
        [("error", "failing-range")],
        [("error", "incompatible-inputs")],
    )


def test_an_open_dim_gets_a_note_and_no_warning(cli, pyramid):
    status, out, err = cli("check", "--strict", pyramid, "--input_shape=image:1,3,-1,8")
    assert status == 0 and "the height of `image` must be a multiple of 4" in out + err


def test_sizes_that_do_not_go_together_are_named_together(said, tmp_path):
    path = write_model(
        tmp_path,
        """step (float[1, new] x, float[1, past] cache, float[1, total] mask) => (float[] y) {
            both = Concat <axis = 1> (cache, x)
            [stack] y = Concat <axis = 0> (both, mask)
        }""",
    )
    [(_, rule, node, message)] = said(path, "--input_shape=x:1,1;cache:1,7;mask:1,10")
    assert (rule, node) == ("incompatible-inputs", "stack")
    assert message.startswith("`x` has new = 1 and `cache` has past = 7 and `mask` has total = 10")
    assert said(path, "--input_shape=x:1,1;cache:1,1~7;mask:1,2~8") == []


def test_ranges_that_exceed_a_limit_only_together_are_flagged(said, tmp_path):
    text = POSITIONS.replace("length] ids", "new] x, int64[batch, past] cache").replace(
        "dims =", "ids = Concat <axis = 1> (cache, x) dims ="
    )
    numbers = {"zero": np.int64(0), "one": np.int64(1), "table": np.ones((128, 4), np.float32)}
    path = write_model(tmp_path, text, **numbers)
    assert said(path, "--dim=new=1~28", "--dim=past=1~100") == []
    [(_, rule, _, message)] = said(path, "--dim=new=1~29", "--dim=past=1~100")
    assert rule == "failing-range" and "new = 29" in message and "past = 100" in message


def test_a_fault_that_no_size_mends_is_told_as_it_is(said, tmp_path):
    path = write_model(
        tmp_path,
        """bad (float[N, 4] x) => (float[] y) {
            longer = Concat <axis = 0> (x, row)
            [join] y = Concat <axis = 1> (x, longer)
        }""",
        row=np.ones((1, 4), np.float32),
    )
    for flags in [], ["--dim=N=3"], ["--dim=N=1~8"]:
        [(severity, rule, node, message)] = said(path, *flags)
        assert (severity, rule, node) == ("error", "incompatible-inputs", "join")
        assert "`x` has" not in message


@pytest.mark.parametrize("width", [8, "width"])
def test_no_size_is_said_to_work_that_fails_further_on(said, tmp_path, width):
    text = PYRAMID.replace("height, width", f"8, {width}").replace(
        "y = Concat <axis = 1> (image, large)",
        """both = Concat <axis = 1> (image, large)
        rows = Reshape(both, to)
        means = GlobalAveragePool(image)
        pooled = Flatten(means)
        y = Concat <axis = 1> (rows, pooled)""",
    )
    path = write_model(tmp_path, text, scales=np.float32([1, 1, 4, 4]), to=np.int64([-1, 384]))
    [(*_, message)] = said(path, "--input_shape=image:1,3,8,10")
    assert message.endswith("8 works") if width == "width" else "width 8 is baked into" in message


def test_a_baked_batch_is_named_even_where_nothing_fails(said, tmp_path):
    text = "flat (float[1, 6] x) => (float[] y) { [rows] y = Reshape(x, to) }"
    path = write_model(tmp_path, text, to=np.int64([1, -1]))
    [(severity, rule, _, message)] = said(path, "--input_shape=x:4,6")
    assert (severity, rule) == ("warning", "overridden-dim")
    assert message.endswith("batch 1 is baked into Reshape `rows`")


@pytest.mark.parametrize(
    ("model", "shape", "severity", "words"),
    [
        ("yolov8n_dyn", "1,3,360,640", "error", ["height 360", "multiple of 32", "352 and 384"]),
        ("yolov8n_dyn", "1,3,64~96,64", "warning", ["height 64~96", "65 fails"]),
        ("yolov8n", "4,3,320,320", "error", ["batch 1 is baked into `/model.22/Reshape`"]),
        ("yolov8n", "-1,3,320,320", "warning", ["batch 1 is baked into `/model.22/Reshape`"]),
        ("yolov8n", "1,3,640,640", "error", ["height 320 and width 320 are baked into"]),
        ("yolov5n", "4,3,320,320", "error", ["batch 1 is baked into `/model.24/Reshape`"]),
    ],
)
def test_real_detectors(said, real_model, model, shape, severity, words):
    found = said(real_model(model), f"--input_shape=images:{shape}")
    [(found_severity, *_, message)] = [it for it in found if "`images`" in it[3]]
    assert found_severity == severity and all(word in message for word in words), message


@pytest.mark.parametrize("model", ["minilm", "bert", "bert_dynamo"])
def test_a_length_past_a_real_position_table(said, real_model, model):
    path = real_model(model)
    name = ow.shapes(path).values["input_ids"].shape[1]
    assert said(path, f"--dim={name}=1~512", "--ignore=atc-differs") == []
    [(_, rule, _, message)] = said(path, f"--dim={name}=1~600", "--ignore=atc-differs")
    assert rule == "failing-range" and "513 fails: it must be at most 512" in message


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("heigth=8", "names no dim"),
        ("height", "is not NAME=SIZE"),
        ("height=9~3", "is not NAME=SIZE"),
        ("height=99999999999999999999", "is not NAME=SIZE"),
        ("height=12", "contradicts the size 8"),
    ],
)
def test_a_wrong_dim_is_an_error(said, pyramid, setting, words):
    [(_, rule, _, message)] = said(pyramid, "--input_shape=image:1,3,8,8", "--dim", setting)
    assert rule == "invalid-dim" and words in message


def test_a_normalization_requires_its_number_of_channels(tmp_path):
    text = "net (float[2, C, 4, 4] x) => (float[] y) { y = BatchNormalization(x, w, w, w, w) }"
    path = write_model(tmp_path, text, w=np.ones(8, np.float32))
    assert ow.shapes(path).conditions == ("C == 8",)
    assert [it.rule for it in ow.check(path, dim={"C": "8~16"}).diagnostics] == ["failing-range"]
