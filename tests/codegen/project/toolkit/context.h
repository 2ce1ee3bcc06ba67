// Makes a context of a toolkit's own headers, without its libraries. It needs -fno-access-control.
#pragma once

#include <deque>

#include "node.h"

extern "C" errno_t memset_s(void* place, size_t, int byte, size_t count) { return std::memset(place, byte, count), 0; }
int64_t ge::GetSizeInBytes(int64_t, ge::DataType) { return 0; }
class gert::OpImplRegisterV2Impl {};
const void* gert::RuntimeAttrs::GetPointerByIndex(size_t index) const
{
    return reinterpret_cast<const Node*>(placeholder_)->attrs.at(index).second.memory.data();
}

class Holder {
public:
    explicit Holder(const Node& node) : node_(node) {}

    template <class Context> Context* GetContext()
    {
        auto* info = reinterpret_cast<gert::ComputeNodeInfo*>(info_.data());
        info->node_name_ = "node";
        info->ir_inputs_num_ = node_.inputCounts.size();
        info->ir_outputs_num_ = node_.outputCounts.size();
        info->inputs_num_ = node_.inputs.size();
        info->outputs_num_ = node_.outputs.size();
        info->runtime_attr_size_ = sizeof(gert::RuntimeAttrs);
        const_cast<gert::RuntimeAttrs*>(info->GetAttrs())->placeholder_ = reinterpret_cast<uint64_t>(&node_);
        Place(node_.inputCounts, info->GetInputInstanceInfo(0));
        Place(node_.outputCounts, info->GetOutputInstanceInfo(0));

        auto* run = reinterpret_cast<KernelRunContext*>(context_.data());
        *run = {node_.inputs.size(), node_.outputs.size(), info, nullptr, nullptr, {}};
        AsyncAnyValue** next = run->values;
        for (const auto* side : {&node_.inputs, &node_.outputs}) {
            for (size_t i = 0; i < side->size(); ++i) {
                const Node::Input& given = (*side)[i];
                void* value = side == &node_.inputs ? ValueOf(node_, i) : nullptr;
                AsyncAnyValue& slot = *(*next++ = &slots_.emplace_back());
                slot.data.pointer = &tensors_.emplace_back(given.shape, gert::StorageFormat(), gert::kOnHost, given.dtype, value);
                if (std::is_same_v<Context, gert::InferDataTypeContext>) {
                    std::memcpy(slot.data.inplace, &given.dtype, sizeof given.dtype);
                }
                if (side == &node_.inputs) {
                    const_cast<gert::CompileTimeTensorDesc*>(info->GetInputTdInfo(i))->SetDataType(given.dtype);
                }
            }
        }
        return reinterpret_cast<Context*>(run);
    }

private:
    static void Place(const std::vector<uint32_t>& counts, const gert::AnchorInstanceInfo* port)
    {
        uint32_t start = 0;
        for (const uint32_t count : counts) {
            *const_cast<gert::AnchorInstanceInfo*>(port++) = {start, count};
            start += count;
        }
    }

    Node node_;
    std::vector<uint64_t> info_ = std::vector<uint64_t>(1 << 17), context_ = std::vector<uint64_t>(1 << 13);
    std::deque<gert::Tensor> tensors_;
    std::deque<AsyncAnyValue> slots_;
};
