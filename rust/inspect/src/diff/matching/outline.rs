//! A body reduced to what matching looks at: its edges, and hashes of what each node is.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use opwright_graph::{BodyId, Graph, Node, NodeId};
use opwright_ir::AttrValue;

use crate::summary::is_weight;
use crate::wording::is_private;

/// How much two nodes have in common. Each step gives up something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Likeness {
    /// The type, the attrs, the output descs and the weights that are read.
    Identical,
    OtherWeights,
    OtherDescs,
    OtherAttrs,
}

impl Likeness {
    pub const ALL: [Self; 4] =
        [Self::Identical, Self::OtherWeights, Self::OtherDescs, Self::OtherAttrs];
}

/// The other end of an edge: a position in the outline, and a slot of the node there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct End {
    pub at: usize,
    pub slot: usize,
}

pub(super) struct Sketch<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    /// By input slot.
    pub sources: Vec<Option<End>>,
    /// In the order of the outline. The slot of a control edge is `usize::MAX`.
    pub readers: Vec<End>,
    /// By likeness.
    labels: [u64; 4],
}

impl Sketch<'_> {
    pub fn label(&self, likeness: Likeness) -> u64 {
        self.labels[likeness as usize]
    }

    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        Likeness::ALL.into_iter().find(|&likeness| self.label(likeness) == other.label(likeness))
    }

    pub fn is_weight(&self) -> bool {
        is_weight(self.node)
    }
}

/// The nodes of a body, each after those that feed it.
pub(super) fn outline(graph: &Graph, body: BodyId) -> Vec<Sketch<'_>> {
    let ids = depth_first(graph, body);
    let positions: HashMap<_, _> = ids.iter().enumerate().map(|(at, &id)| (id, at)).collect();
    let sketch = |&id: &NodeId| {
        let node = &graph[id];
        let sources = node.inputs().iter().map(|input| {
            let source = input.source()?;
            Some(End { at: *positions.get(&source.node)?, slot: source.index() })
        });
        let (sources, labels) = (sources.collect(), labels(node));
        Sketch { id, node, sources, readers: Vec::new(), labels }
    };
    let mut sketches: Vec<_> = ids.iter().map(sketch).collect();
    for at in 0..sketches.len() {
        for slot in 0..sketches[at].sources.len() {
            let Some(source) = sketches[at].sources[slot] else { continue };
            sketches[source.at].readers.push(End { at, slot });
            // Weights tell apart the layers of a network, which are otherwise all alike.
            if sketches[source.at].is_weight() {
                for likeness in [Likeness::Identical, Likeness::OtherWeights] {
                    let both = [at, source.at].map(|at| sketches[at].label(likeness));
                    sketches[at].labels[likeness as usize] = hash(both);
                }
            }
        }
        for source in sketches[at].node.control_inputs().filter_map(|id| positions.get(&id)) {
            sketches[*source].readers.push(End { at, slot: usize::MAX });
        }
    }
    sketches
}

/// From the results backwards, input by input. So the order depends neither on names nor, dead
/// nodes aside, on the order in the file.
fn depth_first(graph: &Graph, body: BodyId) -> Vec<NodeId> {
    let results = graph.outputs(body).into_iter().flatten().map(|value| value.node);
    let (mut order, mut seen, mut path) = (Vec::new(), HashSet::default(), Vec::new());
    for start in results.chain(graph.nodes(body).map(|(id, _)| id)) {
        if seen.insert(start) {
            path.push((start, graph[start].producers()));
        }
        while let Some((id, producers)) = path.last_mut() {
            match producers.find(|&source| seen.insert(source)) {
                Some(source) => path.push((source, graph[source].producers())),
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    order
}

fn labels(node: &Node) -> [u64; 4] {
    // Sums, since the order of attrs means nothing.
    let (mut settings, mut weights) = (0u64, 0u64);
    for attr in &node.attrs {
        match &attr.value {
            AttrValue::Tensor(tensor) => weights = weights.wrapping_add(hash(&tensor.data)),
            _ if is_private(&attr.name) => {}
            _ => settings = settings.wrapping_add(hash(attr)),
        }
    }
    let of_type = hash(node.op_type());
    let with_attrs = hash((of_type, settings));
    let descs = node.outputs().iter().map(|output| output.desc());
    let with_descs = descs.fold(with_attrs, |sum, desc| hash((sum, desc.dtype, &desc.shape)));
    [hash((with_descs, weights)), with_descs, with_attrs, of_type]
}

/// A collision can only make a diff longer: paired nodes are compared in full.
fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
