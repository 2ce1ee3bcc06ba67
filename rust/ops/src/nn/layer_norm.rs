//! Normalisation over the last dims.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use crate::checks::{axis_of, element_count, same_shape};
use crate::operands::{given, set_all, stretches_to};
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "LayerNorm(x, gamma, beta: FLOAT; begin_norm_axis: int = 0, begin_params_axis: int = 0, \
         epsilon: float = 1e-07) -> y, mean, variance: x",
        from_axis,
    ),
    op(
        "LayerNormV3(x, gamma, beta: FLOAT; begin_norm_axis: int = 0, begin_params_axis: int = 0, \
         epsilon: float = 1e-05) -> y, mean, rstd: x",
        from_axis,
    ),
    op(
        "LayerNormV4(x: $T1, normalized_shape: $T2, gamma?: $T3, beta?: $T4; \
         epsilon: float = 1e-05) -> y: $T5, mean, rstd: $T6 where T1: FLOAT, T2: i32, T3: FLOAT, \
         T4: FLOAT, T5: FLOAT, T6: FLOAT",
        over_shape,
    ),
    op(
        "AddLayerNorm(x1, x2, gamma, beta, bias?: FLOAT; epsilon: float = 1e-05, \
         additional_output: bool = false) -> y: x1, mean, rstd: f32, x: x1",
        |op, out| of_sum(op, out, 2),
    ),
    op("RmsNorm(x, gamma: FLOAT; epsilon: float = 1e-06) -> y: x, rstd: f32", root_mean_square),
    op(
        "AddRmsNorm(x1, x2, gamma: FLOAT; epsilon: float = 1e-06) -> y: x1, rstd: f32, x: x1",
        |op, out| of_sum(op, out, 1),
    ),
];

fn from_axis(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    // With float32 parameters, some kernels widen the statistics and some do not.
    let dtype =
        if op.input("gamma")?.dtype() == x.dtype() { x.dtype() } else { DataType::UNDEFINED };
    out.push(dtype);
    out.push(dtype);
    let dims = x.dims()?;
    let first = axis_of(x, &dims, op.int("begin_norm_axis")?, "begin_norm_axis")?;
    axis_of(x, &dims, op.int("begin_params_axis")?, "begin_params_axis")?;
    set_all(&mut out[1..], &statistics(op, &dims, first)?);
    Ok(())
}

fn over_shape(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, shape) = (op.input("x")?, op.input("normalized_shape")?);
    out.push_like(x);
    out.push(DataType::FLOAT);
    out.push(DataType::FLOAT);
    let dims = x.dims()?;
    let Ok(sizes) = shape.held_sizes() else {
        set_all(&mut out[1..], &dims.iter().map(|dim| dim.join(Dim::ONE)).collect());
        return Ok(());
    };
    let first = first_of_last(x, &dims, shape, sizes.len())?;
    if dims[first..].iter().zip(&sizes).any(|(dim, &size)| dim.unify(size).is_none()) {
        let (expected, found) = (List(&dims[first..]), List(&sizes));
        refuse!(
            ["normalized_shape", x],
            "expected {expected} in {shape}, as {x} ends, found {found}"
        );
    }
    set_all(&mut out[1..], &statistics(op, &dims, first)?);
    Ok(())
}

fn root_mean_square(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    let rstd = out.push(DataType::FLOAT);
    rstd.set_dims(statistics_over_gamma(op, x, &x.dims()?)?);
    Ok(())
}

/// Normalises `x1 + x2`, and gives that sum after the statistics.
fn of_sum(op: &Op, out: &mut Outputs, statistics_count: usize) -> Outcome {
    let (x1, x2) = (op.input("x1")?, op.input("x2")?);
    let dtype = match (x1.dtype(), x2.dtype()) {
        (left, right) if left == right => left,
        (DataType::UNDEFINED, _) | (_, DataType::UNDEFINED) => DataType::UNDEFINED,
        // Only the layer norm has kernels for mixed inputs.
        _ if op.optional("beta").is_some() => DataType::FLOAT,
        _ => out.common_dtype([x1, x2]),
    };
    out.push(dtype);
    for _ in 0..statistics_count {
        out.push(DataType::FLOAT);
    }
    out.push(dtype);
    let dims = same_shape(x1, x2)?;
    out[0].set_dims(dims.clone());
    out[statistics_count + 1].set_dims(dims.clone());
    set_all(&mut out[1..=statistics_count], &statistics_over_gamma(op, x1, &dims)?);
    Ok(())
}

fn statistics_over_gamma(op: &Op, x: Input, dims: &[Dim]) -> Outcome<Dims> {
    let gamma = op.input("gamma")?;
    statistics(op, dims, first_of_last(x, dims, gamma, gamma.dims()?.len())?)
}

/// The first of the last `count` axes of `x`, which `source` asks for.
fn first_of_last(x: Input, dims: &[Dim], source: Input, count: usize) -> Outcome<usize> {
    match dims.len().checked_sub(count) {
        Some(first) => Ok(first),
        None => refuse!([source, x], "{source} covers {count} dims, but {x} is {}", List(dims)),
    }
}

/// The shape of a statistic over the axes from `first` on. Checks the parameters on the way.
fn statistics(op: &Op, dims: &[Dim], first: usize) -> Outcome<Dims> {
    let normalized: Dim = dims[first..].iter().copied().product();
    for parameter in ["gamma", "beta"].into_iter().filter_map(|port| given(op, port)) {
        // Kernels read the parameters flat.
        let is_vector =
            parameter.dims().is_ok_and(|dims| dims.len() == 1) && first + 1 == dims.len();
        if is_vector || element_count(parameter).meet(normalized).is_none() {
            stretches_to(parameter, dims)?;
        }
    }
    Ok((0..).zip(dims).map(|(axis, &dim)| if axis < first { dim } else { Dim::ONE }).collect())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    const X: &str = "float16[1..4, 2, 8]";

    #[test]
    fn statistics_keep_the_dims_before_an_axis() {
        for op_type in ["LayerNorm", "LayerNormV3"] {
            let call = |axis| format!("{X}; float16[8]; float16[8]; begin_norm_axis = {axis}");
            accepts(op_type, &call(-1), &format!("{X}; float16[1..4, 2, 1]; float16[1..4, 2, 1]"));
            refuses(op_type, &call(3), "the axis 3 in `begin_norm_axis`");
            refuses(
                op_type,
                "float16[2, 8]; float16[8]; float16[7]",
                "`beta` to broadcast to [2, 8]",
            );
        }
    }

    #[test]
    fn a_shape_names_the_last_dims() {
        let with = |statistic| format!("{X}; float32{statistic}; float32{statistic}");
        accepts("LayerNormV4", &format!("{X}; int32[2]"), &with("[1..4, 1, 1]"));
        accepts("LayerNormV4", &format!("{X}; int32[?]"), &with("[1..4, 1..2, 1..8]"));
        refuses("LayerNormV4", &format!("{X}; int32[1] = [7]"), "[8] in `normalized_shape`");
        refuses("LayerNormV4", &format!("{X}; int32[4]"), "covers 4 dims");
    }

    #[test]
    fn gamma_names_the_last_dims() {
        let rstd = "float32[1..4, 2, 1]";
        accepts("RmsNorm", &format!("{X}; float16[8]"), &format!("{X}; {rstd}"));
        accepts("RmsNorm", "float16[*]; float16[8]", "float16[*]; float32[*]");
        refuses("RmsNorm", "float16[8]; float16[2, 8]", "`gamma` covers 2 dims, but `x` is [8]");
        refuses("RmsNorm", &format!("{X}; float16[7]"), "found [7]");
        accepts("AddRmsNorm", &format!("{X}; {X}; float16[8]"), &format!("{X}; {rstd}; {X}"));
        warns("AddRmsNorm", "float16[8]; float32[8]; float16[8]", "`x2` to be float16");
        let call = "float16[?, 8]; float32[2, 8]; float32[8]; float32[8]";
        accepts("AddLayerNorm", call, "float32[2, 8]; float32[2, 1]; float32[2, 1]; float32[2, 8]");
        for op_type in ["AddRmsNorm", "AddLayerNorm"] {
            refuses(op_type, "float16[2, 8]; float16[3, 8]; float16[8]", "`x2` to be [2, 8]");
        }
    }
}
