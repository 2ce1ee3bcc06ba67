//! Enough of C++ to tell what a constructor does, with no compiler.
//!
//! A file is [preprocessed](preprocess), and its declarations are indexed in a [`Unit`]. A function's
//! body is parsed only when the [`Machine`] gets to it, so most of a file may be C++ that is not
//! understood. The machine knows numbers, strings, vectors, arrays, maps and plain structs, and hands
//! the methods of any other object to an [`Api`]. At anything else it is [`Stuck`]: it never skips a
//! statement, and never guesses a value.

mod constants;
mod heap;
mod machine;
mod parser;
mod preprocess;
mod syntax;
mod token;
mod unit;

use std::cell::Cell;

use bumpalo::Bump;
use opwright_report::{Span, grouped, quoted};

pub(crate) use self::constants::Enumeration;
pub(crate) use self::heap::{Heap, Items, Slot};
pub(crate) use self::machine::{Api, Argument, Machine, Object};
pub(crate) use self::parser::Parser;
pub(crate) use self::preprocess::preprocess;
pub(crate) use self::token::{Kind, Token, closer_of, span_of};
pub(crate) use self::unit::Unit;
use crate::limits::MAX_STEPS;

/// The first thing that was not understood.
#[derive(Clone, Debug)]
pub(crate) struct Stuck {
    pub span: Span,
    pub reason: String,
}

pub(crate) type Read<T> = Result<T, Box<Stuck>>;

pub(crate) fn stuck<T>(span: Span, reason: impl Into<String>) -> Read<T> {
    Err(Box::new(Stuck { span, reason: reason.into() }))
}

pub(crate) fn not_read<T>(span: Span, text: &str) -> Read<T> {
    stuck(span, format!("{} is not understood here", quoted(text)))
}

/// What every stage shares while one file is read.
#[derive(Default)]
pub(crate) struct Context {
    /// Holds the syntax trees, and any text that is not the file's own.
    pub arena: Bump,
    steps: Cell<usize>,
}

impl Context {
    /// Counts work that the size of the file does not bound.
    pub fn spend(&self, steps: usize, span: Span) -> Read<()> {
        self.steps.set(self.steps.get().saturating_add(steps));
        match self.steps.get() {
            ..=MAX_STEPS => Ok(()),
            _ => stuck(span, format!("it takes more than {} steps", grouped(MAX_STEPS as u64))),
        }
    }
}
