//! `opwright._core.driver`.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use opwright_driver::{Checked, Dialect, Failure, File, Kind, Purpose};
use opwright_report::{LFS_POINTER, Report, is_lfs_pointer};
use pyo3::prelude::*;

use crate::errors::{file_error, invalid_value};
use crate::interrupts::detached;
use crate::report::PyReport;
use crate::target::Settings;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    crate::projects::populate(module)?;
    module.add_class::<PyFile>()?;
    module.add_function(wrap_pyfunction!(find, module)?)?;
    module.add_function(wrap_pyfunction!(file_at, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(notes_on, module)?)?;
    module.add_function(wrap_pyfunction!(advice_on_file, module)?)?;
    module.add_function(wrap_pyfunction!(advice_on_content, module)?)?;
    module.add_function(wrap_pyfunction!(lfs_remark, module)?)?;
    module.add_function(wrap_pyfunction!(json_dialect, module)?)?;
    module.add_function(wrap_pyfunction!(is_snapshot, module)?)?;
    module.add_function(wrap_pyfunction!(rules, module)?)?;
    module.add_function(wrap_pyfunction!(crate::toml::parse_toml, module)?)
}

/// A path, and what it holds.
#[pyclass(name = "File", module = "opwright._core.driver", frozen, eq, hash, from_py_object)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PyFile(File);

#[pymethods]
impl PyFile {
    #[staticmethod]
    fn stream(path: PathBuf) -> Self {
        Self(File { path, kind: Kind::Stream })
    }

    #[getter]
    fn path(&self) -> &OsStr {
        self.0.path.as_os_str()
    }

    #[getter]
    fn kind(&self) -> &'static str {
        match self.0.kind {
            Kind::OpList | Kind::ShapelessOpList => "op list",
            Kind::Stream => "stream",
            Kind::Header => "header",
            Kind::Msopgen => "msopgen",
            Kind::Source => "C++",
            Kind::OpInfo => "op info",
            Kind::BinaryConfig => "binary config",
            Kind::Graph => "graph",
            Kind::Model => "model",
            Kind::Aipp | Kind::FoundAipp => "AIPP",
            Kind::Script => "script",
            Kind::OpYaml => "op YAML",
            Kind::Python => "python",
            Kind::Installed => "installed",
            Kind::Snapshot => "snapshot",
            Kind::Foreign(_) => "foreign",
            Kind::PassedOver(_) => "passed over",
            Kind::Unreadable => "unreadable",
        }
    }

    /// Whether it is a file of an operator project.
    #[getter]
    fn describes_ops(&self) -> bool {
        self.0.kind.medium().is_some()
    }

    /// Why it is foreign, or passed over.
    #[getter]
    fn reason(&self) -> Option<&'static str> {
        match self.0.kind {
            Kind::Foreign(reason) | Kind::PassedOver(reason) => Some(reason),
            _ => None,
        }
    }
}

#[pyfunction]
#[pyo3(signature = (path, purpose, jobs = None))]
fn find(
    py: Python,
    path: PathBuf,
    purpose: &str,
    jobs: Option<NonZeroUsize>,
) -> PyResult<Vec<PyFile>> {
    let purpose = match purpose {
        "check" => Purpose::Check,
        "check related" => Purpose::CheckRelated,
        "check op list" => Purpose::CheckOpList,
        "load" => Purpose::Load,
        other => return Err(invalid_value(format!("unknown purpose {other:?}"))),
    };
    let files = detached(py, jobs, |mut run| opwright_driver::find(&path, purpose, &mut run))?;
    Ok(files.into_iter().map(PyFile).collect())
}

#[pyfunction]
fn file_at(path: PathBuf) -> PyFile {
    PyFile(opwright_driver::file_at(&path))
}

/// One report for the files that can be read, and the path and an exception for each of the others.
#[pyfunction]
fn check(
    py: Python,
    files: Vec<PyFile>,
    settings: &Settings,
    jobs: Option<NonZeroUsize>,
) -> PyResult<(PyReport, Vec<(OsString, PyErr)>)> {
    let (files, mut failures) = (unwrapped(files), Vec::new());
    let report = detached(py, jobs, |mut run| {
        settings.run(|checker| {
            let report;
            Checked { report, failures } = opwright_driver::check(&files, checker, &mut run)?;
            Ok(report)
        })
    })?;
    let failures = failures.into_iter().map(|(path, failure)| {
        let error = match failure {
            Failure::Io(cause) => file_error(py, &path, cause),
            Failure::Foreign(advice) => invalid_value(format!("{}: {advice}", path.display())),
        };
        (path.into_os_string(), error)
    });
    Ok((report.into(), failures.collect()))
}

#[pyfunction]
fn notes_on(files: Vec<PyFile>) -> PyReport {
    Report::from(opwright_driver::notes_on(&unwrapped(files))).into()
}

pub fn unwrapped(files: Vec<PyFile>) -> Vec<File> {
    files.into_iter().map(|file| file.0).collect()
}

#[pyfunction]
fn advice_on_file(path: PathBuf) -> Option<&'static str> {
    opwright_driver::advice_on_file(&path)
}

#[pyfunction]
fn advice_on_content(content: &[u8]) -> Option<&'static str> {
    opwright_driver::advice_on_content(content)
}

/// What to say of a file that starts with `head`, if it is a Git LFS pointer.
#[pyfunction]
fn lfs_remark(head: &[u8]) -> Option<&'static str> {
    is_lfs_pointer(head).then_some(LFS_POINTER)
}

#[pyfunction]
fn json_dialect(head: &[u8]) -> &'static str {
    match Dialect::of(head) {
        Dialect::OpList => "op list",
        Dialect::Shapeless => "shapeless",
        Dialect::Portless => "portless",
        Dialect::Msopgen => "msopgen",
        Dialect::Cases => "cases",
        Dialect::Model => "model",
        Dialect::CutShort => "cut short",
        Dialect::OpInfo | Dialect::BinaryConfig | Dialect::Other => "other",
    }
}

#[pyfunction]
fn is_snapshot(head: &[u8]) -> bool {
    opwright_cann::snapshot::is_snapshot(head)
}

/// The name, severity and doc of each rule of the core, by what it is about.
#[pyfunction]
fn rules() -> Vec<(&'static str, Vec<[&'static str; 3]>)> {
    let row = |rule: &opwright_report::Rule| [rule.name, rule.severity.name(), rule.doc];
    let topics = opwright_driver::rules().into_iter();
    topics.map(|(topic, rules)| (topic, rules.into_iter().map(row).collect())).collect()
}
