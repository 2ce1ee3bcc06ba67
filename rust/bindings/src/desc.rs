//! `TensorDesc`.

use std::fmt::Write;

use opwright_ir::{DataType, Format, Shape, TensorDesc};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::enums::{dtype_from_py, dtype_to_py, format_from_py, format_to_py};
use crate::errors::{InvalidTypeError, invalid_type, invalid_value};
use crate::registry::rule_call;

/// The type of a tensor: its shape, dtype and format. Immutable and hashable.
///
/// A dim of -1 is unknown, and the shape `[-2]` has an unknown rank. `shape_range` holds one
/// `(low, high)` per unknown dim or per dim, where a `high` of -1 is unbounded.
#[pyclass(name = "TensorDesc", module = "opwright", frozen, eq, hash, from_py_object)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PyTensorDesc(pub TensorDesc);

/// Every field, in a form that pickles. It can hold what the constructor would refuse.
type State = (i32, u32, Vec<i64>, Vec<(i64, i64)>, u8, Vec<i64>);

#[pymethods]
impl PyTensorDesc {
    #[new]
    #[pyo3(signature = (
        shape, data_type = None, format = None, *,
        shape_range = None, origin_shape = None, origin_format = None, sub_format = 0,
    ))]
    fn new(
        shape: &Bound<PyAny>,
        data_type: Option<&Bound<PyAny>>,
        format: Option<&Bound<PyAny>>,
        shape_range: Option<&Bound<PyAny>>,
        origin_shape: Option<&Bound<PyAny>>,
        origin_format: Option<&Bound<PyAny>>,
        #[pyo3(from_py_with = sub_format_from_py)] sub_format: u16,
    ) -> PyResult<Py<Self>> {
        let dtype = data_type.map_or(Ok(DataType::FLOAT), dtype_from_py)?;
        let format = format.map_or(Ok(Format::ND), format_from_py)?;
        let mut desc = TensorDesc::new(&shape_from_py(shape)?, dtype, format);
        desc.origin_format = origin_format.map_or(Ok(format), format_from_py)?;
        if let Some(origin_shape) = origin_shape {
            desc.origin_shape = shape_from_py(origin_shape)?;
        }
        desc.sub_format = sub_format;
        let ranges = shape_range.map(ranges_from_py).transpose()?.unwrap_or_default();
        if !ranges.is_empty() {
            desc = desc.with_ranges(&ranges).map_err(invalid_value)?;
        } else if desc.is_own_origin() {
            return rule_call::desc_with_dims(desc, shape);
        }
        Py::new(shape.py(), Self(desc))
    }

    #[getter]
    fn shape<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let plain = || Ok(PyTuple::new(this.py(), &this.get().0.shape)?.into_any());
        rule_call::shape_to_py(this).unwrap_or_else(plain)
    }

    #[getter]
    fn origin_shape<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let plain = || Ok(PyTuple::new(this.py(), &this.get().0.origin_shape)?.into_any());
        rule_call::shape_to_py(this).unwrap_or_else(plain)
    }

    /// In a shape rule, the elements of a constant input, in one flat tuple. Otherwise `None`.
    #[getter]
    fn const_value<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, PyAny>>> {
        rule_call::value_to_py(this)
    }

    /// One `(low, high)` per dim, or none at all.
    #[getter]
    fn shape_range<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.0.ranges)
    }

    #[getter]
    fn data_type<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        dtype_to_py(py, self.0.dtype)
    }

    #[getter]
    fn format<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        format_to_py(py, self.0.format)
    }

    #[getter]
    fn origin_format<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        format_to_py(py, self.0.origin_format)
    }

    /// The group count of the FRACTAL_Z family; 0 for none.
    #[getter]
    fn sub_format(&self) -> u16 {
        self.0.sub_format
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    pub fn __repr__(&self) -> String {
        let desc = &self.0;
        let spell = |name: Option<&str>, number: i32| {
            name.map_or_else(|| number.to_string(), |name| format!("'{name}'"))
        };
        let format = |format: Format| spell(format.name(), format.0.into());
        let dtype = spell(desc.dtype.name(), desc.dtype.0);
        let mut text = format!("TensorDesc({:?}, {dtype}, {}", desc.shape, format(desc.format));
        let extras = [
            (!desc.ranges.is_empty(), "shape_range", format!("{:?}", desc.ranges)),
            (desc.origin_shape != desc.shape, "origin_shape", format!("{:?}", desc.origin_shape)),
            (desc.origin_format != desc.format, "origin_format", format(desc.origin_format)),
            (desc.sub_format != 0, "sub_format", desc.sub_format.to_string()),
        ];
        for (_, keyword, value) in extras.into_iter().filter(|extra| extra.0) {
            write!(text, ", {keyword}={value}").expect("writing to a string");
        }
        text + ")"
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (State,))> {
        let desc = &this.get().0;
        let state = (
            desc.dtype.0,
            desc.packed_format(),
            desc.shape.to_vec(),
            desc.ranges.clone(),
            desc.origin_format.0,
            desc.origin_shape.to_vec(),
        );
        Ok((this.get_type().getattr("_restore")?, (state,)))
    }

    #[staticmethod]
    fn _restore(state: State) -> Self {
        let (dtype, format, shape, ranges, origin_format, origin_shape) = state;
        let mut desc = TensorDesc::new(&shape, DataType(dtype), Format(origin_format));
        desc.set_packed_format(format);
        Self(TensorDesc { ranges, origin_shape: origin_shape.into(), ..desc })
    }
}

fn shape_from_py(value: &Bound<PyAny>) -> PyResult<Shape> {
    let dims: Vec<i64> = sequence(value, "a shape of 64-bit integers")?;
    TensorDesc::validate_shape(&dims).map_err(invalid_value)?;
    Ok(Shape::from_slice(&dims))
}

fn sub_format_from_py(value: &Bound<PyAny>) -> PyResult<u16> {
    let refusal = || format!("expected a sub_format from 0 to 65535, found {value:?}");
    value.extract().map_err(|_| invalid_value(refusal()))
}

pub fn desc_from_py<'a>(value: &'a Bound<PyAny>) -> PyResult<&'a TensorDesc> {
    Ok(&value.cast::<PyTensorDesc>().map_err(|_| invalid_type("a TensorDesc", value))?.get().0)
}

fn ranges_from_py(value: &Bound<PyAny>) -> PyResult<Vec<(i64, i64)>> {
    let pairs: Vec<[i64; 2]> = sequence(value, "(low, high) pairs of 64-bit integers")?;
    Ok(pairs.into_iter().map(Into::into).collect())
}

fn sequence<'py, T: FromPyObjectOwned<'py>>(
    value: &Bound<'py, PyAny>,
    expected: &str,
) -> PyResult<Vec<T>> {
    match value.extract() {
        Ok(items) if !value.is_instance_of::<PyString>() => Ok(items),
        _ => Err(InvalidTypeError::new_err(format!("expected {expected}, found {value:?}"))),
    }
}
