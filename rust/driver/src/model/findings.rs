//! One diagnostic for each cause, whatever the number of nodes and gears that it holds for.

use foldhash::{HashMap, HashSet};
use opwright_lower::{Finding, Kind, Program};
use opwright_report::{Diagnostic, Gap, Notes, Report, Severity, counted, listed};

const NOT_LOWERED: Gap = Gap::new("not judged:", "node", "");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// A gap in Opwright is a note, and a fault that may never be reached is a warning.
    Check,
    /// Whatever keeps a graph from being written is an error.
    Graph,
}

pub struct Findings {
    pub notes: Notes,
    goal: Goal,
    gear_count: usize,
    groups: Vec<Group>,
    /// By rule and message.
    positions: HashMap<(String, String), usize>,
    /// By node and by the message without its numbers, which is all that gears differ in.
    alike: HashMap<(Option<String>, String), usize>,
}

/// One diagnostic of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId(usize);

struct Group {
    first: Diagnostic,
    /// The position of its first node in the model.
    rank: usize,
    nodes: Vec<String>,
    seen: HashSet<String>,
    /// `None` once it is known to hold whatever the gear.
    gears: Option<Vec<String>>,
}

impl Findings {
    pub fn new(goal: Goal, gear_count: usize) -> Self {
        let (notes, groups, positions, alike) = Default::default();
        Self { notes, goal, gear_count, groups, positions, alike }
    }

    pub fn has_errors(&self) -> bool {
        self.groups.iter().any(|group| group.first.is_error())
    }

    /// Takes what one pass has found, and gives the diagnostics that it went into.
    pub fn add(
        &mut self,
        program: &Program,
        found: Vec<Finding>,
        gear: Option<&str>,
    ) -> Vec<GroupId> {
        let (mut gaps, mut groups) = (Notes::default(), Vec::new());
        for Finding { source, kind, mut diagnostic } in found {
            match (kind, self.goal) {
                (Kind::Gap, Goal::Check) => {
                    let (op_type, message) = (program.source(source).0, &diagnostic.message);
                    let heading = format!("cannot lower {}: ", op_type.escape_debug());
                    let reason = message.strip_prefix(&heading).unwrap_or(message);
                    gaps.count(NOT_LOWERED.because(reason), [(op_type, 1)]);
                    continue;
                }
                (Kind::Dormant, goal) => {
                    diagnostic.message += "; its branch or loop body would fail if it ran";
                    if goal == Goal::Check {
                        diagnostic.severity = Severity::Warning;
                    }
                }
                _ => {}
            }
            groups.push(self.group(diagnostic, source.index(), gear));
        }
        self.notes.overlay(gaps);
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// Says that what was found for an earlier gear holds for `gear` too.
    pub fn repeat(&mut self, groups: &[GroupId], gear: &str) {
        groups.iter().for_each(|&GroupId(at)| self.groups[at].add_gear(Some(gear)));
    }

    fn group(&mut self, diagnostic: Diagnostic, rank: usize, gear: Option<&str>) -> GroupId {
        let key = (diagnostic.rule.to_string(), diagnostic.message.clone());
        let node = diagnostic.node.clone();
        let form = gear.map(|_| (node.clone(), diagnostic.message.replace(char::is_numeric, "")));
        let is_of_other_gear = |&at: &usize| {
            let last = self.groups[at].gears.as_ref().and_then(|gears| gears.last());
            last.zip(gear).is_some_and(|(last, gear)| last != gear)
        };
        let alike =
            form.as_ref().and_then(|form| self.alike.get(form)).copied().filter(is_of_other_gear);
        let position = self.positions.get(&key).copied().or(alike).unwrap_or_else(|| {
            let (nodes, seen, gears) = (Vec::new(), HashSet::default(), Some(Vec::new()));
            self.groups.push(Group { first: diagnostic, rank, nodes, seen, gears });
            self.groups.len() - 1
        });
        self.positions.insert(key, position);
        if let Some(form) = form {
            self.alike.entry(form).or_insert(position);
        }
        let group = &mut self.groups[position];
        group.nodes.extend(node.filter(|node| group.seen.insert(node.clone())));
        group.add_gear(gear);
        GroupId(position)
    }

    pub fn into_report(mut self) -> Report {
        self.groups.sort_by_key(|group| group.rank);
        let diagnostics = self.groups.into_iter().map(|group| group.told(self.gear_count));
        Report { diagnostics: diagnostics.collect(), ..self.notes.into() }
    }
}

impl Group {
    fn add_gear(&mut self, gear: Option<&str>) {
        match (&mut self.gears, gear) {
            (Some(gears), Some(gear)) if gears.last().is_none_or(|last| last != gear) => {
                gears.push(gear.into());
            }
            (gears, None) => *gears = None,
            _ => {}
        }
    }

    fn told(self, gear_count: usize) -> Diagnostic {
        let mut diagnostic = self.first;
        let mut extent = Vec::new();
        if let [_, others @ ..] = &self.nodes[..]
            && !others.is_empty()
        {
            extent.push(counted(self.nodes.len(), "node"));
            diagnostic.notes.push(format!("also at {}", listed(others, ", ")));
        }
        if let Some(gears) = self.gears.filter(|gears| gears.len() < gear_count) {
            extent.push(format!("with {}", listed(&gears, "; ")));
        }
        if !extent.is_empty() {
            diagnostic.message += &format!(" ({})", extent.join(", "));
        }
        diagnostic
    }
}
