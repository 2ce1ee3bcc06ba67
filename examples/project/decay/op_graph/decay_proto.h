#include "graph/operator_reg.h"

namespace ge {
REG_OP(Decay)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(rate, Float, 0.9)
    .OP_END_FACTORY_REG(Decay)
}
