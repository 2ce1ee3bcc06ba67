//! Expressions.

use std::slice;

use super::Parser;
use crate::cpp::syntax::{Declared, Expr, Form, Function, Lambda, Path, Type};
use crate::cpp::{Kind, Read, stuck};
use crate::literal::Number;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["|"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// The level of `+`, which is the loosest at which a `>` can only close a template.
const SUMS: usize = 7;

impl<'a> Parser<'a> {
    pub fn expression(&mut self) -> Read<Expr<'a>> {
        self.nested(|parser| {
            let (start, left) = (parser.at, parser.binary(0)?);
            let operator = parser.peek();
            let form = match operator {
                "?" => {
                    parser.at += 1;
                    let then = parser.expression()?;
                    parser.expect(":")?;
                    let otherwise = parser.expression()?;
                    Form::Choice(parser.keep([left, then, otherwise]))
                }
                "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "|=" | "&=" => {
                    parser.at += 1;
                    let right = parser.expression()?;
                    let operator = (operator != "=").then(|| &operator[..1]);
                    Form::Assign(operator, parser.keep(left), parser.keep(right))
                }
                _ => return Ok(left),
            };
            Ok(parser.since(start, form))
        })
    }

    /// `(a, b)`, or `{a, b}` as one argument.
    pub fn constructor_arguments(&mut self) -> Read<&'a [Expr<'a>]> {
        if self.peek() == "{" {
            let braces = self.nested(Self::primary)?;
            return Ok(slice::from_ref(self.keep(braces)));
        }
        self.expect("(")?;
        self.list(")", Self::expression)
    }

    pub(super) fn template_argument(&mut self) -> Read<Expr<'a>> {
        self.nested(|parser| parser.binary(SUMS))
    }

    /// Takes the operators from `loosest` of [`OPERATORS`] on.
    fn binary(&mut self, loosest: usize) -> Read<Expr<'a>> {
        let (start, mut left) = (self.at, self.prefixed()?);
        loop {
            let is_shift = self.peek() == ">" && self.peek_at(1) == ">";
            let operator = if is_shift { ">>" } else { self.peek() };
            let level = OPERATORS.iter().position(|level| level.contains(&operator));
            let Some(level) = level.filter(|&level| level >= loosest) else { return Ok(left) };
            self.at += 1 + usize::from(is_shift);
            let right = self.nested(|parser| parser.binary(level + 1))?;
            left = self.since(start, Form::Binary(operator, self.keep(left), self.keep(right)));
        }
    }

    fn prefixed(&mut self) -> Read<Expr<'a>> {
        let (start, operator) = (self.at, self.peek());
        let form = if matches!(operator, "-" | "+" | "!" | "*" | "&" | "++" | "--") {
            self.at += 1;
            let operand = self.nested(Self::prefixed)?;
            Form::Prefix(operator, self.keep(operand))
        } else if let Some(cast) = (operator == "(").then(|| self.attempt(Self::cast)).flatten() {
            let operand = self.nested(Self::prefixed)?;
            Form::Make(self.keep(cast), slice::from_ref(self.keep(operand)))
        } else {
            return self.suffixed();
        };
        Ok(self.since(start, form))
    }

    /// `(int64_t)`. A name in parentheses is a type only if an operand follows at once.
    fn cast(&mut self) -> Read<Type<'a>> {
        self.expect("(")?;
        let base = self.declared_type()?.base;
        self.expect(")")?;
        let has_operand = self.next_is(Kind::Word) || self.next_is(Kind::Number);
        if matches!(base, Type::Named(_)) && !has_operand { self.unexpected() } else { Ok(base) }
    }

    fn suffixed(&mut self) -> Read<Expr<'a>> {
        let (start, mut operand) = (self.at, self.primary()?);
        while let suffix @ ("(" | "[" | "." | "->" | "++" | "--") = self.peek() {
            self.context.spend(1, self.here())?;
            self.at += 1;
            let left = self.keep(operand);
            let form = match suffix {
                "(" => Form::Call(left, self.list(")", Self::expression)?),
                "[" => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    Form::Index(left, self.keep(index))
                }
                "." => Form::Member(left, self.word()?),
                "->" => {
                    let target = Expr { form: Form::Prefix("*", left), span: left.span };
                    Form::Member(self.keep(target), self.word()?)
                }
                _ => Form::Postfix(suffix, left),
            };
            operand = self.since(start, form);
        }
        Ok(operand)
    }

    fn primary(&mut self) -> Read<Expr<'a>> {
        let start = self.at;
        let form = if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            inner.form
        } else if self.eat("{") {
            Form::Braces(self.list("}", Self::expression)?)
        } else if self.peek() == "[" {
            self.lambda()?
        } else if self.next_is(Kind::Number) {
            let Some(number) = Number::parse(self.peek()) else { return self.unexpected() };
            self.at += 1;
            Form::Number(number)
        } else if self.next_is(Kind::String) {
            self.text()?
        } else {
            let path = self.path()?;
            self.named(path)?
        };
        Ok(self.since(start, form))
    }

    /// Adjacent literals are one string.
    fn text(&mut self) -> Read<Form<'a>> {
        let mut text = String::new();
        while self.next_is(Kind::String) {
            let Some(piece) = self.tokens[self.at].string() else { return self.unexpected() };
            self.context.spend(piece.len(), self.here())?;
            text += &piece;
            self.at += 1;
        }
        Ok(Form::Text(self.context.arena.alloc_str(&text)))
    }

    fn named(&mut self, path: Path<'a>) -> Read<Form<'a>> {
        let made = match path {
            ["static_cast"] => {
                self.expect("<")?;
                let declared = self.declared_type()?;
                if declared.is_reference {
                    return stuck(self.here(), "a cast to a reference is not understood");
                }
                self.expect(">").map(|()| declared.base)?
            }
            ["std", "get"] if self.eat("<") => {
                let index = self.template_argument()?;
                self.expect(">")?;
                let [list] = self.constructor_arguments()? else { return self.unexpected() };
                return Ok(Form::Index(list, self.keep(index)));
            }
            [.., "numeric_limits"] if self.eat("<") => {
                let of = *self.path()?.last().unwrap_or(&"");
                self.expect(">")?;
                let name = ["numeric_limits", of, self.path()?[0]];
                self.expect("(").and_then(|()| self.expect(")"))?;
                return Ok(Form::Name(self.keep(name)));
            }
            _ => match self.library_type(path)? {
                Some(made) => made,
                None if self.peek() == "{" => Type::Named(path),
                None => return Ok(Form::Name(path)),
            },
        };
        Ok(Form::Make(self.keep(made), self.constructor_arguments()?))
    }

    fn lambda(&mut self) -> Read<Form<'a>> {
        let brackets = self.brackets("[")?;
        let captures = &brackets[1..brackets.len() - 1];
        if captures.iter().skip(1).any(|token| token.text == "=" || token.nesting() != 0) {
            return stuck(brackets[0].span, "a capture with a value of its own is not understood");
        }
        let parameters = if self.peek() == "(" { self.parameters()? } else { &[] };
        while self.eat("mutable") || self.eat("noexcept") || self.eat("constexpr") {}
        let result =
            if self.eat("->") { self.declared_type()? } else { Declared::plain(Type::Auto) };
        let function = Function { result, parameters, body: self.brackets("{")? };
        Ok(Form::Lambda(self.keep(Lambda { captures, function })))
    }

    fn since(&self, start: usize, form: Form<'a>) -> Expr<'a> {
        Expr { form, span: self.span_from(start) }
    }
}
