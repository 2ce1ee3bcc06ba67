"""Faults and false alarms from public reports."""

import json
import shutil

import onnx
import pytest


@pytest.fixture
def check_case(shared, cli, tmp_path, monkeypatch):
    def check(name):
        shutil.copytree(shared / "cases/field" / name, tmp_path, dirs_exist_ok=True)
        for text in tmp_path.glob("*.onnxtxt"):
            onnx.save(onnx.parser.parse_model(text.read_text("utf-8")), text.with_suffix(".onnx"))
        case = json.loads((tmp_path / "case.json").read_text("utf-8"))
        toolkit = ["--toolkit", shared / "real/toolkit"] if case["toolkit"] else []
        monkeypatch.chdir(tmp_path)
        result = cli("check", "--format=json", *toolkit, *case["args"])
        return json.loads(result.out)["diagnostics"]

    return check


@pytest.mark.parametrize("name", ["gather-of-scalar", "constant-slice"])
def test_what_atc_takes_is_clean(check_case, name):
    assert check_case(name) == []


def test_a_loop_is_flagged(check_case):
    [found] = check_case("loop")
    assert (found["node"], found["ge_code"]) == ("repeat", "E19010")
    assert "Loop" in found["message"]
