//! A node's slots, by name and as members of its prototype's ports.

use std::fmt;
use std::ops::Range;

use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_ir::{Attr, AttrValue, Name};
use opwright_registry::{AttrSpec, Port, Prototype};
use opwright_report::{counted, did_you_mean, quoted};

use crate::{Graph, GraphError, Input, Node, NodeId, Output, Result, Slot, SubgraphSlot, ValueId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Side {
    Input,
    Output,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum PortKey {
    Name(Name),
    Position(usize),
}

impl From<usize> for PortKey {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Side {
    fn name(self) -> &'static str {
        if self == Self::Input { "input" } else { "output" }
    }

    pub fn ports(self, prototype: &Prototype) -> &[Port] {
        if self == Self::Input { &prototype.inputs } else { &prototype.outputs }
    }

    /// The attr in which GE keeps the number of members of a dynamic port.
    pub(crate) fn count_attr(self, port: &str) -> String {
        ["__dynamic_", self.name(), "_", port, "_cnt"].concat()
    }
}

pub fn member_name(port: &str, member: usize) -> Name {
    let mut name = Name::from(port);
    name.push_str(itoa::Buffer::new().format(member));
    name
}

impl Node {
    /// A node as GE's factory makes it: with the fixed ports, the static subgraph slots and the
    /// default attrs of its type.
    pub(crate) fn from_prototype(name: impl Into<Name>, prototype: &Prototype) -> Self {
        let fixed = |port: &&Port| !port.is_dynamic();
        let inputs = prototype.inputs.iter().filter(fixed).map(|port| Input::of_port(port, None));
        let outputs = prototype.outputs.iter().filter(fixed).map(|port| Output::new(&*port.name));
        let mut node = Self::new(name, prototype.op_type.clone(), inputs, outputs);
        add_defaults(&mut node.attrs, prototype);
        let slots = prototype.subgraphs.iter().filter(|slot| !slot.dynamic);
        node.subgraphs
            .extend(slots.map(|slot| SubgraphSlot { name: slot.name.clone(), body: None }));
        node
    }

    pub(crate) fn slot_count(&self, side: Side) -> usize {
        if side == Side::Input { self.inputs.len() } else { self.outputs.len() }
    }

    pub fn slot(&self, side: Side, slot: usize) -> &Slot {
        if side == Side::Input { &self.inputs[slot] } else { &self.outputs[slot] }
    }

    pub(crate) fn slot_mut(&mut self, side: Side, slot: usize) -> &mut Slot {
        if side == Side::Input { &mut self.inputs[slot] } else { &mut self.outputs[slot] }
    }

    pub fn slot_names(&self, side: Side) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.slot_count(side)).map(move |slot| self.slot(side, slot).name.as_str())
    }

    pub fn find_slot(&self, side: Side, key: &PortKey) -> Result<usize> {
        let count = self.slot_count(side);
        let message = match key {
            &PortKey::Position(slot) if slot < count => return Ok(slot),
            PortKey::Position(slot) => {
                format!("{self} has no {side} {slot}; it has {}", counted(count, side.name()))
            }
            PortKey::Name(name) => {
                // Member `n` stands at slot `n` or just after, so the search starts there.
                let digits = &name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
                let start = digits.parse().unwrap_or(0).min(count);
                let mut slots = (start..count).chain(0..start);
                match slots.find(|&slot| self.slot(side, slot).name == name) {
                    Some(slot) => return Ok(slot),
                    None => {
                        let advice = advice_on_name(name, self.slot_names(side));
                        format!("{self} has no {side} {}; {advice}", quoted(name))
                    }
                }
            }
        };
        Err(GraphError::unknown(message))
    }

    /// The slot that is meant where a node stands for its output.
    pub fn only_output(&self) -> Result<usize> {
        Err(GraphError::invalid(match self.outputs.len() {
            1 => return Ok(0),
            0 => format!("{self} has no outputs"),
            count => format!("{self} has {count} outputs, so say which is meant"),
        }))
    }

    /// A type with no prototype may have any dynamic port.
    pub fn require_dynamic(
        &self,
        side: Side,
        port: &str,
        prototype: Option<&Prototype>,
    ) -> Result<()> {
        let Some(prototype) = prototype else { return Ok(()) };
        let dynamic = side.ports(prototype).iter().filter(|known| known.is_dynamic());
        let names = dynamic.map(|known| known.name.as_str());
        if names.clone().any(|known| known == port) {
            return Ok(());
        }
        let advice = advice_on_name(port, names);
        Err(GraphError::unknown(format!("{self} has no dynamic {side} {}; {advice}", quoted(port))))
    }

    /// The slots that hold the members of a dynamic port.
    pub fn members(&self, side: Side, port: &str) -> Range<usize> {
        let first = member_name(port, 0);
        let Some(start) = self.slot_names(side).position(|name| name == first) else { return 0..0 };
        let names = self.slot_names(side).skip(start).enumerate();
        start..start + names.take_while(|&(member, name)| name == member_name(port, member)).count()
    }

    /// The slots in the order of the prototype's ports, if they stand in another. They can, since
    /// GE puts the members of a dynamic port after all other slots unless told otherwise.
    #[inline(always)]
    pub(crate) fn port_order(&self, side: Side, prototype: &Prototype) -> Option<Vec<usize>> {
        let ports = side.ports(prototype);
        let may_differ = ports.len() > 1 && ports.iter().any(Port::is_dynamic);
        if may_differ { self.order_by_name(side, ports) } else { None }
    }

    fn order_by_name(&self, side: Side, ports: &[Port]) -> Option<Vec<usize>> {
        let positions = self.slot_names(side).map(|name| port_named(ports, name));
        let positions: Vec<usize> = positions.collect::<Option<_>>()?;
        (!positions.is_sorted()).then(|| {
            let mut order: Vec<usize> = (0..positions.len()).collect();
            order.sort_by_key(|&slot| positions[slot]);
            order
        })
    }

    /// The slot at which the members of a dynamic port stand in the prototype's order.
    fn place_of_port(&self, side: Side, prototype: &Prototype, port: &str) -> usize {
        let ports = side.ports(prototype);
        let position = ports.iter().position(|known| known.name == port);
        self.slot_names(side).take_while(|name| port_named(ports, name) < position).count()
    }

    /// The input slots of each port of the prototype. `None` if that is ambiguous.
    pub fn slots_by_port(&self, prototype: &Prototype) -> Option<Vec<Vec<usize>>> {
        let order = self.port_order(Side::Input, prototype);
        let order = order.unwrap_or_else(|| (0..self.inputs.len()).collect());
        let inputs = order.iter().map(|&slot| &self.inputs[slot]);
        let operands: Vec<_> =
            inputs.map(|input| opwright_ir::Operand::new(&input.name, input.desc())).collect();
        let binding = opwright_registry::Binding::new(&prototype.inputs, &operands)?;
        let slots = |position| binding.slots(position).filter_map(|at| order.get(at).copied());
        Some((0..prototype.inputs.len()).map(|position| slots(position).collect()).collect())
    }
}

/// Appends the default of each attr that is not set. That of a tensor attr is no tensor at all.
#[inline]
pub fn add_defaults(attrs: &mut Vec<Attr>, prototype: &Prototype) {
    let given = attrs.len();
    attrs.reserve_exact(prototype.attrs.len().saturating_sub(given));
    for AttrSpec { name, default, .. } in &prototype.attrs {
        if let Some(default) = default
            && !matches!(default, AttrValue::Tensor(_))
            && !attrs[..given].iter().any(|attr| attr.name == name)
        {
            attrs.push(Attr { name: name.clone(), value: default.clone().rounded() });
        }
    }
}

fn port_named(ports: &[Port], name: &str) -> Option<usize> {
    (ports.iter().position(|port| !port.is_dynamic() && port.name == name))
        .or_else(|| ports.iter().position(|port| port.is_dynamic() && port.has_member_named(name)))
}

/// The nearest of some names, or the first few.
#[cold]
pub fn advice_on_name<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    const LISTED: usize = 12;
    did_you_mean(name, known.clone()).unwrap_or_else(|| {
        let mut names: Vec<_> = known.take(LISTED + 1).map(quoted).collect();
        if let Some(last) = names.get_mut(LISTED) {
            *last = "and more".to_string();
        }
        if names.is_empty() { "it has none".into() } else { format!("it has {}", names.join(", ")) }
    })
}

pub(crate) fn require_port_count(side: Side, count: usize) -> Result<()> {
    if count > MAX_OP_ITEMS {
        let message = format!("{count} {side}s on one op are above the limit of {MAX_OP_ITEMS}");
        return Err(GraphError::invalid(message));
    }
    Ok(())
}

impl Graph {
    /// Appends a fixed port to a node whose type has no prototype.
    pub fn add_port(&mut self, id: NodeId, side: Side, name: &str, optional: bool) -> Result<()> {
        let end = self.node(id)?.slot_count(side);
        self.splice_slots(id, side, end..end, &[name.into()])?;
        if side == Side::Input {
            self[id].inputs[end].optional = optional;
        }
        Ok(())
    }

    /// Gives a dynamic port `count` members. New ports start at slot `at`, or else at the end.
    /// Members that remain keep their links, and linked ones cannot be dropped.
    pub fn set_member_count(
        &mut self,
        id: NodeId,
        side: Side,
        port: &str,
        count: usize,
        at: Option<usize>,
    ) -> Result<()> {
        require_port_count(side, count)?;
        let node = self.node(id)?;
        let (old, end) = (node.members(side, port), node.slot_count(side));
        let start = if old.is_empty() { at.unwrap_or(end) } else { old.start };
        if start > end || at.is_some_and(|at| at != start) {
            let message = format!(
                "{node} cannot have {} start at {side} {}",
                quoted(port),
                at.unwrap_or(start)
            );
            return Err(GraphError::invalid(message));
        }
        let added: Vec<_> = (old.len()..count).map(|member| member_name(port, member)).collect();
        self.splice_slots(id, side, start + count.min(old.len())..start + old.len(), &added)?;
        let node = &mut self[id];
        node.set_attr(&side.count_attr(port), AttrValue::Int(count as i64));
        // An `N` that counted the members goes on counting them.
        if side == Side::Input && !old.is_empty() && node.int_attr("N") == Some(old.len() as i64) {
            node.set_attr("N", AttrValue::Int(count as i64));
        }
        Ok(())
    }

    /// Makes a dynamic input ready for links from `sources`, and returns its first slot. A port that
    /// had no members takes its place in the prototype's order.
    pub fn make_room_for_members(
        &mut self,
        id: NodeId,
        port: &str,
        sources: &[Option<ValueId>],
        prototype: Option<&Prototype>,
    ) -> Result<usize> {
        for &source in sources.iter().flatten() {
            self.value(source)?;
            self.require_one_body(source.node, id)?;
        }
        let (node, side, count) = (self.node(id)?, Side::Input, sources.len());
        let old = node.members(side, port);
        let start =
            prototype.filter(|_| old.is_empty()).map(|it| node.place_of_port(side, it, port));
        old.skip(count).try_for_each(|slot| self.unlink(id, slot))?;
        self.set_member_count(id, side, port, count, start)?;
        Ok(self[id].members(side, port).start)
    }

    /// Replaces some slots with new ones. Edges follow the slots that move.
    fn splice_slots(
        &mut self,
        id: NodeId,
        side: Side,
        old: Range<usize>,
        names: &[Name],
    ) -> Result<()> {
        let node = &self[id];
        require_port_count(side, node.slot_count(side) - old.len() + names.len())?;
        let new: foldhash::HashSet<&str> = names.iter().map(Name::as_str).collect();
        if let Some(name) = node.slot_names(side).find(|name| new.contains(name)) {
            let message = format!("{node} already has an {side} called {}", quoted(name));
            return Err(GraphError::invalid(message));
        }
        // Each edge as its slot on this node, its consumer and the consumer's input.
        let edges: Vec<(usize, NodeId, usize)> = match side {
            _ if old.start == node.slot_count(side) => Vec::new(),
            Side::Input => (0..node.inputs.len())
                .filter_map(|slot| node.inputs[slot].link.map(|_| (slot, id, slot)))
                .collect(),
            Side::Output => (node.uses())
                .filter_map(|edge| {
                    let input = edge.input()?;
                    Some((self[edge.node].inputs[input].source()?.index(), edge.node, input))
                })
                .collect(),
        };
        if let Some(&(slot, ..)) = edges.iter().find(|edge| old.contains(&edge.0)) {
            let name = quoted(&node.slot(side, slot).name);
            return Err(GraphError::invalid(format!("{side} {name} of {node} is still linked")));
        }
        for (slot, consumer, input) in edges.into_iter().filter(|edge| edge.0 >= old.end) {
            let moved = (slot - old.len() + names.len()) as u32;
            let link = self[consumer].inputs[input].link.as_mut().expect("the edge exists");
            match (side, *link) {
                (Side::Output, _) => link.source.slot = moved,
                (Side::Input, link) => {
                    self[link.source.node].uses[link.position as usize].slot = moved
                }
            }
        }
        match side {
            Side::Input => drop(self[id].inputs.splice(old, names.iter().cloned().map(Input::new))),
            Side::Output => {
                self.splice_listed_outputs(id, old.clone(), names.len());
                self[id].outputs.drain(old.clone());
                self[id].outputs.insert_many(old.start, names.iter().cloned().map(Output::new));
                self.index_wide_uses(id);
            }
        }
        Ok(())
    }
}
