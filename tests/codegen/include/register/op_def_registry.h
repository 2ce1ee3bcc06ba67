// A stand-in for AscendC's OpDef, with the same overloads. Each call prints a line.
#pragma once

#include "graph/types.h"

namespace ops {

enum Option { OPTIONAL, REQUIRED, DYNAMIC };

#define CALL(name, type)     \
    Part name(type value) {  \
        Line(#name, value);  \
        return *this;        \
    }
#define ATTR_CALLS(name, type) \
    CALL(name, type)           \
    MARK(name)
#define MARK(name)    \
    Part name() {     \
        Line(#name);  \
        return *this; \
    }

struct Part {
    CALL(ParamType, int64_t)
    CALL(DataType, std::vector<ge::DataType>)
    CALL(Format, std::vector<ge::Format>)
    CALL(UnknownShapeFormat, std::vector<ge::Format>)
    CALL(AttrType, int64_t)
    CALL(ValueDepend, int64_t)
    MARK(AutoContiguous)
    MARK(IgnoreContiguous)
    MARK(Scalar)
    MARK(ScalarList)
    MARK(OutputShapeDependOnCompute)
    ATTR_CALLS(Int, int64_t)
    ATTR_CALLS(Float, float)
    ATTR_CALLS(Bool, bool)
    ATTR_CALLS(String, std::string)
    ATTR_CALLS(ListInt, std::vector<int64_t>)
    ATTR_CALLS(ListFloat, std::vector<float>)
    ATTR_CALLS(ListBool, std::vector<bool>)
    ATTR_CALLS(ListListInt, std::vector<std::vector<int64_t>>)
};

struct Ports {
    Part Input(std::string name) { return Line("Input", name), Part(); }
    Part Output(std::string name) { return Line("Output", name), Part(); }
};

#define FLAG(name) \
    OpAICoreConfig& name(bool flag) { return Line(#name, flag), *this; }

struct OpAICoreConfig : Ports {
    OpAICoreConfig() { Line("config"); }
    FLAG(DynamicCompileStaticFlag)
    FLAG(DynamicFormatFlag)
    FLAG(DynamicRankSupportFlag)
    FLAG(DynamicShapeSupportFlag)
    FLAG(NeedCheckSupportFlag)
    FLAG(PrecisionReduceFlag)
    OpAICoreConfig& ExtendCfgInfo(std::string key, std::string value) {
        return Line("ExtendCfgInfo", key, value), *this;
    }
};

struct Core {
    void AddConfig(std::string family) { Line("AddConfig", family); }
    void AddConfig(std::string family, OpAICoreConfig&) { Line("AddConfig", family, true); }
};

struct OpDef : Ports {
    explicit OpDef(std::string name) { Line("op", name); }
    Part Attr(std::string name) { return Line("Attr", name), Part(); }
    Core AICore() { return Core(); }
};

}  // namespace ops

#define OP_ADD(name) name added_##name(#name)
