//! Arithmetic on sizes that may be ranges.

use opwright_ir::limits::MAX_RANK;
use opwright_ir::{Dim, Dims};
use opwright_registry::{Outcome, refuse};

pub fn product(dims: &[Dim]) -> Dim {
    dims.iter().copied().product()
}

/// Any size from 0 to `dim`.
pub fn up_to(dim: Dim) -> Dim {
    dim.join(Dim::fixed(0))
}

/// What is known of two shapes that must be equal; `None` if they cannot be.
pub fn unify(left: &[Dim], right: &[Dim]) -> Option<Dims> {
    if left.len() != right.len() {
        return None;
    }
    left.iter().zip(right).map(|(left, &right)| left.unify(right)).collect()
}

/// Every rule that can raise a rank asks this, so that no chain of ops grows a shape without end.
pub fn within_rank_limit(rank: usize) -> Outcome<usize> {
    if rank > MAX_RANK {
        refuse!([], "the result would have rank {rank}, which is above the limit of {MAX_RANK}");
    }
    Ok(rank)
}
