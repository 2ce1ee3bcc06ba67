//! One set of ops: a vendor's, or the toolkit's own.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use opwright_registry::Tier;
use opwright_target::TableFile;

use crate::files::{files_under, naming};
use crate::limits::MAX_FILE_BYTES;
use crate::{Document, Medium, Reading, read_header};

/// Any of its folders may be absent.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Package {
    /// A vendor's name, or `built-in`.
    pub name: String,
    /// [`Tier::Vendor`] or [`Tier::Toolkit`].
    pub tier: Tier,
    /// The kernel tables lie below it, as in `ai_core/tbe/config/<family>/`.
    pub op_impl: PathBuf,
    header_folders: Vec<PathBuf>,
}

impl Package {
    /// The vendor package in `folder`, if that is what it holds.
    pub fn find(folder: &Path) -> Option<Self> {
        let installed = ["op_proto/inc", "op_proto/lib", "op_graph/inc", "op_impl"];
        installed
            .iter()
            .any(|part| folder.join(part).is_dir())
            .then(|| Self::new(folder, Tier::Vendor))
    }

    pub(crate) fn new(folder: &Path, tier: Tier) -> Self {
        Self {
            name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            tier,
            op_impl: folder.join("op_impl"),
            header_folders: vec![folder.join("op_graph"), folder.join("op_proto")],
        }
    }

    /// In the old layout, a package is a folder of its name in each part of `opp`.
    pub(crate) fn spread_over(opp: &Path, name: &str, tier: Tier) -> Self {
        Self {
            name: name.into(),
            tier,
            op_impl: opp.join("op_impl").join(name),
            header_folders: vec![opp.join("op_proto").join(name)],
        }
    }

    /// The prototypes in its headers. A vendor's faults include those of its kernel tables.
    pub fn read(&self) -> io::Result<Reading> {
        let mut bytes = Vec::new();
        let readings = self.headers()?.into_iter().map(|path| {
            bytes.clear();
            // One byte too many lets the reader see that a file is past the limit.
            File::open(&path)
                .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
                .map_err(naming(&path))?;
            Ok(read_header(&bytes, &path.to_string_lossy(), self.tier))
        });
        let mut reading = Reading::join(readings.collect::<io::Result<Vec<_>>>()?);
        if self.tier == Tier::Vendor {
            // A table that cannot be read is reported by the target that needs it.
            for TableFile { resource, .. } in self.inventory()?.tables {
                let read = |bytes| Document::read(bytes, resource.name.as_ref(), Medium::OpInfo);
                reading
                    .diagnostics
                    .extend(resource.read().into_iter().flat_map(|it| read(it).diagnostics));
            }
        }
        Ok(reading)
    }

    /// The headers, in the order in which to read them: of two definitions the first counts, so the
    /// collection of legacy ops comes last.
    pub fn headers(&self) -> io::Result<Vec<PathBuf>> {
        let mut headers = Vec::new();
        for folder in &self.header_folders {
            headers.extend(files_under(folder, "h")?);
        }
        headers.sort_by_key(|header| header.ends_with("ops_proto_legacy.h"));
        Ok(headers)
    }
}
