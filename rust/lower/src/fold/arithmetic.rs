//! Ops that compute on elements. Floats are worked in 64 bits and rounded once, as kernels round.

use std::cmp::Ordering;

use bytes::Bytes;
use opwright_ir::TensorDesc;
use smallvec::SmallVec;

use crate::Number::{self, Float, Int};
use crate::size::floor_div;
use crate::tape::{Step, Tape};
use crate::tensor_of;

type Numbers = SmallVec<[Number; 6]>;

pub(super) fn evaluate(tape: &Tape, step: &Step, result: &TensorDesc) -> Option<Bytes> {
    let op_type = tape.op_type(step);
    let mut operands = tape.operands(step).iter().flatten().map(|&id| &tape[id]);
    // With no element to compute, nothing would tell whether the op is one of these.
    let count = result.element_count().filter(|&count| count > 0)? as usize;
    let numbers: Numbers = if let Some(combine) = reduction(op_type).filter(|_| count == 1) {
        let mut elements = operands.next()?.numbers()?.into_iter();
        let first = elements.next()?;
        smallvec::smallvec![elements.try_fold(first, |a, b| binary(combine, a, b))?]
    } else if op_type == "Range" {
        let bounds: Numbers = operands.map(|it| it.numbers()?.pop()).collect::<Option<_>>()?;
        let &[start, _, delta] = &bounds[..] else { return None };
        let element = |at: usize| binary("Add", start, binary("Mul", delta, at.into())?);
        (0..count).map(element).collect::<Option<_>>()?
    } else {
        let spread =
            operands.map(|it| broadcast(it.numbers()?, &it.fact.desc.shape, &result.shape));
        let columns: SmallVec<[Numbers; 3]> = spread.collect::<Option<_>>()?;
        let element = |at: usize| match &columns[..] {
            [x] => unary(op_type, x[at], result),
            [x, y] => binary(op_type, x[at], y[at]),
            [condition, x, y] if op_type == "SelectV2" => {
                Some(if condition[at].is_true() { x[at] } else { y[at] })
            }
            _ => None,
        };
        (0..count).map(element).collect::<Option<_>>()?
    };
    Some(tensor_of(result.dtype, &result.shape, numbers)?.data)
}

/// The op that joins two elements in a reduction.
fn reduction(op_type: &str) -> Option<&'static str> {
    Some(match op_type {
        "ReduceSum" => "Add",
        "ReduceProd" => "Mul",
        "ReduceMax" => "Maximum",
        "ReduceMin" => "Minimum",
        "ReduceAll" => "LogicalAnd",
        "ReduceAny" => "LogicalOr",
        _ => return None,
    })
}

/// The elements of a tensor of `shape`, repeated to fill `target`.
fn broadcast(numbers: Numbers, shape: &[i64], target: &[i64]) -> Option<Numbers> {
    let sizes = || shape.iter().rev().zip(target.iter().rev());
    if shape.len() > target.len() || sizes().any(|(&own, &full)| own != full && own != 1) {
        return None;
    }
    let count = target.iter().product::<i64>();
    match numbers[..] {
        _ if numbers.len() as i64 == count => return Some(numbers),
        [only] => return Some(smallvec::smallvec![only; count as usize]),
        _ => {}
    }
    let element = |mut rest: i64| {
        let (mut position, mut stride) = (0, 1);
        for (&own, &full) in sizes() {
            position += rest % full % own * stride;
            (rest, stride) = (rest / full, stride * own);
        }
        numbers.get(position as usize).copied()
    };
    (0..count).map(element).collect()
}

fn unary(op_type: &str, x: Number, result: &TensorDesc) -> Option<Number> {
    Some(match (op_type, x) {
        // What a float outside an integer type becomes differs from machine to machine.
        ("Cast", Float(x)) if result.dtype.is_integer() => {
            let limit = 2f64.powi(result.dtype.bits()? as i32);
            let (low, high) = match result.dtype.is_signed_integer() {
                true => (-limit / 2.0, limit / 2.0),
                false => (0.0, limit),
            };
            return (low..high).contains(&x.trunc()).then_some(Float(x));
        }
        ("Cast" | "Identity", x) | ("Floor" | "Ceil" | "Round", x @ Int(_)) => x,
        ("LogicalNot", x) => (!x.is_true()).into(),
        ("ZerosLike", _) => Int(0),
        ("OnesLike", _) => Int(1),
        ("Neg", Int(x)) => Int(-x),
        ("Abs", Int(x)) => Int(x.abs()),
        ("Sign", Int(x)) => Int(x.signum()),
        ("Relu", Int(x)) => Int(x.max(0)),
        (_, Int(_)) => return None,
        (_, Float(x)) => Float(match op_type {
            "Neg" => -x,
            "Abs" => x.abs(),
            "Floor" => x.floor(),
            "Ceil" => x.ceil(),
            "Round" => x.round_ties_even(),
            "Sqrt" => x.sqrt(),
            "Rsqrt" => x.sqrt().recip(),
            "Reciprocal" => x.recip(),
            "Square" => x * x,
            _ => return None,
        }),
    })
}

fn binary(op_type: &str, x: Number, y: Number) -> Option<Number> {
    let order = match (x, y) {
        (Int(x), Int(y)) => Some(x.cmp(&y)),
        _ => x.to_float().partial_cmp(&y.to_float()),
    };
    let holds = |test: fn(Ordering) -> bool| order.is_some_and(test).into();
    Some(match (op_type, x, y) {
        ("Equal", ..) => holds(Ordering::is_eq),
        ("NotEqual", ..) => (order != Some(Ordering::Equal)).into(),
        ("Less", ..) => holds(Ordering::is_lt),
        ("LessEqual", ..) => holds(Ordering::is_le),
        ("Greater", ..) => holds(Ordering::is_gt),
        ("GreaterEqual", ..) => holds(Ordering::is_ge),
        ("LogicalAnd", ..) => (x.is_true() && y.is_true()).into(),
        ("LogicalOr", ..) => (x.is_true() || y.is_true()).into(),
        ("Maximum", ..) => {
            if order?.is_ge() {
                x
            } else {
                y
            }
        }
        ("Minimum", ..) => {
            if order?.is_le() {
                x
            } else {
                y
            }
        }
        (_, Int(x), Int(y)) => Int(integer_result(op_type, x, y)?),
        _ => Float(float_result(op_type, x.to_float(), y.to_float())?),
    })
}

fn integer_result(op_type: &str, x: i128, y: i128) -> Option<i128> {
    match op_type {
        "Add" | "AddV2" => x.checked_add(y),
        "Sub" => x.checked_sub(y),
        "Mul" => x.checked_mul(y),
        "FloorDiv" => floor_div(x, y),
        "FloorMod" => Some(x - floor_div(x, y)? * y),
        "TruncateDiv" => x.checked_div(y),
        "TruncateMod" => x.checked_rem(y),
        "Pow" => x.checked_pow(y.try_into().ok()?),
        _ => None,
    }
}

fn float_result(op_type: &str, x: f64, y: f64) -> Option<f64> {
    Some(match op_type {
        "Add" | "AddV2" => x + y,
        "Sub" => x - y,
        "Mul" => x * y,
        "RealDiv" | "Div" => x / y,
        "Pow" => x.powf(y),
        "TruncateMod" => x % y,
        _ => return None,
    })
}
