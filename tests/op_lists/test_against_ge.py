"""What GE refuses, we refuse with its code. What it accepts, we build alike or refuse for cause."""

import json
from pathlib import Path

import pytest

import opwright as ow
from support import descs

STRICTER = json.loads(Path(__file__).with_name("stricter_than_ge.json").read_text("utf-8"))
NOT_FATAL = {"E13006", "E18888"}


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


@pytest.fixture(scope="module")
def cases(shared):
    small = read_lines(shared / "cases/singleop.jsonl")
    real = read_lines(shared / "real/oplists.jsonl")
    return [(case["id"], case["text"].encode(), case["ge"]) for case in small] + [
        (case["file"], (shared / "real" / case["file"]).read_bytes(), case["ge"]) for case in real
    ]


def errors_of(text):
    try:
        ow.parse_op_list(text)
    except ow.OpListError as error:
        return error.diagnostics
    return []


def as_recorded(op):
    def tensor(name, desc):
        constant = op.constants.get(name) if op.inputs.get(name) == desc else None
        return {
            "name": name,
            **descs.as_recorded(desc),
            **({} if constant is None else {"const_hex": constant.tobytes().hex()}),
        }

    return {
        "file_name": op.file_name,
        "name": op.name,
        "type": op.op_type,
        "compile_flag": op.compile_flag,
        "inputs": [tensor(*item) for item in op.inputs.items()],
        "outputs": [tensor(*item) for item in op.outputs.items()],
        "attrs": op.attrs,
    }


def test_what_ge_refuses_is_refused_with_its_code(cases):
    refused = [(name, text, ge) for name, text, ge in cases if not ge["ok"]]
    assert len(refused) > 150
    for name, text, ge in refused:
        fatal = [code for code in ge["codes"] if code not in NOT_FATAL][-1]
        assert fatal in [error.ge_code for error in errors_of(text)], name
        assert fatal in [found.ge_code for found in ow.check(text).diagnostics], name


def test_what_ge_accepts_is_built_alike(cases):
    built = [(name, text, ge) for name, text, ge in cases if ge["ok"] and not errors_of(text)]
    assert len(built) > 300
    for name, text, ge in built:
        expected = [
            op | {"attrs": {key: attr["value"] for key, attr in op["attrs"].items()}}
            for op in ge["ops"]
        ]
        ours = [as_recorded(op) for op in ow.parse_op_list(text)]
        # Through JSON, so that 1, 1.0 and true differ, and so do 0.0 and -0.0.
        assert json.dumps(ours, sort_keys=True) == json.dumps(expected, sort_keys=True), name


def test_we_are_stricter_on_exactly_these_cases(cases):
    stricter = {}
    for name, text, ge in cases:
        if ge["ok"] and (errors := errors_of(text)):
            stricter.setdefault(errors[0].rule, []).append(name)
    assert stricter == STRICTER


def test_no_code_is_claimed_that_ge_would_not_give(cases):
    for name, text, ge in cases:
        if ge["ok"]:
            claimed = {found.ge_code for found in ow.check(text).diagnostics} - {None}
            assert claimed <= set(ge["codes"]), name


def test_every_diagnostic_has_a_place(cases):
    for name, text, _ in cases:
        for found in ow.check(text).diagnostics:
            assert 1 <= found.line <= text.count(b"\n") + 1, name
            assert found.column >= 1, name


def test_working_files_have_no_errors(shared):
    folder = shared / "real/oplists"
    files = [*folder.glob("samples__*"), *folder.glob("indexsdk-*")]
    assert len(files) > 30
    for file in files:
        report = ow.check(file)
        assert report.ok, str(report)


@pytest.mark.parametrize(("folder", "tool"), [("msopst", "msOpST"), ("msopgen", "msopgen")])
def test_a_file_for_another_tool_gets_one_message(shared, folder, tool):
    files = list((shared / "real" / folder).glob("*.json"))
    assert files
    for file in files:
        errors = [error for error in errors_of(file) if error.rule != "invalid-json"]
        if errors:
            assert [tool in error.message for error in errors] == [True], file.name
        else:
            assert errors_of(file), file.name
