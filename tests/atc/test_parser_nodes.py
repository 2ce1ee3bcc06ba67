"""Each form that atc's ONNX parser refuses or changes, beside one that it takes as it is."""

import json
import re

import pytest

from opwright._core.atc import obstacle_kinds, onnx_plugins
from support.parser import kinds, node_cases, one_node

# Their rows record a change that leaves the values alone.
SAME_VALUES = {"LayerNormalization", "Softmax", "TopK"}
# They need more than ONNX's text syntax, and are in test_parser_models.py.
ELSEWHERE = {
    *("several-domains", "local-function", "onnxruntime-op", "file-too-large", "invalid-tensor"),
    *("external-data-key", "external-data-location", "sparse-initializer"),
}
CASES = list(node_cases())


def table(shared):
    rows = map(
        json.loads, (shared / "facts" / "atc_onnx_ops.jsonl").read_text("utf-8").splitlines()
    )
    return {f"{row['domain']}::{row['op']}".removeprefix("ai.onnx::"): row for row in rows}


@pytest.mark.parametrize(("tensors", "settings", "node", "expected"), CASES, ids=lambda it: "")
def test_node(tmp_path, tensors, settings, node, expected):
    opset, *others = settings
    named = {"chip" if word.startswith("Ascend") else "cann": word for word in others}
    assert kinds(tmp_path, one_node(tensors, node, opset), **named) == expected, node


def test_every_kind_has_a_case_and_a_name_of_its_own():
    names = [name for name, *_ in obstacle_kinds()]
    assert sorted(names) == sorted({kind for *_, found in CASES for kind in found} | ELSEWHERE)


def test_every_op_with_a_condition_has_a_case_that_fires_and_one_that_is_quiet(shared):
    ops = {
        row["op"]
        for row in table(shared).values()
        if row["refuses"] + row["differs"] + row["ignores"]
    }
    for fires in (True, False):
        nodes = " ".join(node for *_, node, found in CASES if bool(found) == fires)
        assert ops - SAME_VALUES - set(re.findall(r"\w+", nodes)) == set()


def test_the_plugins_are_those_of_the_source(shared):
    rows = {op: (row["opsets"], sorted(row["ge_ops"])) for op, row in table(shared).items()}
    del rows["Constant"]
    assert {op: (opsets, ge_ops) for op, opsets, ge_ops in onnx_plugins()} == rows
