//! A lowering in Python says no with an exception, and one in Rust with a [`Refusal`].

use opwright_lower::rules::LOWERING_FAILED;
use opwright_lower::{Builder, Cause, Lowered, Refusal};
use pyo3::exceptions::PyException;
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::interrupts::{check_interrupts, keep_interruption};
use crate::workers::ask_for_python;

import_exception!(opwright._errors, Error);
import_exception!(opwright.lowering.refusal, InvalidNodeError);
import_exception!(opwright.lowering.refusal, LimitError);
import_exception!(opwright.lowering.refusal, LoweringFailedError);
import_exception!(opwright.lowering.refusal, NotKnownError);
import_exception!(opwright.lowering.refusal, RefusalError);
import_exception!(opwright.lowering.refusal, UnsupportedOpError);

/// Runs Python code on behalf of a lowering. An interrupt ends the pass, and is raised afterwards.
pub fn in_python<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Lowered<T> {
    if !ask_for_python() {
        return Err(Refusal::limit("it needs Python"));
    }
    Python::attach(|py| {
        check_interrupts(py).and_then(|()| work(py)).map_err(|error| {
            refusal_of(py, &error).unwrap_or_else(|| {
                keep_interruption(error);
                Refusal::limit("it was interrupted")
            })
        })
    })
}

fn refusal_of(py: Python, error: &PyErr) -> Option<Refusal> {
    let value = error.value(py).cast::<PyException>().ok()?;
    let reason = value.to_string();
    Some(if value.is_instance_of::<LimitError>() {
        Refusal::limit(reason)
    } else if value.is_instance_of::<LoweringFailedError>() {
        let help: Option<String> = value.getattr("help").ok()?.extract().ok()?;
        LOWERING_FAILED.raise(reason).maybe_help(help).into()
    } else if value.is_instance_of::<UnsupportedOpError>() {
        Refusal::unsupported_op()
    } else if value.is_instance_of::<InvalidNodeError>() {
        Refusal::invalid(reason)
    } else if value.is_instance_of::<NotKnownError>() {
        Refusal::not_known(reason, value.getattr("follow_on").ok()?.is_truthy().ok()?)
    } else if value.is_instance_of::<Error>() {
        Refusal::unsupported(reason)
    } else {
        // The node is malformed in a way that one of our own lowerings did not foresee.
        Refusal::unsupported(format!("its lowering raised {error}"))
    })
}

/// Unwinds the Python code that lowers a node. The builder keeps the refusal itself for that node.
pub fn raise(py: Python, builder: &Builder, refusal: Refusal) -> PyErr {
    let reason = refusal.to_string();
    if let Err(interruption) = check_interrupts(py) {
        interruption
    } else if matches!(*refusal.0, Cause::Limit(_)) {
        LimitError::new_err(reason)
    } else {
        builder.fail(refusal);
        RefusalError::new_err(reason)
    }
}
