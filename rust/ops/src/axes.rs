//! Axes and ranks, as every family needs them.

use opwright_ir::{Dim, List};
use opwright_registry::{Input, Outcome, refuse};

/// Resolves an axis that may count from the end. `name` is the input or attr that it came from.
#[inline]
pub fn resolve_axis(axis: i64, rank: usize, name: &str) -> Outcome<usize> {
    let signed_rank = rank as i64;
    if !(-signed_rank..signed_rank).contains(&axis) {
        refuse!([name], "the axis {axis} in `{name}` is out of range for rank {rank}");
    }
    Ok(if axis < 0 { axis + signed_rank } else { axis } as usize)
}

/// The dims of an input that must have exactly `N`. An unknown rank must then be that too.
#[inline]
pub fn with_rank<const N: usize>(input: Input) -> Outcome<[Dim; N]> {
    if let Some(Ok(sizes)) = input.operand.sizes().map(<[i64; N]>::try_from) {
        return Ok(sizes.map(Dim::fixed));
    }
    let Ok(dims) = input.dims() else { return Ok([Dim::ANY; N]) };
    match dims[..].try_into() {
        Ok(dims) => Ok(dims),
        Err(_) => refuse!([input], "expected {input} to have rank {N}, found {}", List(&dims)),
    }
}

/// Like [`with_rank`], for an op whose results are unknown if the input's rank is.
pub fn with_known_rank<const N: usize>(input: Input) -> Outcome<[Dim; N]> {
    input.dims().and_then(|_| with_rank(input))
}
