//! Rules over each tensor on its own, which need no prototype.

use opwright_ir::{Known, List, OpView, Operand, Part, ShapeError, Site, TensorDesc, UNKNOWN_RANK};
use opwright_report::{counted, rules};

use crate::Finding;

rules! {
    /// A dim is below -2, which has no meaning. Write -1 for a dim of unknown size. atc's parser
    /// reads it as unknown.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [-3], "type": "float", "shape_range": [[1, 8]]}],
    ///   "output_desc": [{"format": "ND", "shape": [-2], "type": "float"}]}]
    /// ```
    Error NEGATIVE_DIM = "negative-dim";

    /// A shape range ends before it starts, so no size fits it. Only -1, for "no limit", may be
    /// below the lower bound.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [-1], "type": "float", "shape_range": [[9, 2]]}],
    ///   "output_desc": [{"format": "ND", "shape": [-2], "type": "float"}]}]
    /// ```
    Error INVERTED_RANGE = "inverted-range";

    /// A shape range starts below zero. Opwright treats it as starting at zero.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [-1], "type": "float", "shape_range": [[-1, 8]]}],
    ///   "output_desc": [{"format": "ND", "shape": [-2], "type": "float"}]}]
    /// ```
    Warning NEGATIVE_RANGE = "negative-range";

    /// A constant has more or fewer elements than its shape.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [2], "type": "int32",
    ///                   "is_const": true, "const_value": [1, 2, 3]}],
    ///   "output_desc": [{"format": "ND", "shape": [2], "type": "int32"}]}]
    /// ```
    Error CONSTANT_SIZE = "constant-size";
}

/// Returns whether other rules can rely on the tensors. Constants are measured against their shapes
/// only where those were read `faithfully`.
#[inline(always)]
pub(crate) fn check(view: OpView, faithfully: bool, findings: &mut Vec<Finding>) -> bool {
    let is_dull = |it: &Operand| it.is_plain && !matches!(it.value, Known::Bytes(_));
    view.inputs.iter().all(is_dull) && view.outputs.iter().all(is_dull)
        || check_each(&view, faithfully, findings)
}

#[inline(never)]
fn check_each(view: &OpView, faithfully: bool, findings: &mut Vec<Finding>) -> bool {
    let before = findings.len();
    for (slot, operand) in view.inputs.iter().enumerate() {
        if !operand.is_plain && has_negative_dim(operand.desc) {
            check_dims(operand.desc, |part| Site::Input(slot, part), findings);
        } else if let (Known::Bytes(bytes), true) = (operand.value, faithfully) {
            findings.extend(wrong_size(operand, bytes, Site::Input(slot, Part::Value)));
        }
    }
    for (slot, operand) in view.outputs.iter().enumerate() {
        if !operand.is_plain && has_negative_dim(operand.desc) {
            check_dims(operand.desc, |part| Site::Output(slot, part), findings);
        } else if let Known::Bytes(bytes) = operand.value {
            findings.extend(wrong_size(operand, bytes, Site::Output(slot, Part::Value)));
        }
    }
    !findings[before..].iter().any(|finding| finding.diagnostic.is_error())
}

#[inline(always)]
fn has_negative_dim(desc: &TensorDesc) -> bool {
    let (shape, origin) = (&desc.shape[..], &desc.origin_shape[..]);
    if shape.len() == origin.len() {
        shape.iter().zip(origin).any(|(size, origin_size)| size | origin_size < 0)
    } else {
        shape.iter().chain(origin).any(|&size| size < 0)
    }
}

fn check_dims(desc: &TensorDesc, site: impl Fn(Part) -> Site, findings: &mut Vec<Finding>) {
    let shapes = [(&desc.shape, Part::Shape), (&desc.origin_shape, Part::OriginShape)];
    let below_unknown_rank = shapes
        .into_iter()
        .find_map(|(shape, part)| Some((*shape.iter().find(|&&size| size < UNKNOWN_RANK)?, part)));
    if let Some((size, part)) = below_unknown_rank {
        let diagnostic = NEGATIVE_DIM.raise(ShapeError::NegativeDim(size).to_string());
        findings.push(Finding::new(diagnostic.help("write -1 for an unknown dim"), site(part)));
    }
    for (axis, &(low, high)) in desc.ranges.iter().enumerate() {
        let diagnostic = if high != -1 && low > high {
            let help = format!("write [{high}, {low}], or [{low}, -1] for no upper limit");
            INVERTED_RANGE.raise(ShapeError::InvertedRange { low, high }.to_string()).help(help)
        } else if low < 0 {
            NEGATIVE_RANGE.raise(format!("expected a lower bound of 0 or more, found {low}"))
        } else {
            continue;
        };
        findings.push(Finding::new(diagnostic, site(Part::Range(axis))));
    }
}

fn wrong_size(operand: &Operand, bytes: &[u8], site: Site) -> Option<Finding> {
    let desc = operand.desc;
    let bits = u128::from(desc.dtype.bits()?);
    let expected = desc.element_count().unwrap_or(u64::MAX);
    if (u128::from(expected) * bits).div_ceil(8) == bytes.len() as u128 {
        return None;
    }
    let found = bytes.len() as u128 * 8 / bits;
    let (expected, shape) = (counted(expected, "element"), List(&desc.shape));
    let message = format!("expected {expected} in a constant of shape {shape}, found {found}");
    Some(Finding::new(CONSTANT_SIZE.raise(message), site))
}
