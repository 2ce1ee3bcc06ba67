//! Ops that cut a box out of a tensor.

use opwright_ir::{Dim, Dims};
use opwright_registry::{Input, Op, Outcome, Output, Outputs, Stop, refuse};
use smallvec::SmallVec;

use super::elements::Elements;
use super::gather::misses;
use super::stride::Stride;
use crate::arguments::{as_size, dims_under, exactly, integers, unless_minus_one};
use crate::axes::resolve_axis;
use crate::checks::element_count;
use crate::sizes::{up_to, within_rank_limit};
use crate::values::ANY_INTEGER;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("Slice(x: BasicType, offsets, size: i32|i64) -> y: x", slice),
    op(
        "StridedSlice(x: BasicType, begin, end, strides: i32|i64; begin_mask: int = 0, \
         end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, \
         shrink_axis_mask: int = 0) -> y: x",
        strided_slice,
    ),
    op(
        "StridedSliceD(x: FLOAT|i8|i32|i64|u8|c32|c64|bool; begin: list_int, end: list_int, \
         strides: list_int, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, \
         new_axis_mask: int = 0, shrink_axis_mask: int = 0) -> y: x",
        strided_slice,
    ),
    op(
        "StridedSliceV2(x: BasicType|bool, begin, end, axes?, strides?: i32|i64; \
         begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, \
         shrink_axis_mask: int = 0) -> y: BasicType",
        masked_slice_of_axes,
    ),
    op("StridedSliceV3(x: BasicType, begin, end, axes?, strides?: i32|i64) -> y: x", slice_of_axes),
    rule("SliceD SliceDV2", slice),
];

/// One item of a subscript such as `x[1:5:2, 0, None, ...]`.
#[derive(Clone, Copy)]
enum Item {
    Range(Stride),
    Index(Dim),
    NewAxis,
    Ellipsis,
}

type Strides = SmallVec<[Stride; 6]>;
type Subscript = SmallVec<[Item; 6]>;

fn slice(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let dims = match dims_under(op, "size", x) {
        Ok(dims) => dims,
        Err(_) => Dims::from_elem(Dim::ANY, within_rank_limit(integers(op, "size")?.len())?),
    };
    let offsets = exactly(op, "offsets", dims.len(), "one per dim of `x`")?;
    let sizes = exactly(op, "size", dims.len(), "one per dim of `x`")?;
    let length = |axis: usize| {
        let (dim, offset, size) =
            (dims[axis], as_size(offsets[axis], "offsets")?, unless_minus_one(sizes[axis]));
        let left = (dim - offset).require_at_least(0);
        let length = match size.size() {
            Some(-1) => left,
            _ => {
                let size = as_size(size, "size")?;
                left.filter(|&left| size.require_at_most(left))
                    .and_then(|left| size.meet(up_to(left)))
            }
        };
        match length {
            Some(length) => Ok(length),
            None => refuse!(
                ["size", "offsets", x],
                "the slice at offset {offset} with size {} runs past dim {axis} of {x}, which is {dim}",
                size.meet(Dim::ANY).unwrap_or(size)
            ),
        }
    };
    let lengths: Dims = (0..dims.len()).map(length).collect::<Outcome<_>>()?;
    let from = |&offset| Stride { begin: Some(offset), ..Stride::WHOLE };
    cut_elements(y.set_dims(lengths.clone()), x, offsets.iter().map(from).zip(lengths));
    Ok(())
}

fn strided_slice(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let begins = integers(op, "begin")?;
    let ends = exactly(op, "end", begins.len(), "as in `begin`")?;
    let steps = steps(op, begins.len())?;
    let stride = |at: usize| Stride::new(begins[at], ends[at], steps[at]);
    subscript(y, x, &masked(op, (0..begins.len()).map(stride))?)
}

fn masked_slice_of_axes(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    subscript(y, x, &masked(op, stride_per_dim(op, x.dims()?.len())?)?)
}

fn slice_of_axes(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let strides = stride_per_dim(op, x.dims()?.len())?;
    let item = |stride| Item::Range(Stride { begins_inside: true, ..stride });
    subscript(y, x, &strides.into_iter().map(item).collect::<Subscript>())
}

fn steps(op: &Op, count: usize) -> Outcome<Dims> {
    let steps = exactly(op, "strides", count, "as in `begin`")?;
    if let Some(position) = steps.iter().position(|step| step.size() == Some(0)) {
        refuse!(["strides"], "expected a step at position {position} of `strides`, found 0");
    }
    Ok(steps)
}

/// Spreads the strides for the dims in `axes`, or else for the leading ones, over all dims.
fn stride_per_dim(op: &Op, rank: usize) -> Outcome<Strides> {
    let anywhere =
        || Ok(Strides::from_elem(Stride::new(ANY_INTEGER, ANY_INTEGER, ANY_INTEGER), rank));
    let begins = match integers(op, "begin") {
        Err(Stop::Unknown(_)) => return anywhere(),
        begins => begins?,
    };
    let count = begins.len();
    let given = |name| op.optional(name).is_some_and(|input| element_count(input) != 0.into());
    let ends = exactly(op, "end", count, "as in `begin`")?;
    let steps = if given("strides") { steps(op, count)? } else { Dims::from_elem(Dim::ONE, count) };
    let axes = match given("axes") {
        true => exactly(op, "axes", count, "as in `begin`")?,
        false if count <= rank => (0..count as i64).map(Dim::fixed).collect(),
        false => refuse!(["begin"], "expected at most {rank} values in `begin`, found {count}"),
    };
    let mut strides = Strides::from_elem(Stride::WHOLE, rank);
    for (at, axis) in axes.iter().enumerate() {
        let Some(axis) = axis.size() else { return anywhere() };
        strides[resolve_axis(axis, rank, "axes")?] = Stride::new(begins[at], ends[at], steps[at]);
    }
    Ok(strides)
}

/// Bit `n` of each mask speaks of the stride at position `n`.
fn masked(op: &Op, strides: impl IntoIterator<Item = Stride>) -> Outcome<Subscript> {
    let (no_begin, no_end) = (op.int("begin_mask")?, op.int("end_mask")?);
    let (new_axis, shrink) = (op.int("new_axis_mask")?, op.int("shrink_axis_mask")?);
    let ellipsis = op.int("ellipsis_mask")?;
    if ellipsis.count_ones() > 1 {
        refuse!(
            ["ellipsis_mask"],
            "expected at most one bit in `ellipsis_mask`, found {ellipsis:#b}"
        );
    }
    let item = |(position, stride): (u32, Stride)| {
        let has = |mask: i64| mask.checked_shr(position).is_some_and(|bits| bits & 1 == 1);
        Ok(match stride.step.size() {
            _ if has(ellipsis) => Item::Ellipsis,
            _ if has(new_axis) => Item::NewAxis,
            Some(step @ ..0) if has(shrink) => refuse!(
                ["strides", "shrink_axis_mask"],
                "expected a positive step at position {position}, which shrinks, found {step}"
            ),
            _ if has(shrink) => Item::Index(stride.begin.unwrap_or(0.into())),
            _ => Item::Range(Stride {
                begin: stride.begin.filter(|_| !has(no_begin)),
                end: stride.end.filter(|_| !has(no_end)),
                ..stride
            }),
        })
    };
    (0..).zip(strides).map(item).collect()
}

fn subscript(y: &mut Output, x: Input, items: &[Item]) -> Outcome {
    let dims = x.dims()?;
    let named = items.iter().filter(|item| matches!(item, Item::Range(_) | Item::Index(_))).count();
    let Some(unnamed) = dims.len().checked_sub(named) else {
        refuse!(
            ["begin", x],
            "expected to slice at most the {} dims of {x}, found {named}",
            dims.len()
        );
    };
    let (mut result, mut cuts) = (Dims::new(), SmallVec::<[(Stride, Dim); 6]>::new());
    // A subscript with no ellipsis ends in one.
    for &item in items.iter().chain([&Item::Ellipsis]) {
        let axis = cuts.len();
        match item {
            Item::NewAxis => result.push(Dim::ONE),
            Item::Ellipsis => {
                let whole = &dims[axis..dims.len().min(axis + unnamed)];
                result.extend_from_slice(whole);
                cuts.extend(whole.iter().map(|&dim| (Stride::WHOLE, dim)));
            }
            Item::Range(stride) => {
                let length = stride.length(dims[axis]);
                result.push(length);
                cuts.push((stride, length));
            }
            Item::Index(index) if misses(index, dims[axis]) => refuse!(
                ["begin", x],
                "the index {index} is out of range for dim {axis} of {x}, which is {}",
                dims[axis]
            ),
            Item::Index(index) => {
                cuts.push((Stride { begin: Some(index), ..Stride::WHOLE }, Dim::ONE));
            }
        }
    }
    within_rank_limit(result.len())?;
    cut_elements(y.set_dims(result), x, cuts);
    Ok(())
}

/// `cuts` has a stride and its length for each dim of `x`.
fn cut_elements(y: &mut Output, x: Input, cuts: impl IntoIterator<Item = (Stride, Dim)>) {
    let Some(elements) = Elements::of(x) else { return };
    let (mut offset, mut walks) = (0, elements.walks());
    for ((size, distance), (stride, length)) in walks.iter_mut().zip(cuts) {
        let Some((first, step)) = stride.first_and_step(*size) else { return };
        offset += first * *distance as usize;
        (*size, *distance) = (length.low() as usize, step * *distance);
    }
    elements.view_into(y, offset, &walks);
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn a_box_lies_inside_the_tensor() {
        accepts("Slice", "int8[8, 4..9]; int32[2] = [1, 2]; int32[2] = [3, -1]", "int8[3, 2..7]");
        accepts("Slice", "int8[8, 9]; int32[2] = [_, 2]; int32[2]", "int8[0..8, 0..7]");
        accepts("Slice", "int8[1]; int32[0]; int32[0]", "int8[]");
        accepts("Slice", "int8[*]; int32[2]; int32[2] = [3, -1]", "int8[3, ?]");
        accepts(
            "Slice",
            "int64[3] = [?, 4, 5]; int32[1] = [1]; int32[1] = [-1]",
            "int64[2] = [4, 5]",
        );
        refuses(
            "Slice",
            "int8[8]; int32[1] = [6]; int32[1] = [3]",
            "offset 6 with size 3 runs past",
        );
        refuses("Slice", "int8[8]; int32[1] = [9]; int32[1] = [-1]", "offset 9 with size -1");
        refuses("Slice", "int8[8]; int32[2]; int32[1]", "expected 1 value in `offsets`");
    }

    #[test]
    fn masks_spell_a_subscript() {
        let call =
            |rest| format!("int8[4, 5, 6]; begin = [1, 2]; end = [3, 4]; strides = [1, 1]; {rest}");
        accepts("StridedSliceD", &call(""), "int8[2, 2, 6]");
        accepts("StridedSliceD", &call("begin_mask = 1; end_mask = 2"), "int8[3, 3, 6]");
        accepts("StridedSliceD", &call("ellipsis_mask = 1; shrink_axis_mask = 2"), "int8[4, 5]");
        accepts("StridedSliceD", &call("new_axis_mask = 1"), "int8[1, 2, 5, 6]");
        refuses(
            "StridedSliceD",
            &call("ellipsis_mask = 3"),
            "one bit in `ellipsis_mask`, found 0b11",
        );
    }

    #[test]
    fn a_subscript_must_make_sense() {
        let call =
            |begin, step| format!("int8[4]; int32[1] = [{begin}]; int32[1]; int32[1] = [{step}]");
        let shrunk = |begin, step| call(begin, step) + "; shrink_axis_mask = 1";
        accepts("StridedSlice", &call(0, 2), "int8[0..2]");
        refuses("StridedSlice", &call(0, 0), "a step at position 0 of `strides`, found 0");
        refuses("StridedSlice", &shrunk(-5, 1), "the index -5 is out of range for dim 0");
        refuses("StridedSlice", &shrunk(0, -1), "a positive step");
        refuses(
            "StridedSlice",
            "int8[4]; int32[2]; int32[2]; int32[2]",
            "the 1 dims of `x`, found 2",
        );
    }

    #[test]
    fn axes_choose_the_dims() {
        for op_type in ["StridedSliceV2", "StridedSliceV3"] {
            let call = |rest| {
                format!("int8[4, 9]; int64[1] = [1]; int64[1] = [9223372036854775807]; {rest}")
            };
            accepts(op_type, &call(""), "int8[3, 9]");
            accepts(op_type, &call("int64[1] = [-1]; int64[1] = [3]"), "int8[4, 3]");
            accepts(op_type, &call("int64[1]"), "int8[0..4, 0..9]");
            accepts(op_type, "int8[512]; int64[1] = [0]; int64[1] = [1..128]", "int8[1..128]");
            refuses(op_type, &call("int64[1] = [2]"), "the axis 2 in `axes`");
        }
        let before_the_start = "int8[4]; int64[1] = [-9]; int64[1] = [-9]; _; int64[1] = [-1]";
        accepts("StridedSliceV2", before_the_start, "int8[0]");
        accepts("StridedSliceV3", before_the_start, "int8[1]");
    }

    #[test]
    fn values_are_cut() {
        let call = "int64[3] = [?, 4, 5]; begin = [-1]; end = [0]; strides";
        accepts("StridedSliceD", &format!("{call} = [1]; shrink_axis_mask = 1"), "int64[] = [5]");
        accepts("StridedSliceD", &format!("{call} = [-2]; end_mask = 1"), "int64[2] = [5, ?]");
    }
}
