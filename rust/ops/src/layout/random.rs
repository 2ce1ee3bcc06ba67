//! Random tensors of a shape that an input gives.

use opwright_ir::{DataType, Dim, Dims};
use opwright_registry::{Op, Outcome, Outputs};

use super::generate::of_shape_and_dtype;
use crate::arguments::shape;
use crate::sizes::product;
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule(
        "NonDeterministicInts StatefulRandomBinomial StatelessBernoulli StatelessNormal \
         StatelessRandom StatelessRandomBinomial StatelessRandomNormalV2 StatelessRandomPoisson \
         StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessTruncatedNormalV2 \
         StatelessUniform TruncatedNormal",
        of_shape_and_dtype,
    ),
    rule("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform", |op, out| {
        of_shape(op, out, DataType::FLOAT)
    }),
    rule("StatefulUniformFullInt", |op, out| of_shape(op, out, DataType::UINT64)),
    rule("StatefulUniformInt StatelessRandomUniformInt StatelessRandomUniformIntV2", |op, out| {
        of_shape(op, out, op.input("minval")?.dtype())
    }),
    rule("RandomUniformInt", |op, out| of_shape(op, out, op.input("min")?.dtype())),
    rule("ParameterizedTruncatedNormal StatelessParameterizedTruncatedNormal", |op, out| {
        of_shape(op, out, op.input("means")?.dtype())
    }),
    rule("RandomStandardNormalV2 RandomUniformV2 TruncatedNormalV2", |op, out| {
        with_offset(op, out, op.dtype("dtype")?)
    }),
    rule("RandomUniformIntV2", |op, out| with_offset(op, out, op.input("min")?.dtype())),
    rule("StatelessBernoulliV2", coin_per_element),
    rule("StatelessDropOutGenMask", bit_mask),
];

fn of_shape(op: &Op, out: &mut Outputs, dtype: DataType) -> Outcome {
    out.push(dtype).set_dims(shape(op, "shape")?);
    Ok(())
}

/// The second output is the generator's new offset.
fn with_offset(op: &Op, out: &mut Outputs, dtype: DataType) -> Outcome {
    out.push(dtype);
    out.push(DataType::INT64).set_sizes(&[1]);
    out[0].set_dims(shape(op, "shape")?);
    Ok(())
}

/// The default of `dtype` is no dtype, and what it then stands for is not documented.
fn coin_per_element(op: &Op, out: &mut Outputs) -> Outcome {
    out.push_like(op.input("x")?).dtype = op.dtype("dtype")?;
    Ok(())
}

/// A bit for each element, in blocks of 16 bytes.
fn bit_mask(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push(DataType::UINT8).set_dims(Dims::from_elem(Dim::ANY, 1));
    let blocks = product(&shape(op, "shape")?).ceil_div(Dim::fixed(128));
    y.set_dims(Dims::from_elem(blocks * Dim::fixed(16), 1));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn an_input_gives_the_shape() {
        accepts("TruncatedNormal", "int32[2] = [?, 4]; dtype = f16", "float16[?, 4]");
        accepts("RandomUniformInt", "int32[1] = [4]; int64[]; int64[]", "int64[4]");
        accepts("RandomUniformV2", "int32[1] = [4]; int64[1]; dtype = 1", "float16[4]; int64[1]");
        refuses("TruncatedNormal", "int32[1] = [-4]", "a size of 0 or more");
    }

    #[test]
    fn a_mask_is_padded_to_whole_blocks() {
        accepts("StatelessDropOutGenMask", "int32[2] = [3, 43]", "uint8[32]");
    }
}
