//! Layers over sequences of tokens: GE's own recurrent layers, embeddings and their losses.

use opwright_ir::{Dim, List};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::checks::{element_count, one_of, within};
use crate::operands::given;
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule("DynamicRNN", |op, out| {
        let rule = match op.string("direction")? {
            "BIDIRECTIONAL" => {
                "x[t, n, _] w[_, gates] \
                 -> b[t, n, gates / 2] x[t, n, gates / 2] b[t, n, gates / 2] b[2 * t, n, gates / 4]*5"
            }
            _ => {
                "x[t, n, _] w[_, gates] -> b[t, n, gates / 4] x[t, n, gates / 4] b[t, n, gates / 4]*6"
            }
        };
        follow(op, out, rule)
    }),
    rule("DynamicRNNV2", |op, out| {
        // The state has the dtype of the bias, or else that of the first state.
        let results = match (given(op, "b"), given(op, "init_c")) {
            (Some(_), _) => "b[t, n, h] x[1, n, h] b[1, n, h] b[t, n, h]*5",
            (_, Some(_)) => "init_c[t, n, h] x[1, n, h] init_c[1, n, h] init_c[t, n, h]*5",
            _ => "x[t, n, h] x[1, n, h]*2 x[t, n, h]*5",
        };
        Shapes::of(op, "x[t, n, _] weight_hidden[h, _]")?.give(out, results)
    }),
    rule("DynamicGRUV2", |op, out| match op.bool("time_major")? && op.int("num_proj")? == 0 {
        true => follow(op, out, "x[t, n, _] weight_hidden[h, _] -> _[t, n, h]*6"),
        false => follow(op, out, "-> _[*]*6"),
    }),
    shaped!("RnnGenMask", "seq_length[n] => float16[@num_step, n, @hidden_size]"),
    shaped!("RnnGenMaskV2", "seq_length[n] x[t, n, _] => x[t, n, @hidden_size]"),
    shaped!("Embedding", "x[_, width] -> x[..indices, width]"),
    shaped!(
        "EmbeddingDenseGrad EmbeddingDenseGradV2",
        "grad[.., width] => grad[$num_weights, width]"
    ),
    rule("EmbeddingBag", bags),
    shaped!(
        "CTCLoss",
        "inputs[_, n, _] labels_indices[labels, 2] labels_values[labels] sequence_length[n] \
         => inputs[n] inputs",
    ),
    rule("CTCLossV2", temporal_loss),
    shaped!("CTCLossV2Grad", "-> grad_out[..log_probs]"),
    shaped!(
        "CTCGreedyDecoder",
        "inputs[t, n, _] sequence_length[n] \
         => int64[upto(t * n), 2] int64[upto(t * n)] int64[2] inputs[n, 1]",
    ),
    shaped!(
        "SparseSoftmaxCrossEntropyWithLogits",
        "features[..samples, _] labels[..samples] => features[..labels] features",
    ),
    rule("SoftmaxCrossEntropyLoss", |op, out| {
        let is_reduced = one_of(op, "reduction", &["none", "mean", "sum"])? != "none";
        // ONNX makes a reduced loss a scalar, but the op's documentation does not say so.
        let results = if is_reduced { "scores[*] scores" } else { "scores[..labels] scores" };
        Shapes::of(op, "scores[n, classes, ..places] labels[n, ..places] weights[classes]")?
            .give(out, results)
    }),
    rule("CrossEntropyLoss", |op, out| {
        let is_reduced = op.string("reduction")? != "none";
        let results = if is_reduced { "input[1] input _[*]*2" } else { "input[n] input _[*]*2" };
        Shapes::of(op, "input[n, classes] target[n] weight[classes]")?.give(out, results)
    }),
];

/// The other results serve the gradient, and their shapes differ from chip to chip.
fn bags(op: &Op, out: &mut Outputs) -> Outcome {
    let rule = match rank_of(op, "indices") {
        Some(2) => "weight[_, width] indices[n, _] -> weight[n, width] _[_]*2 _[*]",
        _ if op.bool("include_last_offset")? => {
            "weight[_, width] indices[_] offsets[n] -> weight[n - 1, width] _[_]*2 _[*]"
        }
        _ => "weight[_, width] indices[_] offsets[n] -> weight[n, width] _[_]*2 _[*]",
    };
    follow(op, out, rule)
}

fn temporal_loss(op: &Op, out: &mut Outputs) -> Outcome {
    let shapes = Shapes::of(op, "log_probs[t, n, _]")?;
    within(op, "blank", 0..=i64::MAX)?;
    let targets = op.input("targets")?;
    let lengths = op.input("target_lengths")?.ints().ok().filter(|lengths| !lengths.is_empty());
    let lengths = lengths.map(|lengths| lengths.into_iter().map(|it| Dim::fixed(it.max(0))));
    match (rank_of(op, "targets"), lengths.clone()) {
        (Some(1), Some(lengths)) => {
            let (expected, found) = (lengths.fold(Dim::ZERO, |a, b| a + b), element_count(targets));
            if expected.unify(found).is_none() {
                refuse!(
                    [targets, "target_lengths"],
                    "expected {expected} labels in {targets}, found {found}"
                );
            }
        }
        (None | Some(1 | 2), _) => {}
        _ => refuse!(
            [targets],
            "expected {targets} to have rank 1 or 2, found {}",
            List(&targets.dims()?)
        ),
    }
    let longest = lengths.and_then(|lengths| lengths.reduce(Dim::max)).unwrap_or(Dim::ANY);
    shapes
        .with("longest", longest)
        .give(out, "log_probs[n] log_probs[n, t, ceil(2 * longest + 1, 8) * 8]")
}
