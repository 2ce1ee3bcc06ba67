//! Both readers against serde_json, on valid documents and on damaged ones.
//!
//! Known differences: we step over a byte order mark, and read `-0` as the integer 0, as GE does.

use fastrand::Rng;
use opwright_json::{Cursor, Node, Number, Value, parse_document};
use serde_json::json;

const SEEDS: [&str; 3] = [
    r#"[{"op": "Add", "shape": [-1, 0, 17, 1234567, 12345678], "x": null, "é": [true, false]}]"#,
    r#"{"a": "\u00e9\ud83d\ude00\n\\", "b": [1.5e-3, 2E+2, 18446744073709551615, 1e308], "a": {}}"#,
    "[\r\n\t-9223372036854775808,\n        99999999999999999999, \"printable ASCII ~\"\n]",
];

fn damaged(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = rng.choice(SEEDS).unwrap().as_bytes().to_vec();
    for _ in 0..rng.usize(..3) {
        let at = rng.usize(..bytes.len());
        let byte = *rng.choice(b"[]{},:\"\\ue.+-0189 \n/#\x00\x7f\xc3\xff").unwrap();
        match rng.u8(..3) {
            0 => bytes[at] = byte,
            1 => bytes.insert(at, byte),
            _ => drop(bytes.remove(at)),
        }
    }
    bytes
}

fn plain(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Null => json!(null),
        Value::Bool(value) => json!(value),
        Value::Number(Number::Int(value)) => json!(value),
        Value::Number(Number::Unsigned(value)) => json!(value),
        Value::Number(number) => json!(number.to_f64()),
        Value::String(text) => json!(text),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(members) => {
            members.iter().map(|m| (m.key.clone(), plain(&m.value))).collect()
        }
    }
}

#[test]
fn the_tree_parser_agrees() {
    let rng = &mut Rng::with_seed(1);
    for bytes in (0..30_000).map(|_| damaged(rng)) {
        let mut faults = Vec::new();
        let ours = parse_document(&bytes, &mut faults).filter(|_| faults.is_empty());
        let text = String::from_utf8_lossy(&bytes);
        if !text.contains("-0") {
            assert_eq!(ours.as_ref().map(plain), serde_json::from_slice(&bytes).ok(), "{text}");
        }
    }
}

#[test]
fn whatever_the_cursor_reads_it_reads_rightly() {
    let rng = &mut Rng::with_seed(2);
    for bytes in (0..3_000).map(|_| damaged(rng)) {
        for start in 0..bytes.len() {
            let rest = &bytes[start..];
            let consumed = |cursor: Cursor| &rest[..rest.len() - cursor.rest().len()];
            let (mut ints, mut strings) = (Cursor::new(rest), Cursor::new(rest));
            if let Some(value) = ints.int() {
                let theirs: f64 = serde_json::from_slice(consumed(ints)).unwrap();
                assert_eq!(value as f64, theirs);
            }
            let (mut lists, mut values) = (Cursor::new(rest), Vec::new());
            if lists.ints(|value| values.push(value as f64)).is_some() {
                assert_eq!(values, serde_json::from_slice::<Vec<f64>>(consumed(lists)).unwrap());
            }
            if let Some(text) = strings.plain_string() {
                assert_eq!(text, serde_json::from_slice::<String>(consumed(strings)).unwrap());
            }
        }
    }
}

#[test]
fn any_white_space_may_stand_between_tokens() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..5_000 {
        let mut text = String::new();
        for token in ["[", "0", ",", "-1", ",", "4096", ",", "-70000", "]", "."] {
            for _ in 0..rng.usize(..3) {
                text += rng.choice(["", "\n", "\n", "\r\n"]).unwrap();
                text +=
                    &rng.choice([" ", " ", "\t"]).unwrap().repeat(rng.usize(..40) >> rng.u8(..4));
            }
            text += token;
        }
        let (mut cursor, mut values) = (Cursor::new(text.as_bytes()), Vec::new());
        assert_eq!(cursor.ints(|value| values.push(value)), Some(()), "{text:?}");
        assert_eq!((values, cursor.peek()), (vec![0, -1, 4096, -70000], Some(b'.')));
    }
}
