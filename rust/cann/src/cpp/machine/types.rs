//! Making a value of a type: by conversion, by a constructor, or as a copy.

use opwright_report::{Span, quoted};

use super::{Argument, Machine, undeclared};
use crate::cpp::heap::Value;
use crate::cpp::syntax::{Declared, Expr, Path, Type};
use crate::cpp::unit::{Entity, Meaning};
use crate::cpp::{Enumeration, Items, Read, Slot, not_read, stuck};
use crate::literal::Number;

/// What the name of a type stands for.
enum Resolved<'m, 'a> {
    Alias(Type<'a>),
    Struct(&'m Entity<'a>),
    Enum(Enumeration),
    /// A class of the API, if of anything.
    Foreign,
}

impl<'m, 'a> Machine<'m, 'a> {
    /// What a variable or parameter gets from this value.
    pub(super) fn pass(&mut self, declared: Declared<'a>, slot: Slot) -> Read<Slot> {
        // A constant reference binds to a temporary where the types differ.
        let may_differ = declared.is_const && matches!(declared.base, Type::Number(_));
        if declared.is_reference && !may_differ && !matches!(self.heap[slot], Value::Braces(_)) {
            return Ok(slot);
        }
        self.convert(declared.base, slot)
    }

    /// `T(a, b)`. With no arguments, it is zero or empty.
    pub(super) fn make(
        &mut self,
        made: Type<'a>,
        arguments: &[Argument],
        span: Span,
    ) -> Read<Slot> {
        let slots = Vec::from_iter(arguments.iter().map(|argument| argument.slot));
        let first = slots.first().map(|&first| &self.heap[first]);
        let (item, items) = match (made, &slots[..], first) {
            (Type::Void, _, Some(Value::Unknown(cause))) => return Err(cause.clone()),
            (Type::Void, ..) => return self.heap.add(Value::Void, span),
            (Type::Auto, &[only], _) => return self.copy(self.heap.unbraced(only)),
            (Type::Named(path), ..) => return self.make_named(path, arguments, span),
            (Type::List(item, None), &[count], Some(Value::Number(_))) => {
                let zero = self.make(*item, &[], span)?;
                (item, self.heap.repeated(count, zero)?)
            }
            (Type::List(item, None), &[begin, end], Some(Value::Iterator(..))) => {
                (item, self.heap.between(begin, end)?)
            }
            (Type::List(item, None), &[count, value], _) => {
                (item, self.heap.repeated(count, value)?)
            }
            (_, &[only], _) => return self.convert(made, only),
            (Type::Pair(_), ..) | (_, [], _) => {
                let braces = self.heap.add(Value::Braces(slots), span)?;
                return self.convert(made, braces);
            }
            _ => return stuck(span, "this constructor is not understood"),
        };
        let items = self.convert_all(*item, &items)?;
        self.heap.add(Value::List(item, items), span)
    }

    pub(super) fn make_named(
        &mut self,
        path: Path<'a>,
        arguments: &[Argument],
        span: Span,
    ) -> Read<Slot> {
        let only = if let [only] = arguments { Some(self.heap.unbraced(only.slot)) } else { None };
        match (self.resolve(path, span)?, only) {
            (Resolved::Alias(aliased), _) => {
                self.nested(span, |it| it.make(aliased, arguments, span))
            }
            (Resolved::Foreign, Some(only))
                if matches!(self.heap[only], Value::Object(_) | Value::Unknown(_)) =>
            {
                self.copy(only).and_then(|copy| self.heap.object(copy).map(|_| copy))
            }
            (Resolved::Foreign, _) => {
                let arguments = match only.map(|only| &self.heap[only]) {
                    Some(Value::Braces(items)) if items.is_empty() => &[],
                    _ => arguments,
                };
                match self.api.construct(path[path.len() - 1], arguments) {
                    Some(object) => self.heap.add(Value::Object(object), span),
                    None => Err(undeclared(path, span)),
                }
            }
            (Resolved::Enum(_) | Resolved::Struct(_), _) if arguments.is_empty() => {
                let braces = self.heap.add(Value::Braces(Vec::new()), span)?;
                self.convert(Type::Named(path), braces)
            }
            (_, Some(_)) => self.convert(Type::Named(path), arguments[0].slot),
            _ => not_read(span, path[path.len() - 1]),
        }
    }

    /// A new slot, with a value of the type.
    pub(super) fn convert(&mut self, wanted: Type<'a>, slot: Slot) -> Read<Slot> {
        let span = self.heap.span(slot);
        self.nested(span, |machine| machine.convert_at(wanted, slot, span))
    }

    fn convert_at(&mut self, wanted: Type<'a>, slot: Slot, span: Span) -> Read<Slot> {
        let value = match (wanted, &self.heap[slot]) {
            (Type::Auto | Type::Void, _)
            | (_, Value::Unknown(_))
            | (Type::Pointer, Value::Pointer(_))
            | (Type::Pair(_), Value::Record(_))
            | (Type::Map(_), Value::Map(_)) => return self.copy(slot),
            (Type::Pointer, _) => return self.heap.mismatch(slot, "the address of a variable"),
            (Type::Number(words), _) => match self.heap.number(slot)?.converted(words) {
                Some(number) => Value::Number(number),
                None => return stuck(span, "this number does not fit its type"),
            },
            (Type::Text, Value::Braces(items)) if items.is_empty() => Value::Text(""),
            (Type::Text, _) => Value::Text(self.heap.text(slot)?),
            (Type::List(item, length), _) => Value::List(item, self.list(*item, length, slot)?),
            (Type::Pair([key, value]), _) => match *self.heap.contents(slot)? {
                [first, second] => Value::Record(vec![
                    ("first", self.convert(*key, first)?),
                    ("second", self.convert(*value, second)?),
                ]),
                _ => return self.heap.mismatch(slot, "a pair"),
            },
            (Type::Map(parts), _) => self.map(parts, slot)?,
            (Type::Named(path), _) => match (self.resolve(path, span)?, &self.heap[slot]) {
                (Resolved::Alias(aliased), _) => return self.convert(aliased, slot),
                (Resolved::Enum(of), _) => match self.heap.number(slot)? {
                    Number::Int(number @ 0..=0xFFFF) => Value::Member(of, number as i64),
                    _ => return self.heap.mismatch(slot, "a member of an enum"),
                },
                (Resolved::Struct(_), Value::Record(_)) => return self.copy(slot),
                (Resolved::Struct(class), _) => self.record(class, slot)?,
                (Resolved::Foreign, _) => {
                    return self.make_named(path, &[Argument { slot, span }], span);
                }
            },
        };
        self.heap.add(value, span)
    }

    pub(super) fn convert_all(&mut self, wanted: Type<'a>, slots: &[Slot]) -> Read<Vec<Slot>> {
        slots.iter().map(|&slot| self.convert(wanted, slot)).collect()
    }

    fn list(&mut self, item: Type<'a>, length: Option<&Expr<'a>>, slot: Slot) -> Read<Vec<Slot>> {
        let span = self.heap.span(slot);
        let items = self.heap.items(slot, self.items_of(item, span)?)?;
        let mut items = self.convert_all(item, &items)?;
        if let Some(length) = length {
            let length = self.evaluate(length).and_then(|length| self.heap.count(length))?;
            while items.len() < length {
                items.push(self.make(item, &[], span)?);
            }
        }
        Ok(items)
    }

    fn items_of(&self, mut item: Type<'a>, span: Span) -> Read<Items> {
        loop {
            self.unit.context.spend(1, span)?;
            item = match item {
                Type::Number(_) | Type::Text | Type::Pointer => return Ok(Items::OtherScalars),
                Type::Named(path) => match self.resolve(path, span)? {
                    Resolved::Alias(aliased) => aliased,
                    Resolved::Enum(_) => return Ok(Items::Members),
                    _ => return Ok(Items::Compounds),
                },
                _ => return Ok(Items::Compounds),
            };
        }
    }

    /// Of two pairs with one key, the first counts.
    fn map(&mut self, parts: &'a [Type<'a>; 2], slot: Slot) -> Read<Value<'a>> {
        let (written, mut pairs) = (self.heap.items(slot, Items::Compounds)?, Vec::new());
        for pair in self.convert_all(Type::Pair(parts), &written)? {
            if let Err(at) = self.search(&pairs, self.heap.fields(pair)?[0].1)? {
                pairs.insert(at, pair);
            }
        }
        Ok(Value::Map(pairs))
    }

    /// A struct with neither a constructor nor a base, from braces.
    fn record(&mut self, class: &Entity<'a>, slot: Slot) -> Read<Value<'a>> {
        let span = self.heap.span(slot);
        let is_plain = matches!(class.meaning, Meaning::Class(_, []))
            && self.unit.called(class.name).nth(1).is_none();
        let given = match &self.heap[slot] {
            Value::Braces(given) if is_plain => given.clone(),
            _ => return stuck(span, format!("{} is not a plain struct", quoted(class.name))),
        };
        let fields = self.unit.fields_of(class, span)?;
        if given.len() > fields.len() {
            return stuck(span, "these are more values than there are fields");
        }
        let fields = fields.into_iter().enumerate().map(|(at, (entity, field))| {
            let value = match given.get(at) {
                Some(&given) => self.pass(field.declared, given)?,
                None => self.initial_value(field)?,
            };
            Ok((entity.name, value))
        });
        fields.collect::<Read<_>>().map(Value::Record)
    }

    pub(super) fn copy(&mut self, slot: Slot) -> Read<Slot> {
        let span = self.heap.span(slot);
        let value = match self.heap[slot].clone() {
            Value::Braces(items) => Value::List(&Type::Auto, self.convert_all(Type::Auto, &items)?),
            Value::List(item, items) => Value::List(item, self.convert_all(Type::Auto, &items)?),
            Value::Map(pairs) => Value::Map(self.convert_all(Type::Auto, &pairs)?),
            Value::Record(mut fields) => {
                for (_, field) in &mut fields {
                    *field = self.convert(Type::Auto, *field)?;
                }
                Value::Record(fields)
            }
            Value::Object(object) => Value::Object(self.api.copy(object, &self.heap, span)?),
            value => value,
        };
        self.heap.add(value, span)
    }

    fn resolve(&self, path: Path<'a>, span: Span) -> Read<Resolved<'m, 'a>> {
        let is_type = |it: &Meaning| matches!(it, Meaning::Class(..) | Meaning::Alias(_));
        Ok(match self.unit.find(path, self.frame.scope, span, is_type)? {
            Some(&Entity { meaning: Meaning::Alias(aliased), .. }) => Resolved::Alias(aliased),
            Some(class) => Resolved::Struct(class),
            None if self.unit.template_parameters.contains(path[0]) => Resolved::Alias(Type::Auto),
            None => Enumeration::named(path).map_or(Resolved::Foreign, Resolved::Enum),
        })
    }
}
