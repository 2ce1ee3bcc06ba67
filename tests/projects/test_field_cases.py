"""Faults and false alarms from public reports: every case of `cases/field`."""

import json
import shutil

import onnx
import pytest

CASES = """
    amct-ops-have-parser amct-string-dst-type attr-required-in-opdef blank-core-config
    both-precision-flags broken-reg-op constant-slice fp16-constant-overflow gather-of-scalar
    kirin-soc loop matmul-integer missing-soc op-info-unequal-lists opset-20-conv opset-23-div
    plugin-other-opset project-lacks-chip reduce-rank-10 resize-half-pixel topk-indices-int32
    unset-dynamic-dim
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", CASES)
def test_the_case_gives_its_answer(name, shared, cli, tmp_path, monkeypatch):
    shutil.copytree(shared / "cases/field" / name, tmp_path, dirs_exist_ok=True)
    for text in tmp_path.glob("*.onnxtxt"):
        onnx.save(onnx.parser.parse_model(text.read_text("utf-8")), text.with_suffix(".onnx"))
    case = json.loads((tmp_path / "case.json").read_bytes())
    toolkit = ["--toolkit", shared / "real/toolkit"] if case["toolkit"] else []
    monkeypatch.chdir(tmp_path)
    result = cli("check", "--format=json", *toolkit, *case["args"])
    diagnostics = json.loads(result.out)["diagnostics"]

    if case["want"] in ("clean", "passes"):
        assert result.status == 0
        assert case["want"] == "passes" or diagnostics == []
        return
    texts = [
        " ".join(found.get(key) or "" for key in ("message", "help", "node"))
        for found in diagnostics
        if case["want"] in ("flagged", found["severity"])
    ]
    assert any(all(word in text for word in case["mentions"]) for text in texts), texts
