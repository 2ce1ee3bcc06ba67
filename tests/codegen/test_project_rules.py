"""Which shape rules become InferShape, and what is said of the others."""

import textwrap

import pytest

import opwright as ow
from opwright import codegen
from opwright.codegen._project import samples

HEAD = """
import math
import random
from typing import Annotated
import numpy as np
from opwright import DataType, TensorDesc, register_op
from opwright.custom_op import DTypes

X = Annotated[TensorDesc, DTypes("float16")]
SEEN = []

def shrink(dims):
    dims.pop()

def again(n):
    return again(n - 1) if n > 0 else 1

@register_op(op_type="Op")
def op({parameters}) -> TensorDesc:
"""
SHAPES, DTYPES = "op/op_host/op_infershape.cpp", "op/op_graph/op_graph_infer.cpp"


@pytest.fixture
def project_of(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "SAMPLE_COUNT", 150)

    def project_of(body, parameters="x: X", head=HEAD):
        file = tmp_path / "op.py"
        file.write_text(head.format(parameters=parameters) + textwrap.indent(body, "    "), "utf-8")
        registry = ow.Registry()
        registry.load(file)
        return codegen.project("Op", target="Ascend910B1", registry=registry)

    return project_of


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("dims = np.empty(x.shape).shape", "calls `np.empty`"),
        ("dims = [int(math.sqrt(d)) for d in x.shape]", "calls `math.sqrt`"),
        ("dims = [d & 7 for d in x.shape]", "uses `d & 7`"),
        ("dims = [1] if x.format == 2 else [2]", "uses `format` of a TensorDesc"),
        ("dims = [1] if x.shape == [8, 16] else [2]", "compares a tuple and a list"),
        ("dims = list({d for d in x.shape})", "depends on the order of a set"),
        ("dims = [1]\nother = dims\nother.append(2)", "changes a list that has two names"),
        ("dims = [1, 2]\nshrink(dims)", "changes `dims`, which is not its own variable"),
        ("SEEN.append(1)\ndims = [len(SEEN) % 3]", "changes `SEEN`"),
        ("dims = [again(len(x.shape))]", "calls itself"),
        ("if x.shape:\n    dims = [1]", "reads `dims`, which may have no value here"),
        ("dims = 1\nfor d in x.shape:\n    dims = [d]", "gives `dims` another type in a loop"),
        ("try:\n    dims = [x.shape[3]]\nexcept IndexError:\n    dims = []", "uses `try`"),
        ("dims = [x.shape[0] * 2**63 // 2**63]", "does something that its translation does not"),
        ("dims = [[x].count(x)]", "compares whole TensorDescs"),
        ("dims = [x.shape[70]]", "gave shapes for none of the inputs that were tried"),
    ],
)
def test_what_cannot_be_traced_is_left_to_the_user(project_of, lines, reason):
    project = project_of(f"{lines}\nreturn TensorDesc(dims, x.data_type)")
    [note] = [note for note in project.notes if "InferShape" in note]
    assert note.startswith(f"Op: InferShape is left for you to write: the shape rule {reason}")
    assert '#error "InferShape of Op' in project[SHAPES]
    assert reason in project[SHAPES]


def test_a_rule_that_never_works_is_told_why(project_of):
    body = "if x.shape[0] == 8:\n    raise ValueError\nreturn TensorDesc(x.shape, x.dtype)"
    [note] = [note for note in project_of(body).notes if "no input that was tried" in note]
    assert "AttributeError" in note and "'dtype'" in note


def test_a_starting_point_names_the_line_and_still_gets_dtypes_and_cases(project_of):
    project = project_of("dims = np.array(x.shape) * 2\nreturn TensorDesc(dims.tolist(), 'int8')")
    assert project.notes[0].endswith(f"op.py:{HEAD.count(chr(10)) + 1})")
    assert "op.py" not in "".join(project.values())
    assert "DTypes(ge::DT_INT8)" in project[DTYPES]
    assert "Shapes{{16, 32}}" in project["op/tests/ut/op_host/test_op_infershape.cpp"]


def test_a_dtype_that_depends_on_a_shape_is_left_to_the_user(project_of):
    project = project_of(
        "return TensorDesc([], 'int64' if math.prod(x.shape) > 2**31 else 'int32')"
    )
    assert "#error" not in project[SHAPES]
    assert "#error" in project[DTYPES]
    assert "the dtype of `output0` does not follow from dtypes and attrs" in project.notes[0]


def test_a_rule_that_misreads_unknown_dims_gets_a_note(project_of):
    body = "if x.shape[0] != 8:\n    raise ValueError\nreturn TensorDesc(x.shape[1:], x.data_type)"
    project = project_of(body)
    assert "an unknown dim (-1) as a size: it refuses x=float16[-1" in project.notes[0]
    assert "Surely(" in project[SHAPES]
    assert project_of(body.replace("!= 8", "not in (8, -1)")).notes == ()


def test_a_loop_that_does_not_end_on_odd_samples_does_not_hang(project_of):
    body = "n = x.shape[0]\nwhile n > 1:\n    n //= k\nreturn TensorDesc([abs(n)], x.data_type)"
    assert "while (n > 1)" in project_of(body, "x: X, *, k: int = 2")[SHAPES]


def test_text_and_names_cannot_break_out(project_of):
    body = """
NULL, node, Len = x.shape
if NULL == 3:
    raise ValueError('*/ "; system("x"); //\\n\\\\')
return TensorDesc([NULL + node + Len + new], x.data_type)"""
    text = project_of(body, "x: X, *, new: int = 1")[SHAPES]
    assert r'Refuse("*/ \"; system(\"x\"); //\n\\");' in text
    assert "null + node_2 + len + new_" in text


def test_a_rule_for_the_classes_of_ge(project_of):
    head = """
from ge.custom_op import register_op
from ge.runtime import TensorDesc

@register_op(op_type="Op")
def op({parameters}) -> TensorDesc:
"""
    body = "return TensorDesc([2, *x.shape.origin_shape.dims], x.data_type)"
    assert "Concat(List<Int>{2}, x.shape)" in project_of(body, "x: TensorDesc", head)[SHAPES]
    body = "return TensorDesc(x.shape, x.data_type)"
    assert "MakeDesc(x.shape, x.dtype)" in project_of(body, "x: TensorDesc", head)[SHAPES]


def test_a_built_in_rule_gives_cases_and_dtypes():
    project = codegen.project("Equal", target="Ascend910B1")
    assert "the op's shape rule is not in Python" in project["equal/op_host/equal_infershape.cpp"]
    assert "DTypes(ge::DT_BOOL)" in project["equal/op_graph/equal_graph_infer.cpp"]
    assert "Refuses1" in project["equal/tests/ut/op_host/test_equal_infershape.cpp"]
