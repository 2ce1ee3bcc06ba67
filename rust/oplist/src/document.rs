//! What may be wrong with a file as a whole.

use std::collections::BTreeMap;

use opwright_json::{Cause, INVALID_JSON, Node, SyntaxError, Value};
use opwright_registry::Registry;
use opwright_report::{Diagnostic, Span, rules};

use crate::entry::Entry;
use crate::thorough;

rules! {
    /// The file is not an op list. Its top level is not an array, or it is meant for another tool.
    ///
    /// ```json
    /// {"op": "NoOp"}
    /// ```
    Error NOT_AN_OP_LIST = "not-an-op-list";

    /// Something follows the op list. atc never reads it, so any ops in it would not be built.
    ///
    /// ```json
    /// [{"op": "NoOp"}], {"op": "NoOp"}]
    /// ```
    Error TRAILING_TEXT = "trailing-text";
}

pub(crate) fn syntax_error(error: &SyntaxError) -> Diagnostic {
    let diagnostic = error.to_diagnostic();
    if error.is_limit() || error.cause == Cause::LfsPointer {
        diagnostic
    } else {
        diagnostic.ge_code("E10025")
    }
}

pub(crate) fn trailing_text(offset: u64) -> Diagnostic {
    let diagnostic = TRAILING_TEXT.raise("expected the end of the file after the op list");
    diagnostic.at(Span { start: offset, end: offset + 1 }, "atc reads nothing from here on")
}

/// One message for a top level that is no array, with the code that GE would end on.
pub(crate) fn not_an_array(root: &Node, registry: &Registry) -> Diagnostic {
    // GE takes an object's values for entries, in the order of their keys, and null for none.
    let values: BTreeMap<_, _> =
        root.members().iter().map(|member| (&member.key, &member.value)).collect();
    let itself = (!matches!(root.value, Value::Object(_) | Value::Null)).then_some(root);
    let code = values.into_values().chain(itself).find_map(|node| {
        let mut found = Vec::new();
        thorough::decode(node, registry, &mut Entry::default(), &mut found);
        thorough::fatal_code(&found)
    });
    let diagnostic = other_dialect(root).unwrap_or_else(|| {
        let help = match root.members() {
            _ if root.get("op").is_some() => Some("put the op in brackets"),
            [only] if only.value.is_array() => Some("remove the object around the array"),
            _ => None,
        };
        let message = format!("expected an array of ops, found {}", root.kind());
        NOT_AN_OP_LIST.raise(message).maybe_help(help.map(String::from)).at(root.span(), "")
    });
    Diagnostic { ge_code: code.map(Into::into), pointer: Some(String::new()), ..diagnostic }
}

/// Names the tool that a file is for, if its first entry shows that it is not atc.
pub(crate) fn other_dialect(entry: &Node) -> Option<Diagnostic> {
    if let Some(case_name) = entry.get("case_name") {
        let diagnostic = NOT_AN_OP_LIST
            .raise("this is a file of msOpST test cases, not an op list")
            .help("msOpST makes an op list of it, called acl_op.json: check that");
        return Some(diagnostic.at(case_name.span(), "only msOpST has `case_name`"));
    }
    let sides = ["input_desc", "output_desc"].into_iter().filter_map(|key| entry.get(key));
    let mut tensors = sides.flat_map(Node::items);
    let is_port = |tensor: &&Node| {
        ["type", "format"].iter().any(|key| tensor.get(key).is_some_and(Node::is_array))
            || entry.get("language").is_some()
    };
    let port = tensors.clone().find(is_port)?;
    tensors.all(|tensor| tensor.get("shape").is_none()).then(|| {
        NOT_AN_OP_LIST
            .raise("this is a msopgen op definition, not an op list")
            .help("pass it to --ops to check op lists against it, or to `opwright gen oplist`")
            .at(port.span(), "a port, with no `shape`")
    })
}

/// In a file for another tool, only the message that says so and faults of syntax mean anything.
pub(crate) fn hush_other_dialect(found: &mut Vec<Diagnostic>) -> bool {
    let is_other = found.iter().any(|fault| fault.rule == NOT_AN_OP_LIST.name);
    if is_other {
        found.retain(|fault| fault.rule == NOT_AN_OP_LIST.name || fault.rule == INVALID_JSON.name);
        found.iter_mut().for_each(|fault| fault.edits.clear());
    }
    is_other
}
