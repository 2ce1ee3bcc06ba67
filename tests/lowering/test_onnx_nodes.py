"""onnx's node tests: each gives the expected values or is refused, and no shape is wrong.

`onnx_node_tests.txt` names those that must pass. A `*` marks one that needs static dims.
The list is for onnx 1.24. An older release lacks some of its cases.
"""

from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from support.lowering import as_array, assert_node_test_outputs, lower_node_test, node_tests
from support.machine import release_of
from support.real_shapes import evaluated, is_compatible

ALL_BUT_THE_FIRST = range(1, 100)
GAPS = {"unsupported-op", "unsupported-form"}
RANDOM = ("Bernoulli", "Multinomial", "Random")
PINNED = Path(__file__).with_name("onnx_node_tests.txt").read_text(encoding="utf-8").splitlines()


def passes(case, path, dynamic):
    """Whether the case lowers, as it is or with constants for its later inputs."""
    expected = list(map(as_array, case.data_sets[0][1]))
    for constants in ((), ALL_BUT_THE_FIRST):
        try:
            graph, feeds = lower_node_test(case, path, constants, dynamic)
        except ow.LoweringError as error:
            assert {it.rule for it in error.diagnostics if it.severity == "error"} <= GAPS
            continue
        assert ow.check(graph).ok
        outputs = ow.run(graph, feeds)
        if case.model.graph.node[0].op_type.startswith(RANDOM):
            assert [(y.dtype, y.shape) for y in outputs] == [(y.dtype, y.shape) for y in expected]
        else:
            assert_node_test_outputs(case, outputs)
        return True
    return False


def assert_no_shape_is_wrong(case, path):
    found, graph = ow.shapes(path), case.model.graph
    given = zip(graph.input, map(as_array, case.data_sets[0][0]), strict=True)
    inputs = {
        declared.name: value.shape
        for declared, value in given
        if declared.name in found.inputs and found.values[declared.name].shape is not None
    }
    ours = evaluated(found.values, inputs)
    for declared, real in zip(graph.output, map(as_array, case.data_sets[0][1]), strict=True):
        if isinstance(real, np.ndarray):
            assert is_compatible(ours[declared.name], real.shape)


@pytest.mark.parametrize("dynamic", [False, True])
def test_node_tests_pass_or_are_refused(tmp_path, dynamic):
    refused, wrong, path = set(), {}, tmp_path / "case.onnx"
    for case in node_tests():
        try:
            if not passes(case, path, dynamic):
                refused.add(case.name.removeprefix("test_"))
            assert_no_shape_is_wrong(case, path)
        except (AssertionError, ow.Error) as error:
            wrong[case.name] = str(error)
    assert not wrong, list(wrong)
    pinned = {name.rstrip("*") for name in PINNED if not (dynamic and name.endswith("*"))}
    assert not pinned & refused
    missing = pinned - {case.name.removeprefix("test_") for case in node_tests()}
    assert not missing if release_of("onnx") == (1, 24) else len(missing) < len(pinned) / 2
