//! Inference for one op on its own.

use opwright_ir::{Known, OpView, Operand, Tensor, TensorDesc};
use opwright_registry::{Port, PortKind, Prototype};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::attr::attrs_from_py;
use crate::desc::PyTensorDesc;
use crate::errors::{InferenceError, diagnosed, text_from_py};
use crate::interrupts::check_interrupts;
use crate::registry::PyRegistry;
use crate::tensor::tensor_from_py;

#[pyfunction]
pub fn infer(
    #[pyo3(from_py_with = text_from_py)] op_type: String,
    inputs: Vec<Bound<PyAny>>,
    attrs: &Bound<PyDict>,
    registry: &PyRegistry,
) -> PyResult<Vec<PyTensorDesc>> {
    let (py, registry) = (attrs.py(), registry.current());
    let prototype = registry.get(&op_type).map(|definition| &definition.prototype);
    let attrs = attrs_from_py(attrs, prototype)?;
    let arguments = flatten(&inputs, prototype)?;
    let inputs: Vec<_> = arguments.iter().map(Argument::operand).collect();
    let view = OpView { op_type: &op_type, inputs: &inputs, outputs: &[], attrs: &attrs };
    let outcome = opwright_check::infer(&registry, view);
    // A Python rule may have been interrupted.
    check_interrupts(py)?;
    match outcome {
        Ok(descs) => Ok(descs.into_iter().map(PyTensorDesc).collect()),
        Err(findings) => {
            Err(diagnosed::<InferenceError>(findings.into_iter().map(|found| found.diagnostic)))
        }
    }
}

struct Argument {
    name: String,
    tensor: Tensor,
    is_constant: bool,
}

impl Argument {
    fn new(name: String, value: &Bound<PyAny>) -> PyResult<Self> {
        let desc = match value.cast::<PyTensorDesc>() {
            Ok(desc) => desc.get().0.clone(),
            Err(_) if value.is_none() => TensorDesc::absent(),
            Err(_) => return Ok(Self { name, tensor: tensor_from_py(value)?, is_constant: true }),
        };
        Ok(Self { name, tensor: Tensor { desc, ..Tensor::default() }, is_constant: false })
    }

    fn operand(&self) -> Operand<'_> {
        let value = if self.is_constant { self.tensor.known() } else { Known::Nothing };
        Operand::new(&self.name, &self.tensor.desc).holding(value)
    }
}

/// Names the members of the dynamic ports, where lists or their number show which they are. A list
/// at any other port is a constant.
fn flatten(inputs: &[Bound<PyAny>], prototype: Option<&Prototype>) -> PyResult<Vec<Argument>> {
    let ports = prototype.map_or(&[][..], |prototype| &prototype.inputs);
    let is_dynamic = |port: &Port| port.kind == PortKind::Dynamic;
    let is_list = |input: &Bound<PyAny>| {
        input.is_instance_of::<PyList>() || input.is_instance_of::<PyTuple>()
    };
    let has_lists =
        ports.iter().zip(inputs).any(|(port, input)| is_dynamic(port) && is_list(input));
    // Several dynamic ports share the inline members evenly. A single one takes them by position.
    let dynamic = ports.iter().filter(|port| is_dynamic(port)).count();
    let surplus = inputs.len().saturating_sub(ports.len());
    let inline = match dynamic {
        2.. if surplus == 0 => 1,
        2.. if !has_lists && surplus.is_multiple_of(dynamic) => 1 + surplus / dynamic,
        _ => 0,
    };

    let (mut arguments, mut ports, mut rest) = (Vec::new(), ports.iter(), inputs);
    while let [input, ..] = rest {
        let (port, members, taken) = match ports.next().filter(|port| is_dynamic(port)) {
            Some(port) if is_list(input) => (port, input.extract()?, 1),
            Some(port) if inline == 1 && input.is_none() => (port, Vec::new(), 1),
            Some(port) if (1..=rest.len()).contains(&inline) => {
                (port, rest[..inline].to_vec(), inline)
            }
            _ => {
                arguments.push(Argument::new(String::new(), input)?);
                rest = &rest[1..];
                continue;
            }
        };
        for (number, member) in members.iter().enumerate() {
            arguments.push(Argument::new(format!("{}{number}", port.name), member)?);
        }
        rest = &rest[taken..];
    }
    Ok(arguments)
}
