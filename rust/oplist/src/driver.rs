//! Reading many files, and the pieces of each, on many threads, with the result of reading on one.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use opwright_registry::Registry;
use opwright_report::{Content, Diagnostic, Gap, Notes, Report, locate};

use crate::file_name::FileNames;
use crate::reader::{Item, PIECE_BYTES, Piece, Reader, Start};
use crate::thorough::Kind;
use crate::{document, parallel};

const BROKEN_OFF: Gap =
    Gap::new("not read: the rest of", "file", "an error comes first").behind_errors();

#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    pub content: Content<'a>,
}

/// How to go about the work.
pub struct Run<'a> {
    pub threads: NonZeroUsize,
    /// Asked often, on the calling thread only.
    pub should_stop: Box<dyn FnMut() -> bool + 'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interrupted;

impl Run<'_> {
    pub fn on_one_thread() -> Self {
        Self { threads: NonZeroUsize::MIN, should_stop: Box::new(|| false) }
    }

    pub(crate) fn poll(&mut self) -> Result<(), Interrupted> {
        if (self.should_stop)() { Err(Interrupted) } else { Ok(()) }
    }
}

/// What is done with entries, beyond reading them.
pub(crate) trait Pass: Send + Sync + Sized {
    /// One that has seen nothing, to be given one piece on any thread.
    fn fork(&self) -> Self;

    fn visit(&mut self, item: &Item, found: &mut Vec<Diagnostic>);

    /// Takes over from a fork whose piece proved right, on the calling thread and in input order.
    fn absorb(
        &mut self,
        fork: Self,
        found: &mut Vec<Diagnostic>,
        run: &mut Run,
    ) -> Result<(), Interrupted>;

    /// The notes on what was absorbed since the last call, which is all of one input.
    fn end_input(&mut self) -> Notes {
        Notes::default()
    }
}

/// The entries of one input that start in a range of bytes.
#[derive(Clone, Copy)]
struct Task {
    input: usize,
    start: Start,
    /// `u64::MAX` for the last task of its input, which so reads to the end even if that has moved.
    limit: u64,
}

struct Outcome<P> {
    piece: Piece,
    op_count: u64,
    names: FileNames,
    pass: P,
}

/// The pieces of one input so far.
struct Progress {
    next: Option<Start>,
    entry_count: u64,
    names: FileNames,
    /// By piece: one list would be copied each time that it grows.
    found: Vec<Vec<Diagnostic>>,
    report: Report,
    failure: Option<io::Error>,
    is_broken_off: bool,
}

/// Gives a report for each input that can be read.
pub(crate) fn drive<P: Pass>(
    inputs: &[Input],
    registry: &Registry,
    pass: &mut P,
    mut run: Run,
) -> Result<Vec<io::Result<Report>>, Interrupted> {
    let tasks: Vec<Task> = inputs.iter().enumerate().flat_map(tasks_of).collect();
    let blank = pass.fork();
    let read = |reader: &mut Reader, Task { input, start, limit }| {
        let (mut pass, mut names, mut op_count) = (blank.fork(), FileNames::default(), 0);
        let piece = reader.read(inputs[input].content, start, limit, |item, found| {
            if item.kind != Kind::Flag {
                op_count += 1;
                names.note(item.entry);
            }
            pass.visit(item, found);
        })?;
        Ok::<_, io::Error>(Outcome { piece, op_count, names, pass })
    };

    let mut reports = Vec::with_capacity(inputs.len());
    let mut progress = Progress::new();
    let threads = run.threads.get();
    // After a fatal fault, no thread need read the rest of that input.
    let first_open_input = AtomicUsize::new(0);
    let take = |reader: &mut Reader, number: usize, outcome: Option<io::Result<Outcome<P>>>| {
        let task = tasks[number];
        let is_confirmed = |outcome: &Outcome<P>| match progress.next {
            Some(Start::Entry(offset)) => outcome.piece.start == Some(offset),
            next => next == Some(task.start),
        };
        if let Some(outcome) = outcome
            && outcome.as_ref().map_or(true, is_confirmed)
        {
            progress.add(outcome, pass, &mut run)?;
        }
        // What a wrong guess missed, or a cautious one left, is read here.
        if let Some(start @ Start::Entry(offset)) = progress.next
            && offset < task.limit
        {
            progress.add(read(reader, Task { start, ..task }), pass, &mut run)?;
        }
        if progress.next.is_none() {
            first_open_input.store(task.input + 1, Relaxed);
        }
        if task.limit == u64::MAX {
            let progress = std::mem::replace(&mut progress, Progress::new());
            reports.push(progress.finish(
                inputs[task.input],
                pass.end_input(),
                reader,
                &mut run,
            )?);
        }
        run.poll()
    };
    let work = |reader: &mut Reader, number: usize| {
        let task = tasks[number];
        (task.input >= first_open_input.load(Relaxed)).then(|| read(reader, task))
    };
    parallel::in_order(tasks.len(), threads, || Reader::new(registry), work, take)?;
    Ok(reports)
}

fn tasks_of((input, Input { content, .. }): (usize, &Input)) -> impl Iterator<Item = Task> + use<> {
    // If the size cannot be had, the one task finds out why.
    let count = content.size().unwrap_or(0).div_ceil(PIECE_BYTES).max(1);
    (0..count).map(move |number| Task {
        input,
        start: if number == 0 { Start::Document } else { Start::Guess(number * PIECE_BYTES) },
        limit: if number + 1 == count { u64::MAX } else { (number + 1) * PIECE_BYTES },
    })
}

impl Progress {
    fn new() -> Self {
        Self {
            next: Some(Start::Document),
            entry_count: 0,
            names: FileNames::default(),
            found: Vec::new(),
            report: Report { file_count: 1, ..Report::default() },
            failure: None,
            is_broken_off: false,
        }
    }

    fn add<P: Pass>(
        &mut self,
        outcome: io::Result<Outcome<P>>,
        pass: &mut P,
        run: &mut Run,
    ) -> Result<(), Interrupted> {
        let Outcome { mut piece, op_count, names, pass: fork } = match outcome {
            Ok(outcome) => outcome,
            Err(failure) => {
                (self.next, self.failure) = (None, Some(failure));
                return Ok(());
            }
        };
        pass.absorb(fork, &mut piece.found, run)?;
        self.found.extend(Some(piece.found_after(self.entry_count)).filter(|it| !it.is_empty()));
        self.report.op_count += op_count;
        self.entry_count += piece.entry_count;
        self.names.append(names);
        self.is_broken_off = piece.is_broken_off;
        self.next = piece.next.map(Start::Entry);
        Ok(())
    }

    fn finish(
        self,
        input: Input,
        notes: Notes,
        reader: &mut Reader,
        run: &mut Run,
    ) -> Result<io::Result<Report>, Interrupted> {
        let Self { names, found: pieces, mut report, failure, is_broken_off, .. } = self;
        if let Some(failure) = failure {
            return Ok(Err(failure));
        }
        let found = &mut report.diagnostics;
        found.reserve_exact(pieces.iter().map(Vec::len).sum());
        pieces.into_iter().for_each(|mut piece| found.append(&mut piece));
        let mut outcome = Ok(());
        if document::hush_other_dialect(found) {
            report.op_count = 0;
            report.notes.count(BROKEN_OFF, [(input.name, 1)]);
        } else {
            report.notes = notes;
            report.notes.count(BROKEN_OFF, [(input.name, u64::from(is_broken_off))]);
            outcome = names.check(input.content, reader, found, run)?;
        }
        let start = |found: &Diagnostic| found.labels.first().map(|label| label.span.start);
        if !found.is_sorted_by_key(start) {
            found.sort_by_cached_key(start);
        }
        Ok(outcome.and_then(|()| locate(found, input.name, &input.content)).map(|()| report))
    }
}
