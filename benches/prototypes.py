"""What loading a toolkit costs, and what a few Python rules add to a large op list.

python benches/prototypes.py [TOOLKIT]
"""

import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import opwright as ow
from make_oplist import entries, tensor
from measure import best_times, print_ratios

ROUNDS = 9
OP_COUNT = 200_000
CUSTOM_COUNT = 200

COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*', re.DOTALL)
CHAIN = re.compile(r"REG_OP\s*\(\s*(\w+)\s*\)(.*?)OP_END_FACTORY_REG", re.DOTALL)
CLAUSE = re.compile(r"\.\s*([A-Z_]+)\s*\(\s*(\w+)")


def scrape(toolkit: Path) -> dict[str, list[tuple[str, str]]]:
    """The script that people write instead. It gets only names: no dtypes and no defaults."""
    headers = toolkit.glob("opp/built-in/op_*/inc/*.h")
    texts = (COMMENT.sub(r"\1", path.read_text("utf-8", "replace")) for path in headers)
    return {name: CLAUSE.findall(body) for text in texts for name, body in CHAIN.findall(text)}


def load_toolkit(toolkit: Path) -> None:
    contenders = {
        "`Registry.load`": lambda: ow.Registry().load(toolkit),
        "Regular expressions, names only": partial(scrape, toolkit),
    }
    count = ow.Registry().load(toolkit).op_count
    print_ratios(f"{count:,} prototypes", best_times(contenders, ROUNDS))


@ow.register_op(op_type="Same")
def same(x: ow.TensorDesc) -> ow.TensorDesc:
    return x


def mix_in_python_rules(folder: Path) -> None:
    ops = list(entries(OP_COUNT, seed=0))
    contenders = {}
    for label, op_type in {"a built-in rule": "Relu", "a Python rule": "Same"}.items():
        for number in range(CUSTOM_COUNT):
            descs = [tensor([number + 1], "float16")]
            entry = {"op": op_type, "input_desc": descs, "output_desc": descs}
            ops[number * (OP_COUNT // CUSTOM_COUNT)] = entry
        path = folder / f"{op_type}.json"
        path.write_text(json.dumps(ops), "utf-8")
        contenders[f"{CUSTOM_COUNT} of them with {label}"] = partial(ow.check, path)
    print_ratios(f"{OP_COUNT:,} ops", best_times(contenders, ROUNDS))


if __name__ == "__main__":
    if sys.argv[1:]:
        load_toolkit(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        mix_in_python_rules(Path(scratch))
