//! Ops that make a tensor from its description.

use opwright_ir::{DataType, Dim, Dims};
use opwright_registry::{Op, Outcome, Output, Outputs, objection, refuse};

use super::elements::{Elements, carry_extremes, small_count};
use crate::arguments::{as_size, integer, shape, with_new_axis};
use crate::axes::with_rank;
use crate::values::{partly_known, storable};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op(
        "Fill(dims: i32|i64, value: RealNumberType|QuantifiedType|c64|c128|bool|string) \
         -> y: value",
        fill,
    ),
    op(
        "Empty(shape: i32; dtype: int = 3, init: bool = false) \
         -> y: IntegerDataType|f16|f32|f64|bool",
        of_shape_and_dtype,
    ),
    op(
        "StatelessRandomUniformV2(shape: i32|i64, key, counter: u64, alg: i32; \
         dtype: data_type = f32) -> y: FLOAT|f64",
        of_shape_and_dtype,
    ),
    op(
        "RandomStandardNormal RandomUniform(shape: i32|i64; dtype: data_type, seed: int = 0, \
         seed2: int = 0) -> y: f16|f32|f64",
        of_shape_and_dtype,
    ),
    op(
        "Multinomial(logits: f16|f32|f64, num_samples: i32; dtype: data_type = i64, \
         seed: int = 0, seed2: int = 0) -> y: i32|i64",
        multinomial,
    ),
    op("Range(start, limit, delta: FLOAT|f64|i32|i64; is_closed: bool = false) -> y: delta", range),
    op(
        "OneHot(x: i32|i64|u8, depth: i32|i64, on_value, off_value: BasicType; axis: int = -1) \
         -> y: off_value",
        one_hot,
    ),
    rule("FillD", fill),
    rule("HcomReceive TemporaryVariable", of_shape_and_dtype),
    rule("OneHotD", one_hot),
];

fn fill(op: &Op, out: &mut Outputs) -> Outcome {
    let value = op.input("value")?;
    let y = out.push(value.dtype()).set_dims(shape(op, "dims")?);
    if let Some(elements) = Elements::of(value).filter(|elements| elements.values.len() == 1) {
        elements.view_into(y, 0, &[]);
        carry_extremes(y, value);
    }
    Ok(())
}

pub fn of_shape_and_dtype(op: &Op, out: &mut Outputs) -> Outcome {
    out.push(op.dtype("dtype")?).set_dims(shape(op, "shape")?);
    Ok(())
}

fn multinomial(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push(op.dtype("dtype")?);
    let [batch, _] = with_rank(op.input("logits")?)?;
    y.set_dims(Dims::from_slice(&[batch, as_size(integer(op, "num_samples")?, "num_samples")?]));
    Ok(())
}

fn range(op: &Op, out: &mut Outputs) -> Outcome {
    let inputs = [op.input("start")?, op.input("limit")?, op.input("delta")?];
    // Toolkits accept mixed dtypes, but differ in what they make of them.
    let uniform = inputs.iter().all(|input| input.dtype() == inputs[0].dtype());
    let dtype = if uniform { inputs[0].dtype() } else { DataType::UNDEFINED };
    let [start, limit, delta] = inputs.map(|input| Some(*input.floats().ok()?.first()?));
    if delta == Some(0.0) {
        refuse!(["delta"], "expected a step in `delta`, found 0");
    }
    let known = start.zip(limit).zip(delta);
    let steps = known.map(|((start, limit), delta)| (limit - start) / delta);
    if let (Some(((start, limit), delta)), Some(..0.0)) = (known, steps) {
        // ONNX makes this an empty range, but some toolkits fail on it.
        out.warn_and_distrust(objection!(
            ["delta"],
            "steps of {delta} never lead from {start} to {limit}"
        ));
    }
    let y = out.push(dtype).set_dims(Dims::from_elem(Dim::ANY, 1));
    let closed = op.bool("is_closed")?;
    if inputs.iter().all(|input| input.dtype().is_integer()) {
        let (start, limit) = (integer(op, "start")?, integer(op, "limit")?);
        integer_range(y, start, limit, integer(op, "delta")?, closed);
    } else if let Some(steps) = steps.filter(|steps| steps.is_finite()) {
        let length = if closed { steps.floor() + 1.0 } else { steps.ceil() };
        y.set_dims(Dims::from_elem(Dim::fixed(length.max(0.0) as i64), 1));
    } else if let [Some(start), Some(limit), Some(delta)] =
        inputs.map(|input| input.operand.reals()?.first().copied())
    {
        y.set_dims(Dims::from_elem(length(start, limit, delta, closed), 1));
    }
    Ok(())
}

fn length(start: Dim, limit: Dim, delta: Dim, closed: bool) -> Dim {
    let (distance, step) = match delta.low() {
        1.. => (limit - start, delta),
        _ => (start - limit, Dim::ZERO - delta),
    };
    (distance + Dim::fixed(closed.into())).ceil_div(step).max(Dim::ZERO)
}

fn integer_range(y: &mut Output, start: Dim, limit: Dim, delta: Dim, closed: bool) {
    let length = length(start, limit, delta, closed);
    y.set_dims(Dims::from_elem(length, 1));
    let value = |index: Dim| storable(start + delta * index, y.dtype);
    if let Some(count) = small_count(y) {
        y.values = partly_known((0..count as i64).map(|index| value(index.into())));
    } else if let (1.., Some(first), Some(last)) =
        (length.low(), value(Dim::ZERO), value(length - Dim::ONE))
        && last.is_exact()
    {
        y.extremes = Some(Box::new([first.min(last), first.max(last)]));
    }
}

fn one_hot(op: &Op, out: &mut Outputs) -> Outcome {
    let dtype = out.common_dtype([op.input("on_value")?, op.input("off_value")?]);
    if let Ok(axis @ ..-1) = op.int("axis") {
        out.warn_and_distrust(objection!(["axis"], "expected -1 or more in `axis`, found {axis}"));
    }
    let y = out.push(dtype);
    let depth = as_size(integer(op, "depth")?, "depth")?;
    y.set_dims(with_new_axis(op, "axis", &op.input("x")?.dims()?, depth)?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn a_shape_input_is_the_shape() {
        accepts("Fill", "int32[2] = [1..8, _]; float16[]", "float16[1..8, ?]");
        accepts("Fill", "int32[1] = [3]; int64[1] = [1]", "int64[3] = [1, 1, 1]");
        accepts("Empty", "int32[2]; dtype = 1", "float16[?, ?]");
        accepts("StatelessRandomUniformV2", "int32[1] = [4]", "float32[4]");
        for op_type in ["Fill", "Empty", "StatelessRandomUniformV2"] {
            refuses(op_type, "int32[1] = [-4]; int8[]", "a size of 0 or more");
        }
    }

    #[test]
    fn a_range_counts_its_steps() {
        let call = |dtype, [start, limit, delta]: [&str; 3]| {
            format!("{dtype}[] = [{start}]; {dtype}[] = [{limit}]; {dtype}[] = [{delta}]")
        };
        accepts("Range", &call("int32", ["5", "0", "-2"]), "int32[3] = [5, 3, 1]");
        accepts("Range", &call("int32", ["5", "5", "2"]), "int32[0] = []");
        warns("Range", &call("int32", ["5", "0", "2"]), "steps of 2 never lead from 5 to 0");
        accepts("Range", &call("int64", ["0", "1..128", "1"]), "int64[1..128]");
        accepts("Range", &call("int64", ["_", "9", "1"]), "int64[?]");
        accepts("Range", &call("float32", ["0", "1", "0.25"]), "float32[4]");
        accepts(
            "Range",
            &(call("float32", ["0", "1", "0.25"]) + "; is_closed = true"),
            "float32[5]",
        );
        accepts(
            "Range",
            &(call("int32", ["0", "2", "2"]) + "; is_closed = true"),
            "int32[2] = [0, 2]",
        );
        accepts("Range", "float32[]; int32[]; int32[]", "undefined[?]");
        refuses("Range", &call("int32", ["0", "4", "0"]), "a step in `delta`, found 0");
    }

    #[test]
    fn random_ops_give_what_is_asked() {
        accepts("RandomUniform", "int64[2] = [?, 3]; dtype = f16", "float16[?, 3]");
        accepts("Multinomial", "float32[2, 9]; int32[] = [5]", "int64[2, 5]");
        refuses("Multinomial", "float32[9]; int32[] = [5]", "rank 2");
    }

    #[test]
    fn one_hot_adds_the_depth() {
        accepts("OneHot", "int32[2, ?]; int32[] = [5]; int8[]; int8[]", "int8[2, ?, 5]");
        accepts("OneHot", "int32[2]; int32[]; int8[]; int8[]; axis = 0", "int8[?, 2]");
        warns("OneHot", "int32[2]; int32[]; int8[]; int8[]; axis = -2", "-1 or more in `axis`");
        refuses("OneHot", "int32[2]; int32[] = [-5]; int8[]; int8[]", "in `depth`, found -5");
    }
}
