"""What a Python rule knows of its inputs beyond their shapes: ranges, expressions and constants."""

import copy
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright import TensorDesc
from opwright.custom_op import clear_registered_op_protos
from support.lowering import write_model
from support.shapes import gives
from support.targets import constant, entry, tensor

RANGED = TensorDesc([-1, -1, 6], "float16", shape_range=[(1, 8), (10, 20)])

SIZES = {
    "copy": lambda a, b: a,
    "sum": lambda a, b: 1 + a + b,
    "product": lambda a, b: math.prod([2, a, b]),
    "difference": lambda a, b: 40 - a - b,
    "rounded up": lambda a, b: -(-b // 4),
    "padded": lambda a, b: b + -b % 16,
    "quotient": lambda a, b: 100 // (a + 1),
}


def declare(shape_of):
    @ow.register_op(op_type="Probe")
    def probe(x: TensorDesc) -> TensorDesc:
        return TensorDesc(shape_of(*x.shape), x.data_type)


def declare_fill():
    @ow.register_op(op_type="Probe")
    def probe(size: TensorDesc) -> TensorDesc:
        return TensorDesc([*size.const_value, 2], "float32")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("copy", (1, 8)), ("sum", (12, 29)), ("product", (20, 320)), ("rounded up", (3, 5))],
)
def test_a_dim_keeps_its_range(name, expected):
    declare(lambda a, b, c: [SIZES[name](a, b), 4, -1])
    [y] = ow.infer("Probe", [RANGED])
    assert (y.shape, y.shape_range) == ((-1, 4, -1), (expected, (4, 4), (0, -1)))


@settings(max_examples=60)
@given(st.data(), st.sampled_from([*SIZES]), st.integers(0, 20), st.integers(0, 20))
def test_a_range_holds_the_real_size(data, name, a, b):
    clear_registered_op_protos()
    declare(lambda a, b: [SIZES[name](a, b)])
    gives(data, "Probe", [TensorDesc([a, b])], {}, [SIZES[name](a, b)])


@pytest.mark.parametrize(
    ("choose", "expected"),
    [
        (lambda a, b: min(a, 4), (0, -1)),
        (lambda a, b: max(a, b), (0, -1)),
        (lambda a, b: b if a == 1 else a, (0, -1)),
        (lambda a, b: min(a, 9), (1, 8)),
        (lambda a, b: a if b == 1 else b, (10, 20)),
        (lambda a, b: a if a < 0 and a in (-1, 5) else 0, (1, 8)),
    ],
)
def test_a_choice_that_rests_on_minus_one_claims_no_range(choose, expected):
    declare(lambda a, b, c: [choose(a, b)])
    assert ow.infer("Probe", [RANGED])[0].shape_range == (expected,)


def test_a_size_that_cannot_be_is_unknown():
    declare(lambda a, b, c: [-a, a // 0, a // -2, a * 2**62 * 4])
    assert ow.infer("Probe", [RANGED])[0].shape == (-1,) * 4


def test_an_unknown_dim_is_minus_one_to_all_else():
    seen = []
    declare(lambda *dims: seen.append(dims) or [])
    ow.infer("Probe", [RANGED])
    [dims] = seen
    assert (dims, repr(dims), json.dumps(dims)) == ((-1, -1, 6), "(-1, -1, 6)", "[-1, -1, 6]")
    assert {dims[0]: "found"}[-1] == "found" and copy.deepcopy(dims) == dims
    assert TensorDesc(dims) == TensorDesc([-1, -1, 6])


def test_a_declared_size_outside_the_range_is_found():
    declare(lambda batch, width: [batch, 4])
    entries = [
        entry("Probe", [tensor("float", [-1, 3])], [tensor("float", [n, 4])]) for n in (9, 65)
    ]
    found = [it.index for it in ow.check(entries).diagnostics if it.rule == "output-mismatch"]
    assert found == [1]


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.int64([[1, -2], [3, 4]]), "(1, -2, 3, 4)"),
        (np.float16([0.5]), "(0.5,)"),
        (np.bool_([True, False]), "(True, False)"),
        (np.int32([]), "()"),
        (TensorDesc([2], "int32"), "None"),
    ],
)
def test_a_rule_reads_a_constant(array, expected):
    seen = []

    @ow.register_op(op_type="Probe")
    def probe(x: TensorDesc) -> None:
        seen.append(x.const_value)

    ow.infer("Probe", [array])
    assert [*map(repr, seen)] == [expected]


def test_a_rule_that_misses_a_constant_is_not_at_fault():
    declare_fill()
    sizes = [constant("int32", [3]), constant("int32", [4]), tensor("int32", [1])]
    report = ow.check([entry("Probe", [size], [tensor("float", [3, 2])]) for size in sizes])
    assert [(it.rule, it.index) for it in report.diagnostics] == [("output-mismatch", 1)]
    assert "not constant" in " ".join(report.notes)


@pytest.mark.parametrize(
    ("prepare", "body", "expected"),
    [
        (lambda: declare(lambda n, c: [n * c, n + 1]), "y = own.Probe(x)", ["3 * N", "N + 1"]),
        (declare_fill, "s = Shape(x)\ny = own.Probe(s)", ["N", 3, 2]),
    ],
)
def test_in_a_model_a_dim_keeps_its_expression(tmp_path, cli, prepare, body, expected):
    prepare()
    text = f"net (float[N, 3] x) => (y) {{ {body} }}"
    shapes = cli("shapes", write_model(tmp_path, text, imports=', "own" : 1'), "--format", "json")
    assert json.loads(shapes.out)["values"]["y"]["shape"] == expected
