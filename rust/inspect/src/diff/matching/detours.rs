//! Following the edges through a few nodes that only one of the graphs has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::outline::{Likeness, Sketch};
use super::pairing::{Pairing, Rank};
use crate::diff::Pair;

/// How many nodes a search from one node looks at, which keeps the whole time linear.
const REACH: usize = 32;
/// A step down in likeness weighs as much as this many edges of distance.
const STEP: usize = 2;

/// Joins the two like nodes that are closest to a pair, grows from there, and goes on so.
pub(super) fn follow(pairing: &mut Pairing) {
    let (mut candidates, mut searched) = (BinaryHeap::new(), 0);
    loop {
        for &pair in &pairing.joined[searched..] {
            if !pairing.sides[0][pair[0]].is_weight() {
                candidates.extend(like_nodes_near(pairing, pair, readers).map(Reverse));
                candidates.extend(like_nodes_near(pairing, pair, sources).map(Reverse));
            }
        }
        searched = pairing.joined.len();
        let Some(Reverse((_, pair))) = candidates.pop() else { return };
        if pairing.are_free(pair) {
            pairing.join(pair);
            pairing.grow(Rank::sure(Likeness::OtherAttrs));
        }
    }
}

type Neighbours = fn(&Sketch) -> Vec<usize>;

fn readers(sketch: &Sketch) -> Vec<usize> {
    sketch.readers.iter().take(REACH).map(|end| end.at).collect()
}

fn sources(sketch: &Sketch) -> Vec<usize> {
    sketch.sources.iter().take(REACH).flatten().map(|end| end.at).collect()
}

/// Each with its cost.
fn like_nodes_near(
    pairing: &Pairing,
    pair: Pair<usize>,
    next: Neighbours,
) -> impl Iterator<Item = (usize, Pair<usize>)> {
    let [old, new] = [0, 1].map(|side| nearest_by_label(pairing, side, pair[side], next));
    old.into_iter().filter_map(move |(key @ (likeness, _), (distance, at))| {
        let &(other_distance, other) = new.get(&key)?;
        Some((distance + other_distance + STEP * likeness as usize, [at?, other?]))
    })
}

/// Among the free ops that `start` leads to, the distance to the nearest with each label, and that
/// op unless two are equally near.
fn nearest_by_label(
    pairing: &Pairing,
    side: usize,
    start: usize,
    next: Neighbours,
) -> HashMap<(Likeness, u64), (usize, Option<usize>)> {
    let sketches = pairing.sides[side];
    let (mut found, mut done) = (vec![(start, 0)], 0);
    while let Some(&(at, distance)) = found.get(done).filter(|_| found.len() <= REACH) {
        for at in next(&sketches[at]) {
            let is_open = pairing.is_free(side, at) && !sketches[at].is_weight();
            if is_open && found.iter().all(|known| known.0 != at) {
                found.push((at, distance + 1));
            }
        }
        done += 1;
    }
    let mut nearest = HashMap::default();
    for &(at, distance) in &found[1..] {
        for likeness in Likeness::ALL {
            let key = (likeness, sketches[at].label(likeness));
            let (least, op) = nearest.entry(key).or_insert((distance, Some(at)));
            op.take_if(|other| *least == distance && *other != at);
        }
    }
    nearest
}
