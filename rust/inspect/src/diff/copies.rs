//! Equal constants. One exporter gives each reader its own, and the next lets them share one.

use foldhash::{HashMap, HashSet};
use opwright_graph::{Graph, NodeId, Stage};

use super::Pair;
use super::matching::Matching;
use crate::summary::is_weight;

/// Links that lead to another constant than before, but to the same numbers.
#[derive(Default)]
pub(super) struct Copies {
    pub sources: HashSet<Pair<NodeId>>,
    /// How many of each constant's uses are such links.
    uses: Pair<HashMap<NodeId, usize>>,
}

impl Copies {
    pub fn find(
        graphs @ [before, after]: Pair<&Graph>,
        matching: &Matching,
        mut are_equal: impl FnMut(Pair<NodeId>) -> bool,
    ) -> Self {
        let mut copies = Self::default();
        // In a dump it is news that a pass has merged constants.
        if graphs.iter().any(|graph| graph.stage != Stage::Source) {
            return copies;
        }
        let mut known = HashMap::default();
        let mut are_equal = |pair| *known.entry(pair).or_insert_with(|| are_equal(pair));
        for (&old, &new) in &matching.nodes {
            for (old, new) in before[old].inputs().iter().zip(after[new].inputs()) {
                let Some((old, new)) = old.source().zip(new.source()) else { continue };
                let pair @ [old, new] = [old.node, new.node];
                // If a constant is reported as changed, it matters who reads it.
                let is_copy = is_weight(&before[old])
                    && matching.nodes.get(&old) != Some(&new)
                    && are_equal(pair)
                    && matching.nodes.get(&old).is_none_or(|&now| are_equal([old, now]))
                    && matching.former.get(&new).is_none_or(|&was| are_equal([was, new]));
                if is_copy {
                    copies.sources.insert(pair);
                    (0..2).for_each(|side| *copies.uses[side].entry(pair[side]).or_default() += 1);
                }
            }
        }
        copies
    }

    /// Whether a node with no partner is a constant that each of its readers has in another place.
    pub fn accounts_for(&self, side: usize, graph: &Graph, id: NodeId) -> bool {
        self.uses[side].get(&id).is_some_and(|&count| count == graph[id].uses().count())
    }
}
