import codecs
import json
import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from support.machine import symlink
from support.op_lists import attr, entry, rules_of, tensor, text_of

GOOD = text_of([entry()], indent=2)
BAD = GOOD.replace(b'"float16"', b'"fp16"')


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ops.json"


def fixed(path, text, **options):
    path.write_bytes(text)
    return ow.check(path, fix=True, **options), path.read_bytes()


def renamed(fields, **new_names):
    return {new_names.get(key, key): value for key, value in fields.items()}


def with_attr(*fields):
    return entry(attr=[attr("_a", *fields)])


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        (entry(inputs=[tensor(dtype="half")]), entry()),
        (entry(inputs=[tensor(dtype="DT_FLOAT16")]), entry()),
        (entry(inputs=[tensor(format="FORMAT_ND")]), entry()),
        (entry(inputs=[renamed(tensor(), shape="shpae", format="Format")]), entry()),
        (entry(inputs=[renamed(tensor(), type="dtype", shape="dims")]), entry()),
        (renamed(entry(), output_desc="ouput_desc"), entry()),
        (
            renamed(
                entry(inputs=[renamed(tensor(dtype="fp16"), type="tpye")]), input_desc="inputs"
            ),
            entry(),
        ),
        (with_attr("listInt", ["1"]), with_attr("list_int", [1])),
        (with_attr("str", "x"), with_attr("string", "x")),
        (with_attr("bool", "true"), with_attr("bool", True)),
        (with_attr("bool", 0), with_attr("bool", False)),
        (with_attr("data_type", "DT_BF16"), with_attr("data_type", "DT_BFLOAT16")),
        (
            entry(inputs=[tensor([], is_const=True, const_value=2)], outputs=[tensor([])]),
            entry(inputs=[tensor([], is_const=True, const_value=[2])], outputs=[tensor([])]),
        ),
    ],
)
def test_a_certain_slip_is_mended(path, bad, good):
    report, text = fixed(path, text_of([bad]))
    assert text == text_of([good])
    assert report.diagnostics == []


@pytest.mark.parametrize(
    "doubtful",
    [
        entry("relu"),
        entry(inputs=[tensor(dtype="float8")]),
        entry(inputs=[tensor(dtype="fp8")]),
        entry(inputs=[tensor(format="NCWH")]),
        entry(inputs=[tensor(shpae=[3])]),
        entry(inputs=[renamed(tensor(shap=[3]), shape="shpae")]),
        entry(inputs=[tensor(origin_type=[1])]),
        entry(inputs=[tensor(range=[[8, 8]])]),
        entry(attrs={"axis": 1}),
        {"op": "NoOp", "put_desc": []},
        with_attr("list_flot32", [1]),
        with_attr("int", "1 2"),
        with_attr("float", "inf"),
        with_attr("bool", 2),
        entry(inputs=[tensor([8], is_const=True, const_value=2)]),
    ],
)
def test_a_guess_is_left_to_the_user(path, doubtful):
    report, text = fixed(path, text_of([doubtful]))
    assert text == text_of([doubtful])
    assert report.diagnostics
    assert not any(found.edits for found in report.diagnostics)


def test_every_other_byte_stays_and_so_do_the_mode_and_a_link(cli, path, tmp_path):
    def as_saved(text):
        return codecs.BOM_UTF8 + text.replace(b"\n", b" \r\n").replace(b"  ", b"\t") + b"\r\n\r\n"

    path.write_bytes(as_saved(BAD))
    path.chmod(0o640)
    symlink(link := tmp_path / "link.json", path)
    status, out, _ = cli("check", "--fix", link)
    assert (status, out) == (0, f"note: {link}: fixed 2 faults\nchecked 1 op: no errors\n")
    assert path.read_bytes() == as_saved(GOOD)
    assert (stat.S_IMODE(path.stat().st_mode), link.is_symlink()) == (0o640, True)
    assert sorted(os.listdir(tmp_path)) == ["link.json", "ops.json"]

    written = path.stat()
    assert cli("check", "--fix", link).out == "checked 1 op: no errors\n"
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_trailing_commas_go_and_comments_stay(path):
    report, text = fixed(path, b'[{"op": "NoOp", "attr": [],}, // why\n {"op": "NoOp"},\n]')
    assert text == b'[{"op": "NoOp", "attr": []}, // why\n {"op": "NoOp"}\n]'
    assert [(found.line, found.column) for found in report.diagnostics] == [(1, 30)]


def test_what_remains_is_reported(cli, path):
    path.write_bytes(text_of([entry("Add", [tensor([2], "fp16"), tensor([3], "fp16")])]))
    status, out, _ = cli("check", path, "--fix", "--format", "json")
    assert status == 1
    assert [found["rule"] for found in json.loads(out)["diagnostics"]] == ["incompatible-inputs"]


def test_an_ignored_rule_is_not_fixed(path):
    report, text = fixed(path, BAD.replace(b'"ND"', b'"FORMAT_ND"'), ignore=["unsupported-dtype"])
    assert (text, rules_of(report)) == (BAD, [])


def test_a_read_only_list_is_refused_but_checked(cli, path):
    path.write_bytes(BAD)
    path.chmod(0o444)
    status, out, _ = cli("check", "--fix", path)
    assert (status, path.read_bytes()) == (2, BAD)
    assert "the file is read-only" in out
    assert "unsupported-dtype" in out
    with pytest.raises(OSError, match="read-only"):
        ow.check(path, fix=True)
    assert (cli("check", "--fix", "--force", path).status, path.read_bytes()) == (0, GOOD)
    assert cli("check", "--fix", path).status == 0


def test_a_file_for_another_tool_is_left_alone(cli, path):
    port = {"name": "x", "param_type": "required", "format": ["ND"], "type": "fp16"}
    path.write_bytes(text := text_of([{"op": "Mine", "input_desc": [port]}]))
    cli("check", "--fix", "--singleop", path)
    assert path.read_bytes() == text


def test_only_a_file_can_be_fixed(cli):
    with pytest.raises(ValueError, match="path"):
        ow.check(BAD, fix=True)
    status, out, err = cli("check", "--fix", "-")
    assert status == 2
    assert "cannot fix" in out + err


def test_a_folder_with_a_list_of_many_pieces(tmp_path):
    entries = [entry(name=f"op{number}") for number in range(4000)]
    good = text_of(entries, indent=1)
    (tmp_path / "long.json").write_bytes(good.replace(b'"float16"', b'"half"'))
    (tmp_path / "short.json").write_bytes(BAD)
    assert ow.check(tmp_path, fix=True).diagnostics == []
    assert [(tmp_path / name).read_bytes() for name in ("long.json", "short.json")] == [good, GOOD]


def test_every_format_gives_the_same_edit(cli, path):
    text = '[{"name": "a",\r\n "算": 0, "Op": "NoOp"}]'.encode()
    path.write_bytes(text)
    start = text.index(b'"Op"')
    assert [found.edits for found in ow.check(path).diagnostics if found.edits] == [
        [(start, start + 4, '"op"')]
    ]
    assert "`opwright check --fix` mends 1 fault\n" in cli("check", path).out

    [edit] = json.loads(cli("check", path, "--format", "json").out)["diagnostics"][-1]["edits"]
    assert edit == {
        "start": start,
        "end": start + 4,
        "text": '"op"',
        "line": 2,
        "column": 10,
        "end_line": 2,
        "end_column": 14,
    }
    result = json.loads(cli("check", path, "--format", "sarif").out)["runs"][0]["results"][-1]
    [change] = result["fixes"][0]["artifactChanges"]
    region = {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 14}
    assert change["replacements"] == [
        {
            "deletedRegion": region | {"byteOffset": start, "byteLength": 4},
            "insertedContent": {"text": '"op"'},
        }
    ]
    assert path.read_bytes() == text


KEYS = "op Op input_desc inputs attr atr type tpye dtype shape dims name value is_const const_value"
VALUES = st.recursive(
    st.sampled_from(["fp16", "1", "true", "Relu", "listInt", "data_type", "bool", "NZ", 1, True]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=25,
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS.split()), VALUES), max_size=3), st.booleans())
def test_a_fixed_list_is_json_with_nothing_left_to_fix(tmp_path_factory, entries, has_commas):
    path = tmp_path_factory.getbasetemp() / "random.json"
    text = text_of([entry(), *entries])
    report, once = fixed(path, text.replace(b'"}', b'",}') if has_commas else text)
    assert len(json.loads(once)) == len(entries) + 1
    assert not any(found.edits for found in report.diagnostics)
    assert fixed(path, once)[1] == once
