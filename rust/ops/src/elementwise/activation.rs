//! Activations, gated units and softmax.

use opwright_ir::{DataType, Dim};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use super::binary::arithmetic;
use super::unary::same_as_input;
use crate::axes::resolve_axis;
use crate::checks::{axis_of, per_channel, warn_unless};
use crate::operands::set_all;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op("Relu(x: FLOAT|SignedDataType|f64|u8|u16|qint8) -> y: x", same_as_input),
    op("Relu6(x: RealNumberType) -> y: x", same_as_input),
    op("LeakyRelu(x: FLOAT|f64; negative_slope: float = 0.0) -> y: x", same_as_input),
    op(
        "Elu(x: FLOAT|f64; alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0) \
         -> y: x",
        same_as_input,
    ),
    op("FastGelu Gelu HardSwish Mish(x: FLOAT) -> y: x", same_as_input),
    op("Sigmoid Tanh(x: UnaryDataType) -> y: x", same_as_input),
    op(
        "HardSigmoid(input_x: FLOAT|i32; alpha: float = 0.16666666, beta: float = 0.5) \
         -> output_y: FLOAT",
        same_as_input,
    ),
    op("Softplus(x: FLOAT|f64) -> y: x", same_as_input),
    op("SoftplusV2(x: FLOAT; beta: float = 1.0, threshold: float = 20.0) -> y: x", same_as_input),
    op("Swish(x: FLOAT; scale: float = 1.0) -> y: x", same_as_input),
    op("ReluGrad(gradients, features: RealNumberType) -> backprops: gradients", arithmetic),
    op("PRelu(x, weight: FLOAT) -> y: x", parametric_relu),
    op("GLU(x: FloatingDataType; dim: int = -1) -> y: x", gated),
    op("SwiGlu(x: $T; dim: int = -1) -> y: $T where T: FLOAT", gated),
    op(
        "GeGluV2(x: $T; dim: int = -1, approximate: int = 1, activate_left: bool = false) \
         -> y, gelu: $T where T: FLOAT",
        gated,
    ),
    op(
        "SoftmaxV2(x: FLOAT|f64; axes: list_int = [-1], half_to_float: bool = false) -> y: x",
        softmax,
    ),
    op("LogSoftmaxV2(logits: FLOAT|f64; axes: list_int = [-1]) -> logsoftmax: logits", softmax),
];

/// A vector of weights runs along the channels, which come second or last. Others broadcast.
fn parametric_relu(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, weight) = (op.input("x")?, op.input("weight")?);
    if weight.dims().is_ok_and(|dims| dims.len() > 1) {
        return arithmetic(op, out);
    }
    out.leading_dtype([x, weight]);
    out.push_like(x);
    let dims = x.dims()?;
    let last = dims.last().copied().unwrap_or(Dim::ONE);
    let second = dims.get(1).copied().unwrap_or(last);
    warn_unless(out, per_channel(weight, x, last).or_else(|_| per_channel(weight, x, second)));
    Ok(())
}

/// One half of `x` gates the other.
fn gated(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    for _ in &op.prototype.outputs {
        out.push(x.dtype());
    }
    let mut dims = x.dims()?;
    let axis = resolve_axis(op.int("dim")?, dims.len(), "dim")?;
    let whole = dims[axis];
    let Some(half) = whole.divide_exactly(Dim::fixed(2)) else {
        refuse!([x, "dim"], "expected an even size to halve in dim {axis} of {x}, found {whole}");
    };
    dims[axis] = half;
    set_all(out, &dims);
    Ok(())
}

fn softmax(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.nth_input(0)?;
    let y = out.push_like(x);
    if y.dtype == DataType::FLOAT16 && op.bool("half_to_float") == Ok(true) {
        y.dtype = DataType::FLOAT;
    }
    if let Some(dims) = &y.dims {
        for &axis in &op.ints("axes")? {
            axis_of(x, dims, axis, "axes")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn an_activation_keeps_its_input() {
        let op_types = "Elu FastGelu Gelu HardSigmoid HardSwish LeakyRelu LogSoftmaxV2 Mish Relu \
            Relu6 Sigmoid SoftmaxV2 Softplus SoftplusV2 Swish Tanh";
        for op_type in op_types.split(' ') {
            accepts(op_type, "float16[2, 1..8]", "float16[2, 1..8]");
            accepts(op_type, "float16[*]", "float16[*]");
        }
    }

    #[test]
    fn a_second_input_must_fit() {
        accepts("PRelu", "float16[2, 3, 8, 8]; float16[3]", "float16[2, 3, 8, 8]");
        accepts("PRelu", "float16[2, 8, 8, 3]; float16[3]", "float16[2, 8, 8, 3]");
        warns("PRelu", "float16[2, 3, 8, 8]; float16[4]", "expected 3 elements in `weight`");
        for op_type in ["PRelu", "ReluGrad"] {
            accepts(op_type, "float16[2, 3, 8]; float16[3, 1]", "float16[2, 3, 8]");
            refuses(op_type, "float16[2, 3, 8]; float16[4, 1]", "expected 3 or 1, found 4");
        }
    }

    #[test]
    fn a_gate_halves_one_dim() {
        accepts("GLU", "float16[4, 6]; dim = 0", "float16[2, 6]");
        accepts("SwiGlu", "float16[4, 1..9]", "float16[4, 1..4]");
        accepts("GeGluV2", "float16[?, 6]", "float16[?, 3]; float16[?, 3]");
        for op_type in ["GLU", "SwiGlu", "GeGluV2"] {
            refuses(op_type, "float16[4, 3]", "an even size to halve in dim 1 of `x`, found 3");
            refuses(op_type, "float16[4]; dim = 1", "out of range for rank 1");
        }
    }

    #[test]
    fn softmax_checks_its_axes_and_may_widen() {
        accepts("SoftmaxV2", "float16[2]; half_to_float = true", "float32[2]");
        accepts("SoftmaxV2", "bfloat16[]; half_to_float = true", "bfloat16[]");
        for op_type in ["SoftmaxV2", "LogSoftmaxV2"] {
            refuses(op_type, "float16[2, 3]; axes = [2]", "the axis 2 in `axes` is out of range");
        }
    }
}
