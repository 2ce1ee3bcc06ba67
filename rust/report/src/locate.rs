//! From byte spans to lines, columns and excerpts.

use std::io;
use std::sync::Arc;

use crate::{BYTE_ORDER_MARK, Content, Diagnostic, Edit, Label, Place, Span, Window};

/// Bytes of a long line that are kept before a span, of the span, and after it.
const BEFORE: usize = 48;
const MARKED: usize = 48;
const AFTER: usize = 32;
/// A span that starts within this many bytes of its line's start is shown with all of them.
const WHOLE_START: usize = 88;
const ELLIPSIS: &str = "...";

/// What is to be found out about an offset.
enum Wanted<'a> {
    Place(&'a mut Label),
    LineAndColumn(&'a mut (u64, u64)),
}

/// Names the file in each diagnostic, and places its labels and edits in one pass up to the last.
pub fn locate(diagnostics: &mut [Diagnostic], file: &str, content: &Content) -> io::Result<()> {
    let file: Arc<str> = file.into();
    let mut wanted = Vec::new();
    for diagnostic in diagnostics {
        diagnostic.file = Some(file.clone());
        wanted.extend(diagnostic.labels.iter_mut().map(|it| (it.span.start, Wanted::Place(it))));
        for Edit { span, ends, .. } in &mut diagnostic.edits {
            let ends = ends.iter_mut().map(Wanted::LineAndColumn);
            wanted.extend([span.start, span.end].into_iter().zip(ends));
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    wanted.sort_by_key(|&(offset, _)| offset);

    let mut buffer = Vec::new();
    let mut scanner = Scanner::new(content.window(&mut buffer)?)?;
    for (offset, wanted) in wanted {
        match wanted {
            Wanted::Place(label) => label.place = Some(scanner.place(label.span)?),
            Wanted::LineAndColumn(answer) => {
                scanner.advance_to(offset)?;
                *answer = (scanner.line, scanner.column);
            }
        }
    }
    Ok(())
}

impl Place {
    /// A line whose text is not at hand.
    pub fn of_line(line: u64) -> Self {
        Self { line, column: 1, excerpt: String::new(), marked: 0..0 }
    }

    /// For a reader that counts lines itself: `length` characters of `text`, from `column` on.
    pub fn in_line(line: u64, column: u64, text: &str, length: usize) -> Self {
        let offset = |characters| text.char_indices().nth(characters).map_or(text.len(), |at| at.0);
        let start = column.saturating_sub(1) as usize;
        let span = Span::new(offset(start), offset(start.saturating_add(length)));
        let place = (Content::Memory(text.as_bytes()).window(&mut Vec::new()))
            .and_then(|window| Scanner::new(window)?.place(span))
            .expect("reading from memory");
        Self { line: line.max(1), column, ..place }
    }
}

struct Scanner<'a> {
    window: Window<'a>,
    offset: u64,
    line: u64,
    line_start: u64,
    column: u64,
}

impl<'a> Scanner<'a> {
    fn new(mut window: Window<'a>) -> io::Result<Self> {
        // Editors give a byte order mark no column.
        let marked = window.read(0, BYTE_ORDER_MARK.len())? == BYTE_ORDER_MARK;
        let offset = if marked { BYTE_ORDER_MARK.len() as u64 } else { 0 };
        Ok(Self { window, offset, line: 1, line_start: offset, column: 1 })
    }

    fn advance_to(&mut self, target: u64) -> io::Result<()> {
        const BLOCK: u64 = 256 << 10;
        while self.offset < target {
            // The window keeps the bytes that an excerpt will look back at.
            let kept = self.offset.min(WHOLE_START as u64) as usize;
            let length = (target - self.offset).min(BLOCK) as usize;
            let block = self.window.read(self.offset - kept as u64, kept + length)?;
            let Some(mut block @ [_, ..]) = block.get(kept..) else { break };
            self.offset += block.len() as u64;
            if let Some(last) = memchr::memrchr(b'\n', block) {
                self.line += memchr::memchr_iter(b'\n', block).count() as u64;
                block = &block[last + 1..];
                self.line_start = self.offset - block.len() as u64;
                self.column = 1;
            }
            self.column += match block.is_ascii() {
                true => block.len(),
                false => block.iter().filter(|&&byte| starts_character(byte)).count(),
            } as u64;
        }
        Ok(())
    }

    fn place(&mut self, span: Span) -> io::Result<Place> {
        self.advance_to(span.start)?;
        let column_bytes = self.offset - self.line_start;
        let kept = if column_bytes <= WHOLE_START as u64 { column_bytes as usize } else { BEFORE };
        // A few spare bytes show whether the line goes on, and where a character ends.
        let bytes = self.window.read(self.offset - kept as u64, kept + MARKED + AFTER + 4)?;
        let (before, rest) = bytes.split_at(kept.min(bytes.len()));
        let rest = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let boundary = |wanted: usize| {
            (wanted..rest.len()).find(|&at| starts_character(rest[at])).unwrap_or(rest.len())
        };
        let marked_end = boundary(span.end.saturating_sub(span.start).min(MARKED as u64) as usize);
        let end = boundary(MARKED + AFTER);

        let mut excerpt = String::with_capacity(bytes.len() + 2 * ELLIPSIS.len());
        let mut start = 0;
        if column_bytes > kept as u64 {
            excerpt += ELLIPSIS;
            start = before.iter().position(|&byte| starts_character(byte)).unwrap_or(0);
        }
        push_text(&mut excerpt, &before[start..]);
        let marked_start = excerpt.len();
        push_text(&mut excerpt, &rest[..marked_end]);
        let marked = marked_start..excerpt.len();
        push_text(&mut excerpt, &rest[marked_end..end]);
        if end < rest.len() {
            excerpt += ELLIPSIS;
        }
        Ok(Place { line: self.line, column: self.column, excerpt, marked })
    }
}

/// The strict conversion is several times as fast as the lossy one.
fn push_text(excerpt: &mut String, bytes: &[u8]) {
    match str::from_utf8(bytes) {
        Ok(text) => excerpt.push_str(text),
        Err(_) => excerpt.push_str(&String::from_utf8_lossy(bytes)),
    }
}

fn starts_character(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place_of(word: &str, text: &str) -> Place {
        let start = text.find(word).unwrap();
        let mut found = [Diagnostic::default().at(Span::new(start, start + word.len()), "")];
        locate(&mut found, "f", &Content::Memory(text.as_bytes())).unwrap();
        found[0].place().unwrap().clone()
    }

    #[test]
    fn columns_count_characters_and_skip_a_byte_order_mark() {
        let place = place_of("here", "\u{feff}算子 here\r\nnext");
        assert_eq!((place.line, place.column, &*place.excerpt), (1, 4, "算子 here"));
        let place = place_of("next", "a\r\n\r\n  next");
        assert_eq!((place.line, place.column), (3, 3));
    }

    #[test]
    fn long_lines_are_clipped_between_characters() {
        let padding = "算".repeat(200_000);
        let place = place_of("here", &format!("{padding}.here{padding}"));
        assert_eq!(place.column, 200_002);
        assert_eq!(&place.excerpt[place.marked], "here");
        assert!(place.excerpt.starts_with("...算") && place.excerpt.ends_with("算..."));
    }
}
