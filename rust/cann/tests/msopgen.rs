//! msopgen files, as people write them.

use opwright_cann::{Reading, read_msopgen};
use opwright_ir::{DataType, Format};
use opwright_registry::{Prototype, Tier};
use serde_json::{Value, json};

fn read(document: &Value) -> Reading {
    read_msopgen(document.to_string().as_bytes(), "op.json", Tier::User)
}

fn with_input(input: Value) -> Reading {
    read(&json!([{"op": "X", "input_desc": [input]}]))
}

fn with_attr(attr_type: Value, default: Value) -> Reading {
    let attr =
        json!({"name": "a", "param_type": "optional", "type": attr_type, "default_value": default});
    read(&json!({"op": "X", "attr": [attr]}))
}

/// The rule and the pointer of each fault.
fn faults(reading: &Reading) -> Vec<(&str, &str)> {
    let faults = reading.diagnostics.iter();
    faults.map(|fault| (&*fault.rule, fault.pointer.as_deref().unwrap_or_default())).collect()
}

#[track_caller]
fn assert_prototype(reading: &Reading, notation: &str) {
    assert_eq!(reading.definitions[0].prototype, Prototype::parse(notation).unwrap());
}

#[test]
fn ports_and_attrs() {
    let tensor =
        |name, kind| json!({"name": name, "param_type": kind, "type": "half", "format": "ND"});
    let reading = read(&json!([{
        "op": "X", "language": "cpp",
        "input_desc": [tensor(" a ", "required"), tensor("b", "optional"), tensor("c", "dynamic")],
        "output_desc": [tensor("y", "optional")],
        "attr": [{"name": "n", "param_type": "required", "type": "int", "default_value": "junk"}],
    }]));
    assert_eq!(faults(&reading), []);
    assert_prototype(&reading, "X(a, b?, c*: f16; n: int) -> y?: f16");
}

#[test]
fn lists_are_stretched_and_groups_spread() {
    let (nd, nz, nchw) = (Format::ND, Format::FRACTAL_NZ, Format::NCHW);
    let (f16, f32, i32, i64) =
        (DataType::FLOAT16, DataType::FLOAT, DataType::INT32, DataType::INT64);
    for (types, formats, row) in [
        (json!(["fp16", "float", "fp16"]), json!(["ND"]), vec![(f16, nd), (f32, nd), (f16, nd)]),
        (json!("fp32"), json!(["ND", "FRACTAL_NZ"]), vec![(f32, nd), (f32, nz)]),
        (
            json!(["IndexNumberType", "half"]),
            json!(["NCHW", "ND"]),
            vec![(i32, nchw), (i64, nchw), (f16, nd)],
        ),
        (json!(["I32_NCHW", "F16_FracNZ"]), json!(null), vec![(i32, nchw), (f16, nz)]),
    ] {
        let reading = with_input(json!({"name": "x", "type": types, "format": formats}));
        assert_eq!(faults(&reading), []);
        assert_eq!(reading.definitions[0].kernels[0].inputs, [row.into_iter().collect()]);
    }
}

#[test]
fn defaults_are_json_or_cpp() {
    for (attr_type, default, meant) in [
        ("float", json!("1e-12"), "float = 1e-12"),
        ("float", json!(2), "float = 2"),
        ("bool", json!("false"), "bool = false"),
        ("bool", json!(true), "bool = true"),
        ("int", json!(null), "int = 0"),
        ("int", json!(""), "int = 0"),
        ("string", json!("mean"), "string = 'mean'"),
        ("type", json!("DT_INT8"), "data_type = i8"),
        ("list_int", json!({}), "list_int = []"),
        ("list_int", json!("{0}"), "list_int = [0]"),
        ("list_int", json!("[1, -1]"), "list_int = [1, -1]"),
        ("list_string", json!(["a\"b"]), "list_string = ['a\"b']"),
        ("list_type", json!(["fp16"]), "list_data_type = [f16]"),
        ("list_list_int", json!([[1], []]), "list_list_int = [[1], []]"),
    ] {
        let reading = with_attr(json!(attr_type), default);
        assert_eq!(faults(&reading), []);
        assert_prototype(&reading, &format!("X(; a: {meant})"));
    }
    let reading = with_attr(json!("int"), json!(0.5));
    assert_eq!(faults(&reading), [("doubtful-prototype", "/attr/0/default_value")]);
}

#[test]
fn a_mistyped_attr_is_dropped_aloud() {
    for (written, meant) in [
        (json!("fp"), "float"),
        (json!("listInt"), "list_int"),
        (json!("data_type"), "type"),
        (json!(["int32", "int64"]), "int"),
    ] {
        let reading = with_attr(written, json!(0));
        assert_eq!(faults(&reading), [("ignored-declaration", "/attr/0/type")]);
        assert_eq!(reading.diagnostics[0].help, Some(format!("write \"{meant}\"")));
        assert_prototype(&reading, "X()");
    }
}

#[test]
fn a_faulty_tensor_keeps_its_port_and_loses_the_columns() {
    let ignored = "ignored-declaration";
    for (input, rule, key) in [
        (
            json!({"name": "x", "data_type_list": ["fp16"], "format": "ND"}),
            ignored,
            "/data_type_list",
        ),
        (json!({"name": "x", "type": ["fp16"]}), ignored, ""),
        (json!({"name": "x", "type": ["fp16", "fp61"], "format": "ND"}), ignored, "/type/1"),
        (json!({"name": "x", "type": "fp16", "format": [2]}), ignored, "/format/0"),
        (
            json!({"name": "x", "type": ["fp16", "fp16"], "format": ["ND", "ND", "ND"]}),
            "unequal-columns",
            "/type",
        ),
    ] {
        let reading = with_input(input);
        assert_eq!(faults(&reading), [(rule, &*format!("/0/input_desc/0{key}"))]);
        assert_prototype(&reading, "X(x: f16)");
        assert_eq!(reading.definitions[0].kernels, []);
    }
}

#[test]
fn a_spelling_that_msopgen_lacks_is_read_with_a_warning() {
    let reading =
        with_input(json!({"name": "x", "type": "FP16", "format": "nd", "param_type": "Optional"}));
    assert_eq!(reading.diagnostics.len(), 3);
    assert_prototype(&reading, "X(x: f16)");
}

#[test]
fn tensors_must_agree_in_length() {
    let tensor = |name, types| json!({"name": name, "type": types, "format": "ND"});
    let (x, y) = (tensor("x", json!(["fp16", "fp32"])), tensor("y", json!(["bool"])));
    let reading = read(&json!([{"op": "X", "input_desc": [x], "output_desc": [y]}]));
    assert_eq!(faults(&reading), [("unequal-columns", "/0/output_desc/0/type")]);
    assert_eq!(reading.diagnostics[0].message, "expected 2 types for `y` as for `x`, found 1");
    assert_eq!(reading.definitions[0].kernels, []);
}

#[test]
fn a_bad_op_costs_no_other_and_the_last_of_two_counts() {
    let attr = json!([{"name": "a", "type": "int"}]);
    let reading =
        read(&json!([{"op": "X"}, 3, {"op": []}, {"op": "lower"}, {"op": "X", "attr": attr}]));
    let rules =
        ["invalid-prototype", "invalid-prototype", "doubtful-prototype", "repeated-declaration"];
    let expected: Vec<_> = rules.into_iter().zip(["/1", "/2/op", "/3/op", "/4/op"]).collect();
    assert_eq!((faults(&reading), reading.definitions.len()), (expected, 2));
    assert_prototype(&reading, "X(; a: int)");
}
