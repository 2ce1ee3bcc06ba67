//! A diff for a terminal.

use opwright_report::{counted, printable};

use super::{Change, Diff, Item, Kind};
use crate::summary::count_ops;

const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const YELLOW: &str = "\x1b[33m";

impl Diff {
    /// Every node that differs, and then the totals.
    pub fn to_text(&self, color: bool) -> String {
        let mut text = String::new();
        for (sign, tint, items) in
            [('-', RED, &self.removed), ('+', GREEN, &self.added), ('~', YELLOW, &self.changed)]
        {
            let (tint, plain) = if color { (tint, "\x1b[0m") } else { ("", "") };
            for item in items {
                text += &format!("{tint}{sign} {}{plain}\n", printable(&item.title()));
                for change in &item.changes {
                    text += &format!("    {}\n", printable(&change.line()));
                }
            }
            if !items.is_empty() {
                text.push('\n');
            }
        }
        text + &self.totals()
    }

    /// How many nodes differ in each way, and of which types.
    pub fn totals(&self) -> String {
        if self.is_empty() {
            return "no differences\n".into();
        }
        let changed = |kinds: &[Kind]| -> Vec<_> {
            let has_kind =
                |item: &&Item| item.changes.iter().any(|change| kinds.contains(&change.kind));
            self.changed.iter().filter(has_kind).collect()
        };
        let groups = [
            ("removed", self.removed.iter().collect()),
            ("added", self.added.iter().collect()),
            ("renamed", changed(&[Kind::Name])),
            ("retyped", changed(&[Kind::Type])),
            ("re-linked", changed(&[Kind::Link])),
            ("with other ports", changed(&[Kind::Port])),
            ("with other dtypes", changed(&[Kind::Dtype])),
            ("with other shapes", changed(&[Kind::Shape])),
            ("with other formats", changed(&[Kind::Format])),
            ("with other attrs", changed(&[Kind::Attr])),
        ];
        let mut text = String::new();
        for (how, items) in groups {
            let (nodes, graphs): (Vec<&Item>, Vec<_>) =
                items.into_iter().partition(|item| item.node.is_some());
            if !nodes.is_empty() {
                let ops = count_ops(nodes.iter().filter_map(|item| item.op_type.as_deref()));
                let ops: Vec<_> = ops
                    .iter()
                    .map(|op| format!("{} {}", op.count, printable(&op.op_type)))
                    .collect();
                text += &format!("{} {how}: {}\n", counted(nodes.len(), "node"), ops.join(", "));
            }
            if !graphs.is_empty() {
                text += &format!("{} {how}\n", counted(graphs.len(), "graph"));
            }
        }
        text
    }
}

impl Item {
    fn title(&self) -> String {
        let title = match (self.node.as_ref().zip(self.op_type.as_ref()), &self.subgraph) {
            (Some((name, op_type)), None) => format!("{op_type} {name}"),
            (Some((name, op_type)), Some(subgraph)) => format!("{op_type} {name} in {subgraph}"),
            (None, Some(subgraph)) => format!("subgraph {subgraph}"),
            (None, None) => "the graph".into(),
        };
        self.was.iter().fold(title, |title, was| format!("{title} (was {was})"))
    }
}

impl Change {
    fn line(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or("(none)"));
        format!("{}: {before} -> {after}", self.what)
    }
}
