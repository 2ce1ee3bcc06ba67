"""Writes mlp.onnx, a small model with a GatedUnit node."""

from pathlib import Path

import numpy as np
import onnx

MLP = """<ir_version: 7, opset_import: ["" : 13]>
mlp (float16[8, 16] x) => (float16[8, 16] y) {
    [up] hidden = MatMul(x, up_weight)
    [gate] gated = GatedUnit <axis = 1> (hidden)
    [down] y = MatMul(gated, down_weight)
}"""

if __name__ == "__main__":
    model, random = onnx.parser.parse_model(MLP), np.random.default_rng(0)
    for name, shape in {"up_weight": (16, 64), "down_weight": (32, 16)}.items():
        weight = (random.standard_normal(shape) / 4).astype(np.float16)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.save(model, Path(__file__).with_name("mlp.onnx"))
