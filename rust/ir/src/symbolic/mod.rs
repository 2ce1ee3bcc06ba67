//! Dims that are expressions in the dims of a model's inputs.
//!
//! While a set of [`Symbols`] is entered, a [`Dim`] may stand for one of its expressions. Shape
//! rules need not know: they use the same operators, and what they require of a dim is kept as a
//! [`Condition`]. An expression is exact in every run that meets the conditions.
//!
//! ```
//! use opwright_ir::{Dim, Symbols};
//!
//! let symbols = Symbols::default();
//! let (past, new) = (symbols.input("past", None), symbols.input("new", None));
//! symbols.enter(|| {
//!     let total = past + new;
//!     assert_eq!((total * Dim::fixed(64)).to_string(), "64 * past + 64 * new");
//!     assert_eq!((total * Dim::fixed(768)).floor_div(total * Dim::fixed(64)), Dim::fixed(12));
//!     assert_eq!(total.unify(past), None);
//!     assert!(total.require_at_most(Dim::fixed(512)));
//! });
//! assert_eq!(symbols.spell(&symbols.conditions()[0]), "past + new <= 512");
//! ```

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Dim, Name};

mod atoms;
mod bounds;
mod conditions;
mod interval;
mod polynomial;
mod print;
mod solve;
mod table;
#[cfg(test)]
mod tests;

use atoms::Atom;
pub(crate) use atoms::Extreme;
pub use conditions::{Condition, Literal, Relation};
pub(crate) use interval::Interval;
pub(crate) use print::Formula;
pub use solve::{Pattern, Requirements, Search};
pub(crate) use table::{Operator, Table};

thread_local! {
    /// A dim has no room for a pointer to its table: op lists would pay for it.
    static ENTERED: RefCell<Option<Symbols>> = const { RefCell::new(None) };
}

/// The expressions and conditions of one pass over a model. Clones share them.
#[derive(Clone, Default)]
pub struct Symbols(Arc<Mutex<Table>>);

/// A dim of the inputs that is not fixed.
#[derive(Clone, Debug)]
pub struct InputDim {
    pub name: Name,
    /// With none, the dim is taken to be 1 or more.
    pub range: Option<Dim>,
    pub dim: Dim,
}

impl InputDim {
    pub fn sizes(&self) -> Dim {
        self.range.unwrap_or(Dim::at_least(1))
    }
}

impl Symbols {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` with this set's dims in force on this thread. Anywhere else, they say nothing.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Symbols>);
        impl Drop for Restore {
            fn drop(&mut self) {
                ENTERED.set(self.0.take());
            }
        }
        let _outer = Restore(ENTERED.replace(Some(self.clone())));
        work()
    }

    /// Adds a dim that may be any size in `range`. Formulas show `name` as it is.
    pub fn input(&self, name: &str, range: Option<Dim>) -> Dim {
        let mut table = self.table();
        let mut input = InputDim { name: name.into(), range, dim: Dim::ANY };
        let atom = Atom::Input(table.inputs.len());
        input.dim = table.fresh(atom, input.sizes().into(), range.is_none());
        table.inputs.push(input.clone());
        input.dim
    }

    pub fn inputs(&self) -> Vec<InputDim> {
        self.table().inputs.clone()
    }

    /// Says which node the conditions that follow belong to.
    pub fn set_origin(&self, node: usize) {
        self.table().ledger.origin = node;
    }

    /// In the order in which they arose.
    pub fn conditions(&self) -> Vec<Condition> {
        self.table().ledger.conditions.clone()
    }

    /// Whether the conditions are all that was required: no size was ever less than an expression.
    pub fn is_exact(&self) -> bool {
        !self.table().ledger.has_gaps
    }

    /// Says that a rule gives up an expression, and so may require less than it would of a number.
    pub fn note_gap() {
        with_table(|table| table.ledger.has_gaps = true);
    }

    pub fn literals(&self) -> Vec<Literal> {
        self.table().ledger.literals.clone()
    }

    /// The condition as a Python expression.
    pub fn spell(&self, condition: &Condition) -> String {
        self.table().spell(condition)
    }

    /// The positions in [`inputs`](Self::inputs) of the dims that `dims` depend on.
    pub fn inputs_of(&self, dims: &[Dim]) -> Vec<usize> {
        let (table, mut found) = (self.table(), Vec::new());
        for expression in dims.iter().filter_map(|&dim| table.expression(dim)) {
            table.atoms.collect_inputs(&expression.polynomial, &mut found);
        }
        found.sort_unstable();
        found
    }

    /// What `dim` is for these sizes or ranges, one for each of [`inputs`](Self::inputs).
    pub fn evaluate(&self, dim: Dim, sizes: &[Dim]) -> Dim {
        self.table().evaluate(dim, &|at| sizes[at]).into()
    }

    /// Whether a condition holds for these sizes or ranges; `None` if it may hold only for some.
    pub fn holds(&self, condition: &Condition, sizes: &[Dim]) -> Option<bool> {
        self.table().holds(condition, &|at| sizes[at])
    }

    /// Runs `work`, and keeps no condition of it: it tries something out, or looks at a branch
    /// that a run need not take.
    pub fn supposing<T>(work: impl FnOnce() -> T) -> T {
        with_table(|table| table.ledger.suppositions += 1);
        let result = work();
        with_table(|table| table.ledger.suppositions -= 1);
        result
    }
}

impl std::fmt::Debug for Symbols {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Symbols").finish_non_exhaustive()
    }
}

/// `None` if no set of symbols is entered.
pub(crate) fn with_table<T>(work: impl FnOnce(&mut Table) -> T) -> Option<T> {
    ENTERED.with_borrow(|entered| Some(work(&mut entered.as_ref()?.table())))
}

/// A name for a size within `bounds` that no formula gives.
pub(crate) fn unknown(bounds: Dim) -> Option<Dim> {
    with_table(|table| table.fresh(Atom::Unknown(table.atoms.entries.len()), bounds.into(), false))
}
