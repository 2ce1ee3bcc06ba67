//! The integer arguments of an op: axes, sizes and indices, from an attr or from an input that may
//! be known only in part.

use opwright_ir::limits::MAX_RANK;
use opwright_ir::{Dim, Dims, Known, List, Symbols};
use opwright_registry::{Input, Op, Outcome, Stop, refuse};

use crate::axes::resolve_axis;
use crate::checks::{allow_scalar, element_count};
use crate::sizes::within_rank_limit;
use crate::values::ANY_INTEGER;

/// The default of an `axis` that PyTorch lets callers leave out.
pub const NO_AXIS: i64 = 1000;

/// The highest rank at which every axis is tried for an axis that is not constant.
const MAX_TRIED_AXES: usize = 16;

/// The elements of the input or attr `name`. Where only their number is known, each is
/// [`ANY_INTEGER`].
#[inline]
pub fn integers(op: &Op, name: &'static str) -> Outcome<Dims> {
    let Some(input) = op.optional(name) else {
        return Ok(op.ints(name)?.into_iter().map(Dim::fixed).collect());
    };
    if let Some(values) = input.operand.ints() {
        return Ok(values);
    }
    if input.dtype().is_float() && matches!(input.operand.value, Known::Bytes(_)) {
        refuse!([input.its_dtype()], "expected integers in {input}, found {}", input.dtype());
    }
    match element_count(input).size() {
        Some(count) if count <= 2 * MAX_RANK as i64 => {
            Ok(Dims::from_elem(ANY_INTEGER, count as usize))
        }
        _ => Err(Stop::Unknown("it depends on an input whose length is not known")),
    }
}

/// The only element of the input or attr `name`.
#[inline]
pub fn integer(op: &Op, name: &'static str) -> Outcome<Dim> {
    match integers(op, name) {
        Ok(values) if values.len() == 1 => Ok(values[0]),
        Ok(values) => refuse!([name], "expected one value in `{name}`, found {}", values.len()),
        Err(Stop::Unknown(_)) => Ok(ANY_INTEGER),
        Err(stop) => Err(stop),
    }
}

/// Like [`integers`], for exactly `count`, which is `reason`.
#[inline]
pub fn exactly(op: &Op, name: &'static str, count: usize, reason: &str) -> Outcome<Dims> {
    match integers(op, name) {
        Ok(values) if values.len() != count => {
            let (found, plural) = (values.len(), if count == 1 { "" } else { "s" });
            refuse!([name], "expected {count} value{plural} in `{name}`, {reason}, found {found}")
        }
        Err(Stop::Unknown(_)) => Ok(Dims::from_elem(ANY_INTEGER, count)),
        values => values,
    }
}

/// The dims of `x`, for each of which `name` has values.
#[inline]
pub fn dims_under(op: &Op, name: &'static str, x: Input) -> Outcome<Dims> {
    let mut dims = x.dims()?;
    allow_scalar(&mut dims, || integers(op, name).is_ok_and(|values| values.is_empty()));
    Ok(dims)
}

/// A value from `name` that must not be negative.
#[inline]
pub fn as_size(value: Dim, name: &str) -> Outcome<Dim> {
    match value.require_at_least(0) {
        Some(size) => Ok(size),
        None => refuse!([name], "expected a size of 0 or more in `{name}`, found {value}"),
    }
}

/// Forgets an expression that may be -1, for an argument in which that is no size but a request.
pub fn unless_minus_one(value: Dim) -> Dim {
    if value.is_symbolic() && value.admits(-1) {
        Symbols::note_gap();
        return ANY_INTEGER;
    }
    value
}

/// The shape that `name` spells out.
pub fn shape(op: &Op, name: &'static str) -> Outcome<Dims> {
    let values = integers(op, name)?;
    within_rank_limit(values.len())?;
    values.into_iter().map(|value| as_size(value, name)).collect()
}

/// The axis in `name`; `None` if it is not constant.
#[inline]
pub fn axis(op: &Op, name: &'static str, rank: usize) -> Outcome<Option<usize>> {
    match op.int(name) {
        Ok(axis) => resolve_axis(axis, rank, name).map(Some),
        Err(Stop::Unknown(_)) => Ok(None),
        Err(stop) => Err(stop),
    }
}

/// The shape that `shape_for` gives for `axis`. For an axis that is not constant, it is what the
/// shapes for all possible axes have in common.
#[inline]
pub fn along(
    axis: Option<usize>,
    rank: usize,
    shape_for: impl Fn(usize) -> Outcome<Dims>,
) -> Outcome<Dims> {
    const NOT_CONSTANT: Stop = Stop::Unknown("the axis is not constant");
    match axis {
        Some(axis) => shape_for(axis),
        None if rank > MAX_TRIED_AXES => Err(NOT_CONSTANT),
        None => (0..rank)
            .filter_map(|axis| Symbols::supposing(|| shape_for(axis)).ok())
            .reduce(|left, right| left.iter().zip(right).map(|(a, b)| a.join(b)).collect())
            .ok_or(NOT_CONSTANT),
    }
}

/// `dims` with `size` as a new dim, at the axis of the result that `name` gives.
pub fn with_new_axis(op: &Op, name: &'static str, dims: &[Dim], size: Dim) -> Outcome<Dims> {
    let rank = within_rank_limit(dims.len() + 1)?;
    along(axis(op, name, rank)?, rank, |axis| {
        let mut dims = Dims::from_slice(dims);
        dims.insert(axis, size);
        Ok(dims)
    })
}

/// Prints values for a message, with `?` for one that is not known.
pub fn show(values: &[Dim]) -> String {
    let shown = |&value: &Dim| if value == ANY_INTEGER { Dim::ANY } else { value };
    List(&values.iter().map(shown).collect::<Dims>()).to_string()
}
