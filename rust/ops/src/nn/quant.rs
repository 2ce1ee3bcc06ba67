//! Quantisation and its inverse.

use opwright_ir::{DataType, Dim, Dims};
use opwright_registry::{Op, Outcome, Outputs, Stop, refuse};

use crate::axes::with_rank;
use crate::checks::{axis_of, distrust_unless, one_of, per_channel, with_rank_from};
use crate::operands::{given, push_converted, set_all, stretches_to};
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "AscendQuant(x: f16|f32; scale: float, offset: float, sqrt_mode: bool = false, \
         round_mode: string = 'Round', dst_type: int = 2) -> y: i8|i4",
        |op, out| push_converted(op, out, "dst_type").map(drop),
    ),
    op(
        "AscendQuantV2(x, scale, offset?: FLOAT; sqrt_mode: bool = false, \
         round_mode: string = 'round', dst_type: int = 2, axis: int = -1) -> y: i8|i4",
        scaled,
    ),
    op(
        "AscendAntiQuant(x: i8; scale: float, offset: float, dtype: int = 0, \
         sqrt_mode: bool = false) -> y: f16|f32",
        |op, out| push_converted(op, out, "dtype").map(drop),
    ),
    op(
        "AscendAntiQuantV2(x: i8|i4, scale, offset?: f32|bf16; dst_type: int = 1, \
         sqrt_mode: bool = false) -> y: f16|bf16",
        scaled,
    ),
    op(
        "AscendDequant(x: i32, deq_scale: f16|u64; sqrt_mode: bool = false, \
         relu_flag: bool = false, dtype: int = 0) -> y: f16|f32",
        dequantize,
    ),
    op("AscendRequant(x: i32, req_scale: u64; relu_flag: bool = false) -> y: i8", |op, out| {
        out.push_like(op.input("x")?).dtype = DataType::INT8;
        Ok(())
    }),
    op(
        "DynamicQuant(x, smooth_scales?: f16|bf16, group_index?: i32; dst_type: int = 2) \
         -> y: i8|i4, scale: f32",
        per_token,
    ),
    op(
        "DynamicQuantV2(x, smooth_scales?: f16|bf16, group_index?: i32; dst_type: int = 2) \
         -> y: i8|i4, scale, offset: f32",
        per_token,
    ),
    op(
        "GroupQuant(x, scale: FLOAT, group_index: i32|i64, offset?: x; dst_type: int = 2) \
         -> y: i4|i8",
        per_group,
    ),
    op(
        "Quantize(x: FLOAT, scales: f32|bf16, zero_points?: i8|u8|i32|bf16; dtype: string, \
         axis: int = 1) -> y: i8|u8|i32",
        torch_quantize,
    ),
];

/// Vectors among the inputs `ports` run along the attr `axis`, or else the last axis.
fn check_factors(op: &Op, ports: [&str; 2]) -> Outcome {
    let x = op.input("x")?;
    let dims = x.dims()?;
    for factor in ports.into_iter().filter_map(|port| given(op, port)) {
        match factor.dims()?[..] {
            [length] if !length.admits(1) => {
                let axis = axis_of(x, &dims, op.int("axis").unwrap_or(-1), "axis")?;
                per_channel(factor, x, dims.get(axis).copied().unwrap_or(Dim::ONE))?;
            }
            _ => stretches_to(factor, &dims)?,
        }
    }
    Ok(())
}

fn scaled(op: &Op, out: &mut Outputs) -> Outcome {
    push_converted(op, out, "dst_type")?;
    // Int32 holds eight packed int4s, which makes the last dim another than it seems.
    if [op.input("x")?.dtype(), out[0].dtype].contains(&DataType::INT32) {
        out[0].dims = None;
        return Err(Stop::Unknown("the values are packed"));
    }
    check_factors(op, ["scale", "offset"])
}

/// Kernels write float16 even where `dtype` is left at float32.
fn dequantize(op: &Op, out: &mut Outputs) -> Outcome {
    push_converted(op, out, "dtype")?;
    if op.declared_output(0).is_some_and(|desc| desc.dtype == DataType::FLOAT16) {
        out[0].dtype = DataType::FLOAT16;
    }
    Ok(())
}

/// Every later output has one value per row of `x`, or in later toolkits per column or for all.
fn per_token(op: &Op, out: &mut Outputs) -> Outcome {
    push_converted(op, out, "dst_type")?;
    for _ in 1..op.prototype.outputs.len() {
        out.push(DataType::FLOAT);
    }
    let x = op.input("x")?;
    let mut dims = with_rank_from(1, x)?;
    match op.string("quant_mode").unwrap_or("pertoken") {
        "pertensor" => dims = Dims::from_elem(Dim::ONE, 1),
        "perchannel" => _ = dims.remove(with_rank_from(2, x)?.len() - 2),
        "pertoken" => {
            let expected = dims.remove(dims.len() - 1);
            if let Some(scales) = given(op, "smooth_scales")
                && let Ok(&[.., found]) = scales.dims().as_deref()
                && found.meet(expected).is_none()
            {
                refuse!(
                    [scales, x],
                    "expected a last dim of {expected} in {scales} as in {x}, found {found}"
                );
            }
        }
        _ => return Err(Stop::Unknown("this `quant_mode` is not documented")),
    }
    set_all(&mut out[1..], &dims);
    Ok(())
}

fn per_group(op: &Op, out: &mut Outputs) -> Outcome {
    push_converted(op, out, "dst_type")?;
    let [_, width] = with_rank(op.input("x")?)?;
    let [groups] = with_rank(op.input("group_index")?)?;
    stretches_to(op.input("scale")?, &[groups, width])
}

fn torch_quantize(op: &Op, out: &mut Outputs) -> Outcome {
    out.push_like(op.input("x")?).dtype = DataType::UNDEFINED;
    match one_of(op, "dtype", &["torch.qint8", "torch.quint8", "torch.qint32"]) {
        Ok("torch.qint8") => out[0].dtype = DataType::INT8,
        Ok("torch.quint8") => out[0].dtype = DataType::UINT8,
        Ok(_) => out[0].dtype = DataType::INT32,
        // Later toolkits know more names.
        unknown => distrust_unless(out, unknown),
    }
    check_factors(op, ["scales", "zero_points"])
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn an_attr_gives_the_dtype() {
        accepts("AscendQuant", "float16[2, ?]", "int8[2, ?]");
        accepts("AscendQuant", "float16[2, ?]; dst_type = 29", "int4[2, ?]");
        refuses("AscendQuant", "float16[2]; dst_type = 99", "a dtype in `dst_type`, found 99");
        accepts("AscendAntiQuant", "int8[2, 3]; dtype = 1", "float16[2, 3]");
        accepts("AscendDequant", "int32[2, 3]; uint64[3]", "float32[2, 3]");
        for op_type in ["AscendAntiQuant", "AscendDequant"] {
            refuses(op_type, "int8[2]; dtype = -5", "a dtype in `dtype`, found -5");
        }
        accepts("Quantize", "float16[2, 3]; float32[1]; dtype = 'torch.quint8'", "uint8[2, 3]");
        warns("Quantize", "float16[2, 3]; float32[1]; dtype = 'int8'", "torch.qint8");
    }

    #[test]
    fn scales_run_along_an_axis() {
        accepts("AscendQuantV2", "float16[2, 3]; float16[2]; axis = -2", "int8[2, 3]");
        accepts("AscendAntiQuantV2", "int8[2, 3]; float32[1, 3]", "float16[2, 3]");
        for op_type in ["AscendQuantV2", "AscendAntiQuantV2"] {
            refuses(op_type, "int8[2, 3]; float32[3]; float32[2]", "3 elements in `offset`");
        }
        refuses("Quantize", "float16[2, 3, 4]; float32[4]", "3 elements in `scales`");
        accepts("GroupQuant", "float16[9, 4]; float16[2, 4]; int32[2]", "int8[9, 4]");
        refuses("GroupQuant", "float16[9, 4]; float16[3, 4]; int32[2]", "[2, 4], found [3, 4]");
    }

    #[test]
    fn dynamic_scales_are_per_row() {
        accepts(
            "DynamicQuant",
            "float16[2, 1..9, 4]; float16[4]",
            "int8[2, 1..9, 4]; float32[2, 1..9]",
        );
        accepts("DynamicQuantV2", "float16[2, 4]", "int8[2, 4]; float32[2]; float32[2]");
        for op_type in ["DynamicQuant", "DynamicQuantV2"] {
            refuses(op_type, "float16[2, 4]; float16[2]", "a last dim of 4 in `smooth_scales`");
        }
    }
}
