//! Matrix products that dequantise or run in groups.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop, refuse};

use super::matmul::{Matrix, batch_product};
use crate::checks::{per_channel, warn_unless, with_rank_from};
use crate::operands::given;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "QuantBatchMatmulV3(x1, x2: i8|i4, scale: u64|f32|i64|bf16, offset?: f32, \
         bias?: FLOAT|i32, pertoken_scale?: f32; dtype: int, transpose_x1: bool = false, \
         transpose_x2: bool = false) -> y: f16|i8|bf16|i32",
        quantized,
    ),
    op(
        "WeightQuantBatchMatmulV2(x: f16|bf16, weight: i8|i4|i32, \
         antiquant_scale: f16|bf16|u64|i64, antiquant_offset?: f16|bf16|i32, \
         quant_scale?: f32|u64, quant_offset?: f32, bias?: f16|f32; transpose_x: bool = false, \
         transpose_weight: bool = false, antiquant_group_size: int = 0, dtype: int = -1, \
         inner_precise: int = 0) -> y: f16|bf16|i8",
        weight_quantized,
    ),
    op(
        "GroupedMatmul(x*: FLOAT|i8, weight*: FLOAT|i8|i4, bias*: f16|f32|i32, \
         scale*: u64|bf16|f32, offset*: f32, antiquant_scale*, antiquant_offset*: f16|bf16, \
         group_list?: i64, per_token_scale?: f32; split_item: int = 0, dtype: int = 0, \
         transpose_weight: bool = false, transpose_x: bool = false, group_type: int = -1, \
         group_list_type: int = 0, act_type: int = 0) -> y*: FLOAT|i8|i32",
        grouped,
    ),
];

const PACKED: Stop = Stop::Unknown("the operands are packed");

fn quantized(op: &Op, out: &mut Outputs) -> Outcome {
    let (x1, x2, scale) = (op.input("x1")?, op.input("x2")?, op.input("scale")?);
    out.push(op.dtype("dtype")?);
    if [x1.dtype(), x2.dtype()].contains(&DataType::INT32) {
        return Err(PACKED);
    }
    with_rank_from(2, x1)?;
    let transposed = [op.bool("transpose_x1")?, op.bool("transpose_x2")?];
    let dims = batch_product(op, x1, (x2, &with_rank_from(2, x2)?), transposed)?;
    // Later toolkits also take scales per block, which are no vectors.
    if let (Ok([_]), &[.., columns]) = (scale.dims().as_deref(), &dims[..]) {
        per_channel(scale, x2, columns)?;
    }
    out[0].set_dims(dims);
    Ok(())
}

fn weight_quantized(op: &Op, out: &mut Outputs) -> Outcome {
    const INT4S_PER_INT32: Dim = Dim::fixed(8);
    let (x, weight) = (op.input("x")?, op.input("weight")?);
    out.push(match (op.int("dtype")?, given(op, "quant_scale")) {
        (-1, Some(_)) => DataType::INT8,
        (-1, None) => x.dtype(),
        _ => op.dtype("dtype")?,
    });
    let transposed = [op.bool("transpose_x")?, op.bool("transpose_weight")?];
    let (features, mut weights) = (with_rank_from(2, x)?, with_rank_from(2, weight)?);
    // A float32 holds eight 4-bit floats, as an int32 holds eight int4s.
    if matches!(weight.dtype(), DataType::INT32 | DataType::FLOAT) {
        // The last dim is the packed one, unless a transposition was folded away.
        let (last, inner) = (weights.len() - 1, features[features.len() - 1]);
        let folded = transposed == [false; 2]
            && inner.size().is_some()
            && weights[last - 1] * INT4S_PER_INT32 == inner;
        let packed = &mut weights[last - usize::from(folded)];
        *packed = *packed * INT4S_PER_INT32;
    }
    let dims = batch_product(op, x, (weight, &weights), transposed)?;
    if let (0, &[.., columns]) = (op.int("antiquant_group_size")?, &dims[..]) {
        warn_unless(out, per_channel(op.input("antiquant_scale")?, weight, columns));
    }
    out[0].set_dims(dims);
    Ok(())
}

/// Either `x` and `weight` pair up, or one `x` is cut into rows. `split_item` says whether the
/// products stay apart (0 and 1) or are stacked (2 and 3).
fn grouped(op: &Op, out: &mut Outputs) -> Outcome {
    let (xs, weights) = (op.members("x"), op.members("weight"));
    let (x, weight) = (op.input("x")?, op.input("weight")?);
    let dtype = match (x.dtype(), op.int("dtype")?) {
        (DataType::INT8, -1) => DataType::INT8,
        (DataType::INT8, 0) => DataType::FLOAT16,
        (DataType::INT8, 1) => DataType::BF16,
        (DataType::INT8, 2) => DataType::INT32,
        (dtype, _) if dtype.is_float() => dtype,
        _ => DataType::UNDEFINED,
    };
    let (x_count, weight_count) = (xs.clone().count(), weights.clone().count());
    if x_count > 1 && weight_count > 1 && x_count != weight_count {
        refuse!(
            [weight, x],
            "expected {x_count} members in `weight` as in `x`, found {weight_count}"
        );
    }
    match (op.int("split_item")?, op.int("group_type")?) {
        (0 | 1, -1) if x_count == weight_count => {
            xs.clone().for_each(|_| _ = out.push(dtype));
            for (y, (x, weight)) in out.iter_mut().zip(xs.zip(weights)) {
                y.set_dims(group_product(op, x, weight)?);
            }
        }
        (2 | 3, -1 | 0) => {
            let y = out.push(dtype);
            let (mut rows, mut columns) = (Dim::fixed(0), Dim::ANY);
            let pairs = xs.cycle().zip(weights.cycle()).take(x_count.max(weight_count));
            for (group, (x, weight)) in pairs.enumerate() {
                let [height, width] = group_product(op, x, weight)?[..] else {
                    refuse!([x], "expected {x} to have rank 2, found {}", List(&x.dims()?));
                };
                let Some(shared) = columns.meet(width) else {
                    refuse!([weight], "expected {columns} columns from {weight}, found {width}");
                };
                columns = shared;
                rows = if group < x_count { rows + height } else { rows };
            }
            y.set_dims(Dims::from_slice(&[rows, columns]));
        }
        _ => return Err(Stop::Unknown("this way of grouping is not documented")),
    }
    Ok(())
}

/// A `weight` of rank 3 holds a matrix for each group.
fn group_product(op: &Op, x: Input, weight: Input) -> Outcome<Dims> {
    if weight.dtype() == DataType::INT32 {
        return Err(PACKED);
    }
    let (mut dims, weights) = (with_rank_from(2, x)?, with_rank_from(2, weight)?);
    let (left, right) = (dims.len() - 2, weights.len() - 2);
    let features = Matrix::new(x, [dims[left], dims[left + 1]], op.bool("transpose_x")?);
    let weights =
        Matrix::new(weight, [weights[right], weights[right + 1]], op.bool("transpose_weight")?);
    dims[left..].copy_from_slice(&features.times(weights)?);
    Ok(dims)
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn a_quantized_product_names_its_dtype() {
        let call =
            |scale| format!("int8[4, 2, 3]; int8[5, 3]; {scale}; dtype = 27; transpose_x2 = true");
        accepts("QuantBatchMatmulV3", &call("float32[5]"), "bfloat16[4, 2, 5]");
        refuses("QuantBatchMatmulV3", &call("float32[3]"), "5 elements in `scale`");
    }

    #[test]
    fn quantized_weights_may_be_packed() {
        let op_type = "WeightQuantBatchMatmulV2";
        accepts(op_type, "float16[2, 16]; int8[16, 5]; float16[5]", "float16[2, 5]");
        accepts(op_type, "float16[2, 16]; int32[16, 5]; float16[1]; _; uint64[1]", "int8[2, 40]");
        accepts(op_type, "float16[2, 16]; int32[2, 5]; float16[1]", "float16[2, 5]");
        warns(op_type, "float16[2, 16]; int8[16, 5]; float16[4]", "5 elements");
        refuses(op_type, "float16[2, 16]; int8[8, 5]; float16[5]", "inner dims are 16 and 8");
    }

    #[test]
    fn groups_stay_apart_or_are_stacked() {
        let xs = "x0: float16[2, 3]; x1: float16[1..4, 6]";
        let call = |rest| format!("{xs}; weight0: float16[3, 5]; {rest}");
        accepts(
            "GroupedMatmul",
            &call("weight1: float16[6, 7]"),
            "float16[2, 5]; float16[1..4, 7]",
        );
        accepts(
            "GroupedMatmul",
            &call("weight1: float16[6, 5]; split_item = 2"),
            "float16[3..6, 5]",
        );
        refuses("GroupedMatmul", &call("weight1: float16[6, 7]; split_item = 2"), "5 columns");
        refuses("GroupedMatmul", &call("weight1: float16[3, 7]"), "inner dims are 6 and 3");
        let call =
            "x0: int8[9, 3]; weight0: int8[4, 3, 5]; split_item = 3; group_type = 0; dtype = 1";
        accepts("GroupedMatmul", call, "bfloat16[9, 5]");
    }
}
