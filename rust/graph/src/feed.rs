//! Where a new node's inputs come from: the graph's inputs, constants and other nodes.

use std::sync::Arc;

use opwright_ir::{Attr, AttrValue, Tensor, TensorDesc};

use crate::{BodyId, Fact, Graph, Input, Node, Output, Result, ValueId};

/// What feeds an input of a draft.
#[derive(Clone, Debug)]
pub enum Feed {
    Absent,
    Value(ValueId),
    /// Becomes a Const node once the draft is added.
    Constant(Box<Tensor>),
}

impl Feed {
    #[inline]
    pub fn fact(&self, graph: &Graph) -> Fact {
        match self {
            Self::Absent => Fact::absent(),
            Self::Value(value) => graph.fact(*value),
            Self::Constant(tensor) => Fact::constant(tensor),
        }
    }
}

impl Graph {
    /// Adds a Data node as the next input of a body.
    pub fn add_input(
        &mut self,
        body: BodyId,
        name: &str,
        desc: Arc<TensorDesc>,
    ) -> Result<ValueId> {
        self.add_input_at(body, name, desc, self.body(body)?.data_nodes.len())
    }

    pub(crate) fn add_input_at(
        &mut self,
        body: BodyId,
        name: &str,
        desc: Arc<TensorDesc>,
        index: usize,
    ) -> Result<ValueId> {
        self.require_free_name(body, name)?;
        let mut node = Node::new(name, "Data", [Input::new("x")], [Output::new("y")]);
        node.set_attr("index", AttrValue::Int(index as i64));
        let value = self.add(body, node).output(0);
        self.declare(value, desc)?;
        self.bind_input_to_parent(value.node, index);
        Ok(value)
    }

    pub fn add_constant(
        &mut self,
        body: BodyId,
        name: Option<&str>,
        tensor: Tensor,
    ) -> Result<ValueId> {
        self.body(body)?;
        name.map_or(Ok(()), |name| self.require_free_name(body, name))?;
        let mut output = Output::new("y");
        output.set_inferred(Some(Arc::new(tensor.desc.clone())), false);
        let mut node = Node::new(name.unwrap_or(""), "Const", [], [output]);
        node.attrs =
            vec![Attr { name: "value".into(), value: AttrValue::Tensor(Box::new(tensor)) }];
        Ok(self.add_named(body, || node).output(0))
    }

    /// The value for a feed. A constant gets its node here.
    #[inline]
    pub(crate) fn materialise(&mut self, body: BodyId, feed: Feed) -> Result<Option<ValueId>> {
        match feed {
            Feed::Absent => Ok(None),
            Feed::Value(value) => Ok(Some(value)),
            Feed::Constant(tensor) => self.add_constant(body, None, *tensor).map(Some),
        }
    }

    /// A value as the feed of a node in `body`. A subgraph cannot see outer values, but it can
    /// have an outer constant's data for its own.
    #[inline]
    pub fn feed_in(&self, body: BodyId, value: ValueId) -> Result<Feed> {
        self.value(value)?;
        let producer = &self[value.node];
        let is_outer_constant = producer.body() != body && producer.is_const();
        let tensor = is_outer_constant.then(|| self.fact(value).tensor()).flatten();
        Ok(tensor.map_or(Feed::Value(value), |tensor| Feed::Constant(Box::new(tensor))))
    }

    /// Makes these the results of a body, and keeps its targets.
    pub fn set_outputs(&mut self, body: BodyId, feeds: Vec<Feed>) -> Result<()> {
        // No constant is added unless all goes well.
        let present = feeds.iter().filter_map(|feed| match *feed {
            Feed::Value(value) => Some(value),
            Feed::Absent | Feed::Constant(_) => None,
        });
        self.require_results(body, present, &[])?;
        let values = feeds.into_iter().map(|feed| self.materialise(body, feed));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.set_results(body, &values, &self.targets(body))
    }
}
