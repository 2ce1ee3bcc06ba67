"""Looking at an ONNX model needs no other package, and leaves its weights alone."""

import subprocess
import sys

import onnx
import pytest

import opwright as ow
from support.lowering import write_model

WIDTH = 1 << 17
"""A square of float32 with this side takes 64 GiB."""
LOOKS = [
    ["check"],
    ["check", "--soc=Ascend910B1", "--ignore=exceeds-memory"],
    ["show"],
    ["shapes"],
]


def run_fresh(command, path, *, before="", after=""):
    script = f"""
import sys
{before}
from opwright._cli import main
assert main(sys.argv[1:]) == 0
{after}
"""
    arguments = [sys.executable, "-c", script, *command, path]
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def huge(tmp_path):
    """A model whose weight file is not there yet."""
    path = write_model(tmp_path, f"net (float[1, {WIDTH}] x) => (y) {{ y = MatMul(x, w) }}")
    model = onnx.load(path)
    weight = model.graph.initializer.add(name="w", data_type=1, dims=[WIDTH, WIDTH])
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="weights.bin")
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize("command", LOOKS, ids=" ".join)
def test_neither_onnx_nor_numpy_is_imported(command, real_model):
    found = "assert not {'onnx', 'numpy'} & sys.modules.keys()"
    assert "input_ids" in run_fresh(command, real_model("bert"), after=found)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and /proc")
@pytest.mark.parametrize("command", LOOKS, ids=" ".join)
def test_huge_weights_are_not_read(command, huge):
    with huge.with_name("weights.bin").open("wb") as file:
        file.truncate(4 * WIDTH * WIDTH)
    # The limit turns a regression into a failure, not into a machine that swaps.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))"
    output = run_fresh(command, huge, before=limit, after="print(open('/proc/self/io').read())")
    assert "missing" not in output
    assert int(output.partition("rchar:")[2].split()[0]) < 50 << 20


def test_a_missing_weight_file_stops_only_the_conversion(huge, cli):
    for command in LOOKS:
        outcome = cli(*command, huge)
        assert outcome.status == 0
        assert "`weights.bin` is missing" in outcome.out + outcome.err
    with pytest.raises(ow.LoweringError, match=r"`weights\.bin` is missing"):
        ow.lower(huge)


def test_an_op_that_onnx_defines_by_others_needs_its_package(tmp_path):
    path = write_model(tmp_path, "net (float[2] x) => (y) { y = CenterCropPad(x, n) }", 18, n=[1])
    assert "not judged" not in run_fresh(["check"], path)
    assert "[onnx] extra" in run_fresh(["check"], path, before="sys.modules['onnx'] = None")


def test_show_draws_a_model_that_has_faults(tmp_path, cli):
    text = """net (float[N, 3] x, float[4] other) => (y) {
        [fine] a = Relu(x)
        [broken] y = Add(a, other)
    }"""
    outcome = cli("show", write_model(tmp_path, text), "--format=listing")
    assert outcome.status == 0
    assert "fine = Relu(x) -> float32[N, 3]" in outcome.out
    assert "incompatible-inputs" in outcome.out.partition("broken = Add(fine, other)")[2]
