"""Which config counts, and that no Python runs unasked."""

import json
import os
import shutil
from pathlib import Path

import pytest

import opwright as ow
from support.machine import symlink
from support.prototypes import entry, header, tensor, write

ROOT = Path(__file__).parents[1]
MARK = "\nopen(__file__ + '.ran', 'wb').close()\n"
DECLARATION = """
from opwright import TensorDesc, register_op

@register_op(op_type="Mine")
def mine(x: TensorDesc) -> TensorDesc:
    return x
"""


def op_list(path, op_type="Relu"):
    return write(Path(path), [entry(op_type, [tensor([2], "float")], [tensor([2], "float")])])


def config(folder, table):
    write(Path(folder, "pyproject.toml"), f"[tool.opwright]\n{table}\n")


def ran():
    return sorted(path.name.removesuffix(".ran") for path in Path().rglob("*.ran"))


@pytest.fixture(autouse=True)
def _repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir(".git")
    op_list("good.json")


@pytest.mark.parametrize("named", ["ops", "ops/mine.py"])
@pytest.mark.parametrize(
    "command",
    [
        "check good.json",
        "plan good.json",
        "show g.txt",
        "diff g.txt g.txt",
        "convert g.txt out.air",
        "ops Relu",
        "targets",
        "snapshot -o out.snapshot",
        "gen proto Relu",
    ],
)
def test_python_that_only_a_config_names_needs_the_flag(cli, command, named):
    write(Path("g.txt"), 'graph { name: "net" }')
    before = cli(*command.split()).status
    write(Path("ops/mine.py"), DECLARATION + MARK)
    config(".", f"ops = ['{named}']")
    status, out, err = cli(*command.split())
    assert (status, ran()) == (before, []) and "--allow-python" in out + err
    status, out, err = cli(*command.split(), "--allow-python")
    assert (status, ran()) == (before, ["mine.py"]) and "--allow-python" not in out + err


def test_data_files_load_beside_python_that_is_not_run(cli):
    write(Path("ops/mine.py"), DECLARATION + MARK)
    write(Path("ops/other.h"), header("Other"))
    config(".", "ops = 'ops'")
    report = json.loads(cli("check", op_list("other.json", "Other"), "--format=json").out)
    assert [found["rule"] for found in report["diagnostics"]] == ["python-not-run"]
    assert cli("check", "other.json", "--strict").status == 1 and ran() == []
    assert cli("check", "other.json", "--strict", "--ops", "ops").status == 0 and ran()


def test_a_config_cannot_allow_itself(cli):
    config(".", "allow-python = true")
    outcome = cli("check", "good.json")
    assert outcome.status == 2 and "on the command line" in outcome.err


def test_the_hook_allows_python_whatever_its_arguments():
    lines = (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8").splitlines()
    assert "--allow-python" in next(line for line in lines if "entry:" in line)


@pytest.mark.parametrize(
    "text",
    [
        "from opwright import register_op",
        "from opwright.custom_op import (\n  DTypes,\n  register_op as declare,\n)",
        "import opwright as ow\ndeclare = ow.register_op",
        "import opwright.custom_op\nopwright.custom_op.register_op",
        "from opwright.custom_op import *\nregister_op",
        "from ge.custom_op.proto import register_op",
        "from ge import custom_op as c\nc.register_op",
        "try:\n  from ge.custom_op import register_op\nexcept ImportError:\n  pass",
        "from opwright.lowering import lowers",
        "from opwright import lowering\nlowering.register",
        "\ufefffrom opwright import register_op\r\n",
    ],
)
def test_a_folder_runs_a_file_that_imports_a_decorator(text):
    write(Path("ops/mine.py"), text + MARK)
    assert ow.Registry().load("ops").ok and ran() == ["mine.py"]


@pytest.mark.parametrize(
    "text",
    [
        "# register_op",
        "'''\nfrom opwright import register_op\n'''",
        "import opwright as ow  # ow.register_op",
        "from opwright import *\nx = 'register_op'",
        "from torch.library import register_op",
        "from .ge.custom_op import register_op",
        "import atexit, opwright\natexit.register(print)",
        "print 'register_op'",
        "register_op = " + "-" * 100_000 + "1",
    ],
    ids=range(9),
)
def test_a_folder_runs_no_other_file(text):
    write(Path("ops/other.h"), header("Other"))
    write(Path("ops/script.py"), text + MARK)
    assert ow.Registry().load("ops").ok and ran() == []


def test_a_decorator_from_elsewhere_is_noted_and_a_syntax_error_reported():
    write(Path("ops/second_hand.py"), "from common import register_op\nregister_op('A')" + MARK)
    write(Path("ops/typo.py"), MARK + DECLARATION + "def (")
    report = ow.Registry().load("ops")
    assert "second_hand.py" in report.notes[0] and ran() == []
    assert [Path(found.file).name for found in report.diagnostics] == ["typo.py"]


@pytest.mark.parametrize("paths", [["."], ["a", "b"], ["b/x.json", "a/deep/x.json"]])
def test_each_file_gets_the_config_nearest_to_it(cli, paths):
    config(".", "strict = true")
    config("a", "strict = true\nops = ['mine.h']\nexclude = ['skipped.json']")
    config("b", "ignore = ['unknown-op']")
    write(Path("a/mine.h"), header("Mine"))
    write(Path("a/deep/pyproject.toml"), "[project]\nname = 'deep'")
    for path, op_type in (("a/deep/x", "Mine"), ("a/skipped", "Lost"), ("b/x", "Lost")):
        op_list(f"{path}.json", op_type)
    outcome = cli("check", *paths, "--format=json")
    assert (outcome.status, json.loads(outcome.out)["diagnostics"]) == (0, [])
    op_list("a/deep/x.json", "Lost")
    assert cli("check", *paths).status == 1


def test_the_config_of_the_working_folder_does_not_reach_other_paths(cli):
    config("here", "strict = true\nops = ['gone.h']")
    os.chdir("here")
    assert cli("check", op_list("../odd.json", "Lost")).status == 0
    assert cli("plan", "../good.json").status == 0


@pytest.mark.parametrize("make_mark", [Path.mkdir, Path.touch])
def test_the_search_stops_at_the_root_of_the_repository(cli, make_mark):
    config(".", "strict = true")
    path = op_list("clone/lists/odd.json", "Lost")
    assert cli("check", path).status == 1
    make_mark(Path("clone/.git"))
    assert cli("check", path).status == 0


def test_configs_must_agree_on_the_format(cli):
    for folder, form in (("a", "json"), ("b", "sarif")):
        config(folder, f"format = '{form}'")
        shutil.copy("good.json", folder)
    assert "--format" in cli("check", "a", "b").err
    assert cli("check", "a", "b", "--format=text").status == 0
    assert json.loads(cli("check", "good.json", "a").out)["op_count"] == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text("[tool.opwrigh", "utf-8"),
        lambda path: path.write_text("[tool.opwright]\nstrict = true", "utf-16"),
        lambda path: path.write_text("[tool]\nopwright = 1", "utf-8"),
        lambda path: path.write_text("a = " + "[" * 100_000, "utf-8"),
        lambda path: symlink(path, "gone"),
        Path.mkdir,
    ],
)
@pytest.mark.parametrize("command", ["check good.json", "ops Relu"])
def test_a_config_that_cannot_be_read_is_an_error(cli, make, command):
    make(Path("pyproject.toml"))
    outcome = cli(*command.split())
    assert outcome.status == 2 and "pyproject.toml" in outcome.err


def test_a_config_may_be_saved_as_windows_does(cli):
    Path("pyproject.toml").write_text(
        "[tool.opwright]\nformat='json'\n", "utf-8-sig", newline="\r\n"
    )
    assert json.loads(cli("check", "good.json").out)["ok"]
