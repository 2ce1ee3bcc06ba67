//! Ops that reorder dims, or move blocks from one dim to another.

use opwright_ir::{AttrValue, Dim, Dims, Format, List};
use opwright_registry::{Op, Outcome, Outputs, Stop, refuse};
use smallvec::SmallVec;

use super::elements::Elements;
use super::pad::padded;
use crate::arguments::{dims_under, exactly, shape, show};
use crate::axes::{resolve_axis, with_rank};
use crate::checks::{distrust_unless, one_of, positive, with_rank_from};
use crate::sizes::product;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("Transpose(x: BasicType, perm: i32|i64) -> y: x", transpose),
    op("TransposeD(x: IntegerDataType|f16|f32; perm: list_int) -> y: x", transpose),
    op(
        "TransData(src: BasicType; src_format: string, dst_format: string, \
         src_subformat: int = 0, dst_subformat: int = 0, groups: int = 1) -> dst: src",
        change_format,
    ),
    op(
        "DepthToSpace(x: BasicType; block_size: int, mode: string = 'DCR', \
         data_format: string = 'NHWC') -> y: x",
        depth_to_space,
    ),
    op("SpaceToBatchND(x: BasicType, block_shape, paddings: i32|i64) -> y: x", space_to_batch),
    rule("ConjugateTranspose", transpose),
];

fn transpose(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.nth_input(0)?;
    // GE marks those that it inserts to change the layout in memory, which keep the logical shape.
    if let Some(AttrValue::Int(1..)) = op.view.attr("_inserted_by_fe") {
        out.push_like(x);
        return Ok(());
    }
    let y = out.push(x.dtype());
    // The letters of the input's format no longer name the right dims.
    y.format = Some(Format::ND);
    let dims = dims_under(op, "perm", x)?;
    let perm = exactly(op, "perm", dims.len(), "one per dim of `x`")?;
    let (mut order, mut permuted) = (SmallVec::<[usize; 6]>::new(), Dims::new());
    for value in &perm {
        let Some(axis) = value.size() else {
            permuted.extend(dims.iter().copied().reduce(Dim::join));
            continue;
        };
        let axis = resolve_axis(axis, dims.len(), "perm")?;
        if order.contains(&axis) {
            refuse!(["perm"], "the axis {axis} occurs twice in `perm` {}", show(&perm));
        }
        order.push(axis);
        permuted.push(dims[axis]);
    }
    y.set_dims(permuted);
    if let Some(elements) = Elements::of(x).filter(|_| order.len() == dims.len()) {
        let walks = elements.walks();
        elements.view_into(y, 0, &order.iter().map(|&axis| walks[axis]).collect::<Vec<_>>());
    }
    Ok(())
}

/// Only the layout in memory changes. The logical shape stays, though a format that names the
/// same axes in another order lists it in that order.
fn change_format(op: &Op, out: &mut Outputs) -> Outcome {
    let src = op.input("src")?;
    let dst = out.push_like(src);
    let named = |attr| Format::from_name(op.string(attr).ok()?);
    let ordered = |format: Option<Format>| Some((format?, format?.axes()?));
    let declared = op.declared_output(0).map(|desc| desc.origin_format);
    let from = ordered(Some(src.format())).or(ordered(named("src_format")));
    let to = ordered(declared).or(ordered(named("dst_format")));
    if let (Some((_, from)), Some((format, to))) = (from, to)
        && from != to
    {
        let dims = src.dims()?;
        let dim_of = |letter| dims.get(from.find(letter)?).copied();
        let reordered: Option<Dims> = to.chars().map(dim_of).collect();
        dst.dims = reordered.filter(|reordered| reordered.len() == dims.len());
        dst.format = Some(format);
    }
    Ok(())
}

fn depth_to_space(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    distrust_unless(out, one_of(op, "mode", &["DCR", "CRD"]));
    let y = out.push(x.dtype());
    let layout = match x.format().axes() {
        Some(layout) => layout,
        None => op.string("data_format")?,
    };
    let (depth, height) = match layout {
        "NCHW" => (1, 2),
        "NHWC" => (3, 1),
        _ => return Err(Stop::Unknown("the format is neither NCHW nor NHWC")),
    };
    let (mut dims, block) = (with_rank::<4>(x)?, Dim::fixed(positive(op, "block_size")?));
    let Some(channels) = dims[depth].divide_exactly(block * block) else {
        refuse!(
            [x, "block_size"],
            "expected the channels of {x} to be a multiple of {}, found {}",
            block * block,
            dims[depth]
        );
    };
    dims[depth] = channels;
    dims[height..height + 2].iter_mut().for_each(|dim| *dim = *dim * block);
    y.set_dims(Dims::from_slice(&dims));
    Ok(())
}

/// Even a size that is not known is 1 or more.
pub fn block_shape(op: &Op) -> Outcome<Dims> {
    let mut blocks = shape(op, "block_shape")?;
    if blocks.contains(&Dim::fixed(0)) {
        refuse!(["block_shape"], "expected no 0 in `block_shape`, found {}", List(&blocks));
    }
    blocks.iter_mut().for_each(|block| *block = block.max(Dim::ONE));
    Ok(blocks)
}

fn space_to_batch(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let blocks = block_shape(op)?;
    let mut dims = with_rank_from(blocks.len() + 1, x)?;
    let paddings = exactly(op, "paddings", 2 * blocks.len(), "two per block")?;
    dims[0] = dims[0] * product(&blocks);
    // The general rule cuts C and H of such an image, but the kernel for blocked layouts H and W.
    if x.format() == Format::NCHW && (dims.len(), blocks.len()) == (4, 2) {
        dims[1..].fill(Dim::ANY);
    }
    for ((axis, &block), &pair) in (1..).zip(&blocks).zip(paddings.as_chunks().0) {
        let size = padded(x, axis, dims[axis], pair)?;
        let Some(blocks) = size.divide_exactly(block) else {
            refuse!(
                [x, "block_shape"],
                "expected dim {axis} of {x}, once padded, to be a multiple of {block}, found {size}"
            );
        };
        dims[axis] = blocks;
    }
    y.set_dims(dims);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn a_permutation_names_each_axis_once() {
        accepts("Transpose", "int8[2, 1..3, 4]; int32[3] = [-1, 0, 1]", "int8[4, 2, 1..3]");
        accepts("TransposeD", "int8[1]; perm = []", "int8[]");
        accepts("Transpose", "int8[2, 5]; int32[?]", "int8[2..5, 2..5]");
        accepts(
            "TransposeD",
            "int8[2, 2] = [1, 2, 3, 4]; perm = [1, 0]",
            "int8[2, 2] = [1, 3, 2, 4]",
        );
        refuses("Transpose", "int8[2, 3]; int32[2] = [1, -1]", "the axis 1 occurs twice");
        refuses("Transpose", "int8[2, 3]; int32[3]", "expected 2 values in `perm`");
        refuses("TransposeD", "int8[2, 3]; perm = [0, 2]", "the axis 2 in `perm`");
    }

    #[test]
    fn a_change_of_format_keeps_the_logical_tensor() {
        let call = "int8[1, 3, 8, 9] NCHW; src_format = 'NCHW'; dst_format";
        accepts("TransData", &format!("{call} = 'NHWC'"), "int8[1, 8, 9, 3]");
        accepts("TransData", &format!("{call} = 'NC1HWC0'"), "int8[1, 3, 8, 9]");
        accepts("TransData", &format!("{call} = 'NCDHW'"), "int8[*]");
    }

    #[test]
    fn channels_become_blocks_of_pixels() {
        accepts("DepthToSpace", "int8[1, 2, 1..3, 8]; block_size = 2", "int8[1, 4, 2..6, 2]");
        accepts("DepthToSpace", "int8[1, 8, 2, 3] NCHW; block_size = 2", "int8[1, 2, 4, 6]");
        refuses("DepthToSpace", "int8[1, 2, 3, 6]; block_size = 2", "multiple of 4, found 6");
        refuses("DepthToSpace", "int8[1, 2, 3, 6]; block_size = 0", "1 or more in `block_size`");
        warns("DepthToSpace", "int8[*]; block_size = 2; mode = 'RCD'", "DCR, CRD");
    }

    #[test]
    fn blocks_of_pixels_become_batches() {
        let call = |rest| format!("int8[2, 5, 3]; int32[1] = {rest}");
        accepts("SpaceToBatchND", &call("[2]; int32[1, 2] = [0, 1]"), "int8[4, 3, 3]");
        accepts("SpaceToBatchND", &call("[2]; int32[1, 2]"), "int8[4, ?, 3]");
        let image = "int8[1, 3, 4, 4] NCHW; int32[2] = [2, 2]; int32[2, 2] = [0, 0, 0, 0]";
        accepts("SpaceToBatchND", image, "int8[4, ?, ?, ?]");
        refuses("SpaceToBatchND", &call("[2]; int32[1, 2] = [0, 0]"), "multiple of 2, found 5");
        refuses("SpaceToBatchND", &call("[0]; int32[1, 2]"), "no 0 in `block_shape`");
    }
}
