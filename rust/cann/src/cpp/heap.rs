//! Values, and the places that hold them. Nothing is freed until the file has been read.

use std::ops::{Index, IndexMut};

use opwright_report::Span;

use super::syntax::{Function, Path, Type};
use super::{Context, Enumeration, Object, Read, Stuck, stuck};
use crate::literal::Number;

/// A variable, an item or a temporary. A reference is the slot that it refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(usize);

pub(super) type Named<'a> = Vec<(&'a str, Slot)>;

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Void,
    Number(Number),
    Member(Enumeration, i64),
    Text(&'a str),
    /// `{a, b}`, which means nothing until it meets a type.
    Braces(Vec<Slot>),
    /// With the type of its items.
    List(&'a Type<'a>, Vec<Slot>),
    /// Pairs, in order of key.
    Map(Vec<Slot>),
    /// A struct or a pair.
    Record(Named<'a>),
    Pointer(Slot),
    /// A list or map, and a position in it.
    Iterator(Slot, usize),
    /// With the scope that it stands in, and what it has captured.
    Closure(&'a Function<'a>, Path<'a>, Named<'a>),
    Object(Object),
    /// Such as a constant of another file. It does no harm until something depends on it.
    Unknown(Box<Stuck>),
}

/// What a vector holds, which decides what braces mean to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Items {
    Members,
    OtherScalars,
    Compounds,
}

pub(crate) struct Heap<'a> {
    pub context: &'a Context,
    /// Each with the text that first gave it, which a copy keeps.
    values: Vec<(Value<'a>, Span)>,
}

impl<'a> Heap<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        Self { context, values: Vec::new() }
    }

    pub(super) fn add(&mut self, value: Value<'a>, span: Span) -> Read<Slot> {
        self.context.spend(1 + value.size(), span)?;
        self.values.push((value, span));
        Ok(Slot(self.values.len() - 1))
    }

    pub(super) fn overwrite(&mut self, target: Slot, source: Slot) {
        self.values[target.0] = self.values[source.0].clone();
    }

    pub fn span(&self, slot: Slot) -> Span {
        self.values[slot.0].1
    }

    pub fn is_unknown(&self, slot: Slot) -> bool {
        matches!(self[slot], Value::Unknown(_))
    }

    pub fn number(&self, slot: Slot) -> Read<Number> {
        match self[self.unbraced(slot)] {
            Value::Number(number) => Ok(number),
            Value::Member(_, number) => Ok(Number::Int(number.into())),
            Value::Braces(ref items) if items.is_empty() => Ok(Number::Int(0)),
            _ => self.mismatch(slot, "a number"),
        }
    }

    pub(super) fn count(&self, slot: Slot) -> Read<usize> {
        match self.number(slot)? {
            Number::Int(count @ 0..=0xFFFF_FFFF) => Ok(count as usize),
            _ => self.mismatch(slot, "a size"),
        }
    }

    pub fn is_true(&self, slot: Slot) -> Read<bool> {
        match self[slot] {
            // Even `"false"`, as it is a pointer.
            Value::Text(_) => Ok(true),
            _ => Ok(self.number(slot)?.to_f64() != 0.0),
        }
    }

    pub fn text(&self, slot: Slot) -> Read<&'a str> {
        match self[self.unbraced(slot)] {
            Value::Text(text) => self.context.spend(text.len(), self.span(slot)).map(|()| text),
            _ => self.mismatch(slot, "a string"),
        }
    }

    /// The number of a member of this enum.
    pub fn member(&self, slot: Slot, of: Enumeration) -> Read<i64> {
        match self[self.unbraced(slot)] {
            Value::Member(found, number) if found == of && of.member(number).is_some() => {
                Ok(number)
            }
            _ => self.mismatch(slot, "a member of the right enum"),
        }
    }

    pub fn member_name(&self, slot: Slot, of: Enumeration) -> Read<&'static str> {
        self.member(slot, of).map(|number| of.member(number).unwrap_or_default())
    }

    pub fn object(&self, slot: Slot) -> Read<Object> {
        match self[slot] {
            Value::Object(object) => Ok(object),
            _ => self.mismatch(slot, "an object of CANN's"),
        }
    }

    /// The items that a vector gets from this value. They are not copied.
    pub fn items(&self, slot: Slot, wanted: Items) -> Read<Vec<Slot>> {
        let items = match &self[slot] {
            Value::List(_, items) => items,
            Value::Braces(items) => match (&items[..], items.first().map(|&first| &self[first])) {
                ([_], Some(Value::List(_, inner) | Value::Braces(inner)))
                    if wanted != Items::Compounds =>
                {
                    inner
                }
                ([_], Some(Value::List(Type::List(..), inner))) => inner,
                // A number is no member of an enum, so this can only be a count.
                (&[count, item], Some(Value::Number(_))) if wanted == Items::Members => {
                    return self.repeated(count, item);
                }
                (&[begin, end], Some(Value::Iterator(..))) => return self.between(begin, end),
                _ => items,
            },
            _ => return self.mismatch(slot, "a list"),
        };
        self.context.spend(items.len(), self.span(slot)).map(|()| items.clone())
    }

    pub(super) fn repeated(&self, count: Slot, item: Slot) -> Read<Vec<Slot>> {
        let (count, span) = (self.count(count)?, self.span(count));
        self.context.spend(count, span).map(|()| vec![item; count])
    }

    pub(super) fn between(&self, begin: Slot, end: Slot) -> Read<Vec<Slot>> {
        if let (&Value::Iterator(list, begin), &Value::Iterator(same, end)) =
            (&self[begin], &self[end])
            && let Some(items) = self.contents(list)?.get(begin..end).filter(|_| list == same)
        {
            return self.context.spend(items.len(), self.span(list)).map(|()| items.to_vec());
        }
        self.mismatch(begin, "a range within one list")
    }

    /// What a loop over it visits.
    pub(super) fn contents(&self, slot: Slot) -> Read<&[Slot]> {
        match &self[slot] {
            Value::List(_, items) | Value::Braces(items) | Value::Map(items) => Ok(items),
            _ => self.mismatch(slot, "a list"),
        }
    }

    pub(super) fn fields(&self, slot: Slot) -> Read<&Named<'a>> {
        match &self[slot] {
            Value::Record(fields) => Ok(fields),
            _ => self.mismatch(slot, "a plain struct"),
        }
    }

    pub(super) fn mismatch<T>(&self, slot: Slot, expected: &str) -> Read<T> {
        match &self[self.unbraced(slot)] {
            Value::Unknown(cause) => Err(cause.clone()),
            _ => stuck(self.span(slot), format!("this is not {expected}")),
        }
    }

    /// The `a` of `{a}`.
    pub(super) fn unbraced(&self, slot: Slot) -> Slot {
        match &self[slot] {
            Value::Braces(items) if items.len() == 1 => items[0],
            _ => slot,
        }
    }
}

impl Value<'_> {
    pub(super) fn int(value: impl TryInto<i128>) -> Self {
        Self::Number(Number::Int(value.try_into().unwrap_or(i128::MAX)))
    }

    /// What it costs to clone.
    fn size(&self) -> usize {
        match self {
            Self::Braces(items) | Self::List(_, items) | Self::Map(items) => items.len(),
            Self::Record(named) | Self::Closure(.., named) => named.len(),
            _ => 0,
        }
    }
}

impl<'a> Index<Slot> for Heap<'a> {
    type Output = Value<'a>;

    fn index(&self, slot: Slot) -> &Value<'a> {
        &self.values[slot.0].0
    }
}

impl IndexMut<Slot> for Heap<'_> {
    fn index_mut(&mut self, slot: Slot) -> &mut Self::Output {
        &mut self.values[slot.0].0
    }
}
