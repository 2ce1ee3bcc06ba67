//! The arena of nodes, and their names.

use std::ops::{Index, IndexMut};

use opwright_ir::{AttrValue, Name};
use opwright_report::quoted;
use serde::{Deserialize, Serialize};

use crate::{Body, BodyId, Extras, GraphError, Node, NodeId, Output, Result, ValueId};

/// How far a graph has come through GE's compiler, which decides what a check may conclude.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
pub enum Stage {
    /// Built, lowered or read from an `.air` file. Descs follow from the graph's inputs.
    #[default]
    Source,
    /// Dumped between two passes. Each node is judged by its own recorded descs.
    Dump,
    /// Read from an `.om` file. It can be listed, but not inferred again.
    Compiled,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Dump => "dump",
            Self::Compiled => "compiled",
        }
    }
}

/// A root body with all its subgraphs. Clones share descs and tensor data.
///
/// Indexing with the id of something that was removed panics; [`Graph::node`] and [`Graph::body`]
/// answer with an error instead.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    pub stage: Stage,
    /// What a file says about the model around the graph. `None` for a graph from no file.
    pub model: Option<Extras>,
    pub(crate) nodes: Vec<Option<Node>>,
    pub(crate) bodies: Vec<Option<Body>>,
}

impl Graph {
    pub fn new(name: impl Into<Name>) -> Self {
        let bodies = vec![Some(Body::new(name.into()))];
        Self { stage: Stage::Source, model: None, nodes: Vec::new(), bodies }
    }

    /// Makes room for more nodes in a body.
    pub fn reserve(&mut self, body: BodyId, additional: usize) {
        self.nodes.reserve(additional);
        self[body].order.reserve(additional);
        self[body].names.reserve(additional);
    }

    /// A number above the [index](NodeId::index) of every node.
    pub fn id_bound(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Result<&Node> {
        let node = self.nodes.get(id.index()).and_then(Option::as_ref);
        node.ok_or_else(|| GraphError::invalid("the node has been removed from its graph"))
    }

    #[inline]
    pub fn value(&self, id: ValueId) -> Result<&Output> {
        let node = self.node(id.node)?;
        let missing = || GraphError::unknown(format!("{node} has no output {}", id.slot));
        node.outputs.get(id.index()).ok_or_else(missing)
    }

    /// The nodes of one body, in their stored order, which need not be topological.
    pub fn nodes(&self, body: BodyId) -> impl Iterator<Item = (NodeId, &Node)> + Clone {
        self[body].order.iter().filter_map(|&id| Some((id, self.nodes[id.index()].as_ref()?)))
    }

    /// The nodes of every body.
    pub fn all_nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> + Clone {
        self.bodies().flat_map(|(body, _)| self.nodes(body))
    }

    #[inline]
    pub(crate) fn next_id(&self) -> NodeId {
        NodeId(self.nodes.len().try_into().expect("memory runs out before ids do"))
    }

    /// Appends a node from [`Node::new`]. A repeated name is left for the check to report.
    #[inline]
    pub fn add(&mut self, body: BodyId, mut node: Node) -> NodeId {
        let id = self.next_id();
        node.body = body;
        let owner = &mut self[body];
        owner.order.push(id);
        owner.node_count += 1;
        if node.is_data() {
            owner.data_nodes.push(id);
        } else if node.is_net_output() {
            owner.net_outputs.push(id);
        }
        self.nodes.push(Some(node));
        self.index_name(id);
        id
    }

    /// The first node of that name.
    #[inline]
    pub fn find(&self, body: BodyId, name: &str) -> Option<NodeId> {
        self.find_numbered(body, name, numbered(name))
    }

    #[inline]
    fn find_numbered(&self, body: BodyId, name: &str, number: Option<NodeId>) -> Option<NodeId> {
        self[body].names.get(name).copied().or_else(|| {
            let id = number?;
            let node = self.nodes.get(id.index())?.as_ref()?;
            (node.body == body && node.name == name).then_some(id)
        })
    }

    /// A free name for the node that is added next, such as `Relu_3`.
    #[inline]
    pub fn fresh_name(&self, body: BodyId, op_type: &str) -> Name {
        let mut name = Name::from(op_type);
        name.push('_');
        name.push_str(itoa::Buffer::new().format(self.nodes.len()));
        while self[body].names.contains_key(&name) {
            name.push('_');
        }
        name
    }

    pub fn require_free_name(&self, body: BodyId, name: &str) -> Result<()> {
        let Some(other) = self.find(body, name) else { return Ok(()) };
        let (graph, op_type) = (quoted(&self[body].name), &self[other].op_type);
        let name = quoted(name);
        Err(GraphError::invalid(format!(
            "graph {graph} already has a node called {name}, of type {op_type}"
        )))
    }

    pub fn rename(&mut self, id: NodeId, name: &str) -> Result<()> {
        if self.node(id)?.name != name {
            self.require_free_name(self[id].body, name)?;
            self.unindex_name(id);
            self[id].name = name.into();
            self.index_name(id);
        }
        Ok(())
    }

    /// A name that ends in its node's id is found without the table, which keeps building fast.
    #[inline]
    fn index_name(&mut self, id: NodeId) {
        let Node { body, ref name, .. } = self[id];
        let number = numbered(name);
        if self.find_numbered(body, name, number).is_some_and(|first| first != id) {
            self[body].namesakes.push(id);
        } else if number != Some(id) {
            let name = name.clone();
            self[body].names.insert(name, id);
        }
    }

    fn unindex_name(&mut self, id: NodeId) {
        let (body, name) = (self[id].body, self[id].name.clone());
        if self.find(body, &name) != Some(id) {
            return self[body].namesakes.retain(|&other| other != id);
        }
        self[body].names.remove(&name);
        if let Some(heir) = self[body].namesakes.iter().position(|&other| self[other].name == name)
        {
            let heir = self[body].namesakes.remove(heir);
            self[body].names.insert(name, heir);
        }
    }

    /// Removes a node with its edges and subgraphs. The inputs that it fed become unlinked.
    pub fn remove(&mut self, id: NodeId) -> Result<()> {
        let body = self.node(id)?.body;
        self.detach(id)?;
        self.unindex_name(id);
        let Some(node) = self.nodes[id.index()].take() else { return Ok(()) };
        let owner = self.bodies[body.index()].as_mut().expect("a node's body outlives it");
        owner.node_count -= 1;
        owner.listed_outputs.retain(|output| output.node != id);
        if node.is_data() {
            owner.data_nodes.retain(|&other| other != id);
        } else if node.is_net_output() {
            owner.net_outputs.retain(|&other| other != id);
        }
        if owner.order.len() > 2 * owner.node_count {
            owner.order.retain(|id| self.nodes[id.index()].is_some());
        }
        node.subgraphs.iter().filter_map(|slot| slot.body).for_each(|body| self.drop_body(body));
        // In a subgraph, an index stands for an input of the parent, which is still there.
        if let Some(index) =
            node.int_attr("index").filter(|_| node.is_data() && body == BodyId::ROOT)
        {
            self.close_input_gap(index);
        }
        Ok(())
    }

    /// With a gap in their numbers, atc would take the inputs in another order.
    fn close_input_gap(&mut self, gap: i64) {
        for id in self[BodyId::ROOT].data_nodes.clone() {
            if let Some(index) = self[id].int_attr("index").filter(|&index| index > gap) {
                self[id].set_attr("index", AttrValue::Int(index - 1));
            }
        }
    }
}

/// The id that a name such as `Relu_3` ends in.
#[inline]
fn numbered(name: &str) -> Option<NodeId> {
    let stem = name.bytes().rposition(|byte| !byte.is_ascii_digit())?;
    name.get(stem + 1..)?.parse().ok().map(NodeId)
}

impl Index<NodeId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.nodes[id.index()].as_ref().expect("the node is in the graph")
    }
}

impl IndexMut<NodeId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes[id.index()].as_mut().expect("the node is in the graph")
    }
}

impl Index<ValueId> for Graph {
    type Output = Output;

    #[inline]
    fn index(&self, id: ValueId) -> &Output {
        &self[id.node].outputs[id.index()]
    }
}

impl IndexMut<ValueId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: ValueId) -> &mut Output {
        &mut self[id.node].outputs[id.index()]
    }
}
