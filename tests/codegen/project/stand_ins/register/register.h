// A stand-in for the registration of a framework's plugins.
#pragma once

#include <map>

#include "graph/operator.h"

namespace domi {

enum Status { SUCCESS, FAILED };
enum Framework { ONNX };
enum class ImplyType { TVM };
using Parser = Status (*)(const ge::Operator&, ge::Operator&);
inline std::map<std::string, Parser> parsers;

struct Registration {
    std::vector<ge::AscendString> keys;

    Registration& FrameworkType(Framework) { return *this; }
    Registration& OriginOpType(const std::vector<ge::AscendString>& given) { return keys = given, *this; }
    Registration& ParseParamsByOperatorFn(Parser parser)
    {
        for (const auto& key : keys) {
            parsers[key.text] = parser;
        }
        return *this;
    }
    bool ImplyType(domi::ImplyType) { return true; }
};

}  // namespace domi

#define JOINED(left, right) left##right
#define NUMBERED(name, number) JOINED(name, number)
#define REGISTER_CUSTOM_OP(type) static const bool NUMBERED(registered, __COUNTER__) = Registration()
