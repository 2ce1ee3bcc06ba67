"""Small trees of op YAML."""

import json

import yaml

from opwright.codegen import op_yaml

TENSOR = {"dtype": "tensor"}
EVERYWHERE = {"Ascend": "pyboost", "GPU": "pyboost", "CPU": "pyboost"}


def op(args=None, **keys):
    """An op that gets a C++ function."""
    args = {"input": TENSOR} if args is None else args
    return {"args": args, "returns": {"out": TENSOR}, "dispatch": {"enable": True}, **keys}


def entry(op_name="demo", **keys):
    file = f"{op_name}_op.yaml"
    return {"op_yaml": file, "py_method": "m", "interface": "tensor", **EVERYWHERE, **keys}


def write_tree(root, ops=None, api=None, files=None):
    """`files` maps further paths to bytes, text, or data to be dumped as YAML."""
    everything = {"op_def/yaml/ops.yaml": ops, "api_def/api.yaml": api, **(files or {})}
    for folder in ("op_def/yaml", "api_def"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, content in everything.items():
        if isinstance(content, dict):
            # Through JSON, so that a part used twice is no YAML alias.
            content = yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False)
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def write_methods(path, keyword_only):
    lines = ["raise SystemExit('this file must not be run')"]
    lines += [f"def {name}({', '.join(['*args', *kw])}): ..." for name, kw in keyword_only.items()]
    path.write_text("\n".join(lines), "utf-8", newline="")
    return path


def faults(root, methods=None):
    """Each as (rule, path within the tree, line)."""
    return [
        (d.rule, d.file.removeprefix(f"{root}/"), d.line)
        for d in op_yaml.check_tree(root, methods).diagnostics
    ]


def only_fault(root, methods=None):
    (diagnostic,) = op_yaml.check_tree(root, methods).diagnostics
    return diagnostic
