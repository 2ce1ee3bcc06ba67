//! What a walk has inferred, until it is stored in the graph.

use std::sync::Arc;

use opwright_ir::TensorDesc;

use crate::{Content, Graph, Node, NodeId, ValueId};

/// The descs that inference would change.
#[derive(Default, Debug)]
pub struct Inference {
    pub(super) inputs: Vec<InputChange>,
    pub(super) outputs: Vec<OutputChange>,
}

#[derive(Debug)]
pub(super) struct InputChange {
    pub node: NodeId,
    pub slot: u32,
    pub desc: Arc<TensorDesc>,
}

#[derive(Debug)]
pub(super) struct OutputChange {
    pub value: ValueId,
    pub desc: Arc<TensorDesc>,
    pub content: Content,
    /// Whether the desc contradicts what was declared.
    pub overrules: bool,
}

/// How far an [`Inference`] had come.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize, usize);

impl Inference {
    /// Makes room for nodes with two inputs and one output, as most have at most.
    pub(super) fn reserve(&mut self, nodes: usize) {
        self.inputs.reserve(2 * nodes);
        self.outputs.reserve(nodes);
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.inputs.len(), self.outputs.len())
    }

    pub(super) fn rewind(&mut self, Mark(inputs, outputs): Mark) {
        self.inputs.truncate(inputs);
        self.outputs.truncate(outputs);
    }

    /// Slots that have been removed in the meantime are skipped.
    pub fn apply(self, graph: &mut Graph) {
        let mut inputs = self.inputs.into_iter().peekable();
        for output in self.outputs {
            // Both lists are in the walk's order, so a node is fetched from memory only once.
            while let Some(input) = inputs.next_if(|input| input.node <= output.value.node) {
                input.apply(graph);
            }
            output.apply(graph);
        }
        inputs.for_each(|input| input.apply(graph));
    }
}

#[inline]
fn node(graph: &mut Graph, id: NodeId) -> Option<&mut Node> {
    graph.nodes.get_mut(id.index())?.as_mut()
}

impl InputChange {
    #[inline]
    fn apply(self, graph: &mut Graph) {
        let inputs = node(graph, self.node).map(Node::inputs_mut);
        if let Some(input) = inputs.and_then(|inputs| inputs.get_mut(self.slot as usize)) {
            input.set_inferred(Some(self.desc), false);
        }
    }
}

impl OutputChange {
    #[inline]
    fn apply(self, graph: &mut Graph) {
        let outputs = node(graph, self.value.node).map(Node::outputs_mut);
        if let Some(output) = outputs.and_then(|outputs| outputs.get_mut(self.value.index())) {
            output.set_inferred(Some(self.desc), self.overrules);
            output.content = self.content;
        }
    }
}
