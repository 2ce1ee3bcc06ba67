//! Handing each file to its reader, and making one report of theirs.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use opwright_air::{LoadError, Loaded, Weights};
use opwright_atc::aipp::Context;
use opwright_check::Checker;
use opwright_oplist::{Input, Interrupted, Run};
use opwright_report::{Content, Gap, Notes, Report};

use crate::{File, Kind};

#[derive(Default)]
pub struct Checked {
    pub report: Report,
    /// A file that cannot be read does not stop the others.
    pub failures: Vec<(PathBuf, Failure)>,
}

#[derive(Debug)]
pub enum Failure {
    Io(io::Error),
    /// What the file is instead, and what to do with it.
    Foreign(&'static str),
}

/// Checks op lists, graphs and AIPP configs. Models, op YAML and streams have their readers in Python.
pub fn check(files: &[File], checker: &mut Checker, run: &mut Run) -> Result<Checked, Interrupted> {
    // Op lists in a row share the threads.
    let is_op_list =
        |file: &File| matches!(file.kind, Kind::OpList | Kind::ShapelessOpList | Kind::Unreadable);
    let named = files.iter().filter(|file| file.kind == Kind::Aipp);
    let named = HashSet::from_iter(named.map(|file| &file.path));
    let read = Vec::from_iter(files.iter().filter(|file| match file.kind {
        Kind::PassedOver(_) => false,
        Kind::FoundAipp => !named.contains(&file.path),
        _ => true,
    }));
    let mut checked = Checked { report: notes_on(files).into(), failures: Vec::new() };
    for group in read.chunk_by(|one, next| is_op_list(one) && is_op_list(next)) {
        let outcomes = match group {
            [file] if !is_op_list(file) => vec![check_one(file, checker)],
            _ => check_op_lists(group, checker, run)?,
        };
        for (file, outcome) in group.iter().zip(outcomes) {
            match outcome {
                Ok(report) => checked.report.append(report),
                Err(failure) => checked.failures.push((file.path.clone(), failure)),
            }
        }
        if (run.should_stop)() {
            return Err(Interrupted);
        }
    }
    Ok(checked)
}

/// What was passed over, and what may have been taken for the wrong kind.
pub fn notes_on(files: &[File]) -> Notes {
    const PASSED_OVER: Gap = Gap::new("passed over:", "file", "");
    const SHAPELESS: Gap = Gap::new(
        "read as an op list:",
        "file",
        "no tensor has a shape; in a file for msopgen, write each `type` as a list",
    );
    let mut notes = Notes::default();
    for File { path, kind } in files {
        let gap = match *kind {
            Kind::PassedOver(reason) => PASSED_OVER.because(reason),
            Kind::ShapelessOpList => SHAPELESS,
            _ => continue,
        };
        notes.count(gap, [(path.to_string_lossy(), 1)]);
    }
    notes
}

fn check_op_lists(
    files: &[&File],
    checker: &mut Checker,
    run: &mut Run,
) -> Result<Vec<Result<Report, Failure>>, Interrupted> {
    let names = Vec::from_iter(files.iter().map(|file| file.path.to_string_lossy()));
    let inputs = files.iter().zip(&names);
    let inputs = inputs.map(|(file, name)| Input { name, content: Content::File(&file.path) });
    let run = Run { threads: run.threads, should_stop: Box::new(&mut run.should_stop) };
    let reports = opwright_oplist::check(&Vec::from_iter(inputs), checker, run)?;
    Ok(reports.into_iter().map(|report| report.map_err(Failure::Io)).collect())
}

fn check_one(File { path, kind }: &File, checker: &mut Checker) -> Result<Report, Failure> {
    let report = match *kind {
        Kind::Graph => check_graph(path, checker),
        Kind::Aipp | Kind::FoundAipp => {
            let context = Context { omits_feed: *kind == Kind::FoundAipp, ..Context::default() };
            crate::aipp::check_file(path, context, checker)
        }
        Kind::Foreign(advice) => return Err(Failure::Foreign(advice)),
        _ => return Err(Failure::Foreign("expected an op list or a graph")),
    };
    report.map(|report| Report { file_count: 1, ..report }).map_err(Failure::Io)
}

/// Damage is reported like any other error.
fn check_graph(path: &Path, checker: &mut Checker) -> io::Result<Report> {
    match opwright_air::load(path, Weights::Find) {
        Ok(loaded) => Ok(check_loaded(loaded, path, checker)),
        Err(LoadError::Damaged(fault)) => Ok(vec![*fault].into()),
        Err(LoadError::Io(cause)) => Err(cause),
    }
}

pub(crate) fn check_loaded(loaded: Loaded, path: &Path, checker: &mut Checker) -> Report {
    let Loaded { graph, mut warnings, places, .. } = loaded;
    let mut report = opwright_graph::check(&graph, checker);
    places.locate(&mut report.diagnostics);
    warnings.append(&mut report.diagnostics);
    let notes = report.notes.in_file(&path.to_string_lossy());
    Report { diagnostics: warnings, notes, ..report }
}
