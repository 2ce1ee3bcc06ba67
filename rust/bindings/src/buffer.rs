//! Bytes from Python without a copy.
//!
//! The stable ABI has `Py_buffer` only from Python 3.11 on. Here a `memoryview` holds the buffer
//! instead, and an older function of that ABI tells where its bytes are.

#![allow(unsafe_code, reason = "the buffer protocol is a C interface")]

use std::ffi::c_int;

use bytes::Bytes;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView};
use pyo3::{ffi, intern};

use crate::errors::invalid_type;

#[cfg_attr(windows, link(name = "python3", kind = "raw-dylib"))]
unsafe extern "C" {
    fn PyObject_AsReadBuffer(
        object: *mut ffi::PyObject,
        start: *mut *const u8,
        size: *mut ffi::Py_ssize_t,
    ) -> c_int;
}

/// Shares a read-only buffer of bytes, and copies any other.
pub fn bytes_from_py(value: &Bound<PyAny>) -> PyResult<Bytes> {
    if let Ok(bytes) = value.cast::<PyBytes>() {
        return Ok(Bytes::from_owner(PyBackedBytes::from(bytes.clone())));
    }
    let py = value.py();
    let view = PyMemoryView::from(value).map_err(|_| invalid_type("bytes", value))?;
    if view.getattr(intern!(py, "itemsize"))?.ne(1)? {
        return Err(invalid_type("bytes", value));
    }
    let is = |property| view.getattr(property)?.is_truthy();
    if is(intern!(py, "readonly"))?
        && is(intern!(py, "c_contiguous"))?
        && is(intern!(py, "nbytes"))?
    {
        return ReadOnly::new(view).map(Bytes::from_owner);
    }
    bytes_from_py(&view.call_method0(intern!(py, "tobytes"))?)
}

struct ReadOnly {
    /// Nobody else has this view, so nobody can release it.
    _view: Py<PyMemoryView>,
    start: *const u8,
    size: usize,
}

impl ReadOnly {
    fn new(view: Bound<PyMemoryView>) -> PyResult<Self> {
        let (mut start, mut size) = (std::ptr::null(), 0);
        // SAFETY: the thread is attached, and all three pointers are valid.
        match unsafe { PyObject_AsReadBuffer(view.as_ptr(), &mut start, &mut size) } {
            0 => Ok(Self { _view: view.unbind(), start, size: size.cast_unsigned() }),
            _ => Err(PyErr::fetch(view.py())),
        }
    }
}

// SAFETY: the bytes are only read, and `Py` may be dropped on any thread.
unsafe impl Send for ReadOnly {}

impl AsRef<[u8]> for ReadOnly {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the exporter keeps these bytes, of which there are some, in place for the view.
        unsafe { std::slice::from_raw_parts(self.start, self.size) }
    }
}
