// Loops, lambdas, methods and a base class.
namespace ops {
struct PortRow {
    const char* name;
    Option kind;
};

static const std::map<std::string, std::vector<ge::DataType>> kDtypes = {
    {"ascend910b", {ge::DT_FLOAT16, ge::DT_BF16}},
    {"ascend310p", {ge::DT_FLOAT16}},
};

class Optimizer : public OpDef {
public:
    Optimizer(const char* name, int states) : OpDef(name)
    {
        for (int i = 0; i < states; ++i) {
            Input(("state" + std::to_string(i)).c_str());
        }
    }
};

class Step : public Optimizer {
public:
    explicit Step(const char* name);

private:
    void AddChip(const std::string& chip);
    const PortRow rows[2] = {{"grad", REQUIRED}, {"rates", DYNAMIC}};
};

void Step::AddChip(const std::string& chip)
{
    OpAICoreConfig config(chip.c_str());
    auto fill = [&](OpParamDef& port) -> OpParamDef& { return port.DataType(kDtypes.at(chip)); };
    fill(config.Input("state0"));
    for (const auto& row : rows) {
        fill(config.Input(row.name)).ParamType(row.kind);
    }
    AICore().AddConfig(chip.c_str(), config);
}

Step::Step(const char* name) : Optimizer(name, 1)
{
    for (const auto& row : this->rows) {
        Input(row.name).ParamType(row.kind);
    }
    for (const auto& entry : kDtypes) {
        this->AddChip(entry.first);
    }
}
OP_ADD(Step);
}
/* Read as:
Step(state0, grad, rates*)
  AI Core of ascend310p
    state0: float16/ND
    grad: float16/ND
    rates: float16/ND
  AI Core of ascend910b
    state0: float16/ND bfloat16/ND
    grad: float16/ND bfloat16/ND
    rates: float16/ND bfloat16/ND
*/
