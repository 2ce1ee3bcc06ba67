//! The interned expressions of one check, and the arithmetic of the dims that stand for them.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::HashMap;

use super::InputDim;
use super::atoms::{Atom, Atoms, Extreme, Traits};
use super::conditions::Ledger;
use super::interval::Interval;
use super::polynomial::Polynomial;
use crate::Dim;
use crate::limits::MAX_EXPRESSION_SIZE;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Extreme(Extreme),
}

pub struct Expression {
    pub polynomial: Polynomial,
    pub bounds: Interval,
    pub traits: Traits,
}

pub struct Table {
    /// Tells this table's dims from those of any other.
    serial: u32,
    pub inputs: Vec<InputDim>,
    pub atoms: Atoms,
    pub ledger: Ledger,
    expressions: Vec<Expression>,
    positions: HashMap<Polynomial, u32>,
    /// The layers of a model repeat the same few operations.
    results: HashMap<(Operator, Dim, Dim), Dim>,
}

impl Operator {
    pub fn on_intervals(self, left: Interval, right: Interval) -> Interval {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::FloorDivide if right.low < 0 => Interval::ALL,
            Self::FloorDivide => left.floor_div(right),
            Self::Extreme(kind) => kind.of(left, right),
        }
    }
}

impl Default for Table {
    fn default() -> Self {
        static TABLES: AtomicU32 = AtomicU32::new(0);
        let serial = TABLES.fetch_add(1, Ordering::Relaxed);
        let (inputs, atoms, ledger, expressions, positions, results) = Default::default();
        Self { serial, inputs, atoms, ledger, expressions, positions, results }
    }
}

impl Table {
    fn position(&self, dim: Dim) -> Option<usize> {
        let (serial, position) = dim.key()?;
        Some(position as usize).filter(|&at| serial == self.serial && at < self.expressions.len())
    }

    pub fn expression(&self, dim: Dim) -> Option<&Expression> {
        Some(&self.expressions[self.position(dim)?])
    }

    /// `None` for a dim that is only an interval.
    pub fn polynomial(&self, dim: Dim) -> Option<Cow<'_, Polynomial>> {
        match dim.size() {
            Some(size) => Some(Cow::Owned(size.into())),
            None => Some(Cow::Borrowed(&self.expression(dim)?.polynomial)),
        }
    }

    pub fn bounds(&self, dim: Dim) -> Interval {
        self.expression(dim).map_or_else(|| dim.into(), |expression| expression.bounds)
    }

    pub fn traits(&self, dim: Dim) -> Traits {
        self.expression(dim).map(|expression| expression.traits).unwrap_or_default()
    }

    /// The dim for an expression as it is written.
    pub fn keep(&mut self, polynomial: Polynomial) -> Dim {
        if let Some(value) = polynomial.value() {
            return Dim::fixed(value);
        }
        let position = *self.positions.entry(polynomial).or_insert_with_key(|polynomial| {
            let (bounds, traits) = (self.atoms.bounds(polynomial), self.atoms.traits(polynomial));
            self.expressions.push(Expression { polynomial: polynomial.clone(), bounds, traits });
            self.expressions.len() as u32 - 1
        });
        Dim::with_key(self.serial, position)
    }

    /// The dim for an expression that is known to lie within `bounds`: a number if only one does,
    /// and an interval if the expression is too large.
    fn intern(&mut self, polynomial: Polynomial, bounds: Interval) -> Dim {
        let dim = self.keep(polynomial);
        let Some(position) = self.position(dim) else { return dim };
        let expression = &mut self.expressions[position];
        expression.bounds = expression.bounds.narrowed(bounds);
        if expression.bounds.value().is_some() || expression.traits.size > MAX_EXPRESSION_SIZE {
            return expression.bounds.into();
        }
        dim
    }

    /// A dim that equals no other.
    pub fn fresh(&mut self, atom: Atom, bounds: Interval, has_assumption: bool) -> Dim {
        let traits =
            Traits { size: 1, has_unknown: matches!(atom, Atom::Unknown(_)), has_assumption };
        self.ledger.has_gaps |= traits.has_unknown;
        let polynomial = self.atoms.intern(atom, bounds, traits);
        self.intern(polynomial, bounds)
    }

    pub fn apply(&mut self, operator: Operator, left: Dim, right: Dim) -> Dim {
        if let Some(&result) = self.results.get(&(operator, left, right)) {
            return result;
        }
        let bounds = operator.on_intervals(self.bounds(left), self.bounds(right));
        let result = match self.combine(operator, left, right) {
            Some(polynomial) => self.intern(polynomial, bounds),
            None => bounds.into(),
        };
        self.ledger.has_gaps |= left.is_exact() && right.is_exact() && !result.is_exact();
        self.results.insert((operator, left, right), result);
        result
    }

    fn combine(&mut self, operator: Operator, left: Dim, right: Dim) -> Option<Polynomial> {
        let [of_left, of_right] = [left, right].map(|dim| self.bounds(dim));
        let (left, right) =
            (self.polynomial(left)?.into_owned(), self.polynomial(right)?.into_owned());
        match operator {
            Operator::Add => left.plus(&right),
            Operator::Subtract => left.minus(&right),
            Operator::Multiply => left.times(&right),
            Operator::FloorDivide if of_right.low < 0 => None,
            Operator::FloorDivide => self.atoms.quotient(&left, &right),
            Operator::Extreme(kind) if of_left.high <= of_right.low => {
                Some(if kind == Extreme::Min { left } else { right })
            }
            Operator::Extreme(kind) if of_right.high <= of_left.low => {
                Some(if kind == Extreme::Min { right } else { left })
            }
            Operator::Extreme(kind) => self.atoms.extreme(kind, &left, &right),
        }
    }

    /// Takes it as given from now on that `dim` lies within `bounds`.
    pub fn learn(&mut self, dim: Dim, bounds: Interval) {
        let Some(position) = self.position(dim) else { return };
        let expression = &mut self.expressions[position];
        let narrowed = expression.bounds.narrowed(bounds);
        if narrowed != expression.bounds {
            expression.bounds = narrowed;
            self.atoms.learn(&expression.polynomial, bounds);
            // They are still true, but may now have simpler forms.
            self.results = HashMap::default();
        }
    }

    pub fn admits(&self, dim: Dim, value: i64) -> bool {
        let is_in_step = |Expression { polynomial, .. }: &Expression| {
            (i128::from(value) - i128::from(polynomial.constant)) % i128::from(polynomial.step(0))
                == 0
        };
        self.bounds(dim).contains(value.into()) && self.expression(dim).is_none_or(is_in_step)
    }

    /// Of two dims that must be equal, the one that says more.
    pub fn meet(&mut self, left: Dim, right: Dim) -> Option<Dim> {
        if left == right {
            return Some(left);
        }
        let difference = self.apply(Operator::Subtract, left, right);
        let vagueness = |dim: &Dim| {
            let Traits { size, has_unknown, .. } = self.traits(*dim);
            (!dim.is_exact(), has_unknown, size)
        };
        [left, right].into_iter().min_by_key(vagueness).filter(|_| self.admits(difference, 0))
    }
}
