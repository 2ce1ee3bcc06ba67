//! Loading msopgen text and toolkits into a registry.

use std::io;
use std::path::PathBuf;

use opwright_cann::limits::MAX_FILE_BYTES;
use opwright_cann::{Package, Reading, Toolkit, read_msopgen, snapshot};
use opwright_registry::Tier;
use opwright_report::Report;
use pyo3::prelude::*;

use super::PyRegistry;
use crate::errors::{file_error, invalid_value};
use crate::report::PyReport;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MAX_FILE_BYTES", MAX_FILE_BYTES)?;
    module.add_function(wrap_pyfunction!(load_msopgen, module)?)?;
    module.add_function(wrap_pyfunction!(load_snapshot, module)?)?;
    module.add_function(wrap_pyfunction!(load_installed, module)?)
}

#[pyfunction]
fn load_msopgen(py: Python, registry: &PyRegistry, content: &[u8], file: &str) -> PyReport {
    add(registry, py.detach(|| read_msopgen(content, file, Tier::User)))
}

#[pyfunction]
fn load_snapshot(py: Python, registry: &PyRegistry, path: PathBuf) -> PyResult<PyReport> {
    match py.detach(|| snapshot::read_definitions(&path)) {
        Ok(definitions) => Ok(add(registry, Reading { definitions, diagnostics: Vec::new() })),
        Err(cause) if cause.kind() == io::ErrorKind::InvalidData => Err(invalid_value(cause)),
        Err(cause) => Err(file_error(py, &path, cause)),
    }
}

/// Loads a toolkit or a vendor package. `None` if `path` is neither.
#[pyfunction]
fn load_installed(py: Python, registry: &PyRegistry, path: PathBuf) -> PyResult<Option<PyReport>> {
    let read = || -> io::Result<Option<Reading>> {
        match Toolkit::find(&path)? {
            Some(toolkit) => toolkit.read().map(Some),
            None => Package::find(&path).map(|package| package.read()).transpose(),
        }
    };
    let reading = py.detach(read).map_err(|cause| file_error(py, &path, cause))?;
    Ok(reading.map(|reading| add(registry, reading)))
}

fn add(registry: &PyRegistry, Reading { definitions, diagnostics }: Reading) -> PyReport {
    let op_count = definitions.len() as u64;
    registry.insert(definitions);
    Report { op_count, file_count: 1, diagnostics, ..Report::default() }.into()
}
