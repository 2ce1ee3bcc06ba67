"""Op-list entries, and small toolkits to check them against."""

import json
import re

import opwright as ow


def tensor(dtype, shape=(8, 16), format="ND", **more):
    if -1 in shape:
        more.setdefault("shape_range", [[1, 64]] * list(shape).count(-1))
    return {"format": format, "shape": list(shape), "type": dtype, **more}


def constant(dtype, values):
    return tensor(dtype, [len(values)], is_const=True, const_value=values)


def entry(op, inputs, outputs, **attrs):
    kinds = {bool: "bool", int: "int", float: "float", str: "string", list: "list_int"}
    attr = [{"name": n, "type": kinds[type(v)], "value": v} for n, v in attrs.items()]
    return {"op": op, "input_desc": inputs, "output_desc": outputs, "attr": attr}


def elementwise(op, dtype, arity=1, shape=(8, 16), format="ND", **attrs):
    desc = tensor(dtype, shape, format)
    return entry(op, [desc] * arity, [desc], **attrs)


def judge(op, target, **options):
    """The verdict on one entry, and its diagnostics but for a missing prototype."""
    report = ow.check([op], target=target, **options)
    (verdict,) = re.findall(r"^\w+: (.+) \(1\)$", "\n".join(report.notes), re.MULTILINE)
    return verdict, [found for found in report.diagnostics if found.rule != "unknown-op"]


def kernel(*rows, **sections):
    """An AI Core entry whose last row is its output."""
    ports = [row if isinstance(row, dict) else {"dtype": row} for row in rows]
    inputs = {f"input{n}": {"name": f"x{n + 1}", **port} for n, port in enumerate(ports[:-1])}
    flags = {k: {"flag": str(v)} if isinstance(v, bool) else v for k, v in sections.items()}
    return {**inputs, "output0": {"name": "y", **ports[-1]}, **flags}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8", newline=""
    )
    return path


def write_table(package, family, ops, suffix=""):
    folder = package / "op_impl/ai_core/tbe/config" / family
    return write(folder / f"aic-{family}-ops-info{suffix}.json", ops)


def make_toolkit(root, ops, vendors=None):
    """A toolkit with a table for Ascend910B1. `vendors` maps a name to its tables by family."""
    write(root / "opp/version.info", "version_dir=9.9.T1\n")
    write_table(root / "opp/built-in", "ascend910b", ops)
    for name, tables in (vendors or {}).items():
        write(root / "opp/vendors/config.ini", f"load_priority={','.join(vendors)}\n")
        for family, table in tables.items():
            write_table(root / "opp/vendors" / name, family, table)
    return root
