"""Scripts and a project's entries: which files are read, and the real commands."""

import json
import re
from pathlib import Path

import pytest

import opwright as ow
from support.atc import RELU, REQUIRED, write_files

COMMAND = f"atc {' '.join(REQUIRED)}"
FAULTY = f"{COMMAND} \\\n  --input_shape=q:1\n"

# The lines of real/atc_commands.jsonl, from 0, that atc would refuse. They are model-labelled.
INVALID = {
    "--auto_tune_mode, which atc has dropped": [13, 156, 159, 227, 352],
    "a blank such as {chip_name}, which the shell leaves as it is": [
        *[24, 69, 79, 126, 141, 144, 150, 162, 177, 178, 210, 265, 282, 285, 303, 313, 323, 337],
        *[339, 378],
    ],
    "a variable in single quotes": [329],
    "square brackets in --input_shape": [29, 36, 42, 274, 275, 368],
    "a space after the backslash": [31, 32, 72, 232, 233, 236, 306, 403],
    "a space after `=`, or none between two flags": [46, 54, 83, 420, 421],
    "no --soc_version": [206],
}


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files({"model.onnx": RELU})


def places(report):
    return [(it.rule, it.line, it.column) for it in report.diagnostics]


def test_only_invalid_real_commands_get_an_error(shared):
    Path("model.onnx").unlink()
    refused = []
    for number, line in enumerate((shared / "real/atc_commands.jsonl").read_bytes().splitlines()):
        write_files({"a.sh": json.loads(line)["text"] + "\n"})
        report = ow.check("a.sh")
        assert not any(re.search("no atc command|a\\.sh:", note) for note in report.notes), number
        refused += [] if report.ok else [number]
    assert refused == sorted(number for numbers in INVALID.values() for number in numbers)


def test_a_script_is_never_run():
    write_files({"a.sh": f"touch a; b=$(touch b); eval 'touch c'; {COMMAND} > d\n"})
    assert ow.check("a.sh").ok
    assert {path.name for path in Path().iterdir()} == {"a.sh", "model.onnx"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_script_gives_the_same_faults_however_it_is_saved(encoding, newline):
    Path("a.sh").write_text(f"# 转换模型\n{FAULTY}", encoding, newline=newline)
    report = ow.check("a.sh")
    assert places(report) == [("not-in-model", 3, 17)]
    assert any("CRLF" in note for note in report.notes) == (newline == "\r\n")
    assert any("CR ends no line" in note for note in report.notes) == (newline == "\r")


def test_a_cr_within_a_line_ends_none():
    Path("a.sh").write_bytes(f"# old:\r{COMMAND} --log=warn\n{COMMAND}\n".encode())
    assert ow.check("a.sh").diagnostics == []


@pytest.mark.parametrize("program", ["atc.bin", '"$ATC_BIN"'])
def test_a_search_knows_the_other_names_of_atc(program):
    write_files({"a.sh": FAULTY.replace("atc", program)})
    assert places(ow.check(".")) == [("not-in-model", 2, 17)]


@pytest.mark.parametrize(
    ("chip", "rules"),
    [("Ascend310P3", ["doubtful-input-shape"]), ("Ascend950DT_9571", []), ("Ascend910_95", [])],
)
def test_the_950_takes_more_gears_under_both_its_names(chip, rules):
    gears = ",".join(map(str, range(1, 102)))
    flags = f"--soc_version={chip} --input_shape=x:-1 --dynamic_batch_size={gears}"
    write_files({"a.sh": f"atc --model=absent.onnx --framework=5 --output=out {flags}"})
    assert [it.rule for it in ow.check("a.sh").diagnostics] == rules


def test_utf_16_is_named():
    Path("a.sh").write_text(FAULTY, "utf-16")
    assert "UTF-16" in ow.check(".").diagnostics[0].message


def test_a_search_takes_the_scripts_that_run_atc_and_checks_their_model_once():
    bash = f"#!/usr/bin/env bash\n{FAULTY}"
    write_files(
        {"a.sh": FAULTY, "build": bash, "watch.sh": "ls -l", "README.md": f"```\n{FAULTY}```"}
    )
    report = ow.check(".")
    assert [it.file for it in report.diagnostics] == ["a.sh", "build"]
    assert not any("watch.sh" in note for note in report.notes)
    Path("build").unlink()
    write_files({"a.sh": COMMAND})
    assert ow.check(".").op_count == ow.check("model.onnx").op_count


def test_a_script_reads_no_file_outside_its_project(monkeypatch):
    write_files({"secret": "password\n", "project/model.onnx": RELU})
    write_files({"project/a.sh": f"{COMMAND} --keep_dtype=../secret"})
    assert "password" in ow.check("project").to_json()
    Path("project/.git").mkdir()
    assert "password" not in ow.check("project").to_json()
    Path("project/.git").rmdir()
    monkeypatch.chdir("project")
    report = ow.check(".").to_json()
    assert "password" not in report and "outside" in report


def test_a_fault_in_the_model_leads_to_its_command():
    write_files({"model.onnx": "no model"})
    write_files({"a.sh": f"\nfor a in 1 2; do {COMMAND} --output=$a; done"})
    faults = json.loads(ow.check("a.sh", ignore=["ignored-flag"]).to_json())["diagnostics"]
    assert [(it["file"], it["related"][0]["line"]) for it in faults] == [("model.onnx", 2)]


def test_flags_alone_are_something_to_check(cli):
    write_files({"absent/a.sh": COMMAND.replace("model.onnx", "b.onnx"), "none.sh": "ls"})
    assert cli("check", "absent", "--strict").status == 0
    assert cli("check", "none.sh", "--strict").status == 1


@pytest.mark.parametrize("value", ["bs", "a b=1", "=1"])
def test_a_wrong_set_is_refused(cli, value):
    write_files({"a.sh": COMMAND})
    assert cli("check", "a.sh", "--set", value).status == 2


def test_the_hook_takes_scripts(cli):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text("utf-8")
    assert re.search(re.search(r"files: (.*)", hooks)[1], "scripts/a.sh")
    write_files({"a.sh": FAULTY, "other.sh": "if"})
    assert cli("check", "--skip-unrelated", "other.sh").status == 0
    assert cli("check", "--skip-unrelated", "other.sh", "a.sh").status == 1


def test_a_command_has_its_own_chip_and_other_flags_have_the_projects(cli):
    config = '[tool.opwright]\nsoc = "Ascend910B1"\n[tool.opwright.models]\n"model.onnx" = "{}"\n'
    for entry, chip in [(COMMAND, "Ascend310P3"), ("--input_shape=x:1,3,8,8", "Ascend910B1")]:
        write_files({"pyproject.toml": config.format(entry)})
        status, out, _ = cli("check", ".", "--strict")
        assert (status, set(re.findall(r"Ascend\w+", out))) == (0, {chip})


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('model.onnx = "--log=info"', "needs quotes"),
        ('"model.onnx" = 1', "string"),
        ('"model.onnx" = "atc --model=other.onnx"', "its --model"),
        ('"model.onnx" = "--input_shape=\'x"', "quotation"),
    ],
)
def test_a_wrong_entry_is_refused(cli, entry, cause):
    write_files({"pyproject.toml": f"[tool.opwright.models]\n{entry}\n"})
    status, _, err = cli("check", ".")
    assert status == 2 and "pyproject.toml" in err and cause in err
