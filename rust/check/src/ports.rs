//! The tensors of an op against the ports of its prototype.

use opwright_ir::{DataType, OpView, Operand, Part, Site, same_name};
use opwright_registry::{Binding, Input, Op, Port, PortKind, Prototype};
use opwright_report::{counted, quoted, rules};

use crate::Finding;

rules! {
    /// A required input is absent.
    ///
    /// atc's parser only counts the inputs. So it does not notice if a required input is marked as
    /// left out.
    ///
    /// ```json
    /// [{"op": "MatMul",
    ///   "input_desc": [{"format": "ND", "shape": [8, 8], "type": "float"},
    ///                  {"format": "RESERVED", "shape": [], "type": "UNDEFINED"},
    ///                  {"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8, 8], "type": "float"}]}]
    /// ```
    Error MISSING_INPUT = "missing-input";

    /// The op has more inputs or outputs than its prototype has ports for.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "float"},
    ///                  {"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}]}]
    /// ```
    Warning EXTRA_TENSOR = "extra-tensor";

    /// An input has the name of one port, but is in the position of another. atc goes by the
    /// position, so put the inputs in the order of the op's prototype.
    ///
    /// ```json
    /// [{"op": "Sub",
    ///   "input_desc": [{"name": "x2", "format": "ND", "shape": [8], "type": "float"},
    ///                  {"name": "x1", "format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}]}]
    /// ```
    Warning MISPLACED_INPUT = "misplaced-input";

    /// It is not clear which tensors belong to which dynamic port, so the op's shapes are not
    /// checked.
    ///
    /// ```json
    /// [{"op": "DynamicStitch",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "int32"},
    ///                  {"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}]}]
    /// ```
    Warning AMBIGUOUS_PORTS = "ambiguous-ports";

    /// A tensor has a dtype that the op's prototype does not list for it.
    ///
    /// GE does not enforce these lists, and kernels often take more dtypes. To learn what your chip
    /// takes, add `--soc`. In a graph, there is no warning for float32 where CANN lists float16.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "bool"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "bool"}]}]
    /// ```
    Warning UNLISTED_DTYPE = "unlisted-dtype";
}

/// Returns whether every required input is there.
#[inline(always)]
pub(crate) fn check(op: &Op, findings: &mut Vec<Finding>) -> bool {
    let (prototype, view) = (op.prototype, op.view);
    if fill_plainly(prototype, &prototype.inputs, view.inputs)
        && fill_plainly(prototype, &prototype.outputs, view.outputs)
    {
        let mut none = Vec::new();
        debug_assert!(check_each(op, &mut none) && none.is_empty(), "{none:?}");
        return true;
    }
    check_each(op, findings)
}

/// A shortcut for the common case: the tensors fill fixed ports in order, each with a dtype that its
/// port lists, and with its port's name or none.
#[inline(always)]
fn fill_plainly(prototype: &Prototype, ports: &[Port], operands: &[Operand]) -> bool {
    let Some((filled, empty)) = ports.split_at_checked(operands.len()) else { return false };
    for (port, &Operand { name, desc, .. }) in filled.iter().zip(operands) {
        let is_listed = match prototype.dtypes_of(port) {
            Some(dtypes) => dtypes.contains(desc.dtype),
            None => desc.dtype != DataType::UNDEFINED,
        };
        if !is_listed || port.is_dynamic() || !(name.is_empty() || same_name(name, &port.name)) {
            return false;
        }
    }
    empty.iter().all(|port| port.kind == PortKind::Optional)
}

#[inline(never)]
fn check_each(op: &Op, findings: &mut Vec<Finding>) -> bool {
    let (prototype, view) = (op.prototype, op.view);
    let mut complete = true;
    let mut all_listed = true;
    for (position, port) in prototype.inputs.iter().enumerate() {
        let dtypes = prototype.dtypes_of(port);
        let mut present = false;
        for input in op.inputs_at(position) {
            present = true;
            let dtype = input.dtype();
            if dtypes.is_some_and(|dtypes| !dtypes.contains(dtype)) && dtype != DataType::UNDEFINED
            {
                all_listed = false;
                findings.push(unlisted(op, port, dtype, Site::Input(input.slot, Part::Type)));
            }
            let name = input.operand.name;
            if !name.is_empty() && !port.is_dynamic() && !same_name(name, &port.name) {
                findings.extend(misplaced(op, input));
            }
        }
        if !present && port.kind == PortKind::Required {
            complete = false;
            findings.push(missing(op, position));
        }
    }

    // An output's dtype mostly follows from the inputs', so it would only say the same again.
    for (position, port) in prototype.outputs.iter().enumerate().filter(|_| all_listed) {
        let Some(dtypes) = prototype.dtypes_of(port) else { continue };
        for slot in op.output_binding().slots(position) {
            let dtype =
                view.outputs.get(slot).map_or(DataType::UNDEFINED, |output| output.desc.dtype);
            if !dtypes.contains(dtype) && dtype != DataType::UNDEFINED {
                findings.push(unlisted(op, port, dtype, Site::Output(slot, Part::Type)));
            }
        }
    }

    let capacity = |binding: &Binding, ports: &[Port]| binding.slots(ports.len()).start;
    let inputs = capacity(op.input_binding(), &prototype.inputs);
    if let Some(slot) = (inputs..view.inputs.len()).find(|&at| !view.inputs[at].desc.is_absent()) {
        findings.push(extra(
            op,
            "input",
            inputs,
            view.inputs.len(),
            Site::Input(slot, Part::Whole),
        ));
    }
    let outputs = capacity(op.output_binding(), &prototype.outputs);
    if outputs < view.outputs.len() {
        let site = Site::Output(outputs, Part::Whole);
        findings.push(extra(op, "output", outputs, view.outputs.len(), site));
    }
    complete
}

/// Whether a finding is only of float32 at an input that lists float16. Models are written so, and
/// atc casts them.
#[cold]
pub(crate) fn is_cast_away(op: &Op, finding: &Finding) -> bool {
    let Site::Input(slot, _) = finding.sites[0].0 else { return false };
    let is_cast = |input: Input| {
        input.dtype() == DataType::FLOAT
            && op.prototype.dtypes_of(input.port).is_some_and(|it| it.contains(DataType::FLOAT16))
    };
    finding.diagnostic.rule == UNLISTED_DTYPE.name && op.input_in(slot).is_some_and(is_cast)
}

#[cold]
fn missing(op: &Op, position: usize) -> Finding {
    let (op_type, name) = (&op.prototype.op_type, &op.prototype.inputs[position].name);
    let diagnostic =
        MISSING_INPUT.raise(format!("{op_type}: the required input `{name}` is missing"));
    match op.input_binding().slots(position).start {
        slot if slot < op.view.inputs.len() => {
            Finding::labelled(diagnostic, Site::Input(slot, Part::Whole), "absent")
        }
        _ => Finding::new(diagnostic, Site::Inputs),
    }
}

#[cold]
fn extra(op: &Op, noun: &str, expected: usize, found: usize, site: Site) -> Finding {
    let (op_type, expected) = (&op.prototype.op_type, counted(expected, noun));
    let message = format!("{op_type}: expected at most {expected}, found {found}");
    Finding::labelled(EXTRA_TENSOR.raise(message), site, "no port for this")
}

#[cold]
fn unlisted(op: &Op, port: &Port, dtype: DataType, site: Site) -> Finding {
    let (op_type, name) = (&op.prototype.op_type, &port.name);
    let dtypes = op.prototype.dtypes_of(port).unwrap_or_default();
    let message = format!("{op_type}: the prototype does not list {dtype} for `{name}`");
    Finding::new(UNLISTED_DTYPE.raise(message).help(format!("it lists {dtypes}")), site)
}

/// Lists that number their inputs `x0`, `x1` hit a port's name by chance. The name is taken as meant
/// only if that port's own place is empty, or holds another port's name in turn.
fn misplaced(op: &Op, input: Input) -> Option<Finding> {
    let is_port = |name: &str| op.prototype.inputs.iter().any(|port| port.name == name);
    let name = input.operand.name;
    let occupant = op.optional(name).map(|occupant| occupant.operand.name);
    if !is_port(name) || !occupant.is_none_or(is_port) {
        return None;
    }
    let message = format!(
        "{}: the input named {} stands in the place of {input}",
        op.prototype.op_type,
        quoted(name)
    );
    let help = "put the inputs in the prototype's order, with a placeholder for each one left out";
    Some(Finding::new(
        MISPLACED_INPUT.raise(message).help(help),
        Site::Input(input.slot, Part::Name),
    ))
}

#[cold]
pub(crate) fn ambiguous(view: OpView) -> Finding {
    let message =
        format!("{}: cannot tell which tensors belong to which dynamic port", view.op_type);
    let help = "give each member its port's name and a number, as `\"dynamic_input\": \"x\"` does";
    Finding::new(AMBIGUOUS_PORTS.raise(message).help(help), Site::Inputs)
}
