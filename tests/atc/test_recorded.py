"""Against what atc's real front end answered, and against the facts read from its source."""

import json
import shutil
from pathlib import Path

import pytest

import opwright as ow
from opwright._core import atc
from support.atc import REQUIRED, write_files

PINNED = json.loads(Path(__file__).with_name("recorded_differences.json").read_text("utf-8"))


def records(path):
    return map(json.loads, path.read_bytes().splitlines())


def errors(words, **options):
    return [it for it in ow.check_command(words, **options).diagnostics if it.severity == "error"]


def test_recorded_commands(shared, cli, tmp_path, monkeypatch):
    missed, stricter = [], []
    for case in records(shared / "cases/atc/commands.jsonl"):
        (folder := tmp_path / case["id"]).mkdir()
        monkeypatch.chdir(folder)
        write_files(case["files"])
        status, out, err = cli("check", "--format=json", "atc", *case["args"])
        assert status in (0, 1), (case["id"], err)
        codes = [
            it["ge_code"] for it in json.loads(out)["diagnostics"] if it["severity"] == "error"
        ]
        assert bool(codes) == bool(status)
        if case["accepted"]:
            stricter += [case["id"]] * bool(codes)
        elif not codes or (case["code"] and case["code"] not in codes):
            missed.append(case["id"])
    assert missed == list(PINNED["refused without atc's code"])
    assert stricter == list(PINNED["accepted, but must fail later"])


def test_every_flag_takes_its_values_and_no_others(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    facts = list(records(shared / "facts/atc_flags.jsonl"))
    assert sorted(atc.flag_names()) == sorted(fact["name"] for fact in facts)
    for fact in facts:
        name, since = fact["name"], fact["since"]

        def refusals(value, name=name, **options):
            found = errors([*REQUIRED, f"--{name}={value}"], **options)
            return [it.ge_code for it in found if it.rule in ("flag-value", "command-syntax")]

        is_unknown = None in refusals("1", cann="8.5")
        assert is_unknown == bool(since), name
        if fact["values"] and fact["errors"]:
            assert not [value for value in fact["values"] if refusals(value)], name
            assert refusals("nonsense") == [fact["errors"][0]["code"]], name
            assert (not refusals("")) == fact["empty_ok"], name


@pytest.mark.parametrize("name", ["both-precision-flags", "missing-soc", "unset-dynamic-dim"])
def test_public_reports(name, shared, cli, tmp_path, monkeypatch):
    shutil.copytree(shared / "cases/field" / name, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    write_files({"net.onnx": Path("net.onnxtxt").read_text("utf-8")})
    case = json.loads(Path("case.json").read_text("utf-8"))
    status, out, _ = cli("check", *case["args"], "--format=json")
    (found,) = json.loads(out)["diagnostics"]
    assert (status, found["severity"]) == (1, "error")
    assert all(word in found["message"] for word in case["mentions"])
