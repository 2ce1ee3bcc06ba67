//! What op info and binary configs have in common: their rules, and their words.

use foldhash::HashMap;
use opwright_ir::{AttrType, DataType, Format};
use opwright_json::Node;
use opwright_registry::PortKind;
use opwright_report::{Diagnostic, Span, did_you_mean, quoted, rules};

use crate::Spanned;
use crate::description::{List, at};
use crate::reading::{Faults, repeated};

rules! {
    /// Op info or a binary config cannot be read, or lacks something that the build needs.
    ///
    /// Op info is the `.ini` or `.json` file that lists an op's dtypes and formats for one chip. A
    /// binary config is the `*_binary.json` file that lists the kernels to be built in advance.
    Error INVALID_OP_INFO = "invalid-op-info";

    /// Op info or a binary config can be read, but something in it looks wrong: a word that is no
    /// dtype, a gap in the numbers of the inputs, or a flag that is neither true nor false.
    Warning DOUBTFUL_OP_INFO = "doubtful-op-info";
}

pub(crate) type Word<'a> = Spanned<&'a str>;

pub(crate) fn unexpected(expected: &str, node: &Node) -> Diagnostic {
    INVALID_OP_INFO.raise(format!("expected {expected}, found {}", node.kind())).at(node.span(), "")
}

/// Reads the words of one file. A word that means nothing is reported once, however often it occurs.
#[derive(Default)]
pub(crate) struct Words {
    dtypes: HashMap<Box<str>, Option<DataType>>,
    formats: HashMap<Box<str>, Option<Format>>,
    kinds: HashMap<Box<str>, Option<PortKind>>,
    attr_types: HashMap<Box<str>, Option<AttrType>>,
}

impl Words {
    pub fn dtype(&mut self, word: Word, faults: &mut Faults) -> Option<Spanned<DataType>> {
        let known = DataType::ALL.iter().filter_map(|dtype| dtype.name());
        meaning(&mut self.dtypes, word, DataType::from_name, ("a dtype", known), faults)
    }

    pub fn format(&mut self, word: Word, faults: &mut Faults) -> Option<Spanned<Format>> {
        let known = Format::KNOWN.iter().filter_map(|format| format.name());
        meaning(&mut self.formats, word, Format::from_name, ("a format", known), faults)
    }

    pub fn kind(&mut self, word: Word, faults: &mut Faults) -> Option<Spanned<PortKind>> {
        let expected = ("required, optional or dynamic", ["required", "optional", "dynamic"]);
        meaning(&mut self.kinds, word, PortKind::from_name, expected, faults)
    }

    pub fn attr_type(&mut self, word: Word, faults: &mut Faults) -> Option<Spanned<AttrType>> {
        let known = ["int", "float", "bool", "str", "listInt", "listFloat", "listBool", "listStr"];
        meaning(&mut self.attr_types, word, attr_type, ("an attr type", known), faults)
    }
}

fn meaning<T: Copy>(
    seen: &mut HashMap<Box<str>, Option<T>>,
    Spanned { value: word, span }: Word,
    read: fn(&str) -> Option<T>,
    (expected, known): (&str, impl IntoIterator<Item = &'static str>),
    faults: &mut Faults,
) -> Option<Spanned<T>> {
    let found = seen.get(word).copied().unwrap_or_else(|| {
        let found = read(word);
        if found.is_none() {
            faults.add(|| {
                let message = format!("expected {expected}, found {}", quoted(word));
                doubtful(message, span).maybe_help(did_you_mean(word, known))
            });
        }
        *seen.entry(word.into()).or_insert(found)
    });
    Some(at(span, found?))
}

/// Op info has `listInt`. Binary configs have `list_int` too, and dtypes such as `int64`.
fn attr_type(word: &str) -> Option<AttrType> {
    let word = word.to_ascii_lowercase().replace('_', "");
    let item = word.trim_start_matches("list");
    let name = match (item, DataType::from_name(item)) {
        ("str", _) => "string",
        ("type" | "datatype", _) => "data_type",
        (_, Some(dtype)) if dtype.is_float() => "float",
        (_, Some(dtype)) if dtype.is_integer() => "int",
        _ => item,
    };
    AttrType::from_name(&("list_".repeat((word.len() - item.len()) / "list".len()) + name))
}

pub(crate) fn doubtful(message: impl Into<String>, span: Span) -> Diagnostic {
    DOUBTFUL_OP_INFO.raise(message).at(span, "")
}

pub(crate) fn report_repeated_names(noun: &str, list: &List, faults: &mut Faults) {
    let mut seen = HashMap::default();
    for Spanned { value: name, span } in list.parts.iter().filter_map(|part| part.name.as_ref()) {
        let first = *seen.entry(name).or_insert(*span);
        if first != *span {
            faults.add(|| repeated(noun, name, [first, *span], "its name finds the first"));
        }
    }
}
