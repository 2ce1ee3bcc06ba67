//! The tokens of C++, before preprocessing. Comments may be in any encoding.

use memchr::memmem;
use opwright_report::Span;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Word,
    Number,
    /// With its quotes, of which the second may be missing.
    String,
    Mark(u8),
    /// A whole preprocessor line.
    Directive,
    /// A block comment that runs to the end of the text.
    OpenComment,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub bytes: &'a [u8],
    pub start: u32,
}

impl<'a> Token<'a> {
    pub fn span(&self) -> Span {
        Span::new(0, self.bytes.len()).shifted(self.start.into())
    }

    pub fn is(&self, mark: u8) -> bool {
        self.kind == Kind::Mark(mark)
    }

    pub fn word(&self) -> Option<&'a str> {
        str::from_utf8(self.bytes).ok().filter(|_| self.kind == Kind::Word)
    }

    /// The value of a string literal.
    pub fn string(&self) -> Option<String> {
        let inner = self.bytes.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
        let mut rest = str::from_utf8(inner).ok()?;
        let mut value = String::new();
        while let Some((plain, escape)) = rest.split_once('\\') {
            let (character, length) = unescape(escape)?;
            value.push_str(plain);
            value.push(character);
            rest = &escape[length..];
        }
        Some(value + rest)
    }
}

/// The character that the text after a backslash stands for, and how many bytes say so.
fn unescape(text: &str) -> Option<(char, usize)> {
    let coded = |skipped: usize, most: usize, radix: u32| {
        let digits = text[skipped..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&text[skipped..skipped + digits], radix).ok()?;
        Some((char::from_u32(code)?, skipped + digits))
    };
    match text.chars().next()? {
        'n' => Some(('\n', 1)),
        'r' => Some(('\r', 1)),
        't' => Some(('\t', 1)),
        'x' => coded(1, 2, 16),
        'u' => coded(1, 4, 16),
        '0'..='7' => coded(0, 3, 8),
        plain @ ('"' | '\'' | '\\' | '/' | '?') => Some((plain, 1)),
        _ => None,
    }
}

/// The span from the first token to the last.
pub(crate) fn span_of(tokens: &[Token]) -> Option<Span> {
    Some(Span { start: tokens.first()?.span().start, end: tokens.last()?.span().end })
}

/// The text must be shorter than 4 GiB.
pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    has_directives: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, has_directives: true }
    }

    /// There, `#` is an operator.
    pub fn within_directive(text: &'a [u8]) -> Self {
        Self { has_directives: false, ..Self::new(text) }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let (start, rest) = (self.at as u32, &self.text[self.at..]);
            let (kind, length) = match rest {
                [] => return None,
                [b' ' | b'\t'..=b'\r' | b'\\', ..] => (None, 1),
                [b'/', b'/', ..] => (None, line_length(rest)),
                [b'/', b'*', ..] => match comment_length(rest) {
                    Some(length) => (None, length),
                    None => (Some(Kind::OpenComment), rest.len()),
                },
                [b'#', ..] if self.has_directives => {
                    (Some(Kind::Directive), directive_length(rest))
                }
                [b'"' | b'\'', ..] => (Some(Kind::String), quoted_length(rest)),
                [b'R', b'"', ..] => (Some(Kind::String), raw_string_length(rest)),
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                    (Some(Kind::Number), number_length(rest))
                }
                [first, ..] if in_word(first) => {
                    (Some(Kind::Word), rest.iter().take_while(|byte| in_word(byte)).count())
                }
                [mark, ..] => (Some(Kind::Mark(*mark)), 1),
            };
            self.at += length;
            if let Some(kind) = kind {
                return Some(Token { kind, bytes: &rest[..length], start });
            }
        }
    }
}

fn in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn comment_length(text: &[u8]) -> Option<usize> {
    memmem::find(&text[2..], b"*/").map(|end| end + 4)
}

/// Up to the first line end that no backslash continues.
fn line_length(text: &[u8]) -> usize {
    let mut start = 0;
    for end in memchr::memchr2_iter(b'\n', b'\r', text) {
        let ends_a_continued_crlf = end == start && text[end - 1..=end] == *b"\r\n";
        if !ends_a_continued_crlf && !ends_with_backslash(&text[start..end]) {
            return end;
        }
        start = end + 1;
    }
    text.len()
}

/// In GBK, the second byte of a character may be that of a backslash.
fn ends_with_backslash(line: &[u8]) -> bool {
    let Some(before) = line.strip_suffix(b"\\") else { return false };
    let awaits_second_byte = |awaits: bool, byte: &u8| !awaits && *byte > 0x80;
    str::from_utf8(before).is_ok() || !before.iter().fold(false, awaits_second_byte)
}

/// Of `R"end(text)end"`.
fn raw_string_length(text: &[u8]) -> usize {
    const LONGEST_DELIMITER: usize = 16;
    let opener = text[2..].iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(');
    let Some(length) = opener else { return 1 + quoted_length(&text[1..]) };
    let closer = [b")", &text[2..2 + length], b"\""].concat();
    memmem::find(text, &closer).map_or(text.len(), |at| at + closer.len())
}

/// A block comment that opens in a directive carries it past the end of its line.
fn directive_length(text: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match &text[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            rest @ [b'/', b'/', ..] => line_length(rest),
            rest @ [b'/', b'*', ..] => match comment_length(rest) {
                Some(length) => length,
                None => return at,
            },
            rest @ [b'"', ..] => quoted_length(rest),
            _ => 1,
        };
    }
}

/// A quote that is never closed ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += match text[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            [byte, ..] if byte == text[0] => return at + 1,
            _ => 1,
        };
    }
}

fn number_length(text: &[u8]) -> usize {
    let goes_on = |pair: &&[u8]| match pair {
        [b'e' | b'E', b'+' | b'-'] | [_, b'.' | b'\''] => true,
        _ => in_word(&pair[1]),
    };
    1 + text.windows(2).take_while(goes_on).count()
}
