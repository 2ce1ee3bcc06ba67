#include "register/op_def_registry.h"

namespace ops {
class Decay : public OpDef {
public:
    explicit Decay(const char* name) : OpDef(name)
    {
        const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT16, ge::DT_FLOAT};
        const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
        this->Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        this->Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        this->Attr("rate").AttrType(OPTIONAL).Float(0.99);
        this->AICore().AddConfig("ascend910b");
    }
};

OP_ADD(Decay);
}
