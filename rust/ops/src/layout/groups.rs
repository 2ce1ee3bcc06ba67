//! Ops that sort elements into groups: segments, bins, partitions and distinct values.

use opwright_ir::{DataType, Dim, limits::MAX_OP_ITEMS};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::arguments::NO_AXIS;
use crate::checks::{at_most, element_count, one_of, positive, within};
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::sizes::up_to;
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    rule(
        "UnsortedSegmentMax UnsortedSegmentMaxD UnsortedSegmentMin UnsortedSegmentMinD \
         UnsortedSegmentProd UnsortedSegmentProdD UnsortedSegmentSum UnsortedSegmentSumD \
         UnsortedSegmentJoin",
        |op, out| prefixed(op, "segment_ids[..ids]")?.give(out, "x|input[$num_segments, ..rest]"),
    ),
    rule("SegmentMax SegmentSum", |op, out| sorted(op, out, "x[n, ..rest] segment_ids[n]")),
    rule("SparseSegmentMean SparseSegmentSum", |op, out| {
        sorted(op, out, "x[_, ..rest] indices|segment_ids[n]")
    }),
    shaped!(
        "SparseSegmentMeanGrad SparseSegmentSumGrad",
        "x|grad[_, ..rest] indices|segment_ids[n] => x|grad[$output_dim0, ..rest]",
    ),
    rule("DynamicPartition", partition),
    shaped!("Bincount", "-> weights[$size]"),
    rule("DenseBincount", |op, out| match rank_of(op, "input") {
        Some(1) => follow(op, out, "-> weights[$size]"),
        _ => follow(op, out, "input[rows, _] -> weights[rows, $size]"),
    }),
    rule("SparseBincount", |op, out| match element_count(op.input("dense_shape")?).size() {
        Some(1) => follow(op, out, "-> weights[$size]"),
        Some(_) => follow(op, out, "$dense_shape[rows, ..] -> weights[rows, $size]"),
        None => follow(op, out, "-> weights[*]"),
    }),
    rule("RaggedBincount RaggedBinCount", ragged_bins),
    rule("HistogramFixedWidth HistogramFixedWidthD", |op, out| {
        within(op, "dtype", 3..=3)?;
        let range = op.input("range")?;
        if !element_count(range).admits(2) {
            refuse!([range], "expected 2 elements in {range}, found {}", element_count(range));
        }
        follow(op, out, "-> int32[@nbins]")
    }),
    shaped!("Histogram", "-> _[@bins]"),
    shaped!("HistogramV2", "-> int32[@bins]"),
    shaped!("Unique", "x[n] => x[upto(n)] @out_idx[n]"),
    shaped!("UniqueWithCounts", "x[n] => x[upto(n)] @out_idx[n] @out_idx[upto(n)]"),
    rule("UniqueWithCountsAndSorting", |op, out| {
        let count = up_to(element_count(op.input("x")?));
        Shapes::of(op, "")?.with("distinct", count).give(out, "x[distinct] _[*]*2")
    }),
    shaped!("NonZeroWithValue", "x[m, n] -> x[m * n] @dtype[2 * m * n] int32[1]"),
    shaped!("ListDiff", "x[n] y[_] => x[upto(n)] @out_idx[upto(n)]"),
    shaped!("NthElement", "x[..rows, _] -> x[..rows]"),
    shaped!("TopKPQDistance", "-> pq_distance[$k] int32[$k]*2"),
    rule("TopKPQDistanceV2", |op, out| {
        let shapes = Shapes::of(op, "pq_distance[rows, n] grouped_extreme_distance[_, _]")?;
        one_of(op, "order", &["ASC", "DES"])?;
        at_most(op, "k", shapes.size("n"), "the number of distances")?;
        let group = positive(op, "group_size")?;
        if shapes.size("n").divide_exactly(group.into()).is_none() {
            refuse!(
                ["group_size"],
                "expected a divisor of {} in `group_size`, found {group}",
                shapes.size("n")
            );
        }
        shapes.give(out, "pq_distance[rows, @k] int32[rows, @k]")
    }),
    rule("TfIdfVectorizer", |op, out| {
        let last = op.ints("ngram_indexes")?.into_iter().max().map_or(Dim::ANY, Dim::fixed);
        Shapes::of(op, "input[..rows, _]")?
            .with("last", last)
            .give(out, "float32[..rows, last + 1]")
    }),
    rule("UniqueConsecutive", |op, out| match op.int("axis")? {
        NO_AXIS => follow(op, out, "-> x[_] _[*] _[_]"),
        _ => follow(op, out, "-> x[*] _[_]*2"),
    }),
];

/// Names the `..rest` of the data, after the dims that it shares with the input in `ids`.
fn prefixed<'o, 'a>(op: &'o Op<'a>, ids: &'static str) -> Outcome<Shapes<'o, 'a>> {
    let shapes = Shapes::of(op, ids)?;
    if shapes.knows("..ids") { shapes.and("x|input[..ids, ..rest]") } else { Ok(shapes) }
}

/// Sorted ids end in that of the last segment.
fn sorted(op: &Op, out: &mut Outputs, inputs: &'static str) -> Outcome {
    let last = op.ints("segment_ids").ok().and_then(|ids| ids.last().copied());
    let segments = last.map_or(Dim::ANY, |last| last.saturating_add(1).into());
    Shapes::of(op, inputs)?.with("segments", segments).give(out, "x[segments, ..rest]")
}

fn partition(op: &Op, out: &mut Outputs) -> Outcome {
    let count = within(op, "num_partitions", 1..=MAX_OP_ITEMS as i64)?;
    let rows = up_to(element_count(op.input("partitions")?));
    let outcome =
        prefixed(op, "partitions[..ids]")?.with("rows", rows).give(out, "x[rows, ..rest]");
    let first = out.first().map(|y| (y.dtype, y.dims.clone()));
    let (dtype, dims) = first.unwrap_or((DataType::UNDEFINED, None));
    for _ in 1..count {
        out.push(dtype).dims = dims.clone();
    }
    outcome
}

/// Weights that are empty count as ones.
fn ragged_bins(op: &Op, out: &mut Outputs) -> Outcome {
    let values = if rank_of(op, "values") == Some(1) { "values[_]" } else { "values[_, _]" };
    let is_weighted = !element_count(op.input("weights")?).admits(0);
    let shapes = Shapes::of(op, "splits[ends]")?.and(values)?;
    let shapes = shapes.and(if is_weighted { "values|weights[..elements]" } else { "" })?;
    if shapes.size("ends").require_at_least(2).is_none() {
        let splits = op.input("splits")?;
        refuse!([splits], "expected 2 or more elements in {splits}, found {}", shapes.size("ends"));
    }
    shapes.keeping_ranks().give(out, "weights[ends - 1, $size]")
}
