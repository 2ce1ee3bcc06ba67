"""The files of one op, which agree until a test changes them."""

import json

import opwright as ow

HEADER = """\
REG_OP(Blend)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(mask, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(alpha, Float, 0.1)
    .ATTR(mode, String, "mean")
    .OP_END_FACTORY_REG(Blend)
"""
OP_DEF = """\
class Blend : public OpDef {
public:
    explicit Blend(const char* name) : OpDef(name) {
        std::vector<ge::DataType> dtypes = {ge::DT_FLOAT16, ge::DT_FLOAT};
        std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
        Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Input("mask").ParamType(OPTIONAL).DataType(dtypes).Format(formats);
        Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Attr("alpha").AttrType(OPTIONAL).Float(1e-1f);
        Attr("mode").AttrType(OPTIONAL).String("mean");
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Blend);
"""
INI = """\
[Blend]
input0.name=x
input0.paramType=required
input0.dtype=float16,float
input0.format=ND,ND
input1.name=mask
input1.paramType=optional
input1.dtype=float16,float
input1.format=ND,ND
output0.name=y
output0.paramType=required
output0.dtype=float16,float
output0.format=ND,ND
attr.list=alpha,mode
attr_alpha.type=float
attr_alpha.value=all
attr_alpha.paramType=optional
attr_alpha.defaultValue=0.1
attr_mode.type=str
attr_mode.value=all
attr_mode.defaultValue=mean
"""
PLUGIN = 'REGISTER_CUSTOM_OP("Blend").FrameworkType(ONNX).OriginOpType("ai.onnx::11::Blend");\n'


def _tensor(name, kind):
    return {"name": name, "param_type": kind, "type": ["fp16", "float"], "format": ["ND", "ND"]}


MSOPGEN = json.dumps(
    {
        "op": "Blend",
        "input_desc": [_tensor("x", "required"), _tensor("mask", "optional")],
        "output_desc": [_tensor("y", "required")],
        "attr": [
            {"name": "alpha", "param_type": "optional", "type": "float", "default_value": 0.1},
            {"name": "mode", "param_type": "optional", "type": "string", "default_value": "mean"},
        ],
    },
    indent=1,
)


def _kernel(dtype, has_mask):
    def port(name, index, kind):
        return {"name": name, "index": index, "dtype": dtype, "format": "ND", "paramType": kind}

    return {
        "bin_filename": f"Blend_{dtype}",
        "inputs": [port("x", 0, "required"), port("mask", 1, "optional") if has_mask else None],
        "outputs": [port("y", 0, "required")],
        "attrs": [{"name": "alpha", "dtype": "float32"}, {"name": "mode", "dtype": "string"}],
    }


BINARY = json.dumps(
    {"op_type": "Blend", "op_list": [_kernel("float16", True), _kernel("float32", False)]}, indent=1
)


def table_of(ini):
    """The JSON that the build makes of an ini file."""
    heading, *lines = ini.splitlines()
    sections = {}
    for name, value in (line.split("=") for line in lines):
        section, key = name.split(".")
        sections.setdefault(section, {})[key] = value
    return json.dumps({heading.strip("[]"): sections}, indent=1)


FILES = {
    "header": ("op_graph/blend_proto.h", HEADER),
    "opdef": ("op_host/blend_def.cpp", OP_DEF),
    "msopgen": ("blend.json", MSOPGEN),
    "binary": ("op_host/config/ascend910b/blend_binary.json", BINARY),
    "ini": ("tbe/op_info_cfg/ai_core/ascend310/blend.ini", INI),
    "table": ("tbe/op_info_cfg/ai_core/ascend910/blend.json", table_of(INI)),
    "plugin": ("framework/blend_plugin.cc", PLUGIN),
}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write(folder, kinds, **changes):
    """Writes the files that `kinds` names. A change maps old text to new in one of them."""
    for kind in kinds.split():
        name, text = FILES[kind]
        for old, new in changes.get(kind, {}).items():
            assert old in text
            text = text.replace(old, new)
        save(folder / name, text)
    return folder


def op_list(path, dtype="float16", inputs=1, op_type="Blend"):
    tensor = {"format": "ND", "shape": [4, 8], "type": dtype}
    entry = {"op": op_type, "input_desc": [tensor] * inputs, "output_desc": [tensor]}
    return save(path, json.dumps([entry]))


def found(path, **keywords):
    return [(fault.rule, fault.message) for fault in ow.check(path, **keywords).diagnostics]
