//! The folder search: which files a path stands for.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use opwright_cann::{Entry, Links, Next, Package, Toolkit, walk};
use opwright_oplist::{Interrupted, Run, in_order};

use crate::file::extension;
use crate::ignored::Ignored;
use crate::{File, Kind, advice_on_file, identify, op_yaml};

/// Folders that hold other people's code.
const NOT_SEARCHED: [&str; 3] = ["__pycache__", "node_modules", "site-packages"];

/// Entries that the walk gathers before the threads look into them, and those in one task.
const BATCH: usize = 8192;
const TASK: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    Check,
    /// Like `Check`, but a named file counts only if a search would take it.
    CheckRelated,
    /// The path is said to be an op list.
    CheckOpList,
    /// Loading prototypes and lowerings into a registry.
    Load,
}

/// The file at `path`, or those of ours in the folder, in order of path.
pub fn find(path: &Path, purpose: Purpose, run: &mut Run) -> Result<Vec<File>, Interrupted> {
    let mut search = Search { top: path, purpose, found: Vec::new() };
    let is_folder = path.is_dir();
    let may_be_in_a_tree = matches!(purpose, Purpose::Check | Purpose::CheckRelated)
        && (is_folder || path.extension().is_some_and(|found| found == "yaml") && path.exists());
    if let Some(tree) = may_be_in_a_tree.then(|| op_yaml::tree_around(path)).flatten() {
        // Op YAML refers across its files, so a part of a tree stands for the whole.
        for part in op_yaml::PARTS.map(|part| tree.join(part)).iter().filter(|part| part.is_dir()) {
            search.folder(part, run)?;
        }
        search.found.retain(|file| matches!(file.kind, Kind::PassedOver(_)));
        search.found.push(File { path: tree, kind: Kind::OpYaml });
    } else if is_folder && purpose != Purpose::CheckOpList {
        search.folder(path, run)?;
    } else if let Some(kind) = named(path, purpose).unwrap_or(Some(Kind::Unreadable)) {
        search.found.push(File { path: path.into(), kind });
    }
    Ok(search.found)
}

/// What `path` is by itself, with no search.
pub fn file_at(path: &Path) -> File {
    let kind = named(path, Purpose::Check).ok().flatten().unwrap_or(Kind::Unreadable);
    File { path: path.into(), kind }
}

fn named(path: &Path, purpose: Purpose) -> io::Result<Option<Kind>> {
    let is_stream = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    Ok(Some(match purpose {
        Purpose::Load => identify::named_to_load(path)?,
        _ if is_stream => Kind::Stream,
        Purpose::Check => identify::named_to_check(path)?,
        Purpose::CheckRelated => return identify::found_to_check(path),
        Purpose::CheckOpList => advice_on_file(path).map_or(Kind::OpList, Kind::Foreign),
    }))
}

struct Search<'a> {
    top: &'a Path,
    purpose: Purpose,
    found: Vec<File>,
}

impl Search<'_> {
    fn folder(&mut self, folder: &Path, run: &mut Run) -> Result<(), Interrupted> {
        // Vendors install their packages through links. A check stays in the folder it was given.
        let links = if self.purpose == Purpose::Load { Links::Follow } else { Links::Report };
        let (mut ignored, mut batch) = (Ignored::below(folder), Vec::new());
        let outcome = walk(folder, links, |path, entry| {
            if path != folder && NOT_SEARCHED.iter().any(|name| path.ends_with(name)) {
                return ControlFlow::Continue(Next::Skip);
            }
            // An ignored folder is entered too, so that the notes can name what it holds.
            let is_entered = matches!(entry, Entry::Folder)
                && !(self.purpose == Purpose::Load && is_installed(path).unwrap_or(false));
            batch.push((path.to_owned(), entry));
            let is_full = batch.len() == BATCH;
            if (run.should_stop)()
                || is_full && self.identify(&mut batch, &mut ignored, run).is_err()
            {
                return ControlFlow::Break(Interrupted);
            }
            ControlFlow::Continue(if is_entered { Next::Enter } else { Next::Skip })
        });
        outcome.break_value().map_or_else(|| self.identify(&mut batch, &mut ignored, run), Err)
    }

    /// Opening the files costs far more than listing them, so that is done on all cores.
    fn identify(
        &mut self,
        batch: &mut Vec<(PathBuf, Entry)>,
        ignored: &mut Ignored,
        run: &mut Run,
    ) -> Result<(), Interrupted> {
        let (tasks, mut kinds) = (Vec::from_iter(batch.chunks(TASK)), Vec::new());
        let kind_of = |(path, entry): &(PathBuf, Entry)| {
            self.kind_of(path, entry).unwrap_or(Some(Kind::Unreadable))
        };
        let look = |(): &mut (), task: usize| Vec::from_iter(tasks[task].iter().map(kind_of));
        in_order(
            tasks.len(),
            run.threads.get(),
            || (),
            look,
            |(), _, found| {
                kinds.extend(found);
                if (run.should_stop)() { Err(Interrupted) } else { Ok(()) }
            },
        )?;
        for ((path, entry), kind) in batch.drain(..).zip(kinds) {
            let is_folder = matches!(entry, Entry::Folder);
            let is_ignored = kind.is_some() && ignored.contains(&path, is_folder);
            self.add(
                &path,
                kind.and_then(|it| if is_ignored { as_ignored(&path, it) } else { kind }),
            );
            if is_folder {
                ignored.enter(&path);
            }
        }
        Ok(())
    }

    fn kind_of(&self, path: &Path, entry: &Entry) -> io::Result<Option<Kind>> {
        let is_loading = self.purpose == Purpose::Load;
        Ok(match entry {
            Entry::File if is_loading => identify::found_to_load(path)?,
            Entry::File => identify::found_to_check(path)?,
            Entry::Folder if is_loading => is_installed(path)?.then_some(Kind::Installed),
            Entry::Folder => op_yaml::is_tree(path).then_some(Kind::OpYaml),
            Entry::LinkToFolder => (!path.canonicalize()?.starts_with(self.top.canonicalize()?))
                .then_some(Kind::PassedOver("a link to a folder elsewhere: name it to search it")),
            Entry::DanglingLink => {
                has_our_name(path, is_loading).then_some(Kind::PassedOver("a dangling link"))
            }
            Entry::Unreadable(_) => Some(Kind::Unreadable),
        })
    }

    fn add(&mut self, path: &Path, kind: Option<Kind>) {
        let plain = path.strip_prefix(".").ok().filter(|plain| !plain.as_os_str().is_empty());
        self.found.extend(kind.map(|kind| File { path: plain.unwrap_or(path).into(), kind }));
    }
}

fn is_installed(folder: &Path) -> io::Result<bool> {
    Ok(Toolkit::find(folder)?.is_some() || Package::find(folder).is_some())
}

/// Only what would have been read is worth a note.
fn as_ignored(path: &Path, kind: Kind) -> Option<Kind> {
    let is_missed = match kind {
        Kind::PassedOver(_) => false,
        Kind::Python => identify::mentions_a_decorator(path),
        _ => true,
    };
    is_missed.then_some(Kind::PassedOver("matched by .gitignore: name it to have it read"))
}

/// A link with no extension may have led to a folder.
fn has_our_name(path: &Path, is_loading: bool) -> bool {
    match extension(path).as_str() {
        "" | "json" | "h" | "hpp" | "cpp" | "cc" | "ini" => true,
        "py" | "snapshot" => is_loading,
        "onnx" | "mindir" | "yaml" | "yml" | "sh" => !is_loading,
        _ => !is_loading && opwright_air::is_graph_file(path).unwrap_or(false),
    }
}
