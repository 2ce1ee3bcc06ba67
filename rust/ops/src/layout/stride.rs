//! Python's `begin:end:step` on one dim, where any of them may be known only within a range.

use opwright_ir::Dim;

use crate::sizes::up_to;

/// In a dim with no upper end, a slice this long runs to a stand-in for "the end", like `INT_MAX`.
const ENDLESS: i128 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Stride {
    /// `None` is the edge that the step leads away from.
    pub begin: Option<Dim>,
    /// `None` is the edge that the step leads to.
    pub end: Option<Dim>,
    pub step: Dim,
    /// ONNX's reading: a backward slice that begins before the dim still takes its first element.
    pub begins_inside: bool,
}

impl Stride {
    pub const WHOLE: Self = Self { begin: None, end: None, step: Dim::ONE, begins_inside: false };

    pub fn new(begin: Dim, end: Dim, step: Dim) -> Self {
        Self { begin: Some(begin), end: Some(end), step, ..Self::WHOLE }
    }

    /// The number of elements that it takes from `dim`.
    pub fn length(self, dim: Dim) -> Dim {
        let Some(step) = self.step.size().filter(|&step| step != 0) else { return up_to(dim) };
        let parts = || [self.begin, self.end].into_iter().flatten().chain([dim]);
        if parts().any(Dim::is_symbolic) && parts().all(|part| part.is_exact() || is_far(part)) {
            return self.length_as_expression(dim, step);
        }
        let steps = |span: i128| (span.max(0) as u128).div_ceil(step.unsigned_abs().into()) as i128;
        if let (Some(size), [(begin, end), .., last]) = (dim.size(), self.corners(step))
            && (begin, end) == last
        {
            let span = stop(end, size.into(), step) - self.start(begin, size.into(), step);
            return Dim::fixed(steps(span * i128::from(step.signum())) as i64);
        }
        let may_wrap = |bound: Dim| bound.low() < 0 && bound.size().is_none();
        if [self.begin, self.end].into_iter().flatten().any(may_wrap) {
            return up_to(dim).map_ends(|size| steps(size.into()) as i64);
        }
        // The span is monotonic in each bound, and linear in the size between the sizes at which a
        // bound meets an edge. So its extremes lie at these few points.
        let (mut shortest, mut longest) = (i128::MAX, 0);
        let [least, most] = ends(dim);
        for (begin, end) in self.corners(step) {
            let bends = [begin, end].map(i128::abs).into_iter().flat_map(|at| at - 1..=at + 1);
            for size in bends.chain([least, most, 1]).map(|size| size.clamp(least, most)) {
                let span = (stop(end, size, step) - self.start(begin, size, step))
                    * i128::from(step.signum());
                (shortest, longest) = (shortest.min(span), longest.max(span));
            }
        }
        if dim.high().is_none() && longest >= ENDLESS {
            return Dim::at_least(steps(shortest) as i64);
        }
        Dim::between(steps(shortest) as i64, steps(longest) as i64)
    }

    fn length_as_expression(self, size: Dim, step: i64) -> Dim {
        // A backward slice is shifted by one, so that both kinds stop at 0 and at `size`.
        let shift = Dim::fixed((step < 0).into());
        let land = |bound: Dim| match bound.low() {
            1.. if is_far(bound) => size,
            _ if is_far(bound) => Dim::ZERO,
            _ => {
                let is_from_end = (Dim::ZERO - bound).max(Dim::ZERO).min(Dim::ONE);
                (bound + is_from_end * size + shift).max(Dim::ZERO).min(size)
            }
        };
        let span = if step > 0 {
            self.end.map_or(size, land) - self.begin.map_or(Dim::ZERO, land)
        } else {
            let least = if self.begins_inside { size.min(Dim::ONE) } else { Dim::ZERO };
            self.begin.map_or(size, land).max(least) - self.end.map_or(Dim::ZERO, land)
        };
        span.max(Dim::ZERO).ceil_div(Dim::fixed(step.saturating_abs().min(ENDLESS as i64)))
    }

    /// The first index that it takes from a dim of this size, and its step, if both are known.
    pub fn first_and_step(self, size: usize) -> Option<(usize, isize)> {
        let step = self.step.size()?;
        if self.begin.is_some_and(|begin| begin.low() < 0 && begin.size().is_none()) {
            return None;
        }
        let mut starts =
            self.corners(step).into_iter().map(|(begin, _)| self.start(begin, size as i128, step));
        let first = starts.next().filter(|&first| starts.all(|start| start == first))?;
        Some((first.max(0) as usize, step.clamp(-(size as i64), size as i64) as isize))
    }

    /// Every pairing of the extremes of `begin` and `end`.
    fn corners(self, step: i64) -> [(i128, i128); 4] {
        let far = i128::from(step.signum()) << 64;
        let begins = self.begin.map_or([-far; 2], ends);
        let ends = self.end.map_or([far; 2], ends);
        std::array::from_fn(|at| (begins[at / 2], ends[at % 2]))
    }

    fn start(self, begin: i128, size: i128, step: i64) -> i128 {
        let start = stop(begin, size, step);
        if self.begins_inside && size > 0 { start.max(0) } else { start }
    }
}

/// Whether a bound is a stand-in for one of the edges.
fn is_far(bound: Dim) -> bool {
    let [low, high] = ends(bound);
    low >= ENDLESS || high <= -ENDLESS
}

/// Where a bound that may count from the end lands in a dim of this size.
fn stop(bound: i128, size: i128, step: i64) -> i128 {
    let index = if bound < 0 { bound + size } else { bound };
    if step > 0 { index.clamp(0, size) } else { index.clamp(-1, size - 1) }
}

fn ends(range: Dim) -> [i128; 2] {
    [range.low(), range.high().unwrap_or(i64::MAX)].map(i128::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_the_tightest_range_around_every_concrete_one() {
        let bounds = || (-6..7).map(|bound| Some(Dim::fixed(bound))).chain([None]);
        let dims = || (0..8).flat_map(|low| (low..8).map(move |high| (low, high)));
        for (begin, end) in bounds().flat_map(|begin| bounds().map(move |end| (begin, end))) {
            for (step, begins_inside) in [(1, false), (2, false), (-1, false), (-2, true)] {
                let stride = Stride { begin, end, step: step.into(), begins_inside };
                for (low, high) in dims() {
                    let each = (low..=high).map(|size| stride.length(size.into()));
                    assert_eq!(
                        Some(stride.length(Dim::between(low, high))),
                        each.reduce(Dim::join)
                    );
                }
            }
        }
    }

    #[test]
    fn an_expression_for_a_length_equals_every_concrete_one() {
        let symbols = opwright_ir::Symbols::default();
        let [size, at] = ["size", "at"].map(|name| symbols.input(name, Some(Dim::between(0, 8))));
        let far = [i64::MIN, i64::MAX, -2, 0, 3].map(Dim::fixed);
        let bounds =
            symbols.enter(|| [&far[..], &[at, at - Dim::fixed(4), size - Dim::ONE]].concat());
        for (&begin, &end) in bounds.iter().flat_map(|a| bounds.iter().map(move |b| (a, b))) {
            for (step, begins_inside) in [(1, false), (3, false), (-1, false), (-2, true)] {
                let stride =
                    |begin, end| Stride { begins_inside, ..Stride::new(begin, end, step.into()) };
                let length = symbols.enter(|| stride(begin, end).length(size));
                for point in (0..81).map(|n| [n / 9, n % 9].map(Dim::fixed)) {
                    let value = |dim: Dim| {
                        if dim.is_symbolic() { symbols.evaluate(dim, &point) } else { dim }
                    };
                    let expected = stride(value(begin), value(end)).length(point[0]);
                    assert_eq!(value(length).meet(expected), Some(expected));
                    assert!(length.is_exact() || begin.is_symbolic() && end.is_symbolic());
                }
            }
        }
    }

    #[test]
    fn an_open_dim_stays_open_only_if_the_slice_does() {
        let length = |begin: i64, end: i64| {
            Stride::new(begin.into(), end.into(), Dim::ONE).length(Dim::at_least(2)).to_string()
        };
        assert_eq!(length(1, i32::MAX.into()), "1..");
        assert_eq!(length(0, -1), "1..");
        assert_eq!(length(-1, i64::MAX), "1");
        assert_eq!(length(0, 5), "2..5");
    }
}
