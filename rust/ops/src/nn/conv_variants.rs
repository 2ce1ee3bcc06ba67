//! The gradients of convolutions, and the later and the quantised kinds.

use opwright_ir::DataType;
use opwright_registry::{Op, Outcome, Outputs, Stop};

use super::conv::{convolution, transposed};
use crate::operands::{accumulated_dtype, list};
use crate::shapes::{follow, shaped};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("Conv2DV2", |op, out| with_dtype::<2>(op, out, None)),
    rule("Conv3DV2", |op, out| {
        // A scale brings the sums back to floats, of whichever dtype is declared.
        with_dtype::<3>(op, out, op.optional("scale").map(|_| DataType::UNDEFINED))
    }),
    rule("QuantConv2D", |op, out| with_dtype::<2>(op, out, Some(op.dtype("dtype")?))),
    rule("QuantConv3D", |op, out| with_dtype::<3>(op, out, Some(op.dtype("dtype")?))),
    rule("Conv3DBackpropInput Conv3DBackpropInputV2", |op, out| {
        transposed::<3>(op, out, "out_backprop")
    }),
    rule("Conv2DTransposeD Conv3DTransposeD", transposed_to_size),
    shaped!(
        "Conv2DBackpropInputD DepthwiseConv2DBackpropInput DepthwiseConv2DBackpropInputD",
        "out_backprop[_, _, _, _] $input_size[a, b, c, d] => _[a, b, c, d]",
    ),
    shaped!(
        "Conv3DBackpropInputD",
        "out_backprop[_, _, _, _, _] $input_size[a, b, c, d, e] => _[a, b, c, d, e]",
    ),
    shaped!(
        "Conv2DBackpropFilter Conv2DBackpropFilterD DepthwiseConv2DBackpropFilter \
         DepthwiseConv2DBackpropFilterD",
        "x|input|out_backprop[_, _, _, _] $filter_size[a, b, c, d] => _[a, b, c, d]",
    ),
    shaped!(
        "Conv3DBackpropFilter Conv3DBackpropFilterD Conv3DBackpropFilterV2",
        "x|out_backprop[_, _, _, _, _] $filter_size[a, b, c, d, e] => float32[a, b, c, d, e]",
    ),
];

/// Only the pads that are spelt out are followed.
fn with_dtype<const S: usize>(op: &Op, out: &mut Outputs, dtype: Option<DataType>) -> Outcome {
    let outcome = match op.string("pad_mode") {
        Ok("SPECIFIC") | Err(_) => convolution::<S>(op, out),
        Ok(_) => follow(op, out, "-> _[*]"),
    };
    if let (Some(y), Some(dtype)) = (out.first_mut(), dtype) {
        y.dtype = dtype;
    }
    outcome
}

fn transposed_to_size(op: &Op, out: &mut Outputs) -> Outcome {
    let dtype = accumulated_dtype(op, out, [op.input("x")?, op.input("filter")?]);
    if list(op, "input_size")?.iter().all(|&size| size == 0) {
        out.push(dtype);
        return Err(Stop::Unknown("`input_size` is left for GE to work out"));
    }
    follow(op, out, "$input_size[..image] -> x[..image]")?;
    out[0].dtype = dtype;
    Ok(())
}
