//! What several families ask of their operands, and the dtypes that follow from them.

use opwright_ir::{AttrValue, DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Output, Outputs, Stop, refuse};

use crate::checks::element_count;

/// An optional input, unless it is empty: that is how frameworks leave one out.
#[inline]
pub fn given<'a>(op: &Op<'a>, port: &str) -> Option<Input<'a>> {
    op.optional(port).filter(|&input| element_count(input).size() != Some(0))
}

/// The dtype of a sum of products of two inputs. Narrow integers add up in int32, and 16-bit floats
/// in float32, which kernels hand out unrounded if the output is declared so.
#[inline]
pub fn accumulated_dtype(op: &Op, out: &mut Outputs, factors: [Input; 2]) -> DataType {
    let declared = op.declared_output(0).map(|desc| desc.dtype);
    match out.common_dtype(factors) {
        DataType::INT4 | DataType::INT8 => DataType::INT32,
        DataType::FLOAT16 | DataType::BF16 if declared == Some(DataType::FLOAT) => DataType::FLOAT,
        dtype => dtype,
    }
}

/// The size of each of `parts` equal parts of `whole`; `None` if it cannot be so divided.
#[inline]
pub fn divided(whole: Dim, parts: i64) -> Option<Dim> {
    if parts == 1 { Some(whole) } else { whole.divide_exactly(Dim::fixed(parts)) }
}

/// An input must stretch to `shape` by broadcasting, without stretching `shape` in turn.
pub fn stretches_to(input: Input, shape: &[Dim]) -> Outcome {
    let Ok(dims) = input.dims() else { return Ok(()) };
    let targets = shape.iter().rev().chain(std::iter::repeat(&Dim::ONE));
    let fits = |(dim, &target): (&Dim, &Dim)| dim.admits(1) || dim.unify(target).is_some();
    if !dims.iter().rev().zip(targets).all(fits) {
        refuse!([input], "expected {input} to broadcast to {}, found {}", List(shape), List(&dims));
    }
    Ok(())
}

/// Adds a result with the shape of `x` and the dtype that an attr names.
#[inline]
pub fn push_converted<'a>(
    op: &Op,
    out: &'a mut Outputs,
    attr: &'static str,
) -> Outcome<&'a mut Output> {
    let y = out.push_like(op.nth_input(0)?);
    // The shape stands even if the attr is missing.
    y.dtype = DataType::UNDEFINED;
    y.dtype = op.dtype(attr)?;
    Ok(y)
}

/// Gives each of `outputs` the same shape.
pub fn set_all(outputs: &mut [Output], dims: &Dims) {
    outputs.iter_mut().for_each(|output| output.dims = Some(dims.clone()));
}

/// A list attr, borrowed.
#[inline]
pub fn list<'a>(op: &Op<'a>, name: &str) -> Outcome<&'a [i64]> {
    match op.attr(name) {
        Some(AttrValue::ListInt(values)) => Ok(values),
        _ => Err(Stop::Unknown("an attr is missing or has another type")),
    }
}
