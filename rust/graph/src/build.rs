//! The concise builder: a node is drafted, judged, and only then added.
//!
//! ```
//! use opwright_check::Checker;
//! use opwright_graph::{BodyId, Draft, Feed, Graph};
//! use opwright_ir::{DataType, Format, TensorDesc};
//!
//! let registry = opwright_ops::registry();
//! let mut graph = Graph::new("net");
//! let desc = TensorDesc::new(&[2, 3], DataType::FLOAT16, Format::ND);
//! let x = graph.add_input(BodyId::ROOT, "x", desc.into())?;
//!
//! let relu = &registry.get("Relu").unwrap().prototype;
//! let mut draft = Draft::new(BodyId::ROOT, "Relu", Some(relu));
//! draft.feed(&relu.inputs[0], Feed::Value(x));
//! assert!(draft.judge(&graph, &mut Checker::new(registry))?.is_empty());
//! let y = graph.commit(draft)?.output(0);
//! assert_eq!(graph[y].desc().to_string(), "float16[2, 3]");
//! # Ok::<(), opwright_graph::GraphError>(())
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;

use opwright_check::Checker;
use opwright_ir::{AttrValue, Format, Name, TensorDesc};
use opwright_registry::{Port, Prototype};
use opwright_report::{Diagnostic, Report, counted, quoted};
use smallvec::SmallVec;

use crate::check::{Walk, parent_slot};
use crate::fact::{relabelled, unknown_in};
use crate::ports::require_port_count;
use crate::slot::Link;
use crate::{
    BodyId, Fact, Feed, Graph, GraphError, Inference, Input, Node, NodeId, Output, Result, Side,
    SubgraphSlot, add_defaults, advice_on_name, member_name,
};

/// A node that is not in its graph yet, so that a mistake in it leaves the graph as it was.
pub struct Draft<'p> {
    pub control_inputs: Vec<NodeId>,
    /// Declarations for the leading outputs.
    pub output_descs: Vec<Option<Arc<TensorDesc>>>,
    /// By the name of an input or output port.
    pub formats: Vec<(Name, Format)>,
    node: Node,
    prototype: Option<&'p Prototype>,
    feeds: SmallVec<[Feed; 4]>,
    /// The members of each dynamic output, if the caller has said.
    output_counts: Option<Vec<usize>>,
    subgraph_descs: Inference,
}

impl<'p> Draft<'p> {
    #[inline]
    pub fn new(body: BodyId, op_type: &str, prototype: Option<&'p Prototype>) -> Self {
        let mut node = Node::bare(Name::default(), op_type.into());
        node.body = body;
        let (control_inputs, output_descs, formats, feeds, output_counts, subgraph_descs) =
            Default::default();
        Self {
            control_inputs,
            output_descs,
            formats,
            node,
            prototype,
            feeds,
            output_counts,
            subgraph_descs,
        }
    }

    /// For its attrs and hooks.
    pub fn node_mut(&mut self) -> &mut Node {
        &mut self.node
    }

    pub fn set_name(&mut self, name: &str) {
        self.node.name = name.into();
    }

    /// Adds the slot of a fixed port. Ports are fed in the prototype's order.
    #[inline]
    pub fn feed(&mut self, port: &Port, feed: Feed) {
        self.node.inputs.push(Input::of_port(port, None));
        self.feeds.push(feed);
    }

    /// Adds the slots of a dynamic port. The attr `N`, where a type has one, counts them.
    pub fn feed_members(&mut self, port: &str, members: Vec<Feed>) -> Result<()> {
        require_port_count(Side::Input, self.feeds.len() + members.len())?;
        let count = AttrValue::Int(members.len() as i64);
        if self.prototype.is_some_and(|p| p.attr("N").is_some()) && self.node.attr("N").is_none() {
            self.node.set_attr("N", count.clone());
        }
        self.node.set_attr(&Side::Input.count_attr(port), count);
        self.node.inputs.extend((0..members.len()).map(|at| Input::new(member_name(port, at))));
        self.feeds.extend(members);
        Ok(())
    }

    /// Feeds all `ports`. Each feed comes with the position of its port, in ascending order.
    pub fn feed_ports(
        &mut self,
        ports: &[Port],
        feeds: impl ExactSizeIterator<Item = (usize, Feed)>,
    ) -> Result<()> {
        // Exactly, since a node keeps whatever it has to spare.
        self.node.inputs.reserve_exact(feeds.len().max(ports.len()));
        let mut feeds = feeds.peekable();
        for (position, port) in ports.iter().enumerate() {
            let mut next = || feeds.next_if(|feed| feed.0 == position).map(|feed| feed.1);
            match port.is_dynamic() {
                true => self.feed_members(&port.name, std::iter::from_fn(next).collect())?,
                false => self.feed(port, next().unwrap_or(Feed::Absent)),
            }
        }
        Ok(())
    }

    fn dynamic_outputs(&self) -> impl Iterator<Item = &'p Port> + Clone + use<'p> {
        let ports = self.prototype.into_iter().flat_map(|prototype| &prototype.outputs);
        ports.filter(|port| port.is_dynamic())
    }

    /// Gives the number of members of one dynamic output; of the only one, if it is not named.
    pub fn set_output_count(&mut self, port: Option<&str>, count: usize) -> Result<()> {
        require_port_count(Side::Output, count)?;
        let (op_type, names) =
            (self.node.op_type(), self.dynamic_outputs().map(|p| p.name.as_str()));
        let total = names.clone().count();
        let position = match port {
            None if self.prototype.is_none() => {
                return self.name_outputs((0..count).map(|member| member_name("y", member)));
            }
            None if total == 1 => 0,
            None => {
                let found = counted(total, "dynamic output");
                return Err(GraphError::invalid(format!(
                    "one count of outputs does not fit {op_type}, which has {found}"
                )));
            }
            Some(port) => names.clone().position(|name| name == port).ok_or_else(|| {
                let (name, advice) = (quoted(port), advice_on_name(port, names.clone()));
                GraphError::unknown(format!("{op_type} has no dynamic output {name}; {advice}"))
            })?,
        };
        self.output_counts.get_or_insert_with(|| vec![0; total])[position] = count;
        Ok(())
    }

    /// Declares the outputs of a type that has no prototype.
    pub fn name_outputs(&mut self, names: impl IntoIterator<Item = Name>) -> Result<()> {
        if self.prototype.is_some() {
            let message = format!("the prototype of {} names its outputs", self.node.op_type());
            return Err(GraphError::invalid(message));
        }
        self.node.outputs = names.into_iter().map(Output::new).collect();
        self.output_counts = Some(Vec::new());
        require_port_count(Side::Output, self.node.outputs.len())
    }

    /// Slots are filled in the prototype's order.
    pub fn add_subgraph(&mut self, slot: Name, body: BodyId) {
        self.node.subgraphs.push(SubgraphSlot { name: slot, body: Some(body) });
    }

    /// The descs that the inputs of this node's subgraphs start with.
    pub fn subgraph_inputs(&self, graph: &Graph) -> Result<Vec<Arc<TensorDesc>>> {
        self.require_ends(graph)?;
        let slots = (0..).map(|position| parent_slot(&self.node, position));
        let feeds = slots.map_while(|slot| self.feeds.get(slot));
        Ok(feeds.map(|feed| feed.fact(graph).desc).collect())
    }

    /// Completes the node, infers its outputs, and returns what the rules have against it.
    pub fn judge(&mut self, graph: &Graph, checker: &mut Checker) -> Result<Vec<Diagnostic>> {
        self.require_ends(graph)?;
        if let Some(prototype) = self.prototype {
            add_defaults(&mut self.node.attrs, prototype);
        }
        let is_open = self.output_counts.is_none() && self.dynamic_outputs().next().is_some();
        if !is_open {
            self.lay_out_outputs()?;
        }
        let mut inputs = SmallVec::<[Fact; 4]>::new();
        for (input, feed) in self.node.inputs.iter_mut().zip(&self.feeds) {
            if let Some(format) = format_of(&self.formats, &input.name) {
                input.declare(unknown_in(format));
            }
            let fact = feed.fact(graph);
            if let Feed::Absent = feed {
                input.desc = None;
                inputs.push(fact);
                continue;
            }
            let fact = fact.seen_by(input);
            input.set_inferred(Some(fact.desc.clone()), false);
            // Lets a diagnostic name the producer. The real edge is made with the node.
            if let Feed::Value(source) = *feed {
                input.link = Some(Link { source, position: 0 });
            }
            inputs.push(fact);
        }

        let mut outputs = Vec::new();
        let mut walk = Walk::new(graph, checker, true);
        walk.open_draft = is_open.then_some(&self.node);
        walk.node(&self.node, &inputs, true, &mut outputs);
        let (Report { mut diagnostics, .. }, subgraph_descs) = walk.finish();
        self.subgraph_descs = subgraph_descs;
        for diagnostic in &mut diagnostics {
            diagnostic.node.take_if(|name| name.is_empty());
        }
        if is_open {
            let has_failed = diagnostics.iter().any(Diagnostic::is_error);
            self.close_outputs(outputs.len(), has_failed)?;
            // Declarations count only once there are outputs to hold them.
            if !has_failed && self.declares_anything() {
                return self.judge(graph, checker);
            }
        }
        for (output, fact) in self.node.outputs.iter_mut().zip(outputs) {
            output.set_inferred(Some(fact.desc), false);
            output.content = fact.content;
        }
        if self.node.is_const() {
            self.node.outputs.iter_mut().for_each(|output| output.content = Default::default());
        }
        Ok(diagnostics)
    }

    /// Completes a node that has been judged elsewhere, and found to have these `results`.
    pub fn assume(&mut self, graph: &Graph, results: impl Iterator<Item = Fact>) -> Result<()> {
        self.require_ends(graph)?;
        self.lay_out_outputs()?;
        for (input, feed) in self.node.inputs.iter_mut().zip(&self.feeds) {
            if let Some(format) = format_of(&self.formats, &input.name) {
                input.declare(unknown_in(format));
            }
            if let Feed::Absent = feed {
                input.desc = None;
            } else {
                input.set_inferred(Some(feed.fact(graph).seen_by(input).desc), false);
            }
        }
        for (output, fact) in self.node.outputs.iter_mut().zip(results) {
            output.set_inferred(Some(fact.desc), false);
        }
        Ok(())
    }

    /// Gives the dynamic output the results that the fixed ones leave over.
    fn close_outputs(&mut self, results: usize, has_failed: bool) -> Result<()> {
        let dynamic = self.dynamic_outputs().count();
        let fixed = self.prototype.map_or(0, |prototype| prototype.outputs.len()) - dynamic;
        let members = results.max(self.output_descs.len()).saturating_sub(fixed);
        let is_known = (members > 0 || !self.node.subgraphs.is_empty()) && dynamic == 1;
        if !is_known && !has_failed {
            let op_type = self.node.op_type();
            return Err(GraphError::invalid(format!(
                "cannot tell how many outputs this {op_type} has; give their number with `outputs=`"
            )));
        }
        self.output_counts = Some(vec![members; dynamic]);
        self.lay_out_outputs()
    }

    #[inline]
    fn lay_out_outputs(&mut self) -> Result<()> {
        let node = &mut self.node;
        if let Some(prototype) = self.prototype {
            node.outputs.clear();
            let mut counts = self.output_counts.iter().flatten();
            for port in &prototype.outputs {
                if !port.is_dynamic() {
                    node.outputs.push(Output::new(port.name.clone()));
                } else if let Some(&count) = counts.next() {
                    node.set_attr(
                        &Side::Output.count_attr(&port.name),
                        AttrValue::Int(count as i64),
                    );
                    node.outputs
                        .extend((0..count).map(|at| Output::new(member_name(&port.name, at))));
                }
            }
        } else if self.output_counts.is_none() {
            node.outputs = match self.output_descs.len() {
                0 | 1 => [Output::new("y")].into(),
                count => (0..count).map(|member| Output::new(member_name("y", member))).collect(),
            };
        }
        if self.declares_anything() { self.declare_outputs() } else { Ok(()) }
    }

    fn declares_anything(&self) -> bool {
        !(self.formats.is_empty() && self.output_descs.is_empty())
    }

    fn declare_outputs(&mut self) -> Result<()> {
        let node = &mut self.node;
        if self.output_descs.len() > node.outputs.len() {
            let (expected, found) =
                (counted(node.outputs.len(), "output"), self.output_descs.len());
            let message = format!("{} has {expected}, but {found} descs are given", node.op_type());
            return Err(GraphError::invalid(message));
        }
        let names = || node.slot_names(Side::Input).chain(node.slot_names(Side::Output));
        let is_unknown = |port: &&Name| !names().any(|name| belongs_to(name, port));
        if let Some(port) = self.formats.iter().map(|(port, _)| port).find(is_unknown) {
            let (name, advice) = (quoted(port), advice_on_name(port, names()));
            return Err(GraphError::unknown(format!(
                "{} has no port {name}; {advice}",
                node.op_type()
            )));
        }
        for (slot, output) in node.outputs.iter_mut().enumerate() {
            let desc = self.output_descs.get(slot).cloned().flatten();
            let desc = match (desc, format_of(&self.formats, &output.name)) {
                (Some(desc), Some(format)) => Arc::new(relabelled(&desc, format)),
                (Some(desc), None) => desc,
                (None, Some(format)) => unknown_in(format),
                (None, None) => continue,
            };
            output.declare(desc);
        }
        Ok(())
    }

    /// The graph may have changed since the draft last saw it.
    #[inline]
    fn require_ends(&self, graph: &Graph) -> Result<()> {
        let body = self.node.body;
        graph.body(body)?;
        for feed in &self.feeds {
            if let &Feed::Value(value) = feed {
                graph.value(value)?;
                graph.require_in_body(value.node, body)?;
            }
        }
        self.control_inputs.iter().try_for_each(|&id| graph.require_in_body(id, body))?;
        let mut seen = BTreeSet::new();
        for inner in self.node.subgraphs.iter().filter_map(|slot| slot.body) {
            graph.require_nestable(body, inner)?;
            if !seen.insert(inner) {
                let name = quoted(&graph[inner].name);
                return Err(GraphError::invalid(format!("graph {name} cannot fill two slots")));
            }
        }
        Ok(())
    }
}

/// Whether a slot is that port, or a member of it.
fn belongs_to(slot: &str, port: &str) -> bool {
    slot.strip_prefix(port).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
}

#[inline]
fn format_of(formats: &[(Name, Format)], slot: &str) -> Option<Format> {
    let exact = formats.iter().find(|(port, _)| port == slot);
    Some(exact.or_else(|| formats.iter().find(|(port, _)| belongs_to(slot, port)))?.1)
}

impl Graph {
    /// Adds a draft that has been [judged](Draft::judge) or [assumed](Draft::assume), with its constants and edges.
    #[inline]
    pub fn commit(&mut self, draft: Draft) -> Result<NodeId> {
        draft.require_ends(self)?;
        let Draft { node, feeds, control_inputs, subgraph_descs, .. } = draft;
        let body = node.body;
        if !node.name.is_empty() {
            self.require_free_name(body, &node.name)?;
        }
        let mut values = SmallVec::<[_; 4]>::new();
        for feed in feeds {
            values.push(self.materialise(body, feed)?);
        }
        let id = self.add_named(body, || node);
        for (slot, value) in values.iter().enumerate() {
            value.inspect(|&value| self.link_unchecked(value, id, slot));
        }
        control_inputs.into_iter().for_each(|source| self.link_control_unchecked(source, id));
        for slot in 0..self[id].subgraphs.len() {
            if let Some(inner) = self[id].subgraphs[slot].body {
                self.adopt(id, inner);
                self.bind_to_parent(inner);
            }
        }
        subgraph_descs.apply(self);
        Ok(id)
    }
}
