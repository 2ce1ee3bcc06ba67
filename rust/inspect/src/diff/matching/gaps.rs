//! Finding the thread again behind a change that is too long for a detour.

use std::collections::BTreeSet;

use super::outline::{Likeness, Sketch};
use super::pairing::{Pairing, Rank};
use crate::diff::Pair;

/// Nodes this close to where they are expected need no other evidence.
const NEAR: usize = 16;
/// A step down in likeness weighs as much as this many nodes of distance.
const STEP: usize = 8;

/// Walks both outlines side by side, as a diff of texts does. At a node with no partner it joins
/// the nearest two that are alike, and lets the pairing grow from there.
pub(super) fn bridge(pairing: &mut Pairing) {
    let [old, new] = pairing.sides;
    let is_open = |pairing: &Pairing, side: usize, at: usize| {
        pairing.is_free(side, at) && !pairing.sides[side][at].is_weight()
    };
    let mut waiting: BTreeSet<_> = (0..new.len())
        .filter(|&at| is_open(pairing, 1, at))
        .flat_map(|at| Likeness::ALL.map(|likeness| (likeness, new[at].label(likeness), at)))
        .collect();

    let (mut here, mut there) = (0, 0);
    while here < old.len() {
        if !is_open(pairing, 0, here) {
            // A shared weight or input may stand anywhere.
            let partner = pairing.partners[0][here].filter(|_| !old[here].sources.is_empty());
            (here, there) = (here + 1, partner.map_or(there, |at| at + 1));
            continue;
        }
        let mut best = None;
        for at in (here..old.len().min(here + NEAR)).filter(|&at| is_open(pairing, 0, at)) {
            for likeness in Likeness::ALL {
                let label = old[at].label(likeness);
                let later = (likeness, label, there)..(likeness, label, usize::MAX);
                while let Some(&entry @ (_, _, other)) = waiting.range(later.clone()).next() {
                    if !pairing.is_free(1, other) {
                        waiting.remove(&entry);
                        continue;
                    }
                    if other - there < NEAR || has_like_source(pairing, [at, other]) {
                        let cost = (at - here) + (other - there) + STEP * likeness as usize;
                        best = best.into_iter().chain([(cost, [at, other])]).min();
                    }
                    break;
                }
            }
        }
        match best {
            Some((_, pair)) => {
                pairing.join(pair);
                pairing.grow(Rank::sure(Likeness::OtherAttrs));
                (here, there) = (pair[0] + 1, pair[1] + 1);
            }
            None => here += 1,
        }
    }
}

/// Whether the first inputs come from free nodes that differ at most in their weights.
fn has_like_source(pairing: &Pairing, pair: Pair<usize>) -> bool {
    let first = |sketch: &Sketch| sketch.sources.first().copied().flatten().map(|end| end.at);
    let [Some(old), Some(new)] = pairing.sketches(pair).map(first) else { return false };
    let sources = pairing.sketches([old, new]);
    pairing.are_free([old, new])
        && sources[0].likeness(sources[1]).is_some_and(|it| it <= Likeness::OtherWeights)
}
