"""The kernel tables and the chips that need no toolkit."""

import json

import pytest

import opwright as ow
from opwright._core.target import list_kernels
from support.targets import elementwise, entry, judge, make_toolkit, tensor

CHIPS = {"Ascend310B1": "ascend310b", "Ascend310P3": "ascend310p", "Ascend910B1": "ascend910b"}
DTYPES = ["float16", "float", "bfloat16", "double", "int8", "int32", "int64", "bool"]


def entries_of(toolkit, family):
    paths = [*toolkit.rglob("*_kernel.json"), *toolkit.rglob(f"aic-{family}-*")]
    return {
        op: ports for path in paths for op, ports in json.loads(path.read_text("utf-8")).items()
    }


def verdicts(ops, targets):
    """What is said of each entry. Only a toolkit makes a refusal an error."""
    said = [[] for _ in ops]
    for found in ow.check(ops, target=targets).diagnostics:
        if "kernel" in found.rule:
            said[found.index].append((found.message, found.help))
    return said


@pytest.mark.parametrize("chip", CHIPS)
def test_verdicts_are_those_of_the_toolkit(toolkit, chip):
    ops = []
    for op, ports in entries_of(toolkit, CHIPS[chip]).items():
        inputs, outputs = (sum(side in key for key in ports) for side in ("input", "output"))
        for dtype in DTYPES:
            for desc in (tensor(dtype, [1, 16, 4, 4], "NCHW"), tensor(dtype, [-1, 16])):
                ops.append(entry(op, [desc] * inputs, [desc] * outputs))
    built_in, real = verdicts(ops, chip), verdicts(ops, ow.Target(chip, toolkit))
    assert sum(map(bool, real)) > 5000
    differing = {
        op["op"] for op, *pair in zip(ops, built_in, real, strict=True) if pair[0] != pair[1]
    }
    # That copy of the toolkit lacks the tables of the DSA and of DVPP.
    registry, target = ow.Registry(), ow.Target(chip)
    for op in differing:
        assert {"the DSA kernel", "the DVPP kernel"} & {*list_kernels(target, registry, op)}, op


@pytest.mark.parametrize("chip", ["Ascend310", "Ascend310B1", "Ascend310P3"])
def test_listings_are_those_of_the_toolkit(toolkit, chip):
    registry, built_in, real = ow.Registry(), ow.Target(chip), ow.Target(chip, toolkit)
    assert built_in.kernel_counts == real.kernel_counts
    for op in entries_of(toolkit, real.soc.family.lower()):
        assert list_kernels(built_in, registry, op) == list_kernels(real, registry, op), op


def test_each_family_has_the_ops_of_the_facts(shared):
    rows = [
        json.loads(line)
        for line in (shared / "facts/kernels.jsonl").read_text("utf-8").splitlines()
    ]
    for chip in [
        "Ascend310",
        "Ascend310B4",
        "Ascend310P1",
        "Ascend910A",
        "Ascend910B3",
        "Ascend910_9381",
    ]:
        target = ow.Target(chip)
        assert target.kernel_counts["AI Core"] == sum(target.soc.family in row for row in rows)


def test_a_refusal_is_a_warning_that_names_the_release():
    verdict, (found,) = judge(elementwise("LogicalAnd", "int8", 2), "Ascend910B1")
    assert (verdict, found.rule, found.severity) == ("not listed", "kernel-not-listed", "warning")
    assert found.message.startswith("LogicalAnd on Ascend910B1 (CANN 8.1.RC1):")
    assert "--toolkit" in str(found)


def test_a_toolkit_outranks_them_for_the_families_that_it_has(tmp_path):
    toolkit, op = make_toolkit(tmp_path, {}), elementwise("Relu", "float16")
    own, other = ow.Target("Ascend910B1", toolkit), ow.Target("Ascend310P3", toolkit)
    assert (own.built_in_tables, other.built_in_tables) == (None, "CANN 8.1.RC1")
    assert (judge(op, own)[0], judge(op, other)[0]) == ("not listed", "listed")
    assert "CANN 9.9.T1 has no table for Ascend310P" in ow.check([op], target=other).notes[0]


def test_an_op_of_the_users_may_be_in_a_package_that_is_not_on_hand():
    assert judge(elementwise("MyOwnOp", "float16"), "Ascend310P3") == ("no table loaded", [])


def test_the_ascend_950_knows_only_its_open_ops():
    chip = "Ascend950PR_9599"
    assert judge(elementwise("Add", "bfloat16", 2), chip) == ("listed", [])
    verdict, (found,) = judge(elementwise("Add", "double", 2), chip)
    assert (verdict, "open source of August 2026" in found.message) == ("AI CPU only", True)
    assert judge(elementwise("MatrixInverse", "float", shape=[4, 4]), chip) == (
        "no table loaded",
        [],
    )


def test_the_figures_of_later_chips():
    soc, kirin = ow.Target("Ascend950DT_9591").soc, ow.Target("Kirin9030").soc
    assert (soc.family, soc.cube_cores, soc.vector_cores, soc.memory) == (
        "Ascend950",
        36,
        72,
        144 << 30,
    )
    assert (soc.block_sizes["float32"], soc.block_sizes["hifloat8"]) == ((16, 8, 16), (16, 32, 16))
    assert (kirin.ai_cores, kirin.bf16, kirin.block_sizes["default"]) == (1, False, (16, 16, 8))


@pytest.mark.parametrize(
    ("chip", "rank", "rules"),
    [("Ascend910A", 8, []), ("Ascend910A", 9, ["kernel-rank"]), ("Ascend950PR_9599", 9, [])],
)
def test_the_rank_that_a_kernels_code_takes(chip, rank, rules):
    _, found = judge(elementwise("Sigmoid", "float", shape=[2] * rank), chip)
    assert [it.rule for it in found] == rules


@pytest.mark.parametrize(
    ("case", "words"), [("kirin-soc", []), ("reduce-rank-10", ["ReduceSumD", "10"])]
)
def test_field_cases(shared, toolkit, cli, monkeypatch, case, words):
    monkeypatch.chdir(folder := shared / "cases/field" / case)
    arguments = json.loads((folder / "case.json").read_text("utf-8"))["args"]
    for flags in ([], ["--toolkit", toolkit]):
        outcome = cli("check", "--format", "json", *flags, *arguments)
        messages = [found["message"] for found in json.loads(outcome.out)["diagnostics"]]
        assert (outcome.status, len(messages)) == (0, bool(words))
        assert all(word in messages[0] for word in words)


@pytest.mark.parametrize("files", ["oplists/*.json", "dumps/*.txt"])
def test_real_files_gain_no_error(shared, files):
    def errors(path, target):
        return [
            it.message for it in ow.check(path, target=target).diagnostics if it.severity == "error"
        ]

    paths = sorted((shared / "real").glob(files))
    assert paths
    for path in paths:
        assert errors(path, [*CHIPS, "Ascend950PR_9599", "KirinX90"]) == errors(path, None), (
            path.name
        )


def test_the_command_looks_an_op_up(cli):
    outcome = cli("targets", "Ascend310P3", "--op", "Sigmoid")
    assert outcome.out.startswith("the AI Core kernel\n  input x: float32, float16\n")
    assert "built-in tables, from CANN 8.1.RC1" in outcome.err
