//! The two decoders against each other, and the reader against an independent parser.

use opwright_check::{Checker, Sound};
use opwright_json::{Baseline, Parser};
use opwright_report::{Content, Diagnostic};
use serde_json::Value;

use crate::entry::Entry;
use crate::thorough::{self, Kind};
use crate::{Input, Run, check, quick, reader, write_entry};

const SEEDS: [&str; 4] = [
    r#"{"op": "Transpose", "name": "t", "compile_flag": 0, "input_desc": [
        {"format": "ND", "shape": [-1, 3], "type": "float16", "shape_range": [[1, 8]]},
        {"const_value": [1, 0], "is_const": true, "format": "nd", "shape": [2], "type": "int32"}],
        "output_desc": [{"name": "y", "format": "NC1HWC0", "shape": [3, 1, 1, 1, 16],
        "type": "float", "origin_format": "NCHW", "origin_shape": [3, 2, 1, 1]}]}"#,
    r#"{"op":"P","input_desc":[{"format":"ND","shape":[],"type":"int8","dynamic_input":"x"},
        {"format":"ND","shape":[1],"type":"float16","dynamic_input":"x","is_const":true,
        "const_value":[0.5]},{"format":"RESERVED","shape":[],"type":"UNDEFINED","name":"b"}]}"#,
    r#"{"op": "P", "attr": [{"name": "a", "type": "int", "value": 1},
        {"value": [[1], []], "type": "list_list_int", "name": "b", "param_type": "optional"},
        {"name": "c", "type": "list_float", "value": [1e-5, 2]},
        {"name": "d", "type": "data_type", "value": "DT_INT8"},
        {"name": "e", "type": "list_string", "value": ["x"]},
        {"name": "f", "type": "bool", "value": false}]}"#,
    r#"{"op": "P", "input_desc": [{"format": "NCHW", "shape": [1, 20, 300, 4096], "type": "int32"},
        {"format": "ND", "shape": [0, 2, 3, 4, 5], "type": "float32"}],
        "output_desc": [{"format": "NHWC", "shape": [1, 2, 3, 4, 5, 6], "type": "float"},
        {"format": "ND", "shape": [12345], "type": "bool"}],
        "attr": [{"name": "x0", "type": "list_int", "value": [-1, 0, 9999, 1, 1, 1]},
        {"name": "x1", "type": "string", "value": "x"}, {"name": "a", "type": "list_int",
        "value": [-12]}, {"name": "b", "type": "float", "value": 10}]}"#,
];

const TOKENS: &str = r#", : [ ] { } " \ - 0 1 -1 -2 -0 -10 9999 2.0 2.5 01 1e99 70000 18446744073709551615 true
    null "" "x" "x0" "x1" "a" "__input1" "name" "op" "type" "shape" "value" "dynamic_input"
    "is_const" "int" "float" "string" "ND" "NCL" "RESERVED" "UNDEFINED" "\u0000" "算" // /*"#;

/// A line break, one level of indentation, and what follows a colon or a comma within a line.
type Style = (&'static str, &'static str, &'static str);

const STYLES: [Style; 9] = [
    ("", "", " "),
    ("", "", ""),
    ("\n", "  ", " "),
    ("\n    ", "    ", " "),
    ("\n", "   ", ""),
    ("\n", "", " "),
    ("\r\n", "\t", " "),
    ("\r", " \t", "\t "),
    ("\r\n", "         ", " "),
];

/// The tokens of a seed, each after the white space that a program would write before it.
fn laid_out(seed: &str, (line_break, indent, space): Style) -> Vec<String> {
    let is_mark = |byte: char| "[]{},:".contains(byte);
    let pieces = seed.split_inclusive(is_mark);
    let tokens = pieces.flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.len() - 1)));
    let (mut pieces, mut depth, mut previous) = (Vec::new(), 0, "");
    for token in tokens.map(str::trim).filter(|token| !token.is_empty()) {
        depth -= usize::from("]}".contains(token));
        let gap = match (previous, token) {
            ("[", "]") => String::new(),
            (":", _) => space.into(),
            (",", _) if line_break.is_empty() => space.into(),
            ("[" | "{" | ",", _) | (_, "]" | "}") => {
                format!("{line_break}{}", indent.repeat(depth))
            }
            _ => String::new(),
        };
        pieces.extend([gap, token.into()]);
        depth += usize::from("[{".contains(token));
        previous = token;
    }
    pieces
}

/// Replaces, drops or doubles a few tokens and gaps, so that most results are still nearly right.
fn mutants() -> impl Iterator<Item = String> {
    const GAPS: [&str; 6] =
        [" ", "\n", "\r\n\t", "\n  \n", "\x0C", "                                 "];
    let mut random = fastrand::Rng::with_seed(7);
    let tokens: Vec<_> = TOKENS.split_whitespace().collect();
    let originals: Vec<_> =
        SEEDS.iter().flat_map(|seed| STYLES.map(|style| laid_out(seed, style))).collect();
    (0..20_000).map(move |_| {
        let original = &originals[random.usize(..originals.len())];
        let mut pieces: Vec<_> = original.iter().map(String::as_str).collect();
        for _ in 0..random.usize(..3) {
            let at = random.usize(..pieces.len() - 1);
            match random.u8(..8) {
                0 => _ = pieces.remove(at),
                1 => pieces.insert(at, pieces[at]),
                2 | 3 => pieces.insert(at, GAPS[random.usize(..GAPS.len())]),
                4 => pieces.insert(at, tokens[random.usize(..tokens.len())]),
                _ => pieces[at | 1] = tokens[random.usize(..tokens.len())],
            }
        }
        pieces.concat()
    })
}

#[test]
fn what_the_quick_decoder_takes_the_thorough_one_builds_and_faults_alike() {
    let (mut decoder, mut fast) = (quick::Decoder::default(), Entry::default());
    let (mut clean, mut faulty) = (0, 0);
    for (number, text) in mutants().enumerate() {
        // Near the end of the bytes it takes no short cuts.
        let text = text + &" ".repeat(number % 100);
        // The first reading meets the layout of another text, and the others its own.
        for reading in 0..3 {
            let end = match reading {
                1 => decoder.decode_with(Baseline, text.as_bytes(), &mut fast),
                _ => decoder.decode(text.as_bytes(), &mut fast),
            };
            let Some((op_type, end)) = end else { break };
            fast.op_type = op_type.into();
            let (mut slow, mut found) = (Entry::default(), Vec::new());
            let mut parser = Parser::new(text.as_bytes());
            let tree = parser.value(1).expect(&text);
            let kind = thorough::decode(&tree, &Default::default(), &mut slow, &mut found);
            thorough::point(&mut found, &tree, None);
            let tensors = !found.iter().any(Diagnostic::is_error);
            assert_eq!((kind, &fast), (Kind::Op(Sound { tensors, attrs: true }), &slow), "{text}");
            assert_eq!(decoder.found, found, "{text}");
            assert_eq!(parser.offset(), text.len() - end.rest().len());
            assert_eq!(parser.tolerated, []);
            *if found.is_empty() { &mut clean } else { &mut faulty } += 1;
        }
    }
    assert!(clean > 20_000 && faulty > 1_000, "{clean} {faulty}");
}

#[test]
fn the_quick_decoder_takes_clean_entries_in_any_style_and_order() {
    let mut decoder = quick::Decoder::default();
    let mut random = fastrand::Rng::with_seed(3);
    for (seed, style) in SEEDS.into_iter().flat_map(|seed| STYLES.map(|style| (seed, style))) {
        let expected = reader::decode(seed.as_bytes(), &Default::default()).unwrap();
        for _ in 0..10 {
            let pieces = laid_out(&shuffled(&seed.parse().unwrap(), &mut random), style);
            for text in [pieces.concat(), pieces.concat() + &" ".repeat(64), pieces.join(" \t\r\n")]
            {
                let mut entry = Entry::default();
                entry.op_type = decoder.decode(text.as_bytes(), &mut entry).expect(&text).0.into();
                assert_eq!((&entry, &decoder.found[..]), (&expected, &[][..]), "{text}");
            }
        }
    }
}

#[test]
fn an_entry_that_is_cut_short_is_not_taken_and_leaves_no_trace() {
    let (mut decoder, mut entry) = (quick::Decoder::default(), Entry::default());
    for style in STYLES {
        let texts = SEEDS.map(|seed| laid_out(seed, style).concat());
        for (number, cut) in texts.iter().enumerate() {
            let next = &texts[(number + 1) % texts.len()];
            let expected = reader::decode(next.as_bytes(), &Default::default()).unwrap();
            // Each seventh place keeps the test quick. The styles move the tokens about.
            for length in (0..cut.len()).rev().step_by(7) {
                let cut = &cut[..length];
                assert!(decoder.decode(cut.as_bytes(), &mut entry).is_none(), "{cut}");
                entry.op_type = decoder.decode(next.as_bytes(), &mut entry).expect(cut).0.into();
                assert_eq!((&entry, &decoder.found[..]), (&expected, &[][..]), "{cut}");
            }
        }
    }
}

#[test]
fn a_long_shape_does_not_keep_its_slot_on_the_heap() {
    let (mut decoder, mut entry) = (quick::Decoder::default(), Entry::default());
    for (shape, is_long) in [("[1, 2, 3, 4, 5, 6]", true), ("[1, 2]", false)] {
        let tensor = format!(r#"{{"format": "ND", "shape": {shape}, "type": "float"}}"#);
        let text = format!(r#"{{"op": "P", "input_desc": [{tensor}]}}"#);
        decoder.decode(text.as_bytes(), &mut entry).unwrap();
        assert_eq!(entry.inputs[0].desc.shape.spilled(), is_long);
    }
}

/// With the keys of each object in an order of their own.
fn shuffled(value: &Value, random: &mut fastrand::Rng) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| shuffled(it, random))).join(","))
        }
        Value::Object(members) => {
            let member = |(key, value)| format!("\"{key}\":{}", shuffled(value, random));
            let mut members = Vec::from_iter(members.iter().map(member));
            random.shuffle(&mut members);
            format!("{{{}}}", members.join(","))
        }
        scalar => scalar.to_string(),
    }
}

#[test]
fn a_list_has_a_syntax_error_exactly_when_serde_finds_one() {
    let mut checker = Checker::new(opwright_ops::registry());
    for entry in mutants().take(10_000) {
        let text = format!("[{entry}, {entry}]");
        let inputs = [Input { name: "", content: Content::Memory(text.as_bytes()) }];
        let report = check(&inputs, &mut checker, Run::on_one_thread()).unwrap().remove(0).unwrap();
        let is_syntax = |rule: &str| rule == "invalid-json" || rule == "trailing-text";
        let ours = report.diagnostics.iter().any(|found| is_syntax(&found.rule));
        assert_eq!(ours, serde_json::from_str::<Value>(&text).is_err(), "{text}");
    }
}

#[test]
fn what_is_written_reads_back_the_same() {
    let decode = |text: &str| reader::decode(text.as_bytes(), &Default::default()).unwrap();
    let (first, third) = (decode(SEEDS[0]), decode(SEEDS[2]));
    for entry in [Entry { name: "".into(), ..first }, third] {
        assert_eq!(decode(&entry.with_view(write_entry).unwrap()), entry);
    }
}
