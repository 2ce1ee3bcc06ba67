//! The atc commands in a shell script or a Markdown page. Nothing is ever run.
//!
//! ```
//! use opwright_atc::script::{Reading, Script};
//!
//! let text = "for n in 1 4; do atc --model=net.onnx --input_shape=x:$n,16 \"$@\"; done";
//! let script = Script::read("build.sh".as_ref(), text.as_bytes(), &Reading::default());
//! let shapes = script.runs.iter().map(|run| run.command.get("input_shape").unwrap());
//! assert_eq!(Vec::from_iter(shapes), ["x:1,16", "x:4,16"]);
//! ```

mod condition;
mod expand;
mod given;
mod merge;
mod page;
mod programs;
mod syntax;
mod value;
mod walk;
mod words;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use opwright_json::LIMIT_EXCEEDED;
use opwright_report::{Diagnostic, Gap, LFS_POINTER, Report, Span, grouped, is_lfs_pointer, rules};

use crate::limits::{MAX_FAULTS, MAX_SCRIPT_BYTES, MAX_SCRIPT_COMMANDS, MAX_SCRIPT_NESTING};
use crate::{Command, Origin, Release, Text};
use syntax::{Block, Survey};
use walk::{Bindings, Call, Walk};

rules! {
    /// The shell does not give atc the command that a script seems to hold.
    ///
    /// A line lacks the `\` that continues it, a space or a comment follows the `\`, a `;` stands in
    /// a value that has no quotes, or a quote is never closed. The rest of the command is checked as
    /// if this fault were mended.
    Error SCRIPT_SYNTAX = "script-syntax";
}

/// How to read a script.
#[derive(Default)]
pub struct Reading {
    /// Values for variables that the script leaves open. A name may come several times.
    pub given: Vec<(String, String)>,
    /// No file outside this folder is read. With none, no file is read at all.
    pub within: Option<PathBuf>,
    pub release: Release,
}

/// One command, with one value for each variable.
pub struct Run {
    pub command: Arc<Command>,
    program: Span,
    bindings: Bindings,
}

pub struct Script {
    pub runs: Vec<Run>,
    /// The given variables that made a difference.
    pub used: BTreeSet<String>,
    text: Arc<Text>,
    /// What is wrong with the script itself, and what was not read.
    report: Report,
}

pub fn is_page(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| ["md", "markdown"].iter().any(|md| it.eq_ignore_ascii_case(md)))
}

impl Script {
    pub fn read(path: &Path, bytes: &[u8], reading: &Reading) -> Self {
        const CRLF: Gap = Gap::new("read with LF line ends:", "script", "bash fails on its CRLF");
        const CR: Gap = Gap::new("read with LF line ends:", "script", "for bash, CR ends no line");
        let name = path.to_string_lossy();
        // Comments are often in GBK, and the shell does not mind.
        let written = String::from_utf8_lossy(bytes);
        // Among other line ends, a lone CR is a character of its line.
        let (line_end, gap) = if written.contains("\r\n") || written.trim_end().contains('\n') {
            ("\r\n", CRLF)
        } else {
            ("\r", CR)
        };
        let content = written.trim_start_matches('\u{FEFF}').replace(line_end, "\n");
        let mut script = Self {
            runs: Vec::new(),
            used: BTreeSet::new(),
            text: Arc::new(Text::new(&name, content)),
            report: Report { file_count: 1, ..Report::default() },
        };
        let outcome = if bytes.len() > MAX_SCRIPT_BYTES {
            Err(too_much(format!("is larger than {} MiB", MAX_SCRIPT_BYTES >> 20)))
        } else if is_lfs_pointer(bytes) {
            Err(SCRIPT_SYNTAX.raise(LFS_POINTER).into())
        } else if bytes.contains(&0) {
            let fault =
                SCRIPT_SYNTAX.raise("the file has zero bytes in it, as text in UTF-16 does");
            Err(fault.help("save it as UTF-8").into())
        } else {
            script.find_commands(path, reading)
        };
        if let Err(fault) = outcome {
            let file = Some(script.text.name.clone());
            script.report.diagnostics.push(Diagnostic { file, ..*fault });
        } else if !is_page(path) && written.contains(line_end) {
            script.report.notes.count(gap, [(name, 1)]);
        }
        script
    }

    fn find_commands(&mut self, path: &Path, reading: &Reading) -> Result<(), Box<Diagnostic>> {
        let (content, is_page) = (self.text.content(), is_page(path));
        let (text, parts) = match is_page {
            true => page::commands_in(content),
            false => (content.into(), Vec::from_iter(Some(0..content.len()))),
        };
        let mut survey = Survey::default();
        let blocks = parts.iter().map(|it| syntax::parse(&text, it.clone(), is_page, &mut survey));
        let blocks: Vec<Block> = (blocks.collect::<Result<_, _>>()).map_err(|_| {
            too_much(format!(
                "is nested more than {MAX_SCRIPT_NESTING} deep, or is no shell syntax"
            ))
        })?;

        let follow = |choices: &[Bindings], folder: &Path| {
            let mut walk = Walk::default();
            (walk.text, walk.script) = (&text, Some(path).filter(|_| !is_page));
            for given in choices {
                walk.given = given;
                walk.follow(&blocks, folder);
            }
            let most = grouped(MAX_SCRIPT_COMMANDS as u64);
            let excess = format!("runs atc more than {most} times, or takes too long to follow");
            if walk.is_spent() { Err(too_much(excess)) } else { Ok((walk.calls, walk.used)) }
        };
        let own_folder = path.parent().unwrap_or(path);
        let choices = given::choices(&reading.given, |whole| Ok(follow(&[whole], own_folder)?.0))?;
        let calls;
        (calls, self.used) = follow(&choices, own_folder)?;
        self.runs = self.runs_of(calls, reading, is_page);
        // A script in `scripts/` is often meant to be run from the top of its project.
        if let Some(top) = reading.within.as_ref().filter(|_| !has_a_model(&self.runs)) {
            let others = self.runs_of(follow(&choices, top)?.0, reading, is_page);
            if has_a_model(&others) {
                self.runs = others;
            }
        }
        let lines = parts.into_iter().flat_map(|part| lines_that_start_atc(&text, part));
        self.account_for(survey, lines);
        Ok(())
    }

    fn runs_of(&self, calls: Vec<(Call, Bindings)>, reading: &Reading, is_page: bool) -> Vec<Run> {
        // `atc` with no flag is a way to see that it is installed, or a line of prose in a page.
        let is_meant = |call: &Call| match is_page {
            true => call.words.first().is_some_and(|it| it.spelling().starts_with(['-', '$'])),
            false => !call.words.is_empty(),
        };
        let calls = calls.into_iter().filter(|(call, _)| is_meant(call));
        let run = |(Call { program, words, folder }, bindings)| {
            let words = Vec::from_iter(words.iter().map(value::Value::to_word));
            let origin = Origin::Script {
                folder: folder.filter(|_| reading.within.is_some()),
                within: reading.within.clone().unwrap_or_default(),
            };
            let command =
                Command::read(self.text.clone(), program, &words, origin, reading.release);
            Run { command: Arc::new(command), program, bindings }
        };
        calls.map(run).collect()
    }

    /// Reports the faults of syntax, and notes each `atc` that has not become a run.
    fn account_for(&mut self, mut survey: Survey, lines: impl Iterator<Item = Span>) {
        const UNREACHED: Gap = Gap::new("not judged:", "command", "the script never gets there");
        const UNREAD: Gap = Gap::new(
            "not read:",
            "command",
            "in a here-document, or in syntax that is not understood",
        );
        const NONE: Gap = Gap::new("no atc command in", "file", "only the file itself is read");
        let Self { text, report: Report { diagnostics, notes, .. }, runs, .. } = self;
        let faults = survey.faults.into_iter().take(MAX_FAULTS);
        diagnostics.extend(faults.map(|(span, fault)| text.point(fault, span, "")));

        let address = |span| (format!("{}:{}", text.name, text.line(span)), 1);
        let reached: HashSet<_> = runs.iter().map(|run| text.line(run.program)).collect();
        let has_flags = |span: &Span| {
            text.content()[span.end as usize..]
                .trim_start_matches([' ', '\\', '\n'])
                .starts_with('-')
        };
        let commands = survey.commands.into_iter().filter(has_flags);
        notes.count(
            UNREACHED,
            commands.filter(|&it| !reached.contains(&text.line(it))).map(address),
        );
        survey.read.sort();
        let is_read = |line: &Span| {
            let after = survey.read.partition_point(|read| read.start <= line.start);
            survey.read[..after].last().is_some_and(|read| line.start < read.end)
        };
        notes.count(UNREAD, lines.filter(|line| !is_read(line)).map(address));
        if runs.is_empty() && notes.is_empty() {
            notes.count(NONE, [(&*text.name, 1)]);
        }
    }
}

fn has_a_model(runs: &[Run]) -> bool {
    runs.iter().any(|run| run.command.file("model").or(run.command.file("singleop")).is_some())
}

fn lines_that_start_atc(text: &str, part: std::ops::Range<usize>) -> impl Iterator<Item = Span> {
    let lines = text[part].lines().map(str::trim_start);
    let lines = lines.filter(|line| line.starts_with("atc -") || line.starts_with("atc \\"));
    lines.filter_map(|line| crate::text::offset_in(text, line)).map(|at| Span::new(at, at + 3))
}

fn too_much(excess: String) -> Box<Diagnostic> {
    LIMIT_EXCEEDED.raise(format!("the script {excess}")).into()
}
