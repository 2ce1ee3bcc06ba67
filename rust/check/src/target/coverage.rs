//! The verdicts of a whole run, and the notes that say what was and was not checked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use opwright_ir::Name;
use opwright_report::{Gap, Notes, counted, grouped, quoted};
use opwright_target::{Target, Verdict};

/// The number of ops with each verdict.
pub(super) type Counts = [u64; Verdict::ALL.len()];

/// Op types in the portability table, the worst first.
const MAX_ROWS: usize = 100;

/// By op type and target. It holds only sums, so the order in which work was done leaves no trace.
#[derive(Default)]
pub struct Coverage(BTreeMap<Name, Vec<Counts>>);

impl Coverage {
    pub fn merge(&mut self, other: Self) {
        if self.0.is_empty() {
            return *self = other;
        }
        other.0.into_iter().for_each(|(op_type, row)| self.add(op_type, row));
    }

    pub(super) fn times(mut self, factor: u64) -> Self {
        self.0.values_mut().flat_map(|row| row.as_flattened_mut()).for_each(|it| *it *= factor);
        self
    }

    pub(super) fn add(&mut self, op_type: Name, row: Vec<Counts>) {
        let sums = self.0.entry(op_type).or_insert_with(|| vec![Counts::default(); row.len()]);
        for (sum, count) in sums.as_flattened_mut().iter_mut().zip(row.as_flattened()) {
            *sum += count;
        }
    }

    /// `targets` are those that the checkers had.
    pub fn notes(&self, targets: &[Target]) -> Notes {
        let mut notes = Notes::default();
        for (column, target) in targets.iter().enumerate() {
            let trap = target.soc().and_then(|soc| soc.name_trap());
            trap.into_iter().for_each(|trap| notes.remark(trap));
            notes.remark(self.summary(column, target));
        }
        match targets {
            [only] => self.count_gaps(only, &mut notes),
            _ if self.0.is_empty() => {}
            // The table has every op type, with its count and its verdicts.
            _ => notes.remark(self.portability(targets)),
        }
        notes
    }

    fn count_gaps(&self, target: &Target, notes: &mut Notes) {
        const KERNELS: Gap = Gap::new("not judged: the kernels of", "op", "");
        let name = target.name();
        let no_table = match target.has_tables() {
            true => format!("the built-in tables for {name} do not know them"),
            false => format!("no kernel table for {name}"),
        };
        let reasons = [
            (Verdict::NoTable, no_table),
            (Verdict::NotJudged, "an error or an unknown dtype is in the way".into()),
            (Verdict::DecidedByCode, "decided by code, so only atc can confirm them".into()),
        ];
        for (verdict, reason) in reasons {
            let counts = self.0.iter().map(|(name, row)| (name.as_str(), row[0][verdict as usize]));
            notes.count(KERNELS.because(reason), counts);
        }
    }

    fn summary(&self, column: usize, target: &Target) -> String {
        let name = target.name();
        let Some(soc) = target.soc() else {
            return format!("{name}: checked prototypes and shapes; it has no kernel tables");
        };
        let total = |verdict: usize| self.0.values().map(|row| row[column][verdict]).sum();
        let verdicts = breakdown(&std::array::from_fn(total));
        let (release, family) = (target.release(), &soc.family);
        let (memory, no_memory) = match soc.memory {
            Some(_) => (", device memory", ""),
            None => ("", "device memory, whose size CANN does not state; "),
        };
        let beyond = "most fusion passes, and most limits that kernels set on shapes";
        let (tables, no_tables) = match (target.has_tables(), &target.version) {
            (true, _) if !target.has_built_in_tables() => {
                (format!("the kernel tables of {release}"), beyond.into())
            }
            (true, version) => (
                format!("the built-in kernel tables, from {release}"),
                match version {
                    Some(it) => format!("{beyond}; your CANN {it} has no table for {family}"),
                    None => format!("{beyond}; for your own release, name it with --toolkit"),
                },
            ),
            (false, Some(_)) => (
                "bfloat16 support".into(),
                format!("CANN's kernels, as {release} has no table for {family}"),
            ),
            (false, None) => (
                "bfloat16 support".into(),
                "CANN's kernels: name a toolkit or a snapshot with --toolkit".to_string(),
            ),
        };
        format!(
            "{name}: {verdicts}\n\
             checked: storage layouts{memory} and {tables}\n\
             not checked: {no_memory}{no_tables}"
        )
    }

    fn portability(&self, targets: &[Target]) -> String {
        let worst = |counts: &Counts| counts.iter().rposition(|&count| count > 0);
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|(_, row)| Reverse(row.iter().map(worst).max()));

        let names = targets.iter().map(|target| target.name().to_owned());
        let mut lines =
            vec![Vec::from_iter(["op type".into(), "ops".into()].into_iter().chain(names))];
        for (op_type, row) in rows.iter().take(MAX_ROWS) {
            let start = [shown(op_type), grouped(row[0].iter().sum())];
            lines.push(start.into_iter().chain(row.iter().map(cell)).collect());
        }
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
        let widths: Vec<_> = (0..lines[0].len()).filter_map(width).collect();

        let mut table = String::from("portability");
        for line in &lines {
            let cells = line.iter().zip(&widths).map(|(text, &width)| format!("{text:width$}"));
            table += "\n";
            table += cells.collect::<Vec<_>>().join("  ").trim_end();
        }
        if rows.len() > MAX_ROWS {
            table +=
                &format!("\nand {}, none worse", counted(rows.len() - MAX_ROWS, "more op type"));
        }
        table
    }
}

fn shown(op_type: &str) -> String {
    quoted(op_type).trim_matches('`').into()
}

fn present(counts: &Counts) -> Vec<(Verdict, u64)> {
    Verdict::ALL.into_iter().zip(*counts).filter(|&(_, count)| count > 0).collect()
}

/// As in `listed (12), decided by code (3)`.
fn breakdown(counts: &Counts) -> String {
    let part =
        |(verdict, count): (Verdict, u64)| format!("{} ({})", verdict.name(), grouped(count));
    match Vec::from_iter(present(counts).into_iter().map(part)) {
        parts if parts.is_empty() => "no ops".into(),
        parts => parts.join(", "),
    }
}

fn cell(counts: &Counts) -> String {
    match present(counts)[..] {
        [(only, _)] => only.name().into(),
        _ => breakdown(counts),
    }
}
