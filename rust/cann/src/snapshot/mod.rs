//! One file that stands in for a toolkit.
//!
//! | Bytes | Content |
//! | --- | --- |
//! | 12 | A signature that a text-mode transfer would break |
//! | 4 | The format's version, little-endian |
//! | 4 | The CRC-32 of the rest |
//! | the rest | The manifest in postcard, then the pieces that it points to, each deflated |
//!
//! Kernel tables and SoC files are kept byte for byte, so they go through the readers that a
//! toolkit's own do, and only those of the chips at hand are ever inflated.

mod read;
mod write;

use std::io;
use std::path::Path;

use opwright_registry::{Definition, Origin, Prototype};
pub(crate) use read::Snapshot;
use serde::{Deserialize, Serialize};
pub(crate) use write::write;

const SIGNATURE: &[u8] = b"\x89OPWSNAP\r\n\x1a\n";
/// The part of the signature that survives a change of line ends.
const MARK: usize = 8;
/// Goes up with every change to [`Manifest`] or to the serial form of an [`OpRecord`].
const VERSION: u32 = 2;
/// Version 2 only adds the attr whose default is unknown.
const OLDEST_VERSION: u32 = 1;

/// Bytes in a snapshot. That of a whole toolkit takes about one megabyte.
const MAX_SNAPSHOT_BYTES: usize = 256 << 20;

#[derive(Serialize, Deserialize)]
struct Manifest {
    release: Option<String>,
    /// A list of [`OpRecord`]s.
    definitions: Piece,
    soc_files: Vec<(String, Piece)>,
    tables: Vec<TableRecord>,
}

/// All that a header says of an op.
#[derive(Serialize, Deserialize)]
struct OpRecord {
    prototype: Prototype,
    origin: Origin,
    /// Always `None`. Stored snapshots have a byte for it.
    reserved: Option<()>,
}

#[derive(Serialize, Deserialize)]
struct TableRecord {
    engine: String,
    family: Option<String>,
    vendor: Option<String>,
    piece: Piece,
}

#[derive(Clone, Serialize, Deserialize)]
struct Piece {
    name: String,
    /// Its place among the bytes that follow the manifest.
    start: usize,
    end: usize,
}

/// Whether a file that starts with these bytes is a snapshot, whole or damaged.
pub fn is_snapshot(head: &[u8]) -> bool {
    head.starts_with(&SIGNATURE[..MARK])
}

pub fn read_definitions(path: &Path) -> io::Result<Vec<Definition>> {
    Snapshot::read(path)?.definitions()
}
