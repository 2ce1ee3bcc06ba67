"""Machines other than the developer's: a Chinese Windows, and one that lacks what tests need."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.atc import write_files
from support.op_lists import entry, tensor, text_of


def in_gbk(folder, *arguments):
    """What a command writes to a pipe where the code page is GBK."""
    command = [sys.executable, "-m", "opwright", *arguments]
    environment = {**os.environ, "PYTHONIOENCODING": "gbk"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    return done.stdout


def test_people_get_the_code_page_and_programs_get_utf_8(tmp_path):
    faulty = [entry(inputs=[tensor(dtype="半精度🙂")])]
    (tmp_path / "算子.json").write_bytes(text_of(faulty, ensure_ascii=False))
    text = in_gbk(tmp_path, "check", "算子.json").decode("gbk")
    assert "--> 算子.json:1:" in text and r"半精度\U0001f642" in text
    [fault] = json.loads(in_gbk(tmp_path, "check", "算子.json", "--format=json"))["diagnostics"]
    assert fault["file"] == "算子.json" and "半精度🙂" in fault["message"]


def test_annotations_name_a_file_as_the_repository_does(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lists").mkdir()
    Path("lists/a.json").write_bytes(text_of([entry("Mystery")]))
    assert cli("check", "lists", "--format=github").out.startswith("::warning file=lists/a.json,")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere some tests cannot run")
@pytest.mark.parametrize(("ci", "totals"), [("", "3 skipped"), ("1", "1 failed, 1 skipped, 1 e")])
def test_a_skip_fails_in_ci(tmp_path, ci, totals):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    shutil.copytree(Path(__file__).with_name("support"), tmp_path / "support")
    (tmp_path / "test_skips.py").write_text(
        "import pytest\n"
        "def test_data(): pytest.skip('no data')\n"
        "@pytest.mark.skipif(True, reason='no program')\n"
        "def test_program(): pass\n"
        "@pytest.mark.may_skip\n"
        "def test_optional(): pytest.skip('not asked for')\n",
        "utf-8",
    )
    command = [sys.executable, "-m", "pytest", "-q", "-W", "ignore"]
    done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "CI": ci}, capture_output=True)
    assert totals in done.stdout.decode().splitlines()[-1]


def test_a_script_finds_its_files_in_a_chinese_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = 'cd "$(dirname "$0")"\natc --singleop=a.json --output=out --soc_version=Ascend310P3\n'
    write_files({"模型/build.sh": script, "模型/a.json": text_of([entry(), entry(name="b")])})
    assert "checked 2 ops" in cli("check", "模型/build.sh").out
