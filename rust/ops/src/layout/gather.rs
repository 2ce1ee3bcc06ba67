//! Ops that read a tensor at a tensor of indices.

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Output, Outputs, Stop, objection, refuse};

use super::elements::{Elements, small_count};
use crate::arguments::{along, axis};
use crate::checks::{at_least_vector, axis_of, with_rank_from};
use crate::sizes::{unify, within_rank_limit};
use crate::values::partly_known;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "Gather(x: RealNumberType|QuantifiedType|c64|c128|bool, indices: i32|i64; \
         validate_indices: bool = true, batch_dims: int = 0, is_preprocessed: bool = false, \
         negative_index_support: bool = false) -> y: x",
        gather,
    ),
    op(
        "GatherV2(x: RealNumberType|QuantifiedType|c64|c128|bool|string, indices, axis: i32|i64; \
         batch_dims: int = 0, is_preprocessed: bool = false, \
         negative_index_support: bool = false) -> y: x",
        gather,
    ),
    op(
        "GatherElements(x: RealNumberType|bool, index: i32|i64; dim: int = 0) -> y: x",
        gather_elements,
    ),
    op(
        "GatherNd(x: RealNumberType|QuantifiedType|c64|c128|bool|string, indices: i32|i64; \
         negative_index_support: bool = false) -> y: x",
        gather_nd,
    ),
];

fn gather(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, indices) = (op.input("x")?, op.input("indices")?);
    let y = out.push(x.dtype());
    let (mut dims, index_dims) = (at_least_vector(x)?, indices.dims()?);
    let batch = batch_rank(op, dims.len(), index_dims.len())?;
    let Some(shared) = unify(&dims[..batch], &index_dims[..batch]) else {
        let (expected, found) = (List(&dims[..batch]), List(&index_dims));
        refuse!(
            [indices, x],
            "expected {indices} to start with {expected} like {x}, found {found}"
        );
    };
    dims[..batch].copy_from_slice(&shared);
    within_rank_limit(dims.len() - 1 + index_dims.len() - batch)?;

    // Without a port for it, the axis is the first after the batch.
    let axis =
        if op.prototype.inputs.len() > 2 { axis(op, "axis", dims.len())? } else { Some(batch) };
    y.set_dims(along(axis, dims.len(), |axis| {
        if axis < batch {
            refuse!(
                ["axis", "batch_dims"],
                "expected an axis after the {batch} batch dims, found {axis}"
            );
        }
        Ok(dims[..axis]
            .iter()
            .chain(&index_dims[batch..])
            .chain(&dims[axis + 1..])
            .copied()
            .collect())
    })?);

    let Some(axis) = axis else { return Ok(()) };
    let (size, picks) = (dims[axis], Elements::of(indices));
    let extremes = indices.operand.extremes();
    let candidates =
        extremes.as_ref().map(|ends| &ends[..]).or(picks.as_ref().map(|it| &it.values[..]));
    if let Some(index) = candidates.into_iter().flatten().find(|&&index| misses(index, size)) {
        // Some kernels give zeros for such an index.
        out.warn(objection!(
            ["indices", x],
            "the index {index} is out of range for dim {axis} of {x}, which is {size}"
        ));
    } else if let (0, Some(elements), Some(picks)) = (batch, Elements::of(x), picks) {
        pick_elements(y, &elements, axis, &picks.values);
    }
    Ok(())
}

/// A negative `batch_dims` counts from the rank of the indices.
fn batch_rank(op: &Op, rank: usize, index_rank: usize) -> Outcome<usize> {
    let given = op.int("batch_dims")?;
    let most = index_rank.min(rank - 1);
    match usize::try_from(if given < 0 { given + index_rank as i64 } else { given }) {
        Ok(batch) if batch <= most => Ok(batch),
        _ => refuse!(
            ["batch_dims"],
            "expected at most {most} batch dims for `x` of rank {rank} and `indices` of rank \
             {index_rank}, found {given}"
        ),
    }
}

/// Whether an index, which may count from the end, lies outside a dim for certain.
pub fn misses(index: Dim, dim: Dim) -> bool {
    !((index + Dim::ONE).require_at_most(dim) && (Dim::ZERO - index).require_at_most(dim))
}

fn pick_elements(y: &mut Output, elements: &Elements, axis: usize, picks: &[Dim]) {
    let Some(count) = small_count(y) else { return };
    let Some(&size) = elements.shape.get(axis) else { return };
    let inner = elements.block(axis + 1);
    let element = |index: usize| {
        let (outer, pick) = (index / inner / picks.len(), picks[index / inner % picks.len()]);
        let pick = pick.size()?.checked_rem_euclid(size as i64)? as usize;
        Some(elements.values[(outer * size + pick) * inner + index % inner])
    };
    y.values = partly_known((0..count).map(element));
}

fn gather_elements(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, index) = (op.input("x")?, op.input("index")?);
    out.push(x.dtype()).dims = index.dims().ok();
    indexes_elements(op, x, index, "dim")
}

/// `indices` names one element of `x` each, along the axis in the attr `name`.
pub fn indexes_elements(op: &Op, x: Input, indices: Input, name: &'static str) -> Outcome {
    let dims = x.dims()?;
    axis_of(x, &dims, op.int(name)?, name)?;
    let (rank, found) = (dims.len(), indices.dims()?);
    if rank.max(1) != found.len().max(1) {
        let found = List(&found);
        refuse!([indices, x], "expected {indices} to have rank {rank} like {x}, found {found}");
    }
    Ok(())
}

fn gather_nd(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, indices) = (op.input("x")?, op.input("indices")?);
    out.push(x.dtype()).set_dims(addressed(&x.dims()?, indices)?);
    Ok(())
}

/// The shape of the slices of a tensor that `indices` addresses, each with its last dim.
pub fn addressed(dims: &[Dim], indices: Input) -> Outcome<Dims> {
    let mut slices = with_rank_from(1, indices)?;
    let depth = slices.pop().and_then(Dim::size);
    let depth = depth.ok_or(Stop::Unknown("the last dim of the indices is not known"))?;
    let Some(slice) = dims.get(depth as usize..) else {
        refuse!(
            [indices],
            "expected the last dim of {indices} to be at most {}, the rank of {}, found {depth}",
            dims.len(),
            List(dims)
        );
    };
    slices.extend_from_slice(slice);
    within_rank_limit(slices.len())?;
    Ok(slices)
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn the_indices_take_the_place_of_the_axis() {
        accepts("Gather", "int8[9, 4]; int32[1..2, 3]", "int8[1..2, 3, 4]");
        accepts("GatherV2", "int8[9, 4]; int32[]; int32[] = [-1]", "int8[9]");
        accepts("GatherV2", "int8[9, 4]; int32[5]; int32[]", "int8[5..9, 4..5]");
        accepts("GatherV2", "float16[]; int32[1]; int32[1] = [0]", "float16[1]");
        refuses("GatherV2", "int8[9]; int32[2]; int32[] = [1]", "the axis 1 in `axis`");
        warns("Gather", "int8[3]; int32[2] = [0, 3]", "the index 3 is out of range for dim 0");
    }

    #[test]
    fn batch_dims_are_shared() {
        accepts("Gather", "int8[?, 9, 4]; int32[2, 3]; batch_dims = -1", "int8[2, 3, 4]");
        refuses("Gather", "int8[5, 9]; int32[2, 3]; batch_dims = 1", "to start with [5]");
        refuses("Gather", "int8[5, 9]; int32[]; batch_dims = 1", "at most 0 batch dims");
        refuses("GatherV2", "int8[2, 9]; int32[2]; int32[] = [0]; batch_dims = 1", "found 0");
    }

    #[test]
    fn values_are_picked() {
        accepts("Gather", "int64[3] = [?, 4, 5]; int32[] = [-1]", "int64[] = [5]");
        let call = "int8[2, 2] = [1, 2, 3, 4]; int32[2] = [1, _]; int32[] = [1]";
        accepts("GatherV2", call, "int8[2, 2] = [2, _, 4, _]");
    }

    #[test]
    fn indices_may_address_elements_or_slices() {
        accepts("GatherElements", "int8[2, 3]; int32[2, 1..7]; dim = 1", "int8[2, 1..7]");
        accepts("GatherElements", "int8[*]; int32[2]", "int8[2]");
        refuses("GatherElements", "int8[2, 3]; int32[2]", "rank 2 like `x`, found [2]");
        accepts("GatherNd", "int8[2, 3, 4]; int32[?, 2]", "int8[?, 4]");
        accepts("GatherNd", "int8[2, 3, 4]; int32[5, ?]", "int8[*]");
        refuses("GatherNd", "int8[2]; int32[5, 2]", "at most 1, the rank of [2], found 2");
    }
}
