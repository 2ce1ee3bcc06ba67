import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.op_lists import entry, tensor, text_of

COMMAND = [sys.executable, "-m", "opwright"]
FIELDS = "rule severity message help ge_code file line column index pointer node"
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs signals and pipes")


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.json").write_bytes(text_of([entry(), entry(name="second")]))
    Path("odd.json").write_bytes(text_of([entry("Mystery")]))
    Path("bad.json").write_bytes(text_of([entry(inputs=[tensor(dtype="fp16")])], indent=1))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("good.json", 0),
        ("odd.json", 0),
        ("odd.json --strict", 1),
        ("odd.json --strict --ignore unknown-op", 0),
        ("good.json --jobs 1 bad.json", 1),
        ("bad.json missing.json", 2),
        ("good.json --jobs 0", 2),
        ("good.json --ignore nonsense", 2),
        ("good.json --nonsense", 2),
        ("", 2),
        ("--singleop=good.json --soc_version=Ascend310P3 --output=out --log=error", 0),
        ("atc --singleop=good.json --soc_version=Ascend310P3 --output=out", 0),
        ("--singleop bad.json --soc_version Ascend310 --output out --op_debug_level=1", 1),
    ],
)
def test_exit_status(cli, arguments, status):
    outcome = cli("check", *arguments.split())
    assert outcome.status == status
    assert outcome.out or outcome.err


def test_json_output(cli):
    report = json.loads(cli("check", "--format", "json", "bad.json", "missing.json").out)
    assert list(report) == ["ok", "op_count", "diagnostics"]
    assert list(report["diagnostics"][0]) == [*FIELDS.split(), "edits"]
    found = [(item["file"], item["line"], item["ge_code"]) for item in report["diagnostics"]]
    assert found == [("bad.json", 10, "E10027"), ("missing.json", None, "E10023")]


def test_sarif_output(cli):
    (run,) = json.loads(cli("check", "--format", "sarif", "bad.json").out)["runs"]
    (rule,), (result,) = run["tool"]["driver"]["rules"], run["results"]
    assert rule["id"] == result["ruleId"] == "unsupported-dtype"
    assert rule["shortDescription"]["text"] == "atc does not take this `type`."
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "bad.json"},
        "region": {"startLine": 10, "startColumn": 13, "endColumn": 19},
    }


def test_github_output(cli):
    (line,) = cli("check", "--format", "github", "bad.json").out.splitlines()
    assert line.startswith("::error file=bad.json,line=10,col=13,title=unsupported-dtype::atc")


def test_a_folder_is_searched_and_unrelated_files_are_skipped(cli):
    for folder in ("deep/er", ".hidden"):
        os.makedirs(folder)
        Path(folder, "more.json").write_bytes(text_of([entry()]))
    Path("package.json").write_text('{"name": "x"}', "utf-8")
    Path("patch.json").write_text('[{"op": "add", "path": "/a"}]', "utf-8")
    Path("notes.txt").write_text("input_desc", "utf-8")
    assert cli("check", ".").out.endswith("checked 5 ops in 4 files: 1 error, 1 warning\n")
    assert cli("check", "package.json", "good.json").status == 1
    assert cli("check", "package.json", "good.json", "--skip-unrelated").status == 0


def test_a_part_of_a_yaml_tree_stands_for_the_whole(cli):
    tree = Path(__file__).parents[2] / "examples/op_yaml"
    parts = [tree / "op_def", *(tree / "op_def/yaml").glob("*.yaml")]
    assert cli("check", *parts) == cli("check", tree)


def test_a_missing_extra_costs_only_the_files_that_need_it():
    shutil.copytree(Path(__file__).parents[2] / "examples/op_yaml", "tree")
    script = "import sys; sys.modules['yaml'] = None; import opwright.__main__"
    done = subprocess.run(
        [sys.executable, "-c", script, "check", "."], capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, "[codegen] extra\n --> tree" in done.stdout) == (2, True)
    assert "E10027" in done.stdout


def test_defaults_come_from_the_project(cli, monkeypatch):
    Path("pyproject.toml").write_text('[tool.opwright]\nstrict = true\nformat = "json"\n', "utf-8")
    os.mkdir("inner")
    monkeypatch.chdir("inner")
    outcome = cli("check", "../odd.json")
    assert (outcome.status, json.loads(outcome.out)["ok"]) == (1, True)
    assert cli("check", "../odd.json", "--format", "text").out.startswith("warning")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("strcit = true", "did you mean `strict`"),
        ('jobs = "2"', "an integer"),
        ("jobs =", "line 2"),
    ],
)
def test_a_fault_in_the_defaults_is_named(cli, table, cause):
    Path("pyproject.toml").write_text(f"[tool.opwright]\n{table}\n", "utf-8")
    outcome = cli("check", "good.json")
    assert (outcome.status, "pyproject.toml" in outcome.err, cause in outcome.err) == (
        2,
        True,
        True,
    )


def test_plan_lists_the_files_or_the_errors(cli):
    assert cli("plan", "good.json").out == "0_Relu_1_2_8_1_2_8.om\nsecond.om\n"
    ops = json.loads(cli("plan", "good.json", "--output=out", "--format=json").out)["ops"]
    assert ops[1]["file_name"] == os.path.join("out", "second.om")
    outcome = cli("plan", "bad.json")
    assert (outcome.status, "E10027" in outcome.out) == (1, True)
    assert cli("plan", "missing.json").status == 2


def test_explain_knows_rules_and_codes(cli):
    assert "fp16" in cli("explain", "e10027").out
    assert "For example:" in cli("explain", "shape-range").out
    assert "unknown-op" in cli("explain").out
    outcome = cli("explain", "shape-rang")
    assert (outcome.status, "did you mean `shape-range`?" in outcome.err) == (2, True)


@posix_only
@pytest.mark.parametrize(("path", "name"), [("-", "<stdin>"), ("/dev/stdin", "/dev/stdin")])
def test_a_pipe_is_read(path, name):
    done = subprocess.run(
        [*COMMAND, "check", path], input=Path("bad.json").read_bytes(), capture_output=True
    )
    assert (done.returncode, f"--> {name}:10:13".encode() in done.stdout) == (1, True)


@posix_only
def test_a_closed_pipe_ends_the_command_quietly():
    Path("many.json").write_bytes(text_of([entry()] * 20_000))
    with subprocess.Popen(
        [*COMMAND, "plan", "many.json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@posix_only
def test_a_closed_output_is_named():
    script = ["sh", "-c", '"$@" >&-', "sh", *COMMAND, "check", "good.json"]
    done = subprocess.run(script, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr.endswith("standard output is closed\n")) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_disk_is_named():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, "check", "good.json"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"error: cannot write the output: No space left on device\n"


@posix_only
def test_ctrl_c_stops_a_long_check():
    Path("many.json").write_bytes(text_of([entry()] * 100_000))
    # Hundreds of gigabytes of input, which only the interrupt can end.
    script = """
from opwright._check import Checks, Registry, Settings
checks = Checks(Settings(Registry(), [], None), jobs=2, ignore=[])
import os, signal, threading
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
checks.add_op_lists([("many.json", "many.json")] * 20_000)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGINT
    assert done.stderr.endswith(b"KeyboardInterrupt\n")
