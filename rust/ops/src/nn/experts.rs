//! Mixtures of experts: the choice of experts, and the way of the tokens to them and back.

use opwright_ir::{DataType, Dim};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::checks::{at_most, within};
use crate::operands::given;
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("MoeGatingTopKSoftmax", |op, out| {
        gates(op)?.give(out, "x[..tokens, @k] int32[..tokens, @k]*2")
    }),
    rule("MoeGatingTopKSoftmaxV2", |op, out| {
        let shapes = gates(op)?;
        let results = match (within(op, "renorm", 0..=1)?, op.bool("output_softmax_result_flag")?) {
            (0, true) => "x[..tokens, @k] int32[..tokens, @k] float32[..x]",
            _ => "x[..tokens, @k] int32[..tokens, @k] float32[0]",
        };
        shapes.give(out, results)
    }),
    shaped!("MoeGatingTopK", "x[n, experts] => x[n, $k] int32[n, $k] float32[n, experts]"),
    shaped!("MoeComputeExpertTokens", "-> sorted_experts[@num_experts]"),
    shaped!(
        "MoeInitRouting",
        "x[n, h] row_idx|expert_idx[n, k] => x[min(n, $active_num) * k, h] int32[n * k]*2",
    ),
    shaped!(
        "MoeInitRoutingQuant",
        "x[n, h] row_idx|expert_idx[n, k] => int8[min(n, $active_num) * k, h] int32[n * k]*2",
    ),
    rule("MoeInitRoutingV2", |op, out| routes(op, out).map(drop)),
    rule("MoeInitRoutingQuantV2", quantized_routes),
    rule("MoeInitRoutingV2Grad", |op, out| {
        within(op, "active_num", 0..=i64::MAX)?;
        let rows =
            if has_capacity(op, 1)? { "grad_expanded_x[_, _, h]" } else { "grad_expanded_x[_, h]" };
        let shapes = Shapes::of(op, rows)?.and("expanded_row_idx[routes]")?;
        shapes.keeping_ranks().give(out, "grad_expanded_x[routes / @top_k, h]")
    }),
    shaped!(
        "MoeFinalizeRouting",
        "expanded_x[routes, h] x1|x2[n, h] bias[_, h] scales|expanded_expert_idx[n, k] \
         expanded_row_idx[routes] -> x1",
    ),
    rule("MoeFinalizeRoutingV2", merged_routes),
    rule("MoeFinalizeRoutingV2Grad", merged_routes_gradient),
    shaped!(
        "MoeDistributeCombine MoeDistributeCombineV2",
        "expand_x[_, h] expert_ids[n, _] => expand_x[n, h]"
    ),
    shaped!(
        "MoeDistributeCombineAddRmsNorm",
        "residual_x[n, .., h] -> bfloat16[n, 1, h] float32[n, 1, 1] bfloat16[n, 1, h]",
    ),
    rule("MoeReRouting", |op, out| {
        let results = match given(op, "per_token_scales") {
            Some(_) => "tokens per_token_scales int32[n] expert_token_num_per_rank[experts]",
            None => "tokens float32[n] int32[n] expert_token_num_per_rank[experts]",
        };
        Shapes::of(op, "tokens[n, _] expert_token_num_per_rank[_, experts]")?.give(out, results)
    }),
    shaped!("MoeUpdateExpert", "expert_ids[n, k] eplb_table[_, _] -> expert_ids bool[n, k]"),
    rule("GroupedBiasAddGrad", |op, out| match given(op, "group_idx") {
        Some(_) => follow(op, out, "grad_y[_, h] group_idx[groups] => grad_y[groups, h]"),
        None => follow(op, out, "grad_y[groups, _, h] => grad_y[groups, h]"),
    }),
    rule("GroupedMatmulFinalizeRouting", |op, out| {
        let inputs = "x[m, _] scale[experts, .., n] group_list[experts] shared_input[_, n] \
                      pertoken_scale|logit|row_index[m]";
        let rows = within(op, "output_bs", 0..=i64::MAX)?;
        let rows = if rows == 0 { Dim::ANY } else { rows.into() };
        Shapes::of(op, inputs)?.with("rows", rows).keeping_ranks().give(out, "float32[rows, n]")
    }),
    rule("FFN", |op, out| match op.input("x")?.dtype() {
        DataType::INT8 if op.int("output_dtype")? == 1 => follow(op, out, "-> bfloat16[..x]"),
        DataType::INT8 => follow(op, out, "-> float16[..x]"),
        _ => follow(op, out, "-> x"),
    }),
];

fn gates<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let rank = if rank_of(op, "x") == Some(3) { "x[_, _, _]" } else { "x[_, _]" };
    let shapes = Shapes::of(op, rank)?.and("x[..tokens, experts]")?;
    within(op, "k", 1..=1024)?;
    at_most(op, "k", shapes.size("experts"), "the number of experts")?;
    Ok(shapes)
}

/// Whether every expert takes the same number of tokens, which gives them an axis of their own.
fn has_capacity(op: &Op, last_mode: i64) -> Outcome<bool> {
    Ok(within(op, "drop_pad_mode", 0..=last_mode)? % 2 == 1)
}

/// `active_num` limits the number of routes, unless it is 0.
fn active(op: &Op, routes: Dim) -> Outcome<Dim> {
    let limit = within(op, "active_num", 0..=i64::MAX)?;
    Ok(if limit == 0 { routes } else { routes.min(limit.into()) })
}

/// A count that is not asked for has whatever shape is declared.
fn routes<'o, 'a>(op: &'o Op<'a>, out: &mut Outputs) -> Outcome<Shapes<'o, 'a>> {
    let inputs = "x[n, h] expert_idx[n, k] $expert_capacity[_] $expert_num[experts]";
    let shapes = Shapes::of(op, inputs)?.keeping_ranks();
    let rows = active(op, shapes.size("n") * shapes.size("k"))?;
    let is_counted = within(op, "expert_tokens_count_or_cumsum_flag", 0..=2)? > 0;
    let shapes = shapes.with("rows", rows).and(if is_counted { "@expert_num[_]" } else { "" })?;
    let has_capacity = has_capacity(op, 1)?;
    if has_capacity {
        at_most(op, "expert_capacity", shapes.size("n"), "the number of tokens")?;
    }
    let expanded = if has_capacity { "x[@expert_num, @expert_capacity, h]" } else { "x[rows, h]" };
    shapes.give(out, expanded)?;
    shapes.give(out, "int32[n * k]")?;
    let before_capacity = op.bool("expert_tokens_before_capacity_flag")?;
    for is_wanted in [is_counted && !has_capacity, before_capacity && has_capacity] {
        out.push(DataType::INT32).dims = is_wanted.then(|| [shapes.size("experts")][..].into());
    }
    Ok(shapes)
}

fn quantized_routes(op: &Op, out: &mut Outputs) -> Outcome {
    let shapes = routes(op, out)?;
    out[0].dtype = DataType::INT8;
    if within(op, "quant_mode", 0..=1)? == 0 {
        return shapes.and("scale|offset[1]")?.give(out, "float32[*]");
    }
    let shapes = shapes.and("scale[scales, h]")?.keeping_ranks();
    let (scales, experts) = (shapes.size("scales"), shapes.size("experts"));
    if !scales.admits(1) && scales.unify(experts).is_none() {
        let scale = op.input("scale")?;
        refuse!(
            [scale],
            "expected 1 row in {scale}, or {experts} for as many experts, found {scales}"
        );
    }
    let per_token =
        if has_capacity(op, 1)? { "float32[experts * $expert_capacity]" } else { "float32[rows]" };
    shapes.give(out, per_token)
}

fn merged_routes(op: &Op, out: &mut Outputs) -> Outcome {
    let rows = if has_capacity(op, 3)? { "expanded_x[_, _, h]" } else { "expanded_x[_, h]" };
    // Without scales, each token has one expert.
    let routes =
        if given(op, "scales").is_some() { "expanded_row_idx[_]" } else { "expanded_row_idx[n]" };
    let shapes = Shapes::of(op, rows)?.and(routes)?;
    shapes.and("scales|expert_idx[n, k] x1|x2[n, h] bias[_, h]")?.give(out, "expanded_x[n, h]")
}

fn merged_routes_gradient(op: &Op, out: &mut Outputs) -> Outcome {
    let shapes = Shapes::of(op, "grad_y[n, h] expanded_row_idx[routes] scales[_, k]")?;
    let k = if given(op, "scales").is_some() { shapes.size("k") } else { Dim::ONE };
    let (rows, results) = match has_capacity(op, 1)? {
        true => (Dim::ANY, "grad_y[@expert_num, @expert_capacity, h] grad_y[n, k]"),
        false => (active(op, shapes.size("routes"))?, "grad_y[rows, h] grad_y[n, k]"),
    };
    shapes.with("k", k).with("rows", rows).give(out, results)
}
