"""Small models for atc's ONNX parser."""

from pathlib import Path

import onnx
import onnx.parser

import opwright as ow
from opwright._core.target import Settings
from opwright._registry import resolve
from opwright.lowering.obstacles import find_obstacles


def parse(text, opset=17, imports=""):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}{imports}]>{text}')


def one_node(tensors, node, opset=17):
    """`tensors` are the inputs, then `;` and the constants. The node's output is `y`."""
    inputs, _, constants = tensors.partition(";")
    body = node if node.partition("<")[0].count("=") else f"y = {node}"
    return parse(f"net ({inputs}) => (y) <{constants}> {{ {body} }}", opset)


def node_cases():
    """Each is its tensors, its settings, its node and the kinds of its obstacles."""
    lines = (Path(__file__).parents[1] / "atc/parser_nodes.txt").read_text("utf-8").splitlines()
    for line in filter(None, lines):
        if line.startswith("=="):
            tensors, _, settings = line[2:].partition("@")
        elif not line.startswith("#"):
            expected, _, node = line.partition(": ")
            yield tensors, settings.split(), node, [] if expected == "-" else expected.split()


def save(folder, model):
    onnx.save(model, path := folder / "model.onnx")
    return path


def obstacles(folder, model, cann=None, chip=None):
    settings = Settings(resolve(None), [chip] if chip else [], None, cann)
    return find_obstacles(save(folder, model), settings)


def kinds(folder, model, **settings):
    return [obstacle.kind for obstacle in obstacles(folder, model, **settings)]


def under_atc(path, *flags, cann=None):
    required = ["--framework=5", f"--output={path.parent / 'out'}", "--soc_version=Ascend310P3"]
    return ow.check_command([f"--model={path}", *required, *flags], cann=cann)


def verdict(report):
    return [fault for fault in report.diagnostics if fault.rule.startswith("atc-")]
