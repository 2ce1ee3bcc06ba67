//! The ports that a chip gets: the op's own, after `Follow`, with the changes of its config.

use opwright_ir::Format;
use opwright_registry::Mark;
use opwright_report::{did_you_mean, quoted};

use super::draft::{List, Pairing, Port, Ports, SIDES, Stage};
use crate::reading::{DOUBTFUL_PROTOTYPE, Faults, IGNORED_DECLARATION};

/// The ports of an op that declares them only in its configs.
pub(super) fn bare(ports: &Ports) -> Ports {
    let bare = |port: &Port| Port { kind: port.kind, ..Port::new(port.name.clone()) };
    ports.each_ref().map(|side| side.iter().map(bare).collect())
}

/// Gives each port the lists of the input that it follows.
pub(super) fn follow_leaders(ports: &mut Ports, stage: Stage, faults: &mut Faults) {
    let inputs = (0..ports[0].len()).map(|at| (0, at));
    for (side, at) in inputs.chain((0..ports[1].len()).map(|at| (1, at))) {
        let Some(leader) = ports[side][at].leader.clone().filter(|it| it.stage == stage) else {
            continue;
        };
        let inputs = &ports[0];
        let position = inputs.iter().position(|input| input.name.value == leader.name.value);
        let Some(position) = position.filter(|&position| (0, position) != (side, at)) else {
            faults.add(|| {
                let name = &leader.name.value;
                let message = format!("there is no other input {} to follow", quoted(name));
                let advice = did_you_mean(name, inputs.iter().map(|it| it.name.value.as_str()));
                IGNORED_DECLARATION.raise(message).at(leader.name.span, "").maybe_help(advice)
            });
            continue;
        };
        let (dtypes, formats) = (inputs[position].dtypes.clone(), inputs[position].formats.clone());
        let port = &mut ports[side][at];
        if leader.gives_dtypes {
            take_after(&mut port.dtypes, dtypes, position);
        }
        if leader.gives_formats {
            take_after(&mut port.formats, formats, position);
        }
    }
}

fn take_after<T>(own: &mut Option<List<T>>, leaders: Option<List<T>>, position: usize) {
    let Some(mut list) = leaders else { return };
    if list.pairing == Pairing::WithAll {
        list.pairing = Pairing::AsInput(position);
    }
    *own = Some(list);
}

/// A port that only the config has comes after the op's own.
pub(super) fn merge(own: &Ports, changes: &Ports, faults: &mut Faults) -> Ports {
    let mut merged = own.clone();
    for (side, ports) in merged.iter_mut().enumerate() {
        for change in &changes[side] {
            if let Some(port) = ports.iter_mut().find(|port| port.name.value == change.name.value) {
                *port = changed(port, change.clone());
                continue;
            }
            ports.push(change.clone());
            faults.add(|| {
                let (noun, name) = (SIDES[side], &change.name.value);
                let message =
                    format!("a config has the {noun} {}, which the op lacks", quoted(name));
                let advice = did_you_mean(name, own[side].iter().map(|it| it.name.value.as_str()));
                let fault = DOUBTFUL_PROTOTYPE.raise(message).at(change.name.span, "");
                fault.maybe_help(advice).note(format!("the kernel gets it as one more {noun}"))
            });
        }
        for port in ports.iter_mut().filter(|port| port.formats.is_none() || is_on_host(port)) {
            let span = port.name.span;
            port.formats =
                Some(List { items: [Format::ND].into(), pairing: Pairing::WithAll, span });
        }
    }
    follow_leaders(&mut merged, Stage::AfterMerging, faults);
    merged
}

/// CANN takes its kind and most marks from the config, even where the config does not set them.
fn changed(port: &Port, mut change: Port) -> Port {
    let is_value_mark = |mark: &&Mark| matches!(mark, Mark::ValueRequired | Mark::ValueOptional);
    if !change.marks.iter().any(|mark| is_value_mark(&mark)) {
        change.marks.extend(port.marks.iter().filter(is_value_mark));
    }
    Port {
        dtypes: change.dtypes.or_else(|| port.dtypes.clone().map(inherited)),
        formats: change.formats.or_else(|| port.formats.clone().map(inherited)),
        unknown_shape_formats: change
            .unknown_shape_formats
            .or_else(|| port.unknown_shape_formats.clone()),
        ..change
    }
}

fn inherited<T>(list: List<T>) -> List<T> {
    let is_by_position = list.pairing == Pairing::ByPosition;
    List { pairing: if is_by_position { Pairing::Inherited } else { list.pairing }, ..list }
}

/// Such a port is ND, whatever its list says.
fn is_on_host(port: &Port) -> bool {
    let marks = [Mark::Scalar, Mark::ScalarList, Mark::ValueRequired, Mark::ValueOptional];
    marks.iter().any(|mark| port.marks.contains(mark))
}
