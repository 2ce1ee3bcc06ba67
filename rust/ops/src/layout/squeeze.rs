//! Ops that add and remove dims of size 1.

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop, refuse};
use smallvec::SmallVec;

use super::elements::carry;
use crate::arguments::{integers, with_new_axis};
use crate::axes::resolve_axis;
use crate::checks::axis_of;
use crate::sizes::within_rank_limit;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("Unsqueeze(x: ALL; axes: list_int = []) -> y: x", |op, out| unsqueeze(op, out, "axes")),
    op("UnsqueezeV2(x: ALL; axis: list_int = []) -> y: x", |op, out| unsqueeze(op, out, "axis")),
    op("ExpandDims(x: RealNumberType|bool|string, axis: i32|i64) -> y: x", expand_dims),
    op("Squeeze SqueezeV2(x: ALL; axis: list_int = []) -> y: x", squeeze_by_attr),
    op("SqueezeV3(x: ALL, axes?: i64) -> y: x", squeeze_by_input),
    rule("UnsqueezeV3", |op, out| unsqueeze(op, out, "axes")),
];

/// The axes are those of the result.
fn unsqueeze(op: &Op, out: &mut Outputs, name: &'static str) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let (mut dims, mut axes) = (x.dims()?, op.ints(name)?);
    let rank = within_rank_limit(dims.len() + axes.len())?;
    for axis in &mut axes {
        *axis = resolve_axis(*axis, rank, name)? as i64;
    }
    axes.sort_unstable();
    if let Some(pair) = axes.windows(2).find(|pair| pair[0] == pair[1]) {
        refuse!([name], "the axis {} occurs twice in `{name}`", pair[0]);
    }
    axes.iter().for_each(|&axis| dims.insert(axis as usize, Dim::ONE));
    carry(y.set_dims(dims), x);
    Ok(())
}

fn expand_dims(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    carry(y.set_dims(with_new_axis(op, "axis", &x.dims()?, Dim::ONE)?), x);
    Ok(())
}

fn squeeze_by_attr(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    carry(y.set_dims(squeezed(x, &integers(op, "axis")?, "axis")?), x);
    Ok(())
}

fn squeeze_by_input(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let axes = if op.optional("axes").is_some() { integers(op, "axes")? } else { Dims::new() };
    carry(y.set_dims(squeezed(x, &axes, "axes")?), x);
    Ok(())
}

fn squeezed(x: Input, axes: &[Dim], name: &str) -> Outcome<Dims> {
    let mut dims = x.dims()?;
    if axes.is_empty() {
        dims.retain(|dim| *dim != Dim::ONE);
        if dims.iter().any(|dim| dim.admits(1)) {
            return Err(Stop::Unknown("a dynamic dim may or may not be 1"));
        }
        return Ok(dims);
    }
    let mut kept: SmallVec<[_; 6]> = dims.iter().copied().map(Some).collect();
    for axis in axes {
        let axis = axis.size().ok_or(Stop::Unknown("the axes are not constant"))?;
        let position = axis_of(x, &dims, axis, name)?;
        if kept
            .get_mut(position)
            .and_then(Option::take)
            .is_some_and(|dim| dim.unify(Dim::ONE).is_none())
        {
            refuse!([name, x], "expected dim {axis} of {x} to be 1, found {}", List(&dims));
        }
    }
    Ok(kept.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn new_axes_count_in_the_result() {
        accepts("Unsqueeze", "int8[2, ?]; axes = [-1, 0]", "int8[1, 2, ?, 1]");
        accepts("UnsqueezeV2", "int64[] = [1..8]; axis = [0]", "int64[1] = [1..8]");
        refuses("Unsqueeze", "int8[2]; axes = [0, -3]", "the axis 0 occurs twice");
        refuses("UnsqueezeV2", "int8[2]; axis = [2]", "out of range for rank 2");
        accepts("ExpandDims", "int64[1] = [5]; int32[] = [-1]", "int64[1, 1] = [5]");
        accepts("ExpandDims", "int8[2, 3]; int32[]", "int8[1..2, 1..3, 1..3]");
        refuses("ExpandDims", "int8[2]; int32[2] = [0, 1]", "one value in `axis`");
    }

    #[test]
    fn only_dims_of_size_one_go() {
        for op_type in ["Squeeze", "SqueezeV2"] {
            accepts(op_type, "int8[1, ?, 1]; axis = [1, -1, 2]", "int8[1]");
            accepts(op_type, "int64[1] = [?]", "int64[] = [?]");
            accepts(op_type, "int8[1, 2..4]", "int8[2..4]");
            accepts(op_type, "int8[1, 1..4]", "int8[*]");
            refuses(op_type, "int8[1, 2]; axis = [1]", "dim 1 of `x` to be 1, found [1, 2]");
        }
        accepts("SqueezeV3", "int8[1, 2, 1]", "int8[2]");
        accepts("SqueezeV3", "int8[1, 2, 1]; int64[1] = [0]", "int8[2, 1]");
        accepts("SqueezeV3", "int8[1, 2, 1]; int64[1]", "int8[*]");
        refuses("SqueezeV3", "int8[1]; int64[1] = [1]", "the axis 1 in `axes`");
    }
}
