// A config is copied when it is added, and its ports take the place of the op's own.
namespace ops {
static OpAICoreConfig SmallConfig()
{
    OpAICoreConfig config("kirinx90");
    config.Input("x").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_NCHW});
    config.Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT16});
    config.Output("y").DataType({ge::DT_FLOAT16});
    return config;
}

class Shift : public OpDef {
public:
    explicit Shift(const char* name) : OpDef(name)
    {
        std::vector<ge::DataType> floats = {ge::DT_FLOAT16, ge::DT_FLOAT};
        std::vector<ge::Format> formats{floats.size(), ge::FORMAT_ND};
        this->Input("x").DataType(floats).Format({formats}).AutoContiguous();
        this->Input("bias").ParamType(OPTIONAL).DataType(floats).Format(formats).ValueDepend(OPTIONAL);
        this->Output("y").ParamType(OPTIONAL).DataType(floats).InitValue(0);
        this->AICore().AddConfig("ascend910b");

        OpAICoreConfig config;
        config.DynamicShapeSupportFlag(true).ExtendCfgInfo("opFile.value", "shift_v2");
        config.Input("x").DataType({ge::DT_INT8, ge::DT_INT16});
        this->AICore().AddConfig("ascend310p", config);
        config.Input("x").DataType({ge::DT_BF16, ge::DT_FLOAT});
        config.DynamicShapeSupportFlag(false);
        this->AICore().AddConfig("ascend950", config);
        config.NeedCheckSupportFlag(true);

        OpAICoreConfig small = SmallConfig();
        this->AICore().AddConfig("kirinx90", small);
    }
};
OP_ADD(Shift);

class OnlyInConfig : public OpDef {
public:
    explicit OnlyInConfig(const char* name) : OpDef(name)
    {
        auto config = SmallConfig();
        this->AICore().AddConfig("kirinx90", config);
    }
};
OP_ADD(OnlyInConfig);
}
/* Read as:
Shift(x, bias?) -> y?
  AI Core of ascend910b
    x: float16/ND float32/ND AutoContiguous()
    bias: float16/ND float32/ND ValueDepend(OPTIONAL)
    y: float16/ND float32/ND
  AI Core of ascend310p
    x: int8/ND int16/ND
    bias: float16/ND float32/ND ValueDepend(OPTIONAL)
    y: float16/ND float32/ND
    dynamicShapeSupport.flag=true
    opFile.value=shift_v2
  AI Core of ascend950
    x: bfloat16/ND float32/ND
    bias: float16/ND float32/ND ValueDepend(OPTIONAL)
    y: float16/ND float32/ND
    dynamicShapeSupport.flag=false
    opFile.value=shift_v2
  AI Core of kirinx90
    x: float16/NCHW
    bias: float16/ND ValueDepend(OPTIONAL)
    y: float16/ND required
  also calls InitValue
OnlyInConfig(x, bias?) -> y
  AI Core of kirinx90
    x: float16/NCHW
    bias: float16/ND
    y: float16/ND
*/
