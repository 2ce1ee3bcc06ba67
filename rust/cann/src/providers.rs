//! The toolkit, snapshot and vendor packages that are in use, taken together.

use std::io;
use std::path::{Path, PathBuf};

use opwright_registry::Registry;
use opwright_target::Inventory;

use crate::snapshot::{self, Snapshot};
use crate::{Package, Toolkit};

pub struct Providers(Vec<Provider>);

enum Provider {
    Vendor(Package),
    Installed(Toolkit),
    Saved(Snapshot),
}

impl Providers {
    /// An earlier vendor outranks a later one. Of toolkits and snapshots only the last counts, since
    /// no compiler has the kernels of two releases.
    pub fn open(paths: &[PathBuf]) -> io::Result<Self> {
        let mut providers = Vec::new();
        for path in paths {
            let provider = Provider::open(path)?;
            if !matches!(provider, Provider::Vendor(_)) {
                providers.retain(|earlier| matches!(earlier, Provider::Vendor(_)));
            }
            providers.push(provider);
        }
        Ok(Self(providers))
    }

    pub fn inventory(&self) -> io::Result<Inventory> {
        let mut inventory = Inventory::default();
        for provider in &self.0 {
            inventory.append(match provider {
                Provider::Vendor(package) => package.inventory()?,
                Provider::Installed(toolkit) => toolkit.inventory()?,
                Provider::Saved(snapshot) => snapshot.inventory(),
            });
        }
        Ok(inventory)
    }

    /// The bytes of a snapshot that stands in for all of this.
    pub fn snapshot(&self) -> io::Result<Vec<u8>> {
        if self.0.iter().all(|provider| matches!(provider, Provider::Vendor(_))) {
            let cause = "no toolkit found: name one with --toolkit, or set ASCEND_HOME_PATH";
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        let mut registry = Registry::default();
        for provider in &self.0 {
            let definitions = match provider {
                Provider::Vendor(package) => package.read()?.definitions,
                Provider::Installed(toolkit) => toolkit.read()?.definitions,
                Provider::Saved(snapshot) => snapshot.definitions()?,
            };
            definitions.into_iter().for_each(|definition| registry.insert(definition));
        }
        snapshot::write(&registry, &self.inventory()?)
    }
}

impl Provider {
    fn open(path: &Path) -> io::Result<Self> {
        if !path.is_dir() {
            return Snapshot::read(path).map(Self::Saved);
        }
        let toolkit = Toolkit::find(path)?.map(Self::Installed);
        toolkit.or_else(|| Package::find(path).map(Self::Vendor)).ok_or_else(|| {
            let cause = "expected a CANN toolkit, with an `opp` folder, or a snapshot of one";
            io::Error::new(io::ErrorKind::InvalidData, format!("{}: {cause}", path.display()))
        })
    }
}
