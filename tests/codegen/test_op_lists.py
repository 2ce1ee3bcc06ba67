"""Generated op lists pass the check, and hold what was asked for."""

import json
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright import codegen

EXAMPLES = Path(__file__).parents[2] / "examples/custom_ops"


@pytest.fixture(scope="module")
def registry():
    registry = ow.Registry()
    registry.load(EXAMPLES)
    return registry


def parsed(op, shapes, registry=None, **options):
    [text] = codegen.oplist(op, shapes, registry=registry, **options).values()
    assert ow.check(text.encode(), registry=registry).diagnostics == []
    return ow.parse_op_list(text.encode(), registry=registry)


def outline(descs):
    return {name: (desc.shape, desc.data_type.name[3:]) for name, desc in descs.items()}


def test_each_shape_meets_each_dtype(registry):
    ops = parsed("RowSum", [[8, 16], (2, 3, 4)], registry, dtypes=["half", np.int8])
    assert [outline(op.outputs)["sums"] for op in ops] == [
        ((8,), "FLOAT16"),
        ((8,), "INT8"),
        ((2, 3), "FLOAT16"),
        ((2, 3), "INT8"),
    ]


def test_by_default_all_dtypes_that_a_list_can_hold_are_used(registry):
    assert [op.inputs["x"].data_type.name for op in parsed("SwishGate", [4], registry)] == [
        "DT_FLOAT16",
        "DT_BF16",
    ]
    dtypes = {op.inputs["x"].data_type.name for op in parsed("Identity", [])}
    assert "DT_INT64" in dtypes and "DT_STRING" not in dtypes


@pytest.mark.parametrize(
    "shapes", ["8,16;16,4", "x2:[16, 4]; x1:8,16", {"x1": [8, 16], "x2": [16, 4]}]
)
def test_inputs_get_their_shapes_by_position_or_name(shapes):
    [op] = parsed("MatMulV2", shapes, dtypes="float16")
    assert outline(op.outputs) == {"y": ((8, 4), "FLOAT16")}


def test_an_absent_input_keeps_its_place():
    shapes = "x:2,8;beta:8"
    [op] = parsed("LayerNormV4", shapes, dtypes="float32", constants={"normalized_shape": [8]})
    assert list(op.inputs) == ["x", "normalized_shape", "gamma", "beta"]
    assert op.inputs["gamma"].data_type == ow.DataType.DT_UNDEFINED


def test_dynamic_ports_constants_and_ranges():
    options = {"dtypes": "float32;concat_dim:int64", "constants": {"concat_dim": "1"}}
    [op] = parsed("ConcatV2", "1~8,2;1~8,3;1~8,4", attrs={"N": "3"}, **options)
    assert list(op.inputs) == ["x0", "x1", "x2", "concat_dim"]
    assert op.constants["concat_dim"].numpy().dtype == np.int64
    assert op.outputs["y"].shape_range == ((1, 8), (9, 9))

    [op] = parsed(
        "Split", [6, 2], dtypes="int8", attrs={"num_split": 3}, constants={"split_dim": 0}
    )
    assert outline(op.outputs) == {f"y{member}": ((2, 2), "INT8") for member in range(3)}


def test_formats_and_attrs_as_text():
    attrs = {"strides": "1,1,2,2", "pads": "[0, 0, 0, 0]", "data_format": "NCHW"}
    [op] = parsed("Conv2D", "1,3,8,8;4,3,2,2", dtypes="int8", formats="NCHW", attrs=attrs)
    assert op.outputs["y"] == ow.TensorDesc([1, 4, 4, 4], "int32", "NCHW")


def test_an_int_attr_takes_the_name_of_a_dtype():
    [op] = parsed("Cast", [4], dtypes="float16", attrs={"dst_type": "int32"})
    assert outline(op.outputs) == {"y": ((4,), "INT32")}


def test_dynamic_outputs_with_no_rule_are_counted_by_their_shapes(tmp_path):
    header = "REG_OP(Fan).INPUT(x, DT_INT8).DYNAMIC_OUTPUT(y, DT_INT8).OP_END_FACTORY_REG(Fan)"
    (tmp_path / "fan.h").write_text(header, "utf-8")
    registry = ow.Registry()
    registry.load(tmp_path)
    [op] = parsed("Fan", "x:3;y0:1;y1:2", registry)
    assert outline(op.outputs) == {"y0": ((1,), "INT8"), "y1": ((2,), "INT8")}
    with pytest.raises(ValueError, match="by naming their shapes"):
        codegen.oplist("Fan", [3], registry=registry)


def test_an_op_with_no_rule_takes_its_output_shapes_from_the_caller(registry):
    [op, _] = parsed("SoftClip", "x:8;y:4", registry)
    assert outline(op.outputs) == {"y": ((4,), "FLOAT16")}
    assert (
        "no rule gives the shape of `y`"
        in codegen.oplist("SoftClip", [8], registry=registry).notes[0]
    )


def test_a_rule_that_lacks_a_constant_is_not_said_to_be_missing(tmp_path):
    (tmp_path / "op.py").write_text(
        "from opwright import TensorDesc, register_op\n"
        "@register_op(op_type='Sized')\n"
        "def sized(size: TensorDesc) -> TensorDesc:\n"
        "    return TensorDesc(list(size.const_value), 'int32')\n",
        "utf-8",
    )
    registry = ow.Registry()
    registry.load(tmp_path / "op.py")
    with pytest.raises(ow.Error, match=r"the shape rule gives no shape for `output0`.* --const"):
        codegen.oplist("Sized", "size:2", dtypes="int32", registry=registry)
    [op] = parsed("Sized", "size:2", registry, dtypes="int32", constants={"size": [2, 3]})
    assert outline(op.outputs) == {"output0": ((2, 3), "INT32")}


def test_entries_that_would_fail_are_left_out_with_the_reason():
    shapes = ["4;4", "4;5", "1000000,1000000"]
    files = codegen.oplist("Add", shapes, dtypes="bfloat16", target="Ascend310P3")
    [entry] = json.loads(files["add_list.json"])
    assert [tensor["shape"] for tensor in entry["input_desc"]] == [[4], [4]]
    cases = {note.split(": ")[1]: note for note in files.notes}
    assert "no bfloat16" in cases["bfloat16 [4;4] is doubtful"]
    assert "does not broadcast" in cases["left out bfloat16 [4;5]"]
    assert "memory" in cases["left out bfloat16 [1000000,1000000]"]


def test_whatever_is_generated_for_a_built_in_op_is_valid():
    made = 0
    for op_type in ow.Registry():
        try:
            [text] = codegen.oplist(op_type, [4, 4], dtypes="float32").values()
        except ow.Error as error:
            assert str(error).startswith(f"{op_type}: ")
        else:
            assert ow.check(text.encode()).ok and len(ow.parse_op_list(text.encode())) == 1
            made += 1
    assert made > 100


@pytest.mark.parametrize(
    ("op", "shapes", "options", "message"),
    [
        ("Relu", "8,x", {}, "expected a size, -1 or low~high, found `x`"),
        ("Relu", "z:8", {}, "unknown port `z`"),
        ("Relu", "x:8;x:4", {}, "two shapes for `x`"),
        ("Relu", "8;8", {}, "expected at most 1 shapes, found 2"),
        ("Relu", "8", {"dtypes": "flaot16"}, "float16"),
        ("Relu", "8", {"dtypes": "bool"}, "no input lists that dtype"),
        ("Relu", "8", {"dtypes": "int8;int32"}, "two values for one port"),
        ("Relu", "8", {"attrs": {"axis": 1}}, "unknown attr `axis`"),
        ("Relu", "9~2", {}, "no entry is valid"),
        ("Add", "x1:8", {}, "expected a shape for each of `x2`"),
        ("Conv2D", "1,1,1,1", {}, "strides"),
        ("LeakyRelu", "8", {"attrs": {"negative_slope": "steep"}}, "expected float in JSON"),
        ("SoftClip", "x:8", {}, "no rule gives the shape of `y`"),
        ("If", "8", {}, "is no single op"),
        (ow.Prototype("Stray"), "8", {}, "pass the registry"),
    ],
)
def test_a_wrong_request_is_explained(registry, op, shapes, options, message):
    with pytest.raises(ow.Error, match=message):
        codegen.oplist(op, shapes, registry=registry, **options)
