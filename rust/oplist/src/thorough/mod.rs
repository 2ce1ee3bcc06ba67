//! The decoder that finds every fault of an entry, and knows what GE would say to each.
//!
//! It follows GE's parser step by step, but goes on where GE stops.

mod attrs;
mod constants;
mod keys;
mod ports;
mod tensors;
mod values;

use opwright_check::Sound;
use opwright_json::Node;
use opwright_registry::Registry;
use opwright_report::{Diagnostic, Rule, rules};

use self::values::{Faults, IGNORED_DATA, WRONG_TYPE_CODE};
use crate::entry::{Entry, Side, Slot};
use crate::file_name::given_stem;
use crate::spelling::until_nul;

rules! {
    /// An entry has no op type.
    ///
    /// ```json
    /// [{"name": "relu1"}]
    /// ```
    Error MISSING_OP = "missing-op";

    /// An op's entry has `"compile_flag": 1`, so atc silently skips the op. Put the flag in an
    /// entry of its own. It applies to every op after it.
    ///
    /// ```json
    /// [{"op": "NoOp", "compile_flag": 1}]
    /// ```
    Error DROPPED_OP = "dropped-op";
}

pub(crate) static RULES_BY_FILE: [&[&Rule]; 6] =
    [RULES, values::RULES, tensors::RULES, ports::RULES, constants::RULES, attrs::RULES];

/// The last holds the checksum of a list that `opwright gen` wrote.
const KEYS: &[&str] =
    &["op", "name", "input_desc", "output_desc", "attr", "compile_flag", "generated_by"];

/// What an item of the list turned out to be.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Op(Sound),
    /// `{"compile_flag": 1}`, which is no op and takes no number.
    Flag,
}

pub(crate) fn decode(
    node: &Node,
    registry: &Registry,
    entry: &mut Entry,
    found: &mut Vec<Diagnostic>,
) -> Kind {
    entry.clear();
    entry.op_type.clear();
    let faults = &mut Faults::new(found);
    if !node.is_object() {
        let message = format!("expected an op as an object, found {}", node.kind());
        faults.add(MISSING_OP.raise(message).ge_code("E10026"), node);
        return Kind::Op(Sound { tensors: false, attrs: false });
    }
    keys::check(node, KEYS, faults);
    let flag = node.get("compile_flag").filter(|flag| is_set(flag, faults));
    let first_of_op = faults.len();

    match node.get("op").map(|op| (op, faults.string(op, "op"))) {
        Some((_, None)) => {}
        Some((_, Some(op_type))) if !op_type.is_empty() => entry.op_type = op_type.into(),
        op => {
            let diagnostic = MISSING_OP.raise("expected the op's type in `op`, found none");
            faults.add(diagnostic.ge_code("E10026"), op.map_or(node, |(op, _)| op));
        }
    }
    entry.name = faults.optional_string(node, "name").into();
    if let Some(name) = node.get("name")
        && !entry.name.is_empty()
        && given_stem(entry).is_none()
    {
        let diagnostic = IGNORED_DATA.raise("atc does not name the .om file after this `name`");
        faults.add(diagnostic.help("use only ASCII letters, digits, `.`, `_` and `-`"), name);
    }

    let prototype = registry.get(until_nul(&entry.op_type)).map(|found| &found.prototype);
    let tensors = faults.stays_sound(|faults| {
        for (side, slots) in [(Side::Input, &mut entry.inputs), (Side::Output, &mut entry.outputs)]
        {
            ports::decode(node, side, prototype, slots, faults);
        }
    });
    let attrs = faults.stays_sound(|faults| attrs::decode(node, &mut entry.attrs, faults));

    let Some(flag) = flag else { return Kind::Op(Sound { tensors, attrs }) };
    // GE drops the entry once it is decoded, before it judges any of it.
    faults.retain_from(first_of_op, |fault| fault.ge_code.as_deref() == Some(WRONG_TYPE_CODE));
    if !(entry.op_type.is_empty() && entry.inputs.is_empty() && entry.outputs.is_empty()) {
        let diagnostic = DROPPED_OP.raise("atc skips an op that carries `compile_flag` 1");
        let help = "move the flag to an entry of its own before the op: {\"compile_flag\": 1}";
        faults.add(diagnostic.help(help), flag);
    }
    Kind::Flag
}

/// One tensor on its own, but for its name. Its faults get their pointers from the entry.
pub(crate) fn decode_tensor(
    node: &Node,
    place: (Side, usize),
    slot: &mut Slot,
    found: &mut Vec<Diagnostic>,
) {
    let first = found.len();
    tensors::decode(node, place.0, slot, &mut Faults::new(found));
    point(&mut found[first..], node, Some(place));
}

/// Gives each diagnostic the JSON pointer of its fault in `node`, which is its entry or the tensor at
/// `place`.
pub(crate) fn point(found: &mut [Diagnostic], node: &Node, place: Option<(Side, usize)>) {
    /// With room for the index of the entry, which goes in front.
    const USUAL_LENGTH: usize = 40;
    for diagnostic in found {
        diagnostic.pointer = diagnostic.labels.first().map(|label| {
            let mut pointer = String::with_capacity(USUAL_LENGTH);
            if let Some((side, position)) = place {
                pointer.extend(["/", side.key(), "/", itoa::Buffer::new().format(position)]);
            }
            node.point_to(label.span.start, pointer)
        });
    }
}

fn is_set(flag: &Node, faults: &mut Faults) -> bool {
    let value = faults.narrow_number(flag, "compile_flag");
    let before = faults.len();
    let value = value.map_or(0, |value| faults.int32(flag, value));
    if !(0..=1).contains(&value) && faults.len() == before {
        faults.ignored(flag, format!("atc ignores a `compile_flag` of {value}: expected 0 or 1"));
    }
    value == 1
}

/// The code with which GE would stop, given all the faults of one entry.
pub(crate) fn fatal_code(found: &[Diagnostic]) -> Option<&'static str> {
    const STEPS: [&[&str]; 5] =
        [&[WRONG_TYPE_CODE], &["E10026"], &["E10027"], &["E10029", "E10030"], &["E13014"]];
    STEPS.iter().find_map(|codes| {
        let mut given = found.iter().filter_map(|fault| fault.ge_code.as_deref());
        given.find_map(|given| codes.iter().copied().find(|&code| code == given))
    })
}
