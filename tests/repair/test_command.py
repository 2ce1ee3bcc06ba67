"""`opwright fix`: its files, its statuses and its errors."""

import sys
import tracemalloc

import numpy as np
import onnx
import pytest

import opwright as ow
from opwright.repair import storage
from opwright.repair.repairs import spell_out
from support.machine import symlink
from support.parser import parse, save
from support.repair import assert_close, mended, run, weighted

GELU = "net (float[n, 100] x) => (float[n, 100] y) { h = MatMul(x, w) y = Gelu(h) }"
X = {"x": np.ones((1, 100), np.float32)}


@pytest.fixture
def source(tmp_path):
    return save(tmp_path, weighted(parse(GELU, 20), w=(100, 100)))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_given_inputs_are_used(cli, source, tmp_path):
    np.save(tmp_path / "x.npy", X["x"])
    done = cli("fix", source, "-o", tmp_path / "out.onnx", f"--input=x={tmp_path / 'x.npy'}")
    assert (done.status, done.err) == (0, "")
    assert "compared in onnxruntime on your inputs" in done.out
    assert names_in(tmp_path) == ["model.onnx", "out.onnx", "x.npy"]


def test_what_is_left_is_listed_with_status_1(cli, tmp_path):
    text = "net (float[1, 1, 4, 4] x) => (float[1, 1, 3, 3] y, int64[1, 1, 3, 3] at) {%s}"
    model = parse(text % "[pool] y, at = MaxPool <kernel_shape = [2, 2]> (x)", 22)
    done = cli("fix", save(tmp_path, model), "-o", tmp_path / "out.onnx")
    assert done.status == 1
    assert "write-defaults cannot rewrite MaxPool `pool`: its output 1 is used" in done.out
    assert done.out.endswith("at opset 17; 1 fault is not mended\n")
    assert "opwright fix" not in done.out


def test_a_wrong_repair_writes_nothing(cli, source, tmp_path, monkeypatch):
    monkeypatch.setitem(spell_out.SPELLINGS, "Gelu", lambda e: e.op("Relu", e.x))
    done = cli("fix", source, "-o", tmp_path / "out.onnx")
    assert (done.status, names_in(tmp_path)) == (1, ["model.onnx"])
    assert "the new model's `y` differs by" in done.err


def test_a_model_that_cannot_run_is_not_written(cli, tmp_path):
    text = "net (float[2, 3] x) => (float[3, 2] y) { t = Transpose(x) y = NPUFastGelu(t) }"
    done = cli("fix", save(tmp_path, parse(text)), "-o", tmp_path / "out.onnx")
    assert (done.status, names_in(tmp_path)) == (1, ["model.onnx"])
    assert "cannot run the old model" in done.err


def test_outputs_without_a_finite_value_prove_nothing(tmp_path):
    text = "net (float[9] x) => (float[9] y) { a = Abs(x) b = Neg(a) c = Sqrt(b) y = Gelu(c) }"
    with pytest.raises(ow.ProofError, match="no finite value"):
        ow.fix(save(tmp_path, parse(text, 20)), tmp_path / "out.onnx")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "model.onnx", "--force"], "would replace the input"),
        (["-o", "notes.onnx"], "the file holds something else"),
        (["-o", "out.om"], "must end in .onnx"),
        (["-o", "absent/out.onnx"], "absent/out.onnx: No such file"),
        ([], "expected a model and an output"),
        (["-o", "out.onnx", "--opset=19"], "from 11 to 18"),
        (["-o", "out.onnx", "--tolerance=nan"], "from 0 to 1"),
        (["-o", "out.onnx", "--skip=spell-uot"], "did you mean `spell-out`"),
    ],
)
def test_wrong_calls(cli, source, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.onnx").write_text("notes", "utf-8")
    done = cli("fix", "model.onnx", *flags)
    assert (done.status, names_in(tmp_path)) == (2, ["model.onnx", "notes.onnx"])
    assert message in done.err


@pytest.mark.parametrize("flag", ["--input_shape=z:4,100", "--input_shape=x:four", "--dim=m=4"])
def test_wrong_sizes_write_nothing(cli, source, tmp_path, flag):
    done = cli("fix", source, "-o", tmp_path / "out.onnx", flag)
    assert (done.status, names_in(tmp_path)) == (1, ["model.onnx"])
    assert done.err.startswith("error[")


@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_damaged_file_is_a_clear_error(cli, source, tmp_path, share):
    data = source.read_bytes()
    source.write_bytes(data[: int(len(data) * share)])
    done = cli("fix", source, "-o", tmp_path / "out.onnx")
    assert (done.status, names_in(tmp_path)) == (1, ["model.onnx"])
    assert "model.onnx" in done.err


def test_a_missing_extra_is_named(source, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx_ir", None)
    with pytest.raises(ImportError, match=r"onnx-ir package: install Opwright with its \[fix\]"):
        ow.fix(source, tmp_path / "out.onnx")


def test_external_weights_stay_external_and_out_of_memory(tmp_path):
    model = parse(GELU.replace("100] y", "50000] y"), 20)
    source, output = tmp_path / "model.onnx", tmp_path / "new" / "out.onnx"
    onnx.save(
        weighted(model, w=(100, 50_000)), source, save_as_external_data=True, location="w.bin"
    )
    output.parent.mkdir()
    ow.fix(source, output)
    tracemalloc.start()
    fixed = ow.fix(source, output, inputs=X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "w.bin").stat().st_size / 2
    assert fixed.files == (str(output), f"{output}.data")
    assert names_in(output.parent) == ["out.onnx", "out.onnx.data"]
    assert_close(run(output, X), run(source, X))


def test_a_model_that_outgrows_one_file_gets_external_data(source, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_MOST_INLINE_BYTES", 1000)
    (tmp_path / "out.onnx.data").write_text("mine", "utf-8")
    with pytest.raises(FileExistsError, match="does not hold the weights of out"):
        ow.fix(source, tmp_path / "out.onnx")
    ow.fix(source, tmp_path / "out.onnx", force=True)
    assert_close(run(tmp_path / "out.onnx", X), run(source, X))


@pytest.mark.parametrize("fault", ["missing", "short", "outside"])
def test_weights_that_cannot_be_read_are_a_clear_error(cli, source, tmp_path, fault):
    onnx.save(onnx.load(source), source, save_as_external_data=True, location="w.bin")
    weights = tmp_path / "w.bin"
    if fault == "outside":
        source = source.rename((tmp_path / "in").mkdir() or tmp_path / "in" / "model.onnx")
        symlink(tmp_path / "in" / "w.bin", weights)
    else:
        weights.write_bytes(b"1234") if fault == "short" else weights.unlink()
    done = cli("fix", source, "-o", tmp_path / "out.onnx")
    assert done.status and "w.bin" in done.err
    assert not (tmp_path / "out.onnx").exists()


def test_a_sparse_initializer_becomes_dense(tmp_path):
    model = parse("net (float[2, 2] x) => (float[2, 2] y) { y = Add(x, w) }")
    values = onnx.numpy_helper.from_array(np.float32([5, 7]), "w")
    indices = onnx.numpy_helper.from_array(np.int64([1, 2]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [2, 2]))
    repairs, model = mended(tmp_path, model)
    assert repairs == ["rewrite-file"]
    assert onnx.numpy_helper.to_array(model.graph.initializer[0]).tolist() == [[0, 5], [7, 0]]
