//! The short way to add a node of which there is nothing to say.
//!
//! Most nodes have fixed ports and a native rule, declare nothing, and pass every check. Such a
//! node is judged straight from its producers, and written once. Any other takes the long way, as
//! a [`Draft`](crate::Draft), which alone can say what is wrong. Both ways give the same node.

use arrayvec::ArrayVec;
use opwright_check::{Inferred, flawless};
use opwright_ir::{Attr, OpView};
use opwright_registry::{Definition, Outputs, ShapeRule};

use crate::node::Role;
use crate::ports::add_defaults;
use crate::{BodyId, Fact, Graph, Input, Node, NodeId, Output, ValueId};

/// An op type whose nodes may take the short way. No foreign code runs on it, so the caller may
/// hold a lock.
#[derive(Clone, Copy)]
pub struct PlainType<'d>(&'d Definition);

impl<'d> PlainType<'d> {
    pub const MOST_INPUTS: usize = 8;

    #[inline]
    pub fn of(definition: &'d Definition) -> Option<Self> {
        let prototype = &definition.prototype;
        let is_plain = !matches!(definition.rule, ShapeRule::Foreign(_))
            && (1..=Self::MOST_INPUTS).contains(&prototype.inputs.len())
            && prototype.subgraphs.is_empty()
            && !prototype.inputs.iter().any(|port| port.is_dynamic())
            && !prototype.outputs.iter().any(|port| port.is_dynamic())
            && Role::of(&prototype.op_type) == Role::Compute;
        is_plain.then_some(Self(definition))
    }
}

impl Graph {
    /// Adds a node with one source per input port, and takes its `attrs`. An empty `name` is made
    /// up. If the node needs a draft, the answer is `None` and nothing has changed.
    #[inline]
    pub fn add_plain(
        &mut self,
        body: BodyId,
        PlainType(definition): PlainType,
        name: &str,
        sources: &[Option<ValueId>],
        attrs: &mut Vec<Attr>,
    ) -> Option<NodeId> {
        let prototype = &definition.prototype;
        self.body(body).ok().filter(|_| name.is_empty() || self.find(body, name).is_none())?;
        let mut facts = ArrayVec::<Fact, { PlainType::MOST_INPUTS }>::new();
        for source in sources {
            match *source {
                Some(value) if self.holds(body, value) => facts.push(self.fact(value)),
                Some(_) => return None,
                None => facts.push(Fact::absent()),
            }
        }
        let mut operands = ArrayVec::<_, { PlainType::MOST_INPUTS }>::new();
        for (port, fact) in prototype.inputs.iter().zip(&facts) {
            operands.push(fact.operand(&port.name));
        }

        let (given, mut results) = (attrs.len(), Outputs::default());
        add_defaults(attrs, prototype);
        let view = OpView { op_type: &prototype.op_type, inputs: &operands, outputs: &[], attrs };
        let id = match &flawless(definition, view, &mut results) {
            Some(Inferred { op, outputs }) if outputs.len() == prototype.outputs.len() => {
                let id =
                    self.add_named(body, || Node::bare(name.into(), prototype.op_type.clone()));
                for (port, result) in prototype.outputs.iter().zip(outputs.iter()) {
                    self[id]
                        .outputs
                        .push(Output::inferred(port, Fact::of_result(result, op, &facts)));
                }
                Some(id)
            }
            _ => None,
        };
        let Some(id) = id else {
            attrs.truncate(given);
            return None;
        };

        let node = &mut self[id];
        std::mem::swap(&mut node.attrs, attrs);
        let fed = prototype.inputs.iter().zip(sources).zip(&facts);
        node.inputs =
            Vec::from_iter(fed.map(|((port, source), fact)| {
                Input::of_port(port, source.map(|_| fact.desc.clone()))
            }));
        for (slot, source) in sources.iter().enumerate() {
            source.inspect(|&source| self.link_unchecked(source, id, slot));
        }
        Some(id)
    }

    #[inline]
    fn holds(&self, body: BodyId, value: ValueId) -> bool {
        let node = self.nodes.get(value.node.index()).and_then(Option::as_ref);
        node.is_some_and(|node| node.body == body && value.index() < node.outputs.len())
    }
}
