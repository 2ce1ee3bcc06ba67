"""Kernels in generated files: each chip's lists come back from Python and from an OpDef."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright import DataType, Format, codegen
from opwright._core.registry import CONFIG_FLAGS
from opwright._prototype_parts import Kernel, KernelPort, Port, dtypes_across
from opwright.custom_op import Mark
from support.codegen import F16, F32, I32, I64, read_back

OP_DEFS = Path(__file__).with_name("op_defs")
BF16, FP8 = DataType.DT_BF16, DataType.DT_FLOAT8_E5M2
ND = Format.FORMAT_ND

BLEND = """\
@register_op(
    op_type="Blend",
    kernels=[
        AiCore(
            "ascend910b",
            "ascend910_93",
            dtypes={"x, y": "float16 float32 bfloat16", "size": "int64", "mask": "bool"},
            marks={"x": Mark.AUTO_CONTIGUOUS},
        ),
        AiCore(
            "ascend310p",
            dtypes={"x, y": "float16", "size": "int64", "mask": "bool"},
            formats={"x": "FRACTAL_NZ"},
            unknown_shape_formats={"x": "ND"},
            dynamic_rank_support=False,
            precision_reduce=None,
            settings={"opFile.value": "blend_nz"},
        ),
    ],
)
def blend(
    x: TensorDesc,
    size: Optional[Annotated[TensorDesc, Mark.VALUE_DEPEND]],
"""


def loaded(path):
    registry = ow.Registry()
    assert registry.load(path).ok
    return registry["Blend"]


def through(form, op, folder, **options):
    files = form(op, **options)
    registry, report = read_back(files, folder / form.__name__)
    assert report.ok
    return registry[op.op_type], files.notes


def with_kernels(kernels, inputs=(("x", "required"),), outputs=(("y", "required"),)):
    ports = [
        Port(name, kind, dtypes_across(kernels, at))
        for at, (name, kind) in enumerate((*inputs, *outputs))
    ]
    return ow.Prototype("Probe", ports[: len(inputs)], ports[len(inputs) :])._with(kernels)


def same_on_both(family, *dtypes):
    port = KernelPort(dtypes, (ND,) * len(dtypes), (ND,) * len(dtypes))
    return Kernel("AI Core", family, (port,), (port,), [row[1:] for row in CONFIG_FLAGS])


def dtypes_by_family(op):
    return {kernel.family: kernel.inputs[0].dtypes for kernel in op.kernels}


@pytest.mark.parametrize("name", ["blend_def.cpp", "blend_aicpu_def.cpp"])
def test_an_op_def_comes_back_from_python(tmp_path, name):
    op = loaded(OP_DEFS / name)
    declared, notes = through(codegen.python, op, tmp_path)
    back, more_notes = through(codegen.opdef, declared, tmp_path)
    assert notes + more_notes == ()
    assert op == declared == back and {*op.kernels} == {*declared.kernels} == {*back.kernels}


def test_the_declaration_of_an_op_def_is_short():
    [text] = codegen.python(loaded(OP_DEFS / "blend_def.cpp")).values()
    assert text[text.index("@register_op") : text.index("    *,")] == BLEND


@st.composite
def kernels(draw, family, kinds):
    count = draw(st.integers(1, 4) | st.just(24))

    def row(*items):
        one = st.sampled_from(items)
        return tuple(
            draw(st.lists(one, min_size=count, max_size=count) | one.map(lambda it: [it] * count))
        )

    def port(kind):
        marks = draw(st.sets(st.sampled_from([*Mark]), max_size=2))
        marks -= {Mark.VALUE_DEPEND} if Mark.VALUE_REQUIRED in marks else set()
        is_on_host = any(mark.name.startswith(("VALUE", "SCALAR")) for mark in marks)
        formats = row(ND) if is_on_host else row(ND, Format.FORMAT_NCHW)
        dynamic = row(ND, Format.FORMAT_FRACTAL_NZ) if draw(st.booleans()) else formats
        own_kind = draw(st.sampled_from([None, None, "optional"])) if kind == "required" else None
        calls = [mark.value for mark in marks]
        return KernelPort(row(F16, F32, I32, I64), formats, dynamic, own_kind, calls)

    keys = st.sampled_from(["opFile.value", 'odd "key"', *(row[1] for row in CONFIG_FLAGS)])
    pairs = draw(st.dictionaries(keys, st.sampled_from(["true", "false", "a\\b"]), min_size=1))
    ports = [*map(port, kinds)]
    return Kernel("AI Core", family, ports[:2], ports[2:], [*pairs.items()])


@st.composite
def ops(draw):
    kinds = [draw(st.sampled_from(["required", "optional", "dynamic"])) for _ in range(4)]
    families = ["ascend310p", "ascend910b", "ascend950", "ascend2000"]
    own = [draw(kernels(family, kinds)) for family in families[: draw(st.integers(1, 3))]]
    own += [own[0]._replace(family=families[-1])] * draw(st.booleans())
    ports = [*zip(["var", "from", "var", "y"], kinds, strict=True)]
    return with_kernels(own, ports[:2], ports[2:])


@settings(max_examples=30)
@given(ops())
def test_any_kernels_come_back(tmp_path_factory, op):
    for form in (codegen.python, codegen.opdef):
        back, notes = through(form, op, tmp_path_factory.mktemp("op"))
        assert (back, notes) == (op, ())
        assert {it.family: it for it in back.kernels} == {it.family: it for it in op.kernels}, form


def test_no_chip_gets_a_dtype_that_it_lacks(tmp_path):
    op = with_kernels([same_on_both(None, F16, BF16, FP8)])
    chips = ["Ascend310P3", "Ascend910B1", "ascend950"]
    back, notes = through(codegen.opdef, op, tmp_path, target=chips)
    assert dtypes_by_family(back) == {
        "ascend310p": (F16,),
        "ascend910b": (F16, BF16),
        "ascend950": (F16, BF16, FP8),
    }
    assert notes[0].endswith("lacks bfloat16, float8_e5m2, so it gets 1 of the 3 combinations")


def test_a_chip_that_can_run_nothing_gets_no_kernel(tmp_path):
    op = with_kernels([same_on_both("ascend310p", BF16), same_on_both("ascend910b", BF16)])
    assert dtypes_by_family(through(codegen.opdef, op, tmp_path)[0]) == {"ascend910b": (BF16,)}
    with pytest.raises(ValueError, match="Probe: ascend310p lacks bfloat16, so none"):
        codegen.opdef(op, target="Ascend310P3")


def test_named_chips_replace_the_declared_ones(tmp_path):
    op = with_kernels([same_on_both("ascend910b", F16), same_on_both("ascend950", F32)])
    back, notes = through(codegen.opdef, op, tmp_path, target=["ascend950", "ascend310p"])
    assert dtypes_by_family(back) == {"ascend310p": (F16,), "ascend950": (F32,)}
    assert notes == ("Probe: no kernel is declared for ascend310p, so it gets that of ascend910b",)


def test_msopgen_gets_the_combinations_of_all_chips(tmp_path):
    op = with_kernels([same_on_both("ascend310p", F16, I32), same_on_both("ascend910b", F16, F32)])
    assert dtypes_by_family(through(codegen.msopgen, op, tmp_path)[0]) == {None: (F16, I32, F32)}


def test_an_ai_cpu_kernel_needs_a_file_of_its_own():
    on_cpu = Kernel("AI CPU", None, (KernelPort((I64,)),), (KernelPort((I64, I32)),))
    op = with_kernels([same_on_both("ascend910b", F16), on_cpu])
    assert [*codegen.opdef(op)] == ["probe_aicpu_def.cpp", "probe_def.cpp"]
    assert "the AI CPU kernel is left out" in codegen.opdef(op, file_name="one.cpp").notes[0]


def test_a_declaration_gains_the_dtypes_that_only_its_kernels_have(tmp_path):
    narrow = ow.Prototype("Probe", [Port("x", dtypes=(F16,))], [Port("y", dtypes=(F32, F16, I32))])
    back, notes = through(codegen.python, narrow._with([same_on_both(None, F16, F32)]), tmp_path)
    assert [port.dtypes for port in back.inputs + back.outputs] == [(F32, F16), (F32, F16, I32)]
    assert notes == ("Probe: `x` gains float32, which its kernels list",)


def test_marks_need_no_kernel(tmp_path):
    marked = Kernel("AI Core", None, [KernelPort(marks=["AutoContiguous()"])], [KernelPort()])
    op = with_kernels([marked])
    declared, _ = through(codegen.python, op, tmp_path)
    assert declared.kernels == op.kernels
    [kernel] = through(codegen.opdef, declared, tmp_path, target="ascend910b")[0].kernels
    assert (kernel.inputs[0].marks, kernel.inputs[0].dtypes) == (("AutoContiguous()",), (F16, F32))


def test_a_call_that_is_not_recorded_is_named(tmp_path):
    text = (OP_DEFS / "blend_def.cpp").read_text("utf-8")
    (tmp_path / "blend_def.cpp").write_text(
        text.replace(".Follow(", ".InitValue(0).Follow("), "utf-8"
    )
    for form in (codegen.python, codegen.opdef):
        assert "the call `InitValue` is left out" in form(loaded(tmp_path)).notes[0]


def test_a_declaration_keeps_the_onnx_ops_that_a_node_can_have(tmp_path):
    op = ow.Prototype("Probe")._with([], ["ai.onnx::11::Probe", "aten::probe"])
    back, notes = through(codegen.python, op, tmp_path)
    assert back.onnx_ops == ("ai.onnx::11::Probe",) and "`aten::probe` is left out" in notes[0]
