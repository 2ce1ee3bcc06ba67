// Makes a context of the stand-in headers.
#pragma once

#include "node.h"

class Holder {
public:
    explicit Holder(const Node& node) : node_(node) {}

    template <class Context> Context* GetContext()
    {
        auto& context = std::get<Context>(contexts_);
        for (const Node::Input& input : node_.inputs) {
            context.inputs.push_back({input.shape.origin, input.dtype, ValueOf(node_, context.inputs.size())});
        }
        context.outputs.assign(node_.outputs.size(), {{}, ge::DT_UNDEFINED, nullptr});
        context.inputPorts = Ports(node_.inputCounts);
        context.outputPorts = Ports(node_.outputCounts);
        for (const Node::Attr& attr : node_.attrs) {
            context.attrs.values.push_back(attr.second.memory.data());
        }
        return &context;
    }

private:
    static std::vector<gert::AnchorInstanceInfo> Ports(const std::vector<uint32_t>& counts)
    {
        std::vector<gert::AnchorInstanceInfo> ports;
        for (const uint32_t count : counts) {
            ports.push_back({ports.empty() ? 0 : ports.back().start + ports.back().count, count});
        }
        return ports;
    }

    Node node_;
    std::tuple<gert::InferShapeContext, gert::InferDataTypeContext> contexts_;
};
