//! Ops that repeat a tensor's elements.

use std::iter;

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Output, Outputs, refuse};

use super::elements::{Elements, carry_extremes, small_count};
use crate::arguments::{as_size, exactly, integers, shape, show};
use crate::checks::{allow_scalar, element_count};
use crate::sizes::within_rank_limit;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("BroadcastTo(x: BasicType|bool|string, shape: i32|i64) -> y: x", broadcast_to),
    op("Expand(x: FLOAT|i8|i32|i64|u8|bool, shape: i16|i32|i64) -> y: x", expand),
    op("Tile(x: RealNumberType|QuantifiedType|c64|c128|bool, multiples: i32|i64) -> y: x", tile),
    op("AsStrided(x: BasicType, size, stride, storage_offset: i32|i64) -> y: x", as_strided),
    rule("BroadcastToD", broadcast_to),
    rule("ExpandD", expand),
    rule("TileD", tile),
];

/// In a target shape: the size of the input's dim.
const KEEP: Dim = Dim::fixed(-1);

/// Only the input stretches.
fn broadcast_to(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let target = integers(op, "shape")?;
    let mut dims = x.dims().unwrap_or_else(|_| Dims::from_elem(Dim::ANY, target.len()));
    allow_scalar(&mut dims, || target.is_empty());
    if target.len() < dims.len() {
        let (rank, target) = (dims.len(), show(&target));
        refuse!(["shape", x], "expected {rank} or more dims in `shape`, like {x}, found {target}");
    }
    stretch(y, x, &dims, &target, |dim, size| match dim.admits(1) {
        true => dim.broadcast(size).map(|_| size),
        false => dim.unify(size),
    })
}

/// The input and the target both stretch.
fn expand(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let target = integers(op, "shape")?;
    stretch(y, x, &x.dims()?, &target, Dim::broadcast)
}

fn stretch(
    y: &mut Output,
    x: Input,
    dims: &[Dim],
    target: &[Dim],
    combine: fn(Dim, Dim) -> Option<Dim>,
) -> Outcome {
    let rank = within_rank_limit(dims.len().max(target.len()))?;
    let mut stretched = Dims::new();
    for (dim, size) in with_leading_ones(dims, rank).zip(with_leading_ones(target, rank)) {
        let combined = if size == KEEP { Some(dim) } else { combine(dim, as_size(size, "shape")?) };
        let Some(combined) = combined else {
            refuse!(
                [x, "shape"],
                "{x} {} does not broadcast to {}: expected {size} or 1, found {dim}",
                List(dims),
                show(target)
            );
        };
        stretched.push(combined);
    }
    repeat_elements(y.set_dims(stretched), x);
    Ok(())
}

fn tile(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let (multiples, dims) = (shape(op, "multiples")?, x.dims()?);
    let rank = dims.len().max(multiples.len());
    let pairs = with_leading_ones(&dims, rank).zip(with_leading_ones(&multiples, rank));
    repeat_elements(y.set_dims(pairs.map(|(dim, multiple)| dim * multiple).collect()), x);
    Ok(())
}

fn with_leading_ones(dims: &[Dim], rank: usize) -> impl Iterator<Item = Dim> {
    iter::repeat_n(Dim::ONE, rank - dims.len()).chain(dims.iter().copied())
}

/// Each dim of `y` is a whole number of copies of the dim of `x` that it lines up with.
fn repeat_elements(y: &mut Output, x: Input) {
    let Some(elements) = Elements::of(x).filter(|_| small_count(y).is_some()) else {
        return carry_extremes(y, x);
    };
    let sizes = y.dims.iter().flatten().rev().map(|dim| dim.low() as usize);
    let originals = elements.walks().into_iter().rev().chain(iter::repeat((1, 0)));
    let mut walks: Vec<_> =
        sizes.zip(originals).flat_map(|(size, walk)| [walk, (size / walk.0.max(1), 0)]).collect();
    walks.reverse();
    elements.view_into(y, 0, &walks);
}

fn as_strided(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push(op.input("x")?.dtype());
    let dims = shape(op, "size")?;
    let strides = exactly(op, "stride", dims.len(), "as in `size`")?;
    check_view(op, &dims, &strides)?;
    y.set_dims(dims);
    Ok(())
}

/// The last element of a view must lie in `x`. What is not known counts as its least.
fn check_view(op: &Op, dims: &[Dim], strides: &[Dim]) -> Outcome {
    let x = op.input("x")?;
    let offset = op.optional("storage_offset").and_then(|it| it.operand.ints()?.pop());
    let steps = dims.iter().zip(strides).filter(|(dim, _)| dim.size() != Some(1));
    let may_go_back = steps.clone().any(|(_, stride)| stride.size().is_some_and(|it| it < 0));
    if may_go_back || dims.iter().any(|dim| dim.admits(0)) || !x.desc().has_logical_shape() {
        return Ok(());
    }
    let least = |value: &Dim| value.low().max(0);
    let last = steps.fold(offset.as_ref().map_or(0, least), |last, (dim, stride)| {
        last.saturating_add((dim.low() - 1).saturating_mul(least(stride)))
    });
    if let Some(count) = element_count(x).high().filter(|&count| last >= count) {
        refuse!(
            ["size", "stride", x],
            "the view runs past its input: it reaches element {last}, and {x} has {count}"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn dims_of_size_one_stretch() {
        for op_type in ["BroadcastTo", "Expand"] {
            accepts(op_type, "int8[1, 3, 4]; int64[4] = [2, 1..8, -1, _]", "int8[2, 1..8, 3, 4]");
            accepts(op_type, "int8[2, 1] = [7, 8]; int64[2] = [2, 2]", "int8[2, 2] = [7, 7, 8, 8]");
            refuses(op_type, "int8[3]; int64[1] = [4]", "to [4]: expected 4 or 1, found 3");
            refuses(op_type, "int8[1]; int64[1] = [-4]", "found -4");
        }
    }

    #[test]
    fn only_expand_stretches_its_target() {
        accepts("Expand", "int8[2, 3]; int64[1] = [1]", "int8[2, 3]");
        accepts("Expand", "int8[*]; int64[1] = [4]", "int8[*]");
        accepts("BroadcastTo", "int8[*]; int64[2] = [4, -1]", "int8[4, ?]");
        refuses("BroadcastTo", "int8[3]; int64[1] = [1]", "does not broadcast");
        refuses("BroadcastTo", "int8[2, 3]; int64[1] = [3]", "2 or more dims in `shape`");
    }

    #[test]
    fn tiles_multiply_dims() {
        accepts("Tile", "int8[2, 1..3]; int32[1] = [2]", "int8[2, 2..6]");
        accepts("Tile", "int8[2] = [7, 8]; int32[2] = [1, 2]", "int8[1, 4] = [7, 8, 7, 8]");
        accepts("Tile", "int8[2, 3]; int32[2]", "int8[?, ?]");
        refuses("Tile", "int8[2]; int32[1] = [-1]", "0 or more in `multiples`");
    }

    #[test]
    fn a_strided_view_has_the_size_it_is_given() {
        accepts("AsStrided", "int8[9]; int32[2] = [2, 3]; int32[2]; int32[1]", "int8[2, 3]");
        let view =
            |offset| format!("int8[9]; int32[2] = [2, 3]; int32[2] = [4, 2]; int32[] = [{offset}]");
        accepts("AsStrided", &view(0), "int8[2, 3]");
        refuses("AsStrided", &view(1), "reaches element 9, and `x` has 9");
        accepts("AsStrided", "int8[0]; int32[1] = [0]; int32[1] = [4]; int32[] = [5]", "int8[0]");
        refuses("AsStrided", "int8[9]; int32[2]; int32[1]; int32[1]", "2 values in `stride`");
    }
}
