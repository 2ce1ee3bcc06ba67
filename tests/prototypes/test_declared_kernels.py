"""Kernels in a Python declaration, and the checks for a chip that follow from them."""

import pickle
from typing import Annotated

import pytest

import opwright as ow
from opwright import TensorDesc
from opwright.custom_op import AiCore, AiCpu, DTypes, DTypeVar, Mark, Named
from support.prototypes import msopgen, port, write
from support.targets import constant, entry, judge, tensor

T = DTypeVar("T", "float16", "float32", "bfloat16")
NEW, OLD = "Ascend910B1", "Ascend310P3"


def declare(*kernels, **options):
    @ow.register_op(op_type="Pick", kernels=kernels, **options)
    def pick(
        x: Annotated[TensorDesc, T, Mark.AUTO_CONTIGUOUS],
        index: Annotated[TensorDesc, DTypes("int32", "int64")],
    ) -> Annotated[TensorDesc, T, Named("y")]:
        return x

    return ow.Registry()["Pick"]


def combinations(kernel):
    rows = (zip(it.dtypes, it.formats, strict=True) for it in kernel.ports)
    return [
        " ".join(
            f"{dtype.name[3:]}:{format.name[7:]}".removesuffix(":ND") for dtype, format in cells
        )
        for cells in zip(*rows, strict=True)
    ]


def pick(dtype, index=None, shape=(8, 16)):
    return entry("Pick", [tensor(dtype, shape), index or tensor("int32")], [tensor(dtype, shape)])


def outcome(op, chip):
    verdict, found = judge(op, chip)
    return verdict, [it.rule for it in found]


def test_annotations_are_multiplied_out():
    first, second = declare(AiCore("ascend910b", "Ascend310P3")).kernels
    assert (first.family, second) == ("ascend910b", first._replace(family="ascend310p"))
    assert combinations(first) == [
        f"{x} {index} {x}" for x in ("FLOAT", "FLOAT16", "BF16") for index in ("INT32", "INT64")
    ]
    assert [it.marks for it in first.ports] == [("AutoContiguous()",), (), ()]
    assert dict(first.settings)["needCheckSupport.flag"] == "false"


def test_lists_line_up_and_a_variable_follows_its_port():
    kernel = AiCore(
        dtypes={"x": ["float16", "float32"], "index": "int32"},
        formats={"x, y": ["FRACTAL_NZ", "ND"]},
        precision_reduce=None,
        settings={"opFile.value": "pick"},
    )
    prototype = declare(kernel)
    [kernel] = prototype.kernels
    assert combinations(kernel) == [
        "FLOAT16:FRACTAL_NZ INT32 FLOAT16:FRACTAL_NZ",
        "FLOAT INT32 FLOAT",
    ]
    assert len(prototype.columns.inputs[0]) == 2
    settings = dict(kernel.settings)
    assert settings["opFile.value"] == "pick" and "precision_reduce.flag" not in settings


def test_an_input_that_is_read_on_the_host_is_nd():
    kernel = AiCore(formats={"x, index": "NCHW"}, marks={"index": Mark.VALUE_DEPEND})
    assert combinations(declare(kernel).kernels[0])[0] == "FLOAT:NCHW INT32 FLOAT"


def test_a_promotion_is_worked_out():
    a, b = DTypeVar("A", "float16", "int8"), DTypeVar("B", "float32", "uint8")

    @ow.register_op(op_type="Mix", kernels=[AiCore()])
    def mix(
        p: Annotated[TensorDesc, a], q: Annotated[TensorDesc, b]
    ) -> Annotated[TensorDesc, DTypeVar.promote("C", a, b)]:
        return NotImplemented

    assert combinations(ow.Registry()["Mix"].kernels[0])[-2:] == [
        "INT8 FLOAT FLOAT",
        "INT8 UINT8 INT16",
    ]


def test_a_port_with_no_annotation_takes_the_dtypes_of_its_kernels():
    core = AiCore("ascend910b", dtypes={"var ->": "float16", "-> var": "float32"})

    @ow.register_op(
        op_type="Step", mutates_args=["var"], kernels=[core, AiCpu(dtypes={"var": "int8"})]
    )
    def step(var: TensorDesc) -> TensorDesc:
        return var

    op = ow.Registry()["Step"]
    names = [[dtype.name for dtype in it.dtypes] for it in op.inputs + op.outputs]
    assert names == [["DT_FLOAT16", "DT_INT8"], ["DT_FLOAT", "DT_INT8"]]


@pytest.mark.parametrize(
    ("kernels", "message"),
    [
        (
            lambda: [AiCore(dtypes={"indx": "int32"})],
            "no port is named `indx`: did you mean `index`",
        ),
        (lambda: [AiCore(dtypes={"-> x": "float16"})], "no output is named `x`"),
        (
            lambda: [AiCore(dtypes={"x": "int8"})],
            "lists DT_INT8 for `x`, whose annotation does not",
        ),
        (lambda: [AiCore(dtypes={"x": []})], "is empty"),
        (lambda: [AiCore(dtypes={"x": "float16", "x, y": "float32"})], "has `x` twice"),
        (
            lambda: [AiCore(dtypes={"x": ["float16"] * 2}, formats={"y": ["ND"] * 3})],
            "2 dtypes for `x` but 3 formats for `y`",
        ),
        (lambda: [AiCore(dtypes={"x": "flaot16"})], "flaot16"),
        (lambda: [AiCore(dtypes={"x": ["float16"] * 9000})], "more than 16,384 combinations"),
        (lambda: [AiCore(dtypes=["float16"])], "expected a dict"),
        (lambda: [AiCore(marks={"x": "contiguous"})], "expected a Mark"),
        (lambda: [AiCore(kinds={"x": "maybe"})], "found 'maybe'"),
        (lambda: [AiCore(dynamic_format="false")], "expected True, False or None"),
        (lambda: [AiCore(settings={"a": 1})], "expected a string"),
        (lambda: [AiCore(["ascend910b"])], "expected a family"),
        (
            lambda: [AiCore("Ascend910B1"), AiCore("Ascend910B")],
            "two AI Core kernels are for ascend910b",
        ),
        (lambda: ["ascend910b"], "expected a list of AiCore"),
    ],
)
def test_a_wrong_kernel_is_refused(kernels, message):
    with pytest.raises(ow.Error, match=message):
        declare(*kernels())
    assert "Pick" not in ow.Registry()


@pytest.mark.parametrize("returns", [TensorDesc, Annotated[TensorDesc, "float16", "float32"]])
def test_the_dtype_of_an_output_is_not_guessed(returns):
    def same(x: Annotated[TensorDesc, T]) -> returns: ...

    with pytest.raises(ValueError, match="ascend910b: it does not say which dtype `output0` has"):
        ow.register_op(op_type="Same", kernels=[AiCore("ascend910b")])(same)


def test_onnx_ops_are_kept_and_pickled():
    prototype = declare(AiCore("ascend910b"), onnx="ai.onnx::11::Pick")
    copy = pickle.loads(pickle.dumps(prototype))
    assert (copy.onnx_ops, copy.kernels) == (("ai.onnx::11::Pick",), prototype.kernels)
    with pytest.raises(ValueError, match="expected a domain, an opset and an op"):
        declare(onnx=["Pick"])


def test_each_chip_is_judged_by_its_own_kernel():
    declare(
        AiCore("ascend910b"),
        AiCore(
            "ascend310p",
            dtypes={"x": "float16", "index": "int32"},
            marks={"index": Mark.VALUE_REQUIRED},
            dynamic_shape_support=False,
        ),
    )
    fixed = constant("int32", [0])
    assert outcome(pick("bfloat16", shape=(-1, 4)), NEW) == ("listed", [])
    assert outcome(pick("float16", fixed), OLD) == ("listed", [])
    for op, cause in [
        (pick("float16"), "needs `index` to be a constant"),
        (pick("float16", fixed, (-1, 4)), "takes no dynamic shapes"),
    ]:
        [found] = judge(op, OLD)[1]
        assert found.rule == "kernel-mismatch" and cause in found.message


def test_an_op_for_other_chips_names_them():
    declare(AiCore("ascend950", "ascend910b"))
    [found] = judge(pick("float16"), OLD)[1]
    assert (found.rule, found.ge_code) == ("kernel-for-other-chips", "EZ3003")
    assert found.message.endswith("a kernel for ascend310p, found only ascend910b, ascend950")


def test_an_op_that_ge_rewrites_needs_no_kernel_of_its_own():
    @ow.register_op(op_type="GlobalAveragePool", kernels=[AiCore("ascend950")])
    def pool(x: Annotated[TensorDesc, T]) -> Annotated[TensorDesc, T]:
        return NotImplemented

    op = entry("GlobalAveragePool", [tensor("float16")], [tensor("float16")])
    assert outcome(op, NEW) == ("decided by code", [])


def test_a_chips_own_kernel_outranks_that_for_every_chip():
    declare(AiCore(), AiCore("ascend910b", need_check_support=True))
    assert [outcome(pick("float16"), chip)[0] for chip in (OLD, NEW)] == [
        "listed",
        "decided by code",
    ]


def test_the_ai_cpu_takes_what_the_ai_core_does_not():
    declare(AiCore("ascend910b"), AiCpu(dtypes={"x": ["float16", "float32"]}))
    assert outcome(pick("float16"), NEW) == ("listed", [])
    assert outcome(pick("float16", tensor("int64")), OLD) == ("AI CPU only", ["cpu-kernel"])


def test_an_optional_output_may_be_left_out(tmp_path):
    @ow.register_op(op_type="Drop")
    def drop(x: TensorDesc) -> tuple[TensorDesc, Annotated[TensorDesc | None, Named("mask")]]:
        return x, None

    registry = ow.Registry()
    outputs = [port("y"), port("mask", param_type="optional")]
    registry.load(write(tmp_path / "op.json", msopgen("Keep", outputs=outputs)))
    half = tensor("float16")
    for op_type in ("Drop", "Keep"):
        assert [it.kind for it in registry[op_type].outputs] == ["required", "optional"]
        entries = [entry(op_type, [half], [half] * count) for count in (1, 2)]
        assert ow.check(entries, registry=registry).diagnostics == []
    assert ow.infer("Drop", [TensorDesc([2])])[1].shape == (-2,)
