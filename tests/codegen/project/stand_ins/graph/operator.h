// A stand-in for GE's operator. It holds a parsed ONNX node, and prints what a plugin sets.
#pragma once

#include <iostream>
#include <string>
#include <vector>

#include "enums.h"

namespace ge {

struct AscendString {
    std::string text;

    AscendString(const char* given = "") : text(given) {}
    const char* GetString() const { return text.c_str(); }
};
inline std::ostream& operator<<(std::ostream& stream, const AscendString& given) { return stream << given.text; }

struct Operator {
    std::string json;
    size_t tensors;

    graphStatus GetAttr(const char*, AscendString& text) const { return text = json.c_str(), json.empty(); }
    graphStatus GetAttr(const char*, std::vector<AscendString>& names) const { return names.resize(tensors), 0; }
    template <class T> void SetAttr(const char* name, const T& value) { std::cout << name << "=" << value << " "; }
    template <class T> void SetAttr(const char* name, const std::vector<T>& items)
    {
        for (const T item : items) {
            SetAttr(name, item);
        }
    }
    void DynamicInputRegisterByIndex(const char* name, uint32_t count, size_t) { SetAttr(name, count); }
    void DynamicOutputRegister(const char* name, uint32_t count) { SetAttr(name, count); }
};

}  // namespace ge
