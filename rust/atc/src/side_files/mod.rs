//! The small files that flags name: which ops keep their dtype, which passes run, and the like.
//!
//! Each is read with the command. The nodes and op types that it names are kept as [`Mentions`],
//! and held against the model later: atc passes over a name that matches nothing.

mod customize_dtypes;
mod fusion_switches;
mod mentions;
mod mix_list;
mod name_lists;
mod op_precision;

use std::sync::Arc;

use opwright_json::{LIMIT_EXCEEDED, Member, Node, parse_document};
use opwright_report::{Diagnostic, Span, did_you_mean, quoted, rules};

use crate::Text;
use crate::faults::Tally;
use crate::limits::MAX_SIDE_FILE_BYTES;
use crate::text::offset_in;
pub(crate) use mentions::Mentions;
use mentions::Subject;

rules! {
    /// atc refuses a file that one of its flags names.
    ///
    /// This covers `--keep_dtype`, `--modify_mixlist`, `--fusion_switch_file`, `--customize_dtypes`,
    /// `--op_name_map` and `--raw_ge_options`. For example, the file of `--customize_dtypes` may have
    /// no blank line, and no JSON file may have a comment.
    Error INVALID_SIDE_FILE = "invalid-side-file";

    /// atc silently ignores a line of a file that one of its flags names.
    ///
    /// For example, a line of `--keep_dtype` names no node of the model, so that node is still
    /// computed in float16. Op types in these files are GE's, such as `Conv2D`, and not ONNX's.
    Warning IGNORED_LINE = "ignored-line";
}

type Read = fn(&mut Reader, &str);

const READERS: [(&str, Read); 7] = [
    ("keep_dtype", name_lists::keep_dtype),
    ("compress_weight_conf", name_lists::compress_weight),
    ("op_name_map", name_lists::op_name_map),
    ("op_precision_mode", op_precision::read),
    ("modify_mixlist", mix_list::read),
    ("fusion_switch_file", fusion_switches::read),
    ("customize_dtypes", customize_dtypes::read),
];

/// The faults of `bytes` as the file `name` of a flag, or `None` if the flag names no side file.
pub fn check_side_file(flag: &str, name: &str, bytes: &[u8]) -> Option<Vec<Diagnostic>> {
    let &(flag, reader) = READERS.iter().find(|(known, _)| *known == flag)?;
    let (mentions, mut faults) = read(flag, reader, name, bytes);
    mentions.check(None, &mut faults);
    Some(faults)
}

pub(crate) fn reader(flag: &str) -> Option<Read> {
    READERS.iter().find(|(known, _)| *known == flag).map(|&(_, reader)| reader)
}

pub(crate) fn read(
    flag: &'static str,
    reader: Read,
    name: &str,
    bytes: &[u8],
) -> (Mentions, Vec<Diagnostic>) {
    let mut file = Reader::new(flag, name, bytes);
    let text = file.text.clone();
    if file.faults.is_empty() {
        reader(&mut file, text.content());
    }
    (Mentions { flag, text, all: file.mentioned }, file.faults)
}

pub(crate) struct Reader {
    flag: &'static str,
    pub text: Arc<Text>,
    pub faults: Vec<Diagnostic>,
    tally: Tally,
    mentioned: Vec<(Subject, Span)>,
}

impl Reader {
    /// A file that is not text of a sane size has one fault from the start, and no content.
    pub fn new(flag: &'static str, name: &str, bytes: &[u8]) -> Self {
        let fault = if bytes.len() > MAX_SIDE_FILE_BYTES {
            let size = MAX_SIDE_FILE_BYTES >> 20;
            Some(LIMIT_EXCEEDED.raise(format!("the file of --{flag} is larger than {size} MiB")))
        } else if bytes.contains(&0) {
            let message = format!("the file of --{flag} has zero bytes, as one in UTF-16 does");
            Some(INVALID_SIDE_FILE.raise(message).help("save it as UTF-8"))
        } else {
            None
        };
        let content = String::from_utf8_lossy(if fault.is_some() { &[] } else { bytes });
        let text = Arc::new(Text::new(name, content.into_owned()));
        let faults = fault.map(|fault| Diagnostic { file: Some(text.name.clone()), ..fault });
        let faults = Vec::from_iter(faults);
        Self { flag, text, faults, tally: Tally::default(), mentioned: Vec::new() }
    }

    pub fn add(&mut self, span: Span, fault: Diagnostic) {
        if self.tally.admits(&fault) {
            self.faults.push(self.text.point(fault, span, ""));
        }
    }

    /// `part` is a slice of the file's content.
    fn span(&self, part: &str) -> Span {
        let start = offset_in(self.text.content(), part).unwrap_or(0);
        Span::new(start, start + part.len())
    }

    fn refuse(&mut self, span: Span, code: &'static str, message: impl Into<String>) {
        self.add(span, INVALID_SIDE_FILE.raise(message).ge_code(code));
    }

    fn skip(&mut self, part: &str, reason: &str, help: Option<String>) {
        let fault = IGNORED_LINE.raise(format!("atc passes over this line: {reason}"));
        self.add(self.span(part), fault.maybe_help(help));
    }

    fn mention(&mut self, subject: Subject, part: &str) {
        self.mentioned.push((subject, self.span(part)));
    }

    /// The lines as C++ reads them, so with any `\r`. A byte order mark is reported and left out.
    fn lines<'a>(&mut self, content: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let rest = content.strip_prefix('\u{FEFF}').inspect(|rest| {
            let message =
                "atc reads the byte order mark as a part of the first line, which is lost";
            let fault = IGNORED_LINE.raise(message).help("save the file as UTF-8 without BOM");
            self.add(self.span(rest.lines().next().unwrap_or(rest)), fault);
        });
        if trimmed(content).contains('\r') && !content.contains('\n') {
            let fault = IGNORED_LINE.raise("atc reads this file as one line, since CR ends none");
            self.add(Span::default(), fault.help("save it with LF line ends"));
        }
        rest.unwrap_or(content).split_terminator('\n')
    }

    pub fn json<'a>(&mut self, content: &'a str, code: &'static str) -> Option<Node<'a>> {
        if !self.faults.is_empty() {
            return None;
        }
        let mut faults = Vec::new();
        let root = parse_document(content.as_bytes(), &mut faults);
        for mut fault in faults {
            let label = fault.labels.drain(..).next();
            self.add(label.map(|it| it.span).unwrap_or_default(), fault.ge_code(code));
        }
        root
    }

    fn expect(&mut self, node: &Node, is_so: bool, kind: &str, code: &'static str) {
        if !is_so {
            self.refuse(node.span(), code, format!("expected {kind}, found {}", node.kind()));
        }
    }

    pub fn string<'a>(&mut self, node: &'a Node, code: &'static str) -> Option<&'a str> {
        self.expect(node, node.as_str().is_some(), "a string", code);
        node.as_str()
    }

    /// The members of an object. Unless `keys` is empty, those with another key are refused.
    pub fn members<'a>(
        &mut self,
        node: &'a Node<'a>,
        keys: &[&str],
        code: &'static str,
    ) -> Vec<&'a Member<'a>> {
        self.expect(node, node.is_object(), "an object", code);
        let is_known = |member: &&Member| keys.is_empty() || keys.contains(&&*member.key);
        let (known, unknown): (Vec<_>, Vec<_>) = node.members().iter().partition(is_known);
        for Member { key, key_span, .. } in unknown {
            let (flag, expected) = (self.flag, keys.join(", "));
            let message = format!("--{flag} takes no key {} here, only {expected}", quoted(key));
            let help = did_you_mean(key, keys.iter().copied());
            self.add(*key_span, INVALID_SIDE_FILE.raise(message).ge_code(code).maybe_help(help));
        }
        known
    }
}

/// As C++ trims, so a no-break space stays.
fn trimmed(text: &str) -> &str {
    text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'))
}
