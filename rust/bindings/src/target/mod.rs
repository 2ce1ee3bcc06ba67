//! `opwright._core.target`.

mod device;
mod settings;
mod soc;

use std::io;
use std::path::PathBuf;

use opwright_cann::Providers;
use opwright_target::{Inventory, Offer, OpenError, Target, in_binary_units};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
pub use settings::Settings;

use crate::errors::{file_error, invalid_value, text_from_py};
use crate::registry::PyRegistry;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Settings>()?;
    module.add_class::<device::PyTarget>()?;
    module.add_class::<soc::PySoc>()?;
    module.add_function(wrap_pyfunction!(open_target, module)?)?;
    module.add_function(wrap_pyfunction!(known_socs, module)?)?;
    module.add_function(wrap_pyfunction!(list_kernels, module)?)?;
    module.add_function(wrap_pyfunction!(snapshot_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(binary_units, module)?)
}

/// The toolkits, snapshots and vendor packages that SoC files and kernel tables are read from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Paths(Vec<PathBuf>);

impl Paths {
    fn of(registry: &Bound<PyAny>) -> PyResult<Self> {
        registry.getattr("_toolkits")?.extract().map(Self)
    }

    fn providers(&self) -> io::Result<Providers> {
        Providers::open(&self.0)
    }

    fn inventory(&self, py: Python) -> PyResult<Inventory> {
        py.detach(|| self.providers()?.inventory()).map_err(|cause| self.error(py, cause))
    }

    fn open(&self, py: Python, name: &str, inventory: &Inventory) -> PyResult<Target> {
        py.detach(|| Target::open(name, inventory)).map_err(|error| match error {
            OpenError::UnknownName(message) => invalid_value(message),
            OpenError::File(cause) => self.error(py, cause),
        })
    }

    fn error(&self, py: Python, cause: io::Error) -> PyErr {
        // The cause names the file at fault, which would only repeat a path that is itself absent.
        let cause = self.0.last().and_then(|path| path.metadata().err()).unwrap_or(cause);
        match self.0.last() {
            Some(path) if cause.kind() != io::ErrorKind::InvalidData => file_error(py, path, cause),
            _ => invalid_value(cause),
        }
    }
}

/// A target with the tables of the registry's toolkit and vendor packages.
#[pyfunction]
fn open_target(registry: &Bound<PyAny>, name: &Bound<PyAny>) -> PyResult<device::PyTarget> {
    device::PyTarget::open(name, Paths::of(registry)?)
}

/// The built-in chips and those of the registry's toolkit.
#[pyfunction]
fn known_socs(registry: &Bound<PyAny>) -> PyResult<Vec<soc::PySoc>> {
    let (py, paths) = (registry.py(), Paths::of(registry)?);
    let inventory = paths.inventory(py)?;
    let socs = inventory.soc_names().into_iter().filter_map(|name| inventory.soc(name).transpose());
    socs.map(|soc| soc.map(|soc| (&soc).into()).map_err(|cause| paths.error(py, cause))).collect()
}

/// The lines that say what a target has for an op type.
#[pyfunction]
fn list_kernels(
    target: &device::PyTarget,
    registry: &PyRegistry,
    #[pyo3(from_py_with = text_from_py)] op_type: String,
) -> Vec<String> {
    let registry = registry.current();
    let definition = registry.get(&op_type).map(|found| &**found);
    Offer::new(&target.target, &op_type, definition).lines()
}

/// A snapshot of the registry's toolkit and vendor packages.
#[pyfunction]
fn snapshot_bytes<'py>(registry: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    let (py, paths) = (registry.py(), Paths::of(registry)?);
    let bytes = py.detach(|| paths.providers()?.snapshot());
    Ok(PyBytes::new(py, &bytes.map_err(|cause| paths.error(py, cause))?))
}

#[pyfunction]
fn binary_units(size: u64) -> String {
    in_binary_units(size.into())
}
