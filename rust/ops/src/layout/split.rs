//! Ops that make several tensors of one.

use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_ir::{Dim, Dims};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use super::elements::Elements;
use crate::arguments::{as_size, axis, exactly, show, unless_minus_one};
use crate::axes::resolve_axis;
use crate::checks::within;
use crate::operands::set_all;
use crate::sizes::up_to;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "Split(split_dim: i32, x: RealNumberType|QuantifiedType|c64|c128|bool; num_split: int) \
         -> y*: x",
        |op, out| split(op, out, equal_sizes),
    ),
    op(
        "SplitD(x: IntegerDataType|FLOAT|bool; split_dim: int, num_split: int) -> y*: x",
        |op, out| split(op, out, equal_sizes),
    ),
    op(
        "SplitV(x: RealNumberType|QuantifiedType|c64|c128|bool|string, \
         size_splits, split_dim: i32|i64; num_split: int) -> y*: x",
        |op, out| split(op, out, listed_sizes),
    ),
    op(
        "SplitVD(x: IntegerDataType|FLOAT|bool; size_splits: list_int, split_dim: int, \
         num_split: int) -> y*: x",
        |op, out| split(op, out, listed_sizes),
    ),
    op("Unpack(x: BasicType; num: int, axis: int = 0) -> y*: x", unpack),
];

/// Shares a dim of `x` out among a number of parts.
type Sizes = fn(&Op, Input, Dim, usize) -> Outcome<Dims>;

fn split(op: &Op, out: &mut Outputs, sizes: Sizes) -> Outcome {
    let x = op.input("x")?;
    push_parts(op, out, x, "num_split", 1)?;
    let mut dims = x.dims()?;
    let Some(axis) = axis(op, "split_dim", dims.len())? else {
        let dims: Dims = dims.into_iter().map(up_to).collect();
        set_all(out, &dims);
        return Ok(());
    };
    let sizes = sizes(op, x, dims[axis], out.len())?;
    let (elements, mut start) = (Elements::of(x), Dim::fixed(0));
    for (y, size) in out.iter_mut().zip(sizes) {
        dims[axis] = size;
        y.set_dims(dims.clone());
        if let (Some(elements), Some(start), Some(size)) = (&elements, start.size(), size.size()) {
            elements.part_into(y, axis, start as usize, size as usize);
        }
        start = start + size;
    }
    Ok(())
}

fn equal_sizes(_: &Op, x: Input, whole: Dim, count: usize) -> Outcome<Dims> {
    match whole.divide_exactly(Dim::fixed(count as i64)) {
        Some(size) => Ok(Dims::from_elem(size, count)),
        None => refuse!(
            [x, "num_split"],
            "expected the split dim of {x} to be a multiple of {count}, found {whole}"
        ),
    }
}

/// One size may be -1, for what the others leave.
fn listed_sizes(op: &Op, x: Input, whole: Dim, count: usize) -> Outcome<Dims> {
    const NAME: &str = "size_splits";
    let listed = exactly(op, NAME, count, "as `num_split` says")?;
    let listed: Dims = listed.into_iter().map(unless_minus_one).collect();
    let open = listed.iter().position(|&size| size == Dim::fixed(-1));
    let size = |(at, &size)| if Some(at) == open { Ok(Dim::ANY) } else { as_size(size, NAME) };
    let mut sizes: Dims = listed.iter().enumerate().map(size).collect::<Outcome<_>>()?;
    if sizes.iter().copied().sum::<Dim>().unify(whole).is_none() {
        refuse!(
            [NAME, x],
            "expected `{NAME}` to add up to {whole}, the split dim of {x}, found {}",
            show(&listed)
        );
    }
    let taken: Dim = sizes.iter().filter(|size| size.is_exact()).copied().sum();
    let left = (whole - taken).require_at_least(0).unwrap_or(Dim::ANY);
    let alone = sizes.iter().filter(|size| !size.is_exact()).count() == 1;
    for size in sizes.iter_mut().filter(|size| !size.is_exact()) {
        *size = size.meet(if alone { left } else { up_to(left) }).unwrap_or(*size);
    }
    Ok(sizes)
}

fn unpack(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    push_parts(op, out, x, "num", 0)?;
    let (mut dims, count) = (x.dims()?, out.len());
    let axis = resolve_axis(op.int("axis")?, dims.len(), "axis")?;
    let size = dims.remove(axis);
    if size.unify(Dim::fixed(count as i64)).is_none() {
        refuse!(["num", x], "expected {size} in `num`, like dim {axis} of {x}, found {count}");
    }
    let elements = Elements::of(x);
    for (index, y) in out.iter_mut().enumerate() {
        y.set_dims(dims.clone());
        if let Some(elements) = &elements {
            elements.part_into(y, axis, index, 1);
        }
    }
    Ok(())
}

/// Pushes as many results as the attr `name` says.
fn push_parts(op: &Op, out: &mut Outputs, x: Input, name: &'static str, least: i64) -> Outcome {
    for _ in 0..within(op, name, least..=MAX_OP_ITEMS as i64)? {
        out.push(x.dtype());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn equal_parts_divide_the_dim() {
        accepts(
            "Split",
            "int32[] = [-1]; int8[2, 3..9]; num_split = 2",
            "int8[2, 2..4]; int8[2, 2..4]",
        );
        accepts("Split", "int32[]; int8[2, 4]; num_split = 1", "int8[0..2, 0..4]");
        accepts("SplitD", "int8[*]; split_dim = 0; num_split = 2", "int8[*]; int8[*]");
        refuses("Split", "int32[] = [0]; int8[5]; num_split = 2", "multiple of 2, found 5");
        refuses("SplitD", "int8[4]; split_dim = 0; num_split = 0", "1 to 65536 in `num_split`");
    }

    #[test]
    fn listed_parts_add_up_to_the_dim() {
        let call = |x, sizes| format!("{x}; size_splits = {sizes}; split_dim = 0; num_split = 2");
        accepts("SplitVD", &call("int8[1..9]", "[-1, 2]"), "int8[0..7]; int8[2]");
        accepts(
            "SplitVD",
            &call("int8[3] = [7, 8, 9]", "[1, -1]"),
            "int8[1] = [7]; int8[2] = [8, 9]",
        );
        refuses("SplitVD", &call("int8[5]", "[2, 2]"), "add up to 5");
        refuses("SplitVD", &call("int8[5]", "[-1, -1]"), "0 or more in `size_splits`");
        accepts(
            "SplitV",
            "int8[5]; int32[2]; int32[] = [0]; num_split = 2",
            "int8[0..5]; int8[0..5]",
        );
        refuses("SplitV", "int8[5]; int32[3]; int32[] = [0]; num_split = 2", "expected 2 values");
    }

    #[test]
    fn unpacking_drops_the_dim() {
        accepts("Unpack", "int8[3, ?]; num = 2; axis = -1", "int8[3]; int8[3]");
        accepts("Unpack", "int64[2] = [?, 4]; num = 2", "int64[] = [?]; int64[] = [4]");
        refuses("Unpack", "int8[3]; num = 2", "expected 3 in `num`, like dim 0 of `x`, found 2");
    }
}
