//! Headers, with the oddities of published ones.

use opwright_cann::limits::{MAX_DECLARATIONS, MAX_FAULTS, MAX_FILE_BYTES};
use opwright_cann::{Reading, outline_header, read_header};
use opwright_ir::{AttrValue, DataType, Format, OpView, Operand, TensorDesc};
use opwright_registry::{Op, Outputs, Prototype, Tier};

fn read(text: impl AsRef<[u8]>) -> Reading {
    read_header(text.as_ref(), "ops.h", Tier::User)
}

fn op(name: &str, clauses: &str) -> String {
    format!("REG_OP({name})\n{clauses}\n.OP_END_FACTORY_REG({name})\n")
}

fn op_types(reading: &Reading) -> Vec<&str> {
    reading.definitions.iter().map(|found| found.prototype.op_type.as_str()).collect()
}

#[track_caller]
fn assert_reads(text: impl AsRef<[u8]>, notation: &str) {
    let reading = read(text);
    assert_eq!(reading.diagnostics, []);
    let prototypes: Vec<_> = reading.definitions.into_iter().map(|found| found.prototype).collect();
    assert_eq!(prototypes, [Prototype::parse(notation).unwrap()]);
}

#[test]
fn every_clause() {
    let clauses = r#".INPUT(from, "A").OPTIONAL_INPUT(b, "B").DYNAMIC_INPUT(c, "L")
        .OUTPUT(from, "C").DYNAMIC_OUTPUT(z, "L").ATTR(b, Int, 1).REQUIRED_ATTR(s, AscendString)
        .GRAPH(body).DYNAMIC_GRAPH(branches).DATATYPE(A, TensorType::NumberType())
        .DATATYPE(B, TensorType({DT_INT8})).DATATYPE(C, ge::Promote({"A", "B"}))
        .DATATYPE(L, ListTensorType(TensorType::ALL()))"#;
    assert_reads(
        op("X", clauses),
        "X(from: $A, b?: $B, c*: $L; b: int = 1, s: string, body: graph, branches*: graph) \
         -> from: $C, z*: $L where A: NumberType, B: i8, C: promote(A, B), L: list(ALL)",
    );
}

#[test]
fn port_types_that_are_not_cpp() {
    for (written, meant) in [
        ("ge::TensorType({ge::DT_FLOAT, DT_INT8,})", "f32|i8"),
        ("TensorType({FloatingDataType, DT_INT8})", "FloatingDataType|i8"),
        ("TensorType({TensorType::BasicType(), DT_BOOL})", "BasicType|bool"),
        ("TensorType(DT_FLOAT, \\\n DT_INT8)", "f32|i8"),
        ("TensorType{(DT_FLOAT, DT_INT8)}", "f32|i8"),
        ("TensorType::({DT_FLOAT})", "f32"),
        ("TensorType:ALL()", "ALL"),
        ("TensorType::FLOAT()", "f16|f32|bf16"),
        ("REALNUMBERTYPE", "RealNumberType"),
        ("{DT_FLOAT32, DT_BFLOAT16, DT_FLOAT64, float16, DT_Int32}", "f32|bf16|f64|f16|i32"),
        ("{DI_UINT16, DT_IN16, DT_RESOURSE, DT_FP8_E5M2}", "u16|i16|resource|float8_e5m2"),
        ("TensorType({MORE})", "f16|i8|bool"),
        ("TensorType({})", "any"),
    ] {
        let macros =
            "#define SOME { DT_FLOAT16, \\\r\n DT_INT8 }\r\n # define MORE SOME, DT_BOOL\n";
        let text = format!("{macros}{}", op("X", &format!(".INPUT(x, {written})")));
        assert_reads(text, &format!("X(x: {meant})"));
    }
}

#[test]
fn defaults() {
    for (written, meant) in [
        ("Int, -9223372036854775808LL", "int = -9223372036854775808"),
        ("Int, 0x1F", "int = 31"),
        ("Int, ge::DT_INT8", "int = 2"),
        ("Int, (1 + 2) * 7 / 2", "int = 10"),
        ("Float, -1", "float = -1"),
        ("Float, 1.0E-5f", "float = 1e-5"),
        ("Float, static_cast<float>(0.8)", "float = 0.8"),
        ("Bool, 1", "bool = true"),
        (r#"String, "a, \"b)//" "/*""#, r#"string = 'a, "b)///*'"#),
        ("Type, ge::DT_UNDEFINED", "data_type = undefined"),
        ("Tensor, Tensor()", "tensor = []"),
        ("ListInt, { -1, 2, }", "list_int = [-1, 2]"),
        ("ListInt, ge::UNKNOWN_RANK", "list_int = [-2]"),
        ("ListFloat, {1.f / 4, 2, .5}", "list_float = [0.25, 2, 0.5]"),
        ("ListListInt, {}", "list_list_int = []"),
        ("ListListInt, {{}}", "list_list_int = [[]]"),
        ("ListListInt, {{}, {3}}", "list_list_int = [[], [3]]"),
        ("ListBool, {true, false}", "list_bool = [true, false]"),
        (r#"ListString, {"a"}"#, "list_string = ['a']"),
        ("ListType, {DT_INT8}", "list_data_type = [i8]"),
    ] {
        let text = op("X", &format!(".ATTR(a, {written})"));
        assert_reads(&text, &format!("X(; a: {meant})"));

        let prototype = &read(text).definitions[0].prototype;
        let stored = serde_json::to_string(prototype).unwrap();
        assert_eq!(&serde_json::from_str::<Prototype>(&stored).unwrap(), prototype);
    }
}

#[test]
fn only_live_code_counts() {
    let text =
        b"\xEF\xBB\xBF#ifndef GUARD /* REG_OP(A)\n it's */\n#define REG_OP(x) \\\n REG_OP(B)\n\
        // \xCB\xE3\xD7\xD3 REG_OP(C)\r/* REG_OP(D) */ char c = '\"'; auto s = \"REG_OP(E)\";\n\
        #if 0\n#ifdef F\nREG_OP(F)\n#endif\nREG_OP(G)\n#else\n\
        REG_OP /**/ (X) . INPUT ( x , // why\n DT_INT8 ) .OP_END_FACTORY_REG(X);\n#endif\n";
    assert_reads(text, "X(x: i8)");
}

#[test]
fn a_string_goes_on_past_a_backslash_with_either_line_end() {
    for end in ["\n", "\r\n"] {
        let text = format!("auto s = \"a\\{end}REG_OP(A)\"; REG_OP(X).OP_END_FACTORY_REG(X)");
        assert_reads(text.as_bytes(), "X()");
    }
}

#[test]
fn a_bad_op_is_located_and_costs_no_other() {
    for (bad, column, message) in [
        ("REG_OP(B) .INPUT(x, TensorType({DT_INT8})", 17, "never closed"),
        ("REG_OP(B) .INPUT(x, DT_INT8)", 28, "up to `.OP_END_FACTORY_REG`"),
        ("REG_OP(B) .OPTIONAL_OUTPUT(y, DT_INT8)", 12, "unknown clause"),
        ("REG_OP(B) .ATTR(a, Int).OP_END_FACTORY_REG(B)", 16, "takes 3 arguments, found 2"),
        ("REG_OP(B) .ATTR(a, int, 0)", 20, "unknown type"),
        ("REG_OP(B) .ATTR(a, String, \"open)", 16, "never closed"),
        ("REG_OP(B) .DATATYPE(T, Promote({\"T\", \"U\"}))", 21, "other symbols"),
        ("REG_OP(\"B\")", 7, "a bare name"),
        ("REG_OP", 1, "expected `(`"),
    ] {
        let reading = read(format!("{}{bad}\n{}", op("A", ""), op("C", "")));
        assert_eq!(op_types(&reading), ["A", "C"]);
        let [fault] = &reading.diagnostics[..] else { panic!("{bad}: {:?}", reading.diagnostics) };
        assert!(fault.is_error() && fault.message.contains(message), "{}", fault.message);
        assert_eq!(fault.line_and_column(), Some((4, column)), "{bad}");
    }
}

#[test]
fn one_run_reports_every_fault_of_an_op() {
    let reading = read(
        "REG_OP(X)
         .INPUT(x, TensorType({DT_INT8})
         .OUTPUTS(y, DT_INT8)
         .ATTR(first, bool)
         .ATTR(a, Int, 1)
         .OP_END_FACTORY_REG(x)",
    );
    let expected = [
        (2, "never closed"),
        (3, "unknown clause"),
        (4, "takes 3 arguments"),
        (4, "unknown type"),
        (6, "closed as `x`"),
    ];
    assert_eq!((reading.definitions.len(), reading.diagnostics.len()), (0, expected.len()));
    for (fault, (line, message)) in reading.diagnostics.iter().zip(expected) {
        assert!(fault.message.contains(message), "{}", fault.message);
        assert_eq!(fault.line_and_column().unwrap().0, line);
    }
}

#[test]
fn an_outline_says_where_each_part_stands() {
    let text = op("X", ".OPTIONAL_INPUT(x, ALL).ATTR(a, Int, 1 + 2).REQUIRED_ATTR(b, Bool)");
    let outline = outline_header(text.as_bytes(), "ops.h", Tier::User).1.remove(0);
    let (x, a, b) = (outline.inputs[0], outline.attrs[0], outline.attrs[1]);
    let spans = [outline.op_type, x.name, x.kind, x.dtypes, a.attr_type, a.default, b.default];
    let found = spans.map(|span| &text[span.start as usize..span.end as usize]);
    assert_eq!(found, ["X", "x", "OPTIONAL_INPUT", "ALL", "Int", "1 + 2", "b"]);
}

#[test]
fn half_of_a_gbk_character_continues_no_comment() {
    let with = |comment: &[u8]| [comment, b"\n", op("X", "").as_bytes()].concat();
    assert_reads(with(b"// \xCB\xE3\xD5\x5C"), "X()");
    assert_reads(with(b"#include <a> // \xD5\x5C\r"), "X()");
    assert!(read(with(b"// \xCB\xE3\\")).definitions.is_empty());
    assert!(read(with("// 算\\".as_bytes())).definitions.is_empty());
}

#[test]
fn a_doubtful_op_is_kept_with_a_warning() {
    for (clauses, message) in [
        (".INPUT(x, TensorType({DT_FLAOT, DT_INT8}))", "unknown dtype `DT_FLAOT`"),
        (".ATTR(a, Float, kEpsilon)", "expected a literal Float"),
        (".ATTR(a, Int, 1 / 0)", "expected a literal Int"),
        (".INPUT(x, \"T\")", "not declared"),
        (".INPUT(x, \"T\").DATATYPE(T, ListTensorType(ALL))", "only a dynamic port"),
        (".INPUT(x, DT_INT8).INPUT(x, DT_INT8)", "declared twice"),
        (".OP_END_FACTORY_REG(Y)", "closed as `Y`"),
    ] {
        let reading = read(op("X", clauses));
        assert_eq!(op_types(&reading), ["X"]);
        let [fault] = &reading.diagnostics[..] else { panic!("{:?}", reading.diagnostics) };
        assert!(!fault.is_error() && fault.message.contains(message), "{}", fault.message);
    }
}

#[test]
fn the_first_of_two_definitions_counts() {
    let reading = read([1, 1, 2].map(|n| op("X", &format!(".ATTR(a, Int, {n})"))).concat());
    assert_eq!(reading.definitions[0].prototype.attrs[0].default, Some(AttrValue::Int(1)));
    assert_eq!((reading.definitions.len(), reading.diagnostics.len()), (1, 1));
    assert_eq!(reading.diagnostics[0].line_and_column(), Some((7, 8)));
}

#[test]
fn ordered_lists_are_combinations() {
    let clauses = r#".INPUT(x, "X").INPUT(w, "W").OUTPUT(y, "Y")
        .DATATYPE(X, OrderedTensorTypeList({DT_INT8, DT_FLOAT, DT_FLOAT}))
        .DATATYPE(W, OrderedTensorTypeList({DT_INT8, DT_FLOAT, DT_BOOL}))
        .DATATYPE(Y, OrderedTensorTypeList({DT_INT32, DT_FLOAT, DT_DOUBLE}))"#;
    let definition = &read(op("X", clauses)).definitions[0];
    let infer = |dtypes: [DataType; 2]| {
        let descs = dtypes.map(|dtype| TensorDesc::new(&[], dtype, Format::ND));
        let inputs = descs.each_ref().map(|desc| Operand::new("", desc));
        let view = OpView { op_type: "X", inputs: &inputs, outputs: &[], attrs: &[] };
        let mut outputs = Outputs::default();
        let bound = Op::bind(&definition.prototype, view).unwrap();
        definition.infer(&bound, &mut outputs).unwrap_err();
        (outputs[0].dtype, outputs.warnings().len())
    };
    assert_eq!(infer([DataType::INT8, DataType::INT8]), (DataType::INT32, 0));
    assert_eq!(infer([DataType::FLOAT, DataType::BOOL]), (DataType::DOUBLE, 0));
    assert_eq!(infer([DataType::INT8, DataType::BOOL]), (DataType::UNDEFINED, 1));
}

#[test]
fn whole_files_that_cannot_be_read_say_why() {
    let last = |text: &[u8]| read(text).diagnostics.pop().unwrap().message;
    assert!(last(b"\xFF\xFER\0E\0").contains("not UTF-8"));
    assert!(last(b"/* REG_OP(X)").contains("never closed"));
    assert!(last(&vec![b' '; MAX_FILE_BYTES + 1]).contains("at most 64 MiB"));
    let slots: String = (0..=MAX_DECLARATIONS).map(|n| format!(".GRAPH(g{n})")).collect();
    assert!(last(op("X", &slots).as_bytes()).contains("past the limit"));

    let reading = read("REG_OP ".repeat(2 * MAX_FAULTS) + &op("X", ""));
    assert_eq!((op_types(&reading), reading.diagnostics.len()), (vec!["X"], MAX_FAULTS + 1));
}
