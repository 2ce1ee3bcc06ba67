//! The functions of `ow.ops`.

use opwright_graph::advise;
use opwright_ir::Name;
use opwright_registry::{PortKind, Prototype};
use opwright_report::{Diagnostic, did_you_mean, quoted};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use smallvec::SmallVec;

use super::arguments::name_from_py;
use super::build::Request;
use super::class::PyGraph;
use super::node::PyNode;
use super::operand::{is_sequence, items};
use super::value::PyValue;
use crate::errors::{InvalidTypeError, UnknownNameError, invalid_type, invalid_value};

/// Warnings that, in code being written, are mistakes all the same.
const MISTAKES: [&str; 3] = ["attr-type", "doubtful-inputs", "output-mismatch"];

/// Adds one op to the graph of its operands, and returns its outputs.
#[pyclass(module = "opwright._core.graph", frozen)]
pub struct OpFunction(Name);

#[pymethods]
impl OpFunction {
    #[new]
    fn new(op_type: &str) -> Self {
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
        let mut arguments = SmallVec::<[_; 4]>::new();
        args.iter().for_each(|argument| arguments.push(argument));
        call(args.py(), &self.0, &arguments, kwargs)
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
    for (keyword, value) in keywords.into_iter().flatten() {
        take_keyword(&mut request, prototype, &name_from_py(&keyword)?, value)?;
    }

    let is_fatal = |found: &Diagnostic| found.is_error() || MISTAKES.contains(&&*found.rule);
    let (id, count) = request.add_to(&target, is_fatal)?;
    let values = (0..count).map(|slot| target.value(py, id.output(slot)));
    match &prototype.outputs[..] {
        [] => PyNode(target.handle(py, id)).into_bound_py_any(py),
        [port] if port.kind == PortKind::Dynamic => Ok(PyList::new(py, values)?.into_any()),
        [_] => target.value(py, id.output(0)).into_bound_py_any(py),
        _ => Ok(PyTuple::new(py, values)?.into_any()),
    }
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
        return given.map_or(Ok(()), |value| request.take_attr(name, &value));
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
                (quoted(keyword), advise(keyword, inputs.chain(attrs).chain(slots)));
            let message = format!("{} has no input or attr {name}; {advice}", prototype.op_type);
            return Err(InvalidTypeError::new_err(message));
        }
    }
    Ok(())
}

/// The graph that is named, or else the innermost of the operands' graphs.
#[inline]
fn target_of<'py>(
    py: Python<'py>,
    op_type: &str,
    arguments: &[Bound<'py, PyAny>],
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<PyGraph> {
    let mut target: Option<PyGraph> = None;
    let mut visit = |argument: &Bound<'py, PyAny>| {
        if !is_sequence(argument) {
            return consider(&mut target, argument);
        }
        items(argument, "a list")?.iter().try_for_each(|member| consider(&mut target, member))
    };
    arguments.iter().try_for_each(&mut visit)?;
    for (keyword, value) in keywords.into_iter().flatten() {
        if name_from_py(&keyword)? == "graph" && !value.is_none() {
            let graph = value.cast::<PyGraph>().map_err(|_| invalid_type("a Graph", &value))?.get();
            return Ok(graph.at(py, graph.body));
        }
        visit(&value)?;
    }
    target.ok_or_else(|| {
        invalid_value(format!("no input of {op_type} is a Value, so name its graph with `graph=`"))
    })
}

#[inline]
fn consider(target: &mut Option<PyGraph>, operand: &Bound<PyAny>) -> PyResult<()> {
    let py = operand.py();
    let (handle, body) = match operand.cast_exact::<PyValue>().map(Bound::get) {
        Ok(PyValue { node, body, .. }) if !node.store.get().is_pool => (node, *body),
        Ok(PyValue { node, .. }) => (node, node.body(py)?),
        Err(_) => match operand.cast::<PyNode>().map(Bound::get) {
            Ok(PyNode(node)) => (node, node.body(py)?),
            Err(_) => return Ok(()),
        },
    };
    match target {
        // A subgraph is made after the graph around it.
        Some(known) if known.store.is(&handle.store) => known.body = known.body.max(body),
        Some(_) => {}
        None => *target = Some(PyGraph { store: handle.store.clone_ref(py), body }),
    }
    Ok(())
}
