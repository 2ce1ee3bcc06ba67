//! The root and the subgraphs of a graph, and how they nest.

use std::iter::successors;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use opwright_ir::{AttrValue, Name, TensorDesc};
use opwright_report::quoted;
use serde::{Deserialize, Serialize};

use crate::names::Names;
use crate::results::ListedOutputs;
use crate::roster::Roster;
use crate::{
    BodyId, Extras, Graph, GraphError, NodeId, Result, SubgraphSlot, ValueId, member_name,
};

/// The attr that names a result, on an input of the NetOutput node.
pub const OUTPUT_NAME: &str = "_origin_output_tensor_name";

/// Subgraphs within subgraphs.
pub const MAX_SUBGRAPH_DEPTH: usize = 256;

/// A list of nodes whose edges stay among themselves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    /// It is changed through [`Graph::rename_body`].
    pub name: Name,
    /// Whether nobody chose the name, so that a copy may have another.
    pub(crate) has_made_up_name: bool,
    pub extras: Extras,
    pub(crate) listed_outputs: ListedOutputs,
    pub(crate) parent: Option<NodeId>,
    /// The levels of subgraphs that have ever hung below this body.
    height: usize,
    pub(crate) order: Roster,
    /// Whether an edge has ever run against the stored order, which is topological otherwise.
    pub(crate) is_tangled: bool,
    pub(crate) names: Names,
    pub(crate) data_nodes: Roster,
    pub(crate) net_outputs: Vec<NodeId>,
}

impl Body {
    pub(crate) fn new(name: Name) -> Self {
        Self { name, ..Self::default() }
    }

    /// `None` for the root, and for a subgraph that no node holds.
    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    pub fn node_count(&self) -> usize {
        self.order.len()
    }

    pub fn net_output(&self) -> Option<NodeId> {
        self.net_outputs.first().copied()
    }
}

impl Graph {
    #[inline]
    pub fn body(&self, id: BodyId) -> Result<&Body> {
        let body = self.bodies.get(id.index()).and_then(Option::as_ref);
        body.ok_or_else(|| GraphError::invalid("the subgraph has been removed from its graph"))
    }

    /// The root and then every subgraph, however deep, in the order in which they were added.
    pub fn bodies(&self) -> impl Iterator<Item = (BodyId, &Body)> + Clone {
        (0..).zip(&self.bodies).filter_map(|(id, body)| Some((BodyId(id), body.as_ref()?)))
    }

    /// Adds an empty subgraph, which no node holds yet.
    pub fn add_body(&mut self, name: impl Into<Name>) -> BodyId {
        let name = name.into();
        *self.body_names.entry(name.clone()).or_default() += 1;
        self.bodies.push(Some(Body::new(name)));
        BodyId(self.bodies.len() as u32 - 1)
    }

    /// Adds an empty subgraph under a free name, such as `then_branch_3`.
    pub(crate) fn add_body_like(&mut self, stem: &str) -> BodyId {
        let mut name = member_name(&format!("{stem}_"), self.bodies.len());
        while self.has_subgraph(&name) {
            name.push('_');
        }
        let body = self.add_body(name);
        self[body].has_made_up_name = true;
        body
    }

    /// Adds a subgraph under a free name, with one input for each desc.
    pub fn add_body_with_inputs(
        &mut self,
        stem: &str,
        descs: &[Arc<TensorDesc>],
    ) -> Result<(BodyId, Vec<ValueId>)> {
        let body = self.add_body_like(stem);
        let inputs = descs.iter().enumerate();
        let inputs =
            inputs.map(|(at, desc)| self.add_input(body, &member_name("input", at), desc.clone()));
        Ok((body, inputs.collect::<Result<_>>()?))
    }

    /// Adds an empty subgraph, unless one has that name.
    pub fn add_distinct_body(&mut self, name: &str) -> Result<BodyId> {
        if self.has_subgraph(name) {
            let message = format!("there is already a subgraph called {}", quoted(name));
            return Err(GraphError::invalid(message));
        }
        Ok(self.add_body(name))
    }

    pub(crate) fn has_subgraph(&self, name: &str) -> bool {
        self.body_names.get(name).is_some_and(|&count| count > 0)
    }

    pub fn rename_body(&mut self, body: BodyId, name: &str) {
        let old = std::mem::replace(&mut self[body].name, name.into());
        self[body].has_made_up_name = false;
        if body != BodyId::ROOT {
            self.release_body_name(old);
            *self.body_names.entry(name.into()).or_default() += 1;
        }
    }

    fn release_body_name(&mut self, name: Name) {
        self.body_names.entry(name).and_modify(|count| *count -= 1);
    }

    /// Every subgraph below a body, however deep, in the order in which they were added.
    pub(crate) fn bodies_below(&self, body: BodyId) -> Vec<BodyId> {
        // Those that no node holds yet belong to the root too.
        if body == BodyId::ROOT {
            return self.bodies().skip(1).map(|(id, _)| id).collect();
        }
        let (mut below, mut unsearched) = (Vec::new(), vec![body]);
        while let Some(outer) = unsearched.pop() {
            let slots = self.nodes(outer).flat_map(|(_, node)| &node.subgraphs);
            for inner in slots.filter_map(|slot| slot.body) {
                below.push(inner);
                unsearched.push(inner);
            }
        }
        below.sort_unstable();
        below
    }

    /// Appends a subgraph slot to a node, and fills it if a body is given.
    pub fn push_subgraph(&mut self, node: NodeId, name: &str, body: Option<BodyId>) -> Result<()> {
        let outer = self.node(node)?.body;
        if let Some(body) = body {
            self.require_nestable(outer, body)?;
            self.adopt(node, body);
        }
        self[node].subgraphs.push(SubgraphSlot { name: name.into(), body });
        Ok(())
    }

    pub(crate) fn require_nestable(&self, outer: BodyId, inner: BodyId) -> Result<()> {
        let Body { name, parent, height, .. } = self.body(inner)?;
        let fault = if let Some(parent) = *parent {
            format!("already belongs to {}", self[parent])
        } else if inner == BodyId::ROOT || self.enclosing(outer).any(|body| body == inner) {
            "cannot be a subgraph of itself".to_string()
        } else if self.enclosing(outer).count() + height > MAX_SUBGRAPH_DEPTH {
            format!("would nest subgraphs more than {MAX_SUBGRAPH_DEPTH} deep")
        } else {
            return Ok(());
        };
        Err(GraphError::invalid(format!("graph {} {fault}", quoted(name))))
    }

    pub(crate) fn adopt(&mut self, node: NodeId, body: BodyId) {
        self[body].parent = Some(node);
        let enclosing: Vec<_> = self.enclosing(body).collect();
        for (height, outer) in (self[body].height..).zip(enclosing) {
            self[outer].height = self[outer].height.max(height);
        }
    }

    /// A body, and then each body around it.
    pub fn enclosing(&self, body: BodyId) -> impl Iterator<Item = BodyId> {
        successors(Some(body), |&inner| Some(self[self[inner].parent?].body))
    }

    /// Removes a subgraph and all below it. The caller clears the slot that held it.
    pub(crate) fn drop_body(&mut self, body: BodyId) {
        let mut doomed = vec![body];
        while let Some(body) = doomed.pop() {
            let Some(Body { name, order, .. }) = self.bodies[body.index()].take() else { continue };
            self.release_body_name(name);
            for id in order.iter() {
                let slots = self.nodes[id.index()].take().into_iter().flat_map(|n| n.subgraphs);
                doomed.extend(slots.filter_map(|slot| slot.body));
            }
        }
    }

    /// The Data nodes of a body, in the order of their `index` attrs. Unless those are exactly
    /// `0..n`, atc numbers the nodes in their stored order, and so does this.
    pub fn inputs(&self, body: BodyId) -> Vec<NodeId> {
        let stored = self[body].data_nodes.to_vec();
        let index = |&id: &NodeId| self[id].int_attr("index");
        let mut sorted = stored.clone();
        sorted.sort_by_key(index);
        let numbered = (0..).zip(&sorted).all(|(position, id)| index(id) == Some(position));
        if numbered { sorted } else { stored }
    }

    /// The results of a body. One is `None` if its input of the NetOutput node is unlinked.
    pub fn outputs(&self, body: BodyId) -> Vec<Option<ValueId>> {
        match self[body].net_output() {
            Some(id) => self[id].inputs.iter().map(|input| input.source()).collect(),
            None => self.listed_outputs(body).into_iter().map(Some).collect(),
        }
    }

    /// The results that have the name which their model gave them.
    pub fn named_outputs(&self, body: BodyId) -> impl Iterator<Item = (&str, ValueId)> {
        let inputs = self[body].net_output().into_iter().flat_map(|id| &self[id].inputs);
        inputs.filter_map(|input| {
            match &input.attrs().iter().find(|attr| attr.name == OUTPUT_NAME)?.value {
                AttrValue::String(name) => Some((name.as_str(), input.source()?)),
                _ => None,
            }
        })
    }
}

impl Index<BodyId> for Graph {
    type Output = Body;

    #[inline]
    fn index(&self, id: BodyId) -> &Body {
        self.bodies[id.index()].as_ref().expect("the body is in the graph")
    }
}

impl IndexMut<BodyId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: BodyId) -> &mut Body {
        self.bodies[id.index()].as_mut().expect("the body is in the graph")
    }
}
