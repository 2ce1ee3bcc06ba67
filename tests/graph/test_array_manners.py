"""Values act as NumPy's arrays do, or raise."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import opwright as ow
from opwright import ops

shapes = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
bounds = st.none() | st.integers(-6, 6) | st.sampled_from([2**70, -(2**70)])
slices = st.builds(slice, bounds, bounds, st.sampled_from([None, 1, 2, 3, -1, -2, -(2**70)]))
index_arrays = arrays.arrays(
    st.sampled_from([np.int8, np.int32, np.int64]),
    st.sampled_from([(), (1,), (2,), (2,), (3, 1), (1, 2)]),
    elements=st.integers(-2, 1),
)
masks = arrays.arrays(bool, st.sampled_from([(2,), (3,), (2, 3)]))
items = st.one_of(st.integers(-3, 2), slices, st.none(), st.just(...), index_arrays, masks)


class Net:
    """A graph, and the arrays that its inputs stand for."""

    def __init__(self, is_dynamic=False):
        self.graph, self.arrays, self.is_dynamic = ow.Graph(), [], is_dynamic

    def input(self, array):
        array = np.asarray(array)
        shape = [-1] * array.ndim if self.is_dynamic else array.shape
        self.arrays.append(array)
        return self.graph.input(f"x{len(self.arrays)}", ow.TensorDesc(shape, array.dtype))

    def feed(self, item):
        """The item of a subscript, with values in place of its numbers."""
        if isinstance(item, slice):
            parts = (item.start, item.stop, item.step)
            return slice(*(it if it is None or abs(it) > 9 else self.input(it) for it in parts))
        return item if item is None or item is ... else self.input(item)

    def assert_gives(self, value, expected):
        (found,) = ow.run(self.graph, self.arrays, outputs=[value])
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        assert found.tolist() == expected.tolist()
        assert (value.ndim, value.dtype) == (expected.ndim, expected.dtype)
        assert all(ours in (-1, size) for ours, size in zip(value.shape, found.shape, strict=True))


def counting(shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@settings(max_examples=500)
@given(
    shapes | st.permutations([2, 3, 2, 3]),
    st.lists(st.tuples(items, st.booleans()), max_size=5),
    st.booleans(),
)
def test_a_subscript_gives_what_numpy_gives(shape, marked, is_dynamic):
    net, array = Net(is_dynamic), counting(shape)
    x = net.input(array)
    key = tuple(net.feed(item) if is_fed else item for item, is_fed in marked)
    is_fixed = not is_dynamic and len(net.arrays) == 1
    try:
        expected = array[tuple(item for item, _ in marked)]
    except IndexError:
        if is_fixed:
            with pytest.raises(IndexError):
                x[key]
            assert len(net.graph.nodes) == 1
        return
    try:
        value = x[key]
        net.assert_gives(value, expected)
    except ow.Error:
        # NumPy overlooks an index that is out of range if the result is empty.
        assert expected.size == 0
        assert any(isinstance(item, np.ndarray) for item, _ in marked)
    else:
        assert not is_fixed or value.shape == expected.shape


@given(st.data(), st.booleans())
def test_arrays_go_where_numpy_puts_them(data, is_dynamic):
    net, array = Net(is_dynamic), counting([2, 3, 4, 5])
    picks = st.one_of(index_arrays, index_arrays, st.just(slice(None)), st.just(1))
    key = data.draw(st.lists(picks, min_size=3, max_size=4))
    key.insert(data.draw(st.integers(0, 4)), data.draw(st.sampled_from([None, ...])))
    x = net.input(array)
    fed = tuple(net.feed(item) if data.draw(st.booleans()) else item for item in key)
    net.assert_gives(x[fed], array[tuple(key)])


@given(shapes, st.data(), st.booleans())
def test_reshape_and_transpose_give_what_numpy_gives(shape, data, is_dynamic):
    net, array = Net(is_dynamic), counting(shape)
    x, order = net.input(array), data.draw(st.permutations(range(-len(shape), 0)))
    programs = [
        lambda a: a.T,
        lambda a: a.transpose(order),
        lambda a: np.transpose(a),
        lambda a: a.reshape(-1),
        lambda a: a.reshape(1, a.size),
        lambda a: a.reshape([a.shape[axis] for axis in order]),
        lambda a: a.reshape(tuple(shape[axis] for axis in order)),
        lambda a: np.reshape(a, (*a.shape, 1)),
    ]
    for program in programs:
        net.assert_gives(program(x), program(array))
    net.assert_gives(x.reshape(ops.Shape(x.T)), array.reshape(array.T.shape))


@pytest.mark.parametrize(
    "program",
    [
        lambda a: a[: a.shape[0] // 2],
        lambda a: a[-a.shape[1] :, a.shape[1] - 1],
        lambda a: a[7 % a.shape[0], 4 - a.shape[1] :],
        lambda a: a.reshape(2 * a.shape[1], -1),
        lambda a: a / a.shape[0],
        lambda a: a.shape[0] * a.shape[1] - a,
        lambda a: a.shape[0] < a,
        lambda a: a[a > 4],
        lambda a: a[a[:, 0] != 3, ::-1],
        lambda a: a[[0, -1]],
        lambda a: a[[]],
        lambda a: a[(0, 1), (2, 0)],
        lambda a: a[np.uint8(1)],
        lambda a: a.astype(np.int8)[::-2, None],
    ],
)
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_program_gives_what_numpy_gives(program, is_dynamic):
    net, array = Net(is_dynamic), counting([4, 3])
    net.assert_gives(program(net.input(array)), program(array))
    assert ow.check(net.graph).diagnostics == []


@pytest.mark.parametrize("dtype", [np.float16, "int32", bool, float, "float", np.dtype("u1")])
def test_astype_reads_a_dtype_as_numpy_does(dtype):
    net, array = Net(), np.float32([0, 1.75, 3])
    net.assert_gives(net.input(array).astype(dtype), array.astype(dtype))


@pytest.fixture
def x():
    return ow.Graph().input("x", ow.TensorDesc([-1, 3, 4], "float32"))


def test_looking_and_doing_nothing_add_no_node(x):
    assert (x.shape, x.ndim, x.dtype, str(x.shape)) == ((-1, 3, 4), 3, np.float32, "(-1, 3, 4)")
    assert (np.shape(x), x.size, x.shape[0] * 2) == (x.desc.shape, -1, -1)
    for same in (x[...], x[:, :], x[()], x.astype("DT_FLOAT"), x.transpose(0, 1, 2)):
        assert same is x
    assert len(x.graph.nodes) == 1
    assert (len(x[0]), x[0].size) == (3, 12)
    assert x.astype(ow.DataType.DT_BF16).dtype.name == "bfloat16"


def test_the_shape_is_the_one_that_ops_see():
    desc = ow.TensorDesc([1, 1, 2, 2, 16], "float16", "NC1HWC0", origin_shape=[1, 3, 2, 2])
    assert ow.Graph().input("x", desc).shape == (1, 3, 2, 2)


def test_strided_slice_has_one_entry_for_each_dim(x):
    """So the masks mean the same to GE's kernels and to its constant folding."""
    unsqueeze = x[None, 1:, ..., -1].node
    sliced = unsqueeze.input("x").node
    assert unsqueeze.attrs["axes"] == [0]
    assert [it.constant.numpy().tolist() for it in sliced.inputs[1:]] == [
        [1, 0, 3],
        [0, 0, 4],
        [1, 1, 1],
    ]
    masks = {name: mask for name, mask in sliced.attrs.items() if mask}
    assert masks == {"begin_mask": 0b010, "end_mask": 0b011, "shrink_axis_mask": 0b100}


def test_a_gather_is_told_if_an_index_may_be_negative(x):
    assert x[[-1]].node.attrs["negative_index_support"]
    known = x[:, [-1]].node
    assert not known.attrs["negative_index_support"]
    assert known.input("indices").constant.numpy().tolist() == [2]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: x[0, 3], IndexError, "index 3 is out of range for dim 1, of size 3"),
        (lambda x: x[0, 0, 0, 0], IndexError, "too many indices"),
        (lambda x: x[..., ...], IndexError, "only one"),
        (lambda x: x[1:, [0, 1], [0, 1, 2]], IndexError, "cannot be broadcast"),
        (lambda x: x[:, [True, False]], IndexError, "does not fit"),
        (lambda x: x[::0], ValueError, "cannot be zero"),
        (lambda x: x[1.0], TypeError, "found float64"),
        (lambda x: x[True], TypeError, "found bool"),
        (lambda x: x["y"], TypeError, "a subscript takes"),
        (lambda x: x[x], TypeError, "found float32"),
        (lambda x: x[x.shape[0] - 1 : 0.5], TypeError, "expected an integer, found float"),
        (lambda x: x[:x], TypeError, "scalar of integers"),
        (lambda x: x.reshape(x.shape[0], -1, -1), ValueError, "-1"),
        (lambda x: x.reshape(-2, 3), ValueError, "sizes or -1"),
        (lambda x: x.reshape(), TypeError, "needs a shape"),
        (lambda x: x.reshape(-1, order="F"), ValueError, "only in the order 'C'"),
        (lambda x: x.transpose(0, 0, 1), ValueError, "each of the 3 axes once"),
        (lambda x: x.astype("flaot32"), ValueError, "float32"),
        (lambda x: len(x), TypeError, "no len"),
        (lambda x: range(x.shape[0]), TypeError, "not known before the graph runs"),
        (lambda x: x.shape[0] > 1, TypeError, "not known before the graph runs"),
        (lambda x: ops.Reshape(x, [x.shape[0], -1]), TypeError, "not known before the graph runs"),
        (lambda x: np.mean(x), TypeError, "has no data"),
        (lambda x: np.ones(3)[x], TypeError, "has no data"),
        (lambda x: x.graph.add("Mine", [x], {"a": x}), TypeError, "found Value"),
    ],
)
def test_a_mistake_raises_and_adds_nothing(x, mistake, error, message):
    with pytest.raises(error, match=message) as raised:
        mistake(x)
    assert isinstance(raised.value, ow.Error)
    assert len(x.graph.nodes) == 1


def test_what_is_not_known_raises():
    x = ow.Graph().add("Mystery", outputs=["y"]).output()
    for look in (lambda: x.shape, lambda: x.dtype, lambda: x.T, lambda: x[0]):
        with pytest.raises(ow.Error, match="is not known"):
            look()


def test_an_unknown_size_is_not_squeezed_into_a_narrow_dtype(x):
    with pytest.raises(ow.Error, match="may not fit"):
        _ = x.astype(np.int8) < x.shape[0]


def test_a_value_is_no_sequence(x):
    with pytest.raises(TypeError, match="not iterable"):
        list(x[0])
    with pytest.raises(TypeError, match="item assignment"):
        x[0] = 1
    assert x not in [[x], (x,)]
    x.graph.outputs = x
    assert list(x.graph.outputs) == [x]


def test_a_loop_can_index_by_its_counter():
    net, array = Net(is_dynamic=True), counting([4, 3])
    x = net.input(array)
    _, total, _ = ops.While(
        [1, x[0], x],
        cond=lambda i, total, rows: i < rows.shape[0],
        body=lambda i, total, rows: (i + 1, total + rows[i], rows),
    )
    net.assert_gives(total, array.sum(0))


def test_outputs_have_the_names_of_their_ports(x):
    top = ops.TopKV2(x, 2)
    values, indices = top
    assert isinstance(top, tuple)
    assert top == (values, indices)
    assert (top.values, top.indices) == (values, indices)
    assert top.indices.dtype == np.int32
    assert pickle.loads(pickle.dumps(top)).indices.index == 1
    with pytest.raises(AttributeError, match="its outputs are `values`, `indices`"):
        _ = top.index_


def test_a_port_outranks_a_method_and_a_dynamic_one_is_a_list(x, tmp_path):
    header = tmp_path / "ops.h"
    ports = ".OUTPUT(count, TensorType::ALL()).DYNAMIC_OUTPUT(in, TensorType::ALL())"
    header.write_text(
        f"REG_OP(Mine){ports}.OUTPUT(y, TensorType::ALL()).OP_END_FACTORY_REG(Mine)", "utf-8"
    )
    registry = ow.Registry()
    registry.load(header)
    found = ops.Mine(graph=ow.Graph(registry=registry), outputs=2)
    assert [found.count, *found.in_, found.y] == list(found)
    assert len(found.in_) == 2
