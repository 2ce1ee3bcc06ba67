"""Op info and binary configs, each on its own."""

import pytest

import opwright as ow
from support.projects import BINARY, FILES, INI, found, save, write


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_of_file_can_be_named(tmp_path, kind):
    report = ow.check(write(tmp_path, kind) / FILES[kind][0])
    assert (report.diagnostics, report.op_count) == ([], 1)
    is_unpaired = any("no header or OpDef was read" in note for note in report.notes)
    assert is_unpaired == (kind in ("binary", "ini", "table"))


@pytest.mark.parametrize(
    ("kind", "change", "rule", "message", "line"),
    [
        ("ini", {"1.format=ND,ND": "1.format=ND"}, "unequal-columns", "`mask` of `Blend`", 9),
        ("ini", {"1.dtype=float16,": "1.dtype="}, "unequal-columns", "1 dtype, but `x` has 2", 8),
        ("ini", {"float16": "flaot16"}, "doubtful-op-info", "found `flaot16`", 4),
        ("ini", {"input1": "input2"}, "doubtful-op-info", "`input2`, but no `input1`", 6),
        ("ini", {"input1": "Input1"}, "doubtful-op-info", "in lower case", 6),
        ("ini", {"=mask": "=x"}, "repeated-declaration", "the input `x`", 6),
        ("ini", {"input1.format": "input0.format"}, "invalid-op-info", "is set twice", 9),
        ("ini", {"input0.paramType=required\n": ""}, "invalid-op-info", "`input0.paramType`", 2),
        ("ini", {"alpha,mode": "alpha,mode,k"}, "invalid-op-info", "`attr_k.type`", 14),
        ("ini", {"attr.list": "list"}, "invalid-op-info", "`section.key=value`", 14),
        ("ini", {"[Blend]\n": ""}, "invalid-op-info", "`[OpType]` before", 1),
        ("ini", {"[Blend]": "\ufeff[Blend]"}, "doubtful-op-info", "byte order mark", 1),
        ("ini", {"float16": "bfloat16"}, "dtype-not-on-chip", "ascend310", 4),
        ("ini", {"attr.list": "dynamicFormat.flag=yes\nattr.list"}, "doubtful-op-info", "yes", 14),
        ("ini", {"input1.name": "input9999.name"}, "limit-exceeded", "1,024", 1),
        ("table", {'"0.1"': "[]"}, "invalid-op-info", "a string in `defaultValue`", 28),
        ("binary", {"Blend_float32": "Blend_float16"}, "repeated-declaration", "one file", 43),
        ("binary", {'"index": 1': '"index": 0'}, "doubtful-op-info", "`mask` has the index 0", 16),
        ("binary", {'"ND"': '"DN"'}, "doubtful-op-info", "a format, found `DN`", 11),
        ("binary", {"op_type": "optype"}, "invalid-op-info", "`op_type`", 1),
        ("binary", {"null": "7"}, "invalid-op-info", "an object or null in `inputs`", 52),
        ("binary", {'"Blend",': '"Blend"'}, "invalid-json", "expected", 3),
    ],
)
def test_a_fault_is_told_once_with_its_place(tmp_path, kind, change, rule, message, line):
    [fault] = ow.check(write(tmp_path, kind, **{kind: change})).diagnostics
    assert (fault.rule, fault.line) == (rule, line)
    assert message in fault.message


def test_a_reader_goes_on_after_a_fault(tmp_path):
    changes = {"input0.name=x": "name=x", "1.format=ND,ND": "1.format=ND", "=str": "=text"}
    assert len(found(write(tmp_path, "ini", ini=changes))) == 4


@pytest.mark.parametrize(
    "content",
    [
        INI.replace("\n", "\r\n").encode(),
        INI.replace("\n", "\r").encode(),
        INI.replace(",", " , ").replace("\n", " \n\n").encode(),
        f"# 算子信息\n{INI}; a=b\n".encode("gbk"),
    ],
    ids=["crlf", "cr", "spaces", "comments in gbk"],
)
def test_an_ini_file_as_people_save_it(tmp_path, content):
    save(write(tmp_path, "header") / FILES["ini"][0], content.replace(b"=mask", b"=bias"))
    assert found(tmp_path) == [
        (
            "mismatched-ports",
            "`Blend` has the input `bias` in the op info, but `mask` in the header",
        )
    ]


@pytest.mark.parametrize(("name", "text"), [("a.ini", INI), ("a_binary.json", BINARY)])
def test_utf_16_is_named_as_the_cause(tmp_path, name, text):
    [(_, message)] = found(save(tmp_path / name, text.encode("utf-16")).parent)
    assert "UTF-" in message


def test_files_that_only_look_alike_are_left_alone(tmp_path):
    save(tmp_path / "keys.ini", "[Blend]\ndefault=0\n")
    save(tmp_path / "model_binary.json", '{"net": {"input0": {"name": "x", "dtype": 1}}}')
    save(tmp_path / "main.cpp", "int main() {}")
    assert ow.check(tmp_path).notes == ["found no op lists, graphs or models with an op to check"]


def test_canns_own_tables_have_no_error(shared):
    report = ow.check(shared / "real/toolkit")
    assert report.ok
    assert report.op_count > 2000
