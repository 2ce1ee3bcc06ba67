// A stand-in for the helper of that name in ops-nn.
#pragma once

#include "context.h"

namespace gert {
struct InferDataTypeContextFaker {
    Node node;

    InferDataTypeContextFaker& SetOpType(const std::string& type) { return node.type = type, *this; }
    void IrInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs)
    {
        node.inputCounts = inputs;
        node.outputCounts = outputs;
    }
    void NodeInputTd(int, ge::DataType dtype, ge::Format format, ge::Format) { node.inputs.push_back({{}, dtype, format}); }
    void NodeOutputTd(int, ge::DataType dtype, ge::Format format, ge::Format) { node.outputs.push_back({{}, dtype, format}); }
    void NodeAttrs(const std::vector<Node::Attr>& attrs) { node.attrs.insert(node.attrs.end(), attrs.begin(), attrs.end()); }
    Holder Build() { return Holder(node); }
};
}  // namespace gert
