"""What kind a file is, and what a folder search takes or says that it passed over."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import opwright as ow
from support.machine import files_in, symlink
from support.prototypes import entry, header, msopgen, tensor, write

EXAMPLES = Path(__file__).parents[1] / "examples"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
GOOD = [entry("Relu", [tensor([2])], [tensor([2])])]
BAD = [entry("Relu", [tensor([2], "fp16")], [tensor([2])])]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("good.json"), GOOD)


def checked(cli, *arguments):
    outcome = cli("check", *arguments, "--format", "json")
    return outcome.status, json.loads(outcome.out)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.json", "", "empty"),
        ("a.JSON", "\ufeff \r\n", "empty"),
        ("a.json", '[{"op": "Ad', "truncated"),
        ("a.json", '[{"input_desc": [{"const_value": [1, 2', "truncated"),
        ("a.json", POINTER, "Git LFS"),
        ("a.h", POINTER, "Git LFS"),
        ("a.json", None, "dangling"),
        ("a.onnx", None, "dangling"),
        ("a.air", None, "dangling"),
        ("add_op.yml", "add: {}", ".yml"),
        ("a.yaml", "add:\n args:\n  x: {dtype: tensor}\n returns: {}", "op_def/yaml"),
        ("a.json", json.dumps([{"case_name": "a", **GOOD[0]}]), "msOpST"),
    ],
)
def test_what_looks_like_ours_and_is_passed_over_is_noted(cli, name, content, reason):
    path = Path("deep", name)
    if content is None:
        path.parent.mkdir()
        symlink(path, "gone")
    else:
        write(path, content)
    status, report = checked(cli, ".")
    (note,) = report["notes"]
    assert (status, report["op_count"]) == (0, 1) and reason in note and str(path) in note
    assert ow.check(".").notes == [note]
    assert "notes" not in checked(cli, ".", "--exclude", "deep")[1]


def test_unrelated_files_make_no_note():
    for name, content in {"mkdocs.yml": "nav: []", "a.json": '{"a": [', "a.txt": ""}.items():
        write(Path(name), content)
    write(Path("kernel_meta/add.json"), {"op_list": [{"input_desc": [tensor([2])]}]})
    symlink(Path("a.png"), "gone")
    symlink(Path("loop"), ".")
    report = ow.check(".")
    assert report.ok and report.notes == []


def test_a_link_to_a_folder_elsewhere_is_noted_and_searched_if_named():
    write(Path("there/bad.json"), BAD)
    write(Path("here/good.json"), GOOD)
    symlink(Path("here/link"), "../there")
    assert ow.check("here").ok and "link" in ow.check("here").notes[0]
    assert not ow.check("here/link").ok


@pytest.mark.parametrize("part", ["", "op_def", "op_def/yaml"])
def test_a_yml_file_in_a_tree_is_noted(part):
    write(shutil.copytree(EXAMPLES / "op_yaml", Path("tree")) / "op_def/yaml/mine.yml", "a: 1")
    report = ow.check(Path("tree", part))
    assert report.op_count and any("mine.yml" in note for note in report.notes)


@pytest.mark.parametrize("top", [".", "./", "..", "absolute"])
def test_what_git_ignores_is_noted_and_read_if_named(top):
    write(Path(".gitignore"), "\ufeffbuild/\r\n*.out.json\r\n!build/bad.json\r\n")
    write(Path("sub/.gitignore"), "!kept.out.json\n")
    write(Path("sub/kept.out.json"), GOOD)
    for name in ("build/bad.json", "sub/bad.out.json"):
        write(Path(name), BAD)
    if top == "..":
        os.chdir("sub")
    top = os.getcwd() if top == "absolute" else top
    report = ow.check(top)
    (note,) = report.notes
    assert (report.ok, report.op_count) == (True, 2)
    assert all(word in note for word in (".gitignore", "bad.json", "bad.out.json"))
    assert not any(ow.check(Path(top, name)).ok for name in ("build", "sub/bad.out.json"))


def test_a_gitignore_above_counts_up_to_the_root_of_the_repository():
    write(Path(".gitignore"), "/lists/deep/old/\nout/\nout/*\n")
    for name in ("lists/deep/old/bad.json", "out/lists/bad.json"):
        write(Path(name), BAD)
    assert not ow.check("lists/deep").ok
    os.mkdir(".git")
    assert ow.check("lists/deep").ok and ".gitignore" in ow.check("lists/deep").notes[-1]
    assert not any(ow.check(named).ok for named in ("lists/deep/old", "out", "out/lists"))
    os.mkdir("lists/.git")
    assert not ow.check("lists/deep").ok


def test_loading_a_folder_leaves_out_what_git_ignores():
    write(Path("ops/.gitignore"), "build")
    write(Path("ops/mine.h"), header("Mine"))
    write(Path("ops/build/stale.h"), header("Stale"))
    write(Path("ops/build/stale.py"), "from opwright import register_op\nraise SystemError")
    write(Path("ops/build/setup.py"), "print()")
    write(Path("ops/build/empty.h"), "")
    registry = ow.Registry()
    report = registry.load("ops")
    (note,) = report.notes
    assert report.ok and "Mine" in registry and "Stale" not in registry
    assert "2 files" in note and "stale.h" in note and "stale.py" in note


@pytest.mark.parametrize("path", ["nothing", "none.json", "plain.h"])
def test_finding_nothing_fails_under_strict(cli, path):
    os.mkdir("nothing")
    write(Path("none.json"), "[]")
    write(Path("plain.h"), "int x;")
    assert [cli("check", path, *flags).status for flags in ([], ["--strict"])] == [0, 1]
    assert "found no op lists" in ow.check(path).notes[0]
    assert cli("check", path, "good.json", "--strict").status == 0


def test_a_hook_that_is_given_only_unrelated_files_passes(cli):
    write(Path("package.json"), {"name": "x"})
    assert cli("check", "package.json", "--skip-unrelated", "--strict").status == 0


@pytest.mark.parametrize("length", [10_000, 500_000])
@pytest.mark.parametrize("sort_keys", [True, False])
def test_an_op_list_is_found_behind_a_long_constant(length, sort_keys):
    constant = {"is_const": True, "const_value": [1.5] * length, **tensor([length], "float")}
    op = {"input_desc": [constant], "output_desc": [tensor([length], "fp32")], "op": "Relu"}
    write(Path("long/ops.json"), json.dumps([op], sort_keys=sort_keys))
    report = ow.check("long")
    assert not report.ok and report == ow.check(Path("long/ops.json"))


@pytest.mark.parametrize("indent", [None, 1])
def test_an_op_list_that_lost_any_one_mark_is_still_found(indent):
    text = json.dumps([{"compile_flag": 0}, *GOOD], indent=indent)
    for at in (at for at, mark in enumerate(text) if mark in '[]{}",:'):
        write(Path("broken/ops.json"), text[:at] + text[at + 1 :])
        assert not ow.check("broken").ok, text[:at]


@pytest.mark.parametrize("keys", [{}, {"param_type": "required"}, {"origin_format": "ND"}])
def test_an_op_list_with_no_shapes_does_not_pass_for_msopgen(keys):
    x, y = ({"name": name, "type": "float16", "format": "ND", **keys} for name in "xy")
    write(Path("lost/ops.json"), [entry("Relu", [x], [y])])
    for path in ("lost", "lost/ops.json"):
        report = ow.check(path)
        assert not report.ok and "`shape`" in report.diagnostics[0].message
    with pytest.raises(ValueError, match="no file that declares an op"):
        ow.Registry().load("lost")


@pytest.mark.parametrize("flag", ["--singleop", "--model"])
def test_check_reads_every_repeated_input(cli, flag):
    write(Path("bad.json"), BAD)
    status, report = checked(cli, f"{flag}=bad.json", flag, "good.json")
    assert (status, report["op_count"]) == (1, 2)


@pytest.mark.parametrize(
    "command",
    [
        "plan --singleop one --singleop good.json",
        "plan good.json --singleop one",
        "show --model one --model two",
        "convert --model one --model two -o out.air",
    ],
)
def test_other_commands_refuse_a_second_input(cli, command):
    outcome = cli(*command.split())
    assert outcome.status == 2 and "expected one" in outcome.err


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((name, "check {}") for name in ("a.json", "a.h", "a.air", "a.om", "a", "a.txt")),
        *((name, f"{run} {{}}") for name in ("a.onnx", "a.mindir") for run in ("check", "show")),
        *((f"deep/{name}", "check deep") for name in ("a.onnx", "a.mindir", "a.air", "a.om")),
        *((name, "show {}") for name in ("a.air", "a.om", "a.txt")),
        ("a.json", "check --singleop {}"),
        ("a.json", "plan {}"),
        *((name, "ops --ops {}") for name in ("a.json", "a.h", "a.py", "a.snapshot")),
        *((f"ops/{name}", "ops --ops ops") for name in ("a.json", "a.h", "a.py", "a.snapshot")),
        ("a.snapshot", "ops --toolkit {}"),
        ("cann/opp/built-in/op_proto/inc/a.h", "ops --toolkit cann"),
        (
            "cann/opp/built-in/op_impl/ai_core/tbe/config/ascend310p/aic-ascend310p-ops-info.json",
            "check good.json --toolkit cann --soc Ascend310P3",
        ),
        ("tree/op_def/yaml/a_op.yaml", "check tree"),
        ("pyproject.toml", "check good.json"),
    ],
)
def test_every_reader_names_a_git_lfs_pointer(cli, name, command):
    write(Path(name), POINTER)
    _, out, err = cli(*command.format(name).split())
    assert "Git LFS pointer" in out + err and "E100" not in out + err


SCRIPTS = [
    ("run.sh", "for i in 1 2; do true; done", "shell script"),
    ("run", "#!/bin/bash\n[ -f a ] && ls", "shell script"),
    ("run.txt", "# convert\natc --model=a.onnx \\\n --framework=5", "shell script"),
]
FOREIGN = [
    ("atc.log", "anything", "log"),
    ("out.txt", "ATC start working now, please wait for a moment.", "log"),
    ("plog", "[ERROR] GE(1,atc.bin):2024-01-01-10:00:00.1 [a.cc:1] failed", "log"),
    ("add.cpp", "int main() {}", "C++"),
    ("add.inc", "/* licence */\n#include <vector>", "C++"),
    ("ge.json", '{"attr": [], "graph": [{"op": [{"input_desc": []}]}]}', "model written as JSON"),
    ("onnx.json", '{"irVersion": "8", "graph": {}}', "model written as JSON"),
    ("README", "Hello", "plain text"),
]
AIPP = [
    ("aipp.cfg", "# colours\naipp_op {\n aipp_mode: static\n}", "AIPP"),
    ("aipp.json", "aipp_op{ aipp_mode: static }", "AIPP"),
]


@pytest.mark.parametrize(("name", "content", "kind"), FOREIGN)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_foreign_file_is_told_what_it_seems_to_be(cli, name, content, kind, encoding):
    Path(name).write_text(content, encoding, newline="\r\n")
    status, report = checked(cli, name, "good.json")
    (fault,) = report["diagnostics"]
    assert (status, report["op_count"], fault["ge_code"]) == (2, 1, None)
    assert kind in fault["message"]


@pytest.mark.parametrize("command", ["check --singleop", "plan", "show"])
@pytest.mark.parametrize(("name", "content", "kind"), FOREIGN[:-1] + AIPP + SCRIPTS)
def test_every_command_tells_a_foreign_file(cli, command, name, content, kind):
    status, out, err = cli(*command.split(), write(Path(name), content))
    assert status == 2 and kind in out + err


def test_foreign_text_with_no_name_is_told_too():
    script = b"#!/bin/sh\natc --singleop=ops.json\n"
    with pytest.raises(ValueError, match="shell script"):
        ow.check(script)
    command = [sys.executable, "-m", "opwright", "check", "-"]
    assert b"shell script" in subprocess.run(command, input=script, capture_output=True).stdout


@pytest.mark.parametrize("name", ["ops.txt", "ops.log", "ops.cfg", "ops"])
def test_an_op_list_is_one_under_any_name(name):
    assert ow.check(write(Path(name), GOOD)).op_count == 1


def test_loading_a_folder_notes_what_it_passed_over(cli):
    write(Path("ops/mine.h"), header("Mine"))
    write(Path("ops/other.json"), [msopgen("Other")])
    write(Path("ops/lost.json"), POINTER)
    (note,) = checked(cli, "good.json", "--ops", "ops")[1]["notes"]
    assert "lost.json" in note and ow.Registry().load("ops").notes == [note]


def test_real_files_are_never_taken_for_another_kind(shared):
    for path in files_in(shared / "real/aipp"):
        assert ow.check(path).op_count == 1, path.name
    lists = shared / "real/oplists"
    assert ow.check(lists).op_count == sum(ow.check(path).op_count for path in files_in(lists))


@pytest.mark.parametrize("code", ["E10099", "e1002", "W10027", "E100270"])
def test_explain_suggests_no_neighbouring_code(cli, code):
    outcome = cli("explain", code)
    assert outcome.status == 2 and "did you mean" not in outcome.err
