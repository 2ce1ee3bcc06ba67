//! What the readers of headers and of msopgen files have in common.

use foldhash::HashSet;
use opwright_json::{LIMIT_EXCEEDED, Node, parse_document};
use opwright_registry::{Definition, Origin, Prototype, ShapeRule, Tier};
use opwright_report::{
    Content, Diagnostic, LFS_POINTER, Span, counted, is_lfs_pointer, locate, quoted, rules,
};

use crate::limits::{MAX_DECLARATIONS, MAX_FAULTS, MAX_FILE_BYTES};

rules! {
    /// A definition in a header or msopgen file cannot be read, or a Python file of ops fails.
    ///
    /// That op is left out, and the others in the file are loaded. A Python file stops at the fault.
    Error INVALID_PROTOTYPE = "invalid-prototype";

    /// The dtype and format lists of an op differ in length, so that its kernel cannot be built.
    ///
    /// In an OpDef, an msopgen file or op info, position `i` across all the lists is one supported
    /// combination. Only msopgen stretches a list of one item, to the length of the other list of its
    /// tensor. The prototype is loaded all the same, without its combinations.
    Error UNEQUAL_COLUMNS = "unequal-columns";

    /// Part of a header, OpDef or msopgen file has no effect.
    ///
    /// msopgen drops an attr whose type it does not know, and a tensor that has no `type` or
    /// `format`, and generates the op without them. CANN passes over an empty list in an OpDef. The
    /// message says what is lost.
    Warning IGNORED_DECLARATION = "ignored-declaration";

    /// A header, OpDef or msopgen file declares an op, port, attr or chip twice.
    ///
    /// GE keeps the first of two ops in a header. msopgen keeps the last. In an OpDef, a second
    /// `Input("x")` adds no input: it changes the first.
    Warning REPEATED_DECLARATION = "repeated-declaration";

    /// A prototype can be read, but something in it looks wrong: a name that msopgen warns about, a
    /// default that cannot be read, or a dtype symbol that is not declared.
    Warning DOUBTFUL_PROTOTYPE = "doubtful-prototype";
}

/// The definitions in one file, each with an op type of its own, and the file's faults.
#[derive(Default)]
pub struct Reading {
    pub definitions: Vec<Definition>,
    /// Located, and in the order of the file.
    pub diagnostics: Vec<Diagnostic>,
}

impl Reading {
    /// Joins the readings of several files. Of two definitions of an op, the first counts, as in GE.
    pub fn join(readings: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut seen) = (Self::default(), HashSet::default());
        for Self { definitions, diagnostics } in readings {
            let is_new = |new: &Definition| seen.insert(new.prototype.op_type.clone());
            all.definitions.extend(definitions.into_iter().filter(is_new));
            all.diagnostics.extend(diagnostics);
        }
        all
    }
}

/// The faults of one file, up to the limit.
#[derive(Default)]
pub(crate) struct Faults {
    found: Vec<Diagnostic>,
    overflowed: bool,
}

impl Faults {
    /// Takes a closure so that a fault past the limit costs nothing to word.
    pub fn add(&mut self, fault: impl FnOnce() -> Diagnostic) {
        if self.found.len() < MAX_FAULTS {
            self.found.push(fault());
        } else {
            self.overflowed = true;
        }
    }

    pub fn found(&mut self) -> &mut [Diagnostic] {
        &mut self.found
    }
}

/// Gathers the [`Reading`] of one file.
pub(crate) struct Sheet<'a> {
    pub faults: Faults,
    pub definitions: Vec<Definition>,
    bytes: &'a [u8],
    file: &'a str,
    tier: Tier,
    /// The offset up to which lines are counted, and the line that it is on.
    counted: (usize, usize),
}

impl<'a> Sheet<'a> {
    pub fn read(
        bytes: &'a [u8],
        file: &'a str,
        tier: Tier,
        fill: impl FnOnce(&[u8], &mut Self),
    ) -> Reading {
        let (faults, definitions) = Default::default();
        let mut sheet = Self { faults, definitions, bytes, file, tier, counted: (0, 1) };
        if bytes.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            let message = format!("a file of prototypes may hold at most {limit} MiB");
            sheet.faults.add(|| LIMIT_EXCEEDED.raise(message));
        } else {
            fill(bytes, &mut sheet);
        }

        let Faults { found: mut diagnostics, overflowed } = sheet.faults;
        diagnostics.sort_by_key(|fault| fault.labels.first().map(|label| label.span.start));
        if overflowed {
            let message = format!("only the first {} are reported", counted(MAX_FAULTS, "fault"));
            diagnostics.push(LIMIT_EXCEEDED.raise(message));
        }
        locate(&mut diagnostics, file, &Content::Memory(bytes)).expect("memory can be read");
        Reading { definitions: sheet.definitions, diagnostics }
    }

    /// The definition of a prototype whose name stands at `name`, which is past the last one's.
    pub fn define(&mut self, prototype: Prototype, name: Span) -> Definition {
        let (offset, line) = &mut self.counted;
        *line += memchr::memchr_iter(b'\n', &self.bytes[*offset..name.start as usize]).count();
        *offset = name.start as usize;
        let origin = Origin { tier: self.tier, place: format!("{}:{line}", self.file) };
        Definition::new(prototype, ShapeRule::default(), origin)
    }
}

/// Why a C++ or ini file cannot be read at all.
pub(crate) fn not_text(bytes: &[u8]) -> Option<Diagnostic> {
    let fault = if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, ..] | [_, 0, ..] = bytes {
        INVALID_PROTOTYPE
            .raise("the text is not UTF-8")
            .help("save the file as UTF-8, not as UTF-16")
    } else if is_lfs_pointer(bytes) {
        INVALID_PROTOTYPE.raise(LFS_POINTER)
    } else {
        return None;
    };
    Some(fault.at(Span::new(0, 1), ""))
}

pub(crate) fn parse_json<'a>(bytes: &'a [u8], faults: &mut Faults) -> Option<Node<'a>> {
    let mut found = Vec::new();
    let document = parse_document(bytes, &mut found);
    found.into_iter().for_each(|fault| faults.add(|| fault));
    document
}

pub(crate) fn too_many_declarations(op_type: &str, name: Span) -> Diagnostic {
    let (op_type, limit) = (quoted(op_type), counted(MAX_DECLARATIONS, "port"));
    LIMIT_EXCEEDED.raise(format!("{op_type} is past the limit of {limit} and attrs")).at(name, "")
}

/// `kept` says which of the two counts.
pub(crate) fn repeated(noun: &str, name: &str, spans: [Span; 2], kept: &str) -> Diagnostic {
    let message = format!("the {noun} {} is declared twice; {kept}", quoted(name));
    REPEATED_DECLARATION.raise(message).at(spans[1], "").at(spans[0], "first declared here")
}

pub(crate) fn unreadable_default(name: &str, type_name: &str, span: Span) -> Diagnostic {
    let message = format!("expected a literal {type_name} as the default of {}", quoted(name));
    let note =
        "the attr stays optional, and its default is unknown, so graphs leave it for GE to fill in";
    DOUBTFUL_PROTOTYPE.raise(message).at(span, "").note(note)
}
