//! `opwright._core.atc`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

use opwright_atc::parser::{self, Plugin};
use opwright_atc::{Command, Origin, Release};
use opwright_driver::command::{self, Subject};
use pyo3::prelude::*;

use crate::errors::{file_error, text_from_py};
use crate::report::PyReport;
use crate::target::Settings;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyCommand>()?;
    module.add_class::<crate::script::PyScript>()?;
    module.add_class::<crate::script::PyConfigText>()?;
    crate::explain::populate(module)?;
    module.add_function(wrap_pyfunction!(flag_names, module)?)?;
    module.add_function(wrap_pyfunction!(obstacle_kinds, module)?)?;
    module.add_function(wrap_pyfunction!(onnx_plugins, module)?)
}

/// The words after `atc`, read as atc reads them.
#[pyclass(name = "Command", module = "opwright._core.atc", frozen)]
pub struct PyCommand(pub Arc<Command>);

#[pymethods]
impl PyCommand {
    /// Unless it `is_whole`, no flag is required. The release is that of the `settings`.
    #[new]
    #[pyo3(signature = (words, settings = None, *, is_whole = false))]
    fn new(
        py: Python,
        words: Vec<Bound<PyAny>>,
        settings: Option<&Settings>,
        is_whole: bool,
    ) -> PyResult<Self> {
        let words: Vec<_> = words.iter().map(text_from_py).collect::<PyResult<_>>()?;
        let origin = if is_whole { Origin::Typed } else { Origin::Flags };
        Ok(Self(Arc::new(py.detach(|| {
            let release = settings.map_or_else(Release::default, Settings::release);
            Command::from_arguments(&words, origin, release)
        }))))
    }

    /// The value of a flag, which is empty if it is not given or is at fault.
    fn get(&self, flag: &str) -> &str {
        self.0.get(flag).unwrap_or_default()
    }

    #[getter]
    fn given(&self) -> Vec<&'static str> {
        self.0.given().collect()
    }

    /// The files that are checked with it, and could be checked without it too.
    #[getter]
    fn files(&self) -> Vec<&OsStr> {
        let files = ["model", "singleop", "insert_op_conf"].map(|flag| self.0.file(flag));
        files.into_iter().flatten().map(|path| path.as_os_str()).collect()
    }

    /// What was found in the words and in the side files.
    #[getter]
    fn report(&self) -> PyReport {
        self.0.report().clone().into()
    }

    /// The kind and the path of the file that it compiles, if Opwright can read that.
    #[getter]
    fn subject(&self) -> Option<(&'static str, &OsStr)> {
        let (kind, path) = match Subject::of(&self.0) {
            Subject::Onnx(path) => ("onnx", path),
            Subject::Mindir(path) => ("mindir", path),
            Subject::Graph(path) => ("graph", path),
            Subject::OpList(path) => ("op list", path),
            Subject::Foreign(_) | Subject::Nothing => return None,
        };
        Some((kind, path.as_os_str()))
    }

    fn check_without_model(&self, py: Python, settings: &Settings) -> PyResult<PyReport> {
        let flags = self.0.clone().into();
        let report = py.detach(|| {
            settings.run(|checker| Ok::<_, PyErr>(command::check_without_model(&flags, checker)))
        });
        Ok(report?.into())
    }

    fn check_graph(&self, py: Python, path: PathBuf, settings: &Settings) -> PyResult<PyReport> {
        let flags = self.0.clone().into();
        let report =
            py.detach(|| settings.run(|checker| command::check_graph(&path, &flags, checker)));
        report.map(Into::into).map_err(|cause| file_error(py, &path, cause))
    }
}

#[pyfunction]
fn flag_names() -> Vec<&'static str> {
    opwright_atc::flag_names().collect()
}

type KindFields<'a> = (&'a str, &'a str, Option<&'a str>, &'a str, Option<&'a str>);

/// The name, rule and code of each kind of obstacle in atc's ONNX parser, its way out and its repair.
#[pyfunction]
fn obstacle_kinds() -> Vec<KindFields<'static>> {
    parser::kinds().map(|it| (it.name, it.rule.name, it.code, it.help, it.repair())).collect()
}

/// Each op that atc's ONNX parser has a plugin for, with its opsets and the GE ops that it becomes.
#[pyfunction]
fn onnx_plugins() -> Vec<(&'static str, Vec<i64>, Vec<&'static str>)> {
    Plugin::all().iter().map(|it| (it.op, it.opsets().collect(), it.ge_ops().collect())).collect()
}
