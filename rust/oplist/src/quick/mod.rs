//! The decoder of the fast path.
//!
//! It takes an entry only if the thorough decoder would build the same one and have nothing to say.
//! On anything else it answers `None`, so it needs no messages, positions or recovery.
//!
//! A tensor or attr is first tried in its usual form, as a few phrases of the `layout` with values
//! between them. Failing that, it is read again token by token.

mod attrs;
mod layout;
mod tensors;

use foldhash::HashSet;
use opwright_ir::Name;
use opwright_json::Cursor;
use opwright_registry::{Port, Prototype};

use self::attrs::attrs;
use self::layout::Layout;
use self::tensors::tensors;
use crate::entry::{Entry, Side, required};
use crate::file_name::given_stem;

/// Reads the members of an object, in any order and each at most once. The first `required` of
/// them must be there, and the first `read` have been read. After a key, the one below it is tried
/// first, so the usual order is straight code.
macro_rules! members {
    (
        $cursor:ident, required: $required:expr, read: $read:expr,
        $($key:literal => $value:expr,)+
    ) => {{
        let mut seen: u32 = (1 << $read) - 1;
        let mut more = match $read {
            0 => $cursor.open(b'{').map(|()| true)?,
            _ => $cursor.more(b'}')?,
        };
        while more {
            let (seen_before, bit) = (seen, 1);
            $(
                if seen & bit == 0 && $cursor.eat_key(concat!('"', $key, "\": ")) {
                    seen |= bit;
                    $value;
                    more = $cursor.more(b'}')?;
                    if !more {
                        break;
                    }
                }
                let bit = bit << 1;
            )+
            let _ = bit;
            ensure(seen != seen_before)?;
        }
        ensure(!seen & ((1 << $required) - 1) == 0)?;
    }};
}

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

use {items, members};

#[derive(Default)]
pub(crate) struct Decoder {
    /// Boxed, or the compiler would copy every phrase to the stack ahead of each loop.
    layout: Box<Layout>,
    /// The ranges of one tensor as written, before they are spread over its dims.
    ranges: Vec<(i64, i64)>,
}

impl Decoder {
    /// Prepares for entries that are laid out like the first in `sample`. Others only take longer.
    pub fn expect_layout_of(&mut self, sample: &[u8]) {
        *self.layout = Layout::of(sample);
    }

    /// Gives the op type as it stands in the text, and the position after the entry. Cursors are
    /// passed by value, to keep them in registers.
    #[inline(always)]
    pub fn decode<'a>(
        &mut self,
        text: &'a [u8],
        entry: &mut Entry,
    ) -> Option<(&'a str, Cursor<'a>)> {
        entry.clear();
        let (mut cursor, mut op_type) = (Cursor::new(text), "");
        members! { cursor, required: 1, read: 0,
            "op" => {
                op_type = cursor.plain_string()?;
                entry.op_type = op_type.into();
            },
            "input_desc" => cursor = tensors(cursor, self, Side::Input, &mut entry.inputs)?,
            "output_desc" => cursor = tensors(cursor, self, Side::Output, &mut entry.outputs)?,
            "attr" => cursor = attrs(cursor, self, &mut entry.attrs)?,
            "name" => {
                entry.name = cursor.plain_string()?.into();
                ensure(entry.name.is_empty() || given_stem(entry).is_some())?;
            },
            "compile_flag" => ensure(cursor.int()? == 0)?,
        }
        ensure(!op_type.is_empty()).map(|()| (op_type, cursor))
    }
}

#[inline]
pub(crate) fn has_enough_tensors(entry: &Entry, prototype: &Prototype) -> bool {
    let present = entry.inputs.iter().filter(|slot| !slot.desc.is_absent()).count();
    let suffices = |count, ports: &[Port]| count >= ports.len() || count >= required(ports).count();
    suffices(present, &prototype.inputs) && suffices(entry.outputs.len(), &prototype.outputs)
}

/// A value that is read later, once the keys that it depends on are in.
#[derive(Clone, Copy)]
struct Skipped<'a> {
    start: Cursor<'a>,
    bytes_after: usize,
}

#[inline(always)]
fn skip<'a>(cursor: &mut Cursor<'a>) -> Option<Skipped<'a>> {
    let start = *cursor;
    *cursor = start.skip_unchecked()?;
    Some(Skipped { start, bytes_after: cursor.rest().len() })
}

impl<'a> Skipped<'a> {
    fn read<T>(mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
        let value = read(&mut self.start)?;
        self.start.peek()?;
        (self.start.rest().len() == self.bytes_after).then_some(value)
    }
}

/// Whether no two items have one name. Any number of them may have none.
#[inline]
fn are_distinct<T>(items: &[T], name: impl Fn(&T) -> &Name) -> bool {
    const FEW: usize = 16;
    if items.len() > FEW {
        let mut seen = HashSet::default();
        return items.iter().map(name).all(|name| name.is_empty() || seen.insert(name));
    }
    let is_new = |(position, item)| {
        name(item).is_empty() || items[..position].iter().all(|earlier| name(earlier) != name(item))
    };
    items.iter().enumerate().skip(1).all(is_new)
}

#[inline(always)]
fn ensure(condition: bool) -> Option<()> {
    condition.then_some(())
}
