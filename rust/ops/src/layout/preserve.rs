//! Ops whose result has the shape of their input.

use opwright_registry::{Op, Outcome, Outputs, refuse};

use super::elements::carry;
use crate::arguments::integer;
use crate::checks::{axis_of, one_of, same_shape, warn_unless, with_rank_from};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("Identity(x: RealNumberType|bool|string) -> y: x", identity),
    op("IdentityN(x*: IntegerDataType|f16|f32|f64|bool|string) -> y*: x", identity),
    op("TensorMove(x: RealNumberType|bool) -> y: x", identity),
    op("Roll(x: FLOAT|i8|i32|i64|u8|u32; shifts: list_int, dims: list_int = []) -> y: x", roll),
    op("Tril Triu(x: BasicType|bool; diagonal: int = 0) -> y: x", triangle),
    op(
        "Cumsum(x: RealNumberType|c64|c128, axis: i32|i64; exclusive: bool = false, \
         reverse: bool = false) -> y: x",
        scan,
    ),
    op(
        "Cumprod(x: NumberType, axis: i32|i64; exclusive: bool = false, reverse: bool = false) \
         -> y: x",
        scan,
    ),
    op(
        "Assign(ref, value: BasicType|bool|string; validate_shape: bool = true, \
         use_locking: bool = false) -> ref: value",
        assign,
    ),
    op("AssignAdd(ref, value: BasicType; use_locking: bool = false) -> ref: value", update),
    op("AssignSub(var, value: NumberType; use_locking: bool = false) -> var: value", update),
    op(
        "HcomAllReduce(x: f16|f32|i8|i16|i32|i64; reduction: string, group: string, \
         fusion: int = 1, fusion_id: int = -1) -> y: x",
        all_reduce,
    ),
    rule("GuaranteeConst PreventGradient Snapshot StopGradient", identity),
];

pub fn identity(op: &Op, out: &mut Outputs) -> Outcome {
    op.inputs().for_each(|x| carry(out.push_like(x), x));
    Ok(())
}

fn roll(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    let (axes, found) = (op.ints("dims")?, op.ints("shifts")?.len());
    // With no dims, the tensor rolls as one flat vector.
    let expected = axes.len().max(1);
    if found != expected {
        refuse!(["shifts", "dims"], "expected `shifts` to have length {expected}, found {found}");
    }
    let dims = x.dims()?;
    axes.iter().try_for_each(|&axis| axis_of(x, &dims, axis, "dims").map(drop))
}

fn triangle(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    warn_unless(out, with_rank_from(2, x));
    Ok(())
}

fn scan(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    if let Some(axis) = integer(op, "axis")?.size() {
        axis_of(x, &x.dims()?, axis, "axis")?;
    }
    Ok(())
}

fn assign(op: &Op, out: &mut Outputs) -> Outcome {
    let (target, value) = (op.input("ref")?, op.input("value")?);
    let dtype = out.common_dtype([target, value]);
    let y = out.push(dtype);
    y.set_dims(if op.bool("validate_shape")? {
        same_shape(target, value)?
    } else {
        value.dims()?
    });
    Ok(())
}

fn update(op: &Op, out: &mut Outputs) -> Outcome {
    let (target, value) = (op.nth_input(0)?, op.input("value")?);
    out.push_like(target);
    out.leading_dtype([target, value]);
    warn_unless(out, same_shape(target, value));
    Ok(())
}

fn all_reduce(op: &Op, out: &mut Outputs) -> Outcome {
    out.push_like(op.input("x")?);
    warn_unless(out, one_of(op, "reduction", &["sum", "prod", "min", "max"]));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn an_identity_keeps_values() {
        for op_type in ["Identity", "IdentityN", "TensorMove"] {
            accepts(op_type, "int32[2] = [?, 4]", "int32[2] = [?, 4]");
        }
        accepts("IdentityN", "int8[*]; float16[1..2]", "int8[*]; float16[1..2]");
    }

    #[test]
    fn axes_must_exist() {
        accepts("Roll", "int8[2, ?]; shifts = [9, -1]; dims = [0, -1]", "int8[2, ?]");
        accepts("Roll", "int8[2, 3]; shifts = [1]", "int8[2, 3]");
        refuses("Roll", "int8[2, 3]; shifts = [1]; dims = [0, 1]", "length 2, found 1");
        refuses("Roll", "int8[2, 3]; shifts = [1]; dims = [2]", "the axis 2 in `dims`");
        for op_type in ["Cumsum", "Cumprod"] {
            accepts(op_type, "int32[2] = [1, 2]; int32[]", "int32[2]");
            refuses(op_type, "int32[2]; int32[] = [1]", "the axis 1 in `axis`");
        }
        for op_type in ["Tril", "Triu"] {
            accepts(op_type, "int8[2, 3]", "int8[2, 3]");
            warns(op_type, "int8[2]", "rank 2 or more");
        }
    }

    #[test]
    fn a_value_fits_its_variable() {
        accepts("Assign", "int8[?, 3]; int8[2, ?]", "int8[2, 3]");
        accepts("Assign", "int8[2]; int8[3]; validate_shape = false", "int8[3]");
        refuses("Assign", "int8[2]; int8[3]", "to be [2] like `ref`, found [3]");
        for op_type in ["AssignAdd", "AssignSub"] {
            accepts(op_type, "int8[]; int8[1]", "int8[]");
            warns(op_type, "int8[2]; int8[3]", "found [3]");
            warns(op_type, "int8[2]; int32[2]", "to be int8");
        }
    }

    #[test]
    fn a_reduction_across_ranks_keeps_the_shape() {
        accepts("HcomAllReduce", "int32[1] = [2]; reduction = 'sum'", "int32[1]");
        warns("HcomAllReduce", "int32[1]; reduction = 'mean'", "found \"mean\"");
    }
}
