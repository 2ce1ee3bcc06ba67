// A header's functions and macros. On the AI CPU, each port has a list of its own length.
#include "register/op_def_registry.h"
#include "common/lists.h"

namespace ops {
UNARY_OPDEF(Abs, ge::DT_FLOAT, ge::DT_INT32);

class Total : public OpDef {
public:
    explicit Total(const char* name) : OpDef(name)
    {
        UseAiCpu(*this);
        this->Input("x").DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_DOUBLE});
        this->Output("y").DataType({Wider(ge::DT_BF16), Wider(ge::DT_DOUBLE)});
    }
};
OP_ADD(Total);
}
/* Read as:
AbsEach(x*) -> Abs
  AI Core of ascend910b
    x: float32/ND int32/ND
    Abs: float32/ND int32/ND
Total(x) -> y
  AI CPU of any chip
    x: float16 bfloat16 double
    y: float32 double
    opInfo.kernelSo=libmine.so
    opInfo.userDefined=True
*/
