//! One diagnostic for a cause, whatever the number of chips and nodes that it holds for.

use foldhash::HashMap;
use opwright_report::{Diagnostic, counted, listed};

use super::storage::EXCEEDS_MEMORY;
use crate::Finding;

/// Keeps an op with thousands of faulty tensors from taking quadratic time.
const MAX_COMPARED: usize = 256;

/// The findings about one op, on one chip after another.
#[derive(Default)]
pub(super) struct AcrossChips<'a>(Vec<(Finding, Vec<&'a str>)>);

impl<'a> AcrossChips<'a> {
    #[cold]
    pub fn add(&mut self, chip: &'a str, found: impl Iterator<Item = Finding>) {
        let earlier = self.0.len().min(MAX_COMPARED);
        for finding in found {
            let Diagnostic { rule, severity, message, .. } = &finding.diagnostic;
            let has_same_cause = |(known, chips): &&mut (Finding, Vec<&str>)| {
                (&known.diagnostic.rule, &known.sites) == (rule, &finding.sites)
                    && known.diagnostic.severity == *severity
                    && (rule == EXCEEDS_MEMORY.name
                        || *message == renamed(&known.diagnostic.message, chips[0], chip))
            };
            match self.0[..earlier].iter_mut().find(has_same_cause) {
                Some((known, chips)) => {
                    absorb(&mut known.diagnostic, finding.diagnostic, chip);
                    chips.extend((!chips.contains(&chip)).then_some(chip));
                }
                None => self.0.push((finding, vec![chip])),
            }
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[cold]
    pub fn finish(self, findings: &mut Vec<Finding>) {
        for (mut finding, chips) in self.0 {
            if let [first, .., last] = chips[..] {
                let all = format!("{} and {last}", chips[..chips.len() - 1].join(", "));
                finding.diagnostic.message = renamed(&finding.diagnostic.message, first, &all);
            }
            findings.push(finding);
        }
    }
}

/// A message names its chip after the word `on`, unless it gives a figure of that chip.
fn renamed(message: &str, chip: &str, others: &str) -> String {
    message.replacen(&format!(" on {chip}"), &format!(" on {others}"), 1)
}

/// Keeps as notes what `other` says differently.
fn absorb(known: &mut Diagnostic, other: Diagnostic, chip: &str) {
    let help = other.help.filter(|help| known.help.as_ref() != Some(help));
    let help = help.map(|help| format!("on {chip}: {help}"));
    let figure = (other.rule == EXCEEDS_MEMORY.name).then_some(other.message);
    for note in figure.into_iter().chain(help).chain(other.notes) {
        if !known.notes.contains(&note) {
            known.notes.push(note);
        }
    }
}

/// Leaves one of the diagnostics about targets that say the same of several nodes.
pub fn merge_nodes(diagnostics: &mut Vec<Diagnostic>) {
    let (mut positions, mut kept) = (HashMap::default(), Vec::<(Diagnostic, Vec<String>)>::new());
    for diagnostic in diagnostics.drain(..) {
        if let Some(node) = diagnostic.node.as_ref().filter(|_| super::raised(&diagnostic)) {
            let cause = (diagnostic.rule.clone(), diagnostic.message.clone());
            let position = *positions.entry(cause).or_insert(kept.len());
            if let Some((_, others)) = kept.get_mut(position) {
                others.push(node.clone());
                continue;
            }
        }
        kept.push((diagnostic, Vec::new()));
    }
    for (mut diagnostic, others) in kept {
        if !others.is_empty() {
            diagnostic.message += &format!(" ({})", counted(others.len() + 1, "node"));
            diagnostic.notes.push(format!("also at {}", listed(&others, ", ")));
        }
        diagnostics.push(diagnostic);
    }
}
