//! The tensors of an entry.

use std::borrow::Cow;
use std::mem;

use opwright_ir::limits::{MAX_OP_ITEMS, MAX_RANK};
use opwright_ir::{DataType, Format, Shape};
use opwright_json::{Cursor, Node, Spacing, Value, Vector};
use opwright_report::Diagnostic;

use super::keys::{Key, Keys, Object};
use super::layout::{Layout, Turn};
use super::names::Names;
use super::{Skipped, ensure, items, skip};
use crate::entry::{Entry, Side, Slot, Slots};
use crate::spelling::{self, Spelling};
use crate::{constant, thorough};

const REQUIRED: Keys = Key::Format.bit() | Key::Shape.bit() | Key::Dtype.bit();

/// The reader of one entry's tensors. It holds what is needed only now and then.
pub(super) struct Tensors<'a, 'd> {
    /// From the start of the entry.
    text: &'a [u8],
    ranges: &'d mut Vec<(i64, i64)>,
    placeholders: &'d mut usize,
    found: &'d mut Vec<Diagnostic>,
    /// By side.
    names: [Names<'a>; 2],
    /// The turn into this tensor.
    first: Turn,
    /// Whether a value of this tensor could not be read.
    is_suspect: bool,
    /// Its values that wait for the others. Each counts only if its key has been seen.
    waiting: Waiting<'a>,
}

#[derive(Default)]
struct Waiting<'a> {
    name: &'a str,
    port: &'a str,
    constant: Skipped<'a>,
    origin_format: Format,
    origin_shape: Shape,
}

impl<'a, 'd> Tensors<'a, 'd> {
    #[inline(always)]
    pub fn new(
        text: &'a [u8],
        ranges: &'d mut Vec<(i64, i64)>,
        placeholders: &'d mut usize,
        found: &'d mut Vec<Diagnostic>,
    ) -> Self {
        let (names, first, is_suspect, waiting) = Default::default();
        Self { text, ranges, placeholders, found, names, first, is_suspect, waiting }
    }

    /// Reads the tensor that `turn` has led into, and gives the turn that leaves it.
    #[inline(always)]
    pub fn read(
        &mut self,
        vector: impl Vector,
        cursor: &mut Cursor<'a>,
        layout: &mut Layout,
        mut turn: Turn,
        slots: &mut Slots,
    ) -> Option<Turn> {
        self.first = turn;
        let mut slot = slots.push_bare();
        // Plain until a value says otherwise.
        (slot.is_plain, slot.inside) = (true, self.text.len() - cursor.rest().len());
        loop {
            let Slot { desc, is_plain, .. } = slot;
            if turn.is_at(Key::Shape)
                && !(desc.shape.spilled() | desc.origin_shape.spilled())
                && let Some((sizes, rank)) = layout.ints.small_ints(vector, cursor)
            {
                desc.shape = Shape::from_buf_and_len(sizes, rank);
                desc.origin_shape = Shape::from_buf_and_len(sizes, rank);
                *is_plain &= sizes.iter().fold(0, |signs, size| signs | size) >= 0;
            } else if turn.is_at(Key::Format)
                && let Some(format) = usual_format(cursor)
            {
                (desc.format, desc.origin_format) = (format, format);
            } else if turn.is_at(Key::Dtype)
                && let Some(dtype) = usual_dtype(cursor)
            {
                desc.dtype = dtype;
            } else {
                *cursor = self.other_value(*cursor, turn, slots, layout)?;
                slot = slots.last_mut().1;
            }
            let last = turn;
            turn = layout.follow(vector, last, cursor)?;
            if !turn.stays() {
                if last.seen() != REQUIRED || !slot.is_plain {
                    self.finish(slots, last.seen())?;
                }
                return Some(turn);
            }
        }
    }

    /// Whether the tensors are not too many, and have names of their own.
    #[inline(always)]
    pub fn are_in_order(&self, entry: &Entry) -> bool {
        entry.inputs.len().max(entry.outputs.len()) <= MAX_OP_ITEMS
            && self.names[0].are_distinct(&entry.inputs)
            && self.names[1].are_distinct(&entry.outputs)
    }

    /// Steps over a value that it cannot read, and leaves the tensor to the thorough decoder.
    #[cold]
    #[inline(never)]
    fn other_value(
        &mut self,
        start: Cursor<'a>,
        turn: Turn,
        slots: &mut Slots,
        layout: &mut Layout,
    ) -> Option<Cursor<'a>> {
        let (_, slot) = slots.last_mut();
        self.try_value(start, layout.key(turn), turn.seen(), slot, &mut layout.ints).or_else(|| {
            (self.is_suspect, slot.is_plain) = (true, false);
            start.skip_unchecked()
        })
    }

    #[inline(always)]
    fn try_value(
        &mut self,
        mut cursor: Cursor<'a>,
        key: Key,
        seen: Keys,
        Slot { desc, is_plain, is_constant, data, .. }: &mut Slot,
        spacing: &mut Spacing,
    ) -> Option<Cursor<'a>> {
        let waiting = &mut self.waiting;
        match key {
            Key::Format => {
                desc.format =
                    or_undefined(spelling::format(cursor.plain_string()?), Format::RESERVED)?;
                desc.origin_format = desc.format;
                *is_plain &= desc.format.is_plain();
            }
            Key::Shape => {
                shape(&mut cursor, spacing, &mut desc.shape)?;
                desc.origin_shape = Shape::from_slice(&desc.shape);
                *is_plain &= !desc.is_dynamic();
            }
            Key::Dtype => {
                desc.dtype =
                    or_undefined(spelling::dtype(cursor.plain_string()?), DataType::UNDEFINED)?;
                *is_plain &= desc.dtype != DataType::UNDEFINED;
            }
            Key::TensorName => waiting.name = cursor.plain_string()?,
            Key::DynamicInput => waiting.port = cursor.plain_string()?,
            Key::ShapeRange => ranges(&mut cursor, self.ranges)?,
            Key::IsConst => *is_constant = cursor.bool()?,
            Key::ConstValue if seen & Key::Dtype.bit() == 0 => {
                waiting.constant = skip(&mut cursor)?
            }
            Key::ConstValue => constant(&mut cursor, desc.dtype, data)?,
            Key::OriginFormat => {
                let spelling = spelling::format(cursor.plain_string()?);
                waiting.origin_format = or_undefined(spelling, Format::RESERVED)?;
            }
            Key::OriginShape => shape(&mut cursor, spacing, &mut waiting.origin_shape)?,
            Key::ParamType => _ = cursor.plain_string()?,
            _ => return None,
        }
        Some(cursor)
    }

    /// For the last of `slots`.
    #[cold]
    #[inline(never)]
    fn finish(&mut self, slots: &mut Slots, seen: Keys) -> Option<()> {
        let (position, slot) = slots.last_mut();
        let side = if self.first.enters(Object::Input) { Side::Input } else { Side::Output };
        let has = |key: Key| seen & key.bit() != 0;
        let naming = Key::TensorName.bit() | Key::DynamicInput.bit();
        let is_whole = slot.is_plain && seen & !naming == REQUIRED
            || !mem::take(&mut self.is_suspect) && self.combine(slot, side, seen).is_some();
        let [name, port] = if is_whole {
            let Waiting { name, port, .. } = self.waiting;
            [has(Key::TensorName).then_some(name), has(Key::DynamicInput).then_some(port)]
        } else {
            self.thoroughly(slot, (side, position))?
        };
        *self.placeholders += usize::from(side == Side::Input && slot.desc.is_absent());
        self.names[side as usize].give(&mut slot.name, name, port, side)
    }

    /// Takes in the values that have waited, and holds all against one another.
    #[inline(always)]
    fn combine(&self, slot: &mut Slot, side: Side, seen: Keys) -> Option<()> {
        let (Slot { desc, is_plain, is_constant, data, .. }, waiting) = (slot, &self.waiting);
        let has = |key: Key| seen & key.bit() != 0;
        ensure(seen & REQUIRED == REQUIRED)?;
        if desc.dtype == DataType::UNDEFINED || desc.format == Format::RESERVED {
            ensure(side == Side::Input && desc.is_absent())?;
        }
        if has(Key::ConstValue) && data.is_empty() {
            waiting.constant.read(|cursor| constant(cursor, desc.dtype, data))?;
        }
        ensure(if *is_constant {
            side == Side::Input && !data.is_empty()
        } else {
            data.is_empty()
        })?;
        if has(Key::OriginFormat) && waiting.origin_format != Format::RESERVED {
            desc.origin_format = waiting.origin_format;
        }
        if has(Key::OriginShape) && !waiting.origin_shape.is_empty() {
            desc.origin_shape = Shape::from_slice(&waiting.origin_shape);
        }
        if has(Key::ShapeRange) || !*is_plain {
            desc.spread_ranges(if has(Key::ShapeRange) { self.ranges } else { &[] }).ok()?;
        }
        *is_plain = *is_plain && desc.is_own_origin();
        Some(())
    }

    /// Hands the tensor to the thorough decoder. Gives its `name` and `dynamic_input`.
    #[cold]
    #[inline(never)]
    fn thoroughly(
        &mut self,
        slot: &mut Slot,
        place: (Side, usize),
    ) -> Option<[Option<&'a str>; 2]> {
        let (tree, true) = slot.tree(self.text)? else { return None };
        slot.reset();
        thorough::decode_tensor(&tree, place, slot, self.found);
        let [name, port] = ["name", "dynamic_input"].map(|key| match tree.get(key) {
            None => Some(None),
            Some(&Node { value: Value::String(Cow::Borrowed(text)), .. }) => Some(Some(text)),
            Some(_) => None,
        });
        Some([name?, port?])
    }
}

#[inline(always)]
fn usual_format(cursor: &mut Cursor) -> Option<Format> {
    if cursor.eat("\"ND\"") {
        Some(Format::ND)
    } else {
        cursor.eat("\"NCHW\"").then_some(Format::NCHW)
    }
}

#[inline(always)]
fn usual_dtype(cursor: &mut Cursor) -> Option<DataType> {
    if cursor.eat("\"float16\"") {
        Some(DataType::FLOAT16)
    } else if cursor.eat("\"float32\"") || cursor.eat("\"float\"") {
        Some(DataType::FLOAT)
    } else {
        cursor.eat("\"int32\"").then_some(DataType::INT32)
    }
}

fn or_undefined<T>(spelling: Spelling<T>, undefined: T) -> Option<T> {
    match spelling {
        Spelling::Usable(value) => Some(value),
        Spelling::Undefined => Some(undefined),
        Spelling::Lost | Spelling::Refused => None,
    }
}

#[inline(never)]
fn shape(cursor: &mut Cursor, spacing: &mut Spacing, shape: &mut Shape) -> Option<()> {
    // Not cleared: one that has been on the heap would stay there, and keep its slot off the hot path.
    *shape = Shape::new();
    spacing.learn_from_ints(cursor, |size| {
        if shape.len() <= MAX_RANK {
            shape.push(size);
        }
    })?;
    ensure(shape.len() <= MAX_RANK)
}

#[inline(always)]
fn ranges(cursor: &mut Cursor, ranges: &mut Vec<(i64, i64)>) -> Option<()> {
    ranges.clear();
    items!(cursor, {
        cursor.open(b'[')?;
        let low = cursor.int()?;
        ensure(cursor.more(b']')?)?;
        ranges.push((low, cursor.int()?));
        ensure(!cursor.more(b']')?)?;
    });
    Some(())
}

#[inline(never)]
fn constant(cursor: &mut Cursor, dtype: DataType, data: &mut Vec<u8>) -> Option<()> {
    items!(cursor, constant::push(dtype, cursor.number()?, data)?);
    ensure(!data.is_empty())
}
