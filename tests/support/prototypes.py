"""Small files of prototypes, and op lists that use them."""

import json


def header(op_type, *clauses):
    clauses = clauses or (".INPUT(x, TensorType({DT_FLOAT}))", ".OUTPUT(y, TensorType({DT_FLOAT}))")
    return "\n".join([f"REG_OP({op_type})", *clauses, f".OP_END_FACTORY_REG({op_type})", ""])


def port(name, types=("fp16",), formats=("ND",), **others):
    return {"name": name, "param_type": "required", "type": types, "format": formats, **others}


def msopgen(op_type="Custom", inputs=None, outputs=None, attrs=()):
    inputs, outputs = inputs or [port("x")], outputs or [port("y")]
    return {"op": op_type, "input_desc": inputs, "output_desc": outputs, "attr": attrs}


def tensor(shape, dtype="float16", **others):
    return {"format": "ND", "shape": shape, "type": dtype, **others}


def entry(op_type, inputs, outputs, attrs=()):
    return {"op": op_type, "input_desc": inputs, "output_desc": outputs, "attr": list(attrs)}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    path.write_text(text, "utf-8", newline="")
    return path


def names(parts):
    return [part.name for part in parts]
