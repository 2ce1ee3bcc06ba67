//! What one graph has that another does not. `matching` finds each node's partner, and `compare`
//! says how the two differ.

mod compare;
mod copies;
mod matching;
#[cfg(test)]
mod tests;
mod text;

use foldhash::HashMap;
use opwright_graph::{BodyId, Graph, Node, NodeId};
use serde::Serialize;

use self::compare::Comparer;
use self::copies::Copies;
use self::matching::Matching;
use crate::order::ReadingOrder;

/// Something before and after.
type Pair<T> = [T; 2];

#[derive(Serialize, Default)]
pub struct Diff {
    removed: Vec<Item>,
    added: Vec<Item>,
    changed: Vec<Item>,
    renamed: Vec<Item>,
}

/// A node, or a graph itself.
#[derive(Serialize, Default)]
struct Item {
    /// `None` in the root graph.
    subgraph: Option<String>,
    /// Both are `None` for a graph itself.
    node: Option<String>,
    op_type: Option<String>,
    /// The name in the first graph, if it is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    kind: Kind,
    /// Such as `input x: shape`.
    what: String,
    before: Option<String>,
    after: Option<String>,
}

#[derive(Serialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Name,
    Type,
    Link,
    Port,
    Dtype,
    Shape,
    Format,
    Attr,
}

impl Diff {
    /// Attrs that are GE's own bookkeeping are compared only with `private`.
    pub fn between(before: &Graph, after: &Graph, private: bool) -> Self {
        let matching = Matching::of([before, after]);
        let mut comparer = Comparer::new([before, after], &matching, private);
        comparer.copies = Copies::find([before, after], &matching, |[old, new]| {
            comparer.nodes([&before[old], &after[new]]).is_empty()
        });
        let mut diff = Self::default();
        let old_bodies: HashMap<_, _> = matching.bodies.iter().map(|(&a, &b)| (b, a)).collect();

        for id in before.bodies().flat_map(|(body, _)| compared_order(before, body)) {
            if !matching.nodes.contains_key(&id) && !comparer.copies.accounts_for(0, before, id) {
                diff.removed.push(Item::node(before, &before[id]));
            }
        }
        for (body, _) in after.bodies() {
            for id in compared_order(after, body) {
                let (node, item) = (&after[id], || Item::node(after, &after[id]));
                let Some(old) = matching.former.get(&id).map(|&old| &before[old]) else {
                    if !comparer.copies.accounts_for(1, after, id) {
                        diff.added.push(item());
                    }
                    continue;
                };
                let was = (old.name() != node.name()).then(|| old.name().into());
                match comparer.nodes([old, node]) {
                    changes if !changes.is_empty() => {
                        diff.changed.push(Item { was, changes, ..item() });
                    }
                    _ if was.is_some() => diff.renamed.push(Item { was, ..item() }),
                    _ => {}
                }
            }
            let changes = old_bodies.get(&body).map(|&old| comparer.bodies([old, body]));
            if let Some(changes) = changes.filter(|changes| !changes.is_empty()) {
                diff.changed.push(Item { changes, ..Item::body(after, body) });
            }
        }
        diff
    }

    /// How many nodes have another name and nothing else, which is no difference.
    pub fn renamed_count(&self) -> usize {
        self.renamed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty() && self.changed.is_empty()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a diff is plain data") + "\n"
    }
}

/// In the order of the data, so that the first change is the cause of later ones. Constants come
/// last, since passes renumber them by the hundred.
fn compared_order(graph: &Graph, body: BodyId) -> Vec<NodeId> {
    let ReadingOrder { mut nodes, constants } = ReadingOrder::of(graph, body);
    nodes.sort_by_key(|id| constants.contains(id));
    nodes
}

impl Item {
    fn body(graph: &Graph, body: BodyId) -> Self {
        let subgraph = (body != BodyId::ROOT).then(|| graph[body].name.to_string());
        Self { subgraph, ..Self::default() }
    }

    fn node(graph: &Graph, node: &Node) -> Self {
        let (name, op_type) = (Some(node.name().into()), Some(node.op_type().into()));
        Self { node: name, op_type, ..Self::body(graph, node.body()) }
    }
}
