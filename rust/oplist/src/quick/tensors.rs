//! The tensors on one side of a clean entry.

use std::fmt::Write;

use opwright_ir::limits::{MAX_OP_ITEMS, MAX_RANK};
use opwright_ir::{DataType, Format, Name, Shape, TensorDesc};
use opwright_json::Cursor;

use super::{Decoder, Layout, are_distinct, ensure, items, members, skip};
use crate::constant;
use crate::entry::{Side, Slot, Slots};
use crate::spelling::{self, Spelling};

/// How many of the members every tensor has.
const REQUIRED: u32 = 3;

#[inline(never)]
pub(super) fn tensors<'a>(
    mut cursor: Cursor<'a>,
    Decoder { layout, ranges }: &mut Decoder,
    side: Side,
    slots: &mut Slots,
) -> Option<Cursor<'a>> {
    let mut names = Names::default();
    items!(cursor, {
        let (start, slot) = (cursor, slots.push());
        match usual_members(&mut cursor, layout, &mut slot.desc) {
            Some(is_dynamic) if !is_dynamic && cursor.eat_phrase(&layout.end_of_object) => {}
            Some(_) => cursor = other_members(cursor, REQUIRED, side, slot, &mut names, ranges)?,
            None => cursor = other_members(start, 0, side, slot, &mut names, ranges)?,
        }
    });
    ensure(slots.len() <= MAX_OP_ITEMS && (!names.may_clash || have_own_names(slots)))?;
    Some(cursor)
}

/// Reads the required members, if they come in their usual order and make no placeholder. Most
/// tensors have no others. Gives whether a dim is unknown.
#[inline(always)]
fn usual_members(cursor: &mut Cursor, layout: &Layout, desc: &mut TensorDesc) -> Option<bool> {
    ensure(cursor.eat_phrase(&layout.format))?;
    desc.format = format(cursor).filter(|&format| format != Format::RESERVED)?;
    desc.origin_format = desc.format;

    ensure(cursor.eat_phrase(&layout.first_dim))?;
    let (sizes, rank) = cursor.small_ints(&layout.after_comma)?;
    desc.shape = Shape::from_buf_and_len(sizes, rank);
    desc.origin_shape = Shape::from_buf_and_len(sizes, rank);
    let is_dynamic = sizes.iter().fold(0, |signs, size| signs | size) < 0;

    ensure(cursor.eat_phrase(&layout.dtype))?;
    desc.dtype = dtype(cursor).filter(|&dtype| dtype != DataType::UNDEFINED)?;
    Some(is_dynamic)
}

/// Reads all members but the first `read`, and holds them against one another.
#[inline(never)]
fn other_members<'a>(
    mut cursor: Cursor<'a>,
    read: u32,
    side: Side,
    slot: &mut Slot,
    names: &mut Names<'a>,
    ranges: &mut Vec<(i64, i64)>,
) -> Option<Cursor<'a>> {
    let Slot { name, desc, is_constant, data } = slot;
    let (mut origin_format, mut origin_shape) = (Format::RESERVED, Shape::new());
    let (mut has_dtype, mut skipped) = (read == REQUIRED, None);
    ranges.clear();
    members! { cursor, required: REQUIRED, read: read,
        "format" => desc.format = format(&mut cursor)?,
        "shape" => {
            cursor = shape(cursor, &mut desc.shape)?;
            desc.origin_shape = Shape::from_slice(&desc.shape);
        },
        "type" => (desc.dtype, has_dtype) = (dtype(&mut cursor)?, true),
        "shape_range" => items!(cursor, ranges.push(range(&mut cursor)?)),
        "dynamic_input" => names.add_member(cursor.plain_string()?, side, name)?,
        "is_const" => *is_constant = cursor.bool()?,
        "const_value" => match has_dtype {
            true => cursor = constant(cursor, desc.dtype, data)?,
            false => skipped = Some(skip(&mut cursor)?),
        },
        "name" => names.add(cursor.plain_string()?, name)?,
        "origin_format" => origin_format = format(&mut cursor)?,
        "origin_shape" => cursor = shape(cursor, &mut origin_shape)?,
        "param_type" => cursor.plain_string()?,
    }

    let is_placeholder = desc.dtype == DataType::UNDEFINED;
    if is_placeholder || desc.format == Format::RESERVED {
        ensure(side == Side::Input && desc.is_absent())?;
    }
    if let Some(skipped) = skipped {
        skipped.read(|cursor| constant(*cursor, desc.dtype, data).map(|end| *cursor = end))?;
    }
    ensure(if *is_constant { side == Side::Input && !data.is_empty() } else { data.is_empty() })?;
    desc.origin_format =
        if origin_format == Format::RESERVED { desc.format } else { origin_format };
    if !origin_shape.is_empty() {
        desc.origin_shape = origin_shape;
    }
    desc.spread_ranges(ranges).ok().map(|()| cursor)
}

#[inline(never)]
fn shape<'a>(mut cursor: Cursor<'a>, shape: &mut Shape) -> Option<Cursor<'a>> {
    shape.clear();
    cursor.ints(|size| {
        if shape.len() <= MAX_RANK {
            shape.push(size);
        }
    })?;
    (shape.len() <= MAX_RANK).then_some(cursor)
}

/// The names on one side of an op.
#[derive(Default)]
struct Names<'a> {
    /// The latest `dynamic_input`, and how many tensors in a row have had it.
    port: &'a str,
    members: u32,
    /// Whether there are names other than the members of one port.
    may_clash: bool,
}

impl<'a> Names<'a> {
    fn add(&mut self, text: &str, name: &mut Name) -> Option<()> {
        ensure(name.is_empty())?;
        (*name, self.may_clash) = (text.into(), true);
        Some(())
    }

    fn add_member(&mut self, port: &'a str, side: Side, name: &mut Name) -> Option<()> {
        // A port that comes back after another starts again at 0, which shows up as a clash.
        if !port.bytes().eq(self.port.bytes()) {
            self.may_clash |= self.members > 0 || port.starts_with('_');
            (self.port, self.members) = (port, 0);
        }
        ensure(side == Side::Input && name.is_empty() && !port.is_empty())?;
        *name = port.into();
        match char::from_digit(self.members, 10) {
            Some(digit) => name.push(digit),
            None => write!(name, "{}", self.members).ok()?,
        }
        self.members += 1;
        Some(())
    }
}

fn have_own_names(slots: &[Slot]) -> bool {
    // A name such as `__input1` may be the one that GE gives to a tensor that has none.
    are_distinct(slots, |slot| &slot.name) && !slots.iter().any(|slot| slot.name.starts_with("__"))
}

#[inline(always)]
fn format(cursor: &mut Cursor) -> Option<Format> {
    if cursor.eat("\"ND\"") {
        Some(Format::ND)
    } else if cursor.eat("\"NCHW\"") {
        Some(Format::NCHW)
    } else {
        or_undefined(spelling::format(cursor.plain_string()?), Format::RESERVED)
    }
}

#[inline(always)]
fn dtype(cursor: &mut Cursor) -> Option<DataType> {
    if cursor.eat("\"float16\"") {
        Some(DataType::FLOAT16)
    } else if cursor.eat("\"float32\"") || cursor.eat("\"float\"") {
        Some(DataType::FLOAT)
    } else if cursor.eat("\"int32\"") {
        Some(DataType::INT32)
    } else {
        or_undefined(spelling::dtype(cursor.plain_string()?), DataType::UNDEFINED)
    }
}

fn or_undefined<T>(spelling: Spelling<T>, undefined: T) -> Option<T> {
    match spelling {
        Spelling::Usable(value) => Some(value),
        Spelling::Undefined => Some(undefined),
        Spelling::Lost | Spelling::Refused => None,
    }
}

#[inline(always)]
fn range(cursor: &mut Cursor) -> Option<(i64, i64)> {
    cursor.open(b'[')?;
    let low = cursor.int()?;
    ensure(cursor.more(b']')?)?;
    let high = cursor.int()?;
    ensure(!cursor.more(b']')?).map(|()| (low, high))
}

#[inline(never)]
fn constant<'a>(mut cursor: Cursor<'a>, dtype: DataType, data: &mut Vec<u8>) -> Option<Cursor<'a>> {
    items!(cursor, constant::push(dtype, cursor.number()?, data)?);
    (!data.is_empty()).then_some(cursor)
}
