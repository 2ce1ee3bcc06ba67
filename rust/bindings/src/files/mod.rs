//! `opwright._core.files`.

mod views;

use std::path::PathBuf;

use opwright_air::{Encoding, LoadError, Loaded, Weights};
use opwright_report::Report;
use pyo3::import_exception;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::{diagnosed, file_error, invalid_value};
use crate::graph::PyGraph;
use crate::interrupts::check_interrupts;
use crate::registry::PyRegistry;
use crate::report::PyReport;

import_exception!(opwright._errors, DiagnosedError);

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<OutputFile>()?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(encode, module)?)?;
    module.add_function(wrap_pyfunction!(encoding_for, module)?)?;
    module.add_function(wrap_pyfunction!(encoding_of, module)?)?;
    views::populate(module)
}

/// The graph, the warnings about its file, and the files that hold its weights.
#[pyfunction]
#[pyo3(signature = (path, registry, *, read_weights))]
fn load(
    py: Python,
    path: PathBuf,
    registry: Py<PyRegistry>,
    read_weights: bool,
) -> PyResult<(PyGraph, PyReport, Vec<PathBuf>)> {
    let weights = if read_weights { Weights::Read } else { Weights::Find };
    match py.detach(|| opwright_air::load(&path, weights)) {
        Ok(Loaded { graph, warnings, weight_files, .. }) => {
            Ok((PyGraph::new(py, graph, registry)?, Report::from(warnings).into(), weight_files))
        }
        Err(LoadError::Damaged(fault)) => Err(diagnosed::<DiagnosedError>([*fault])),
        Err(LoadError::Io(cause)) => Err(file_error(py, &path, cause)),
    }
}

/// The weight files that a graph needs, and then the model itself.
#[pyfunction]
fn encode(py: Python, graph: &PyGraph, path: PathBuf) -> PyResult<Vec<OutputFile>> {
    let graph = graph.snapshot(py)?;
    let files = py.detach(|| opwright_air::encode(&graph, &path));
    let files = files
        .map_err(|cause| invalid_value(format!("cannot write {}: {cause}", path.display())))?;
    Ok(files.into_iter().map(OutputFile).collect())
}

/// The encoding in which a graph is saved to `path`.
#[pyfunction]
fn encoding_for(path: PathBuf) -> &'static str {
    Encoding::of(&path).name()
}

/// The encoding of the graph in a file that starts with `head`, if it holds one.
#[pyfunction]
fn encoding_of(head: &[u8]) -> Option<&'static str> {
    Encoding::of_content(head).map(Encoding::name)
}

#[pyclass(module = "opwright._core.files", frozen)]
struct OutputFile(opwright_air::OutputFile);

#[pymethods]
impl OutputFile {
    #[getter]
    fn path(&self) -> PathBuf {
        self.0.path.clone()
    }

    /// Hands the content over a little at a time, so that no weight is in memory twice.
    fn write_to(&self, stream: &Bound<PyAny>) -> PyResult<()> {
        const CHUNK_BYTES: usize = 1 << 20;
        for chunk in self.0.pieces.iter().flat_map(|piece| piece.chunks(CHUNK_BYTES)) {
            stream.call_method1("write", (PyBytes::new(stream.py(), chunk),))?;
            check_interrupts(stream.py())?;
        }
        Ok(())
    }
}
