//! The C++ sources of operator projects.

mod cpp;
mod hostile;
mod op_defs;
mod registrations;

use opwright_cann::{Source, read_source};
use opwright_report::Span;

fn read(text: impl AsRef<[u8]>) -> Source {
    read_source(text.as_ref(), "x_def.cpp", None)
}

/// The OpDef of `X`, with `before` at the top of its file and `body` in its constructor.
fn op_def(before: &str, body: &str) -> String {
    format!(
        "{before}\nnamespace ops {{ class X : public OpDef {{ public:\n\
         explicit X(const char* name) : OpDef(name) {{\n{body}\n}} }};\nOP_ADD(X); }}"
    )
}

fn at(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}
