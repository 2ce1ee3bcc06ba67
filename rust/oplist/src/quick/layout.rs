//! What stands between the values of a tensor or an attr.
//!
//! A program that writes JSON spaces and indents every entry alike. So one look at a piece tells
//! which bytes to expect from each value to the next, and they are compared in one go. Where the
//! text turns out otherwise, it is read token by token.

use opwright_json::{Cursor, Phrase};

use super::ensure;

/// A phrase that is named for a value leads up to it. The default matches nothing.
#[derive(Default)]
pub(super) struct Layout {
    pub format: Phrase,
    pub first_dim: Phrase,
    pub dtype: Phrase,
    pub attr_name: Phrase,
    pub attr_type: Phrase,
    pub attr_value: Phrase,
    pub first_int: Phrase,
    pub after_comma: Phrase,
    pub end_of_ints: Phrase,
    pub end_of_object: Phrase,
}

impl Layout {
    /// The layout of the first tensor in `text` that starts with its format. A wrong guess costs only time.
    pub fn of(text: &[u8]) -> Self {
        let style = Style::of(text).unwrap_or_default();
        Self {
            format: style.phrase(r#"{3"format": "#),
            first_dim: style.phrase(r#", 3"shape": [4"#),
            dtype: style.phrase(r#"3], 3"type": "#),
            attr_name: style.phrase(r#"{3"name": "#),
            attr_type: style.phrase(r#", 3"type": "#),
            attr_value: style.phrase(r#", 3"value": "#),
            first_int: style.phrase("[4"),
            after_comma: style.phrase(" 4"),
            end_of_ints: style.phrase("3]"),
            end_of_object: style.phrase("2}"),
        }
    }
}

#[derive(Default)]
struct Style<'a> {
    /// The line break and indentation before a tensor, which stands two levels deep in its entry.
    /// Empty if all is on one line.
    line: &'a [u8],
    /// What each further level adds to that.
    indent: &'a [u8],
    /// What follows a colon, and a comma within a line.
    space: &'a [u8],
}

impl<'a> Style<'a> {
    fn of(text: &'a [u8]) -> Option<Self> {
        const LOOKAHEAD: usize = 4 << 10;
        let text = &text[..text.len().min(LOOKAHEAD)];
        memchr::memchr_iter(b'[', text).find_map(|at| {
            let mut cursor = Cursor::new(&text[at + 1..]);
            let line = cursor.white_space();
            cursor.expect(b'{')?;
            let indent = cursor.white_space().strip_prefix(line)?;
            // Other objects follow a bracket too, such as the first entry of a file.
            ensure(cursor.plain_string()? == "format")?;
            cursor.expect(b':')?;
            Some(Self { line, indent, space: cursor.white_space() })
        })
    }

    /// In `template`, a digit marks where indented text starts a line, that many levels deep.
    fn phrase(&self, template: &str) -> Phrase {
        let mut text = Vec::with_capacity(64);
        for byte in template.bytes() {
            match byte {
                b'2'..=b'4' if self.line.is_empty() => {}
                b'2'..=b'4' => {
                    text.truncate(text.trim_ascii_end().len());
                    text.extend(self.line);
                    (b'2'..byte).for_each(|_| text.extend(self.indent));
                }
                b' ' => text.extend(self.space),
                _ => text.push(byte),
            }
        }
        Phrase::new(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_phrases_fit_the_text_that_they_are_taken_from() {
        for (start, format, shape) in [
            ("[{\"op\": \"A\", \"input_desc\": [", "{\"format\": ", ", \"shape\": ["),
            ("[{\"name\":\"a\",\"input_desc\":[", "{\"format\":", ",\"shape\":["),
            (
                "[\n{\n \"name\": \"a\",\n \"input_desc\": [\n  ",
                "{\n   \"format\": ",
                ",\n   \"shape\": [\n    ",
            ),
            ("[\r\n\t\t", "{\r\n\t\t\t\"format\": ", ",\r\n\t\t\t\"shape\": [\r\n\t\t\t\t"),
        ] {
            let text = format!("{start}{format}\"ND\"{shape}{:64}", 8);
            let layout = Layout::of(text.as_bytes());
            let mut cursor = Cursor::new(&text.as_bytes()[start.len()..]);
            assert!(cursor.eat_phrase(&layout.format) && cursor.eat("\"ND\""), "{text}");
            assert!(cursor.eat_phrase(&layout.first_dim), "{text}");
        }
    }
}
