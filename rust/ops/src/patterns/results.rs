//! The patterns: ways in which results follow from inputs.

use opwright_ir::{DataType, Dim, Dims};
use opwright_registry::{Input, Op, Outcome, Outputs, Port, PortTypes, Stop};

use crate::broadcast::broadcast;
use crate::checks::element_count;
use crate::operands::set_all;

pub const PARTLY_SETTLED: &str = "the shapes of its last outputs are not documented";

/// The dtype of the output `port` that is made from `source`. It is that of `source`, unless the
/// prototype gives the port a dtype of its own: a single one, or another symbol.
fn dtype_for(op: &Op, port: &Port, source: Input) -> DataType {
    match &port.types {
        types if *types == source.port.types => source.dtype(),
        PortTypes::Symbol(_) => DataType::UNDEFINED,
        _ => only_dtype(op, port).unwrap_or(source.dtype()),
    }
}

fn only_dtype(op: &Op, port: &Port) -> Option<DataType> {
    op.prototype.dtypes_of(port).filter(|set| set.len() == 1)?.iter().next()
}

/// Every output is like the first input.
pub fn like_first(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.nth_input(0)?;
    for port in &op.prototype.outputs {
        out.push_like(x).dtype = dtype_for(op, port, x);
    }
    Ok(())
}

/// `sources` names the input that each output is like. `gamma:dy` has the shape of `gamma` and the
/// dtype of `dy`. `[]` and `[1]` are those shapes, with the dtype of the first input.
pub fn like(op: &Op, out: &mut Outputs, sources: &str) -> Outcome {
    for (port, source) in op.prototype.outputs.iter().zip(sources.split(' ')) {
        let (shape, dtype) = source.split_once(':').unwrap_or((source, source));
        if let Some(rank) = ["[]", "[1]"].iter().position(|&fixed| fixed == shape) {
            let first = op.inputs().next().map(|first| dtype_for(op, port, first));
            let dtype = first.or(only_dtype(op, port)).unwrap_or(DataType::UNDEFINED);
            out.push(dtype).set_dims(Dims::from_elem(Dim::ONE, rank));
        } else {
            let (shape, dtype) = (op.input(shape)?, op.input(dtype)?);
            out.push_like(shape).dtype = dtype_for(op, port, dtype);
        }
    }
    if out.len() < op.prototype.outputs.len() { Err(Stop::Unknown(PARTLY_SETTLED)) } else { Ok(()) }
}

/// Every output has the shape of the input `source`, and the dtype in the attr `dtype`.
pub fn converted(op: &Op, out: &mut Outputs, source: &str, dtype: &'static str) -> Outcome {
    let (source, dtype) = (op.input(source)?, op.dtype(dtype)?);
    for _ in &op.prototype.outputs {
        out.push_like(source).dtype = dtype;
    }
    Ok(())
}

/// Each output is the input of its name, written anew.
pub fn in_place(op: &Op, out: &mut Outputs) -> Outcome {
    for port in &op.prototype.outputs {
        out.push_like(op.input(&port.name)?);
    }
    Ok(())
}

/// Like [`like_first`], for inputs that should be alike. Given a larger one, some toolkits
/// broadcast and some do not.
pub fn paired(op: &Op, out: &mut Outputs) -> Outcome {
    like_first(op, out)?;
    let most = element_count(op.nth_input(0)?).high().unwrap_or(i64::MAX);
    if op.inputs().any(|input| element_count(input).low() > most.max(1)) {
        out.iter_mut().for_each(|y| y.dims = None);
        return Err(Stop::Unknown("toolkits differ on whether its first input broadcasts"));
    }
    Ok(())
}

/// Every output has the shape that all inputs broadcast to.
pub fn broadcasting(op: &Op, out: &mut Outputs) -> Outcome {
    push_dtypes(op, out)?;
    let dims = broadcast(op.inputs())?;
    set_all(out, &dims);
    Ok(())
}

/// Each output has the shape that the inputs at some positions broadcast to.
pub fn broadcasting_pairs(op: &Op, out: &mut Outputs, pairs: &[[usize; 2]]) -> Outcome {
    push_dtypes(op, out)?;
    for (y, &[left, right]) in out.iter_mut().zip(pairs) {
        y.set_dims(broadcast([op.nth_input(left)?, op.nth_input(right)?])?);
    }
    Ok(())
}

fn push_dtypes(op: &Op, out: &mut Outputs) -> Outcome {
    let first = op.nth_input(0)?;
    for port in &op.prototype.outputs {
        out.push(dtype_for(op, port, first));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn the_prototype_may_give_an_output_its_own_dtype() {
        accepts("Selu", "float16[2, 1..8]", "float16[2, 1..8]");
        accepts("Signbit", "float16[?]", "bool[?]");
        accepts("AdaCast", "uint16[*]", "float16[*]");
        accepts("Sxpy", "float16[2]; float32[2]; float16[]", "float32[2]");
        accepts("Bucketize", "float32[3]; dtype = i64", "int64[3]");
    }

    #[test]
    fn outputs_are_like_the_inputs_named() {
        let call = "float16[?, 8]; float16[?, 8]; float32[?, 1]; float16[8]";
        accepts("RmsNormGrad", call, "float16[?, 8]; float32[8]");
        let call = "float16[2, 8]; float16[2, 8]; float32[2]; float32[2]; float32[8]";
        accepts("InstanceNormGrad", call, "float16[2, 8]; float16[8]; float16[8]");
        accepts("L2Loss", "float16[*]", "float16[]");
        accepts("NonFiniteCheck", "float16[4]; float16[5]", "float32[1]");
    }

    #[test]
    fn a_larger_partner_leaves_the_shape_open() {
        accepts("SigmoidGrad", "float16[2, 3]; float16[1]", "float16[2, 3]");
        accepts("SigmoidGrad", "float16[?, 3]; float16[2, 3]", "float16[?, 3]");
        accepts("SigmoidGrad", "float16[3]; float16[2, 3]", "float16[*]");
    }

    #[test]
    fn inputs_broadcast() {
        accepts("Relu6Grad", "float16[2, 1, 4]; float16[1..3, 1]", "float16[2, 1..3, 4]");
        refuses("SoftplusGrad", "float16[2, 5]; float16[2, 6]", "expected 5 or 1, found 6");
        let call = "float32[4, 1]; float32[3]; float32[]; float32[]; float32[]; float32[]";
        accepts("LambNextRight", call, "float32[4, 3]; float32[4, 3]");
    }
}
