//! Sorting the arguments of `Graph.add` and `ow.ops` by port, attr and subgraph slot.

use opwright_graph::{Node, advice_on_name, member_name};
use opwright_ir::{Attr, AttrValue, Name};
use opwright_registry::{Definition, Port, PortKind, PortTypes, Prototype, Registry};
use opwright_report::{counted, quoted};
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::arguments::entries;
use super::operand::{is_number, is_sequence, items};
use crate::attr::attr_from_py;
use crate::errors::{InvalidTypeError, UnknownNameError};

type Argument<'py> = Option<Bound<'py, PyAny>>;

/// The arguments for one node, sorted by what they are for.
pub struct Request<'a, 'py> {
    pub name: Argument<'py>,
    pub outputs: Argument<'py>,
    pub control_inputs: Argument<'py>,
    pub formats: Argument<'py>,
    pub output_descs: Argument<'py>,
    pub definition: Option<&'a Definition>,
    pub py: Python<'py>,
    pub op_type: &'a str,
    pub registry: &'a Registry,
    /// The input ports of a type that has no prototype.
    own_ports: Vec<Port>,
    /// Each with the position of its port.
    pub operands: SmallVec<[(usize, Bound<'py, PyAny>); 4]>,
    pub attrs: Vec<Attr>,
    pub subgraphs: Vec<(Name, Bound<'py, PyAny>)>,
}

impl<'a, 'py> Request<'a, 'py> {
    #[inline]
    pub fn new(py: Python<'py>, op_type: &'a str, registry: &'a Registry) -> Self {
        Self {
            name: None,
            outputs: None,
            control_inputs: None,
            formats: None,
            output_descs: None,
            definition: registry.get(op_type).map(|definition| &**definition),
            py,
            op_type,
            registry,
            own_ports: Vec::new(),
            operands: SmallVec::new(),
            attrs: Vec::new(),
            subgraphs: Vec::new(),
        }
    }

    #[inline]
    pub fn prototype(&self) -> Option<&'a Prototype> {
        self.definition.map(|definition| &definition.prototype)
    }

    #[inline]
    pub fn ports(&self) -> &[Port] {
        self.prototype().map_or(&self.own_ports, |prototype| &prototype.inputs)
    }

    /// Names for the outputs show that the op is the user's own, even if CANN has a rare namesake.
    pub fn take_outputs(&mut self, outputs: Argument<'py>) {
        let has_names = outputs.as_ref().is_some_and(is_sequence);
        if self.definition.take_if(|known| has_names && known.origin.is_catalogue()).is_some() {
            self.attrs.push(Attr { name: Node::OWN_PORTS.into(), value: AttrValue::Bool(true) });
        }
        self.outputs = outputs;
    }

    pub fn take_arguments(
        &mut self,
        inputs: Argument<'py>,
        attrs: Argument<'py>,
        subgraphs: Argument<'py>,
    ) -> PyResult<()> {
        match inputs {
            Some(inputs) if is_sequence(&inputs) => {
                self.take_positional(&items(&inputs, "a list")?)?
            }
            Some(inputs) => {
                let inputs = entries(&inputs, "a list or a dict of inputs")?;
                inputs
                    .into_iter()
                    .try_for_each(|(port, operand)| self.take_input(&port, operand))?;
            }
            None => {}
        }
        for (name, value) in
            attrs.map_or(Ok(Vec::new()), |attrs| entries(&attrs, "a dict of attrs"))?
        {
            self.take_attr(&name, &value)?;
        }
        let subgraphs =
            subgraphs.map_or(Ok(Vec::new()), |all| entries(&all, "a dict of subgraphs"))?;
        subgraphs.into_iter().try_for_each(|(slot, body)| self.take_subgraph(slot, body))
    }

    /// The members of a dynamic port come as a list, or inline.
    #[inline]
    pub fn take_positional(&mut self, arguments: &[Bound<'py, PyAny>]) -> PyResult<()> {
        let ports = self.ports();
        if arguments.len() <= ports.len() && !ports.iter().any(Port::is_dynamic) {
            for (position, operand) in arguments.iter().enumerate() {
                self.operands.push((position, operand.clone()));
            }
            return Ok(());
        }
        let mut rest = arguments;
        for position in 0.. {
            let Some(first) = rest.first() else { break };
            if self.prototype().is_none() {
                self.take_input(&member_name("x", position), first.clone())?;
                rest = &rest[1..];
                continue;
            }
            let Some((port, later)) = self.ports()[position..].split_first() else {
                let (expected, found) = (counted(position, "input"), arguments.len());
                let message = format!("{} takes {expected}, but {found} are given", self.op_type);
                return Err(InvalidTypeError::new_err(message));
            };
            let is_inline = port.is_dynamic() && !is_sequence(first);
            let required = || later.iter().filter(|port| port.kind != PortKind::Optional).count();
            let count = if is_inline { rest.len().saturating_sub(required()).max(1) } else { 1 };
            rest[..count].iter().try_for_each(|operand| self.take_at(position, operand.clone()))?;
            rest = &rest[count..];
        }
        Ok(())
    }

    pub fn take_input(&mut self, name: &str, operand: Bound<'py, PyAny>) -> PyResult<()> {
        if self.prototype().is_none() {
            let is_list =
                is_sequence(&operand) && !operand.get_item(0).is_ok_and(|first| is_number(&first));
            let kind = match is_list {
                true => PortKind::Dynamic,
                false if operand.is_none() => PortKind::Optional,
                false => PortKind::Required,
            };
            self.own_ports.push(Port { name: name.into(), kind, types: PortTypes::Any });
            return self.take_at(self.own_ports.len() - 1, operand);
        }
        let Some(position) = self.ports().iter().position(|port| port.name == name) else {
            let advice = advice_on_name(name, self.ports().iter().map(|port| port.name.as_str()));
            let message = format!("{} has no input {}; {advice}", self.op_type, quoted(name));
            return Err(UnknownNameError::new_err(message));
        };
        if self.operands.iter().any(|operand| operand.0 == position) {
            return Err(self.given_twice("input", name));
        }
        self.take_at(position, operand)
    }

    #[inline]
    fn take_at(&mut self, position: usize, operand: Bound<'py, PyAny>) -> PyResult<()> {
        if self.ports()[position].kind != PortKind::Dynamic {
            self.operands.push((position, operand));
        } else if is_sequence(&operand) {
            self.operands
                .extend(items(&operand, "a list")?.into_iter().map(|member| (position, member)));
        } else if !operand.is_none() {
            self.operands.push((position, operand));
        }
        Ok(())
    }

    pub fn take_attr(&mut self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        let expected =
            self.prototype().and_then(|known| known.attr(name)).map(|spec| spec.attr_type);
        self.attrs.push(Attr {
            name: name.into(),
            value: attr_from_py(name, value, expected)?.rounded(),
        });
        Ok(())
    }

    pub fn take_subgraph(&mut self, slot: Name, body: Bound<'py, PyAny>) -> PyResult<()> {
        let slots =
            self.prototype().map(|known| known.subgraphs.iter().map(|slot| slot.name.as_str()));
        if let Some(slots) = slots.filter(|slots| !slots.clone().any(|known| known == slot)) {
            let (name, advice) = (quoted(&slot), advice_on_name(&slot, slots));
            return Err(UnknownNameError::new_err(format!(
                "{} has no subgraph {name}; {advice}",
                self.op_type
            )));
        }
        // With no prototype, the slots are the keys of a dict.
        if self.prototype().is_some() && self.subgraphs.iter().any(|given| given.0 == slot) {
            return Err(self.given_twice("subgraph", &slot));
        }
        self.subgraphs.push((slot, body));
        Ok(())
    }

    #[cold]
    pub fn given_twice(&self, noun: &str, name: &str) -> PyErr {
        InvalidTypeError::new_err(format!("{noun} `{name}` of {} is given twice", self.op_type))
    }
}
