#include "register/register.h"

namespace domi {
REGISTER_CUSTOM_OP("Decay")
    .FrameworkType(ONNX)
    .OriginOpType("ai.onnx::11::Decay")
    .ParseParamsByOperatorFn(AutoMappingByOpFn)
    .ImplyType(ImplyType::TVM);
}
