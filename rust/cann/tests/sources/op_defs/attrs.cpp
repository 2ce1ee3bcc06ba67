// A default is converted as C++ converts it. Without `OPTIONAL`, it has no effect.
namespace ops {
constexpr float kEpsilon = 1e-5f;
static const std::string kMode = "me" "an";

class Tune : public OpDef {
public:
    static constexpr int64_t kAxis = -1;

    explicit Tune(const char* name) : OpDef(name)
    {
        Attr("required").Int(3);
        Attr("zero").AttrType(OPTIONAL).Int();
        Attr("axis").AttrType(OPTIONAL).Int(kAxis);
        Attr("cut").AttrType(OPTIONAL).Int(2.9);
        Attr("dtype").AttrType(OPTIONAL).Int(ge::DT_INT32);
        Attr("epsilon").AttrType(OPTIONAL).Float(kEpsilon);
        Attr("pointer").AttrType(OPTIONAL).Bool("false");
        Attr("mode").AttrType(OPTIONAL).String(kMode.c_str());
        Attr("pads").AttrType(OPTIONAL).ListInt({2, 1});
        Attr("none").AttrType(OPTIONAL).ListFloat({});
        Attr("rows").AttrType(OPTIONAL).ListListInt({{1}, {}});
        Attr("elsewhere").AttrType(OPTIONAL).Float(-other::kEpsilon);
        Attr("computed").AttrType(OPTIONAL).Float(std::sqrt(2.0));
    }
};
OP_ADD(Tune);
}
/* Read as:
Tune(; required, zero=0, axis=-1, cut=2, dtype=3, epsilon=1e-5, pointer=true, mode="mean", pads=[2, 1], none=[], rows=[[1], []], elsewhere?, computed?)
  AI Core of any chip
not judged: the defaults of 2 attrs (more C++ than Opwright reads): Tune.computed, Tune.elsewhere
*/
