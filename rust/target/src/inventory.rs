//! The SoC files and kernel tables that are on hand, wherever they are kept.

use std::io;
use std::sync::{Arc, OnceLock};

use opwright_ir::limits::MAX_JSON_VALUE_BYTES;
use opwright_report::{LFS_POINTER, is_lfs_pointer};

use crate::table::Table;
use crate::{Engine, Soc, chips, soc_file};

/// Bytes in one kernel table or SoC file.
pub const MAX_FILE_BYTES: usize = MAX_JSON_VALUE_BYTES;

/// Nothing is read until a target needs it. In both lists, an earlier file outranks a later one.
#[derive(Default)]
pub struct Inventory {
    /// The CANN release, such as `8.1.RC1`.
    pub version: Option<String>,
    /// Each with the name of its chip.
    pub soc_files: Vec<(String, Resource)>,
    pub tables: Vec<TableFile>,
}

/// A file on disk or in a snapshot.
pub struct Resource {
    /// What errors call it.
    pub name: String,
    read: Box<dyn Fn() -> io::Result<Vec<u8>> + Send + Sync>,
}

pub struct TableFile {
    pub engine: Engine,
    /// In lower case. `None` for a table that serves every chip.
    pub family: Option<String>,
    /// `None` for one of the toolkit's own.
    pub vendor: Option<String>,
    pub resource: Resource,
    loaded: OnceLock<Arc<Table>>,
}

impl Inventory {
    /// Adds the files of `other`, which rank below those that are here.
    pub fn append(&mut self, mut other: Self) {
        self.version = self.version.take().or(other.version);
        self.soc_files.append(&mut other.soc_files);
        self.tables.append(&mut other.tables);
    }

    /// The built-in chips, then those that only a SoC file describes.
    pub fn soc_names(&self) -> Vec<&str> {
        let mut added: Vec<_> = self.soc_files.iter().map(|(name, _)| name.as_str()).collect();
        added.retain(|&name| chips::names().all(|known| known != name));
        added.sort_unstable();
        added.dedup();
        chips::names().map(|name| name as &str).chain(added).collect()
    }

    /// Reads every file, for the first fault in any.
    pub fn validate(&self) -> io::Result<()> {
        self.soc_files.iter().try_for_each(|(name, _)| self.soc(name).map(drop))?;
        self.tables.iter().try_for_each(|file| Table::read(file).map(drop))
    }

    pub fn soc(&self, name: &str) -> io::Result<Option<Soc>> {
        let built_in = chips::find(name);
        let Some((_, file)) = self.soc_files.iter().find(|(known, _)| known == name) else {
            return Ok(built_in);
        };
        let mut soc = built_in.unwrap_or_else(|| Soc { name: name.into(), ..Soc::default() });
        let text = String::from_utf8(file.read()?).map_err(|_| file.fault("", "not UTF-8 text"))?;
        soc_file::apply(&text, &mut soc)
            .map_err(|(line, cause)| file.fault(&format!(":{line}"), &cause))?;
        Ok(Some(soc))
    }
}

impl Resource {
    pub fn new(
        name: String,
        read: impl Fn() -> io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { name, read: Box::new(read) }
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let bytes = (self.read)()?;
        if is_lfs_pointer(&bytes) { Err(self.fault("", LFS_POINTER)) } else { Ok(bytes) }
    }

    pub(crate) fn fault(&self, position: &str, cause: &str) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("{}{position}: {cause}", self.name))
    }
}

impl TableFile {
    pub fn new(
        engine: Engine,
        family: Option<String>,
        vendor: Option<String>,
        resource: Resource,
    ) -> Self {
        Self { engine, family, vendor, resource, loaded: OnceLock::new() }
    }

    /// Targets that share a table share one reading of it.
    pub(crate) fn load(&self) -> io::Result<Arc<Table>> {
        if let Some(table) = self.loaded.get() {
            return Ok(table.clone());
        }
        let table = Table::read(self)?;
        Ok(self.loaded.get_or_init(|| Arc::new(table)).clone())
    }
}
