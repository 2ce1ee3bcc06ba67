//! What the walk over an ONNX model asks of Python.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use opwright_lower::onnx::{Call, Extensions};
use opwright_lower::{Lowered, Values};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use super::builder::{ValueRef, lend, values};
use super::refusal::in_python;
use crate::attr::attrs_to_py;
use crate::desc::PyTensorDesc;
use crate::workers::is_python_allowed;

/// An `opwright.lowering.onnx_hooks.Hooks`.
#[derive(Clone)]
pub struct Hooks {
    object: Arc<Py<PyAny>>,
    op_types: HashSet<String>,
}

impl Hooks {
    pub fn new(object: &Bound<PyAny>) -> PyResult<Self> {
        let op_types: Vec<String> = object.getattr("op_types")?.extract()?;
        Ok(Self {
            object: object.clone().unbind().into(),
            op_types: op_types.into_iter().collect(),
        })
    }
}

impl Extensions for Hooks {
    fn lowers(&self, op: &str) -> bool {
        self.op_types.contains(op)
    }

    fn lower<'b>(&self, call: &Call<'_, 'b>) -> Lowered<Values<'b>> {
        let attrs = call.plain_attrs()?;
        let inputs = Vec::from_iter(call.inputs.iter().map(|input| input.map(ValueRef::from)));
        let labels = Vec::from_iter((1..=inputs.len()).map(|index| call.input_label(index)));
        let declared = call.declared().into_iter();
        let declared = declared.map(|fact| Some(PyTensorDesc((*fact?.desc).clone())));
        lend(call.b, |py, builder| {
            let node = PyDict::new(py);
            node.set_item("op_type", call.op.to_string())?;
            node.set_item("name", call.b.source_name())?;
            node.set_item("output_count", call.output_count)?;
            node.set_item("declared", Vec::from_iter(declared))?;
            node.set_item("version", call.version)?;
            node.set_item("input_labels", labels)?;
            let arguments = (builder, inputs, attrs_to_py(py, &attrs)?);
            let results = self.object.bind(py).call_method("lower", arguments, Some(&node))?;
            values(call.b, &results.extract::<Vec<ValueRef>>()?)
        })
    }

    fn definition(
        &self,
        op_type: &str,
        version: i64,
        node: &[u8],
        input_types: &[Bytes],
    ) -> Lowered<Vec<u8>> {
        in_python(|py| {
            let types = Vec::from_iter(input_types.iter().map(|it| PyBytes::new(py, it)));
            let arguments = (op_type, version, PyBytes::new(py, node), types);
            self.object.bind(py).call_method1("definition", arguments)?.extract()
        })
    }

    fn begin_pass(&self, node_count: usize) -> Lowered<()> {
        if !is_python_allowed() {
            return Ok(());
        }
        in_python(|py| self.object.call_method1(py, "begin_pass", (node_count,)).map(drop))
    }
}
