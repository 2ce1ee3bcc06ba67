//! NumPy's broadcasting.

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Input, Outcome, Output, refuse};

/// Broadcasts `other` into `shape`, or gives the first pair of dims that clash.
#[inline]
pub fn broadcast_into(shape: &mut Dims, other: &[Dim]) -> Result<(), (Dim, Dim)> {
    let (leading, shared) = other.split_at(other.len().saturating_sub(shape.len()));
    for (dim, &other) in shape.iter_mut().rev().zip(shared.iter().rev()) {
        *dim = dim.broadcast(other).ok_or((*dim, other))?;
    }
    if !leading.is_empty() {
        shape.insert_from_slice(0, leading);
    }
    Ok(())
}

/// Gives `result` the shape that `inputs` broadcast to, which is mostly that of the first.
#[inline]
pub fn set_broadcast<'a, 'r>(
    result: &'r mut Output,
    inputs: impl IntoIterator<Item = Input<'a>> + Clone,
) -> Outcome<&'r mut Output> {
    let mut shapes = inputs.clone().into_iter().map(|input| input.operand.sizes());
    match shapes.next().flatten() {
        Some(first) if shapes.all(|other| other.is_some_and(|other| stretches(other, first))) => {
            Ok(result.set_sizes(first))
        }
        _ => Ok(result.set_dims(broadcast(inputs)?)),
    }
}

#[inline]
fn stretches(shape: &[i64], target: &[i64]) -> bool {
    let Some(leading) = target.len().checked_sub(shape.len()) else { return false };
    shape.iter().zip(&target[leading..]).all(|(&size, &target)| size == target || size == 1)
}

/// The shape that `inputs` broadcast to.
pub fn broadcast<'a>(inputs: impl IntoIterator<Item = Input<'a>>) -> Outcome<Dims> {
    let mut inputs = inputs.into_iter();
    let Some(first) = inputs.next() else { return Ok(Dims::new()) };
    let mut shape = first.dims()?;
    for (others, input) in inputs.enumerate() {
        let dims = input.dims()?;
        if let Err((expected, found)) = broadcast_into(&mut shape, &dims) {
            let earlier = match others {
                0 => format!("{first} {}", List(&first.dims()?)),
                _ => "the inputs before it".to_string(),
            };
            refuse!(
                [input, first],
                "{input} {} does not broadcast with {earlier}: expected {expected} or 1, found {found}",
                List(&dims)
            );
        }
    }
    Ok(shape)
}
