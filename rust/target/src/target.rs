//! A device, with the kernel tables that are on hand for it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::{fmt, io};

use opwright_ir::{Format, Shape, TensorDesc};
use opwright_report::{did_you_mean, quoted};

use crate::built_in::BuiltIn;
use crate::table::Table;
use crate::{BlockSizes, Blocking, Engine, Inventory, Kernel, LayoutError, Soc, byte_size, chips};

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Kind {
    Ascend(Box<Soc>),
    Cpu,
    Gpu,
}

/// Cheap to clone: the tables are shared.
#[derive(Clone)]
pub struct Target {
    pub kind: Kind,
    /// The release of the inventory's toolkit.
    pub version: Option<String>,
    /// By engine, then vendors' before the toolkit's own, then by rank in the inventory.
    tables: Vec<Arc<Table>>,
    /// Vendors' tables for other families.
    foreign_tables: Vec<Arc<Table>>,
    /// Set only if the inventory has no AI Core table of CANN's for the family.
    pub(crate) built_in: Option<BuiltIn>,
}

#[derive(Debug)]
pub enum OpenError {
    UnknownName(String),
    File(io::Error),
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ascend(_) => "Ascend",
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
        }
    }
}

impl Target {
    /// `name` is `CPU`, `GPU` or a chip's. As in atc, a chip's must be exact: in lower case it could
    /// be the name of a family that the chip is not in.
    pub fn open(name: &str, inventory: &Inventory) -> Result<Self, OpenError> {
        let plain =
            [Kind::Cpu, Kind::Gpu].into_iter().find(|it| it.name().eq_ignore_ascii_case(name));
        if let Some(kind) = plain {
            return Ok(Self {
                kind,
                version: None,
                tables: Vec::new(),
                foreign_tables: Vec::new(),
                built_in: None,
            });
        }
        // atc replaces this one family name with that of a chip.
        let name = if name == "Ascend910" { "Ascend910A" } else { name };
        let soc = inventory.soc(name)?.ok_or_else(|| unknown_name(name, inventory))?;
        let (mut tables, mut foreign_tables) = (Vec::new(), Vec::new());
        for file in &inventory.tables {
            if file.family.as_ref().is_none_or(|family| family.eq_ignore_ascii_case(&soc.family)) {
                tables.push(file.load()?);
            } else if file.vendor.is_some() {
                foreign_tables.push(file.load()?);
            }
        }
        tables.sort_by_key(|table| (table.engine, table.vendor.is_none()));
        let built_in =
            if has_own(&tables, Engine::AiCore) { None } else { BuiltIn::of(&soc.family) };
        let (kind, version) = (Kind::Ascend(Box::new(soc)), inventory.version.clone());
        Ok(Self { kind, version, tables, foreign_tables, built_in })
    }

    pub fn name(&self) -> &str {
        self.soc().map_or(self.kind.name(), |soc| &soc.name)
    }

    #[inline]
    pub fn soc(&self) -> Option<&Soc> {
        if let Kind::Ascend(soc) = &self.kind { Some(soc) } else { None }
    }

    /// Whether there is an AI Core table of CANN's, without which little can be said.
    pub fn has_tables(&self) -> bool {
        self.has_built_in_tables() || has_own(&self.tables, Engine::AiCore)
    }

    /// Whether that table is built in, and so may be of another release than the user's.
    pub fn has_built_in_tables(&self) -> bool {
        self.built_in.is_some()
    }

    /// Whether the chip's AI Core kernels are for static shapes as a rule, as even Add's is.
    pub fn is_static(&self) -> bool {
        self.kernels("Add").first().is_some_and(|kernel| !kernel.dynamic_shape)
    }

    /// What messages call the tables, such as `CANN 8.1.RC1`.
    pub fn release(&self) -> String {
        match (&self.built_in, &self.version) {
            (Some(built_in), _) => built_in.release().into(),
            (None, Some(version)) => format!("CANN {version}"),
            (None, None) => "the toolkit".into(),
        }
    }

    /// The number of op types that each engine lists, for those that have a table.
    pub fn op_counts(&self) -> Vec<(Engine, usize)> {
        let mut op_types: BTreeMap<Engine, BTreeSet<&str>> = BTreeMap::new();
        for table in &self.tables {
            op_types.entry(table.engine).or_default().extend(table.op_types());
        }
        let built_in = self.built_in.iter().flat_map(BuiltIn::listings);
        for (engine, op_type) in built_in.filter(|it| !has_own(&self.tables, it.0)) {
            op_types.entry(engine).or_default().insert(op_type);
        }
        op_types.into_iter().map(|(engine, op_types)| (engine, op_types.len())).collect()
    }

    /// A vendor's kernel is tried before the toolkit's own, and hides those of lower vendors.
    pub(crate) fn kernels(&self, op_type: &str) -> Vec<Arc<Kernel>> {
        let mut kernels: Vec<_> = self.tables.iter().filter_map(|it| it.kernel(op_type)).collect();
        let built_in = self.built_in.iter().flat_map(|tables| tables.kernels(op_type));
        kernels.extend(built_in.filter(|it| !has_own(&self.tables, it.engine)));
        kernels.sort_by_key(|kernel| kernel.engine);
        kernels.dedup_by_key(|kernel| (kernel.engine, kernel.source.is_none()));
        kernels
    }

    pub(crate) fn other_families(&self, op_type: &str) -> Vec<String> {
        let listing = self.foreign_tables.iter().filter(|table| table.lists(op_type));
        Vec::from_iter(listing.filter_map(|table| table.family.clone()).collect::<BTreeSet<_>>())
    }

    /// The shape in which the origin of `desc` is stored in `format`. A `groups` of 1 leaves the
    /// group count to the desc.
    pub fn storage_shape(
        &self,
        desc: &TensorDesc,
        format: Format,
        groups: u32,
    ) -> Result<Shape, LayoutError> {
        let blocking = match self.soc() {
            Some(soc) => Blocking::new(&soc.blocks, desc),
            None if format.is_plain() => Blocking::new(&BlockSizes::default(), desc),
            None => return Err(LayoutError::NotPlain(format)),
        };
        if groups > 1 { Blocking { groups, ..blocking } } else { blocking }.shape(desc, format)
    }

    /// The bytes of the [`storage_shape`](Self::storage_shape), or with no `format` of the desc as
    /// it stands. `None` if the shape is dynamic, or the dtype has no size.
    pub fn storage_size(
        &self,
        desc: &TensorDesc,
        format: Option<Format>,
        groups: u32,
    ) -> Result<Option<u128>, LayoutError> {
        let shape = match format {
            Some(format) => self.storage_shape(desc, format, groups)?,
            None => desc.shape.clone(),
        };
        let stored = TensorDesc::new(&shape, desc.dtype, Format::ND);
        if stored.is_dynamic() {
            return Ok(None);
        }
        Ok(byte_size(stored.element_count().ok_or(LayoutError::Overflow)?, desc.dtype))
    }
}

fn has_own(tables: &[Arc<Table>], engine: Engine) -> bool {
    tables.iter().any(|table| table.engine == engine && table.vendor.is_none())
}

fn unknown_name(name: &str, inventory: &Inventory) -> OpenError {
    let names = inventory.soc_names();
    let prefixed = format!("Ascend{name}");
    let same = |known: &&&str| [name, &prefixed].iter().any(|it| it.eq_ignore_ascii_case(known));
    let members = [chips::members_of(name), chips::members_of(&prefixed)].concat();
    let advice = match names.iter().find(same) {
        Some(known) if members.is_empty() || members.contains(known) => {
            format!("did you mean `{known}`?")
        }
        Some(known) => chips::find(known).and_then(|soc| soc.name_trap()).unwrap_or_default(),
        None if !members.is_empty() => {
            format!("that is a family, so name one of its chips: {}", members.join(", "))
        }
        None => {
            did_you_mean(name, names.iter().copied().chain(["CPU", "GPU"])).unwrap_or_else(|| {
                "`opwright targets` lists the known ones, and a newer toolkit adds its own".into()
            })
        }
    };
    OpenError::UnknownName(format!("unknown SoC {}; {advice}", quoted(name)))
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        Self::File(error)
    }
}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownName(message) => f.write_str(message),
            Self::File(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for OpenError {}
