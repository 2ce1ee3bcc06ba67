// One run reports them all, and each once for all its chips.
namespace ops {
class Uneven : public OpDef {
public:
    explicit Uneven(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Uneven);

class Sloppy : public OpDef {
public:
    explicit Sloppy(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        Input("x").DataType({ge::DT_BF16, ge::DT_FLOAT});
        Input("x").UnknownShapeFormat({ge::FORMAT_ND});
        Output("y").DataTypeList({ge::DT_FLOAT, ge::DT_FLOAT});
        Output("z").Follow("X");
        Attr("axis").Int();
        Attr("axis").AttrType(OPTIONAL).ListInt();
        OpAICoreConfig blank, typo;
        typo.Output("Y").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
        AICore().AddConfig("ascend310p", blank);
        AICore().AddConfig("ascend910");
        AICore().AddConfig("ascend910", typo);
    }
};
OP_ADD(Sloppy);
}
/* Read as:
Uneven(x) -> y
  AI Core of ascend910b
    x:
    y:
  AI Core of ascend950
    x:
    y:
Sloppy(x; axis=[]) -> y, z
  AI Core of ascend310p
    x: bfloat16/ND float32/ND
    y:
    z:
  AI Core of ascend910
    x: bfloat16/ND float32/ND
    y:
    z:
error unequal-columns [8, 7]: `y` has 1 format, but `x` has 2 dtypes
warning repeated-declaration [19, 18]: the input `x` is declared twice; they become one, with the last one's lists
warning dtype-not-on-chip [19]: `x` lists bfloat16, which the AI Core of ascend310p, ascend910 does not have
warning unequal-dynamic-formats [20, 19]: `x` has 1 unknown-shape format, but 2 dtypes
warning ignored-declaration [21]: CANN ignores this `DataTypeList`, as it names an item twice
warning ignored-declaration [22]: there is no other input `X` to follow
warning repeated-declaration [24, 23]: the attr `axis` is declared twice; they become one, with the last one's type
warning doubtful-prototype [26]: a config has the output `Y`, which the op lacks
warning blank-config [27]: the config for `ascend310p` is blank
warning repeated-declaration [29, 28]: the chip `ascend910` is declared twice; the last counts
*/
