"""Which combinations of dtypes an OpDef or an msopgen file lists."""

import json

import pytest

import opwright as ow
from opwright import codegen
from opwright._prototype_parts import Port, Symbol
from opwright.codegen._columns import MAX_COLUMNS
from support.codegen import F16, F32, I32, I64

DECLARATIONS = """
from typing import Annotated
from opwright import TensorDesc, register_op

@register_op(op_type="ArgTop")
def arg_top(x: TensorDesc) -> tuple[TensorDesc, TensorDesc]:
    rows, _ = x.shape
    return x, TensorDesc([rows], "int64")

@register_op(op_type="Clip2")
def clip(x: Annotated[TensorDesc, "float16", "bfloat16"]) -> TensorDesc:
    return NotImplemented
"""


def combinations(op, **options):
    [text] = codegen.msopgen(op, **options).values()
    [entry] = json.loads(text)
    rows = (tensor["type"] for tensor in entry["input_desc"] + entry["output_desc"])
    return [" ".join(column) for column in zip(*rows, strict=True)]


@pytest.fixture
def registry(tmp_path):
    (tmp_path / "declared.py").write_text(DECLARATIONS, "utf-8")
    registry = ow.Registry()
    registry.load(tmp_path / "declared.py")
    return registry


def test_equal_lists_go_together_and_indices_combine_freely():
    data, index = (F32, F16), (I32, I64)
    op = ow.Prototype(
        "P", [Port("x", dtypes=data), Port("i", dtypes=index)], [Port("y", dtypes=data)]
    )
    assert combinations(op) == [
        "float32 int32 float32",
        "float32 int64 float32",
        "float16 int32 float16",
        "float16 int64 float16",
    ]
    assert "a guess" in codegen.msopgen(op).notes[0]


def test_unequal_lists_of_data_are_lined_up():
    assert combinations("Conv2D") == [
        "float32 float32 float32 int8 float32",
        "float16 float16 float16 int8 float16",
        "int8 int8 int32 int8 int32",
        "bfloat16 bfloat16 float32 int8 bfloat16",
    ]


def test_a_promotion_follows_its_operands():
    symbols = [
        Symbol("C", "promote", (), ("A", "B")),
        Symbol("A", "one", (F16, I32)),
        Symbol("B", "one", (F32, I64)),
    ]
    ports = [Port("a", symbol="A"), Port("b", symbol="B")], [Port("c", symbol="C")]
    assert combinations(ow.Prototype("P", *ports, symbols=symbols)) == [
        "float16 float32 float32",
        "float16 int64 float16",
        "int32 float32 float32",
        "int32 int64 int64",
    ]


def test_the_shape_rule_gives_the_dtypes_of_outputs_that_list_none(registry):
    assert combinations("ArgTop", registry=registry, dtypes="int8") == ["int8 int8 int64"]
    assert combinations("Clip2", registry=registry) == ["float16 float16", "bfloat16 bfloat16"]
    assert "float16, float32 are assumed" in codegen.msopgen("ArgTop", registry=registry).notes[0]


def test_columns_of_an_older_msopgen_file_do_not_outlive_the_declaration(tmp_path):
    older = ow.Prototype("Clip2", [Port("x", dtypes=(F32,))], [Port("output0", dtypes=(F32,))])
    codegen.msopgen(older).write(tmp_path)
    (tmp_path / "declared.py").write_text(DECLARATIONS, "utf-8")
    registry = ow.Registry()
    registry.load(tmp_path)
    assert combinations("Clip2", registry=registry) == ["float16 float16", "bfloat16 bfloat16"]


def test_too_many_combinations_become_a_few_that_list_every_dtype():
    names = [f"T{number}" for number in range(40)]
    inputs = [Port(name.lower(), symbol=name) for name in names]
    op = ow.Prototype("P", inputs, symbols=[Symbol(name, "one", (F32, F16)) for name in names])
    assert combinations(op) == [" ".join([dtype] * 40) for dtype in ("float32", "float16")]
    assert f"more than {MAX_COLUMNS}" in codegen.msopgen(op).notes[0]


def test_an_op_def_names_families():
    files = codegen.opdef("Relu", target=["Ascend910B", "ascend910b", ow.Target("Ascend910_9392")])
    configs = [
        line.split('"')[1] for line in files["relu_def.cpp"].splitlines() if "AddConfig" in line
    ]
    assert configs == ["ascend910", "ascend910_93", "ascend910b"]
    assert "older family" in files.notes[0]
    assert "--soc" in codegen.opdef("Relu").notes[0]
    with pytest.raises(ValueError, match="not for CPU"):
        codegen.opdef("Relu", target="CPU")
