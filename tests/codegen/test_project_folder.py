"""`gen project` in a folder: the first run, later runs, and projects that exist already."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import opwright as ow
from opwright import codegen
from opwright._cli import main
from opwright.codegen._project import samples

ROOT = Path(__file__).parents[2]
DEFINITION = Path("ops/gated_unit/op_host/gated_unit_def.cpp")
INFER_SHAPE = DEFINITION.with_name("gated_unit_infershape.cpp")
KERNEL = Path("ops/gated_unit/op_kernel/gated_unit.cpp")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(samples, "SAMPLE_COUNT", 100)
    shutil.copy(ROOT / "examples/gated_unit/gated_unit.py", "source.py")

    def run(*arguments):
        status = main([*map(str, arguments)])
        return status, "".join(capsys.readouterr()).replace(os.sep, "/")

    return run


@pytest.fixture
def gen(run):
    def gen(*flags, source="source.py", output="ops"):
        return run("gen", "project", source, "--soc", "Ascend910B1", "-o", output, *flags)

    return gen


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), "utf-8")


def contents(folder="ops"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_second_run_changes_nothing(gen):
    assert gen("--check")[0] == 1 and not Path("ops").exists()
    status, said = gen()
    assert status == 0 and f"wrote {KERNEL.as_posix()} (a starting point)" in said
    count = len(contents())
    assert gen() == gen("--check") == (0, f"{count} files up to date\n")


def test_the_bytes_do_not_depend_on_the_process(run):
    for seed in "12":
        command = [sys.executable, "-m", "opwright", "gen", "project", "source.py", "-o", seed]
        subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}, check=True)
    assert sorted(contents("1").values()) == sorted(contents("2").values())


def test_a_change_updates_generated_files_and_keeps_edited_starting_points(gen):
    gen()
    edit(KERNEL, "#error", "// mine")
    mine = KERNEL.read_bytes()
    assert gen("--check")[0] == 0

    edit("source.py", "axis: int = -1", "axis: int = 0")
    status, said = gen("--check")
    assert status == 1 and f"stale: {DEFINITION.as_posix()}\n" in said
    status, said = gen("--force")
    assert status == 0 and f"kept {KERNEL.as_posix()} (yours)" in said
    assert ".Int(0)" in DEFINITION.read_text("utf-8") and KERNEL.read_bytes() == mine


def test_a_starting_point_follows_the_source_until_it_is_edited(gen):
    gen()
    edit("source.py", 'Named("y")', 'Named("out")')
    gen()
    assert "GM_ADDR out" in KERNEL.read_text("utf-8")


def test_an_edited_generated_file_is_stale_until_it_is_taken_over_or_replaced(gen):
    gen()
    original = DEFINITION.read_bytes()
    edit(DEFINITION, ".Int(-1)", ".Int(5)")
    status, said = gen()
    assert status == 0 and f"kept {DEFINITION.as_posix()} (generated, then edited" in said
    assert gen("--check")[0] == 1
    assert gen("--force")[0] == 0 and DEFINITION.read_bytes() == original

    DEFINITION.write_bytes(taken := b"".join(original.splitlines(keepends=True)[:-1]))
    assert gen("--check")[0] == gen("--force")[0] == 0
    assert DEFINITION.read_bytes() == taken


def test_a_filled_in_infershape_stays_when_the_rule_becomes_traceable(gen):
    edit("source.py", "list(x.shape)", "list(map(int, x.shape))")
    assert "InferShape is left for you to write" in gen()[1]
    edit(INFER_SHAPE, "#error", "// done")
    assert "note" not in gen()[1]
    edit("source.py", "list(map(int, x.shape))", "list(x.shape)")
    assert gen("--force")[0] == 0 and "// done" in INFER_SHAPE.read_text("utf-8")


def test_line_ends_and_a_byte_order_mark_are_no_edits(gen):
    gen()
    for path, content in contents().items():
        path.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert gen("--check") == (0, f"{len(contents())} files up to date\n")


@pytest.mark.parametrize(
    "name",
    [
        "gated_unit.json",
        "op_graph/gated_unit_proto.h",
        "op_graph/gated_unit_graph_infer.cpp",
        "op_host/gated_unit_def.cpp",
        "op_host/gated_unit_infershape.cpp",
        "op_host/gated_unit_tiling.cpp",
        "op_kernel/gated_unit.cpp",
        "framework/gated_unit_onnx_plugin.cpp",
    ],
)
def test_no_second_definition_is_added_under_any_name(gen, name):
    gen()
    path = Path("ops/gated_unit", name)
    moved = path.rename(path.with_stem("mine"))
    status, said = gen("--force")
    assert status == 0 and f"kept {moved.as_posix()} (yours)" in said
    assert not path.exists()


def test_an_op_stays_in_the_folder_that_declares_it(gen):
    gen()
    Path("ops/activation").mkdir()
    Path("ops/gated_unit").rename("ops/activation/glu")
    for output in ("ops", "ops/activation/glu"):
        assert gen("--check", output=output)[0] == 0
    shutil.copytree("ops/activation", "ops/experimental")
    status, said = gen()
    assert status == 2 and "`GatedUnit` is declared in both" in said


def test_a_folder_with_the_name_of_the_op_is_its_own(gen):
    gen(output="gated_unit")
    assert Path("gated_unit/op_host").is_dir()


@pytest.mark.parametrize(
    "name", ["op_host/gated_unit_def.cpp", "op_graph/gated_unit_proto.h", "gated_unit.json"]
)
def test_other_forms_serve_as_the_source(gen, run, name):
    gen()
    source = Path("ops/gated_unit", name)
    status, said = gen(source=source, output="other")
    assert status == 0 and "InferShape is left for you to write: the op has no shape rule" in said
    assert "DTypes(x.dtype)" in Path(
        "other/gated_unit/op_graph/gated_unit_graph_infer.cpp"
    ).read_text("utf-8")
    assert run("check", "other", "--strict")[0] == 0

    before = source.read_bytes()
    assert gen("--force", source=source)[0] == 0 and source.read_bytes() == before


def test_projects_of_many_ops_pass_check(gen, run):
    assert gen("--soc", "Ascend310P3", source=ROOT / "tests/codegen/project/rules.py")[0] == 0
    assert len([*Path("ops").glob("*/tests/*_list.json")]) == len([*Path("ops").iterdir()]) > 10
    for flags in ([], ["--soc", "Ascend310P3"]):
        status, said = run("check", "ops", "--strict", *flags)
        assert status == 0, said


def test_no_file_lists_a_dtype_that_the_chip_lacks(run):
    status, said = run("gen", "project", "source.py", "--soc", "Ascend310P3", "-o", "ops")
    assert status == 0 and "ascend310p lacks bfloat16" in said
    # The header is the prototype, which is for every chip.
    texts = [text.lower() for path, text in contents().items() if path.suffix != ".h"]
    assert not any(
        b"bf16" in text or b"bfloat16" in text.replace(b"lacks bfloat16", b"") for text in texts
    )


def test_strict_writes_nothing_if_there_is_a_note(run):
    assert run("gen", "project", "source.py", "-o", "ops", "--strict")[0] == 1
    assert not Path("ops").exists()


def test_a_read_only_file_stops_the_whole_run(gen):
    gen()
    edit("source.py", "axis: int = -1", "axis: int = 0")
    DEFINITION.chmod(0o444)
    before = contents()
    status, said = gen()
    assert status == 2 and "read-only" in said and contents() == before


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("If", "an OpDef has no subgraphs"),
        ("Const", "an OpDef has no tensor attrs"),
        ("NoOp", "no input"),
    ],
)
def test_an_op_that_an_op_def_cannot_hold_is_refused(op, reason):
    with pytest.raises(ValueError, match=reason):
        codegen.project(op)


def test_the_function_surveys_and_writes(run):
    registry = ow.Registry()
    registry.load("source.py")
    project = codegen.project("GatedUnit", target="Ascend910B1", registry=registry)
    assert project.stale("ops") == project.write("ops")
    assert {path.relative_to("ops").as_posix() for path in contents()} == set(project)
    edit(KERNEL, "#error", "//")
    edit(DEFINITION, "OP_ADD", " OP_ADD")
    states = project.survey("ops")
    assert (states[KERNEL], states[DEFINITION], states[INFER_SHAPE]) == (
        "yours",
        "edited",
        "current",
    )
    assert project.write("ops") == [] and project.write("ops", force=True) == [DEFINITION]


def test_a_function_that_a_macro_registers_is_not_written_again(gen):
    gen()
    INFER_SHAPE.unlink()
    INFER_SHAPE.with_stem("all_infershape").write_text("MY_INFERENCE(GatedUnit);\n", "utf-8")
    assert "all_infershape.cpp (yours)" in gen()[1] and not INFER_SHAPE.exists()


@pytest.mark.parametrize("op_type", ["SwiGlu", "Equal", "AddN"])
def test_an_op_of_cann_without_its_rule_still_passes_check(gen, run, op_type):
    for kind in ("proto", "python"):
        source = f"{kind}.{'h' if kind == 'proto' else 'py'}"
        run("gen", kind, op_type, "-o", source)
        assert gen(source=source, output=kind)[0] == 0
        assert len([*Path(kind).glob("*/tests/*_list.json")]) == 1
        status, said = run("check", kind, "--strict")
        assert status == 0, said


def test_no_msopgen_file_is_written_that_would_lack_a_dtype(gen, run):
    edit("source.py", '"bfloat16"', '"complex32"')
    assert "no file is written for msopgen: it has no word for complex32" in gen()[1]
    assert run("check", "ops", "--strict")[0] == 0
