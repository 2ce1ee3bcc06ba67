//! Reading the entries of one piece of a file.

use std::{io, slice};

use opwright_check::Sound;
use opwright_ir::limits::{MAX_JSON_VALUE_BYTES, MAX_JSON_VALUES};
use opwright_json::{Cause, Cursor, Node, Parser, SyntaxError};
use opwright_registry::{Definition, Registry};
use opwright_report::{Content, Diagnostic, Window};

use crate::entry::Entry;
use crate::thorough::{self, Kind};
use crate::{boundary, document, quick};

/// Bytes in a piece. It stays in the second-level cache between being read and being decoded.
pub(crate) const PIECE_BYTES: u64 = 256 << 10;

/// Bytes read past a piece's end, for the entry that straddles it.
const OVERHANG: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Start {
    Document,
    /// The first byte of an entry.
    Entry(u64),
    /// The first thing at or after this offset that looks like an entry.
    Guess(u64),
}

/// What one call of [`Reader::read`] saw.
#[derive(Default)]
pub(crate) struct Piece {
    /// Where the first entry starts, or `None` if no guess could be made.
    pub start: Option<u64>,
    /// Where the first entry that was not read starts, or `None` if nothing is left to read.
    pub next: Option<u64>,
    pub entry_count: u64,
    /// Whether a fault keeps the rest of the file from being read.
    pub is_broken_off: bool,
    /// Each index counts from the start of the piece, and each pointer from its entry.
    pub found: Vec<Diagnostic>,
}

impl Piece {
    /// Takes the diagnostics, as they read for a piece with `earlier` entries before it.
    pub fn found_after(&mut self, earlier: u64) -> Vec<Diagnostic> {
        for Diagnostic { index, pointer, .. } in &mut self.found {
            let Some(index) = index else { continue };
            *index += earlier;
            let pointer = pointer.get_or_insert_default();
            pointer.insert_str(0, itoa::Buffer::new().format(*index));
            pointer.insert(0, '/');
        }
        std::mem::take(&mut self.found)
    }
}

/// An entry on its way past.
pub(crate) struct Item<'a> {
    pub entry: &'a Entry,
    pub kind: Kind,
    pub definition: Option<&'a Definition>,
    pub text: &'a [u8],
    pub offset: u64,
    /// From the start of the piece.
    pub index: u64,
}

impl Item<'_> {
    /// Parses the entry, for a fault that was found after it was read.
    pub fn tree(&self) -> Node<'_> {
        Parser::new(self.text).value(1).expect("the entry has been read before")
    }

    /// Moves a diagnostic, with its pointer, from the entry's text into the file.
    pub fn anchor(&self, diagnostic: &mut Diagnostic) {
        anchor(slice::from_mut(diagnostic), self.offset, self.index);
    }
}

/// Moves diagnostics from the text at `offset` into the file.
fn anchor(found: &mut [Diagnostic], offset: u64, index: u64) {
    for diagnostic in found {
        diagnostic.index = Some(index);
        diagnostic.shift(offset);
    }
}

/// The buffers of one thread.
pub(crate) struct Reader<'r> {
    buffer: Vec<u8>,
    decoder: Decoder<'r>,
}

struct Decoder<'r> {
    registry: &'r Registry,
    quick: quick::Decoder,
    entry: Entry,
}

/// Where a step over some bytes leads.
enum Step {
    /// An entry starts after this many bytes.
    Entry(usize),
    /// The document ends after this many bytes.
    End(usize),
    /// Nothing more can be read.
    Fatal,
    /// The bytes ran out, though the file goes on. Nothing was reported.
    Starved,
}

impl<'r> Reader<'r> {
    pub fn new(registry: &'r Registry) -> Self {
        let (quick, entry) = Default::default();
        Self { buffer: Vec::new(), decoder: Decoder { registry, quick, entry } }
    }

    /// Visits each entry that starts below `limit`. After a guess, it stops early at an entry that
    /// is longer than the overhang: that may be a long way to follow a wrong lead.
    pub fn read(
        &mut self,
        content: Content,
        start: Start,
        limit: u64,
        mut visit: impl FnMut(&Item, &mut Vec<Diagnostic>),
    ) -> io::Result<Piece> {
        let mut window = content.window(&mut self.buffer)?;
        let usual_length =
            |offset| limit.saturating_sub(offset).min(PIECE_BYTES) as usize + OVERHANG;
        let mut piece = Piece::default();
        let mut offset = match start {
            Start::Document => 0,
            Start::Entry(offset) => offset,
            Start::Guess(from) => {
                let bytes = window.read(from, usual_length(from))?;
                let Some(at) = boundary::guess(bytes, usual_length(from) - OVERHANG) else {
                    return Ok(piece);
                };
                from + at as u64
            }
        };
        piece.start = Some(offset);

        let mut length = usual_length(offset);
        loop {
            let (window_start, mut rest) = (offset, window.read(offset, length)?);
            let is_last = rest.len() < length;
            let step = loop {
                let step = match offset {
                    0 => self.decoder.open(rest, is_last, &mut piece.found),
                    _ => {
                        let is_first = start == Start::Document && piece.entry_count == 0;
                        let at = Position { offset, is_first, is_last };
                        self.decoder.entry(rest, at, &mut piece, &mut visit)
                    }
                };
                let Step::Entry(consumed) = step else { break step };
                (offset, rest) = (offset + consumed as u64, &rest[consumed..]);
                // Only this piece can know the first entry for what it is, however late it starts.
                if offset >= limit && piece.entry_count > 0 {
                    break step;
                }
            };
            match step {
                Step::Starved if !matches!(start, Start::Guess(_)) => {
                    length = match offset == window_start {
                        true => (length * 4).min(MAX_JSON_VALUE_BYTES + 1),
                        false => usual_length(offset),
                    };
                    continue;
                }
                Step::Entry(_) | Step::Starved => piece.next = Some(offset),
                Step::End(consumed) => {
                    let text = first_text(&mut window, offset + consumed as u64)?;
                    piece.is_broken_off = text.is_some();
                    piece.found.extend(text.map(document::trailing_text));
                }
                Step::Fatal => piece.is_broken_off = true,
            }
            return Ok(piece);
        }
    }
}

#[derive(Clone, Copy)]
struct Position {
    offset: u64,
    /// Whether this is the first entry of the file.
    is_first: bool,
    /// Whether the bytes at hand reach the end of the file.
    is_last: bool,
}

impl Decoder<'_> {
    fn open(&self, bytes: &[u8], is_last: bool, found: &mut Vec<Diagnostic>) -> Step {
        let mut parser = Parser::new(bytes);
        let mut root = None;
        let more = parser.begin_document().and_then(|()| match parser.eat(b'[') {
            true => Ok(!parser.eat(b']')),
            false => parser.value(0).map(|node| root.replace(node).is_some()),
        });
        // A number that reaches the end of the bytes may go on.
        if root.is_some() && parser.offset() == bytes.len() && !is_last {
            return Step::Starved;
        }
        let step = conclude(&mut parser, more, bytes, is_last, found);
        match (root, step) {
            (Some(root), Step::End(_)) => {
                found.push(document::not_an_array(&root, self.registry));
                Step::Fatal
            }
            (_, step) => step,
        }
    }

    /// Reads an entry, and what stands between it and the next.
    #[inline(always)]
    fn entry(
        &mut self,
        bytes: &[u8],
        at: Position,
        piece: &mut Piece,
        visit: &mut impl FnMut(&Item, &mut Vec<Diagnostic>),
    ) -> Step {
        // Only the full parser counts values, and a longer entry could hold too many.
        let head = &bytes[..bytes.len().min(2 * MAX_JSON_VALUES)];
        let (op_type, end) = self.quick.decode(head, &mut self.entry).unzip();
        let mut definition = op_type.and_then(|op_type| self.registry.get(op_type)).map(|it| &**it);
        // A copy of a name is quicker than a new one.
        match definition {
            Some(known) => self.entry.op_type = known.prototype.op_type.clone(),
            None => self.entry.op_type = op_type.unwrap_or_default().into(),
        }
        let suffices =
            |known: &Definition| self.quick.has_enough_tensors(&self.entry, &known.prototype);
        let end = end.filter(|_| definition.is_none_or(suffices));
        let consumed = |cursor: Cursor| head.len() - cursor.rest().len();
        let (mut kind, mut length) = (Kind::Op(Sound::WHOLE), end.map_or(0, consumed));

        // The faults of the first entry may show that the whole file is meant for another tool.
        let is_clean = self.quick.found.is_empty();
        let step = if let Some(next) = end.and_then(next_entry).filter(|_| is_clean || !at.is_first)
        {
            if !is_clean {
                kind = self.take_faults(at, piece);
            }
            Step::Entry(consumed(next))
        } else {
            let clean_length = end.filter(|_| is_clean).map(consumed);
            let (step, read) = self.carefully(bytes, clean_length, at, piece);
            let Some(read) = read else { return step };
            (kind, length) = read;
            definition = self.registry.get(&self.entry.op_type).map(|found| &**found);
            step
        };
        let (entry, text, index) = (&self.entry, &bytes[..length], piece.entry_count);
        visit(&Item { entry, kind, definition, text, offset: at.offset, index }, &mut piece.found);
        piece.entry_count += 1;
        step
    }

    /// Takes over what the quick decoder has found wrong with the entry's tensors.
    #[cold]
    fn take_faults(&mut self, at: Position, piece: &mut Piece) -> Kind {
        let found = &mut self.quick.found;
        let tensors = !found.iter().any(Diagnostic::is_error);
        anchor(found, at.offset, piece.entry_count);
        piece.found.append(found);
        Kind::Op(Sound { tensors, attrs: true })
    }

    /// Reads with the full parser whatever the quick decoder has not: all, or all after
    /// `clean_length`. If there is an entry to visit, it gives its kind and length.
    #[cold]
    fn carefully(
        &mut self,
        bytes: &[u8],
        clean_length: Option<usize>,
        at: Position,
        piece: &mut Piece,
    ) -> (Step, Option<(Kind, usize)>) {
        let (found, index) = (&mut piece.found, piece.entry_count);
        let mut parser = Parser::new(bytes);
        parser.skip(clean_length.unwrap_or(0));
        let tree = clean_length.is_none().then(|| parser.value(1)).transpose();
        let length = parser.offset();
        let more = tree.as_ref().map_err(Clone::clone).and_then(|_| parser.more(b']'));

        let first = found.len();
        let step = conclude(&mut parser, more, bytes, at.is_last, found);
        anchor(&mut found[first..], at.offset, index);
        let kind = match tree {
            _ if matches!(step, Step::Starved) => None,
            Err(_) => None,
            Ok(None) => Some(Kind::Op(Sound::WHOLE)),
            Ok(Some(tree)) => {
                let first = found.len();
                let kind = thorough::decode(&tree, self.registry, &mut self.entry, found);
                if at.is_first
                    && let Some(code) = thorough::fatal_code(&found[first..])
                {
                    found.extend(document::other_dialect(&tree).map(|other| other.ge_code(code)));
                }
                thorough::point(&mut found[first..], &tree, None);
                anchor(&mut found[first..], at.offset, index);
                Some(kind)
            }
        };
        (step, kind.map(|kind| (kind, length)))
    }
}

/// The position of the next entry, if only a comma and white space stand before it.
#[inline(always)]
fn next_entry(mut cursor: Cursor) -> Option<Cursor> {
    (cursor.more(b']')? && cursor.peek()? == b'{').then_some(cursor)
}

/// Ends a step, given whether the parser found that more entries follow.
fn conclude(
    parser: &mut Parser,
    more: Result<bool, SyntaxError>,
    bytes: &[u8],
    is_last: bool,
    found: &mut Vec<Diagnostic>,
) -> Step {
    // A word, number or character that the bytes cut short may look like another fault.
    const LONGEST_TOKEN: u64 = 64;
    let more = more.and_then(|more| match more && parser.peek().is_none() {
        true => Err(parser.unexpected("an op or `]`")),
        false => Ok(more),
    });
    let may_be_cut = |error: &SyntaxError| match error.cause {
        Cause::End { .. } => true,
        _ => {
            error.span.end + LONGEST_TOKEN > bytes.len() as u64
                && bytes.len() <= MAX_JSON_VALUE_BYTES
        }
    };
    if !is_last && more.as_ref().is_err_and(may_be_cut) {
        return Step::Starved;
    }
    found.extend(parser.tolerated.iter().chain(more.as_ref().err()).map(document::syntax_error));
    match more {
        Ok(true) => Step::Entry(parser.offset()),
        Ok(false) => Step::End(parser.offset()),
        Err(_) => Step::Fatal,
    }
}

/// The offset of the first byte from `offset` on that is not white space.
fn first_text(window: &mut Window, mut offset: u64) -> io::Result<Option<u64>> {
    loop {
        let bytes = window.read(offset, OVERHANG)?;
        let mut cursor = Cursor::new(bytes);
        let is_text = cursor.peek().is_some();
        offset += (bytes.len() - cursor.rest().len()) as u64;
        if is_text || bytes.len() < OVERHANG {
            return Ok(is_text.then_some(offset));
        }
    }
}

/// Decodes the text of one entry on its own, which is too little for the quick decoder to learn from.
pub(crate) fn decode(text: &[u8], registry: &Registry) -> Option<Entry> {
    let mut entry = Entry::default();
    thorough::decode(&Parser::new(text).value(1).ok()?, registry, &mut entry, &mut Vec::new());
    Some(entry)
}
