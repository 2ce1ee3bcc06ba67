//! The parts of a model.

use std::ops::Index;
use std::sync::Arc;
use std::{fmt, slice};

use opwright_ir::{Ints, Name, same_name};
use smallvec::SmallVec;

use crate::{ElementType, NameId, Names, Tensor, Weights};

#[derive(Debug, Default)]
pub struct Model {
    pub ir_version: i64,
    pub producer: Name,
    pub opsets: Vec<Opset>,
    pub graph: Graph,
    pub functions: Vec<Function>,
    /// The different ops that nodes call and functions define.
    pub ops: Vec<Op>,
    pub names: Names,
    pub weights: Arc<Weights>,
    /// The size of its own file, without external data.
    pub file_bytes: u64,
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Opset {
    pub domain: Name,
    pub version: i64,
}

/// A position in [`Model::ops`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct OpId(pub(crate) u32);

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Op {
    /// As written: the default domain is empty or `ai.onnx`.
    pub domain: Name,
    pub op_type: Name,
    pub overload: Name,
}

#[derive(Debug, Default)]
pub struct Graph {
    pub name: Name,
    pub nodes: Vec<Node>,
    /// Where each node of the file stands in `nodes`. Empty unless they have been moved.
    pub moved_to: Vec<usize>,
    pub initializers: Vec<Tensor>,
    /// The values of each sparse initializer, which carry its name.
    pub sparse_initializers: Vec<Tensor>,
    pub inputs: Vec<ValueInfo>,
    pub outputs: Vec<ValueInfo>,
    pub value_infos: Vec<ValueInfo>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub op: OpId,
    pub opsets: Vec<Opset>,
    /// The attrs that have defaults.
    pub defaults: Vec<Attr>,
    /// Its inputs and outputs have no types.
    pub body: Graph,
}

#[derive(Debug, Default)]
pub struct Node {
    pub name: Name,
    pub op: OpId,
    pub inputs: SmallVec<[NameId; 4]>,
    pub outputs: SmallVec<[NameId; 4]>,
    pub attrs: Vec<Attr>,
}

#[derive(Debug)]
pub struct Attr {
    pub name: Name,
    pub value: AttrValue,
}

/// Strings are bytes in the file. What is not UTF-8 in them is replaced.
#[derive(Debug)]
pub enum AttrValue {
    Int(i64),
    Float(f32),
    String(Name),
    Tensor(Box<Tensor>),
    Graph(Box<Graph>),
    Ints(Ints),
    Floats(Vec<f32>),
    Strings(Vec<Name>),
    Tensors(Vec<Tensor>),
    Graphs(Vec<Graph>),
    /// In a function, the attr of this name that the calling node has.
    Reference(Name),
    /// A sparse tensor, a type, or an attr that does not say what it is.
    Other(AttrKind),
}

/// The type of an attr, by its number in `AttributeProto.AttributeType`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AttrKind(pub i32);

#[derive(Clone, Debug, Default)]
pub struct ValueInfo {
    pub name: NameId,
    pub value_type: Type,
}

#[derive(Clone, Debug, Default)]
pub enum Type {
    #[default]
    Undeclared,
    /// It has no dims if its rank is not known.
    Tensor { element: ElementType, dims: Option<Vec<Dimension>> },
    /// The name of another kind of value, such as `sequence`.
    Other(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dimension {
    /// Some exporters write -1 for a size that is not known.
    Value(i64),
    Named(NameId),
    Unknown,
}

impl Model {
    /// What diagnostics call a node. One without a name goes by its first output, or its type.
    #[inline]
    pub fn name_of<'a>(&'a self, node: &'a Node) -> &'a str {
        if !node.name.is_empty() {
            return &node.name;
        }
        let output = node.outputs.iter().find(|name| name.is_present());
        output.map_or(self[node.op].op_type.as_str(), |&name| &self.names[name])
    }

    /// Every node of the main graph and of the functions, with those of their subgraphs.
    pub fn all_nodes(&self) -> impl Iterator<Item = &Node> {
        let bodies = self.functions.iter().map(|function| &function.body);
        [&self.graph].into_iter().chain(bodies).flat_map(Graph::all_nodes)
    }
}

impl Index<OpId> for Model {
    type Output = Op;

    #[inline]
    fn index(&self, id: OpId) -> &Op {
        &self.ops[id.index()]
    }
}

impl OpId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

fn canonical(domain: &str) -> &str {
    if domain == "ai.onnx" { "" } else { domain }
}

impl Opset {
    /// The version at which `opsets` import `domain`. The last import counts.
    pub fn version_in(opsets: &[Self], domain: &str) -> Option<i64> {
        let found = opsets.iter().rfind(|opset| opset.canonical_domain() == canonical(domain));
        found.map(|opset| opset.version)
    }

    /// Empty for the default domain.
    pub fn canonical_domain(&self) -> &str {
        canonical(&self.domain)
    }
}

impl Op {
    /// Empty for the default domain.
    pub fn canonical_domain(&self) -> &str {
        canonical(&self.domain)
    }
}

/// `Relu`, or `com.microsoft::Gelu`.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.canonical_domain() {
            "" => f.write_str(&self.op_type),
            domain => write!(f, "{domain}::{}", self.op_type),
        }
    }
}

impl Graph {
    /// Its own nodes in the order of the file, even after they have been sorted.
    pub fn nodes_as_written(&self) -> impl Iterator<Item = &Node> {
        (0..self.nodes.len()).map(|at| &self.nodes[*self.moved_to.get(at).unwrap_or(&at)])
    }

    /// The nodes in file order, each followed by those of its subgraphs.
    pub fn all_nodes(&self) -> impl Iterator<Item = &Node> {
        let mut open = vec![self.nodes.iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(node) = open.last_mut()?.next() {
                    open.extend(node.subgraphs().rev().map(|graph| graph.nodes.iter()));
                    return Some(node);
                }
                open.pop();
            }
        })
    }
}

impl Node {
    #[inline]
    pub fn attr(&self, name: &str) -> Option<&AttrValue> {
        self.attrs.iter().rfind(|attr| same_name(&attr.name, name)).map(|attr| &attr.value)
    }

    #[inline]
    pub fn subgraphs(&self) -> impl DoubleEndedIterator<Item = &Graph> {
        self.attrs.iter().flat_map(|attr| match &attr.value {
            AttrValue::Graph(graph) => slice::from_ref(&**graph),
            AttrValue::Graphs(graphs) => graphs,
            _ => &[],
        })
    }
}

impl AttrValue {
    #[inline]
    pub fn kind(&self) -> AttrKind {
        match *self {
            Self::Float(_) => AttrKind::FLOAT,
            Self::Int(_) => AttrKind::INT,
            Self::String(_) => AttrKind::STRING,
            Self::Tensor(_) => AttrKind::TENSOR,
            Self::Graph(_) => AttrKind::GRAPH,
            Self::Floats(_) => AttrKind::FLOATS,
            Self::Ints(_) => AttrKind::INTS,
            Self::Strings(_) => AttrKind::STRINGS,
            Self::Tensors(_) => AttrKind::TENSORS,
            Self::Graphs(_) => AttrKind::GRAPHS,
            Self::Reference(_) => AttrKind::UNDEFINED,
            Self::Other(kind) => kind,
        }
    }
}

impl AttrKind {
    pub const UNDEFINED: Self = Self(0);
    pub const FLOAT: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const STRING: Self = Self(3);
    pub const TENSOR: Self = Self(4);
    pub const GRAPH: Self = Self(5);
    pub const FLOATS: Self = Self(6);
    pub const INTS: Self = Self(7);
    pub const STRINGS: Self = Self(8);
    pub const TENSORS: Self = Self(9);
    pub const GRAPHS: Self = Self(10);

    const NAMES: [&str; 15] = [
        "undefined",
        "float",
        "int",
        "string",
        "tensor",
        "graph",
        "floats",
        "ints",
        "strings",
        "tensors",
        "graphs",
        "sparse_tensor",
        "sparse_tensors",
        "type_proto",
        "type_protos",
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&other| other == name).map(|number| Self(number as i32))
    }
}

impl fmt::Display for AttrKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES.get(self.0 as usize).unwrap_or(&Self::NAMES[0]))
    }
}
