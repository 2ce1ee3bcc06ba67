//! Ops that lay out, fold or deform the windows of an image.

use opwright_ir::{Dim, List};
use opwright_registry::{Op, Outcome, Outputs, Stop, objection, refuse};

use super::image::{Image, Layout};
use super::window::{Padding, Rounding, Window, all_positive, dilated, per_axis, repeated};
use crate::checks::one_of;
use crate::operands::list;
use crate::shapes::{Shapes, shaped};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("Im2col", unfold),
    shaped!("Col2im", "x[n, c, _, _] $output_size[h, w] -> x[n, c, h, w]"),
    shaped!(
        "Col2ImV2",
        "x[n, rows, _] $output_size[h, w] @kernel_size[p, q] => x[n, rows / (p * q), h, w]",
    ),
    rule("ExtractImagePatches", patches::<2>),
    rule("ExtractVolumePatches", patches::<3>),
    rule("DeformableOffsets", deformed_windows),
    rule("DeformableConv2D", deformable_convolution),
    rule("Dilation2D", dilation),
    rule("Dilation2DBackpropFilter", |op, out| dilation_operands(op)?.give(out, "filter")),
    rule("Dilation2DBackpropInput", |op, out| dilation_operands(op)?.give(out, "x")),
];

fn unfold(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let sizes = list(op, "ksizes")?;
    let Ok(taps) = sizes.try_into() else {
        refuse!(["ksizes"], "expected 2 values in `ksizes`, found {}", List(sizes));
    };
    let taps = all_positive::<2>("ksizes", taps)?.map(Dim::fixed);
    let strides = all_positive("strides", repeated(op, "strides")?)?;
    let dilations = all_positive("dilations", repeated(op, "dilations")?)?;
    let padding = match one_of(op, "padding_mode", &["CALCULATED", "SAME", "VALID"])? {
        "SAME" => Padding::Same,
        "VALID" => Padding::NONE,
        _ => Padding::listed("pads", &repeated::<4>(op, "pads")?)?,
    };
    x.dims()?;
    let Some(layout) = Layout::of(x) else {
        let found = x.format();
        out.warn_and_distrust(objection!([x], "expected {x} to be NCHW or NHWC, found {found}"));
        return Err(Stop::Unknown("the format does not order the axes"));
    };
    let image = layout.read(x)?;
    let spatial = window(taps, dilations, strides, padding).slide(x, image.spatial)?;
    let channels = image.channels * taps[0] * taps[1];
    out[0].set_dims(layout.dims(Image { channels, spatial, ..image }));
    Ok(())
}

fn window<const S: usize>(
    taps: [Dim; S],
    dilations: [i64; S],
    strides: [i64; S],
    padding: Padding<S>,
) -> Window<S> {
    let extents = std::array::from_fn(|axis| dilated(taps[axis].max(Dim::ONE), dilations[axis]));
    Window { extents, strides, padding, rounding: Rounding::Dropped }
}

fn patches<const S: usize>(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let layout = Layout::<S>::of_features(op, x)?;
    if layout.channel == 1 {
        return Err(Stop::Unknown("the documented attrs and result have their channels last"));
    }
    let taps = per_axis(op, out, "ksizes", layout)?.map(Dim::fixed);
    let strides = per_axis(op, out, "strides", layout)?;
    let rates = if S == 2 { per_axis(op, out, "rates", layout)? } else { [1; S] };
    let is_same = one_of(op, "padding", &["SAME", "VALID"])? == "SAME";
    let padding = if is_same { Padding::Same } else { Padding::NONE };
    let image = layout.read(x)?;
    let spatial = window(taps, rates, strides, padding).slide(x, image.spatial)?;
    let channels = image.channels * taps.into_iter().product();
    out[0].set_dims(layout.dims(Image { channels, spatial, ..image }));
    Ok(())
}

/// The image `x` after a window of `taps` has slid over it. `offsets` must have a pixel per place.
fn deformed(op: &Op, out: &mut Outputs, layout: Layout<2>, taps: [Dim; 2]) -> Outcome<Image<2>> {
    let (x, offsets) = (op.input("x")?, op.input("offsets")?);
    let (strides, rates) =
        (per_axis(op, out, "strides", layout)?, per_axis(op, out, "dilations", layout)?);
    let padding = Padding::listed("pads", list(op, "pads")?)?;
    let (image, found) = (layout.read(x)?, Layout::of(offsets).unwrap_or(layout).read(offsets)?);
    let places = window(taps, rates, strides, padding).slide(x, image.spatial)?;
    let [Some(height), Some(width)] = [0, 1].map(|axis| places[axis].unify(found.spatial[axis]))
    else {
        let (expected, found) = (List(&places), List(&found.spatial));
        refuse!(
            [offsets, x],
            "expected a height and width of {expected} in {offsets}, found {found}"
        );
    };
    Ok(Image { spatial: [height, width], ..image })
}

fn deformed_windows(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let (layout, sizes) = (Layout::of_features(op, x)?, Shapes::of(op, "@ksize[h, w]")?);
    let taps = [sizes.size("h"), sizes.size("w")];
    let image = deformed(op, out, layout, taps)?;
    let spatial = [0, 1].map(|axis| image.spatial[axis] * taps[axis]);
    out[0].set_dims(layout.dims(Image { spatial, ..image }));
    Ok(())
}

fn deformable_convolution(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, filter) = (op.input("x")?, op.input("filter")?);
    out.push(x.dtype());
    let (layout, filter_layout) = super::conv::layouts(op, x, filter)?;
    let kernel = filter_layout.read(filter)?;
    let image = deformed(op, out, layout, kernel.spatial)?;
    out[0].set_dims(layout.dims(Image { channels: kernel.batch, ..image }));
    Ok(())
}

fn dilation_layout(op: &Op) -> Outcome<Layout<2>> {
    let is_first = one_of(op, "data_format", &["NHWC", "NCHW"])? == "NCHW";
    Ok(if is_first { Layout::CHANNELS_FIRST } else { Layout::CHANNELS_LAST })
}

fn dilation_operands<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let inputs = match dilation_layout(op)?.channel {
        1 => "x|out_backprop[_, c, _, _] filter[c, h, w]",
        _ => "x|out_backprop[_, _, _, c] filter[h, w, c]",
    };
    Shapes::of(op, inputs)
}

fn dilation(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let (layout, shapes) = (dilation_layout(op)?, dilation_operands(op)?);
    let (strides, rates) =
        (per_axis(op, out, "strides", layout)?, per_axis(op, out, "rates", layout)?);
    let mode = one_of(op, "padding_mode", &["SAME", "VALID", "CALCULATED"])?;
    let padding = match mode {
        "SAME" => Padding::Same,
        "VALID" => Padding::NONE,
        _ => Padding::listed("pads", list(op, "pads")?)?,
    };
    let mut window = window([shapes.size("h"), shapes.size("w")], rates, strides, padding);
    if mode == "CALCULATED" && op.bool("ceil_mode")? {
        window.rounding = Rounding::Kept;
    }
    x.dims()?;
    let image = layout.read(x)?;
    out[0].set_dims(layout.dims(Image { spatial: window.slide(x, image.spatial)?, ..image }));
    Ok(())
}
