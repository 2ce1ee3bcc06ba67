//! `Graph`: the root or a subgraph of a store.

use std::sync::Arc;

use opwright_check::Checker;
use opwright_graph::{BodyId, Graph, List, NodeId, Selection, ValueId};
use opwright_report::counted;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::arguments::{optional_str_from_py, shared_desc_from_py, str_from_py};
use super::attrs::{AttrTable, Owner};
use super::listing::PyListing;
use super::node::{PyNode, node_ref_of};
use super::operand::{constant_from_py, items};
use super::pickle::{Recipe, recipe};
use super::request::Request;
use super::results::set_outputs;
use super::store::{NodeRef, PyStore, State, resolve_registry};
use super::value::PyValue;
use super::{assemble, bodies, raise};
use crate::enums::format_from_py;
use crate::errors::{InferenceError, diagnosed};
use crate::interrupts::check_interrupts;
use crate::registry::PyRegistry;
use crate::report::PyReport;
use crate::target::Settings;

/// A graph of GE ops, or one of its subgraphs. It may be shared between threads.
#[pyclass(name = "Graph", module = "opwright", frozen)]
pub struct PyGraph {
    pub(super) store: Py<PyStore>,
    pub(super) body: BodyId,
}

#[pyfunction]
pub fn check_graph(py: Python, graph: &PyGraph, settings: &Settings) -> PyResult<PyReport> {
    let graph = graph.snapshot(py)?;
    let check = |checker: &mut Checker| PyResult::Ok(opwright_graph::check(&graph, checker));
    let report = py.detach(|| settings.run(check));
    check_interrupts(py)?;
    report.map(PyReport::from)
}

impl PyGraph {
    pub fn new(py: Python, graph: Graph, registry: Py<PyRegistry>) -> PyResult<Self> {
        Ok(Self {
            store: PyStore::create(py, State::new(graph, []), registry)?,
            body: BodyId::ROOT,
        })
    }

    /// The graph as it stands now. A subgraph is copied out, to be the root.
    pub fn snapshot(&self, py: Python) -> PyResult<Arc<Graph>> {
        let graph = self.see_whole(py)?;
        if self.body == BodyId::ROOT {
            Ok(graph)
        } else {
            graph.extract(self.body).map(Arc::new).map_err(raise)
        }
    }

    pub(super) fn see(&self, py: Python) -> PyResult<Arc<Graph>> {
        let graph = self.store.get().glance(py);
        graph.body(self.body).map_err(raise)?;
        Ok(graph)
    }

    /// Like [`see`](Self::see), for a reader of all attrs.
    pub(super) fn see_whole(&self, py: Python) -> PyResult<Arc<Graph>> {
        let graph = self.store.get().snapshot(py);
        graph.body(self.body).map_err(raise)?;
        Ok(graph)
    }

    pub(super) fn edit<T>(
        &self,
        py: Python,
        change: impl FnOnce(&mut Graph) -> opwright_graph::Result<T>,
    ) -> PyResult<T> {
        self.store
            .get()
            .edit(py, |graph| graph.body(self.body).map(drop).and_then(|()| change(graph)))
    }

    pub(super) fn at(&self, py: Python, body: BodyId) -> Self {
        Self { store: self.store.clone_ref(py), body }
    }

    #[inline]
    pub(super) fn node_ref(&self, py: Python, id: NodeId) -> NodeRef {
        NodeRef { store: self.store.clone_ref(py), id }
    }

    #[inline]
    pub(super) fn value(&self, py: Python, id: ValueId) -> PyValue {
        PyValue::new(self.store.clone_ref(py), id, self.body)
    }
}

#[pymethods]
impl PyGraph {
    #[new]
    #[pyo3(signature = (name = "graph", *, registry = None))]
    fn empty(
        py: Python,
        #[pyo3(from_py_with = str_from_py)] name: &str,
        registry: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        Self::new(py, Graph::new(name), resolve_registry(py, registry)?)
    }

    /// Copies every operator that is connected to one of the sources in `inputs`, in GE's order.
    #[staticmethod]
    #[pyo3(signature = (name, inputs, outputs = None, *, targets = None, registry = None))]
    fn from_inputs(
        #[pyo3(from_py_with = str_from_py)] name: &str,
        inputs: &Bound<PyAny>,
        outputs: Option<&Bound<PyAny>>,
        targets: Option<&Bound<PyAny>>,
        registry: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        assemble::graph(name, inputs, Selection::Connected, registry)?.ended(outputs, targets)
    }

    /// Copies exactly these operators, in this order.
    #[staticmethod]
    #[pyo3(signature = (name, operators, outputs = None, *, targets = None, registry = None))]
    fn from_operators(
        #[pyo3(from_py_with = str_from_py)] name: &str,
        operators: &Bound<PyAny>,
        outputs: Option<&Bound<PyAny>>,
        targets: Option<&Bound<PyAny>>,
        registry: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        assemble::graph(name, operators, Selection::Given, registry)?.ended(outputs, targets)
    }

    #[getter]
    fn name(&self, py: Python) -> PyResult<String> {
        Ok(self.see(py)?[self.body].name.to_string())
    }

    #[setter]
    fn set_name(&self, py: Python, name: &Bound<PyAny>) -> PyResult<()> {
        let name = str_from_py(name)?;
        self.edit(py, |graph| {
            graph.rename_body(self.body, name);
            Ok(())
        })
    }

    #[getter]
    fn registry(&self, py: Python) -> Py<PyRegistry> {
        self.store.get().registry.clone_ref(py)
    }

    /// `"source"`, or `"dump"` or `"compiled"` for a graph that GE's compiler has worked on.
    #[getter]
    fn stage(&self, py: Python) -> PyResult<&'static str> {
        Ok(self.see(py)?.stage.name())
    }

    #[getter]
    fn attrs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        AttrTable::mapping(py, Owner::Graph(self.at(py, self.body)))
    }

    /// In stored order, which need not be topological. Nodes of subgraphs are not among them.
    #[getter]
    fn nodes(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_graph(py, self, List::Nodes)
    }

    /// The outputs of the Data nodes, in the order of their `index`.
    #[getter]
    fn inputs(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_graph(py, self, List::Inputs)
    }

    /// Setting them ends the graph with a NetOutput node called `Node_Output`.
    #[getter]
    fn outputs(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_graph(py, self, List::Outputs)
    }

    #[setter]
    fn set_outputs(&self, values: &Bound<PyAny>) -> PyResult<()> {
        set_outputs(self, values)
    }

    /// The outputs of a lowered model, by the names that the model gives them.
    #[getter]
    fn named_outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let graph = self.see(py)?;
        graph.named_outputs(self.body).map(|(name, id)| (name, self.value(py, id))).into_py_dict(py)
    }

    /// The nodes that must run though no output depends on them.
    #[getter]
    fn targets(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_graph(py, self, List::Targets)
    }

    #[setter]
    fn set_targets(&self, nodes: &Bound<PyAny>) -> PyResult<()> {
        let targets = self.own_nodes(nodes)?;
        self.edit(nodes.py(), |graph| {
            graph.set_results(self.body, &graph.outputs(self.body), &targets)
        })
    }

    /// Every subgraph below this graph, however deep.
    #[getter]
    fn subgraphs(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_graph(py, self, List::Subgraphs)
    }

    #[getter]
    fn parent_node(&self, py: Python) -> PyResult<Option<PyNode>> {
        Ok(self.see(py)?[self.body].parent().map(|id| PyNode(self.node_ref(py, id))))
    }

    #[getter]
    fn parent_graph(&self, py: Python) -> PyResult<Option<Self>> {
        Ok(self.see(py)?.enclosing(self.body).nth(1).map(|body| self.at(py, body)))
    }

    /// Adds a Data node as the next input.
    fn input(
        &self,
        #[pyo3(from_py_with = str_from_py)] name: &str,
        desc: &Bound<PyAny>,
    ) -> PyResult<PyValue> {
        let (py, desc) = (desc.py(), shared_desc_from_py(desc)?);
        let id =
            self.store.get().with_editor(py, |editor| editor.add_input(self.body, name, desc))?;
        Ok(self.value(py, id))
    }

    /// Adds a Const node for a `Tensor`, an array, a number or a list of numbers.
    ///
    /// A `Tensor` or a read-only array is shared, not copied. Without a `dtype`, Python's numbers
    /// become float32, int32 or bool.
    #[pyo3(signature = (value, dtype = None, *, format = None, name = None))]
    fn constant(
        &self,
        value: &Bound<PyAny>,
        dtype: Option<&Bound<PyAny>>,
        format: Option<&Bound<PyAny>>,
        #[pyo3(from_py_with = optional_str_from_py)] name: Option<&str>,
    ) -> PyResult<PyValue> {
        let (py, mut tensor) = (value.py(), constant_from_py(value, dtype)?);
        if let Some(format) = format.map(format_from_py).transpose()? {
            (tensor.desc.format, tensor.desc.origin_format) = (format, format);
        }
        Ok(self.value(py, self.edit(py, |graph| graph.add_constant(self.body, name, tensor))?))
    }

    /// Adds a node of any type and infers its outputs. `ow.ops` is the short way to do this.
    ///
    /// An error raises `InferenceError` and adds nothing, unless `check` is false.
    #[pyo3(signature = (
        op_type, inputs = None, attrs = None, *, name = None, outputs = None, subgraphs = None,
        control_inputs = None, formats = None, output_descs = None, check = true,
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn add<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = str_from_py)] op_type: &str,
        inputs: Option<Bound<'py, PyAny>>,
        attrs: Option<Bound<'py, PyAny>>,
        name: Option<Bound<'py, PyAny>>,
        outputs: Option<Bound<'py, PyAny>>,
        subgraphs: Option<Bound<'py, PyAny>>,
        control_inputs: Option<Bound<'py, PyAny>>,
        formats: Option<Bound<'py, PyAny>>,
        output_descs: Option<Bound<'py, PyAny>>,
        check: bool,
    ) -> PyResult<PyNode> {
        let registry = self.store.get().registry.get().current();
        let mut request = Request::new(py, op_type, &registry);
        (request.name, request.formats) = (name, formats);
        request.take_outputs(outputs);
        (request.control_inputs, request.output_descs) = (control_inputs, output_descs);
        request.take_arguments(inputs, attrs, subgraphs)?;
        let (id, _) =
            request.add_to(&bodies::confined(py, self), |found| check && found.is_error())?;
        Ok(PyNode(self.node_ref(py, id)))
    }

    /// Starts a subgraph, to be built and then given to a node such as `If`.
    fn subgraph(
        &self,
        py: Python,
        #[pyo3(from_py_with = str_from_py)] name: &str,
    ) -> PyResult<Self> {
        Ok(self.at(py, self.edit(py, |graph| graph.add_distinct_body(name))?))
    }

    /// The node of that name. Subgraphs are not searched.
    fn node(&self, py: Python, #[pyo3(from_py_with = str_from_py)] name: &str) -> PyResult<PyNode> {
        let id = self.see(py)?.node_named(self.body, name).map_err(raise)?;
        Ok(PyNode(self.node_ref(py, id)))
    }

    /// The nodes, each after those it depends on. Raises if there is a cycle.
    fn topological_order(&self, py: Python) -> PyResult<Vec<PyNode>> {
        let order = self.see(py)?.acyclic_order(self.body).map_err(raise)?;
        Ok(order.into_iter().map(|id| PyNode(self.node_ref(py, id))).collect())
    }

    /// Removes a node with its edges and subgraphs, or a subgraph that no node holds.
    fn remove(&self, node: &Bound<PyAny>) -> PyResult<()> {
        let py = node.py();
        if let Some(subgraph) =
            node.cast::<Self>().ok().map(Bound::get).filter(|it| it.store.is(&self.store))
        {
            return self.edit(py, |graph| graph.remove_body(subgraph.body));
        }
        let id = node_ref_of(node)?.within(py, &self.store, self.body)?;
        self.store.get().with_editor(py, |editor| {
            editor.glance().body(self.body).map(drop).and_then(|()| editor.remove(id))
        })
    }

    /// Infers every desc, through subgraphs, and returns the warnings.
    ///
    /// Errors raise `InferenceError`, unless `check` is false. What can be inferred is stored in
    /// either case. A subgraph depends on its parent, so the whole graph is inferred.
    #[pyo3(signature = (*, check = true))]
    fn infer(&self, py: Python, check: bool) -> PyResult<PyReport> {
        let (graph, registry) = (self.see_whole(py)?, self.store.get().registry.get().current());
        let (report, inference) =
            py.detach(move || opwright_graph::infer(&graph, &mut Checker::new(&registry)));
        check_interrupts(py)?;
        self.edit(py, |graph| {
            inference.apply(graph);
            Ok(())
        })?;
        if check && !report.ok() {
            let errors = report.diagnostics.into_iter().filter(|found| found.is_error());
            return Err(diagnosed::<InferenceError>(errors));
        }
        Ok(report.into())
    }

    /// An independent graph that shares this one's tensor data. A subgraph's copy is a root.
    fn copy(&self, py: Python) -> PyResult<Self> {
        Self::new(py, Arc::unwrap_or_clone(self.snapshot(py)?), self.registry(py))
    }

    /// Writes an `.air` file, or protobuf text if the name ends in `.txt` or `.pbtxt`.
    /// Only `force` replaces a file that is read-only or of another kind.
    #[pyo3(signature = (path, *, force = false))]
    fn save(this: &Bound<Self>, path: &Bound<PyAny>, force: bool) -> PyResult<()> {
        let files = this.py().import("opwright._graph_files")?;
        files.call_method1("save", (this, path, force)).map(drop)
    }

    fn __copy__(&self, py: Python) -> PyResult<Self> {
        self.copy(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Recipe<'py> {
        recipe(py, "_graph", (&self.store, self.body.index()))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.store.is(&other.store) && self.body == other.body
    }

    fn __hash__(&self) -> usize {
        (self.store.as_ptr() as usize >> 4).wrapping_add(self.body.index())
    }

    fn __repr__(&self, py: Python) -> String {
        let graph = self.store.get().glance(py);
        graph.body(self.body).map_or_else(
            |_| "<Graph, removed>".to_string(),
            |body| format!("<Graph {:?}: {}>", body.name, counted(body.node_count(), "node")),
        )
    }
}

impl PyGraph {
    fn ended(
        self,
        outputs: Option<&Bound<PyAny>>,
        targets: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        outputs.map_or(Ok(()), |outputs| self.set_outputs(outputs))?;
        targets.map_or(Ok(()), |targets| self.set_targets(targets))?;
        Ok(self)
    }

    pub(super) fn own_nodes(&self, nodes: &Bound<PyAny>) -> PyResult<Vec<NodeId>> {
        let own =
            |node: Bound<PyAny>| node_ref_of(&node)?.within(node.py(), &self.store, self.body);
        items(nodes, "a list of nodes")?.into_iter().map(own).collect()
    }
}
