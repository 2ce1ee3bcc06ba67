//! The keys of an op list, and the way from one value to the next, token by token.

use opwright_json::Cursor;

/// What a value is, by its key and the object that it stands in. The most usual come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub(super) enum Key {
    Format,
    Shape,
    Dtype,
    TensorName,
    DynamicInput,
    ShapeRange,
    IsConst,
    ConstValue,
    OriginFormat,
    OriginShape,
    ParamType,
    /// A key that a tensor should not have, or has had before.
    Stray,
    AttrName,
    AttrType,
    AttrValue,
    /// The keys of the entry itself start here.
    Op,
    Inputs,
    Outputs,
    Attrs,
    Name,
    CompileFlag,
    /// None: the entry starts or ends here.
    #[default]
    Edge,
}

/// A set of keys.
pub(super) type Keys = u32;

const ENTRY_KEYS: &[(&str, Key)] = &[
    ("op", Key::Op),
    ("input_desc", Key::Inputs),
    ("output_desc", Key::Outputs),
    ("attr", Key::Attrs),
    ("name", Key::Name),
    ("compile_flag", Key::CompileFlag),
];

const TENSOR_KEYS: &[(&str, Key)] = &[
    ("format", Key::Format),
    ("shape", Key::Shape),
    ("type", Key::Dtype),
    ("name", Key::TensorName),
    ("dynamic_input", Key::DynamicInput),
    ("shape_range", Key::ShapeRange),
    ("is_const", Key::IsConst),
    ("const_value", Key::ConstValue),
    ("origin_format", Key::OriginFormat),
    ("origin_shape", Key::OriginShape),
    ("param_type", Key::ParamType),
];

const ATTR_KEYS: &[(&str, Key)] = &[
    ("name", Key::AttrName),
    ("type", Key::AttrType),
    ("value", Key::AttrValue),
    ("param_type", Key::ParamType),
];

impl Key {
    pub const fn bit(self) -> Keys {
        1 << self as u32
    }
}

/// The kinds of object.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(super) enum Object {
    Input,
    Output,
    Attr,
    #[default]
    Entry,
}

/// Where in an entry a value stands. The default is before the entry.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(super) struct Place {
    pub object: Object,
    pub key: Key,
    /// The keys of a tensor or attr so far, `key` included.
    pub seen: Keys,
}

/// The way from the end of a value to the start of the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub to: Place,
    /// The entry's own keys that it passes, each once.
    pub entry_keys: Keys,
    /// Whether it stays within one tensor or attr.
    pub stays: bool,
}

impl Step {
    pub fn read(from: Place, cursor: &mut Cursor) -> Option<Self> {
        if from.object != Object::Entry {
            if cursor.more(b'}')? {
                let to = member(from.object, from.seen, cursor)?;
                return Some(Self { to, entry_keys: 0, stays: true });
            }
            if cursor.more(b']')? {
                return Some(Self { to: first_member(from.object, cursor)?, ..Self::default() });
            }
        }
        let mut step = Self::default();
        let mut more = match from.key {
            Key::Edge => cursor.open(b'{').map(|()| true)?,
            _ => cursor.more(b'}')?,
        };
        while more {
            let key = key(ENTRY_KEYS, cursor)?.filter(|key| step.entry_keys & key.bit() == 0)?;
            step.entry_keys |= key.bit();
            let object = match key {
                Key::Inputs => Object::Input,
                Key::Outputs => Object::Output,
                Key::Attrs => Object::Attr,
                _ => return Some(Self { to: Place { key, ..step.to }, ..step }),
            };
            cursor.open(b'[')?;
            if !cursor.eat("]") {
                return Some(Self { to: first_member(object, cursor)?, ..step });
            }
            more = cursor.more(b'}')?;
        }
        Some(step)
    }
}

fn first_member(object: Object, cursor: &mut Cursor) -> Option<Place> {
    cursor.open(b'{')?;
    member(object, 0, cursor)
}

fn member(object: Object, seen: Keys, cursor: &mut Cursor) -> Option<Place> {
    let is_new = |key: &Key| seen & key.bit() == 0;
    let key = match object {
        Object::Attr => key(ATTR_KEYS, cursor)?.filter(is_new)?,
        _ => key(TENSOR_KEYS, cursor)?.filter(is_new).unwrap_or(Key::Stray),
    };
    Some(Place { object, key, seen: seen | key.bit() })
}

/// Reads a key, and up to its value. Gives `Some(None)` for one that is not `known`.
fn key(known: &[(&str, Key)], cursor: &mut Cursor) -> Option<Option<Key>> {
    // A tensor is found again by looking back for its brace.
    let text = cursor.plain_string().filter(|text| !text.contains('{'))?;
    cursor.colon()?;
    cursor.peek()?;
    Some(known.iter().find(|row| row.0 == text).map(|row| row.1))
}
