"""Lists of many pieces, read on many threads."""

import json
import multiprocessing
import random
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import opwright as ow
from support.op_lists import attr, entry, rules_of, tensor, text_of

WORKLOAD = runpy.run_path(str(Path(__file__).parents[2] / "benches/make_oplist.py"))
LAYOUTS = [{}, {"indent": 2}, {"separators": (",", ":")}, {"sort_keys": True, "indent": "\t"}]


@pytest.fixture(scope="module")
def workload():
    return list(WORKLOAD["entries"](8000, seed=3))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_reference_workload_has_no_diagnostics(workload, layout):
    report = ow.check(text_of(workload, **layout))
    assert (report.op_count, report.diagnostics) == (len(workload), [])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_report_is_the_same_on_any_number_of_threads(workload, layout, tmp_path):
    rng, entries = random.Random(5), list(workload)
    positions = sorted(rng.sample(range(len(entries)), 40))
    for position in positions:
        entries[position] = entry(inputs=[tensor(dtype="fp16")])
    path = tmp_path / "ops.json"
    path.write_bytes(text_of(entries, **layout))

    first, *others = (ow.check(path, jobs=jobs) for jobs in (1, 2, 7))
    assert [found.index for found in first.diagnostics] == positions
    assert all(other == first for other in others)
    lines = path.read_text("utf-8").split("\n")
    for found in first.diagnostics:
        assert lines[found.line - 1].startswith('"fp16"', found.column - 1)


@pytest.mark.parametrize("line_break", [b"\n", b"\r\n", b"\r", b" \n\t \n"])
@pytest.mark.parametrize("indent", [0, 3, 4, "\t", 20])
def test_white_space_changes_no_op(workload, line_break, indent):
    entries = workload[:700]
    text = text_of(entries, indent=indent).replace(b"\n", line_break)
    report = ow.check(text, jobs=2)
    assert (report.op_count, report.diagnostics) == (len(entries), [])
    names = [[op.file_name for op in ow.parse_op_list(source)] for source in (text, entries)]
    assert names[0] == names[1]


@pytest.mark.parametrize("edge", [256 << 10, 264 << 10], ids=["piece", "buffer"])
def test_any_byte_of_an_entry_may_fall_on_an_edge(edge, tmp_path):
    wrong = entry(outputs=[tensor([8, 17])], attr=[attr("_axes", "list_int", [1, 20])])
    text = text_of([wrong], indent=2).replace(b"\n", b"\r\n")[1:-1]
    expected = [found.message for found in ow.check([wrong]).diagnostics]
    assert expected
    first = text_of([entry()], indent=2).replace(b"\n", b"\r\n")[:-1] + b","
    for shift in range(len(text)):
        path = tmp_path / "ops.json"
        path.write_bytes(first.ljust(edge - shift, b"\t" if shift % 2 else b" ") + text + b"]")
        report = ow.check(path, jobs=2)
        assert (report.op_count, [found.message for found in report.diagnostics]) == (2, expected)


def test_a_top_level_number_is_read_across_the_end_of_the_buffer():
    assert rules_of(ow.check(b"12".rjust(264 << 10) + b".x")) == ["invalid-json"]


def test_text_that_looks_like_entries_misleads_no_thread():
    decoys = [{"op": "Add"}] * 3000
    in_a_key = entry(comment=decoys)
    in_a_string = entry(attr=[attr("_text", "string", json.dumps(decoys).replace('"', "'"))])
    report = ow.check([in_a_key, in_a_string] * 20, jobs=4)
    assert (report.op_count, rules_of(report)) == (40, ["unknown-key"] * 20)


def test_an_entry_may_span_many_pieces():
    count = 400_000
    huge = tensor([count], "int32", is_const=True, const_value=list(range(count)))
    entries = [entry(), entry(inputs=[huge], outputs=[tensor([count], "int32")]), entry("Add")]
    assert [found.index for found in ow.check(entries, jobs=3).diagnostics] == [2]
    ops = ow.parse_op_list(entries[:2])
    assert ops[1].constants["__input0"].numpy()[-1] == count - 1


def test_numbering_and_flags_carry_across_pieces(workload):
    ops = ow.parse_op_list([*workload[:5000], {"compile_flag": 1}, *workload[5000:]])
    assert [op.compile_flag for op in ops] == [0] * 5000 + [1] * 3000
    assert all(op.file_name.startswith(f"{number}_") for number, op in enumerate(ops))


def test_file_names_clash_across_pieces(workload):
    report = ow.check([entry(name="twin"), *workload, entry(name="twin")], jobs=2)
    assert [(found.rule, found.index) for found in report.diagnostics] == [
        ("duplicate-file-name", len(workload) + 1)
    ]


def test_nothing_after_a_syntax_error_is_reported(workload):
    good, bad = text_of(workload[:3000])[1:-1], text_of([entry("Add")] * 6000)[1:-1]
    report = ow.check(b"[" + good + b" " + bad + b"]", jobs=4)
    assert (rules_of(report), report.op_count) == (["invalid-json"], 3000)


def test_a_first_entry_past_the_first_piece_still_shows_the_dialect():
    definition = text_of([{"op": "Relu", "input_desc": [{"name": "x", "type": ["float"]}]}])
    assert rules_of(ow.check(b" " * 300_000 + definition)) == ["not-an-op-list"]


def test_many_python_threads_may_check_at_once(workload):
    text, registry = text_of([*workload, entry("Add")]), ow.Registry()
    with ThreadPoolExecutor(6) as pool:
        reports = list(pool.map(lambda _: ow.check(text, registry=registry, jobs=2), range(12)))
    assert all(rules_of(report) == ["too-few-tensors"] for report in reports)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_check_after_its_parent(workload):
    text = text_of(workload)
    expected = ow.check(text, jobs=4)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ow.check, (text,), {"jobs": 4}).get(60) == expected
