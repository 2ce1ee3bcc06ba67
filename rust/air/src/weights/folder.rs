//! Finding weight files, and only within a model's folder.

use std::path::{Component, Path, PathBuf};

use bytes::Bytes;
use foldhash::HashMap;
use opwright_graph::{Node, Stage};
use opwright_report::{counted, quoted};

use super::{FILE_PATH, LENGTH, LOCATION, OFFSET, path_attr};
use crate::file::read_file;

/// The folder of a model. Paths come from the model, so nothing outside it is opened.
pub(super) struct Folder<'a> {
    path: &'a Path,
    /// Many nodes may share one file, which is read once.
    files: HashMap<PathBuf, Bytes>,
}

/// A part of a file.
pub(super) struct Extent {
    pub path: PathBuf,
    offset: usize,
    pub length: usize,
}

impl<'a> Folder<'a> {
    pub fn of(model: &'a Path) -> Self {
        let path = model.parent().filter(|parent| !parent.as_os_str().is_empty());
        Self { path: path.unwrap_or(Path::new(".")), files: HashMap::default() }
    }

    /// A `length` of 0 means the rest of the file.
    pub fn find(&self, name: &str, offset: i64, length: i64) -> Result<Extent, String> {
        let fault =
            |cause: &dyn std::fmt::Display| format!("its weight file {} {cause}", quoted(name));
        let outside = || fault(&"lies outside the model's folder");
        let unreadable = |error| fault(&format_args!("cannot be read: {error}"));
        let root = self.path.canonicalize().map_err(unreadable)?;
        let path = root.join(name);
        // Refused by its spelling first, so that a model cannot learn which files exist.
        let climbs = Path::new(name).components().any(|part| part == Component::ParentDir);
        let given = std::path::absolute(self.path).map_err(unreadable)?;
        if climbs || !(path.starts_with(&root) || path.starts_with(given)) {
            return Err(outside());
        }
        let path = path.canonicalize().map_err(unreadable)?;
        if !path.starts_with(&root) {
            return Err(outside());
        }
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(fault(&"is no regular file"));
        }
        let size = metadata.len();
        let extent = usize::try_from(offset).ok().zip(usize::try_from(length).ok());
        match extent.filter(|&(offset, length)| offset as u64 + length as u64 <= size) {
            Some((offset, 0)) => Ok(Extent { path, offset, length: size as usize - offset }),
            Some((offset, length)) => Ok(Extent { path, offset, length }),
            None => {
                let size = counted(size, "byte");
                Err(fault(&format_args!(
                    "has {size}, but {length} are expected at offset {offset}"
                )))
            }
        }
    }

    pub fn read(&mut self, Extent { path, offset, length }: Extent) -> Result<Bytes, String> {
        let fault =
            |cause: &dyn std::fmt::Display| format!("{} cannot be read: {cause}", path.display());
        if !self.files.contains_key(&path) {
            self.files.insert(path.clone(), read_file(&path).map_err(|error| fault(&error))?);
        }
        let file = &self.files[&path];
        let part = file.get(offset..offset + length).ok_or_else(|| fault(&"it has shrunk"))?;
        Ok(file.slice_ref(part))
    }

    /// `None` for a FileConstant whose file is named only at run time.
    pub fn find_file_constant(&self, node: &Node, stage: Stage) -> Option<Result<Extent, String>> {
        let number = |name| node.int_attr(name).unwrap_or(0);
        Some(match (path_attr(node, LOCATION), stage) {
            // atc puts them in a folder beside the .om file.
            (Some(name), Stage::Compiled) if !name.contains('/') => {
                self.find(&format!("weight/{name}"), number(OFFSET), number(LENGTH))
            }
            (Some(name), _) => self.find(name, number(OFFSET), number(LENGTH)),
            (None, _) => self.find(path_attr(node, FILE_PATH)?, 0, 0),
        })
    }
}
