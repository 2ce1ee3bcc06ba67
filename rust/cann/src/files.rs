//! Reading files, and folders in a fixed order, with errors that name the path.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::{Entry, Links, Next, walk};

/// Every file under `folder` with this extension, in order of path. A folder that is absent holds
/// none. Links are followed, as toolkits are full of them.
pub(crate) fn files_under(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let outcome = walk(folder, Links::Follow, |path, entry| {
        match entry {
            Entry::File if path.extension().is_some_and(|found| found == extension) => {
                files.push(path.to_owned());
            }
            Entry::Unreadable(cause) if path.is_dir() => {
                return ControlFlow::Break(naming(path)(cause));
            }
            _ => {}
        }
        ControlFlow::Continue(Next::Enter)
    });
    outcome.break_value().map_or(Ok(files), Err)
}

/// What a folder holds, in order of name and without hidden entries.
pub(crate) fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(naming(folder))? {
        let entry = entry.map_err(naming(folder))?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// The value of the first `key=value` line of a file, if there is such a file and such a line.
pub(crate) fn setting(file: &Path, key: &str) -> io::Result<Option<String>> {
    if !file.is_file() {
        return Ok(None);
    }
    let text = fs::read_to_string(file).map_err(naming(file))?;
    let lines = text.trim_start_matches('\u{FEFF}').split(['\r', '\n']);
    let mut pairs = lines.filter_map(|line| line.split_once('='));
    Ok(pairs.find(|(found, _)| found.trim() == key).map(|(_, value)| value.trim().to_owned()))
}

pub(crate) fn read_at_most(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit as u64 {
            let cause = format!("it is larger than the limit of {} MiB", limit >> 20);
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(limit as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(naming(path))
}

pub(crate) fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}
