//! The functions of `ow.ops`.

use opwright_graph::{BodyId, NodeId, Side, advice_on_name, is_mistake};
use opwright_ir::Name;
use opwright_registry::{Port, Prototype};
use opwright_report::{did_you_mean, quoted};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PySlice, PyTuple};

use super::arguments::str_from_py;
use super::class::PyGraph;
use super::node::{PyNode, node_ref_of};
use super::operand::{is_sequence, items};
use super::request::Request;
use super::store::NodeRef;
use super::value::{Place, PyValue};
use super::{bodies, raise};
use crate::errors::{InvalidTypeError, UnknownNameError, invalid_type, invalid_value};

/// Adds one op to the graph of its operands, and returns its outputs.
#[pyclass(module = "opwright._core.graph", frozen)]
pub struct OpFunction(Name);

#[pymethods]
impl OpFunction {
    #[new]
    fn new(#[pyo3(from_py_with = str_from_py)] op_type: &str) -> Self {
        Self(op_type.into())
    }

    #[getter]
    fn __name__(&self) -> &str {
        &self.0
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = args.py();
        match args.len() {
            1 => call(py, &self.0, &[args.get_item(0)?], kwargs),
            2 => call(py, &self.0, &[args.get_item(0)?, args.get_item(1)?], kwargs),
            _ => call(py, &self.0, &Vec::from_iter(args), kwargs),
        }
    }

    fn __repr__(&self) -> String {
        format!("<op {}>", self.0)
    }

    fn __getnewargs__(&self) -> (&str,) {
        (&self.0,)
    }
}

pub fn call<'py>(
    py: Python<'py>,
    op_type: &str,
    arguments: &[Bound<'py, PyAny>],
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let target = target_of(py, op_type, arguments, keywords)?;
    let registry = target.store.get().registry.get().current();
    let mut request = Request::new(py, op_type, &registry);
    let Some(prototype) = request.prototype() else {
        let advice = did_you_mean(op_type, registry.op_types());
        let advice =
            advice.unwrap_or_else(|| "declare it, or load it into the graph's registry".into());
        return Err(UnknownNameError::new_err(format!(
            "unknown op type {}; {advice}",
            quoted(op_type)
        )));
    };

    let takes_bodies = !prototype.subgraphs.is_empty();
    let first_body = arguments.iter().position(|argument| takes_bodies && is_body(argument));
    let (inputs, bodies) = arguments.split_at(first_body.unwrap_or(arguments.len()));
    request.take_positional(inputs)?;
    if bodies.len() > prototype.subgraphs.len() {
        return Err(InvalidTypeError::new_err(format!("{op_type} is given too many subgraphs")));
    }
    for (slot, body) in prototype.subgraphs.iter().zip(bodies) {
        request.take_subgraph(slot.name.clone(), body.clone())?;
    }
    if let Some(keywords) = keywords {
        for (keyword, value) in keywords {
            take_keyword(&mut request, prototype, str_from_py(&keyword)?, value)?;
        }
    }

    let (id, count) = request.add_to(&target, is_mistake)?;
    let values = (0..count).map(|slot| target.value(py, id.output(slot)));
    match &prototype.outputs[..] {
        [] => PyNode(target.node_ref(py, id)).into_bound_py_any(py),
        [port] if port.is_dynamic() => Ok(PyList::new(py, values)?.into_any()),
        [_] => target.value(py, id.output(0)).into_bound_py_any(py),
        ports => {
            static OUTPUTS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let arguments = (PyList::new(py, values)?, slots_of_ports(py, &target, id, ports)?);
            OUTPUTS.import(py, "opwright._graph.outputs", "Outputs")?.call_method1("_of", arguments)
        }
    }
}

/// The position of each output port, or a slice for a dynamic one.
fn slots_of_ports<'py>(
    py: Python<'py>,
    target: &PyGraph,
    id: NodeId,
    ports: &[Port],
) -> PyResult<Bound<'py, PyDict>> {
    let (graph, slots, mut next) = (target.see(py)?, PyDict::new(py), 0);
    let node = graph.node(id).map_err(raise)?;
    for port in ports {
        let start = next;
        if port.is_dynamic() {
            next += node.members(Side::Output, &port.name).len() as isize;
            slots.set_item(port.name.as_str(), PySlice::new(py, start, next, 1))?;
        } else {
            next += 1;
            slots.set_item(port.name.as_str(), start)?;
        }
    }
    Ok(slots)
}

fn is_body(argument: &Bound<PyAny>) -> bool {
    let is_one = |item: &Bound<PyAny>| item.is_callable() || item.is_instance_of::<PyGraph>();
    is_one(argument)
        || (is_sequence(argument) && argument.get_item(0).is_ok_and(|first| is_one(&first)))
}

fn take_keyword<'py>(
    request: &mut Request<'_, 'py>,
    prototype: &Prototype,
    keyword: &str,
    value: Bound<'py, PyAny>,
) -> PyResult<()> {
    let inputs = prototype.inputs.iter().map(|port| port.name.as_str());
    let attrs = prototype.attrs.iter().map(|spec| spec.name.as_str());
    let slots = prototype.subgraphs.iter().map(|slot| slot.name.as_str());
    // A name that Python reserves is written with a trailing underscore.
    let is_meant = |name: &&str| *name == keyword || Some(*name) == keyword.strip_suffix('_');
    let given = Some(value.clone()).filter(|value| !value.is_none());
    if let Some(name) = inputs.clone().find(is_meant) {
        return request.take_input(name, value);
    } else if let Some(name) = attrs.clone().find(is_meant) {
        return given.map_or(Ok(()), |value| {
            match request.attrs.iter().any(|it| it.name == name) {
                true => Err(request.given_twice("attr", name)),
                false => request.take_attr(name, &value),
            }
        });
    } else if let Some(name) = slots.clone().find(is_meant) {
        return request.take_subgraph(name.into(), value);
    }
    match keyword {
        "graph" => {}
        "name" => request.name = given,
        "outputs" => request.outputs = given,
        "control_inputs" => request.control_inputs = given,
        "formats" => request.formats = given,
        "output_descs" => request.output_descs = given,
        _ if keyword.starts_with('_') => return request.take_attr(keyword, &value),
        _ => {
            let (name, advice) =
                (quoted(keyword), advice_on_name(keyword, inputs.chain(attrs).chain(slots)));
            let message = format!("{} has no input or attr {name}; {advice}", prototype.op_type);
            return Err(InvalidTypeError::new_err(message));
        }
    }
    Ok(())
}

/// The graph that is named, or else the innermost of the operands' graphs and the one being built.
#[inline]
fn target_of<'py>(
    py: Python<'py>,
    op_type: &str,
    arguments: &[Bound<'py, PyAny>],
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<PyGraph> {
    let mut target: Option<PyGraph> = None;
    for argument in arguments {
        consider(&mut target, argument)?;
    }
    if let Some(keywords) = keywords {
        for (keyword, value) in keywords {
            if str_from_py(&keyword)? == "graph" && !value.is_none() {
                let graph = value.cast::<PyGraph>().map_err(|_| invalid_type("a Graph", &value))?;
                return Ok(graph.get().at(py, graph.get().body));
            }
            consider(&mut target, &value)?;
        }
    }
    bodies::confine(py, &mut target);
    target.ok_or_else(|| {
        invalid_value(format!("no input of {op_type} is a Value, so name its graph with `graph=`"))
    })
}

#[inline(always)]
fn consider(target: &mut Option<PyGraph>, argument: &Bound<PyAny>) -> PyResult<()> {
    let py = argument.py();
    match argument.cast_exact::<PyValue>().ok().map(|value| value.get().place(py)).transpose()? {
        Some(Place { node, body, .. }) if !node.store.get().is_pool => {
            narrow(py, target, node, *body);
            Ok(())
        }
        _ => consider_other(target, argument),
    }
}

fn consider_other(target: &mut Option<PyGraph>, argument: &Bound<PyAny>) -> PyResult<()> {
    let py = argument.py();
    let members = is_sequence(argument).then(|| items(argument, "a list")).transpose()?;
    for member in members.as_deref().unwrap_or(std::slice::from_ref(argument)) {
        if member.is_instance_of::<PyValue>() || member.is_instance_of::<PyNode>() {
            let node_ref = node_ref_of(member)?;
            narrow(py, target, &node_ref, node_ref.body(py)?);
        }
    }
    Ok(())
}

#[inline]
fn narrow(py: Python, target: &mut Option<PyGraph>, operand: &NodeRef, body: BodyId) {
    match target {
        // A subgraph is made after the graph around it.
        Some(known) if known.store.is(&operand.store) => known.body = known.body.max(body),
        Some(_) => {}
        None => *target = Some(PyGraph { store: operand.store.clone_ref(py), body }),
    }
}
