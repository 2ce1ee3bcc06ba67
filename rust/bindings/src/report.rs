//! `Report` and `Diagnostic`.

use std::collections::HashMap;

use opwright_report::{Diagnostic, Label, Place, Report, Severity, Span, counted};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString};

use crate::errors::{invalid_value, text_from_py};

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyDiagnostic>()?;
    module.add_class::<PyReport>()?;
    module.add_function(wrap_pyfunction!(did_you_mean, module)?)?;
    module.add_function(wrap_pyfunction!(printable, module)?)
}

/// Advice that names the candidate that `word` is most likely a slip for.
#[pyfunction]
fn did_you_mean(
    #[pyo3(from_py_with = text_from_py)] word: String,
    candidates: &Bound<PyAny>,
) -> PyResult<Option<String>> {
    let candidates = candidates.try_iter()?.map(|candidate| text_from_py(&candidate?));
    let candidates = candidates.collect::<PyResult<Vec<String>>>()?;
    Ok(opwright_report::did_you_mean(&word, candidates.iter().map(String::as_str)))
}

/// Escapes the characters that would steer a terminal instead of showing.
#[pyfunction]
fn printable(text: &Bound<PyString>) -> String {
    opwright_report::printable(&text.to_string_lossy()).into_owned()
}

/// One fault, and where it is. `str()` gives its text for a terminal.
#[pyclass(name = "Diagnostic", module = "opwright", frozen, eq, hash, from_py_object)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PyDiagnostic(pub Diagnostic);

#[pymethods]
impl PyDiagnostic {
    #[new]
    #[pyo3(signature = (
        rule, severity, message, *, help = None, ge_code = None, file = None, line = None,
        column = None, node = None, source_line = "", length = 1, notes = Vec::new(),
    ))]
    #[allow(clippy::too_many_arguments, reason = "they are Python keywords")]
    fn new(
        #[pyo3(from_py_with = text_from_py)] rule: String,
        severity: &str,
        #[pyo3(from_py_with = text_from_py)] message: String,
        help: Option<&Bound<PyAny>>,
        ge_code: Option<String>,
        file: Option<&Bound<PyAny>>,
        line: Option<u64>,
        column: Option<u64>,
        node: Option<String>,
        source_line: &str,
        length: usize,
        notes: Vec<String>,
    ) -> PyResult<Self> {
        let severity = [Severity::Error, Severity::Warning]
            .into_iter()
            .find(|known| known.name() == severity)
            .ok_or_else(|| invalid_value("the severity must be \"error\" or \"warning\""))?;
        let label = line.map(|line| {
            let place = Place::in_line(line, column.unwrap_or(1), source_line, length);
            Label { span: Span::default(), text: String::new(), place: Some(place) }
        });
        Ok(Self(Diagnostic {
            rule: rule.into(),
            severity,
            message,
            help: help.map(text_from_py).transpose()?,
            ge_code: ge_code.map(Into::into),
            file: file.map(text_from_py).transpose()?.map(Into::into),
            node,
            labels: label.into_iter().collect(),
            notes,
            ..Diagnostic::default()
        }))
    }

    /// The rule's name, which `opwright explain` and `--ignore` take.
    #[getter]
    fn rule(&self) -> &str {
        &self.0.rule
    }

    /// `"error"` or `"warning"`.
    #[getter]
    fn severity(&self) -> &str {
        self.0.severity.name()
    }

    #[getter]
    fn message(&self) -> &str {
        &self.0.message
    }

    #[getter]
    fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The code that GE gives for the same fault.
    #[getter]
    fn ge_code(&self) -> Option<&str> {
        self.0.ge_code.as_deref()
    }

    #[getter]
    fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// From 1.
    #[getter]
    fn line(&self) -> Option<u64> {
        self.0.place().map(|place| place.line)
    }

    /// From 1, in characters.
    #[getter]
    fn column(&self) -> Option<u64> {
        self.0.place().map(|place| place.column)
    }

    /// The position of the entry in its op list, from 0.
    #[getter]
    fn index(&self) -> Option<u64> {
        self.0.index
    }

    /// A JSON pointer.
    #[getter]
    fn pointer(&self) -> Option<&str> {
        self.0.pointer.as_deref()
    }

    /// The name of the graph node.
    #[getter]
    fn node(&self) -> Option<&str> {
        self.0.node.as_deref()
    }

    /// The edits that `--fix` makes for this fault. Each is a start and an end, in bytes from the
    /// start of the file, and the text that takes their place.
    #[getter]
    fn edits(&self) -> Vec<(u64, u64, &str)> {
        self.0.edits.iter().map(|edit| (edit.span.start, edit.span.end, &*edit.text)).collect()
    }

    fn __str__(&self) -> String {
        self.0.to_text(false).trim_end().into()
    }

    fn __repr__(&self) -> String {
        let Diagnostic { severity, rule, message, .. } = &self.0;
        let address = self.0.address().map(|address| format!(" at {address}"));
        let (severity, address) = (severity.name(), address.unwrap_or_default());
        let text = format!("<Diagnostic {severity}[{rule}]{address}: {message}>");
        opwright_report::printable(&text).into_owned()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        let state = serde_json::to_string(&this.get().0).map_err(invalid_value)?;
        Ok((this.get_type().getattr("_restore")?, (state,)))
    }

    #[staticmethod]
    fn _restore(state: &str) -> PyResult<Self> {
        serde_json::from_str(state).map(Self).map_err(invalid_value)
    }
}

/// The outcome of a check. It is true if it is `ok`, and `str()` gives its text for a terminal.
#[pyclass(name = "Report", module = "opwright", frozen)]
pub struct PyReport {
    pub report: Report,
    /// Made when first asked for: the command line never needs them.
    diagnostics: PyOnceLock<Py<PyList>>,
}

impl From<Report> for PyReport {
    fn from(report: Report) -> Self {
        Self { report, diagnostics: PyOnceLock::new() }
    }
}

#[pymethods]
impl PyReport {
    #[new]
    #[pyo3(signature = (diagnostics, *, op_count = 0, file_count = 0, notes = Vec::new()))]
    fn new(
        diagnostics: Vec<PyDiagnostic>,
        op_count: u64,
        file_count: u64,
        notes: Vec<Bound<PyString>>,
    ) -> Self {
        let notes = notes.iter().map(|note| note.to_string_lossy().into_owned()).collect();
        let diagnostics = diagnostics.into_iter().map(|found| found.0).collect();
        Report { op_count, file_count, diagnostics, notes }.into()
    }

    /// Whether there are no errors. There may be warnings.
    #[getter]
    fn ok(&self) -> bool {
        self.report.ok()
    }

    #[getter]
    fn op_count(&self) -> u64 {
        self.report.op_count
    }

    /// In the order of the input.
    #[getter]
    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyList>> {
        let make = || PyList::new(py, self.report.diagnostics.iter().cloned().map(PyDiagnostic));
        Ok(self.diagnostics.get_or_try_init(py, || make().map(Bound::unbind))?.bind(py))
    }

    /// What was not read or not judged, and other remarks on the run as a whole.
    #[getter]
    fn notes(&self) -> Vec<String> {
        self.report.notes.to_strings()
    }

    /// What `opwright check --format json` prints.
    fn to_json(&self) -> String {
        self.report.to_json()
    }

    fn _to_text(&self, color: bool) -> String {
        self.report.to_text(color)
    }

    fn _to_sarif(&self, summaries: HashMap<String, String>) -> String {
        self.report.to_sarif(|rule| summaries.get(rule).cloned())
    }

    fn _to_github_annotations(&self) -> String {
        self.report.to_github_annotations()
    }

    fn _is_clean(&self) -> bool {
        self.report.diagnostics.is_empty()
    }

    /// One report for several, without the rules in `ignore`.
    #[staticmethod]
    fn _merge<'py>(
        py: Python<'py>,
        reports: Vec<Bound<'py, Self>>,
        ignore: Vec<String>,
    ) -> PyResult<Bound<'py, Self>> {
        if let ([only], []) = (&reports[..], &ignore[..]) {
            return Ok(only.clone());
        }
        let mut merged = Report::default();
        reports.iter().for_each(|report| merged.append(report.get().report.clone()));
        merged.ignore(&ignore);
        Bound::new(py, Self::from(merged))
    }

    fn __bool__(&self) -> bool {
        self.report.ok()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.report == other.report
    }

    fn __str__(&self) -> String {
        self.report.to_text(false).trim_end().into()
    }

    fn __repr__(&self) -> String {
        let Report { op_count, diagnostics, .. } = &self.report;
        let errors = diagnostics.iter().filter(|found| found.is_error()).count();
        let warnings = counted(diagnostics.len() - errors, "warning");
        format!("<Report: {}, {}, {warnings}>", counted(*op_count, "op"), counted(errors, "error"))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        let state = serde_json::to_string(&this.get().report).map_err(invalid_value)?;
        Ok((this.get_type().getattr("_restore")?, (state,)))
    }

    #[staticmethod]
    fn _restore(state: &str) -> PyResult<Self> {
        serde_json::from_str::<Report>(state).map(Self::from).map_err(invalid_value)
    }
}
