//! The keys of an object: unknown ones, repeated ones, and what a misspelt one was meant to be.

use opwright_ir::same_name;
use opwright_json::{Member, Node, Value};
use opwright_report::{did_you_mean, nearest, quoted, sole_match};

use super::values::{Faults, UNKNOWN_KEY, string_edit};

/// Keys that other tools' formats use for ours, and that no edit distance would find.
const ALIASES: &[(&str, &str)] = &[
    ("attrs", "attr"),
    ("attributes", "attr"),
    ("dims", "shape"),
    ("dtype", "type"),
    ("data_type", "type"),
    ("inputs", "input_desc"),
    ("op_type", "op"),
    ("ori_format", "origin_format"),
    ("ori_shape", "origin_shape"),
    ("outputs", "output_desc"),
    ("range", "shape_range"),
    ("type", "op"),
    ("value", "const_value"),
];

/// Under these, other tools keep something else than atc would: a range for each fixed dim too, or
/// the data of a test.
const FALSE_FRIENDS: [&str; 2] = ["range", "value"];

/// `known` holds at most 16 keys.
pub(super) fn check(object: &Node, known: &[&'static str], faults: &mut Faults) {
    let mut first = [None; 16];
    let mut unknown = Vec::new();
    for member in object.members() {
        let Some(position) = known.iter().position(|key| same_name(key, &member.key)) else {
            unknown.push(member);
            continue;
        };
        let first = *first[position].get_or_insert(member.key_span);
        if first != member.key_span {
            faults.repeated("key", &member.key, [first, member.key_span], None);
        }
    }
    if unknown.is_empty() {
        return;
    }

    let absent = known.iter().zip(first).filter(|(_, span)| span.is_none());
    let absent: Vec<_> = absent.map(|(&key, _)| key).collect();
    let meant: Vec<_> = unknown.iter().map(|member| meaning(member, known, &absent)).collect();
    // Of two slips for one key, neither is certain to be the one that should count.
    let mut contested = absent.clone();
    contested.retain(|&key| meant.iter().filter(|&&it| it == Some(key)).count() > 1);
    for (member, meant) in unknown.into_iter().zip(meant) {
        let hint = meant.or(alias(&member.key, &absent)).unwrap_or(&member.key);
        let edit = meant.filter(|key| !contested.contains(key));
        let diagnostic = UNKNOWN_KEY
            .raise(format!("unknown key {}", quoted(&member.key)))
            .maybe_help(did_you_mean(hint, absent.iter().copied()))
            .fixed_by(edit.map(|key| string_edit(member.key_span, key)));
        faults.push(diagnostic.at(member.key_span, "atc ignores this"));
    }
}

fn alias(key: &str, absent: &[&str]) -> Option<&'static str> {
    ALIASES.iter().find(|row| row.0 == key && absent.contains(&row.1)).map(|row| row.1)
}

/// The absent key that an unknown one can only be a slip for.
fn meaning(member: &Member, known: &[&'static str], absent: &[&str]) -> Option<&'static str> {
    let by_alias = alias(&member.key, absent).filter(|_| !FALSE_FRIENDS.contains(&&*member.key));
    let has_no_rival = |&key: &&str| {
        nearest(&member.key, absent.iter().copied().filter(|&other| other != key)).is_none()
    };
    let by_spelling = || sole_match(&member.key, known.iter().copied()).filter(has_no_rival);
    let key = by_alias.or_else(by_spelling)?;
    (absent.contains(&key) && takes(key, &member.value)).then_some(key)
}

/// A value of another kind shows that its key is the user's own, which atc should go on ignoring.
fn takes(key: &str, node: &Node) -> bool {
    match key {
        "value" => true,
        // It marks a list as one that may be written over.
        "generated_by" => false,
        "is_const" => matches!(node.value, Value::Bool(_)),
        "compile_flag" => matches!(node.value, Value::Number(_)),
        "input_desc" | "output_desc" | "attr" => {
            node.is_array() && node.items().iter().all(Node::is_object)
        }
        "shape" | "origin_shape" | "shape_range" | "const_value" => node.is_array(),
        _ => node.as_str().is_some(),
    }
}
