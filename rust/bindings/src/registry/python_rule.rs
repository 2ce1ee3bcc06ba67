//! A Python function as a shape rule.

use opwright_ir::{AttrType, AttrValue, DataType, TensorDesc};
use opwright_registry::{
    AttrSpec, ForeignRule, Objection, Op, Outcome, Outputs, PortKind, Prototype, Stop,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::rule_call::{Call, input_to_py};
use crate::attr::attr_to_py;
use crate::desc::PyTensorDesc;
use crate::interrupts::{is_interrupted, keep_interruption};
use crate::workers::ask_for_python;

const INTERRUPTED: Stop = Stop::Unknown("the check was interrupted");

/// Calls `function(inputs, attrs)` with a list of each, in the prototype's order.
pub struct PythonRule {
    function: Py<PyAny>,
    /// Its own, as a prototype with the same ports and other attrs may inherit the rule.
    attrs: Vec<AttrSpec>,
}

/// What the function returns.
#[derive(FromPyObject)]
enum Answer {
    /// With the members of dynamic outputs inline. `None` if the rule declines.
    Outputs(Option<Vec<Py<PyTensorDesc>>>),
    /// A message and its help.
    Failure(String, String),
}

impl PythonRule {
    pub fn new(function: Py<PyAny>, prototype: &Prototype) -> Self {
        Self { function, attrs: prototype.attrs.clone() }
    }

    fn call(&self, py: Python, op: &Op, attrs: &[AttrValue]) -> PyResult<Answer> {
        let inputs = op.prototype.inputs.iter().enumerate().map(|(position, port)| {
            let descs = op.inputs_at(position).map(|input| input_to_py(py, input));
            let descs = descs.collect::<PyResult<Vec<_>>>()?;
            match port.kind {
                PortKind::Dynamic => descs.into_bound_py_any(py),
                _ => descs.into_iter().next().into_bound_py_any(py),
            }
        });
        let inputs = inputs.collect::<PyResult<Vec<_>>>()?;
        let attrs =
            attrs.iter().map(|value| attr_to_py(py, value)).collect::<PyResult<Vec<_>>>()?;
        self.function.bind(py).call1((inputs, attrs))?.extract()
    }

    fn infer_attached(&self, py: Python, op: &Op, outputs: &mut Outputs) -> Outcome {
        if op.inputs().any(|input| !input.desc().has_logical_shape()) {
            return Err(Stop::Unknown("an input has a blocked shape and no origin shape"));
        }
        let attrs: Option<Vec<_>> = self.attrs.iter().map(|spec| value_of(op, spec)).collect();
        let attrs = attrs.ok_or(Stop::Unknown("an attr is missing or has another type"))?;
        let (answer, call) = Call::around(|| self.call(py, op, &attrs));
        let answer = answer.map_err(|error| {
            keep_interruption(error);
            INTERRUPTED
        })?;

        // Few rules are written for an unknown rank or dtype, and such an input is no fault.
        let vague = |desc: &TensorDesc| desc.dims().is_none() || desc.dtype == DataType::UNDEFINED;
        match answer {
            Answer::Outputs(Some(descs)) => {
                for returned in &descs {
                    let desc = &returned.get().0;
                    let output = outputs.push(desc.dtype);
                    output.dims = call.dims_of(returned);
                    output.format = Some(desc.origin_format).filter(|format| format.is_plain());
                }
                Ok(())
            }
            Answer::Outputs(None) => Err(Stop::Unknown("its rule does not say")),
            Answer::Failure(..) if op.inputs().any(|input| vague(input.desc())) => {
                Err(Stop::Unknown("an input's rank or dtype is unknown"))
            }
            Answer::Failure(..) if call.has_missed_a_value => {
                Err(Stop::Unknown("it depends on an input that is not constant"))
            }
            Answer::Failure(message, help) => {
                let objection = Objection { message, culprits: Vec::new(), help: Some(help) };
                Err(Stop::Broken(Box::new(objection)))
            }
        }
    }
}

impl ForeignRule for PythonRule {
    fn infer(&self, op: &Op, outputs: &mut Outputs) -> Outcome {
        if !ask_for_python() || is_interrupted() {
            return Err(INTERRUPTED);
        }
        Python::attach(|py| self.infer_attached(py, op, outputs))
    }
}

/// An attr in the type that the function annotates. A dtype and its number stand for each other.
fn value_of(op: &Op, spec: &AttrSpec) -> Option<AttrValue> {
    let dtype = |&number: &i64| number.try_into().ok().map(DataType);
    let number = |dtype: &DataType| i64::from(dtype.0);
    Some(match (op.attr(&spec.name).or(spec.default.as_ref())?, spec.attr_type) {
        (value, expected) if value.attr_type() == expected => value.clone(),
        (AttrValue::Int(value), AttrType::DataType) => AttrValue::DataType(dtype(value)?),
        (AttrValue::DataType(value), AttrType::Int) => AttrValue::Int(number(value)),
        (AttrValue::ListInt(values), AttrType::ListDataType) => {
            AttrValue::ListDataType(values.iter().map(dtype).collect::<Option<_>>()?)
        }
        (AttrValue::ListDataType(values), AttrType::ListInt) => {
            AttrValue::ListInt(values.iter().map(number).collect())
        }
        _ => return None,
    })
}
