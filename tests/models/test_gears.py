"""Gears that share a pass get the report that a pass for each would give."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import opwright as ow
from opwright._core.lowering import Model
from opwright._core.target import Settings
from opwright.lowering.flags import ModelFlags
from opwright.lowering.onnx_hooks import Hooks
from support.lowering import as_array, node_tests, write_model

CHIPS = ["Ascend310P3", "Ascend910B1"]
BATCHES = "1,2,3,4,5,8,64,255,256,257,300"
IMAGES = "64,64;96,64;128,320;320,320;352,640;640,640"
ODD_IMAGES = "64,64;65,64;8,8;90,96;96,96;1,1;127,128;128,128;160,161;160,160"
TOKENS = "input_ids:-1,-1;attention_mask:-1,-1;token_type_ids:-1,-1"
LENGTHS = [(1, 1), (1, 8), (1, 9), (2, 8), (3, 9), (2, 200), (3, 200), (1, 300), (1, 400), (9, 512)]
TOO_LONG = [(1, 513), (2, 600)]
CACHES = ";".join(f"past_{kind}{layer}:-1,2,-1,16" for layer in (0, 1) for kind in "kv")


class Counter(Hooks):
    passes = 0

    def begin_pass(self, node_count):
        self.passes += 1


def checked(path, flags, shares_passes, registry):
    settings, hooks = Settings(registry, CHIPS, None), Counter(registry, None)
    model = Model.onnx(path, hooks)
    model.shares_passes = shares_passes
    report = model.check(flags, settings)
    return report, (report.to_json(), settings.notes()), hooks.passes


def compared(path, **flags):
    """The report, and how many passes were spared."""
    registry, flags = ow.Registry(), ModelFlags(**flags)
    (report, fast, few), (_, slow, many) = (
        checked(path, flags, it, registry) for it in (True, False)
    )
    assert fast == slow
    assert any("shape gears" in note for note in report.notes), str(report)
    return report, many - few


def gears(rows):
    return ";".join(",".join(map(str, row)) for row in rows)


def batches(shape):
    return {"input_shape": shape, "dynamic_batch_size": BATCHES}


def images(name, sizes):
    return {"input_shape": f"{name}:1,3,-1,-1", "dynamic_image_size": sizes}


def tokens(rows):
    return {"input_shape": TOKENS, "dynamic_dims": gears(row * 3 for row in rows)}


def decoding(rows):
    sizes = ((b, new, b, total, b, new, *(b, past) * 4) for b, new, past, total in rows)
    shapes = f"input_ids:-1,-1;attention_mask:-1,-1;position_ids:-1,-1;{CACHES}"
    return {"input_shape": shapes, "dynamic_dims": gears(sizes)}


STEPS = [(b, new, past, past + new) for b in (1, 2) for new in (1, 3) for past in (7, 8, 300, 301)]
SOUND = [
    ("resnet18", batches("x:-1,3,224,224")),
    ("resnet18", images("x", ODD_IMAGES)),
    ("resnet18_default", batches("x:-1,3,224,224")),
    ("resnet18_qdq", batches("x:-1,3,224,224")),
    ("mbv3", batches("x:-1,3,224,224")),
    ("vit", batches("x:-1,3,224,224")),
    ("whisper_enc", batches("mel:-1,80,3000")),
    ("ocr_det", images("x", IMAGES)),
    ("yolov8n_dyn", images("images", IMAGES)),
    ("yolov8n_dyn", batches("images:-1,3,320,320")),
    ("sd_unet", batches("latent:-1,4,32,32;t:1;text:-1,77,32")),
    ("bert", tokens(LENGTHS)),
    ("bert_default", tokens(LENGTHS)),
    ("minilm_dynq", tokens(LENGTHS)),
    ("qwen2", decoding(STEPS)),
    ("qwen2_default", decoding(STEPS)),
]
FAULTY = [
    ("yolov8n_dyn", images("images", ODD_IMAGES)),
    ("ocr_det", images("x", ODD_IMAGES)),
    ("vit", images("x", "224,224;225,230;239,224;240,240;208,208")),
    ("vit_dynamo", batches("x:-1,3,224,224")),
    ("yolov5n", batches("images:-1,3,320,320")),
    ("bert", tokens(TOO_LONG + LENGTHS)),
    ("bert_dynamo", tokens(LENGTHS + TOO_LONG)),
    ("qwen2", decoding([*STEPS, (1, 3, 7, 5), (2, 1, 7, 9)])),
    ("resnet18", {"input_shape": "x:-1,3,224,224", "dynamic_batch_size": "1,2,4,20000,30000"}),
]


@pytest.mark.parametrize(("name", "flags"), SOUND, ids=[name for name, _ in SOUND])
def test_the_gears_of_real_models_share_passes(real_model, name, flags):
    report, spared = compared(real_model(name), **flags)
    assert report.ok, str(report)
    assert spared > 0


@pytest.mark.parametrize(("name", "flags"), FAULTY, ids=[name for name, _ in FAULTY])
def test_bad_gears_of_real_models_are_found_among_good_ones(real_model, name, flags):
    report, _ = compared(real_model(name), **flags)
    assert not report.ok


def test_a_hundred_gears_take_two_passes(tmp_path):
    text = "net (float[N, 4] x) => (float[] y) { a = MatMul(x, w) y = Softmax(a) }"
    path = write_model(tmp_path, text, w=np.ones((4, 4), np.float32))
    flags = ModelFlags(input_shape="x:-1,4", dynamic_batch_size=gears([range(1, 101)]))
    _, (_, notes), passes = checked(path, flags, True, ow.Registry())
    assert passes == 2
    assert "100" in notes[-1]


def test_each_gear_that_overrides_a_dim_is_named(tmp_path):
    path = write_model(tmp_path, "net (float[2, 4] x) => (float[] y) { y = Relu(x) }")
    report, spared = compared(path, input_shape="x:-1,4", dynamic_batch_size="1,2,3,4")
    (warning,) = report.diagnostics
    assert warning.rule == "overridden-dim"
    assert [f"size {size}" in warning.message for size in "1234"] == [True, False, True, True]
    assert spared == 3


ONE, ZERO = np.int64([1]), np.int64([0])
TRAPS = {
    "a dim that is 1": "y = Squeeze(x)",
    "a size that is -1": "n = Shape<end=1>(x) m = Sub(one, n) s = Concat<axis=0>(m, one) "
    "y = Reshape(x, s)",
    "a size that is 0": "n = Shape<end=1>(x) m = Sub(n, one) s = Concat<axis=0>(m, four) "
    "y = Reshape(x, s)",
    "an empty slice": "e = Slice(x, four, large) y = Concat<axis=0>(e, x)",
    "a division by zero": "n = Shape<end=1>(x) m = Sub(n, four) q = Div(n, m) y = Expand(x, q)",
    "a constant taken whole": "n = Shape<end=1>(x) y = Slice(table, zero, n)",
    "an index past the end": "n = Shape<end=1>(x) y = Gather(table, n)",
    "positions past the end": "n = Shape<end=1>(x) p = Slice(numbers, zero, n) q = Mul(p, p) "
    "y = Gather(table, q)",
    "a mask that is folded": "s = Shape(x) m = ConstantOfShape(s) n = Sqrt(m) y = Add(x, n)",
    "integers beside known ones": "r = ReduceMax<axes=[1], keepdims=0>(x) i = Cast<to=7>(r) "
    "y = Concat<axis=0>(i, one)",
    "integers that could be sizes": "r = ReduceMax<axes=[1], keepdims=0>(x) i = Cast<to=7>(r) "
    "y = Div(i, four)",
    "channels that vary": "t = Transpose<perm=[1, 0]>(x) "
    "y = BatchNormalization(t, table, table, table, table)",
    "an uneven split": "a, y = Split(x)",
}


@pytest.mark.parametrize("trap", TRAPS)
def test_what_only_a_fixed_size_shows(tmp_path, trap):
    weights = {"zero": ZERO, "one": ONE, "four": 4 * ONE, "large": 10**6 * ONE}
    weights |= {"table": np.ones(300, np.float32), "numbers": np.arange(400)}
    text = f"net (float[N, 4] x) => (float[] y) {{ {TRAPS[trap]} }}"
    path = write_model(tmp_path, text, **weights)
    for sizes in ("1,2,3,4,5,6,18,19,64,65,256,257,299,300,301,1024,1025,4096,4097", "300,301,302"):
        for order in (1, -1):
            compared(
                path, input_shape="x:-1,4", dynamic_batch_size=",".join(sizes.split(",")[::order])
            )


def with_gears(case, keeps_later_inputs):
    """For each size in the first input, the model with flags that vary it wherever it stands."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    arrays = dict(
        zip(
            (it.name for it in model.graph.input), map(as_array, case.data_sets[0][0]), strict=False
        )
    )
    if not arrays or not all(isinstance(it, np.ndarray) for it in arrays.values()):
        return
    for name in [] if keeps_later_inputs else list(arrays)[1:]:
        model.graph.initializer.append(numpy_helper.from_array(arrays.pop(name), name))
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    for own in sorted(set(next(iter(arrays.values()), np.empty(())).shape) - {0}):
        shapes = {name: [-1 if it == own else it for it in x.shape] for name, x in arrays.items()}
        for declared in model.graph.input:
            dims = declared.type.tensor_type.shape.dim
            for dim, size in zip(dims, shapes.get(declared.name, ()), strict=False):
                setattr(dim, *(("dim_param", "n") if size < 0 else ("dim_value", size)))
        count = sum(shape.count(-1) for shape in shapes.values())
        sizes = dict.fromkeys([own, own + 1, own + 2, 2 * own, 1, 2, 300, 301])
        flag = ";".join(f"{name}:{gears([shape])}" for name, shape in shapes.items())
        yield model, {"input_shape": flag, "dynamic_dims": gears([it] * count for it in sizes)}


@pytest.mark.parametrize("keeps_later_inputs", [True, False])
def test_onnxs_node_tests_under_gears(tmp_path, keeps_later_inputs):
    path, sharing, cases = tmp_path / "node.onnx", set(), {}
    for case in node_tests():
        cases.setdefault(case.model.graph.node[0].op_type, []).append(case)
    for op_type, all_cases in cases.items():
        for case in all_cases[:: len(all_cases) // 8 + 1]:
            for model, flags in with_gears(case, keeps_later_inputs):
                onnx.save(model, path)
                if compared(path, **flags)[1]:
                    sharing.add(op_type)
    assert sharing >= {"Add", "Conv", "MaxPool", "Softmax", "Transpose"}
