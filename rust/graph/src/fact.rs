//! What is known of a tensor before the graph runs.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use opwright_ir::{DataType, Dim, Dims, Format, Known, Name, Operand, Tensor, TensorDesc};
use opwright_registry::Op;
use serde::{Deserialize, Serialize};

use crate::{Graph, Input, Node, Output, ValueId};

static UNKNOWN: LazyLock<Arc<TensorDesc>> = LazyLock::new(|| unknown_in(Format::ND));
static ABSENT: LazyLock<Arc<TensorDesc>> = LazyLock::new(|| Arc::new(TensorDesc::absent()));

#[derive(Clone, PartialEq, Debug)]
pub struct Fact {
    pub desc: Arc<TensorDesc>,
    pub content: Content,
    /// The logical shape with its expressions, if it has any. `desc` has only their intervals.
    pub(crate) symbolic_dims: Option<Arc<Dims>>,
    /// Whether it stems from a node that has been blamed.
    pub(crate) suspect: bool,
}

/// Every output holds one, so each variant is a single pointer.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub enum Content {
    #[default]
    Unknown,
    Bytes(Arc<Bytes>),
    /// A few integers, such as a shape, each known at least within a range. In a tensor of floats
    /// they are as in [`Known::Reals`].
    Ints(Arc<Vec<Dim>>),
    Extremes(Arc<[Dim; 2]>),
    Resource(Arc<Resource>),
}

/// What hooks tell each other about a resource, such as a stack or a queue.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
pub struct Resource {
    /// The tensors that the resource holds.
    pub descs: Vec<TensorDesc>,
    pub marks: Vec<Name>,
}

/// A desc that says nothing but its format.
pub(crate) fn unknown_in(format: Format) -> Arc<TensorDesc> {
    Arc::new(TensorDesc::from_dims(None, DataType::UNDEFINED, format))
}

/// What stays true of a desc when its shape may have changed.
pub(crate) fn without_shape(desc: &TensorDesc) -> Arc<TensorDesc> {
    Arc::new(TensorDesc::from_dims(None, desc.dtype, desc.origin_format))
}

pub(crate) fn unknown_desc() -> &'static Arc<TensorDesc> {
    &UNKNOWN
}

impl Fact {
    #[inline]
    pub fn new(desc: Arc<TensorDesc>) -> Self {
        Self { desc, content: Content::Unknown, symbolic_dims: None, suspect: false }
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN.clone())
    }

    /// The result of a node that is at fault. Rules have nothing to object to in it.
    pub(crate) fn spoilt() -> Self {
        Self { suspect: true, ..Self::unknown() }
    }

    pub fn absent() -> Self {
        Self::new(ABSENT.clone())
    }

    /// A tensor of these dims, or of unknown rank.
    pub fn from_dims(dims: Option<&[Dim]>, dtype: DataType, format: Format) -> Self {
        let symbolic_dims = dims.and_then(|dims| with_expressions(dims, &[]));
        Self { symbolic_dims, ..Self::new(Arc::new(TensorDesc::from_dims(dims, dtype, format))) }
    }

    /// The logical shape, or `None` for an unknown rank.
    #[inline]
    pub fn dims(&self) -> Option<Dims> {
        self.operand("").dims()
    }

    /// Whether its shape or its known elements differ with the sizes of the inputs.
    pub fn varies(&self) -> bool {
        let is_open = |values: &[Dim]| values.iter().any(|value| value.size().is_none());
        self.desc.is_dynamic()
            || match &self.content {
                Content::Ints(values) => is_open(values),
                Content::Extremes(ends) => is_open(&ends[..]),
                _ => false,
            }
    }

    /// Gives the tensor another desc. Its expressions stay only if the shape does.
    pub fn set_desc(&mut self, desc: Arc<TensorDesc>) {
        self.symbolic_dims.take_if(|_| desc.origin_shape != self.desc.origin_shape);
        self.desc = desc;
    }

    /// The same tensor, with its dims read in another plain format.
    pub fn in_format(&self, format: Format) -> Self {
        Self { desc: Arc::new(relabelled(&self.desc, format)), ..self.clone() }
    }

    pub fn constant(tensor: &Tensor) -> Self {
        let content = Content::Bytes(tensor.data.clone().into());
        Self { content, ..Self::new(Arc::new(tensor.desc.clone())) }
    }

    /// What a rule found for one result of `op`. Most have the desc of an input, and then share it.
    #[inline]
    pub fn of_result(result: &opwright_registry::Output, op: &Op, inputs: &[Self]) -> Self {
        let content = match &result.values {
            Some(values) => Content::Ints(values.clone().into()),
            None if result.extremes.is_some() => {
                result.extremes.clone().map(Arc::from).map(Content::Extremes).unwrap_or_default()
            }
            None if result.dtype == DataType::RESOURCE => {
                let mut contents = inputs.iter().map(|input| &input.content);
                let resource = contents.find(|content| matches!(content, Content::Resource(_)));
                resource.cloned().unwrap_or_default()
            }
            None => Content::Unknown,
        };
        let mut peers = inputs.iter().take(2);
        if let Some(twin) = peers.clone().find(|input| result.is_exactly(&input.desc, op)) {
            return Self { content, ..Self::new(twin.desc.clone()) };
        }
        let symbolic_dims = result.dims.as_deref().and_then(|dims| with_expressions(dims, inputs));
        let own = result.to_desc(op);
        let twin = peers.find(|input| *input.desc == own).map(|input| input.desc.clone());
        Self { desc: twin.unwrap_or_else(|| Arc::new(own)), content, symbolic_dims, suspect: false }
    }

    #[inline]
    pub fn operand<'a>(&'a self, name: &'a str) -> Operand<'a> {
        let value = match &self.content {
            Content::Bytes(bytes) => Known::Bytes(bytes),
            Content::Ints(values) if self.desc.dtype.is_float() => Known::Reals(values),
            Content::Ints(values) => Known::Ints(values),
            Content::Extremes(extremes) => Known::Extremes(extremes),
            Content::Unknown | Content::Resource(_) => Known::Nothing,
        };
        let symbolic_dims = self.symbolic_dims.as_deref();
        Operand { value, symbolic_dims, ..Operand::new(name, &self.desc) }
    }

    /// The tensor itself, if every element is known.
    pub fn tensor(&self) -> Option<Tensor> {
        let data = match &self.content {
            Content::Bytes(bytes) => Bytes::clone(bytes),
            Content::Ints(_) if self.desc.dtype == DataType::FLOAT => self
                .operand("")
                .floats()?
                .iter()
                .flat_map(|&it| (it as f32).to_le_bytes())
                .collect(),
            Content::Ints(_) if self.desc.dtype == DataType::DOUBLE => {
                self.operand("").floats()?.iter().flat_map(|it| it.to_le_bytes()).collect()
            }
            Content::Ints(values) => {
                let dtype =
                    Some(self.desc.dtype).filter(|&d| d.is_integer() || d == DataType::BOOL);
                let width = Some(dtype?.bits()? as usize / 8).filter(|&width| width > 0)?;
                let sizes: Vec<i64> = values.iter().map(|dim| dim.size()).collect::<Option<_>>()?;
                sizes.iter().flat_map(|size| size.to_le_bytes().into_iter().take(width)).collect()
            }
            Content::Unknown | Content::Extremes(_) | Content::Resource(_) => return None,
        };
        Some(Tensor { desc: TensorDesc::clone(&self.desc), data })
    }

    /// The tensor as an input takes it.
    pub(crate) fn seen_by(mut self, input: &Input) -> Self {
        self.adapt_to(input);
        self
    }

    /// GE converts between formats along an edge, so a format that the consumer declares stands.
    #[inline]
    pub(crate) fn adapt_to(&mut self, input: &Input) {
        let Some(declared) = input.declared().filter(|desc| !desc.is_absent()) else { return };
        let format = declared.origin_format;
        if !declared.format.is_plain()
            && (declared.dtype, &declared.origin_shape)
                == (self.desc.dtype, &self.desc.origin_shape)
        {
            self.desc = declared.clone();
        } else if format != Format::ND && format != self.desc.origin_format && format.is_plain() {
            self.desc = Arc::new(relabelled(&self.desc, format));
        }
    }

    /// What holds for both tensors. Unknown where their dtypes or ranks differ.
    pub fn join(&self, other: &Self) -> Self {
        self.combine(other, Dim::join)
    }

    /// Like [`join`](Self::join), but gives up on a dim that grows, so that loops settle.
    pub fn widen(&self, next: &Self) -> Self {
        self.combine(next, |dim, next| if dim.join(next) == dim { dim } else { Dim::ANY })
    }

    fn combine(&self, other: &Self, merge: impl Fn(Dim, Dim) -> Dim) -> Self {
        let (left, right) = (&self.desc, &other.desc);
        let dtype = if left.dtype == right.dtype { left.dtype } else { DataType::UNDEFINED };
        let dims = self.dims().zip(other.dims()).filter(|(left, right)| left.len() == right.len());
        let dims: Option<Dims> =
            dims.map(|(left, right)| left.iter().zip(right).map(|(&a, b)| merge(a, b)).collect());
        let desc = if left == right || (dtype == left.dtype && dims == self.dims()) {
            left.clone()
        } else {
            Arc::new(TensorDesc::from_dims(dims.as_deref(), dtype, left.origin_format))
        };
        let same = matches!(self.content, Content::Resource(_)) && self.content == other.content;
        let content = if same { self.content.clone() } else { Content::Unknown };
        // An interval here is not made an unknown, or a loop would never settle.
        let symbolic_dims =
            dims.filter(|dims| dims.iter().any(|dim| dim.is_symbolic())).map(Arc::new);
        Self { desc, content, symbolic_dims, suspect: self.suspect || other.suspect }
    }
}

/// `dims`, if symbols give any of them an expression. Most results share those of an input.
#[inline]
fn with_expressions(dims: &[Dim], inputs: &[Fact]) -> Option<Arc<Dims>> {
    let mut shared = inputs.iter().take(2).filter_map(|input| input.symbolic_dims.as_ref());
    if let Some(same) = shared.find(|theirs| theirs[..] == *dims) {
        return Some(same.clone());
    }
    let dims: Dims = dims.iter().map(|dim| dim.identified()).collect();
    dims.iter().any(|dim| dim.is_symbolic()).then(|| Arc::new(dims))
}

/// The same logical tensor, with its dims read in another plain format.
pub(crate) fn relabelled(desc: &TensorDesc, format: Format) -> TensorDesc {
    if desc.format.is_plain() {
        TensorDesc { format, origin_format: format, ..desc.clone() }
    } else {
        TensorDesc::from_dims(desc.dims().as_deref(), desc.dtype, format)
    }
}

impl Graph {
    /// What a value's node says of it, as of the last inference.
    #[inline]
    pub fn fact(&self, value: ValueId) -> Fact {
        let (node, output) = (&self[value.node], &self[value]);
        let desc =
            if output.is_inferred() { output.desc.clone() } else { self.declaration(node, output) };
        if let Some(tensor) = node.constant().filter(|_| node.has_weights()) {
            return constant_as(tensor, desc);
        }
        let desc = desc.unwrap_or_else(|| UNKNOWN.clone());
        Fact { content: output.content.clone(), ..Fact::new(desc) }
    }

    /// What was declared of an output. GE's default desc is a float32 scalar, so one that differs
    /// from it only in its format declares nothing else. Files show it with an unknown rank.
    #[inline]
    pub(crate) fn declaration(&self, node: &Node, output: &Output) -> Option<Arc<TensorDesc>> {
        let desc = output.declared()?;
        let lacks_shape =
            || desc.shape.is_empty() || (self.model.is_some() && desc.has_unknown_rank());
        if desc.format != Format::ND
            && desc.dtype == DataType::FLOAT
            && lacks_shape()
            && !node.is_source()
        {
            return Some(unknown_in(desc.format));
        }
        Some(desc.clone())
    }
}

/// A constant, in the format of its node's output if that describes the same tensor.
pub(crate) fn constant_as(tensor: &Tensor, output: Option<Arc<TensorDesc>>) -> Fact {
    let held = &tensor.desc;
    let desc = output.filter(|desc| desc.dtype == held.dtype && desc.shape == held.shape);
    let desc = desc.unwrap_or_else(|| Arc::new(held.clone()));
    Fact { content: Content::Bytes(tensor.data.clone().into()), ..Fact::new(desc) }
}

impl Node {
    /// Whether this is a Const whose data was neither left out of a dump nor moved to a file.
    #[inline]
    pub(crate) fn has_weights(&self) -> bool {
        self.constant()
            .is_some_and(|tensor| !tensor.data.is_empty() || tensor.desc.shape.contains(&0))
    }
}
