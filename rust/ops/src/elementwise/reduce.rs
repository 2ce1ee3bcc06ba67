//! Reductions along axes.

use std::ops::{Add, Mul};

use opwright_ir::{DataType, Dim, Dims, Ints};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop};

use crate::checks::{axis_of, element_count};
use crate::operands::set_all;
use crate::values;
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("ReduceLogSum(x: NumberType, axes: i32|i64; keep_dims: bool = false) -> y: x", reduce),
    op("ReduceMax(x: NumberType, axes: i32|i64; keep_dims: bool = false) -> y: x", |op, out| {
        folding(op, out, Dim::max)
    }),
    op("ReduceMin(x: NumberType, axes: i32|i64; keep_dims: bool = false) -> y: x", |op, out| {
        folding(op, out, Dim::min)
    }),
    op("ReduceSum(x: NumberType, axes: i32|i64; keep_dims: bool = false) -> y: x", |op, out| {
        folding(op, out, Dim::add)
    }),
    op("ReduceLogSumExp(x: f16|f32, axes: i32|i64; keep_dims: bool = false) -> y: x", reduce),
    op(
        "ReduceMean(x: NumberType, axes: i32|i64; \
         keep_dims: bool = false, noop_with_empty_axes: bool = true) -> y: x",
        reduce,
    ),
    op("ReduceSumD(x: FLOAT; axes: list_int, keep_dims: bool = false) -> y: x", reduce),
    op(
        "ReduceMeanD(x: FLOAT; axes: list_int, keep_dims: bool = false, \
         noop_with_empty_axes: bool = false) -> y: x",
        reduce,
    ),
    op("ReduceProd(x: NumberType, axes: i32|i64; keep_dims: bool = false) -> y: x", |op, out| {
        folding(op, out, Dim::mul)
    }),
    op(
        "LpNormV2(x: FLOAT; p: float = 2.0, axes: list_int = [], keepdim: bool = false, \
         epsilon: float = 1e-12) -> y: x",
        |op, out| reduce_keeping(op, out, "keepdim"),
    ),
    op(
        "ArgMaxV2 ArgMin(x: NumberType, dimension: i32|i64; dtype: data_type = i64) \
         -> y: dimension",
        index_of_extreme,
    ),
    op(
        "ArgMaxD(x: f16|f32; dimension: int, dtype: data_type = i64) -> y: i32",
        int32_index_of_extreme,
    ),
    op(
        "ArgMaxWithValue(x: FLOAT|i32|i64; dimension: int, keep_dims: bool = false) \
         -> indice: i32|i64, values: x",
        extreme_with_index,
    ),
    rule(
        "EuclideanNorm EuclideanNormD ReduceAll ReduceAllD ReduceAny ReduceAnyD ReduceMaxD \
         ReduceMeanWithCount ReduceMinD ReduceNansum ReduceProdD",
        reduce,
    ),
    rule("LpNorm LpNormReduce LpNormReduceV2", |op, out| reduce_keeping(op, out, "keepdim")),
    rule("ReduceStd ReduceStdV2 ReduceStdV2Update ReduceStdWithMean ReduceVar", |op, out| {
        statistics(op, out, "dim", "keepdim")
    }),
    rule("SquareSumV1", |op, out| statistics(op, out, "axis", "keep_dims")),
    rule("ArgMinD", int32_index_of_extreme),
    rule("ArgMinWithValue", extreme_with_index),
];

fn reduce(op: &Op, out: &mut Outputs) -> Outcome {
    reduce_keeping(op, out, "keep_dims")
}

#[inline]
fn reduce_keeping(op: &Op, out: &mut Outputs, keep_attr: &str) -> Outcome {
    let x = op.nth_input(0)?;
    let y = out.push(x.dtype());
    y.set_dims(reduced(op, x, "axes", op.bool(keep_attr)?)?);
    Ok(())
}

/// Every output is a reduction of `x`.
fn statistics(op: &Op, out: &mut Outputs, axes_attr: &'static str, keep_attr: &str) -> Outcome {
    let x = op.input("x")?;
    for _ in &op.prototype.outputs {
        out.push(x.dtype());
    }
    let dims = reduced(op, x, axes_attr, op.bool(keep_attr)?)?;
    set_all(out, &dims);
    Ok(())
}

/// Graphs reduce shapes too, for example to count elements.
#[inline]
fn folding(op: &Op, out: &mut Outputs, combine: fn(Dim, Dim) -> Dim) -> Outcome {
    reduce(op, out)?;
    let y = &mut out[0];
    if let Some([] | [Dim::ONE]) = y.dims.as_deref()
        && let Some(values) = op.input("x")?.operand.ints()
    {
        let total = values.into_iter().reduce(combine);
        y.values =
            total.and_then(|total| values::storable(total, y.dtype)).map(|total| vec![total]);
    }
    Ok(())
}

fn index_of_extreme(op: &Op, out: &mut Outputs) -> Outcome {
    out.push(op.dtype("dtype")?).set_dims(without_dimension(op, false)?);
    Ok(())
}

/// The only output dtype is int32, whatever `dtype` says.
fn int32_index_of_extreme(op: &Op, out: &mut Outputs) -> Outcome {
    out.push(DataType::INT32).set_dims(without_dimension(op, false)?);
    Ok(())
}

fn extreme_with_index(op: &Op, out: &mut Outputs) -> Outcome {
    // Only later toolkits have this attr.
    out.push(op.dtype("indice_dtype").unwrap_or(DataType::INT32));
    out.push(op.input("x")?.dtype());
    let dims = without_dimension(op, op.bool("keep_dims")?)?;
    out[0].set_dims(dims.clone());
    out[1].set_dims(dims);
    Ok(())
}

fn without_dimension(op: &Op, keep: bool) -> Outcome<Dims> {
    let x = op.input("x")?;
    match op.int("dimension") {
        Ok(_) => reduced(op, x, "dimension", keep),
        Err(Stop::Unknown(_)) => reduced_anywhere(&x.dims()?, Dim::ONE, keep),
        Err(stop) => Err(stop),
    }
}

/// The shape of `x` once the axes in the input or attr `name` are dropped, or kept with size 1.
#[inline]
fn reduced(op: &Op, x: Input, name: &'static str, keep: bool) -> Outcome<Dims> {
    let (dims, axes_input) = (x.dims()?, op.optional(name));
    let mut axes = match (op.ints(name), axes_input) {
        (Err(_), Some(input)) if element_count(input).size() == Some(0) => Ints::new(),
        (Err(_), Some(input)) => return reduced_anywhere(&dims, element_count(input), keep),
        (axes, _) => axes?,
    };
    // Unless an attr decides, an empty input names no axis, and an empty attr names them all.
    if axes.is_empty() && !op.bool("noop_with_empty_axes").unwrap_or(axes_input.is_some()) {
        axes.extend(0..dims.len() as i64);
    }
    for axis in &mut axes {
        *axis = axis_of(x, &dims, *axis, name)? as i64;
    }
    let remains =
        |(axis, &dim)| if axes.contains(&axis) { keep.then_some(Dim::ONE) } else { Some(dim) };
    Ok((0..).zip(&dims).filter_map(remains).collect())
}

/// What is known of a reduction along `count` different axes that are not constant.
fn reduced_anywhere(dims: &[Dim], count: Dim, keep: bool) -> Outcome<Dims> {
    if keep || dims.is_empty() {
        return Ok(dims.iter().map(|dim| dim.join(Dim::ONE)).collect());
    }
    match count.size() {
        Some(count) if count <= dims.len() as i64 => {
            // Each dim of the result has moved forward by at most `count` places.
            let candidates = dims.windows(count as usize + 1);
            Ok(candidates.filter_map(|dims| dims.iter().copied().reduce(Dim::join)).collect())
        }
        _ => Err(Stop::Unknown("the number of axes to reduce is not known")),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn axes_are_dropped_or_kept() {
        let op_types =
            "ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum";
        for op_type in op_types.split(' ') {
            accepts(op_type, "float16[2, 1..3, 4]; int32[2] = [0, -1]", "float16[1..3]");
            accepts(op_type, "float16[2, ?]; int32[] = [1]; keep_dims = true", "float16[2, 1]");
            accepts(op_type, "float16[]; int32[1] = [0]; keep_dims = true", "float16[]");
            accepts(op_type, "float16[*]; int32[1] = [7]", "float16[*]");
            refuses(op_type, "float16[2, 3]; int32[1] = [-3]", "the axis -3 in `axes`");
        }
        for op_type in ["ReduceSumD", "ReduceMeanD", "LpNormV2"] {
            accepts(op_type, "float16[2, 3, 4]; axes = [1, -2]", "float16[2, 4]");
            refuses(op_type, "float16[]; axes = [1]", "out of range for rank 0");
        }
        accepts("LpNormV2", "float16[2, 3]; axes = [0]; keepdim = true", "float16[1, 3]");
        accepts("ReduceVar", "float16[2, 3]; dim = [0]", "float16[3]; float16[3]");
        accepts("ReduceAll", "bool[2, 3]; int32[1] = [1]", "bool[2]");
    }

    #[test]
    fn no_axes_mean_none_or_all() {
        accepts("ReduceSum", "float16[2, 3]; int32[0]", "float16[2, 3]");
        accepts("ReduceMean", "float16[2, 3]; int32[0] = []", "float16[2, 3]");
        accepts("ReduceMean", "float16[2, 3]; int32[0]; noop_with_empty_axes = false", "float16[]");
        accepts("ReduceSumD", "float16[2, 3]; axes = []; keep_dims = true", "float16[1, 1]");
        accepts("ReduceMeanD", "float16[2]; axes = []; noop_with_empty_axes = true", "float16[2]");
    }

    #[test]
    fn unknown_axes_still_give_a_rank() {
        accepts("ReduceSum", "float16[1, 3]; int32[?]; keep_dims = true", "float16[1, 1..3]");
        accepts("ReduceSum", "float16[2, 3, 5]; int32[1]", "float16[2..3, 3..5]");
        accepts("ReduceSum", "float16[2, 3]; int32[?]", "float16[*]");
        accepts("ArgMin", "float16[2, 3]; int32[]", "int64[2..3]");
    }

    #[test]
    fn the_product_of_a_shape_is_known() {
        accepts("ReduceProd", "int64[2] = [1..4, 3]; int32[] = [0]", "int64[] = [3..12]");
        accepts("ReduceProd", "int64[2] = [2, 3]; int32[0] = []", "int64[2]");
    }

    #[test]
    fn an_index_drops_one_dimension() {
        for op_type in ["ArgMaxV2", "ArgMin"] {
            accepts(op_type, "float16[2, 3]; int32[1] = [-1]; dtype = i32", "int32[2]");
            refuses(op_type, "float16[2, 3]; int32[2] = [0, 1]", "one value in `dimension`");
        }
        accepts("ArgMaxD", "float16[2, 3]; dimension = 0", "int32[3]");
        let call = "float16[2, 3]; dimension = 1; keep_dims = true";
        accepts("ArgMaxWithValue", call, "int32[2, 1]; float16[2, 1]");
        for op_type in ["ArgMaxD", "ArgMaxWithValue"] {
            refuses(op_type, "float16[2, 3]; dimension = 2", "the axis 2 in `dimension`");
        }
    }
}
