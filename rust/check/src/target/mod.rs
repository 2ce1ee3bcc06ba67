//! The rules that ask whether an op will run on a target.

mod causes;
mod coverage;
mod defects;
mod kernels;
mod ledger;
mod storage;

use causes::AcrossChips;
pub use causes::merge_nodes;
pub use coverage::Coverage;
use ledger::Ledger;
use opwright_ir::{DataType, OpView, Operand, Site, TensorDesc};
use opwright_registry::{Definition, Op};
use opwright_report::{Diagnostic, Rule};
use opwright_target::{Judgement, Offer, PrecisionMode, Query, Soc, Target, Verdict};

use crate::{Finding, Inferred};

pub(crate) static RULES: [&[&Rule]; 3] = [kernels::RULES, defects::RULES, storage::RULES];

/// Whether one of these rules raised the diagnostic.
pub(crate) fn raised(diagnostic: &Diagnostic) -> bool {
    RULES.into_iter().flatten().any(|rule| diagnostic.rule == rule.name)
}

/// Whether it is a verdict on kernels. In a graph, its message names no size.
pub fn is_about_kernels(diagnostic: &Diagnostic) -> bool {
    [kernels::RULES, defects::RULES].into_iter().flatten().any(|rule| diagnostic.rule == rule.name)
}

/// What becomes of an op before GE looks for its kernel, as far as its source can tell.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Fate {
    #[default]
    Compiled,
    /// It depends on constants alone, so GE works it out while it compiles.
    Folded,
    /// It computes with shapes, which GE does on the host.
    OnHost,
    /// GE never sees it: it is a piece of Opwright's own lowering.
    Unseen,
}

pub(crate) struct TargetRules<'r> {
    targets: &'r [Target],
    mode: PrecisionMode,
    ledger: Ledger<'r>,
}

/// An op that the other rules are done with.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub view: OpView<'a>,
    pub definition: Option<&'a Definition>,
    pub inferred: Option<&'a Inferred<'a>>,
    /// Whether they found no error.
    pub intact: bool,
    pub fate: Fate,
}

impl<'r> TargetRules<'r> {
    pub fn new(targets: &'r [Target], mode: PrecisionMode) -> Self {
        Self { targets, mode, ledger: Ledger::new(targets) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn setting(&self) -> (&'r [Target], PrecisionMode) {
        (self.targets, self.mode)
    }

    pub fn chips(&self) -> impl Iterator<Item = &'r Soc> {
        self.targets.iter().filter_map(Target::soc)
    }

    pub fn judge_weights(&self, weights: &[&TensorDesc]) -> Vec<Diagnostic> {
        let mut merged = AcrossChips::default();
        for soc in self.chips() {
            let found = storage::weights(weights, soc, self.mode);
            merged.add(&soc.name, found.into_iter().map(|it| Finding::new(it, Site::Op)));
        }
        let mut findings = Vec::new();
        merged.finish(&mut findings);
        findings.into_iter().map(|finding| finding.diagnostic).collect()
    }

    pub fn fork(&self) -> Self {
        Self { ledger: self.ledger.fork(), ..*self }
    }

    pub fn absorb(&mut self, fork: Self, times: u64) {
        self.ledger.absorb(fork.ledger, times);
    }

    pub fn into_coverage(self) -> Coverage {
        self.ledger.into_coverage()
    }

    /// Returns whether each target's kernels either take the op without a word or refuse it.
    #[inline]
    pub fn check(&mut self, subject: Subject, in_graph: bool, findings: &mut Vec<Finding>) -> bool {
        let Subject { view, definition, inferred, .. } = subject;
        let rebound;
        let op = match inferred {
            Some(inferred) if in_graph && lacks_outputs(view) => {
                return self.check_with_inferred_outputs(subject, inferred, findings);
            }
            Some(inferred) => Some(&inferred.op),
            None => {
                rebound = definition.and_then(|known| Op::bind(&known.prototype, view));
                rebound.as_ref()
            }
        };
        self.judge(subject, &Query { view, op, mode: self.mode, in_graph }, findings)
    }

    fn check_with_inferred_outputs(
        &mut self,
        subject: Subject,
        Inferred { op, outputs }: &Inferred,
        findings: &mut Vec<Finding>,
    ) -> bool {
        let descs: Vec<TensorDesc> = outputs.iter().map(|output| output.to_desc(op)).collect();
        let name = |slot: usize| op.view.outputs.get(slot).map_or("", |declared| declared.name);
        let outputs: Vec<_> =
            descs.iter().enumerate().map(|(slot, desc)| Operand::new(name(slot), desc)).collect();
        let view = OpView { outputs: &outputs, ..op.view };
        let op = Op::bind(op.prototype, view);
        let query = Query { view, op: op.as_ref(), mode: self.mode, in_graph: true };
        self.judge(subject, &query, findings)
    }

    #[inline]
    fn judge(&mut self, subject: Subject, query: &Query, findings: &mut Vec<Finding>) -> bool {
        if query.view.op_type.is_empty() {
            return false;
        }
        if subject.fate == Fate::Unseen {
            self.check_storage(query, findings);
            return true;
        }
        let row = self.ledger.row(query.view.op_type, subject.definition);
        let (before, mut decided) = (findings.len(), true);
        let mut merged = AcrossChips::default();
        for ((target, offer), counts) in self.targets.iter().zip(&*row.offers).zip(&mut row.counts)
        {
            let (verdict, is_decided) = match subject.intact {
                true => judge_on(target, offer, query, subject.fate, findings),
                false => (Verdict::NotJudged, false),
            };
            counts[verdict as usize] += 1;
            decided &= is_decided;
            if findings.len() > before {
                merged.add(target.name(), findings.drain(before..));
            }
        }
        if !merged.is_empty() {
            merged.finish(findings);
        }
        decided
    }

    /// The results of an unseen op may still be tensors of the model.
    #[cold]
    fn check_storage(&self, query: &Query, findings: &mut Vec<Finding>) {
        let (before, mut merged) = (findings.len(), AcrossChips::default());
        for soc in self.chips() {
            storage::check(query, soc, findings);
            merged.add(&soc.name, findings.drain(before..));
        }
        merged.finish(findings);
    }
}

/// Gives the verdict, and whether the kernels either take the op without a word or refuse it.
///
/// Out of line: the compiler would prepare all of it ahead of a loop that mostly runs once.
#[inline(never)]
fn judge_on(
    target: &Target,
    offer: &Offer,
    query: &Query,
    fate: Fate,
    findings: &mut Vec<Finding>,
) -> (Verdict, bool) {
    let judgement = match fate {
        Fate::Folded | Fate::OnHost if !offer.is_custom => {
            Judgement::Plain(Verdict::NoKernelNeeded)
        }
        _ => offer.judge(query),
    };
    if let Some(soc) = target.soc() {
        kernels::Case { target, soc, offer, query }.report(&judgement, findings);
        if let Some(op) = query.op {
            defects::check(op, soc, findings);
        }
        storage::check(query, soc, findings);
    }
    let is_decided = matches!(
        judgement,
        Judgement::Plain(Verdict::Listed | Verdict::ListedWithCast) | Judgement::Refused
    );
    (judgement.verdict(), is_decided)
}

pub(crate) fn lacks_outputs(view: OpView) -> bool {
    view.outputs.is_empty() || view.outputs.iter().any(|it| it.desc.dtype == DataType::UNDEFINED)
}
