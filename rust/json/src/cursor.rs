//! The pull reader of the fast path.

use crate::vector::prefetch;
use crate::words::{GAP, after_plain_text, after_white_space, next_line, small_int};
use crate::{Number, Phrase, Vector};

/// Reads tokens from borrowed bytes. A method that gives an `Option` skips white space before its
/// token, and answers `None` for whatever it does not handle, be that a fault, the end of the bytes,
/// or valid JSON that is merely unusual. The position means nothing after that.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// The bytes not yet read.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        match *self.rest {
            [byte, ..] if byte > b' ' => Some(byte),
            _ => {
                self.rest = after_white_space(self.rest);
                self.rest.first().copied()
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Option<()> {
        if self.rest.first() != Some(&byte) && self.peek()? != byte {
            return None;
        }
        self.rest = &self.rest[1..];
        Some(())
    }

    /// Reads `text` if it stands exactly at the position. With a constant, this is a load and a
    /// comparison or two, so readers try the tokens that they know before they scan for one.
    #[inline(always)]
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    /// Like [`eat`](Self::eat), for a text that is no constant. It may miss one that ends within the
    /// last 32 bytes.
    #[inline(always)]
    pub fn eat_phrase<T>(&mut self, vector: impl Vector, phrase: &Phrase<T>) -> bool {
        let Some(rest) = phrase.strip_from(vector, self.rest) else { return false };
        self.rest = rest;
        true
    }

    /// Like [`eat_phrase`](Self::eat_phrase) in less code, but it misses one of over 32 bytes.
    #[inline(always)]
    pub(crate) fn eat_short_phrase(&mut self, vector: impl Vector, phrase: &Phrase) -> bool {
        phrase.is_short() && self.eat_phrase(vector, phrase)
    }

    /// Asks for 128 bytes some way ahead. The processor's own guess stops at the end of each page.
    #[inline(always)]
    pub fn prefetch(&self) {
        const AHEAD: usize = 2 << 10;
        const LINE: usize = 64;
        for offset in [AHEAD, AHEAD + LINE] {
            prefetch(self.rest.as_ptr().wrapping_add(offset));
        }
    }

    /// The bytes that were read from an `earlier` position to this one.
    #[inline]
    pub fn since(&self, earlier: Self) -> &'a [u8] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }

    /// Reads the colon after a key.
    #[inline(always)]
    pub fn colon(&mut self) -> Option<()> {
        if self.eat(": ") { Some(()) } else { self.expect(b':') }
    }

    /// Reads the `[` or `{` that opens an array or object, up to the next token.
    #[inline(always)]
    pub fn open(&mut self, opener: u8) -> Option<()> {
        if let Some(gap) = self.rest.first_chunk::<GAP>()
            && gap[0] == opener
            && let Some(start) = if gap[1] > b' ' { Some(1) } else { next_line(gap, 1) }
        {
            self.rest = &self.rest[start..];
            return Some(());
        }
        self.expect(opener)?;
        self.peek().map(drop)
    }

    /// After an item of an array or object: whether another follows, or `closer` ends it. If one
    /// follows, it reads up to it.
    #[inline(always)]
    pub fn more(&mut self, closer: u8) -> Option<bool> {
        let usual = self.rest.first_chunk::<GAP>().and_then(
            #[inline(always)]
            |gap| match *gap {
                [b',', b' ', b'!'..=u8::MAX, ..] => Some((2, true)),
                [b',', b'!'..=u8::MAX, ..] => Some((1, true)),
                [b',', ..] => Some((next_line(gap, 1)?, true)),
                [byte, ..] if byte == closer => Some((1, false)),
                _ => next_line(gap, 0).filter(|&at| gap[at] == closer).map(|at| (at + 1, false)),
            },
        );
        if let Some((length, more)) = usual {
            self.rest = &self.rest[length..];
            return Some(more);
        }
        let (&byte, rest) = after_white_space(self.rest).split_first()?;
        self.rest = if byte == b',' { after_white_space(rest) } else { rest };
        if byte == closer { Some(false) } else { (byte == b',').then_some(true) }
    }

    /// Reads an array of integers.
    #[inline(always)]
    pub fn ints(&mut self, mut push: impl FnMut(i64)) -> Option<()> {
        self.open(b'[')?;
        let mut more = !self.eat("]");
        while more {
            push(self.int()?);
            more = self.more(b']')?;
        }
        Some(())
    }

    /// Reads an integer from -1 to 9999 that stands exactly at the position. It may go on, as `12`
    /// does in `12.5`, so the caller must see to what follows.
    #[inline(always)]
    pub(crate) fn start_of_int(&mut self) -> Option<i64> {
        let value;
        (value, self.rest) = small_int(self.rest)?;
        Some(value)
    }

    /// Reads an object that is not empty. `member` reads a key, its colon and its value.
    #[inline(always)]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.open(b'{')?;
        loop {
            member(self)?;
            if !self.more(b'}')? {
                return Some(());
            }
        }
    }

    /// A string of printable ASCII with no escapes.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&'a str> {
        self.expect(b'"')?;
        let end = after_plain_text(self.rest);
        let text = &self.rest[..self.rest.len() - end.len()];
        self.rest = end.strip_prefix(b"\"")?;
        // SAFETY: the scan stopped at the first byte with its high bit set, so `text` is ASCII.
        #[allow(unsafe_code, reason = "checking each short name again costs a tenth of the parse")]
        Some(unsafe { str::from_utf8_unchecked(text) })
    }

    /// An integer that is written as one and fits 64 bits.
    #[inline(always)]
    pub fn int(&mut self) -> Option<i64> {
        if let Number::Int(value) = self.number()? { Some(value) } else { None }
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<Number> {
        if let Some((value, rest)) = small_int(self.rest)
            && !matches!(rest, [b'0'..=b'9' | b'.' | b'e' | b'E', ..])
        {
            self.rest = rest;
            return Some(Number::Int(value));
        }
        self.peek()?;
        let (number, length) = Number::scan(self.rest).ok()?;
        self.rest = &self.rest[length..];
        Some(number)
    }

    #[inline(always)]
    pub fn bool(&mut self) -> Option<bool> {
        self.peek()?;
        if self.eat("true") { Some(true) } else { self.eat("false").then_some(false) }
    }

    /// The position after a value, found by matching its brackets and quotes. It validates
    /// nothing, so the value must be read properly some other time.
    pub fn skip_unchecked(mut self) -> Option<Self> {
        let (mut depth, mut in_string) = (0usize, false);
        self.peek()?;
        loop {
            let length = match (*self.rest.first()?, in_string) {
                (b'\\', true) => 2,
                (b',' | b']' | b'}' | ..=b' ', false) if depth == 0 => return Some(self),
                (byte, _) => {
                    match byte {
                        b'"' => in_string = !in_string,
                        b'[' | b'{' if !in_string => depth += 1,
                        b']' | b'}' if !in_string => depth -= 1,
                        _ => {}
                    }
                    1
                }
            };
            self.rest = self.rest.get(length..)?;
        }
    }
}
