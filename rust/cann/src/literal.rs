//! Defaults, written as C++ constant expressions. msopgen pastes its defaults into C++, so they are
//! read alike.

use opwright_ir::{AttrType, AttrValue, DataType, Ints, Name, UNKNOWN_DIM, UNKNOWN_RANK};
use opwright_registry::AttrSpec;

use crate::lexer::{Kind, Token};
use crate::limits::MAX_EXPRESSION_DEPTH;

/// With their bits. Of `long int` or `unsigned short`, the word that stands first here counts.
const INTEGER_TYPES: [(&str, u32); 14] = [
    ("int8_t", 8),
    ("int16_t", 16),
    ("int32_t", 32),
    ("int64_t", 64),
    ("uint8_t", 8),
    ("uint16_t", 16),
    ("uint32_t", 32),
    ("uint64_t", 64),
    ("size_t", 64),
    ("char", 8),
    ("short", 16),
    ("long", 64),
    ("int", 32),
    ("unsigned", 32),
];

/// From the loosest to the tightest.
const OPERATORS: [&[u8]; 5] = [b"|", b"&", b"<>", b"+-", b"*/%"];

#[derive(Clone, PartialEq)]
pub(crate) enum Constant {
    Number(Number),
    String(Name),
    List(Vec<Constant>),
}

/// What a file says of a name.
pub(crate) enum Meaning {
    Undeclared,
    /// It is declared, but its value cannot be told.
    Unknown,
    Constant(Constant),
}

/// Takes the parts of a name such as `ge::kAxis`. The first is empty if the name starts with `::`.
pub(crate) type Names<'n> = &'n dyn Fn(&[&str]) -> Meaning;

/// The value of `tokens` as an attr of this type.
pub(crate) fn value(attr_type: AttrType, tokens: &[Token], names: Names) -> Option<AttrValue> {
    let is_empty = match tokens {
        [open, close] => matches!([open.bytes, close.bytes], [b"{", b"}"] | [b"[", b"]"]),
        // A constructor with no arguments, such as `Tensor()`.
        [.., name, open, close] => {
            name.word() == Some(attr_type.header_name()) && open.is(b'(') && close.is(b')')
        }
        _ => false,
    };
    if is_empty {
        return Some(AttrSpec::empty_value(attr_type));
    }
    let found = evaluate(tokens, names)?;
    Some(match attr_type {
        AttrType::Int => AttrValue::Int(found.int()?),
        AttrType::Float => AttrValue::Float(found.float()?),
        AttrType::Bool => AttrValue::Bool(found.bool()?),
        AttrType::String => AttrValue::String(found.string()?),
        AttrType::DataType => AttrValue::DataType(found.dtype()?),
        AttrType::ListInt => AttrValue::ListInt(found.ints()?),
        AttrType::ListFloat => AttrValue::ListFloat(found.list(Constant::float)?),
        AttrType::ListBool => AttrValue::ListBool(found.list(Constant::bool)?),
        AttrType::ListString => AttrValue::ListString(found.list(Constant::string)?),
        AttrType::ListDataType => AttrValue::ListDataType(found.list(Constant::dtype)?),
        AttrType::ListListInt => AttrValue::ListListInt(found.list(Constant::ints)?),
        _ => return None,
    })
}

/// The value of a text that stands on its own, where no name has a meaning.
pub(crate) fn of_text(attr_type: AttrType, text: &[u8]) -> Option<AttrValue> {
    value(attr_type, &Vec::from_iter(crate::lexer::Lexer::new(text)), &|_| Meaning::Undeclared)
}

pub(crate) fn evaluate(tokens: &[Token], names: Names) -> Option<Constant> {
    let mut parser = Parser { tokens, names, depth: 0 };
    parser.expression(0).filter(|_| parser.tokens.is_empty())
}

pub(crate) fn is_number_type(word: &str) -> bool {
    matches!(word, "float" | "double" | "bool") || INTEGER_TYPES.iter().any(|row| row.0 == word)
}

impl Constant {
    pub fn of_int(value: impl Into<i128>) -> Self {
        Self::Number(Number::Int(value.into()))
    }

    pub fn number(&self) -> Option<Number> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn int(&self) -> Option<i64> {
        match self.number()? {
            Number::Int(value) => value.try_into().ok(),
            Number::Float(value) if value.fract() == 0.0 => (value as i128).try_into().ok(),
            Number::Float(_) => None,
        }
    }

    fn float(&self) -> Option<f64> {
        self.number().map(Number::to_f64)
    }

    fn bool(&self) -> Option<bool> {
        self.int().map(|value| value != 0)
    }

    fn string(&self) -> Option<Name> {
        if let Self::String(text) = self { Some(text.clone()) } else { None }
    }

    fn dtype(&self) -> Option<DataType> {
        match self {
            Self::String(name) => DataType::from_name(name),
            _ => Some(DataType(self.int()?.try_into().ok()?)).filter(|dtype| dtype.is_known()),
        }
    }

    fn ints(&self) -> Option<Ints> {
        self.list(Self::int).map(Ints::from)
    }

    fn list<T>(&self, item: fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        if let Self::List(items) = self { items.iter().map(item).collect() } else { None }
    }

    /// Also of the spellings that msopgen files use.
    fn well_known(name: &str) -> Option<Self> {
        match name {
            "True" | "False" => Some(Self::of_int(name == "True")),
            _ => {
                Self::of_library(name).or_else(|| Some(Self::of_int(DataType::from_name(name)?.0)))
            }
        }
    }

    /// Of the names that GE's headers and C++ define.
    pub fn of_library(name: &str) -> Option<Self> {
        Some(match name {
            "true" => Self::of_int(1),
            "false" => Self::of_int(0),
            "UNKNOWN_DIM" => Self::of_int(UNKNOWN_DIM),
            "UNKNOWN_RANK" => Self::List(vec![Self::of_int(UNKNOWN_RANK)]),
            "UNKNOWN_SHAPE" => Self::List(vec![Self::of_int(UNKNOWN_DIM)]),
            "INT_MAX" | "INT32_MAX" => Self::of_int(i32::MAX),
            "INT_MIN" | "INT32_MIN" => Self::of_int(i32::MIN),
            "INT64_MAX" => Self::of_int(i64::MAX),
            "INT64_MIN" => Self::of_int(i64::MIN),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace('\'', "");
        let digits = text.trim_end_matches(['u', 'l']);
        let int = |digits, radix| i128::from_str_radix(digits, radix).ok().map(Self::Int);
        match digits.strip_prefix("0x") {
            Some(digits) => int(digits, 16),
            None if digits.contains(['.', 'e', 'f']) => {
                digits.strip_suffix('f').unwrap_or(digits).parse().ok().map(Self::Float)
            }
            None => int(digits, if digits.starts_with('0') { 8 } else { 10 }),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// As C++ converts it to the type of these words. A float stays as it is written, since
    /// defaults are doubles. `None` if the type cannot hold it.
    pub fn converted(self, type_words: &[&str]) -> Option<Self> {
        let has = |word| type_words.contains(&word);
        if has("float") || has("double") {
            return Some(Self::Float(self.to_f64()));
        } else if has("bool") {
            return Some(Self::Int((self.to_f64() != 0.0).into()));
        }
        let mut types = INTEGER_TYPES.iter();
        let Some(&(name, bits)) = types.find(|(name, _)| has(name)) else { return Some(self) };
        let value = match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        };
        let is_unsigned = has("unsigned") || name.starts_with('u') || name == "size_t";
        let least = if is_unsigned { 0 } else { -(1 << (bits - 1)) };
        (least..least + (1 << bits)).contains(&value).then_some(Self::Int(value))
    }

    /// `<` and `>` stand for the shifts.
    pub fn apply(self, operator: u8, other: Self) -> Option<Self> {
        if let (Self::Int(left), Self::Int(right)) = (self, other) {
            return Some(Self::Int(match operator {
                b'+' => left.checked_add(right)?,
                b'-' => left.checked_sub(right)?,
                b'*' => left.checked_mul(right)?,
                b'/' => left.checked_div(right)?,
                b'%' => left.checked_rem(right)?,
                b'&' => left & right,
                b'|' => left | right,
                b'<' | b'>' if !(0..64).contains(&right) => return None,
                b'<' => left.checked_mul(1 << right)?,
                _ => left >> right,
            }));
        }
        let (left, right) = (self.to_f64(), other.to_f64());
        Some(Self::Float(match operator {
            b'+' => left + right,
            b'-' => left - right,
            b'*' => left * right,
            b'/' => left / right,
            _ => return None,
        }))
    }
}

struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    names: Names<'t>,
    depth: usize,
}

impl<'a> Parser<'_, 'a> {
    /// Takes the operators from `level` of [`OPERATORS`] on.
    fn expression(&mut self, level: usize) -> Option<Constant> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut result = self.expression(level + 1)?;
        while let Some(operator) = self.eat(operators) {
            if matches!(operator, b'<' | b'>') {
                self.eat(&[operator])?;
            }
            let right = self.expression(level + 1)?.number()?;
            result = Constant::Number(result.number()?.apply(operator, right)?);
        }
        Some(result)
    }

    fn operand(&mut self) -> Option<Constant> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_EXPRESSION_DEPTH)?;
        let value = match self.eat(b"+-({[") {
            Some(b'+') => self.operand()?,
            Some(b'-') => Constant::Number(Number::Int(-1).apply(b'*', self.operand()?.number()?)?),
            Some(b'{') => self.list(b"}")?,
            Some(b'[') => self.list(b"]")?,
            Some(_) if self.tokens.first()?.word().is_some_and(is_number_type) => {
                self.cast(b")")?
            }
            Some(_) => self.expression(0).filter(|_| self.eat(b")").is_some())?,
            None if self.next_is(Kind::Number) => {
                Constant::Number(Number::parse(str::from_utf8(self.take()?.bytes).ok()?)?)
            }
            None if self.next_is(Kind::String) => self.string()?,
            None => self.named()?,
        };
        self.depth -= 1;
        Some(value)
    }

    /// Adjacent literals are one string.
    fn string(&mut self) -> Option<Constant> {
        let mut value = String::new();
        while self.next_is(Kind::String) {
            value += &self.take()?.string()?;
        }
        Some(Constant::String(value.into()))
    }

    fn list(&mut self, closer: &[u8]) -> Option<Constant> {
        let mut items = Vec::new();
        while self.eat(closer).is_none() {
            items.push(self.expression(0)?);
            if self.eat(b",").is_none() {
                self.eat(closer)?;
                break;
            }
        }
        Some(Constant::List(items))
    }

    fn named(&mut self) -> Option<Constant> {
        let path = self.path()?;
        let name = *path.last()?;
        if name == "static_cast" {
            self.eat(b"<")?;
            return self.cast(b">");
        } else if is_number_type(name) && self.next_is(Kind::Mark(b'(')) {
            return self.operand()?.number()?.converted(&[name]).map(Constant::Number);
        }
        match (self.names)(&path) {
            Meaning::Constant(constant) => Some(constant),
            Meaning::Unknown => None,
            // Another library's `INT8` need not be GE's.
            Meaning::Undeclared if path.iter().rev().skip(1).any(|scope| !is_ges(scope)) => None,
            Meaning::Undeclared => Constant::well_known(name),
        }
    }

    /// From the first word of the type on.
    fn cast(&mut self, closer: &[u8]) -> Option<Constant> {
        let mut words = Vec::new();
        while self.eat(closer).is_none() {
            words.extend(self.path()?);
        }
        self.operand()?.number()?.converted(&words).map(Constant::Number)
    }

    fn path(&mut self) -> Option<Vec<&'a str>> {
        let is_global = self.next_is(Kind::Mark(b':'));
        let mut path = vec![if is_global { "" } else { self.take()?.word()? }];
        while self.eat(b":").is_some() {
            self.eat(b":")?;
            path.push(self.take()?.word()?);
        }
        Some(path)
    }

    fn take(&mut self) -> Option<Token<'a>> {
        self.tokens.split_off_first().copied()
    }

    fn next_is(&self, kind: Kind) -> bool {
        self.tokens.first().is_some_and(|token| token.kind == kind)
    }

    /// Takes the next token if it is one of these marks.
    fn eat(&mut self, marks: &[u8]) -> Option<u8> {
        let mark = marks.iter().copied().find(|&mark| self.next_is(Kind::Mark(mark)))?;
        self.take().map(|_| mark)
    }
}

fn is_ges(scope: &str) -> bool {
    matches!(scope, "" | "ge" | "DataType")
}
