"""atc's flags, checked against a model."""

import subprocess
import sys

import numpy as np
import pytest

import opwright as ow
from support.lowering import messages, write_model


@pytest.fixture
def model(tmp_path):
    text = """net (float[N, 3, H, W] image, float[N, 1] "gain:0") => (float[N, 12] y) {
        [pool] pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (image)
        [flat] rows = Flatten(pooled)
        [dense] product = MatMul(rows, w)
        y = Mul(product, "gain:0")
    }"""
    return write_model(tmp_path, text, w=np.ones((12, 12), np.float32))


def test_input_shape_sets_sizes_and_ranges(model):
    graph = ow.lower(model, input_shape="image:1~8,3,4,4; gain:0:1~8,1")
    assert graph.outputs[0].desc.shape_range == ((1, 8), (12, 12))
    graph = ow.lower(model, input_shape={"image": [2, 3, 4, 5]})
    assert [value.desc.shape for value in graph.inputs] == [(2, 3, 4, 5), (-1, 1)]


@pytest.mark.parametrize(
    "flags",
    [
        {"input_shape": "image:-1,3,4,4;gain:0:-1,1", "dynamic_batch_size": "2,8,4,"},
        {"input_shape": "gain:0:-1,1;image:-1,3,-1,4", "dynamic_dims": "2,2,4;8,8,5;"},
    ],
)
def test_the_graph_covers_all_gears(model, flags):
    assert ow.lower(model, **flags).outputs[0].desc.shape_range == ((2, 8), (12, 12))


def test_a_gear_that_does_not_fit_is_named(model):
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(model, input_shape="image:1,3,-1,-1", dynamic_image_size="4,4;8,8;5,5")
    [fault] = raised.value.diagnostics
    assert fault.node == "dense"
    assert fault.message.endswith("(with --dynamic_image_size 8,8)")


OPEN_BATCH = {"input_shape": "image:-1,3,4,4"}


@pytest.mark.parametrize(
    ("flags", "code", "phrase"),
    [
        ({"input_shape": "imgae:1,3,4,4"}, "E10016", "no such input"),
        ({"input_shape": "1,3,4,4"}, "E10002", "name:dims"),
        ({"input_shape": "image:1,3,4.0,4"}, "E10002", "'4.0'"),
        ({"input_shape": "image:8~1,3,4,4"}, None, "inverted"),
        ({"input_shape": "image:3,4,4"}, None, "3 dims"),
        ({"input_shape": "image:1,3,4,4;image:1,3,4,4"}, None, "twice"),
        ({"dynamic_batch_size": "1,2"}, "E10004", "needs --input_shape"),
        ({"input_shape": "image:1,3,4,4", "dynamic_batch_size": "1,2"}, "E10031", "of -1"),
        ({"input_shape": "image:-1,3,-1,4", "dynamic_batch_size": "1,2"}, "E10018", "first dim"),
        ({"input_shape": "image:1~2,3,4,4", "dynamic_dims": "1;2"}, "E10040", "range"),
        ({**OPEN_BATCH, "dynamic_batch_size": "1,2", "dynamic_dims": "1;2"}, "E10009", "exclude"),
        ({**OPEN_BATCH, "dynamic_image_size": "4,4;5,5"}, "E10019", "height and width"),
        ({**OPEN_BATCH, "dynamic_batch_size": "4"}, "E10035", "has 1"),
        ({**OPEN_BATCH, "dynamic_batch_size": "1," * 300}, "E10036", "has 300"),
        ({**OPEN_BATCH, "dynamic_batch_size": "2,2"}, "E10039", "twice"),
        ({**OPEN_BATCH, "dynamic_batch_size": "0,2"}, None, "positive"),
        ({**OPEN_BATCH, "dynamic_dims": "1,2;3,4"}, None, "asks for 1"),
        ({"out_nodes": "pol:0"}, "E10016", "no such node"),
        ({"out_nodes": "pool:1"}, None, "no such output"),
    ],
)
def test_a_wrong_flag_is_reported(model, flags, code, phrase):
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(model, **flags)
    [fault] = raised.value.diagnostics
    assert (fault.rule, fault.ge_code) == ("model-flag", code)
    assert phrase in fault.message


def test_every_wrong_flag_is_reported_at_once(model):
    with pytest.raises(ow.LoweringError) as raised:
        ow.lower(model, input_shape="a:1;b:2", out_nodes="c;d")
    assert len(messages(raised.value.diagnostics)) == 4


def test_changing_a_fixed_dim_is_a_warning(model, cli):
    result = cli("check", model, "--input_shape=image:1,12,2,2")
    assert result.status == 0
    assert "makes 'image' [1, 12, 2, 2], but the model declares [-1, 3, -1, -1]" in result.out
    assert f"{model}: atc needs --input_shape for the dynamic dims of gain:0" in result.out


def test_out_nodes_cut_the_model(model):
    graph = ow.lower(model, input_shape="image:1,3,8,8", out_nodes="pool:0;rows")
    assert [value.desc.shape for value in graph.outputs] == [(1, 3, 4, 4), (1, 48)]
    assert "dense" not in [node.name for node in graph.nodes]


def test_a_pasted_atc_line_is_checked(model, cli):
    line = "--output=net --soc_version=Ascend310P3 --input_shape=image:-1,3,4,4;gain:0:-1,1"
    line += " --dynamic_batch_size 1,2 --insert_op_conf=aipp.cfg --output_type FP16"
    result = cli("check", f"--model={model}", "--framework=5", *line.split())
    assert result.status == 0
    assert "--insert_op_conf" in result.out
    assert "--output_type" in result.out
    assert "must be 5" in cli("check", f"--model={model}", "--framework=3").out


def test_the_flags_are_known_without_numpy():
    script = "import sys, opwright.lowering.flags, opwright.lowering.rules; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "onnx"} & set(modules)


def test_a_whole_atc_command_is_checked_and_converted(model, cli):
    output = model.with_name("net_v1.2")
    line = ["atc", f"--model={model}", "--framework=5", f"--output={output}"]
    line += ["--soc_version=Ascend310P3", "--input_shape=image:1,3,4,4;gain:0:1,1"]
    assert cli("check", *line).status == 0
    converted = cli("convert", *line)
    assert (converted.status, converted.err) == (0, "note: not checked: --soc_version\n")
    assert ow.load(f"{output}.air").inputs[0].desc.shape == (1, 3, 4, 4)


def test_more_gears_than_most_chips_take(model, cli):
    gears = "--dynamic_batch_size=" + ",".join(map(str, range(1, 102)))
    result = cli("check", model, "--input_shape=image:-1,3,4,4", gears)
    assert "only the Ascend 950 takes more than 100 gears" in result.out


@pytest.mark.parametrize("flags", [{"input_shape": {"image": 3}}, {"out_nodes": 3}])
def test_a_keyword_of_the_wrong_type(model, flags):
    with pytest.raises(ow.Error, match="expected a list"):
        ow.lower(model, **flags)


def test_a_misspelt_input_gets_one_suggestion(model):
    with pytest.raises(ow.Error, match=r"no input 'imag': did you mean `image`\?$"):
        ow.run(ow.lower(model), {"imag": 0})
