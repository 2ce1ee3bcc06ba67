//! The layouts in which CANN is installed.

use std::io;
use std::path::{Path, PathBuf};

use opwright_registry::Tier;

use crate::files::{children, naming, setting};
use crate::{Package, Reading};

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Toolkit {
    /// The operator package.
    pub opp: PathBuf,
    /// The release, such as `8.1.RC1`.
    pub version: Option<String>,
    /// In order of priority: vendors, then the toolkit's own.
    pub packages: Vec<Package>,
    /// The folder that holds an ini file per SoC.
    pub soc_folder: Option<PathBuf>,
}

/// Where `opp` may be, seen from the folders that people call "the toolkit".
const WAYS_TO_OPP: [&str; 5] = ["", "opp", "latest/opp", "cann/opp", "ascend-toolkit/latest/opp"];
const RELEASES: &str = "ascend-toolkit";

impl Toolkit {
    /// The toolkit at `path`, which is its root, its `opp` folder or the folder it was installed to.
    pub fn find(path: &Path) -> io::Result<Option<Self>> {
        let usual = WAYS_TO_OPP.iter().map(|way| path.join(way).components().collect());
        // On its own, `opp/built-in` would pass for a vendor package.
        let above = path.parent().filter(|_| path.ends_with("built-in")).map(Path::to_owned);
        let opp = usual.chain(above).find(|opp: &PathBuf| is_opp(opp));
        opp.or_else(|| only_release(path)).map(Self::at).transpose()
    }

    /// The prototypes of all its packages, each from the first that has it.
    pub fn read(&self) -> io::Result<Reading> {
        self.packages.iter().map(Package::read).collect::<io::Result<Vec<_>>>().map(Reading::join)
    }

    fn at(opp: PathBuf) -> io::Result<Self> {
        // Origins show this path, so on Windows it should not start with `\\?\`.
        let real = dunce::canonicalize(&opp).map_err(naming(&opp))?;
        let root = real.parent().unwrap_or(&real);

        let mut packages = vendors(&opp)?;
        let upgrade = root.join("opp_latest/built-in");
        if upgrade.is_dir() {
            packages.push(Package::new(&upgrade, Tier::Toolkit));
        }
        packages.push(match opp.join("built-in") {
            folder if folder.is_dir() => Package::new(&folder, Tier::Toolkit),
            _ => Package::spread_over(&opp, "built-in", Tier::Toolkit),
        });

        // An `opp` folder on its own may stand in a folder that is none of our business.
        let parts = children(root).unwrap_or_default();
        let mut soc_folders = parts.into_iter().map(|part| part.join("data/platform_config"));
        let soc_folder = soc_folders.find(|folder| folder.is_dir());
        let version = setting(&opp.join("version.info"), "version_dir")?;
        Ok(Self { opp, version, packages, soc_folder })
    }
}

/// A copy of a toolkit often lacks the link `latest`, which is not needed if there is one release.
fn only_release(path: &Path) -> Option<PathBuf> {
    let releases = if path.ends_with(RELEASES) { path.to_owned() } else { path.join(RELEASES) };
    let folders = children(&releases).ok()?.into_iter().map(|release| release.join("opp"));
    let [opp] = Vec::from_iter(folders.filter(|opp| is_opp(opp))).try_into().ok()?;
    Some(opp)
}

fn is_opp(folder: &Path) -> bool {
    let own = ["built-in/op_proto", "built-in/op_graph", "built-in/op_impl"];
    let old = ["op_proto/built-in", "op_impl/built-in"];
    own.iter().chain(&old).any(|part| folder.join(part).is_dir())
        || folder.join("vendors/config.ini").is_file()
}

/// As in GE, a vendor that `config.ini` does not list is not loaded.
fn vendors(opp: &Path) -> io::Result<Vec<Package>> {
    let folder = opp.join("vendors");
    let Some(names) = setting(&folder.join("config.ini"), "load_priority")? else {
        let present = ["op_proto/custom", "op_impl/custom"].iter().any(|p| opp.join(p).is_dir());
        let custom = present.then(|| Package::spread_over(opp, "custom", Tier::Vendor));
        return Ok(custom.into_iter().collect());
    };
    let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
    Ok(names.filter_map(|name| Package::find(&folder.join(name))).collect())
}
