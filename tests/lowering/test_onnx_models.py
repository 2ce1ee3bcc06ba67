"""Whole models, against onnxruntime."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import opwright as ow
from support.lowering import onnxruntime_outputs

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
LIGHT_MODELS = """
    bvlc_alexnet densenet121 inception_v1 inception_v2 resnet50 shufflenet squeezenet vgg19 zfnet512
"""


@pytest.fixture(scope="module")
def minilm():
    try:
        from huggingface_hub import hf_hub_download

        return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except Exception as error:
        pytest.skip(f"cannot download all-MiniLM-L6-v2: {error}")


def assert_close(found, expected):
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= 1e-3 * np.abs(expected).max()


def with_random_weights(name, random):
    """The model up to its Softmax. It ships with ConstantOfShape in place of every weight."""
    model = onnx.load(LIGHT / f"light_{name}.onnx")
    graph = model.graph
    shapes = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    positive = {node.input[i] for node in graph.node for i in (1, 4) if len(node.input) == 5}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]]
        weight = random.standard_normal(shape, np.float32)
        if node.output[0] in positive:
            weight = 1 + np.abs(weight) / 10
        else:
            weight *= math.sqrt(2 / math.prod(shape[1:])) if len(shape) > 1 else 0.05
        graph.initializer.append(numpy_helper.from_array(weight, node.output[0]))
        graph.node.remove(node)
    graph.output[0].name = graph.node.pop().input[0]
    graph.output[0].type.tensor_type.ClearField("shape")
    model.ir_version = 4
    return model


@pytest.mark.parametrize("name", LIGHT_MODELS.split())
def test_light_models_lower_and_pass(name):
    path = LIGHT / f"light_{name}.onnx"
    [output] = ow.lower(path).outputs
    expected = onnx.load_tensor(LIGHT / f"light_{name}_output_0.pb")
    assert list(output.desc.shape) == list(expected.dims)
    assert ow.check(path).diagnostics == []


@pytest.mark.parametrize("name", ["squeezenet", "shufflenet", "inception_v1"])
def test_light_models_match_onnxruntime(tmp_path, name):
    random, path = np.random.default_rng(0), tmp_path / "model.onnx"
    onnx.save(with_random_weights(name, random), path)
    graph = ow.lower(path)
    [source] = graph.inputs
    images = random.standard_normal((2, *source.desc.shape), np.float32)
    [expected], [other] = (onnxruntime_outputs(path, {source.node.name: x}) for x in images)
    assert np.abs(expected - other).max() > 5e-3 * np.abs(expected).max()
    assert_close(ow.run(graph, [images[0]])[0], expected)


def test_real_models_pass_and_lower_at_their_listed_shapes(shared, real_model):
    for line in (shared / "real/models/models.jsonl").read_text("utf-8").splitlines():
        listed = json.loads(line)
        path, shape = real_model(listed["name"]), listed["input_shape"]
        for flags in {}, {"input_shape": shape}:
            report = ow.check(path, **flags)
            assert report.ok, report
            assert "cannot lower" not in str(report)
        assert ow.check(ow.lower(path, input_shape=shape)).ok, listed["name"]


def test_minilm_matches_onnxruntime_at_any_batch_and_length(minilm):
    graph = ow.lower(minilm)
    assert graph.outputs[0].desc.shape == (-1, -1, 384)
    assert ow.check(graph).diagnostics == []
    random = np.random.default_rng(0)
    for shape in [(1, 5), (3, 12)]:
        inputs = {
            "input_ids": random.integers(0, 30000, shape),
            "attention_mask": np.ones(shape, np.int64),
            "token_type_ids": random.integers(0, 2, shape),
        }
        inputs["attention_mask"][-1, 3:] = 0
        assert_close(ow.run(graph, inputs)[0], onnxruntime_outputs(minilm, inputs)[0])


def test_minilm_takes_an_atc_line(minilm, cli):
    result = cli(
        "check",
        f"--model={minilm}",
        "--framework=5",
        "--input_shape=input_ids:1,-1;attention_mask:1,-1;token_type_ids:1,-1",
        "--dynamic_dims=16,16,16;32,32,16",
    )
    assert result.status == 1
    assert "(with --dynamic_dims 32,32,16)" in result.out
    assert "16,16,16" not in result.out


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_peak_memory_stays_near_the_weights(minilm):
    script = (
        "import sys, opwright; opwright.lower(sys.argv[1]); print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", script, minilm], encoding="utf-8")
    peak_kib = int(status.split("VmHWM:")[1].split()[0])
    assert peak_kib * 1024 < 2.5 * os.path.getsize(minilm)
