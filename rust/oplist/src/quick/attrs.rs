//! The attrs of a clean entry.

use std::mem;

use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_ir::{Attr, AttrType, AttrValue, DataType, Ints, Name};
use opwright_json::{Cursor, Spacing, Vector};

use super::keys::{Key, Keys};
use super::layout::{Layout, Turn};
use super::names::are_distinct;
use super::{Skipped, ensure, items};
use crate::{constant, spelling};

const REQUIRED: Keys = Key::AttrName.bit() | Key::AttrType.bit() | Key::AttrValue.bit();

/// The reader of one entry's attrs.
#[derive(Default)]
pub(super) struct Attrs {
    /// The marks of the names so far, and those that came twice.
    marks: u64,
    clashes: u64,
}

impl Attrs {
    /// Reads the attr that `turn` has led into, and gives the turn that leaves it.
    #[inline(always)]
    pub fn read(
        &mut self,
        vector: impl Vector,
        cursor: &mut Cursor,
        layout: &mut Layout,
        mut turn: Turn,
        attrs: &mut Vec<Attr>,
    ) -> Option<Turn> {
        ensure(attrs.len() < MAX_OP_ITEMS)?;
        let attr = push_blank(attrs)?;
        // The value may come first. It is then read as what it looks like, and again if that was wrong.
        let (mut assumed, mut early) = (None, Skipped::default());
        loop {
            if turn.is_at(Key::AttrName) {
                let name = cursor.plain_string().filter(|name| !name.is_empty())?;
                attr.name = Name::new(name);
                self.clashes |= self.marks & mark(name);
                self.marks |= mark(name);
            } else if turn.is_at(Key::AttrType) {
                let declared = attr_type(cursor)?;
                if turn.seen() & Key::AttrValue.bit() != 0 && assumed != Some(declared) {
                    read_again(early, declared, &mut attr.value)?;
                }
                assumed = Some(declared);
            } else if turn.is_at(Key::AttrValue) {
                let (start, attr_type) = (*cursor, assumed.unwrap_or_else(|| likely_type(*cursor)));
                match read_value(vector, cursor, attr_type, &mut layout.ints, &mut attr.value) {
                    Some(()) => assumed = Some(attr_type),
                    None => *cursor = start.skip_unchecked().filter(|_| assumed.is_none())?,
                }
                early = Skipped { start, end: *cursor };
            } else {
                cursor.plain_string()?;
            }
            let last = turn;
            turn = layout.follow(vector, last, cursor)?;
            if !turn.stays() {
                return ensure(last.seen() & REQUIRED == REQUIRED).map(|()| turn);
            }
        }
    }

    #[inline(always)]
    pub fn are_distinct(&self, attrs: &[Attr]) -> bool {
        self.clashes == 0 || are_distinct(attrs, |attr| &attr.name)
    }
}

/// An attr is filled in place: moving a value just after writing it would stall on the stores.
#[inline(always)]
fn push_blank(attrs: &mut Vec<Attr>) -> Option<&mut Attr> {
    attrs.push(const { Attr { name: Name::const_new(""), value: AttrValue::Bool(false) } });
    attrs.last_mut()
}

/// One bit of 64, which tells most names apart.
#[inline(always)]
fn mark(name: &str) -> u64 {
    1 << ((name.len() + name.bytes().last().map_or(0, usize::from)) % 64)
}

/// For a value that comes before its `type`.
#[inline(always)]
fn likely_type(cursor: Cursor) -> AttrType {
    match cursor.rest().first() {
        Some(b'[') => AttrType::ListInt,
        Some(b'"') => AttrType::String,
        Some(b't' | b'f') => AttrType::Bool,
        _ => AttrType::Int,
    }
}

/// `blank` owns no memory, so it is written over without a call to drop it.
#[inline(always)]
fn read_value(
    vector: impl Vector,
    cursor: &mut Cursor,
    attr_type: AttrType,
    spacing: &mut Spacing,
    blank: &mut AttrValue,
) -> Option<()> {
    let mut fill = |value| mem::forget(mem::replace(blank, value));
    match attr_type {
        AttrType::Int => fill(AttrValue::Int(cursor.int()?)),
        AttrType::Bool => fill(AttrValue::Bool(cursor.bool()?)),
        AttrType::ListInt => match spacing.small_ints(vector, cursor) {
            Some(([a, b, c, d, e], count)) => {
                fill(AttrValue::ListInt(Ints::from_buf_and_len([a, b, c, d, e, 0], count)));
            }
            None => *cursor = read_any_value(*cursor, attr_type, spacing, blank)?,
        },
        _ => *cursor = read_any_value(*cursor, attr_type, spacing, blank)?,
    }
    Some(())
}

#[cold]
#[inline(never)]
fn read_any_value<'a>(
    mut cursor: Cursor<'a>,
    attr_type: AttrType,
    spacing: &mut Spacing,
    value: &mut AttrValue,
) -> Option<Cursor<'a>> {
    *value = if attr_type == AttrType::ListInt {
        let mut ints = Ints::new();
        spacing.learn_from_ints(&mut cursor, |value| ints.push(value))?;
        AttrValue::ListInt(ints)
    } else {
        attr_value(&mut cursor, attr_type)?
    };
    Some(cursor)
}

#[cold]
fn read_again(text: Skipped, attr_type: AttrType, value: &mut AttrValue) -> Option<()> {
    text.read(|cursor| attr_value(cursor, attr_type)).map(|read| *value = read)
}

#[inline(always)]
fn attr_type(cursor: &mut Cursor) -> Option<AttrType> {
    if cursor.eat("\"int\"") {
        Some(AttrType::Int)
    } else if cursor.eat("\"list_int\"") {
        Some(AttrType::ListInt)
    } else if cursor.eat("\"bool\"") {
        Some(AttrType::Bool)
    } else if cursor.eat("\"string\"") {
        Some(AttrType::String)
    } else {
        spelling::attr_type(cursor.plain_string()?)
    }
}

fn attr_value<'a>(cursor: &mut Cursor<'a>, attr_type: AttrType) -> Option<AttrValue> {
    let float = |cursor: &mut Cursor| constant::single(cursor.number()?).map(f64::from);
    let string = |cursor: &mut Cursor<'a>| cursor.plain_string().map(Name::from);
    Some(match attr_type {
        AttrType::Int => AttrValue::Int(cursor.int()?),
        AttrType::Float => AttrValue::Float(float(cursor)?),
        AttrType::Bool => AttrValue::Bool(cursor.bool()?),
        AttrType::String => AttrValue::String(string(cursor)?),
        AttrType::DataType => AttrValue::DataType(match cursor.peek()? {
            b'"' => spelling::data_type_value(cursor.plain_string()?)?,
            _ => Some(DataType(cursor.int()?.try_into().ok()?)).filter(|dtype| dtype.is_known())?,
        }),
        AttrType::ListInt => AttrValue::ListInt(ints(cursor)?),
        AttrType::ListFloat => AttrValue::ListFloat(list(cursor, float)?),
        AttrType::ListBool => AttrValue::ListBool(list(cursor, Cursor::bool)?),
        AttrType::ListString => AttrValue::ListString(list(cursor, string)?),
        AttrType::ListListInt => AttrValue::ListListInt(list(cursor, ints)?),
        _ => return None,
    })
}

fn ints(cursor: &mut Cursor) -> Option<Ints> {
    let mut ints = Ints::new();
    cursor.ints(|value| ints.push(value)).map(|()| ints)
}

fn list<'a, T>(
    cursor: &mut Cursor<'a>,
    read: impl Fn(&mut Cursor<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    items!(cursor, items.push(read(cursor)?));
    Some(items)
}
