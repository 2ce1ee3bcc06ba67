"""`ow.explain`. What the command prints for logs is in `transcripts/logs.txt`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import opwright as ow
from support.atc import RELU, write_files

ROOT = Path(__file__).parents[2]
LOG = "ATC run failed\nE19010: No parser is registered for Op [relu, optype [ai.onnx::20::Relu]].\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_code_that_we_report_is_explained():
    sources = (path for path in ROOT.glob("rust/*/src/**/*.rs") if "codes" not in path.parts)
    codes = {
        code
        for path in sources
        for code in re.findall(r'"(E[\dA-Z]\d{4})"', path.read_text("utf-8"))
    }
    assert len(codes) > 50 and all(ow.explain(code).advice for code in codes)


def test_every_recorded_code_is_explained(shared):
    lines = (shared / "cases/atc/commands.jsonl").read_bytes().splitlines()
    codes = {code for line in lines for code in json.loads(line).get("all_codes") or ()}
    assert codes and all(ow.explain(code).meaning for code in codes)


def test_both_numberings_and_all_spellings_agree():
    assert ow.explain("e19010").meaning == ow.explain("E13010").meaning
    assert ow.explain(1343266818) == ow.explain("0x5010A002")
    assert ow.explain("shape-range").title == "shape-range (error)"


@pytest.mark.parametrize("subject", ["E13011", "E19011", "1343", "99999999999999999999"])
def test_an_unknown_code_or_status_has_no_neighbour(subject):
    with pytest.raises(KeyError, match="not one that Opwright knows") as caught:
        ow.explain(subject)
    assert set(re.findall(r"\d+", str(caught.value))) == {subject.lstrip("E")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_log_may_be_saved_in_any_way(encoding):
    text = "模型\n" + LOG.replace("E19010", "\x1b[31mE19010").replace("]].", "]].\x1b[0m")
    Path("out").write_text(text, encoding, newline="\r\n")
    found = ow.explain("out")
    assert (found.line, found.code, found.node) == (3, "E19010", "relu")
    assert found.message.endswith("Relu]].")


def test_a_long_line_is_one_line():
    write_files({"a.log": "x" * 100_000 + "\n" + LOG})
    assert ow.explain(Path("a.log")).line == 3


def test_a_log_comes_from_standard_input():
    command = [sys.executable, "-m", "opwright", "explain", "-"]
    done = subprocess.run(command, input=LOG, capture_output=True, encoding="utf-8")
    assert done.stdout.startswith("<stdin>:2: E19010")


@pytest.mark.parametrize(
    ("logged", "node"),
    [("relu", "relu"), ("PartitionedCall_relu_1", "relu"), ("prelu", None), ("relu2", None)],
)
def test_a_node_is_found_under_the_name_that_ge_gives_it(logged, node):
    write_files({"a.log": LOG.replace("[relu,", f"[{logged},"), "a.onnx": RELU})
    assert ow.explain("a.log", model="a.onnx").node == node
