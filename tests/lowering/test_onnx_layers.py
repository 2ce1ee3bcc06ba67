"""Windows, recurrent layers, norms and quantization, against onnxruntime with dynamic dims."""

import random

import numpy as np
import pytest

import opwright as ow
from support.formulas import assert_exact_shapes, op_types
from support.lowering import assert_matches_onnxruntime, messages, values, write_model


def window_attrs(rng, rank, dilates):
    kernel = [rng.randint(1, 3) for _ in range(rank)]
    attrs = {"kernel_shape": kernel, "strides": [rng.randint(1, 3) for _ in kernel]}
    padding = rng.choice(["NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
    if padding == "NOTSET":
        attrs["pads"] = [rng.randrange(taps) for taps in kernel * 2]
        if dilates:
            attrs["dilations"] = [rng.randint(1, 2) for _ in kernel]
    elif padding != "VALID":
        # onnxruntime crops the image where a stride is longer than the window.
        attrs["strides"] = list(map(min, attrs["strides"], kernel))
    return attrs | {"auto_pad": f'"{padding}"'}


def written(attrs):
    return ", ".join(f"{name} = {value}" for name, value in attrs.items())


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_windows_follow_dynamic_sizes(tmp_path, needs_release, op, rank):
    if (op, rank) == ("AveragePool", 3):
        needs_release("onnxruntime", (1, 32), "1.23 divides by another count at the edge")
    rng = random.Random(f"{op}{rank}")
    for _ in range(10):
        attrs = window_attrs(rng, rank, dilates=op not in ("AveragePool", "LpPool"))
        weights = {"w": values(2, 2, *attrs["kernel_shape"])} if "Conv" in op else {}
        if "Pool" in op and "pads" in attrs:
            attrs["ceil_mode"] = rng.randrange(2)
        if op == "AveragePool":
            attrs["count_include_pad"] = 1 if "SAME" in attrs["auto_pad"] else rng.randrange(2)
        node = f"y = {op} <{written(attrs)}> ({', '.join(['x', *weights])})"
        sizes = [[rng.randint(5, 10) for _ in range(rank)] for _ in range(3)]
        for dims, tried in (("DHW"[-rank:], sizes), (map(str, sizes[0]), sizes[:1])):
            text = f"net (float[N, 2, {', '.join(dims)}] x) => (float[] y) {{ {node} }}"
            path = write_model(tmp_path, text, 22, **weights)
            inputs = [{"x": values(2, 2, *spatial)} for spatial in tried]
            assert_exact_shapes(path, inputs)
            assert_matches_onnxruntime(path, **inputs[0])


def test_a_dilated_max_pool_does_not_rely_on_the_kernel(tmp_path):
    text = """net (int8[1, 1, 6, 6] x) => (int8[] y) {
        y = MaxPool <kernel_shape = [2, 2], dilations = [2, 2], pads = [1, 1, 1, 1]> (x)
    }"""
    x = np.arange(-100, -64, dtype=np.int8).reshape(1, 1, 6, 6)
    graph = assert_matches_onnxruntime(write_model(tmp_path, text), x=x)
    assert not op_types(graph) & {"MaxPool3D", "MaxPoolV3"}


@pytest.mark.parametrize(
    ("node", "phrase"),
    [
        ("Conv <kernel_shape = [2, 2]> (x, w)", "kernel_shape is [2, 2]"),
        ("Conv <strides = [0, 1]> (x, w)", "attr strides must hold 2 values from 1"),
        ('Conv <auto_pad = "SAME"> (x, w)', "attr auto_pad must be"),
        ("MaxPool <kernel_shape = [2]> (x)", "the window is 1-D"),
        ("MaxPool <kernel_shape = [3, 3], dilations = [4, 1]> (x)", "window of 9 does not fit"),
        ("LRN <size = 0> (x)", "size of 1 or more"),
    ],
)
def test_a_faulty_layer_is_an_error(tmp_path, node, phrase):
    text = f"net (float[1, 2, 6, 6] x) => (float[] y) {{ y = {node} }}"
    report = ow.check(write_model(tmp_path, text, w=values(2, 2, 3, 3)))
    assert not report.ok
    assert phrase in messages(report.diagnostics)[0]


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("op", "attrs", "optional", "ge_op"),
    [
        ("LSTM", {}, "", "CommonLSTM"),
        ("LSTM", {}, 'b, "", h, c', "CommonLSTM"),
        ("LSTM", {}, "b, lengths, h, c, p", "While"),
        ("LSTM", {"activations": ["HardSigmoid", "Tanh", "Relu"]}, "b", "While"),
        ("GRU", {"linear_before_reset": 1}, 'b, "", h', "CommonGRU"),
        ("GRU", {"linear_before_reset": 1}, "b, lengths", "While"),
        ("GRU", {}, 'b, "", h', "While"),
        ("RNN", {"activations": ["Relu"]}, "b, lengths, h", "While"),
    ],
)
def test_recurrent_layers_follow_a_dynamic_sequence(
    tmp_path, direction, op, attrs, optional, ge_op
):
    ways, rows = 1 + (direction == "bidirectional"), 3 * {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    attrs = attrs | {"hidden_size": 3, "direction": direction}
    attrs |= {"activations": attrs["activations"] * ways} if "activations" in attrs else {}
    outputs = ["y", "last", "cell"][: 2 + (op == "LSTM")]
    listed = ", ".join(f"{name} = {value!r}" for name, value in attrs.items()).replace("'", '"')
    state = f"float[{ways}, N, 3]"
    text = f"""net (float[T, N, 5] x, int32[N] lengths, {state} h, {state} c)
        => ({", ".join(f"float[] {name}" for name in outputs)}) {{
        {", ".join(outputs)} = {op} <{listed}> (x, w, r{optional and ", "}{optional})
    }}"""
    weights = {"w": (rows, 5), "r": (rows, 3), "b": (2 * rows,), "p": (9,)}
    path = write_model(tmp_path, text, **{k: values(ways, *v) / 2 for k, v in weights.items()})
    inputs = [
        {"x": values(max(lengths), len(lengths), 5), "lengths": np.int32(lengths)}
        | {"h": values(ways, len(lengths), 3), "c": -values(ways, len(lengths), 3)}
        for lengths in ([4, 1, 3], [2])
    ]
    assert_exact_shapes(path, inputs)
    assert ge_op in op_types(assert_matches_onnxruntime(path, **inputs[0]))


@pytest.mark.parametrize(
    "node",
    [
        "y = InstanceNormalization(x, w, w)",
        "y = BatchNormalization(x, w, w, w, w)",
        "y = GroupNormalization <num_groups = 2> (x, w, w)",
        "y = LayerNormalization(x, w)",
        "y = SimplifiedLayerNormalization(x, w)",
        'z, "", "", y = com.microsoft.SkipLayerNormalization(x, x, w, w, w)',
        "y = com.microsoft.SkipLayerNormalization <epsilon = 0.1> (x, x, w, w, w)",
        "y = com.microsoft.SkipSimplifiedLayerNormalization <epsilon = 0.1> (x, x, w, w)",
    ],
)
def test_normalizations(tmp_path, node):
    text = f"net (float[N, 4, 4] x) => (float[] y) {{ {node} }}"
    path = write_model(tmp_path, text, 21, ', "com.microsoft" : 1', w=abs(values(4)))
    assert_exact_shapes(path, [{"x": values(2, 4, 4)}])
    assert_matches_onnxruntime(path, x=values(3, 4, 4))


@pytest.mark.parametrize("kind", ["int8", "uint8"])
@pytest.mark.parametrize("filter_zero", [0, 7])
def test_integer_convolutions_are_exact(tmp_path, needs_release, kind, filter_zero):
    if np.dtype(kind) == np.int8:
        needs_release("onnxruntime", (1, 32), "1.23 has no ConvInteger for int8 filters")
    text = """net (float[N, 300, H, W] x) => (int32[] sums, uint8[] y) {
        q, scale, zero = DynamicQuantizeLinear(x)
        sums = ConvInteger <pads = [1, 0, 1, 2], strides = [2, 1]> (q, w, zero, w_zero)
        y = QLinearConv <pads = [1, 1, 1, 1]> (q, scale, zero, w, w_scale, w_zero, step, zero, b)
    }"""
    weights = {
        "w": np.random.default_rng(0).integers(0, 60, (2, 300, 3, 3)).astype(kind),
        "w_zero": np.array(filter_zero, kind),
        "w_scale": np.float32([0.01, 0.02]),
        "step": np.float32(0.5),
        "b": np.int32([5000, -5000]),
    }
    path, x = write_model(tmp_path, text, **weights), values(2, 300, 5, 4)
    assert_exact_shapes(path, [{"x": x}])
    assert_matches_onnxruntime(path, x=x)


def test_zeros_are_quantized_dynamically(tmp_path):
    text = """net (float[N] x) => (uint8[] y, float scale, uint8 zero) {
        y, scale, zero = DynamicQuantizeLinear(x)
    }"""
    assert_matches_onnxruntime(write_model(tmp_path, text), x=np.zeros(3, np.float32))


def test_a_model_from_amct_converts(tmp_path):
    text = """net (float[N, 2, 4, 4] x) => (float[] y) {
        q = AscendQuant <scale = 0.5, offset = 0.0, quant_bit = 8, dst_type = "INT8"> (x)
        first = Conv(q, w, b)
        again = AscendRequant <relu_flag = 1> (first, s)
        second = Conv(again, w, b)
        y = AscendDequant(second, s)
    }"""
    weights = {"w": np.ones((2, 2, 1, 1), np.int8), "b": np.int32([0, 0]), "s": np.uint64([1, 1])}
    path = write_model(tmp_path, text, 11, **weights)
    assert ow.check(path).ok
    graph = ow.lower(path)
    assert {"AscendQuant", "Conv2D", "AscendRequant", "AscendDequant"} <= op_types(graph)
    assert graph.outputs[0].desc.data_type == ow.DataType.DT_FLOAT


def test_amcts_anti_quant_undoes_its_quant(tmp_path):
    text = """net (float[3] x) => (float[3] y) {
        q = AscendQuant <scale = 4.0, offset = 10.0> (x)
        y = AscendAntiQuant <scale = 0.25, offset = 10.0> (q)
    }"""
    [y] = ow.run(ow.lower(write_model(tmp_path, text, 11)), [np.float32([-1, 0.25, 3])])
    assert y.tolist() == [-1, 0.25, 3]
