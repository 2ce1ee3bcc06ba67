//! What stands in the way of a graph, and how it is told.

use opwright_check::INCOMPATIBLE_INPUTS;
use opwright_report::Diagnostic;

use crate::rules::{INVALID_MODEL, INVALID_NODE, UNSUPPORTED_FORM, UNSUPPORTED_OP};
use crate::tape::Tape;
use crate::{Cause, Refusal, SourceId};

pub(crate) struct Obstacle {
    pub source: SourceId,
    pub refusal: Refusal,
    /// Whether the node lies outside every branch and loop.
    pub always_runs: bool,
}

/// What there is to say of one node, or of the model as a whole.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Finding {
    pub source: SourceId,
    pub kind: Kind,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// An error or a warning that holds whatever is done with the model.
    Fault,
    /// A fault in a branch or a loop body, which may never run. No graph can hold it.
    Dormant,
    /// The model may be right, but Opwright cannot lower it.
    Gap,
}

impl Obstacle {
    pub fn findings(&self, tape: &Tape) -> Vec<Finding> {
        let (source, reason) = (self.source, &self.refusal);
        let op_type = tape.text(tape[source].op_type).escape_debug();
        let gap = || format!("cannot lower {op_type}: {reason}");
        let (kind, diagnostics) = match &*reason.0 {
            Cause::FollowOn(_) => return Vec::new(),
            Cause::UnsupportedOp => {
                let help = "add a lowering or a prototype for it with --ops";
                (Kind::Gap, vec![UNSUPPORTED_OP.raise(gap()).help(help)])
            }
            Cause::Unsupported(_) => (Kind::Gap, vec![UNSUPPORTED_FORM.raise(gap())]),
            Cause::Invalid(_) if source != SourceId::MODEL => {
                (Kind::Fault, vec![INVALID_NODE.raise(format!("{op_type}: {reason}"))])
            }
            Cause::Invalid(_) | Cause::Limit(_) => (Kind::Fault, vec![INVALID_MODEL.raise(gap())]),
            Cause::Faults(faults) => (Kind::Fault, faults.clone()),
        };
        let finding = |diagnostic: Diagnostic| {
            let is_dormant = !self.always_runs && diagnostic.rule == INCOMPATIBLE_INPUTS.name;
            tape.finding(source, if is_dormant { Kind::Dormant } else { kind }, diagnostic)
        };
        diagnostics.into_iter().map(finding).collect()
    }
}

impl Tape {
    pub fn finding(&self, source: SourceId, kind: Kind, mut diagnostic: Diagnostic) -> Finding {
        if source != SourceId::MODEL {
            diagnostic.node = Some(self.text(self[source].name).to_string());
        }
        Finding { source, kind, diagnostic }
    }
}
