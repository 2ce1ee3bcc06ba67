//! A model that has been read, and what can be done with it.

use std::path::{Path, PathBuf};

use opwright_atc::ModelFlags;
use opwright_atc::parser::{Obstacle, code_for_outputs, code_for_unreadable};
use opwright_driver::model::{Drawing, FloatNode, Request, Run, float_nodes};
use opwright_lower::onnx::OnnxModel;
use opwright_lower::rules::INVALID_MODEL;
use opwright_lower::{Model, Weights};
use opwright_onnx::ReadError;
use opwright_registry::Registry;
use opwright_report::Diagnostic;
use pyo3::import_exception;
use pyo3::prelude::*;

use super::mindir::MindirModel;
use super::onnx::Hooks;
use crate::atc::PyCommand;
use crate::errors::{diagnosed, file_error, text_from_py};
use crate::graph::PyGraph;
use crate::interrupts::check_interrupts;
use crate::registry::PyRegistry;
use crate::report::PyReport;
use crate::target::Settings;

import_exception!(opwright._errors, LoweringError);

/// An `opwright.lowering.flags.ModelFlags`.
pub struct Flags {
    pub atc: ModelFlags,
    /// Each as `NAME=SIZE`.
    pub dims: Vec<String>,
}

#[pyclass(name = "Model", module = "opwright._core.lowering")]
pub struct PyModel {
    path: String,
    model: Box<dyn Model + Send + Sync>,
    /// Tests turn it off, to hold the gears' fast path to a pass for each gear.
    #[pyo3(get, set)]
    shares_passes: bool,
}

impl PyModel {
    fn new(path: &Path, model: impl Model + Send + Sync + 'static) -> Self {
        Self { path: path.to_string_lossy().into(), model: Box::new(model), shares_passes: true }
    }

    fn run<T: Send>(
        &mut self,
        py: Python,
        Flags { atc, dims }: &Flags,
        registry: &Registry,
        work: impl FnOnce(&Run) -> T + Send,
    ) -> PyResult<T> {
        let request =
            Request { path: &self.path, flags: atc, dims, shares_passes: self.shares_passes };
        let model = &mut *self.model;
        let result = py.detach(|| work(&Run::new(model, request, registry)));
        check_interrupts(py).map(|()| result)
    }
}

/// An output as its node's name and its number, with its shape in the names of the inputs' dims.
type NamedShape = (String, usize, String);

/// The fields of an `opwright.lowering.obstacles.Obstacle`.
type ObstacleFields =
    (Text, Option<String>, String, Option<usize>, Vec<(usize, String)>, Text, Text, String);
type Text = &'static str;

#[pymethods]
impl PyModel {
    #[staticmethod]
    fn onnx(py: Python, path: PathBuf, hooks: &Bound<PyAny>) -> PyResult<Self> {
        let hooks = Hooks::new(hooks)?;
        let invalid = |sentence, code: Option<&'static str>| {
            let (file, ge_code) = (Some(path.to_string_lossy().into()), code.map(Into::into));
            diagnosed::<LoweringError>([Diagnostic {
                file,
                ge_code,
                ..INVALID_MODEL.raise(sentence)
            }])
        };
        let written =
            py.detach(|| opwright_onnx::Model::read(&path)).map_err(|error| match error {
                ReadError::Io(cause) => file_error(py, &path, cause),
                ReadError::Invalid(sentence) => invalid(sentence, None),
                ReadError::NoModel(content, why) => {
                    invalid(why, Some(code_for_unreadable(content)))
                }
            })?;
        let code = code_for_outputs(&written);
        let model = py.detach(|| OnnxModel::new(written, &path, hooks));
        Ok(Self::new(&path, model.map_err(|sentence| invalid(sentence, code))?))
    }

    #[staticmethod]
    fn mindir(path: PathBuf, front_end: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self::new(&path, MindirModel::new(&path, front_end)?))
    }

    /// The other files that hold its weights.
    #[getter]
    fn weight_files(&self) -> Vec<PathBuf> {
        self.model.weight_files()
    }

    fn check(&mut self, py: Python, mut flags: Flags, settings: &Settings) -> PyResult<PyReport> {
        let check = |run: &Run| settings.run(|checker| Ok::<_, PyErr>(run.check(checker)));
        flags.atc.release = settings.release();
        Ok(self.run(py, &flags, &settings.definitions, check)??.into())
    }

    fn obstacles(
        &mut self,
        py: Python,
        mut flags: Flags,
        settings: &Settings,
    ) -> PyResult<Vec<ObstacleFields>> {
        let list = |run: &Run| run.obstacles(&settings.checker());
        flags.atc.release = settings.release();
        let fields = |Obstacle { kind, certainty, message, op, name, position, branches }| {
            (kind.name, op, name, position, branches, certainty.name(), kind.rule.name, message)
        };
        Ok(self.run(py, &flags, &settings.definitions, list)?.into_iter().map(fields).collect())
    }

    /// The fields of an `opwright._precision.steps.NodeFacts` for each node, on the first target.
    fn float_nodes(&self, settings: &Settings) -> Vec<(String, bool, &'static str)> {
        let both = self.model.onnx().zip(settings.checker().targets().0.first());
        let nodes = both.into_iter().flat_map(|(model, target)| float_nodes(model, target));
        nodes.map(|it: FloatNode| (it.name, it.has_float16, it.float32.name())).collect()
    }

    #[pyo3(signature = (flags, registry, *, read_weights = true))]
    fn lower(
        &mut self,
        py: Python,
        flags: Flags,
        registry: &Bound<PyRegistry>,
        read_weights: bool,
    ) -> PyResult<PyGraph> {
        let weights = if read_weights { Weights::Load } else { Weights::Skip };
        let graph = self.run(py, &flags, &registry.get().current(), |run| run.lower(weights))?;
        PyGraph::new(py, graph.map_err(diagnosed::<LoweringError>)?, registry.clone().unbind())
    }

    /// A graph without weights, in which the nodes that were refused stand as they are written.
    fn draw(
        &mut self,
        py: Python,
        flags: Flags,
        settings: &Settings,
    ) -> PyResult<(PyGraph, PyReport, Vec<NamedShape>)> {
        let draw = |run: &Run| settings.run(|checker| Ok::<_, PyErr>(run.draw(checker)));
        let Drawing { graph, report, shapes } =
            self.run(py, &flags, &settings.definitions, draw)??;
        let Some(graph) = graph else { return Err(diagnosed::<LoweringError>(report.diagnostics)) };
        let shapes = shapes.into_iter();
        let shapes =
            shapes.map(|(id, shape)| (graph[id.node].name().into(), id.slot as usize, shape));
        let shapes = shapes.collect();
        Ok((PyGraph::new(py, graph, settings.registry.clone_ref(py))?, report.into(), shapes))
    }

    /// The shapes as JSON or as text, and the model's faults. With `lists_all`, the text has every
    /// tensor.
    #[pyo3(signature = (flags, registry, *, as_json, lists_all = false))]
    fn shapes(
        &mut self,
        py: Python,
        flags: Flags,
        registry: &PyRegistry,
        as_json: bool,
        lists_all: bool,
    ) -> PyResult<(String, PyReport)> {
        self.run(py, &flags, &registry.current(), |run| {
            let shapes = run.shapes();
            let text = if as_json { shapes.to_json() } else { shapes.to_text(lists_all) };
            (text, shapes.report.into())
        })
    }
}

impl FromPyObject<'_, '_> for Flags {
    type Error = PyErr;

    fn extract(flags: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let text = |name| text_from_py(&flags.getattr(name)?);
        let atc = match flags.getattr("command")?.cast::<PyCommand>() {
            Ok(command) => command.get().0.clone().into(),
            Err(_) => ModelFlags {
                input_shape: text("input_shape")?,
                input_format: text("input_format")?,
                dynamic_batch_size: text("dynamic_batch_size")?,
                dynamic_image_size: text("dynamic_image_size")?,
                dynamic_dims: text("dynamic_dims")?,
                out_nodes: text("out_nodes")?,
                ..ModelFlags::default()
            },
        };
        Ok(Self { atc, dims: flags.getattr("dim")?.extract()? })
    }
}
