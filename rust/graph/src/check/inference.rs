//! What a walk has inferred, until it is stored in the graph.

use std::sync::Arc;

use opwright_ir::TensorDesc;

use crate::{Content, Graph, Node, NodeId, Use, ValueId};

/// The descs that inference would change.
#[derive(Default, Debug)]
pub struct Inference {
    pub(super) inputs: Vec<(Use, Arc<TensorDesc>)>,
    pub(super) outputs: Vec<OutputChange>,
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
        fn node(graph: &mut Graph, id: NodeId) -> Option<&mut Node> {
            graph.nodes.get_mut(id.index())?.as_mut()
        }
        for (Use { node: id, slot }, desc) in self.inputs {
            if let Some(input) = node(graph, id).and_then(|it| it.inputs.get_mut(slot as usize)) {
                input.set_inferred(Some(desc), false);
            }
        }
        for OutputChange { value, desc, content, overrules } in self.outputs {
            let output = node(graph, value.node).and_then(|it| it.outputs.get_mut(value.index()));
            if let Some(output) = output {
                output.set_inferred(Some(desc), overrules);
                output.content = content;
            }
        }
    }
}
