// `DataTypeList` and `FormatList` multiply the combinations, but a port that follows adds none.
namespace ops {
class Pick : public OpDef {
public:
    explicit Pick(const char* name) : OpDef(name)
    {
        Input("x").DataTypeList({ge::DT_FLOAT, ge::DT_INT8}).FormatList({ge::FORMAT_NCHW, ge::FORMAT_NHWC});
        Input("index").DataType({ge::DT_INT32, ge::DT_INT64}).Format({ge::FORMAT_NCHW}).ValueDepend(REQUIRED);
        Input("fill").Scalar().To("x");
        Input("scale").Scalar().To(ge::DT_FLOAT);
        Output("y").Follow("x");
        Output("count").Follow("index", FollowType::DTYPE).OutputShapeDependOnCompute();
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Pick);

// `To` takes the dtypes that the chip's config gives.
class Fill : public OpDef {
public:
    explicit Fill(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT});
        Input("value").Scalar().To("x");
        OpAICoreConfig config("ascend950");
        config.Input("x").DataType({ge::DT_FLOAT, ge::DT_BF16});
        AICore().AddConfig("ascend950", config);
    }
};
OP_ADD(Fill);
}
/* Read as:
Pick(x, index, fill, scale) -> y, count
  AI Core of ascend910b
    x: float32/NCHW float32/NHWC int8/NCHW int8/NHWC float32/NCHW float32/NHWC int8/NCHW int8/NHWC
    index: int32/ND int32/ND int32/ND int32/ND int64/ND int64/ND int64/ND int64/ND ValueDepend(REQUIRED)
    fill: float32/ND float32/ND int8/ND int8/ND float32/ND float32/ND int8/ND int8/ND Scalar()
    scale: float32/ND float32/ND float32/ND float32/ND float32/ND float32/ND float32/ND float32/ND Scalar()
    y: float32/NCHW float32/NHWC int8/NCHW int8/NHWC float32/NCHW float32/NHWC int8/NCHW int8/NHWC
    count: int32/ND int32/ND int32/ND int32/ND int64/ND int64/ND int64/ND int64/ND OutputShapeDependOnCompute()
  also calls To
Fill(x, value)
  AI Core of ascend950
    x: float32/ND bfloat16/ND
    value: float32/ND bfloat16/ND Scalar()
  also calls To
*/
