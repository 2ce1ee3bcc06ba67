//! The attrs of a clean entry.

use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_ir::{Attr, AttrType, AttrValue, DataType, Ints, Name};
use opwright_json::Cursor;

use super::{Decoder, Layout, are_distinct, ensure, items, members, skip};
use crate::{constant, spelling};

#[inline(never)]
pub(super) fn attrs<'a>(
    mut cursor: Cursor<'a>,
    decoder: &mut Decoder,
    attrs: &mut Vec<Attr>,
) -> Option<Cursor<'a>> {
    let (mut marks, mut may_clash) = (0, false);
    items!(cursor, {
        attrs.push(const { Attr { name: Name::const_new(""), value: AttrValue::Bool(false) } });
        let (start, attr) = (cursor, attrs.last_mut()?);
        match usual_attr(&mut cursor, &decoder.layout, attr) {
            Some(name) => {
                may_clash |= marks & mark(name) != 0;
                marks |= mark(name);
            }
            None => (cursor, may_clash) = (any_attr(start, attr)?, true),
        }
    });
    ensure(attrs.len() <= MAX_OP_ITEMS && (!may_clash || are_distinct(attrs, |attr| &attr.name)))?;
    Some(cursor)
}

/// One bit of 64, which tells most names apart.
#[inline(always)]
fn mark(name: &str) -> u64 {
    1 << ((name.len() + name.bytes().last().map_or(0, usize::from)) % 64)
}

/// Reads an attr that has just the required members, in their usual order, and gives its name. It
/// works in place: moving a value just after writing it would stall on the stores.
#[inline(always)]
fn usual_attr<'a>(cursor: &mut Cursor<'a>, layout: &Layout, attr: &mut Attr) -> Option<&'a str> {
    ensure(cursor.eat_phrase(&layout.attr_name))?;
    let name = cursor.plain_string()?;
    attr.name = name.into();

    ensure(!name.is_empty() && cursor.eat_phrase(&layout.attr_type))?;
    let attr_type = attr_type(cursor)?;

    ensure(cursor.eat_phrase(&layout.attr_value))?;
    match attr_type {
        AttrType::Int => attr.value = AttrValue::Int(cursor.int()?),
        AttrType::Bool => attr.value = AttrValue::Bool(cursor.bool()?),
        AttrType::ListInt => {
            attr.value = AttrValue::ListInt(Ints::new());
            let AttrValue::ListInt(ints) = &mut attr.value else { return None };
            ensure(cursor.eat_phrase(&layout.first_int))?;
            let (values, count) = cursor.small_ints(&layout.after_comma)?;
            *ints = Ints::from_buf_and_len(values, count);
            ensure(cursor.eat_phrase(&layout.end_of_ints))?;
        }
        _ => {
            let mut copy = *cursor;
            attr.value = attr_value(&mut copy, attr_type)?;
            *cursor = copy;
        }
    }
    cursor.eat_phrase(&layout.end_of_object).then_some(name)
}

#[inline(never)]
fn any_attr<'a>(mut cursor: Cursor<'a>, Attr { name, value }: &mut Attr) -> Option<Cursor<'a>> {
    let (mut known_type, mut skipped) = (None, None);
    members! { cursor, required: 3, read: 0,
        "name" => *name = cursor.plain_string()?.into(),
        "type" => known_type = Some(attr_type(&mut cursor)?),
        "value" => match known_type {
            Some(known_type) => *value = attr_value(&mut cursor, known_type)?,
            None => skipped = Some(skip(&mut cursor)?),
        },
        "param_type" => cursor.plain_string()?,
    }
    if let Some(skipped) = skipped {
        *value = skipped.read(|cursor| attr_value(cursor, known_type?))?;
    }
    ensure(!name.is_empty()).map(|()| cursor)
}

#[inline(always)]
fn attr_type(cursor: &mut Cursor) -> Option<AttrType> {
    if cursor.eat("\"int\"") {
        Some(AttrType::Int)
    } else if cursor.eat("\"list_int\"") {
        Some(AttrType::ListInt)
    } else if cursor.eat("\"bool\"") {
        Some(AttrType::Bool)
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
