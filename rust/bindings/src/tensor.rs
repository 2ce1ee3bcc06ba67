//! `Tensor`, whose bytes pass between Python and Rust without a copy.

use opwright_graph::Typing;
use opwright_ir::Tensor;
use opwright_report::counted;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict};

use crate::buffer::bytes_from_py;
use crate::desc::{PyTensorDesc, desc_from_py};
use crate::errors::invalid_value;

/// A constant: a desc with its row-major, little-endian data. Immutable and hashable.
///
/// It copies a NumPy array, unless the array is read-only.
#[pyclass(name = "Tensor", module = "opwright", frozen, eq, hash, from_py_object)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PyTensor(pub Tensor);

#[pymethods]
impl PyTensor {
    #[new]
    fn new(array: &Bound<PyAny>) -> PyResult<Self> {
        tensor_from_py(array).map(Self)
    }

    /// A tensor over raw bytes. It shares a read-only buffer, and copies any other.
    #[staticmethod]
    fn from_bytes(desc: &Bound<PyAny>, data: &Bound<PyAny>) -> PyResult<Self> {
        let tensor = Self::_restore(PyTensorDesc(desc_from_py(desc)?.clone()), data)?;
        let (desc, found) = (&tensor.0.desc, tensor.0.data.len());
        let Some(count) = desc.element_count() else {
            return Err(invalid_value(format!("a constant needs a static shape, found {desc}")));
        };
        let size = |bits| (u128::from(count) * u128::from(bits)).div_ceil(8);
        match desc.dtype.bits().map(size) {
            Some(size) if size != found as u128 => {
                let expected = counted(size, "byte");
                Err(invalid_value(format!("expected {expected} for {desc}, found {found}")))
            }
            _ => Ok(tensor),
        }
    }

    #[getter]
    fn desc(&self) -> PyTensorDesc {
        PyTensorDesc(self.0.desc.clone())
    }

    fn tobytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.data)
    }

    /// A read-only array over the data.
    fn numpy<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("opwright._arrays")?.call_method1("to_array", (this,))
    }

    fn __repr__(&self) -> String {
        format!("<Tensor {}, {}>", self.0.desc, counted(self.0.data.len(), "byte"))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, impl IntoPyObject<'py> + use<'py>)> {
        let arguments = (this.get().desc(), this.get().tobytes(this.py()));
        Ok((this.get_type().getattr("_restore")?, arguments))
    }

    /// Takes any number of bytes: a file may hold a constant that contradicts its desc.
    #[staticmethod]
    fn _restore(desc: PyTensorDesc, data: &Bound<PyAny>) -> PyResult<Self> {
        let data = match data.cast::<Self>() {
            Ok(other) => other.get().0.data.clone(),
            Err(_) => bytes_from_py(data)?,
        };
        Ok(Self(Tensor::new(desc.0, data)))
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        self.tobytes(py)
    }

    /// Lends the bytes to NumPy, read-only. The array keeps this frozen owner of them alive.
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (data, interface) = (&self.0.data, PyDict::new(py));
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (data.len(),))?;
        interface.set_item("data", (data.as_ptr().expose_provenance(), true))?;
        Ok(interface)
    }
}

/// Takes a `Tensor`, or anything that NumPy can make an array of.
pub fn tensor_from_py(value: &Bound<PyAny>) -> PyResult<Tensor> {
    if let Ok(tensor) = value.cast::<PyTensor>() {
        return Ok(tensor.get().0.clone());
    }
    let tensor = value.py().import("opwright._arrays")?.call_method1("to_tensor", (value,))?;
    Ok(tensor.cast::<PyTensor>()?.get().0.clone())
}

/// A number or a list of numbers as a tensor.
pub fn literal_from_py(literal: &Bound<PyAny>, typing: Typing) -> PyResult<Tensor> {
    static EXACTLY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static BY_KIND: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    const MODULE: &str = "opwright._arrays";
    let py = literal.py();
    let tensor = match typing {
        Typing::Exactly(dtype) => {
            EXACTLY.import(py, MODULE, "literal_as")?.call1((literal, dtype.0))
        }
        Typing::ByKind { ints, floats } => {
            BY_KIND.import(py, MODULE, "literal_by_kind")?.call1((literal, ints.0, floats.0))
        }
    };
    Ok(tensor?.cast::<PyTensor>()?.get().0.clone())
}
