#pragma once
#include "lists.h"

inline ge::DataType Wider(ge::DataType dtype)
{
    switch (dtype) {
        case ge::DT_FLOAT16:
        case ge::DT_BF16:
            return ge::DT_FLOAT;
        default:
            return dtype;
    }
}

template <typename Op>
void UseAiCpu(Op& op)
{
    op.AICPU().KernelSo("libmine.so").UserDefined(true);
}

#define UNARY_OPDEF(NAME, ...)                                     \
    class NAME##Each : public OpDef {                              \
    public:                                                        \
        explicit NAME##Each(const char* name) : OpDef(name)        \
        {                                                          \
            Input("x").ParamType(DYNAMIC).DataType({__VA_ARGS__}); \
            Output(#NAME).DataType({__VA_ARGS__});                 \
            AICore().AddConfig("ascend910b");                      \
        }                                                          \
    };                                                             \
    OP_ADD(NAME##Each)
