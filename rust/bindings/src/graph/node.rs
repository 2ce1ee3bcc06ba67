//! `Node`: an op in a graph. An `Operator` is one too, and shares these methods.

use opwright_graph::{List, Node, NodeId, Side, ValueId, add_defaults};
use opwright_registry::PortKind;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arguments::{shared_desc_from_py, str_from_py};
use super::attrs::{AttrTable, Owner};
use super::class::PyGraph;
use super::listing::PyListing;
use super::operator::PyOperator;
use super::pickle::{Recipe, recipe};
use super::ports::key_from_py;
use super::store::{NodeRef, Seen};
use super::value::PyValue;
use super::{hooks, ports, raise};
use crate::attr::attrs_to_py;
use crate::desc::PyTensorDesc;
use crate::errors::{InferenceError, diagnosed, invalid_type};
use crate::interrupts::check_interrupts;
use crate::tensor::PyTensor;

type Any<'py> = Bound<'py, PyAny>;
type This<'py> = PyResult<Bound<'py, PyNode>>;

/// An op in a graph. A port is given by name, by position, or as `("x", 2)` for a dynamic member.
///
/// Once the node has been removed, its methods raise.
#[pyclass(name = "Node", module = "opwright", frozen, subclass)]
pub struct PyNode(pub(super) NodeRef);

pub fn node_to_py(py: Python<'_>, node_ref: NodeRef) -> PyResult<Any<'_>> {
    if node_ref.store.get().is_pool {
        let operator = PyClassInitializer::from(PyNode(node_ref)).add_subclass(PyOperator);
        return Ok(Bound::new(py, operator)?.into_any());
    }
    PyNode(node_ref).into_bound_py_any(py)
}

/// A node, or the node of a value.
pub fn node_ref_of(node: &Bound<PyAny>) -> PyResult<NodeRef> {
    match (node.cast::<PyNode>(), node.cast::<PyValue>()) {
        (Ok(node), _) => Ok(node.get().0.current(node.py())),
        (_, Ok(value)) => Ok(value.get().place(node.py())?.node.current(node.py())),
        _ => Err(invalid_type("a Node, an Operator or a Value", node)),
    }
}

impl Seen {
    fn value(&self, py: Python, id: ValueId) -> PyValue {
        PyValue::new(self.at.store.clone_ref(py), id, self.node().body())
    }

    fn input(&self, py: Python, slot: usize) -> Option<PyValue> {
        self.node().inputs()[slot].source().map(|source| self.value(py, source))
    }

    fn nodes<'py>(
        &self,
        py: Python<'py>,
        ids: impl Iterator<Item = NodeId>,
    ) -> PyResult<Vec<Any<'py>>> {
        ids.map(|id| node_to_py(py, self.at.beside(py, id))).collect()
    }
}

impl PyNode {
    fn locate(&self, side: Side, port: &Bound<PyAny>) -> PyResult<(Seen, usize)> {
        let (key, seen) = (key_from_py(port)?, self.0.see(port.py())?);
        let slot = seen.node().find_slot(side, &key).map_err(raise)?;
        Ok((seen, slot))
    }

    /// Without a port, the node must have exactly one output.
    pub(super) fn output_slot(&self, py: Python, port: Option<&Bound<PyAny>>) -> PyResult<usize> {
        if let Some(port) = port {
            return Ok(self.locate(Side::Output, port)?.1);
        }
        self.0.see(py)?.node().only_output().map_err(raise)
    }

    pub(super) fn output_values(&self, py: Python) -> PyResult<Vec<PyValue>> {
        let seen = self.0.see(py)?;
        let slots = 0..seen.node().outputs().len();
        Ok(slots.map(|slot| seen.value(py, seen.at.id.output(slot))).collect())
    }

    fn read<T>(&self, py: Python, read: impl FnOnce(&Node) -> T) -> PyResult<T> {
        Ok(read(self.0.see(py)?.node()))
    }

    fn port_attrs<'py>(&self, side: Side, port: &Any<'py>) -> PyResult<Any<'py>> {
        let (Seen { at, .. }, slot) = self.locate(side, port)?;
        AttrTable::mapping(port.py(), Owner::Port(at, side, slot))
    }
}

#[pymethods]
impl PyNode {
    #[getter]
    fn name(&self, py: Python) -> PyResult<String> {
        self.read(py, |node| node.name().to_string())
    }

    #[setter]
    fn set_name(&self, py: Python, name: &Bound<PyAny>) -> PyResult<()> {
        let name = str_from_py(name)?;
        self.0.edit(py, |graph, id| graph.rename(id, name))
    }

    #[getter]
    fn op_type(&self, py: Python) -> PyResult<String> {
        self.read(py, |node| node.op_type().to_string())
    }

    #[getter]
    fn graph(&self, py: Python) -> PyResult<PyGraph> {
        Ok(PyGraph { store: self.0.store.clone_ref(py), body: self.0.body(py)? })
    }

    #[getter]
    fn prototype<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        self.0.registry(py).bind(py).call_method1("get", (self.op_type(py)?,))
    }

    #[getter]
    fn attrs<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        AttrTable::mapping(py, Owner::Node(self.0.current(py)))
    }

    /// A dict of the attrs, with the prototype's default for each that is not set.
    #[getter(_attrs_with_defaults)]
    fn attrs_with_defaults<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let seen = self.0.see_whole(py)?;
        let mut attrs = seen.node().attrs.clone();
        if let Some(definition) = seen.definition(py) {
            add_defaults(&mut attrs, &definition.prototype);
        }
        attrs_to_py(py, &attrs)
    }

    /// One per slot, with `None` where it is unlinked.
    #[getter]
    fn inputs(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_node(py, &self.0, List::NodeInputs)
    }

    #[getter]
    fn outputs(&self, py: Python) -> PyResult<PyListing> {
        PyListing::of_node(py, &self.0, List::NodeOutputs)
    }

    #[getter]
    fn input_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.read(py, |node| node.slot_names(Side::Input).map(String::from).collect())
    }

    #[getter]
    fn output_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.read(py, |node| node.slot_names(Side::Output).map(String::from).collect())
    }

    /// The inputs by the ports of the prototype, with a list for a dynamic port.
    #[getter]
    fn inputs_by_port<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (seen, inputs) = (self.0.see(py)?, PyDict::new(py));
        let (node, definition) = (seen.node(), seen.definition(py));
        let prototype = definition.as_ref().map(|definition| &definition.prototype);
        let Some((prototype, slots)) =
            prototype.and_then(|found| Some((found, node.slots_by_port(found)?)))
        else {
            for (slot, name) in node.slot_names(Side::Input).enumerate() {
                let name = if name.is_empty() { format!("input{slot}") } else { name.to_string() };
                inputs.set_item(name, seen.input(py, slot))?;
            }
            return Ok(inputs);
        };
        for (port, slots) in prototype.inputs.iter().zip(slots) {
            let mut values = slots.into_iter().map(|slot| seen.input(py, slot));
            match port.kind {
                PortKind::Dynamic => inputs.set_item(port.name.as_str(), Vec::from_iter(values))?,
                _ => inputs.set_item(port.name.as_str(), values.next().flatten())?,
            }
        }
        Ok(inputs)
    }

    #[getter]
    fn control_inputs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Any<'py>>> {
        let seen = self.0.see(py)?;
        seen.nodes(py, seen.node().control_inputs())
    }

    #[getter]
    fn control_outputs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Any<'py>>> {
        let seen = self.0.see(py)?;
        seen.nodes(
            py,
            seen.node().uses().filter(|edge| edge.input().is_none()).map(|edge| edge.node),
        )
    }

    /// The subgraphs by slot, such as `then_branch` or `branches0`.
    #[getter]
    fn subgraphs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (seen, subgraphs) = (self.0.see(py)?, PyDict::new(py));
        for (name, slot) in self.subgraph_slots(py)?.into_iter().zip(seen.node().subgraphs()) {
            if let Some(body) = slot.body {
                subgraphs.set_item(name, PyGraph { store: seen.at.store.clone_ref(py), body })?;
            }
        }
        Ok(subgraphs)
    }

    /// The names of all subgraph slots, filled or not.
    #[getter]
    fn subgraph_slots(&self, py: Python) -> PyResult<Vec<String>> {
        let seen = self.0.see(py)?;
        let names = seen
            .node()
            .subgraph_slot_names(seen.definition(py).as_ref().map(|found| &found.prototype));
        Ok(names.into_iter().map(String::from).collect())
    }

    /// The value that feeds an input, or `None` if it is unlinked.
    fn input(&self, port: &Bound<PyAny>) -> PyResult<Option<PyValue>> {
        self.locate(Side::Input, port).map(|(seen, slot)| seen.input(port.py(), slot))
    }

    #[pyo3(signature = (port = None))]
    fn output(&self, py: Python, port: Option<&Bound<PyAny>>) -> PyResult<PyValue> {
        let (slot, seen) = (self.output_slot(py, port)?, self.0.see(py)?);
        Ok(seen.value(py, seen.at.id.output(slot)))
    }

    /// The `Tensor` that feeds an input, if it is constant.
    fn input_constant(&self, port: &Bound<PyAny>) -> PyResult<Option<PyTensor>> {
        self.input(port)?.map_or(Ok(None), |value| value.constant(port.py()))
    }

    /// With `linked_only`, an unlinked input gives `None`.
    #[pyo3(signature = (port, *, linked_only = false))]
    fn input_desc(&self, port: &Bound<PyAny>, linked_only: bool) -> PyResult<Option<PyTensorDesc>> {
        let (seen, slot) = self.locate(Side::Input, port)?;
        let input = &seen.node().inputs()[slot];
        Ok((!linked_only || input.source().is_some()).then(|| PyTensorDesc(input.desc().clone())))
    }

    fn output_desc(&self, port: &Bound<PyAny>) -> PyResult<PyTensorDesc> {
        let (seen, slot) = self.locate(Side::Output, port)?;
        Ok(PyTensorDesc(seen.node().outputs()[slot].desc().clone()))
    }

    fn input_attrs<'py>(&self, port: &Bound<'py, PyAny>) -> PyResult<Any<'py>> {
        self.port_attrs(Side::Input, port)
    }

    fn output_attrs<'py>(&self, port: &Bound<'py, PyAny>) -> PyResult<Any<'py>> {
        self.port_attrs(Side::Output, port)
    }

    /// Links an input, in place of its old link. `None` unlinks it, and a list fills a dynamic port.
    ///
    /// The source is a `Value`, or a node with the `output` that is meant if it has several.
    #[pyo3(signature = (port, source, output = None))]
    fn set_input<'py>(
        this: Bound<'py, Self>,
        port: &Bound<PyAny>,
        source: &Bound<PyAny>,
        output: Option<&Bound<PyAny>>,
    ) -> This<'py> {
        ports::set_input(&this.get().0, port, source, output).map(|()| this)
    }

    fn set_input_desc<'py>(
        this: Bound<'py, Self>,
        port: &Bound<PyAny>,
        desc: &Bound<PyAny>,
    ) -> This<'py> {
        let (key, desc) = (key_from_py(port)?, shared_desc_from_py(desc)?);
        this.get().0.edit(this.py(), |graph, id| {
            let slot = graph[id].find_slot(Side::Input, &key)?;
            graph[id].inputs_mut()[slot].declare(desc);
            Ok(())
        })?;
        Ok(this)
    }

    fn set_output_desc<'py>(
        this: Bound<'py, Self>,
        port: &Bound<PyAny>,
        desc: &Bound<PyAny>,
    ) -> This<'py> {
        this.get().output(this.py(), Some(port))?.set_desc(desc).map(|()| this)
    }

    /// Makes this node run after `source`, though it takes no data from it.
    fn add_control_input<'py>(this: Bound<'py, Self>, source: &Bound<PyAny>) -> This<'py> {
        let (py, node) = (this.py(), &this.get().0);
        let source = node.meet(py, &node_ref_of(source)?)?;
        node.edit(py, |graph, id| graph.link_control(source, id)).map(|()| this)
    }

    fn remove_control_input<'py>(this: Bound<'py, Self>, source: &Bound<PyAny>) -> This<'py> {
        let (py, node) = (this.py(), &this.get().0);
        let source = node.meet(py, &node_ref_of(source)?)?;
        node.edit(py, |graph, id| graph.unlink_control(source, id)).map(|()| this)
    }

    /// Cuts every data and control edge, in and out.
    fn detach(this: Bound<'_, Self>) -> This<'_> {
        this.get().0.edit(this.py(), |graph, id| graph.detach(id)).map(|()| this)
    }

    /// Declares an input, where the type has no prototype.
    #[pyo3(signature = (name, *, optional = false))]
    fn add_input<'py>(
        this: Bound<'py, Self>,
        #[pyo3(from_py_with = str_from_py)] name: &str,
        optional: bool,
    ) -> This<'py> {
        ports::add_port(this.py(), &this.get().0, Side::Input, name, optional).map(|()| this)
    }

    /// Declares an output, where the type has no prototype.
    fn add_output<'py>(
        this: Bound<'py, Self>,
        #[pyo3(from_py_with = str_from_py)] name: &str,
    ) -> This<'py> {
        ports::add_port(this.py(), &this.get().0, Side::Output, name, false).map(|()| this)
    }

    /// Gives the port `x` the members `x0`, `x1` and so on, from position `index` or at the end.
    #[pyo3(signature = (name, count, index = None))]
    fn create_dynamic_input<'py>(
        this: Bound<'py, Self>,
        #[pyo3(from_py_with = str_from_py)] name: &str,
        count: &Bound<PyAny>,
        index: Option<&Bound<PyAny>>,
    ) -> This<'py> {
        ports::create_dynamic(&this.get().0, Side::Input, name, count, index).map(|()| this)
    }

    #[pyo3(signature = (name, count, index = None))]
    fn create_dynamic_output<'py>(
        this: Bound<'py, Self>,
        #[pyo3(from_py_with = str_from_py)] name: &str,
        count: &Bound<PyAny>,
        index: Option<&Bound<PyAny>>,
    ) -> This<'py> {
        ports::create_dynamic(&this.get().0, Side::Output, name, count, index).map(|()| this)
    }

    fn dynamic_input_count(
        &self,
        py: Python,
        #[pyo3(from_py_with = str_from_py)] name: &str,
    ) -> PyResult<usize> {
        ports::member_count(py, &self.0, Side::Input, name)
    }

    fn dynamic_output_count(
        &self,
        py: Python,
        #[pyo3(from_py_with = str_from_py)] name: &str,
    ) -> PyResult<usize> {
        ports::member_count(py, &self.0, Side::Output, name)
    }

    /// Fills a slot, such as `"then_branch"` or `("branches", 2)`, with a graph.
    ///
    /// An operator also takes a function that returns one, and calls it when its graph is built.
    fn set_subgraph<'py>(
        this: Bound<'py, Self>,
        slot: &Bound<PyAny>,
        subgraph: &Bound<PyAny>,
    ) -> This<'py> {
        ports::set_subgraph(&this.get().0, slot, subgraph).map(|()| this)
    }

    /// Gives this node rules of its own. Each is called with a copy of the node, as it is inferred.
    ///
    /// A verifier raises or returns `False` to refuse the node. The shape rule replaces that of the
    /// type, and the format rule runs last; both set the outputs' descs, or return them.
    #[pyo3(signature = (*, verifier = None, shape_rule = None, format_rule = None))]
    fn set_hooks<'py>(
        this: Bound<'py, Self>,
        verifier: Option<Bound<'py, PyAny>>,
        shape_rule: Option<Bound<'py, PyAny>>,
        format_rule: Option<Bound<'py, PyAny>>,
    ) -> This<'py> {
        let (py, node) = (this.py(), &this.get().0);
        let old = this.get().read(py, |node| node.hooks.clone())?;
        let new = hooks::with_functions(
            old.as_deref(),
            [verifier, shape_rule, format_rule],
            node.registry(py).bind(py),
        )?;
        node.edit(py, |graph, id| Ok(graph[id].hooks.replace(new))).map(|_| this)
    }

    /// Raises `InferenceError` unless every required input is linked, every required attr is set,
    /// and the verifier is content.
    fn verify(&self, py: Python) -> PyResult<()> {
        let seen = self.0.see_whole(py)?;
        let definition = seen.definition(py);
        let faults = opwright_graph::verify(
            &seen.graph,
            seen.at.id,
            definition.as_ref().map(|found| &found.prototype),
        );
        check_interrupts(py)?;
        if faults.is_empty() { Ok(()) } else { Err(diagnosed::<InferenceError>(faults)) }
    }

    /// Infers, stores and returns the descs of the outputs, from the inputs as they stand.
    fn infer(&self, py: Python) -> PyResult<Vec<PyTensorDesc>> {
        let (Seen { at, graph }, registry) =
            (self.0.see_whole(py)?, self.0.registry(py).get().current());
        let inference = opwright_graph::infer_node(&graph, at.id, &registry);
        drop(graph);
        check_interrupts(py)?;
        let inference = inference.map_err(diagnosed::<InferenceError>)?;
        at.store.get().edit(py, |graph| {
            inference.apply(graph);
            Ok(())
        })?;
        self.read(py, |node| {
            node.outputs().iter().map(|output| PyTensorDesc(output.desc().clone())).collect()
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Recipe<'py> {
        let NodeRef { store, id } = self.0.current(py);
        recipe(py, "_node", (store, id.index()))
    }

    fn __eq__(&self, py: Python, other: &Self) -> bool {
        self.0.is(py, &other.0)
    }

    fn __hash__(&self, py: Python) -> u64 {
        self.0.hash(py)
    }

    fn __repr__(&self, py: Python) -> String {
        let class = if self.0.store.get().is_pool { "Operator" } else { "Node" };
        let text = self.read(py, |node| {
            format!("<{class} {:?}: {}>", node.name(), node.op_type().escape_debug())
        });
        text.unwrap_or_else(|_| format!("<{class}, removed>"))
    }
}
