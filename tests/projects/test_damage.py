"""Damaged files give diagnostics that have a place, and never a crash."""

import random
import re

import pytest

import opwright as ow
from support.projects import FILES, op_list, save, write


@pytest.mark.parametrize("kind", ["ini", "table", "binary", "msopgen"])
def test_a_damaged_file_beside_sound_ones(tmp_path, kind):
    name, text = FILES[kind]
    op_list(write(tmp_path, "header opdef") / "ops.json")
    tokens, rng = re.findall(r'"[^"]*"|\w+|\W', text), random.Random(0)
    strangers = [*tokens, "null", "[]", "{}", '""', '"\\u7b97,x"', "算", "7"]
    for _ in range(150):
        damaged = list(tokens)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.choice(["", *rng.sample(strangers, 2)])
        save(tmp_path / name, "".join(damaged))
        report = ow.check(tmp_path, target=["Ascend310", "Ascend910A"])
        assert all(fault.line for fault in report.diagnostics), str(report)
