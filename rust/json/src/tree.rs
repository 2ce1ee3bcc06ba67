//! JSON values that know where they stand.

use std::borrow::Cow;

use opwright_ir::same_name;
use opwright_report::Span;

use crate::Number;

#[derive(Clone, PartialEq, Debug)]
pub struct Node<'a> {
    pub value: Value<'a>,
    /// Offsets in the bytes that were parsed, which the size limit keeps within 32 bits.
    pub(crate) start: u32,
    pub(crate) end: u32,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Box<[Node<'a>]>),
    /// In the order written, repeated keys included.
    Object(Box<[Member<'a>]>),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Member<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn span(&self) -> Span {
        Span { start: self.start.into(), end: self.end.into() }
    }

    /// None, unless this is an object.
    pub fn members(&self) -> &[Member<'a>] {
        if let Value::Object(members) = &self.value { members } else { &[] }
    }

    /// None, unless this is an array.
    pub fn items(&self) -> &[Self] {
        if let Value::Array(items) = &self.value { items } else { &[] }
    }

    /// The value of a key. Of a repeated key the last counts, as in GE and in Python.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .rev()
            .find(|member| same_name(&member.key, key))
            .map(|member| &member.value)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.value, Value::Array(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    /// What this is, for "expected ..., found ...".
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "an array",
            Value::Object(_) => "an object",
        }
    }

    /// Extends the JSON `pointer` of this node to the value that starts at `offset`, or whose key does.
    pub fn point_to(&self, offset: u64, mut pointer: String) -> String {
        let mut node = self;
        loop {
            let items = node.items();
            let items = &items[..items.partition_point(|item| u64::from(item.start) <= offset)];
            let members = node.members();
            let members = &members[..members.partition_point(|it| it.key_span.start <= offset)];
            node = match items.last().or(members.last().map(|member| &member.value)) {
                Some(child) if offset < child.end.into() => child,
                _ => return pointer,
            };
            pointer.push('/');
            match members.last() {
                Some(member) => member.key.chars().for_each(|letter| match letter {
                    '~' => pointer.push_str("~0"),
                    '/' => pointer.push_str("~1"),
                    _ => pointer.push(letter),
                }),
                None => pointer.push_str(itoa::Buffer::new().format(items.len() - 1)),
            }
        }
    }
}
