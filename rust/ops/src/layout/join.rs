//! Ops that make one tensor of several.

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Output, Outputs, Stop, refuse};
use smallvec::SmallVec;

use super::elements::{Elements, carry, is_known, small_count};
use crate::arguments::{along, axis, with_new_axis};
use crate::checks::{
    allow_scalar, at_least_vector, check_member_count, element_count, positive, warn_unless,
};
use crate::sizes::{unify, within_rank_limit};
use crate::values::partly_known;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("Concat(concat_dim: i32|i64, x*: BasicType; N: int = 1) -> y: x", concat),
    op("ConcatV2(x*: BasicType|bool|string, concat_dim: i32|i64; N: int = 1) -> y: x", concat),
    op("ConcatD(x*: IntegerDataType|FLOAT; concat_dim: int, N: int = 1) -> y: x", concat),
    op("Pack(x*: BasicType|bool|string; axis: int = 0, N: int = 1) -> y: x", pack),
    op(
        "DynamicStitch(indices*: i32, \
         x*: f16|f32|f64|i8|i16|i32|i64|u8|u16|c64|c128|bool|qint32|qint8|quint8|string; \
         N: int = 1) -> y: x",
        stitch,
    ),
    op(
        "HcomAllGather(x: RealNumberType; rank_size: int, group: string, fusion: int = 0, \
         fusion_id: int = -1) -> y: x",
        all_gather,
    ),
    rule("ConcatV2D", concat),
];

const NO_RANK: Stop = Stop::Unknown("no input has a known rank");
/// PyTorch lets a tensor of this shape join tensors of any rank.
const NOTHING: [Dim; 1] = [Dim::fixed(0)];

#[inline]
fn parts<'a>(op: &Op<'a>) -> SmallVec<[Input<'a>; 8]> {
    let mut parts = SmallVec::new();
    // Unlike `collect`, this runs the nested iterator as a plain loop.
    op.members("x").for_each(|part| parts.push(part));
    parts
}

#[inline]
fn push_joined<'o>(op: &Op, out: &'o mut Outputs, parts: &[Input]) -> &'o mut Output {
    check_member_count(op, out, parts.len());
    let dtype = out.common_dtype(parts.iter().copied());
    out.push(dtype)
}

fn concat(op: &Op, out: &mut Outputs) -> Outcome {
    let parts = parts(op);
    let y = push_joined(op, out, &parts);
    if let [only] = parts[..] {
        // GE passes a lone input on without reading the axis.
        let dims = only.dims()?;
        carry(y.set_dims(dims.clone()), only);
        warn_unless(out, axis(op, "concat_dim", dims.len().max(1)));
        return Ok(());
    }
    let mut ranked = parts.iter().filter_map(|&part| Some((part, at_least_vector(part).ok()?)));
    let (first, dims) = ranked
        .clone()
        .find(|(_, dims)| dims[..] != NOTHING)
        .or_else(|| ranked.next())
        .ok_or(NO_RANK)?;
    let axis = axis(op, "concat_dim", dims.len())?;
    y.set_dims(along(axis, dims.len(), |axis| {
        joined(&parts, first, Dims::from_slice(&dims), axis)
    })?);
    if let Some(axis) = axis {
        join_elements(y, &parts, axis);
    }
    Ok(())
}

/// The shape of `parts` end to end along `axis`, given the dims of `first`.
#[inline]
fn joined(parts: &[Input], first: Input, mut dims: Dims, axis: usize) -> Outcome<Dims> {
    let mut length = Dim::fixed(0);
    for &part in parts {
        let Ok(found) = at_least_vector(part) else {
            length = length + Dim::ANY;
            continue;
        };
        if found[..] == NOTHING {
            continue;
        }
        let mut shared = dims.iter_mut().zip(&found).enumerate().filter(|&(at, _)| at != axis);
        let agree =
            shared.all(|(_, (dim, &other))| dim.unify(other).map(|met| *dim = met).is_some());
        if !agree || found.len() != dims.len() {
            refuse!(
                [part, first],
                "expected {part} to match {} on every dim but {axis}, found {}",
                List(&dims),
                List(&found)
            );
        }
        length = length + found[axis];
    }
    dims[axis] = length;
    Ok(dims)
}

/// Each part gives one block in turn, for every index into the dims before `axis`.
#[inline]
fn join_elements(y: &mut Output, parts: &[Input], axis: usize) {
    if !parts.iter().copied().any(is_known)
        || !y.dtype.is_known()
        || small_count(y).is_none_or(|n| n == 0)
    {
        return;
    }
    let Some(parts) = parts.iter().copied().map(Elements::read).collect::<Option<Vec<_>>>() else {
        return;
    };
    let parts: Vec<_> = parts.iter().filter(|part| !part.values.is_empty()).collect();
    let rounds = parts.first().map_or(0, |part| part.shape.iter().take(axis).product());
    let blocks = (0..rounds).flat_map(|round| {
        parts.iter().filter_map(move |part| part.values.chunks(part.block(axis)).nth(round))
    });
    y.values = partly_known(blocks.flatten().copied().map(Some));
}

fn pack(op: &Op, out: &mut Outputs) -> Outcome {
    let parts = parts(op);
    let y = push_joined(op, out, &parts);
    let mut ranked = parts.iter().filter_map(|&part| Some((part, part.dims().ok()?)));
    let (first, mut dims) = ranked.next().ok_or(NO_RANK)?;
    for (part, found) in ranked {
        dims = match (&dims[..], &found[..]) {
            // A scalar is often declared as `[1]`.
            ([], [dim]) | ([dim], []) if dim.admits(1) => Dims::new(),
            _ => alike(&dims, &found, part, first)?,
        };
    }
    y.set_dims(with_new_axis(op, "axis", &dims, Dim::fixed(parts.len() as i64))?);
    if let Some(axis) = axis(op, "axis", dims.len() + 1)? {
        join_elements(y, &parts, axis);
    }
    Ok(())
}

fn alike(expected: &[Dim], found: &[Dim], part: Input, first: Input) -> Outcome<Dims> {
    match unify(expected, found) {
        Some(dims) => Ok(dims),
        None => refuse!(
            [part, first],
            "expected {part} to give {} like the inputs before it, found {}",
            List(expected),
            List(found)
        ),
    }
}

/// Each index places one slice of its `x` in the result.
fn stitch(op: &Op, out: &mut Outputs) -> Outcome {
    let (lists, parts) = (op.members("indices"), parts(op));
    let (expected, found) = (lists.clone().count(), parts.len());
    if expected != found {
        refuse!([], "expected {expected} members in `x` as in `indices`, found {found}");
    }
    let y = push_joined(op, out, &parts);
    let (mut rows, mut slice) = (Dim::fixed(0), None::<(Input, Dims)>);
    for (indices, x) in lists.zip(parts) {
        let unknown = usize::from(element_count(indices).size() != Some(0));
        let values = indices.operand.ints().unwrap_or(Dims::from_elem(Dim::at_least(-1), unknown));
        if let Some(index) = values.iter().find(|index| index.meet(Dim::ANY).is_none()) {
            refuse!([indices], "expected no negative index in {indices}, found {index}");
        }
        rows = values.into_iter().fold(rows, |rows, index| rows.max(index + Dim::ONE));
        let (Ok(mut leading), Ok(dims)) = (indices.dims(), x.dims()) else { continue };
        allow_scalar(&mut leading, || !dims.first().is_some_and(|dim| dim.admits(1)));
        let Some((_, rest)) = dims
            .split_at_checked(leading.len())
            .filter(|(start, _)| unify(start, &leading).is_some())
        else {
            let (leading, dims) = (List(&leading), List(&dims));
            refuse!(
                [x, indices],
                "expected {x} to start with {leading} like {indices}, found {dims}"
            );
        };
        slice = Some(match slice {
            Some((first, known)) => (first, alike(&known, rest, x, first)?),
            None => (x, rest.into()),
        });
    }
    let (_, mut dims) = slice.ok_or(NO_RANK)?;
    dims.insert(0, rows);
    within_rank_limit(dims.len())?;
    y.set_dims(dims);
    Ok(())
}

fn all_gather(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let ranks = Dim::fixed(positive(op, "rank_size")?);
    let mut dims = at_least_vector(x)?;
    dims[0] = dims[0] * ranks;
    y.set_dims(dims);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn parts_differ_only_along_the_axis() {
        accepts("ConcatD", "int8[?, 1..3]; int8[2, 4]; concat_dim = -1", "int8[2, 5..7]");
        accepts("ConcatD", "int8[*]; int8[2, 4]; concat_dim = 0", "int8[2.., 4]");
        accepts("ConcatD", "int8[0]; int8[2, 4]; concat_dim = 1", "int8[2, 4]");
        accepts("ConcatD", "int8[0]; int8[0]; concat_dim = 0", "int8[0]");
        accepts("Concat", "int32[] = [0]; int8[]; int8[2]", "int8[3]");
        accepts("ConcatV2", "int8[2, 3]; int8[2, 4]; int32[]", "int8[2, 7]");
        refuses("ConcatD", "int8[2, 3]; int8[4, 3]; concat_dim = 1", "[2, 3] on every dim but 1");
        refuses("Concat", "int32[] = [1]; int8[2, 3]; int8[2]", "found [2]");
        refuses("ConcatV2", "int8[2]; int8[2]; int32[] = [1]", "the axis 1 in `concat_dim`");
        accepts("ConcatD", "int8[2]; int8[2]; concat_dim = 0; N = 1", "int8[4]");
        warns("ConcatD", "int8[2]; int8[2]; concat_dim = 0; N = 3", "in `N`, found 3");
        accepts("ConcatD", "int8[]; concat_dim = 0", "int8[]");
        warns("ConcatD", "int8[2]; concat_dim = -10", "the axis -10");
        warns("ConcatD", "int8[2]; int32[2]; concat_dim = 0", "to be int8");
    }

    #[test]
    fn packed_parts_are_alike() {
        accepts("Pack", "int8[?, 3]; int8[*]; int8[2, ?]; axis = -2", "int8[2, 3, 3]");
        accepts("Pack", "int8[1]; int8[]", "int8[2]");
        refuses("Pack", "int8[2]; int8[3]", "to give [2] like the inputs before it, found [3]");
        refuses("Pack", "int8[2]; axis = 2", "out of range for rank 2");
    }

    #[test]
    fn values_are_joined_even_if_some_are_unknown() {
        accepts("Pack", "int64[] = [1..8]; int64[]; int64[] = [-1]", "int64[3] = [1..8, _, -1]");
        accepts(
            "Pack",
            "int8[2] = [1, 2]; int8[2] = [3, 4]; axis = 1",
            "int8[2, 2] = [1, 3, 2, 4]",
        );
        let call = "int64[2] = [?, 4]; int64[0]; int64[1] = [5]; concat_dim = 0";
        accepts("ConcatD", call, "int64[3] = [?, 4, 5]");
    }

    #[test]
    fn the_largest_index_ends_a_stitch() {
        let call = |second, x| {
            format!("indices0: int32[2] = [0, 4]; indices1: {second}; x0: int8[2, 3]; x1: {x}")
        };
        accepts("DynamicStitch", &call("int32[] = [6]", "int8[?]"), "int8[7, 3]");
        accepts("DynamicStitch", &call("int32[]", "int8[3]"), "int8[5.., 3]");
        accepts("DynamicStitch", &call("int32[1]", "int8[3]"), "int8[5.., 3]");
        refuses("DynamicStitch", &call("int32[]", "int8[4]"), "to give [3]");
        refuses("DynamicStitch", &call("int32[5]", "int8[4, 3]"), "to start with [5]");
        refuses("DynamicStitch", "indices0: int32[2]", "expected 1 members in `x`");
    }

    #[test]
    fn every_rank_adds_its_rows() {
        accepts("HcomAllGather", "int8[1..2, 3]; rank_size = 8", "int8[8..16, 3]");
        refuses("HcomAllGather", "int8[2]; rank_size = 0", "1 or more in `rank_size`");
    }
}
