use fastrand::Rng;
use opwright_graph::{BodyId, Graph, Input, Node, Output};
use opwright_ir::AttrValue;

use super::Diff;

/// An op's type, its attr, and the positions of the ops that feed it.
#[derive(Clone)]
struct Op(&'static str, i64, Vec<usize>);

/// Nodes are numbered as an exporter would.
fn graph(ops: &[Op], prefix: &str) -> Graph {
    let mut graph = Graph::new("net");
    let mut ids = Vec::new();
    for (at, Op(op_type, attr, sources)) in ops.iter().enumerate() {
        let name = if at == 0 { "x".into() } else { format!("{prefix}_{at}") };
        let inputs = sources.iter().map(|_| Input::new("x"));
        let mut node = Node::new(name.as_str(), *op_type, inputs, [Output::new("y")]);
        node.set_attr("index", AttrValue::Int(*attr));
        ids.push(graph.add(BodyId::ROOT, node));
        for (slot, &source) in sources.iter().enumerate() {
            graph.link(ids[source].output(0), ids[at], slot).unwrap();
        }
    }
    graph
}

/// Residual blocks that are all alike, and all read the input as a mask.
fn blocks(count: usize) -> Vec<Op> {
    let mut ops = vec![Op("Data", 0, vec![])];
    for _ in 0..count {
        let x = ops.len() - 1;
        ops.push(Op("Conv2D", 0, vec![x]));
        ops.push(Op("Mul", 0, vec![x + 1, 0]));
        ops.push(Op("Conv2D", 0, vec![x + 2]));
        ops.push(Op("Add", 0, vec![x + 3, x]));
        ops.push(Op("Relu", 0, vec![x + 4]));
    }
    ops.push(Op("NetOutput", 0, vec![ops.len() - 1]));
    ops
}

/// Puts an op between the one at `at` and all its readers.
fn insert_after(ops: &mut Vec<Op>, at: usize, op_type: &'static str) {
    let sources = ops.iter_mut().flat_map(|op| &mut op.2);
    sources.filter(|source| **source >= at).for_each(|source| *source += 1);
    ops.insert(at + 1, Op(op_type, 0, vec![at]));
}

fn random(rng: &mut Rng, count: usize) -> Vec<Op> {
    let mut ops = vec![Op("Data", 0, vec![])];
    for at in 1..count {
        let sources = [at - 1, rng.usize(..at)][..rng.usize(1..=2)].to_vec();
        ops.push(Op(["Add", "Mul", "Relu"][rng.usize(..3)], rng.i64(0..2), sources));
    }
    ops.push(Op("NetOutput", 0, vec![count - 1]));
    ops
}

/// With names that agree by accident, and with names that are all different.
fn diffs(before: &[Op], after: &[Op]) -> [Diff; 2] {
    ["node", "other"].map(|it| Diff::between(&graph(before, "node"), &graph(after, it), true))
}

fn types(items: &[super::Item]) -> Vec<&str> {
    items.iter().filter_map(|item| item.op_type.as_deref()).collect()
}

#[test]
fn names_alone_are_no_difference() {
    let mut rng = Rng::with_seed(1);
    for ops in (2..40).map(|count| random(&mut rng, count)).chain([blocks(30)]) {
        let [same, renamed] = diffs(&ops, &ops);
        assert!(same.is_empty() && renamed.is_empty());
        assert_eq!([same.renamed_count(), renamed.renamed_count()], [0, ops.len() - 1]);
    }
}

#[test]
fn inserted_nodes_leave_the_rest_matched() {
    let mut rng = Rng::with_seed(2);
    for round in 0..24 {
        let before = if round % 2 == 0 { blocks(20) } else { random(&mut rng, 100) };
        let (mut after, count) = (before.clone(), round % 12 + 1);
        for _ in 0..count {
            let at = rng.usize(1..after.len() - 1);
            insert_after(&mut after, at, "Cast");
        }
        for (added, removed) in diffs(&before, &after).into_iter().zip(diffs(&after, &before)) {
            assert_eq!(types(&added.added), vec!["Cast"; count], "{}", added.to_text(false));
            assert_eq!(types(&removed.removed), vec!["Cast"; count]);
            assert!(added.removed.is_empty() && removed.added.is_empty());
        }
    }
}

#[test]
fn a_change_in_one_of_many_like_blocks_is_found_there() {
    let (before, mut after) = (blocks(50), blocks(50));
    (after[103].1, after[205].0) = (7, "Tanh");
    insert_after(&mut after, 11, "Cast");
    for diff in diffs(&before, &after) {
        let old_names = Vec::from_iter(diff.changed.iter().filter_map(|it| it.was.as_deref()));
        assert_eq!(old_names, ["node_12", "node_103", "node_205"]);
        assert_eq!((types(&diff.added), diff.removed.len()), (vec!["Cast"], 0));
    }
}

#[test]
fn a_long_insertion_between_two_other_changes_is_passed_over() {
    let (before, mut after) = (blocks(40), blocks(40));
    for at in [190].into_iter().chain([101; 300]).chain([51, 6]) {
        insert_after(&mut after, at, "Cast");
    }
    for diff in diffs(&before, &after) {
        assert_eq!((types(&diff.added), diff.removed.len()), (vec!["Cast"; 303], 0));
    }
}

#[test]
fn swapped_operands_change_only_their_reader() {
    let (before, mut after) = (blocks(20), blocks(20));
    after.iter_mut().filter(|op| op.0 == "Mul").for_each(|op| op.2.reverse());
    for diff in diffs(&before, &after) {
        assert_eq!(types(&diff.changed), vec!["Mul"; 20]);
        assert!(diff.added.is_empty() && diff.removed.is_empty());
    }
}

#[test]
fn no_change_is_hidden() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..100 {
        let before = random(&mut rng, 25);
        let (mut after, at) = (before.clone(), rng.usize(3..25));
        // Each op reads the one before it, so no other numbering gives the same graph.
        match (rng.u8(..3), &mut after[at]) {
            (0, op) => op.0 = "Sub",
            (1, Op(_, _, sources)) if sources.len() == 2 => sources[1] = (sources[1] + 1) % at,
            (_, op) => op.1 = 1 - op.1,
        }
        for diff in diffs(&before, &after) {
            assert_eq!(diff.changed.len(), 1, "{}", diff.to_text(false));
            assert!(diff.added.is_empty() && diff.removed.is_empty());
        }
    }
}
