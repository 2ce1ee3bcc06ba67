"""Fills corpus/ with small seeds, cut from real files. Usage: seed.py SHARED TOOLKIT"""

import hashlib
import json
import re
import runpy
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

import opwright as ow

HERE = Path(__file__).parent
REPOSITORY = HERE.parents[1]
MAX_SEED_BYTES = 64 << 10
SOME_COLUMNS = bytes([1, 2, 2, 2, 2, 0, 2, 2, 2, 2, 0, 2, 1, 2, 2, 2, 0, 2])
"""In place of a stored definition's last byte: two inputs and an output, in float16 or float."""


def files(folder: Path, pattern: str) -> Iterator[bytes]:
    return (path.read_bytes() for path in sorted(folder.rglob(pattern)))


def records(path: Path) -> Iterator[Any]:
    return map(json.loads, path.read_bytes().splitlines())


def op_info(shared: Path) -> Iterator[bytes]:
    """Real entries in both forms, under the name of the op that they are compared with."""
    for table in map(json.loads, files(shared / "real/toolkit", "aic*.json")):
        for entry in list(table.values())[::20]:
            yield json.dumps({"Decay": entry}).encode()
            lines = (
                f"{name}.{key}={value}" for name in entry for key, value in entry[name].items()
            )
            yield "\n".join(["[Decay]", *lines]).encode()


def op_lists(shared: Path) -> Iterator[bytes]:
    yield from files(shared / "real/oplists", "*.json")
    workload = runpy.run_path(str(REPOSITORY / "benches/make_oplist.py"))["entries"]
    for seed, indent in enumerate([None, 2, 4, "\t"] * 10):
        yield json.dumps(list(workload(2, seed)), indent=indent).encode()
    for case in records(shared / "cases/singleop.jsonl"):
        yield case.get("text", "").encode(errors="surrogatepass")
    for case in records(shared / "real/shapes.jsonl"):
        yield json.dumps([entry(case["op"], case["inputs"], case["attrs"])]).encode()
    # Every shape rule, even one that no real case reaches.
    for op_type, prototype in ow.Registry().items():
        inputs = [{"shape": [2, 3, 4, 4], "type": "DT_FLOAT16"}] * len(prototype.inputs)
        yield json.dumps([entry(op_type, inputs, {})]).encode()


def entry(op_type: str, inputs: list[Any], attrs: dict[str, Any]) -> dict[str, Any]:
    prototype = ow.Registry().get(op_type)
    declared = {attr.name: attr.default for attr in prototype.attrs} if prototype else {}
    descs = [tensor(given) for given in inputs]
    return {
        "op": op_type,
        "input_desc": descs,
        "output_desc": [tensor({"shape": [1]})] * (len(prototype.outputs) if prototype else 1),
        "attr": [
            {"name": name, "type": attr_type(value), "value": value}
            for name, value in (declared | attrs).items()
            if isinstance(value, int | float | str | list | tuple)
        ],
    }


def tensor(given: dict[str, Any] | None) -> dict[str, Any]:
    if given is None:
        return {"format": "RESERVED", "shape": [], "type": "UNDEFINED"}
    dtype = given.get("type", "float").removeprefix("DT_").lower().replace("bf16", "bfloat16")
    ranges = [[1, 8]] * given["shape"].count(-1)
    desc = {"format": "ND", "shape_range": ranges} | given | {"type": dtype}
    return desc | {"is_const": "const_value" in given}


def attr_type(value: object) -> str:
    if isinstance(value, list | tuple):
        return "list_" + attr_type(value[0] if value else 0)
    return {bool: "bool", float: "float", str: "string"}.get(type(value), "int")


def headers(toolkit: Path) -> Iterator[bytes]:
    for header in files(toolkit / "opp/built-in/op_proto", "*.h"):
        yield header[:2000] + header[-1000:]
        yield from re.findall(rb"(?s)\bREG_OP\(.*?OP_END_FACTORY_REG\(\w+\)", header)


def cpp_sources(shared: Path) -> Iterator[bytes]:
    yield from files(shared / "cases/field", "*.c[cp]*")
    for sample in files(REPOSITORY / "rust/cann/tests/sources", "*.cpp"):
        yield sample.partition(b"/* Read as:")[0]
    yield from files(REPOSITORY / "examples", "*.cpp")


def snapshot_parts(shared: Path, scratch: Path) -> Iterator[bytes]:
    toolkit = shared / "real/toolkit"
    yield from files(toolkit, "*.ini")
    built_in = ow.Registry()
    for table in map(json.loads, files(toolkit, "*.json")):
        yield from (json.dumps({op: table[op]}).encode() for op in table if op in built_in)

    folder, saved = scratch / "toolkit/opp/built-in/op_proto/inc", scratch / "saved.owsnap"
    folder.mkdir(parents=True)
    for header in sorted(HERE.glob("corpus/header/*"))[:20]:
        (folder / "ops.h").write_bytes(header.read_bytes())
        command = ["snapshot", "--toolkit", str(scratch / "toolkit"), "-o", str(saved)]
        run([sys.executable, "-m", "opwright", *command], check=True, capture_output=True)
        yield saved.read_bytes()
        for definitions in last_piece(saved.read_bytes()):
            yield from (definitions, definitions[:-1] + SOME_COLUMNS)


def last_piece(snapshot: bytes) -> Iterator[bytes]:
    """The inflated definitions, of a snapshot that holds nothing else."""
    for start in range(len(snapshot)):
        try:
            yield zlib.decompress(snapshot[start:], wbits=-zlib.MAX_WBITS)
        except zlib.error:
            continue


def graph_files(shared: Path, scratch: Path) -> Iterator[bytes]:
    yield from files(shared, "*.om")
    yield from files(shared, "*.air")
    graphs = [ow.load(path) for path in [*shared.rglob("*.air"), *shared.rglob("*.om")]]
    graphs += [ow.lower(path) for path in models(shared) if ow.check(path).ok]
    for graph in graphs:
        for path in (scratch / "net.air", scratch / "net.txt"):
            graph.save(path)
        yield (scratch / "net.air").read_bytes()
        yield re.sub(rb"\n +", b" ", (scratch / "net.txt").read_bytes())
    for dump in files(shared / "real/dumps", "*.txt"):
        for op in re.findall(rb"(?ms)^  op \{.*?^  \}", dump)[::8]:
            yield b"graph {" + re.sub(rb'\n +(input: ".*")?', b" ", op) + b"}"


def onnx_models() -> Iterator[bytes]:
    """onnx's node tests: as they are, and with named dims and constants for their later inputs."""
    for case in collect_testcases():
        model = case.model
        yield model.SerializeToString()
        for index, (declared, value) in enumerate(
            zip(model.graph.input, case.data_sets[0][0], strict=True)
        ):
            if index and isinstance(value, np.ndarray) and value.size <= 16:
                model.graph.initializer.append(numpy_helper.from_array(value, declared.name))
            for dim in declared.type.tensor_type.shape.dim:
                dim.dim_param = f"d{dim.dim_value}"
        yield model.SerializeToString()


def models(shared: Path) -> list[Path]:
    return [*shared.rglob("*.mindir"), *(REPOSITORY / "tests").rglob("*.mindir")]


def atc_commands(shared: Path) -> Iterator[bytes]:
    for case in records(shared / "cases/atc/commands.jsonl"):
        yield "\n".join(case["args"]).encode()


def scripts(shared: Path) -> Iterator[bytes]:
    yield from (row["text"].encode() for row in records(shared / "real/atc_commands.jsonl"))
    yield from inputs_of("scripts")


def inputs_of(name: str) -> Iterator[bytes]:
    transcript = (REPOSITORY / f"tests/atc/transcripts/{name}.txt").read_bytes()
    yield from re.split(rb"(?m)^=== .*\n", transcript.partition(b"\n$ ")[0])


def add(target: str, seeds: Iterator[bytes]) -> None:
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        if len(seed) <= MAX_SEED_BYTES:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def main(shared: Path, toolkit: Path) -> None:
    add("op_list", op_lists(shared))
    add("atc_command", atc_commands(shared))
    add("side_file", inputs_of("side_files"))
    add("script", scripts(shared))
    add("atc_log", inputs_of("logs"))
    add("header", headers(toolkit))
    add("msopgen", files(shared / "real/msopgen", "*.json"))
    add("op_info", op_info(shared))
    add("binary_config", files(REPOSITORY / "examples/project", "*_binary.json"))
    add("aipp", files(shared / "real/aipp", "*.cfg"))
    add("aipp", (case["config"].encode() for case in records(shared / "cases/atc/aipp.jsonl")))
    add("onnx", onnx_models())
    add("source", cpp_sources(shared))
    add("mindir", map(Path.read_bytes, models(shared)))
    with tempfile.TemporaryDirectory() as scratch:
        add("ge_file", graph_files(shared, Path(scratch)))
        add("snapshot", snapshot_parts(shared, Path(scratch)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
