"""Models under their atc commands against onnx's own checks, gears, folders, memory and scaling.

python benches/models.py [FOLDER]

FOLDER has the models of ../shared/real/models with their weights. Without it they are made anew.
"""

import contextlib
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import onnx

import opwright as ow
from measure import best_times, milliseconds, peak_megabytes, print_table

ROOT = Path(__file__).absolute().parents[1]
PACKED = ROOT.parent / "shared/real/models"
CHIP = "Ascend310P3"
ROUNDS = 15
LARGE_BYTES = 20e6
"""onnx takes up to a second for a larger file, so that gets three rounds."""
CHAIN_LENGTHS = (1_000, 10_000, 100_000)
LAYERS, WIDTH = 240, 8192
"""So many squares of float32 with this side take 60 GiB."""

BATCHES = [(size,) for size in range(1, 101)]
IMAGES = [(height, width) for height in range(320, 640, 32) for width in range(320, 640, 32)]
TOKENS = [(batch, length) * 3 for batch in range(1, 11) for length in range(32, 352, 32)]
TOKEN_SHAPES = "input_ids:-1,-1;attention_mask:-1,-1;token_type_ids:-1,-1"
GEARS: list[tuple[str, str, str, Sequence[tuple[int, ...]]]] = [
    ("resnet18", "x:-1,3,224,224", "dynamic_batch_size", BATCHES),
    ("mbv3", "x:-1,3,224,224", "dynamic_batch_size", BATCHES),
    ("vit", "x:-1,3,224,224", "dynamic_batch_size", BATCHES),
    ("sd_unet", "latent:-1,4,32,32;t:1;text:-1,77,32", "dynamic_batch_size", BATCHES),
    ("ocr_det", "x:1,3,-1,-1", "dynamic_image_size", IMAGES),
    ("yolov8n_dyn", "images:1,3,-1,-1", "dynamic_image_size", IMAGES),
    ("bert", TOKEN_SHAPES, "dynamic_dims", TOKENS),
    ("minilm", TOKEN_SHAPES, "dynamic_dims", TOKENS),
]


def under_atc(path: Path, input_shape: str, *more: str) -> Callable[[], ow.Report]:
    words = [f"--model={path}", "--framework=5", f"--output={path.with_suffix('')}"]
    words += [f"--soc_version={CHIP}", f"--input_shape={input_shape}", *more]
    check = partial(ow.check_command, words)
    if not (report := check()).op_count:
        sys.exit(str(report))
    return check


def check_with_onnx(path: Path) -> None:
    model = onnx.load(path)
    # It refuses one model that onnxruntime's optimizer wrote, which only makes it look faster.
    with contextlib.suppress(onnx.checker.ValidationError):
        onnx.checker.check_model(model)
    onnx.shape_inference.infer_shapes(model, data_prop=True)


def race(first: Callable[[], object], second: Callable[[], object], rounds: int) -> list[float]:
    return list(best_times({"first": first, "second": second}, rounds).values())


def shown(times: Sequence[float]) -> list[str]:
    """Two times, and the ratio of the second to the first."""
    return [*(f"{seconds * 1e3:,.2f} ms" for seconds in times), f"{times[1] / times[0]:.1f}x"]


def compare_with_onnx(folder: Path) -> None:
    rows, ratios = [], []
    for model in map(json.loads, (PACKED / "models.jsonl").read_text("utf-8").splitlines()):
        path = folder / f"{model['name']}.onnx"
        size, ours = path.stat().st_size, under_atc(path, model["input_shape"])
        times = race(ours, partial(check_with_onnx, path), 3 if size > LARGE_BYTES else ROUNDS)
        ratios.append(times[1] / times[0])
        rows.append((path.stem, f"{model['nodes']:,}", f"{size / 1e6:,.1f} MB", *shown(times)))
    print_table(["Model", "Nodes", "File", "`ow.check_command`", "onnx", "Ratio"], rows)
    print(f"Ratios: least {min(ratios):.1f}x, median {statistics.median(ratios):.1f}x\n")


def measure_gears(folder: Path) -> None:
    """atc takes no single gear, so one gear is the first one's sizes in `--input_shape`."""
    rows = []
    for name, shapes, flag, gears in GEARS:
        path, sizes = folder / f"{name}.onnx", gears[0] * shapes.count("-1")
        one = under_atc(path, shapes.replace("-1", "{}").format(*sizes))
        separator = "," if flag == "dynamic_batch_size" else ";"
        listed = separator.join(",".join(map(str, gear)) for gear in gears)
        layout = "ND" if flag == "dynamic_dims" else "NCHW"
        many = under_atc(path, shapes, f"--{flag}={listed}", f"--input_format={layout}")
        if not any("checked 100 shape gears" in note for note in many().notes):
            sys.exit(str(many()))
        rows.append((name, f"`--{flag}`", *shown(race(one, many, ROUNDS))))
    print_table(["Model", "Gears", "1 gear", "100 gears", "Ratio"], rows)


def measure_folder(folder: Path) -> None:
    check = partial(ow.check, folder, target=CHIP)
    times = race(check, partial(check, jobs=1), ROUNDS)
    header = ["Folder", f"{os.cpu_count()} threads", "1 thread", "Ratio"]
    count = len(list(folder.glob("*.onnx")))
    print_table(header, [(f"{count} models, with a chip", *shown(times))])


def chain(length: int, link: str, width: int) -> onnx.ModelProto:
    """`link` is the text of the nodes that lead from `{x}` to `{y}`."""
    body = " ".join(link.format(x=f"v{at}", y=f"v{at + 1}") for at in range(length))
    text = f"chain (float[N, {width}] v0) => (float[N, {width}] v{length}) {{ {body} }}"
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 17]> {text}')


def measure_memory(folder: Path) -> None:
    """The file of weights is sparse, so it takes no room on the disk."""
    path, size = folder / "huge.onnx", 4 * WIDTH * WIDTH
    model = chain(LAYERS, "{y} = MatMul({x}, {y}_weight)", WIDTH)
    for at, node in enumerate(model.graph.node):
        weight = model.graph.initializer.add(name=node.input[1], dims=[WIDTH, WIDTH])
        weight.data_type, weight.data_location = weight.FLOAT, weight.EXTERNAL
        for key, value in {"location": "weights.bin", "offset": at * size, "length": size}.items():
            weight.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    with (folder / "weights.bin").open("wb") as file:
        file.truncate(LAYERS * size)
    programs = {
        "Python alone": "",
        f"`ow.check`, {LAYERS * size >> 30} GiB of external weights": (
            f"import opwright as ow; assert ow.check({str(path)!r}).ok"
        ),
    }
    rows = [(name, f"{peak_megabytes(code):.0f} MB") for name, code in programs.items()]
    print_table(["Process", "Peak memory"], rows)


def measure_scaling(folder: Path) -> None:
    path, rows = folder / "chain.onnx", []
    for length in CHAIN_LENGTHS:
        onnx.save(chain(length // 2, "{y}_in = Relu({x}) {y} = Add({y}_in, v0)", 64), path)
        ours, theirs = race(partial(ow.check, path), partial(check_with_onnx, path), 3)
        each = f"{ours / length * 1e6:.2f} µs"
        rows.append((f"{length:,}", milliseconds(ours), each, f"{theirs / ours:.1f}x"))
    print_table(["Nodes in a chain", "`ow.check`", "For each node", "Ratio to onnx"], rows)


def real_models(folder: Path) -> Path:
    sys.path.append(str(ROOT / "tests"))
    from support.real_models import restore

    folder.mkdir()
    for packed in PACKED.glob("*.onnx.gz"):
        restore(packed, folder / packed.stem)
    return folder


if __name__ == "__main__":
    if not PACKED.is_dir():
        sys.exit("there is no ../shared folder")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        models = Path(sys.argv[1]) if sys.argv[1:] else real_models(scratch / "models")
        compare_with_onnx(models)
        measure_gears(models)
        measure_folder(models)
        measure_memory(scratch)
        measure_scaling(scratch)
