//! The arithmetic that shape rules compute in.

use std::{fmt, iter, ops};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::symbolic::{self, Extreme, Formula, Interval, Operator, with_table};

/// What is known of one size: it lies in a closed interval, which may be a single point and may
/// have no upper end. Static and dynamic dims go through the same code, and ranges come for free.
///
/// Within [`Symbols`](crate::Symbols), it may also be an expression in the dims of the inputs. It
/// is then an inverted pair that holds the expression's key, so that a dim stays two words long,
/// and one comparison tells plain dims from the others.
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
    pub const ZERO: Self = Self::fixed(0);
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
        let plain = self.without_expression();
        (plain.low.max(0), plain.high().unwrap_or(-1))
    }

    /// The size, if only one is possible.
    #[inline]
    pub fn size(self) -> Option<i64> {
        (self.low == self.high && self.high != UNBOUNDED).then_some(self.low)
    }

    #[inline]
    pub fn low(self) -> i64 {
        self.bounds().low
    }

    #[inline]
    pub fn high(self) -> Option<i64> {
        Some(self.bounds().high).filter(|&high| high != UNBOUNDED)
    }

    #[inline]
    pub fn admits(self, size: i64) -> bool {
        self.low <= size && size <= self.high || self.is_symbolic() && self.expression_admits(size)
    }

    /// A static shape.
    #[inline(always)]
    pub fn all_fixed(sizes: &[i64]) -> Dims {
        #[cold]
        fn spilled(sizes: &[i64]) -> Dims {
            sizes.iter().copied().map(Dim::fixed).collect()
        }
        let mut dims = [Self::ZERO; 6];
        if sizes.len() > dims.len() {
            return spilled(sizes);
        }
        for (dim, &size) in dims.iter_mut().zip(sizes) {
            *dim = Self::fixed(size);
        }
        Dims::from_buf_and_len(dims, sizes.len())
    }

    /// Whether each of `dims` is the static size at its place in `sizes`.
    #[inline]
    pub fn are_fixed_at(dims: &[Self], sizes: &[i64]) -> bool {
        let is_fixed = |(dim, &size): (&Self, &i64)| {
            (0..UNBOUNDED).contains(&size) && *dim == Self::fixed(size)
        };
        dims.len() == sizes.len() && dims.iter().zip(sizes).all(is_fixed)
    }

    /// What would be known of two dims if they were equal; `None` if they cannot be.
    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        self.intersect(other, symbolic::Table::meet)
    }

    /// What is known of a dim that is one of these two.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let (left, right) = (self.without_expression(), other.without_expression());
        Self { low: left.low.min(right.low), high: left.high.max(right.high) }
    }

    /// The smaller of two dims.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        self.apply(Operator::Extreme(Extreme::Min), other, || Self {
            low: self.low.min(other.low),
            high: self.high.min(other.high),
        })
    }

    /// The larger of two dims.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.apply(Operator::Extreme(Extreme::Max), other, || Self {
            low: self.low.max(other.low),
            high: self.high.max(other.high),
        })
    }

    /// Rounds down. Nothing is known of the result if the divisor may be negative.
    #[inline]
    pub fn floor_div(self, divisor: Self) -> Self {
        match (self.size(), divisor.size()) {
            (Some(size), Some(divisor @ 1..)) => Self::fixed(size.div_euclid(divisor)),
            _ => self.apply_in_general(Operator::FloorDivide, divisor),
        }
    }

    /// Rounds up, like [`floor_div`](Self::floor_div) otherwise.
    #[inline]
    pub fn ceil_div(self, divisor: Self) -> Self {
        (self - Self::ONE).floor_div(divisor) + Self::ONE
    }

    /// Applies a function that never decreases to both ends. An expression is lost on the way, so
    /// this is for what the operators cannot say.
    pub fn map_ends(self, f: impl Fn(i64) -> i64) -> Self {
        let low = f(self.low());
        self.high().map_or(Self::at_least(low), |high| Self::between(low, f(high)))
    }
}

/// What an op requires of its dims. Each answers `None` or `false` if that cannot hold. If it holds
/// only for some sizes of the inputs, it is kept as a [`Condition`](crate::Condition).
impl Dim {
    /// The two are equal.
    #[inline]
    pub fn unify(self, other: Self) -> Option<Self> {
        self.intersect(other, symbolic::Table::unify)
    }

    /// NumPy's broadcast: the two are equal, or one of them is 1.
    #[inline]
    pub fn broadcast(self, other: Self) -> Option<Self> {
        if self == other || other == Self::ONE {
            return Some(self);
        }
        if self == Self::ONE {
            return Some(other);
        }
        if let Some(result) = self.with_expressions(other, symbolic::Table::broadcast) {
            return result;
        }
        match (self.admits(1), other.admits(1)) {
            (true, true) => Some(self.join(other)),
            (true, false) => Some(other),
            (false, true) => Some(self),
            (false, false) => self.meet(other),
        }
    }

    #[inline]
    #[must_use]
    pub fn require_at_most(self, limit: Self) -> bool {
        let symbolic = self.with_expressions(limit, symbolic::Table::require_at_most);
        symbolic.unwrap_or_else(|| self.low() <= limit.bounds().high)
    }

    /// This dim, now known to be `least` or more.
    #[inline]
    pub fn require_at_least(self, least: i64) -> Option<Self> {
        if self.is_symbolic() {
            return Self::fixed(least).require_at_most(self).then_some(self);
        }
        (self.high >= least).then(|| Self { low: self.low.max(least), ..self })
    }

    /// The size that gives this one when multiplied by `factor`.
    #[inline]
    pub fn divide_exactly(self, factor: Self) -> Option<Self> {
        if let Some(result) = self.with_expressions(factor, symbolic::Table::divide_exactly) {
            return result;
        }
        let (whole, factor) = (self.bounds(), factor.bounds());
        if whole.admits(0) && factor.admits(0) {
            return Some(Self::ANY);
        }
        let factor = factor.meet(Self::at_least(1))?;
        let low = (whole.low.max(0) as u64).div_ceil(factor.high as u64) as i64;
        let high = whole.high().map_or(UNBOUNDED, |high| high / factor.low);
        (low <= high).then_some(Self { low, high })
    }

    /// Says that an op puts the number `size` where this dim was. See [`Literal`](crate::Literal).
    #[inline]
    pub fn note_literal(self, size: i64) {
        if self.is_symbolic() {
            with_table(|table| table.note_literal(self, size));
        }
    }
}

/// Expressions.
impl Dim {
    #[inline]
    pub fn is_symbolic(self) -> bool {
        self.low > self.high
    }

    /// Whether it is a number or an expression, and so equals itself wherever it turns up.
    #[inline]
    pub fn is_exact(self) -> bool {
        self.is_symbolic() || self.size().is_some()
    }

    /// The expression in Python, if the dims of the inputs settle it.
    pub fn formula(self) -> Option<String> {
        with_table(|table| {
            let expression = table.expression(self).filter(|it| !it.traits.has_unknown)?;
            Some(Formula(table, &expression.polynomial).to_string())
        })?
    }

    /// Within symbols, makes an interval an unknown of its own, so that it can cancel out later.
    pub fn identified(self) -> Self {
        if self.is_exact() { self } else { symbolic::unknown(self).unwrap_or(self) }
    }

    /// The interval that is left of a size once its symbols are gone. A dim with no range may then
    /// be 0 again.
    #[inline]
    pub fn without_expression(self) -> Self {
        if self.is_symbolic() { self.interval_of_expression() } else { self }
    }

    #[cold]
    fn interval_of_expression(self) -> Self {
        let bounds = self.bounds();
        match with_table(|table| table.traits(self).has_assumption) {
            Some(true) if bounds.size().is_none() => Self { low: bounds.low.min(0), ..bounds },
            _ => bounds,
        }
    }

    pub(crate) fn with_key(table: u32, position: u32) -> Self {
        Self { low: position.into(), high: -1 - i64::from(table) }
    }

    pub(crate) fn key(self) -> Option<(u32, u32)> {
        self.is_symbolic().then_some(((-1 - self.high) as u32, self.low as u32))
    }

    #[inline]
    fn bounds(self) -> Self {
        if self.is_symbolic() { self.bounds_of_expression() } else { self }
    }

    #[cold]
    fn bounds_of_expression(self) -> Self {
        with_table(|table| table.bounds(self)).unwrap_or(Interval::ALL).into()
    }

    #[cold]
    fn expression_admits(self, size: i64) -> bool {
        with_table(|table| table.admits(self, size)).unwrap_or(true)
    }

    /// Leaves an operation to the table, if both dims are exact and one is an expression.
    #[inline]
    fn with_expressions<T>(self, other: Self, operation: Operation<T>) -> Option<T> {
        let applies =
            (self.is_symbolic() || other.is_symbolic()) && self.is_exact() && other.is_exact();
        if applies { self.in_table(other, operation) } else { None }
    }

    #[cold]
    fn in_table<T>(self, other: Self, operation: Operation<T>) -> Option<T> {
        with_table(|table| operation(table, self, other))
    }

    #[inline]
    fn intersect(self, other: Self, in_table: Operation<Option<Self>>) -> Option<Self> {
        // An expression is inverted, so it never gets past this test.
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low <= high {
            Some(Self { low, high })
        } else if self == other {
            Some(self)
        } else if self.is_symbolic() || other.is_symbolic() {
            self.in_table(other, in_table).unwrap_or(Some(self))
        } else {
            None
        }
    }

    #[inline]
    fn apply(self, operator: Operator, other: Self, plainly: impl FnOnce() -> Self) -> Self {
        if self.is_symbolic() || other.is_symbolic() {
            self.apply_in_general(operator, other)
        } else {
            plainly()
        }
    }

    #[cold]
    fn apply_in_general(self, operator: Operator, other: Self) -> Self {
        let in_table = (self.is_symbolic() || other.is_symbolic())
            .then(|| with_table(|table| table.apply(operator, self, other)));
        in_table
            .flatten()
            .unwrap_or_else(|| operator.on_intervals(self.into(), other.into()).into())
    }
}

type Operation<T> = fn(&mut symbolic::Table, Dim, Dim) -> T;

impl From<i64> for Dim {
    #[inline]
    fn from(size: i64) -> Self {
        Self::fixed(size)
    }
}

impl From<Interval> for Dim {
    fn from(Interval { low, high }: Interval) -> Self {
        let narrow = |end: i128| end.clamp(i64::MIN.into(), UNBOUNDED.into()) as i64;
        Self { low: narrow(low), high: narrow(high) }
    }
}

/// Only a table knows the bounds of an expression.
impl From<Dim> for Interval {
    fn from(dim: Dim) -> Self {
        if dim.is_symbolic() { Self::ALL } else { Self::new(dim.low.into(), dim.high.into()) }
    }
}

impl ops::Add for Dim {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.apply(Operator::Add, other, || {
            let low = self.low.saturating_add(other.low);
            match (self.high, other.high) {
                (UNBOUNDED, _) | (_, UNBOUNDED) => Self::at_least(low),
                (left, right) => Self { low, high: left.saturating_add(right) },
            }
        })
    }
}

impl ops::Sub for Dim {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        let exact = self.size().zip(other.size()).and_then(|(left, right)| left.checked_sub(right));
        exact.map_or_else(|| self.apply_in_general(Operator::Subtract, other), Self::fixed)
    }
}

impl ops::Mul for Dim {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        self.apply(Operator::Multiply, other, || {
            if self.low < 0 || other.low < 0 {
                return self.apply_in_general(Operator::Multiply, other);
            }
            let (low, high) =
                (self.low.saturating_mul(other.low), self.high.saturating_mul(other.high));
            Self { low, high }
        })
    }
}

impl iter::Sum for Dim {
    fn sum<I: Iterator<Item = Self>>(dims: I) -> Self {
        dims.fold(Self::ZERO, ops::Add::add)
    }
}

impl iter::Product for Dim {
    fn product<I: Iterator<Item = Self>>(dims: I) -> Self {
        dims.fold(Self::ONE, ops::Mul::mul)
    }
}

/// Prints `16`, `1..32`, `1..`, `?` or a formula.
impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(formula) = self.is_symbolic().then(|| self.formula()).flatten() {
            return f.write_str(&formula);
        }
        let plain = self.without_expression();
        match plain.high() {
            Some(high) if high == plain.low => write!(f, "{high}"),
            Some(high) => write!(f, "{}..{high}", plain.low),
            None if plain.low == 0 => f.write_str("?"),
            None => write!(f, "{}..", plain.low),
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
    fn an_exact_quotient_holds_every_concrete_one() {
        for (whole, factor) in small_dims().flat_map(|a| small_dims().map(move |b| (a, b))) {
            let fits = |&size: &i64| sizes(factor).any(|factor| whole.admits(size * factor));
            let quotient = whole.divide_exactly(factor);
            assert!((0..6).filter(fits).all(|size| quotient.is_some_and(|it| it.admits(size))));
        }
        assert_eq!(Dim::fixed(7).divide_exactly(Dim::fixed(2)), None);
    }

    #[test]
    fn overflow_becomes_unknown() {
        let huge = Dim::fixed(1 << 40);
        assert_eq!((huge * huge).size(), None);
        assert_eq!((Dim::fixed(i64::MIN) - huge).size(), None);
        assert_eq!(Dim::ANY * Dim::fixed(0), Dim::fixed(0));
        assert_eq!(Dim::at_least(4) + Dim::fixed(-1), Dim::at_least(3));
    }
}
