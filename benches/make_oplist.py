#!/usr/bin/env python3
"""Write the reference workload: a large, valid op list with varied shapes.

make_oplist.py OUT.json --ops 200000 [--seed 1] [--indent 2]
"""

import argparse
import json
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
FLOATS = ["float16", "float32", "float"]


def tensor(shape: list[int], dtype: str, fmt: str = "ND", **extra: Any) -> Entry:
    return {"format": fmt, "shape": shape, "type": dtype, **extra}


def entry(op: str, inputs: list[Entry], outputs: list[Entry], **attrs: tuple[str, Any]) -> Entry:
    result: Entry = {"op": op, "input_desc": inputs, "output_desc": outputs}
    if attrs:
        result["attr"] = [{"name": n, "type": t, "value": v} for n, (t, v) in attrs.items()]
    return result


def dims(rng: random.Random, low: int = 1, high: int = 4) -> list[int]:
    return [rng.randint(2, 96) for _ in range(rng.randint(low, high))]


def broadcast(rng: random.Random) -> Entry:
    shape, dtype = dims(rng), rng.choice([*FLOATS, "int32"])
    other = [rng.choice([d, d, 1]) for d in shape[rng.randrange(len(shape)) :]]
    op = rng.choice(["Add", "Sub", "Mul"])
    return entry(op, [tensor(shape, dtype), tensor(other, dtype)], [tensor(shape, dtype)])


def dynamic_add(rng: random.Random) -> Entry:
    upper = rng.choice([-1, rng.randint(8, 512)])
    desc = tensor([-1, *dims(rng, 1, 3)], rng.choice(FLOATS), shape_range=[[1, upper]])
    return entry("Add", [desc, dict(desc)], [dict(desc)])


def relu(rng: random.Random) -> Entry:
    desc = tensor(dims(rng, 4, 4), rng.choice(FLOATS), "NCHW")
    return entry("Relu", [desc], [dict(desc)])


def cast(rng: random.Random) -> Entry:
    shape = dims(rng)
    return entry(
        "Cast", [tensor(shape, "float32")], [tensor(shape, "float16")], dst_type=("int", 1)
    )


def softmax(rng: random.Random) -> Entry:
    desc = tensor(dims(rng, 2, 4), rng.choice(FLOATS))
    return entry("SoftmaxV2", [desc], [dict(desc)], axes=("list_int", [-1]))


def matmul(rng: random.Random) -> Entry:
    m, k, n = (rng.randint(1, 4096) for _ in range(3))
    flip = rng.random() < 0.5
    inputs = [tensor([m, k], "float16"), tensor([n, k] if flip else [k, n], "float16")]
    return entry(
        "MatMulV2",
        inputs,
        [tensor([m, n], "float16")],
        transpose_x1=("bool", False),
        transpose_x2=("bool", flip),
    )


def conv(rng: random.Random) -> Entry:
    n, c_in, c_out = rng.randint(1, 32), rng.randint(3, 256), rng.randint(8, 256)
    size, kernel, stride = rng.randint(14, 224), rng.choice([1, 3, 5]), rng.choice([1, 2])
    pad = kernel // 2
    out = (size + 2 * pad - kernel) // stride + 1
    shapes = [n, c_in, size, size], [c_out, c_in, kernel, kernel], [n, c_out, out, out]
    x, w, y = (tensor(shape, "float16", "NCHW") for shape in shapes)
    return entry(
        "Conv2D",
        [x, w],
        [y],
        strides=("list_int", [1, 1, stride, stride]),
        pads=("list_int", [pad] * 4),
        dilations=("list_int", [1] * 4),
        groups=("int", 1),
        data_format=("string", "NCHW"),
    )


def concat(rng: random.Random) -> Entry:
    rows, dtype = rng.randint(1, 512), rng.choice(FLOATS)
    widths = [rng.randint(1, 512) for _ in range(rng.randint(2, 5))]
    parts = [tensor([rows, width], dtype, dynamic_input="x") for width in widths]
    return entry(
        "ConcatD",
        parts,
        [tensor([rows, sum(widths)], dtype)],
        concat_dim=("int", 1),
        N=("int", len(widths)),
    )


def reduce_sum(rng: random.Random) -> Entry:
    shape, dtype = dims(rng, 2, 4), rng.choice(FLOATS)
    axis = rng.randrange(len(shape))
    return entry(
        "ReduceSumD",
        [tensor(shape, dtype)],
        [tensor(shape[:axis] + shape[axis + 1 :], dtype)],
        axes=("list_int", [axis]),
        keep_dims=("bool", False),
    )


def transpose(rng: random.Random) -> Entry:
    shape, dtype = dims(rng, 2, 4), rng.choice(FLOATS)
    perm = rng.sample(range(len(shape)), len(shape))
    inputs = [tensor(shape, dtype), tensor([len(perm)], "int32", is_const=True, const_value=perm)]
    return entry("Transpose", inputs, [tensor([shape[axis] for axis in perm], dtype)])


MAKERS: list[Callable[[random.Random], Entry]] = [
    broadcast,
    broadcast,
    dynamic_add,
    relu,
    cast,
    softmax,
    matmul,
    conv,
    concat,
    reduce_sum,
    transpose,
]


def entries(count: int, seed: int) -> Iterator[Entry]:
    rng = random.Random(seed)
    for _ in range(count):
        yield rng.choice(MAKERS)(rng)


def with_keys_in_order(value: Any, order: Sequence[str]) -> Any:
    if isinstance(value, dict):
        return {key: with_keys_in_order(value[key], order) for key in order if key in value}
    return [with_keys_in_order(item, order) for item in value] if isinstance(value, list) else value


def with_wrong_dtype(op: Entry) -> Entry:
    """A fault that reading finds."""
    return op | {"output_desc": [op["output_desc"][0] | {"type": "fp16"}]}


def with_wrong_shape(op: Entry) -> Entry:
    """A fault that only the op's shape rule finds."""
    [output] = op["output_desc"]
    return op | {"output_desc": [output | {"shape": [*output["shape"], 2]}]}


def write(path: Path, ops: Iterable[Entry], indent: int | None = None) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write("[\n")
        for index, op in enumerate(ops):
            file.write((",\n" if index else "") + json.dumps(op, indent=indent))
        file.write("\n]\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--ops", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--indent", type=int)
    args = parser.parse_args()
    write(args.out, entries(args.ops, args.seed), args.indent)


if __name__ == "__main__":
    main()
