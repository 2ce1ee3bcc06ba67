#include "register/op_def_registry.h"

namespace ops {
static const std::vector<ge::DataType> kFloats = {ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_BF16};

class Blend : public OpDef {
public:
    explicit Blend(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType(kFloats).FormatList({ge::FORMAT_ND}).AutoContiguous();
        this->Input("size").ParamType(OPTIONAL).DataTypeList({ge::DT_INT64}).FormatList({ge::FORMAT_ND})
            .ValueDepend(OPTIONAL);
        this->Output("y").ParamType(REQUIRED).Follow("x");
        this->Output("mask").ParamType(OPTIONAL).DataTypeList({ge::DT_BOOL}).FormatList({ge::FORMAT_ND});
        this->Attr("weight").AttrType(OPTIONAL).Float(0.5f);
        this->AICore().AddConfig("ascend910b").AddConfig("ascend910_93");

        OpAICoreConfig old;
        old.Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_FRACTAL_NZ})
            .UnknownShapeFormat({ge::FORMAT_ND});
        old.Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        old.DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(false)
            .DynamicShapeSupportFlag(true).NeedCheckSupportFlag(false).ExtendCfgInfo("opFile.value", "blend_nz");
        this->AICore().AddConfig("ascend310p", old);
    }
};

OP_ADD(Blend);
}  // namespace ops
