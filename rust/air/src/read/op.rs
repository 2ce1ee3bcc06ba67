//! One OpDef as a node. Most of a large file repeats itself, so descs and whole attr maps are
//! recognised by their bytes and read once.

use std::collections::hash_map;

use bytes::{Bytes, BytesMut};
use foldhash::HashMap;
use opwright_graph::{BodyId, Graph, Input, Node, NodeId, Output, Slot};
use opwright_ir::Attr;

use super::attr::{Entry, each, read_attrs};
use super::desc::{Descs, EmptyShape};
use super::ports::PortLists;
use crate::keys;
use crate::schema::op;
use crate::wire::{Damage, Wire, Writer, fields, utf8};

/// Longer maps hold weights, which do not repeat.
const LONGEST_SHARED_MAP: usize = 2048;
/// GE writes equal maps in any order, so there can be as many as there are ops.
const MOST_SHARED_MAPS: usize = 4096;
const ARENA_BYTES: usize = 32 << 10;

pub(super) struct Edge<'a> {
    pub source: &'a str,
    pub node: NodeId,
    /// `None` for a control edge.
    pub ends: Option<Ends>,
}

#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub output: u32,
    pub input: u32,
}

impl Edge<'_> {
    /// Tells whether both ends exist.
    #[inline]
    pub fn link(&self, graph: &mut Graph, body: BodyId) -> bool {
        graph.find(body, self.source).is_some_and(|source| match self.ends {
            None => graph.link_control(source, self.node).is_ok(),
            Some(Ends { output, input }) => {
                graph.link(source.output(output as usize), self.node, input as usize).is_ok()
            }
        })
    }
}

/// Splits `name:2` at its last colon. An entry with none means that nothing is linked.
#[inline]
pub(crate) fn reference(entry: &[u8]) -> Result<Option<(&str, i32)>, Damage> {
    let text = utf8(entry)?;
    let Some(colon) = entry.iter().rposition(|&byte| byte == b':') else { return Ok(None) };
    let index = text[colon + 1..]
        .parse()
        .map_err(|_| Damage::at(entry, "an edge does not end in a number"))?;
    Ok(Some((&text[..colon], index)))
}

#[derive(Default)]
pub(super) struct OpReader<'a> {
    /// Sources may come later in the file, so these two wait for the end of the body.
    pub edges: Vec<Edge<'a>>,
    pub subgraphs: Vec<(NodeId, &'a str)>,
    descs: Descs<'a>,
    /// By their bytes and the numbers of inputs and outputs.
    maps: HashMap<(&'a [u8], usize, usize), AttrMap>,
    /// Holds the opaque bytes of many nodes, which are few each.
    arena: BytesMut,
    op: OpDef<'a>,
}

/// The fields of one op. It is reused from op to op.
#[derive(Default)]
struct OpDef<'a> {
    name: &'a str,
    op_type: &'a str,
    edges: Vec<(&'a str, Option<Ends>)>,
    /// From the first entry of the attr map to the last.
    attrs: &'a [u8],
    input_descs: Vec<&'a [u8]>,
    output_descs: Vec<&'a [u8]>,
    subgraphs: Vec<&'a str>,
    opaque: Vec<u8>,
}

/// All that an op's attr map says.
struct AttrMap {
    attrs: Vec<Attr>,
    /// With names, but no descs.
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    opaque: Bytes,
}

impl<'a> OpReader<'a> {
    #[cold]
    pub fn last_name(&self) -> Option<String> {
        (!self.op.name.is_empty()).then(|| self.op.name.into())
    }

    pub fn read(
        &mut self,
        bytes: &'a [u8],
        file: &Bytes,
        graph: &mut Graph,
        body: BodyId,
    ) -> Result<(), Damage> {
        let op = &mut self.op;
        op.read(bytes)?;
        let has_room = self.maps.len() < MOST_SHARED_MAPS;
        let key = (op.attrs, op.input_descs.len(), op.output_descs.len());
        let unshared;
        let map = match (op.attrs.len() <= LONGEST_SHARED_MAP).then(|| self.maps.entry(key)) {
            Some(hash_map::Entry::Occupied(known)) => &*known.into_mut(),
            Some(hash_map::Entry::Vacant(room)) if has_room => {
                room.insert(AttrMap::read(op, file)?)
            }
            _ => {
                unshared = AttrMap::read(op, file)?;
                &unshared
            }
        };

        let (inputs, outputs) = (map.inputs.iter().cloned(), map.outputs.iter().cloned());
        let mut node = Node::new(op.name, op.op_type, inputs, outputs);
        let empty_shape = EmptyShape::on(op.op_type, graph.stage);
        let mut describe = |slot: &mut Slot, bytes| {
            self.descs
                .slot(bytes, empty_shape)
                .map(|read| (slot.desc, slot.extras) = (read.desc, read.extras))
        };
        for (input, bytes) in node.inputs_mut().iter_mut().zip(&op.input_descs) {
            describe(input, bytes)?;
            if input.optional {
                input.desc.take_if(|desc| desc.is_absent());
            }
        }
        for (output, bytes) in node.outputs_mut().iter_mut().zip(&op.output_descs) {
            describe(output, bytes)?;
        }
        node.attrs = map.attrs.clone();
        op.opaque.extend_from_slice(&map.opaque);
        if self.arena.capacity() < op.opaque.len() {
            self.arena = BytesMut::with_capacity(ARENA_BYTES.max(op.opaque.len()));
        }
        self.arena.extend_from_slice(&op.opaque);
        node.opaque = self.arena.split().freeze();

        let node = graph.add(body, node);
        for &(source, ends) in &op.edges {
            let edge = Edge { source, node, ends };
            // Both nodes are in the cache now. Once one edge waits, all do, to keep their order.
            if !(self.edges.is_empty() && edge.link(graph, body)) {
                self.edges.push(edge);
            }
        }
        self.subgraphs.extend(op.subgraphs.iter().map(|&name| (node, name)));
        Ok(())
    }
}

impl<'a> OpDef<'a> {
    fn read(&mut self, op: &'a [u8]) -> Result<(), Damage> {
        (self.name, self.op_type, self.attrs) = ("", "", &[]);
        self.edges.clear();
        self.input_descs.clear();
        self.output_descs.clear();
        self.subgraphs.clear();
        self.opaque.clear();
        let (mut end, mut first_attr, mut input) = (0, None, 0);
        for field in fields(op) {
            let field = field?;
            end += field.raw.len();
            match field.parts() {
                (op::NAME, Wire::Delimited(name)) => self.name = utf8(name)?,
                (op::TYPE, Wire::Delimited(name)) => self.op_type = utf8(name)?,
                (op::INPUT, Wire::Delimited(edge)) => match reference(edge)? {
                    Some((source, ..0)) => self.edges.push((source, None)),
                    source => {
                        let ends = |output| Some(Ends { output: output as u32, input });
                        self.edges.extend(source.map(|(source, output)| (source, ends(output))));
                        input += 1;
                    }
                },
                (op::ATTR, Wire::Delimited(_)) => {
                    self.attrs = &op[*first_attr.get_or_insert(end - field.raw.len())..end];
                }
                (op::INPUT_DESC, Wire::Delimited(desc)) => self.input_descs.push(desc),
                (op::OUTPUT_DESC, Wire::Delimited(desc)) => self.output_descs.push(desc),
                (op::SUBGRAPH_NAME, Wire::Delimited(name)) => self.subgraphs.push(utf8(name)?),
                _ => self.opaque.extend_from_slice(field.raw),
            }
        }
        if input as usize != self.input_descs.len() {
            let mut count = Writer::default();
            count.int(keys::LISTED_INPUT_COUNT, input.into());
            self.opaque.extend_from_slice(&count.into_bytes());
        }
        Ok(())
    }
}

impl AttrMap {
    fn read(op: &OpDef<'_>, file: &Bytes) -> Result<Self, Damage> {
        let mut ports = PortLists::default();
        let mut entries = each(op.attrs, op::ATTR, Entry::read)?;
        entries.retain(|&entry| !ports.take(entry));
        let mut inputs = Vec::from_iter(op.input_descs.iter().map(|_| Input::default()));
        let mut outputs = Vec::from_iter(op.output_descs.iter().map(|_| Output::default()));
        let mut opaque = Writer::default();
        if !ports.apply(&mut inputs, &mut outputs)? {
            ports.entries().for_each(|entry| entry.write(&mut opaque, op::ATTR));
        }
        let attrs = read_attrs(entries, file, &mut opaque, op::ATTR)?;
        Ok(Self { attrs, inputs, outputs, opaque: opaque.into_bytes() })
    }
}
