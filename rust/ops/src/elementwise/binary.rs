//! Arithmetic on two tensors that broadcast, and their comparison.

use opwright_ir::DataType;
use opwright_registry::{Op, Outcome, Outputs};

use crate::broadcast::set_broadcast;
use crate::values::{self, Formula};
use crate::{BuiltIn, op, reals};

pub const OPS: &[BuiltIn] = &[
    op("Add(x1, x2: UnaryDataType|SignedDataType|u8|bool|string) -> y: x1", add),
    op("AddV2(x1, x2: FLOAT|SignedDataType|f64|u8|c64|c128) -> y: x1", add),
    op("Sub(x1, x2: UnaryDataType|SignedDataType|u8|u16|bool) -> y: x1", subtract),
    op(
        "Mul(x1: $T1, x2: $T2) -> y: $T3 where \
         T1: UnaryDataType|SignedDataType|u8|u16|bool, \
         T2: UnaryDataType|SignedDataType|u8|u16|bool, T3: promote(T1, T2)",
        multiply,
    ),
    op("Div(x1, x2: UnaryDataType|SignedDataType|u8|u16) -> y: x1", divide),
    op("TruncateDiv(x1, x2: FLOAT|SignedDataType|f64|u8|u16|c64|c128) -> y: x1", |op, out| {
        folding(op, out, values::truncated_quotient, |_| None)
    }),
    op("FloorDiv(x1, x2: FLOAT|SignedDataType|f64|u8|u16) -> y: x1", |op, out| {
        folding(op, out, values::floor_quotient, |pair| reals::floor([reals::quotient(pair)?]))
    }),
    op("Mod TruncateMod(x1, x2: FLOAT|f64|i8|i32|i64|u8) -> y: x1", modulo),
    op("FloorMod(x1, x2: FLOAT|f64|i32|i64) -> y: x1", |op, out| {
        folding(op, out, values::floor_remainder, |_| None)
    }),
    op("Maximum(x1, x2: FLOAT|f64|i8|i32|i64) -> y: x1", |op, out| {
        folding(op, out, values::maximum, values::maximum)
    }),
    op("Minimum(x1, x2: FLOAT|f64|i8|i32|i64) -> y: x1", |op, out| {
        folding(op, out, values::minimum, values::minimum)
    }),
    op(
        "RealDiv(x1, x2: FLOAT|SignedDataType|f64|u8|u16|c64|c128|bool) \
         -> y: FLOAT|SignedDataType|f64|u8|u16|c64|c128",
        real_divide,
    ),
    op("Atan2(x1, x2: FLOAT|f64) -> y: x1", arithmetic),
    op("Axpy(x1, x2: FLOAT|i32; alpha: float) -> y: x1", arithmetic),
    op("DivNoNan(x1, x2: FLOAT|f64|i8|i32|u8) -> y: x1", arithmetic),
    op("MulNoNan(x1, x2: NumberType) -> y: x1", arithmetic),
    op("SquaredDifference(x1, x2: FLOAT|f64|i32|i64|c64|c128) -> y: x1", arithmetic),
    op("Xlogy(x1, x2: FLOAT|f64|c64|c128) -> y: x1", arithmetic),
    op("LogicalAnd(x1, x2: bool) -> y: x1", |op, out| folding(op, out, values::minimum, |_| None)),
    op("LogicalOr(x1, x2: bool) -> y: x1", |op, out| folding(op, out, values::maximum, |_| None)),
    op("BitwiseAnd BitwiseOr BitwiseXor(x1, x2: IntegerDataType) -> y: x1", arithmetic),
    op("LeftShift RightShift(x, y: IntegerDataType) -> z: x", arithmetic),
    op(
        "Pow(x1: $T1, x2: $T2) -> y: $T3 where \
         T1: FLOAT|SignedDataType|f64|u8|c64|c128, T2: FLOAT|SignedDataType|f64|u8|c64|c128, \
         T3: promote(T1, T2)",
        promoting,
    ),
    op(
        "AxpyV2(x1: $T1, x2: $T2, alpha: $T3) -> y: $T4 where \
         T1: FLOAT|i32, T2: FLOAT|i32, T3: FLOAT|i32, T4: promote(T1, T2, T3)",
        promoting,
    ),
    op(
        "Equal(x1, x2: FLOAT|SignedDataType|f64|u8|c64|c128|bool|qint32|qint8|quint8|string) \
         -> y: bool",
        |op, out| comparing(op, out, values::equality),
    ),
    op("NotEqual(x1, x2: RealNumberType) -> y: bool", |op, out| {
        comparing(op, out, values::inequality)
    }),
    op("Greater(x1, x2: RealNumberType) -> y: bool", |op, out| comparing(op, out, values::excess)),
    op("Less(x1, x2: RealNumberType) -> y: bool", |op, out| {
        comparing(op, out, |[x, y]| values::excess([y, x]))
    }),
    op("GreaterEqual(x1, x2: RealNumberType) -> y: bool", |op, out| {
        comparing(op, out, |[x, y]| values::negation([values::excess([y, x])?]))
    }),
    op("LessEqual(x1, x2: RealNumberType) -> y: bool", |op, out| {
        comparing(op, out, |pair| values::negation([values::excess(pair)?]))
    }),
    op(
        "IsClose(x1, x2: BasicType|bool; \
         rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = false) -> y: bool",
        compare,
    ),
];

/// All inputs broadcast, and share the result's dtype.
pub fn arithmetic(op: &Op, out: &mut Outputs) -> Outcome {
    op.nth_input(0)?;
    let dtype = out.common_dtype(op.inputs());
    set_broadcast(out.push(dtype), op.inputs())?;
    Ok(())
}

/// Like [`arithmetic`], for two inputs whose values may be known.
#[inline]
fn folding(op: &Op, out: &mut Outputs, of_integers: Formula<2>, of_reals: Formula<2>) -> Outcome {
    let inputs = [op.nth_input(0)?, op.nth_input(1)?];
    let dtype = out.common_dtype(inputs);
    let y = set_broadcast(out.push(dtype), inputs)?;
    values::fold(y, inputs, of_integers);
    values::fold_reals(y, inputs, of_reals);
    Ok(())
}

fn add(op: &Op, out: &mut Outputs) -> Outcome {
    folding(op, out, values::sum, reals::sum)?;
    if out[0].dtype.is_integer() {
        let [x1, x2] = [op.nth_input(0)?, op.nth_input(1)?];
        values::shift_extremes(&mut out[0], [x1, x2], values::sum);
        values::shift_extremes(&mut out[0], [x2, x1], values::sum);
    }
    Ok(())
}

fn subtract(op: &Op, out: &mut Outputs) -> Outcome {
    folding(op, out, values::difference, reals::difference)?;
    if out[0].dtype.is_integer() {
        values::shift_extremes(
            &mut out[0],
            [op.nth_input(0)?, op.nth_input(1)?],
            values::difference,
        );
    }
    Ok(())
}

fn divide(op: &Op, out: &mut Outputs) -> Outcome {
    folding(op, out, values::quotient, reals::quotient)
}

fn modulo(op: &Op, out: &mut Outputs) -> Outcome {
    folding(op, out, values::remainder, |_| None)
}

fn multiply(op: &Op, out: &mut Outputs) -> Outcome {
    let inputs @ [x1, x2] = [op.nth_input(0)?, op.nth_input(1)?];
    let dtype = x1.dtype().promote(x2.dtype()).unwrap_or(DataType::UNDEFINED);
    let y = set_broadcast(out.push(dtype), inputs)?;
    values::fold(y, inputs, values::product);
    values::fold_reals(y, inputs, reals::product);
    Ok(())
}

fn real_divide(op: &Op, out: &mut Outputs) -> Outcome {
    let inputs = [op.nth_input(0)?, op.nth_input(1)?];
    let dtype = match out.common_dtype(inputs) {
        DataType::BOOL => DataType::FLOAT,
        dtype => dtype,
    };
    values::fold_reals(set_broadcast(out.push(dtype), inputs)?, inputs, reals::quotient);
    Ok(())
}

/// The prototype's symbols give the dtype.
fn promoting(op: &Op, out: &mut Outputs) -> Outcome {
    set_broadcast(out.push(DataType::UNDEFINED), op.inputs())?;
    Ok(())
}

fn compare(op: &Op, out: &mut Outputs) -> Outcome {
    let inputs = [op.nth_input(0)?, op.nth_input(1)?];
    out.common_dtype(inputs);
    set_broadcast(out.push(DataType::BOOL), inputs)?;
    Ok(())
}

fn comparing(op: &Op, out: &mut Outputs, formula: Formula<2>) -> Outcome {
    compare(op, out)?;
    values::fold(&mut out[0], [op.nth_input(0)?, op.nth_input(1)?], formula);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn shapes_broadcast() {
        let arithmetic = "Add AddV2 Atan2 Axpy BitwiseOr Div DivNoNan FloorDiv FloorMod LeftShift \
            LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan Pow RealDiv RightShift \
            SquaredDifference Sub TruncateDiv TruncateMod Xlogy";
        let comparisons = "Equal Greater GreaterEqual IsClose Less LessEqual NotEqual";
        for (op_types, dtype) in [(arithmetic, "int32"), (comparisons, "bool")] {
            for op_type in op_types.split(' ') {
                accepts(op_type, "int32[2, 1, 4]; int32[3, 1]", &format!("{dtype}[2, 3, 4]"));
                accepts(op_type, "int32[1..8, ?]; int32[4..16, 5]", &format!("{dtype}[4..16, 5]"));
                accepts(op_type, "int32[*]; int32[3]", &format!("{dtype}[*]"));
                refuses(op_type, "int32[2, 3]; int32[4]", "expected 3 or 1, found 4");
            }
        }
        accepts("AxpyV2", "float16[2, 1]; float16[3]; float32[1]", "float32[2, 3]");
        refuses("AxpyV2", "float16[2]; float16[3]; float32[1]", "expected 2 or 1, found 3");
    }

    #[test]
    fn dtypes_agree_or_promote() {
        warns("Sub", "float16[2]; int32[2]", "expected `x2` to be float16 like `x1`, found int32");
        warns("Less", "float16[2]; int32[2]", "found int32");
        accepts("Mul", "float16[2]; bfloat16[]", "float32[2]");
        warns("Mul", "uint16[2]; int32[2]", "uint16 and int32 have no common dtype");
        accepts("RealDiv", "bool[2]; bool[2]", "float32[2]");
    }
}
