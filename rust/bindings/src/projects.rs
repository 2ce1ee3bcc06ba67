//! Operator projects, for `opwright._core.driver`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use opwright_cann::{Neighbours, Projects, conflicts_between};
use opwright_driver::{File, Purpose, find};
use opwright_registry::Registry;
use opwright_report::{Diagnostic, Report};
use pyo3::prelude::*;

use crate::driver::{PyFile, unwrapped};
use crate::errors::file_error;
use crate::interrupts::detached;
use crate::registry::PyRegistry;
use crate::report::{PyDiagnostic, PyReport};
use crate::target::Settings;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyProjects>()?;
    module.add_function(wrap_pyfunction!(check_projects, module)?)?;
    module.add_function(wrap_pyfunction!(load_projects, module)?)?;
    module.add_function(wrap_pyfunction!(conflicts, module)?)?;
    module.add_function(wrap_pyfunction!(definitions, module)?)
}

/// The projects that a search has found, as a source of ops for the other files.
#[pyclass(name = "Projects", module = "opwright._core.driver", frozen)]
struct PyProjects(Mutex<Neighbours>);

impl PyProjects {
    fn registry_for(&self, file: &Path) -> Arc<Registry> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).registry_for(file)
    }
}

#[pymethods]
impl PyProjects {
    /// A number that is equal for files that get the same ops.
    fn scope_of(&self, file: PathBuf) -> usize {
        Arc::as_ptr(&self.registry_for(&file)).addr()
    }

    /// `settings`, with the ops that this file gets. The two share their verdicts.
    fn settings_for(&self, py: Python, file: PathBuf, settings: &Settings) -> Settings {
        settings.with_definitions(py, self.registry_for(&file))
    }
}

type Failures = Vec<(OsString, PyErr)>;

/// The projects in `files`, their faults, and an exception for each file that cannot be read.
/// A project that was loaded too has had its faults `told`, perhaps under another form of its path.
#[pyfunction]
fn check_projects(
    py: Python,
    files: Vec<PyFile>,
    settings: &Settings,
    jobs: Option<NonZeroUsize>,
    told: Vec<PyDiagnostic>,
) -> PyResult<(PyProjects, PyReport, Failures)> {
    let (projects, failures) = read(py, &unwrapped(files), jobs)?;
    let mut report = py.detach(|| projects.report());
    let identity = |fault: &Diagnostic| {
        let file = fault.file.as_deref().and_then(|file| std::path::absolute(file).ok());
        (file, fault.line_and_column(), fault.message.clone())
    };
    let told: HashSet<_> = told.iter().map(|fault| identity(&fault.0)).collect();
    report.diagnostics.retain(|fault| !told.contains(&identity(fault)));
    let neighbours = Neighbours::new(projects, settings.definitions.clone());
    Ok((PyProjects(neighbours.into()), report.into(), failures))
}

#[pyfunction]
fn load_projects(py: Python, registry: &PyRegistry, files: Vec<PyFile>) -> PyResult<PyReport> {
    let projects = read_all(py, &unwrapped(files))?;
    let mut report = py.detach(|| projects.report());
    let definitions = projects.definitions(&registry.current(), &mut report.notes);
    registry.insert(definitions);
    registry.add_onnx_ops(projects.onnx_ops());
    Ok(report.into())
}

/// Warns of the user's ops in `before` that are different ones in `after`.
#[pyfunction]
fn conflicts(before: &PyRegistry, after: &PyRegistry) -> PyReport {
    Report::from(conflicts_between(&before.current(), &after.current())).into()
}

/// What the files in a folder define: a role such as `opdef`, an op type, and the file.
#[pyfunction]
fn definitions(py: Python, folder: PathBuf) -> PyResult<Vec<(&'static str, String, String)>> {
    let files = detached(py, None, |mut run| find(&folder, Purpose::Check, &mut run))?;
    let projects = read_all(py, &files)?;
    Ok(projects
        .contents()
        .map(|(role, op_type, file)| (role, op_type.into(), file.into()))
        .collect())
}

fn read(py: Python, files: &[File], jobs: Option<NonZeroUsize>) -> PyResult<(Projects, Failures)> {
    let (projects, failures) =
        detached(py, jobs, |mut run| opwright_driver::read_projects(files, &mut run))?;
    let raised = |(path, cause): (PathBuf, _)| (path.clone().into(), file_error(py, &path, cause));
    Ok((projects, failures.into_iter().map(raised).collect()))
}

fn read_all(py: Python, files: &[File]) -> PyResult<Projects> {
    let (projects, failures) = read(py, files, None)?;
    failures.into_iter().next().map_or(Ok(projects), |(_, error)| Err(error))
}
