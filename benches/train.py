"""The work from which a profile-guided build learns what is hot: `maturin build --release --pgo`.

Code that never runs here is compiled for size, so each main job has a part. The op lists have
another seed than the benchmarks'. It runs with none of the extras installed.
"""

import tempfile
from pathlib import Path

import opwright as ow
from make_oplist import entries, with_wrong_dtype, with_wrong_shape, write

EXAMPLES = Path(__file__).parents[1] / "examples"
CHIPS = ["Ascend310P3", "Ascend910B1"]
COMMANDS = {
    "classifier.onnx": "--input_shape=images:-1,3,8,8 --dynamic_batch_size=1,2,4,8",
    "detector.onnx": "--input_shape=images:1,3,640,640",
    "ranker.onnx": "--input_shape=tokens:1~8,16,32;mask:1~8,16",
}


def op_lists(folder: Path) -> None:
    ops = list(entries(20_000, seed=2))
    for indent in (None, 2):
        path = write(folder / "ops.json", ops, indent)
        # The counters of an instrumented build are not atomic.
        for target in (None, *CHIPS):
            ow.check(path, target=target, jobs=1)
    for spoil in (with_wrong_dtype, with_wrong_shape):
        str(ow.check(write(folder / "ops.json", map(spoil, ops[:5_000])), jobs=1))


def examples() -> None:
    """Models, commands in scripts, prototypes and operator projects."""
    for _ in range(200):
        for chip in CHIPS:
            for folder in ("models", "scripts", "custom_ops", "project"):
                ow.check(EXAMPLES / folder, target=chip, jobs=1)
            for model, flags in COMMANDS.items():
                words = [f"--model={EXAMPLES / 'models' / model}", "--framework=5", "--output=net"]
                ow.check_command([*words, f"--soc_version={chip}", *flags.split()])


def graphs(folder: Path) -> None:
    graph = ow.Graph("chain")
    value = graph.input("x", ow.TensorDesc([-1, 16], "float16"))
    for _ in range(5_000):
        value = ow.ops.Relu(value + value)
    graph.outputs = [value]
    graph.save(folder / "chain.air")
    ow.check(ow.load(folder / "chain.air"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        op_lists(Path(scratch))
        examples()
        graphs(Path(scratch))
