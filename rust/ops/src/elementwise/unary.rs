//! Functions of one tensor that keep its shape.

use opwright_ir::{DataType, Known};
use opwright_registry::{Op, Outcome, Outputs};

use crate::operands::push_converted;
use crate::values::{self, Formula};
use crate::{BuiltIn, op, reals, rule};

pub const OPS: &[BuiltIn] = &[
    op("Abs(x: FLOAT|SignedDataType|f64) -> y: x", |op, out| folding(op, out, values::magnitude)),
    op("Acosh Asinh Atan Cos Cosh Expm1 Log1p Rsqrt Sin(x: UnaryDataType) -> y: x", same_as_input),
    rule("Acos Atanh Sinh Tan", same_as_input),
    op("Asin Square(x: FLOAT|f64|i32|i64|c64|c128) -> y: x", same_as_input),
    op("Sign(x: FLOAT|f64|i32|i64|c64|c128) -> y: x", |op, out| folding(op, out, values::sign)),
    op("Erf Erfc Rint(x: FLOAT|f64) -> y: x", same_as_input),
    op("Ceil(x: FLOAT|f64) -> y: x", |op, out| rounding(op, out, reals::ceiling)),
    op("Floor(x: FLOAT|f64) -> y: x", |op, out| rounding(op, out, reals::floor)),
    op("Reciprocal Sqrt(x: FLOAT|f64|c64|c128) -> y: x", same_as_input),
    op(
        "Exp(x: UnaryDataType; base: float = -1.0, scale: float = 1.0, shift: float = 0.0) \
         -> y: x",
        same_as_input,
    ),
    op("Round(x: FLOAT|f64|i32|i64|c64|c128; decimals: int = 0) -> y: x", same_as_input),
    op("Trunc(input_x: FLOAT|i8|i32|u8) -> output_y: input_x", same_as_input),
    op("Invert(x: IntegerDataType) -> y: x", same_as_input),
    op("LogicalNot(x: bool) -> y: x", |op, out| folding(op, out, values::negation)),
    op("Adds(x: FLOAT|i16|i32; value: float) -> y: x", same_as_input),
    op("Muls(x: FLOAT|i16|i32|i64|c32|c64; value: float) -> y: x", same_as_input),
    op("Fills(x: BasicType|bool; value: float) -> y: x", same_as_input),
    op("OnesLike(x: FLOAT|SignedDataType|f64|u8|u16|c128|bool) -> y: x", same_as_input),
    op("ZerosLike(x: BasicType|variant) -> y: x", same_as_input),
    op("Neg(x: FLOAT|f64|i8|i32|i64|c64|c128) -> y: x", |op, out| {
        folding(op, out, values::negative)
    }),
    op(
        "Log(x: FLOAT|SignedDataType|f64|u8|c64|c128|bool; \
         base: float = -1.0, scale: float = 1.0, shift: float = 0.0) -> y: UnaryDataType",
        logarithm,
    ),
    op("IsFinite(x: RealNumberType|bool) -> y: bool", predicate),
    op("IsInf IsNan IsNegInf IsPosInf(x: FLOAT|f64) -> y: bool", predicate),
    op(
        "Cast(x: RealNumberType|QuantifiedType|c64|c128|bool|uint1; dst_type: int) \
         -> y: BasicType|bool",
        cast,
    ),
];

pub fn same_as_input(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.nth_input(0)?;
    out.push_like(x);
    Ok(())
}

fn folding(op: &Op, out: &mut Outputs, formula: Formula<1>) -> Outcome {
    let x = op.input("x")?;
    values::fold(out.push_like(x), [x], formula);
    Ok(())
}

fn rounding(op: &Op, out: &mut Outputs, formula: Formula<1>) -> Outcome {
    let x = op.input("x")?;
    values::fold_reals(out.push_like(x), [x], formula);
    Ok(())
}

fn logarithm(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push_like(op.input("x")?);
    if y.dtype.is_integer() || y.dtype == DataType::BOOL {
        y.dtype = DataType::FLOAT;
    }
    Ok(())
}

fn predicate(op: &Op, out: &mut Outputs) -> Outcome {
    out.push_like(op.input("x")?).dtype = DataType::BOOL;
    Ok(())
}

fn cast(op: &Op, out: &mut Outputs) -> Outcome {
    let y = push_converted(op, out, "dst_type")?;
    let x = op.nth_input(0)?;
    match (x.operand.value, y.dtype) {
        (Known::Nothing, _) => {}
        (_, DataType::BOOL) => values::fold(y, [x], values::truth),
        (Known::Reals(_), DataType::FLOAT | DataType::DOUBLE) => {
            values::fold_reals(y, [x], values::same)
        }
        (Known::Reals(_), _) => values::fold_reals(y, [x], reals::to_integer),
        (Known::Ints(sizes), DataType::FLOAT | DataType::DOUBLE)
            if sizes.iter().any(|size| size.is_symbolic()) =>
        {
            y.values = values::folded(y, [x.operand.ints()], reals::from_integer);
        }
        (Known::Extremes(&ends), DataType::INT32 | DataType::INT64) => {
            y.extremes = Some(Box::new(ends))
        }
        (_, dtype) if dtype.is_integer() => values::fold(y, [x], values::same),
        _ => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn the_result_is_like_the_input() {
        let op_types = "Abs Acosh Adds Asin Asinh Atan Ceil Cos Cosh Erf Erfc Exp Expm1 Fills Floor \
            Invert Log Log1p LogicalNot Muls Neg OnesLike Reciprocal Rint Round Rsqrt Sign Sin Sqrt \
            Square Tan Trunc ZerosLike";
        for op_type in op_types.split(' ') {
            accepts(op_type, "float16[2, 1..8]", "float16[2, 1..8]");
            accepts(op_type, "float16[*]", "float16[*]");
        }
    }

    #[test]
    fn some_change_the_dtype() {
        accepts("Log", "int32[2]", "float32[2]");
        for op_type in ["IsFinite", "IsInf", "IsNan", "IsNegInf", "IsPosInf"] {
            accepts(op_type, "float16[2, ?]", "bool[2, ?]");
        }
    }

    #[test]
    fn a_cast_takes_its_dtype_from_the_attr() {
        accepts("Cast", "float32[2, 1..8]; dst_type = 1", "float16[2, 1..8]");
        accepts("Cast", "float32[2]", "undefined[2]");
        refuses("Cast", "float32[2]; dst_type = 99", "found 99");
    }

    #[test]
    fn a_cast_keeps_the_integers_that_fit() {
        accepts("Cast", "int64[2] = [?, -1]; dst_type = 3", "int32[2] = [?, -1]");
        accepts("Cast", "int64[3] = [0, -5, ?]; dst_type = 12", "bool[3] = [0, 1, 0..1]");
        accepts("Cast", "int64[1] = [300]; dst_type = 4", "uint8[1]");
        accepts("Cast", "int64[1] = [3]; dst_type = 0", "float32[1]");
    }
}
