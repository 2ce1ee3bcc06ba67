//! The decoder of the fast path.
//!
//! It takes an entry only if the thorough decoder would build the same one. On anything else it
//! answers `None`, so it needs no messages, positions or recovery. The one exception is a tensor at
//! fault, the commonest slip, which it hands to the thorough decoder alone.

mod attrs;
mod keys;
mod layout;
mod names;
mod tensors;

use opwright_ir::Name;
#[cfg(target_arch = "x86_64")]
use opwright_json::Avx2;
use opwright_json::{Baseline, Cursor, Vector};
use opwright_registry::{Port, Prototype};
use opwright_report::Diagnostic;

use self::attrs::Attrs;
use self::keys::{Key, Object};
use self::layout::Layout;
use self::tensors::Tensors;
use crate::entry::{Entry, required};
use crate::file_name::given_stem;

/// Reads an array. A macro, since a closure that is not inlined would pin the cursor to memory.
macro_rules! items {
    ($cursor:ident, $item:expr) => {{
        $cursor.open(b'[')?;
        let mut more = !$cursor.eat("]");
        while more {
            $item;
            more = $cursor.more(b']')?;
        }
    }};
}

use items;

pub(crate) struct Decoder {
    /// The faults of the latest entry, with spans and pointers from its start.
    pub found: Vec<Diagnostic>,
    /// How many of its inputs are absent.
    placeholders: usize,
    layout: Layout,
    /// The ranges of one tensor as written, before they are spread over its dims.
    ranges: Vec<(i64, i64)>,
    #[cfg(target_arch = "x86_64")]
    avx2: Option<Avx2>,
}

impl Default for Decoder {
    fn default() -> Self {
        Self {
            found: Vec::new(),
            placeholders: 0,
            layout: Layout::default(),
            ranges: Vec::new(),
            #[cfg(target_arch = "x86_64")]
            avx2: Avx2::detect(),
        }
    }
}

impl Decoder {
    /// Gives the op type, which it leaves for the caller to store, and the position after the entry.
    #[inline(always)]
    pub fn decode<'a>(
        &mut self,
        text: &'a [u8],
        entry: &mut Entry,
    ) -> Option<(&'a str, Cursor<'a>)> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2 {
            return self.decode_with(avx2, text, entry);
        }
        self.decode_with(Baseline, text, entry)
    }

    #[inline(always)]
    pub fn decode_with<'a>(
        &mut self,
        vector: impl Vector,
        text: &'a [u8],
        entry: &mut Entry,
    ) -> Option<(&'a str, Cursor<'a>)> {
        entry.clear();
        self.placeholders = 0;
        if !self.found.is_empty() {
            self.found.clear();
        }
        let Self { found, placeholders, layout, ranges, .. } = self;
        let mut tensors = Tensors::new(text, ranges, placeholders, found);
        let mut op_type = "";
        let end = vector.run(
            #[inline(always)]
            || members(vector, Cursor::new(text), layout, &mut tensors, entry, &mut op_type),
        );
        Some((op_type, end?))
    }

    /// Whether the latest entry has the tensors that GE's parser counts.
    #[inline(always)]
    pub fn has_enough_tensors(&self, entry: &Entry, prototype: &Prototype) -> bool {
        let suffices =
            |count, ports: &[Port]| count >= ports.len() || count >= required(ports).count();
        suffices(entry.inputs.len() - self.placeholders, &prototype.inputs)
            && suffices(entry.outputs.len(), &prototype.outputs)
    }
}

#[inline(always)]
fn members<'a>(
    vector: impl Vector,
    mut cursor: Cursor<'a>,
    layout: &mut Layout,
    tensors: &mut Tensors<'a, '_>,
    entry: &mut Entry,
    op_type: &mut &'a str,
) -> Option<Cursor<'a>> {
    let (mut attrs, mut seen) = (Attrs::default(), 0);
    let mut turn = layout.start(vector, &mut cursor)?;
    loop {
        ensure(seen & turn.entry_keys() == 0)?;
        seen |= turn.entry_keys();
        cursor.prefetch();
        if turn.enters(Object::Input) | turn.enters(Object::Output) {
            let slots =
                if turn.enters(Object::Input) { &mut entry.inputs } else { &mut entry.outputs };
            turn = tensors.read(vector, &mut cursor, layout, turn, slots)?;
        } else if turn.enters(Object::Attr) {
            turn = attrs.read(vector, &mut cursor, layout, turn, &mut entry.attrs)?;
        } else if turn.is_at(Key::Edge) {
            break;
        } else {
            if turn.is_at(Key::Op) {
                *op_type = cursor.plain_string()?;
            } else {
                cursor = rare_member(cursor, layout.key(turn), entry)?;
            }
            turn = layout.follow(vector, turn, &mut cursor)?;
        }
    }
    let is_clean = tensors.are_in_order(entry) && attrs.are_distinct(&entry.attrs);
    ensure(is_clean && !op_type.is_empty()).map(|()| cursor)
}

#[cold]
#[inline(never)]
fn rare_member<'a>(mut cursor: Cursor<'a>, key: Key, entry: &mut Entry) -> Option<Cursor<'a>> {
    let is_clean = match key {
        Key::Name => {
            entry.name = Name::from(cursor.plain_string()?);
            entry.name.is_empty() || given_stem(entry).is_some()
        }
        _ => cursor.int()? == 0,
    };
    ensure(is_clean).map(|()| cursor)
}

/// A value that is read later, once the key that it depends on is in.
#[derive(Clone, Copy, Default)]
struct Skipped<'a> {
    start: Cursor<'a>,
    end: Cursor<'a>,
}

#[inline(always)]
fn skip<'a>(cursor: &mut Cursor<'a>) -> Option<Skipped<'a>> {
    let start = *cursor;
    *cursor = start.skip_unchecked()?;
    Some(Skipped { start, end: *cursor })
}

impl<'a> Skipped<'a> {
    fn read<T>(mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
        let value = read(&mut self.start)?;
        (self.start.rest().len() == self.end.rest().len()).then_some(value)
    }
}

#[inline(always)]
fn ensure(condition: bool) -> Option<()> {
    condition.then_some(())
}
