#include "register/op_def_registry.h"

namespace ops {
class Blend : public OpDef {
public:
    explicit Blend(const char* name) : OpDef(name)
    {
        this->Input("x").DataType({ge::DT_DOUBLE, ge::DT_FLOAT, ge::DT_STRING_REF});
        this->Input("size").ParamType(OPTIONAL).DataType({ge::DT_INT32, ge::DT_INT64});
        this->Output("y").DataType({ge::DT_DOUBLE, ge::DT_FLOAT, ge::DT_STRING_REF});
        this->AICPU().ExtendCfgInfo("opInfo.formatAgnostic", "True");
    }
};

OP_ADD(Blend);
}  // namespace ops
