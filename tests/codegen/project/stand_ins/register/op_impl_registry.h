// A stand-in for the contexts that GE passes to an op's functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "enums.h"

namespace gert {

struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    std::vector<int64_t> dims;

    Shape(std::initializer_list<int64_t> given = {}) : dims(given) {}
    size_t GetDimNum() const { return dims.size(); }
    void SetDimNum(size_t count) { dims.resize(count); }
    int64_t GetDim(size_t axis) const { return dims.at(axis); }
    void AppendDim(int64_t dim) { dims.push_back(dim); }
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (const int64_t dim : dims) {
            size *= dim;
        }
        return size;
    }
};

struct StorageShape {
    Shape origin, storage;

    Shape& MutableOriginShape() { return origin; }
    Shape& MutableStorageShape() { return storage; }
    const Shape& GetStorageShape() const { return storage; }
};

struct Tensor {
    Shape shape;
    ge::DataType dtype;
    void* value;

    ge::DataType GetDataType() const { return dtype; }
    int64_t GetShapeSize() const { return shape.GetShapeSize(); }
    const void* GetAddr() const { return value; }
    template <class T> const T* GetData() const { return static_cast<const T*>(value); }
};
using CompileTimeTensorDesc = Tensor;

struct ContinuousVector {
    size_t size;
    uint64_t items[16];

    void Init(size_t) {}
    void SetSize(size_t count) { size = count; }
    size_t GetSize() const { return size; }
    void* MutableData() { return items; }
    const void* GetData() const { return items; }
};

struct ContinuousVectorVector {
    size_t size;
    ContinuousVector rows[16];

    void Init(size_t) {}
    template <class T> ContinuousVector* Add(size_t) { return &rows[size++]; }
    size_t GetSize() const { return size; }
    const ContinuousVector* Get(size_t row) const { return &rows[row]; }
};

struct RuntimeAttrs {
    std::vector<const void*> values;

    template <class T> const T* GetAttrPointer(size_t index) const { return static_cast<const T*>(values.at(index)); }
};

struct AnchorInstanceInfo {
    size_t start, count;

    size_t GetInstanceNum() const { return count; }
};

struct ExtendedKernelContext {
    std::vector<Tensor> inputs, outputs;
    std::vector<AnchorInstanceInfo> inputPorts, outputPorts;
    RuntimeAttrs attrs;

    const char* GetNodeName() const { return "node"; }
    const RuntimeAttrs* GetAttrs() const { return &attrs; }
    size_t GetComputeNodeInputNum() const { return inputs.size(); }
    size_t GetComputeNodeOutputNum() const { return outputs.size(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const { return &inputPorts.at(port); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const { return &outputPorts.at(port); }
    const Tensor* GetDynamicInputDesc(size_t port, size_t member) const
    {
        return member < inputPorts.at(port).count ? &inputs.at(inputPorts[port].start + member) : nullptr;
    }
};

struct InferShapeContext : ExtendedKernelContext {
    const Tensor* GetDynamicInputTensor(size_t port, size_t member) const { return GetDynamicInputDesc(port, member); }
    const Shape* GetDynamicInputShape(size_t port, size_t member) const
    {
        const Tensor* tensor = GetDynamicInputDesc(port, member);
        return tensor == nullptr ? nullptr : &tensor->shape;
    }
    const Shape* GetRequiredInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const Shape* GetOptionalInputShape(size_t port) const { return GetDynamicInputShape(port, 0); }
    const Shape* GetInputShape(size_t index) const { return &inputs.at(index).shape; }
    Shape* GetOutputShape(size_t index) { return &outputs.at(index).shape; }
};

struct InferDataTypeContext : ExtendedKernelContext {
    ge::DataType GetInputDataType(size_t index) const { return inputs.at(index).dtype; }
    ge::DataType GetDynamicInputDataType(size_t port, size_t member) const { return GetDynamicInputDesc(port, member)->dtype; }
    ge::DataType GetOutputDataType(size_t index) const { return outputs.at(index).dtype; }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) { return outputs.at(index).dtype = dtype, ge::GRAPH_SUCCESS; }
};

struct OpImplRegisterV2 {
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);

    explicit OpImplRegisterV2(const char* type);
    OpImplRegisterV2(const OpImplRegisterV2&);
    ~OpImplRegisterV2();
    OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
};

}  // namespace gert

#define IMPL_OP(type) static gert::OpImplRegisterV2 registered##type = gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) gert::OpImplRegisterV2 registeredShape##type = gert::OpImplRegisterV2(#type)
