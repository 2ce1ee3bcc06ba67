//! One op's sections and keys, as they are written.

use std::collections::BTreeMap;

use opwright_report::{Span, quoted};

use crate::description::at;
use crate::kernel_words::{INVALID_OP_INFO, Word};
use crate::reading::{Faults, repeated};

/// The build checks an ini file, and refuses much that GE would take from a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Ini,
    Json,
}

pub(super) struct Entry<'a> {
    pub op_type: Word<'a>,
    pub syntax: Syntax,
    pub sections: BTreeMap<&'a str, Section<'a>>,
}

pub(super) struct Section<'a> {
    /// Where it is first named.
    pub span: Span,
    /// Each value, after the span of its key.
    pub fields: BTreeMap<&'a str, (Span, Word<'a>)>,
}

impl<'a> Entry<'a> {
    pub fn new(op_type: Word<'a>, syntax: Syntax) -> Self {
        Self { op_type, syntax, sections: BTreeMap::new() }
    }

    pub fn add(&mut self, section: Word<'a>, key: Word<'a>, value: Word<'a>, faults: &mut Faults) {
        let new = || Section { span: section.span, fields: BTreeMap::new() };
        let fields = &mut self.sections.entry(section.value).or_insert_with(new).fields;
        let Some((first, _)) = fields.insert(key.value, (key.span, trimmed(value))) else { return };
        let name = format!("{}.{}", section.value, key.value);
        faults.add(|| match self.syntax {
            Syntax::Json => repeated("key", &name, [first, key.span], "the last counts"),
            Syntax::Ini => INVALID_OP_INFO
                .raise(format!("{} is set twice, which the build refuses", quoted(&name)))
                .at(key.span, "")
                .at(first, "first set here"),
        });
    }

    pub fn get(&self, section: &str, key: &str) -> Option<Word<'a>> {
        self.sections.get(section)?.get(key)
    }
}

impl<'a> Section<'a> {
    /// An empty value is as good as none.
    pub fn get(&self, key: &str) -> Option<Word<'a>> {
        self.fields.get(key).map(|&(_, value)| value).filter(|word| !word.value.is_empty())
    }
}

/// The items of a list with commas between them.
pub(super) fn items(list: Word<'_>) -> impl Iterator<Item = Word<'_>> {
    list.value.split(',').map(move |item| within(list, item.trim()))
}

pub(super) fn trimmed(word: Word<'_>) -> Word<'_> {
    within(word, word.value.trim())
}

/// `part` is a slice of `whole`. If that was written with escapes, the two share its span.
pub(super) fn within<'a>(whole: Word<'a>, part: &'a str) -> Word<'a> {
    let is_verbatim = whole.span.end - whole.span.start == whole.value.len() as u64;
    let offset = part.as_ptr().addr() - whole.value.as_ptr().addr();
    let span = Span::new(offset, offset + part.len()).shifted(whole.span.start);
    at(if is_verbatim { span } else { whole.span }, part)
}
