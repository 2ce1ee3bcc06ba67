//! Pooling as PyTorch spells it, adaptive pooling, and the gradients of average pooling.

use opwright_ir::{DataType, Dim, List};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use super::image::{Image, Layout};
use super::pool::{adaptive, global, same_or_valid};
use super::window::{Padding, Rounding, Window, all_positive, dilated, repeated};
use crate::arguments::{as_size, exactly};
use crate::checks::{one_of, positive, with_rank_from};
use crate::operands::list;
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("MaxPoolExt2", same_or_valid),
    rule("MaxPoolV2", with_window_inputs),
    rule("GlobalLpPool", global),
    rule("AvgPool1D AvgPool1DD", along_last_axis),
    rule("MaxPoolWithArgmaxV3", with_indices::<2>),
    rule("MaxPool3DWithArgmaxV2", with_indices::<3>),
    rule("AdaptiveMaxPool2d", |op, out| {
        let outcome = adaptive(op, out);
        push_indices(out, DataType::UNDEFINED);
        outcome
    }),
    rule("AdaptiveAvgPool3d", |op, out| {
        let rule = match (op.string("data_format")?, rank_of(op, "x")) {
            ("NCDHW", Some(4)) => "x[c, _, _, _] $output_size[d, h, w] -> x[c, d, h, w]",
            ("NCDHW", _) => "x[n, c, _, _, _] $output_size[d, h, w] -> x[n, c, d, h, w]",
            (_, Some(4)) => "x[_, _, _, c] $output_size[d, h, w] -> x[d, h, w, c]",
            _ => "x[n, _, _, _, c] $output_size[d, h, w] -> x[n, d, h, w, c]",
        };
        follow(op, out, rule)
    }),
    rule("AdaptiveMaxPool3d", adaptive_volume),
    shaped!("AdaptiveAvgPool2dGrad", "@orig_input_shape[..image] -> input_grad[..image]"),
    shaped!(
        "AvgPoolGrad AvgPoolGradD AvgPoolV2Grad AvgPoolV2GradD",
        "$orig_input_shape[..image] -> input_grad[..image]",
    ),
    shaped!(
        "AvgPool3DGrad AvgPool3DGradD",
        "$orig_input_shape[a, b, c, d, e] -> grads[a, b, c, d, e]",
    ),
    shaped!(
        "FractionalAvgPoolGrad",
        "out_backprop[_, _, _, _] $orig_input_tensor_shape[n, h, w, c] => out_backprop[n, h, w, c]",
    ),
];

/// Adds a result with the shape of the first.
fn push_indices(out: &mut Outputs, dtype: DataType) {
    let dims = out.first().and_then(|y| y.dims.clone());
    out.push(dtype).dims = dims;
}

/// Any number but that of int32 means int64.
fn index_dtype(op: &Op, name: &'static str) -> DataType {
    if op.dtype(name) == Ok(DataType::INT32) { DataType::INT32 } else { DataType::INT64 }
}

fn with_window_inputs(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let is_same = one_of(op, "padding", &["SAME", "VALID"])? == "SAME";
    let layout = Layout::<2>::of_features(op, x)?;
    let image = layout.read(x)?;
    let spatial_values = |name| -> Outcome<Option<[i64; 2]>> {
        let [height, width] = layout.spatial(&exactly(op, name, 4, "one per axis")?).map(Dim::size);
        height.zip(width).map(|values| all_positive(name, values.into())).transpose()
    };
    let spatial = match spatial_values("ksize")?.zip(spatial_values("strides")?) {
        Some((taps, strides)) => {
            let padding = if is_same { Padding::Same } else { Padding::NONE };
            Window { extents: taps.map(Dim::fixed), strides, padding, rounding: Rounding::Dropped }
                .slide(x, image.spatial)?
        }
        None => [Dim::ANY; 2],
    };
    y.set_dims(layout.dims(Image { spatial, ..image }));
    Ok(())
}

fn along_last_axis(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let pads = list(op, "pads")?;
    let padding = Padding::<1>::listed("pads", pads)?;
    let rounding = match op.bool("ceil_mode")? {
        true if pads[0] > 0 => Rounding::KeptIfOnInput,
        true => Rounding::Kept,
        false => Rounding::Dropped,
    };
    let (extents, strides) = ([positive(op, "ksize")?.into()], [positive(op, "strides")?]);
    let mut dims = with_rank_from(3, x)?;
    let last = dims.len() - 1;
    [dims[last]] = Window { extents, strides, padding, rounding }.slide(x, [dims[last]])?;
    y.set_dims(dims);
    Ok(())
}

fn with_indices<const S: usize>(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let outcome = pool_with_optional_batch::<S>(op, out, x);
    push_indices(out, index_dtype(op, "dtype"));
    outcome
}

fn pool_with_optional_batch<const S: usize>(op: &Op, out: &mut Outputs, x: Input) -> Outcome {
    let steps = |name| all_positive::<S>(name, repeated(op, name)?);
    let (taps, dilations, strides) = (steps("ksize")?, steps("dilation")?, steps("strides")?);
    let pads = repeated::<S>(op, "pads")?.map(|pad| [pad; 2]);
    let window = Window::<S> {
        extents: std::array::from_fn(|axis| dilated(taps[axis].into(), dilations[axis])),
        strides,
        padding: Padding::listed("pads", pads.as_flattened())?,
        rounding: if op.bool("ceil_mode")? { Rounding::KeptIfOnInput } else { Rounding::Dropped },
    };
    let mut dims = x.dims()?;
    if !(S + 1..=S + 2).contains(&dims.len()) {
        refuse!([x], "expected {x} to have rank {} or {}, found {}", S + 1, S + 2, List(&dims));
    }
    let first = dims.len() - S - usize::from(op.string("data_format")?.ends_with('C'));
    let spatial = window.slide(x, std::array::from_fn(|axis| dims[first + axis]))?;
    dims[first..][..S].copy_from_slice(&spatial);
    out[0].set_dims(dims);
    Ok(())
}

fn adaptive_volume(op: &Op, out: &mut Outputs) -> Outcome {
    let rank = if rank_of(op, "x") == Some(4) { "x[_, _, _, _]" } else { "x[_, _, _, _, _]" };
    let mut shapes = Shapes::of(op, rank)?.and("x[..lead, d, h, w]")?;
    if !list(op, "output_size")?.is_empty() {
        for (name, size) in ["d", "h", "w"].into_iter().zip(repeated::<3>(op, "output_size")?) {
            shapes = shapes.with(name, as_size(size.into(), "output_size")?);
        }
    }
    let outcome = shapes.give(out, "x[..lead, d, h, w]");
    push_indices(out, index_dtype(op, "indices_dtype"));
    outcome
}
