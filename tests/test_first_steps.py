"""The slips of a new user get advice."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "[project]"))
    for name in ("net.pt", "op.yaml", "empty.py"):
        Path(name).touch()
    Path("ge_onnx_00001.pbtxt").write_text("ir_version: 8", "utf-8")


@pytest.mark.parametrize(
    ("command", "status", "advice"),
    [
        ("help", 0, "commands:"),
        ("chek ops.json", 2, "did you mean `check`"),
        ("ops.json", 2, "run `opwright check ops.json`"),
        ("check ops.json --input-shape=x:1", 2, "did you mean `--input_shape`"),
        ("check ops.json --input_shape=x:1", 0, "--input_shape applies only to"),
        ("check ops.json --soc Ascend310P3,Ascend910B1", 0, "note: Ascend910B1"),
        ("check ops.json --ops empty.py", 0, "empty.py declares no op"),
        ("check custom_ops/my_ops.py", 2, "given to --ops"),
        ("check ops.json --ops=", 2, "found an empty string"),
        ("plan atc --singleop=ops.json --soc_version=x --op_debug_level=1", 0, "stem.om"),
        ("plan ops.json --format=sarif", 0, '"results":[]'),
        ("check net.pt", 2, "reads ONNX and MindIR"),
        ("check op.yaml", 2, "checked as a tree"),
        ("check ge_onnx_00001.pbtxt", 1, "use the ge_proto dump"),
        ("show net.pt", 2, "reads ONNX and MindIR"),
        ("plan models/features.mindir", 2, "`opwright convert FILE ops.json`"),
        ("convert models/features.mindir net.om", 2, "atc builds an .om"),
        ("targets KirinX90 --op Relu", 0, "come from --toolkit"),
    ],
)
def test_a_slip_gets_advice(cli, command, status, advice):
    outcome = cli(*command.split())
    assert outcome.status == status and advice in outcome.out + outcome.err


def test_a_search_leaves_out_what_is_excluded(cli):
    Path("models/damaged.onnx").write_text("no model", "utf-8")
    assert cli("check", ".", "--exclude", "broken.json").status == 1
    assert (
        cli("check", ".", "--exclude", Path("broken.json").absolute(), "--exclude=*.onnx").status
        == 0
    )


def test_excluded_files_are_checked_only_if_they_are_named(cli):
    Path("pyproject.toml").write_text(
        '[tool.opwright]\nexclude = ["./broken.*", "models/"]', "utf-8"
    )
    os.chdir("custom_ops")
    assert cli("check", "..").status == 0
    assert cli("check", "../broken.json", "--skip-unrelated").status == 0
    assert cli("check", "../broken.json").status == 1


def test_a_search_passes_over_our_own_schema_and_reports(cli):
    os.mkdir("out")
    cli("gen", "schema", "-o", "out")
    for form in ("json", "sarif"):
        Path(f"out/{form}.json").write_text(
            cli("check", "broken.json", "--format", form).out, "utf-8"
        )
    assert len(os.listdir("out")) == 3 and "found no op lists" in cli("check", "out").out


def test_a_default_that_is_no_path(cli):
    Path("pyproject.toml").write_text('[tool.opwright]\ntoolkit = "a\\u0000"', "utf-8")
    outcome = cli("check", "ops.json")
    assert outcome.status == 2 and "`toolkit` in [tool.opwright]" in outcome.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")
@pytest.mark.parametrize(
    ("command", "status"),
    [("check ops.json >/dev/full 2>&1", 2), ("plan - <&-", 2), ("check --singleop - <ops.json", 0)],
)
def test_redirections(command, status):
    assert subprocess.call(["sh", "-c", f'"$0" -m opwright {command}', sys.executable]) == status
