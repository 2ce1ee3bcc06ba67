//! What is known of the standard library.

use opwright_report::Span;

use super::{Argument, Machine};
use crate::cpp::heap::Value;
use crate::cpp::syntax::{Path, Type};
use crate::cpp::{Items, Read, Slot, Token, not_read, stuck};
use crate::literal::Number;

impl<'a> Machine<'_, 'a> {
    /// `None` if it is no function that is known.
    pub(super) fn library_function(
        &mut self,
        path: Path,
        arguments: &[Argument],
        span: Span,
    ) -> Read<Option<Slot>> {
        let (["std", name] | [name]) = *path else { return Ok(None) };
        let value = match (name, &slots_of(arguments)[..]) {
            ("move", &[value]) => return Ok(Some(value)),
            ("size" | "begin" | "end", &[list]) => return self.inspect(list, name, span).map(Some),
            ("strcmp", &[left, right]) => Value::int(self.compare(left, right)? as i8),
            ("to_string", &[number]) => match self.heap.number(number)? {
                Number::Int(int) => {
                    Value::Text(self.unit.context.arena.alloc_str(&int.to_string()))
                }
                Number::Float(_) => return self.heap.mismatch(number, "an integer"),
            },
            ("for_each", &[begin, end, closure]) => {
                for slot in self.heap.between(begin, end)? {
                    self.call_closure(closure, &[Argument { slot, span }], span)?;
                }
                Value::Void
            }
            _ => return Ok(None),
        };
        self.heap.add(value, span).map(Some)
    }

    pub(super) fn library_method(
        &mut self,
        owner: Slot,
        method: &Token,
        arguments: &[Argument],
    ) -> Read<Slot> {
        let (arguments, span) = (slots_of(arguments), method.span);
        let value = match (&self.heap[owner], method.text, &arguments[..]) {
            (Value::Text(_) | Value::Unknown(_), "c_str" | "data" | "GetString", []) => {
                return Ok(owner);
            }
            (Value::Unknown(cause), ..) => return Err(cause.clone()),
            (_, "at", &[index]) => return self.item(owner, index, span),
            (Value::Map(pairs), "find", &[key]) => {
                Value::Iterator(owner, self.search(pairs, key)?.unwrap_or(pairs.len()))
            }
            (Value::Map(pairs), "count", &[key]) => Value::int(self.search(pairs, key)?.is_ok()),
            (&Value::List(item, _), name, [_, ..])
            | (&Value::List(item, _), name @ "clear", []) => {
                self.change(owner, item, name, &arguments, span).map(|()| Value::Void)?
            }
            (_, name, []) => return self.inspect(owner, name, span),
            _ => return not_read(span, method.text),
        };
        self.heap.add(value, span)
    }

    /// The methods of a list or map that take no argument and change nothing.
    fn inspect(&mut self, list: Slot, method: &str, span: Span) -> Read<Slot> {
        let length = self.heap.contents(list)?.len();
        let value = match method {
            "size" => Value::int(length),
            "empty" => Value::int(length == 0),
            "begin" | "cbegin" => Value::Iterator(list, 0),
            "end" | "cend" => Value::Iterator(list, length),
            "front" => return self.item_at(list, 0, span),
            "back" => return self.item_at(list, length.wrapping_sub(1), span),
            _ => return not_read(span, method),
        };
        self.heap.add(value, span)
    }

    /// The methods that change a list. Each puts new items in the place of some old ones.
    fn change(
        &mut self,
        list: Slot,
        item: &'a Type<'a>,
        method: &str,
        arguments: &[Slot],
        span: Span,
    ) -> Read<()> {
        let length = self.heap.contents(list)?.len();
        let (old, new) = match (method, arguments) {
            ("reserve", [_]) => return Ok(()),
            ("clear", []) => (0..length, Vec::new()),
            ("push_back" | "emplace_back", &[new]) => (length..length, vec![new]),
            ("fill", &[new]) => (0..length, vec![new; length]),
            ("assign", new) => (0..length, self.run_of(new, span)?),
            ("resize", &[count, new]) => {
                let new = self.heap.repeated(count, new)?;
                (length.min(new.len())..length, new.get(length..).unwrap_or_default().to_vec())
            }
            ("insert", &[at, ref new @ ..]) => match self.heap[at] {
                Value::Iterator(same, at) if same == list && at <= length => {
                    (at..at, self.run_of(new, span)?)
                }
                _ => return self.heap.mismatch(at, "a position in this list"),
            },
            _ => return not_read(span, method),
        };
        self.unit.context.spend(length - old.start, span)?;
        let new = self.convert_all(*item, &new)?;
        match &mut self.heap[list] {
            Value::List(_, items) if items.len() == length => drop(items.splice(old, new)),
            _ => return not_read(span, method),
        }
        Ok(())
    }

    /// The items that the arguments of `assign` or `insert` stand for.
    fn run_of(&self, arguments: &[Slot], span: Span) -> Read<Vec<Slot>> {
        match (arguments, arguments.first().map(|&first| &self.heap[first])) {
            (&[braces], Some(Value::Braces(_))) => self.heap.items(braces, Items::Compounds),
            (&[item], _) => Ok(vec![item]),
            (&[begin, end], Some(Value::Iterator(..))) => self.heap.between(begin, end),
            (&[count, item], _) => self.heap.repeated(count, item),
            _ => stuck(span, "these arguments are not understood"),
        }
    }

    /// Of a list by its position, or of a map by its key.
    pub(super) fn item(&self, owner: Slot, index: Slot, span: Span) -> Read<Slot> {
        match &self.heap[owner] {
            Value::Map(pairs) => match self.search(pairs, index)? {
                Ok(at) => Ok(self.heap.fields(pairs[at])?[1].1),
                Err(_) => stuck(span, "the map lacks this key"),
            },
            _ => self.item_at(owner, self.heap.count(index)?, span),
        }
    }

    pub(super) fn item_at(&self, list: Slot, at: usize, span: Span) -> Read<Slot> {
        let item = self.heap.contents(list)?.get(at);
        item.map_or_else(|| stuck(span, "the list has no such item"), |&item| Ok(item))
    }

    /// Where the pair with this key is, or else where it belongs.
    pub(super) fn search(&self, pairs: &[Slot], key: Slot) -> Read<Result<usize, usize>> {
        self.unit.context.spend(pairs.len(), self.heap.span(key))?;
        for (at, &pair) in pairs.iter().enumerate() {
            let [(_, found), _] = self.heap.fields(pair)?[..] else {
                return self.heap.mismatch(pair, "a pair");
            };
            match self.compare(found, key)? {
                order if order.is_eq() => return Ok(Ok(at)),
                order if order.is_gt() => return Ok(Err(at)),
                _ => {}
            }
        }
        Ok(Err(pairs.len()))
    }
}

fn slots_of(arguments: &[Argument]) -> Vec<Slot> {
    arguments.iter().map(|argument| argument.slot).collect()
}
