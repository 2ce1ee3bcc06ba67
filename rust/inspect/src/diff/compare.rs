//! How two nodes, or two bodies, differ from their partners.

use std::collections::BTreeMap;
use std::ops::Deref;

use foldhash::HashSet;
use opwright_graph::{BodyId, Graph, Input, Node, NodeId, Slot, SubgraphSlot, ValueId};
use opwright_ir::{Attr, AttrValue, TensorDesc};

use super::copies::Copies;
use super::matching::Matching;
use super::{Change, Kind, Pair};
use crate::wording;

pub(super) struct Comparer<'a> {
    graphs: Pair<&'a Graph>,
    matching: &'a Matching,
    pub copies: Copies,
    private: bool,
    changes: Vec<Change>,
}

impl<'a> Comparer<'a> {
    pub fn new(graphs: Pair<&'a Graph>, matching: &'a Matching, private: bool) -> Self {
        Self { graphs, matching, copies: Copies::default(), private, changes: Vec::new() }
    }

    fn each<T: Copy, U>(&self, pair: Pair<T>, read: impl Fn(&'a Graph, T) -> U) -> Pair<U> {
        [0, 1].map(|side| read(self.graphs[side], pair[side]))
    }

    fn push(&mut self, kind: Kind, what: String, [before, after]: Pair<Option<String>>) {
        self.changes.push(Change { kind, what, before, after });
    }

    fn texts(&mut self, kind: Kind, what: &str, texts: Pair<Option<String>>) {
        if texts[0] != texts[1] {
            self.push(kind, what.into(), texts);
        }
    }

    /// Two links that lead to different places, which may have one name by accident.
    fn relinked(&mut self, what: &str, mut texts: Pair<Option<String>>) {
        if let [Some(before), Some(after)] = &mut texts
            && before == after
        {
            *after += " (the name has moved)";
        }
        self.push(Kind::Link, what.into(), texts);
    }

    fn partner(&self, old: NodeId) -> Option<NodeId> {
        self.matching.nodes.get(&old).copied()
    }

    fn is_same_value(&self, values: Pair<Option<ValueId>>) -> bool {
        match values {
            [Some(old), Some(new)] => {
                self.partner(old.node) == Some(new.node) && old.slot == new.slot
                    || self.copies.sources.contains(&[old.node, new.node])
            }
            [old, new] => old == new,
        }
    }

    pub fn bodies(&mut self, bodies: Pair<BodyId>) -> Vec<Change> {
        // A NetOutput node has reported its own links.
        if self.each(bodies, |graph, body| graph[body].net_output().is_none()).contains(&true) {
            let [old, new] = &self.each(bodies, |graph, body| graph.outputs(body));
            if !agree(old, new, |&old, &new| self.is_same_value([old, new])) {
                let names = self.each([old, new], |graph, values| {
                    list(values.iter().flatten().map(|&value| wording::value(graph, value)))
                });
                self.relinked("outputs", names);
            }
        }
        self.attrs("", self.each(bodies, |graph, body| &graph[body].extras.attrs[..]));
        std::mem::take(&mut self.changes)
    }

    pub fn nodes(&mut self, nodes: Pair<&'a Node>) -> Vec<Change> {
        // Those who run the model feed it by the names of its inputs.
        if nodes.iter().all(|node| node.is_data() && node.body() == BodyId::ROOT) {
            self.texts(Kind::Name, "name", nodes.map(|node| Some(node.name().into())));
        }
        self.texts(Kind::Type, "type", nodes.map(|node| Some(node.op_type().into())));
        for position in 0..nodes[0].inputs().len().max(nodes[1].inputs().len()) {
            self.input(position, nodes.map(|node| node.inputs().get(position)));
        }
        self.control_inputs(nodes);
        self.subgraphs(nodes);
        for position in 0..nodes[0].outputs().len().max(nodes[1].outputs().len()) {
            let outputs = nodes.map(|node| node.outputs().get(position));
            let descs = outputs.map(|output| output.and_then(|output| output.desc.as_deref()));
            self.port(
                &label("output", position, outputs),
                outputs.map(|output| output.map(Deref::deref)),
                descs,
            );
        }
        self.attrs("", nodes.map(|node| &node.attrs[..]));
        std::mem::take(&mut self.changes)
    }

    fn control_inputs(&mut self, [old, new]: Pair<&'a Node>) {
        let [before, after] = self.graphs;
        let kept: HashSet<_> = old.control_inputs().filter_map(|id| self.partner(id)).collect();
        let present: HashSet<_> = new.control_inputs().collect();
        for id in old.control_inputs() {
            if !self.partner(id).is_some_and(|id| present.contains(&id)) {
                self.relinked("control input", [Some(before[id].name().into()), None]);
            }
        }
        for id in new.control_inputs().filter(|id| !kept.contains(id)) {
            self.relinked("control input", [None, Some(after[id].name().into())]);
        }
    }

    fn subgraphs(&mut self, nodes: Pair<&'a Node>) {
        let is_same = |old: &SubgraphSlot, new: &SubgraphSlot| {
            old.body.map(|body| self.matching.bodies.get(&body)) == new.body.as_ref().map(Some)
        };
        if !agree(nodes[0].subgraphs(), nodes[1].subgraphs(), is_same) {
            let names = self.each(nodes, |graph, node| {
                let name = |body: BodyId| graph[body].name.to_string();
                list(node.subgraphs().iter().map(|slot| slot.body.map_or("_".into(), name)))
            });
            self.relinked("subgraphs", names);
        }
    }

    fn input(&mut self, position: usize, inputs: Pair<Option<&'a Input>>) {
        let label = label("input", position, inputs);
        let sources = inputs.map(|input| input.and_then(Input::source));
        let is_same_source = self.is_same_value(sources);
        if !is_same_source {
            let names = self
                .each(sources, |graph, source| source.map(|source| wording::value(graph, source)));
            self.relinked(&label, names);
        }
        let descs = self.each(inputs, |graph, input| wording::input_desc(graph, input?));
        let produced = self.each(sources, |graph, source| graph[source?].desc.as_deref());
        // The source has reported that change, or the link has.
        let is_absent = descs.iter().flatten().any(|desc| desc.is_absent());
        let is_echo = if is_same_source { descs == produced } else { is_absent };
        self.port(
            &label,
            inputs.map(|input| input.map(Deref::deref)),
            if is_echo { [None; 2] } else { descs },
        );
    }

    fn port(&mut self, label: &str, slots: Pair<Option<&Slot>>, descs: Pair<Option<&TensorDesc>>) {
        let [Some(old), Some(new)] = slots else {
            let texts = [0, 1].map(|side| slots[side].map(|_| wording::full(descs[side])));
            return self.push(Kind::Port, format!("{label} desc"), texts);
        };
        if old.name != new.name && !old.name.is_empty() && !new.name.is_empty() {
            self.push(
                Kind::Port,
                format!("{label} name"),
                [old, new].map(|slot| Some(slot.name.to_string())),
            );
        }
        match descs {
            [Some(old), Some(new)] => self.descs(label, [old, new]),
            [None, None] => {}
            _ => self.push(
                Kind::Shape,
                format!("{label} desc"),
                descs.map(|desc| Some(wording::full(desc))),
            ),
        }
        let mut attrs = [old, new].map(|slot| slot.attrs().to_vec());
        // Like the other origins, this one is no change of its own while it follows the dtype.
        let repeats_dtype = |slot: &Slot, attr: &Attr| {
            let dtype = slot.desc().dtype.serial_name().unwrap_or_default();
            attr.name == "origin_data_type" && attr.value == AttrValue::String(dtype.into())
        };
        if [old, new].iter().all(|slot| slot.attrs().iter().any(|attr| repeats_dtype(slot, attr))) {
            attrs[0].retain(|attr| !repeats_dtype(old, attr));
            attrs[1].retain(|attr| !repeats_dtype(new, attr));
        }
        self.attrs(&format!("{label} "), [&attrs[0], &attrs[1]]);
    }

    fn descs(&mut self, label: &str, descs @ [old, new]: Pair<&TensorDesc>) {
        let mut part = |differs: bool, kind, name, text: fn(&TensorDesc) -> String| {
            if differs {
                self.push(kind, format!("{label} {name}"), descs.map(|desc| Some(text(desc))));
            }
        };
        // An origin that follows the stored shape or format is no change of its own.
        let own_shape = descs.iter().any(|desc| desc.origin_shape != desc.shape);
        let own_format = descs.iter().any(|desc| desc.origin_format != desc.format);
        let ranged = old.is_dynamic() && old.ranges != new.ranges;
        part(old.dtype != new.dtype, Kind::Dtype, "dtype", |desc| desc.dtype.to_string());
        part(old.shape != new.shape || ranged, Kind::Shape, "shape", wording::shape);
        part(old.packed_format() != new.packed_format(), Kind::Format, "format", wording::format);
        part(
            own_shape && old.origin_shape != new.origin_shape,
            Kind::Shape,
            "origin shape",
            |desc| format!("{:?}", desc.origin_shape),
        );
        part(
            own_format && old.origin_format != new.origin_format,
            Kind::Format,
            "origin format",
            |desc| desc.origin_format.to_string(),
        );
    }

    fn attrs(&mut self, prefix: &str, attrs: Pair<&[Attr]>) {
        let mut by_name = BTreeMap::<&str, Pair<Option<&AttrValue>>>::new();
        for (side, attrs) in attrs.into_iter().enumerate() {
            attrs
                .iter()
                .for_each(|attr| by_name.entry(&attr.name).or_default()[side] = Some(&attr.value));
        }
        for (name, values) in by_name {
            // `is_input_const` only repeats the links.
            let counts = !wording::is_private(name) || self.private && name.starts_with('_');
            if counts && values[0] != values[1] {
                self.push(Kind::Attr, format!("{prefix}attr {name}"), attr_texts(values));
            }
        }
    }
}

fn label(side: &str, position: usize, ports: Pair<Option<&impl Deref<Target = Slot>>>) -> String {
    let name = ports[1].or(ports[0]).map(|port| wording::port(port, position));
    format!("{side} {}", name.unwrap_or_default())
}

fn agree<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

/// Two values that differ may read alike, as long ones are cut short.
fn attr_texts(values: Pair<Option<&AttrValue>>) -> Pair<Option<String>> {
    let mut texts = values.map(|value| value.map(wording::attr));
    if let ([Some(old), Some(new)], [Some(before), Some(after)]) = (values, &mut texts)
        && before == after
    {
        match (old, new) {
            _ if old.attr_type() != new.attr_type() => {
                *before += &format!(" ({})", old.attr_type());
                *after += &format!(" ({})", new.attr_type());
            }
            (AttrValue::Tensor(old), AttrValue::Tensor(new)) if old.desc != new.desc => {
                *before += &format!(" ({})", wording::full(Some(&old.desc)));
                *after += &format!(" ({})", wording::full(Some(&new.desc)));
            }
            _ => *after += " with other content",
        }
    }
    texts
}
