"""A small check is quick because it imports little, and parses its call without argparse."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import opwright
from opwright._cli import commands
from opwright._cli.quick_parser import NotPlainError
from support.lowering import write_model

SLOW = {"argparse", "dataclasses", "enum", "json", "locale", "pathlib", "re", "shutil", "typing"}

FLAGS = [*commands.parser_of("check")._option_string_actions, "--framework", "--output", "--sco"]
texts = st.sampled_from(
    ["a.json", "b", "json", "4", "4", "n=1", "n=1", "-", "", "a b", "-1", "atc"]
)
flags = st.sampled_from(FLAGS)
pieces = st.one_of(
    st.tuples(texts),
    st.tuples(flags, texts),
    st.tuples(flags, texts).map(lambda pair: ["=".join(pair)]),
    st.tuples(flags | st.sampled_from(["--", "-j4"])),
)


def assert_twins_agree(arguments):
    assert vars(commands.parse_quickly(arguments)) == vars(commands.parse_fully("check", arguments))


@settings(max_examples=400)
@given(st.lists(pieces, max_size=4))
def test_the_quick_parser_gives_what_argparse_gives(pieces):
    try:
        assert_twins_agree([word for piece in pieces for word in piece])
    except NotPlainError:
        assume(False)


@pytest.mark.parametrize(
    "call",
    [
        "a.json --strict b.json -j 2 --format=json --ignore x --ignore y -",
        "net.onnx --soc Ascend310P3 --input_shape x:1,3 --dim n=4 --precision-mode force_fp16",
        "--strict atc --model=net.onnx --framework 5 --soc_version=Ascend310P3 --format json",
    ],
)
def test_usual_calls_are_parsed_quickly(call):
    assert_twins_agree(call.split())


@pytest.mark.parametrize("call", ["ops.json", "{model} --soc Ascend310P3"])
def test_a_small_check_leaves_slow_modules_alone(tmp_path, call):
    (tmp_path / "ops.json").write_text('[{"op": "NoOp"}]', "utf-8")
    (tmp_path / "pyproject.toml").write_text("[tool.opwright]\njobs = 1\n", "utf-8")
    model = write_model(tmp_path, "net (float[1, 2] x) => (y) { y = Relu(x) }")
    script = "import sys; from opwright._cli import main; assert not main(); print(*sys.modules)"
    # Without `site`, no other package can import anything first.
    command = [sys.executable, "-S", "-c", script, "check", *call.format(model=model.name).split()]
    environment = os.environ | {"PYTHONPATH": str(Path(opwright.__file__).parents[1])}
    loaded = subprocess.check_output(command, encoding="utf-8", cwd=tmp_path, env=environment)
    assert "opwright._checks" in loaded.split()
    assert not SLOW & {*loaded.split()}
