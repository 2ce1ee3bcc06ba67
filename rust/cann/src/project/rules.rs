//! The rules between files.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use opwright_report::{Diagnostic, Gap, quoted, rules};
use opwright_target::Soc;

use super::Projects;
use super::compare::{Difference, Topic, Wording, differences};
use super::findings::{Finding, Findings};
use super::pairing::{Member, Op};
use crate::description::{Description, Medium};
use crate::source::lacked_dtype;

rules! {
    /// Two files of one op give its inputs or outputs different names, orders or kinds.
    ///
    /// A graph is built by the header, and a kernel is chosen by the OpDef, the op info and the
    /// binary config. If they disagree, a tensor may reach the wrong port, or no kernel is found.
    /// Some differences are deliberate, such as an input that a fusion pass adds.
    Warning MISMATCHED_PORTS = "mismatched-ports";

    /// Two files of one op disagree on an attr: its name, position, type or default, or whether it
    /// is required.
    ///
    /// A graph takes its defaults from the header, and a direct `aclnn` call from the OpDef. Tiling
    /// code reads attrs by position. So the op may compute one thing in a graph and another outside.
    Warning MISMATCHED_ATTRS = "mismatched-attrs";

    /// One file of an op lists a dtype that another, which should cover it, does not.
    ///
    /// A kernel may take fewer dtypes than the header lists, but a further one is hidden from those
    /// who read the header. A binary config should list only what the OpDef has for that chip.
    Warning MISMATCHED_DTYPES = "mismatched-dtypes";

    /// One op type is declared twice, with different ports or attrs.
    ///
    /// Only one of the two can be loaded or installed. Rename one of the ops, or make them equal.
    Warning CONFLICTING_DECLARATION = "conflicting-declaration";
}

const UNPAIRED: Gap = Gap::new(
    "not judged: the names in the kernel files of",
    "op",
    "no header or OpDef was read with them",
);

/// Further files with one fault that a diagnostic names.
const MOST_REPEATS: usize = 8;

impl Projects {
    pub(super) fn compare_files(&self, op: &Op, findings: &mut Findings) {
        let Some((&hub, others)) = op.members.split_first() else { return };
        let header = self.first_of(op, |it| it.medium == Medium::Header);
        let mut seen = HashMap::default();
        for &member in others {
            // A CPU kernel owes nothing to that of the AI Core.
            let ours = self.description(member);
            let base = header.filter(|_| ours.engine.is_cpu()).unwrap_or(hub);
            let theirs = self.description(base);
            if ours.medium == theirs.medium
                && ours.engine == theirs.engine
                && ours.definition().is_some()
            {
                self.compare_rivals([member, base], &mut seen, findings);
                continue;
            }
            // One chip's kernel may differ from another's.
            if theirs.family.is_some() && theirs.family != ours.family {
                continue;
            }
            for difference in differences(ours, theirs) {
                let Wording { topic, subject, ours: here, theirs: there } = &difference.wording;
                let rule = match topic {
                    Topic::Ports => &MISMATCHED_PORTS,
                    Topic::Attrs => &MISMATCHED_ATTRS,
                    Topic::Dtypes => &MISMATCHED_DTYPES,
                };
                let [one, other] = match [ours.noun(), theirs.noun()] {
                    [one, other] if one == other => ["one place", "another"],
                    nouns => nouns,
                };
                let diagnostic =
                    rule.raise(format!("{subject} {here} in {one}, but {there} in {other}"));
                add(diagnostic, difference, [member, base], theirs.noun(), &mut seen, findings);
            }
        }
        if !op.has_prototype {
            findings.notes.count(UNPAIRED, [(self.description(hub).op_type.value.as_str(), 1)]);
        }
    }

    /// Holds each project to the one that counts, by a kind of file that both have if there is one.
    pub(super) fn compare_projects(&self, ops: &[Op], findings: &mut Findings) {
        let Some((winner, others)) = ops.split_last() else { return };
        let mut seen = HashMap::default();
        for op in others {
            let both = |test: &dyn Fn(&Description) -> bool| {
                Some([self.first_of(op, test)?, self.first_of(winner, test)?])
            };
            let media = [Medium::Header, Medium::Source, Medium::Msopgen];
            let alike = media.into_iter().find_map(|medium| both(&|it| it.medium == medium));
            if let Some(rivals) = alike.or_else(|| both(&|it| it.definition().is_some())) {
                self.compare_rivals(rivals, &mut seen, findings);
            }
        }
    }

    /// Two versions of an op often differ in their dtypes, and graphs can use either all the same.
    fn compare_rivals(&self, rivals: [Member; 2], seen: &mut Seen, findings: &mut Findings) {
        let [ours, theirs] = rivals.map(|member| self.description(member));
        if let Some(difference) = first_conflict(ours, theirs) {
            let diagnostic = conflict(ours, &difference.wording);
            add(diagnostic, difference, rivals, "the other declaration", seen, findings);
        }
    }

    /// An OpDef's reader has told of its own dtypes, and its binary configs have no others.
    pub(super) fn check_chips(&self, op: &Op, findings: &mut Findings) {
        let has_op_def = self.first_of(op, |it| it.medium == Medium::Source).is_some();
        let mut seen = HashSet::default();
        for &member in &op.members {
            let described = self.description(member);
            let Some(family) = described.family.as_deref() else { continue };
            let is_told = has_op_def && described.medium == Medium::BinaryConfig;
            let Some(soc) = Soc::of_family(family).filter(|_| !is_told) else { continue };
            for port in described.lists.iter().flat_map(|list| &list.parts) {
                let lacked = port.dtypes.iter().filter(|it| soc.lacks(it.value));
                let lacked = Vec::from_iter(lacked.filter(|it| seen.insert((family, it.value))));
                let Some(first) = lacked.first() else { continue };
                let name = port.name.as_ref().map_or("", |name| &name.value);
                let dtypes = lacked.iter().map(|dtype| dtype.value);
                let fault = lacked_dtype(name, dtypes, &[family], first.span);
                findings.found.push(Finding {
                    diagnostic: Diagnostic { labels: Vec::new(), ..fault },
                    site: (member.document, first.span),
                    counterpart: None,
                    repeats: Vec::new(),
                });
            }
        }
    }

    pub(super) fn first_of(&self, op: &Op, test: impl Fn(&Description) -> bool) -> Option<Member> {
        op.members.iter().copied().find(|&member| test(self.description(member)))
    }
}

/// The position of the finding for each difference.
type Seen = HashMap<Wording, usize>;

/// The configs of five chips that make one slip give one diagnostic.
fn add(
    diagnostic: Diagnostic,
    Difference { wording, spans }: Difference,
    [ours, theirs]: [Member; 2],
    their_noun: &'static str,
    seen: &mut Seen,
    findings: &mut Findings,
) {
    let site = (ours.document, spans[0]);
    match seen.entry(wording) {
        Entry::Occupied(position) => {
            let Finding { site: first, repeats, .. } = &mut findings.found[*position.get()];
            if repeats.len() < MOST_REPEATS && repeats.last().unwrap_or(first).0 != site.0 {
                repeats.push(site);
            }
        }
        Entry::Vacant(position) => {
            position.insert(findings.found.len());
            let counterpart = Some(((theirs.document, spans[1]), their_noun));
            findings.found.push(Finding { diagnostic, site, counterpart, repeats: Vec::new() });
        }
    }
}

pub(super) fn first_conflict(ours: &Description, theirs: &Description) -> Option<Difference> {
    differences(ours, theirs).into_iter().find(|it| it.wording.topic != Topic::Dtypes)
}

pub(super) fn conflict(ours: &Description, wording: &Wording) -> Diagnostic {
    let Wording { subject, ours: here, theirs: there, .. } = wording;
    let op_type = quoted(&ours.op_type.value);
    let subject = if *subject == op_type {
        "it"
    } else {
        subject.trim_end_matches(&format!(" of {op_type}"))
    };
    let message = format!(
        "{op_type} is declared twice: {subject} {here} here, but {there} in the other place"
    );
    CONFLICTING_DECLARATION.raise(message).help("rename one of the ops, or make the two agree")
}
