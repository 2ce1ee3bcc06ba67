"""The C++ of a generated project compiles, runs, and answers as the Python rules do."""

import ast
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright import codegen
from opwright._descs import DTYPE_NAMES
from opwright.codegen._project.parts import OpParts, Request
from support.machine import needs_gxx

pytestmark = needs_gxx

HERE = Path(__file__).with_name("project")
TOOLKIT = os.environ.get("OPWRIGHT_TEST_TOOLKIT")
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wno-unused-value", "-Werror"]


@pytest.fixture(scope="module")
def registry():
    registry = ow.Registry()
    registry.load(HERE / "rules.py")
    return registry


@pytest.fixture(scope="module")
def ops(registry):
    return [op for op in registry.values() if "rules.py" in op.origin]


@pytest.fixture(scope="module")
def folder(registry, ops, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "ops"
    project = codegen.project(ops, target="Ascend910B1", registry=registry)
    assert [note for note in project.notes if "left for you" in note and "plugin" not in note] == []
    project.write(folder)
    enums = "".join(
        f"enum {enum.__name__} {{{', '.join(f'{it.name} = {it.value}' for it in enum)}}};"
        for enum in (ow.DataType, ow.Format)
    )
    statuses = (
        "using graphStatus = unsigned; constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 1;"
    )
    limit = "" if "DT_MAX" in enums else f"constexpr int DT_MAX = {ow._core.DT_MAX};"
    (folder / "enums.h").write_text(
        f"#pragma once\nnamespace ge {{{enums}{statuses}{limit}}}\n", "utf-8"
    )
    return folder


def stand_ins():
    return [f"-I{HERE / 'stand_ins'}"]


def toolkit():
    include = Path(TOOLKIT or "", "include")
    if not TOOLKIT or not (include / "register/op_impl_registry.h").exists():
        pytest.skip("set OPWRIGHT_TEST_TOOLKIT to a CANN toolkit with its headers")
    return [
        "-isystem",
        include,
        "-isystem",
        include / "external",
        f"-I{HERE / 'toolkit'}",
        "-fno-access-control",
    ]


def build(folder, files, *flags, main=""):
    """One translation unit, since each costs seconds."""
    includes = "".join(f'#include "{file.as_posix()}"\n' for file in files)
    (folder / "main.cpp").write_text(includes + main, "utf-8")
    command = ["g++", "-std=c++17", *WARNINGS, "-I.", f"-I{HERE / 'harness'}", *flags, "main.cpp"]
    built = subprocess.run(
        [*command, "-o", "main.exe"], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert built.returncode == 0, built.stderr[:4000]


def run(folder, lines):
    given = "\n".join(lines)
    done = subprocess.run([folder / "main.exe"], input=given, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.splitlines()


def words(value):
    if isinstance(value, list | tuple | bytes):
        return " ".join([str(len(value)), *map(words, value)])
    return value if isinstance(value, str) else str(+value)


def line_of(op, sample, counts):
    def operand(it):
        data = np.array(it.value, DTYPE_NAMES[it.dtype]).tobytes() if it.value else b""
        return f"{words(it.shape)} {words(it.dtype)} {words(data)}"

    attrs = [
        f"{attr.type} {':' * (attr.type == 'string')}{words(value)}"
        for attr, value in zip(op.attrs, sample.attrs, strict=True)
    ]
    parts = [[*map(len, sample.inputs)], counts, [*map(operand, sample.operands)], attrs]
    return " ".join([op.op_type, *map(words, parts)])


@pytest.mark.parametrize("headers", [stand_ins, pytest.param(toolkit, marks=pytest.mark.may_skip)])
def test_inference_passes_its_cases_and_agrees_with_the_rule(headers, folder, registry, ops):
    files = [
        HERE / "harness/node.h",
        *sorted(folder.glob("*/**/*_infershape.cpp")),
        HERE / "harness/main.h",
    ]
    build(folder, files, *headers())

    lines, judges = [], []
    for op in ops:
        inference = OpParts(op, Request(["Ascend910B1"], [], registry, None, None))._inference
        cases = [(sample, answer, None) for sample, answer in inference.answers.items()]
        for case in inference.without_dims + inference.without_ranks:
            cases.append((case.sample, inference.expected(case), case))
        for sample, answer, masked in cases:
            counts = inference.counts(sample, answer)
            lines.append(line_of(op, sample, counts))
            judges.append((answer, masked))
    ran, *printed = run(folder, lines)
    assert ran.startswith("ran ") and int(ran.split()[1]) > 5 * len(ops), [ran, *printed[:9]]

    for line, text, (answer, masked) in zip(lines, printed, judges, strict=True):
        found = ast.literal_eval(text)
        assert (found is None) == (answer.shapes is None), line
        if not answer.is_known:
            assert all(shape == (-2,) for shape, _ in found or ()), line
            continue
        # An optional output that the rule leaves out is not touched.
        assert [s for s, _ in found] == [() if s == (-2,) else s for s in answer.shapes], line
        for (_, dtype), expected in zip(found, () if masked else answer.dtypes, strict=False):
            assert expected in (dtype, ow.DataType.DT_UNDEFINED), line


@pytest.mark.may_skip
def test_all_host_files_compile_with_a_toolkit(folder):
    files = [*folder.glob("*/op_graph/*"), *folder.glob("*/op_host/*.cpp")]
    build(folder, sorted(files), *toolkit(), "-fsyntax-only")
    plugins = [
        file for file in folder.glob("*/framework/*.cpp") if "#error" not in file.read_text("utf-8")
    ]
    build(folder, sorted(plugins), *toolkit(), "-fsyntax-only", "-std=c++14")


def test_plugins_copy_attrs_and_count_members(folder):
    main = """int main() {
        std::string key, json;
        while (std::cin >> key && std::getline(std::cin >> std::ws, json, '~')) {
            ge::Operator source{json == "-" ? "" : json, 3}, target{};
            std::cout << (domi::parsers.at(key)(source, target) ? "failed" : "ok") << std::endl;
        }
    }"""
    files = [
        folder / name / f"framework/{name}_onnx_plugin.cpp"
        for name in ("same", "join", "pieces", "zoom")
    ]
    build(folder, files, *stand_ins(), main=main)

    def node(op_type, *attrs):
        text = json.dumps({"attribute": attrs}, indent=2, sort_keys=True) if attrs else "-"
        return f"ai.onnx::13::{op_type} {text}~"

    pads = {"name": "pads", "type": 7, "ints": [1, -2]}
    tensor = {"name": "other", "type": 4, "t": {"name": "pads", "dims": [1], "raw": '}"{'}}
    nodes = {
        node(
            "Same", tensor, pads, {"name": "alpha", "type": 1, "f": "2.5e-05"}
        ): "alpha=2.5e-05 pads=1 pads=-2 ok",
        node(
            "Same", {"name": "fast", "type": 2}, {"name": "mode", "type": 3, "s": "a, b"}, pads
        ): "fast=0 mode=a, b pads=1 pads=-2 ok",
        node("Same"): "failed",
        node("Same", pads, {"name": "alpha", "type": 2, "i": 1}): "failed",
        node("Same", pads, {"name": "mode", "type": 3, "s": "a\n"}): "failed",
        node("Join", {"name": "axis", "type": 2, "i": -1}): "xs=3 axis=-1 ok",
        node("Pieces"): "ys=3 ok",
        node("Zoom", {"name": "scales", "type": 6, "floats": [0.5, 2.0]}): "scales=0.5 scales=2 ok",
    }
    assert run(folder, nodes) == [*nodes.values()]
