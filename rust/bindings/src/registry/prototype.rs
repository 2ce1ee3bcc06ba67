//! `Prototype`.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use opwright_registry::{Definition, Engine, Origin, Prototype, ShapeRule, Subgraph, Tier};
use opwright_report::printable;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::kernels::{self, KernelFields};
use super::parts::{self, AttrFields, PortFields, SymbolFields, tuple_of};
use crate::errors::invalid_value;

/// The interface of an op type: its ports, attrs, subgraphs and dtype symbols, each in order.
///
/// Two prototypes are equal if their interfaces are, wherever they came from. NaN equals NaN.
#[pyclass(name = "Prototype", module = "opwright", frozen, eq, hash)]
pub struct PyPrototype(pub Arc<Definition>);

impl PartialEq for PyPrototype {
    fn eq(&self, other: &Self) -> bool {
        self.0.prototype == other.0.prototype
    }
}

impl Hash for PyPrototype {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.prototype.hash(state);
    }
}

#[pymethods]
impl PyPrototype {
    #[new]
    #[pyo3(signature = (
        op_type, inputs = Vec::new(), outputs = Vec::new(), attrs = Vec::new(),
        subgraphs = Vec::new(), symbols = Vec::new(),
    ))]
    fn new(
        op_type: &str,
        inputs: Vec<PortFields>,
        outputs: Vec<PortFields>,
        attrs: Vec<AttrFields>,
        subgraphs: Vec<(String, bool)>,
        symbols: Vec<SymbolFields>,
    ) -> PyResult<Self> {
        let slot = |(name, dynamic): (String, bool)| Subgraph { name: name.into(), dynamic };
        let prototype = Prototype {
            op_type: op_type.into(),
            inputs: inputs.into_iter().map(parts::port_from_py).collect::<PyResult<_>>()?,
            outputs: outputs.into_iter().map(parts::port_from_py).collect::<PyResult<_>>()?,
            attrs: attrs.into_iter().map(parts::attr_spec_from_py).collect::<PyResult<_>>()?,
            subgraphs: subgraphs.into_iter().map(slot).collect(),
            symbols: symbols.into_iter().map(parts::symbol_from_py).collect::<PyResult<_>>()?,
        };
        let origin = Origin { tier: Tier::User, place: "made in Python".into() };
        Ok(Self(Arc::new(Definition::new(prototype, ShapeRule::default(), origin))))
    }

    #[getter]
    fn op_type(&self) -> &str {
        &self.0.prototype.op_type
    }

    /// The attrs whose default only GE knows.
    #[getter]
    fn _unknown_defaults(&self) -> Vec<&str> {
        let attrs = self.0.prototype.attrs.iter().filter(|attr| attr.has_unknown_default());
        attrs.map(|attr| attr.name.as_str()).collect()
    }

    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let prototype = &self.0.prototype;
        tuple_of(py, &prototype.inputs, |py, port| parts::port_to_py(py, port, prototype))
    }

    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let prototype = &self.0.prototype;
        tuple_of(py, &prototype.outputs, |py, port| parts::port_to_py(py, port, prototype))
    }

    #[getter]
    fn attrs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        tuple_of(py, &self.0.prototype.attrs, parts::attr_spec_to_py)
    }

    #[getter]
    fn subgraphs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        tuple_of(py, &self.0.prototype.subgraphs, parts::subgraph_to_py)
    }

    #[getter]
    fn symbols<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        tuple_of(py, &self.0.prototype.symbols, parts::symbol_to_py)
    }

    /// The combinations of dtype and format of its AI Core kernel for every chip, if it has one.
    #[getter]
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let mut listing = self.0.kernels.iter().filter(|it| it.lists_every_port());
        let common = listing.find(|it| it.engine == Engine::AiCore && it.family.is_none());
        common.map(|kernel| kernels::columns_to_py(py, kernel)).transpose()
    }

    /// The kernels that its OpDef, msopgen file or declaration describes. A toolkit's tables are
    /// not among them.
    #[getter]
    fn kernels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        tuple_of(py, &self.0.kernels, kernels::to_py)
    }

    /// The ONNX ops that its own plugins take, as in `ai.onnx::11::LeakyRelu`.
    #[getter]
    fn onnx_ops<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.onnx_ops.iter().map(|key| key.as_str()))
    }

    /// The methods that its OpDef calls, and that nothing here records.
    #[getter]
    fn _other_calls(&self) -> Vec<&str> {
        self.0.other_calls.iter().map(|call| call.as_str()).collect()
    }

    /// A copy with other kernels, and with other ONNX ops if they are given.
    #[pyo3(signature = (kernels, onnx_ops = None))]
    fn _with(&self, kernels: Vec<KernelFields>, onnx_ops: Option<Vec<String>>) -> PyResult<Self> {
        let mut copy = Definition::clone(&self.0);
        copy.kernels = kernels.into_iter().map(kernels::from_py).collect::<PyResult<_>>()?;
        if !copy.kernels.iter().all(|kernel| kernel.fits(&copy.prototype)) {
            return Err(invalid_value("expected each kernel to have the ports of its op"));
        }
        if let Some(keys) = onnx_ops {
            copy.onnx_ops = keys.into_iter().map(Into::into).collect();
        }
        Ok(Self(Arc::new(copy)))
    }

    /// Where it came from, in words.
    #[getter]
    fn origin(&self) -> String {
        self.0.origin.to_string()
    }

    /// `"built-in"`, `"toolkit"`, `"vendor"` or `"user"`, in rising order of priority.
    #[getter]
    fn tier(&self) -> &'static str {
        match self.0.origin.tier {
            Tier::BuiltIn => "built-in",
            Tier::Toolkit => "toolkit",
            Tier::Vendor => "vendor",
            Tier::User => "user",
        }
    }

    /// `"built-in"`, `"Python"`, or `"unknown: "` and the reason.
    #[getter]
    fn shape_rule(&self) -> String {
        match self.0.rule {
            ShapeRule::Native(_) => "built-in".into(),
            ShapeRule::Foreign(_) => "Python".into(),
            ShapeRule::Unknown(reason) => format!("unknown: {reason}"),
        }
    }

    fn __str__(&self) -> String {
        printable(&self.0.prototype.to_string()).into()
    }

    fn __repr__(&self) -> String {
        format!("<Prototype {}>", self.__str__())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        let dumped = serde_json::to_string(&this.get().0).map_err(invalid_value)?;
        Ok((this.get_type().getattr("_restore")?, (dumped,)))
    }

    #[staticmethod]
    fn _restore(dumped: &str) -> PyResult<Self> {
        let restored: Arc<Definition> = serde_json::from_str(dumped).map_err(invalid_value)?;
        // Only a built-in op can get its rule back.
        let built_in = opwright_ops::registry().get(&restored.prototype.op_type).cloned();
        Ok(Self(built_in.filter(|_| restored.origin.tier == Tier::BuiltIn).unwrap_or(restored)))
    }
}
