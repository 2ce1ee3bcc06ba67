//! Functions of each element, or of the elements that broadcasting brings together.

use opwright_ir::DataType;
use opwright_registry::{Op, Outcome, Outputs};

use super::results::{broadcasting, converted, like, like_first, paired};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    // Activations.
    rule(
        "BNLL Celu CeluV2 FastGeluV2 FusedBiasLeakyRelu GeluV2 HardShrink LogSigmoid Relu6D Selu \
         Shrink SoftShrink Softsign SquaredRelu Threshold ThresholdV2 ThresholdV2D \
         ThresholdedRelu",
        like_first,
    ),
    // Mathematics.
    rule(
        "BesselI0e BesselI1e Conj DataFormatDimMap Dawsn Digamma Erfinv Expint FresnelCos \
         FresnelSin Inv Lgamma Logit LpNormUpdate LpNormUpdateV2 NanToNum Ndtri PopulationCount \
         Power Pows Signbit Sinc Spence",
        like_first,
    ),
    rule(
        "AddMatMatElements ApproximateEqual ClipByNormNoDivSum FusedMulAddAdd Gcd LogAddExp \
         MaskedScale Xdivy Xlog1py Zeta",
        broadcasting,
    ),
    rule("Cross FusedMulAddN Heaviside NextAfter Sxpy", paired),
    rule("ComplexAbs Real", real_part),
    rule("AngleV2", angle),
    // Conversions.
    rule(
        "ActsULQ AdaCast AscendDequantS16 AscendRequantS16 Dequantize FakeQuantAffineCachemask \
         FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel",
        like_first,
    ),
    rule("CastLike", |op, out| like(op, out, "x:target")),
    rule("AntiMxQuant RmsNormQuantV2", |op, out| converted(op, out, "x", "dst_type")),
    rule("AdjacentDifference", |op, out| converted(op, out, "x", "y_dtype")),
    rule("StringToNumber", |op, out| converted(op, out, "x", "out_type")),
    // The place of each element in a sorted list.
    rule("Bucketize", |op, out| converted(op, out, "x", "dtype")),
    rule("BucketizeV2", bucket),
    rule("SearchSorted", |op, out| converted(op, out, "values", "dtype")),
    rule("LowerBound UpperBound", |op, out| converted(op, out, "values", "out_type")),
    // Strings and keys.
    rule(
        "AsString DecodeBase64 EmbeddingFeatureMapping EncodeBase64 RegexFullMatch RegexReplace \
         StaticRegexFullMatch StaticRegexReplace StringLength StringStrip StringToHashBucket \
         StringToHashBucketFast StringToHashBucketStrong UnicodeScript",
        like_first,
    ),
    rule("EmbeddingFeatureMappingV2", |op, out| like(op, out, "feature_id")),
];

fn real_part(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push_like(op.nth_input(0)?);
    y.dtype = y.dtype.complex_part().unwrap_or(y.dtype);
    Ok(())
}

fn angle(op: &Op, out: &mut Outputs) -> Outcome {
    let y = out.push_like(op.input("x")?);
    if ![DataType::FLOAT16, DataType::BF16, DataType::UNDEFINED].contains(&y.dtype) {
        y.dtype = DataType::FLOAT;
    }
    Ok(())
}

fn bucket(op: &Op, out: &mut Outputs) -> Outcome {
    let dtype = if op.bool("out_int32")? { DataType::INT32 } else { DataType::INT64 };
    out.push_like(op.input("x")?).dtype = dtype;
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::accepts;

    #[test]
    fn some_functions_change_the_dtype() {
        accepts("ComplexAbs", "complex128[2]", "double[2]");
        accepts("Real", "float16[2]", "float16[2]");
        accepts("AngleV2", "int32[2]", "float32[2]");
        accepts("BucketizeV2", "float16[2]; float16[9]; out_int32 = true", "int32[2]");
        accepts("CastLike", "float16[2]; int8[7]", "int8[2]");
    }
}
