//! The interval arithmetic that shape rules compute in.

use std::{fmt, iter, ops};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// What is known of one size: it lies in a closed interval, which may be a single point and may
/// have no upper end. Static and dynamic dims go through the same code, and ranges come for free.
///
/// An element of a small integer constant is a `Dim` too, and may then be negative.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dim {
    low: i64,
    high: i64,
}

/// A shape of known rank, or the elements of a small integer constant.
pub type Dims = SmallVec<[Dim; 6]>;

/// Arithmetic saturates here, so a size that overflows becomes unknown instead of wrong.
const UNBOUNDED: i64 = i64::MAX;

impl Dim {
    /// Any size at all.
    pub const ANY: Self = Self { low: 0, high: UNBOUNDED };
    pub const ONE: Self = Self::fixed(1);

    #[inline]
    pub const fn fixed(size: i64) -> Self {
        Self { low: size, high: size }
    }

    /// The sizes from `low` to `high`, both included.
    #[inline]
    pub fn between(low: i64, high: i64) -> Self {
        Self { low, high: high.max(low) }
    }

    #[inline]
    pub const fn at_least(low: i64) -> Self {
        Self { low, high: UNBOUNDED }
    }

    /// Reads one of GE's ranges, in which a negative upper end means that there is none.
    #[inline]
    pub fn from_range((low, high): (i64, i64)) -> Self {
        Self::between(low.max(0), if high < 0 { UNBOUNDED } else { high })
    }

    pub fn to_range(self) -> (i64, i64) {
        (self.low, self.high().unwrap_or(-1))
    }

    /// The size, if only one is possible.
    #[inline]
    pub fn size(self) -> Option<i64> {
        self.high().filter(|&high| high == self.low)
    }

    #[inline]
    pub fn low(self) -> i64 {
        self.low
    }

    #[inline]
    pub fn high(self) -> Option<i64> {
        (self.high != UNBOUNDED).then_some(self.high)
    }

    #[inline]
    pub fn admits(self, size: i64) -> bool {
        self.low <= size && size <= self.high
    }

    /// Whether each of `dims` is the static size at its place in `sizes`.
    #[inline]
    pub fn are_fixed_at(dims: &[Self], sizes: &[i64]) -> bool {
        let is_fixed = |(dim, &size): (&Self, &i64)| size >= 0 && dim.size() == Some(size);
        dims.len() == sizes.len() && dims.iter().zip(sizes).all(is_fixed)
    }

    /// What is known of two dims that must be equal; `None` if they cannot be.
    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Self { low, high })
    }

    /// What is known of a dim that is one of these two.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// NumPy's broadcast: the two are equal, or one of them is 1. `None` if neither can hold.
    #[inline]
    pub fn broadcast(self, other: Self) -> Option<Self> {
        match (self.admits(1), other.admits(1)) {
            (true, true) => Some(self.join(other)),
            (true, false) => Some(other),
            (false, true) => Some(self),
            (false, false) => self.meet(other),
        }
    }

    /// Applies a function that never decreases. It computes in 128 bits, where a sum or product of
    /// two hostile 64-bit numbers cannot overflow. An open upper end stays open.
    #[inline]
    pub fn map(self, f: impl Fn(i128) -> i128) -> Self {
        let apply = |size: i64| f(size.into()).clamp(i64::MIN.into(), UNBOUNDED.into()) as i64;
        let low = apply(self.low);
        match self.high() {
            Some(high) if high == self.low => Self::fixed(low),
            Some(high) => Self::between(low, apply(high)),
            None => Self::at_least(low),
        }
    }

    /// The smaller of two dims.
    pub fn min(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.min(other.high) }
    }

    /// The larger of two dims.
    pub fn max(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.max(other.high) }
    }
}

impl From<i64> for Dim {
    #[inline]
    fn from(size: i64) -> Self {
        Self::fixed(size)
    }
}

impl ops::Add for Dim {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let low = self.low.saturating_add(other.low);
        match (self.high(), other.high()) {
            (Some(left), Some(right)) => Self { low, high: left.saturating_add(right) },
            _ => Self::at_least(low),
        }
    }
}

impl ops::Mul for Dim {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let corner = |left: i64, right: i64| Self::fixed(left.saturating_mul(right));
        if self.low >= 0 && other.low >= 0 {
            return corner(self.low, other.low).join(corner(self.high, other.high));
        }
        let with = |end| corner(end, other.low).join(corner(end, other.high));
        with(self.low).join(with(self.high))
    }
}

impl iter::Sum for Dim {
    fn sum<I: Iterator<Item = Self>>(dims: I) -> Self {
        dims.fold(Self::fixed(0), ops::Add::add)
    }
}

impl iter::Product for Dim {
    fn product<I: Iterator<Item = Self>>(dims: I) -> Self {
        dims.fold(Self::ONE, ops::Mul::mul)
    }
}

/// Prints `16`, `1..32`, `1..` or `?`.
impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.high() {
            Some(high) if high == self.low => write!(f, "{high}"),
            Some(high) => write!(f, "{}..{high}", self.low),
            None if self.low == 0 => f.write_str("?"),
            None => write!(f, "{}..", self.low),
        }
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Prints a slice as `[2, 3]`, cut short where it would drown a message.
pub struct List<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        f.write_str("[")?;
        for (position, item) in self.0.iter().take(SHOWN).enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
        }
        if self.0.len() > SHOWN {
            write!(f, ", and {} more", self.0.len() - SHOWN)?;
        }
        f.write_str("]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small_dims() -> impl Iterator<Item = Dim> {
        (0..5).flat_map(|low| (low..5).map(move |high| Dim::between(low, high)))
    }

    fn sizes(dim: Dim) -> ops::RangeInclusive<i64> {
        dim.low..=dim.high
    }

    #[test]
    fn broadcast_is_the_tightest_interval_around_every_concrete_result() {
        for (left, right) in small_dims().flat_map(|a| small_dims().map(move |b| (a, b))) {
            let results = sizes(left)
                .flat_map(|a| sizes(right).map(move |b| (a, b)))
                .filter(|&(a, b)| a == b || a == 1 || b == 1)
                .map(|(a, b)| Dim::fixed(if a == 1 { b } else { a }));
            assert_eq!(left.broadcast(right), results.reduce(Dim::join), "{left} with {right}");
        }
    }

    #[test]
    fn overflow_becomes_unknown() {
        let huge = Dim::fixed(1 << 40);
        assert_eq!((huge * huge).size(), None);
        assert_eq!(huge.map(|size| size << 40).size(), None);
        assert_eq!(Dim::ANY * Dim::fixed(0), Dim::fixed(0));
        assert_eq!(Dim::at_least(4) + Dim::fixed(-1), Dim::at_least(3));
    }
}
