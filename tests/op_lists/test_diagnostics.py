import json
import pickle

import pytest

import opwright as ow
from support.op_lists import PLACEHOLDER, attr, entry, rules_of, tensor, text_of


def only(entries):
    (diagnostic,) = ow.check(entries).diagnostics
    return diagnostic


def test_a_diagnostic_says_where_what_and_how_to_mend(tmp_path):
    path = tmp_path / "ops.json"
    path.write_bytes(text_of([entry(), entry(inputs=[tensor(dtype="fp16")])], indent=2))
    found = only(path)
    line = path.read_text("utf-8").splitlines()[found.line - 1]
    assert line[found.column - 1 :] == '"fp16"'
    assert (found.rule, found.severity, found.ge_code) == ("unsupported-dtype", "error", "E10027")
    assert (found.file, found.index, found.node) == (str(path), 1, None)
    assert found.pointer == "/1/input_desc/0/type"
    assert found.help == "atc rejects fp16 although its manual lists it: write float16"


def test_columns_count_characters():
    text = '[{"attr": [{"name": "算子", "type": "int", "value": 0}], "op": 1}]'
    assert only(text.encode()).column == text.index("1") + 1


def test_every_fault_is_reported_in_the_order_of_the_file():
    broken = entry(
        inputs=[tensor([-1], "half")],
        outputs=[tensor(format="nz")],
        attr=[attr("", "int", 1.5)],
    )
    report = ow.check([broken, entry(), entry("Add")])
    assert [(found.index, found.rule) for found in report.diagnostics] == [
        (0, "shape-range"),
        (0, "unsupported-dtype"),
        (0, "unsupported-format"),
        (0, "empty-attr-name"),
        (0, "lossy-number"),
        (2, "too-few-tensors"),
    ]
    assert (report.ok, report.op_count) == (False, 3)


@pytest.mark.parametrize(
    ("bad", "rule"),
    [
        (tensor(dtype="bf16"), "unsupported-dtype"),
        (tensor([1e30]), "lossy-number"),
        (tensor([-7.5, 3]), "lossy-number"),
        (tensor(["8"]), "wrong-json-type"),
        ({"format": "ND", "type": "float16"}, "missing-key"),
        (tensor([2], "int8", is_const=True, const_value=[1, 300]), "lossy-number"),
        (tensor([8], is_const=True, const_value=[1]), "constant-size"),
        (None, "wrong-json-type"),
    ],
)
def test_a_broken_tensor_makes_no_further_noise(bad, rule):
    found = rules_of(ow.check([entry("Add", [bad, tensor([3], "int32")])]))
    assert [name for name in found if name != "shape-range"] == [rule]


@pytest.mark.parametrize(
    ("change", "help"),
    [
        ({"inputs": [tensor(const_calue=[1])]}, "did you mean `const_value`?"),
        ({"inputs": [tensor(ori_shape=[8])]}, "did you mean `origin_shape`?"),
        ({"inputs": [tensor(dtype="DT_FLOAT16")]}, "write float16"),
        ({"inputs": [tensor(dtype="flaot16")]}, "did you mean `float16`?"),
        ({"inputs": [tensor(format="FORMAT_NCHW")]}, "write NCHW"),
        ({"name": "conv/1"}, "use only ASCII letters, digits, `.`, `_` and `-`"),
        ({"op_type": "relu"}, "did you mean `Relu`?"),
        ({"attr": [attr("_a", "str", "x")]}, "did you mean `string`?"),
        ({"attr": [attr("_a", "int", "1")]}, "remove the quotes"),
        ({"attr": [attr("_a", "data_type", "DT_BF16")]}, "write DT_BFLOAT16"),
    ],
)
def test_a_slip_gets_its_fix(change, help):
    assert only([entry(**change)]).help == help


@pytest.mark.parametrize(
    "quiet",
    [
        entry(inputs=[tensor(param_type="required")], attr=[attr("_private", "int", 1)]),
        entry("Add", [tensor([]), tensor([1])], [tensor([1])]),
        entry("Sub", [tensor(name="a"), tensor(name="b")]),
        entry(inputs=[tensor([8.0])], compile_flag=0),
        entry("MatMul", [tensor([2, 2]), tensor([2, 2]), PLACEHOLDER], [tensor([2, 2])]),
        entry("MatMul", [tensor([1, 2, 16, 16], format="FRACTAL_NZ")] * 2, [tensor([5, 5])]),
    ],
)
def test_working_habits_stay_quiet(quiet):
    assert ow.check([quiet]).diagnostics == []


def test_a_conflict_points_at_both_sides():
    text = str(ow.check(text_of([entry("Add", [tensor([8, 16]), tensor([8, 32])])], indent=1)))
    assert "`x1` is float16[8, 16]" in text
    assert "`x2` is float16[8, 32]" in text


def test_a_given_file_name_may_clash_with_a_made_up_one():
    found = only([{"op": "NoOp", "name": "1_NoOp"}, {"compile_flag": 1}, {"op": "NoOp"}])
    assert (found.rule, found.pointer) == ("duplicate-file-name", "/2/op")


def test_floods_are_summed_up_in_text_only():
    report = ow.check([entry(inputs=[tensor(dtype="fp16")]), entry("Mystery")] * 3000)
    text = str(report)
    assert text.count("unknown op type") == 1
    assert "the same in 2,995 more places" in text
    assert text.count("\n") < 80
    assert len(json.loads(report.to_json())["diagnostics"]) == 6000


def test_a_long_line_is_clipped_around_the_fault():
    text = str(ow.check(text_of([entry()] * 500 + [entry(inputs=[tensor(dtype="fp16")])])))
    assert '"fp16"' in text
    assert max(map(len, text.splitlines())) < 160


def test_names_cannot_steer_a_terminal():
    text = str(ow.check('[{"op": "a\\u001b[2J\u202e\x9b算"}]'.encode()))
    assert "算" in text
    assert not set(text) & set("\x1b\u202e\x9b")


def test_rules_can_be_ignored():
    assert ow.check([entry("Mystery")], ignore=["unknown-op"]).diagnostics == []
    with pytest.raises(ow.Error, match="did you mean `unknown-op`"):
        ow.check([], ignore=["unknown-ops"])


def test_reports_pickle():
    report = ow.check([entry("Add"), entry("Mystery")])
    copy = pickle.loads(pickle.dumps(report))
    assert (copy, str(copy)) == (report, str(report))
    assert pickle.loads(pickle.dumps(report.diagnostics)) == report.diagnostics
    assert repr(report) == "<Report: 2 ops, 1 error, 1 warning>"


def test_a_fault_against_a_users_prototype_points_at_both_files(cli, tmp_path):
    header, path = tmp_path / "mine.h", tmp_path / "ops.json"
    header.write_text("\nREG_OP(Mine).REQUIRED_ATTR(axis, Int).OP_END_FACTORY_REG(Mine)", "utf-8")
    path.write_bytes(b'[{"op": "Mine"}]')

    def output(form):
        return cli("check", path, "--ops", header, "--format", form).out

    words = "`Mine` is declared here"
    assert f"{header}:2: {words}" in output("text")
    assert f"{header}:2: {words}" in output("github")
    [found] = json.loads(output("json"))["diagnostics"]
    assert found["related"] == [{"message": words, "file": str(header), "line": 2, "column": 1}]
    [other] = json.loads(output("sarif"))["runs"][0]["results"][0]["relatedLocations"]
    assert other["physicalLocation"]["artifactLocation"]["uri"] == header.as_uri()
