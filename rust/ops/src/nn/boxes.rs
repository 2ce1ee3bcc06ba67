//! Bounding boxes: their codes, their overlaps, and the choice among them.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::axes::with_known_rank;
use crate::checks::within;
use crate::shapes::{Shapes, follow, shaped};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    shaped!(
        "AnchorResponseFlags",
        "gt_bboxes[_, 4] @strides[_, _] $featmap_size[h, w] => uint8[h * w * $num_base_anchors]",
    ),
    shaped!("BoundingBoxDecode", "rois|deltas[n, 4] -> rois"),
    shaped!(
        "BoundingBoxEncode",
        "anchor_box|ground_truth_box[n, 4] -> anchor_box|ground_truth_box[n, 4]"
    ),
    shaped!("RotatedBoxDecode RotatedBoxEncode", "anchor_box|deltas|gt_box[b, 5, n] -> anchor_box"),
    shaped!("YoloBoxesEncode", "anchor_boxes|gt_bboxes[n, 4] stride[n] -> anchor_boxes"),
    shaped!("YoloxBoundingBoxDecode", "priors[n, 4] bboxes[_, n, 4] -> bboxes"),
    shaped!("NormalizeBBox ToAbsoluteBBox", "-> boxes|normalized_boxes"),
    shaped!("CheckValid", "bbox_tensor[n, 4] -> int8[n, 1]"),
    shaped!("GridAssignPositive", "assigned_gt_inds[n] overlaps[_, n] -> assigned_gt_inds"),
    rule("Iou IouV2", overlaps),
    rule("CIoU DIoU", distance_overlaps),
    // Its documentation and that of its gradient order the axes differently.
    shaped!("GIoU", "bboxes|gtboxes[_, _] -> bboxes[_, _]"),
    shaped!("Iou3D", "bboxes[b, 7, n] gtboxes[b, 7, k] -> bboxes[b, n, k]"),
    shaped!("RotatedIou RotatedOverlaps", "boxes[b, 5, n] query_boxes[b, 5, k] -> boxes[b, n, k]"),
    shaped!("GIoUGrad", "dy[n] bboxes|gtboxes[4, n] -> dy|bboxes|gtboxes[4, n]*2"),
    shaped!(
        "CIoUGrad DIoUGrad",
        "dy[_] bboxes[4, n] gtboxes[4, m] -> dy|bboxes|gtboxes[4, n] gtboxes[4, m]",
    ),
    shaped!("NMSWithMask", "box_scores[n, _] -> box_scores[n, 5] int32[n] uint8[n]"),
    shaped!(
        "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3",
        "boxes[n, 4] scores[n] => int32[upto(min(n, $max_output_size))]",
    ),
    shaped!(
        "NonMaxSuppressionWithOverlaps",
        "overlaps[n, n] scores[n] => int32[upto(min(n, $max_output_size))]",
    ),
    rule("NonMaxSuppressionV4", |op, out| selection(op)?.give(out, "int32[kept] int32[]")),
    rule("NonMaxSuppressionV5", |op, out| selection(op)?.give(out, "int32[kept] @T[kept] int32[]")),
    op(
        "NonMaxSuppressionV6(boxes, scores: f16|f32, max_output_size?: i32, iou_threshold?: f32, \
         score_threshold?: f32; center_point_box: int = 0, max_boxes_size: int = 0) \
         -> selected_indices: i32",
        non_max_suppression,
    ),
    shaped!("NonMaxSuppressionV7", "boxes[b, _, _] scores[b, _, _] => int32[_, 3]"),
    shaped!("SortedNMS", "boxes[_, 4] => int32[_]"),
    shaped!(
        "BatchMultiClassNonMaxSuppression",
        "boxes[b, _, _, _] scores[b, _, _] \
         -> boxes[b, @max_total_size, 4] boxes[b, @max_total_size]*2 int32[b]",
    ),
    rule("CombinedNonMaxSuppression", combined_selection),
    rule("Yolo YoloPreDetection", yolo),
    shaped!(
        "YoloV3DetectionOutput YoloV3DetectionOutputD",
        "coord_data_low[b, ..] -> coord_data_low[b, 6 * @post_nms_topn] int32[b, 8]",
    ),
    rule(
        "YoloV3DetectionOutputV2 YoloV3DetectionOutputV2D YoloV5DetectionOutput \
         YoloV5DetectionOutputD",
        yolo_detections,
    ),
];

fn overlaps(op: &Op, out: &mut Outputs) -> Outcome {
    let rule = match op.bool("aligned")? {
        false => "bboxes[n, 4] gtboxes[m, 4] -> bboxes[m, n]",
        true if op.prototype.op_type == "IouV2" => "bboxes|gtboxes[4, n] -> bboxes[n, 1]",
        true => "bboxes|gtboxes[..pairs] -> bboxes[_, 1]",
    };
    follow(op, out, rule)
}

fn distance_overlaps(op: &Op, out: &mut Outputs) -> Outcome {
    let (inputs, result) = match op.bool("is_cross")? {
        true => ("bboxes[4, n] gtboxes[4, m]", "bboxes[n, m]"),
        false => ("bboxes|gtboxes[4, n]", "bboxes[1, n]"),
    };
    let shapes = Shapes::of(op, inputs)?.keeping_ranks();
    op.prototype.outputs.iter().try_for_each(|_| shapes.give(out, result))
}

/// Names the number of boxes that are `kept`.
fn selection<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let shapes = Shapes::of(op, "boxes[n, 4] scores[n] $max_output_size[most]")?.keeping_ranks();
    let (most, is_padded) = (shapes.size("most"), op.bool("pad_to_max_output_size")?);
    let kept = if is_padded { most } else { most.min(shapes.size("n")).join(Dim::ZERO) };
    Ok(shapes.with("kept", kept))
}

/// A row of batch, class and box for each box that is kept.
fn non_max_suppression(op: &Op, out: &mut Outputs) -> Outcome {
    let (boxes, scores) = (op.input("boxes")?, op.input("scores")?);
    out.push(DataType::INT32).set_dims(Dims::from_slice(&[Dim::ANY, Dim::fixed(3)]));
    let (found, [batch, classes, count]) = (with_known_rank::<3>(boxes)?, with_known_rank(scores)?);
    let expected = [batch, count, Dim::fixed(4)];
    if found.iter().zip(expected).any(|(found, expected)| found.unify(expected).is_none()) {
        let (expected, found) = (List(&expected), List(&found));
        refuse!([boxes, scores], "expected {boxes} to be {expected} for {scores}, found {found}");
    }
    // Older toolkits give a row for every place that the limit allows, even beyond the boxes.
    let limit = op.optional("max_output_size").and_then(|limit| limit.operand.ints()?.pop());
    if let Some(most) = limit.and_then(|limit| (batch * classes * limit.max(Dim::ZERO)).high()) {
        out[0].set_dims(Dims::from_slice(&[Dim::between(0, most), Dim::fixed(3)]));
    }
    Ok(())
}

fn combined_selection(op: &Op, out: &mut Outputs) -> Outcome {
    let inputs = "boxes[b, n, sets, 4] scores[b, n, classes] \
                  @max_output_size_per_class[each] @max_total_size[most]";
    let shapes = Shapes::of(op, inputs)?;
    let [sets, classes, each, most] = ["sets", "classes", "each", "most"].map(|it| shapes.size(it));
    if !sets.admits(1) && sets.unify(classes).is_none() {
        let boxes = op.input("boxes")?;
        let found = List(&boxes.dims()?).to_string();
        refuse!(
            [boxes],
            "expected 1 or {classes}, one per class, in dim 2 of {boxes}, found {found}"
        );
    }
    let kept = if op.bool("pad_per_class")? { most.min(each * classes) } else { most };
    shapes.with("kept", kept).give(out, "float32[b, kept, 4] float32[b, kept]*2 int32[b]")
}

/// Each row of a result is padded to a multiple of 16 elements, and then by 16 more.
fn yolo(op: &Op, out: &mut Outputs) -> Outcome {
    within(op, "coords", 4..=4)?;
    within(op, "classes", 1..=1024)?;
    let rule = "x[n, @boxes * (5 + @classes), h, w] \
                -> x[n, @boxes * 4, ceil(h * w, 16) * 16 + 16] \
                   x[n, ceil(@boxes * h * w, 16) * 16 + 16] \
                   x[n, @classes, ceil(@boxes * h * w, 16) * 16 + 16]";
    follow(op, out, rule)
}

fn yolo_detections(op: &Op, out: &mut Outputs) -> Outcome {
    let rule = match within(op, "out_box_dim", 2..=3)? {
        2 => "x[b, ..] -> x[b, 6 * @post_nms_topn] int32[b, 8]",
        _ => "x[b, ..] -> x[b, 6, @post_nms_topn] int32[b, 8]",
    };
    follow(op, out, rule)
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn every_box_has_scores() {
        accepts("NonMaxSuppressionV6", "float16[1, 6, 4]; float16[1, 2, 6]", "int32[?, 3]");
        let limited = "float16[1, 6, 4]; float16[1, 2, 6]; int32[] = [4]";
        accepts("NonMaxSuppressionV6", limited, "int32[0..8, 3]");
        refuses("NonMaxSuppressionV6", "float16[1, 5, 4]; float16[1, 2, 6]", "[1, 6, 4]");
    }
}
