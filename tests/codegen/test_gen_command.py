"""`opwright gen`: where files go, when they are written, and whose templates make them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from opwright import codegen
from support import projects
from support.machine import symlink, with_slashes

EXAMPLES = Path(__file__).parents[2] / "examples/custom_ops"
TREE = EXAMPLES.with_name("op_yaml")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_output_goes_to_the_terminal_a_file_or_a_folder(cli):
    printed = cli("gen", "proto", "Relu", "Conv2D*")
    assert printed.status == 0 and printed.out.count("REG_OP(") > 2
    written = cli("gen", "proto", "Relu", "Conv2D*", "-o", "new/my ops.h")
    assert written.out == f"wrote {Path('new/my ops.h')}\n"
    assert Path("new/my ops.h").read_text("utf-8") == printed.out
    cli("gen", "proto", "Relu", "MatMulV2", "-o", "each")
    assert sorted(os.listdir("each")) == ["mat_mul_v2_proto.h", "relu_proto.h"]


@pytest.mark.parametrize("kind", ["proto", "opdef", "msopgen", "python", "oplist"])
def test_every_form_is_made_from_every_source(cli, kind):
    flags = ["--shape", "8,16"] if kind == "oplist" else []
    assert cli("gen", kind, "--ops", EXAMPLES, "-o", "all", *flags).status == 0
    assert len(os.listdir("all")) == 4
    for source, op_type in [("soft_clip.json", "SoftClip"), ("swish_gate.h", "SwishGate")]:
        assert op_type in cli("gen", kind, EXAMPLES / source, *flags).out
    one = cli("gen", kind, EXAMPLES / "my_ops.py", "RowSum", *flags).out
    assert "RowSum" in one and "ScaleAdd" not in one


def test_only_stale_files_are_written_and_check_writes_none(cli):
    command = ("gen", "proto", "Relu", "Abs", "-o", "out")
    assert cli(*command, "--check").status == 1 and not os.path.exists("out")
    cli(*command)
    relu, absolute = Path("out/relu_proto.h"), Path("out/abs_proto.h")
    absolute.write_bytes(absolute.read_bytes().replace(b"\n", b"\r\n"))
    os.utime(absolute, (0, 0))
    assert cli(*command, "--check")[:2] == (0, "2 files up to date\n")

    relu.write_text("edited", "utf-8")
    assert cli(*command, "--check")[:2] == (1, f"stale: {relu}\n1 file up to date\n")
    assert relu.read_text("utf-8") == "edited"
    assert cli(*command, "--force")[:2] == (0, f"wrote {relu}\n1 file up to date\n")
    assert absolute.stat().st_mtime == 0 and len(os.listdir("out")) == 2


def test_notes_go_to_standard_error_and_fail_under_strict(cli):
    outcome = cli("gen", "python", "If")
    assert outcome.status == 0 and outcome.err.startswith("note: If: the subgraphs")
    outcome = cli("gen", "python", "If", "--strict", "-o", "out")
    assert outcome.status == 1 and "nothing is written" in outcome.err
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("kind", "source", "output"),
    [("msopgen", "soft_clip.json", "."), ("python", "my_ops.py", "my_ops.py")],
)
def test_a_source_is_never_overwritten(cli, kind, source, output):
    shutil.copy(EXAMPLES / source, source)
    outcome = cli("gen", kind, source, "-o", output)
    assert outcome.status == 2 and "would replace the input" in outcome.err
    assert Path(source).read_bytes() == (EXAMPLES / source).read_bytes()


def test_generating_next_to_the_source_can_be_repeated(cli):
    shutil.copy(EXAMPLES / "swish_gate.h", ".")
    assert [cli("gen", "proto", "--ops", ".", "-o", ".").status for _ in range(2)] == [0, 0]


def test_op_list_flags(cli):
    flags = [
        "--shape=-1,3",
        "--const",
        "axes=[1]",
        "--attr",
        "keep_dims=True",
        "--dtype",
        "half,int8",
    ]
    out = cli("gen", "oplist", "ReduceSum", *flags).out
    assert out.count('"op"') == out.count('"shape": [-1, 1]') == 2


def test_output_does_not_depend_on_the_hash_seed():
    script = (
        "from opwright import codegen as c\n"
        "ops = ['Conv2D', 'Mul', 'LayerNormV4', 'Cast']\n"
        "made = [form(ops) for form in (c.proto, c.opdef, c.msopgen, c.python)]\n"
        "print([(dict(files), files.notes) for files in [*made, c.oplist('Add', [1]), c.schema()]])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_a_template_is_overridden_or_extended(cli):
    assert cli("gen", "templates", "-o", "mine").status == 0
    assert cli("gen", "opdef", "Relu", "--templates", "mine") == cli("gen", "opdef", "Relu")

    Path("mine/_owner.j2").write_text("the kernel team", "utf-8")
    Path("mine/proto.h.j2").write_bytes(
        b'\xef\xbb\xbf{% extends "builtin/proto.h.j2" %}\r\n{% block comment %}\r\n'
        b'// {{ op.prototype }}, by {% include "_owner.j2" %}.\r\n{% endblock %}\r\n'
    )
    cli("gen", "templates", "-o", "mine")
    out = cli("gen", "proto", "Relu", "--templates", "mine").out
    assert "// Relu(x) -> y, by the kernel team.\nREG_OP(Relu)\n" in out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("proto.h.j2", b"one\n{% for %}", "mine/proto.h.j2:2: Expected an expression"),
        ("proto.h.j2", b"\n\n{{ opz }}", "mine/proto.h.j2:3: 'opz' is undefined"),
        ("proto.h.j2", b"{{ 1 // 0 + ops }}", "mine/proto.h.j2:1: "),
        ("proto.h.j2", b'{% include "../x" %}', "mine/proto.h.j2:1: there is no template `../x`"),
        ("proto.h.j2", b'{% extends "proto.h.j2" %}', "recursion"),
        ("proto.h.j2", "text".encode("utf-16"), "mine/proto.h.j2: expected text in UTF-8"),
        ("porto.h.j2", b"", "did you mean `proto.h.j2`"),
    ],
)
def test_a_faulty_template_is_named(cli, name, content, message):
    os.mkdir("mine")
    Path("mine", name).write_bytes(content)
    outcome = cli("gen", "proto", "Relu", "--templates", "mine", "-o", "out")
    assert outcome.status == 2 and message in with_slashes(outcome.err)
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["proto"], 2, "expected an op type, or a file that declares ops"),
        (["proto", "Rellu"], 2, "did you mean `Relu`"),
        (["proto", "missing.json"], 2, "missing.json: No such file"),
        (["proto", "broken.h"], 1, "broken.h:1"),
        (["proto", "Relu", "--check"], 2, "--check needs -o"),
        (["proto", "Relu", "--templates", "nowhere"], 2, "nowhere: No such file"),
        (["proto", "Relu", "-o", "broken.h/inside"], 2, "broken.h/inside: Not a directory"),
        (["proto", "Relu", "-o", ""], 2, "expected a path for -o"),
        (["functions", TREE, "-o", "-"], 2, "name a folder"),
        (["functions", TREE, "-o", "broken.h"], 2, "broken.h: Not a directory"),
        (["functions", TREE / "op_def", "-o", "out"], 1, "holds op_def/ and api_def/"),
        (["opdef", "Relu", "--soc", "Ascend310P33"], 2, "Ascend310P3"),
        (["oplist", "Relu", "--shape", "1", "--attr", "x"], 2, "expected one NAME=VALUE"),
    ],
)
def test_a_wrong_call_is_explained(cli, arguments, status, message):
    Path("broken.h").write_text("REG_OP(A).IMPUT(x, y)", "utf-8")
    outcome = cli("gen", *arguments)
    assert (outcome.status, outcome.out) == (status, "") and message in with_slashes(outcome.err)


@pytest.mark.parametrize("kind", ["functions", "api"])
def test_op_yaml_is_generated_and_checked(cli, kind):
    Path("tree/op_def/yaml").mkdir(parents=True)
    Path("tree/api_def").mkdir()
    Path("tree/op_def/yaml/neg_op.yaml").write_text(
        "neg:\n  args: {input: {dtype: tensor}}\n  returns: {output: {dtype: tensor}}\n"
        "  dispatch: {enable: True}\n",
        "utf-8",
    )
    assert cli("gen", kind, "tree", "-o", "out.d", "--check").status == 1
    assert cli("gen", kind, "tree", "-o", "out.d").status == 0
    assert getattr(codegen, kind)("tree").stale("out.d") == []


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "", "a\\b", "C:a", "a\n", "a" * 256])
def test_no_name_leads_out_of_the_folder(name):
    with pytest.raises(ValueError, match=r"no plain name|longer than"):
        codegen.Files({name: ""})


def test_no_link_leads_out_of_the_folder():
    os.mkdir("out")
    symlink("out/b", "../elsewhere")
    with pytest.raises(ValueError, match="leads out"):
        codegen.Files({"a": "", "b": ""}).write("out")
    assert os.listdir() == ["out"] and os.listdir("out") == ["b"]


def test_names_may_not_differ_in_case_alone():
    with pytest.raises(ValueError, match="would be one file"):
        codegen.Files({"a.h": "", "A.h": ""})


def test_a_generator_is_imported_when_it_is_asked_for():
    script = (
        "import sys, opwright as ow\n"
        "assert ow.codegen.functions is ow.codegen.op_yaml.functions\n"
        "assert 'opwright.codegen._proto' not in sys.modules\n"
        "assert all(callable(getattr(ow.codegen, name)) for name in ow.codegen.__all__)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_extra_is_needed_only_to_generate():
    script = (
        "import sys, opwright.codegen, opwright._cli\n"
        "assert not {'jinja2', 'yaml', 'numpy'} & sys.modules.keys()\n"
        "sys.modules['jinja2'] = None\n"
        "sys.exit(opwright._cli.main(['gen', 'proto', 'Relu']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 2 and "[codegen] extra" in done.stderr


@pytest.mark.parametrize(("folder", "op_type"), [("BlendProject", "Blend"), ("Relu", "Relu")])
def test_a_folder_counts_unless_an_op_has_its_name(cli, tmp_path, monkeypatch, folder, op_type):
    monkeypatch.chdir(tmp_path)
    projects.write(tmp_path / folder, "opdef")
    assert f'op_type="{op_type}"' in cli("gen", "python", folder).out
    assert 'op_type="Blend"' in cli("gen", "python", f"./{folder}").out
