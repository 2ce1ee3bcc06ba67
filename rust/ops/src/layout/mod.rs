//! Ops that make, move and rearrange tensors without computing on their elements.

use crate::BuiltIn;

mod control;
mod elements;
mod expand;
mod gather;
mod generate;
mod groups;
mod join;
mod measure;
mod pad;
mod permute;
mod preserve;
mod random;
mod rearrange;
mod reshape;
mod scatter;
mod search;
mod slice;
mod source;
mod sparse;
mod split;
mod squeeze;
mod stride;

pub const FAMILIES: &[&[BuiltIn]] = &[
    control::OPS,
    expand::OPS,
    gather::OPS,
    generate::OPS,
    groups::OPS,
    join::OPS,
    measure::OPS,
    pad::OPS,
    permute::OPS,
    preserve::OPS,
    random::OPS,
    rearrange::OPS,
    reshape::OPS,
    scatter::OPS,
    search::OPS,
    slice::OPS,
    source::OPS,
    sparse::OPS,
    split::OPS,
    squeeze::OPS,
];
