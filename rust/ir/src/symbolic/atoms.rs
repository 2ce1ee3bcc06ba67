//! The operations that are no sum or product, each simplified before it becomes an atom.

use foldhash::HashMap;

use super::interval::Interval;
use super::polynomial::{AtomId, Polynomial, Term};

/// The size or range of the input dim at a position.
pub type Sizes<'a> = &'a dyn Fn(usize) -> crate::Dim;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Atom {
    /// The input dim at this position.
    Input(usize),
    /// A size that no formula gives, such as the length of NonZero's result.
    Unknown(usize),
    /// Rounded down. The divisor is positive.
    Quotient(Polynomial, Polynomial),
    Extreme(Extreme, [Polynomial; 2]),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Extreme {
    Min,
    Max,
}

/// What an expression takes over from its parts.
#[derive(Clone, Copy, Default, Debug)]
pub struct Traits {
    /// The names and numbers that it has when written out.
    pub size: usize,
    pub has_unknown: bool,
    /// Whether it has an input dim that was given no range, and is only taken to be 1 or more.
    pub has_assumption: bool,
}

pub struct Entry {
    pub atom: Atom,
    pub bounds: Interval,
    pub traits: Traits,
}

#[derive(Default)]
pub struct Atoms {
    pub entries: Vec<Entry>,
    ids: HashMap<Atom, AtomId>,
    /// What conditions have said of sums of several terms. The keys have no constant.
    pub bounded_sums: HashMap<Polynomial, Interval>,
}

impl Traits {
    pub fn and(self, other: Self) -> Self {
        Self {
            size: self.size + other.size,
            has_unknown: self.has_unknown || other.has_unknown,
            has_assumption: self.has_assumption || other.has_assumption,
        }
    }
}

impl Extreme {
    pub fn of(self, left: Interval, right: Interval) -> Interval {
        if self == Self::Min { left.min(right) } else { left.max(right) }
    }
}

impl std::ops::Index<AtomId> for Atoms {
    type Output = Entry;

    fn index(&self, id: AtomId) -> &Entry {
        &self.entries[id.0 as usize]
    }
}

impl Atoms {
    pub fn intern(&mut self, atom: Atom, bounds: Interval, traits: Traits) -> Polynomial {
        let id = *self.ids.entry(atom).or_insert_with_key(|atom| {
            self.entries.push(Entry { atom: atom.clone(), bounds, traits });
            AtomId(self.entries.len() as u32 - 1)
        });
        self[id].bounds.narrowed(bounds).value().map_or(id.into(), Polynomial::from)
    }

    pub fn traits(&self, polynomial: &Polynomial) -> Traits {
        let own = Traits { size: usize::from(polynomial.constant != 0), ..Traits::default() };
        polynomial.atoms().fold(own, |traits, id| traits.and(self[id].traits))
    }

    /// Rounds down. The divisor must not be negative.
    pub fn quotient(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Option<Polynomial> {
        if let Some(exact) = dividend.over(divisor) {
            return Some(exact);
        }
        let common = Polynomial::common_factor(dividend.all_terms().chain(divisor.all_terms()))?;
        if self.bounds(&common).low < 0 {
            return None;
        }
        let (dividend, divisor) = (dividend.over(&common)?, divisor.over(&common)?);
        match divisor.value() {
            Some(divisor @ 1..) => self.quotient_by_number(&dividend, divisor),
            Some(_) => None,
            None => Some(self.plain_quotient(dividend, divisor)),
        }
    }

    /// Takes out what divides evenly, and makes one division of two in a row. So a size that was
    /// halved five times is `(height + 31) // 32`, however the model got there.
    fn quotient_by_number(&mut self, dividend: &Polynomial, divisor: i64) -> Option<Polynomial> {
        let part = |of: fn(i64, i64) -> i64| {
            let share = |term: Term| Term { coefficient: of(term.coefficient, divisor), ..term };
            Polynomial::sum_of(dividend.all_terms().map(share).map(Some))
        };
        let (whole, mut rest) = (part(i64::div_euclid)?, part(i64::rem_euclid)?);
        if rest.terms.is_empty() {
            return Some(whole);
        }
        let step = rest.step(divisor);
        rest.terms.iter_mut().for_each(|term| term.coefficient /= step);
        rest.constant /= step;
        let divisor = divisor / step;

        let nested = rest.terms.iter().enumerate().find_map(|(position, term)| {
            match &self[term.linear().filter(|_| term.coefficient == 1)?].atom {
                Atom::Quotient(inner, by) => Some((position, inner.clone(), by.value()?)),
                _ => None,
            }
        });
        whole.plus(&match nested {
            Some((position, inner, by)) => {
                let merged = inner.plus_times(by, &rest.without_term(position))?;
                self.quotient_by_number(&merged, divisor.checked_mul(by)?)?
            }
            None => self.plain_quotient(rest, divisor.into()),
        })
    }

    fn plain_quotient(&mut self, dividend: Polynomial, divisor: Polynomial) -> Polynomial {
        let bounds = self.bounds(&dividend).floor_div(self.bounds(&divisor));
        let traits = self.traits(&dividend).and(self.traits(&divisor));
        self.intern(Atom::Quotient(dividend, divisor), bounds, traits)
    }

    pub fn extreme(
        &mut self,
        kind: Extreme,
        left: &Polynomial,
        right: &Polynomial,
    ) -> Option<Polynomial> {
        let wins = |one: &Polynomial, other: &Polynomial| {
            let lead = if kind == Extreme::Max { one.minus(other) } else { other.minus(one) };
            lead.is_some_and(|lead| self.bounds(&lead).low >= 0)
        };
        for (one, other) in [(left, right), (right, left)] {
            if wins(one, other) {
                return Some(one.clone());
            }
        }
        // `min(min(size, 512), 100)` is `min(size, 100)`.
        for (one, other) in [(left, right), (right, left)] {
            if let Some(Atom::Extreme(inner, pair)) = other.atom().map(|id| &self[id].atom)
                && let Some(beaten) = pair.iter().position(|it| *inner == kind && wins(one, it))
            {
                return self.extreme(kind, one, &pair[1 - beaten].clone());
            }
        }
        let bounds = kind.of(self.bounds(left), self.bounds(right));
        let traits = self.traits(left).and(self.traits(right));
        let pair = [left.max(right).clone(), left.min(right).clone()];
        Some(self.intern(Atom::Extreme(kind, pair), bounds, traits))
    }

    /// The values of an expression while each input dim lies in its interval. This goes by the
    /// formula alone, and so also holds where a condition is broken.
    pub fn evaluate(&self, polynomial: &Polynomial, inputs: Sizes) -> Interval {
        polynomial.spread(|id| match &self[id].atom {
            Atom::Input(position) => inputs(*position).into(),
            Atom::Unknown(_) => Interval::at_least(0),
            Atom::Quotient(dividend, divisor) => {
                self.evaluate(dividend, inputs).floor_div(self.evaluate(divisor, inputs))
            }
            Atom::Extreme(kind, [left, right]) => {
                kind.of(self.evaluate(left, inputs), self.evaluate(right, inputs))
            }
        })
    }

    /// Adds the positions of the input dims that an expression has.
    pub fn collect_inputs(&self, polynomial: &Polynomial, found: &mut Vec<usize>) {
        for id in polynomial.atoms() {
            match &self[id].atom {
                Atom::Input(position) if !found.contains(position) => found.push(*position),
                Atom::Input(_) | Atom::Unknown(_) => {}
                Atom::Quotient(left, right) | Atom::Extreme(_, [left, right]) => {
                    self.collect_inputs(left, found);
                    self.collect_inputs(right, found);
                }
            }
        }
    }
}
