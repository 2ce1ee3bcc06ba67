//! The reader of the JSON from which msopgen generates an op's project.
//!
//! What msopgen refuses is an error here, and what it drops is a warning. Where the author's meaning
//! is plain, the prototype follows that.

mod attrs;
mod fields;
mod spellings;
mod tensors;

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_json::Node;
use opwright_registry::{Definition, Prototype, Tier};
use opwright_report::{Span, quoted};

use self::fields::{check_keys, invalid, items_of};
use crate::limits::MAX_DECLARATIONS;
use crate::reading::{DOUBTFUL_PROTOTYPE, Sheet, parse_json, repeated, too_many_declarations};
use crate::{Outline, Reading};

/// The last holds the checksum of a file that `opwright gen` wrote.
const KEYS: [&str; 6] = ["op", "input_desc", "output_desc", "attr", "language", "generated_by"];

/// Reads the prototypes in an msopgen file. `file` names it in origins and diagnostics.
///
/// ```
/// use opwright_registry::Tier;
/// use opwright_cann::read_msopgen;
///
/// let text = r#"{"op": "Sink", "input_desc": [{"name": "x", "type": ["fp16", "fp32"], "format": "ND"}]}"#;
/// let sink = &read_msopgen(text.as_bytes(), "sink.json", Tier::User).definitions[0];
/// assert_eq!(sink.kernels[0].inputs[0].dtypes.len(), 2);
/// ```
pub fn read_msopgen(bytes: &[u8], file: &str, tier: Tier) -> Reading {
    outline_msopgen(bytes, file, tier).0
}

/// Like [`read_msopgen`], with an outline for each definition.
pub(crate) fn outline_msopgen(bytes: &[u8], file: &str, tier: Tier) -> (Reading, Vec<Outline>) {
    let mut outlines = Vec::new();
    let reading = Sheet::read(bytes, file, tier, |bytes, sheet| {
        let Some(document) = parse_json(bytes, &mut sheet.faults) else { return };
        let syntax_count = sheet.faults.found().len();
        outlines = read_ops(&document, bytes, sheet);
        for fault in &mut sheet.faults.found()[syntax_count..] {
            let pointer = document.point_to(fault.labels[0].span.start, String::new());
            fault.index = pointer.split('/').nth(1).and_then(|step| step.parse().ok());
            fault.pointer = Some(pointer);
        }
    });
    (reading, outlines)
}

fn read_ops(document: &Node, bytes: &[u8], sheet: &mut Sheet) -> Vec<Outline> {
    let entries =
        if document.is_array() { document.items() } else { std::slice::from_ref(document) };
    if entries.is_empty() {
        sheet.faults.add(|| invalid("expected at least one op, found none", document));
    }
    let mut seen: HashMap<Name, (usize, Span)> = HashMap::default();
    let mut outlines = Vec::new();
    for entry in entries {
        let Some((definition, outline)) = read_op(entry, bytes, sheet) else { continue };
        let (op_type, name) = (&definition.prototype.op_type, outline.op_type);
        let next = (sheet.definitions.len(), name);
        let (position, first) = *seen.entry(op_type.clone()).or_insert(next);
        if first == name {
            sheet.definitions.push(definition);
            outlines.push(outline);
        } else {
            sheet.faults.add(|| repeated("op", op_type, [first, name], "msopgen keeps the last"));
            (sheet.definitions[position], outlines[position]) = (definition, outline);
        }
    }
    outlines
}

fn read_op(entry: &Node, bytes: &[u8], sheet: &mut Sheet) -> Option<(Definition, Outline)> {
    let faults = &mut sheet.faults;
    let name = entry.get("op");
    let Some(op_type) = name.and_then(Node::as_str).filter(|op_type| !op_type.is_empty()) else {
        let message = "expected an object with the name of the op in `op`";
        faults.add(|| invalid(message, name.unwrap_or(entry)));
        return None;
    };
    let name = name?.span();
    check_keys(entry, &KEYS, faults);
    if !op_type.starts_with(|c: char| c.is_ascii_uppercase())
        || !op_type.chars().all(|c| c.is_ascii_alphanumeric())
    {
        let message = format!("msopgen expects UpperCamelCase, found {}", quoted(op_type));
        faults.add(|| DOUBTFUL_PROTOTYPE.raise(message).at(name, ""));
    }

    let [inputs, outputs, attrs] =
        ["input_desc", "output_desc", "attr"].map(|key| items_of(entry, key, faults));
    if inputs.len() + outputs.len() + attrs.len() > MAX_DECLARATIONS {
        faults.add(|| too_many_declarations(op_type, name));
        return None;
    }
    let inputs = tensors::read_all(inputs, "input", faults);
    let outputs = tensors::read_all(outputs, "output", faults);
    let (attrs, attr_outlines) = attrs::read_all(attrs, bytes, faults).into_iter().unzip();
    let outline = Outline {
        op_type: name,
        inputs: inputs.iter().map(|tensor| tensor.outline).collect(),
        outputs: outputs.iter().map(|tensor| tensor.outline).collect(),
        attrs: attr_outlines,
    };
    let prototype = Prototype {
        op_type: op_type.into(),
        inputs: inputs.iter().map(|tensor| tensor.port.clone()).collect(),
        outputs: outputs.iter().map(|tensor| tensor.port.clone()).collect(),
        attrs,
        ..Prototype::default()
    };
    let kernels = Vec::from_iter(tensors::kernel(inputs, outputs, faults));
    Some((Definition { kernels, ..sheet.define(prototype, name) }, outline))
}
