//! `Script`, and the commands of a project's config.

use std::path::PathBuf;
use std::sync::Arc;

use opwright_atc::script::{Reading, Script};
use opwright_atc::{Command, Origin, Text};
use opwright_report::Span;
use pyo3::prelude::*;

use crate::atc::PyCommand;
use crate::errors::{file_error, text_from_py};
use crate::report::PyReport;
use crate::target::Settings;

/// The atc commands in a shell script or a Markdown page.
#[pyclass(name = "Script", module = "opwright._core.atc", frozen)]
pub struct PyScript(Script);

#[pymethods]
impl PyScript {
    /// No file outside the folder `within` is read. `given` has names of variables with values.
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        within: PathBuf,
        given: Vec<(Bound<PyAny>, Bound<PyAny>)>,
        settings: &Settings,
    ) -> PyResult<Self> {
        let pair = |(name, value): &(_, _)| Ok((text_from_py(name)?, text_from_py(value)?));
        let given = given.iter().map(pair).collect::<PyResult<_>>()?;
        let script = py.detach(|| {
            let reading = Reading { given, within: Some(within), release: settings.release() };
            opwright_driver::read_script(&path, &reading)
        });
        script.map(Self).map_err(|cause| file_error(py, &path, cause))
    }

    /// One for each time that atc would run.
    #[getter]
    fn commands(&self) -> Vec<PyCommand> {
        self.0.runs.iter().map(|run| PyCommand(run.command.clone())).collect()
    }

    /// The given variables that made a difference.
    #[getter]
    fn used(&self) -> Vec<String> {
        self.0.used.iter().cloned().collect()
    }

    /// One report, from that of each command.
    fn merge(&self, reports: Vec<Bound<PyReport>>) -> PyReport {
        self.0.merge(reports.iter().map(|it| it.get().report.clone())).into()
    }
}

/// The text of a project's config, which gives flags to models.
#[pyclass(name = "ConfigText", module = "opwright._core.atc", frozen)]
pub struct PyConfigText {
    text: Arc<Text>,
    folder: PathBuf,
    within: PathBuf,
}

#[pymethods]
impl PyConfigText {
    #[new]
    fn new(path: PathBuf, content: String, within: PathBuf) -> Self {
        let text = Arc::new(Text::new(&path.to_string_lossy(), content));
        Self { text, folder: path.parent().unwrap_or(&path).into(), within }
    }

    /// The `words` of the entry whose key is at the bytes `key`.
    #[pyo3(signature = (key, words, settings, *, is_whole))]
    fn command(
        &self,
        py: Python,
        key: (usize, usize),
        words: Vec<Bound<PyAny>>,
        settings: &Settings,
        is_whole: bool,
    ) -> PyResult<PyCommand> {
        let words: Vec<_> = words.iter().map(text_from_py).collect::<PyResult<_>>()?;
        let (folder, within) = (Some(self.folder.clone()), self.within.clone());
        let origin = match is_whole {
            true => Origin::Script { folder, within },
            false => Origin::Entry { folder, within },
        };
        let (text, key) = (self.text.clone(), Span::new(key.0, key.1));
        let command =
            py.detach(|| Command::from_entry(text, key, &words, origin, settings.release()));
        Ok(PyCommand(Arc::new(command)))
    }
}
