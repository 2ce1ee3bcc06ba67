//! Normalisation and bias, with parameters that run along the channels.

use opwright_ir::{DataType, Dim, Dims, Format};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use super::image::{own_channel_axis, per_sample_and_channel};
use crate::axes::with_rank;
use crate::checks::{
    element_count, per_channel, positive, same_shape, warn_unless, with_rank_from,
};
use crate::operands::{divided, set_all, stretches_to};
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "BatchNorm(x: f16|f32, scale, offset, mean?, variance?: f32; epsilon: float = 0.0001, \
         data_format: string = 'NHWC', is_training: bool = true, \
         exponential_avg_factor: float = 1.0) -> y: x, batch_mean, batch_variance, \
         reserve_space_1, reserve_space_2, reserve_space_3: f32",
        batch_norm,
    ),
    op(
        "BatchNormV3(x: $T1, weight, bias: $T2, running_mean, running_var: $T3; \
         epsilon: float = 1e-05, momentum: float = 0.1, is_training: bool = true) -> y: $T1, \
         running_mean, running_var, save_mean, save_rstd: $T3 where T1: FLOAT, T2: FLOAT, T3: f32",
        |op, out| with_statistics(op, out, "weight"),
    ),
    op(
        "BNInfer(x: FLOAT, scale, offset, mean, variance: f32; epsilon: float) -> y: x",
        |op, out| like_x(op, out, None),
    ),
    op(
        "BNTrainingReduceGrad(grads, x: FLOAT, diff_scale, diff_offset, scale, batch_mean, \
         batch_variance: f32; epsilon: float = 0.0001) -> y: x",
        batch_norm_gradient,
    ),
    op(
        "GroupNorm(x, gamma, beta: f16|f32; num_groups: int, data_format: string = 'NHWC', \
         eps: float = 0.0001, is_training: bool = true) -> y, mean, variance: x",
        group_norm,
    ),
    op(
        "GroupNormSilu(x, gamma?, beta?: FLOAT; num_groups: int, eps: float = 1e-05, \
         activate_silu: bool = true) -> y, mean, rstd: x",
        group_norm,
    ),
    op(
        "InstanceNorm(x, gamma, beta: f16|f32; data_format: string = 'NDHWC', \
         epsilon: float = 1e-06) -> y, mean, variance: x",
        instance_norm,
    ),
    op(
        "LRN(x: f16|f32; depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, \
         beta: float = 0.5, norm_region: string = 'ACROSS_CHANNELS') -> y: x",
        local_response,
    ),
    op("BiasAdd(x, bias: NumberType; data_format: string = 'NHWC') -> y: x", bias_add),
    op("BiasAddGrad(x: NumberType; data_format: string = 'NHWC') -> y: x", bias_gradient),
];

/// The channel axis by the format of `x`, or else by the name of a format.
fn channel_axis(x: Input, rank: usize, data_format: Option<&str>) -> Option<usize> {
    own_channel_axis(x, rank).or(match data_format {
        Some(name) if name.starts_with("NC") && rank > 1 => Some(1),
        Some("NHWC" | "NDHWC") => rank.checked_sub(1),
        _ => None,
    })
}

/// Pushes a result like `x`, and checks that every later input has an element per channel.
fn like_x(op: &Op, out: &mut Outputs, data_format: Option<&str>) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    let Ok(dims) = x.dims() else { return Ok(()) };
    let last = dims.last().copied().unwrap_or(Dim::ONE);
    // Where nothing names the channel axis, GE may yet give `x` either kind of format.
    let [likely, possible] = match channel_axis(x, dims.len(), data_format) {
        // By the headers, NCHW puts the channels second at any rank.
        Some(axis) if x.format() == Format::NCHW && dims.len() > 1 => [dims[axis], dims[1]],
        Some(axis) => [dims[axis]; 2],
        None => [dims.get(1).copied().unwrap_or(last), last],
    };
    for parameter in op.inputs().filter(|input| input.slot > x.slot) {
        let count = element_count(parameter);
        if count.size() != Some(0) && (likely == possible || count.meet(possible).is_none()) {
            per_channel(parameter, x, likely)?;
        }
    }
    Ok(())
}

/// Four statistics follow the result, each shaped like the input `scale`.
fn with_statistics(op: &Op, out: &mut Outputs, scale: &str) -> Outcome {
    // GE lets either layout pass, so the mere default of `data_format` is no ground for a refusal.
    like_x(op, out, op.view.attr("data_format").and_then(|_| op.string("data_format").ok()))?;
    let scale = op.input(scale)?;
    for _ in 0..4 {
        out.push_like(scale).dtype = DataType::FLOAT;
    }
    Ok(())
}

fn batch_norm(op: &Op, out: &mut Outputs) -> Outcome {
    with_statistics(op, out, "scale")?;
    out.push(DataType::FLOAT).set_dims(Dims::from_slice(&[Dim::ONE]));
    Ok(())
}

fn batch_norm_gradient(op: &Op, out: &mut Outputs) -> Outcome {
    like_x(op, out, None)?;
    out[0].set_dims(same_shape(op.input("x")?, op.input("grads")?)?);
    Ok(())
}

/// Kernels take channels to come second, whatever `data_format` says.
fn group_norm(op: &Op, out: &mut Outputs) -> Outcome {
    like_x(op, out, Some("NCHW"))?;
    let x = op.input("x")?;
    out.push(x.dtype());
    out.push(x.dtype());
    let groups = positive(op, "num_groups")?;
    let dims = with_rank_from(2, x)?;
    let channels = dims[own_channel_axis(x, dims.len()).unwrap_or(1)];
    if divided(channels, groups).is_none() {
        refuse!(
            ["num_groups", x],
            "cannot split the {channels} channels of {x} into {groups} groups"
        );
    }
    set_all(&mut out[1..], &Dims::from_slice(&[dims[0], groups.into()]));
    Ok(())
}

fn instance_norm(op: &Op, out: &mut Outputs) -> Outcome {
    like_x(op, out, None)?;
    let (x, gamma) = (op.input("x")?, op.input("gamma")?);
    out.push(gamma.dtype());
    out.push(gamma.dtype());
    let dims = with_rank_from(2, x)?;
    let mut statistics = per_sample_and_channel(x, &dims);
    // Where the format names no channel axis, `gamma` may show that it is the last.
    let (last, count) = (dims.len() - 1, element_count(gamma));
    if own_channel_axis(x, dims.len()).is_none()
        && count.meet(dims[1]).is_none()
        && count.meet(dims[last]).is_some()
    {
        (statistics[1], statistics[last]) = (Dim::ONE, dims[last]);
    }
    set_all(&mut out[1..], &statistics);
    Ok(())
}

fn local_response(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push_like(x);
    with_rank::<4>(x).map(drop)
}

fn bias_add(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, bias) = (op.input("x")?, op.input("bias")?);
    out.leading_dtype([x, bias]);
    let outcome = like_x(op, out, op.string("data_format").ok());
    // Only vectors are documented, but GE does not look at the bias, and a kernel may broadcast it.
    let is_matrix = || bias.dims().is_ok_and(|dims| dims.len() > 1);
    if outcome.is_err() && is_matrix() && stretches_to(bias, &x.dims()?).is_ok() {
        warn_unless(out, outcome);
        return Ok(());
    }
    outcome
}

fn bias_gradient(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype()).set_dims(Dims::from_slice(&[Dim::ANY]));
    let dims = with_rank_from(1, x)?;
    let axis = match (own_channel_axis(x, dims.len()), op.string("data_format")?) {
        // Unlike BiasAdd, this op counts the axes of NCHW from the end.
        (None, "NCHW") if dims.len() > 2 => Some(dims.len() - 3),
        (_, name) => channel_axis(x, dims.len(), Some(name)),
    };
    y.set_dims(Dims::from_slice(&[axis.map_or(Dim::ANY, |axis| dims[axis])]));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    const FOUR: &str = "float32[3]; float32[3]; float32[3]; float32[3]";

    #[test]
    fn batch_norm_has_parameters_per_channel() {
        let (x, y) = ("float16[?, 3, 8, 8] NCHW", "float16[?, 3, 8, 8]");
        accepts("BatchNorm", &format!("{x}; {FOUR}"), &format!("{y}; {FOUR}; float32[1]"));
        accepts("BatchNormV3", &format!("{x}; {FOUR}"), &format!("{y}; {FOUR}"));
        accepts("BNInfer", &format!("{x}; {FOUR}"), y);
        accepts("BNInfer", &format!("float16[2, 8, 8, 3]; {FOUR}"), "float16[2, 8, 8, 3]");
        for op_type in ["BatchNorm", "BatchNormV3", "BNInfer"] {
            refuses(op_type, &format!("float16[2, 3, 8, 8] NHWC; {FOUR}"), "expected 8 elements");
        }
        accepts("BNTrainingReduceGrad", &format!("{x}; {x}; {FOUR}; float32[3]"), y);
        let call = format!("float16[2, 3, 8, 4]; {x}; {FOUR}; float32[3]");
        refuses("BNTrainingReduceGrad", &call, "expected `grads` to be [?, 3, 8, 8]");
    }

    #[test]
    fn statistics_are_per_group_or_instance() {
        let call =
            |groups| format!("float16[2, 6, 8]; float16[6]; float16[6]; num_groups = {groups}");
        for op_type in ["GroupNorm", "GroupNormSilu"] {
            accepts(op_type, &call(3), "float16[2, 6, 8]; float16[2, 3]; float16[2, 3]");
            refuses(op_type, &call(4), "the 6 channels of `x` into 4 groups");
        }
        let call = "float16[2, 8, 8, 3] NHWC; float32[3]; float32[3]";
        accepts(
            "InstanceNorm",
            call,
            "float16[2, 8, 8, 3]; float32[2, 1, 1, 3]; float32[2, 1, 1, 3]",
        );
        let outputs = "float16[2, 4, 3]; float32[2, 1, 3]; float32[2, 1, 3]";
        accepts("InstanceNorm", "float16[2, 4, 3]; float32[3]; float32[3]", outputs);
        refuses("InstanceNorm", "float16[2, 3, 8]; float16[3]; float16[4]", "3 elements in `beta`");
        accepts("LRN", "float16[2, 3, 8, 8]", "float16[2, 3, 8, 8]");
        refuses("LRN", "float16[2, 3]", "rank 4");
    }

    #[test]
    fn a_bias_runs_along_the_channels() {
        accepts("BiasAdd", "float16[2, 3, 8]; float16[8]", "float16[2, 3, 8]");
        accepts(
            "BiasAdd",
            "float16[2, 3, 8]; float16[3]; data_format = 'NCHW'",
            "float16[2, 3, 8]",
        );
        accepts("BiasAdd", "float16[2, 3, 8, 8] NCHW; float16[3]", "float16[2, 3, 8, 8]");
        accepts("BiasAdd", "float16[2, 3, 8] NCHW; float16[3]", "float16[2, 3, 8]");
        refuses("BiasAdd", "float16[2, 3, 8]; float16[3]", "expected 8 elements in `bias`");
        accepts("BiasAddGrad", "float16[2, 3, 8]", "float16[8]");
        accepts("BiasAddGrad", "float16[2, 3, 8, 8]; data_format = 'NCHW'", "float16[3]");
        accepts("BiasAddGrad", "float16[*]", "float16[?]");
        refuses("BiasAddGrad", "float16[]", "rank 1 or more");
    }
}
