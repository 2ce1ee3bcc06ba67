// A node as the tests describe it. `context.h` turns it into what GE passes to a function.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "register/op_impl_registry.h"

namespace Ops::NN {

// An attr, laid out as GE does it.
struct AnyValue {
    std::vector<uint64_t> memory = std::vector<uint64_t>(512);

    template <class T> static AnyValue CreateFrom(const T& value)
    {
        AnyValue made;
        Put(made.memory.data(), value);
        return made;
    }
    template <class T> static void Put(void* place, const T& value) { std::memcpy(place, &value, sizeof value); }
    static void Put(void* place, const std::string& text) { std::memcpy(place, text.data(), text.size()); }
    template <class T> static void Put(void* place, const std::vector<T>& items)
    {
        auto* list = static_cast<gert::ContinuousVector*>(place);
        list->Init(items.size());
        list->SetSize(items.size());
        std::copy(items.begin(), items.end(), static_cast<T*>(list->MutableData()));
    }
    static void Put(void* place, const std::vector<std::vector<int64_t>>& rows)
    {
        auto* lists = static_cast<gert::ContinuousVectorVector*>(place);
        lists->Init(rows.size());
        for (const auto& row : rows) {
            Put(lists->Add<int64_t>(row.size()), row);
        }
    }
};

}  // namespace Ops::NN

struct Node {
    struct Input {
        Input(const gert::StorageShape& givenShape, ge::DataType givenType, ge::Format, bool = false, void* data = nullptr)
            : shape(givenShape), dtype(givenType), value(data) {}
        gert::StorageShape shape;
        ge::DataType dtype;
        void* value;
    };
    using Attr = std::pair<std::string, Ops::NN::AnyValue>;

    std::string type;
    std::vector<Input> inputs, outputs;
    std::vector<Attr> attrs;
    std::vector<uint32_t> inputCounts, outputCounts;
};

// What the ops have registered.
struct Functions {
    gert::OpImplRegisterV2::InferShapeKernelFunc shape;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc dtype;
    std::vector<int32_t> valued;
};
inline std::map<std::string, Functions> registered;

// GE passes the value of an input only if the op asks for it.
inline void* ValueOf(const Node& node, size_t index)
{
    for (const int32_t port : registered.at(node.type).valued) {
        size_t start = 0;
        std::for_each_n(node.inputCounts.begin(), port, [&](uint32_t count) { start += count; });
        if (start == index && node.inputCounts[port] > 0) {
            return node.inputs[index].value;
        }
    }
    return nullptr;
}
