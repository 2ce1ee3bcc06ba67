// Runs the generated tests. Then it reads nodes, a line each, and prints their outputs as Python.
#include <deque>
#include <iostream>

#include "infershape_case_executor.h"

namespace gert {
static const char* registering;
OpImplRegisterV2::OpImplRegisterV2(const char* type) { registering = type; }
OpImplRegisterV2::OpImplRegisterV2(const OpImplRegisterV2&) {}
OpImplRegisterV2::~OpImplRegisterV2() {}
OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc f) { return registered[registering].shape = f, *this; }
OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc f) { return registered[registering].dtype = f, *this; }
OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs)
{
    return registered[registering].valued = inputs, *this;
}
}  // namespace gert

// A list is its length and then its items.
template <class T> T Next()
{
    T value{};
    std::cin >> value;
    return value;
}
template <class T> std::vector<T> NextList()
{
    std::vector<T> items;
    for (auto count = Next<size_t>(); count > 0; --count) {
        items.push_back(Next<T>());
    }
    return items;
}

static Ops::NN::AnyValue NextAttr()
{
    using Ops::NN::AnyValue;
    const auto type = Next<std::string>();
    if (type == "list_list_int") {
        Shapes rows(Next<size_t>());
        std::generate(rows.begin(), rows.end(), NextList<int64_t>);
        return AnyValue::CreateFrom(rows);
    }
    return type == "float"        ? AnyValue::CreateFrom(Next<float>())
           : type == "string"     ? AnyValue::CreateFrom(Next<std::string>().substr(1))
           : type == "list_int"   ? AnyValue::CreateFrom(NextList<int64_t>())
           : type == "list_float" ? AnyValue::CreateFrom(NextList<float>())
           : type == "list_bool"  ? AnyValue::CreateFrom(NextList<bool>())
                                  : AnyValue::CreateFrom(Next<int64_t>());
}

static void AnswerNext(Node node)
{
    node.inputCounts = NextList<uint32_t>();
    node.outputCounts = NextList<uint32_t>();
    std::deque<std::vector<uint8_t>> values;
    for (auto count = Next<size_t>(); count > 0; --count) {
        gert::StorageShape shape;
        for (const int64_t dim : NextList<int64_t>()) {
            shape.MutableOriginShape().AppendDim(dim);
            shape.MutableStorageShape().AppendDim(dim);
        }
        const auto dtype = static_cast<ge::DataType>(Next<int>());
        const auto bytes = NextList<int>();
        values.emplace_back(bytes.begin(), bytes.end());
        node.inputs.push_back({shape, dtype, ge::FORMAT_ND, true, bytes.empty() ? nullptr : values.back().data()});
    }
    for (auto count = Next<size_t>(); count > 0; --count) {
        node.attrs.push_back({"", NextAttr()});
    }
    for (const uint32_t count : node.outputCounts) {
        node.outputs.insert(node.outputs.end(), count, {{}, ge::DT_UNDEFINED, ge::FORMAT_ND});
    }

    Shapes shapes;
    if (InferShapes(node, shapes) != ge::GRAPH_SUCCESS) {
        std::cout << "None\n";
        return;
    }
    Holder holder(node);
    auto* context = holder.GetContext<gert::InferDataTypeContext>();
    registered.at(node.type).dtype(context);
    std::cout << "[";
    for (size_t i = 0; i < shapes.size(); ++i) {
        std::cout << "((";
        std::for_each(shapes[i].begin(), shapes[i].end(), [](int64_t dim) { std::cout << dim << ","; });
        std::cout << ")," << context->GetOutputDataType(i) << "),";
    }
    std::cout << "]\n";
}

int main()
{
    for (const Test& test : tests) {
        currentTest = test.name;
        test.run();
    }
    std::cout << "ran " << tests.size() << std::endl;
    for (Node node; std::cin >> node.type;) {
        AnswerNext(node);
    }
}
