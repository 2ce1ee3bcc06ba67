//! The reader of binary configs: `<op>_binary.json`, which lists the kernels to build in advance.
//!
//! Each kernel repeats all the ports and attrs of the op. Kernels that name them alike make one
//! description, so that a slip in a thousand of them is told once.

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_json::{LIMIT_EXCEEDED, Node, Number, Value};
use opwright_report::{grouped, quoted};

use crate::description::{Description, List, Medium, Part, at};
use crate::kernel_words::{
    INVALID_OP_INFO, Word, Words, doubtful, report_repeated_names, unexpected,
};
use crate::limits::{MAX_DECLARATIONS, MAX_KERNEL_FORMS};
use crate::reading::{Faults, parse_json, repeated, too_many_declarations};

const LISTS: [(&str, &str); 3] = [("inputs", "input"), ("outputs", "output"), ("attrs", "attr")];

/// The ports and attrs of one kernel. `None` stands for an optional one that it is built without.
type Items<'a> = [Option<Vec<Option<&'a Node<'a>>>>; 3];

pub(crate) fn read(bytes: &[u8], family: Option<Name>, faults: &mut Faults) -> Vec<Description> {
    let Some(document) = parse_json(bytes, faults) else { return Vec::new() };
    let op_type = word(&document, "op_type").filter(|word| !word.value.is_empty());
    let kernels = document.get("op_list").filter(|list| list.is_array());
    for (is_there, expected) in [
        (op_type.is_some(), "the op's name in `op_type`"),
        (kernels.is_some(), "an array of kernels in `op_list`"),
    ] {
        if !is_there {
            let message = format!("expected {expected}");
            faults.add(|| INVALID_OP_INFO.raise(message).at(document.span(), ""));
        }
    }
    let op_type = op_type.unwrap_or_default();

    let mut described: Vec<Description> = Vec::new();
    let (mut by_wording, mut file_names) = (HashMap::default(), HashMap::default());
    let mut words = Words::default();
    for kernel in kernels.map_or(&[][..], Node::items) {
        if !kernel.is_object() {
            faults.add(|| unexpected("an object for a kernel", kernel));
            continue;
        }
        if let Some(name) = word(kernel, "bin_filename")
            && let Some(first) = file_names.insert(name.value, name.span)
        {
            let outcome = "both are built to one file";
            faults.add(|| repeated("kernel", name.value, [first, name.span], outcome));
        }
        let items: Items = LISTS.map(|(key, _)| items_of(kernel, key, faults));
        if items.iter().flatten().map(Vec::len).sum::<usize>() > MAX_DECLARATIONS {
            faults.add(|| too_many_declarations(op_type.value, kernel.span()));
            continue;
        }
        if described.len() > MAX_KERNEL_FORMS {
            let most = grouped(MAX_KERNEL_FORMS as u64);
            let message =
                format!("the kernels may name their ports and attrs in at most {most} ways");
            faults.add(|| LIMIT_EXCEEDED.raise(message).at(kernel.span(), ""));
            break;
        }
        let position = *by_wording.entry(wording(&items)).or_insert_with(|| {
            let lists = [0, 1, 2].map(|side| describe(side, &items, &mut words, faults));
            let op_type = at(op_type.span, op_type.value.into());
            let new = Description::new(Medium::BinaryConfig, op_type, lists);
            described.push(Description { family: family.clone(), ..new });
            described.len() - 1
        });
        for (list, items) in described[position].lists.iter_mut().zip(&items[..2]) {
            for (part, port) in list.parts.iter_mut().zip(items.iter().flatten()) {
                port.inspect(|port| add_dtype(part, port, &mut words, faults));
            }
        }
    }
    described.retain(|_| !op_type.value.is_empty());
    described
}

fn word<'a>(object: &'a Node, key: &str) -> Option<Word<'a>> {
    object.get(key).and_then(|node| Some(at(node.span(), node.as_str()?)))
}

/// A dynamic port is a list of its members, and the first stands for all.
fn items_of<'a>(
    kernel: &'a Node<'a>,
    key: &str,
    faults: &mut Faults,
) -> Option<Vec<Option<&'a Node<'a>>>> {
    let list = kernel.get(key).filter(|list| list.value != Value::Null)?;
    if !list.is_array() {
        faults.add(|| unexpected(&format!("an array in `{key}`"), list));
        return None;
    }
    let item = |item: &'a Node<'a>| {
        let item = if item.is_array() { item.items().first()? } else { item };
        if !item.is_object() && item.value != Value::Null {
            faults.add(|| unexpected(&format!("an object or null in `{key}`"), item));
        }
        item.is_object().then_some(item)
    };
    Some(list.items().iter().map(item).collect())
}

/// All that [`describe`] looks at.
fn wording<'a>(items: &Items<'a>) -> impl Eq + std::hash::Hash + use<'a> {
    let of_item = |side: usize, item: &'a Node<'a>| {
        let keys = ["name", if side < 2 { "paramType" } else { "dtype" }];
        (keys.map(|key| item.get(key).and_then(Node::as_str)), index_of(item))
    };
    [0, 1, 2].map(|side| {
        let items = items[side].as_ref()?.iter();
        Some(Vec::from_iter(items.map(|item| item.map(|item| of_item(side, item)))))
    })
}

fn index_of(item: &Node) -> Option<i64> {
    match item.get("index")?.value {
        Value::Number(Number::Int(index)) => Some(index),
        _ => None,
    }
}

fn describe(side: usize, items: &Items, words: &mut Words, faults: &mut Faults) -> List {
    let Some(items) = &items[side] else { return List { parts: Vec::new(), is_open: true } };
    let mut part = |item: &Node| {
        let name = word(item, "name").map(|name| at(name.span, name.value.into()));
        let (kind, attr_type) = match side < 2 {
            true => (word(item, "paramType").and_then(|it| words.kind(it, faults)), None),
            false => (None, word(item, "dtype").and_then(|it| words.attr_type(it, faults))),
        };
        Part { name, kind, attr_type, ..Part::default() }
    };
    let list = List::from_iter(items.iter().map(|item| item.map(&mut part).unwrap_or_default()));
    let noun = LISTS[side].1;
    report_repeated_names(noun, &list, faults);
    let misplaced = items.iter().enumerate().find_map(|(position, item)| {
        let (item, index) = ((*item)?, index_of((*item)?)?);
        (index != position as i64).then_some((item, position, index))
    });
    if let Some((item, position, index)) = misplaced {
        let name = quoted(word(item, "name").unwrap_or_default().value);
        let message =
            format!("the {noun} {name} has the index {index}, but the position {position}");
        faults.add(|| doubtful(message, item.get("index").unwrap_or(item).span()));
    }
    list
}

fn add_dtype(part: &mut Part, port: &Node, words: &mut Words, faults: &mut Faults) {
    if let Some(format) = word(port, "format") {
        words.format(format, faults);
    }
    // A kernel that only moves data names one dtype for all of its size.
    let is_by_size = word(port, "dtype_match_mode").is_some_and(|mode| mode.value == "DtypeByte");
    let dtype = word(port, "dtype").and_then(|dtype| words.dtype(dtype, faults));
    if let Some(dtype) = dtype.filter(|_| !is_by_size) {
        part.add_dtype(dtype);
    }
}
