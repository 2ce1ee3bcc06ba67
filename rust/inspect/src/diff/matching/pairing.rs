//! Pairs of nodes, and how each pair leads to those next to it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::outline::{End, Likeness, Sketch};
use crate::diff::Pair;

/// How good an offered pair is. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Rank {
    /// Other nodes would do as well, or one of its inputs speaks against it.
    pub is_doubtful: bool,
    pub likeness: Likeness,
    /// The edges that lead to it end at different slots.
    pub is_swapped: bool,
}

impl Rank {
    pub const ANY: Self = Self { is_doubtful: true, ..Self::sure(Likeness::OtherAttrs) };

    pub const fn sure(likeness: Likeness) -> Self {
        Self { is_doubtful: false, likeness, is_swapped: true }
    }
}

/// Nodes are positions in the two outlines.
pub(super) struct Pairing<'a> {
    pub sides: Pair<&'a [Sketch<'a>]>,
    pub partners: Pair<Vec<Option<usize>>>,
    pub joined: Vec<Pair<usize>>,
    /// For how many of `joined` the neighbours have been offered.
    grown: usize,
    offers: BinaryHeap<Reverse<(Rank, Pair<usize>)>>,
    /// Each pair is weighed only a few times, however many edges lead to it.
    offered: HashSet<(Rank, Pair<usize>)>,
}

impl<'a> Pairing<'a> {
    pub fn new(sides: Pair<&'a [Sketch<'a>]>) -> Self {
        Self {
            sides,
            partners: sides.map(|side| vec![None; side.len()]),
            joined: Vec::new(),
            grown: 0,
            offers: BinaryHeap::new(),
            offered: HashSet::default(),
        }
    }

    pub fn sketches(&self, pair: Pair<usize>) -> Pair<&'a Sketch<'a>> {
        [0, 1].map(|side| &self.sides[side][pair[side]])
    }

    pub fn is_free(&self, side: usize, at: usize) -> bool {
        self.partners[side][at].is_none()
    }

    pub fn are_free(&self, [old, new]: Pair<usize>) -> bool {
        self.is_free(0, old) && self.is_free(1, new)
    }

    pub fn join(&mut self, pair @ [old, new]: Pair<usize>) {
        (self.partners[0][old], self.partners[1][new]) = (Some(new), Some(old));
        self.joined.push(pair);
    }

    /// Joins the free nodes that have the same key. Several with one key are joined in order, or
    /// else not at all. `key` is told the side of the node.
    pub fn join_by<K: Eq + Hash>(
        &mut self,
        several: bool,
        key: impl Fn(&Self, usize, &'a Sketch<'a>) -> Option<K>,
    ) {
        let keyed = [0, 1].map(|side| {
            let free = (0..self.sides[side].len()).filter(|&at| self.is_free(side, at));
            free.filter_map(|at| Some((key(self, side, &self.sides[side][at])?, at))).collect()
        });
        for (pair, is_only) in zip_by_key(keyed) {
            if is_only || several {
                self.join(pair);
            }
        }
    }

    /// Spreads along the edges, best pair first, as long as there is one of rank `worst` or better.
    pub fn grow(&mut self, worst: Rank) {
        loop {
            while let Some(&pair) = self.joined.get(self.grown) {
                self.grown += 1;
                self.offer_neighbours(pair);
            }
            let Some(&Reverse((rank, pair))) = self.offers.peek().filter(|best| best.0.0 <= worst)
            else {
                return;
            };
            self.offers.pop();
            if !self.are_free(pair) {
                continue;
            }
            if !rank.is_doubtful && self.has_crossed_input(pair) {
                self.offer(pair, true, rank.is_swapped);
            } else {
                self.join(pair);
            }
        }
    }

    fn offer_neighbours(&mut self, pair: Pair<usize>) {
        let [old, new] = self.sketches(pair);
        for ends in old.sources.iter().zip(&new.sources) {
            if let (Some(old), Some(new)) = ends {
                self.offer([old.at, new.at], false, false);
            }
        }
        // Exporters share equal constants between nodes that have nothing else in common.
        if old.is_weight() {
            return;
        }
        self.offer_alike([&old.readers, &new.readers], true);
        // They also differ in the order of operands, as in `bias + x` and `x + bias`.
        self.offer_alike([&old.readers, &new.readers], false);
        let [old, new] = [old, new].map(|it| Vec::from_iter(it.sources.iter().flatten().copied()));
        self.offer_alike([&old, &new], false);
    }

    fn offer_alike(&mut self, ends: Pair<&[End]>, by_slot: bool) {
        for likeness in Likeness::ALL {
            let keyed = [0, 1].map(|side| {
                let label = |end: &End| self.sides[side][end.at].label(likeness);
                let free = ends[side].iter().filter(|end| self.is_free(side, end.at));
                free.map(|end| ((by_slot.then_some(end.slot), label(end)), end.at)).collect()
            });
            for (pair, is_only) in zip_by_key(keyed) {
                if is_only || by_slot {
                    self.offer(pair, !is_only, !by_slot);
                }
            }
        }
    }

    fn offer(&mut self, pair: Pair<usize>, is_doubtful: bool, is_swapped: bool) {
        let [old, new] = self.sketches(pair);
        let Some(likeness) = old.likeness(new) else { return };
        let offer = (Rank { is_doubtful, likeness, is_swapped }, pair);
        if self.are_free(pair) && self.offered.insert(offer) {
            self.offers.push(Reverse(offer));
        }
    }

    /// Whether an input comes from two nodes that both have other partners.
    fn has_crossed_input(&self, pair: Pair<usize>) -> bool {
        let [old, new] = self.sketches(pair);
        // A node's first two inputs may have changed places.
        let is_operand = |at| new.sources.iter().take(2).flatten().any(|end| end.at == at);
        old.sources.iter().zip(&new.sources).any(|ends| match ends {
            (Some(old), Some(new)) if !self.sides[0][old.at].is_weight() => {
                let partner = self.partners[0][old.at];
                !self.is_free(1, new.at)
                    && partner.is_some_and(|at| at != new.at && !is_operand(at))
            }
            _ => false,
        })
    }

    /// How many inputs of the two nodes come neither from one pair nor from two weights.
    pub fn other_inputs(&self, pair: Pair<usize>) -> usize {
        let [old, new] = self.sketches(pair);
        let agrees = |ends: &(&Option<End>, &Option<End>)| match ends {
            (Some(old), Some(new)) => {
                self.partners[0][old.at] == Some(new.at) && old.slot == new.slot
                    || self.sketches([old.at, new.at]).iter().all(|it| it.is_weight())
            }
            (old, new) => old == new,
        };
        let agreeing = old.sources.iter().zip(&new.sources).filter(agrees).count();
        old.sources.len().max(new.sources.len()) - agreeing
    }
}

/// The first of each side with a key, then the second, and so on; and whether there is no second.
fn zip_by_key<K: Eq + Hash>(keyed: Pair<Vec<(K, usize)>>) -> Vec<(Pair<usize>, bool)> {
    let mut groups = HashMap::<K, Pair<Vec<usize>>>::default();
    for (side, items) in keyed.into_iter().enumerate() {
        items.into_iter().for_each(|(key, at)| groups.entry(key).or_default()[side].push(at));
    }
    let pairs = groups.into_values().flat_map(|[old, new]| {
        let is_only = old.len() == 1 && new.len() == 1;
        old.into_iter().zip(new).map(move |(old, new)| ([old, new], is_only))
    });
    pairs.collect()
}
