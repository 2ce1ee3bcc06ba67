//! Telling apart the JSON files that describe ops, by which keys stand where.

pub(crate) mod kernels;
mod tokens;

use std::io;
use std::path::Path;

use opwright_ir::limits::MAX_JSON_VALUE_BYTES;

use self::tokens::{Token, Tokens, is_in_word};
use crate::file::{as_if_ascii, read_head};

/// Enough for the first entry of most op lists.
const FIRST_LOOK_BYTES: usize = 2 << 10;
/// A file that shows no key of ours this far is not read further.
const MAX_FOREIGN_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dialect {
    OpList,
    /// Tensors with a name, one dtype and no shape. msopgen would take them, but its real files
    /// list their dtypes, so this is an op list that has lost its shapes.
    Shapeless,
    /// Ops whose lists of ports are all empty, which is sound as msopgen's or as an op list.
    Portless,
    Msopgen,
    /// msOpST's test cases.
    Cases,
    /// A kernel table. Only a file is ever taken for this or the next, since its name counts too.
    OpInfo,
    BinaryConfig,
    /// A whole model, as GE, ONNX, TensorFlow and others print theirs.
    Model,
    /// It starts as ours do, and ends before it shows which it is.
    CutShort,
    Other,
}

impl Dialect {
    /// Judges a whole text, which need not be valid JSON.
    ///
    /// ```
    /// use opwright_driver::Dialect;
    ///
    /// let text = br#"[{"input_desc": [{"name": "x", "type": ["fp16"]}], "op": "Sink"}]"#;
    /// assert_eq!(Dialect::of(text), Dialect::Msopgen);
    /// ```
    pub fn of(text: &[u8]) -> Self {
        let mut signs = Signs::default();
        signs.read(&as_if_ascii(text)).unwrap_or_else(|| signs.best_guess(true))
    }

    /// Reads as little as it can. A constant may push the telling keys as far as an entry is long.
    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        let mut limit = FIRST_LOOK_BYTES;
        loop {
            let (head, mut signs) = (read_head(path, limit)?, Signs::default());
            let text = as_if_ascii(&head);
            if limit == FIRST_LOOK_BYTES
                && Tokens(&text).next() == Some(Token::Object)
                && let Some(dialect) = kernels::of_json(path)?
            {
                return Ok(dialect);
            }
            // A comment or a word that the first look cuts short would be misjudged.
            let is_final = |found: &Self| {
                *found != Self::Other || limit > FIRST_LOOK_BYTES || head.len() < limit
            };
            if let Some(dialect) = signs.read(&text).filter(is_final) {
                return Ok(dialect);
            }
            let is_whole = head.len() < limit;
            let most = if signs.is_promising() { MAX_JSON_VALUE_BYTES } else { MAX_FOREIGN_BYTES };
            if is_whole || limit >= most {
                return Ok(signs.best_guess(is_whole));
            }
            limit *= 8;
        }
    }
}

/// Whether the text opens with an object, or with an array that does not hold bare words, as the
/// `[INFO]` of a log does.
pub(crate) fn starts_like_json(text: &[u8]) -> bool {
    let mut tokens = Tokens(text);
    match tokens.next() {
        Some(Token::Array) => !matches!(tokens.next(), Some(Token::Word | Token::Key(_))),
        first => first == Some(Token::Object),
    }
}

/// Whether an op and a list of ports stand anywhere in the text. One lost bracket or quote moves
/// every key after it out of its place.
pub(crate) fn has_keys_of_ops(text: &[u8]) -> bool {
    let has = |key: &str, opens: fn(&u8) -> bool| {
        memchr::memmem::find_iter(text, key).any(|at| {
            let (before, rest) = (&text[..at], &text[at + key.len()..]);
            let rest = rest.strip_prefix(b"\"").unwrap_or(rest).trim_ascii_start();
            let value = rest.strip_prefix(b":").map(<[u8]>::trim_ascii_start);
            !before.last().is_some_and(|&byte| is_in_word(byte))
                && value.and_then(<[u8]>::first).is_some_and(opens)
        })
    };
    has("op", |first| matches!(first, b'"' | b'A'..=b'Z'))
        && ["input_desc", "output_desc"].iter().any(|key| has(key, |&first| first == b'['))
}

/// What an open array or object would be in a file of ours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Entries,
    Entry,
    Tensors,
    Tensor,
    Attrs,
    Attr,
}

#[derive(Default)]
struct Signs {
    open: Vec<Part>,
    /// The arrays and objects that are open within the last of `open`, and play no part.
    other_depth: usize,
    closed_entries: usize,
    has_op: bool,
    has_ports: bool,
    has_attrs: bool,
    has_foreign_key: bool,
    has_case_name: bool,
    has_shape: bool,
    lists_dtypes: bool,
    /// A key that only an op list has, or only msopgen. Files do mix them up, so shapes and lists
    /// of dtypes count for more.
    has_op_list_key: bool,
    has_msopgen_key: bool,
    tensors: usize,
    tensor_names: usize,
}

impl Signs {
    /// Stops as soon as the dialect is certain.
    fn read(&mut self, text: &[u8]) -> Option<Dialect> {
        if !starts_like_json(text) {
            return Tokens(text).next().map(|_| Dialect::Other);
        }
        let mut key: &[u8] = b"";
        for token in Tokens(text) {
            let verdict = match token {
                Token::Array | Token::Object if self.other_depth > 0 => {
                    self.other_depth += 1;
                    None
                }
                Token::Close if self.other_depth > 0 => {
                    self.other_depth -= 1;
                    None
                }
                _ if self.other_depth > 0 => None,
                Token::Close => self.close(),
                Token::Key(name) => {
                    key = name;
                    None
                }
                value => self.value(std::mem::take(&mut key), value),
            };
            if verdict.is_some() {
                return verdict;
            }
        }
        None
    }

    fn value(&mut self, key: &[u8], value: Token) -> Option<Dialect> {
        let is_root = self.open == [Part::Entry];
        let may_wrap = is_root && !self.has_op && !self.has_ports;
        if may_wrap && is_key_of_model(key, value) {
            return Some(Dialect::Model);
        }
        let within = self.open.last().copied();
        match within {
            Some(Part::Entry) => self.note_in_entry(key, value),
            Some(Part::Tensor) => self.note_in_tensor(key, value),
            Some(Part::Attr) => {
                self.has_op_list_key |= key == b"value";
                self.has_msopgen_key |= matches!(key, b"default_value" | b"param_type");
            }
            _ => {}
        }
        let part = match (within, key, value) {
            (_, _, Token::String | Token::Word) => return None,
            (None, _, Token::Array) => Part::Entries,
            (None | Some(Part::Entries), _, Token::Object) => Part::Entry,
            (Some(Part::Entry), b"input_desc" | b"output_desc", Token::Array) => Part::Tensors,
            (Some(Part::Entry), b"attr", Token::Array) => Part::Attrs,
            // An op list that is wrapped in an object is told so.
            (_, _, Token::Array) if may_wrap => Part::Entries,
            (Some(Part::Tensors), _, Token::Object) => Part::Tensor,
            (Some(Part::Attrs), _, Token::Object) => Part::Attr,
            _ => {
                self.other_depth = 1;
                return None;
            }
        };
        self.tensors += usize::from(part == Part::Tensor);
        self.open.push(part);
        None
    }

    fn note_in_entry(&mut self, key: &[u8], value: Token) {
        match (key, value) {
            (b"op", Token::String) => self.has_op = true,
            (b"input_desc" | b"output_desc", Token::Array) => self.has_ports = true,
            (b"attr", Token::Array) => self.has_attrs = true,
            (b"case_name", _) => self.has_case_name = true,
            (b"language", _) => self.has_msopgen_key = true,
            (b"compile_flag", _) => self.has_op_list_key = true,
            // A key that is cut short reads as a value with no key.
            (b"name" | b"generated_by" | b"", _) => {}
            _ => self.has_foreign_key = true,
        }
    }

    fn note_in_tensor(&mut self, key: &[u8], value: Token) {
        match key {
            b"shape" => self.has_shape = true,
            b"name" => self.tensor_names += 1,
            b"type" | b"format" => self.lists_dtypes |= value == Token::Array,
            b"origin_shape" | b"origin_format" | b"shape_range" | b"is_const" | b"const_value"
            | b"dynamic_input" => self.has_op_list_key = true,
            _ => {}
        }
    }

    fn close(&mut self) -> Option<Dialect> {
        if self.open.pop()? != Part::Entry {
            return None;
        }
        self.closed_entries += 1;
        if self.open.first() == Some(&Part::Entry) {
            if self.has_op && self.has_ports {
                return Some(self.certain().unwrap_or(Dialect::OpList));
            }
            // The keys of an entry in a wrapper say nothing about the wrapper itself. The files
            // in atc's kernel_meta have such entries, with ports and no `op`.
            let open = std::mem::take(&mut self.open);
            *self = Self { open, has_foreign_key: true, ..Self::default() };
            return None;
        }
        self.certain()
    }

    /// GE refuses a tensor without a `shape`, so no op list that it accepts passes for msopgen's.
    fn certain(&self) -> Option<Dialect> {
        match *self {
            Self { has_case_name: true, has_ports: true, .. } => Some(Dialect::Cases),
            Self { has_shape: true, .. } => Some(Dialect::OpList),
            Self { lists_dtypes: true, .. } => Some(Dialect::Msopgen),
            _ => None,
        }
    }

    /// `is_whole` says that the file ends where the text did.
    fn best_guess(&self, is_whole: bool) -> Dialect {
        let is_cut = is_whole && !self.open.is_empty();
        let may_be_ours =
            self.has_ports || !self.has_foreign_key && (self.has_op || self.is_promising());
        self.certain().unwrap_or(match *self {
            Self { has_op: true, has_op_list_key: true, .. } => Dialect::OpList,
            Self { has_op: true, has_msopgen_key: true, .. } => Dialect::Msopgen,
            Self { has_op: true, tensors: 1.., .. } if self.tensor_names >= self.tensors => {
                Dialect::Shapeless
            }
            Self { has_op: true, tensors: 1.., .. } => Dialect::OpList,
            Self { has_op: true, has_ports: true, .. } => Dialect::Portless,
            _ if is_cut && may_be_ours => Dialect::CutShort,
            Self { tensors: 1.., .. } => Dialect::OpList,
            _ => Dialect::Other,
        })
    }

    /// Whether more of the file could show that it is ours.
    fn is_promising(&self) -> bool {
        let is_array = matches!(self.open[..], [Part::Entries, Part::Entry, ..])
            || self.open == [Part::Entries] && self.other_depth == 0;
        let is_first_entry = is_array && self.closed_entries == 0;
        self.has_op || self.has_ports || self.has_attrs || is_first_entry
    }
}

fn is_key_of_model(key: &[u8], value: Token) -> bool {
    match key {
        b"graph" | b"node" | b"nodes" | b"layer" | b"layers" | b"modelTopology" | b"program" => {
            matches!(value, Token::Array | Token::Object)
        }
        _ => matches!(key, b"ir_version" | b"irVersion" | b"keras_version"),
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{self, *};

    const SAMPLES: &[(&str, Dialect)] = &[
        (r#"[{"op": "X", "input_desc": [{"name": "x", "type": ["half"]}]}, {"cut"#, Msopgen),
        ("\u{FEFF}{\"output_desc\": [{\"type\": []}]}", Msopgen),
        (r#"[{"op": "NoOp", "language": "cpp"}]"#, Msopgen),
        (r#"{"op": "X", "attr": [{"name": "a", "default_value": 1}]}"#, Msopgen),
        (r#"[{"input_desc": [{"name": "x"}, {"name": "y", "shape": []}]}]"#, OpList),
        (r#"[{"op": "X", "input_desc": [{"type": "half", "format": "ND"}]}]"#, OpList),
        (r#"{"op": "X", "attr": [{"param_type": "optional", "value": 1}]}"#, OpList),
        (r#"[{"op": "X", "language": "cpp"}, {"input_desc": [{"shape": []}]}]"#, OpList),
        (r#"[{"op": "X", "input_desc": [{"name": "x"}]}, {"input_desc": [{"shape": 1}]}]"#, OpList),
        ("// it's mine\n[{'op': 'X', /* [ */ input_desc: [{shape: []}]}]", OpList),
        (r#"{"ops": [{"op": "X", "input_desc": []}]}"#, OpList),
        (r#"[{"op": "X", "input_desc": [{"name": "x", "param_type": "required"}]}]"#, Shapeless),
        (r#"[{"op": "X", "input_desc": [], "output_desc": []}]"#, Portless),
        (r#"[{"input_desc": [{"shape": [[1]]}], "case_name": "a"}]"#, Cases),
        (r#"{"attr": [{"value": {}}], "graph": [{"op": [{"input_desc": []}]}]}"#, Model),
        (r#"{"node": [{"op": "Const"}]}"#, Model),
        (r#"[{"op": "Ad"#, CutShort),
        (r#"[{"input_desc": [{"const_value": [1, 2,"#, CutShort),
        ("[\n  {", CutShort),
        (r#"[{"id": 1, "#, Other),
        (r#"[{"op": "add", "path": "/a", "value": 1}]"#, Other),
        (r#"{"language": "en", "steps": [{"op": "add"}], "layers": 12}"#, Other),
        (r#"{"properties": {"op": "x", "input_desc": [{"shape": 1}]}}"#, Other),
        (r#"["\"op\": \"X\", \"input_desc\": ["]"#, Other),
        (r#"[INFO] [{"op": "X", "input_desc": []}]"#, Other),
        (r#"{"op_list": [{"type": "Add", "input_desc": [{"shape": [1]}]}]}"#, Other),
        ("[]", Other),
    ];

    #[test]
    fn dialects_are_told_by_their_keys() {
        for &(text, dialect) in SAMPLES {
            assert_eq!(Dialect::of(text.as_bytes()), dialect, "{text}");
            let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
            assert_eq!(Dialect::of(&wide), dialect, "{text}");
        }
    }

    #[test]
    fn an_op_list_is_found_in_any_order_of_keys_and_cut_anywhere() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut tensor = [r#""name":"x""#, r#""shape":[2]"#, r#""const_value":[1,2]"#];
            random.shuffle(&mut tensor);
            let inputs = format!(r#""input_desc":[{{{}}}]"#, tensor.join(","));
            let mut entry = [&inputs, r#""op":"X""#, r#""name":"]\"{""#, r#""attr":[{"value":1}]"#];
            random.shuffle(&mut entry);
            let text = format!("[{{{}}}]", entry.join(","));
            assert_eq!(Dialect::of(text.as_bytes()), OpList, "{text}");
            for cut in (1..text.len()).map(|length| &text[..length]) {
                let dialect = Dialect::of(cut.as_bytes());
                assert!(matches!(dialect, OpList | Shapeless | Portless | CutShort), "{cut}");
            }
        }
    }
}
