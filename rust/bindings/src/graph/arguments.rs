//! Plain arguments. PyO3's own conversions would raise errors that are no `opwright.Error`.

use std::sync::Arc;

use opwright_ir::{Name, TensorDesc};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyMapping, PyString};

use crate::desc::desc_from_py;
use crate::errors::{invalid_type, invalid_value};

pub fn str_from_py<'a>(name: &'a Bound<PyAny>) -> PyResult<&'a str> {
    let text = name.cast::<PyString>().map_err(|_| invalid_type("a str as a name", name))?;
    text.to_str().map_err(|_| invalid_value("the name is not valid Unicode"))
}

pub fn name_from_py(name: &Bound<PyAny>) -> PyResult<Name> {
    str_from_py(name).map(Name::from)
}

pub fn optional_str_from_py<'a>(name: &'a Bound<PyAny>) -> PyResult<Option<&'a str>> {
    (!name.is_none()).then(|| str_from_py(name)).transpose()
}

pub fn count_from_py(count: &Bound<PyAny>) -> PyResult<usize> {
    count.extract().map_err(|_| match count.is_instance_of::<PyInt>() {
        true => invalid_value(format!("expected a count or position of 0 or more, found {count}")),
        false => invalid_type("an int", count),
    })
}

pub fn shared_desc_from_py(desc: &Bound<PyAny>) -> PyResult<Arc<TensorDesc>> {
    desc_from_py(desc).cloned().map(Arc::new)
}

pub fn entries<'py>(
    mapping: &Bound<'py, PyAny>,
    expected: &str,
) -> PyResult<Vec<(Name, Bound<'py, PyAny>)>> {
    let mapping = mapping.cast::<PyMapping>().map_err(|_| invalid_type(expected, mapping))?;
    let entry =
        |item: Bound<'py, PyAny>| Ok((name_from_py(&item.get_item(0)?)?, item.get_item(1)?));
    mapping.items()?.iter().map(entry).collect()
}
