//! The nodes that become the same ops at any size, and whose rules ask nothing of the sizes but
//! what they keep as conditions.
//!
//! An op belongs here only if its lowering makes no choice by a size that may vary, and the rules of
//! its GE ops pass no dim merely because it is an expression. Leaving one out costs only time.

use opwright_graph::Fact;
use opwright_ir::Dim;
use opwright_onnx::{AttrValue, Node};

use crate::Program;

/// For a node of the default domain, none of whose tensors is derived from sizes.
pub(super) fn is_steady(op_type: &str, node: &Node, program: &Program) -> bool {
    let input = |at: usize| program.numbered(node.inputs.get(at)?.index());
    let Some((x, dims)) = input(0).and_then(|x| Some((x, x.dims()?))) else { return false };
    let only_x_varies = || (1..node.inputs.len()).filter_map(input).all(|it| !it.varies());
    let is_fixed = |dim: &Dim| dim.size().is_some();
    let has_elements = |fact: &Fact| fact.operand("").value.has_elements();
    let int = |name| if let AttrValue::Int(it) = node.attr(name)? { Some(*it) } else { None };
    match op_type {
        "Abs" | "Add" | "And" | "Cast" | "CastLike" | "Ceil" | "Cos" | "Elu" | "Equal" | "Erf"
        | "Exp" | "Expand" | "Flatten" | "Floor" | "Gather" | "Gelu" | "Gemm"
        | "GlobalAveragePool" | "Greater" | "GreaterOrEqual" | "HardSigmoid" | "HardSwish"
        | "Identity" | "IsNaN" | "LeakyRelu" | "Less" | "LessOrEqual" | "Log" | "MatMul"
        | "Max" | "Min" | "Mish" | "Mul" | "Neg" | "Not" | "Or" | "Pow" | "Reciprocal" | "Relu"
        | "Reshape" | "Shape" | "Sigmoid" | "Sin" | "Size" | "Softmax" | "Softplus" | "Split"
        | "Sqrt" | "Sub" | "Tanh" | "Transpose" | "Where" => true,
        "Clip"
        | "DynamicQuantizeLinear"
        | "MatMulInteger"
        | "ReduceMax"
        | "ReduceMean"
        | "ReduceMin"
        | "ReduceSum"
        | "Squeeze"
        | "Unsqueeze" => only_x_varies(),
        "QuantizeLinear" | "DequantizeLinear" => {
            only_x_varies() && matches!(int("block_size"), None | Some(0))
        }
        // Integers that are few enough to be sizes are divided in another way.
        "Div" => x.desc.dtype.is_float() || has_elements(x) && only_x_varies(),
        // Known integers stay known beside unknown ones, if the result is small.
        "Concat" => {
            let parts = || (0..node.inputs.len()).filter_map(input);
            x.desc.dtype.is_float() || parts().all(has_elements) || !parts().any(has_elements)
        }
        // Where a backward slice starts, the lowering looks at the sign.
        "Slice" => input(4).is_none_or(|steps| {
            let steps = steps.operand("").ints();
            steps.is_some_and(|steps| steps.iter().all(|it| matches!(it.size(), Some(1..))))
        }),
        "Conv" => {
            let is_same =
                |it: &AttrValue| matches!(it, AttrValue::String(it) if it.starts_with("SAME"));
            let skips =
                |it: &AttrValue| matches!(it, AttrValue::Ints(it) if it.iter().any(|&it| it != 1));
            let pads_by_size = node.attr("auto_pad").is_some_and(is_same)
                && node.attr("strides").is_some_and(skips);
            only_x_varies()
                && dims.get(1).is_some_and(is_fixed)
                && (!pads_by_size || dims[1..].iter().all(is_fixed))
        }
        "BatchNormalization" | "InstanceNormalization" => {
            only_x_varies() && dims.get(1).is_some_and(is_fixed)
        }
        "LayerNormalization" => {
            let first = int("axis").unwrap_or(-1).rem_euclid(dims.len().max(1) as i64);
            only_x_varies() && dims[first as usize..].iter().all(is_fixed)
        }
        _ => false,
    }
}
