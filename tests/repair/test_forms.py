"""Each form that atc's parser refuses or changes is mended, or else is listed here."""

import re
from pathlib import Path

import opwright as ow
from opwright._core.atc import obstacle_kinds
from opwright.repair.driver import ENSURES
from opwright.repair.job import INT32_INDICES
from opwright.repair.repairs import REPAIRS, file
from support.machine import release_of
from support.parser import node_cases, one_node, save

REPAIR_OF_KIND = {kind: repair for kind, *_, repair in obstacle_kinds() if repair}
LEFT = Path(__file__).with_name("forms_left.txt")


def test_the_core_names_the_repairs_that_exist():
    required = {(kind, repair.name) for repair in REPAIRS for kind in repair.requires}
    required |= {(kind, file.NAME) for kind in file.REQUIRES}
    # The first is a rule of its own. The second is a step on the way to another opset.
    required -= {(INT32_INDICES, "cast-indices"), ("opset-too-new", "spell-out")}
    assert required == set(REPAIR_OF_KIND.items())


def test_the_help_names_the_repair(tmp_path):
    (fault,) = ow.check(save(tmp_path, one_node("float[2,3] x", "Transpose(x)"))).diagnostics
    assert fault.help.endswith("try `opwright fix` (repair write-defaults)")


def test_the_docs_list_every_repair():
    text = (Path(__file__).parents[2] / "docs/fix.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(?:--)?([a-z0-9-]+)` \|", text, re.MULTILINE)) >= set(ENSURES)


def test_forms_are_mended(tmp_path):
    left = []
    for tensors, (opset, *others), node, kinds in node_cases():
        if not kinds or not REPAIR_OF_KIND.keys() >= set(kinds):
            continue
        named = {"target" if word.startswith("Ascend") else "cann": word for word in others}
        model = one_node(tensors, node, opset)
        try:
            is_mended = ow.fix(save(tmp_path, model), tmp_path / "fixed.onnx", **named).ok
        except ow.ProofError:
            is_mended = False
        if not is_mended:
            left.append(f"{' '.join(kinds)}: {node} @ {opset}")
    if release_of("onnx") < (1, 24):
        # The list is for onnx 1.24. With 1.18, `fix` cannot prove these two, and writes nothing.
        left = [it for it in left if not it.startswith(("split-uneven:", "lrn-even-size:"))]
    assert left == [it for it in LEFT.read_text("utf-8").splitlines() if not it.startswith("#")]
