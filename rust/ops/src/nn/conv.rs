//! Convolutions and their transposes.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop, objection, refuse};

use super::image::{Image, Layout, spatial_name};
use super::window::{Padding, Rounding, Window, dilated, per_axis};
use crate::checks::{per_channel, positive, warn_unless};
use crate::operands::{accumulated_dtype, divided, given, list};
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "Conv2D(x, filter: FLOAT|i8, bias?: f16|f32|i32, offset_w?: i8; strides: list_int, \
         pads: list_int, dilations: list_int = [1, 1, 1, 1], groups: int = 1, \
         data_format: string = 'NHWC', offset_x: int = 0) -> y: FLOAT|i32",
        convolution::<2>,
    ),
    op(
        "Conv3D(x, filter: f16|i8|bf16, bias?: f16|f32|i32, offset_w?: i8; strides: list_int, \
         pads: list_int, dilations: list_int = [1, 1, 1, 1, 1], groups: int = 1, \
         data_format: string = 'NDHWC', offset_x: int = 0) -> y: FLOAT|i32",
        convolution::<3>,
    ),
    op(
        "DepthwiseConv2D(x, filter: f16|i8|i4, bias?: f16|i32|f32, offset_w?: x; \
         strides: list_int, dilations: list_int = [1, 1, 1, 1], pads: list_int, \
         data_format: string = 'NHWC', offset_x: int = 0) -> y: bias",
        depthwise,
    ),
    op(
        "Conv2DTranspose(input_size: i32|i64, x, filter: f16|i8|bf16, bias?: f16|i32|f32, \
         offset_w?: i8; strides: list_int, pads: list_int, dilations: list_int = [1, 1, 1, 1], \
         groups: int = 1, data_format: string = 'NHWC', output_padding: list_int = [0, 0, 0, 0], \
         offset_x: int = 0) -> y: FLOAT|i32",
        |op, out| transposed::<2>(op, out, "x"),
    ),
    op(
        "Conv3DTranspose(input_size: i32|i64, x, filter: f16|bf16, bias?: f16|f32, offset_w?: i8; \
         strides: list_int, pads: list_int, dilations: list_int = [1, 1, 1, 1, 1], \
         groups: int = 1, data_format: string = 'NDHWC', \
         output_padding: list_int = [0, 0, 0, 0, 0], offset_x: int = 0) -> y: FLOAT",
        |op, out| transposed::<3>(op, out, "x"),
    ),
    op(
        "Conv2DBackpropInput(input_size: i32, filter, out_backprop: FLOAT; strides: list_int, \
         pads: list_int, dilations: list_int = [1, 1, 1, 1], groups: int = 1, \
         data_format: string = 'NHWC') -> y: FLOAT",
        |op, out| transposed::<2>(op, out, "out_backprop"),
    ),
];

/// What every convolution reads.
struct Convolution<'a, const S: usize> {
    x: Input<'a>,
    filter: Input<'a>,
    layout: Layout<S>,
    features: Image<S>,
    kernel: Image<S>,
    window: Window<S>,
}

impl<'a, const S: usize> Convolution<'a, S> {
    /// Also pushes the result, as yet without a shape.
    #[inline]
    fn read(op: &Op<'a>, out: &mut Outputs, features_port: &str) -> Outcome<Self> {
        let (x, filter) = (op.input(features_port)?, op.input("filter")?);
        let dtype = accumulated_dtype(op, out, [x, filter]);
        out.push(dtype);
        let (layout, filter_layout) = layouts(op, x, filter)?;
        out[0].format = Some(layout.format);
        let (features, kernel) = (layout.read(x)?, filter_layout.read(filter)?);

        let strides = per_axis(op, out, "strides", layout)?;
        let dilations = per_axis(op, out, "dilations", layout)?;
        let mut extents = kernel.spatial;
        for (axis, extent) in extents.iter_mut().enumerate() {
            let Some(taps) = extent.meet(Dim::at_least(1)) else {
                let name = spatial_name::<S>(axis);
                refuse!([filter], "expected {filter} to have a {name} of 1 or more, found 0");
            };
            *extent = dilated(taps, dilations[axis]);
        }
        let padding = padding(op)?;
        let window = Window { extents, strides, padding, rounding: Rounding::Dropped };
        Ok(Self { x, filter, layout, features, kernel, window })
    }

    /// Checks the groups against the filter, and the channels that the filter reads from `source`.
    #[inline]
    fn check_groups(&self, op: &Op, out: &mut Outputs, source: Input, found: Dim) -> Outcome {
        let Self { filter, kernel: Image { batch: filters, channels: each, .. }, .. } = *self;
        let mut groups = positive(op, "groups")?;
        let expected = each * Dim::fixed(groups);
        if found.unify(expected).is_none() {
            let mismatch = objection!(
                [source, filter, "groups"],
                "expected {expected} channels in {source} ({}), as {filter} has {each} per group \
                 and `groups` is {groups}, found {found}",
                self.layout.format
            );
            // As TensorFlow does, GE works out the groups if they are left at 1.
            let implied = each.size().filter(|&each| groups == 1 && each > 0);
            match implied.and_then(|each| divided(found, each)) {
                Some(implied) => {
                    groups = implied.low().max(1);
                    out.warn(mismatch);
                }
                None => return Err(Stop::Refused(mismatch)),
            }
        }
        if divided(filters, groups).is_none() {
            refuse!(
                [filter, "groups"],
                "expected a multiple of {groups} filters in {filter} for {groups} groups, \
                 found {filters}"
            );
        }
        Ok(())
    }

    #[inline]
    fn slide(&self, op: &Op, out: &mut Outputs, channels: Dim) -> Outcome {
        let spatial = self.window.slide(self.x, self.features.spatial)?;
        self.finish(op, out, Image { batch: self.features.batch, channels, spatial })
    }

    #[inline]
    fn finish(&self, op: &Op, out: &mut Outputs, y: Image<S>) -> Outcome {
        if let Some(bias) = given(op, "bias") {
            per_channel(bias, self.filter, y.channels)?;
        }
        out[0].set_dims(self.layout.dims(y));
        Ok(())
    }
}

/// The layouts of the features and the filter. One that has none follows the other.
#[inline]
pub fn layouts<const S: usize>(
    op: &Op,
    x: Input,
    filter: Input,
) -> Outcome<(Layout<S>, Layout<S>)> {
    let of_filter = Layout::of(filter);
    let channels_first = |layout: &Layout<S>| layout.channel == 1;
    let of_x = match (Layout::of(x), of_filter.filter(channels_first)) {
        (Some(own), _) => own,
        (None, Some(shared)) if op.view.attr("data_format").is_none() => shared,
        _ => Layout::of_features(op, x)?,
    };
    let usual = if channels_first(&of_x) { of_x } else { Layout::SPATIAL_FIRST };
    Ok((of_x, of_filter.unwrap_or(usual)))
}

#[inline]
fn padding<const S: usize>(op: &Op) -> Outcome<Padding<S>> {
    if let Some(padding) = Padding::left_by_parser(op) {
        return Ok(padding);
    }
    let pads = list(op, "pads")?;
    // GE writes -1 for pads that follow from a size that is not known yet.
    let has_unknown_size =
        |input: Input| input.desc().is_dynamic() || input.port.name == "input_size";
    if pads == &[-1; 6][..2 * S] && op.inputs().any(has_unknown_size) {
        return Ok(Padding::Same);
    }
    Padding::listed("pads", pads)
}

pub fn convolution<const S: usize>(op: &Op, out: &mut Outputs) -> Outcome {
    let conv = Convolution::<S>::read(op, out, "x")?;
    conv.check_groups(op, out, conv.x, conv.features.channels)?;
    conv.slide(op, out, conv.kernel.batch)
}

/// Frameworks share the output channels between the filter's N and C in different ways.
fn depthwise(op: &Op, out: &mut Outputs) -> Outcome {
    let conv = Convolution::<2>::read(op, out, "x")?;
    let Convolution { x, filter, features, kernel, .. } = conv;
    let channels = kernel.batch * kernel.channels;
    if let Some(inputs @ 1..) = features.channels.size()
        && divided(channels, inputs).is_none()
    {
        refuse!(
            [filter, x],
            "expected {filter} to give a multiple of the {inputs} channels of {x}, found {channels}"
        );
    }
    conv.slide(op, out, channels)
}

/// The result is a tensor whose convolution has the shape of the features. Strides leave a choice
/// of sizes, which `input_size` makes, unless it is all zeros.
pub fn transposed<const S: usize>(op: &Op, out: &mut Outputs, features_port: &str) -> Outcome {
    let conv = Convolution::<S>::read(op, out, features_port)?;
    let Convolution { x, filter, layout, features, kernel, .. } = conv;
    if features.channels.unify(kernel.batch).is_none() {
        if filter.dtype() == DataType::INT8 {
            return Err(Stop::Unknown("GE swaps the channel axes of a quantised filter"));
        }
        refuse!(
            [x, filter],
            "expected {} channels in {x} ({}), one per filter in {filter}, found {}",
            kernel.batch,
            layout.format,
            features.channels
        );
    }
    let input_size = op.input("input_size")?;
    let sizes = input_size.held_sizes().unwrap_or_else(|_| Dims::from_elem(Dim::ANY, S + 2));
    if sizes.len() != S + 2 {
        refuse!([input_size], "expected {} values in {input_size}, found {}", S + 2, sizes.len());
    }
    let is_chosen = sizes.iter().any(|size| size.size() != Some(0));
    let channels = kernel.channels * Dim::fixed(positive(op, "groups")?);
    let spatial = transposed_sizes(op, &conv, is_chosen)?;
    let mut y = Image { batch: features.batch, channels, spatial };
    if is_chosen {
        let sizes: Dims =
            sizes.iter().map(|size| size.meet(Dim::ANY).unwrap_or(Dim::ANY)).collect();
        y = choose(out, input_size, y, layout.image(&sizes))?;
    }
    conv.check_groups(op, out, input_size, y.channels)?;
    conv.finish(op, out, y)
}

fn transposed_sizes<const S: usize>(
    op: &Op,
    conv: &Convolution<S>,
    is_chosen: bool,
) -> Outcome<[Dim; S]> {
    let extra = list(op, "output_padding").unwrap_or(&[0; 5][..S + 2]);
    if extra.len() != S + 2 {
        refuse!(
            ["output_padding"],
            "expected {} values in `output_padding`, found {}",
            S + 2,
            List(extra)
        );
    }
    let (mut sizes, extra) = (conv.features.spatial, conv.layout.spatial(extra));
    for (axis, size) in sizes.iter_mut().enumerate() {
        let (slack, extra) = (conv.window.strides[axis] - 1, extra[axis]);
        let growth = match conv.window.padding {
            _ if is_chosen => Dim::between(0, slack.saturating_add(extra)),
            Padding::Same => Dim::fixed(slack.saturating_add(extra)),
            Padding::Sides(_) => Dim::fixed(extra),
        };
        let grown = conv.window.span(axis, *size) + growth;
        let Some(grown) = grown.require_at_least(size.low().min(1)).or(size.meet(0.into())) else {
            let name = spatial_name::<S>(axis);
            refuse!(["pads", conv.x], "the pads leave the result a {name} of {grown}");
        };
        *size = grown;
    }
    Ok(sizes)
}

/// Narrows the shapes that are `possible` to the one that `input_size` asks for.
fn choose<const S: usize>(
    out: &mut Outputs,
    input_size: Input,
    possible: Image<S>,
    asked: Image<S>,
) -> Outcome<Image<S>> {
    let narrow = |name: &str, expected: Dim, found: Dim| match expected.meet(found) {
        Some(size) => Ok(size),
        None => {
            refuse!(
                ["input_size"],
                "expected a {name} of {expected} in {input_size}, found {found}"
            )
        }
    };
    let batch = narrow("batch", possible.batch, asked.batch)?;
    let channels = possible.channels.meet(asked.channels).unwrap_or(asked.channels);
    let mut spatial = asked.spatial;
    for (axis, size) in spatial.iter_mut().enumerate() {
        // GE takes the sizes on trust, and some frameworks leave the pads for it to work out.
        match narrow(spatial_name::<S>(axis), possible.spatial[axis], *size) {
            Ok(narrowed) => *size = narrowed,
            mismatch => warn_unless(out, mismatch),
        }
    }
    Ok(Image { batch, channels, spatial })
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    const PLAIN: &str = "strides = [1, 1, 1, 1]; pads = [0, 0, 0, 0]";
    const X: &str = "float16[1, 6, 8, 8] NCHW";

    #[test]
    fn formats_order_the_axes_and_outrank_the_attr() {
        let call = "float16[1..8, 3, 224, 32..64] NCHW; float16[64, 3, 7, 7] NCHW; float16[64]; \
            strides = [1, 1, 2, 2]; pads = [3, 3, 3, 3]; data_format = 'NHWC'";
        accepts("Conv2D", call, "float16[1..8, 64, 112, 16..32]");
        let call = "int8[2, 9, 9, 4] NHWC; int8[3, 3, 2, 6] HWCN; strides = [-1, 1, 2, -1]; \
            pads = [0, 1, 0, 0]; dilations = [1, 2, 1, 1]; groups = 2";
        accepts("Conv2D", call, "int32[2, 6, 4, 6]");
        let call = "float16[1, 4, 8, 8, 3]; float16[2, 3, 3, 3, 5]; strides = [1, 2, 1, 1, 1]; \
            pads = [0, 0, 1, 1, 0, 0]";
        accepts("Conv3D", call, "float16[1, 2, 8, 6, 5]");
        let call = format!("float16[1, 6, 8, 8]; float16[4, 6, 3, 3] NCHW; {PLAIN}");
        accepts("Conv2D", &call, "float16[1, 4, 6, 6]");
    }

    #[test]
    fn what_is_unknown_stays_unknown() {
        let call = format!("float16[*] NCHW; float16[4, 6, 3, 3] NCHW; {PLAIN}");
        accepts("Conv2D", &call, "float16[?, 4, ?, ?]");
        accepts("Conv2D", &format!("{X}; float16[*]; {PLAIN}"), "float16[1, ?, 1..8, 1..8]");
        let call =
            format!("float16[1, 1, 8, 8, 16] NC1HWC0; float16[9, 1, 16, 16] FRACTAL_Z; {PLAIN}");
        accepts("Conv2D", &call, "float16[*]");
        let call = "float16[1, 6, 5..9, 8] NCHW; float16[4, 6, 3, 3]; strides = [1, 1, 2, 2]; \
            pads = [-1, -1, -1, -1]";
        accepts("Conv2D", call, "float16[1, 4, 3..5, 4]");
    }

    #[test]
    fn channels_must_fit_the_filter() {
        let call = |rest| format!("{X}; {rest}; {PLAIN}");
        refuses("Conv2D", &call("float16[4, 4, 3, 3]"), "expected 4 channels in `x` (NCHW)");
        warns("Conv2D", &call("float16[4, 3, 3, 3]"), "`groups` is 1, found 6");
        refuses("Conv2D", &call("float16[4, 2, 3, 3]"), "for 3 groups, found 4");
        refuses("Conv2D", &call("float16[5, 3, 3, 3]; groups = 2"), "for 2 groups, found 5");
        refuses("Conv2D", &call("float16[4, 6, 3, 3]; groups = 0"), "1 or more in `groups`");
        refuses("Conv2D", &call("float16[4, 6, 3, 3]; float16[5]"), "4 elements in `bias`");
        refuses("Conv3D", &call("float16[4, 6, 3, 3]"), "expected `x` to have rank 5");
        for filter in ["float16[3, 3, 6, 2] HWCN", "float16[12, 1, 3, 3] NCHW"] {
            accepts("DepthwiseConv2D", &call(filter), "float16[1, 12, 6, 6]");
        }
        refuses("DepthwiseConv2D", &call("float16[4, 1, 3, 3]"), "6 channels of `x`, found 4");
    }

    #[test]
    fn the_window_must_make_sense() {
        let call = |attrs| format!("{X}; float16[4, 6, 3, 3]; {attrs}; {PLAIN}");
        refuses("Conv2D", &call("strides = [1, 1]"), "4 values in `strides`, found [1, 1]");
        refuses("Conv2D", &call("strides = [1, 1, 1, 0]"), "the width in `strides`, found 0");
        refuses("Conv2D", &call("pads = [-1, -1, -1, -1]"), "no negative value in `pads`");
        refuses("Conv2D", &call("pads = [1, 1]"), "4 values in `pads`");
        refuses("Conv2D", &call("dilations = [1, 1, 4, 1]"), "a window of height 9 does not fit");
        warns("Conv2D", &call("strides = [1, 2, 2, 1]"), "1 for N and C in `strides` (NCHW)");
        refuses("Conv2D", &format!("{X}; float16[4, 6, 0, 3]; {PLAIN}"), "a height of 1 or more");
    }

    #[test]
    fn a_transpose_undoes_the_shape_of_a_convolution() {
        let (filter, attrs) =
            ("float16[6, 2, 3, 3]", "strides = [1, 1, 2, 2]; pads = [1, 1, 1, 1]");
        for (op_type, inputs) in [
            ("Conv2DTranspose", format!("{X}; {filter}")),
            ("Conv2DBackpropInput", format!("{filter}; {X}")),
        ] {
            let call = |size| format!("{size}; {inputs}; {attrs}");
            accepts(op_type, &call("int32[4] = [1, 2, 16, 15]"), "float16[1, 2, 16, 15]");
            accepts(op_type, &call("int32[4]; groups = 3"), "float16[1, 6, 15..16, 15..16]");
            accepts(op_type, &call("int32[4] = [-1, 2, 16, 15]"), "float16[1, 2, 16, 15]");
            warns(op_type, &call("int32[4] = [1, 2, 20, 15]"), "a height of 15..16");
            refuses(op_type, &call("int32[4] = [2, 2, 16, 15]"), "a batch of 1 in `input_size`");
            refuses(op_type, &call("int32[4] = [1, 3, 16, 15]"), "2 channels in `input_size`");
            refuses(op_type, &call("int32[2]"), "4 values in `input_size`, found 2");
        }
        let call = |rest| format!("int32[4] = [0, 0, 0, 0]; {X}; {filter}; {rest}; {attrs}");
        accepts("Conv2DTranspose", &call("output_padding = [0, 0, 1, 0]"), "float16[1, 2, 16, 15]");
        refuses("Conv2DTranspose", &call("output_padding = [1]"), "4 values in `output_padding`");
        refuses("Conv2DTranspose", &call("pads = [9, 9, 0, 0]"), "a height of -1");
        let call = |filter| {
            format!(
                "int32[5]; float16[1, 4, 2, 2, 2] NCDHW; {filter}; strides = [1, 1, 1, 1, 1]; \
                 pads = [0, 0, 0, 0, 0, 0]"
            )
        };
        accepts("Conv3DTranspose", &call("float16[4, 8, 1, 2, 3]"), "float16[1, 8, 2, 3, 4]");
        let swapped = format!("int32[4]; int8[1, 6, 8, 8] NCHW; int8[2, 6, 3, 3]; {PLAIN}");
        accepts("Conv2DTranspose", &swapped, "int32[*]");
        refuses("Conv3DTranspose", &call("float16[8, 4, 1, 2, 3]"), "8 channels in `x`");
    }
}
