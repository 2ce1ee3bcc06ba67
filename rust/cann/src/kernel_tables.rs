//! Where a toolkit or a vendor package keeps its kernel tables and SoC files.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};

use opwright_registry::Tier;
use opwright_target::{Engine, Inventory, MAX_FILE_BYTES, Resource, TableFile};

use crate::files::{files_under, read_at_most};
use crate::{Package, Toolkit};

/// Below `op_impl`. A table in a subfolder serves the family that the subfolder is named after.
const TABLE_FOLDERS: [(&str, Engine); 8] = [
    ("ai_core/tbe/config", Engine::AiCore),
    ("vector_core/tbe/config", Engine::VectorCore),
    ("dsa_core/config", Engine::Dsa),
    ("cpu/config", Engine::AiCpu),
    ("aicpu/config", Engine::AiCpu),
    ("aicpu/aicpu_kernel/config", Engine::AiCpu),
    ("aicpu/tf_kernel/config", Engine::TensorFlowAiCpu),
    ("dvpp/dvpp_kernel/config", Engine::Dvpp),
];

impl Toolkit {
    pub fn inventory(&self) -> io::Result<Inventory> {
        let mut inventory = Inventory { version: self.version.clone(), ..Inventory::default() };
        for package in &self.packages {
            inventory.append(package.inventory()?);
        }
        if let Some(folder) = &self.soc_folder {
            let files = files_under(folder, "ini")?.into_iter();
            inventory.soc_files.extend(files.map(|path| (stem(&path), resource(path))));
        }
        Ok(inventory)
    }
}

impl Package {
    pub fn inventory(&self) -> io::Result<Inventory> {
        let vendor = (self.tier == Tier::Vendor).then(|| self.name.clone());
        let mut tables = Vec::new();
        for (folder, engine) in TABLE_FOLDERS {
            let folder = self.op_impl.join(folder);
            let mut paths = files_under(&folder, "json")?;
            // GE reads legacy tables first, then by length of path, and the last entry counts.
            paths.sort_by_cached_key(|path| {
                Reverse((!stem(path).contains("legacy"), path.as_os_str().len(), path.clone()))
            });
            for path in paths {
                let Some(engine) = engine_of(&stem(&path), engine) else { continue };
                let subfolder = path.parent().filter(|&parent| parent != folder);
                let family = subfolder.and_then(Path::file_name);
                let family = family.map(|name| name.to_string_lossy().to_lowercase());
                tables.push(TableFile::new(engine, family, vendor.clone(), resource(path)));
            }
        }
        Ok(Inventory { tables, ..Inventory::default() })
    }
}

/// The folders of the CPU engines hold other JSON files too, and the host's table.
fn engine_of(stem: &str, folder: Engine) -> Option<Engine> {
    let is_table =
        stem.ends_with("_kernel") || (stem.starts_with("aicpu_") && !stem.contains("rule"));
    match folder.is_cpu() {
        true if stem.starts_with("host_cpu") => Some(Engine::HostCpu),
        true => is_table.then_some(folder),
        false => Some(folder),
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn resource(path: PathBuf) -> Resource {
    Resource::new(path.display().to_string(), move || read_at_most(&path, MAX_FILE_BYTES))
}
