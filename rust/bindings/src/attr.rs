//! Attr values as plain Python values.

use opwright_graph::Typing;
use opwright_ir::limits::MAX_ATTR_DEPTH;
use opwright_ir::{Attr, AttrType, AttrValue, DataType, Ints, Name, NamedAttrs, TensorDesc};
use opwright_registry::Prototype;
use opwright_report::quoted;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::buffer::bytes_from_py;
use crate::desc::{PyTensorDesc, desc_from_py};
use crate::enums::{dtype_from_py, dtype_to_py, is_data_type_member, is_numpy_dtype};
use crate::errors::{InvalidValueError, invalid_type, invalid_value};
use crate::tensor::{PyTensor, literal_from_py, tensor_from_py};

pub fn attr_to_py<'py>(py: Python<'py>, value: &AttrValue) -> PyResult<Bound<'py, PyAny>> {
    fn list<'py, T, U: IntoPyObject<'py>>(
        py: Python<'py>,
        items: &[T],
        convert: impl Fn(&T) -> PyResult<U>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let items = items.iter().map(convert).collect::<PyResult<Vec<_>>>()?;
        Ok(PyList::new(py, items)?.into_any())
    }
    match value {
        AttrValue::Int(value) => value.into_bound_py_any(py),
        AttrValue::Float(value) => value.into_bound_py_any(py),
        AttrValue::Bool(value) => value.into_bound_py_any(py),
        AttrValue::String(value) => value.as_str().into_bound_py_any(py),
        AttrValue::Bytes(value) => Ok(PyBytes::new(py, value).into_any()),
        AttrValue::DataType(value) => dtype_to_py(py, *value),
        AttrValue::Tensor(value) => PyTensor((**value).clone()).into_bound_py_any(py),
        AttrValue::NamedAttrs(value) => named_to_py(py, value),
        AttrValue::ListInt(values) => values[..].into_bound_py_any(py),
        AttrValue::ListFloat(values) => values.into_bound_py_any(py),
        AttrValue::ListBool(values) => values.into_bound_py_any(py),
        AttrValue::ListString(values) => list(py, values, |text| Ok(PyString::new(py, text))),
        AttrValue::ListDataType(values) => list(py, values, |&dtype| dtype_to_py(py, dtype)),
        AttrValue::ListTensor(values) => list(py, values, |tensor| Ok(PyTensor(tensor.clone()))),
        AttrValue::ListNamedAttrs(values) => list(py, values, |map| named_to_py(py, map)),
        AttrValue::ListListInt(values) => list(py, values, |ints| PyList::new(py, ints)),
        AttrValue::ListListFloat(values) => values.into_bound_py_any(py),
        AttrValue::ListBytes(values) => list(py, values, |bytes| Ok(PyBytes::new(py, bytes))),
        AttrValue::TensorDesc(value) => PyTensorDesc((**value).clone()).into_bound_py_any(py),
        AttrValue::ListTensorDesc(values) => {
            list(py, values, |desc| Ok(PyTensorDesc(desc.clone())))
        }
    }
}

fn named_to_py<'py>(py: Python<'py>, named: &NamedAttrs) -> PyResult<Bound<'py, PyAny>> {
    let arguments = (named.name.as_str(), attrs_to_py(py, &named.attrs)?);
    py.import("opwright._graph.attrs")?.call_method1("NamedAttrs", arguments)
}

pub fn attrs_to_py<'py>(py: Python<'py>, attrs: &[Attr]) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for attr in attrs {
        dict.set_item(attr.name.as_str(), attr_to_py(py, &attr.value)?)?;
    }
    Ok(dict)
}

/// The attrs of an op, typed by its prototype and with floats rounded.
pub fn attrs_from_py(attrs: &Bound<PyDict>, prototype: Option<&Prototype>) -> PyResult<Vec<Attr>> {
    let convert = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
        let name = text(&name)?;
        let expected = prototype.and_then(|known| known.attr(&name)).map(|spec| spec.attr_type);
        Ok(Attr { value: attr_from_py(&name, &value, expected)?.rounded(), name })
    };
    attrs.iter().map(convert).collect()
}

/// Takes the `expected` type where the value can be read as one, and otherwise the value's own:
/// whether that is a fault is for the rules to say. Floats are not rounded, but each can be.
pub fn attr_from_py(
    name: &str,
    value: &Bound<PyAny>,
    expected: Option<AttrType>,
) -> PyResult<AttrValue> {
    let is_refusal = |error: &PyErr| error.is_instance_of::<InvalidValueError>(value.py());
    let coerced = expected.and_then(|expected| match expected {
        // Most of GE's ops take a dtype as an int: `dst_type`, `dtype`, `out_type`.
        AttrType::Int if name.ends_with("type") && !value.is_instance_of::<PyInt>() => {
            dtype_from_py(value).ok().map(|dtype| Ok(AttrValue::Int(dtype.0.into())))
        }
        // A number that a float cannot hold must not slip in as an int.
        AttrType::Float | AttrType::ListFloat | AttrType::ListListFloat => {
            Some(read_as(expected, value, 0))
                .filter(|read| read.as_ref().err().is_none_or(is_refusal))
        }
        _ => read_as(expected, value, 0).ok().map(Ok),
    });
    coerced.unwrap_or_else(|| read(value, 0)).map_err(|error| {
        let py = value.py();
        let message = format!("attr {}: {}", quoted(name), error.value(py));
        PyErr::from_type(error.get_type(py), message)
    })
}

fn read(value: &Bound<PyAny>, depth: usize) -> PyResult<AttrValue> {
    read_as(own_type(value, 0)?, value, depth)
}

fn own_type(value: &Bound<PyAny>, list_depth: usize) -> PyResult<AttrType> {
    let refusal = || invalid_type("a number, string, dtype, tensor or list", value);
    Ok(if value.is_instance_of::<PyBool>() {
        AttrType::Bool
    } else if value.is_instance_of::<PyInt>() {
        let is_dtype = !value.is_exact_instance_of::<PyInt>() && is_data_type_member(value)?;
        if is_dtype { AttrType::DataType } else { AttrType::Int }
    } else if value.is_instance_of::<PyFloat>() {
        AttrType::Float
    } else if value.is_instance_of::<PyString>() {
        AttrType::String
    } else if value.is_instance_of::<PyBytes>() {
        AttrType::Bytes
    } else if value.is_instance_of::<PyDict>() {
        AttrType::NamedAttrs
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        list_type(value, list_depth)?
    } else if value.is_instance_of::<PyTensor>() {
        AttrType::Tensor
    } else if value.is_instance_of::<PyTensorDesc>() {
        AttrType::TensorDesc
    } else if is_numpy_dtype(value)? {
        AttrType::DataType
    } else if value.hasattr("__array__")? && value.hash().is_err() {
        // Of NumPy's values, only scalars can be hashed.
        AttrType::Tensor
    } else if value.hasattr("__array__")? && value.hasattr("item")? {
        match value.call_method0("item")? {
            item if !item.hasattr("__array__")? => own_type(&item, list_depth)?,
            // Python has no type for a long double, real or complex, so that is its own item.
            item if item.hasattr("as_integer_ratio")? => AttrType::Float,
            _ => return Err(refusal()),
        }
    } else {
        return Err(refusal());
    })
}

fn list_type(list: &Bound<PyAny>, list_depth: usize) -> PyResult<AttrType> {
    let refusal = || invalid_value("only lists of numbers can be nested, and only once");
    if list_depth > 1 {
        return Err(refusal());
    }
    let types = each(list, |item| own_type(item, list_depth + 1))?;
    Ok(match types.first() {
        Some(AttrType::Int) if types.contains(&AttrType::Float) => AttrType::ListFloat,
        None | Some(AttrType::Int) => AttrType::ListInt,
        Some(AttrType::Float) => AttrType::ListFloat,
        Some(AttrType::Bool) => AttrType::ListBool,
        Some(AttrType::String) => AttrType::ListString,
        Some(AttrType::DataType) => AttrType::ListDataType,
        Some(AttrType::Tensor) => AttrType::ListTensor,
        Some(AttrType::NamedAttrs) => AttrType::ListNamedAttrs,
        Some(AttrType::Bytes) => AttrType::ListBytes,
        Some(AttrType::TensorDesc) => AttrType::ListTensorDesc,
        Some(AttrType::ListInt) if !types.contains(&AttrType::ListFloat) => AttrType::ListListInt,
        Some(AttrType::ListInt | AttrType::ListFloat) => AttrType::ListListFloat,
        Some(_) => return Err(refusal()),
    })
}

fn read_as(attr_type: AttrType, value: &Bound<PyAny>, depth: usize) -> PyResult<AttrValue> {
    let ints = |value: &Bound<PyAny>| each(value, int).map(Ints::from_vec);
    Ok(match attr_type {
        AttrType::Int => AttrValue::Int(int(value)?),
        AttrType::Float => AttrValue::Float(float(value)?),
        AttrType::Bool => AttrValue::Bool(boolean(value)?),
        AttrType::String => AttrValue::String(text(value)?),
        AttrType::Bytes => AttrValue::Bytes(bytes_from_py(value)?),
        AttrType::DataType => AttrValue::DataType(dtype_from_py(value)?),
        AttrType::Tensor => AttrValue::Tensor(Box::new(tensor_from_py(value)?)),
        AttrType::NamedAttrs => AttrValue::NamedAttrs(named(value, depth)?),
        AttrType::ListInt => AttrValue::ListInt(ints(value)?),
        AttrType::ListFloat => AttrValue::ListFloat(each(value, float)?),
        AttrType::ListBool => AttrValue::ListBool(each(value, boolean)?),
        AttrType::ListString => AttrValue::ListString(each(value, text)?),
        AttrType::ListDataType => AttrValue::ListDataType(each(value, dtype_from_py)?),
        AttrType::ListTensor => AttrValue::ListTensor(each(value, tensor_from_py)?),
        AttrType::ListNamedAttrs => {
            AttrValue::ListNamedAttrs(each(value, |item| named(item, depth))?)
        }
        AttrType::ListListInt => AttrValue::ListListInt(each(value, ints)?),
        AttrType::ListListFloat => AttrValue::ListListFloat(each(value, |row| each(row, float))?),
        AttrType::ListBytes => AttrValue::ListBytes(each(value, bytes_from_py)?),
        AttrType::TensorDesc => AttrValue::TensorDesc(Box::new(desc(value)?)),
        AttrType::ListTensorDesc => AttrValue::ListTensorDesc(each(value, desc)?),
    })
}

fn each<T>(list: &Bound<PyAny>, read: impl Fn(&Bound<PyAny>) -> PyResult<T>) -> PyResult<Vec<T>> {
    let items: Vec<Bound<PyAny>> = list.extract().map_err(|_| invalid_type("a list", list))?;
    items.iter().map(read).collect()
}

fn int(value: &Bound<PyAny>) -> PyResult<i64> {
    match value.extract() {
        Ok(number) if !value.is_instance_of::<PyBool>() => Ok(number),
        Err(_) if value.is_instance_of::<PyInt>() => {
            Err(invalid_value("the integer does not fit in 64 bits"))
        }
        _ => Err(invalid_type("an int", value)),
    }
}

/// GE holds a float attr in 32 bits. Only one that does not plainly fit them is tried as a
/// tensor, so that usual attrs need no NumPy.
fn float(value: &Bound<PyAny>) -> PyResult<f64> {
    let is_int = !value.is_instance_of::<PyFloat>() && value.hasattr("__index__")?;
    let number = match value.extract::<f64>() {
        Ok(number) if !value.is_instance_of::<PyBool>() => number,
        Err(_) if value.is_instance_of::<PyInt>() => {
            return Err(invalid_value("the integer does not fit in 64 bits"));
        }
        _ => return Err(invalid_type("a float", value)),
    };
    let plainly_fits = match is_int {
        true => number.abs() <= f64::from(1 << f32::MANTISSA_DIGITS),
        false => (number as f32).is_normal() || number == 0.0 || !number.is_finite(),
    };
    if !plainly_fits {
        let given = if is_int { value.clone() } else { number.into_bound_py_any(value.py())? };
        literal_from_py(&given, Typing::Exactly(DataType::FLOAT))?;
    }
    Ok(number)
}

fn boolean(value: &Bound<PyAny>) -> PyResult<bool> {
    value.extract().map_err(|_| invalid_type("a bool", value))
}

fn text(value: &Bound<PyAny>) -> PyResult<Name> {
    let text = value.cast::<PyString>().map_err(|_| invalid_type("a str", value))?;
    text.to_str().map(Name::from).map_err(|_| invalid_value("the string is not valid Unicode"))
}

fn desc(value: &Bound<PyAny>) -> PyResult<TensorDesc> {
    desc_from_py(value).cloned()
}

fn named(value: &Bound<PyAny>, depth: usize) -> PyResult<NamedAttrs> {
    if depth >= MAX_ATTR_DEPTH {
        return Err(invalid_value(format!("dicts are nested more than {MAX_ATTR_DEPTH} deep")));
    }
    let members = value.cast::<PyDict>().map_err(|_| invalid_type("a dict", value))?;
    let convert = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
        Ok(Attr { name: text(&name)?, value: read(&value, depth + 1)?.rounded() })
    };
    let attrs = members.iter().map(convert).collect::<PyResult<_>>()?;
    let name = value.getattr_opt("name")?.map(|name| text(&name)).transpose()?;
    Ok(NamedAttrs { name: name.unwrap_or_default(), attrs })
}
