//! The tensors on one side of an op: their names and their number.

use std::mem;

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_json::Node;
use opwright_registry::Prototype;
use opwright_report::{Span, counted, rules};

use super::tensors;
use super::values::Faults;
use crate::entry::{Side, Slots, required};

rules! {
    /// The op has fewer inputs or outputs than its prototype requires. A tensor that only marks a
    /// left-out input does not count.
    ///
    /// ```json
    /// [{"op": "Add",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}]}]
    /// ```
    Error TOO_FEW_TENSORS = "too-few-tensors";
}

pub(super) fn decode(
    entry: &Node,
    side: Side,
    prototype: Option<&Prototype>,
    slots: &mut Slots,
    faults: &mut Faults,
) {
    let Some(items) = faults.items_of_op(entry, side.key()) else { return };
    let mut members_of_port: HashMap<&str, usize> = HashMap::default();
    // What GE holds under each name: where it was first given, and whether it counts.
    let mut stored: HashMap<Name, (Span, bool)> = HashMap::default();
    // The names that GE makes up can clash only with given ones.
    let has_names =
        items.iter().any(|item| item.get("name").or(item.get("dynamic_input")).is_some());
    let mut found = 0;
    for item in items {
        let slot = slots.push();
        tensors::decode(item, side, slot, faults);
        let is_present = side == Side::Output || !slot.desc.is_absent();
        found += usize::from(is_present);
        if !has_names {
            continue;
        }

        slot.name = faults.optional_string(item, "name").into();
        let mut origin = item.get("name").filter(|_| !slot.name.is_empty());
        let port = faults.optional_string(item, "dynamic_input");
        if let Some(port_node) = item.get("dynamic_input").filter(|_| !port.is_empty()) {
            if side == Side::Output {
                faults.ignored(port_node, "atc ignores `dynamic_input` on an output");
            } else {
                let members = members_of_port.entry(port).or_default();
                let member = Name::from(format!("{port}{members}"));
                *members += 1;
                if let Some(name) = origin.replace(port_node)
                    && ![port, &member].contains(&slot.name.as_str())
                {
                    faults.ignored(name, "atc ignores `name` beside `dynamic_input`");
                }
                slot.name = member;
            }
        }

        let name =
            origin.map_or_else(|| side.default_name(stored.len()).into(), |_| slot.name.clone());
        let span = origin.unwrap_or(item).span();
        if let Some((first, was_present)) = stored.get_mut(&name) {
            found -= usize::from(mem::replace(was_present, is_present));
            let code = (side == Side::Output).then_some("E18888");
            faults.repeated(&format!("{} name", side.noun()), &name, [*first, span], code);
        } else {
            stored.insert(name, (span, is_present));
        }
    }

    let Some(prototype) = prototype else { return };
    let ports = if side == Side::Input { &prototype.inputs } else { &prototype.outputs };
    if found < required(ports).count() {
        let (op_type, expected) =
            (&prototype.op_type, counted(required(ports).count(), side.noun()));
        let names: Vec<_> = required(ports).map(|port| port.name.as_str()).collect();
        let diagnostic = TOO_FEW_TENSORS
            .raise(format!("{op_type}: expected at least {expected}, found {found}"))
            .help(format!("it requires {}", names.join(", ")))
            .ge_code("E13014");
        faults.add(diagnostic, entry.get(side.key()).or(entry.get("op")).unwrap_or(entry));
    }
}
