//! Writing a snapshot. The same toolkit gives the same bytes, wherever it is installed.

use std::io;
use std::path::Path;

use miniz_oxide::deflate::compress_to_vec;
use opwright_registry::{Definition, Origin, Registry};
use opwright_target::{Inventory, Resource};

use super::{Manifest, OpRecord, Piece, SIGNATURE, TableRecord, VERSION};

const COMPRESSION_LEVEL: u8 = 7;

/// Refuses an inventory with a file that cannot be read, rather than pass the fault on.
pub(crate) fn write(registry: &Registry, inventory: &Inventory) -> io::Result<Vec<u8>> {
    inventory.validate()?;
    let mut pieces = Pieces::default();
    let prototypes = postcard::to_stdvec(&portable(registry)).map_err(io::Error::other)?;
    let mut manifest = Manifest {
        release: inventory.version.clone(),
        definitions: pieces.add("prototypes", &prototypes),
        soc_files: Vec::new(),
        tables: Vec::new(),
    };
    for (chip, file) in &inventory.soc_files {
        manifest.soc_files.push((chip.clone(), pieces.copy(file)?));
    }
    for table in &inventory.tables {
        manifest.tables.push(TableRecord {
            engine: table.engine.name().into(),
            family: table.family.clone(),
            vendor: table.vendor.clone(),
            piece: pieces.copy(&table.resource)?,
        });
    }
    let mut body = postcard::to_stdvec(&manifest).map_err(io::Error::other)?;
    body.append(&mut pieces.0);
    Ok([SIGNATURE, &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat())
}

fn portable(registry: &Registry) -> Vec<OpRecord> {
    let record = |Definition { prototype, origin, .. }: &Definition| OpRecord {
        prototype: prototype.clone(),
        origin: Origin { tier: origin.tier, place: without_folders(&origin.place) },
        reserved: None,
    };
    let mut records: Vec<_> = registry.definitions().map(|it| record(it)).collect();
    records.sort_by(|a, b| a.prototype.op_type.cmp(&b.prototype.op_type));
    records
}

fn without_folders(place: &str) -> String {
    Path::new(place).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[derive(Default)]
struct Pieces(Vec<u8>);

impl Pieces {
    fn add(&mut self, name: &str, bytes: &[u8]) -> Piece {
        let start = self.0.len();
        self.0.extend(compress_to_vec(bytes, COMPRESSION_LEVEL));
        Piece { name: without_folders(name), start, end: self.0.len() }
    }

    fn copy(&mut self, file: &Resource) -> io::Result<Piece> {
        Ok(self.add(&file.name, &file.read()?))
    }
}
