//! The built-in prototypes agree with those of CANN 8.1.RC1.

use opwright_ir::{AttrValue, DataType, DataTypeSet};
use opwright_registry::{Port, PortTypes, Prototype, SymbolKind};
use serde_json::{Value, json};

const SIGNATURES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/facts/signatures.jsonl");

fn dtypes(set: DataTypeSet) -> Value {
    set.iter().map(DataType::enum_name).collect()
}

fn port(port: &Port) -> Value {
    let dtypes = match &port.types {
        PortTypes::Any => Value::Null,
        PortTypes::Listed(set) => dtypes(*set),
        PortTypes::Symbol(name) => json!(name.as_str()),
    };
    json!({"name": port.name.as_str(), "kind": port.kind.name(), "dtypes": dtypes})
}

fn default(value: &AttrValue) -> Value {
    match value {
        AttrValue::DataType(dtype) => json!(dtype.enum_name()),
        AttrValue::ListDataType(dtypes) => dtypes.iter().map(|dtype| dtype.enum_name()).collect(),
        AttrValue::Float(value) => json!(value),
        AttrValue::Tensor(_) => Value::Null,
        other => serde_json::from_str(&other.to_string()).unwrap(),
    }
}

fn signature(prototype: &Prototype) -> Value {
    let attrs = prototype.attrs.iter().map(|attr| {
        json!({
            "name": attr.name.as_str(),
            "type": attr.attr_type.header_name(),
            "required": attr.is_required,
            "default": attr.default.as_ref().map(default),
        })
    });
    let subgraphs = (prototype.subgraphs.iter())
        .map(|slot| json!({"name": slot.name.as_str(), "dynamic": slot.dynamic}));
    let symbols = prototype.symbols.iter().map(|symbol| match &symbol.kind {
        SymbolKind::One(set) | SymbolKind::List(set) => {
            (symbol.name.as_str(), json!({"dtypes": dtypes(*set)}))
        }
        SymbolKind::Ordered(_) => unreachable!("CANN 8.1.RC1 has no ordered lists"),
        SymbolKind::Promote(names) => (
            symbol.name.as_str(),
            json!({"promote": Value::from_iter(names.iter().map(|name| name.as_str()))}),
        ),
    });
    json!({
        "op": prototype.op_type.as_str(),
        "inputs": Value::from_iter(prototype.inputs.iter().map(port)),
        "outputs": Value::from_iter(prototype.outputs.iter().map(port)),
        "attrs": Value::from_iter(attrs),
        "subgraphs": Value::from_iter(subgraphs),
        "symbols": Value::from_iter(symbols),
    })
}

/// Dtype lists are sets, and notes are not part of a signature.
fn normalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(members) => {
            members.remove("notes");
            if let Some(Value::Array(names)) = members.get("dtypes") {
                let set = names.iter().filter_map(|name| DataType::from_name(name.as_str()?));
                members["dtypes"] = dtypes(set.collect());
            }
            members.values_mut().for_each(normalize);
        }
        _ => {}
    }
}

#[test]
#[ignore = "it reads ../shared: pass --include-ignored, as .ci/run does"]
fn built_in_prototypes_match_the_toolkit() {
    let lines = std::fs::read_to_string(SIGNATURES).expect(SIGNATURES);
    assert!(!lines.is_empty());
    for line in lines.lines() {
        let mut expected: Value = serde_json::from_str(line).unwrap();
        let built_in = opwright_ops::registry().get(expected["op"].as_str().unwrap()).expect(line);
        normalize(&mut expected);
        assert_eq!(signature(&built_in.prototype).to_string(), expected.to_string());
    }
}

#[test]
fn the_whole_catalogue_can_be_decoded() {
    let registry = opwright_ops::registry();
    for op_type in registry.op_types() {
        assert_eq!(registry.get(op_type).unwrap().prototype.op_type, op_type);
    }
}
