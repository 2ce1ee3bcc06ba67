//! Rules that one node carries, beside or instead of those of its type.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use opwright_ir::TensorDesc;

use crate::{BodyId, Content, Fact, Graph, Node, NodeId, Output};

/// Works on a scratch graph: a copy of the node, fed by one stand-in per input.
pub trait Hook: Any + Send + Sync {
    /// Returns the scratch graph with the node's outputs described, or why the node is refused.
    fn run(&self, scratch: Graph, node: NodeId) -> Result<Graph, String>;
}

#[derive(Clone, Default)]
pub struct Hooks {
    pub verifier: Option<Arc<dyn Hook>>,
    /// Replaces the shape rule of the node's type.
    pub shape_rule: Option<Arc<dyn Hook>>,
    /// Runs last, when the shapes are known.
    pub format_rule: Option<Arc<dyn Hook>>,
}

impl fmt::Debug for Hooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hooks").finish_non_exhaustive()
    }
}

impl Hooks {
    pub(crate) fn run(
        &self,
        node: &Node,
        inputs: &[Fact],
        outputs: &mut [Fact],
    ) -> Result<(), String> {
        for hook in [&self.verifier, &self.shape_rule, &self.format_rule].into_iter().flatten() {
            let (scratch, id) = scratch(node, inputs, outputs);
            let scratch = hook.run(scratch, id)?;
            let described = scratch.node(id).map_err(|error| error.message)?.outputs();
            for (fact, output) in outputs.iter_mut().zip(described) {
                fact.desc = output.desc.clone().unwrap_or_else(|| fact.desc.clone());
                fact.content = output.content.clone();
            }
        }
        Ok(())
    }
}

pub(crate) fn scratch(node: &Node, inputs: &[Fact], outputs: &[Fact]) -> (Graph, NodeId) {
    fn describe(output: &mut Output, desc: &Arc<TensorDesc>, content: &Content) {
        output.set_inferred(Some(desc.clone()), true);
        output.content = content.clone();
    }
    let mut copy = node.unlinked();
    copy.hooks = None;
    for (output, fact) in copy.outputs.iter_mut().zip(outputs) {
        describe(output, &fact.desc, &fact.content);
    }
    let mut graph = Graph::new("scratch");
    let id = graph.add(BodyId::ROOT, copy);
    for (slot, fact) in inputs.iter().enumerate().filter(|(_, fact)| !fact.desc.is_absent()) {
        let mut output = Output::new("y");
        describe(&mut output, &fact.desc, &fact.content);
        let source = graph.add_named(BodyId::ROOT, || Node::new("", "PlaceHolder", [], [output]));
        graph.link_unchecked(source.output(0), id, slot);
        graph[id].inputs[slot].declare(fact.desc.clone());
    }
    (graph, id)
}
