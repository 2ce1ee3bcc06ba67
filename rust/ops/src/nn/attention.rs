//! Fused attention and rotary position embeddings.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, objection, refuse};

use crate::checks::{positive, same_shape};
use crate::operands::{divided, given, set_all, stretches_to};
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "FlashAttentionScore(query, key, value, real_shift?: FLOAT, drop_mask?: u8, \
         padding_mask?: key, atten_mask?: bool|u8, prefix?, actual_seq_qlen?, actual_seq_kvlen?, \
         q_start_idx?, kv_start_idx?: i64; scale_value: float = 1.0, keep_prob: float = 1.0, \
         pre_tockens: int = 2147483647, next_tockens: int = 2147483647, head_num: int, \
         input_layout: string, inner_precise: int = 0, sparse_mode: int = 0, pse_type: int = 1) \
         -> softmax_max, softmax_sum: f32, softmax_out, attention_out: key",
        training,
    ),
    op(
        "PromptFlashAttention(query, key, value: f16|bf16|i8, pse_shift?: f16|bf16, \
         atten_mask?: f16|bool|i8|u8, actual_seq_lengths?, actual_seq_lengths_kv?: i64, \
         deq_scale1?: u64|f32, quant_scale1?: f32, deq_scale2?: u64|f32, quant_scale2?, \
         quant_offset2?: f32|bf16; num_heads: int, scale_value: float = 1.0, \
         pre_tokens: int = 214748647, next_tokens: int = 0, input_layout: string = 'BSH', \
         num_key_value_heads: int = 0, sparse_mode: int = 0, inner_precise: int = 1) \
         -> attention_out: query",
        |op, out| inference(op, out).map(drop),
    ),
    op(
        "IncreFlashAttention(query, key*, value*: f16|bf16|i8, pse_shift?: f16|bf16, \
         atten_mask?: bool|i8|u8, actual_seq_lengths?: i64, dequant_scale1?: u64|f32, \
         quant_scale1?: f32, dequant_scale2?: u64|f32, quant_scale2?, quant_offset2?: f32|bf16, \
         antiquant_scale?, antiquant_offset?: f16|bf16, block_table?: i32, kv_padding_size?: i64; \
         num_heads: int, scale_value: float = 1.0, input_layout: string = 'BSH', \
         num_key_value_heads: int = 1, block_size: int = 0, inner_precise: int = 1) \
         -> attention_out: query",
        incremental,
    ),
    op(
        "FusedInferAttentionScore(query, key*, value*: i8|f16|bf16, pse_shift?: f16|bf16, \
         atten_mask?: f16|bool|u8|i8, actual_seq_lengths?, actual_seq_lengths_kv?: i64, \
         dequant_scale1?: u64|f32, quant_scale1?: f32, dequant_scale2?: u64|f32, quant_scale2?, \
         quant_offset2?: f32|bf16, antiquant_scale?, antiquant_offset?: FLOAT, block_table?: i32, \
         query_padding_size?, kv_padding_size?: i64, key_antiquant_scale?, key_antiquant_offset?, \
         value_antiquant_scale?, value_antiquant_offset?: FLOAT, key_shared_prefix?, \
         value_shared_prefix?: query, actual_shared_prefix_len?: i64, query_rope?, \
         key_rope?: query, key_rope_antiquant_scale?: f16|bf16; num_heads: int, \
         scale: float = 1.0, pre_tokens: int = 2147483647, next_tokens: int = 2147483647, \
         input_layout: string = 'BSH', num_key_value_heads: int = 0, sparse_mode: int = 0, \
         inner_precise: int = 1, block_size: int = 0, antiquant_mode: int = 0, \
         softmax_lse_flag: bool = false, key_antiquant_mode: int = 0, \
         value_antiquant_mode: int = 0) -> attention_out: query, softmax_lse: f32",
        with_log_sum,
    ),
    op("RotaryMul(x, r1, r2: FLOAT) -> y: x", |op, out| rotate(op, out, &["x"], ["r1", "r2"])),
    op(
        "ApplyRotaryPosEmb(query, key, cos, sin: FLOAT; layout: int = 1) -> query, key: key",
        |op, out| rotate(op, out, &["query", "key"], ["cos", "sin"]),
    ),
];

/// A letter per axis: Batch, Sequence, Tokens of all sequences, Number of heads, Depth of one, and
/// Hidden, which is N times D. After an underscore comes the result's layout, where it differs.
const LAYOUTS: &str = "BSH SBH SH BSND BNSD NSD TND NTD BNSD_BSND BSH_BNSD BSND_BNSD NTD_TND \
    TND_NTD BSH_NBSD BSND_NBSD BNSD_NBSD";

/// A query by the meaning of its dims.
#[derive(Clone, Copy)]
struct Query {
    layout: &'static str,
    result_layout: &'static str,
    batch: Dim,
    length: Dim,
    heads: i64,
    depth: Dim,
}

impl Query {
    fn read(op: &Op, out: &mut Outputs, heads_attr: &'static str) -> Outcome<Self> {
        let (input, name) = (op.input("query")?, op.string("input_layout")?);
        let Some(name) = LAYOUTS.split(' ').find(|known| known.eq_ignore_ascii_case(name)) else {
            refuse!(["input_layout"], "expected a layout such as BSH or BNSD, found {name:?}");
        };
        let (layout, result_layout) = name.split_once('_').unwrap_or((name, name));
        let heads = positive(op, heads_attr)?;
        let mut query = Self {
            layout,
            result_layout,
            batch: Dim::ONE,
            length: Dim::ANY,
            heads,
            depth: Dim::ANY,
        };
        for (letter, dim) in layout.bytes().zip(query.dims_of(input)?) {
            match (letter, divided(dim, heads)) {
                (b'B', _) => query.batch = dim,
                (b'S' | b'T', _) => query.length = dim,
                (b'D', _) => query.depth = dim,
                (b'H', Some(depth)) => query.depth = depth,
                (b'H', None) => refuse!(
                    [heads_attr, input],
                    "cannot split the hidden size {dim} of {input} into {heads} heads"
                ),
                _ if dim.admits(heads) => {}
                _ => out.warn(objection!(
                    [heads_attr, input],
                    "expected {dim} in `{heads_attr}`, as {input} ({layout}) has, found {heads}"
                )),
            }
        }
        Ok(query)
    }

    /// The dims of an input that is laid out like the query.
    fn dims_of(&self, input: Input) -> Outcome<Dims> {
        let (layout, rank) = (self.layout, self.layout.len());
        let dims = input.dims().unwrap_or_else(|_| Dims::from_elem(Dim::ANY, rank));
        if dims.len() != rank {
            refuse!(
                [input, "input_layout"],
                "expected {input} to have rank {rank} for {layout}, found {}",
                List(&dims)
            );
        }
        Ok(dims)
    }

    /// The depth of a key or value with this many heads.
    fn depth_of(&self, input: Input, heads: Option<i64>) -> Outcome<Dim> {
        let last = self.dims_of(input)?[self.layout.len() - 1];
        match heads {
            // An empty cache says nothing, and an int32 one is packed.
            _ if last.size() == Some(0) || input.dtype() == DataType::INT32 => Ok(self.depth),
            _ if self.layout.ends_with('D') => Ok(last),
            Some(heads) => Ok(divided(last, heads).unwrap_or(Dim::ANY)),
            None => Ok(Dim::ANY),
        }
    }

    /// Checks the keys, and gives the depth of the values.
    fn attend(&self, op: &Op, key_heads: Option<i64>) -> Outcome<Dim> {
        let (query, key) = (op.input("query")?, op.input("key")?);
        let (expected, found) = (self.depth, self.depth_of(key, key_heads)?);
        if expected.meet(found).is_none() {
            refuse!(
                [key, query],
                "expected heads of {expected} in {key} as in {query}, found {found}"
            );
        }
        self.depth_of(op.input("value")?, key_heads)
    }

    fn shape(&self, layout: &str, depth: Dim) -> Dims {
        let dim = |letter| match letter {
            b'B' => self.batch,
            b'S' | b'T' => self.length,
            b'N' => self.heads.into(),
            b'D' => depth,
            _ => depth * self.heads.into(),
        };
        layout.bytes().map(dim).collect()
    }

    /// The shape of a statistic of each row of scores, which is stored `copies` times over.
    fn per_row(&self, copies: i64) -> Dims {
        self.shape(if self.layout.contains('T') { "TND" } else { "BNSD" }, copies.into())
    }
}

fn training(op: &Op, out: &mut Outputs) -> Outcome {
    let key = op.input("key")?;
    let dtype = out.common_dtype([op.input("query")?, key, op.input("value")?]);
    for dtype in [DataType::FLOAT, DataType::FLOAT, dtype, dtype] {
        out.push(dtype);
    }
    // The scores themselves are never kept.
    out[2].set_dims(Dims::from_elem(Dim::fixed(0), 4));
    let query = Query::read(op, out, "head_num")?;
    set_all(&mut out[..2], &query.per_row(8));
    let hidden = query.dims_of(key)?[query.layout.len() - 1];
    let depth = query.depth.size().filter(|&depth| depth > 0);
    let key_heads =
        depth.and_then(|depth| divided(hidden, depth)?.size()).filter(|&heads| heads > 0);
    out[3].set_dims(query.shape(query.result_layout, query.attend(op, key_heads)?));
    Ok(())
}

fn inferred_dtype(op: &Op) -> Outcome<DataType> {
    Ok(match (given(op, "quant_scale2"), op.input("query")?.dtype()) {
        (Some(_), _) => DataType::INT8,
        (None, DataType::INT8) => DataType::FLOAT16,
        (None, dtype) => dtype,
    })
}

fn incremental(op: &Op, out: &mut Outputs) -> Outcome {
    out.push_like(op.input("query")?).dtype = inferred_dtype(op)?;
    Query::read(op, out, "num_heads").map(drop)
}

fn inference(op: &Op, out: &mut Outputs) -> Outcome<Query> {
    out.push(inferred_dtype(op)?);
    let query = Query::read(op, out, "num_heads")?;
    let key_heads = match op.int("num_key_value_heads")? {
        0 => query.heads,
        _ => positive(op, "num_key_value_heads")?,
    };
    let depth = match given(op, "block_table") {
        None => query.attend(op, Some(key_heads))?,
        // A paged cache has layouts of its own.
        Some(_) => match op.input("value")?.dims().as_deref() {
            Ok(&[_, _, hidden]) => divided(hidden, key_heads).unwrap_or(Dim::ANY),
            Ok(&[_, _, _, depth]) => depth,
            Ok(&[_, _, blocks, _, block]) => blocks * block,
            _ => Dim::ANY,
        },
    };
    out[0].set_dims(query.shape(query.result_layout, depth));
    Ok(query)
}

fn with_log_sum(op: &Op, out: &mut Outputs) -> Outcome {
    let query = inference(op, out)?;
    // Toolkits differ in the shape of the placeholder that stands here otherwise.
    out.push(DataType::FLOAT).dims = op.bool("softmax_lse_flag")?.then(|| query.per_row(1));
    Ok(())
}

fn rotate(op: &Op, out: &mut Outputs, rotated: &[&str], [cos, sin]: [&str; 2]) -> Outcome {
    out.common_dtype(op.inputs());
    for port in rotated {
        out.push_like(op.input(port)?);
    }
    let (cos, sin) = (op.input(cos)?, op.input(sin)?);
    let angles = same_shape(cos, sin)?;
    for y in out.iter() {
        // Later kernels may rotate only the start of each head.
        if let (Some([outer @ .., depth]), Some(&rotated)) = (y.dims.as_deref(), angles.last()) {
            let shape: Dims =
                outer.iter().copied().chain([depth.join(depth.min(rotated))]).collect();
            stretches_to(cos, &shape)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn training_keeps_statistics_per_row() {
        let op_type = "FlashAttentionScore";
        let with = |row: &str, result: &str| {
            format!("float32[{row}, 8]; float32[{row}, 8]; float16[0, 0, 0, 0]; float16[{result}]")
        };
        let call = |heads| {
            format!(
                "float16[1..9, 2, 64]; float16[7, 2, 32]; float16[7, 2, 16]; input_layout = 'SBH'; \
                 head_num = {heads}"
            )
        };
        accepts(op_type, &call(4), &with("2, 4, 1..9", "1..9, 2, 32"));
        refuses(op_type, &call(3), "the hidden size 64 of `query` into 3 heads");
        let call =
            "float16[9, 4, 16]; float16[*]; float16[7, 4, 8]; input_layout = 'tnd'; head_num = 4";
        accepts(op_type, call, &with("9, 4", "9, 4, 8"));
    }

    #[test]
    fn the_result_of_inference_follows_the_query() {
        let call = |rest| {
            format!(
                "query: int8[2, 4, 9, 16]; key0: int8[2, 4, 7, 16]; value0: int8[2, 4, 7, 16]; \
                 {rest}; num_heads = 4; input_layout = 'BNSD'"
            )
        };
        let fused = "FusedInferAttentionScore";
        accepts("IncreFlashAttention", &call(""), "float16[2, 4, 9, 16]");
        accepts(
            "PromptFlashAttention",
            &call("input_layout = 'BNSD_BSND'"),
            "float16[2, 9, 4, 16]",
        );
        accepts(fused, &call(""), "float16[2, 4, 9, 16]; float32[*]");
        accepts(
            fused,
            &call("softmax_lse_flag = true"),
            "float16[2, 4, 9, 16]; float32[2, 4, 9, 1]",
        );
        for op_type in ["IncreFlashAttention", "PromptFlashAttention", fused] {
            refuses(op_type, &call("input_layout = 'BSH'"), "`query` to have rank 3 for BSH");
            refuses(op_type, &call("input_layout = 'NCHW'"), "found \"NCHW\"");
            warns(op_type, &call("num_heads = 2"), "expected 4 in `num_heads`");
        }
        let call = "float16[2, 9, 64]; float16[2, 7, 32]; float16[2, 7, 32]; num_heads = 4";
        refuses("PromptFlashAttention", call, "heads of 16 in `key` as in `query`, found 8");
        let shared = format!("{call}; num_key_value_heads = 2");
        accepts("PromptFlashAttention", &shared, "float16[2, 9, 64]");
    }

    #[test]
    fn angles_broadcast_over_the_heads() {
        let (x, key) = ("float16[2, 9, 4, 64]", "float16[2, 9, 1, 64]");
        accepts("RotaryMul", &format!("{x}; {key}; {key}"), x);
        refuses("RotaryMul", &format!("{key}; {x}; {x}"), "`r1` to broadcast to [2, 9, 1, 64]");
        accepts("ApplyRotaryPosEmb", &format!("{x}; {key}; {key}; {key}"), &format!("{x}; {key}"));
        refuses("ApplyRotaryPosEmb", &format!("{x}; {key}; {key}; {x}"), "expected `sin` to be");
    }
}
