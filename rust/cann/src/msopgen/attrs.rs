//! The `attr` list of an msopgen op.

use opwright_ir::{AttrType, AttrValue};
use opwright_json::Node;
use opwright_registry::{AttrSpec, PortKind};
use opwright_report::{Diagnostic, nearest, quoted};

use super::fields::{check_keys, ignored, mistaken, name_of, param_type, present, shown};
use super::spellings::{ATTR_TYPES, meant_attr_type};
use crate::reading::{Faults, repeated, unreadable_default};
use crate::{AttrOutline, literal};

const KEYS: [&str; 4] = ["name", "param_type", "type", "default_value"];

/// `bytes` is the whole file.
pub(super) fn read_all(
    items: &[Node],
    bytes: &[u8],
    faults: &mut Faults,
) -> Vec<(AttrSpec, AttrOutline)> {
    let mut attrs: Vec<(AttrSpec, AttrOutline)> = Vec::new();
    for item in items {
        let Some((attr, outline)) = read(item, bytes, faults) else { continue };
        match attrs.iter().find(|(earlier, _)| earlier.name == attr.name) {
            Some(&(_, first)) => {
                faults.add(|| {
                    repeated("attr", &attr.name, [first.name, outline.name], "the first counts")
                });
            }
            None => attrs.push((attr, outline)),
        }
    }
    attrs
}

fn read(item: &Node, bytes: &[u8], faults: &mut Faults) -> Option<(AttrSpec, AttrOutline)> {
    let (name, span) = name_of(item, "attr", faults)?;
    check_keys(item, &KEYS, faults);
    let Some(written) = present(item, "type") else {
        if mistaken(item, "type").is_none() {
            let message = format!("msopgen drops the attr {}: it has no `type`", quoted(name));
            faults.add(|| ignored(message, item));
        }
        return None;
    };
    let word = written.as_str().unwrap_or_default().trim();
    let Some(&(_, attr_type)) = ATTR_TYPES.iter().find(|(known, _)| *known == word) else {
        faults.add(|| unknown_type(name, written));
        return None;
    };

    // A required attr often has a default too, which nothing ever reads.
    let kind = param_type(item, &[PortKind::Required, PortKind::Optional], faults);
    let is_required = kind == PortKind::Required;
    let default = match present(item, "default_value") {
        _ if is_required => None,
        None => Some(AttrSpec::empty_value(attr_type)),
        Some(node) => default(attr_type, node, bytes).or_else(|| {
            faults.add(|| unreadable_default(name, word, node.span()));
            None
        }),
    };
    let span_of = |key| present(item, key).map_or(span, Node::span);
    let outline = AttrOutline {
        name: span,
        kind: span_of("param_type"),
        attr_type: written.span(),
        default: span_of("default_value"),
    };
    Some((AttrSpec { name: name.into(), attr_type, is_required, default }, outline))
}

/// A default is a JSON value, or a string that holds a C++ one. The first is as good as C++ too.
fn default(attr_type: AttrType, node: &Node, bytes: &[u8]) -> Option<AttrValue> {
    let text = match node.as_str().map(str::trim) {
        Some(text) if attr_type == AttrType::String => return Some(AttrValue::String(text.into())),
        Some("") => return Some(AttrSpec::empty_value(attr_type)),
        Some(text) => text.as_bytes(),
        None => &bytes[node.span().start as usize..node.span().end as usize],
    };
    literal::of_text(attr_type, text)
}

fn unknown_type(name: &str, written: &Node) -> Diagnostic {
    let known = ATTR_TYPES.map(|(known, _)| known);
    let word = written.items().first().unwrap_or(written).as_str().unwrap_or_default();
    let help = match meant_attr_type(word).or_else(|| nearest(word, known)) {
        Some(meant) => format!("write \"{meant}\""),
        None => format!("the types are {}", known.join(", ")),
    };
    let (name, found) = (quoted(name), shown(written));
    let message = format!("msopgen drops the attr {name}: expected an attr type, found {found}");
    ignored(message, written).help(help)
}
