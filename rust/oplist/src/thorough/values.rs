//! Keys and plain values, converted as GE converts them.

use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_json::{LIMIT_EXCEEDED, Node, Number, Parser, Value};
use opwright_report::{Diagnostic, Edit, Span, quoted, rules};

rules! {
    /// A value has the wrong JSON type. `null` is wrong everywhere: leave the key out instead.
    ///
    /// ```json
    /// [{"op": "NoOp", "attr": [{"name": "_fused", "type": "bool", "value": "true"}]}]
    /// ```
    Error WRONG_JSON_TYPE = "wrong-json-type";

    /// A tensor lacks `shape`, `format` or `type`, or an attr lacks `name`, `type` or `value`.
    ///
    /// ```json
    /// [{"op": "NoOp", "attr": [{"name": "_fused", "type": "bool"}]}]
    /// ```
    Error MISSING_KEY = "missing-key";

    /// A number does not fit its type, so atc would silently use another number. atc cuts off
    /// fractions, wraps large integers, and turns large floats into infinity or NaN. You may write
    /// an integer as `2.0`, and a float may be rounded.
    ///
    /// ```json
    /// [{"op": "NoOp", "attr": [{"name": "_depth", "type": "int", "value": 2.5}]}]
    /// ```
    Error LOSSY_NUMBER = "lossy-number";

    /// A key, attr name or tensor name appears twice, and atc would silently drop one of the two.
    ///
    /// ```json
    /// [{"op": "Relu", "op": "NoOp"}]
    /// ```
    Error REPEATED_NAME = "repeated-name";

    /// atc ignores this key. Keys are case-sensitive.
    ///
    /// ```json
    /// [{"op": "NoOp", "attrs": []}]
    /// ```
    Warning UNKNOWN_KEY = "unknown-key";

    /// A boolean is given where atc expects a number. atc reads it as 0 or 1.
    ///
    /// ```json
    /// [{"op": "NoOp", "attr": [{"name": "_scale", "type": "float", "value": true}]}]
    /// ```
    Warning BOOL_AS_NUMBER = "bool-as-number";

    /// atc reads this value, but does not use it.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [1], "type": "float", "const_value": [0.5]}],
    ///   "output_desc": [{"format": "ND", "shape": [1], "type": "float"}]}]
    /// ```
    Warning IGNORED_DATA = "ignored-data";
}

pub(super) const WRONG_TYPE_CODE: &str = "E10032";

/// The faults of one entry. Each getter adds its own, and answers `None` where GE would stop.
pub(super) struct Faults<'f> {
    found: &'f mut Vec<Diagnostic>,
}

impl<'f> Faults<'f> {
    pub fn new(found: &'f mut Vec<Diagnostic>) -> Self {
        Self { found }
    }

    pub fn len(&self) -> usize {
        self.found.len()
    }

    pub fn add(&mut self, diagnostic: Diagnostic, node: &Node) {
        self.found.push(diagnostic.at(node.span(), ""));
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.found.push(diagnostic);
    }

    pub fn retain_from(&mut self, first: usize, keep: impl Fn(&Diagnostic) -> bool) {
        let later = self.found.split_off(first);
        self.found.extend(later.into_iter().filter(keep));
    }

    /// Whether `step` adds no error.
    pub fn stays_sound(&mut self, step: impl FnOnce(&mut Self)) -> bool {
        let before = self.len();
        step(self);
        !self.found[before..].iter().any(Diagnostic::is_error)
    }

    pub fn ignored(&mut self, node: &Node, message: impl Into<String>) {
        self.add(IGNORED_DATA.raise(message), node);
    }

    pub fn repeated(
        &mut self,
        what: &str,
        name: &str,
        spans: [Span; 2],
        code: Option<&'static str>,
    ) {
        let diagnostic = REPEATED_NAME.raise(format!("the {what} {} is repeated", quoted(name)));
        let diagnostic = Diagnostic { ge_code: code.map(Into::into), ..diagnostic };
        self.found.push(diagnostic.at(spans[1], "again here").at(spans[0], "first here"));
    }

    pub fn required<'n, 'a>(
        &mut self,
        object: &'n Node<'a>,
        what: &str,
        key: &str,
    ) -> Option<&'n Node<'a>> {
        let value = object.get(key);
        if value.is_none() {
            let diagnostic = MISSING_KEY.raise(format!("this {what} has no `{key}`"));
            self.add(diagnostic.ge_code(WRONG_TYPE_CODE), object);
        }
        value
    }

    pub fn wrong_type<T>(&mut self, node: &Node, expected: &str, key: &str) -> Option<T> {
        let message = format!("expected {expected} in `{key}`, found {}", node.kind());
        let is_literal = |text: &str| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok();
        let help = match (&node.value, expected) {
            (Value::String(text), "a number" | "a boolean") if is_literal(text) => {
                Some("remove the quotes")
            }
            (Value::Number(_), "a boolean") => Some("write `true` or `false`"),
            (Value::Number(_) | Value::Bool(_), "an array") => Some("put it in brackets"),
            _ => None,
        };
        let edit = respelt(node, expected).map(|text| Edit::new(node.span(), text));
        let diagnostic =
            WRONG_JSON_TYPE.raise(message).maybe_help(help.map(String::from)).fixed_by(edit);
        self.add(diagnostic.ge_code(WRONG_TYPE_CODE), node);
        None
    }

    pub fn string<'n>(&mut self, node: &'n Node, key: &str) -> Option<&'n str> {
        node.as_str().or_else(|| self.wrong_type(node, "a string", key))
    }

    /// Empty if the key is missing.
    pub fn optional_string<'n>(&mut self, object: &'n Node, key: &str) -> &'n str {
        object.get(key).and_then(|node| self.string(node, key)).unwrap_or_default()
    }

    pub fn bool(&mut self, node: &Node, key: &str) -> Option<bool> {
        match node.value {
            Value::Bool(value) => Some(value),
            _ => self.wrong_type(node, "a boolean", key),
        }
    }

    pub fn number(&mut self, node: &Node, key: &str) -> Option<Number> {
        match node.value {
            Value::Number(number) => Some(number),
            _ => self.wrong_type(node, "a number", key),
        }
    }

    /// For the types of up to 32 bits, to which GE's JSON library converts a boolean too.
    pub fn narrow_number(&mut self, node: &Node, key: &str) -> Option<Number> {
        match node.value {
            Value::Bool(value) => Some(self.bool_as_number(node, value)),
            _ => self.number(node, key),
        }
    }

    fn bool_as_number(&mut self, node: &Node, value: bool) -> Number {
        let number = i64::from(value);
        let diagnostic = BOOL_AS_NUMBER.raise(format!("expected a number, found `{value}`"));
        self.add(diagnostic.help(format!("atc takes it for {number}")), node);
        Number::Int(number)
    }

    /// Converts every item, so that each has its say.
    pub fn list<T, List: FromIterator<T>>(
        &mut self,
        node: &Node,
        key: &str,
        mut convert: impl FnMut(&mut Self, &Node) -> Option<T>,
    ) -> Option<List> {
        if !node.is_array() {
            return self.wrong_type(node, "an array", key);
        }
        let mut is_whole = true;
        let converted = node.items().iter().filter_map(|item| {
            let value = convert(self, item);
            is_whole &= value.is_some();
            value
        });
        Some(converted.collect()).filter(|_| is_whole)
    }

    /// The tensors or attrs of an op. There are none if the key is missing.
    pub fn items_of_op<'n, 'a>(
        &mut self,
        entry: &'n Node<'a>,
        key: &str,
    ) -> Option<&'n [Node<'a>]> {
        match entry.get(key) {
            None => Some(&[]),
            Some(list) if !list.is_array() => self.wrong_type(list, "an array", key),
            Some(list) if list.items().len() > MAX_OP_ITEMS => {
                let message = format!("`{key}` has more items than the limit of {MAX_OP_ITEMS}");
                self.add(LIMIT_EXCEEDED.raise(message), list);
                None
            }
            Some(list) => Some(list.items()),
        }
    }

    /// Gives what GE makes of a number that does not fit, since its later checks see that.
    pub fn int64(&mut self, node: &Node, key: &str) -> Option<i64> {
        let number = self.number(node, key)?;
        Some(self.cast(node, number, "int64", |wide| wide as i64, i64::MIN))
    }

    pub fn int32(&mut self, node: &Node, number: Number) -> i32 {
        self.cast(node, number, "int32", |wide| wide as i32, i32::MIN)
    }

    /// C++ wraps an integer and cuts a fraction. For a float out of range, x86 gives `lowest`.
    fn cast<T: TryFrom<i128> + ToString>(
        &mut self,
        node: &Node,
        number: Number,
        type_name: &str,
        wrap: impl Fn(i128) -> T,
        lowest: T,
    ) -> T {
        if let Some(exact) = number.whole().and_then(|whole| whole.try_into().ok()) {
            return exact;
        }
        let converted = match number {
            Number::Int(value) => wrap(value.into()),
            Number::Unsigned(value) => wrap(value.into()),
            Number::Float(value) => (value as i128).try_into().unwrap_or(lowest),
            Number::Huge(_) => lowest,
        };
        let note = format!("atc would take it for {}", converted.to_string());
        self.add(unfit(number, type_name).note(note), node);
        converted
    }
}

/// The same value as the `expected` type, where it has just one spelling as that.
fn respelt<'n>(node: &'n Node, expected: &str) -> Option<&'n str> {
    match (&node.value, expected) {
        (Value::String(text), "a number" | "a boolean") => {
            let literal = Parser::new(text.as_bytes()).value(0).ok()?;
            (literal.kind() == expected && literal.span() == Span::new(0, text.len()))
                .then_some(text)
        }
        (Value::Number(number), "a boolean") => match number.whole()? {
            0 => Some("false"),
            1 => Some("true"),
            _ => None,
        },
        _ => None,
    }
}

/// Puts a JSON string in the place of another. `word` is one of ours, and needs no escapes.
pub(super) fn string_edit(span: Span, word: &str) -> Edit {
    Edit::new(span, ["\"", word, "\""].concat())
}

pub(super) fn unfit(number: Number, type_name: &str) -> Diagnostic {
    let is_fraction = type_name.contains("int") && number.to_f64().fract() != 0.0;
    LOSSY_NUMBER.raise(if is_fraction {
        format!("expected an integer, found {number}")
    } else {
        format!("{number} is out of range for {type_name}")
    })
}
