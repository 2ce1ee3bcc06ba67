//! The notation of `ops.txt`, which the head of that file explains.

use opwright_ir::Name;

use super::{Arity, AttrSchema, Formal, Schema, TypeSet};
use crate::{AttrKind, AttrValue, ElementType};

const SOUND: &str = "a test decodes every line of the table";

pub(super) fn head(line: &str) -> (&str, i64) {
    let mut words = line.split(' ');
    (words.next().expect(SOUND), words.next().and_then(|word| word.parse().ok()).expect(SOUND))
}

pub(super) fn decode(line: &'static str) -> Schema {
    let (op_type, version) = head(line);
    let parts: Vec<_> = line.split('|').map(str::split_ascii_whitespace).collect();
    let [mut flags, inputs, outputs, attrs, variables] = parts.try_into().expect(SOUND);
    let (variables, type_sets): (Vec<_>, _) = variables
        .map(|word| word.split_once('=').expect(SOUND))
        .map(|(variable, members)| (variable, type_set(members)))
        .unzip();
    let formal = |word: &'static str| {
        let (marked, variable) = word.split_once(':').expect(SOUND);
        let name = marked.trim_end_matches(['?', '+', '*', '~']);
        let marks = &marked[name.len()..];
        let arity = match marks {
            "" => Arity::Single,
            "?" => Arity::Optional,
            "+" | "*" => Arity::Variadic,
            _ => Arity::Mixed,
        };
        let variable = variables.iter().position(|&other| other == variable).expect(SOUND);
        (Formal { name, arity, variable }, !marks.contains(['?', '*']))
    };
    let formals = |words: std::str::SplitAsciiWhitespace<'static>| {
        let (formals, needed): (Vec<_>, Vec<_>) = words.map(formal).unzip();
        (formals, needed.iter().rposition(|&needed| needed).map_or(0, |last| last + 1))
    };
    let ((inputs, min_inputs), (outputs, min_outputs)) = (formals(inputs), formals(outputs));
    Schema {
        op_type,
        version,
        inputs,
        outputs,
        attrs: attrs.map(attr).collect(),
        type_sets,
        min_inputs,
        min_outputs,
        has_function: flags.any(|flag| flag == "function"),
    }
}

fn type_set(members: &str) -> TypeSet {
    let bits = members.split_terminator(',').map(|member| match member {
        "floats" => type_set("float16,float,double").0,
        "signed" => type_set("int8,int16,int32,int64").0,
        "unsigned" => type_set("uint8,uint16,uint32,uint64").0,
        "complex" => type_set("complex64,complex128").0,
        "float8" => type_set("float8e4m3fn,float8e4m3fnuz,float8e5m2,float8e5m2fnuz").0,
        _ => 1 << ElementType::named(member).expect(SOUND).0,
    });
    TypeSet(bits.sum())
}

fn attr(word: &'static str) -> AttrSchema {
    let (marked, rest) = word.split_once(':').expect(SOUND);
    let (kind, default) = rest.split_once('=').map_or((rest, None), |(kind, to)| (kind, Some(to)));
    let kind = AttrKind::named(kind).expect(SOUND);
    let default = default.map(|text| {
        let items = text.split_terminator(',');
        match kind {
            AttrKind::INT => AttrValue::Int(text.parse().expect(SOUND)),
            AttrKind::FLOAT => AttrValue::Float(text.parse().expect(SOUND)),
            AttrKind::STRING => AttrValue::String(Name::const_new(text)),
            AttrKind::INTS => AttrValue::Ints(items.map(|n| n.parse().expect(SOUND)).collect()),
            AttrKind::STRINGS => AttrValue::Strings(items.map(Name::const_new).collect()),
            _ => unreachable!("{SOUND}"),
        }
    });
    let name = marked.trim_end_matches('?');
    AttrSchema { name, kind, is_required: name == marked && default.is_none(), default }
}
