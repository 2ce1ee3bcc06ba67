//! Resizing in one, two or three spatial axes by the less common ops, and its gradients.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use super::image::{Image, Layout};
use super::resize::with_spatial;
use crate::arguments::{as_size, exactly};
use crate::axes::with_rank;
use crate::operands::list;
use crate::shapes::{Shapes, shaped};
use crate::{BuiltIn, reals, rule};

pub const OPS: &[BuiltIn] = &[
    shaped!(
        "ResizeArea ScaleAndTranslate",
        "images[n, _, _, c] $size[h, w] => float32[n, h, w, c]"
    ),
    shaped!(
        "QuantizedResizeBilinear",
        "images[n, _, _, c] $size[h, w] => images[n, h, w, c] float32[]*2",
    ),
    shaped!("ResizeLinear", "x[n, c, _] @size[length] => x[n, c, length]"),
    rule("ResizeBicubic", |op, out| to_size::<2>(op, out, op.dtype("dtype")?)),
    rule("ResizeBilinearV2D", |op, out| to_size::<2>(op, out, DataType::FLOAT)),
    rule(
        "ResizeNearestNeighborV2D ResizeNearestNeighborV2Grad ResizeNearestNeighborV2GradD",
        |op, out| to_size::<2>(op, out, op.nth_input(0)?.dtype()),
    ),
    rule("ResizeTrilinear", |op, out| to_size::<3>(op, out, op.input("x")?.dtype())),
    rule("ResizeBicubicV2", bicubic),
    shaped!("ResizeBilinearV2Grad", "grads|original_image[n, _, _, _] -> _[..original_image]"),
    shaped!("Upsample", "x[n, c, h, w] -> x[n, c, h * @stride_h, w * @stride_w]"),
    shaped!("UpsampleNearest1d", "x[n, c, _] $output_size[width] -> x[n, c, width]"),
    shaped!(
        "UpsampleNearest1dGrad",
        "grad_output[n, c, _] $input_size[n, c, width] -> grad_output[n, c, width]",
    ),
    rule("UpsampleNearest3d UpsampleNearestExact3d UpsampleTrilinear3d", volume),
    rule(
        "UpsampleNearest3dGrad UpsampleNearestExact3dGrad UpsampleTrilinear3dGrad",
        volume_gradient,
    ),
];

fn to_size<const S: usize>(op: &Op, out: &mut Outputs, dtype: DataType) -> Outcome {
    let y = out.push(dtype);
    let (sizes, mut spatial) = (exactly(op, "size", S, "one per spatial axis")?, [Dim::ANY; S]);
    for (dim, size) in spatial.iter_mut().zip(sizes) {
        *dim = as_size(size, "size")?;
    }
    y.set_dims(with_spatial(op.nth_input(0)?, spatial)?);
    Ok(())
}

fn bicubic(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let (layout, sizes) =
        (Layout::of(x).unwrap_or(Layout::CHANNELS_FIRST), Shapes::of(op, "@size[h, w]")?);
    y.set_dims(
        layout.dims(Image { spatial: [sizes.size("h"), sizes.size("w")], ..layout.read(x)? }),
    );
    Ok(())
}

/// What `output_size` or `scales` makes of a volume. A list of zeros counts as not given.
fn upsampled(op: &Op, volume: [Dim; 5]) -> Outcome<Dims> {
    let (sizes, scales) = (list(op, "output_size")?, op.floats("scales")?);
    let mut dims = Dims::from_slice(&volume);
    let has_sizes = sizes.iter().any(|&size| size != 0);
    // The exact kind reads the scales only to place its samples.
    let may_have_both = op.prototype.op_type.as_str().contains("Exact");
    match (has_sizes, scales.iter().any(|&scale| scale != 0.0)) {
        (true, has_scales) if sizes.len() == 3 && (!has_scales || may_have_both) => {
            for (dim, &size) in dims[2..].iter_mut().zip(sizes) {
                *dim = as_size(size.into(), "output_size")?;
            }
        }
        (false, true)
            if scales.len() == 3 && scales.iter().all(|&it| it > 0.0 && it.is_finite()) =>
        {
            for (dim, &scale) in dims[2..].iter_mut().zip(scales) {
                *dim = reals::scaled_size(*dim, scale);
            }
        }
        _ => refuse!(
            ["output_size", "scales"],
            "expected 3 positive values in either `output_size` or `scales`, found {} and {}",
            List(sizes),
            List(scales)
        ),
    }
    Ok(dims)
}

fn volume(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype()).set_dims(upsampled(op, with_rank(x)?)?);
    Ok(())
}

fn volume_gradient(op: &Op, out: &mut Outputs) -> Outcome {
    let shapes = Shapes::of(op, "$input_size[n, c, d, h, w]")?;
    let result = upsampled(op, ["n", "c", "d", "h", "w"].map(|name| shapes.size(name)))?;
    let shapes = shapes.with("p", result[2]).with("q", result[3]).with("r", result[4]);
    shapes
        .and("grad_output[_, _, p, q, r]")?
        .keeping_ranks()
        .give(out, "grad_output[n, c, d, h, w]")
}
