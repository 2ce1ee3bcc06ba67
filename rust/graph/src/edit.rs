//! Edits that keep descs, results and subgraph bindings in step with the edges.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use opwright_ir::{Attr, AttrValue, Format, Name, TensorDesc};
use opwright_report::quoted;

use crate::check::parent_slot;
use crate::fact::without_shape;
use crate::{
    BodyId, Graph, GraphError, Input, Node, NodeId, OUTPUT_NAME, Result, Stage, ValueId,
    member_name,
};

pub(crate) const PARENT_INDEX: &str = "_parent_node_index";
const NET_OUTPUT_NAME: &str = "Node_Output";

impl Graph {
    /// Links an input, or unlinks it, and lets its desc follow.
    pub fn feed(&mut self, source: Option<ValueId>, node: NodeId, slot: usize) -> Result<()> {
        let Some(source) = source else {
            self.unlink(node, slot)?;
            self[node].inputs[slot].set_inferred(None, false);
            return Ok(());
        };
        let old = self.node(node)?.inputs.get(slot).and_then(Input::source);
        self.link(source, node, slot)?;
        if self.model.is_some()
            && self.stage == Stage::Source
            && old.is_some_and(|old| self[old.node].is_const() && !self[source.node].is_const())
        {
            self.forget_recorded_shapes(node);
        }
        let described = self[source].desc.is_some();
        let desc = described.then(|| self.fact(source).seen_by(&self[node].inputs[slot]).desc);
        self[node].inputs[slot].set_inferred(desc, false);
        Ok(())
    }

    /// The shapes in a file may have followed from the values of a constant.
    fn forget_recorded_shapes(&mut self, node: NodeId) {
        for output in &mut self[node].outputs {
            if let Some(recorded) = output.declared() {
                output.declare(without_shape(recorded));
            }
        }
    }

    /// Links an input as GE links operators: it takes the dtype and shape, and keeps its format.
    pub fn feed_keeping_format(
        &mut self,
        source: ValueId,
        node: NodeId,
        slot: usize,
    ) -> Result<()> {
        self.link(source, node, slot)?;
        let produced = self[source].desc.clone();
        let input = &mut self[node].inputs[slot];
        let own = input.declared().filter(|desc| !desc.is_absent()).cloned();
        let Some(produced) = produced else {
            input.set_inferred(own.filter(|own| own.format != Format::ND), false);
            return Ok(());
        };
        let mut desc = TensorDesc::clone(&produced);
        desc.set_packed_format(own.as_ref().map_or(Format::ND.0.into(), |own| own.packed_format()));
        desc.origin_format = own.map_or(Format::ND, |own| own.origin_format);
        input.set_inferred(Some(if desc == *produced { produced } else { Arc::new(desc) }), false);
        Ok(())
    }

    /// Sets the desc of an output. A Data node has it on both sides, since atc reads its input's.
    pub fn declare(&mut self, value: ValueId, desc: Arc<TensorDesc>) -> Result<()> {
        self.value(value)?;
        let node = &mut self[value.node];
        if let (true, Some(input)) = (node.is_data(), node.inputs.first_mut()) {
            input.declare(desc.clone());
        }
        self[value].declare(desc);
        Ok(())
    }

    /// Moves every use of `old` to `new`, but for those of `new`'s own node: that is how a node is
    /// put in after `old`.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) -> Result<()> {
        self.value(old)?;
        self.value(new)?;
        self.require_one_body(new.node, old.node)?;
        let uses: Vec<_> = self.consumers(old).filter(|&(node, _)| node != new.node).collect();
        for (node, slot) in uses {
            self.feed(Some(new), node, slot)?;
        }
        let body = self[old.node].body;
        self[body].listed_outputs.replace(old, new);
        Ok(())
    }

    /// The nodes that must run though no result depends on them.
    pub fn targets(&self, body: BodyId) -> Vec<NodeId> {
        self[body].net_output().map_or_else(Vec::new, |id| self[id].control_inputs().collect())
    }

    /// Ends a body with a new NetOutput node, in place of the one it had. A value that stays a
    /// result keeps the name that it had as one.
    pub fn set_results(
        &mut self,
        body: BodyId,
        outputs: &[Option<ValueId>],
        targets: &[NodeId],
    ) -> Result<()> {
        self.require_results(body, outputs.iter().flatten().copied(), targets)?;
        let mut result_names = HashMap::<ValueId, VecDeque<Name>>::default();
        for (name, value) in self.named_outputs(body) {
            result_names.entry(value).or_default().push_back(name.into());
        }
        let old = self[body].net_output();
        let name = old.map_or(NET_OUTPUT_NAME, |old| self[old].name()).to_string();
        if let Some(old) = old {
            self.remove(old)?;
        }

        let inputs = (0..outputs.len()).map(|slot| Input::new(member_name("__input", slot)));
        let mut node = Node::new(name, "NetOutput", inputs, []);
        node.set_attr("_datadump_original_op_names", AttrValue::ListString(Vec::new()));
        node.set_attr("_inner_net_output", AttrValue::Bool(true));
        node.set_attr("true_branch_stream", AttrValue::Int(0));
        let id = self.add(body, node);
        for (slot, &value) in outputs.iter().enumerate() {
            self.feed(value, id, slot)?;
            self[id].inputs[slot].extras = value.and_then(|value| self[value].extras.clone());
            if let Some(name) = value.and_then(|value| result_names.get_mut(&value)?.pop_front()) {
                let attrs = self[id].inputs[slot].attrs_mut();
                attrs.retain(|attr| attr.name != OUTPUT_NAME);
                attrs.push(Attr { name: OUTPUT_NAME.into(), value: AttrValue::String(name) });
            }
        }
        targets.iter().for_each(|&target| self.link_control_unchecked(target, id));
        self[body].listed_outputs = outputs.iter().flatten().copied().collect();
        self.bind_to_parent(body);
        Ok(())
    }

    /// Fails where [`set_results`](Self::set_results) would.
    pub(crate) fn require_results(
        &self,
        body: BodyId,
        values: impl Iterator<Item = ValueId>,
        targets: &[NodeId],
    ) -> Result<()> {
        let old = self.body(body)?.net_output();
        let producers = values.map(|value| self.value(value).map(|_| value.node));
        for id in producers.chain(targets.iter().copied().map(Ok)) {
            let id = id?;
            self.require_in_body(id, body)?;
            if Some(id) == old {
                return Err(GraphError::invalid(format!("{} cannot wait for itself", self[id])));
            }
        }
        if old.is_none() { self.require_free_name(body, NET_OUTPUT_NAME) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn require_in_body(&self, id: NodeId, body: BodyId) -> Result<()> {
        let node = self.node(id)?;
        if node.body == body {
            return Ok(());
        }
        let [found, expected] = [node.body, body].map(|body| quoted(&self[body].name));
        Err(GraphError::invalid(format!(
            "{node} is in graph {found}, not in {expected}; a subgraph sees only its own values, \
             so pass it as an input of the node that holds the subgraph"
        )))
    }

    /// Puts a free subgraph into a slot, and removes the one that was there.
    pub fn fill_subgraph(&mut self, node: NodeId, slot: usize, body: BodyId) -> Result<()> {
        self.require_nestable(self.node(node)?.body, body)?;
        self.adopt(node, body);
        if let Some(old) = self[node].subgraphs[slot].body.replace(body) {
            self.drop_body(old);
        }
        self.bind_to_parent(body);
        Ok(())
    }

    /// Removes a subgraph that no node holds.
    pub fn remove_body(&mut self, body: BodyId) -> Result<()> {
        if self.body(body)?.parent.is_some() || body == BodyId::ROOT {
            let message = format!("graph {} is in use", quoted(&self[body].name));
            return Err(GraphError::invalid(message));
        }
        self.drop_body(body);
        Ok(())
    }

    /// Writes down which slot of the parent node each input and result of a subgraph stands for.
    pub(crate) fn bind_to_parent(&mut self, body: BodyId) {
        if self[body].parent.is_none() {
            return;
        }
        for (position, data) in self.inputs(body).into_iter().enumerate() {
            self.bind_input_to_parent(data, position);
        }
        let Some(end) = self[body].net_output() else { return };
        for (slot, input) in (0..).zip(&mut self[end].inputs) {
            if !input.attrs().iter().any(|attr| attr.name == PARENT_INDEX) {
                let value = AttrValue::Int(slot);
                input.attrs_mut().push(Attr { name: PARENT_INDEX.into(), value });
            }
        }
    }

    pub(crate) fn bind_input_to_parent(&mut self, data: NodeId, position: usize) {
        if let Some(parent) = self[self[data].body].parent
            && self[data].attr(PARENT_INDEX).is_none()
        {
            let slot = parent_slot(&self[parent], position);
            self[data].set_attr(PARENT_INDEX, AttrValue::Int(slot as i64));
        }
    }
}
