//! Tensor descs, as GE stores them.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::limits::MAX_RANK;
use crate::{DataType, Dim, Dims, Format, List};

/// A dim whose size is not known before the op runs.
pub const UNKNOWN_DIM: i64 = -1;
/// The only dim of a shape whose rank is not known.
pub const UNKNOWN_RANK: i64 = -2;

/// The dims that a [`Shape`] holds without allocating.
const INLINE_RANK: usize = 5;

/// A shape in GE's notation, with [`UNKNOWN_DIM`] and [`UNKNOWN_RANK`].
pub type Shape = SmallVec<[i64; INLINE_RANK]>;

/// The type of a tensor. It holds whatever GE would hold, nonsense included: judging is the
/// checker's job. The default is GE's too: a float32 scalar in ND.
#[derive(Clone, Eq, Hash, Debug, Default, Serialize, Deserialize)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "`eq` compares every field")]
pub struct TensorDesc {
    pub dtype: DataType,
    /// The layout in memory.
    pub format: Format,
    /// The group count of the FRACTAL_Z family; 0 for none.
    pub sub_format: u16,
    /// 0 where the block size follows from the dtype; otherwise C0 is 2 to the power of one less.
    pub c0_code: u8,
    /// The shape in memory.
    pub shape: Shape,
    /// Empty, or one `(low, high)` per dim of `shape`. A `high` of -1 means unbounded.
    pub ranges: Vec<(i64, i64)>,
    /// The layout before it was cut into blocks.
    pub origin_format: Format,
    pub origin_shape: Shape,
}

impl TensorDesc {
    /// A desc that is its own origin.
    pub fn new(shape: &[i64], dtype: DataType, format: Format) -> Self {
        let shape = Shape::from_slice(shape);
        let origin_shape = shape.clone();
        Self { dtype, format, shape, origin_format: format, origin_shape, ..Self::default() }
    }

    /// What stands in for an optional input that is left out.
    pub fn absent() -> Self {
        Self::new(&[], DataType::UNDEFINED, Format::RESERVED)
    }

    /// A desc for computed dims, or for an unknown rank. Ranges that say nothing are left out.
    pub fn from_dims(dims: Option<&[Dim]>, dtype: DataType, format: Format) -> Self {
        let Some(dims) = dims else { return Self::new(&[UNKNOWN_RANK], dtype, format) };
        let shape: Shape = dims.iter().map(|dim| dim.size().unwrap_or(UNKNOWN_DIM)).collect();
        let mut desc = Self::new(&shape, dtype, format);
        if dims.iter().any(|&dim| dim.size().is_none() && dim.to_range() != Dim::ANY.to_range()) {
            desc.ranges = dims.iter().map(|dim| dim.to_range()).collect();
        }
        desc
    }

    /// Takes one range per unknown dim, or one per dim, and refuses ranges that no size fits.
    pub fn with_ranges(mut self, ranges: &[(i64, i64)]) -> Result<Self, ShapeError> {
        let inverted = |&&(low, high): &&(i64, i64)| high != -1 && low > high;
        if let Some(&(low, high)) = ranges.iter().find(inverted) {
            return Err(ShapeError::InvertedRange { low, high });
        }
        if ranges.len() != self.shape.len() || self.has_unknown_rank() {
            return self.spread_ranges(ranges).map(|()| self);
        }
        let pairs = || self.shape.iter().copied().zip(ranges.iter().copied());
        let excluded =
            |&(size, range): &(i64, _)| size >= 0 && !Dim::from_range(range).admits(size);
        if let Some((size, (low, high))) = pairs().find(excluded) {
            return Err(ShapeError::SizeOutsideRange { size, low, high });
        }
        let unknown: Vec<_> = pairs().filter(|&(size, _)| size < 0).map(|pair| pair.1).collect();
        self.spread_ranges(&unknown).map(|()| self)
    }

    /// Stores ranges as GE's op-list parser does: each negative dim takes the next one, and a
    /// fixed dim `d` gets `(d, d)`.
    #[inline]
    pub fn spread_ranges(&mut self, ranges: &[(i64, i64)]) -> Result<(), ShapeError> {
        self.ranges.clear();
        let unknown = self.shape.iter().filter(|&&size| size < 0).count();
        if unknown == 0 && ranges.is_empty() {
            return Ok(());
        }
        if self.shape.contains(&UNKNOWN_RANK) {
            return match (self.shape.len(), ranges) {
                (1, []) => Ok(()),
                (1, _) => Err(ShapeError::RangesOnUnknownRank),
                _ => Err(ShapeError::DimsBesideUnknownRank),
            };
        }
        if unknown != ranges.len() {
            return Err(ShapeError::RangeCount { expected: unknown, found: ranges.len() });
        }
        let mut ranges = ranges.iter().copied();
        // Unlike a filter, a map knows its length, and so writes with no checks.
        let range_of = |&size: &i64| match size {
            0.. => (size, size),
            _ => ranges.next().unwrap_or_default(),
        };
        self.ranges.extend(self.shape.iter().map(range_of));
        Ok(())
    }

    /// Refuses a shape that means nothing.
    pub fn validate_shape(shape: &[i64]) -> Result<(), ShapeError> {
        if shape.len() > MAX_RANK {
            Err(ShapeError::RankTooHigh(shape.len()))
        } else if let Some(&size) = shape.iter().find(|&&size| size < UNKNOWN_RANK) {
            Err(ShapeError::NegativeDim(size))
        } else if shape.len() > 1 && shape.contains(&UNKNOWN_RANK) {
            Err(ShapeError::DimsBesideUnknownRank)
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn is_absent(&self) -> bool {
        self.dtype == DataType::UNDEFINED && self.format == Format::RESERVED
    }

    pub fn has_unknown_rank(&self) -> bool {
        self.shape.contains(&UNKNOWN_RANK)
    }

    /// Whether the shape in memory has an unknown dim or an unknown rank.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.shape.iter().any(|&size| size < 0)
    }

    /// The number of elements in memory, if the shape is static and the product fits.
    pub fn element_count(&self) -> Option<u64> {
        self.shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size.try_into().ok()?))
    }

    /// Whether the tensor lies in memory as it did before any layout was chosen.
    #[inline]
    pub fn is_own_origin(&self) -> bool {
        self.format == self.origin_format && same(&self.shape, &self.origin_shape)
    }

    /// Whether it is like most tensors: present, static, in a plain format, and its own origin.
    pub fn is_plain(&self) -> bool {
        self.dtype != DataType::UNDEFINED
            && self.format.is_plain()
            && self.ranges.is_empty()
            && !self.is_dynamic()
            && self.is_own_origin()
    }

    /// Whether the origin shape is the logical one. A blocked tensor that was given no origin
    /// repeats its blocked shape there.
    #[inline]
    pub fn has_logical_shape(&self) -> bool {
        self.origin_format.is_plain()
            && (self.format.is_plain() || !same(&self.origin_shape, &self.shape))
    }

    /// The logical shape, if it is known exactly.
    #[inline]
    pub fn sizes(&self) -> Option<&[i64]> {
        let sizes = &self.origin_shape[..];
        (self.has_logical_shape() && sizes.iter().all(|&size| size >= 0)).then_some(sizes)
    }

    /// The logical shape with its ranges, which is what shape rules work on. `None` for an unknown
    /// rank, and for a blocked shape with no origin.
    #[inline]
    pub fn dims(&self) -> Option<Dims> {
        if !self.has_logical_shape() {
            return None;
        }
        let sizes = &self.origin_shape[..];
        let mut dims = Dim::all_fixed(sizes);
        if sizes.iter().any(|&size| size < 0) {
            self.open_dims(&mut dims)?;
        }
        Some(dims)
    }

    /// Gives each unknown dim its range.
    fn open_dims(&self, dims: &mut [Dim]) -> Option<()> {
        // Ranges describe the shape in memory.
        let ranged = self.ranges.len() == self.shape.len() && same(&self.origin_shape, &self.shape);
        for (axis, (dim, &size)) in dims.iter_mut().zip(&self.origin_shape).enumerate() {
            match size {
                0.. => {}
                UNKNOWN_DIM if ranged => *dim = Dim::from_range(self.ranges[axis]),
                UNKNOWN_DIM => *dim = Dim::ANY,
                _ => return None,
            }
        }
        Some(())
    }

    /// The format as one integer, the way GE packs it.
    pub fn packed_format(&self) -> u32 {
        u32::from(self.format.0) | u32::from(self.sub_format) << 8 | u32::from(self.c0_code) << 24
    }

    pub fn set_packed_format(&mut self, packed: u32) {
        self.format = Format(packed as u8);
        self.sub_format = (packed >> 8) as u16;
        self.c0_code = (packed >> 24) as u8;
    }
}

/// `left == right`, without a call to `memcmp` for so few items.
#[inline(always)]
fn same<T: PartialEq>(left: &[T], right: &[T]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

impl PartialEq for TensorDesc {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let Self { dtype, format, sub_format, c0_code, shape, ranges, origin_format, origin_shape } =
            self;
        same(shape, &other.shape)
            && (*dtype, *format, *origin_format) == (other.dtype, other.format, other.origin_format)
            && (*sub_format, *c0_code) == (other.sub_format, other.c0_code)
            && same(origin_shape, &other.origin_shape)
            && same(ranges, &other.ranges)
    }
}

/// Prints the dtype and the logical shape, as in `float16[1..32, 16]`.
impl fmt::Display for TensorDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dims() {
            _ if self.is_absent() => f.write_str("absent"),
            Some(dims) => write!(f, "{}{}", self.dtype, List(&dims)),
            None if self.has_unknown_rank() => write!(f, "{}[*]", self.dtype),
            None => write!(f, "{}{} in {}", self.dtype, List(&self.shape), self.format),
        }
    }
}

/// Why a shape and its ranges make no sense.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ShapeError {
    RankTooHigh(usize),
    NegativeDim(i64),
    DimsBesideUnknownRank,
    RangesOnUnknownRank,
    RangeCount { expected: usize, found: usize },
    InvertedRange { low: i64, high: i64 },
    SizeOutsideRange { size: i64, low: i64, high: i64 },
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::RankTooHigh(rank) => write!(f, "rank {rank} is above the limit of {MAX_RANK}"),
            Self::NegativeDim(size) => write!(f, "expected a size or -1 as a dim, found {size}"),
            Self::DimsBesideUnknownRank => {
                f.write_str("-2 means unknown rank, so it must be the whole shape")
            }
            Self::RangesOnUnknownRank => f.write_str("a shape of unknown rank takes no ranges"),
            Self::RangeCount { expected, found } => {
                let plural = if expected == 1 { "" } else { "s" };
                write!(
                    f,
                    "expected {expected} shape range{plural}, one per unknown dim, found {found}"
                )
            }
            Self::InvertedRange { low, high } => {
                write!(f, "the range [{low}, {high}] is inverted, so no size fits it")
            }
            Self::SizeOutsideRange { size, low, high } => {
                write!(f, "the dim {size} lies outside its range [{low}, {high}]")
            }
        }
    }
}

impl std::error::Error for ShapeError {}
