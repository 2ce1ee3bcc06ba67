//! Ops that order elements, or select them by value.

use opwright_ir::{DataType, Dim, Dims};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use crate::arguments::{as_size, integer};
use crate::broadcast::broadcast;
use crate::checks::axis_of;
use crate::operands::set_all;
use crate::sizes::{product, up_to};
use crate::values::truth;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op(
        "Sort(x: FLOAT|i8|i16|i32|i64|u8; axis: int = -1, descending: bool = false, \
         stable: bool = false) -> y1: x, y2: i32",
        sort,
    ),
    op(
        "TopK(x: RealNumberType, k: i32; sorted: bool = true, largest: bool = true, \
         dim: int = -1) -> values: x, indices: i32",
        top_k,
    ),
    op(
        "TopKV2(x: RealNumberType, k: i32; sorted: bool = true, dim: int = -1, \
         largest: bool = true) -> values: x, indices: i32",
        top_k,
    ),
    op(
        "NonZero(x: RealNumberType|bool; transpose: bool = false, dtype: data_type = i64) \
         -> y: i32|i64",
        non_zero,
    ),
    op("Where(x: BasicType|bool) -> y: i64", where_true),
    op("MaskedSelect(x: BasicType, mask: bool) -> y: x", masked_select),
    rule("TopKD TopKV2D", top_k),
];

fn sort(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    // Only later toolkits have this attr.
    out.push_like(x).dtype = op.dtype("y2_dtype").unwrap_or(DataType::INT32);
    axis_of(x, &x.dims()?, op.int("axis")?, "axis").map(drop)
}

fn top_k(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(x.dtype());
    // Only later toolkits have this attr.
    out.push(op.dtype("indices_dtype").unwrap_or(DataType::INT32));
    let (k, mut dims) = (as_size(integer(op, "k")?, "k")?, x.dims()?);
    let axis = axis_of(x, &dims, op.int("dim")?, "dim")?;
    if let Some(dim) = dims.get_mut(axis) {
        let Some(kept) = k.meet(up_to(*dim)).filter(|k| k.require_at_most(*dim)) else {
            refuse!(["k", x], "expected at most {dim} in `k`, like dim {axis} of {x}, found {k}");
        };
        *dim = kept;
    }
    set_all(out, &dims);
    Ok(())
}

fn non_zero(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push(op.dtype("dtype")?);
    let mut dims = coordinates(op.input("x")?)?;
    if op.bool("transpose")? {
        dims.reverse();
    }
    y.set_dims(dims);
    Ok(())
}

fn where_true(op: &Op, out: &mut Outputs) -> Outcome {
    out.push(DataType::INT64).set_dims(coordinates(op.input("x")?)?);
    Ok(())
}

/// One row for each element that is not zero.
fn coordinates(x: Input) -> Outcome<Dims> {
    let dims = x.dims()?;
    // Frameworks differ on whether a scalar has a coordinate.
    let width = if dims.is_empty() { up_to(Dim::ONE) } else { Dim::fixed(dims.len() as i64) };
    let all = product(&dims);
    // Old exporters count to n with the places of n ones.
    let rows = match (x.operand.extremes(), x.operand.ints()) {
        (Some([least, _]), _) if least.low() > 0 => all,
        (Some(_), Some(values)) => values.into_iter().filter_map(|it| truth([it])).sum(),
        _ => up_to(all),
    };
    Ok(Dims::from_slice(&[rows, width]))
}

fn masked_select(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, mask) = (op.input("x")?, op.input("mask")?);
    let y = out.push(x.dtype()).set_dims(Dims::from_elem(Dim::ANY, 1));
    y.set_dims(Dims::from_elem(up_to(product(&broadcast([x, mask])?)), 1));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn ordering_gives_values_and_indices() {
        accepts("Sort", "int8[2, 1..3]", "int8[2, 1..3]; int32[2, 1..3]");
        refuses("Sort", "int8[2]; axis = 1", "the axis 1");
        for op_type in ["TopK", "TopKV2"] {
            accepts(op_type, "int8[9, 4]; int32[] = [5]; dim = 0", "int8[5, 4]; int32[5, 4]");
            accepts(op_type, "int8[9, 4]; int32[]", "int8[9, 0..4]; int32[9, 0..4]");
            refuses(op_type, "int8[9, 4]; int32[] = [5]", "at most 4 in `k`");
        }
    }

    #[test]
    fn a_selection_is_at_most_everything() {
        accepts("NonZero", "int8[2, 1..3]", "int64[0..6, 2]");
        accepts("NonZero", "int8[2, ?]; transpose = true; dtype = i32", "int32[2, ?]");
        accepts("NonZero", "int32[3] = [4, 0, -1]", "int64[2, 1]");
        accepts("Where", "bool[5]", "int64[0..5, 1]");
        accepts("MaskedSelect", "int8[2, 1]; bool[3]", "int8[0..6]");
        accepts("MaskedSelect", "int8[*]; bool[3]", "int8[?]");
        refuses("MaskedSelect", "int8[2]; bool[3]", "does not broadcast");
    }
}
