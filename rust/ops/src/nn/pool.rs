//! Pooling.

use opwright_ir::{DataType, Dim, List};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop, refuse};

use super::image::{Image, Layout, own_channel_axis, per_sample_and_channel};
use super::window::{Padding, Rounding, Window, all_positive, dilated, per_axis};
use crate::checks::{one_of, with_rank_from};
use crate::operands::list;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "AvgPool(x: f16|f32|f64; ksize: list_int, strides: list_int, padding: string, \
         data_format: string = 'NHWC') -> y: x",
        same_or_valid,
    ),
    op(
        "MaxPool(x: f16|f32|f64|i8|i16|i32|i64|u8|u16|qint8; ksize: list_int, strides: list_int, \
         padding: string, data_format: string = 'NHWC') -> y: x",
        same_or_valid,
    ),
    op(
        "MaxPoolWithArgmax(x: RealNumberType; ksize: list_int, strides: list_int, \
         padding: string, Targmax: int = 7) -> y: x, argmax: i32|i64",
        with_indices,
    ),
    op(
        "AvgPoolV2(x: f16|f32|f64; ksize: list_int, strides: list_int, \
         padding_mode: string = 'CALCULATED', pads: list_int = [0, 0, 0, 0], \
         data_format: string = 'NCHW', global_pooling: bool = false, ceil_mode: bool = false, \
         exclusive: bool = true, divisor_override: int = 0) -> y: x",
        |op, out| padded(op, out, Rounding::Kept),
    ),
    op(
        "MaxPoolV3(x: f16|f32|f64|i32|i64|u8|i16|i8|u16|qint8; ksize: list_int, \
         strides: list_int, padding_mode: string = 'CALCULATED', pads: list_int = [0, 0, 0, 0], \
         data_format: string = 'NCHW', global_pooling: bool = false, ceil_mode: bool = false) \
         -> y: x",
        |op, out| padded(op, out, Rounding::KeptIfOnInput),
    ),
    op(
        "AvgPool3D(x: FLOAT; ksize: list_int, strides: list_int, pads: list_int, \
         ceil_mode: bool = false, count_include_pad: bool = true, divisor_override: int = 0, \
         data_format: string = 'NDHWC') -> y: x",
        average_volume,
    ),
    op(
        "MaxPool3D(x: f16|f32|f64; ksize: list_int, strides: list_int, padding: string, \
         pads: list_int = [0, 0, 0, 0, 0, 0], dilation: list_int = [1, 1, 1, 1, 1], \
         ceil_mode: int = 0, data_format: string = 'NDHWC') -> y: x",
        max_volume,
    ),
    op(
        "Pooling(x: f16|f32|i8; mode: int = 0, global_pooling: bool = false, \
         window: list_int = [1, 1], stride: list_int = [1, 1], pad: list_int = [0, 0, 0, 0], \
         dilation: list_int = [1, 1, 1, 1], ceil_mode: int = 0, data_format: string = 'NCHW') \
         -> y: f16|f32|i32",
        caffe_pooling,
    ),
    op("AdaptiveAvgPool2d(x: f32|f16; output_size: list_int) -> y: x", adaptive),
    op("GlobalAveragePool(x: f16|f32|f64) -> y: x", global),
];

/// Pushes a result like `x`, with the spatial sizes that `shrink` gives.
fn pool<const S: usize>(
    op: &Op,
    out: &mut Outputs,
    shrink: impl FnOnce(&mut Outputs, Input, Layout<S>, [Dim; S]) -> Outcome<[Dim; S]>,
) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let layout = Layout::of_features(op, x)?;
    let image = layout.read(x)?;
    let spatial = shrink(out, x, layout, image.spatial)?;
    out[0].set_dims(layout.dims(Image { spatial, ..image }));
    Ok(())
}

fn window(
    op: &Op,
    out: &mut Outputs,
    layout: Layout<2>,
    (padding, rounding): (Padding<2>, Rounding),
) -> Outcome<Window<2>> {
    let extents = per_axis(op, out, "ksize", layout)?.map(Dim::fixed);
    Ok(Window { extents, strides: per_axis(op, out, "strides", layout)?, padding, rounding })
}

pub fn same_or_valid(op: &Op, out: &mut Outputs) -> Outcome {
    pool(op, out, |out, x, layout, sizes| {
        let padding = match one_of(op, "padding", &["SAME", "VALID"])? {
            "SAME" => Padding::Same,
            _ => Padding::NONE,
        };
        let ksize = list(op, "ksize")?;
        if ksize.len() != 4 || layout.spatial(ksize) != [-1; 2] {
            return window(op, out, layout, (padding, Rounding::Dropped))?.slide(x, sizes);
        }
        // A window of -1 by -1 is the whole image.
        let strides = per_axis(op, out, "strides", layout)?;
        let whole = Window { extents: sizes, strides, padding, rounding: Rounding::Dropped };
        if padding == Padding::Same { whole.slide(x, sizes) } else { Ok([Dim::ONE; 2]) }
    })
}

fn with_indices(op: &Op, out: &mut Outputs) -> Outcome {
    same_or_valid(op, out)?;
    let dtype = match op.declared_output(1).map(|desc| desc.dtype) {
        Some(DataType::UINT16) => return Err(Stop::Unknown("the indices are a kernel's bit mask")),
        // Only later toolkits read `Targmax`.
        Some(DataType::INT32) if op.dtype("Targmax") == Ok(DataType::INT32) => DataType::INT32,
        _ => DataType::INT64,
    };
    let dims = out[0].dims.clone();
    out.push(dtype).dims = dims;
    Ok(())
}

/// `ceiling` is what the op makes of `ceil_mode`.
fn padded(op: &Op, out: &mut Outputs, ceiling: Rounding) -> Outcome {
    pool(op, out, |out, x, layout, sizes| {
        if op.bool("global_pooling")? {
            return Ok([Dim::ONE; 2]);
        }
        let rounding = if op.bool("ceil_mode")? { ceiling } else { Rounding::Dropped };
        let edges = match one_of(op, "padding_mode", &["CALCULATED", "SAME", "VALID"])? {
            "SAME" => (Padding::Same, rounding),
            // Only average pooling lets `ceil_mode` outrank this mode.
            "VALID" if rounding != Rounding::Kept => (Padding::NONE, Rounding::Dropped),
            _ => (Padding::listed("pads", list(op, "pads")?)?, rounding),
        };
        window(op, out, layout, edges)?.slide(x, sizes)
    })
}

/// An attr with one value for all spatial axes, one for each, or one for every axis.
fn steps(op: &Op, out: &mut Outputs, name: &str, layout: Layout<3>) -> Outcome<[i64; 3]> {
    match *list(op, name)? {
        [all] => all_positive(name, [all; 3]),
        [depth, height, width] => all_positive(name, [depth, height, width]),
        _ => per_axis(op, out, name, layout),
    }
}

fn max_volume(op: &Op, out: &mut Outputs) -> Outcome {
    pool::<3>(op, out, |out, x, layout, sizes| {
        let mut extents = steps(op, out, "ksize", layout)?.map(Dim::fixed);
        let strides = steps(op, out, "strides", layout)?;
        let mut rounding = Rounding::Dropped;
        let padding = match one_of(op, "padding", &["CALCULATED", "SAME", "VALID"])? {
            "SAME" => Padding::Same,
            "VALID" => Padding::NONE,
            _ => {
                let dilations = match list(op, "dilation")? {
                    // Older toolkits had a sixth value, which nothing reads.
                    values if values.len() == 6 => {
                        all_positive("dilation", layout.spatial(values))?
                    }
                    _ => steps(op, out, "dilation", layout)?,
                };
                extents = std::array::from_fn(|axis| dilated(extents[axis], dilations[axis]));
                if op.int("ceil_mode")? != 0 {
                    rounding = Rounding::KeptIfOnInput;
                }
                Padding::listed("pads", list(op, "pads")?)?
            }
        };
        Window { extents, strides, padding, rounding }.slide(x, sizes)
    })
}

fn average_volume(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    if x.dims().is_ok_and(|dims| dims.len() == 4) {
        out.push(x.dtype());
        return Err(Stop::Unknown("toolkits order the axes of an unbatched volume differently"));
    }
    pool::<3>(op, out, |out, x, layout, sizes| {
        let extents = steps(op, out, "ksize", layout)?.map(Dim::fixed);
        let strides = steps(op, out, "strides", layout)?;
        let padding = match (Padding::<3>::left_by_parser(op), list(op, "pads")?) {
            (Some(Padding::Same), _) => Padding::Same,
            (_, &[all]) => Padding::listed("pads", &[all; 6])?,
            (_, &[d, h, w]) => Padding::listed("pads", &[d, d, h, h, w, w])?,
            (_, pads) => Padding::listed("pads", pads)?,
        };
        let rounding =
            if op.bool("ceil_mode")? { Rounding::KeptIfOnInput } else { Rounding::Dropped };
        Window { extents, strides, padding, rounding }.slide(x, sizes)
    })
}

fn caffe_pooling(op: &Op, out: &mut Outputs) -> Outcome {
    let outcome = pool(op, out, |_, x, _, sizes| {
        if op.bool("global_pooling")? {
            return Ok([Dim::ONE; 2]);
        }
        let extents = pair(op, "window")?.map(Dim::fixed);
        let (strides, padding) = (pair(op, "stride")?, Padding::listed("pad", list(op, "pad")?)?);
        // Here a `ceil_mode` of 0 rounds up.
        let rounding = match op.int("ceil_mode")? {
            0 if padding == Padding::NONE => Rounding::Kept,
            0 => Rounding::KeptIfOnInput,
            1 => Rounding::Dropped,
            other => refuse!(["ceil_mode"], "expected 0 or 1 in `ceil_mode`, found {other}"),
        };
        Window { extents, strides, padding, rounding }.slide(x, sizes)
    });
    if let Some(y) = out.first_mut().filter(|y| y.dtype == DataType::INT8) {
        y.dtype = DataType::INT32;
    }
    outcome
}

/// An attr that holds a height and a width.
fn pair(op: &Op, name: &str) -> Outcome<[i64; 2]> {
    match *list(op, name)? {
        [height, width] => all_positive(name, [height, width]),
        ref values => refuse!([name], "expected 2 values in `{name}`, found {}", List(values)),
    }
}

pub fn adaptive(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let sizes = match *list(op, "output_size")? {
        [height, width] if height >= 0 && width >= 0 => [height, width].map(Dim::fixed),
        ref sizes => {
            refuse!(["output_size"], "expected 2 sizes in `output_size`, found {}", List(sizes))
        }
    };
    let mut dims = x.dims()?;
    let height = match (dims.len(), own_channel_axis(x, dims.len())) {
        (3, _) | (4, Some(3)) => 1,
        (4, _) => 2,
        _ => refuse!([x], "expected {x} to have rank 3 or 4, found {}", List(&dims)),
    };
    dims[height..][..2].copy_from_slice(&sizes);
    y.set_dims(dims);
    Ok(())
}

pub fn global(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let dims = with_rank_from(2, x)?;
    y.set_dims(per_sample_and_channel(x, &dims));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn padding_is_same_or_valid() {
        let call = |rest| format!("{rest}; ksize = [1, 3, 3, 1]; strides = [1, 2, 2, 1]");
        for op_type in ["AvgPool", "MaxPool"] {
            accepts(
                op_type,
                &call("float16[2, 7, 1..9, 3]; padding = 'SAME'"),
                "float16[2, 4, 1..5, 3]",
            );
            accepts(
                op_type,
                &call("float16[2, 7, 1..9, 3]; padding = 'VALID'"),
                "float16[2, 3, 1..4, 3]",
            );
            accepts(op_type, &call("float16[*]; padding = 'VALID'"), "float16[?, ?, ?, ?]");
        }
        let indexed = call("float16[2, 7, 7, 3]; padding = 'SAME'; Targmax = 3");
        accepts("MaxPoolWithArgmax", &indexed, "float16[2, 4, 4, 3]; int64[2, 4, 4, 3]");
        for op_type in ["AvgPool", "MaxPool", "MaxPoolWithArgmax"] {
            refuses(op_type, &call("float16[2, 7, 7, 3]; padding = 'FULL'"), "SAME, VALID");
            refuses(
                op_type,
                &call("float16[2, 7, 2, 3]; padding = 'VALID'"),
                "width 3 does not fit",
            );
        }
    }

    #[test]
    fn only_max_pooling_drops_a_window_of_padding() {
        let call = |rest| {
            format!(
                "float16[1, 3, 5, 6]; {rest}; ksize = [1, 1, 2, 2]; strides = [1, 1, 2, 2]; \
                 pads = [1, 1, 1, 0]"
            )
        };
        accepts("MaxPoolV3", &call("ceil_mode = true"), "float16[1, 3, 3, 4]");
        accepts("AvgPoolV2", &call("ceil_mode = true"), "float16[1, 3, 4, 4]");
        for op_type in ["AvgPoolV2", "MaxPoolV3"] {
            accepts(op_type, &call(""), "float16[1, 3, 3, 3]");
            accepts(op_type, &call("padding_mode = 'VALID'"), "float16[1, 3, 2, 3]");
            accepts(op_type, &call("global_pooling = true; ksize = []"), "float16[1, 3, 1, 1]");
            refuses(op_type, &call("ksize = [1, 1, 2, -2]"), "the width in `ksize`, found -2");
        }
    }

    #[test]
    fn a_volume_takes_lists_of_several_lengths() {
        let call =
            |rest| format!("float16[1, 3, 8, 8, 8] NCDHW; {rest}; ksize = [2]; pads = [0, 0, 1]");
        accepts("AvgPool3D", &call("strides = [1, 2, 2]"), "float16[1, 3, 7, 4, 5]");
        accepts(
            "AvgPool3D",
            &call("strides = [1, 1, 4, 4, 4]; ceil_mode = true"),
            "float16[1, 3, 2, 2, 3]",
        );
        refuses("AvgPool3D", &call("strides = [2, 2]"), "5 values in `strides`");
    }

    #[test]
    fn only_calculated_padding_dilates_a_volume() {
        let call = |padding| {
            format!(
                "float16[1, 8, 8, 8, 3]; ksize = [2]; strides = [2]; dilation = [1, 1, 3, 4, 1]; \
                 ceil_mode = 1; padding = '{padding}'"
            )
        };
        accepts("MaxPool3D", &call("CALCULATED"), "float16[1, 4, 3, 3, 3]");
        accepts("MaxPool3D", &call("VALID"), "float16[1, 4, 4, 4, 3]");
        refuses("MaxPool3D", &call("FULL"), "CALCULATED, SAME, VALID");
    }

    #[test]
    fn caffe_rounds_up_by_default() {
        let call =
            |rest| format!("float16[1, 3, 64, 64]; {rest}; window = [3, 3]; stride = [2, 2]");
        accepts("Pooling", &call(""), "float16[1, 3, 32, 32]");
        accepts("Pooling", &call("ceil_mode = 1"), "float16[1, 3, 31, 31]");
        accepts("Pooling", "int8[1, 3, 7, 7]; global_pooling = true", "int32[1, 3, 1, 1]");
        refuses("Pooling", &call("ceil_mode = 2"), "0 or 1 in `ceil_mode`");
        refuses("Pooling", &call("window = [70, 70]"), "height 70 does not fit");
        refuses("Pooling", &call("stride = [2]"), "2 values in `stride`");
    }

    #[test]
    fn some_results_have_a_set_size() {
        accepts(
            "AdaptiveAvgPool2d",
            "float16[?, 3, 9, 9]; output_size = [2, 4]",
            "float16[?, 3, 2, 4]",
        );
        accepts("AdaptiveAvgPool2d", "float16[3, 9, 9]; output_size = [2, 4]", "float16[3, 2, 4]");
        refuses("AdaptiveAvgPool2d", "float16[9, 9]; output_size = [2, 4]", "rank 3 or 4");
        refuses("AdaptiveAvgPool2d", "float16[3, 9, 9]; output_size = []", "2 sizes");
        accepts("GlobalAveragePool", "float16[2, 3, 9]", "float16[2, 3, 1]");
        accepts("GlobalAveragePool", "float16[2, 9, 9, 3] NHWC", "float16[2, 1, 1, 3]");
        refuses("GlobalAveragePool", "float16[2]", "rank 2 or more");
    }
}
