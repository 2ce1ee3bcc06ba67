//! The interface of an op type.

use std::fmt;

use opwright_ir::{AttrType, AttrValue, DataType, DataTypeSet, Name, same_name};
use serde::{Deserialize, Serialize};

use crate::stored::{StoredAttr, dtypes};

/// Order within each list is part of the interface. Equality is exact, and NaN equals NaN.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct Prototype {
    pub op_type: Name,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub attrs: Vec<AttrSpec>,
    pub subgraphs: Vec<Subgraph>,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Port {
    pub name: Name,
    pub kind: PortKind,
    pub types: PortTypes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum PortKind {
    Required,
    /// A header has no such output, but an OpDef or an msopgen file may.
    Optional,
    /// Any number of members, called `x0`, `x1` and so on.
    Dynamic,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum PortTypes {
    Any,
    /// Advisory: GE never checks a tensor against such a list.
    #[serde(serialize_with = "dtypes::of_set", deserialize_with = "dtypes::read")]
    Listed(DataTypeSet),
    /// Names one of [`Prototype::symbols`].
    Symbol(Name),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[serde(into = "StoredAttr", try_from = "StoredAttr")]
pub struct AttrSpec {
    pub name: Name,
    pub attr_type: AttrType,
    pub is_required: bool,
    /// `None` for a required attr, and for one whose default only GE knows.
    pub default: Option<AttrValue>,
}

/// A slot for a subgraph, or for any number of them.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Subgraph {
    pub name: Name,
    pub dynamic: bool,
}

/// A dtype variable that ties ports together.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub name: Name,
    pub kind: SymbolKind,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum SymbolKind {
    /// One dtype of the set.
    #[serde(serialize_with = "dtypes::of_set", deserialize_with = "dtypes::read")]
    One(DataTypeSet),
    /// One dtype of the set for each member of a dynamic port.
    #[serde(serialize_with = "dtypes::of_set", deserialize_with = "dtypes::read")]
    List(DataTypeSet),
    /// The promotion of other symbols, from left to right.
    Promote(Vec<Name>),
    /// One dtype of the list. Where all symbols of an op are such lists, of one length, position `i`
    /// across them is one allowed combination.
    #[serde(serialize_with = "dtypes::of_list", deserialize_with = "dtypes::read")]
    Ordered(Vec<DataType>),
}

impl PortKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Required => "required",
            Self::Optional => "optional",
            Self::Dynamic => "dynamic",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Required, Self::Optional, Self::Dynamic].into_iter().find(|kind| kind.name() == name)
    }
}

impl Port {
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.kind == PortKind::Dynamic
    }

    /// Whether `name` is this port's name followed by a number.
    pub fn has_member_named(&self, name: &str) -> bool {
        name.strip_prefix(self.name.as_str())
            .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit()))
    }

    pub fn names_symbol(&self, symbol: &str) -> bool {
        matches!(&self.types, PortTypes::Symbol(name) if same_name(name, symbol))
    }
}

impl AttrSpec {
    /// Whether it has a default that could not be read, such as a constant from another header.
    #[inline]
    pub fn has_unknown_default(&self) -> bool {
        self.default.is_none() && !self.is_required
    }

    /// What C++ makes of `{}`.
    pub fn empty_value(attr_type: AttrType) -> AttrValue {
        match attr_type {
            AttrType::Int => AttrValue::Int(0),
            AttrType::Float => AttrValue::Float(0.0),
            AttrType::Bool => AttrValue::Bool(false),
            AttrType::String => AttrValue::String(Default::default()),
            AttrType::Bytes => AttrValue::Bytes(Default::default()),
            AttrType::DataType => AttrValue::DataType(Default::default()),
            AttrType::Tensor => AttrValue::Tensor(Default::default()),
            AttrType::NamedAttrs => AttrValue::NamedAttrs(Default::default()),
            AttrType::ListInt => AttrValue::ListInt(Default::default()),
            AttrType::ListFloat => AttrValue::ListFloat(Vec::new()),
            AttrType::ListBool => AttrValue::ListBool(Vec::new()),
            AttrType::ListString => AttrValue::ListString(Vec::new()),
            AttrType::ListDataType => AttrValue::ListDataType(Vec::new()),
            AttrType::ListTensor => AttrValue::ListTensor(Vec::new()),
            AttrType::ListNamedAttrs => AttrValue::ListNamedAttrs(Vec::new()),
            AttrType::ListListInt => AttrValue::ListListInt(Vec::new()),
            AttrType::ListListFloat => AttrValue::ListListFloat(Vec::new()),
            AttrType::ListBytes => AttrValue::ListBytes(Vec::new()),
            AttrType::TensorDesc => AttrValue::TensorDesc(Default::default()),
            AttrType::ListTensorDesc => AttrValue::ListTensorDesc(Vec::new()),
        }
    }
}

impl Prototype {
    #[inline]
    pub fn attr(&self, name: &str) -> Option<&AttrSpec> {
        self.attrs.iter().find(|attr| same_name(&attr.name, name))
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| same_name(&symbol.name, name))
    }

    /// The dtypes that a port admits, if the prototype restricts them.
    #[inline]
    pub fn dtypes_of(&self, port: &Port) -> Option<DataTypeSet> {
        match &port.types {
            PortTypes::Any => None,
            PortTypes::Listed(set) => Some(*set),
            PortTypes::Symbol(name) => match &self.symbol(name)?.kind {
                SymbolKind::One(set) | SymbolKind::List(set) => Some(*set),
                SymbolKind::Ordered(dtypes) => Some(dtypes.iter().copied().collect()),
                SymbolKind::Promote(_) => None,
            },
        }
    }

    /// Whether both have ports of the same names and kinds in the same order, so that one shape
    /// rule can serve both.
    pub fn has_ports_of(&self, other: &Self) -> bool {
        fn outline(ports: &[Port]) -> impl Iterator<Item = (&Name, PortKind)> {
            ports.iter().map(|port| (&port.name, port.kind))
        }
        outline(&self.inputs).eq(outline(&other.inputs))
            && outline(&self.outputs).eq(outline(&other.outputs))
    }
}

/// Prints the names alone, as in `Conv(x, filter, bias?; strides, groups=1) -> y`.
impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = |kind| match kind {
            PortKind::Required => "",
            PortKind::Optional => "?",
            PortKind::Dynamic => "*",
        };
        let ports = |ports: &[Port]| {
            Vec::from_iter(ports.iter().map(|port| format!("{}{}", port.name, mark(port.kind))))
        };
        let attrs = self.attrs.iter().map(|attr| match &attr.default {
            Some(AttrValue::Tensor(_)) => format!("{}?", attr.name),
            Some(default) => format!("{}={default}", attr.name),
            None if attr.is_required => attr.name.to_string(),
            None => format!("{}?", attr.name),
        });
        let slots = self.subgraphs.iter().map(|slot| {
            format!("{}{}", slot.name, if slot.dynamic { mark(PortKind::Dynamic) } else { "" })
        });
        let section = |opener: &str, items: Vec<String>| {
            if items.is_empty() { String::new() } else { format!("{opener}{}", items.join(", ")) }
        };
        let (inputs, outputs) =
            (section("", ports(&self.inputs)), section(" -> ", ports(&self.outputs)));
        let attrs = section("; ", attrs.chain(slots).collect());
        write!(f, "{}({inputs}{attrs}){outputs}", self.op_type)
    }
}
