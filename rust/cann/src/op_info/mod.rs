//! The reader of op info: the dtypes and formats that an op's kernel takes on one chip.
//!
//! Its author writes it as an ini file, and the build turns that into a JSON table. Both have three
//! levels: op, section and key.

mod entry;
mod ini;
mod meaning;

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_json::{Node, Value};
use opwright_registry::Engine;
use opwright_report::{Span, quoted};

use self::entry::{Entry, Syntax};
use crate::description::{Description, at};
use crate::kernel_words::{Word, Words, unexpected};
use crate::reading::{Faults, parse_json, repeated};

/// What only its path tells of a file.
pub(crate) struct Setting {
    pub is_json: bool,
    pub engine: Engine,
    pub family: Option<Name>,
}

pub(crate) fn read(bytes: &[u8], setting: &Setting, faults: &mut Faults) -> Vec<Description> {
    let document = setting.is_json.then(|| parse_json(bytes, faults));
    let entries = match &document {
        Some(Some(document)) => entries_of_table(document, faults),
        Some(None) => Vec::new(),
        None => ini::entries(bytes, faults),
    };
    let mut last = HashMap::default();
    for Word { value: op_type, span } in entries.iter().map(|entry| entry.op_type) {
        if let Some(first) = last.insert(op_type, span) {
            faults.add(|| repeated("op", op_type, [first, span], "the last counts"));
        }
    }
    let mut words = Words::default();
    let counting = entries.iter().filter(|it| last[it.op_type.value] == it.op_type.span);
    counting.filter_map(|entry| meaning::describe(entry, setting, &mut words, faults)).collect()
}

fn entries_of_table<'a>(table: &'a Node, faults: &mut Faults) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for op in members(table, || "the top level".into(), faults) {
        let mut entry = Entry::new(at(op.key_span, &op.key), Syntax::Json);
        for section in members(&op.value, || quoted(&op.key), faults) {
            for field in members(&section.value, || quoted(&section.key), faults) {
                let Span { start, end } = field.value.span();
                let value = match &field.value.value {
                    Value::String(text) => at(Span { start: start + 1, end: end - 1 }, &**text),
                    Value::Bool(flag) => at(Span { start, end }, ["false", "true"][*flag as usize]),
                    _ => {
                        let expected = format!("a string in {}", quoted(&field.key));
                        faults.add(|| unexpected(&expected, &field.value));
                        at(Span { start, end }, "")
                    }
                };
                let (section, key) = (at(section.key_span, &*section.key), &*field.key);
                entry.add(section, at(field.key_span, key), value, faults);
            }
        }
        entries.extend(op.value.is_object().then_some(entry));
    }
    entries
}

fn members<'n, 'a>(
    node: &'n Node<'a>,
    place: impl FnOnce() -> String,
    faults: &mut Faults,
) -> &'n [opwright_json::Member<'a>] {
    if !node.is_object() {
        faults.add(|| unexpected(&format!("an object for {}", place()), node));
    }
    node.members()
}
