//! The declared outputs of an op against the inferred ones.

use opwright_ir::{DataType, Dim, List, Operand, Part, Site};
use opwright_registry::{Op, Output, Outputs};
use opwright_report::{counted, rules};

use crate::{Finding, Shortfall};

rules! {
    /// The outputs that you declared have another shape, dtype or count than the inputs lead to.
    ///
    /// A dynamic dim matches any size in its range. A scalar matches the shape `[1]`.
    ///
    /// ```json
    /// [{"op": "MatMul",
    ///   "input_desc": [{"format": "ND", "shape": [4, 8], "type": "float"},
    ///                  {"format": "ND", "shape": [8, 2], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [4, 8], "type": "float"}]}]
    /// ```
    Warning OUTPUT_MISMATCH = "output-mismatch";
}

/// `complete` says that the rule ran to its end, so that the number of outputs is known too.
#[inline(always)]
pub(crate) fn check(
    op: &Op,
    inferred: &Outputs,
    complete: bool,
    findings: &mut Vec<Finding>,
    shortfall: &mut Option<Shortfall>,
) {
    // Most ops have one static output, and it is as inferred.
    let is_as_declared = match (op.view.outputs, &inferred[..]) {
        ([Operand { desc, .. }], [Output { dtype, dims: Some(dims), .. }]) => {
            desc.dtype == *dtype && Dim::are_fixed_at(dims, &desc.origin_shape)
        }
        _ => false,
    };
    if !is_as_declared {
        check_each(op, inferred, complete, findings, shortfall);
    }
}

#[inline(never)]
fn check_each(
    op: &Op,
    inferred: &Outputs,
    complete: bool,
    findings: &mut Vec<Finding>,
    shortfall: &mut Option<Shortfall>,
) {
    let (op_type, declared) = (&op.prototype.op_type, op.view.outputs);
    let dynamic = || op.prototype.outputs.iter().any(|port| port.is_dynamic());
    if complete && declared.len() != inferred.len() && !declared.is_empty() && dynamic() {
        let expected = counted(inferred.len(), "output");
        let message = format!("{op_type}: expected {expected}, found {}", declared.len());
        return findings.push(Finding::new(OUTPUT_MISMATCH.raise(message), Site::Outputs));
    }

    for (slot, (declared, inferred)) in declared.iter().zip(inferred.iter()).enumerate() {
        let mut report = |part, what: &str, expected: String, found: String| {
            let message = format!(
                "{op_type}: expected output {slot} to have {what} {expected}, found {found}"
            );
            let (site, label) = (Site::Output(slot, part), format!("the inputs give {expected}"));
            findings.push(Finding::labelled(OUTPUT_MISMATCH.raise(message), site, label));
        };
        let (expected, found) = (inferred.dtype, declared.desc.dtype);
        if expected != found && ![expected, found].contains(&DataType::UNDEFINED) {
            report(Part::Type, "dtype", expected.to_string(), found.to_string());
        }
        let expected = inferred.dims.as_deref();
        if expected.is_some_and(|dims| Dim::are_fixed_at(dims, &declared.desc.origin_shape)) {
            continue;
        }
        let Some(found) = &declared.desc.dims() else { continue };
        match expected {
            Some(expected) if !agree(expected, found) => {
                report(
                    Part::OriginShape,
                    "shape",
                    List(expected).to_string(),
                    List(found).to_string(),
                );
            }
            Some(expected) if !is_left_open(expected, found) => {}
            _ => *shortfall = Some(Shortfall::OpenOutputs),
        }
    }
}

/// Whether a size is declared where the inputs allow several.
fn is_left_open(inferred: &[Dim], declared: &[Dim]) -> bool {
    inferred
        .iter()
        .zip(declared)
        .any(|(ours, theirs)| ours.size().is_none() && theirs.size().is_some())
}

#[inline]
fn agree(left: &[Dim], right: &[Dim]) -> bool {
    match (left, right) {
        ([], [dim]) | ([dim], []) => dim.admits(1),
        _ => left.len() == right.len() && left.iter().zip(right).all(|(a, &b)| a.meet(b).is_some()),
    }
}
