"""Needs the headers of CANN 8.1.RC1, which cannot be shipped: set OPWRIGHT_TEST_TOOLKIT."""

import json
import os

import pytest

import opwright as ow
from opwright._core.registry import HEADER_ATTR_TYPES

TOOLKIT = os.environ.get("OPWRIGHT_TEST_TOOLKIT")


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.name if isinstance(value, ow.DataType) else value


def signature(prototype):
    def dtypes(members):
        return sorted(dtype.name for dtype in members)

    def ports(side):
        return [
            {"name": p.name, "kind": p.kind, "dtypes": p.symbol or dtypes(p.dtypes)} for p in side
        ]

    attrs = [
        {**attr._asdict(), "type": HEADER_ATTR_TYPES[attr.type], "default": plain(attr.default)}
        for attr in prototype.attrs
    ]
    symbols = {
        s.name: {"promote": [*s.operands]} if s.operands else {"dtypes": dtypes(s.dtypes)}
        for s in prototype.symbols
    }
    return {
        "op": prototype.op_type,
        "inputs": ports(prototype.inputs),
        "outputs": ports(prototype.outputs),
        "attrs": attrs,
        "subgraphs": [slot._asdict() for slot in prototype.subgraphs],
        "symbols": symbols,
    }


def normalised(record):
    record.pop("notes", None)
    if isinstance(record.get("dtypes"), list):
        record["dtypes"] = sorted(set(record["dtypes"]))
    return record


@pytest.mark.may_skip
@pytest.mark.skipif(not TOOLKIT, reason="OPWRIGHT_TEST_TOOLKIT is not set")
def test_every_prototype_agrees_with_the_recorded_signature(shared):
    lines = (shared / "facts/signatures.jsonl").read_text("utf-8").splitlines()
    registry = ow.Registry()
    report = registry.load(TOOLKIT)
    assert report.ok and report.op_count == len(lines)
    for line in lines:
        expected = json.loads(line, object_hook=normalised)
        assert signature(registry[expected["op"]]) == expected
