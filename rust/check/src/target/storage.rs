//! Each tensor against the chip's layouts and memory.

use opwright_ir::{
    AttrValue, DataType, Dim, Format, List, OpView, Operand, Part, Site, TensorDesc, UNKNOWN_RANK,
};
use opwright_report::{Diagnostic, Severity, counted, rules};
use opwright_target::{Blocking, PrecisionMode, Query, Soc, byte_size, in_binary_units};

use crate::Finding;

rules! {
    /// A blocked shape is not what its origin shape becomes on the chip.
    ///
    /// For example, float16 `[1, 3, 8, 8]` in NCHW is `[1, 1, 8, 8, 16]` in NC1HWC0. Sometimes the
    /// kernel chooses the block size, or the axes of a shape with few dims. Opwright then accepts
    /// every choice. Needs `--soc`.
    Warning STORAGE_SHAPE = "storage-shape";

    /// One tensor, or all weights together, are larger than the chip's whole memory.
    ///
    /// A dynamic dim counts with the lower end of its range. Weights that fit only once the precision
    /// mode has cast them to 16 bits get a warning. Needs `--soc`, and a chip whose memory size CANN
    /// states.
    Error EXCEEDS_MEMORY = "exceeds-memory";
}

/// The `reshapeType`s that kernel tables give to low-rank tensors.
const LOW_RANK_AXES: [&str; 7] = ["N", "NC", "CN", "HW", "NCH", "NHC", "NWC"];

/// No dtype is wider, so a tensor of fewer elements than memory over this needs no closer look.
const WIDEST_ELEMENT_BYTES: u64 = 16;

#[inline]
pub(super) fn check(query: &Query, soc: &Soc, findings: &mut Vec<Finding>) {
    let view = query.view;
    // In a graph, each input has been looked at as its producer's output.
    let inputs = if query.in_graph { &[] } else { view.inputs };
    let safe_count = soc.memory.map_or(u64::MAX, |memory| memory / WIDEST_ELEMENT_BYTES);
    let is_safe = |Operand { desc, .. }: &Operand| {
        desc.format == desc.origin_format && least_count(desc) <= safe_count
    };
    if !(inputs.iter().all(is_safe) && view.outputs.iter().all(is_safe)) {
        check_closely(view, inputs, soc, findings);
    }
}

#[inline(never)]
fn check_closely(view: OpView, inputs: &[Operand], soc: &Soc, findings: &mut Vec<Finding>) {
    let groups = view.attr("groups");
    // One is enough: the op's other tensors are most likely large for the same reason.
    let mut first_oversized = None;
    let sides = [(inputs, Site::Input as fn(_, _) -> _), (view.outputs, Site::Output)];
    for (operands, site) in sides {
        for (slot, Operand { desc, .. }) in operands.iter().enumerate() {
            let site = || site(slot, Part::Shape);
            findings.extend(contradiction(view.op_type, groups, desc, soc, site));
            first_oversized = first_oversized.or_else(|| oversized(desc, soc, site()));
        }
    }
    findings.extend(first_oversized);
}

#[inline]
fn least_count(desc: &TensorDesc) -> u64 {
    desc.element_count().unwrap_or_else(|| least_count_in_general(desc))
}

#[inline(never)]
fn least_count_in_general(desc: &TensorDesc) -> u64 {
    let least = |(axis, &size): (usize, &i64)| match size {
        0.. => size as u64,
        _ => desc.ranges.get(axis).map_or(0, |&range| Dim::from_range(range).low() as u64),
    };
    desc.shape.iter().enumerate().map(least).fold(1, u64::saturating_mul)
}

fn oversized(desc: &TensorDesc, soc: &Soc, site: Site) -> Option<Finding> {
    let count = least_count(desc);
    let (bytes, memory) = (byte_size(count, desc.dtype)?, u128::from(soc.memory?));
    if bytes <= memory {
        return None;
    }
    let at_least = if desc.is_dynamic() || count == u64::MAX { "at least " } else { "" };
    let [bytes, memory] = [bytes, memory].map(in_binary_units);
    let message =
        format!("{desc} takes {at_least}{bytes}, and {} has {memory} of memory", soc.name);
    Some(Finding::new(EXCEEDS_MEMORY.raise(message), site))
}

/// A weight that is too large by itself has been reported with its op.
pub(super) fn weights(
    weights: &[&TensorDesc],
    soc: &Soc,
    mode: PrecisionMode,
) -> Option<Diagnostic> {
    let memory = u128::from(soc.memory?);
    let sizes = |float32_as: DataType| {
        weights.iter().filter_map(move |desc| {
            let dtype = if desc.dtype == DataType::FLOAT { float32_as } else { desc.dtype };
            byte_size(least_count(desc), dtype)
        })
    };
    let total: u128 = sizes(DataType::FLOAT).sum();
    if total <= memory || sizes(DataType::FLOAT).any(|bytes| bytes > memory) {
        return None;
    }
    let (count, name) = (counted(weights.len(), "weight"), &soc.name);
    let [shown, limit] = [total, memory].map(in_binary_units);
    let message = format!("the {count} take {shown} together, and {name} has {limit} of memory");
    let fault = EXCEEDS_MEMORY.raise(message).help("quantize the model, or split it over chips");
    let halved = sizes(DataType::FLOAT16).sum();
    if halved > memory || mode == PrecisionMode::KeepOrigin {
        return Some(fault);
    }
    let help = format!("they fit only if GE casts them to 16 bits ({})", in_binary_units(halved));
    Some(Diagnostic { severity: Severity::Warning, ..fault.help(help) })
}

fn contradiction(
    op_type: &str,
    groups: Option<&AttrValue>,
    desc: &TensorDesc,
    soc: &Soc,
    site: impl Fn() -> Site,
) -> Option<Finding> {
    // A depthwise filter is stored in groups that neither its format nor an attr states.
    let depthwise = desc.format == Format::FRACTAL_Z && op_type.starts_with("Depthwise");
    let unstated = !desc.has_logical_shape() || desc.origin_shape.is_empty();
    if desc.format.is_plain() || unstated || depthwise || desc.has_unknown_rank() {
        return None;
    }
    let mut usual = Blocking::new(&soc.blocks, desc);
    if let (0 | 1, Some(&AttrValue::Int(groups))) = (usual.groups, groups) {
        usual.groups = groups.try_into().unwrap_or(1);
    }
    let expected = usual.shape(desc, desc.format).ok()?;
    if agree(&expected, &desc.shape) || expected.contains(&UNKNOWN_RANK) {
        return None;
    }

    // Where the cube unit takes float32, its ops and their neighbours cut 32-bit tensors in eights.
    let narrow = soc.fp32_cube && desc.dtype.bits() == Some(32) && desc.c0_code == 0;
    for c0 in [Some(usual.c0), narrow.then_some(8)].into_iter().flatten() {
        for groups in [usual.groups, desc.sub_format.into()] {
            for axes in LOW_RANK_AXES.map(Some).into_iter().chain([None]) {
                let shape = Blocking { c0, groups, axes, ..usual }.shape(desc, desc.format);
                if shape.is_ok_and(|shape| agree(&shape, &desc.shape)) {
                    return None;
                }
            }
        }
    }
    let (expected, found, origin) = (List(&expected), List(&desc.shape), List(&desc.origin_shape));
    let TensorDesc { dtype, format, origin_format, .. } = desc;
    let message = format!(
        "expected {dtype}{origin} in {origin_format} to be stored as {expected} in {format}, \
         found {found}"
    );
    Some(Finding::labelled(STORAGE_SHAPE.raise(message), site(), format!("expected {expected}")))
}

fn agree(left: &[i64], right: &[i64]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(&a, &b)| a == b || a < 0 || b < 0)
}
