//! The layers of neural networks.

use crate::BuiltIn;

mod attention;
mod boxes;
mod channel_norm;
mod conv;
mod conv_variants;
mod einsum;
mod experts;
mod fused_matmul;
mod image;
mod layer_norm;
mod loss;
mod matmul;
mod molecules;
mod patches;
mod pool;
mod pool_variants;
mod quant;
mod recurrent;
mod resize;
mod sampling;
mod sequence;
mod transformer;
mod upsample;
mod window;

pub const FAMILIES: &[&[BuiltIn]] = &[
    attention::OPS,
    boxes::OPS,
    channel_norm::OPS,
    conv::OPS,
    conv_variants::OPS,
    einsum::OPS,
    experts::OPS,
    fused_matmul::OPS,
    layer_norm::OPS,
    loss::OPS,
    matmul::OPS,
    molecules::OPS,
    patches::OPS,
    pool::OPS,
    pool_variants::OPS,
    quant::OPS,
    recurrent::OPS,
    resize::OPS,
    sampling::OPS,
    sequence::OPS,
    transformer::OPS,
    upsample::OPS,
];
