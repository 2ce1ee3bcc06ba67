//! One op, borrowed from an op-list entry or a graph node. Every rule is written against this.

use half::{bf16, f16};

use crate::limits::MAX_KNOWN_ELEMENTS;
use crate::{Attr, AttrValue, DataType, Dim, Dims, Name, TensorDesc, same_name};

#[derive(Clone, Copy, Debug)]
pub struct OpView<'a> {
    pub op_type: &'a str,
    /// In slot order, with the members of dynamic ports inline and absent inputs in their places.
    pub inputs: &'a [Operand<'a>],
    /// As declared. Empty where the outputs are yet to be inferred.
    pub outputs: &'a [Operand<'a>],
    pub attrs: &'a [Attr],
}

impl<'a> OpView<'a> {
    #[inline(always)]
    pub fn attr(&self, name: &str) -> Option<&'a AttrValue> {
        for attr in self.attrs {
            if same_name(&attr.name, name) {
                return Some(&attr.value);
            }
        }
        None
    }
}

/// The tensor in one input or output slot.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// Empty if it has none. Member `n` of the dynamic port `x` is called `x{n}`.
    pub name: &'a str,
    pub desc: &'a TensorDesc,
    pub value: Known<'a>,
    /// The logical shape, where it has expressions, which a desc cannot hold.
    pub symbolic_dims: Option<&'a Dims>,
    /// Set by a source that knows the desc to be [plain](TensorDesc::is_plain), which spares each
    /// rule its own look at every dim.
    pub is_plain: bool,
}

/// How many units make 1 in [`Known::Reals`]: 2^12 * 3^2 * 5^2 * 7, which the usual divisors divide.
pub const REAL_UNITS: i64 = 6_451_200;

/// A float as a count of [`REAL_UNITS`], if it is a whole one.
pub fn in_real_units(value: f64) -> Option<Dim> {
    let shift = REAL_UNITS.trailing_zeros();
    let steps = value * f64::from(1 << shift);
    let is_whole = steps.fract() == 0.0 && value.abs() <= f64::from(u32::MAX);
    is_whole.then(|| Dim::fixed(steps as i64 * (REAL_UNITS >> shift)))
}

/// What is known of a tensor's elements before the op runs.
#[derive(Clone, Copy, Debug)]
pub enum Known<'a> {
    Nothing,
    /// A constant: row-major and little-endian, in the desc's dtype.
    Bytes(&'a [u8]),
    /// Integers computed from shapes, so that some may be known only within a range.
    Ints(&'a [Dim]),
    /// Floats computed from shapes, each as a count of [`REAL_UNITS`].
    Reals(&'a [Dim]),
    /// Only the least and the greatest of its integers, as for the positions in a sequence.
    Extremes(&'a [Dim; 2]),
}

impl Known<'_> {
    /// Whether the elements follow from constants and shapes, one by one.
    #[inline]
    pub fn has_elements(self) -> bool {
        !matches!(self, Self::Nothing | Self::Extremes(_))
    }
}

impl<'a> Operand<'a> {
    pub fn new(name: &'a str, desc: &'a TensorDesc) -> Self {
        Self { name, desc, value: Known::Nothing, symbolic_dims: None, is_plain: false }
    }

    #[inline]
    pub fn holding(self, value: Known<'a>) -> Self {
        Self { value, ..self }
    }

    /// The logical shape; `None` where [`TensorDesc::dims`] has none.
    #[inline(always)]
    pub fn dims(&self) -> Option<Dims> {
        #[cold]
        fn copied(dims: &Dims) -> Option<Dims> {
            Some(Dims::from_slice(dims))
        }
        match self.symbolic_dims {
            None if self.is_plain => Some(Dim::all_fixed(&self.desc.shape)),
            None => self.desc.dims(),
            Some(dims) => copied(dims),
        }
    }

    /// The logical shape, if it is known exactly.
    #[inline(always)]
    pub fn sizes(&self) -> Option<&'a [i64]> {
        if self.is_plain { Some(&self.desc.shape) } else { self.desc.sizes() }
    }

    /// The elements of a small integer or bool tensor.
    pub fn ints(&self) -> Option<Dims> {
        let bytes = match self.value {
            Known::Nothing | Known::Reals(_) | Known::Extremes(_) => return None,
            Known::Ints(values) => return Some(Dims::from_slice(values)),
            Known::Bytes(bytes) => bytes,
        };
        fn all<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> i64) -> Option<Dims> {
            elements(bytes, |element| Dim::fixed(read(element)))
        }
        match self.desc.dtype {
            DataType::INT8 => all(bytes, |element| i8::from_le_bytes(element).into()),
            DataType::INT16 => all(bytes, |element| i16::from_le_bytes(element).into()),
            DataType::INT32 => all(bytes, |element| i32::from_le_bytes(element).into()),
            DataType::INT64 => all(bytes, i64::from_le_bytes),
            DataType::UINT8 | DataType::BOOL => all(bytes, |[element]| element.into()),
            DataType::UINT16 => all(bytes, |element| u16::from_le_bytes(element).into()),
            DataType::UINT32 => all(bytes, |element| u32::from_le_bytes(element).into()),
            DataType::UINT64 => {
                all(bytes, |element| u64::from_le_bytes(element).try_into().unwrap_or(i64::MAX))
            }
            _ => None,
        }
    }

    /// The elements of a small tensor of any real dtype, if all are known exactly.
    pub fn floats(&self) -> Option<Vec<f64>> {
        match (self.value, self.desc.dtype) {
            (Known::Bytes(bytes), DataType::FLOAT16) => {
                elements(bytes, |element| f16::from_le_bytes(element).to_f64())
            }
            (Known::Bytes(bytes), DataType::BF16) => {
                elements(bytes, |element| bf16::from_le_bytes(element).to_f64())
            }
            (Known::Bytes(bytes), DataType::FLOAT) => {
                elements(bytes, |element| f64::from(f32::from_le_bytes(element)))
            }
            (Known::Bytes(bytes), DataType::DOUBLE) => elements(bytes, f64::from_le_bytes),
            (Known::Reals(values), _) => {
                values.iter().map(|value| Some(value.size()? as f64 / REAL_UNITS as f64)).collect()
            }
            _ => self.ints()?.iter().map(|value| Some(value.size()? as f64)).collect(),
        }
    }

    /// The elements of a small float tensor, as counts of [`REAL_UNITS`].
    pub fn reals(&self) -> Option<Dims> {
        match self.value {
            Known::Reals(values) => Some(Dims::from_slice(values)),
            _ => self.floats()?.into_iter().map(in_real_units).collect(),
        }
    }

    /// The least and the greatest element of an integer tensor, if both are known exactly.
    pub fn extremes(&self) -> Option<[Dim; 2]> {
        if let Known::Extremes(&extremes) = self.value {
            return Some(extremes);
        }
        let values = self.ints().filter(|values| values.iter().all(|value| value.is_exact()))?;
        Some([values.iter().copied().reduce(Dim::min)?, values.into_iter().reduce(Dim::max)?])
    }
}

fn elements<const N: usize, T, C: FromIterator<T>>(
    bytes: &[u8],
    read: impl Fn([u8; N]) -> T,
) -> Option<C> {
    let (elements, _) = bytes.as_chunks::<N>();
    (elements.len() <= MAX_KNOWN_ELEMENTS).then(|| elements.iter().copied().map(read).collect())
}

/// The piece of an op that a rule points at. Each source turns it into a place of its own kind.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Site {
    /// The op as a whole, or its type.
    Op,
    Inputs,
    Outputs,
    Attrs,
    Input(usize, Part),
    Output(usize, Part),
    Attr(Name, Part),
}

/// A piece of a tensor or an attr.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Part {
    Whole,
    Name,
    /// A tensor's dtype, or an attr's type.
    Type,
    Format,
    /// The shape in memory.
    Shape,
    /// The logical shape.
    OriginShape,
    /// The range of this dim of the shape in memory.
    Range(usize),
    /// A constant's data, or an attr's value.
    Value,
}
