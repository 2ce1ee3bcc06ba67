//! Spells out the combinations of dtype and format that a kernel's lists stand for.

use std::cmp::Reverse;

use foldhash::HashMap;
use opwright_ir::Format;
use opwright_registry::PortSpec;
use opwright_report::{Diagnostic, Rule, Span, counted, quoted};

use super::UNEQUAL_DYNAMIC_FORMATS;
use super::draft::{List, Pairing, Port};
use crate::cpp::{Context, Read};
use crate::reading::{Faults, UNEQUAL_COLUMNS};

/// The lists of each port, which are empty if they do not line up. The inputs come first.
pub(super) fn spell_out(
    ports: &[&Port],
    context: &Context,
    faults: &mut Faults,
) -> Read<Vec<PortSpec>> {
    let unknown = |port: &&Port| PortSpec { marks: port.marks.clone(), ..PortSpec::default() };
    let mut specs = Vec::from_iter(ports.iter().map(unknown));
    let lists = || ports.iter().flat_map(|port| lengths(port)).flatten();
    let by_position = Vec::from_iter(lists().filter(|list| list.pairing == Pairing::ByPosition));
    let usual = commonest(&by_position);
    let positions = usual.map_or(1, |usual| usual.length);
    let odd = Vec::from_iter(by_position.iter().copied().filter(|list| list.length != positions));
    if !odd.is_empty() {
        faults.add(|| unequal(&UNEQUAL_COLUMNS, &odd, positions, usual));
        return Ok(specs);
    }

    let factors = lists().filter(|list| list.pairing == Pairing::WithAll).map(|list| list.length);
    let total = factors.fold(positions, usize::saturating_mul);
    let span = ports.first().map_or_else(Span::default, |port| port.name.span);
    context.spend(total.saturating_mul(ports.len()) / CELLS_IN_A_STEP, span)?;
    let mut grid = Grid { positions, total, stride: total / positions };
    for (port, spec) in ports.iter().zip(&mut specs) {
        spec.dtypes = grid.row(port.dtypes.as_ref());
        spec.formats = grid.row(port.formats.as_ref());
    }
    let mut odd = Vec::new();
    for (at, port) in ports.iter().enumerate() {
        let [dtypes, formats] = lengths(port).map(|list| list.map(|list| list.pairing));
        if let Some(Pairing::AsInput(leader)) = dtypes {
            specs[at].dtypes = specs[leader].dtypes.clone();
        }
        if let Some(Pairing::AsInput(leader)) = formats {
            specs[at].formats = specs[leader].formats.clone();
        }
        let spec = &mut specs[at];
        spec.formats.resize(spec.dtypes.len(), Format::ND);
        match &port.unknown_shape_formats {
            Some(list) if list.items.len() != total => {
                odd.push(Length::of(list, port, "unknown-shape format"))
            }
            Some(list) if !spec.dtypes.is_empty() => {
                spec.unknown_shape_formats = list.items.to_vec()
            }
            _ => {}
        }
    }
    if !odd.is_empty() {
        let usual = usual.filter(|usual| usual.length == total);
        faults.add(|| unequal(&UNEQUAL_DYNAMIC_FORMATS, &odd, total, usual));
    }
    Ok(specs)
}

const CELLS_IN_A_STEP: usize = 4;

/// The order of the combinations: the position changes most slowly, and then each list that goes
/// with all the others, from the first to the last.
struct Grid {
    positions: usize,
    total: usize,
    /// For how many combinations the item of the last such list stays the same.
    stride: usize,
}

impl Grid {
    fn row<T: Copy>(&mut self, list: Option<&List<T>>) -> Vec<T> {
        let Some(List { items, pairing, .. }) = list else { return Vec::new() };
        let stride = match pairing {
            Pairing::WithAll => {
                self.stride /= items.len();
                self.stride
            }
            Pairing::ByPosition | Pairing::Inherited if items.len() == self.positions => {
                self.total / self.positions
            }
            _ => return Vec::new(),
        };
        (0..self.total).map(|at| items[at / stride % items.len()]).collect()
    }
}

/// What is said of a list whose length is wrong.
#[derive(Clone, Copy)]
struct Length<'p> {
    length: usize,
    pairing: Pairing,
    span: Span,
    port: &'p str,
    noun: &'static str,
}

impl<'p> Length<'p> {
    fn of<T>(list: &List<T>, port: &'p Port, noun: &'static str) -> Self {
        let List { ref items, pairing, span } = *list;
        Self { length: items.len(), pairing, span, port: &port.name.value, noun }
    }

    fn count(&self) -> String {
        counted(self.length, self.noun)
    }
}

fn lengths(port: &Port) -> [Option<Length<'_>>; 2] {
    [
        port.dtypes.as_ref().map(|list| Length::of(list, port, "dtype")),
        port.formats.as_ref().map(|list| Length::of(list, port, "format")),
    ]
}

/// The first list of the commonest length.
fn commonest<'p>(lists: &[Length<'p>]) -> Option<Length<'p>> {
    let mut counts = HashMap::<_, usize>::default();
    lists.iter().for_each(|list| *counts.entry(list.length).or_default() += 1);
    lists.iter().copied().min_by_key(|list| Reverse(counts[&list.length]))
}

/// One diagnostic for all the `odd` lists, as they mostly have one cause.
fn unequal(rule: &Rule, odd: &[Length], expected: usize, usual: Option<Length>) -> Diagnostic {
    const MOST_LABELS: usize = 8;
    let others = match usual {
        Some(usual) if usual.port == odd[0].port => usual.count(),
        Some(usual) => format!("{} has {}", quoted(usual.port), usual.count()),
        None => format!("the kernel has {}", counted(expected, "combination")),
    };
    let message = format!("{} has {}, but {others}", quoted(odd[0].port), odd[0].count());
    let labels = odd.iter().take(MOST_LABELS).chain(&usual);
    let fault = labels.fold(rule.raise(message), |fault, list| fault.at(list.span, list.count()));
    fault.help("each list needs one item for each combination of dtypes that the kernel takes")
}
