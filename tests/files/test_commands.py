"""`show`, `diff` and `convert`."""

import html
import io
import json
import re
import subprocess

import numpy as np
import pytest

import opwright as ow
from opwright._cli import main
from support.machine import BROWSER

HOSTILE = '</script><img src=x onerror="document.title=1">\x1b[2J\\'


def layers(batch=4):
    graph = ow.Graph("net")
    x = graph.input("x", ow.TensorDesc([batch, 8], "float32"))
    for number in range(2):
        weights = graph.constant(np.full((8, 8), number, np.float32), name=f"w{number}")
        x = graph.add("MatMulV2", [x, weights], name=f"dense{number}").output()
    axes = graph.constant(np.int32([1]), name="axes")
    graph.outputs = [graph.add("ReduceSum", [x, axes], name="sum").output()]
    return graph


@pytest.fixture
def saved(tmp_path):
    def save(graph, name="net.air"):
        graph.save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def faulty(saved):
    graph = layers()
    graph.node("dense1").name = HOSTILE
    graph.node("w1").attrs["value"] = np.zeros((5, 8), np.float32)
    return saved(graph, "faulty.air")


def test_summary(cli, saved):
    assert cli("show", saved(layers())).out.splitlines() == [
        "graph net: 8 nodes",
        "",
        "inputs:",
        "  x  float32[4, 8]",
        "",
        "outputs:",
        "  sum  float32[4]",
        "",
        "ops:",
        "  Const      3",
        "  MatMulV2   2",
        "  Data       1",
        "  NetOutput  1",
        "  ReduceSum  1",
        "",
        "weights: 516 bytes in 3 constants",
    ]
    assert json.loads(cli("show", saved(layers()), "--format", "json").out)["weight_bytes"] == 516


def test_listing(cli, saved):
    assert cli("show", saved(layers()), "--format", "listing").out.splitlines()[-3:] == [
        "  axes = Const(value=[1]) -> int32[1]",
        "  sum = ReduceSum(dense1, axes, keep_dims=false) -> float32[4]",
        "  Node_Output = NetOutput(sum)",
    ]


@pytest.mark.parametrize("form", ["summary", "listing", "dot", "html"])
def test_names_stay_text(cli, faulty, form):
    shown = cli("show", faulty, "--format", form)
    assert shown.status == 0
    assert "\x1b" not in shown.out
    assert form != "html" or "<img" not in shown.out


def test_dot_marks_the_node_at_fault(cli, faulty, tmp_path):
    cli("show", faulty, "-o", tmp_path / "net.dot")
    lines = (tmp_path / "net.dot").read_text("utf-8").splitlines()
    (marked,) = [line for line in lines if "#ffb3b3" in line]
    assert r"onerror=\"document.title=1\">" in marked
    assert sum(" -> " in line for line in lines) == 7


def test_the_page_needs_nothing_else(cli, faulty):
    page = cli("show", faulty, "--format", "html").out
    assert not re.search(r"https?:|<link|<script src|url\(|@import", page)
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    (found,) = data["diagnostics"]
    assert data["nodes"][found["node"]]["op_type"] == "MatMulV2"


@pytest.mark.skipif(not BROWSER, reason="there is no Chromium or Chrome")
def test_the_page_works_in_a_browser(cli, faulty, tmp_path):
    steps = """<script>
        search.value = "type:matmulv2 script"; runSearch();
        search.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
        drawPicture(); drawMap();
        const middle = {offsetX: picture.clientWidth / 2, offsetY: picture.clientHeight / 2};
        document.title = `${found.length} ${boxAt(middle).severity}`;
    </script></body>"""
    page = tmp_path / "net.html"
    page.write_text(cli("show", faulty, "--format", "html").out.replace("</body>", steps), "utf-8")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [BROWSER, *flags.split(), f"--user-data-dir={tmp_path}/profile", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    panel = re.search(r"<aside.*</aside>", dom)[0]
    assert "<title>1 error</title>" in dom
    assert "error[incompatible-inputs]" in panel
    assert html.escape("</script><img", quote=False) in panel


def test_diff_names_every_kind_of_change(cli, saved):
    before, after = layers(), layers()
    after.node("w0").attrs["value"] = np.ones((8, 8), np.float32)
    after.node("dense0").attrs["transpose_x2"] = True
    after.node("dense0").set_output_desc(0, ow.TensorDesc([4, 8], "float16", "NC"))
    after.node("dense1").set_input("x2", after.node("w0")).add_control_input(after.node("x"))
    after.remove(after.node("w1"))
    after.add("NoOp", name="extra")
    paths = saved(before, "before.air"), saved(after, "after.txt")

    weights = "<float32[8, 8], 256 bytes>"
    found = cli("diff", *paths)
    assert found.status == 0
    assert cli("diff", *paths, "--exit-code").status == 1
    assert {
        "- Const w1",
        "+ NoOp extra",
        "~ MatMulV2 dense0",
        "    output y dtype: float32 -> float16",
        "    output y format: ND -> NC",
        "    attr transpose_x2: false -> true",
        "    input x2: w1 -> w0",
        "    control input: (none) -> x",
        f"    attr value: {weights} -> {weights} with other content",
        "1 node re-linked: 1 MatMulV2",
    } <= set(found.out.splitlines())


def test_diff_reports_a_shape_where_it_is_made(cli, saved):
    found = cli("diff", saved(layers(4), "a.air"), saved(layers(6), "b.air")).out
    assert "~ MatMulV2 dense1\n    output y shape: [4, 8] -> [6, 8]\n~ ReduceSum" in found


def test_diff_pairs_repeated_names_in_order(cli, tmp_path):
    path = tmp_path / "twins.txt"
    path.write_text(
        'graph { op { name: "twin" type: "Const" } op { name: "twin" type: "NoOp" } }', "utf-8"
    )
    assert cli("diff", path, path, "--exit-code").status == 0


def test_diff_minds_the_names_of_inputs_only(cli, saved):
    renamed, path = layers(), saved(layers(), "a.air")
    for name in ("dense0", "w1"):
        renamed.node(name).name = name.upper()
    found = cli("diff", path, saved(renamed), "--exit-code")
    assert (found.status, found.out) == (0, "no differences\n")
    assert "2 nodes differ only in name" in found.err
    listed = json.loads(cli("diff", path, saved(renamed), "--format=json").out)["renamed"]
    assert [(it["was"], it["node"]) for it in listed] == [("dense0", "DENSE0"), ("w1", "W1")]
    renamed.node("x").name = "image"
    assert "~ Data image (was x)\n    name: x -> image\n" in cli("diff", path, saved(renamed)).out


def test_diff_takes_copies_of_a_constant_for_one(cli, saved):
    def adding(numbers, is_shared):
        graph = ow.Graph("net")
        x, one = graph.input("x", ow.TensorDesc([2])), is_shared and graph.constant(1.0)
        for number in numbers:
            x = x + (one or number)
        graph.outputs = [x]
        return graph

    shared = saved(adding([1, 1, 1], True), "shared.air")
    assert cli("diff", shared, saved(adding([1, 1, 1], False))).out == "no differences\n"
    found = cli("diff", shared, saved(adding([1, 2, 1], False)), "--format=summary").out
    assert found == "1 node added: 1 Const\n1 node re-linked: 1 Add\n"


def test_diff_matches_subgraphs_through_their_nodes(cli, saved):
    def branching(ops):
        graph = ow.Graph("net")
        x = graph.input("x", ow.TensorDesc([], "float32"))
        for op in ops:
            (x,) = ow.ops.If(x, [x], op, ow.ops.Neg) if op else [ow.ops.Exp(x)]
        graph.outputs = [x]
        return graph

    before = saved(branching([ow.ops.Relu, ow.ops.Abs]), "a.air")
    after = saved(branching([None, ow.ops.Relu, ow.ops.Tanh]))
    assert cli("diff", before, after, "--format=summary").out == (
        "1 node added: 1 Exp\n1 node retyped: 1 Tanh\n1 node re-linked: 1 If\n"
    )


@pytest.mark.parametrize(
    ("name", "removed"), [("resnet18", []), ("yolov8n", ["/model.22/dfl/Transpose_1"])]
)
def test_diff_matches_two_exports_of_a_network(cli, real_model, name, removed):
    paths = real_model(name), real_model(f"{name}_default")
    found = json.loads(cli("diff", *paths, "--format=json").out)
    assert [it["node"] for it in found["removed"] if it["op_type"] != "Const"] == removed
    assert {it["op_type"] for it in found["added"]} <= {"Const"}


def test_diff_looks_into_subgraphs(cli, saved):
    def branching(op):
        graph = ow.Graph("net")
        x = graph.input("x", ow.TensorDesc([], "float32"))
        branches = {
            "then_branch": lambda value: op(value, name="step"),
            "else_branch": ow.ops.Neg,
        }
        graph.outputs = graph.add("If", [x, [x]], subgraphs=branches).outputs
        return graph

    paths = saved(branching(ow.ops.Relu), "a.air"), saved(branching(ow.ops.Abs), "b.air")
    (item,) = json.loads(cli("diff", *paths, "--format", "json").out)["changed"]
    assert item["node"] == "step"
    assert item["subgraph"] is not None
    assert item["changes"] == [{"kind": "type", "what": "type", "before": "Relu", "after": "Abs"}]


def test_an_op_list_has_each_kernel_once(cli, saved, tmp_path):
    converted = cli("convert", saved(layers()), "-o", tmp_path / "ops.json")
    assert (converted.status, converted.err) == (0, "wrote 2 distinct ops for 3 nodes\n")
    assert ow.check(tmp_path / "ops.json").diagnostics == []
    product, total = ow.parse_op_list(tmp_path / "ops.json")
    assert (product.op_type, product.constants) == ("MatMulV2", {})
    assert total.constants["axes"].numpy().tolist() == [1]


def test_an_op_list_says_what_it_leaves_out(cli, saved, tmp_path):
    graph = layers()
    graph.add("Mystery", {"x": graph.inputs[0]}, outputs=["y"])
    converted = cli("convert", saved(graph), tmp_path / "ops.json")
    assert "left out 1 Mystery node: output 0 has an unknown dtype" in converted.err
    assert ow.check(tmp_path / "ops.json").ok


def test_a_faulty_graph_gives_no_op_list(cli, faulty, tmp_path):
    converted = cli("convert", faulty, tmp_path / "ops.json")
    assert converted.status == 1
    assert "incompatible-inputs" in converted.err
    assert not (tmp_path / "ops.json").exists()


def test_models_are_lowered_with_atc_s_flags(cli, shared, tmp_path):
    model = shared / "cases/mindir/dynamic_batch.mindir"
    (source,) = ow.lower(model).inputs
    shape = [5, *source.desc.shape[1:]]
    flag = f"--input_shape={source.node.name}:{','.join(map(str, shape))}"
    assert cli("convert", "--model", model, "--output", tmp_path / "m.air", flag).status == 0
    assert list(ow.load(tmp_path / "m.air").inputs[0].desc.shape) == shape
    assert cli("diff", model, tmp_path / "m.air", flag).out == "no differences\n"
    assert f"float32{shape}" in cli("show", model, flag).out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("convert net.air", "expected one output"),
        ("convert net.air net.om", "must end in .air, .txt or .json"),
        ("convert net.air net.air", "would replace the input"),
        ("convert net.air missing/net.txt", "No such file"),
        ("convert net.air net.txt --input_shape x:1,8", "applies only to .onnx and .mindir"),
        ("show", "expected one input"),
        ("show net.air -o net.air", "would replace the input"),
        ("diff net.air other.air", "other.air: No such file"),
    ],
)
def test_wrong_calls(cli, saved, monkeypatch, arguments, expected):
    monkeypatch.chdir(saved(layers()).parent)
    outcome = cli(*arguments.split())
    assert outcome.status == 2
    assert expected in outcome.err


def test_a_picture_format_that_is_not_written_is_refused(cli, saved, tmp_path):
    outcome = cli("show", saved(layers()), "-o", tmp_path / "net.svg")
    assert (outcome.status, (tmp_path / "net.svg").exists()) == (2, False)
    assert "dot -Tsvg" in outcome.err


@pytest.mark.parametrize("form", ["html", "dot", "json"])
def test_data_is_utf_8_on_a_terminal_that_is_not(saved, monkeypatch, form):
    graph, terminal = layers(), io.TextIOWrapper(io.BytesIO(), encoding="gbk")
    graph.name = "网络"
    monkeypatch.setattr("sys.stdout", terminal)
    assert main(["show", str(saved(graph)), "--format", form]) == 0
    assert "网络" in terminal.buffer.getvalue().decode()
