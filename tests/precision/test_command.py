"""`opwright precision`: its inputs, its files and its words."""

import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from support.float16 import LOG_EXP, model, near
from support.parser import parse, save

COMMAND = ("precision", "model.onnx", "--soc", "Ascend310P3")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model(tmp_path, LOG_EXP)
    np.save("x.npy", near(20))
    np.savez("all.npz", x=near(20))


@pytest.mark.parametrize("given", ["x=x.npy", "all.npz"])
def test_the_list_is_written_and_the_simulation_is_called_one(cli, given):
    status, out, _ = cli(*COMMAND, "--input", given, "-o", "keep.cfg")
    assert status == 0 and Path("keep.cfg").read_bytes() == b"Exp_1\nLog_2\n"
    assert "this is a simulation" in out and "seeded" not in out
    assert "--keep_dtype=keep.cfg" in out


def test_seeded_inputs_are_said_to_miss_outliers_and_empty_an_old_list(cli):
    Path("keep.cfg").write_bytes(b"\xef\xbb\xbfExp_1\r\n")
    status, out, _ = cli(*COMMAND, "-o", "keep.cfg")
    assert status == 0 and Path("keep.cfg").read_bytes() == b""
    assert "x [4, 64]. They can miss the outliers" in out


@pytest.mark.parametrize(
    ("flags", "shapes"),
    [
        (["--dim", "n=3"], "x [3, 64], w [3, 1]"),
        (["--input_shape", "x:5,64;w:5,1"], "x [5, 64], w [5, 1]"),
        (["--input", "x=x.npy"], "for w [4, 1]"),
    ],
)
def test_seeded_inputs_take_their_sizes_from_flags_and_given_inputs(cli, tmp_path, flags, shapes):
    model(tmp_path, "net (float[n, 64] x, float[n, 1] w) => (float[n, 64] y) { y = Mul(x, w) }")
    assert shapes in cli(*COMMAND, *flags).out


@pytest.mark.parametrize("entry", ["first:0", "h"])
def test_only_the_selected_outputs_count(cli, tmp_path, entry):
    model(tmp_path, LOG_EXP.replace("h = ", "[first] h = "))
    status, out, _ = cli(*COMMAND, "--input", "all.npz", "--out_nodes", entry)
    assert status == 0 and "no node needs to be kept" in out


@pytest.mark.parametrize(
    "array", [np.float64, np.asfortranarray, lambda x: x.astype(">f4"), lambda x: x.astype(int)]
)
def test_an_array_may_be_saved_in_any_form(array):
    np.save("x.npy", array(near(20)))
    result = ow.precision("model.onnx", "Ascend310P3", inputs={"x": "x.npy"})
    assert result.keep == ("Exp_1", "Log_2")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input", "y=x.npy"], "no input `y`"),
        (["--input", "x.npy"], "give it as NAME=FILE.npy"),
        (["--input", "x=all.npz"], "give it alone"),
        (["--input", "x=x.npy", "--input", "all.npz"], "gives `x` twice"),
        (["--input", "x=gone.npy"], "gone.npy: No such file"),
        (["--input", "x=model.onnx"], "as numpy.save"),
        (["--input", "x=cut.npy"], "as numpy.save"),
        (["--input", "x=objects.npy"], "as numpy.save"),
        (["--input", "x=short.npy"], "has the shape [4, 64], but got [3]"),
        (["--tolerance", "5"], "between 0 and 1"),
        (["--soc", "Ascend910B1"], "name one chip"),
        (["-o", "model.onnx"], "would replace the input"),
        (["--input", "all.npz", "--page", "all.npz"], "would replace the input"),
        (["-o", "own.cfg"], "holds something else"),
        (["--page", "own.cfg"], "holds something else"),
        (["-o", "new", "--page", "./new"], "a file each"),
    ],
)
def test_a_wrong_call_names_its_cause_and_changes_no_file(cli, flags, message):
    np.save("short.npy", np.zeros(3))
    np.save("objects.npy", np.array([{}]))
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:200])
    Path("own.cfg").write_text("OpType::Exp\n", "utf-8")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = cli(*COMMAND, *flags)
    assert status == 2 and message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_sizes_that_nobody_asked_for_do_not_fill_the_memory(cli, tmp_path):
    text = "net (float[n] x) => (y) <int64[2] wide = {10000000000, 1}> { y = Expand(x, wide) }"
    model(tmp_path, text)
    status, _, err = cli(*COMMAND)
    assert status == 2 and "give --input_shape" in err


def test_only_an_ascend_chip_has_this_float16():
    with pytest.raises(ow.Error, match="expected an Ascend chip"):
        ow.precision("model.onnx", "CPU")
    assert "not known how KirinX90 overflows" in str(ow.precision("model.onnx", "KirinX90"))


def test_a_node_that_fails_on_the_data_is_named(cli, tmp_path):
    model(
        tmp_path,
        "net (float[4, 64] x, int64[1] at) => (float[1, 64] y) { [pick] y = Gather(x, at) }",
    )
    np.save("at.npy", [9])
    status, _, err = cli(*COMMAND, "--input", "at=at.npy")
    assert status == 2 and "cannot run Gather `pick`" in err


def test_names_stay_text_in_the_page_and_the_terminal(cli, tmp_path):
    name = '</title><script>alert("&")</script>'
    net = parse(LOG_EXP)
    net.graph.node[1].name, net.graph.node[3].name = name, "\x1b[2J"
    save(tmp_path, net)
    for _ in range(2):
        status, out, _ = cli(*COMMAND, "--input", "all.npz", "--page", "page.html")
        assert status == 0 and "\x1b" not in out
    tags, texts, reader = [], [], HTMLParser()
    reader.handle_starttag = lambda tag, attrs: tags.append(tag)
    reader.handle_data = texts.append
    reader.feed(Path("page.html").read_text(encoding="utf-8"))
    assert "script" not in tags and tags.count("g") == 4
    assert name in texts and "above 65504: overflow" in texts


def test_the_missing_extra_is_named():
    code = "import sys; sys.modules['onnxruntime'] = None; from opwright._cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *COMMAND], capture_output=True, encoding="utf-8"
    )
    assert "onnxruntime package" in done.stderr and "[fix]" in done.stderr
