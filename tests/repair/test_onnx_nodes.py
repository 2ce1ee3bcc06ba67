"""onnx's node tests: whatever `fix` writes gives the expected outputs.

`mended_node_tests.txt` names those that atc would refuse or miscompute, and takes after `fix`.
The list is for onnx 1.24. An older release has fewer cases, and some need no repair there.
"""

from pathlib import Path

import numpy as np
import onnx

import opwright as ow
from opwright.repair.runtime import Runner
from support.lowering import as_array, assert_node_test_outputs, node_tests
from support.machine import release_of
from support.parser import save, verdict

PINNED = Path(__file__).with_name("mended_node_tests.txt")
# Large families that are left as they are, and slow to run.
NO_EQUIVALENT = ("cast", "image_decoder", "linear_attention", "flexattention", "string", "strnorm")


def as_exported(case):
    """With constants for all inputs but the first, as axes, sizes and weights are in a model."""
    model, values = onnx.ModelProto(), list(map(as_array, case.data_sets[0][0]))
    model.CopyFrom(case.model)
    for declared, value in zip(model.graph.input[1:], values[1:], strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, declared.name))
    del model.graph.input[1:]
    return model, {declared.name: values[0] for declared in model.graph.input}


def is_comparable(case):
    """Only tensors, and no random numbers."""
    values = [as_array(value) for side in case.data_sets[0] for value in side]
    is_random = "training_dropout" in case.name or "bernoulli" in case.name
    return all(isinstance(value, np.ndarray) for value in values) and not is_random


def test_what_is_written_gives_the_expected_outputs(tmp_path):
    mended, wrong, output = [], {}, tmp_path / "fixed.onnx"
    pinned = PINNED.read_text("utf-8").split()
    for case in filter(is_comparable, node_tests()):
        if (name := case.name.removeprefix("test_")).startswith(
            NO_EQUIVALENT
        ) and name not in pinned:
            continue
        model, feeds = as_exported(case)
        if not verdict(ow.check(path := save(tmp_path, model))):
            continue
        try:
            fixed = ow.fix(path, output, inputs=feeds)
        except ow.ProofError:
            continue
        if fixed.changes:
            try:
                outputs = [np.asarray(it) for it in Runner(output).run(feeds)]
                # Sums that cancel leave noise where the expected value is 0.
                assert_node_test_outputs(case, outputs, least_atol=2e-6)
            except AssertionError as error:
                wrong[case.name] = str(error)
        if fixed.ok:
            mended.append(name)
    assert not wrong, list(wrong)
    if release_of("onnx") == (1, 24):
        assert sorted(mended) == pinned
    else:
        assert len(set(mended).intersection(pinned)) > len(pinned) / 2
