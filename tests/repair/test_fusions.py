"""onnxruntime's own ops. Its kernels for them are the judge, through the proof."""

import numpy as np
import onnx
import pytest

from opwright.repair.repairs.fusions import SPELLINGS
from support.parser import parse
from support.repair import MICROSOFT, mended, weighted

X = "float[b, s, 8] x"
IMAGE = "float[b, 4, 5, 5] x"
QKV = f"{X}, float[b, s, 8] k, float[b, s, 8] v"
PAST = "float[b, 2, 3, 4] past_k, float[b, 2, 3, 4] past_v"
WEIGHTS = {
    **dict.fromkeys(("g", "beta", "bias"), (8,)),
    **{"w": (8, 8), "w3": (8, 24), "bias3": (24,), "filters": (4, 4, 3, 3), "bias4": (4,)},
    **{"words": (5, 8), "places": (16, 8), "cos": (16, 2), "sin": (16, 2)},
    **{"cos8": (16, 8), "sin8": (16, 8)},
}
# Inputs, outputs, and the node.
CASES = [
    (X, "y", "BiasGelu(x, bias)"),
    (X, "y", "Gelu(x)"),
    (X, "y", "FastGelu(x)"),
    (X, "y", "FastGelu(x, bias)"),
    (X, "y", "QuickGelu <alpha = 1.5> (x)"),
    (X, "y", "FusedMatMul <alpha = 0.5, transB = 1> (x, w)"),
    (X, "y", "TransposeMatMul <transA = 1> (x, x)"),
    (
        "float[2, 3, 4, 5] x",
        "y",
        "FusedMatMul <transBatchA = 1, transBatchB = 1, transA = 1> (x, x)",
    ),
    (
        "float[b, 8] x",
        "y",
        'FusedGemm <activation = "LeakyRelu", activation_alpha = 0.3> (x, w, bias)',
    ),
    (IMAGE, "y", 'FusedConv <activation = "Relu", pads = [1, 1, 1, 1]> (x, filters, bias4, x)'),
    (IMAGE, "y", 'FusedConv <activation = "Clip", activation_params = [0.0, 0.5]> (x, filters)'),
    (
        IMAGE,
        "y",
        'FusedConv <activation = "HardSigmoid", activation_params = [0.3, 0.4]> (x, filters)',
    ),
    (QKV, "y, , , total", "SkipLayerNormalization <epsilon = 0.01> (x, k, g, beta, bias)"),
    (QKV, "y, , , total", "SkipSimplifiedLayerNormalization <epsilon = 0.01> (x, k, g)"),
    (
        "int32[b, s] ids, int32[b, s] types, int32[b, s] mask",
        "y, lengths, total",
        "EmbedLayerNormalization(ids, types, words, places, words, g, beta, mask)",
    ),
    (X, "y", "Attention <num_heads = 2, unidirectional = 1> (x, w3, bias3)"),
    (f"{X}, int32[b, s] mask", "y", "Attention <num_heads = 2> (x, w3, bias3, mask)"),
    (
        f"{X}, int32[b] lengths",
        "y",
        "Attention <num_heads = 2, scale = 0.3> (x, w3, bias3, lengths)",
    ),
    (
        f"{X}, float[2, b, 2, 3, 4] past",
        "y, present",
        "Attention <num_heads = 2, unidirectional = 1> (x, w3, bias3, , past)",
    ),
    (
        f"{QKV}, int32[b, s] mask, float[b, 2, s, s] extra",
        "y",
        "MultiHeadAttention <num_heads = 2> (x, k, v, bias3, mask, extra)",
    ),
    (
        f"{QKV}, {PAST}",
        "y, keys, values",
        "MultiHeadAttention <num_heads = 2, unidirectional = 1> (x, k, v, , , , past_k, past_v)",
    ),
    ("float[b, 3, 8] x, int64[b, 3] at", "y", "RotaryEmbedding(x, at, cos, sin)"),
    ("float[b, 3, 8] x, int64[1] at", "y", "RotaryEmbedding <interleaved = 1> (x, at, cos, sin)"),
]


def fused(inputs, outputs, node, opset=17):
    named = ", ".join(filter(None, outputs.replace(" ", "").split(",")))
    text = f"net ({inputs}) => ({named}) {{ [fused] {outputs} = com.microsoft.{node} }}"
    model = parse(text, opset, MICROSOFT)
    used = set(model.graph.node[0].input) & WEIGHTS.keys()
    return weighted(model, **{name: WEIGHTS[name] for name in sorted(used)})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[2][:40])
def test_fused_op(tmp_path, case):
    repairs, model = mended(tmp_path, fused(*case))
    assert "undo-fusions" in repairs
    assert [it.domain for it in model.opset_import] == [""]
    assert next(node for node in model.graph.node if "y" in node.output).name == "fused"


@pytest.mark.parametrize(
    ("batch", "new", "cache", "ends"),
    [(2, 3, 0, [2, 1]), (2, 1, 4, [4, 4]), (1, 2, 3, [4]), (2, 1, 8, [2, 5])],
    ids=["prompt", "next token", "several tokens", "buffer"],
)
def test_group_query_attention(tmp_path, needs_release, batch, new, cache, ends):
    if not cache:
        needs_release("onnxruntime", (1, 32), "1.23 gives other results for a padded prompt")
    past = "float[b, 1, p, 16] past_k, float[b, 1, p, 16] past_v"
    model = fused(
        f"float[b, s, 64] x, {past}, int32[b] ends, int32 total",
        "y, keys, values",
        "GroupQueryAttention <num_heads = 2, kv_num_heads = 1, do_rotary = 1>"
        "(x, , , past_k, past_v, ends, total, cos8, sin8)",
    )
    random = np.random.default_rng(0)
    state = random.standard_normal((batch, 1, cache, 16), np.float32)
    for sample, end in zip(state, ends, strict=True):
        sample[:, max(end + 1 - new, 0) :] = 0
    inputs = {"x": random.standard_normal((batch, new, 64), np.float32), "past_k": state}
    inputs |= {"past_v": -state, "ends": ends, "total": max(ends) + 1}
    assert "undo-fusions" in mended(tmp_path, model, inputs=inputs)[0]


def test_every_spelling_has_a_case():
    tried = {onnx.parser.parse_node(f"y = {node}").op_type for *_, node in CASES}
    assert SPELLINGS.keys() - tried == {"GroupQueryAttention"}


@pytest.mark.parametrize(("asked", "opset"), [(None, 17), (11, 11)])
def test_normalizations_in_the_default_domain(tmp_path, asked, opset):
    body = "h = LayerNormalization(x, g, beta) y = SimplifiedLayerNormalization(h, g)"
    model = weighted(parse(f"net ({X}) => (float[b, s, 8] y) {{ {body} }}", 11), g=8, beta=8)
    assert mended(tmp_path, model, opset=asked)[1].opset_import[0].version == opset
