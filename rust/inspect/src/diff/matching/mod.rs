//! Which node of one graph is which node of the other.
//!
//! GE's passes keep the names of what they do not replace, while exporters number their nodes
//! afresh. Nothing in a name tells which kind it is. So each body is matched twice, once trusting
//! the names and once by structure alone, and the matching that leaves less to report wins.
//!
//! A poor match cannot hide a change. It only makes the diff longer, since every pair is then
//! compared in full, links included.

mod detours;
mod gaps;
mod outline;
mod pairing;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use opwright_graph::{BodyId, Graph, NodeId};

use self::outline::{Likeness, Sketch, outline};
use self::pairing::{Pairing, Rank};
use super::Pair;

/// The partners that the nodes and bodies of the first graph have in the second.
#[derive(Default)]
pub(super) struct Matching {
    pub nodes: HashMap<NodeId, NodeId>,
    /// The way back.
    pub former: HashMap<NodeId, NodeId>,
    pub bodies: HashMap<BodyId, BodyId>,
    taken_bodies: HashSet<BodyId>,
}

impl Matching {
    /// Subgraphs go with the nodes that hold them, and any that are left go by name.
    pub fn of(graphs @ [before, after]: Pair<&Graph>) -> Self {
        let mut matching = Self::default();
        matching.match_from(graphs, [BodyId::ROOT; 2]);
        let mut by_name = HashMap::<&str, VecDeque<BodyId>>::default();
        for (id, body) in after.bodies().filter(|(id, _)| !matching.taken_bodies.contains(id)) {
            by_name.entry(&body.name).or_default().push_back(id);
        }
        for (old, body) in before.bodies() {
            if !matching.bodies.contains_key(&old)
                && let Some(new) = by_name.get_mut(&*body.name).and_then(VecDeque::pop_front)
            {
                matching.match_from(graphs, [old, new]);
            }
        }
        matching
    }

    fn match_from(&mut self, graphs: Pair<&Graph>, top: Pair<BodyId>) {
        let mut waiting = vec![top];
        while let Some(bodies @ [old, new]) = waiting.pop() {
            if self.bodies.contains_key(&old) || !self.taken_bodies.insert(new) {
                continue;
            }
            self.bodies.insert(old, new);
            let outlines = [0, 1].map(|side| outline(graphs[side], bodies[side]));
            let pairing = best_pairing([&outlines[0], &outlines[1]]);
            for [old, new] in pairing.joined.iter().map(|&pair| pairing.sketches(pair)) {
                self.nodes.insert(old.id, new.id);
                self.former.insert(new.id, old.id);
                let slots = old.node.subgraphs().iter().zip(new.node.subgraphs());
                waiting.extend(slots.filter_map(|(old, new)| Some([old.body?, new.body?])));
            }
        }
    }
}

fn best_pairing<'a>(sides: Pair<&'a [Sketch<'a>]>) -> Pairing<'a> {
    let mut named = Pairing::new(sides);
    // Passes renumber constants by the hundred, so a constant's name counts only with its reader's.
    named.join_by(true, |_, side, it| {
        let reader = it.readers.first().filter(|_| it.is_weight());
        Some((it.node.name(), reader.map(|end| (sides[side][end.at].node.name(), end.slot))))
    });
    complete(&mut named);
    named.join_by(true, |pairing, side, it| {
        it.readers.iter().all(|end| pairing.is_free(side, end.at)).then(|| it.node.name())
    });
    let to_beat = length_of_diff(&named);
    if to_beat == 0 {
        return named;
    }
    let mut unnamed = Pairing::new(sides);
    complete(&mut unnamed);
    if length_of_diff(&unnamed) < to_beat { unnamed } else { named }
}

/// Pairs the free nodes by structure, from the strongest evidence to the weakest.
fn complete(pairing: &mut Pairing) {
    let op_label = |it: &Sketch, likeness| (!it.is_weight()).then(|| it.label(likeness));
    pairing.join_by(false, |_, _, it| it.node.is_net_output().then_some(()));
    pairing.join_by(false, |_, _, it| it.node.is_data().then(|| it.node.int_attr("index")));
    for likeness in [Likeness::Identical, Likeness::OtherWeights] {
        pairing.grow(Rank::sure(likeness));
        pairing.join_by(false, |_, _, it| op_label(it, likeness));
    }
    pairing.grow(Rank::sure(Likeness::OtherAttrs));
    detours::follow(pairing);
    gaps::bridge(pairing);
    pairing.grow(Rank::ANY);
    join_retyped(pairing);
    pairing.grow(Rank::ANY);
    pairing.join_by(true, |_, _, it| it.is_weight().then(|| it.label(Likeness::Identical)));
}

/// Joins two nodes of different types that stand between the same neighbours.
fn join_retyped(pairing: &mut Pairing) {
    for old in 0..pairing.sides[0].len() {
        let sketch = &pairing.sides[0][old];
        let new = sketch.readers.iter().find_map(|reader| {
            let partner = &pairing.sides[1][pairing.partners[0][reader.at]?];
            Some((*partner.sources.get(reader.slot)?)?.at)
        });
        let Some(new) = new.filter(|&new| pairing.are_free([old, new])) else {
            continue;
        };
        if let [Some(Some(from)), Some(Some(to))] =
            pairing.sketches([old, new]).map(|it| it.sources.first())
            && pairing.partners[0][from.at] == Some(to.at)
        {
            pairing.join([old, new]);
        }
    }
}

/// About how many lines it would take. A weight counts as a part of the nodes that read it.
fn length_of_diff(pairing: &Pairing) -> usize {
    let is_op = |side: usize, at: usize| !pairing.sides[side][at].is_weight();
    let free = [0, 1].map(|side| {
        let all = 0..pairing.sides[side].len();
        all.filter(|&at| is_op(side, at) && pairing.is_free(side, at)).count()
    });
    let changes = pairing.joined.iter().filter(|pair| is_op(0, pair[0])).map(|&pair| {
        let [old, new] = pairing.sketches(pair);
        let own = match old.likeness(new) {
            Some(Likeness::Identical) => 0,
            Some(_) => 1,
            None => 2,
        };
        own + pairing.other_inputs(pair)
    });
    free[0] + free[1] + changes.sum::<usize>()
}
