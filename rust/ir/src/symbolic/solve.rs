//! Which sizes of the inputs meet the conditions of a pass.
//!
//! A size fails only if a condition is broken whatever the other dims are within their ranges. So
//! `total == past + new` speaks against no size that some choice of the other two could mend.

use std::fmt;

use foldhash::HashMap;

use super::{Condition, Symbols};
use crate::Dim;

/// How many pieces of one range are looked at before the search gives up.
const MOST_PIECES: usize = 1 << 15;
/// How many sizes in a row are tried to find the pattern of those that work.
const SAMPLE: i64 = 2048;

/// Each method takes one size or range for each of [`Symbols::inputs`].
pub struct Requirements {
    symbols: Symbols,
    /// With the input dims that each has.
    conditions: Vec<(Condition, Vec<usize>)>,
    /// For an input dim, the positions of the conditions that have it.
    by_input: HashMap<usize, Vec<usize>>,
}

pub enum Search {
    AllWork,
    Fails(i64, Condition),
    /// The range is too long to try, and the conditions are too tangled to skip any of it.
    Undecided,
}

/// The sizes of one input dim that work. Prints as in "it must be …".
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Pattern {
    pub least: i64,
    pub most: Option<i64>,
    pub period: i64,
    /// Those that work, on division by `period`, in rising order.
    pub remainders: Vec<i64>,
}

impl Requirements {
    pub fn of(symbols: &Symbols) -> Self {
        let with_inputs = |it: Condition| (it, symbols.inputs_of(&[it.left, it.right]));
        Self::new(symbols, symbols.conditions().into_iter().map(with_inputs).collect())
    }

    fn new(symbols: &Symbols, conditions: Vec<(Condition, Vec<usize>)>) -> Self {
        let mut by_input = HashMap::<_, Vec<_>>::default();
        for (at, (_, inputs)) in conditions.iter().enumerate() {
            inputs.iter().for_each(|&input| by_input.entry(input).or_default().push(at));
        }
        Self { symbols: symbols.clone(), conditions, by_input }
    }

    fn with(&self, input: usize) -> impl Iterator<Item = &(Condition, Vec<usize>)> {
        self.by_input.get(&input).into_iter().flatten().map(|&at| &self.conditions[at])
    }

    /// Each condition, with the positions of the input dims that it has.
    pub fn iter(&self) -> impl Iterator<Item = &(Condition, Vec<usize>)> {
        self.conditions.iter()
    }

    /// Only the conditions that have this input dim and no other.
    pub fn of_only(&self, input: usize) -> Self {
        Self::new(&self.symbols, self.with(input).filter(|it| it.1.len() == 1).cloned().collect())
    }

    /// The first condition that none of these sizes meets.
    pub fn first_broken(&self, sizes: &[Dim]) -> Option<&(Condition, Vec<usize>)> {
        self.iter().find(|(condition, _)| self.symbols.holds(condition, sizes) == Some(false))
    }

    /// Whether every condition holds for all of these sizes.
    pub fn are_met_by(&self, sizes: &[Dim]) -> bool {
        self.iter().all(|(condition, _)| self.symbols.holds(condition, sizes) == Some(true))
    }

    /// Like [`first_broken`](Self::first_broken), with other sizes for one dim.
    pub fn first_broken_with(&self, sizes: &[Dim], input: usize, size: Dim) -> Option<Condition> {
        let (table, sizes) =
            (self.symbols.table(), |at| if at == input { size } else { sizes[at] });
        self.with(input).map(|pair| pair.0).find(|it| table.holds(it, &sizes) == Some(false))
    }

    /// The smallest size in the range of `input` that fails.
    pub fn failing_size(&self, sizes: &[Dim], input: usize) -> Search {
        let mut sizes = sizes.to_vec();
        let own = self.with(input).map(|pair| pair.0);
        let mut pieces = vec![(sizes[input], own.collect::<Vec<_>>())];
        for _ in 0..MOST_PIECES {
            let Some((piece, conditions)) = pieces.pop() else { return Search::AllWork };
            sizes[input] = piece;
            let mut open = Vec::new();
            for condition in conditions {
                match self.symbols.holds(&condition, &sizes) {
                    Some(false) => return Search::Fails(piece.low(), condition),
                    Some(true) => {}
                    None => open.push(condition),
                }
            }
            if !open.is_empty() && piece.size().is_none() {
                let (low, high) = (piece.low(), piece.high().unwrap_or(i64::MAX - 1));
                let middle = low + (high - low) / 2;
                pieces.push((Dim::between(middle + 1, high), open.clone()));
                pieces.push((Dim::between(low, middle), open));
            }
        }
        Search::Undecided
    }

    /// Whether it is certain that no size in the range of `input` works.
    pub fn all_fail(&self, sizes: &[Dim], input: usize) -> bool {
        let (range, fails) =
            (sizes[input], |it| self.first_broken_with(sizes, input, it).is_some());
        let high = range.high().filter(|high| high - range.low() < SAMPLE);
        fails(range) || high.is_some_and(|high| (range.low()..=high).map(Dim::fixed).all(fails))
    }

    /// `wish` if that works for `input`, or else a size near it that does.
    pub fn nearest_size(&self, sizes: &[Dim], input: usize, wish: i64) -> Option<i64> {
        let range = if sizes[input].size().is_some() { Dim::at_least(1) } else { sizes[input] };
        let works = |&size: &i64| {
            range.admits(size) && self.first_broken_with(sizes, input, Dim::fixed(size)).is_none()
        };
        let around = (0..SAMPLE).flat_map(|step| [wish.saturating_add(step), wish - step]);
        let far = std::iter::once_with(|| self.pattern(sizes, input)).flatten();
        around.chain(far.flat_map(|pattern| pattern.nearest(wish))).find(works)
    }

    /// What the sizes of `input` that work have in common. `None` if they follow no pattern, or if
    /// there are none.
    pub fn pattern(&self, sizes: &[Dim], input: usize) -> Option<Pattern> {
        let all_fail = |range: Dim| self.first_broken_with(sizes, input, range).is_some();
        let works = |size: &i64| !all_fail(Dim::fixed(*size));
        let from = first_that(|size| !all_fail(Dim::between(1, size)))?;
        let least = (from..from + SAMPLE).find(works)?;
        let most = match first_that(|size| all_fail(Dim::at_least(size))) {
            Some(end) => Some(((end - SAMPLE).max(least)..end).rev().find(works)?),
            None => None,
        };
        let last = most.unwrap_or(i64::MAX).min(least + SAMPLE);
        let sample: Vec<bool> = (least..=last).map(|size| works(&size)).collect();
        let repeats = |period: &usize| sample.iter().zip(&sample[*period..]).all(|(a, b)| a == b);
        let period = (1..=sample.len().div_ceil(2)).find(repeats)? as i64;
        let mut remainders: Vec<_> =
            (least..least + period).filter(works).map(|it| it % period).collect();
        remainders.sort_unstable();
        Some(Pattern { least, most, period, remainders })
    }
}

/// The first size from 1 on that passes a test which, once passed, stays passed.
fn first_that(passes: impl Fn(i64) -> bool) -> Option<i64> {
    let mut high = (0..40).map(|power| 1 << power).find(|&size| passes(size))?;
    let mut low = high / 2;
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        *(if passes(middle) { &mut high } else { &mut low }) = middle;
    }
    Some(high)
}

impl Pattern {
    pub fn admits(&self, size: i64) -> bool {
        (self.least..=self.most.unwrap_or(i64::MAX)).contains(&size)
            && self.remainders.contains(&(size % self.period))
    }

    pub fn admits_all(&self) -> bool {
        (self.least, self.most, self.period) == (1, None, 1)
    }

    /// The sizes next below and above `size` that work, and that are round where some are.
    pub fn nearest(&self, size: i64) -> Vec<i64> {
        let is_round = |it: &i64| it % self.period == 0 || self.remainders[0] != 0;
        let fits = |it: &i64| self.admits(*it) && is_round(it);
        let (top, bottom) =
            (self.most.unwrap_or(size).min(size - 1), self.least.max(size.saturating_add(1)));
        let below = (top - self.period..=top).rev().find(fits);
        below.into_iter().chain((bottom..=bottom.saturating_add(self.period)).find(fits)).collect()
    }

    fn step(&self) -> String {
        let (period, spare) = (self.period, self.remainders.len() as i64 - 1);
        match self.remainders[..] {
            [0] => format!("a multiple of {period}"),
            [0, second, ..] if second == period - spare => {
                format!("a multiple of {period} (or up to {spare} less)")
            }
            [0, .., last] if last == spare => {
                format!("a multiple of {period} (or up to {spare} more)")
            }
            [only] => format!("{only} more than a multiple of {period}"),
            [first, .., last] if last - first == spare => {
                format!("{first} to {last} more than a multiple of {period}")
            }
            ref all => format!("a multiple of {period} plus one of {}", crate::List(all)),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let starts_late = (1..self.least)
            .take(self.period as usize)
            .any(|it| self.remainders.contains(&(it % self.period)));
        let range = match (starts_late, self.most) {
            (_, Some(most)) if most == self.least => return write!(f, "{most}"),
            (true, Some(most)) => Some(format!("from {} to {most}", self.least)),
            (true, None) => Some(format!("at least {}", self.least)),
            (false, most) => most.map(|most| format!("at most {most}")),
        };
        let parts: Vec<_> =
            (self.period > 1).then(|| self.step()).into_iter().chain(range).collect();
        f.write_str(&if parts.is_empty() { "any size".into() } else { parts.join(" and ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const N: fn(i64) -> Dim = Dim::fixed;

    fn requirements(require: impl FnOnce(Dim, Dim)) -> Requirements {
        let symbols = Symbols::default();
        let [a, b] = ["a", "b"].map(|name| symbols.input(name, None));
        symbols.enter(|| require(a, b));
        Requirements::of(&symbols)
    }

    /// A feature pyramid joins each level with the next smaller one, doubled.
    fn pyramid(size: Dim, _: Dim) {
        for stride in [16, 8] {
            (size.ceil_div(N(2 * stride)) * N(2)).unify(size.ceil_div(N(stride)));
        }
    }

    #[test]
    fn the_sizes_that_work_are_put_in_words() {
        let words = |require: fn(Dim, Dim)| {
            requirements(require).pattern(&[Dim::at_least(1); 2], 0).unwrap().to_string()
        };
        assert_eq!(words(pyramid), "a multiple of 32 (or up to 7 less)");
        assert_eq!(words(|a, _| _ = a.broadcast(a.min(N(512)))), "at most 512");
        assert_eq!(words(|a, _| _ = (a - N(99_999)).require_at_least(1)), "at least 100000");
        assert_eq!(words(|a, _| _ = a.floor_div(N(16)).unify(N(14))), "from 224 to 239");
        assert_eq!(words(|a, b| _ = (a * b).unify(b)), "1");
        assert_eq!(
            words(|a, _| _ = (a + N(1)).divide_exactly(N(4))),
            "3 more than a multiple of 4"
        );
        assert_eq!(words(|a, b| _ = a.unify(b + N(1))), "at least 2");
    }

    #[test]
    fn the_nearest_sizes_are_round() {
        let pattern = requirements(pyramid).pattern(&[N(360), N(1)], 0).unwrap();
        assert_eq!((pattern.nearest(360), pattern.nearest(3)), (vec![352, 384], vec![32]));
    }

    #[test]
    fn a_range_fails_exactly_when_one_of_its_sizes_does() {
        let requirements = requirements(pyramid);
        let works = |size: i64| size % 32 == 0 || size % 32 > 24;
        for (low, high) in (1..100).flat_map(|low| (low..low + 12).map(move |high| (low, high))) {
            let found = match requirements.failing_size(&[Dim::between(low, high), N(1)], 0) {
                Search::Fails(size, _) => Some(size),
                Search::AllWork => None,
                Search::Undecided => panic!("{low} to {high} is short"),
            };
            assert_eq!(found, (low..=high).find(|&size| !works(size)));
        }
    }
}
