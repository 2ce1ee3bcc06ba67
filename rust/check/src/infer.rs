//! Inference for one op on its own.

use opwright_ir::{DataType, OpView, Site, TensorDesc};
use opwright_registry::{Input, Op, PortTypes, Registry};

use crate::attrs::UNKNOWN_ATTR;
use crate::checker::DOUBTFUL_INPUTS;
use crate::descs::NEGATIVE_RANGE;
use crate::ports::{EXTRA_TENSOR, MISPLACED_INPUT, UNLISTED_DTYPE};
use crate::{Checker, Finding, Sound};

/// The descs of an op's outputs, with an unknown rank or dtype wherever that cannot be known.
///
/// It fails on errors, and on the warnings about what GE's own inference would fail on.
pub fn infer(registry: &Registry, view: OpView) -> Result<Vec<TensorDesc>, Vec<Finding>> {
    let definition = registry.get(view.op_type).map(|found| &**found);
    let mut checker = Checker::new(registry);
    let inferred = checker.check(view, definition, Sound::WHOLE);
    let is_distrusted = inferred.as_ref().is_some_and(|inferred| inferred.outputs.is_distrusted());
    let descs = inferred.map(|inferred| {
        inferred.outputs.iter().map(|output| output.to_desc(&inferred.op)).collect()
    });
    let op = definition.and_then(|definition| Op::bind(&definition.prototype, view));
    let mut findings = checker.findings;
    findings.retain(|finding| spoils_answer(finding, op.as_ref(), is_distrusted));
    descs.filter(|_| findings.is_empty()).ok_or(findings)
}

fn spoils_answer(finding: &Finding, op: Option<&Op>, is_distrusted: bool) -> bool {
    let rule = &finding.diagnostic.rule;
    if let (Some(op), Site::Input(slot, _), true) =
        (op, &finding.sites[0].0, rule == UNLISTED_DTYPE.name)
    {
        return op.input_in(*slot).is_some_and(|input| has_enforced_dtypes(op, input));
    }
    if rule == DOUBTFUL_INPUTS.name {
        return is_distrusted;
    }
    ![&UNKNOWN_ATTR, &NEGATIVE_RANGE, &MISPLACED_INPUT, &EXTRA_TENSOR]
        .iter()
        .any(|harmless| rule == harmless.name)
}

/// A port's own list is advisory. GE does enforce a symbol's set, and it fails on constant axes and
/// sizes in integers other than int32 and int64.
fn has_enforced_dtypes(op: &Op, input: Input) -> bool {
    let is_index = |dtype| matches!(dtype, DataType::INT32 | DataType::INT64);
    let is_other_integer = input.dtype().is_integer() && !is_index(input.dtype());
    let takes_indices =
        op.prototype.dtypes_of(input.port).is_some_and(|it| it.iter().all(is_index));
    let is_constant = input.operand.value.has_elements();
    matches!(input.port.types, PortTypes::Symbol(_))
        || (takes_indices && is_constant && is_other_integer)
}
