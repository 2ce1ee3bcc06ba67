//! Turning faults into diagnostics that say where in a graph they are.

use opwright_check::Finding;
use opwright_ir::Site;
use opwright_registry::{PortKind, Prototype};
use opwright_report::{Diagnostic, quoted};

use super::rules::{CYCLE, DUPLICATE_NAME, REFUSED_NODE, UNLINKED_INPUT};
use super::view::Placement;
use crate::{Body, BodyId, Fact, Graph, Node, NodeId, Side, ValueId};

/// How many nodes of a cycle its message names.
const CYCLE_NODES_SHOWN: usize = 8;

pub(super) fn at_node(mut diagnostic: Diagnostic, graph: &Graph, node: &Node) -> Diagnostic {
    diagnostic.node = Some(node.name().to_string());
    match node.body {
        BodyId::ROOT => diagnostic,
        body => diagnostic.note(subgraph_note(&graph[body])),
    }
}

/// The note on a diagnostic about a node of this subgraph. Subgraphs may reuse the names of nodes.
pub fn subgraph_note(body: &Body) -> String {
    format!("in the subgraph {}", quoted(&body.name))
}

/// Adds a note for each input that a finding points at, saying where it came from.
#[cold]
pub(super) fn trace_inputs(
    finding: Finding,
    graph: &Graph,
    node: &Node,
    placement: &Placement,
    inputs: &[Fact],
) -> Diagnostic {
    let mut diagnostic = finding.diagnostic;
    for (site, label) in finding.sites {
        let note = match site {
            Site::Input(position, _) => {
                let slot = placement.slot(Side::Input, position);
                let Some((input, fact)) = node.inputs.get(slot).zip(inputs.get(slot)) else {
                    continue;
                };
                let origin =
                    input.source().map(|value| format!(", from {}", describe(graph, value)));
                format!("{} is {}{}", input_name(node, slot), fact.desc, origin.unwrap_or_default())
            }
            Site::Attr(..) if !label.is_empty() => label,
            _ => continue,
        };
        if !diagnostic.notes.contains(&note) {
            diagnostic.notes.push(note);
        }
    }
    diagnostic
}

fn describe(graph: &Graph, value: ValueId) -> String {
    match &graph[value.node] {
        node if node.outputs.len() == 1 => node.to_string(),
        node => format!("output {} of {node}", value.slot),
    }
}

fn input_name(node: &Node, slot: usize) -> String {
    match node.inputs[slot].name.as_str() {
        "" => format!("input {slot}"),
        name => format!("input {}", quoted(name)),
    }
}

/// Files need not say which inputs are optional, so there only the prototype can tell.
#[cold]
pub(super) fn unlinked_inputs(
    graph: &Graph,
    node: &Node,
    prototype: Option<&Prototype>,
) -> impl Iterator<Item = Diagnostic> {
    let needed: Vec<usize> = match prototype {
        _ if node.is_source() => Vec::new(),
        Some(prototype) if !node.is_net_output() => {
            let ports =
                prototype.inputs.iter().zip(node.slots_by_port(prototype).unwrap_or_default());
            ports
                .filter(|(port, _)| port.kind != PortKind::Optional)
                .flat_map(|(_, slots)| slots)
                .collect()
        }
        _ if graph.model.is_some() && !node.is_net_output() => Vec::new(),
        _ => (0..node.inputs.len()).filter(|&slot| !node.inputs[slot].optional).collect(),
    };
    needed.into_iter().filter(|&slot| node.inputs[slot].link.is_none()).map(|slot| {
        let message = match node.is_net_output() {
            true => format!("nothing feeds result {slot} of the graph"),
            false => {
                format!("{}: the required {} is not linked", node.op_type(), input_name(node, slot))
            }
        };
        UNLINKED_INPUT.raise(message)
    })
}

pub(super) fn refused(node: &Node, why: &str) -> Diagnostic {
    REFUSED_NODE.raise(format!("{}: {why}", node.op_type()))
}

pub(super) fn cycle(graph: &Graph, nodes: &[NodeId]) -> Diagnostic {
    let name = |&id: &NodeId| quoted(graph[id].name());
    let mut path: Vec<_> = nodes.iter().take(CYCLE_NODES_SHOWN).map(name).collect();
    if nodes.len() > CYCLE_NODES_SHOWN {
        path.push(format!("{} more", nodes.len() - CYCLE_NODES_SHOWN));
    }
    path.push(name(&nodes[0]));
    let diagnostic = CYCLE.raise(format!("the graph has a cycle: {}", path.join(" -> ")));
    at_node(
        diagnostic.help("cut one of these edges; write a loop with While"),
        graph,
        &graph[nodes[0]],
    )
}

pub(super) fn namesake(graph: &Graph, node: &Node) -> Diagnostic {
    let first = graph.find(node.body, node.name()).map_or(node, |id| &graph[id]);
    let (name, first, second) = (quoted(node.name()), first.op_type(), node.op_type());
    let message = format!("two nodes are called {name}, of types {first} and {second}");
    at_node(DUPLICATE_NAME.raise(message), graph, node)
}
