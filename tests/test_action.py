"""The GitHub Action takes its inputs as text, and installs only what it is pointed at."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
ACTION = runpy.run_path(str(ROOT / "tools/action.py"))


def test_no_input_is_spliced_into_a_script():
    steps = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"]
    scripts = [step["run"] for step in steps if "run" in step]
    assert scripts and not [script for script in scripts if "${{" in script]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a.json\n--soc Ascend310P3\n", ["a.json", "--soc", "Ascend310P3"]),
        ('--input_shape="x:1,3;y:1" \\\n"my ops"', ["--input_shape=x:1,3;y:1", "my ops"]),
        (r"lists\a.json #1 $HOME `id`;*", [r"lists\a.json", "#1", "$HOME", "`id`;*"]),
    ],
)
def test_arguments_stay_text(text, words):
    assert ACTION["split"](text) == words


def test_an_open_quote_is_named():
    with pytest.raises(SystemExit, match="`args` into words: No closing quotation"):
        ACTION["split"]("'a.json")


@pytest.mark.parametrize("wheel", ["opwright", "opwright==1", "absent.whl", "--pre", "ftp://a.whl"])
def test_only_a_wheel_is_installed(wheel):
    with pytest.raises(SystemExit, match=r"must be a \.whl file"):
        ACTION["wheel_url"](wheel)


def test_a_build_is_known_by_its_source(tmp_path):
    def key():
        command = [sys.executable, "-I", tmp_path / "tools/action.py", "describe"]
        return subprocess.check_output(command, env={**os.environ, "RUNNER_TEMP": "t"}).split()[-1]

    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    (tmp_path / "rust").mkdir()
    keys = []
    for content in b"old", b"new", b"old":
        (tmp_path / "rust/lib.rs").write_bytes(content)
        keys.append(key())
    assert keys[0] == keys[2] != keys[1]
