//! `opwright._core.registry`.

mod declarations;
mod exact;
mod kernels;
mod parts;
mod prototype;
mod python_rule;
mod readers;
pub mod rule_call;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opwright_ir::Name;
use opwright_registry::{Definition, Registry};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};

use self::prototype::PyPrototype;
use crate::errors::invalid_value;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyRegistry>()?;
    module.add_class::<PyPrototype>()?;
    module.add_class::<declarations::PyDeclarations>()?;
    module.add_function(wrap_pyfunction!(exact::exactly_equal, module)?)?;
    module.add_function(wrap_pyfunction!(exact::exact_hash, module)?)?;
    module.add_class::<rule_call::Extent>()?;
    module.add_function(wrap_pyfunction!(rule_call::combine_dims, module)?)?;
    module.add_function(wrap_pyfunction!(rule_call::logical_desc, module)?)?;
    kernels::populate(module)?;
    parts::populate(module)?;
    readers::populate(module)
}

/// No Python code runs while a lock of this module is held, so none can deadlock with the GIL.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts with the built-in ops.
#[pyclass(name = "Registry", module = "opwright._core.registry", frozen, subclass)]
pub struct PyRegistry {
    definitions: Mutex<Arc<Registry>>,
    /// The functions that each new node of a type starts with, by op type.
    #[pyo3(get, name = "_hooks")]
    pub hooks: Py<PyDict>,
}

impl PyRegistry {
    /// The definitions as they stand now. A later `load` does not reach them.
    pub fn current(&self) -> Arc<Registry> {
        locked(&self.definitions).clone()
    }

    /// What is replaced may hold Python objects, so it is dropped after the lock is released.
    pub fn insert(&self, definitions: Vec<Definition>) {
        let mut replaced = Vec::new();
        let mut current = locked(&self.definitions);
        let registry = Arc::make_mut(&mut current);
        for definition in definitions {
            replaced.extend(registry.get(&definition.prototype.op_type).cloned());
            registry.insert(definition);
        }
    }

    pub fn add_onnx_ops(&self, keys: impl IntoIterator<Item = Name>) {
        Arc::make_mut(&mut locked(&self.definitions)).add_onnx_ops(keys);
    }
}

#[pymethods]
impl PyRegistry {
    #[new]
    fn new(py: Python) -> Self {
        let definitions = Mutex::new(Arc::new(opwright_ops::registry().clone()));
        Self { definitions, hooks: PyDict::new(py).unbind() }
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.hooks)
    }

    fn __len__(&self) -> usize {
        self.current().op_types().count()
    }

    fn _find(&self, op_type: &Bound<PyAny>) -> Option<PyPrototype> {
        self.current().get(op_type.extract().ok()?).cloned().map(PyPrototype)
    }

    /// In order.
    fn _op_types(&self) -> Vec<String> {
        let mut op_types: Vec<_> = self.current().op_types().map(String::from).collect();
        op_types.sort_unstable();
        op_types
    }

    fn _take_definitions_of(&self, other: &Self) {
        let mut definitions = other.current();
        std::mem::swap(&mut definitions, &mut locked(&self.definitions));
    }

    /// Every definition that is not built in, without its rule, and the keys of the ONNX plugins.
    fn _dump(&self) -> PyResult<String> {
        let registry = self.current();
        let all = (Vec::from_iter(registry.loaded()), Vec::from_iter(registry.onnx_ops()));
        serde_json::to_string(&all).map_err(invalid_value)
    }

    fn _restore(&self, dumped: &str) -> PyResult<()> {
        let (definitions, keys): (_, Vec<_>) =
            serde_json::from_str(dumped).map_err(invalid_value)?;
        self.insert(definitions);
        self.add_onnx_ops(keys);
        Ok(())
    }
}
