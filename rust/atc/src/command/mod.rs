//! One command of atc: its words read into flags, and all that can be judged without the model.

mod chip;
mod entry;
mod ignored;
mod parse;
mod paths;
mod raw_options;
mod relations;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use opwright_report::{Diagnostic, Gap, Report, Span, rules};

use crate::faults::Tally;
use crate::side_files::Mentions;
use crate::text::offset_in;
use crate::{Release, Text, Word};
pub(crate) use paths::{forbidden_in, on_one_drive};
pub(crate) use values::choose;

rules! {
    /// atc cannot read a word of its command line.
    ///
    /// The flag is unknown, is short for several flags or lacks its value, or the word belongs to no
    /// flag. Often there is a space beside `=`, or in a value that has no quotes.
    Error COMMAND_SYNTAX = "command-syntax";

    /// A flag of atc has a value that atc refuses.
    ///
    /// For example, `--log=warn` must be `--log=warning`, and `--input_format=NHWC` is not allowed for
    /// an ONNX model. Letter case matters.
    Error FLAG_VALUE = "flag-value";

    /// An atc command lacks a flag that it needs.
    ///
    /// To compile a model, atc needs `--model`, `--framework`, `--output` and `--soc_version`. If the
    /// flag is there, look for a `;` outside quotes before it: the shell ends the command at that point.
    Error MISSING_FLAG = "missing-flag";

    /// Two flags of atc cannot be used together, or one needs another.
    ///
    /// For example, give either `--precision_mode` or `--precision_mode_v2`.
    Error FLAG_CONFLICT = "flag-conflict";

    /// atc cannot use the path that a flag gives.
    ///
    /// A path may hold only ASCII letters, digits, `.`, `/`, `_`, `-` and Chinese characters. For an
    /// input, this is true of the whole path, so the name of a folder above the file counts too.
    Error FLAG_PATH = "flag-path";

    /// atc takes a flag, but does nothing with it.
    ///
    /// For example, `--op_precision_mode` switches off `--op_select_implmode`, and of a flag that is
    /// given twice only one value counts. Remove the flag that has no effect.
    Warning IGNORED_FLAG = "ignored-flag";

    /// atc takes a flag at first, but the result is probably not what you meant.
    ///
    /// For example, `--output=net.om` writes `net.om.om`, or atc's manual does not offer the flag for
    /// this chip.
    Warning DOUBTFUL_FLAG = "doubtful-flag";
}

/// Where the words are from. That decides what may be missing.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Origin {
    /// Some of atc's flags that were given to Opwright without the word `atc`. None is required.
    Flags,
    /// A whole command that is to run in the working folder, so its files must be there.
    Typed,
    /// A command in a script. A file that is absent may be made or fetched before the script runs.
    Script {
        /// What relative paths start from, if that is known.
        folder: Option<PathBuf>,
        /// No file outside this folder is read, since a report quotes the files that it is about.
        within: PathBuf,
    },
    /// Like `Flags`, but from a project's config, so files are found as for a `Script`.
    Entry { folder: Option<PathBuf>, within: PathBuf },
}

/// What a command asks atc to do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Task {
    /// Modes 0, 7 and 30.
    Compile,
    /// Mode 3, which only parses the model.
    Precheck,
    SingleOp,
    /// Modes 1, 5 and 6, which print or convert the file in `--om`.
    Inspect,
    Help,
    /// `--mode` is at fault or not known.
    Unknown,
}

#[derive(Debug)]
pub struct Command {
    /// What the words were written in.
    pub source: Arc<Text>,
    pub origin: Origin,
    pub release: Release,
    pub task: Task,
    /// The word `atc`, which is blamed for what is missing.
    program: Span,
    values: BTreeMap<&'static str, Value>,
    /// Whether some word could be any flag at all.
    has_unknown_flags: bool,
    files: BTreeMap<&'static str, PathBuf>,
    /// The nodes and op types that side files name.
    pub(crate) mentions: Vec<Mentions>,
    report: Report,
    tally: Tally,
}

#[derive(Clone, Debug)]
struct Value {
    /// The command's own source, or the file of `--raw_ge_options`.
    source: Arc<Text>,
    /// The flag and its value, which may be two words.
    whole: Span,
    word: Word,
    /// Where the value starts in the word.
    start: usize,
    /// A value that is at fault is not known either, so that one fault leads to no others.
    is_refused: bool,
}

impl Value {
    fn known(&self) -> Option<&str> {
        self.word.known().filter(|_| !self.is_refused).map(|text| &text[self.start..])
    }

    fn span(&self) -> Span {
        let end = self.word.text().len();
        if self.start == end { self.whole } else { self.word.span_of(self.start..end) }
    }
}

impl Command {
    /// Reads and judges the `words` that follow `program`, with the side files that they name.
    pub fn read(
        source: Arc<Text>,
        program: Span,
        words: &[Word],
        origin: Origin,
        release: Release,
    ) -> Self {
        let mut command = Self {
            source,
            origin,
            release,
            task: Task::Unknown,
            program,
            values: BTreeMap::new(),
            has_unknown_flags: false,
            files: BTreeMap::new(),
            mentions: Vec::new(),
            report: Report::default(),
            tally: Tally::default(),
        };
        command.parse(words);
        if command.task == Task::Help {
            command.report.notes.remark("with --help, atc prints its usage and does nothing else");
            return command;
        }
        command.apply_raw_options();
        command.task = command.choose_task();
        command.check_values();
        command.check_relations();
        command.check_paths();
        command.check_ignored();
        command.note_unjudged();
        let Self { source, report, .. } = &mut command;
        report.diagnostics.sort_by_key(|fault| {
            let file = fault.file.clone().filter(|file| *file != source.name);
            (file, fault.labels.first().map(|label| label.span.start))
        });
        command
    }

    /// Reads arguments that a shell has already split. Faults point into a line made of them.
    pub fn from_arguments(arguments: &[String], origin: Origin, release: Release) -> Self {
        let mut line = String::from(if origin == Origin::Flags { "opwright" } else { "atc" });
        let program = Span::new(0, line.len());
        let words = Vec::from_iter(arguments.iter().map(|argument| {
            let is_plain = !argument.is_empty() && !argument.contains([' ', ';']);
            let quote = if is_plain { "" } else { "\"" };
            let start = line.len() + 1;
            line.extend([" ", quote, argument, quote]);
            let mut word = Word::at(Span::new(start, line.len()));
            word.push(argument, Span::new(start + quote.len(), line.len() - quote.len()));
            word
        }));
        Self::read(Arc::new(Text::new("<command line>", line)), program, &words, origin, release)
    }

    /// Whether the user asks for the verdict of atc itself.
    pub fn is_atc(&self) -> bool {
        !matches!(self.origin, Origin::Flags | Origin::Entry { .. })
    }

    /// What was found in the words and in the side files.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The value of a flag that is given, known, not empty and not at fault.
    pub fn get(&self, flag: &str) -> Option<&str> {
        self.values.get(flag)?.known().filter(|value| !value.is_empty())
    }

    /// Whether the flag is certainly not given, or is empty.
    pub fn lacks(&self, flag: &str) -> bool {
        self.values.get(flag).map_or(!self.has_unknown_flags, |value| value.known() == Some(""))
    }

    /// The file that a flag names, if it is there and atc would read it.
    pub fn file(&self, flag: &str) -> Option<&Path> {
        let is_unused = self.task == Task::Precheck && flag == "insert_op_conf";
        self.files.get(flag).filter(|_| !is_unused).map(PathBuf::as_path)
    }

    /// The flags that are given, in the order of the alphabet.
    pub fn given(&self) -> impl Iterator<Item = &'static str> {
        self.values.keys().copied()
    }

    /// Puts `fault` at the value of a flag, or at the word `atc` if the flag is not given.
    pub fn point(&self, fault: Diagnostic, flag: &str) -> Diagnostic {
        match self.values.get(flag) {
            Some(value) => value.source.point(fault, value.span(), ""),
            None => self.source.point(fault, self.program, ""),
        }
    }

    /// Puts `fault` at `part`, which is a slice of `copy`, which is a copy of the flag's value.
    pub(crate) fn point_into(
        &self,
        fault: Diagnostic,
        flag: &str,
        copy: &str,
        part: &str,
    ) -> Diagnostic {
        match (self.values.get(flag), offset_in(copy, part)) {
            (Some(Value { source, word, start, .. }), Some(at)) if !copy.is_empty() => {
                source.point(fault, word.span_of(start + at..start + at + part.len()), "")
            }
            _ => self.point(fault, flag),
        }
    }

    /// Whether the flag is certainly given and not empty, whatever its value.
    fn has(&self, flag: &str) -> bool {
        self.values.get(flag).is_some_and(|value| value.word.known_start().len() > value.start)
    }

    fn has_model(&self) -> bool {
        matches!(self.task, Task::Compile | Task::Precheck)
    }

    fn add_at(&mut self, span: Span, fault: Diagnostic) {
        if self.tally.admits(&fault) {
            self.report.diagnostics.push(self.source.point(fault, span, ""));
        }
    }

    /// Adds a fault of a flag as a whole.
    fn add(&mut self, flag: &str, fault: Diagnostic) {
        match self.values.get(flag) {
            Some(value) => self.report.diagnostics.push(value.source.point(fault, value.whole, "")),
            None => self.add_at(self.program, fault),
        }
    }

    /// Adds a fault of a flag's value. After an error, nothing more is concluded from that value.
    fn reject(&mut self, flag: &str, fault: Diagnostic) {
        if let Some(value) = self.values.get_mut(flag) {
            value.is_refused |= fault.is_error();
        }
        self.report.diagnostics.push(self.point(fault, flag));
    }

    fn choose_task(&self) -> Task {
        match self.get("mode") {
            _ if !self.is_atc() => Task::Compile,
            _ if self.values.get("singleop").is_some_and(|it| it.known() != Some("")) => {
                Task::SingleOp
            }
            Some("1" | "5" | "6") => Task::Inspect,
            Some("3") => Task::Precheck,
            None if self.values.contains_key("mode") => Task::Unknown,
            _ => Task::Compile,
        }
    }

    fn note_unjudged(&mut self) {
        const OPAQUE: [(Gap, &str); 2] = [
            (
                Gap::new("not judged:", "flag", "only the compiler can tell"),
                "build_config cal_conf cluster_config compression_optimize_conf \
                hccl_sub_comm_config mdl_bank_path op_bank_path op_debug_config \
                optypelist_for_implmode",
            ),
            (
                Gap::new("not judged: the effect on kernels of", "flag", "dtypes change"),
                "customize_dtypes input_fp16_nodes modify_mixlist output_type",
            ),
        ];
        for (gap, flags) in OPAQUE {
            let given = Vec::from_iter(flags.split(' ').filter(|flag| self.get(flag).is_some()));
            self.report.notes.count(gap, given.iter().map(|flag| (format!("--{flag}"), 1)));
        }

        const UNKNOWN: Gap = Gap::new("not judged:", "flag", "the value depends on a variable");
        let unknown = self.values.iter().filter(|(_, value)| value.word.known().is_none());
        self.report.notes.count(UNKNOWN, unknown.map(|(flag, _)| (format!("--{flag}"), 1)));
        if self.release < Release::V8_5 && self.is_atc() {
            let remark = "flags are judged as in CANN 8.5, the oldest release with open sources";
            self.report.notes.remark(remark);
        }
    }
}
