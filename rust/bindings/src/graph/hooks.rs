//! Python functions as the hooks of a node.

use std::any::Any;
use std::sync::Arc;

use opwright_graph::{Graph, Hook, Hooks, NodeId};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyBool;

use super::class::PyGraph;
use super::node::PyNode;
use super::operand::items;
use crate::desc::PyTensorDesc;
use crate::errors::{invalid_type, invalid_value};
use crate::interrupts::{is_interrupted, keep_interruption};
use crate::registry::PyRegistry;

/// A verifier, a shape rule and a format rule.
pub type Functions<'py> = [Option<Bound<'py, PyAny>>; 3];

struct PythonHook {
    function: Py<PyAny>,
    registry: Py<PyRegistry>,
}

/// `hooks`, with those functions replaced that are given.
pub fn with_functions(
    hooks: Option<&Hooks>,
    functions: Functions,
    registry: &Bound<PyRegistry>,
) -> PyResult<Arc<Hooks>> {
    let mut hooks = hooks.cloned().unwrap_or_default();
    let places = [&mut hooks.verifier, &mut hooks.shape_rule, &mut hooks.format_rule];
    for (place, function) in places.into_iter().zip(functions) {
        let Some(function) = function else { continue };
        if !function.is_callable() {
            return Err(invalid_type("a function", &function));
        }
        let registry = registry.clone().unbind();
        *place = Some(Arc::new(PythonHook { function: function.unbind(), registry }));
    }
    Ok(Arc::new(hooks))
}

pub fn functions<'py>(py: Python<'py>, hooks: &Hooks) -> Functions<'py> {
    [&hooks.verifier, &hooks.shape_rule, &hooks.format_rule].map(|hook| {
        let hook: &dyn Any = &**hook.as_ref()?;
        Some(hook.downcast_ref::<PythonHook>()?.function.bind(py).clone())
    })
}

/// The hooks that a new node of this type starts with.
#[inline]
pub fn of_type(registry: &Bound<PyRegistry>, op_type: &str) -> PyResult<Option<Arc<Hooks>>> {
    let table = registry.get().hooks.bind(registry.py());
    let functions = if table.is_empty() { None } else { table.get_item(op_type)? };
    functions.map(|found| with_functions(None, found.extract()?, registry)).transpose()
}

pub fn set_for_type<'py>(
    registry: &Bound<'py, PyRegistry>,
    op_type: &str,
    functions: Functions<'py>,
) -> PyResult<()> {
    with_functions(None, functions.clone(), registry)?;
    registry.get().hooks.bind(registry.py()).set_item(op_type, functions)
}

impl PythonHook {
    fn call(&self, py: Python, scratch: Graph, id: NodeId) -> PyResult<Graph> {
        let graph = PyGraph::new(py, scratch, self.registry.clone_ref(py))?;
        let node = Bound::new(py, PyNode(graph.node_ref(py, id)))?;
        let answer = self.function.bind(py).call1((&node,))?;
        if answer.is_instance_of::<PyBool>() && !answer.is_truthy()? {
            return Err(invalid_value("it returned False"));
        }
        if !(answer.is_none() || answer.is_instance_of::<PyBool>() || answer.is(&node)) {
            let is_single = answer.is_instance_of::<PyTensorDesc>();
            let descs = if is_single { vec![answer] } else { items(&answer, "descs or None")? };
            let outputs = node.get().output_values(py)?;
            if descs.len() != outputs.len() {
                let (expected, found) = (outputs.len(), descs.len());
                return Err(invalid_value(format!(
                    "expected one desc per output, {expected} in all, found {found}"
                )));
            }
            outputs.iter().zip(&descs).try_for_each(|(output, desc)| output.set_desc(desc))?;
        }
        graph.snapshot(py).map(Arc::unwrap_or_clone)
    }
}

impl Hook for PythonHook {
    fn run(&self, scratch: Graph, node: NodeId) -> Result<Graph, String> {
        if is_interrupted() {
            return Err("the check was interrupted".into());
        }
        Python::attach(|py| {
            self.call(py, scratch, node).map_err(|error| {
                let name = self.function.bind(py).getattr("__name__");
                let name = name.map_or_else(|_| String::new(), |name| format!(" `{name}`"));
                let message = format!("the hook{name} failed with {error}");
                if !error.is_instance_of::<PyException>(py) {
                    keep_interruption(error);
                }
                message
            })
        })
    }
}
