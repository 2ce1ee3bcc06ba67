// A stand-in for the helper of that name in ops-nn.
#pragma once

#include <gtest/gtest.h>

#include "context.h"

namespace gert {
struct InfershapeContextPara : Node {
    using TensorDescription = Input;
    using OpAttr = Attr;
    template <class... Parts> explicit InfershapeContextPara(Parts... parts) : Node{parts...} {}
};
}  // namespace gert

using Shapes = std::vector<std::vector<int64_t>>;

inline ge::graphStatus InferShapes(const Node& node, Shapes& shapes)
{
    Holder holder(node);
    auto* context = holder.GetContext<gert::InferShapeContext>();
    const ge::graphStatus status = registered.at(node.type).shape(context);
    shapes.resize(status == ge::GRAPH_SUCCESS ? node.outputs.size() : 0);
    for (size_t i = 0; i < shapes.size(); ++i) {
        for (size_t axis = 0; axis < context->GetOutputShape(i)->GetDimNum(); ++axis) {
            shapes[i].push_back(context->GetOutputShape(i)->GetDim(axis));
        }
    }
    return status;
}

inline void ExecuteTestCase(const Node& node, ge::graphStatus status, const Shapes& expected = {})
{
    Shapes shapes;
    EXPECT_EQ(InferShapes(node, shapes), status);
    EXPECT_EQ(shapes, expected);
}
