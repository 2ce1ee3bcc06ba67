//! The kernel tables that are known with no toolkit.
//!
//! `kernels.txt` is sorted. A line is decoded when it is first asked for.

use std::sync::{Arc, LazyLock, OnceLock};

use opwright_registry::PortKind;

use crate::entry::{attr_limit, dtype};
use crate::kernel::Side;
use crate::{Engine, Kernel, KernelPort};

struct Line {
    op_type: &'static str,
    rest: &'static str,
    kernel: OnceLock<Arc<Kernel>>,
}

static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let lines = include_str!("kernels.txt").lines().filter(|line| !line.starts_with('#'));
    let line = |(op_type, rest)| Line { op_type, rest, kernel: OnceLock::new() };
    lines.filter_map(|line| line.split_once(' ')).map(line).collect()
});

/// The family whose kernels come from CANN's open OpDefs, which are not all that it has.
const OPEN_FAMILY: &str = "ascend950";

const ENGINES: [(&str, Engine); 6] = [
    ("core", Engine::AiCore),
    ("dsa", Engine::Dsa),
    ("aicpu", Engine::AiCpu),
    ("tf", Engine::TensorFlowAiCpu),
    ("dvpp", Engine::Dvpp),
    ("host", Engine::HostCpu),
];

/// The built-in tables of one family.
#[derive(Clone)]
pub(crate) struct BuiltIn {
    family: String,
}

impl BuiltIn {
    pub fn of(family: &str) -> Option<Self> {
        let tables = Self { family: family.to_ascii_lowercase() };
        // Every family that has a table has this op in it.
        let has_table = tables.kernels("Add").any(|kernel| kernel.engine == Engine::AiCore);
        has_table.then_some(tables)
    }

    pub fn release(&self) -> &'static str {
        if self.is_partial() { "CANN's open source of August 2026" } else { "CANN 8.1.RC1" }
    }

    /// Whether an op that is not listed may have a kernel all the same.
    pub fn is_partial(&self) -> bool {
        self.family == OPEN_FAMILY
    }

    pub fn kernels(&self, op_type: &str) -> impl Iterator<Item = Arc<Kernel>> {
        lines_of(op_type).filter_map(|line| {
            let (engine, entry) = self.entry(line.rest)?;
            Some(line.kernel.get_or_init(|| Arc::new(decode(engine, entry))).clone())
        })
    }

    /// Each op type, with an engine that lists it.
    pub fn listings(&self) -> impl Iterator<Item = (Engine, &'static str)> {
        LINES.iter().filter_map(|line| Some((self.entry(line.rest)?.0, line.op_type)))
    }

    /// The engine and what follows the families, if the line is for this family.
    fn entry(&self, line: &'static str) -> Option<(Engine, &'static str)> {
        let (word, rest) = line.split_once(' ')?;
        let engine = ENGINES.iter().find(|known| known.0 == word)?.1;
        let (families, entry) = rest.split_once(' ')?;
        let mut families = families.as_bytes().split(|&byte| byte == b',');
        families.any(|it| it == b"*" || it == self.family.as_bytes()).then_some((engine, entry))
    }
}

/// The highest rank that the code of the op's AI Core kernels takes, in CANN 8.1.RC1.
pub(crate) fn max_rank(op_type: &str) -> Option<usize> {
    lines_of(op_type).find_map(|line| line.rest.strip_prefix("rank ")?.parse().ok())
}

fn lines_of(op_type: &str) -> impl Iterator<Item = &'static Line> {
    let first = LINES.partition_point(|line| line.op_type < op_type);
    LINES[first..].iter().take_while(move |line| line.op_type == op_type)
}

fn decode(engine: Engine, entry: &str) -> Kernel {
    let mut parts = entry.split('|').map(str::split_whitespace);
    let mut part = || parts.next().expect("an entry has four parts");
    let (flags, mut row) = (part(), Vec::new());
    let [inputs, outputs] = [part(), part()].map(|ports| {
        let mut side = Side::default();
        for word in ports {
            let (marked, dtypes) = word.split_once(':').expect("a port has a colon");
            if dtypes != "=" {
                row = dtypes.split_terminator(',').map(dtype).collect();
            }
            let has = |mark| marked.contains(mark);
            let kind = match (has('?'), has('*')) {
                (true, _) => PortKind::Optional,
                (_, true) => PortKind::Dynamic,
                _ => PortKind::Required,
            };
            let mut port = KernelPort::new(row.clone());
            (port.needs_constant, port.promoted) = (has('!'), has('^'));
            port.needs_named_axes = [has('<'), has('>')];
            side.push(marked.trim_start_matches(['?', '*', '!', '^', '<', '>']), kind, port);
        }
        side
    });
    let attr = |word: &str| {
        let (name, rest) = word.split_once(':')?;
        rest.split_once('=').and_then(|(attr_type, values)| attr_limit(name, attr_type, values))
    };
    let is_set = |flag| flags.clone().any(|word| word == flag);
    let kernel = Kernel {
        engine,
        inputs,
        outputs,
        attrs: part().filter_map(attr).collect(),
        dynamic_shape: is_set("dynamic"),
        dynamic_rank: is_set("any-rank"),
        has_selector: is_set("selector"),
        has_check: is_set("check"),
        keeps_fp32: is_set("black"),
        is_placeholder: is_set("none"),
        ..Kernel::default()
    };
    kernel.indexed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_and_decodes() {
        for &Line { op_type, rest, .. } in LINES.iter() {
            assert!(lines_of(op_type).any(|found| found.rest == rest), "{op_type} {rest}");
            match rest.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["rank", rank] => assert_eq!(max_rank(op_type), rank.parse().ok()),
                [_, _, entry] => drop(decode(Engine::AiCore, entry)),
                _ => panic!("{op_type} {rest}"),
            }
        }
    }

    #[test]
    fn other_words_find_nothing() {
        for word in ["", "#", "Ad", "Add ", "Add core", "add", "~", "算"] {
            assert!(BuiltIn::of("Ascend310P").unwrap().kernels(word).next().is_none(), "{word}");
        }
        assert!(BuiltIn::of("KirinX90").is_none());
    }
}
