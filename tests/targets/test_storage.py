import json

import pytest

import opwright as ow
from support.targets import elementwise, entry, tensor

CHIP = ow.Target("Ascend910B1")


def test_every_recorded_layout(shared):
    cases = [
        json.loads(line) for line in (shared / "real/layouts.jsonl").read_text("utf-8").splitlines()
    ]
    assert len(cases) > 300
    for case in cases:
        desc = ow.TensorDesc(case["origin_shape"], case["dtype"], case["origin_format"])
        shape = CHIP.storage_shape(desc, case["format"], groups=case.get("groups", 1))
        assert list(shape) == case["storage_shape"], case


@pytest.mark.parametrize(
    ("format", "shape", "stored"),
    [
        ("NCHW", [33], (1, 3, 1, 1, 16)),
        ("NCHW", [33, 5], (1, 3, 5, 1, 16)),
        ("NHWC", [4, 5], (1, 1, 4, 5, 16)),
        ("NHWC", [4, 5, 33], (1, 3, 4, 5, 16)),
        ("HWCN", [33, 2], (2, 3, 1, 1, 16)),
        ("ND", [2, 33, 4, 5], (2, 3, 4, 5, 16)),
    ],
)
def test_low_ranks_and_nd_get_their_axes(format, shape, stored):
    assert CHIP.storage_shape(ow.TensorDesc(shape, "float16", format), "NC1HWC0") == stored


def test_blocks_follow_the_chip():
    desc = ow.TensorDesc([18, 34], "float16")
    assert ow.Target("Ascend035").storage_shape(desc, "FRACTAL_NZ") == (5, 18, 1, 8)


def test_sizes():
    image = ow.TensorDesc([1, 3, 8, 8], "float16", "NCHW")
    assert (CHIP.storage_size(image), CHIP.storage_size(image, "NC1HWC0")) == (384, 2048)
    sizes = [([], "int64"), ([3], "int4"), ([2], "string"), ([-1], "int8"), ([-2], "int8")]
    assert [CHIP.storage_size(ow.TensorDesc(*it)) for it in sizes] == [8, 2, 32, None, None]


def test_what_has_no_layout():
    image = ow.TensorDesc([1, 3, 8, 4], "float16", "NCHW")
    assert ow.Target("CPU").storage_shape(image, "NHWC") == (1, 8, 4, 3)
    for target, desc, format, cause in [
        (ow.Target("GPU"), image, "NC1HWC0", "only Ascend"),
        (CHIP, image, "FRACTAL_ZN_LSTM", "no rule"),
        (CHIP, ow.TensorDesc([1] * 5, "int8", "NCHW"), "NC1HWC0", "rank 5"),
        (CHIP, ow.TensorDesc([1] * 5, "int8", "NC1HWC0"), "NCHW", "no origin"),
        (CHIP, ow.TensorDesc([2**40] * 4, "int8", "NCHW"), "FRACTAL_Z", "64 bits"),
    ]:
        with pytest.raises(ValueError, match=cause):
            target.storage_shape(desc, format)
    with pytest.raises(ow.Error, match="1 or more groups"):
        CHIP.storage_shape(image, "FRACTAL_Z", groups=0)


def blocked(dtype, shape, origin):
    desc = tensor(dtype, shape, "NC1HWC0", origin_format="NCHW", origin_shape=origin)
    return entry("Relu", [desc], [desc])


def test_a_contradicted_origin_is_reported_once_for_all_chips():
    op = blocked("float16", [1, 2, 8, 8, 16], [1, 3, 8, 8])
    found = ow.check([op], target=["Ascend310P3", CHIP]).diagnostics
    assert [(it.rule, it.pointer) for it in found] == [
        ("storage-shape", "/0/input_desc/0/shape"),
        ("storage-shape", "/0/output_desc/0/shape"),
    ]
    assert "stored as [1, 1, 8, 8, 16]" in found[0].message


def test_every_blocking_that_a_kernel_may_choose_passes():
    eights = blocked("float", [1, 3, 8, 8, 8], [1, 20, 8, 8])
    ops = [
        eights,
        blocked("float", [1, 2, 8, 8, 16], [1, 20, 8, 8]),
        blocked("float16", [4, 2, 1, 1, 16], [4, 20]),
        elementwise("Relu", "float16", shape=[1, 2, 8, 8, 16], format="NC1HWC0"),
    ]
    assert not ow.check(ops, target=CHIP).diagnostics
    assert ow.check([eights], target="Ascend310P3").diagnostics


def test_a_tensor_beyond_the_devices_memory():
    op = elementwise("Relu", "float", shape=[10, 2**30])
    (found,) = ow.check([op], target=["Ascend910B1", "Ascend910B4", "Ascend310"]).diagnostics
    assert (found.rule, found.severity) == ("exceeds-memory", "error")
    assert found.message.endswith("takes 40 GiB, and Ascend910B4 has 32 GiB of memory")


@pytest.mark.parametrize(("low", "fits"), [(1, True), (16, True), (17, False)])
def test_a_dynamic_dim_counts_with_its_lower_bound(low, fits):
    desc = tensor("float", [-1, 2**30], shape_range=[[low, 1000]])
    assert ow.check([entry("Relu", [desc], [desc])], target=CHIP).ok == fits
