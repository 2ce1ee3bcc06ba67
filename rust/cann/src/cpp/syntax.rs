//! The syntax that is understood. Trees live in the arena of their file.

use opwright_report::Span;

use super::Token;
use crate::literal::Number;

/// The parts of a name such as `ge::DT_FLOAT`. There is at least one.
pub(crate) type Path<'a> = &'a [&'a str];

/// A type, as far as it decides a value.
#[derive(Clone, Copy)]
pub(crate) enum Type<'a> {
    /// Keeps whatever it is given.
    Auto,
    Void,
    /// By its words, such as `unsigned long`.
    Number(&'a [&'a str]),
    Text,
    Pointer,
    /// A vector, or an array if it has a length.
    List(&'a Type<'a>, Option<&'a Expr<'a>>),
    Pair(&'a [Type<'a>; 2]),
    Map(&'a [Type<'a>; 2]),
    Named(Path<'a>),
}

/// A type that a variable, parameter or function is declared with.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub base: Type<'a>,
    pub is_reference: bool,
    pub is_const: bool,
    pub is_static: bool,
}

impl<'a> Declared<'a> {
    pub const fn plain(base: Type<'a>) -> Self {
        Self { base, is_reference: false, is_const: false, is_static: false }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    pub declared: Declared<'a>,
    pub binding: Binding<'a>,
    /// Arguments in parentheses are a [`Form::Make`].
    pub value: Option<Expr<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Whole(&'a str),
    /// `auto [key, value]`
    Parts(&'a [&'a str]),
}

#[derive(Clone, Copy)]
pub(crate) struct Expr<'a> {
    pub form: Form<'a>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Number(Number),
    Text(&'a str),
    Name(Path<'a>),
    Braces(&'a [Expr<'a>]),
    /// A cast or a constructor. `T{a, b}` has the braces as its one argument.
    Make(&'a Type<'a>, &'a [Expr<'a>]),
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    /// With `->`, the first is a `*`.
    Member(&'a Expr<'a>, &'a Token<'a>),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    Prefix(&'a str, &'a Expr<'a>),
    Postfix(&'a str, &'a Expr<'a>),
    Binary(&'a str, &'a Expr<'a>, &'a Expr<'a>),
    /// With the operator of `+=`, or none for `=`.
    Assign(Option<&'a str>, &'a Expr<'a>, &'a Expr<'a>),
    /// `a ? b : c`
    Choice(&'a [Expr<'a>; 3]),
    Lambda(&'a Lambda<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Lambda<'a> {
    /// What stands in the square brackets.
    pub captures: &'a [Token<'a>],
    pub function: Function<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    pub result: Declared<'a>,
    pub parameters: &'a [Variable<'a>],
    /// With its braces, and not parsed until it runs.
    pub body: &'a [Token<'a>],
}

#[derive(Clone, Copy)]
pub(crate) enum Statement<'a> {
    Expr(Expr<'a>),
    Variables(&'a [Variable<'a>]),
    Block(&'a [Statement<'a>]),
    If {
        condition: Expr<'a>,
        then: &'a Statement<'a>,
        otherwise: &'a Statement<'a>,
    },
    While {
        condition: Expr<'a>,
        body: &'a Statement<'a>,
        step: &'a Statement<'a>,
    },
    ForEach {
        item: &'a Variable<'a>,
        range: Expr<'a>,
        body: &'a Statement<'a>,
    },
    Switch {
        subject: Expr<'a>,
        body: &'a [Statement<'a>],
    },
    /// `None` is `default`.
    Case(Option<Expr<'a>>),
    Return(Option<Expr<'a>>),
    Break,
    Continue,
}
