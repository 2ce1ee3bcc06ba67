//! Finding nodes by name.
//!
//! A name that ends in its node's id, as made-up names like `Relu_3` do, is found through that id.
//! Only other names are listed in a table, so building a graph hashes nothing.

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_report::quoted;
use serde::{Deserialize, Serialize};

use crate::{BodyId, Graph, GraphError, Node, NodeId, Result, advice_on_name};

/// The names in one body.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Names {
    pub listed: HashMap<Name, NodeId>,
    /// Nodes whose name an earlier node has.
    pub namesakes: Vec<NodeId>,
    /// No listed name ends in a higher number, so a made-up name above it is free.
    highest_number: Option<NodeId>,
}

impl Names {
    fn list(&mut self, name: Name, id: NodeId) {
        self.highest_number = self.highest_number.max(numbered(&name));
        self.listed.insert(name, id);
    }
}

/// The id that a name such as `Relu_3` ends in.
#[inline]
fn numbered(name: &str) -> Option<NodeId> {
    let stem = name.bytes().rposition(|byte| !byte.is_ascii_digit())?;
    name.get(stem + 1..)?.parse().ok().map(NodeId)
}

impl Graph {
    /// The first node of that name.
    #[inline]
    pub fn find(&self, body: BodyId, name: &str) -> Option<NodeId> {
        self.find_numbered(body, name, numbered(name))
    }

    #[inline]
    fn find_numbered(&self, body: BodyId, name: &str, number: Option<NodeId>) -> Option<NodeId> {
        self[body].names.listed.get(name).copied().or_else(|| {
            let id = number?;
            let node = self.nodes.get(id.index())?.as_ref()?;
            (node.body == body && node.name == name).then_some(id)
        })
    }

    /// Like [`find`](Self::find), with an error that offers a near name.
    pub fn node_named(&self, body: BodyId, name: &str) -> Result<NodeId> {
        self.find(body, name).ok_or_else(|| {
            let advice = advice_on_name(name, self.nodes(body).map(|(_, node)| node.name()));
            let (graph, name) = (quoted(&self[body].name), quoted(name));
            GraphError::unknown(format!("graph {graph} has no node {name}; {advice}"))
        })
    }

    pub(crate) fn require_free_name(&self, body: BodyId, name: &str) -> Result<()> {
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

    /// Like [`add`](Self::add), but a node with an empty name gets a free one.
    #[inline(always)]
    pub(crate) fn add_named(&mut self, body: BodyId, make: impl FnOnce() -> Node) -> NodeId {
        let id = self.place(body, make);
        if self[id].name.is_empty() {
            self.make_up_name(id);
        } else {
            self.index_name(id);
        }
        id
    }

    fn make_up_name(&mut self, id: NodeId) {
        let Node { name, op_type, body, .. } = &mut self[id];
        *name = op_type.clone();
        name.push('_');
        name.push_str(itoa::Buffer::new().format(id.0));
        let body = *body;
        if Some(id) <= self[body].names.highest_number {
            while self[body].names.listed.contains_key(&self[id].name) {
                self[id].name.push('_');
            }
            self.index_name(id);
        }
    }

    #[inline]
    pub(crate) fn index_name(&mut self, id: NodeId) {
        let Node { body, ref name, .. } = self[id];
        let number = numbered(name);
        if self.find_numbered(body, name, number).is_some_and(|first| first != id) {
            self[body].names.namesakes.push(id);
        } else if number != Some(id) {
            let name = name.clone();
            self[body].names.list(name, id);
        }
    }

    pub(crate) fn unindex_name(&mut self, id: NodeId) {
        let (body, name) = (self[id].body, self[id].name.clone());
        if self.find(body, &name) != Some(id) {
            return self[body].names.namesakes.retain(|&other| other != id);
        }
        let heir = self[body].names.namesakes.iter().position(|&other| self[other].name == name);
        let names = &mut self[body].names;
        names.listed.remove(&name);
        if let Some(heir) = heir {
            let heir = names.namesakes.remove(heir);
            names.list(name, heir);
        }
    }
}
