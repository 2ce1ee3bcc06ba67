//! What a Python shape rule knows beyond its descs: expressions for dims, and constants.
//!
//! A `TensorDesc` holds neither. They are kept beside the Python objects for the length of one call,
//! so no expression outlives the pass that it belongs to.

use std::cell::RefCell;
use std::collections::HashMap;

use opwright_ir::{DataType, Dim, Dims, Known, TensorDesc};
use opwright_registry::Input;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

use super::parts::tuple_of;
use crate::desc::PyTensorDesc;

type Object<'py> = Bound<'py, PyAny>;

thread_local! {
    static CALL: RefCell<Option<Call>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub struct Call {
    /// By the address of the desc, which the entry keeps alive.
    descs: HashMap<usize, (Py<PyTensorDesc>, Facts)>,
    /// The rule took -1 for a real size in a comparison, so it may have picked the wrong dim.
    has_guessed: bool,
    /// The rule asked for the value of an input that is no constant.
    pub has_missed_a_value: bool,
}

#[derive(Clone, Default)]
struct Facts {
    dims: Option<Dims>,
    value: Option<Value>,
    is_input: bool,
}

#[derive(Clone)]
enum Value {
    Ints(Dims),
    Floats(Vec<f64>),
}

/// The size that an `opwright._dims.UnknownDim` stands for.
#[pyclass(module = "opwright._core.registry", frozen)]
pub struct Extent(Dim);

impl Call {
    /// Runs a rule, which may run others in turn.
    pub fn around<T>(rule: impl FnOnce() -> T) -> (T, Self) {
        let outer = CALL.replace(Some(Self::default()));
        let result = rule();
        (result, CALL.replace(outer).unwrap_or_default())
    }

    /// The shape of a desc that the rule returned.
    pub fn dims_of(&self, returned: &Py<PyTensorDesc>) -> Option<Dims> {
        let desc = &returned.get().0;
        match self.descs.get(&returned.as_ptr().addr()) {
            Some((_, facts)) if !self.has_guessed => facts.dims.clone(),
            Some((_, facts)) if !facts.is_input => {
                TensorDesc::new(&desc.shape, desc.dtype, desc.format).dims()
            }
            _ => desc.dims(),
        }
    }
}

fn in_call<T>(read: impl FnOnce(&mut Call) -> T) -> Option<T> {
    CALL.with_borrow_mut(|call| call.as_mut().map(read))
}

fn facts_of(desc: &Bound<PyTensorDesc>) -> Option<Facts> {
    in_call(|call| Some(call.descs.get(&desc.as_ptr().addr())?.1.clone()))?
}

fn keep(py: Python, desc: TensorDesc, facts: Facts) -> PyResult<Py<PyTensorDesc>> {
    let desc = Py::new(py, PyTensorDesc(desc))?;
    in_call(|call| call.descs.insert(desc.as_ptr().addr(), (desc.clone_ref(py), facts)));
    Ok(desc)
}

pub fn input_to_py(py: Python, input: Input) -> PyResult<Py<PyTensorDesc>> {
    let operand = input.operand;
    // An element that is not known reads as -1, which would pass for a value if it may be negative.
    let is_readable = |element: &Dim| element.size().is_some() || element.low() >= 0;
    let value = match (operand.value, operand.ints()) {
        (Known::Nothing, _) => None,
        (_, Some(ints)) => ints.iter().all(is_readable).then_some(Value::Ints(ints)),
        (_, None) => operand.floats().map(Value::Floats),
    };
    keep(py, operand.desc.clone(), Facts { dims: operand.dims(), value, is_input: true })
}

/// A desc as rules see it: in its origin shape and format.
#[pyfunction]
pub fn logical_desc(given: Bound<PyTensorDesc>) -> PyResult<Py<PyTensorDesc>> {
    let desc = &given.get().0;
    if desc.is_own_origin() {
        return Ok(given.unbind());
    }
    let logical = TensorDesc::from_dims(desc.dims().as_deref(), desc.dtype, desc.origin_format);
    keep(given.py(), logical, facts_of(&given).unwrap_or_default())
}

/// Makes a desc that has no ranges yet, and gives it those of the unknown dims in `shape`.
pub fn desc_with_dims(mut desc: TensorDesc, shape: &Object) -> PyResult<Py<PyTensorDesc>> {
    let py = shape.py();
    let has_unknown_dims = desc.is_dynamic() && !desc.has_unknown_rank();
    if !has_unknown_dims || in_call(|_| ()).is_none() {
        return Py::new(py, PyTensorDesc(desc));
    }
    let size = |item: PyResult<Object>| {
        let dim = dim_from_py(&item?)?;
        let is_nonsense = dim != Dim::ZERO && dim.high().is_some_and(|high| high <= 0);
        Ok(if is_nonsense { Dim::ANY } else { dim.max(Dim::ZERO) })
    };
    let dims = shape.try_iter()?.map(size).collect::<PyResult<Dims>>()?;
    desc.ranges = TensorDesc::from_dims(Some(&dims), desc.dtype, desc.format).ranges;
    keep(py, desc, Facts { dims: Some(dims), ..Facts::default() })
}

/// The origin shape, if this is a desc of the running rule and has unknown dims.
pub fn shape_to_py<'py>(desc: &Bound<'py, PyTensorDesc>) -> Option<PyResult<Object<'py>>> {
    let plain = &desc.get().0;
    let dims = (plain.is_dynamic() && plain.is_own_origin()).then(|| facts_of(desc)?.dims)??;
    Some(tuple_of(desc.py(), dims, dim_to_py))
}

pub fn value_to_py<'py>(desc: &Bound<'py, PyTensorDesc>) -> PyResult<Option<Object<'py>>> {
    let py = desc.py();
    let value = match facts_of(desc).and_then(|facts| facts.value) {
        Some(Value::Ints(ints)) if desc.get().0.dtype == DataType::BOOL => {
            tuple_of(py, ints, |py, element| (element != Dim::ZERO).into_bound_py_any(py))
        }
        Some(Value::Ints(ints)) => tuple_of(py, ints, dim_to_py),
        Some(Value::Floats(floats)) => tuple_of(py, floats, |py, it| it.into_bound_py_any(py)),
        None => {
            in_call(|call| call.has_missed_a_value = true);
            return Ok(None);
        }
    };
    value.map(Some)
}

fn unknown_dim_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    CLASS.import(py, "opwright._dims", "UnknownDim")
}

fn dim_to_py(py: Python, dim: Dim) -> PyResult<Object> {
    match dim.size() {
        Some(size) => size.into_bound_py_any(py),
        None => unknown_dim_class(py)?.call1((Extent(dim),)),
    }
}

fn dim_from_py(dim: &Object) -> PyResult<Dim> {
    if dim.is_instance(unknown_dim_class(dim.py())?)? {
        return Ok(dim.getattr("extent")?.cast::<Extent>()?.get().0);
    }
    dim.extract().map(Dim::fixed)
}

/// `operator` is `+`, `-`, `*` or `//`.
#[pyfunction]
pub fn combine_dims<'py>(
    left: Object<'py>,
    operator: &str,
    right: Object,
) -> PyResult<Object<'py>> {
    let (py, left, right) = (left.py(), dim_from_py(&left)?, dim_from_py(&right)?);
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        _ => left.floor_div(right),
    };
    dim_to_py(py, result)
}

/// Each method notes a comparison whose answer for -1 may not be that for the real size.
#[pymethods]
impl Extent {
    fn note_equality(&self, size: i64) {
        in_call(|call| call.has_guessed |= size > 0 && self.0.admits(size));
    }

    fn note_order(&self, other: Object) -> PyResult<()> {
        let other = dim_from_py(&other)?;
        let is_below = |size| size <= 0 || self.0.high().is_some_and(|high| high < size);
        in_call(|call| call.has_guessed |= !other.size().is_some_and(is_below));
        Ok(())
    }
}
