//! The parser that builds located trees and explains faults.
//!
//! It recurses, so nothing is inlined into it in a debug build, where no two locals share a slot.

use std::borrow::Cow;

use opwright_ir::limits::{MAX_JSON_DEPTH, MAX_JSON_VALUE_BYTES, MAX_JSON_VALUES};
use opwright_report::{BYTE_ORDER_MARK, Diagnostic, Span, is_lfs_pointer};

use crate::number::NumberError;
use crate::{Cause, Cursor, Member, Node, Number, SyntaxError, Value};

type Parsed<T> = Result<T, SyntaxError>;

/// Parses a whole file, and adds its faults to `faults`. There is a tree unless a fault is fatal.
pub fn parse_document<'a>(bytes: &'a [u8], faults: &mut Vec<Diagnostic>) -> Option<Node<'a>> {
    let mut parser = Parser::new(bytes);
    let parsed = parser.begin_document().and_then(|()| parser.value(0));
    let parsed = parsed.and_then(|node| match parser.peek() {
        None => Ok(node),
        Some(_) => Err(parser.unexpected("the end of the file")),
    });
    faults.extend(parser.tolerated.iter().map(SyntaxError::to_diagnostic));
    parsed.map_err(|error| faults.push(error.to_diagnostic())).ok()
}

pub struct Parser<'a> {
    /// Comments and trailing commas that were read past, so that one run can report them all.
    pub tolerated: Vec<SyntaxError>,
    bytes: &'a [u8],
    at: usize,
    /// Whether `bytes` was cut at the size limit.
    cut: bool,
    value_count: usize,
    /// What the arrays and objects that are open hold so far. Each then takes one allocation.
    open_items: Vec<Node<'a>>,
    open_members: Vec<Member<'a>>,
}

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let cut = bytes.len() > MAX_JSON_VALUE_BYTES;
        Self {
            tolerated: Vec::new(),
            bytes: &bytes[..bytes.len().min(MAX_JSON_VALUE_BYTES)],
            at: 0,
            cut,
            value_count: 0,
            open_items: Vec::new(),
            open_members: Vec::new(),
        }
    }

    /// Steps over bytes that were read in some other way.
    pub fn skip(&mut self, length: usize) {
        self.at = (self.at + length).min(self.bytes.len());
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// Steps over a byte order mark, and refuses a Git LFS pointer and the wide encodings, whose
    /// first characters have a mark or a zero byte.
    pub fn begin_document(&mut self) -> Parsed<()> {
        match self.bytes {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, _, ..] | [b'[' | b'{', 0, ..] => {
                return Err(self.error(Cause::NotUtf8, 0, 1));
            }
            bytes if is_lfs_pointer(bytes) => return Err(self.error(Cause::LfsPointer, 0, 1)),
            bytes if bytes.starts_with(BYTE_ORDER_MARK) => self.at = BYTE_ORDER_MARK.len(),
            _ => {}
        }
        Ok(())
    }

    /// The next byte that is neither white space nor part of a comment.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn peek(&mut self) -> Option<u8> {
        let mut cursor = Cursor::new(&self.bytes[self.at..]);
        let byte = cursor.peek();
        self.at = self.bytes.len() - cursor.rest().len();
        if matches!(byte, Some(b'/' | b'#')) { self.peek_past_comments() } else { byte }
    }

    #[cold]
    fn peek_past_comments(&mut self) -> Option<u8> {
        loop {
            let rest = &self.bytes[self.at..];
            let comment_length = match rest {
                [b' ' | b'\n' | b'\r' | b'\t', ..] => {
                    self.at += 1;
                    continue;
                }
                [b'/', b'*', body @ ..] => memchr::memmem::find(body, b"*/").map(|end| end + 4),
                [b'#', ..] | [b'/', b'/', ..] | [b'/'] => memchr::memchr(b'\n', rest),
                _ => return rest.first().copied(),
            };
            let length = comment_length.unwrap_or(rest.len());
            self.tolerated.push(self.error(Cause::Comment, self.at, length));
            self.at += length;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// After an item of an array or object: whether another follows, or `closer` ends it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn more(&mut self, closer: u8) -> Parsed<bool> {
        let usual = self.quickly(|cursor| {
            let more = cursor.more(closer)?;
            (!more || !matches!(cursor.peek()?, b']' | b'}' | b'/' | b'#')).then_some(more)
        });
        usual.map_or_else(|| self.more_in_general(closer), Ok)
    }

    #[cold]
    fn more_in_general(&mut self, closer: u8) -> Parsed<bool> {
        if !self.eat(b',') {
            if self.eat(closer) {
                return Ok(false);
            }
            return Err(self.unexpected(if closer == b']' { "`,` or `]`" } else { "`,` or `}`" }));
        }
        let comma = self.at - 1;
        let closed = self.eat(closer);
        if closed {
            self.tolerated.push(self.error(Cause::TrailingComma(closer.into()), comma, 1));
        }
        Ok(!closed)
    }

    /// Parses a value that stands within `depth` arrays and objects.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(&mut self, depth: usize) -> Parsed<Node<'a>> {
        let first = self.peek();
        let start = self.at as u32;
        self.value_count += 1;
        // The commonest values are built in their place, with no call.
        let value = match first {
            _ if self.value_count > MAX_JSON_VALUES => None,
            Some(b'"') => self.quickly(Cursor::plain_string).map(|text| Value::String(text.into())),
            Some(b'0'..=b'9') => self.quickly(Cursor::number).map(Value::Number),
            _ => None,
        };
        let value = value.map_or_else(|| self.any_value(first, depth), Ok)?;
        Ok(Node { value, start, end: self.at as u32 })
    }

    #[inline(never)]
    fn any_value(&mut self, first: Option<u8>, depth: usize) -> Parsed<Value<'a>> {
        match first {
            _ if self.value_count > MAX_JSON_VALUES => Err(self.error(Cause::TooManyValues, 0, 1)),
            Some(b'[' | b'{') if depth == MAX_JSON_DEPTH => {
                Err(self.error(Cause::TooDeep, self.at, 1))
            }
            Some(b'[') => self
                .items(b']', depth, Self::value, |parser| &mut parser.open_items)
                .map(Value::Array),
            Some(b'{') => self
                .items(b'}', depth, Self::member, |parser| &mut parser.open_members)
                .map(Value::Object),
            _ => self.scalar(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn items<T>(
        &mut self,
        closer: u8,
        depth: usize,
        read: impl Fn(&mut Self, usize) -> Parsed<T>,
        open: impl Fn(&mut Self) -> &mut Vec<T>,
    ) -> Parsed<Box<[T]>> {
        self.at += 1;
        let first = open(self).len();
        open(self).reserve(8);
        let mut more = !self.eat(closer);
        while more {
            let item = read(self, depth + 1)?;
            open(self).push(item);
            more = self.more(closer)?;
        }
        Ok(open(self).split_off(first).into_boxed_slice())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn member(&mut self, depth: usize) -> Parsed<Member<'a>> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let start = self.at;
        let key = self.string()?;
        let key_span = Span::new(start, self.at);
        if self.quickly(Cursor::colon).is_none() && !self.eat(b':') {
            return Err(self.unexpected("`:`"));
        }
        Ok(Member { key, key_span, value: self.value(depth)? })
    }

    /// Takes what the cursor can read, which is most tokens.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn quickly<T>(&mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
        let mut cursor = Cursor::new(&self.bytes[self.at..]);
        let token = read(&mut cursor)?;
        self.at = self.bytes.len() - cursor.rest().len();
        Some(token)
    }

    fn scalar(&mut self) -> Parsed<Value<'a>> {
        let (value, length) = match &self.bytes[self.at..] {
            [b'"', ..] => return self.string().map(Value::String),
            [b't', b'r', b'u', b'e', ..] => (Value::Bool(true), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Value::Bool(false), 5),
            [b'n', b'u', b'l', b'l', ..] => (Value::Null, 4),
            rest @ [b'-' | b'0'..=b'9', ..] => match Number::scan(rest) {
                Ok((number, length)) => (Value::Number(number), length),
                Err(NumberError::LeadingZero) => {
                    return Err(self.error(Cause::LeadingZero, self.at, 2));
                }
                Err(NumberError::Overflow(length)) => {
                    return Err(self.error(Cause::NumberOverflow, self.at, length));
                }
                Err(NumberError::Malformed(offset)) => {
                    self.at += offset;
                    return Err(self.unexpected("a digit"));
                }
            },
            _ => return Err(self.unexpected("a value")),
        };
        self.at += length;
        Ok(value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        self.quickly(Cursor::plain_string).map_or_else(|| self.any_string(), |text| Ok(text.into()))
    }

    #[cold]
    fn any_string(&mut self) -> Parsed<Cow<'a, str>> {
        self.at += 1;
        let mut text = Cow::Borrowed("");
        loop {
            let rest = &self.bytes[self.at..];
            let Some(length) = rest.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '))
            else {
                return Err(self.end("a closing quote"));
            };
            let piece = str::from_utf8(&rest[..length]);
            text +=
                piece.map_err(|bad| self.error(Cause::NotUtf8, self.at + bad.valid_up_to(), 1))?;
            self.at += length + 1;
            match rest[length] {
                b'"' => return Ok(text),
                b'\\' => text.to_mut().push(self.escape()?),
                _ => return Err(self.error(Cause::ControlCharacter, self.at - 1, 1)),
            }
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        let start = self.at - 1;
        Ok(match self.string_byte()? {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            b'b' => '\x08',
            b'f' => '\x0C',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => {
                let mut units = [self.code_unit(start)?, 0];
                let is_high = (0xD800..0xDC00).contains(&units[0]);
                if is_high && self.string_byte()? == b'\\' && self.string_byte()? == b'u' {
                    units[1] = self.code_unit(start)?;
                }
                let decoded = char::decode_utf16(units).next().and_then(Result::ok);
                decoded.ok_or_else(|| self.error(Cause::LoneSurrogate, start, 6))?
            }
            _ => return Err(self.error(Cause::BadEscape, start, 2)),
        })
    }

    fn code_unit(&mut self, escape_start: usize) -> Parsed<u16> {
        (0..4).try_fold(0, |unit, _| match char::from(self.string_byte()?).to_digit(16) {
            Some(digit) => Ok(unit << 4 | digit as u16),
            None => Err(self.error(Cause::BadEscape, escape_start, self.at - escape_start)),
        })
    }

    fn string_byte(&mut self) -> Parsed<u8> {
        let byte = *self.bytes.get(self.at).ok_or_else(|| self.end("a closing quote"))?;
        self.at += 1;
        Ok(byte)
    }

    /// Blames the word or the character at the current offset.
    pub fn unexpected(&self, expected: &'static str) -> SyntaxError {
        const LONGEST_WORD: usize = 32;
        let rest = &self.bytes[self.at..];
        let rest = &rest[..rest.len().min(LONGEST_WORD)];
        let is_cut_literal =
            |word: &str| word.as_bytes().starts_with(rest) && word.len() > rest.len();
        if ["true", "false", "null"].into_iter().any(is_cut_literal) {
            return self.end(expected);
        }
        let text = rest.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let word =
            text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        match text.chars().next() {
            Some(first) => {
                let found = &text[..word.max(first.len_utf8())];
                self.error(
                    Cause::Unexpected { expected, found: found.into() },
                    self.at,
                    found.len(),
                )
            }
            None => self.error(Cause::NotUtf8, self.at, 1),
        }
    }

    fn end(&self, expected: &'static str) -> SyntaxError {
        if self.cut {
            return self.error(Cause::TooLarge, 0, 1);
        }
        self.error(Cause::End { expected }, self.bytes.trim_ascii_end().len(), 0)
    }

    fn error(&self, cause: Cause, start: usize, length: usize) -> SyntaxError {
        SyntaxError { cause, span: Span::new(start, start + length) }
    }
}
