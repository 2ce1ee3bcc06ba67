"""Ops that are not lowered: `check` notes them, and their shapes are still followed."""

import numpy as np
import pytest

import opwright as ow
from support.lowering import write_model
from support.real_shapes import evaluated, run_for_shapes

SIZES = {"B": 2, "S": 5, "P": 3, "H": 9, "W": 11}
CONSTANTS = {
    "v8": np.ones(8, np.float32),
    "v24": np.ones(24, np.float32),
    "m8x24": np.ones((8, 24), np.float32),
    "m9x8": np.ones((9, 8), np.float32),
    "filter": np.ones((4, 3, 3, 2), np.float32),
    "scale": np.float32(1),
    "zero": np.uint8(0),
    "bytes": np.ones((8, 6), np.uint8),
    "blocks": np.ones((6, 1, 8), np.uint8),
    "v6": np.ones(6, np.float32),
    "table": np.ones((9, 8), np.uint8),
    "scales": np.ones((9, 1), np.float32),
    "pads": np.int64([0, 2, 0, -1]),
}
MS, IMAGE, TEXT = "com.microsoft.", "float[B, 3, H, W] x", "float[B, S, 8] x"
QUANTIZED = "scale, zero, scale, zero"

CASES = [
    ("float[B, 3, 3] x", "y = Det(x)"),
    ("float[B, S] x", 'y = Pad <mode = "wrap"> (x, pads)'),
    ("float[B, S, 1] x", "y = DFT <onesided = 1> (x)"),
    (IMAGE, "y, i = MaxPool <kernel_shape = [3, 2], strides = [2, 3], ceil_mode = 1> (x)"),
    (IMAGE, "y = AveragePool <kernel_shape = [2, 2], dilations = [2, 3]> (x)"),
    ("float[B, 1, 3, H, W] x, float[B, 2, S, P, 3] g", "y = GridSample(x, g)"),
    (
        "float[B, S] x, int64[B, 1] i, float[B, 1] u",
        'y = ScatterElements <reduction = "max"> (x, i, u)',
    ),
    (IMAGE, f'y = {MS}FusedConv <activation = "Relu", strides = [2, 1]> (x, filter)'),
    ("float[B, 8] x", f'y = {MS}FusedGemm <activation = "Relu", transB = 1> (x, m9x8)'),
    (TEXT, f"y, cache = {MS}Attention <num_heads = 2> (x, m8x24, v24)"),
    (
        f"{TEXT}, float[2, B, 2, P, 4] past",
        f'y, cache = {MS}Attention <num_heads = 2> (x, m8x24, v24, "", past)',
    ),
    (
        f"{TEXT}, float[B, 2, P, 4] past",
        f'y, k, v = {MS}MultiHeadAttention <num_heads = 2> (x, x, x, "", "", "", past, past)',
    ),
    ("int32[B, S] x", f'y, mask = {MS}EmbedLayerNormalization(x, "", m9x8, m9x8, "", v8, v8)'),
    (TEXT, f"y = {MS}DynamicQuantizeMatMul(x, bytes, scale)"),
    ("uint8[B, S, 8] x", f"y = {MS}MatMulIntegerToFloat(x, bytes, scale, scale)"),
    (
        "float[B, S, 16] x",
        f"y = {MS}MatMulNBits <K = 16, N = 6, bits = 4, block_size = 16> (x, blocks, v6)",
    ),
    ("int64[B, S] x", f"y = {MS}GatherBlockQuantized <block_size = 16> (table, x, scales)"),
    ("uint8[B, 1] x, uint8[S] z", f"y = {MS}QLinearAdd(x, scale, zero, z, {QUANTIZED})"),
    ("uint8[B, 3, H, W] x", f"y = {MS}QLinearGlobalAveragePool(x, {QUANTIZED})"),
    (
        "uint8[B, S] x",
        f"y = {MS}QLinearConcat <axis = 1> (scale, zero, x, scale, zero, x, scale, zero)",
    ),
    ("uint8[B, 8] x", f"y = {MS}QGemm(x, scale, zero, bytes, scale, zero)"),
]


@pytest.mark.parametrize(("inputs", "node"), CASES, ids=[case[1][:48] for case in CASES])
def test_the_shapes_behind_a_gap_are_exact(tmp_path, inputs, node):
    text = f"net ({inputs}) => (float[] unused) {{ {node} unused = Cast <to = 1> (y) }}"
    path = write_model(tmp_path, text, 20, ', "com.microsoft" : 1', **CONSTANTS)
    report, found = ow.check(path), ow.shapes(path)
    assert report.ok, report
    assert "not judged: 1 node" in " ".join(map(str, report.notes))
    given = {
        name: [SIZES.get(dim, dim) for dim in found.values[name].shape] for name in found.inputs
    }
    [real], ours = run_for_shapes(path, [given]), evaluated(found.values, given)
    assert {name: ours[name] for name in real} == real
    assert found.values["y"].dtype is not None


def test_a_fault_behind_a_gap_is_found(tmp_path):
    text = f"""net ({TEXT}) => (float[] y) {{
        seen = {MS}Attention <num_heads = 2> (x, m8x24, v24)
        [bias] y = Add(seen, v6)
    }}"""
    report = ow.check(write_model(tmp_path, text, 17, ', "com.microsoft" : 1', **CONSTANTS))
    errors = [(it.rule, it.node) for it in report.diagnostics if it.severity == "error"]
    assert errors == [("incompatible-inputs", "bias")]
