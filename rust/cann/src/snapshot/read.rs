//! Reading a snapshot.

use std::io;
use std::path::Path;
use std::sync::Arc;

use miniz_oxide::inflate::decompress_to_vec_with_limit;
use opwright_registry::{Definition, ShapeRule};
use opwright_report::{LFS_POINTER, is_lfs_pointer};
use opwright_target::{Engine, Inventory, MAX_FILE_BYTES, Resource, TableFile};

use super::{
    MAX_SNAPSHOT_BYTES, Manifest, OLDEST_VERSION, OpRecord, Piece, SIGNATURE, VERSION, is_snapshot,
};
use crate::files::read_at_most;

pub(crate) struct Snapshot {
    name: String,
    manifest: Manifest,
    pieces: Arc<[u8]>,
}

impl Snapshot {
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::parse(path.display().to_string(), &read_at_most(path, MAX_SNAPSHOT_BYTES)?)
    }

    fn parse(name: String, bytes: &[u8]) -> io::Result<Self> {
        if is_lfs_pointer(bytes) {
            return Err(refusal(&name, LFS_POINTER));
        }
        if !is_snapshot(bytes) {
            return Err(refusal(&name, "expected a CANN toolkit's folder, or a snapshot of one"));
        }
        let cut_short = || damaged(&name, "it is cut short");
        let (signature, rest) = bytes.split_at_checked(SIGNATURE.len()).ok_or_else(cut_short)?;
        if signature != SIGNATURE {
            return Err(damaged(&name, "its line ends were changed, as if it were text"));
        }
        let (&version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let (&checksum, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(version);
        if !(OLDEST_VERSION..=VERSION).contains(&version) {
            let (age, advice) = match version > VERSION {
                true => ("a newer", "upgrade Opwright, or make the snapshot again"),
                false => ("an older", "make it again with `opwright snapshot`"),
            };
            let found = format!("the snapshot has {age} format version, {version}");
            return Err(refusal(
                &name,
                &format!("{found}, and this reads {OLDEST_VERSION} to {VERSION}; {advice}"),
            ));
        }
        if crc32fast::hash(body) != u32::from_le_bytes(checksum) {
            return Err(damaged(&name, "its checksum is wrong, so it was cut short or changed"));
        }
        let (manifest, pieces) = postcard::take_from_bytes(body)
            .map_err(|_| damaged(&name, "its index is unreadable"))?;
        Ok(Self { name, manifest, pieces: pieces.into() })
    }

    pub fn definitions(&self) -> io::Result<Vec<Definition>> {
        let bytes = self.resource(&self.manifest.definitions).read()?;
        let records: Vec<OpRecord> = postcard::from_bytes(&bytes)
            .map_err(|_| damaged(&self.name, "its prototypes are unreadable"))?;
        let define = |it: OpRecord| Definition::new(it.prototype, ShapeRule::default(), it.origin);
        Ok(records.into_iter().map(define).collect())
    }

    pub fn inventory(&self) -> Inventory {
        let Manifest { release, soc_files, tables, .. } = &self.manifest;
        let soc_files = soc_files.iter().map(|(chip, piece)| (chip.clone(), self.resource(piece)));
        let tables = tables.iter().filter_map(|table| {
            let engine = Engine::ALL.into_iter().find(|engine| engine.name() == table.engine)?;
            let (family, vendor) = (table.family.clone(), table.vendor.clone());
            Some(TableFile::new(engine, family, vendor, self.resource(&table.piece)))
        });
        let (soc_files, tables) = (soc_files.collect(), tables.collect());
        Inventory { version: release.clone(), soc_files, tables }
    }

    fn resource(&self, piece: &Piece) -> Resource {
        let (name, pieces, range) =
            (self.name.clone(), self.pieces.clone(), piece.start..piece.end);
        Resource::new(format!("{name}/{}", piece.name), move || {
            let inflate = |bytes| decompress_to_vec_with_limit(bytes, MAX_FILE_BYTES).ok();
            let inflated = pieces.get(range.clone()).and_then(inflate);
            inflated.ok_or_else(|| damaged(&name, "a part of it is unreadable"))
        })
    }
}

fn damaged(name: &str, cause: &str) -> io::Error {
    refusal(name, &format!("the snapshot is damaged: {cause}; copy it or make it again"))
}

fn refusal(name: &str, cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{name}: {cause}"))
}

#[cfg(test)]
mod tests {
    use opwright_registry::{Origin, Prototype, Registry, Tier};
    use opwright_target::Target;

    use super::*;
    use crate::snapshot::write;

    const HEADER_BYTES: usize = SIGNATURE.len() + 8;

    fn sample() -> Vec<u8> {
        let prototype = Prototype::parse("Scale(x: f16|f32; alpha: float = 1.0) -> y: x").unwrap();
        let origin = Origin { tier: Tier::Toolkit, place: "/opp/scale.h:3".into() };
        let mut registry = Registry::default();
        registry.insert(Definition::new(prototype, ShapeRule::default(), origin));
        let file = |text: &'static str| Resource::new("file".into(), move || Ok(text.into()));
        let table = file(r#"{"Scale": {"input0": {"dtype": "float16"}}}"#);
        let inventory = Inventory {
            version: Some("8.1".into()),
            soc_files: vec![("Ascend310".into(), file("[SoCInfo]\nai_core_cnt=7"))],
            tables: vec![TableFile::new(Engine::AiCore, None, None, table)],
        };
        write(&registry, &inventory).unwrap()
    }

    fn load(bytes: &[u8]) -> Result<(Vec<Definition>, Target), Box<dyn std::error::Error>> {
        let snapshot = Snapshot::parse("cann.snapshot".into(), bytes)?;
        Ok((snapshot.definitions()?, Target::open("Ascend310", &snapshot.inventory())?))
    }

    #[test]
    fn it_holds_everything_but_the_folders() {
        let (definitions, target) = load(&sample()).unwrap();
        assert_eq!(definitions[0].origin.place, "scale.h:3");
        assert_eq!(target.soc().unwrap().ai_cores, Some(7));
        assert_eq!(target.op_counts(), [(Engine::AiCore, 1)]);
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let whole = sample();
        for at in 0..whole.len() {
            assert!(load(&whole[..at]).is_err());
            for bit in 0..8 {
                let mut bytes = whole.clone();
                bytes[at] ^= 1 << bit;
                assert!(load(&bytes).is_err());
            }
        }
    }

    #[test]
    fn damage_under_a_right_checksum_never_panics() {
        let (whole, mut rng) = (sample(), fastrand::Rng::with_seed(6));
        for _ in 0..5000 {
            let mut bytes = whole.clone();
            for _ in 0..rng.usize(1..4) {
                bytes[rng.usize(HEADER_BYTES..whole.len())] = rng.u8(..);
            }
            let checksum = crc32fast::hash(&bytes[HEADER_BYTES..]).to_le_bytes();
            bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&checksum);
            if let Err(error) = load(&bytes) {
                assert!(error.to_string().starts_with("cann.snapshot"), "{error}");
            }
        }
    }
}
