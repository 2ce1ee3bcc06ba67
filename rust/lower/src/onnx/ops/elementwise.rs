//! Arithmetic, comparisons and casts.

use opwright_ir::DataType;

use super::Call;
use crate::compose::{filled, scalar, select, shape_of, widened};
use crate::onnx::tensors::dtype_of;
use crate::{Lowered, SMALL_CONSTANT, Value, op, unsupported};

lowerings! {
    "Abs Acos Acosh Add Asin Asinh Atan Atanh BitwiseAnd BitwiseOr BitwiseXor Ceil Cos Cosh Equal \
     Erf Exp Expm1 Floor Greater Less Log Log1p Mul Neg Reciprocal Round Sign Sin Sinh Sqrt Sub \
     Tan" => |call| direct(call, call.op_type()),
    "And" => |call| direct(call, "LogicalAnd"),
    "Or" => |call| direct(call, "LogicalOr"),
    "Not" => |call| direct(call, "LogicalNot"),
    "BitwiseNot" => |call| direct(call, "Invert"),
    "GreaterOrEqual" => |call| direct(call, "GreaterEqual"),
    "LessOrEqual" => |call| direct(call, "LessEqual"),
    "IsNaN" => |call| direct(call, "IsNan"),
    "Where" => |call| direct(call, "SelectV2"),
    "Max" => |call| chained(call, "Maximum"),
    "Min" => |call| chained(call, "Minimum"),
    "Sum" => |call| chained(call, "Add"),
    "Mean" => mean,
    "Xor" => exclusive_or,
    "Div" => divide,
    "Mod" => modulo,
    "Pow" => power,
    "BitShift" => shift,
    "IsInf" => is_infinite,
    "Clip" => clip,
    "Cast" => |call| Ok(call.tensor(1)?.cast(dtype_of(call.int("to")?)?)),
    "CastLike" => |call| Ok(call.tensor(1)?.cast(call.tensor(2)?.dtype()?)),
    "BitCast" => reinterpret,
}

/// The GE op that takes the node's inputs as they are, and no attr.
#[inline]
pub(super) fn direct<'b>(call: &Call<'_, 'b>, op_type: &str) -> Lowered<Value<'b>> {
    Ok(call.inputs.iter().fold(call.b.op(op_type), |op, &input| op.input(input)).output())
}

/// Whether an element may be less than `bound`, as far as is known before the model runs.
pub(super) fn may_be_below(values: Value, bound: i64) -> bool {
    values.known().is_none_or(|known| known.iter().any(|value| value.low() < bound))
}

fn chained<'b>(call: &Call<'_, 'b>, op_type: &str) -> Lowered<Value<'b>> {
    let inputs = call.tensors()?;
    Ok(inputs[1..].iter().fold(inputs[0], |so_far, &next| op!(call.b, op_type, so_far, next)))
}

fn mean<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let inputs = call.tensors()?;
    let sum = inputs[1..].iter().fold(widened(inputs[0]), |sum, &next| sum + widened(next));
    Ok((sum / inputs.len()).cast(inputs[0].dtype()?))
}

fn exclusive_or<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let (x, y) = (call.tensor(1)?, call.tensor(2)?);
    Ok((x | y) & !(x & y))
}

/// Integers round toward zero. GE does not fold TruncateDiv, and so would lose every shape after
/// one, so what could be a size is divided by FloorDiv.
fn divide<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let (x, y) = (call.tensor(1)?, call.tensor(2)?);
    let dtype = if x.data_type() == DataType::UNDEFINED { y } else { x }.dtype()?;
    if dtype.is_float() {
        return Ok(x / y);
    }
    let could_be_size = |value: Value| {
        let desc = value.desc();
        desc.shape.len() <= 1 && desc.element_count().is_some_and(|it| it <= SMALL_CONSTANT)
    };
    let is_index = matches!(dtype, DataType::INT32 | DataType::INT64);
    if !(is_index && could_be_size(x) && could_be_size(y)) || x.is_constant() && y.is_constant() {
        return Ok(op!(call.b, "TruncateDiv", x, y));
    }
    let negated = |value: Value<'b>| value.like(0) - value;
    let (x, y) = match may_be_below(y, 0) {
        false => (x, y),
        // Both change sign with the divisor.
        true => {
            let sign = y.ge(0).cast(dtype) * 2 - 1;
            (x * sign, y * sign)
        }
    };
    Ok(match may_be_below(x, 0) {
        false => x.floor_div(y),
        true => x.maximum(0).floor_div(y) - negated(x).maximum(0).floor_div(y),
    })
}

fn modulo<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let (x, y) = (call.tensor(1)?, call.tensor(2)?);
    // The two agree on sizes, and GE folds only FloorMod.
    let truncates =
        call.int_choice("fmod", &[0, 1])? == 1 && (may_be_below(x, 0) || may_be_below(y, 0));
    Ok(if truncates { op!(call.b, "TruncateMod", x, y) } else { x % y })
}

fn power<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let (base, exponent) = (call.tensor(1)?, call.tensor(2)?);
    if base.data_type() == exponent.data_type() {
        return Ok(base.pow(exponent));
    }
    let working = match base.dtype()? {
        DataType::FLOAT16 | DataType::BF16 => DataType::FLOAT,
        dtype if !dtype.is_float() && exponent.is_float()? => DataType::DOUBLE,
        dtype => dtype,
    };
    Ok(base.cast(working).pow(exponent.cast(working)).cast(base.dtype()?))
}

fn shift<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let (x, amount) = (call.tensor(1)?, call.tensor(2)?);
    let leftwards = call.choice("direction", &["LEFT", "RIGHT"])? == "LEFT";
    let op_type = if leftwards { "LeftShift" } else { "RightShift" };
    let bits = i64::from(x.dtype()?.bits().unwrap_or(0));
    if amount.ints().is_some_and(|known| known.iter().all(|it| (0..bits).contains(it))) {
        return Ok(op!(call.b, op_type, x, amount));
    }
    // GE leaves other amounts undefined, while ONNX shifts every bit out.
    let in_range = amount.ge(0) & amount.lt(bits);
    let shifted = op!(call.b, op_type, x, select(in_range, amount, amount.like(bits - 1)));
    let keeps_sign = x.dtype()?.is_signed_integer() && !leftwards;
    Ok(if keeps_sign { shifted } else { select(in_range, shifted, x.like(0)) })
}

fn is_infinite<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    match (call.flag("detect_positive"), call.flag("detect_negative")) {
        (true, true) => direct(call, "IsInf"),
        (true, false) => direct(call, "IsPosInf"),
        (false, true) => direct(call, "IsNegInf"),
        (false, false) => Ok(filled(shape_of(call.tensor(1)?), call.b.value(false))),
    }
}

fn clip<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let x = call.tensor(1)?;
    let bound = |name, index| match call.operand(name, index) {
        Some(bound) => x.dtype().map(|dtype| Some(scalar(bound).cast(dtype))),
        None => Ok(None),
    };
    let (low, high) = (bound("min", 2)?, bound("max", 3)?);
    let known = |bound: Option<Value>| Some(bound?.numbers()?.first()?.to_float());
    // Where the bounds cross, ONNX lets the upper one win, and GE does not say.
    if known(low).zip(known(high)).is_some_and(|(least, most)| least <= most) {
        return Ok(op!(call.b, "ClipByValue", x, low, high));
    }
    let x = low.map_or(x, |low| x.maximum(low));
    Ok(high.map_or(x, |high| x.minimum(high)))
}

fn reinterpret<'b>(call: &Call<'_, 'b>) -> Lowered<Value<'b>> {
    let (x, dtype) = (call.tensor(1)?, dtype_of(call.int("to")?)?);
    if dtype.bits() != x.dtype()?.bits() {
        unsupported!("{} and {dtype} differ in width", x.data_type());
    }
    Ok(call.b.op("Bitcast").input(x).attr("type", dtype).output())
}
