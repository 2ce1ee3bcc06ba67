//! Works out small results as ops are added, since later lowerings may need their values.
//!
//! Shape rules already carry small integers. What is left is arithmetic, and moving elements of
//! other dtypes. An op that fails, as on an index out of range, stays: its branch may never run.

mod arithmetic;
mod movement;

use std::sync::Arc;

use opwright_graph::{Content, Fact};
use opwright_ir::{DataType, TensorDesc};
use opwright_registry::{Outputs, Tier};

use crate::tape::{Origin, Step, Tape};

/// Constants of at most so many elements are folded, and repeated in the subgraphs that use them.
pub const SMALL_CONSTANT: u64 = 256;

#[inline]
pub(crate) fn is_small(desc: &TensorDesc) -> bool {
    desc.element_count().is_some_and(|count| count <= SMALL_CONSTANT)
}

/// Gives `results` their elements, if they are small and follow from constants or static shapes.
#[inline]
pub(crate) fn fold(tape: &Tape, step: &Step, scratch: &mut Outputs, results: &mut [Fact]) -> bool {
    let is_foldable = |fact: &Fact| is_small(&fact.desc) && fact.desc.dtype != DataType::UNDEFINED;
    let mut operands = tape.operands(step).iter().flatten().map(|&id| &tape[id]);
    if results.is_empty() || !results.iter().all(is_foldable) || operands.clone().next().is_none() {
        return false;
    }
    let is_exact = |fact: &Fact| match &fact.content {
        Content::Ints(_) if fact.desc.dtype.is_float() => fact.tensor().is_some(),
        Content::Ints(values) => values.iter().all(|value| value.size().is_some()),
        _ => false,
    };
    if results.iter().all(is_exact) {
        // A rule gives floats in a notation of its own.
        let mut floats = results.iter_mut().filter(|fact| fact.desc.dtype.is_float());
        return floats.all(|fact| {
            fact.tensor().map(|tensor| fact.content = Content::Bytes(tensor.data.into())).is_some()
        });
    }
    if !operands.all(|it| matches!(it.origin, Origin::Constant(_, None)) && is_small(&it.fact.desc))
    {
        return false;
    }
    // A user's op may bear the name of one of GE's, and mean something else.
    if step.definition().is_none_or(|known| known.origin.tier > Tier::Toolkit) {
        return false;
    }
    let moved = movement::evaluate(tape, step, scratch, results);
    let computed = || match &*results {
        [result] => arithmetic::evaluate(tape, step, &result.desc).map(|bytes| vec![bytes]),
        _ => None,
    };
    let Some(elements) = moved.or_else(computed) else { return false };
    for (result, bytes) in results.iter_mut().zip(elements) {
        result.content = Content::Bytes(Arc::new(bytes));
    }
    true
}
