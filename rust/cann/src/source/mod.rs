//! The reader of a project's C++ sources: OpDefs, ONNX plugins and registered functions.

mod inference;
mod model;
mod op_def;
mod registrations;

use std::mem;
use std::path::Path;

use foldhash::HashSet;
use memchr::memmem;
use opwright_registry::Tier;
use opwright_report::{Content, Gap, Span, locate};

pub use self::model::{
    Config, ConfigPort, OpDef, Plugin, Registration, Role, Source, Subject, Unread,
};
pub(crate) use self::op_def::{UNEQUAL_DYNAMIC_FORMATS, lacked_dtype};
use crate::cpp::{Context, Read, Stuck, Token, Unit, preprocess};
use crate::reading::{Faults, Sheet, not_text};

pub(crate) fn rules() -> impl Iterator<Item = &'static opwright_report::Rule> {
    op_def::RULES.iter().chain(inference::RULES).copied()
}

/// `_OPDEF(` ends the macros of CANN's that stand for a whole OpDef.
const OP_DEF_SIGNS: [&str; 3] = ["OP_ADD", "_OPDEF(", "public OpDef"];
const OTHER_SIGNS: [&str; 5] = [
    "IMPL_OP",
    "REGISTER_CUSTOM_OP",
    "INFER_FUNC_REG",
    "REGISTER_OP_TILING",
    "REGISTER_OP_AICORE_CONFIG",
];

/// Whether [`read_source`] could find anything in this file. It is many times quicker.
pub fn may_register(bytes: &[u8]) -> bool {
    let holds_any = |bytes: &[u8]| holds(bytes, &OP_DEF_SIGNS) || holds(bytes, &OTHER_SIGNS);
    match not_text(bytes) {
        // A file in UTF-16 is to be reported, and not passed over.
        Some(_) => holds_any(&Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != 0))),
        None => holds_any(bytes),
    }
}

fn holds(bytes: &[u8], signs: &[&str]) -> bool {
    signs.iter().any(|sign| memmem::find(bytes, sign.as_bytes()).is_some())
}

/// Reads what a C++ file registers. `file` names it in diagnostics and notes. The headers that an
/// OpDef's file includes are read too, if their paths lead to them from `folder`.
///
/// ```
/// let text = r#"
///     class Twice : public OpDef {
///     public:
///         explicit Twice(const char* name) : OpDef(name) {
///             for (auto port : {"a", "b"}) Input(port).DataType({ge::DT_FLOAT});
///             AICore().AddConfig("ascend910b");
///         }
///     };
///     OP_ADD(Twice);"#;
/// let source = opwright_cann::read_source(text.as_bytes(), "twice_def.cpp", None);
/// assert_eq!(source.op_defs[0].prototype.to_string(), "Twice(a, b)");
/// assert_eq!(source.op_defs[0].configs[0].chip.value, "ascend910b");
/// ```
pub fn read_source(bytes: &[u8], file: &str, folder: Option<&Path>) -> Source {
    let mut source = Source::default();
    let reading = Sheet::read(bytes, file, Tier::User, |bytes, sheet| {
        if let Some(fault) = not_text(bytes) {
            return sheet.faults.add(|| fault);
        }
        let context = Context::default();
        let folder = folder.filter(|_| holds(bytes, &OP_DEF_SIGNS));
        let outcome = preprocess(&context, bytes, folder).and_then(|tokens| {
            let unit = &Unit::new(&context, tokens)?;
            let (source, faults) = (&mut source, &mut sheet.faults);
            Reader { context: &context, tokens, unit, source, faults }.read()
        });
        if let Err(cause) = outcome {
            source.unread.push(Unread::new(Subject::OpDef, None, *cause));
        }
    });
    // A helper or a loop may meet one fault many times.
    let mut seen = HashSet::default();
    source.diagnostics = reading.diagnostics;
    source.diagnostics.retain(|fault| seen.insert(fault.clone()));
    let waiting = source.registrations.iter_mut().filter_map(|it| it.idleness.as_mut());
    let (mut faults, places): (Vec<_>, Vec<_>) = waiting.map(|it| (mem::take(it), it)).unzip();
    locate(&mut faults, file, &Content::Memory(bytes)).expect("memory can be read");
    places.into_iter().zip(faults).for_each(|(place, fault)| *place = fault);
    source.note_gaps(bytes, file);
    source
}

struct Reader<'r, 'a> {
    context: &'a Context,
    tokens: &'a [Token<'a>],
    unit: &'r Unit<'a>,
    source: &'r mut Source,
    faults: &'r mut Faults,
}

impl<'a> Reader<'_, 'a> {
    /// Those that stand in `span`.
    fn tokens_in(&self, span: Span) -> Read<Vec<Token<'a>>> {
        self.context.spend(self.tokens.len() / 16, span)?;
        let is_inside = |it: &&Token| span.start <= it.span.start && it.span.end <= span.end;
        Ok(self.tokens.iter().filter(is_inside).copied().collect())
    }
}

impl Unread {
    fn new(subject: Subject, op_type: Option<&str>, Stuck { span, reason }: Stuck) -> Self {
        Self { subject, op_type: op_type.map(Into::into), span, reason }
    }
}

impl Source {
    fn note_gaps(&mut self, bytes: &[u8], file: &str) {
        const REASON: &str = "more C++ than Opwright reads";
        const DEFAULTS: Gap = Gap::new("not judged: the defaults of", "attr", REASON);
        let needs_lines = !self.unread.is_empty();
        let line_ends =
            Vec::from_iter(memchr::memchr_iter(b'\n', bytes).take_while(|_| needs_lines));
        for Unread { subject, span, reason, .. } in &self.unread {
            let noun = if *subject == Subject::OpDef { "OpDef" } else { "ONNX plugin" };
            let line = 1 + line_ends.partition_point(|&end| (end as u64) < span.start);
            let place = format!("{file}:{line} ({reason})");
            self.notes.count(Gap::new("not judged:", noun, REASON), [(place, 1)]);
        }
        for OpDef { prototype, .. } in &self.op_defs {
            let unknown = prototype.attrs.iter().filter(|attr| attr.has_unknown_default());
            let names = unknown.map(|attr| (format!("{}.{}", prototype.op_type, attr.name), 1));
            self.notes.count(DEFAULTS, names);
        }
    }
}
