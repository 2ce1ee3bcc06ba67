//! The less common ways to crop, repeat and pack a tensor, and the gradients of the common ones.

use opwright_ir::{Dim, Dims, Format, List};
use opwright_registry::{Op, Outcome, Outputs, Stop, refuse};

use super::permute::block_shape;
use super::stride::Stride;
use crate::arguments::{NO_AXIS, as_size, exactly, integers};
use crate::axes::resolve_axis;
use crate::checks::{at_least_vector, distrust_unless, element_count, positive, with_rank_from};
use crate::shapes::{Shapes, follow, shaped};
use crate::sizes::product;
use crate::values::ANY_INTEGER;
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("BatchToSpaceND BatchToSpaceNDD", batch_to_space),
    rule("BatchToSpace BatchToSpaceD", |op, out| {
        let (inputs, result) = match op.input("x")?.format() {
            Format::NCHW => {
                ("x[n, c, h, w]", "x[n / (b * b), c, h * b - top - bottom, w * b - left - right]")
            }
            _ => ("x[n, h, w, c]", "x[n / (b * b), h * b - top - bottom, w * b - left - right, c]"),
        };
        Shapes::of(op, "@block_size[b] $crops[top, bottom, left, right]")?
            .and(inputs)?
            .give(out, result)
    }),
    rule("SpaceToBatch SpaceToBatchD", |op, out| {
        let (inputs, result) = match op.input("x")?.format() {
            Format::NCHW => {
                ("x[n, c, h, w]", "x[n * b * b, c, (h + top + bottom) / b, (w + left + right) / b]")
            }
            _ => {
                ("x[n, h, w, c]", "x[n * b * b, (h + top + bottom) / b, (w + left + right) / b, c]")
            }
        };
        Shapes::of(op, "@block_size[b] $paddings[top, bottom, left, right]")?
            .and(inputs)?
            .give(out, result)
    }),
    rule("SpaceToDepth", |op, out| {
        let rule = match op.input("x")?.format().axes().map_or(op.string("data_format"), Ok)? {
            "NCHW" => "@block_size[b] x[n, c, h, w] -> x[n, c * b * b, h / b, w / b]",
            "NHWC" => "@block_size[b] x[n, h, w, c] -> x[n, h / b, w / b, c * b * b]",
            _ => "-> x[*]",
        };
        follow(op, out, rule)
    }),
    rule("Crop", crop),
    rule("PadV3Grad MirrorPadGrad", unpad),
    rule("SliceWithAxes", slice_with_axes),
    rule("SliceLastDim", |op, out| {
        let shapes = Shapes::of(op, "x[..rows, n]")?;
        let stride = Stride::new(
            op.int("start")?.into(),
            op.int("end")?.into(),
            positive(op, "stride")?.into(),
        );
        let length = stride.length(shapes.size("n"));
        shapes.with("length", length).give(out, "x[..rows, length]")
    }),
    rule("StridedSliceGrad StridedSliceGradD", |op, out| {
        let shapes = Shapes::of(op, if op.optional("shape").is_some() { "shape[_]" } else { "" })?;
        shapes.and("$shape[_, ..] $shape[..whole]")?.give(out, "dy[..whole]")
    }),
    shaped!("StridedSliceAssignV2", "-> var"),
    rule("RepeatInterleave", repeat),
    rule("RepeatInterleaveGrad", repeat_gradient),
    rule("TileWithAxis", |op, out| {
        along_axis(op, out, |size| Ok(size * as_size(op.int("tiles")?.into(), "tiles")?))
    }),
    rule("ReverseSequence", reverse_sequence),
    shaped!("SignBitsPack", "x[n] => uint8[@size, ceil(n, 8) / @size]"),
    shaped!("SignBitsUnpack", "x[n] => @dtype[@size, n * 8 / @size]"),
    shaped!("LinSpace", "-> start[$num]"),
    shaped!("StatelessRandperm", "-> @dtype[$n]"),
    shaped!("Scale", "-> x"),
    rule("ReluV2", |op, out| {
        // The layout and the dtype of the mask differ from chip to chip, and most need an image.
        distrust_unless(out, Shapes::of(op, "x[_, _, _, _]"));
        follow(op, out, "-> x _[*]")
    }),
    shaped!("FeedsRepeat", "feeds[_, ..rest] -> feeds[$output_feeds_size, ..rest]"),
    shaped!("IndexToAddr", "$block_size[rows, _] -> base_addr[rows, 4]"),
    // What a sequence holds is known only when the graph runs.
    shaped!(
        "SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SplitToSequence",
        "-> resource[*]",
    ),
    shaped!("ScatterMaxWithArgmax", "-> x int32[..x]"),
    shaped!("FusedMulAddNL2loss", "-> x1 x1[]"),
];

fn batch_to_space(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let blocks = block_shape(op)?;
    let mut dims = with_rank_from(blocks.len() + 1, x)?;
    let crops = exactly(op, "crops", 2 * blocks.len(), "two per block")?;
    let Some(batch) = dims[0].divide_exactly(product(&blocks)) else {
        let (expected, found) = (product(&blocks), dims[0]);
        refuse!(
            [x, "block_shape"],
            "expected dim 0 of {x} to be a multiple of {expected}, found {found}"
        );
    };
    dims[0] = batch;
    // As in SpaceToBatchND, it is not settled which axes of such an image are meant.
    if x.format() == Format::NCHW && (dims.len(), blocks.len()) == (4, 2) {
        dims[1..].fill(Dim::ANY);
    }
    for ((axis, &block), &pair) in (1..).zip(&blocks).zip(crops.as_chunks().0) {
        dims[axis] = trimmed(dims[axis] * block, pair, "crops")?;
    }
    y.set_dims(dims);
    Ok(())
}

/// What is left of `size` once two values from `name` are taken off its ends.
fn trimmed(size: Dim, [before, after]: [Dim; 2], name: &str) -> Outcome<Dim> {
    if before == ANY_INTEGER || after == ANY_INTEGER {
        return Ok(Dim::ANY);
    }
    match (size - before - after).require_at_least(0) {
        Some(left) => Ok(left),
        None => refuse!([name], "`{name}` takes {before} and {after} off a size of {size}"),
    }
}

fn unpad(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let mut dims = with_rank_from(1, x)?;
    let rank = dims.len();
    let pads = exactly(op, "paddings", 2 * rank, "two per dim")?;
    let is_paired = op.bool("paddings_contiguous").unwrap_or(true);
    for (axis, dim) in dims.iter_mut().enumerate() {
        let pair = if is_paired { [2 * axis, 2 * axis + 1] } else { [axis, rank + axis] };
        *dim = trimmed(*dim, pair.map(|at| pads[at]), "paddings")?;
    }
    y.set_dims(dims);
    Ok(())
}

/// From `axis` on, the result has the dims of the input `size`.
fn crop(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, size) = (op.input("x")?, op.input("size")?);
    let y = out.push(x.dtype());
    let (mut dims, sizes) = (x.dims()?, size.dims()?);
    if dims.len() != sizes.len() {
        refuse!(
            [size, x],
            "expected {size} to have rank {} like {x}, found {}",
            dims.len(),
            List(&sizes)
        );
    }
    let first = resolve_axis(op.int("axis")?, dims.len(), "axis")?;
    let offsets = match integers(op, "offsets")?[..] {
        [all] => Dims::from_elem(all, dims.len() - first),
        _ => exactly(op, "offsets", dims.len() - first, "one per cropped dim")?,
    };
    for (axis, offset) in (first..).zip(offsets) {
        let end = as_size(offset, "offsets")? + sizes[axis];
        if !end.require_at_most(dims[axis]) {
            refuse!(
                [size, x, "offsets"],
                "the crop ends at {end}, past the {} elements in dim {axis} of {x}",
                dims[axis]
            );
        }
        dims[axis] = sizes[axis];
    }
    y.set_dims(dims);
    Ok(())
}

/// A size of -1 takes the rest.
fn slice_with_axes(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let (mut dims, axes) = (x.dims()?, op.ints("axes")?);
    let per_axis = |name| exactly(op, name, axes.len(), "one per axis");
    for ((&axis, offset), size) in axes.iter().zip(per_axis("offsets")?).zip(per_axis("size")?) {
        let axis = resolve_axis(axis, dims.len(), "axes")?;
        let rest = trimmed(dims[axis], [offset, Dim::ZERO], "offsets")?;
        dims[axis] = match size.size() {
            Some(-1) => rest,
            Some(_) if as_size(size, "size")?.require_at_most(rest) => size,
            Some(_) => refuse!(
                ["size", x],
                "expected at most {rest} in `size` for dim {axis} of {x}, found {size}"
            ),
            None => Dim::ANY,
        };
    }
    y.set_dims(dims);
    Ok(())
}

/// A result like the first input, but for the size along `axis`.
fn along_axis(op: &Op, out: &mut Outputs, resized: impl FnOnce(Dim) -> Outcome<Dim>) -> Outcome {
    let x = op.nth_input(0)?;
    let y = out.push(x.dtype());
    let mut dims = at_least_vector(x)?;
    let axis = resolve_axis(op.int("axis")?, dims.len(), "axis")?;
    dims[axis] = resized(dims[axis])?;
    y.set_dims(dims);
    Ok(())
}

fn repeat(op: &Op, out: &mut Outputs) -> Outcome {
    if op.int("axis")? == NO_AXIS {
        out.push(op.input("x")?.dtype());
        return Err(Stop::Unknown("toolkits differ on the default axis"));
    }
    along_axis(op, out, |size| match op.ints("repeats").as_deref() {
        Ok(&[all]) => Ok(size * as_size(all.into(), "repeats")?),
        Ok(each) if size.admits(each.len() as i64) => {
            each.iter().try_fold(Dim::ZERO, |sum, &it| Ok(sum + as_size(it.into(), "repeats")?))
        }
        Ok(each) => {
            refuse!(["repeats"], "expected 1 or {size} values in `repeats`, found {}", each.len())
        }
        Err(_) => Ok(Dim::ANY),
    })
}

fn repeat_gradient(op: &Op, out: &mut Outputs) -> Outcome {
    let count = element_count(op.input("repeats")?);
    along_axis(op, out, |size| match op.ints("repeats").as_deref() {
        Ok([_]) => Ok(size.floor_div(positive(op, "repeats")?.into())),
        _ if count.admits(1) => Ok(Dim::ANY),
        _ => Ok(count),
    })
}

fn reverse_sequence(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    let dims = x.dims()?;
    let axis = |name| resolve_axis(op.int(name)?, dims.len(), name);
    let batch = axis("batch_dim")?;
    if axis("seq_dim")? == batch {
        refuse!(
            ["seq_dim", "batch_dim"],
            "expected two axes in `seq_dim` and `batch_dim`, found {batch} in both"
        );
    }
    Shapes::of(op, "")?.with("batch", dims[batch]).and("seq_lengths[batch]").map(drop)
}
