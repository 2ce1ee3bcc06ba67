//! The fused parts of transformers: norms, gates, rotary embeddings and projections.

use opwright_ir::{AttrValue, DataType, Dim};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::axes::resolve_axis;
use crate::checks::{positive, within};
use crate::operands::{divided, given, list};
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::sizes::within_rank_limit;
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("GemmaRmsNorm", |op, out| norm(op, out, "x float32[..rows]")),
    rule("DeepNorm", |op, out| norm(op, out, "float32[..rows]*2 x")),
    rule("InplaceAddRmsNorm", |op, out| norm(op, out, "x1 float32[..rows] x1")),
    rule("AddRmsNormCast", |op, out| norm(op, out, "float32[..x1] x1 float32[..rows] x1")),
    rule("InplaceAddLayerNorm", |op, out| {
        let is_mixed = op.input("x1")?.dtype() != op.input("x2")?.dtype();
        let results = match is_mixed {
            true => "_[..x1] float32[..rows]*2 _[..x1]",
            false => "x1 float32[..rows]*2 x1",
        };
        norm(op, out, results)
    }),
    rule("AddRmsNormQuant", |op, out| match given(op, "scales2") {
        Some(_) => norm(op, out, "int8[..x1]*2 x1"),
        None => norm(op, out, "int8[..x1] int8[*] x1"),
    }),
    rule("AddRmsNormDynamicQuant", |op, out| {
        let mask = op.view.attr("output_mask");
        let is_masked = matches!(mask, Some(AttrValue::ListBool(mask)) if !mask.is_empty());
        let results = match given(op, "smooth_scale2") {
            _ if is_masked => "@dst_type[*]*2 x1 float32[*]*2",
            Some(_) => "@dst_type[..x1]*2 x1 float32[..tokens]*2",
            None => "@dst_type[..x1] @dst_type[1] x1 float32[..tokens] float32[1]",
        };
        norm(op, out, results)
    }),
    rule("AddLayerNormQuant", |op, out| {
        let results = match (op.string("quant_mode")? == "dynamic", given(op, "scales2")) {
            (true, Some(_)) => "int8[..x1]*2 x1 float32[..tokens]*2",
            (true, None) => "int8[..x1] int8[1] x1 float32[..tokens] float32[1]",
            (false, Some(_)) => "int8[..x1]*2 x1 float32[1]*2",
            (false, None) => "int8[..x1] int8[1] x1 float32[1]*2",
        };
        norm(op, out, results)
    }),
    shaped!("GroupNormSwish", "x[n, ..] -> x gamma[n, @num_groups]*2"),
    shaped!("GroupNormV2", "x[n, ..] -> x x[n * @num_groups]*2"),
    shaped!("GeluMul FatreluMul", "x[..tokens, width] -> x[..tokens, width / 2]"),
    shaped!("GeluQuant", "x[..tokens, _] -> int8[..x] float32[..tokens]"),
    shaped!("SwiGluQuant", "x[..tokens, width] -> _[..tokens, width / 2] float32[..tokens]"),
    rule("ClippedSwiglu", |op, out| halved(op, out, "dim", op.input("x")?.dtype())),
    rule("DequantSwigluQuant", |op, out| {
        let outcome =
            halved(op, out, "activate_dim", op.dtype("dst_type").unwrap_or(DataType::INT8));
        let tokens = out.first().and_then(|y| Some(y.dims.as_ref()?.split_last()?.1.into()));
        out.push(DataType::FLOAT).dims = tokens;
        outcome
    }),
    rule("GLUGrad", |op, out| {
        let x = op.input("x")?;
        let outcome = halved(op, out, "dim", x.dtype());
        out[0].dims = x.dims().ok();
        outcome
    }),
    shaped!("DequantBias", "x[m, n] => @output_dtype[m, n]"),
    shaped!("FlatQuant", "x[k, m, n] -> int4[k, m, n] float32[k]"),
    rule("TransQuantParamV2", |op, out| match (rank_of(op, "scale"), rank_of(op, "offset")) {
        (Some(scale), Some(offset)) if offset > scale => follow(op, out, "-> uint64[..offset]"),
        _ => follow(op, out, "-> uint64[..scale]"),
    }),
    shaped!("RotaryPositionEmbedding InterleaveRope", "cos|sin[..table] -> x"),
    shaped!("RotaryPositionEmbeddingGrad", "cos|sin[..table] -> dy cos sin"),
    shaped!("RotaryMulGrad", "x|dy[..tokens] r1|r2[..table] -> x r1 r2"),
    rule("DequantRopeQuantKvcache", split_into_cache),
    shaped!(
        "MlaProlog",
        "token_x[..tokens, _] weight_uk[heads, _, latent] rope_sin[.., rotated] \
         -> weight_uk[..tokens, heads, latent] weight_uk[..tokens, heads, rotated] kv_cache kr_cache",
    ),
    shaped!("SwinAttentionFFN", "-> x1"),
    // The documentation gives the scores the shape of `query`, which they cannot have.
    shaped!("AttentionScore", "query[_, _, _, _] -> query query[_, _, _, _]"),
    rule("MatmulAllReduce", |op, out| {
        let results =
            match (op.input("x1")?.dtype(), given(op, "dequant_scale").map(|it| it.dtype())) {
                (DataType::INT8, Some(DataType::BF16)) => "bfloat16[..rows, n]",
                (DataType::INT8, _) => "float16[..rows, n]",
                _ => "x1[..rows, n]",
            };
        reduced_product(op)?.give(out, results)
    }),
    rule("MatmulAllReduceAddRmsNorm InplaceMatmulAllReduceAddRmsNorm", |op, out| {
        reduced_product(op)?.and("residual[_, _, _]")?.give(out, "residual residual")
    }),
    // `rank_size` may be left for the communication group to settle.
    rule("AllGatherMatmul", |op, out| across_ranks(op)?.give(out, "x1[m * ranks, n] x1[*]")),
    rule("MatmulReduceScatter", |op, out| across_ranks(op)?.give(out, "x1[m / ranks, n]")),
    shaped!("DuaQuantizeAddLayerNorm", "-> int8[..x1] int8[..x2] x1"),
    shaped!("RmsNormDynamicQuant", "x[..tokens, _] gamma[_] -> @dst_type[..x] float32[..tokens]"),
    shaped!("GroupNormSiluQuant", "x[n, ..] -> int8[..x] x[n, @num_groups]*2"),
    shaped!(
        "DynamicBlockQuant",
        "x[..batch, m, n] \
         -> @dst_type[..x] float32[..batch, ceil(m, @row_block_size), ceil(n, @col_block_size)]",
    ),
    rule("DynamicMxQuant", shared_exponents),
    shaped!(
        "TransformBiasRescaleQkv",
        "qkv[b, t, width] -> qkv[b, @num_heads, t, width / (3 * @num_heads)]*3",
    ),
    shaped!(
        "RopeQuantKvcache",
        "qkv[_, t, _] k_cache[b, _, heads, width] $size_splits[queries, ..] \
         -> qkv[b, t, queries / width, width] qkv[b, t, heads, width]*2 k_cache k_cache",
    ),
    shaped!(
        "SwinTransformerLnQKV",
        "x[b, t, c] @head_num[heads] @seq_length[length] @head_dim[width] \
         -> x[b * t * c / (heads * length * width), heads, length, width]*3",
    ),
];

/// Names the `..tokens`, which are the dims before those of `gamma`, and the shape of a statistic,
/// `..rows`, which has 1 for the others.
fn norm(op: &Op, out: &mut Outputs, results: &'static str) -> Outcome {
    let (x, gamma) = (op.nth_input(0)?, op.input("gamma")?);
    let mut shapes = Shapes::of(op, "")?;
    if let (Ok(mut dims), Some(rank)) = (x.dims(), rank_of(op, "gamma")) {
        let Some(first) = dims.len().checked_sub(rank) else {
            refuse!(
                [gamma, x],
                "expected {gamma} to have rank {} or less like {x}, found {rank}",
                dims.len()
            );
        };
        shapes = shapes.with_run("..tokens", &dims[..first]);
        dims[first..].fill(Dim::ONE);
        shapes = shapes.with_run("..rows", &dims);
    }
    shapes.give(out, results)
}

/// One half of `x` gates the other, along the axis in the attr `name`.
fn halved(op: &Op, out: &mut Outputs, name: &'static str, dtype: DataType) -> Outcome {
    let (y, x) = (out.push(dtype), op.input("x")?);
    let mut dims = x.dims()?;
    let axis = resolve_axis(op.int(name).unwrap_or(-1), dims.len(), name)?;
    let Some(half) = divided(dims[axis], 2) else {
        refuse!([x], "expected an even size in dim {axis} of {x}, found {}", dims[axis]);
    };
    dims[axis] = half;
    y.set_dims(dims);
    Ok(())
}

/// Each block along `axis` has a scale, and these stand in pairs along a new last axis.
fn shared_exponents(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    out.push(op.dtype("dst_type")?).dims = x.dims().ok();
    let scales = out.push(DataType::FLOAT8_E8M0);
    let mut dims = x.dims()?;
    let axis = resolve_axis(op.int("axis")?, dims.len(), "axis")?;
    dims[axis] = dims[axis].ceil_div(positive(op, "blocksize")?.saturating_mul(2).into());
    dims.push(Dim::fixed(2));
    within_rank_limit(dims.len())?;
    scales.set_dims(dims);
    Ok(())
}

fn split_into_cache(op: &Op, out: &mut Outputs) -> Outcome {
    let tokens = if rank_of(op, "x") == Some(2) { "x[_, _]" } else { "x[_, _, _]" };
    let shapes = Shapes::of(op, tokens)?.and("x[..tokens, _] k_cache[_, _, heads, width]")?;
    let queries = list(op, "size_splits")?.first().map_or(Dim::ANY, |&size| size.into());
    let results = match op.bool("kv_output")? {
        true => {
            "cos[..tokens, queries / width, width] cos[..tokens, heads, width]*2 k_cache v_cache"
        }
        false => "cos[..tokens, queries / width, width] cos[*]*2 k_cache v_cache",
    };
    shapes.with("queries", queries).give(out, results)
}

/// Narrow weights may be packed into wider elements, which hides their sizes.
fn reduced_product<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let weight = match op.bool("is_trans_b")? {
        _ if op.input("x2")?.dtype() == DataType::INT32 => "x2[_, _]",
        true => "x2[n, k]",
        false => "x2[k, n]",
    };
    let rank = if rank_of(op, "x1") == Some(3) { "x1[_, _, _]" } else { "x1[_, _]" };
    Shapes::of(op, rank)?.and("x1[..rows, k]")?.and(weight)
}

fn across_ranks<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let ranks = match within(op, "rank_size", 0..=i64::MAX)? {
        0 => Dim::at_least(1),
        ranks => ranks.into(),
    };
    Ok(reduced_product(op)?.and("x1[m, _]")?.with("ranks", ranks))
}
