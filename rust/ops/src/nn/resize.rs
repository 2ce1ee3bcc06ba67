//! Changes to the size of an image.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop, objection, refuse};

use super::image::{Image, Layout, own_channel_axis};
use crate::checks::element_count;
use crate::operands::given;
use crate::{BuiltIn, op, op_without_rule, reals};

pub const OPS: &[BuiltIn] = &[
    op(
        "Resize(x: i8|u8|i16|u16|i32|i64|f16|f32|f64, roi?: f16|f32|f64, scales?: f32, \
         sizes?: i64|i32; coordinate_transformation_mode: string = 'half_pixel', \
         cubic_coeff_a: float = -0.75, exclude_outside: int = 0, \
         extrapolation_value: float = 0.0, mode: string = 'nearest', \
         nearest_mode: string = 'round_prefer_floor') -> y: x",
        resize,
    ),
    op(
        "ResizeNearestNeighborV2(x: FLOAT|i8|u8|i16|u16|i32|i64|f64, size: i32; \
         align_corners: bool = false, half_pixel_centers: bool = false) -> y: x",
        |op, out| to_size(op, out, op.input("x")?.dtype()),
    ),
    op(
        "ResizeBilinearV2(x: i8|u8|i16|u16|i32|i64|f16|f32|f64, size: i32; \
         align_corners: bool = false, half_pixel_centers: bool = false, dtype: data_type = f32) \
         -> y: u8|f32|f16",
        bilinear,
    ),
    op_without_rule(
        "Aipp(images, params?: u8; aipp_config_path: string = './aipp.cfg') -> features: f16|u8",
        "its result is described by a separate configuration file",
    ),
];

/// The result is float32 unless `dtype` says otherwise, but kernels can also keep a float's dtype.
fn bilinear(op: &Op, out: &mut Outputs) -> Outcome {
    let own = op.input("x")?.dtype();
    let kept = own.is_float() && op.declared_output(0).is_some_and(|desc| desc.dtype == own);
    to_size(op, out, if kept { own } else { op.dtype("dtype")? })
}

fn to_size(op: &Op, out: &mut Outputs, dtype: DataType) -> Outcome {
    let (x, size) = (op.input("x")?, op.input("size")?);
    out.push(dtype);
    let spatial = match size.held_sizes().as_deref() {
        Ok(&[height, width]) => [checked(out, size, height)?, checked(out, size, width)?],
        Ok(other) => refuse!([size], "expected 2 values in {size}, found {}", other.len()),
        Err(_) => [Dim::ANY; 2],
    };
    out[0].set_dims(with_spatial(x, spatial)?);
    Ok(())
}

/// The shape of the image `x` with other spatial sizes.
pub fn with_spatial<const S: usize>(x: Input, spatial: [Dim; S]) -> Outcome<Dims> {
    let resized = |layout: Layout<S>| Ok(layout.dims(Image { spatial, ..layout.read(x)? }));
    if let Some(layout) = Layout::of(x) {
        return resized(layout);
    }
    // The op has no `data_format`, so GE may yet give `x` either one.
    let (first, last) = (resized(Layout::CHANNELS_FIRST)?, resized(Layout::CHANNELS_LAST)?);
    Ok(first.into_iter().zip(last).map(|(first, last)| first.join(last)).collect())
}

/// One of the sizes in `source`.
fn checked(out: &mut Outputs, source: Input, size: Dim) -> Outcome<Dim> {
    let name = source.port.name.as_str();
    let Some(size) = size.require_at_least(0) else {
        refuse!([name], "expected no negative size in {source}, found {size}");
    };
    // One warning serves all the sizes.
    if size.size() == Some(0) && out.warnings().is_empty() {
        out.warn(objection!([name], "a size of 0 in {source} leaves nothing of the image"));
    }
    Ok(size)
}

/// ONNX's Resize. `sizes` or `scales` has a value for every axis, or for the spatial ones only.
fn resize(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    let (sizes, scales) = (given(op, "sizes"), given(op, "scales"));
    let Some(source) = sizes.or(scales) else {
        refuse!([x], "expected `sizes` or `scales` to resize {x} by, found neither");
    };
    let mut dims = x.dims()?;
    let rank = dims.len();
    out[0].set_dims(Dims::from_elem(Dim::ANY, rank));
    let axes = match element_count(source).size().map(|count| count as usize) {
        Some(count) if count == rank => 0..rank,
        Some(count) if count + 2 == rank && own_channel_axis(x, rank) == Some(rank - 1) => {
            1..rank - 1
        }
        Some(count) if count + 2 == rank => 2..rank,
        Some(count) => refuse!([source, x], "expected {rank} values in {source}, found {count}"),
        None => return Err(Stop::Unknown("the number of axes to resize is not known")),
    };
    if sizes.is_some() {
        for (dim, size) in dims[axes].iter_mut().zip(source.held_sizes()?) {
            *dim = checked(out, source, size)?;
        }
    } else {
        let scales = source.floats()?;
        if !scales.iter().all(|&scale| scale > 0.0 && scale.is_finite()) {
            refuse!(["scales"], "expected positive values in {source}, found {}", List(&scales));
        }
        for (dim, scale) in dims[axes].iter_mut().zip(scales).filter(|&(_, scale)| scale != 1.0) {
            *dim = reals::scaled_size(*dim, scale);
        }
    }
    out[0].set_dims(dims);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn a_size_replaces_height_and_width() {
        let (nearest, size) = ("ResizeNearestNeighborV2", "int32[2] = [6, 9]");
        accepts(nearest, &format!("float16[2, 3, 4, 4] NCHW; {size}"), "float16[2, 3, 6, 9]");
        accepts(nearest, "float16[2, 3, 4, 4] NCHW; int32[2]", "float16[2, 3, ?, ?]");
        accepts(nearest, &format!("float16[2, 3, 4, 4]; {size}"), "float16[2, 3..6, 6..9, 4..9]");
        let call = |size| format!("float16[2, 4, 4, 3] NHWC; {size}");
        accepts("ResizeBilinearV2", &call(size), "float32[2, 6, 9, 3]");
        for op_type in [nearest, "ResizeBilinearV2"] {
            refuses(op_type, &call("int32[4]"), "2 values in `size`, found 4");
            refuses(op_type, &call("int32[2] = [6, -3]"), "no negative size in `size`, found -3");
            warns(op_type, &call("int32[2] = [0, 0]"), "a size of 0");
        }
    }

    #[test]
    fn resize_takes_sizes_or_scales() {
        let call = |rest| format!("float16[2, 3, 10, 2..5]; _; {rest}");
        accepts("Resize", &call("float32[4] = [1, 1, 0.7, 1.5]"), "float16[2, 3, 7, 3..7]");
        accepts("Resize", &call("float32[0]; int64[4] = [2, 3, ?, 8]"), "float16[2, 3, ?, 8]");
        accepts("Resize", &call("_; int64[2] = [6, 8]"), "float16[2, 3, 6, 8]");
        accepts("Resize", &call("float32[4]"), "float16[?, ?, ?, ?]");
        refuses("Resize", &call("float32[3]"), "4 values in `scales`, found 3");
        refuses("Resize", &call("float32[2] = [0, 1]"), "positive values");
        refuses("Resize", &call("_"), "found neither");
    }
}
