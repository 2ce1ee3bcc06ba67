"""The generated C++ compiles, and means what the prototype says."""

import ast
import subprocess
from pathlib import Path

import numpy as np

import opwright as ow
from opwright import codegen
from support.codegen import AWKWARD, F16, F32, I32, I64, ORDERED
from support.machine import needs_gxx

pytestmark = needs_gxx

INCLUDE = Path(__file__).with_name("include")
OPTIONAL, REQUIRED, DYNAMIC = range(3)


def run(files, folder):
    """What the stand-in headers print for the files, a tuple for each line."""
    files.write(folder)
    enums = "".join(
        f"enum {enum.__name__} {{{', '.join(f'{item.name} = {item.value}' for item in enum)}}};"
        for enum in (ow.DataType, ow.Format)
    )
    (folder / "enums.h").write_text(f"#pragma once\nnamespace ge {{{enums}}}\n", "utf-8")
    includes = "".join(f'#include "{name}"\n' for name in files)
    (folder / "main.cpp").write_text(includes + "int main() {}\n", "utf-8")
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-trigraphs", f"-I{INCLUDE}", "-I."]
    built = subprocess.run(
        ["g++", *flags, "main.cpp"], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert built.returncode == 0, built.stderr[:3000]
    printed = subprocess.run(
        [folder / "a.out"], capture_output=True, encoding="utf-8", check=True
    ).stdout
    return [ast.literal_eval(line.replace("-nan", "nan")) for line in printed.splitlines()]


def as_printed(value):
    if isinstance(value, list | tuple):
        return [as_printed(item) for item in value]
    if isinstance(value, float):
        with np.errstate(over="ignore"):
            return f"{np.float32(value):.9g}"
    return value.encode() if isinstance(value, str) else value


def test_headers_declare_every_built_in_op(tmp_path):
    built_in = [op for op in ow.Registry().values() if op.tier == "built-in"]
    prototypes = [*built_in, AWKWARD, ORDERED]
    expected = []
    for op in prototypes:
        expected += [
            ("op", op.op_type),
            *((f"{port.kind} input", port.name) for port in op.inputs),
            *((f"{port.kind} output", port.name) for port in op.outputs),
            *(("attr", a.name, *([] if a.required else [a.default])) for a in op.attrs),
            *(("subgraph", slot.name) for slot in op.subgraphs),
            *(("symbol", symbol.name) for symbol in op.symbols),
            ("end", op.op_type),
        ]
    lines = run(codegen.proto(prototypes, file_name="all.h"), tmp_path)
    assert lines == [(tag, *as_printed(values)) for tag, *values in expected]


def test_op_defs_make_the_calls(tmp_path):
    renamed = ow.Prototype("class\\")
    ops = [ORDERED, AWKWARD, renamed, "Conv2D", "Mul", "ConcatV2", "Const", "NoOp"]
    lines = run(codegen.opdef(ops, target=["Ascend910B1", "Ascend310P3"]), tmp_path)
    starts = [number for number, line in enumerate(lines) if line[0] == "op"]
    calls = {
        lines[start][1].decode(): lines[start + 1 : end]
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    }
    assert len(calls) == len(ops)

    def port(call, name, dtypes):
        formats = [ow.Format.FORMAT_ND] * len(dtypes)
        lists = [("DataType", dtypes), ("Format", formats), ("UnknownShapeFormat", formats)]
        return [(call, name), ("ParamType", REQUIRED), *lists]

    assert calls["Ordered"] == [
        *port("Input", b"x", [F16, F32, F16]),
        *port("Input", b"y", [I32, I32, I64]),
        *port("Output", b"z", [F16, F32, F16]),
        ("AddConfig", b"ascend310p"),
        ("AddConfig", b"ascend910b"),
    ]

    awkward = calls["Awkward"]
    kinds = [value for tag, *rest in awkward if tag == "ParamType" for value in rest]
    assert kinds == [REQUIRED, OPTIONAL, DYNAMIC, REQUIRED, REQUIRED, REQUIRED, DYNAMIC]
    for attr in (attr for attr in AWKWARD.attrs if attr.type != "list_string"):
        at = awkward.index(("Attr", attr.name.encode()))
        assert awkward[at + 1] == ("AttrType", REQUIRED if attr.required else OPTIONAL)
        assert list(awkward[at + 2][1:]) == ([] if attr.required else [as_printed(attr.default)])
