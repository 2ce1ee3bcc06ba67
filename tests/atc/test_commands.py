"""What a transcript cannot show: the Python function, odd bytes, paths and limits."""

import json
import os
import sys
from pathlib import Path

import pytest

import opwright as ow
from support.atc import RELU, REQUIRED, write_files
from support.machine import symlink

MIXED = "--precision_mode=allow_mix_precision"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files({"model.onnx": RELU})


def found(*flags, **options):
    report = ow.check_command([*REQUIRED, *flags], **options)
    return [(it.rule, it.ge_code) for it in report.diagnostics]


def test_a_command_is_text_or_words_with_or_without_its_first():
    text = "atc --model=model.onnx --framework=5 \\\n --output out --soc_version='Ascend310P3'"
    for command in (text, text.removeprefix("atc"), ["/usr/bin/atc", *REQUIRED], REQUIRED):
        report = ow.check_command(command)
        assert (report.diagnostics, report.op_count) == ([], 3)
    (fault,) = ow.check_command(f"{text} --input_shape='x:1,3,8,8;'").diagnostics
    assert (fault.file, fault.ge_code) == ("<command line>", "E10002")
    assert ow.check_command(f"{text} --log=warn", ignore=["flag-value"]).ok


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("atc --input_shape=x:1;y:2", "outside quotes"),
        ("atc --log='x", "quot"),
        (3, "words"),
        ([3], "words"),
    ],
)
def test_what_is_no_command(command, cause):
    with pytest.raises(ow.Error, match=cause):
        ow.check_command(command)


def test_a_folder_called_atc_is_still_a_path(cli):
    write_files({"atc/net.onnx": RELU})
    assert "checked 3 ops" in cli("check", "atc", "--soc_version=Ascend310P3").out
    assert "E10007" in cli("check", "atc", "--model=model.onnx").out


def test_the_release_is_the_toolkits_unless_it_is_chosen(shared, cli):
    line = ["atc", *REQUIRED, "--jit_compile=1", "--toolkit", shared / "real/toolkit"]
    assert "in CANN 8.1, atc has no flag" in cli("check", *line).out
    assert cli("check", *line, "--cann=9.2").status == 0
    Path("pyproject.toml").write_text('[tool.opwright]\ncann = "9.0"', "utf-8")
    assert "in CANN 9.0, atc has no flag" in cli("check", *line).out


def test_the_chip_and_the_precision_mode_reach_the_kernel_check(shared, cli):
    write_files({"model.onnx": RELU.replace("float", "double")})
    common = ["check", "--toolkit", shared / "real/toolkit", "--format=json"]
    for mode in ("force_fp16", "must_keep_origin_dtype"):
        flags = ["--soc_version=Ascend310P3", f"--precision_mode={mode}"]
        plain = json.loads(cli(*common, "model.onnx", *flags).out)
        whole = json.loads(cli(*common, "atc", *REQUIRED[:3], *flags).out)
        assert whole["diagnostics"] == plain["diagnostics"] != []


@pytest.mark.skipif(sys.platform != "linux", reason="atc runs only on Linux")
def test_the_rule_for_paths_holds_for_the_resolved_path():
    write_files({"v1+2/model.onnx": RELU, "file": ""})
    symlink("link.onnx", "v1+2/model.onnx")
    assert found("--model=link.onnx")[1:] == [("flag-path", "E10001")]
    assert found("--output=file/net")[1:] == [("flag-path", "E10001")]
    os.chdir("v1+2")
    assert found() == [("flag-path", "E10001")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_not_opened():
    os.mkfifo("pipe")
    report = ow.check_command([*REQUIRED, "--keep_dtype=pipe"])
    assert "not read: 1 file (no regular file): pipe" in report.notes


SIDE_FILES = {
    "keep_dtype": "relu\nOpType::Relu\n",
    "op_precision_mode": "[ByNodeName]\nrelu=high_precision\n",
    "modify_mixlist": '{\n"black-list": {"to-add": ["Relu"]}}\n',
    "fusion_switch_file": "OnePass:off\nOtherPass:on\n",
    "customize_dtypes": "relu::InputDtype:float16\nOpType::Relu:OutputDtype:float\n",
}


@pytest.mark.parametrize(("flag", "text"), SIDE_FILES.items())
def test_side_files_as_editors_save_them(flag, text):
    def messages(content):
        Path("side").write_bytes(content)
        return [
            it.message for it in ow.check_command([*REQUIRED, MIXED, f"--{flag}=side"]).diagnostics
        ]

    for clean in (text, text.replace("\n", "\r\n"), text.rstrip()):
        assert messages(clean.encode()) == []
    without_lf = messages(text.replace("\n", "\r").encode())
    assert any("as one line" in it for it in without_lf) == (flag != "modify_mixlist")
    with_mark = messages(text.encode("utf-8-sig"))
    assert ["byte order mark" in it for it in with_mark] == [True] * (flag != "modify_mixlist")
    assert ["UTF-16" in it for it in messages(text.encode("utf-16"))] == [True]


def test_limits():
    assert ("limit-exceeded", None) in found(*["--log=error"] * 5000)
    assert ("limit-exceeded", None) in found("--input_shape=x:" + "1," * 255 + "1")
    Path("large").write_bytes(b"\n" * (16 * 2**20 + 1))
    assert found("--keep_dtype=large") == [("limit-exceeded", None)]
    Path("many").write_text("absent\n" * 10_000, "utf-8")
    assert found("--keep_dtype=many") == [("ignored-line", None)] * 50
    assert len(found("--input_shape=" + "x;" * 50_000 + "x")) == 50
    gears = ",".join(map(str, range(1, 1026)))
    assert ("invalid-gears", None) in found(
        "--input_shape=x:-1,3,8,8", f"--dynamic_batch_size={gears}"
    )
