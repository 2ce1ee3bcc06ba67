"""Each verdict, on a real op in the tables of CANN 8.1.RC1."""

import json

import pytest

import opwright as ow
from support.targets import constant, elementwise, entry, judge, tensor


@pytest.mark.parametrize(
    ("op", "verdict"),
    [
        (elementwise("LogicalAnd", "bool", 2), "listed"),
        (elementwise("Relu", "float16", shape=[-2]), "listed"),
        (elementwise("Add", "float16", 2), "decided by code"),
        (elementwise("Identity", "double"), "no kernel needed"),
    ],
)
def test_quiet_verdicts(on_910b, op, verdict):
    assert judge(op, on_910b) == (verdict, [])


def test_logical_and_on_int8(on_910b):
    verdict, (error,) = judge(elementwise("LogicalAnd", "int8", 2), on_910b)
    assert (verdict, error.severity, error.ge_code) == ("not listed", "error", "EZ3002")
    assert error.message == (
        "LogicalAnd on Ascend910B1 (CANN 8.1.RC1): the AI Core kernel does not list int8 for `x1`"
    )
    assert error.help == "the nearest listed combination is (x1: bool, x2: bool) -> y: bool"
    assert error.pointer == "/0/input_desc/0/type"


def test_bfloat16_on_two_chips(on_910b, on_310p):
    op = elementwise("Sigmoid", "bfloat16")
    assert judge(op, on_910b) == ("listed", [])
    verdict, (found,) = judge(op, on_310p)
    assert (verdict, found.rule) == ("listed with a cast", "kernel-needs-cast")
    assert "(x: float32) -> y: float32" in found.help
    assert "no bfloat16 instructions" in str(found)


def test_bfloat16_where_the_tables_do_not_say(on_910b, on_310p):
    op = elementwise("Add", "bfloat16", 2)
    assert judge(op, on_910b) == ("decided by code", [])
    for target in (on_310p, "Ascend310P3"):
        assert [found.rule for found in judge(op, target)[1]] == ["no-bfloat16"]


def test_a_dynamic_shape_on_a_static_kernel(on_910b):
    assert judge(elementwise("Celu", "float16"), on_910b) == ("listed", [])
    verdict, (found,) = judge(elementwise("Celu", "float16", shape=[-1, 16]), on_910b)
    assert (verdict, found.rule) == ("not listed", "kernel-mismatch")
    assert "takes no dynamic shapes" in found.message


def test_an_unknown_rank_on_a_kernel_of_known_rank(on_910b):
    op = entry("ReduceSumD", [tensor("float", [-2])], [tensor("float", [-2])], axes=[0])
    assert "takes no dynamic rank" in judge(op, on_910b)[1][0].message


def test_float32_under_each_precision_mode(on_910b):
    window = {"ksize": [1, 1, 1, 1], "strides": [1, 1, 1, 1], "padding": "VALID"}
    op = elementwise("MaxPoolExt2", "float", shape=[1, 16, 8, 8], format="NCHW", **window)
    for mode in ["force_fp16", "allow_fp32_to_fp16", "allow_mix_precision"]:
        assert judge(op, on_910b, precision_mode=mode) == ("listed with a cast", [])
    verdict, (found,) = judge(op, on_910b, precision_mode="force_fp32")
    assert (verdict, found.rule) == ("listed with a cast", "kernel-needs-cast")
    verdict, (found,) = judge(op, on_910b, precision_mode="must_keep_origin_dtype")
    assert (verdict, found.severity) == ("not listed", "error")
    assert found.help.endswith("y: float16; must_keep_origin_dtype forbids the cast to it")


def test_a_dtype_that_only_the_ai_cpu_takes(on_910b):
    verdict, (found,) = judge(elementwise("Sigmoid", "double"), on_910b)
    assert (verdict, found.rule, found.severity) == ("AI CPU only", "cpu-kernel", "warning")
    assert "since the AI Core kernel does not list double" in found.message


def test_an_absent_op_is_no_error(on_910b):
    verdict, (found,) = judge(elementwise("Yolo9", "float"), on_910b)
    assert (verdict, found.severity, found.ge_code) == ("not listed", "warning", "EZ3003")


def test_an_attr_value_outside_the_list(on_910b):
    assert judge(elementwise("GeluV2", "float", approximate="tanh"), on_910b) == ("listed", [])
    _, (found,) = judge(elementwise("GeluV2", "float", approximate="erf"), on_910b)
    assert (found.rule, found.help) == ("kernel-mismatch", 'it allows "none", "tanh"')


def test_an_input_that_must_be_constant(on_910b):
    def concat(axis):
        parts = [tensor("bfloat16", dynamic_input="x")] * 2
        return entry("ConcatV2", [*parts, axis], [tensor("bfloat16", [16, 16])], N=2)

    assert judge(concat(constant("int32", [0])), on_910b) == ("decided by code", [])
    _, (found,) = judge(concat(tensor("int32", [1])), on_910b)
    assert "needs `concat_dim` to be a constant" in found.message


@pytest.mark.parametrize(
    ("with_toolkit", "reason"), [(False, "--toolkit"), (True, "has no table for KirinX90")]
)
def test_no_table(toolkit, with_toolkit, reason):
    target = ow.Target("KirinX90", toolkit if with_toolkit else None)
    op = elementwise("Sigmoid", "double")
    assert judge(op, target) == ("no table loaded", [])
    assert reason in ow.check([op], target=target).notes[0].partition("not checked:")[2]


def test_a_broken_op_gets_no_verdict(on_910b):
    op = entry("LogicalAnd", [tensor("int8", [2]), tensor("int8", [3])], [tensor("int8")])
    verdict, found = judge(op, on_910b)
    assert verdict == "not judged"
    assert [it.rule for it in found if it.severity == "error"] == ["incompatible-inputs"]


def test_the_portability_table(cli, toolkit, tmp_path):
    ops = [elementwise("Sigmoid", dtype) for dtype in ("bfloat16", "float")]
    path = tmp_path / "ops.json"
    path.write_text(json.dumps([elementwise("Add", "float", 2), *ops]), "utf-8")
    flags = ["--toolkit", toolkit, "--soc", "Ascend310P3", "--soc", "Ascend910B1"]
    (tmp_path / "more.json").write_text(json.dumps(ops[1:]), "utf-8")
    outcome = cli("check", path, tmp_path / "more.json", *flags)
    assert outcome.status == 0
    assert [line.strip() for line in outcome.out.partition("portability\n")[2].split("\n")[:3]] == [
        "op type  ops  Ascend310P3                         Ascend910B1",
        "Sigmoid  3    listed (2), listed with a cast (1)  listed",
        "Add      1    decided by code                     decided by code",
    ]


def test_threads_leave_no_trace(on_910b, on_310p):
    kinds = [elementwise(op, "float") for op in ("Relu", "Sigmoid", "Identity", "Tanh")]
    ops = (kinds * 500 + [elementwise("Sigmoid", "double")]) * 8
    text = json.dumps(ops, indent=2).encode()
    one, many = (ow.check(text, target=[on_910b, on_310p], jobs=jobs) for jobs in (1, 4))
    assert str(one) == str(many)
    assert "listed (12,000), AI CPU only (8)" in many.notes[0]


def test_every_listed_variant_passes(toolkit, on_910b):
    """An op made from a column of the table draws nothing from the kernel rules."""
    table = json.loads(next(toolkit.rglob("aic-ascend910b-*")).read_text("utf-8"))
    common = {name for name, op in ow.Registry().items() if op.origin == "built-in"}
    ops = []
    for op_type, sections in table.items():
        sides = [
            [sections[f"{side}{n}"] for n in range(64) if f"{side}{n}" in sections]
            for side in ("input", "output")
        ]
        ports = [port for side in sides for port in side]
        rows = [port.get("dtype", "").replace(" ", "").split(",") for port in ports]
        needs_constant = any(port.get("valueDepend") == "required" for port in ports)
        if op_type in common or needs_constant or [""] in rows:
            continue
        for column in set(zip(*rows, strict=False)):
            descs = [tensor(dtype, format="NCHW") for dtype in column]
            ops.append(entry(op_type, descs[: len(sides[0])], descs[len(sides[0]) :]))
    report = ow.check(ops, target=on_910b)
    assert len(ops) > 2000
    assert not [it.message for it in report.diagnostics if "kernel" in it.rule]


def test_a_recurrent_layer_is_judged_by_the_op_that_replaces_it(on_310p):
    x, weights = tensor("float16", [5, 1, 16]), tensor("float16", [1, 48, 16])
    outputs = [tensor("float16", [5, 1, 1, 16]), tensor("float16", [1, 1, 16])]
    op = entry("CommonGRU", [x, weights, weights], outputs, hidden_size=16)
    assert judge(op, on_310p) == ("decided by code", [])


def test_chips_share_a_diagnostic_only_where_the_cause_is_one():
    ops = [elementwise("Sigmoid", "double"), elementwise("Sigmoid", "bfloat16")]
    found = ow.check(ops, target=["Ascend310P3", "Ascend910B1", "Ascend310"]).diagnostics
    assert [it.message.partition(" (")[0] for it in found] == [
        "Sigmoid on Ascend310P3, Ascend910B1 and Ascend310",
        "Sigmoid on Ascend310P3 and Ascend310",
    ]


def test_a_tensor_too_large_for_several_chips():
    op = elementwise("Relu", "float", shape=[2**20, 2**20])
    (found,) = ow.check([op], target=["Ascend910B4", "Ascend910B1"]).diagnostics
    assert "Ascend910B4 has 32 GiB" in found.message
    assert "Ascend910B1 has 64 GiB" in str(found)


def test_a_cast_gets_no_cast(on_310p):
    op = entry("Cast", [tensor("float")], [tensor("bfloat16")], dst_type=27)
    verdict, (found,) = judge(op, on_310p)
    assert (verdict, found.rule) == ("AI CPU only", "cpu-kernel")
