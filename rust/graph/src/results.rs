//! The results of a body as a file lists them. They count only where there is no NetOutput node.

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{BodyId, Graph, NodeId, ValueId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ListedOutputs {
    /// Those of removed nodes linger.
    values: Vec<ValueId>,
    positions: HashMap<ValueId, SmallVec<[usize; 1]>>,
    has_removed: bool,
}

impl ListedOutputs {
    fn push(&mut self, value: ValueId) {
        self.positions.entry(value).or_default().push(self.values.len());
        self.values.push(value);
    }

    pub fn replace(&mut self, old: ValueId, new: ValueId) {
        for position in self.positions.remove(&old).unwrap_or_default() {
            self.values[position] = new;
            self.positions.entry(new).or_default().push(position);
        }
    }

    pub fn note_removal(&mut self, value: ValueId) {
        self.has_removed |= self.positions.contains_key(&value);
    }

    /// `None` if some must be skipped.
    pub fn as_slice(&self) -> Option<&[ValueId]> {
        (!self.has_removed).then_some(&self.values)
    }
}

impl FromIterator<ValueId> for ListedOutputs {
    fn from_iter<I: IntoIterator<Item = ValueId>>(values: I) -> Self {
        let mut listed = Self::default();
        values.into_iter().for_each(|value| listed.push(value));
        listed
    }
}

impl Graph {
    /// The results as a file lists them. They count only where there is no NetOutput node.
    pub fn listed_outputs(&self, body: BodyId) -> Vec<ValueId> {
        let values = self[body].listed_outputs.values.iter().copied();
        values.filter(|value| self.nodes[value.node.index()].is_some()).collect()
    }

    pub fn list_output(&mut self, body: BodyId, value: ValueId) {
        self[body].listed_outputs.push(value);
    }

    /// Lets the list follow a node whose outputs in `old` are about to give way to `count` new ones.
    pub(crate) fn splice_listed_outputs(&mut self, id: NodeId, old: Range<usize>, count: usize) {
        let (body, end) = (self[id].body, self[id].outputs.len());
        let positions = &self[body].listed_outputs.positions;
        if !(old.start..end).any(|slot| positions.contains_key(&id.output(slot))) {
            return;
        }
        let follow = |value: ValueId| match value.index() {
            slot if value.node != id || slot < old.start => Some(value),
            slot => Some(id.output(old.start + count + slot.checked_sub(old.end)?)),
        };
        self[body].listed_outputs =
            self.listed_outputs(body).into_iter().filter_map(follow).collect();
    }
}
