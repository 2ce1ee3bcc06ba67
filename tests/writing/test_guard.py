"""Which files a command, or a writer in Python, may replace."""

import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from opwright._output_kinds import TEXT_GRAPH
from opwright._writing import Guard, Output
from support.machine import symlink
from support.weights import contents, weighted

EXAMPLES = Path(__file__).parents[2] / "examples"
MINDIR = Path(__file__).parents[1] / "lowering/mindir/assign_if.mindir"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs links and modes")

WRITERS = {
    "air": "convert a.air -o out.air",
    "text": "convert a.air -o out.txt",
    "op list": "convert a.air -o out.json",
    "summary": "show a.air -o out",
    "json": "show a.air --format json -o out",
    "dot": "show a.air -o out.dot",
    "page": "show a.air -o out.html",
    "snapshot": "snapshot --toolkit toolkit -o out",
    "header": "gen proto Relu -o out.h",
    "opdef": "gen opdef Relu -o out.cpp",
    "msopgen": "gen msopgen Relu -o out.json",
    "generated op list": "gen oplist Relu --shape 4 -o out.json",
}


def relu(size=4):
    graph = ow.Graph("net")
    graph.outputs = [ow.ops.Relu(graph.input("x", ow.TensorDesc([size], "float16")))]
    return graph


@pytest.fixture(autouse=True)
def _inputs(_in_an_empty_folder):
    relu().save("a.air")
    Path("toolkit/built-in/op_proto").mkdir(parents=True)


@pytest.fixture
def refused(cli, tmp_path):
    def run(command, reason):
        before = contents(tmp_path)
        outcome = cli(*command.split())
        assert outcome.status == 2 and reason in outcome.err and "--force" in outcome.err
        assert contents(tmp_path) == before

    return run


@pytest.mark.parametrize("kind", WRITERS)
def test_each_kind_replaces_its_own_and_no_other(cli, refused, kind):
    others = {"notes": b"graph of my results\n", "package": b'{"name": "x"}'}
    others |= {"mindir": MINDIR.read_bytes(), "home page": b"<!doctype html><title>Me</title>"}
    others |= {"plan": b"graph results:\n  loss over time\n", "sketch": b"graph {\n  a -- b\n}\n"}
    others["patch"] = b'[{"op": "add", "path": "/a", "value": 1}]'
    others["onnx as text"] = b'graph { node { op_type: "Relu" } } ir_version: 8'
    others["onnx"] = onnx.helper.make_model(onnx.GraphProto(name="g")).SerializeToString()
    for other, command in WRITERS.items():
        assert cli(*command.split()).status == 0
        others[other] = (path := Path(command.split()[-1])).read_bytes()
        path.unlink()
    command = WRITERS[kind].split()
    output, own = Path(command[-1]), others.pop(kind)
    for content in others.values():
        output.write_bytes(content)
        refused(WRITERS[kind], f"{output}: ")
    assert cli(*command, "--force").status == 0 and output.read_bytes() == own
    relu(8).save("a.air")
    assert cli(*command).status == 0


def test_the_refusal_names_both_kinds(refused):
    relu().save("b.air")
    refused("show a.air -o b.air", "is a summary or listing, but the file holds an .air graph")


@pytest.mark.parametrize("graph", ["a.air", "empty.air"])
@pytest.mark.parametrize(
    "command",
    ["convert -o o.air", "convert -o o.txt", "convert -o o.json", "show --format listing -o o"],
)
def test_the_same_command_runs_twice(cli, graph, command):
    ow.Graph("").save("empty.air")
    assert [cli(*command.split(), graph).status for _ in "12"] == [0, 0]


@pytest.mark.parametrize("kind", WRITERS)
def test_a_read_only_file_is_kept(cli, refused, kind):
    command = WRITERS[kind].split()
    Path(command[-1]).touch(mode=0o444)
    refused(WRITERS[kind], "read-only")
    assert cli(*command, "--force").status == 0 and os.path.getsize(command[-1])


@pytest.mark.parametrize("suffix", ["air", "txt"])
def test_a_pattern_with_two_matches_loses_neither(cli, refused, suffix):
    relu(1).save(f"dump_1.{suffix}")
    relu(2).save(f"dump_2.{suffix}")
    refused(f"convert dump_1.{suffix} dump_2.{suffix}", "a second input")
    assert cli("convert", f"dump_1.{suffix}", "-o", f"dump_2.{suffix}").status == 0


def test_a_positional_output_of_another_kind_is_written_again(cli):
    assert [cli("convert", "a.air", "a.txt").status for _ in "12"] == [0, 0]


@pytest.mark.parametrize("link", [Path.hardlink_to, symlink])
def test_an_input_is_known_through_a_link(refused, link):
    link(Path("b.air"), "a.air")
    refused("convert a.air -o b.air", "would replace the input")


def test_files_of_ops_are_inputs(cli, refused):
    shutil.copy(EXAMPLES / "custom_ops/soft_clip.json", ".")
    refused("convert a.air --ops soft_clip.json -o soft_clip.json", "would replace the input")
    refused("show a.air --ops . -o soft_clip.json", "soft_clip.json: ")
    cli("snapshot", "--toolkit", "toolkit", "-o", "kit")
    refused("snapshot --toolkit kit -o kit", "would replace the input")


def test_a_file_in_a_folder_of_ops_is_an_input(refused):
    Path("ops").mkdir()
    # With no tensors, it could be an op list as well.
    Path("ops/mine.json").write_text(
        '[{"op": "Mine", "input_desc": [], "output_desc": []}]', "utf-8"
    )
    refused("convert a.air --ops ops -o ops/mine.json", "would replace the input")


def test_the_weights_of_a_graph_are_inputs(refused, tmp_path):
    weighted(tmp_path, b"graph net:\n")
    refused("show m.air -o w0", "would replace the input")


def test_the_weights_of_a_model_are_inputs(refused):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[4] x) => (float[4] y) { y = Add(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(4, np.float32), "w"))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="w.air", size_threshold=0)
    refused("convert m.onnx -o w.air", "would replace the input")
    refused("show m.onnx -o w.air", "would replace the input")


def test_save_needs_force_as_commands_do():
    ow.load("a.air").save("a.air")
    Path("notes.txt").write_text("mine", "utf-8")
    with pytest.raises(FileExistsError, match="force=True") as raised:
        relu().save("notes.txt")
    assert isinstance(raised.value, ow.Error) and Path("notes.txt").read_text("utf-8") == "mine"
    relu().save("notes.txt", force=True)
    assert ow.load("notes.txt").name == "net"


def test_a_failed_write_leaves_the_old_files_and_nothing_else(tmp_path):
    def fail(stream):
        stream.write(b"new")
        raise OSError(28, "")

    before = contents(tmp_path)
    with pytest.raises(ow.Error, match=r"a\.air: No space"):
        Guard().write([Output("first", None, b"new"), Output("a.air", None, fail)])
    assert contents(tmp_path) == before


@posix
def test_a_link_and_a_mode_survive():
    real, link = Path("real"), Path("link")
    real.touch(mode=0o600)
    symlink(link, real)
    Guard().write([Output(link, None, b"new")])
    assert link.is_symlink() and real.read_bytes() == b"new"
    assert real.stat().st_mode & 0o777 == 0o600


OWN, FOREIGN, NEW = b'graph { name: "old" }', b"notes", b'graph { name: "new" }'
states = st.tuples(st.sampled_from([None, b"", OWN, FOREIGN]), st.booleans(), st.booleans())


@given(st.lists(states, min_size=1, max_size=4), st.booleans())
def test_all_outputs_are_written_or_none(tmp_path_factory, states, force):
    folder, guard = tmp_path_factory.mktemp("guard"), Guard(force=force)
    outputs, is_protected = [], False
    for index, (content, is_input, is_read_only) in enumerate(states):
        outputs.append(Output(path := folder / str(index), TEXT_GRAPH, NEW))
        if content is not None:
            path.write_bytes(content)
            path.chmod(0o444 if is_read_only else 0o644)
            guard.protect([folder / ".." / folder.name / path.name] if is_input else [])
            is_protected |= is_input or is_read_only or content == FOREIGN
    before = contents(folder)
    if is_protected and not force:
        with pytest.raises(FileExistsError):
            guard.write(outputs)
        assert contents(folder) == before
    else:
        guard.write(outputs)
        assert contents(folder) == {output.path: NEW for output in outputs}
