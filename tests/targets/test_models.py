"""A model's verdicts are about the ops that GE would compile."""

import json

import pytest

import opwright as ow
from support.parser import one_node, parse, save, under_atc

CHIPS = ["Ascend310P3", "Ascend310B1", "Ascend910B1"]
SLICE = "int64[1] a = {0}, int64[1] b = {2}"
TOP = "v, i = TopK (x, k)"
K = "int64[1] k = {2}"


def said(folder, model, chip="Ascend310P3", **options):
    report = ow.check(save(folder, model), target=chip, **options)
    return [(found.rule, found.node) for found in report.diagnostics]


def shape_of(shared, name):
    rows = map(json.loads, (shared / "real/models/models.jsonl").read_text("utf-8").splitlines())
    return next(row["input_shape"] for row in rows if row["name"] == name)


@pytest.mark.parametrize("name", ["resnet18", "mbv3", "yolov5n", "yolov8n", "ocr_cls"])
def test_common_models_get_no_diagnostic(real_model, shared, toolkit, cli, tmp_path, name):
    command = [f"--model={real_model(name)}", "--framework=5", f"--output={tmp_path / 'out'}"]
    command += ["--soc_version=Ascend310P3", f"--input_shape={shape_of(shared, name)}"]
    for flags in ([], ["--toolkit", toolkit]):
        outcome = cli("check", "--format", "json", *flags, "atc", *command)
        assert (outcome.status, json.loads(outcome.out)["diagnostics"]) == (0, [])


ALL = "Ascend310P3, Ascend310B1 and Ascend910B1"
NON_ZERO = ["NonZero on Ascend310B1", "NonZero on Ascend310P3"]
REAL_WARNINGS = {
    "bert": [f"Expand on {ALL}"],
    "frcnn": [
        f"Expand on {ALL}",
        "NonMaxSuppressionV6 on Ascend310B1 and Ascend910B1",
        *NON_ZERO,
        "ScatterElements on Ascend310P3",
    ],
    "sd_unet": [f"Expand on {ALL}"],
    "piper": [
        f"Expand on {ALL}",
        *NON_ZERO,
        f"RandomStandardNormal on {ALL}",
        "Range on Ascend310B1",
    ],
    **{name: [] for name in ["minilm", "ocr_det", "silero_op15", "vit", "whisper_enc"]},
}


@pytest.mark.parametrize("name", REAL_WARNINGS)
def test_what_is_said_of_the_kernels_of_other_models(real_model, shared, cli, name):
    flags = [f"--soc={chip}" for chip in CHIPS] + [f"--input_shape={shape_of(shared, name)}"]
    found = json.loads(cli("check", "--format", "json", real_model(name), *flags).out)[
        "diagnostics"
    ]
    headings = [it["message"].partition(" (CANN")[0] for it in found if "kernel" in it["rule"]]
    assert sorted(headings) == sorted(REAL_WARNINGS[name])


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("tensors", "node"),
    [
        (f"float[4,8] x; {SLICE}", "Slice (x, a, b)"),
        ("float[N,8] x, int64[1] a, int64[1] b", "Slice (x, a, b)"),
        ("float[4,8] x", "ArgMax (x)"),
        ("float[4,8] x", "ArgMin (x)"),
        ("float[4,8] x, float[8,2] w", 'Einsum <equation = "ab,bc->ac"> (x, w)'),
        (f"float[4,8] x; {K}", "y, i = TopK <axis = 0> (x, k)"),
        ("float[4,8] x, int64[2,1] i, float[2,8] u", "ScatterND (x, i, u)"),
        ("float[1,3,8,8] x", "MaxPool <kernel_shape = [2, 2]> (x)"),
        ("float[1,3,8,8] x; float[4] s = {1, 1, 2, 2}", "Resize (x, , s)"),
        ("float[N,4,8] x, float[4] g, float[4] b", "InstanceNormalization (x, g, b)"),
    ],
)
def test_an_op_that_ge_rewrites(tmp_path, chip, tensors, node):
    assert [it for it in said(tmp_path, one_node(tensors, node), chip) if "kernel" in it[0]] == []


def test_the_verdict_is_about_the_replacement(tmp_path):
    model = one_node("int32[4,8] x, int64[2,1] i, int32[2,8] u", "ScatterND (x, i, u)")
    (found,) = ow.check(save(tmp_path, model), target="Ascend310P3").diagnostics
    assert "for its rewrite to ScatterNdUpdate does not list int32" in found.message


def test_an_op_that_only_the_lowering_makes_is_noted(tmp_path):
    report = ow.check(
        save(tmp_path, one_node("int16[4,8] x", "ReduceL2 (x)")), target="Ascend310P3"
    )
    assert not report.diagnostics
    assert any(note.endswith("Opwright's ops of them): ReduceL2") for note in report.notes)


@pytest.mark.parametrize(
    ("inputs", "constants", "rules"),
    [(", int64[64] c", "", [("cpu-kernel", "e")]), ("", ", int64[1] c = {3}", [])],
)
def test_what_depends_on_constants_alone_is_folded(tmp_path, inputs, constants, rules):
    body = "e = Expand (c, s) t = Transpose <perm = [1, 0]> (e) y = Add (x, t)"
    text = f"net (int64[64,64] x{inputs}) => (y) <int64[2] s = {{64, 64}}{constants}> {{ {body} }}"
    assert said(tmp_path, parse(text)) == rules


def test_arithmetic_on_dynamic_shapes_needs_no_kernel(tmp_path):
    body = "s = Shape (x) t = Sub (s, one) y = Expand (f, t)"
    text = f"net (float[N,M] x, float f) => (y) <int64[1] one = {{1}}> {{ {body} }}"
    report = ow.check(save(tmp_path, parse(text)), target="Ascend310")
    assert [found.node for found in report.diagnostics] == ["y"]


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("y = Add (i, n)", [("int32-indices", "y")]),
        ("t = Neg (i) y = Concat <axis = 0> (n, t)", [("int32-indices", "y")]),
        ("w = Cast <to = 7> (i) y = Add (w, n)", []),
        ("y = Add (i, i)", []),
        ("y = GatherElements <axis = 1> (x, i)", []),
        # The AI Core expands int32, but not int64.
        ("y = Expand (i, s)", []),
        ("w = Cast <to = 7> (i) y = Expand (w, s)", [("cpu-kernel", "y")]),
    ],
)
def test_the_indices_of_top_k_are_int32(tmp_path, body, rules):
    constants = f"{K}, int64[2] s = {{3, 2}}"
    model = parse(f"net (float[1,8] x, int64[1,2] n) => (y) <{constants}> {{ {TOP} {body} }}")
    assert said(tmp_path, model) == rules


def test_indices_that_leave_the_model_are_noted_and_stay_onnxs_in_shapes(tmp_path, cli):
    path = save(tmp_path, parse(f"net (float[1,8] x) => (v, i) <{K}> {{ {TOP} }}"))
    report = ow.check(path)
    assert not report.diagnostics
    assert any(
        note.endswith("atc gives `i` as int32, where ONNX has int64") for note in report.notes
    )
    assert (
        json.loads(cli("shapes", path, "--format", "json").out)["values"]["i"]["dtype"] == "int64"
    )


@pytest.mark.parametrize(("chip", "count"), [("Ascend910B1", 1), ("Ascend950PR_9599", 0)])
def test_arg_min_gives_int64_only_on_later_chips(tmp_path, chip, count):
    model = parse("net (float[4,8] x, int64[1,8] n) => (y) { i = ArgMin (x) y = Add (i, n) }")
    assert said(tmp_path, model, chip) == [("int32-indices", "y")] * count


@pytest.mark.parametrize(("to", "rules"), [(6, []), (1, [("cpu-kernel", "i")])])
def test_non_zero_takes_in_a_cast_to_int32(tmp_path, to, rules):
    model = parse(f"net (float[8] x) => (y) {{ i = NonZero (x) y = Cast <to = {to}> (i) }}")
    assert said(tmp_path, model) == rules


@pytest.mark.parametrize("line", ["pool", "OpType::MaxPoolV3", "MaxPool_0"])
def test_a_node_that_keeps_its_dtype_gets_no_cast(tmp_path, line):
    body = "[pool]" * (line == "pool") + " y = MaxPool <kernel_shape = [2, 2]> (x)"
    path = save(tmp_path, parse(f"net (float[1,3,8,8] x) => (y) {{ {body} }}"))
    (keep := tmp_path / "keep.cfg").write_text(line, "utf-8")
    assert not under_atc(path).diagnostics
    (found,) = under_atc(path, f"--keep_dtype={keep}").diagnostics
    assert "does not list float32" in found.message
    assert found.help.endswith("marked to keep its dtypes")


def test_dynamic_shapes_on_a_chip_without_them_are_one_cause(tmp_path):
    model = parse("net (float[N,8] x) => (y) { a = Relu (x) b = Tanh (a) y = Add (a, b) }")
    (found,) = ow.check(save(tmp_path, model), target="Ascend310").diagnostics
    assert found.message.startswith("dynamic shapes on Ascend310 (CANN 8.1.RC1):")
    assert found.message.endswith("(3 nodes)")
