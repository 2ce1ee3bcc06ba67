//! A recursive-descent parser for [the syntax that is understood](super::syntax).
//!
//! It knows no names but the standard library's. As in C++, what can be read as a declaration is one.

mod declarations;
mod expressions;
mod statements;

use opwright_report::{Span, quoted};

use super::{Context, Kind, Read, Token, closer_of, not_read, span_of, stuck};
use crate::limits::MAX_SOURCE_DEPTH;

#[derive(Clone)]
pub(crate) struct Parser<'a> {
    context: &'a Context,
    tokens: &'a [Token<'a>],
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(context: &'a Context, tokens: &'a [Token<'a>]) -> Self {
        Self { context, tokens, at: 0, depth: 0 }
    }

    /// What `read` makes of all of `tokens`.
    pub fn whole<T>(
        context: &'a Context,
        tokens: &'a [Token<'a>],
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        let mut parser = Self::new(context, tokens);
        context.spend(tokens.len() / 4, parser.here())?;
        let result = read(&mut parser)?;
        if parser.at == tokens.len() { Ok(result) } else { parser.unexpected() }
    }

    /// The text of the token that is `ahead` of the next, or nothing at the end.
    fn peek_at(&self, ahead: usize) -> &'a str {
        let token = self.tokens.get(self.at + ahead);
        token.map_or("", |token| if token.kind == Kind::Unsure { "#if" } else { token.text })
    }

    fn peek(&self) -> &'a str {
        self.peek_at(0)
    }

    fn next_is(&self, kind: Kind) -> bool {
        self.tokens.get(self.at).is_some_and(|token| token.kind == kind)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Read<()> {
        if self.eat(text) { Ok(()) } else { self.unexpected() }
    }

    fn word(&mut self) -> Read<&'a Token<'a>> {
        if !self.next_is(Kind::Word) {
            return self.unexpected();
        }
        self.at += 1;
        Ok(&self.tokens[self.at - 1])
    }

    /// Takes the opening bracket, its closer and all between.
    fn brackets(&mut self, opener: &str) -> Read<&'a [Token<'a>]> {
        let rest = &self.tokens[self.at..];
        let closer = (self.peek() == opener).then(|| closer_of(rest));
        self.context.spend(closer.map_or(0, |found| found.unwrap_or(rest.len())), self.here())?;
        let Some(closer) = closer.flatten() else { return self.unexpected() };
        self.at += closer + 1;
        Ok(&rest[..=closer])
    }

    /// Items between commas, up to and with `closer`.
    fn list<T: Copy>(&mut self, closer: &str, item: fn(&mut Self) -> Read<T>) -> Read<&'a [T]> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if self.peek() != closer {
                self.expect(",")?;
            }
        }
        Ok(self.context.arena.alloc_slice_copy(&items))
    }

    /// Takes nothing if `read` fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Option<T> {
        let mut trial = self.clone();
        read(&mut trial).ok().inspect(|_| *self = trial)
    }

    /// Every recursion of the grammar goes through this.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.context.spend(1, self.here())?;
        if self.depth == MAX_SOURCE_DEPTH {
            return stuck(self.here(), "it is nested too deeply");
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn keep<T>(&self, node: T) -> &'a T {
        self.context.arena.alloc(node)
    }

    fn here(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map_or_else(Span::default, |it| it.span)
    }

    fn span_from(&self, start: usize) -> Span {
        if start < self.at { span_of(&self.tokens[start..self.at]) } else { self.here() }
    }

    fn unexpected<T>(&self) -> Read<T> {
        match self.tokens.get(self.at) {
            Some(token) if token.kind == Kind::Unsure => {
                stuck(token.span, format!("this {} depends on the build", quoted(token.text)))
            }
            Some(token) => not_read(token.span, token.text),
            None => stuck(self.here(), "the text ends too early"),
        }
    }
}
