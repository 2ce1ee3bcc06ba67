"""Whatever goes wrong, the exception derives from `ow.Error`."""

from pathlib import Path

import pytest

import opwright as ow
from opwright import codegen

EXAMPLES = Path(__file__).parents[1] / "examples"
DESC = ow.TensorDesc([2])
# What Python makes of an argument that is not UTF-8.
HALF = "\udcff"

TAKERS_OF_PATHS = {
    "check": ow.check,
    "parse_op_list": ow.parse_op_list,
    "load": ow.load,
    "lower": ow.lower,
    "save": lambda path: ow.lower(EXAMPLES / "models/features.mindir").save(path),
    "registry": lambda path: ow.Registry().load(path),
    "toolkit": lambda path: ow.Target("Ascend310", path),
    "write": lambda path: codegen.schema().write(path),
    "templates": lambda path: codegen.schema(templates=path),
    "op_yaml": codegen.api,
}


@pytest.mark.parametrize(
    "path", ["a\0.onnx", "\ud800.onnx", pytest.param("x" * 5000, id="long"), 3, ""]
)
@pytest.mark.parametrize("taker", TAKERS_OF_PATHS)
def test_a_path_that_cannot_be_one(taker, path):
    with pytest.raises(ow.Error):
        TAKERS_OF_PATHS[taker](path)


@pytest.mark.parametrize(
    ("call", "built_in"),
    [
        (lambda: ow.DataType(99), ValueError),
        (lambda: ow.Format(999), ValueError),
        (lambda: ow.TensorDesc([1], sub_format=2**70), ValueError),
        (lambda: ow.Tensor.from_bytes([1], b""), TypeError),
        (lambda: ow.infer(HALF, [DESC]), ValueError),
        (lambda: ow.register_op(op_type=HALF), ValueError),
        (lambda: ow.check([], ignore=[HALF]), KeyError),
        (lambda: ow.check([], ignore=3), TypeError),
        (lambda: ow.lower(EXAMPLES / "models/classifier.onnx", out_nodes=HALF), ValueError),
    ],
)
def test_a_wrong_value(call, built_in):
    with pytest.raises(built_in) as raised:
        call()
    assert isinstance(raised.value, ow.Error)


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain", HALF],
        ["ops", HALF],
        ["gen", "proto", HALF],
        ["check", EXAMPLES / "models/classifier.onnx", f"--input_shape={HALF}:1"],
    ],
)
def test_an_argument_that_is_not_utf_8(cli, arguments):
    outcome = cli(*arguments)
    assert outcome.status in (1, 2) and "error" in outcome.out + outcome.err


@pytest.mark.parametrize("taker", [ow.check, ow.parse_op_list])
def test_json_in_a_string_is_no_path(taker):
    with pytest.raises(ow.Error, match="give JSON as bytes"):
        taker('[{"op": "NoOp"}]')


def test_a_path_after_two_dashes_is_no_flag(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("-a.json").write_bytes((EXAMPLES / "ops.json").read_bytes())
    assert cli("check", "--strict", "--", "-a.json").out == "checked 3 ops: no errors\n"
