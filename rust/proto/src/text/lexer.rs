//! The tokens of the text format.

use opwright_report::{BYTE_ORDER_MARK, Diagnostic, Rule, Span, quoted};

/// What is wrong at one place of a text. Each kind of file raises it under a rule of its own.
#[derive(Clone, Debug)]
pub struct Fault {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Fault {
    pub fn under(self, rule: &Rule) -> Diagnostic {
        rule.raise(self.message).maybe_help(self.help).at(self.span, "")
    }
}

pub(super) type Result<T> = std::result::Result<T, Box<Fault>>;

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
}

/// A name or a number.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[cold]
pub(super) fn fault(span: Span, message: impl Into<String>) -> Box<Fault> {
    Box::new(Fault { span, message: message.into(), help: None })
}

impl Word<'_> {
    /// In decimal, octal or hex.
    pub fn integer(self) -> Option<i128> {
        let (sign, digits) = self.text.strip_prefix('-').map_or((1, self.text), |rest| (-1, rest));
        let magnitude = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
            [b'0', ..] => u64::from_str_radix(digits, 8),
            _ => digits.parse(),
        };
        Some(sign * i128::from(magnitude.ok()?))
    }

    pub fn boolean(self) -> Option<bool> {
        match self.text {
            "true" | "True" | "t" | "1" => Some(true),
            "false" | "False" | "f" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn float(self) -> Option<f32> {
        let digits =
            self.text.strip_suffix(['f', 'F']).filter(|it| !it.ends_with(char::is_alphabetic));
        digits.unwrap_or(self.text).parse().ok()
    }

    pub fn is_not(self, expected: &str) -> Box<Fault> {
        fault(self.span, format!("expected {expected}, found {}", quoted(self.text)))
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 } }
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t'..=b'\r' => self.at += 1,
                b'#' => self.at += self.run(usize::MAX, |byte| !b"\r\n".contains(&byte)).len(),
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, symbol: u8) -> bool {
        let found = self.peek() == Some(symbol);
        self.at += usize::from(found);
        found
    }

    /// The offset of the next token.
    pub fn position(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// Passes over bytes, whatever they mean, and returns them. A reader goes on so after a fault.
    pub fn skip_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let skipped = self.run(usize::MAX, belongs);
        self.at += skipped.len();
        skipped
    }

    #[inline]
    fn run(&self, longest: usize, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        &rest[..rest.iter().take(longest).take_while(|&&byte| belongs(byte)).count()]
    }

    #[cold]
    pub fn unexpected(&mut self, expected: &str) -> Box<Fault> {
        if self.peek().is_none() {
            let end = self.text.trim_ascii_end().len();
            let message = format!("expected {expected}, but the file ends here: it is cut short");
            return fault(Span::new(end.saturating_sub(1), end), message);
        }
        let found = self.run(24, |byte| !byte.is_ascii_whitespace());
        let span = Span::new(self.at, self.at + found.len());
        Word { text: &String::from_utf8_lossy(found), span }.is_not(expected)
    }

    pub fn word(&mut self, expected: &str) -> Result<Word<'a>> {
        self.peek();
        let word = self.run(usize::MAX, |byte| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'+')
        });
        match str::from_utf8(word) {
            Ok("") | Err(_) => Err(self.unexpected(expected)),
            Ok(text) => {
                self.at += text.len();
                Ok(Word { text, span: Span::new(self.at - text.len(), self.at) })
            }
        }
    }

    pub fn at_string(&mut self) -> bool {
        matches!(self.peek(), Some(b'"' | b'\''))
    }

    /// Reads adjacent string literals into `bytes`, and returns their span.
    pub fn string(&mut self, bytes: &mut Vec<u8>) -> Result<Span> {
        if !self.at_string() {
            return Err(self.unexpected("a string"));
        }
        bytes.clear();
        let mut span = Span::new(self.at, self.at);
        while self.at_string() {
            self.literal(bytes)?;
            span.end = self.at as u64;
        }
        Ok(span)
    }

    fn literal(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        let (start, quote) = (self.at, self.text[self.at]);
        self.at += 1;
        loop {
            let plain = self.run(usize::MAX, |byte| ![quote, b'\\', b'\n'].contains(&byte));
            bytes.extend_from_slice(plain);
            let after = self.text.get(self.at + plain.len());
            self.at += plain.len() + usize::from(after.is_some());
            match after {
                Some(b'\\') => {
                    let span = Span::new(self.at - 1, self.at);
                    self.escape(bytes).ok_or_else(|| fault(span, "this escape means nothing"))?;
                }
                Some(&byte) if byte == quote => return Ok(()),
                _ => return Err(fault(Span::new(start, start + 1), "this string has no end")),
            }
        }
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        let letter = *self.text.get(self.at)?;
        self.at += usize::from(!letter.is_ascii_digit());
        let byte = match letter {
            b'0'..=b'7' => self.digits(3, 8)?.try_into().ok()?,
            b'x' | b'X' => self.digits(2, 16)? as u8,
            b'u' | b'U' => {
                let code = self.digits(if letter == b'u' { 4 } else { 8 }, 16)?;
                bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes());
                return Some(());
            }
            b'\\' | b'\'' | b'"' | b'?' => letter,
            // These are the control characters from 7 on.
            _ => 7 + b"abtnvfr".iter().position(|&other| other == letter)? as u8,
        };
        bytes.push(byte);
        Some(())
    }

    fn digits(&mut self, longest: usize, radix: u32) -> Option<u32> {
        let digits = self.run(longest, |byte| char::from(byte).is_digit(radix));
        self.at += digits.len();
        let values = digits.iter().filter_map(|&byte| char::from(byte).to_digit(radix));
        values.reduce(|number, digit| number * radix + digit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_can_go_on_after_a_string_that_the_file_cuts_short() {
        let mut lexer = Lexer::new(b"'abc");
        assert_eq!(lexer.string(&mut Vec::new()).unwrap_err().message, "this string has no end");
        assert_eq!((lexer.skip_while(|_| true), lexer.position()), (&[][..], 4));
    }
}
