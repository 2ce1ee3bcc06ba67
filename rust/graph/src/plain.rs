//! The short way to add a node of which there is nothing to say.
//!
//! Most nodes have fixed ports and a native rule, declare nothing, and pass every check. Such a
//! node is judged straight from its producers, and written once. Any other takes the long way, as
//! a [`Draft`](crate::Draft), which alone can say what is wrong. Both ways give the same node.

use opwright_check::{Inferred, flawless};
use opwright_ir::{Attr, Name, OpView};
use opwright_registry::{Definition, Outputs, ShapeRule};
use smallvec::SmallVec;

use crate::node::Role;
use crate::ports::add_defaults;
use crate::slot::Link;
use crate::{BodyId, Fact, Graph, Input, Node, NodeId, Output, Use, ValueId};

/// An op type whose nodes may take the short way. No foreign code runs on it, so the caller may
/// hold a lock.
#[derive(Clone, Copy)]
pub struct PlainType<'d>(&'d Definition);

impl<'d> PlainType<'d> {
    #[inline]
    pub fn of(definition: &'d Definition) -> Option<Self> {
        let prototype = &definition.prototype;
        let is_plain = !matches!(definition.rule, ShapeRule::Foreign(_))
            && !prototype.inputs.is_empty()
            && prototype.subgraphs.is_empty()
            && !prototype.inputs.iter().any(|port| port.is_dynamic())
            && !prototype.outputs.iter().any(|port| port.is_dynamic())
            && Role::of(&prototype.op_type) == Role::Compute;
        is_plain.then_some(Self(definition))
    }
}

impl Graph {
    /// Adds a node with one source per input port, and takes its `attrs`. If the node needs a
    /// draft, the answer is `None` and nothing has changed.
    #[inline]
    pub fn add_plain(
        &mut self,
        body: BodyId,
        PlainType(definition): PlainType,
        name: Option<Name>,
        sources: &[Option<ValueId>],
        attrs: &mut Vec<Attr>,
    ) -> Option<NodeId> {
        let prototype = &definition.prototype;
        self.body(body).ok()?;
        if name.as_ref().is_some_and(|name| self.find(body, name).is_some()) {
            return None;
        }
        let mut facts = SmallVec::<[Fact; 4]>::new();
        for source in sources {
            facts.push(match *source {
                Some(value) if self.holds(body, value) => self.fact(value),
                Some(_) => return None,
                None => Fact::absent(),
            });
        }

        let mut operands = SmallVec::<[_; 4]>::new();
        for (port, fact) in prototype.inputs.iter().zip(&facts) {
            operands.push(fact.operand(&port.name));
        }
        let given = attrs.len();
        add_defaults(attrs, prototype);
        let view = OpView { op_type: &prototype.op_type, inputs: &operands, outputs: &[], attrs };
        let mut results = Outputs::default();
        let inferred = flawless(definition, view, &mut results);
        let Some(Inferred { op, outputs: results }) =
            inferred.filter(|inferred| inferred.outputs.len() == prototype.outputs.len())
        else {
            attrs.truncate(given);
            return None;
        };

        let id = self.next_id();
        let name = name.unwrap_or_else(|| self.fresh_name(body, &prototype.op_type));
        let mut node = Node::new(name, prototype.op_type.clone(), [], []);
        for (port, result) in prototype.outputs.iter().zip(results.iter()) {
            node.outputs.push(Output::inferred(port, Fact::of_result(result, &op, &facts)));
        }
        drop(op);
        drop(operands);
        node.attrs = std::mem::take(attrs);
        node.inputs = Vec::with_capacity(sources.len());
        for (slot, ((port, source), fact)) in
            (0..).zip(prototype.inputs.iter().zip(sources).zip(facts))
        {
            node.inputs.push(match *source {
                Some(source) => {
                    let position = self.record_use(source.node, Use { node: id, slot });
                    Input::inferred(port, Link { source, position }, fact.desc)
                }
                None => Input::of_port(port),
            });
        }
        Some(self.add(body, node))
    }

    #[inline]
    fn holds(&self, body: BodyId, value: ValueId) -> bool {
        let node = self.nodes.get(value.node.index()).and_then(Option::as_ref);
        node.is_some_and(|node| node.body == body && value.index() < node.outputs.len())
    }
}
