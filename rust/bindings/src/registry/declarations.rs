//! The ops declared with `register_op`.

use std::sync::{Arc, Mutex};

use opwright_registry::{Declaration, Declarations, Definition, Origin, ShapeRule, Tier};
use pyo3::prelude::*;

use super::prototype::PyPrototype;
use super::python_rule::PythonRule;
use super::{PyRegistry, locked};
use crate::errors::invalid_value;

/// Holds the descriptors, and passes each op on to a registry.
#[pyclass(name = "Declarations", module = "opwright._core.registry", frozen)]
#[derive(Default)]
pub struct PyDeclarations(Mutex<Declarations<Py<PyAny>>>);

#[pymethods]
impl PyDeclarations {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Returns the descriptor that stands for this declaration. `rule` is called as
    /// [`PythonRule`] says.
    fn declare(
        &self,
        descriptor: Bound<PyAny>,
        key: String,
        source: String,
        prototype: &PyPrototype,
        rule: Py<PyAny>,
        registry: &PyRegistry,
    ) -> PyResult<Py<PyAny>> {
        let declared = Definition::clone(&prototype.0);
        let prototype = declared.prototype.clone();
        let rule = ShapeRule::Foreign(Arc::new(PythonRule::new(rule, &prototype)));
        let origin = Origin { tier: Tier::User, place: source.clone() };
        let definition = Definition { rule, origin, ..declared };

        let record = descriptor.clone().unbind();
        let kept = locked(&self.0)
            .declare(Declaration { key, source, prototype, record })
            .map(|kept| kept.clone_ref(descriptor.py()));
        let kept = kept.map_err(invalid_value)?;
        registry.insert(vec![definition]);
        Ok(kept)
    }

    fn by_key(&self, py: Python, key: &str) -> Option<Py<PyAny>> {
        locked(&self.0).by_key(key).map(|found| found.clone_ref(py))
    }

    fn by_op_type(&self, py: Python, op_type: &str) -> Option<Py<PyAny>> {
        locked(&self.0).by_op_type(op_type).map(|found| found.clone_ref(py))
    }

    /// In order of op type.
    fn descriptors(&self, py: Python) -> Vec<Py<PyAny>> {
        locked(&self.0).records().map(|found| found.clone_ref(py)).collect()
    }
}
