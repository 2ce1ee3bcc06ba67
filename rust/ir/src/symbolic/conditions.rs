//! What ops require of the dims of the inputs, kept as they say it.

use foldhash::HashSet;

use super::atoms::{Extreme, Sizes};
use super::interval::Interval;
use super::polynomial::Polynomial;
use super::print::{Formula, Operand};
use super::table::{Operator, Table};
use crate::Dim;

/// How one dim must stand to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Relation {
    Equal,
    AtMost,
    MultipleOf,
    /// They are equal, or one of them is 1.
    Broadcasts,
}

/// A run fails at the node `origin` unless this holds. Its formulas may rely on earlier conditions,
/// so only the first that is broken is sure to be a fault.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub left: Dim,
    pub relation: Relation,
    pub right: Dim,
    pub origin: usize,
}

/// A node puts a number where its input has a dim that varies. That need not fail, but it is how
/// an exporter bakes a size into a model.
#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub dim: Dim,
    pub size: i64,
    pub origin: usize,
}

#[derive(Default)]
pub struct Ledger {
    pub conditions: Vec<Condition>,
    pub literals: Vec<Literal>,
    pub origin: usize,
    /// How many suppositions are open. What is required within one may never come to pass.
    pub suppositions: usize,
    /// Whether an expression has given way to an interval, of which no condition can be kept.
    pub has_gaps: bool,
    seen: HashSet<(Dim, Relation, Dim)>,
}

impl Table {
    /// Whether a new condition should be looked into: it is certain to apply, and has formulas.
    fn is_news(&mut self, left: Dim, relation: Relation, right: Dim) -> bool {
        self.ledger.suppositions == 0
            && [left, right].iter().all(|&dim| self.polynomial(dim).is_some())
            && self.ledger.seen.insert((left, relation, right))
    }

    fn record(&mut self, left: Dim, relation: Relation, right: Dim) {
        let reduced =
            (relation != Relation::Broadcasts).then(|| self.in_lowest_terms([left, right]));
        let [left, right] = reduced.flatten().unwrap_or([left, right]);
        if !self.traits(left).and(self.traits(right)).has_unknown {
            let origin = self.ledger.origin;
            self.ledger.conditions.push(Condition { left, relation, right, origin });
        }
    }

    /// Both sides without their common factor, so that a batch size drops out of a count.
    fn in_lowest_terms(&mut self, sides: [Dim; 2]) -> Option<[Dim; 2]> {
        let (left, right) = (self.polynomial(sides[0])?, self.polynomial(sides[1])?);
        let common = Polynomial::common_factor(left.all_terms().chain(right.all_terms()))?;
        let is_positive = self.atoms.bounds(&common).low > 0;
        let reduced = [left.over(&common)?, right.over(&common)?];
        is_positive.then(|| reduced.map(|side| self.keep(side)))
    }

    fn require_difference(&mut self, left: Dim, relation: Relation, right: Dim, allowed: Interval) {
        let difference = self.apply(Operator::Subtract, left, right);
        let known = self.bounds(difference);
        let is_certain = allowed.contains(known.low) && allowed.contains(known.high);
        if !is_certain && self.is_news(left, relation, right) {
            self.record(left, relation, right);
            self.learn(difference, allowed);
            self.learn(left, self.bounds(right) + allowed);
            self.learn(right, self.bounds(left) - allowed);
        }
    }

    pub fn unify(&mut self, left: Dim, right: Dim) -> Option<Dim> {
        let shared = self.meet(left, right)?;
        self.require_difference(left, Relation::Equal, right, Interval::point(0));
        Some(shared)
    }

    pub fn require_at_most(&mut self, left: Dim, right: Dim) -> bool {
        let excess = self.apply(Operator::Subtract, left, right);
        let is_possible = self.bounds(excess).low <= 0;
        if is_possible {
            self.require_difference(left, Relation::AtMost, right, Interval::at_most(0));
        }
        is_possible
    }

    pub fn divide_exactly(&mut self, whole: Dim, divisor: Dim) -> Option<Dim> {
        let quotient = self.apply(Operator::FloorDivide, whole, divisor);
        let covered = self.apply(Operator::Multiply, quotient, divisor);
        self.meet(covered, whole)?;
        let remainder = self.apply(Operator::Subtract, whole, covered);
        if remainder != Dim::fixed(0) && self.is_news(whole, Relation::MultipleOf, divisor) {
            self.record(whole, Relation::MultipleOf, divisor);
            self.learn(remainder, Interval::point(0));
        }
        Some(quotient)
    }

    pub fn broadcast(&mut self, left: Dim, right: Dim) -> Option<Dim> {
        if self.apply(Operator::Subtract, left, right) == Dim::fixed(0) {
            return self.meet(left, right);
        }
        let (may_stretch, other) = match [left, right].map(|dim| self.admits(dim, 1)) {
            [false, false] => return self.unify(left, right),
            [true, false] => (left, right),
            [false, true] => (right, left),
            [true, true] => return Some(self.broadcast_either_way(left, right)),
        };
        if self.meet(left, right).is_none() {
            self.unify(may_stretch, Dim::ONE);
        } else if self.is_news(left, Relation::Broadcasts, right) {
            self.record(left, Relation::Broadcasts, right);
        }
        Some(other)
    }

    fn broadcast_either_way(&mut self, left: Dim, right: Dim) -> Dim {
        for (one, other) in [(left, right), (right, left)] {
            if self.bounds(one).value().is_some() {
                return other;
            }
        }
        if self.is_news(left, Relation::Broadcasts, right) {
            self.record(left, Relation::Broadcasts, right);
        }
        // The larger one wins, except that 0 wins over 1.
        let larger = self.apply(Operator::Extreme(Extreme::Max), left, right);
        let smaller = self.apply(Operator::Extreme(Extreme::Min), left, right);
        let is_filled = self.apply(Operator::Extreme(Extreme::Min), smaller, Dim::ONE);
        if is_filled != Dim::ONE && self.traits(left).and(self.traits(right)).has_unknown {
            return Interval { low: 0, ..self.bounds(larger) }.into();
        }
        self.apply(Operator::Multiply, larger, is_filled)
    }

    pub fn note_literal(&mut self, dim: Dim, size: i64) {
        if self.expression(dim).is_some_and(|expression| !expression.traits.has_unknown) {
            self.ledger.literals.push(Literal { dim, size, origin: self.ledger.origin });
        }
    }

    pub fn evaluate(&self, dim: Dim, inputs: Sizes) -> Interval {
        self.polynomial(dim).map_or(dim.into(), |formula| self.atoms.evaluate(&formula, inputs))
    }

    /// `None` if that differs, or may differ, among the sizes in `inputs`.
    pub fn holds(&self, condition: &Condition, inputs: Sizes) -> Option<bool> {
        let [left, right] = [condition.left, condition.right].map(|dim| self.evaluate(dim, inputs));
        let decide = |surely: bool, surely_not: bool| (surely || surely_not).then_some(surely);
        let equal = |left: Interval, right: Interval| {
            decide((left - right).value() == Some(0), !(left - right).contains(0))
        };
        match condition.relation {
            Relation::Equal => equal(left, right),
            Relation::AtMost => decide(left.high <= right.low, left.low > right.high),
            Relation::MultipleOf => Some(left.value()?.checked_rem(right.value()?) == Some(0)),
            Relation::Broadcasts => {
                let one = Interval::point(1);
                let ways = [equal(left, right), equal(left, one), equal(right, one)];
                decide(ways.contains(&Some(true)), ways == [Some(false); 3])
            }
        }
    }

    /// The condition as a Python expression.
    pub fn spell(&self, condition: &Condition) -> String {
        let sides = [condition.left, condition.right];
        let [left, right] = sides.map(|dim| self.polynomial(dim).unwrap_or_default());
        let (one, other) = (Formula(self, &left), Formula(self, &right));
        match condition.relation {
            Relation::Equal if left.value().is_some() => format!("{other} == {one}"),
            Relation::Equal => format!("{one} == {other}"),
            Relation::AtMost if left.value().is_some() => format!("{other} >= {one}"),
            Relation::AtMost => format!("{one} <= {other}"),
            Relation::MultipleOf => {
                format!("{} % {} == 0", Operand(self, &left), Operand(self, &right))
            }
            Relation::Broadcasts => match sides.map(|dim| self.admits(dim, 1)) {
                [true, false] => format!("{one} in (1, {other})"),
                [false, true] => format!("{other} in (1, {one})"),
                _ => format!("{one} == {other} or 1 in ({one}, {other})"),
            },
        }
    }
}
