//! ONNX plugins and registered functions.

use opwright_cann::{Role, Subject};
use opwright_registry::Prototype;

use crate::{at, op_def, read};

pub const PLUGINS: &str = r#"
#define PLUGIN(KEY, TYPE) REGISTER_CUSTOM_OP(#TYPE).FrameworkType(ONNX).OriginOpType(#KEY)
namespace domi {
static const std::vector<ge::AscendString> kKeys = {"npu::1::C", ge::AscendString("npu::2::C")};
REGISTER_CUSTOM_OP("A").FrameworkType(ONNX).OriginOpType("ai.onnx::11::A").ParseParamsFn(Parse);
REGISTER_CUSTOM_OP("B").OriginOpType({"ai.onnx::8::B", "ai.onnx::9::B"}).FrameworkType(domi::ONNX);
REGISTER_CUSTOM_OP("C").FrameworkType(ONNX).OriginOpType(kKeys);
PLUGIN(ai.onnx::13::D, D);
REGISTER_CUSTOM_OP("E").FrameworkType(TENSORFLOW).OriginOpType("E");
REGISTER_CUSTOM_OP("F").FrameworkType(ONNX).OriginOpType(KeysOf("F"));
REGISTER_CUSTOM_OP("G").FrameworkType(ONNX)
#ifdef NEW
    .OriginOpType("ai.onnx::18::G")
#endif
    ;
}"#;

#[test]
fn plugins() {
    let source = read(PLUGINS);
    let found = source.plugins.iter().map(|plugin| {
        let keys = Vec::from_iter(plugin.keys.iter().map(|key| key.value.as_str()));
        format!("{} {}", plugin.op_type.value, keys.join(" "))
    });
    let expected = [
        "A ai.onnx::11::A",
        "B ai.onnx::8::B ai.onnx::9::B",
        "C npu::1::C npu::2::C",
        "D ai.onnx::13::D",
    ];
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(at(PLUGINS, source.plugins[3].keys[0].span), "ai.onnx::13::D");
    let unread = source.unread.iter().map(|it| (it.subject, it.op_type.as_deref().unwrap()));
    assert_eq!(Vec::from_iter(unread), [(Subject::Plugin, "F"), (Subject::Plugin, "G")]);
}

#[test]
fn functions() {
    let text = op_def(
        "IMPL_OP_INFERSHAPE(A).InputsDataDependency({1}).InferShape(Shape).InferDataType(ops::Dtype);
         IMPL_OP_OPTILING(A).TilingParse<Info<1>>(Parse).Tiling(Tile);
         IMPL_OP(B).InferOutDataTypeSameWithFirstInput();
         // IMPL_OP(C).InferShape(Shape);
         COMMON_INFER_FUNC_REG(D, Both); REGISTER_OP_TILING_FUNC_BUFFERED(D, Tile);",
        "SetInferShape(ge::Shape); AICore().SetTiling(optiling::Tile);",
    );
    let source = read(&text);
    let found = source.registrations.iter();
    let found = found.map(|it| (it.op_type.value.as_str(), it.role, at(&text, it.function)));
    let expected = [
        ("A", Role::InferShape, "Shape"),
        ("A", Role::InferDataType, "ops::Dtype"),
        ("A", Role::Tiling, "Tile"),
        ("B", Role::InferDataType, "InferOutDataTypeSameWithFirstInput"),
        ("D", Role::InferShapeAndDataType, "Both"),
        ("D", Role::Tiling, "Tile"),
        ("X", Role::InferShape, "ge::Shape"),
        ("X", Role::Tiling, "optiling::Tile"),
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

fn is_idle(text: &str, op: &str) -> bool {
    let source = read(text);
    let fault = source.registrations[0].fault(Some(&Prototype::parse(op).unwrap()));
    fault.is_some_and(|fault| fault.place().is_some())
}

#[test]
fn only_a_function_that_plainly_sets_no_output_is_idle() {
    let newer = |body: &str| {
        format!(
            "static ge::graphStatus F(gert::InferShapeContext* c) {{ {body} }} IMPL_OP(X).InferShape(F);"
        )
    };
    for (body, expected) in [
        ("return GRAPH_SUCCESS;", true),
        ("(void)c; return ge::GRAPH_SUCCESS;", true),
        (
            r#"OP_LOGD(c, "in"); auto x = c->GetInputShape(0); return c == nullptr ? 1 : SUCCESS;"#,
            true,
        ),
        ("*c->GetOutputShape(0) = *c->GetInputShape(0); return GRAPH_SUCCESS;", false),
        ("Common(c); return GRAPH_SUCCESS;", false),
        ("auto other = c; Set(other); return GRAPH_SUCCESS;", false),
        ("COPY_SHAPE(0, 0); return GRAPH_SUCCESS;", false),
        ("return GRAPH_FAILED;", false),
    ] {
        assert_eq!(is_idle(&newer(body), "X(x: any) -> y: any"), expected, "{body}");
    }
    assert!(!is_idle(&newer("return GRAPH_SUCCESS;"), "X(x: any)"));
    assert!(!is_idle(&newer("return GRAPH_SUCCESS;"), "X(x: any, y: any) -> x: any"));

    let older = |last: &str| {
        format!(
            r#"IMPLEMT_INFERFUNC(X, F) {{
                TensorDesc y = op.GetOutputDescByName("y"); y.SetShape(op.GetInputDesc(0).GetShape());
                {last} return GRAPH_SUCCESS;
            }}
            INFER_FUNC_REG(X, F);"#
        )
    };
    assert!(is_idle(&older(""), "X(x: any) -> y: any"));
    assert!(!is_idle(&older(r#"(void)op.UpdateOutputDesc("y", y);"#), "X(x: any) -> y: any"));

    let function = "uint32_t F(gert::InferDataTypeContext*) { return GRAPH_SUCCESS; }";
    assert!(is_idle(&op_def(function, "SetInferDataType(F);"), "X(x: any) -> y: any"));
}
