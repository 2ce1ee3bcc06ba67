//! The ops that GE replaces before it looks for a kernel.
//!
//! The passes are named in CANN's `fusion_config.json`, or open in its op repositories. Most have
//! conditions that are not modelled here, so a rewrite can only add a way for an op to compile.

/// An op, and those that may take over its first input. The pass is named beside each.
#[rustfmt::skip]
const REWRITES: &[(&str, &[&str])] = &[
    ("AdaptiveAvgPool2d", &["BatchMatMul"]),                    // AdaptiveAvgPool2dPass
    ("AdaptiveMaxPool2d", &["Pooling"]),                        // AdaptiveMaxPool2dFusionPass
    ("AffineGrid", &["BatchMatMul"]),                           // AffineGridFusionPass
    // The same op with an int32 result, and a Cast.
    ("ArgMaxV2", &["ArgMaxV2"]),                                // ArgMaxV2FusionPass
    ("BatchNorm", &["BNInfer"]),                                // BatchNormBnInferFusionPass
    ("CastLike", &["Cast"]),                                    // CastlikeFusionPass
    ("CommonGRU", &["DynamicGRUV2"]),                           // CommonGRUFusionPass
    ("CommonLSTM", &["DynamicRNN"]),                            // CommonLSTMFusionPass
    ("DeformableConv2D", &["DeformableOffsets"]),               // ADeformableConv2dPass
    ("Einsum", &["BatchMatMul"]),                               // EinsumPass
    ("GlobalAveragePool", &["ReduceMean", "ReduceMeanD"]),      // Globalavgpoolpass
    ("HardMax", &["ArgMaxV2"]),                                 // HardMaxPass
    ("InplaceAdd", &["ScatterAdd"]),                            // AInplaceAddFusionPass
    ("InplaceSub", &["ScatterSub"]),                            // AInplaceSubFusionPass
    ("InplaceUpdate", &["ScatterUpdate"]),                      // AInplaceUpdateFusionPass
    ("InstanceNorm", &["INTrainingUpdateV2"]),                  // SingleInstanceNormFusion
    ("NonMaxSuppressionV6", &["NonMaxSuppressionV7"]),          // NonMaxSuppressionV6Fusion
    ("Permute", &["Transpose", "TransposeD"]),                  // PermuteFusionPass
    ("Resize", &["ResizeNearestNeighborV2", "ResizeBilinearV2"]), // ResizeFusionPass
    ("ScatterNonAliasingAdd", &["ScatterNdAdd"]),               // TensorScatterAddFusionPass
    ("SparseSoftmaxCrossEntropyWithLogits", &["SoftmaxCrossEntropyWithLogits"]), // SparseSoftMaxFusionPass
    ("StridedSliceV2", &["StridedSliceV3"]),                    // ConstToAttrStridedSliceV2Fusion
    ("TensorScatterAdd", &["ScatterNdAdd"]),                    // TensorScatterAddFusionPass
    ("TensorScatterSub", &["ScatterNdSub"]),                    // TensorScatterSubFusionPass
    ("TensorScatterUpdate", &["ScatterNdUpdate"]),              // TensorScatterUpdateFusionPass
    ("TopK", &["TopKV2", "TopKD"]),                             // TopKFusionPass
    ("TopKV2", &["TopKD"]),                                     // TopKFusionPass
    ("Trilu", &["Tril", "Triu"]),                               // TriluFusionPass
];

/// The op types that a pass may put in the place of this one.
pub fn replacements_of(op_type: &str) -> &'static [&'static str] {
    REWRITES.binary_search_by_key(&op_type, |row| row.0).map_or(&[], |at| REWRITES[at].1)
}

/// The op type that takes the constant inputs of this one as attrs, if there is such a type.
pub(crate) fn twin_of(op_type: &str) -> String {
    match op_type {
        "ArgMaxV2" => "ArgMaxD".into(),
        "MaxPoolV2" => "MaxPoolExt2".into(),
        "StridedSliceV2" => "StridedSliceD".into(),
        _ => format!("{op_type}D"),
    }
}

/// Whether GE may work an op's results out while it compiles, if its inputs are constant.
pub fn is_foldable(op_type: &str) -> bool {
    const STATEFUL: [&str; 8] = [
        "Random",
        "Bernoulli",
        "DropOut",
        "Dropout",
        "Hcom",
        "Multinomial",
        "Print",
        "TruncatedNormal",
    ];
    let mut words = op_type.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_uppercase());
    !words.any(|(at, _)| STATEFUL.iter().any(|word| op_type[at..].starts_with(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_can_be_found() {
        assert!(REWRITES.iter().all(|&(op_type, into)| replacements_of(op_type) == into));
        assert!(replacements_of("Relu").is_empty());
    }
}
