//! `x == y` and `x != y`, which are an op as an operand and a plain answer as a truth value.
//!
//! Python asks for the truth of `==` in every `in`, dict and set, and those must add no node. So
//! the result is a `Value` whose node is added only when something needs it.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyBool;

use super::class::PyGraph;
use super::operand::{constant_from_py, is_number, is_sequence};
use super::value::{Place, PyValue};
use super::{bodies, op_function};
use crate::tensor::PyTensor;

pub struct Comparison {
    pub op_type: &'static str,
    /// What comparing the handles gives. `None` if one side is a constant.
    pub truth: Option<bool>,
    operands: [Py<PyAny>; 2],
    /// Whether the operands may be comparisons that have no node yet. Theirs never are, so no long
    /// chain of them can form.
    is_nested: bool,
    /// The subgraph whose function made the comparison.
    building: Option<PyGraph>,
    added: PyOnceLock<Place>,
}

impl Comparison {
    /// `NotImplemented` for anything that is no operand, such as `None` or a string.
    pub fn of(this: &Bound<PyValue>, other: &Bound<PyAny>, if_same: bool) -> PyResult<Py<PyAny>> {
        let py = this.py();
        let truths = plain_truth(this).zip(plain_truth(other));
        let (truth, other) = if let Some((left, right)) = truths {
            (Some(left == right), other.clone())
        } else if let Ok(value) = other.cast::<PyValue>() {
            (Some(this.get().place(py)?.is(py, value.get().place(py)?)), other.clone())
        } else if is_constant(other)? {
            // Converted now, so that a mistake raises here and a later write to an array is not seen.
            let typed = this.get().literal_beside(other)?;
            let tensor = typed.map_or_else(|| constant_from_py(other, None), Ok)?;
            this.get().place(py)?;
            (None, Bound::new(py, PyTensor(tensor))?.into_any())
        } else {
            return Ok(py.NotImplemented());
        };
        let comparison = Self {
            op_type: if if_same { "Equal" } else { "NotEqual" },
            truth: truth.map(|is_same| is_same == if_same),
            operands: [this.clone().into_any().unbind(), other.unbind()],
            is_nested: truths.is_some(),
            building: bodies::building(py),
            added: PyOnceLock::new(),
        };
        Ok(Py::new(py, PyValue::from(comparison))?.into_any())
    }

    /// Adds the node, the first time.
    pub fn place(&self, py: Python) -> PyResult<&Place> {
        self.added.get_or_try_init(py, || {
            let operands = self.operands.each_ref().map(|operand| operand.bind(py).clone());
            let building = self.building.as_ref().map(|graph| graph.at(py, graph.body));
            let add = || op_function::call(py, self.op_type, &operands, None);
            let value = bodies::while_building(building, add)?;
            Ok(value.cast::<PyValue>()?.get().place(py)?.clone_ref(py))
        })
    }

    pub fn added(&self, py: Python) -> Option<&Place> {
        self.added.get(py)
    }
}

/// The truth of a bool, or of a comparison of handles: `(x == y) == expected` has one too.
fn plain_truth(value: &Bound<PyAny>) -> Option<bool> {
    match value.cast::<PyValue>() {
        Ok(value) => value.get().comparison().filter(|it| !it.is_nested)?.truth,
        Err(_) => value.cast::<PyBool>().ok().map(PyBoolMethods::is_true),
    }
}

/// A number, an array, or a list whose first element is one.
fn is_constant(value: &Bound<PyAny>) -> PyResult<bool> {
    let mut first = value.clone();
    for _ in 0..opwright_ir::limits::MAX_RANK {
        if !is_sequence(&first) {
            let is_array =
                first.is_instance_of::<PyTensor>() || first.get_type().hasattr("__array__")?;
            return Ok(is_number(&first) || is_array && !first.is_instance_of::<PyValue>());
        }
        let Ok(inner) = first.get_item(0) else { break };
        first = inner;
    }
    Ok(false)
}
