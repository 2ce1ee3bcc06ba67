//! One fault, and where it is.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Edit, Severity};

/// A range of bytes in a source.
#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u64, end: end as u64 }
    }

    pub fn shifted(self, by: u64) -> Self {
        Self { start: self.start + by, end: self.end + by }
    }
}

/// A span as people see it. It carries its own piece of the source, so a report outlives its files.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Place {
    /// From 1.
    pub line: u64,
    /// From 1, in characters.
    pub column: u64,
    /// The line, clipped around the span. Empty if the source is not at hand.
    pub excerpt: String,
    /// The bytes of `excerpt` that the span covers.
    pub marked: Range<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Label {
    pub span: Span,
    /// Stands beside the underline. May be empty.
    pub text: String,
    /// Filled in by [`locate`](crate::locate).
    pub place: Option<Place>,
}

/// A label in another file than the diagnostic's own.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct ForeignLabel {
    pub file: Arc<str>,
    pub place: Place,
    pub text: String,
}

impl ForeignLabel {
    pub(crate) fn address(&self) -> String {
        let Self { file, place: Place { line, column, excerpt, .. }, .. } = self;
        if excerpt.is_empty() {
            format!("{file}:{line}")
        } else {
            format!("{file}:{line}:{column}")
        }
    }
}

impl fmt::Display for ForeignLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.address(), self.text)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
#[must_use]
pub struct Diagnostic {
    pub rule: Cow<'static, str>,
    pub severity: Severity,
    /// Complete on its own, with what was expected and what was found.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The code that GE gives for the same fault.
    pub ge_code: Option<Cow<'static, str>>,
    pub file: Option<Arc<str>>,
    /// The position of the entry in its op list.
    pub index: Option<u64>,
    /// A JSON pointer.
    pub pointer: Option<String>,
    /// The name of the graph node.
    pub node: Option<String>,
    /// The first is the fault itself; the others point at what it conflicts with.
    pub labels: Vec<Label>,
    /// What it conflicts with in other files.
    pub elsewhere: Vec<ForeignLabel>,
    /// Together they mend the fault, for certain. Most faults have none.
    pub edits: Vec<Edit>,
    /// Background, for the text form only.
    pub notes: Vec<String>,
    /// Whether the text form says this message once, however often it occurs.
    pub once: bool,
}

impl Diagnostic {
    pub fn at(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.reserve_exact(1);
        self.labels.push(Label { span, text: text.into(), place: None });
        self
    }

    pub fn also_in(mut self, file: &str, place: Place, text: impl Into<String>) -> Self {
        self.elsewhere.push(ForeignLabel { file: file.into(), place, text: text.into() });
        self
    }

    pub fn fixed_by(mut self, edits: impl IntoIterator<Item = Edit>) -> Self {
        let edits = edits.into_iter();
        self.edits = Vec::with_capacity(edits.size_hint().0);
        self.edits.extend(edits);
        self
    }

    /// Moves its spans from a part of the source, which starts at `offset`, into the whole.
    pub fn shift(&mut self, offset: u64) {
        let labels = self.labels.iter_mut().map(|label| &mut label.span);
        let edits = self.edits.iter_mut().map(|edit| &mut edit.span);
        labels.chain(edits).for_each(|span| *span = span.shifted(offset));
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub fn maybe_help(self, help: Option<String>) -> Self {
        Self { help: help.or(self.help), ..self }
    }

    pub fn ge_code(self, code: &'static str) -> Self {
        Self { ge_code: Some(code.into()), ..self }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn once(self) -> Self {
        Self { once: true, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn place(&self) -> Option<&Place> {
        self.labels.first()?.place.as_ref()
    }

    pub fn line_and_column(&self) -> Option<(u64, u64)> {
        self.place().map(|place| (place.line, place.column))
    }

    /// `file:line:column`, or as much of it as there is, with the node if there is one.
    pub fn address(&self) -> Option<String> {
        let file = self.file.as_ref().map(|file| match self.line_and_column() {
            Some((line, column)) => format!("{file}:{line}:{column}"),
            None => file.to_string(),
        });
        match (file, &self.node) {
            (Some(file), Some(node)) => Some(format!("{file}, node {node}")),
            (None, Some(node)) => Some(format!("node {node}")),
            (file, None) => file,
        }
    }
}
