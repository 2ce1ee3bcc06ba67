//! Ops that regroup the same elements into other dims.

use std::cmp::Ordering;
use std::ops::Range;

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Op, Outcome, Outputs, Stop, refuse};

use super::elements::carry;
use crate::arguments::{integers, show, unless_minus_one};
use crate::axes::resolve_axis;
use crate::checks::axis_of;
use crate::sizes::{product, within_rank_limit};
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op("Reshape(x: ALL, shape: i32|i64; axis: int = 0, num_axes: int = -1) -> y: x", reshape),
    op("Flatten(x: IntegerDataType|FLOAT; axis: int = 1) -> y: x", flatten_to_matrix),
    op("FlattenV2(x: ALL; axis: int = 1, end_axis: int = -1) -> y: x", flatten_span),
    op(
        "Bitcast(x: IntegerDataType|QuantifiedType|f16|f32|f64|i4|c64|c128|bool; type: data_type) \
         -> y: x",
        bitcast,
    ),
];

/// In a target shape: the size that the other dims leave.
const REST: Dim = Dim::fixed(-1);
/// In a target shape: the size of the input's dim at the same place.
const COPY: Dim = Dim::fixed(0);

fn reshape(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let target = target(op)?;
    let (axis, count) = (op.int("axis")?, op.int("num_axes")?);
    let Ok(dims) = x.dims() else {
        if (axis, count) == (0, -1) {
            let size = |value: &Dim| if value.low() > 0 { *value } else { Dim::ANY };
            y.set_dims(target.iter().map(size).collect());
        }
        return Ok(());
    };
    let span = replaced_span(axis, count, dims.len())?;
    let old = &dims[span.clone()];
    if let (Some(batch), Some(size @ 1..)) = (old.first(), target.first().and_then(|it| it.size()))
    {
        batch.note_literal(size);
    }
    // Frameworks that have no COPY mean a plain 0, which only an empty tensor can take.
    let literal = || regroup(old, &target).filter(|_| product(old).admits(0));
    // ONNX's attr, which the prototype does not list.
    let new = match op.int("allowzero") {
        Ok(1..) => regroup(old, &target),
        _ => regroup_copying(old, &target).or_else(literal),
    };
    let Some(new) = new else {
        refuse!(
            ["shape", x],
            "the {} elements of {x} {} do not fit the shape {}",
            product(old),
            List(old),
            show(&target)
        );
    };
    let dims = Dims::from_vec([&dims[..span.start], &new, &dims[span.end..]].concat());
    within_rank_limit(dims.len())?;
    carry(y.set_dims(dims), x);
    Ok(())
}

fn target(op: &Op) -> Outcome<Dims> {
    let target: Dims = integers(op, "shape")?.into_iter().map(unless_minus_one).collect();
    within_rank_limit(target.len())?;
    if let Some(found) = target.iter().find(|value| value.meet(Dim::at_least(-1)).is_none()) {
        refuse!(["shape"], "expected a size or -1 in `shape`, found {found}");
    }
    if target.iter().filter(|&&value| value == REST).count() > 1 {
        refuse!(["shape"], "expected at most one -1 in `shape`, found {}", show(&target));
    }
    Ok(target)
}

/// The dims that the target replaces. A negative `axis` counts from one past the end.
fn replaced_span(axis: i64, count: i64, rank: usize) -> Outcome<Range<usize>> {
    let start = resolve_axis(axis, rank + 1, "axis")?;
    let left = rank - start;
    match usize::try_from(count) {
        _ if count == -1 => Ok(start..rank),
        Ok(count) if count <= left => Ok(start..start + count),
        _ => refuse!(["num_axes"], "expected -1 to {left} in `num_axes`, found {count}"),
    }
}

fn regroup_copying(old: &[Dim], target: &[Dim]) -> Option<Dims> {
    let (mut old, mut target) = (Dims::from_slice(old), Dims::from_slice(target));
    let mut copies = Dims::from_elem(Dim::ONE, target.len());
    let has_rest = target.contains(&REST);
    for (axis, value) in target.iter_mut().enumerate() {
        match old.get_mut(axis) {
            // A copied dim cancels out, so the rest is exact even if that dim is dynamic.
            Some(dim) if *value == COPY && has_rest => {
                (copies[axis], *dim, *value) = (*dim, Dim::ONE, Dim::ONE);
            }
            Some(dim) if *value == COPY => *value = *dim,
            // A size that was computed from the inputs is meant as a size.
            Some(dim) if !value.is_symbolic() && value.admits(0) => *value = value.join(*dim),
            _ => {}
        }
    }
    Some(regroup(&old, &target)?.into_iter().zip(copies).map(|(dim, copy)| dim * copy).collect())
}

/// Narrows each dim of `target` to what the number of elements allows.
fn regroup(old: &[Dim], target: &[Dim]) -> Option<Dims> {
    let mut new: Dims =
        target.iter().map(|dim| dim.require_at_least(0).unwrap_or(Dim::ANY)).collect();
    // An expression on both sides cancels out, which keeps the products small.
    let (mut old, mut factors) = (Dims::from_slice(old), new.clone());
    for factor in factors.iter_mut().filter(|factor| factor.is_symbolic()) {
        if let Some(twin) = old.iter_mut().find(|dim| *dim == factor) {
            (*twin, *factor) = (Dim::ONE, Dim::ONE);
        }
    }
    let total = product(&old);
    for axis in 0..new.len() {
        if !new[axis].is_exact() {
            let mut others = product(&factors[..axis]) * product(&factors[axis + 1..]);
            if target[axis] == REST {
                others = others.meet(Dim::at_least(1)).unwrap_or(others);
            }
            new[axis] = new[axis].meet(total.divide_exactly(others)?)?;
            factors[axis] = new[axis];
        }
    }
    total.unify(product(&factors)).map(|_| new)
}

fn flatten_to_matrix(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let Ok(dims) = x.dims() else {
        y.set_dims(Dims::from_elem(Dim::ANY, 2));
        return Ok(());
    };
    let (rows, columns) = dims.split_at(match op.int("axis")? {
        axis if axis == dims.len() as i64 => dims.len(),
        // The default axis, on a scalar.
        1 if dims.is_empty() => 0,
        axis => resolve_axis(axis, dims.len(), "axis")?,
    });
    carry(y.set_dims(Dims::from_slice(&[product(rows), product(columns)])), x);
    Ok(())
}

fn flatten_span(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let mut dims = x.dims()?;
    let first = axis_of(x, &dims, op.int("axis")?, "axis")?;
    let last = axis_of(x, &dims, op.int("end_axis")?, "end_axis")?;
    if last < first {
        refuse!(["end_axis", "axis"], "expected `end_axis` to be {first} or later, found {last}");
    }
    let size = dims.drain(first..dims.len().min(last + 1)).product();
    dims.insert(first, size);
    carry(y.set_dims(dims), x);
    Ok(())
}

/// One wide element is a last dim of narrow ones.
fn bitcast(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, dtype) = (op.input("x")?, op.dtype("type")?);
    let y = out.push(dtype);
    let widths = x.dtype().bits().zip(dtype.bits());
    let (from, to) = widths.ok_or(Stop::Unknown("a dtype has no fixed width"))?;
    let (mut dims, ratio) = (x.dims()?, i64::from(from.max(to) / from.min(to)));
    match from.cmp(&to) {
        Ordering::Equal => {}
        Ordering::Greater => dims.push(ratio.into()),
        Ordering::Less if dims.last().is_some_and(|last| last.admits(ratio)) => drop(dims.pop()),
        Ordering::Less => refuse!(
            [x, "type"],
            "expected the last dim of {x} to be {ratio}, to make one {dtype}, found {}",
            List(&dims)
        ),
    }
    within_rank_limit(dims.len())?;
    y.set_dims(dims);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn a_target_may_copy_a_dim_and_leave_one_open() {
        accepts("Reshape", "int8[2, 3, 4]; int64[3] = [0, -1, 2]", "int8[2, 6, 2]");
        accepts("Reshape", "int8[?, ?, 768]; int64[4] = [0, 0, -1, 64]", "int8[?, ?, 12, 64]");
        accepts("Reshape", "int8[1..8, 3, 4]; int64[2] = [-1, 6]", "int8[2..16, 6]");
        accepts("Reshape", "int8[*]; int64[3] = [0, -1, 6]", "int8[?, ?, 6]");
        accepts("Reshape", "int8[1]; int64[0]", "int8[]");
        accepts("Reshape", "int32[2] = [?, 4]; int64[2] = [1, -1]", "int32[1, 2] = [?, 4]");
        refuses("Reshape", "int8[2, 3]; int64[2] = [4, -1]", "6 elements of `x` [2, 3] do not fit");
        refuses("Reshape", "int8[2, 3]; int64[2] = [4, _]", "the shape [4, ?]");
        refuses("Reshape", "int8[2, 3]; int64[3] = [2, 3, 0]", "do not fit");
        refuses("Reshape", "int8[2, 3]; int64[2] = [-1, -1]", "at most one -1");
        refuses("Reshape", "int8[2, 3]; int64[1] = [-6]", "a size or -1 in `shape`, found -6");
        refuses("Reshape", "int8[2]; float32[1] = [2]", "integers in `shape`, found float32");
        refuses("Reshape", "int8[2]; int64[256]", "above the limit of 255");
    }

    #[test]
    fn a_target_may_be_known_in_part() {
        accepts("Reshape", "int8[1..8, 6]; int64[3] = [1..8, 2, 3]", "int8[1..8, 2, 3]");
        accepts("Reshape", "int8[4, 6]; int64[2] = [_, 3]", "int8[8, 3]");
        accepts("Reshape", "int8[4, 6]; int64[2]", "int8[1..24, 1..24]");
        accepts("Reshape", "int8[4, 6]; int64[?]", "int8[*]");
    }

    #[test]
    fn an_empty_tensor_takes_a_plain_zero() {
        accepts("Reshape", "int8[2, 0]; int64[2] = [0, 4]", "int8[0, 4]");
        accepts("Reshape", "int8[2, 0]; int64[2] = [-1, 4]", "int8[0, 4]");
    }

    #[test]
    fn a_target_may_replace_only_some_dims() {
        let call = "int8[2, 6, 5]; int64[2] = [3, -1]";
        accepts("Reshape", &format!("{call}; axis = 1; num_axes = 1"), "int8[2, 3, 2, 5]");
        refuses("Reshape", &format!("{call}; axis = 1; num_axes = 3"), "-1 to 2 in `num_axes`");
    }

    #[test]
    fn flattening_multiplies_dims() {
        accepts("Flatten", "int8[2, 1..3, 4]", "int8[2, 4..12]");
        accepts("Flatten", "int8[2, 3]; axis = 2", "int8[6, 1]");
        accepts("Flatten", "int8[*]", "int8[?, ?]");
        refuses("Flatten", "int8[2, 3]; axis = 3", "the axis 3");
        accepts("FlattenV2", "int8[2, 3, 4, 5]; end_axis = -2", "int8[2, 12, 5]");
        accepts("FlattenV2", "int8[]; axis = 0", "int8[1]");
        refuses("FlattenV2", "int8[2, 3]; end_axis = 0", "to be 1 or later, found 0");
    }

    #[test]
    fn a_bitcast_trades_width_for_a_dim() {
        accepts("Bitcast", "int32[3]; type = f32", "float32[3]");
        accepts("Bitcast", "int32[3]; type = i4", "int4[3, 8]");
        accepts("Bitcast", "int8[3, ?]; type = i32", "int32[3]");
        refuses("Bitcast", "int8[3]; type = i32", "to be 4, to make one int32, found [3]");
    }
}
