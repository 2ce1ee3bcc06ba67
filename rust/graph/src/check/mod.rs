//! Checking and inference, which are one walk over the graph.
//!
//! The walk only reads, and inference is applied afterwards. So a graph that is shared between
//! threads needs no lock while rules run, even rules in Python.

mod blame;
mod control;
mod dump;
mod inference;
mod judge;
mod rules;
mod view;
mod walk;

use opwright_check::Checker;
use opwright_registry::{Prototype, Registry};
use opwright_report::{Diagnostic, Report, Rule};

pub use blame::subgraph_note;
pub(crate) use control::parent_slot;
pub use control::settle;
pub use inference::Inference;
pub use judge::declared_as;
pub use rules::is_mistake;
pub(crate) use walk::Walk;

use crate::{Graph, NodeId, hooks};

/// Every rule of this crate.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    rules::RULES.iter().copied()
}

/// Runs the checker's rules on every node, and the rules over the graph as a whole.
pub fn check(graph: &Graph, checker: &mut Checker) -> Report {
    Walk::new(graph, checker, false).whole_graph().0
}

/// Like [`check`], and also returns the descs that follow.
pub fn infer(graph: &Graph, checker: &mut Checker) -> (Report, Inference) {
    Walk::new(graph, checker, true).whole_graph()
}

/// Infers one node from its producers as they stand. An unlinked input counts as described.
///
/// It fails on errors, and on the warnings about what GE's own inference would fail on.
pub fn infer_node(
    graph: &Graph,
    id: NodeId,
    registry: &Registry,
) -> Result<Inference, Vec<Diagnostic>> {
    let mut checker = Checker::new(registry);
    let mut walk = Walk::new(graph, &mut checker, true);
    walk.lone_node(id, graph.input_facts(id));
    let (Report { diagnostics: mut faults, .. }, inference) = walk.finish();
    // GE enforces the dtypes of a symbol, though not those of a plain list.
    let definition = graph[id].definition(registry);
    let has_symbols = definition.is_some_and(|found| !found.prototype.symbols.is_empty());
    faults.retain(|fault| {
        fault.is_error()
            || fault.rule == rules::DOUBTFUL_INPUTS
            || (has_symbols && fault.rule == rules::UNLISTED_DTYPE)
    });
    if faults.is_empty() { Ok(inference) } else { Err(faults) }
}

/// What GE's `Verify` asks: required inputs are linked, required attrs set, the verifier content.
pub fn verify(graph: &Graph, id: NodeId, prototype: Option<&Prototype>) -> Vec<Diagnostic> {
    let node = &graph[id];
    let mut faults: Vec<_> = blame::unlinked_inputs(graph, node, prototype).collect();
    let specs = prototype.into_iter().flat_map(|prototype| &prototype.attrs);
    for spec in specs.filter(|spec| spec.is_required && node.attr(&spec.name).is_none()) {
        let message = format!("{}: the required attr `{}` is missing", node.op_type(), spec.name);
        faults.push(rules::REFUSED_NODE.raise(message));
    }
    let verifier = node.hooks.as_ref().and_then(|hooks| hooks.verifier.as_ref());
    if let Some(verifier) = verifier.filter(|_| faults.is_empty()) {
        let (scratch, copy) = hooks::scratch(node, &graph.input_facts(id), &[]);
        faults.extend(verifier.run(scratch, copy).err().map(|why| blame::refused(node, &why)));
    }
    faults.into_iter().map(|fault| blame::at_node(fault, graph, node)).collect()
}

impl Graph {
    /// Checks the graph, and stores every desc that follows.
    pub fn infer(&mut self, checker: &mut Checker) -> Report {
        let (report, inference) = infer(self, checker);
        inference.apply(self);
        report
    }
}
