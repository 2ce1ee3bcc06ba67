//! Tokens as the parser wants them: as text, with whole operators, and wherever a macro put them.

use opwright_report::Span;

use crate::lexer;
use crate::limits::MAX_NAME_BYTES;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Word,
    Number,
    String,
    Mark,
    /// Stands where the text depends on the build, as at an `#ifdef`. No syntax accepts it.
    Unsure,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// In the file that is being read, though the text may come from a macro or a header.
    pub span: Span,
    pub follows_space: bool,
}

/// Without `>>`, which more often closes two templates.
const OPERATORS: [&str; 20] = [
    "::", "->", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "|=",
    "&=", "<<", "##", "..",
];

impl<'a> Token<'a> {
    pub fn word(&self) -> Option<&'a str> {
        (self.kind == Kind::Word).then_some(self.text)
    }

    pub fn string(&self) -> Option<String> {
        lexer::Token { kind: lexer::Kind::String, bytes: self.text.as_bytes(), start: 0 }.string()
    }

    /// How it changes the number of open brackets.
    pub fn nesting(&self) -> isize {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

/// Adds a token of the lexer, which may complete the operator before it.
pub(super) fn push<'a>(tokens: &mut Vec<Token<'a>>, raw: lexer::Token<'a>) {
    let kind = match raw.kind {
        lexer::Kind::Word => Kind::Word,
        lexer::Kind::Number => Kind::Number,
        lexer::Kind::String => Kind::String,
        _ => Kind::Mark,
    };
    let is_sound = |text: &&str| kind == Kind::String || text.len() <= MAX_NAME_BYTES;
    let (kind, text) = match str::from_utf8(raw.bytes).ok().filter(is_sound) {
        Some(text) => (kind, text),
        None => (Kind::Mark, "\u{FFFD}"),
    };
    let span = raw.span();
    let touched = tokens.last_mut().filter(|last| last.span.end == span.start);
    let follows_space = touched.is_none();
    if let Some(last) = touched.filter(|last| last.kind == Kind::Mark && kind == Kind::Mark)
        && let Some(whole) = OPERATORS.iter().find(|it| it.split_at(1) == (last.text, text))
    {
        (last.text, last.span.end) = (whole, span.end);
    } else {
        tokens.push(Token { kind, text, span, follows_space });
    }
}

/// The tokens of text that holds no directive, such as the rest of one.
pub(super) fn tokens_of(text: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    lexer::Lexer::within_directive(text).for_each(|raw| push(&mut tokens, raw));
    tokens
}

/// The position of the bracket that closes the first token.
pub(crate) fn closer_of(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += token.nesting();
        depth <= 0
    })
}

/// At those commas that stand in no brackets.
pub(super) fn split_at_commas<'t, 'a>(
    tokens: &'t [Token<'a>],
    nesting: fn(&Token<'a>) -> isize,
) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && token.text == ","
    })
}

/// From the first token to the last. Macros may have put them out of order.
pub(crate) fn span_of(tokens: &[Token]) -> Span {
    let ends = tokens.first().zip(tokens.last());
    ends.map_or_else(Span::default, |(first, last)| Span {
        start: first.span.start.min(last.span.start),
        end: first.span.end.max(last.span.end),
    })
}
