//! Where the parts of a prototype stand in its file, for the rules that compare two files.

use opwright_report::Span;

/// A value, and the text that gives it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// Each list runs parallel to the prototype's own.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Outline {
    pub op_type: Span,
    pub inputs: Vec<PortOutline>,
    pub outputs: Vec<PortOutline>,
    pub attrs: Vec<AttrOutline>,
}

/// A part that is not written has the span of the name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PortOutline {
    pub name: Span,
    pub kind: Span,
    pub dtypes: Span,
}

/// A part that is not written has the span of the name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AttrOutline {
    pub name: Span,
    /// What makes it required or optional.
    pub kind: Span,
    pub attr_type: Span,
    pub default: Span,
}
