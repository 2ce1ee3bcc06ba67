"""`gen` replaces only what it wrote itself, and nobody has edited since."""

import codecs
import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from opwright import codegen
from support.machine import with_slashes
from support.weights import contents

TREE = Path(__file__).parents[2] / "examples/op_yaml"
KINDS = ["proto", "opdef", "msopgen", "python", "oplist"]


def header(default):
    return (
        "REG_OP(Mine).INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, TensorType({DT_FLOAT}))"
        f".ATTR(axis, Int, {default}).OP_END_FACTORY_REG(Mine)"
    )


@pytest.fixture
def gen(cli):
    def run(kind, default, *flags):
        Path("mine.h").write_text(header(default), "utf-8")
        shape = ["--shape", "8"] if kind == "oplist" else []
        return cli("gen", kind, "mine.h", "-o", "out", *shape, *flags)

    return run


def only_output():
    [path] = Path("out").iterdir()
    return path


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("start", "line_end"), [(b"", b"\n"), (codecs.BOM_UTF8, b"\r\n")])
def test_an_untouched_file_follows_its_source(gen, kind, start, line_end):
    gen(kind, 111)
    path = only_output()
    path.write_bytes(start + path.read_bytes().replace(b"\n", line_end))
    assert gen(kind, 111)[:2] == (0, "1 file up to date\n")
    assert gen(kind, 222).status == 0 and "222" in path.read_text("utf-8")


@pytest.mark.parametrize("kind", KINDS)
def test_an_edited_file_is_kept(gen, kind):
    gen(kind, 111)
    path = only_output()
    path.write_text(edited := path.read_text("utf-8").replace("111", "333"), "utf-8")
    for default in (111, 222):
        outcome = gen(kind, default)
        assert (
            outcome.status == 2
            and "was edited" in outcome.err
            and path.read_text("utf-8") == edited
        )
    assert gen(kind, 222, "--force").status == 0 and "222" in path.read_text("utf-8")


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_the_first_release_gets_its_checksum_only_if_it_is_current(gen, kind):
    gen(kind, 111)
    path = only_output()
    path.write_text(re.sub(r".*checksum.*\n", "", current := path.read_text("utf-8")), "utf-8")
    assert gen(kind, 111, "--check").status == 0
    outcome = gen(kind, 222)
    assert outcome.status == 2 and "no checksum" in outcome.err
    assert gen(kind, 111).status == 0 and path.read_text("utf-8") == current


def test_generated_json_checks_clean(cli, gen):
    gen("msopgen", 1)
    gen("oplist", 1)
    assert ow.check("out/mine.json").diagnostics == []
    assert "unknown-key" not in cli("check", "out/mine_list.json", "--ops", "mine.h").out


def test_a_hand_written_file_stops_all_the_others(cli):
    Path("op_host").mkdir()
    Path("op_host/relu_def.cpp").write_text("class Relu : public OpDef {};", "utf-8")
    outcome = cli("gen", "opdef", "Abs", "Relu", "Tanh", "-o", "op_host")
    assert outcome.status == 2 and "op_host/relu_def.cpp" in with_slashes(outcome.err)
    assert os.listdir("op_host") == ["relu_def.cpp"]
    with pytest.raises(ow.Error, match="force=True"):
        codegen.opdef("Relu").write("op_host")
    assert codegen.opdef("Relu").write("op_host", force=True) == [Path("op_host/relu_def.cpp")]


@pytest.mark.parametrize(("kind", "name"), [("proto", "all.h"), ("python", "all.py")])
@pytest.mark.parametrize("folder", ["ops", "ops (1)", "a (b) (c:1)"])
def test_a_generated_file_that_is_the_source_is_kept(cli, kind, name, folder):
    path = Path(folder, name)
    cli("gen", kind, "Abs", "Relu", "-o", path)
    before = path.read_bytes()
    for ops in (folder, path):
        outcome = cli("gen", kind, "Relu", "--ops", ops, "-o", path)
        assert outcome.status == 2 and "would replace the input" in outcome.err
    registry = ow.Registry()
    registry.load(folder)
    with pytest.raises(ow.Error, match="would replace the input"):
        getattr(codegen, kind)("Relu", registry=registry, file_name=name).write(folder)
    assert path.read_bytes() == before


def test_a_file_beside_its_source_follows_it(cli):
    source = Path("mine_op.py")
    source.write_text(codegen.python("LeakyRelu", file_name="x")["x"], "utf-8")
    assert cli("gen", "proto", "--ops", ".", "-o", ".").status == 0
    source.write_text(source.read_text("utf-8").replace("negative_slope", "slope"), "utf-8")
    assert cli("gen", "proto", "--ops", ".", "-o", ".").status == 0
    assert "(slope," in Path("leaky_relu_proto.h").read_text("utf-8")


@pytest.mark.parametrize(
    ("kind", "template", "text"),
    [
        ("proto Relu", "proto.h.j2", "int version = VERSION;"),
        ("msopgen Relu", "msopgen.json.j2", '[{"op": "RVERSION"}]'),
        ("schema", "schema.json.j2", '{\n\t"title": "VERSION"\n}'),
    ],
)
def test_what_a_users_template_wrote_is_known_too(cli, kind, template, text):
    Path("mine").mkdir()
    for version in "12":
        Path("mine", template).write_text(text.replace("VERSION", version), "utf-8")
        assert cli("gen", *kind.split(), "--templates", "mine", "-o", "out").status == 0
    assert not template.endswith(".json.j2") or json.loads(only_output().read_text("utf-8"))


def test_every_file_of_op_yaml_is_known(cli, tmp_path):
    assert cli("gen", "api", TREE, "-o", "out").status == 0
    assert cli("gen", "api", TREE, "-o", "out", "--extension", "other").status == 0
    assert all(b"checksum" in content for content in contents(tmp_path).values())


@given(st.sampled_from(["proto", "opdef", "msopgen", "python"]), st.data())
def test_no_edit_of_one_byte_is_lost(tmp_path_factory, kind, data):
    folder, generate = tmp_path_factory.mktemp("edit"), getattr(codegen, kind)
    [path] = generate("Relu", file_name="file").write(folder)
    content = bytearray(path.read_bytes())
    # The checksum's own line holds nothing of the user's.
    line = re.search(rb".*checksum.*\n", content)
    places = [at for at in range(len(content)) if not line.start() <= at < line.end()]
    content[data.draw(st.sampled_from(places))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    with pytest.raises(FileExistsError):
        generate("Abs", file_name="file").write(folder)
    assert path.read_bytes() == content
