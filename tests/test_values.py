"""Descs, tensors and enums."""

import gc
import json
import pickle

import ml_dtypes
import numpy as np
import pytest

import opwright as ow


def test_the_enums_have_ge_names_and_numbers(shared):
    facts = json.loads((shared / "facts/types.json").read_text("utf-8"))
    recorded = {row["name"]: row["number"] for row in [*facts["dtypes"], *facts["formats"]]}
    ours = {member.name: member.value for member in [*ow.DataType, *ow.Format]}
    assert ours.items() - recorded.items() <= {("DT_MAX", 43)}
    assert recorded.keys() - ours.keys() <= {"FORMAT_END", "FORMAT_MAX"}


@pytest.mark.parametrize(
    "spelling",
    ["float16", "DT_FLOAT16", "fp16", 1, ow.DataType.DT_FLOAT16, np.float16, np.dtype("f2")],
)
def test_a_dtype_goes_by_any_usual_name(spelling):
    assert ow.TensorDesc([1], spelling).data_type is ow.DataType.DT_FLOAT16


def test_a_number_that_we_do_not_know_is_kept():
    desc = ow.TensorDesc([1], 99, 200)
    assert (type(desc.data_type), desc.data_type, desc.format) == (int, 99, 200)


def test_ranges_are_given_either_way_and_read_back_per_dim():
    per_unknown = ow.TensorDesc([-1, 16], "float16", shape_range=[(1, 32)])
    per_dim = ow.TensorDesc((-1, 16), "float16", shape_range=[[1, 32], [16, 16]])
    assert {per_unknown, per_dim} == {per_dim}
    assert per_unknown.shape_range == ((1, 32), (16, 16))


def test_a_desc_survives_its_repr_and_pickling():
    desc = ow.TensorDesc(
        [-1, 1, 4, 4, 16],
        "int8",
        "NC1HWC0",
        shape_range=[(1, -1)],
        origin_shape=[-1, 3, 4, 4],
        origin_format="NCHW",
        sub_format=2,
    )
    assert eval(repr(desc), {"TensorDesc": ow.TensorDesc}) == desc
    assert pickle.loads(pickle.dumps(desc)) == desc


@pytest.mark.parametrize(
    ("arguments", "keywords", "kind", "cause"),
    [
        (([1], "flaot16"), {}, ValueError, "did you mean `float16`"),
        (([1], "int8", "NHCW"), {}, ValueError, "unknown format"),
        (([-3],), {}, ValueError, "found -3"),
        (([-2, 1],), {}, ValueError, "unknown rank"),
        (([1] * 256,), {}, ValueError, "limit of 255"),
        (([-1],), {"shape_range": [(5, 2)]}, ValueError, "inverted"),
        (([-1, -1, 2],), {"shape_range": [(1, 2)]}, ValueError, "expected 2 shape ranges"),
        (([1.5],), {}, TypeError, "integers"),
        (("12",), {}, TypeError, "integers"),
        (([1], True), {}, TypeError, "found bool"),
    ],
)
def test_a_desc_that_means_nothing_is_refused(arguments, keywords, kind, cause):
    with pytest.raises(kind, match=cause) as raised:
        ow.TensorDesc(*arguments, **keywords)
    assert isinstance(raised.value, ow.Error)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype=np.int32).reshape(2, 3).T,
        np.arange(3, dtype=">f4"),
        np.array(True),
        np.zeros((0, 2)),
        np.array([1.5, -2], ml_dtypes.bfloat16),
        np.array([-8, 7, 1], ml_dtypes.int4),
    ],
    ids=lambda array: str(array.dtype),
)
def test_an_array_comes_back_from_a_tensor(array):
    tensor = pickle.loads(pickle.dumps(ow.Tensor(array)))
    assert (tensor.desc.shape, tensor.numpy().dtype.name) == (array.shape, array.dtype.name)
    assert tensor.numpy().tolist() == array.tolist()


def test_narrow_elements_are_packed_from_the_low_bits():
    assert ow.Tensor(np.array([1, 2, -1], ml_dtypes.int4)).tobytes() == b"\x21\x0f"


def test_a_tensor_shares_only_what_cannot_change():
    array = np.zeros(4)
    copied = ow.Tensor(array)
    array[0] = 1
    array.flags.writeable = False
    assert copied.numpy()[0] == 0
    assert np.shares_memory(ow.Tensor(array).numpy(), array)
    assert not copied.numpy().flags.writeable


def test_shared_bytes_outlive_their_source_and_their_tensor():
    with memoryview(bytes(range(256)) * 4096)[1:5] as view:
        array = ow.Tensor.from_bytes(ow.TensorDesc([4], "uint8"), view).numpy()
    gc.collect()
    assert array.tolist() == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True


@pytest.mark.parametrize("data", [b"ac", bytearray(b"ac"), memoryview(b"abc")[::2]])
def test_any_buffer_of_bytes_makes_a_tensor(data):
    assert ow.Tensor.from_bytes(ow.TensorDesc([2], "uint8"), data).tobytes() == b"ac"


def test_a_tensor_gives_its_bytes():
    tensor = ow.Tensor(np.int16([1, 2]))
    assert bytes(tensor) == np.asarray(tensor).tobytes() == b"\1\0\2\0"
    other = ow.Tensor.from_bytes(ow.TensorDesc([4], "uint8"), tensor)
    assert np.shares_memory(other.numpy(), tensor.numpy())


def test_bytes_must_fill_the_desc():
    with pytest.raises(ow.Error, match=r"expected 8 bytes for int32\[2\], found 3"):
        ow.Tensor.from_bytes(ow.TensorDesc([2], "int32"), b"abc")
