//! Which node each diagnostic is about.

use std::cell::OnceCell;

use foldhash::HashMap;
use opwright_graph::{BodyId, Graph, NodeId, subgraph_note};
use opwright_report::Diagnostic;

pub(crate) fn marked_nodes(graph: &Graph, diagnostics: &[Diagnostic]) -> Vec<Option<NodeId>> {
    let by_note: HashMap<_, _> =
        graph.bodies().map(|(id, body)| (subgraph_note(body), id)).collect();
    let by_name = OnceCell::new();
    let node_of = |diagnostic: &Diagnostic| {
        let body = diagnostic.notes.iter().find_map(|note| by_note.get(note));
        let name = diagnostic.node.as_deref()?;
        let found = graph.find(body.copied().unwrap_or(BodyId::ROOT), name);
        found.or_else(|| by_name.get_or_init(|| names_in(graph)).get(name).copied())
    };
    diagnostics.iter().map(node_of).collect()
}

/// A fault of a model names the model's node. What that was lowered to may lie in any subgraph, and
/// may have only names of the form `name/Mul`.
fn names_in(graph: &Graph) -> HashMap<&str, NodeId> {
    let nodes = graph.all_nodes();
    let parts = nodes.clone().filter_map(|(id, node)| Some((node.name().rsplit_once('/')?.0, id)));
    parts.chain(nodes.map(|(id, node)| (node.name(), id))).collect()
}
