//! Telling an msopgen file from the other JSON files that describe ops.

use opwright_json::{Node, Parser};

use crate::limits::MAX_FIRST_ENTRY_BYTES;

const PORTS: [&str; 2] = ["input_desc", "output_desc"];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dialect {
    Msopgen,
    OpList,
    /// msOpST's test cases.
    Cases,
    /// Ops whose lists of ports are all empty, which is sound as msopgen's or as an op list.
    Portless,
    /// Well-formed as far as was read, and none of those for certain.
    Other,
    /// An entry that had to be read is not JSON.
    Broken,
}

impl Dialect {
    /// Judges by the first entry that has tensors, among the first [`MAX_FIRST_ENTRY_BYTES`].
    ///
    /// GE refuses a tensor without a `shape`, so no op list with tensors that it accepts is taken
    /// for msopgen's.
    pub fn of(head: &[u8]) -> Self {
        let cut = head.len() >= MAX_FIRST_ENTRY_BYTES;
        let mut parser = Parser::new(&head[..head.len().min(MAX_FIRST_ENTRY_BYTES)]);
        let mut verdict = Self::Other;
        let read = parser.begin_document().and_then(|()| {
            let is_array = parser.eat(b'[');
            while !parser.eat(b']') {
                let entry = parser.value(is_array.into())?;
                let lists = PORTS.into_iter().filter_map(|key| entry.get(key));
                let tensors: Vec<_> = lists.flat_map(Node::items).collect();
                if entry.get("case_name").is_some() {
                    return Ok(Self::Cases);
                } else if !tensors.is_empty() {
                    return Ok(Self::of_tensors(&tensors));
                }
                match Self::of_portless(&entry) {
                    Self::Other => return Ok(Self::Other),
                    Self::Portless if verdict == Self::Msopgen => {}
                    dialect => verdict = dialect,
                }
                if !(is_array && parser.eat(b',')) {
                    break;
                }
            }
            Ok(verdict)
        });
        read.unwrap_or(if cut { Self::Other } else { Self::Broken })
    }

    fn of_portless(entry: &Node) -> Self {
        let has = |node: &Node, keys: [&str; 2]| keys.iter().any(|key| node.get(key).is_some());
        let attrs = entry.get("attr").map_or(&[][..], Node::items);
        let is_declared = |attr| has(attr, ["param_type", "default_value"]);
        if entry.get("op").is_none() || attrs.iter().any(|attr| attr.get("value").is_some()) {
            Self::Other
        } else if attrs.iter().any(is_declared) || entry.get("language").is_some() {
            Self::Msopgen
        } else if has(entry, PORTS) {
            Self::Portless
        } else {
            Self::Other
        }
    }

    fn of_tensors(tensors: &[&Node]) -> Self {
        let has = |key| move |tensor: &&Node| tensor.get(key).is_some();
        if tensors.iter().any(has("shape")) {
            return Self::OpList;
        }
        // An op list that has lost its shapes is better told so. Its tensors seldom all have names.
        let lists_types = |tensor: &&Node| tensor.get("type").is_some_and(Node::is_array);
        if tensors.iter().all(has("name")) || tensors.iter().any(lists_types) {
            Self::Msopgen
        } else {
            Self::Other
        }
    }
}
