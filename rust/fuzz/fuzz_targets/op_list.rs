//! Op lists: against serde_json, and against themselves when cut into pieces or laid out anew.
//!
//! Known differences from serde_json:
//! - We step over a byte order mark, as GE does.
//! - It stops at 128 levels of nesting, and we at `MAX_JSON_DEPTH`.
//! - Where the top level is no array, that is our one message, whatever follows it.

#![no_main]

use bytes::Bytes;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use opwright_fuzz::{checker, choices, mutate_text, print, scratch_file};
use opwright_ir::AttrValue;
use opwright_oplist::{Entry, Input, OpList, Run, check};
use opwright_report::{BYTE_ORDER_MARK, Content, Report};
use serde_json::Value;

/// Where the reader's first piece ends, and where the bytes end that it first reads for it.
const EDGES: [usize; 2] = [256 << 10, 264 << 10];

fuzz_target!(|text: &[u8]| {
    let report = check_list(Content::Memory(text));
    print(&report);
    let registry = opwright_ops::registry();
    let list = OpList::parse("", Bytes::copy_from_slice(text), registry, Run::on_one_thread());
    let list = list.unwrap().ok();
    assert!(list.is_some() || !report.ok(), "`check` passes what `parse` refuses");

    let has = |rule: &str| report.diagnostics.iter().any(|found| found.rule == rule);
    let is_bad_syntax = has("invalid-json") || has("trailing-text");
    match serde_json::from_slice(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)) {
        Ok(document) => {
            assert!(!is_bad_syntax);
            list.inspect(|list| compare_list(list, &document));
            if choices(text).bool() {
                compare_layouts(&document);
            }
        }
        Err(error) if error.to_string().starts_with("recursion limit") => {}
        Err(error) => assert!(is_bad_syntax || has("not-an-op-list"), "{error}"),
    }

    // This costs as much as many plain runs. UTF-16 is told by its first bytes, which must stay.
    let may_be_utf16 = text.iter().take(2).any(|byte| matches!(byte, 0 | 0xFE | 0xFF));
    if choices(text).u8(..16) == 0 && !may_be_utf16 {
        compare_across_an_edge(text, &report);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});

fn check_list(content: Content) -> Report {
    let inputs = [Input { name: "ops.json", content }];
    check(&inputs, &mut checker(), Run::on_one_thread()).unwrap().remove(0).unwrap()
}

/// The short cuts for evenly laid out text must read what the way token by token does. No short cut
/// spans lines as wide as the last of these.
fn compare_layouts(document: &Value) {
    let pretty = format!("{document:#}");
    let texts = [
        document.to_string(),
        pretty.replace('\n', "\r\n\t"),
        pretty.replace('\n', &format!("\n{:160}", "")),
    ];
    let gist = |text: &str| {
        let report = check_list(Content::Memory(format!("{text}{:64}", "").as_bytes()));
        let found = report.diagnostics.into_iter().map(|it| (it.rule, it.message, it.pointer));
        (report.op_count, Vec::from_iter(found))
    };
    let expected = gist(&pretty);
    texts.iter().for_each(|text| assert_eq!(gist(text), expected, "{text}"));
}

/// Spaces at the start of a line move some later byte onto an edge, and must change nothing.
fn compare_across_an_edge(text: &[u8], expected: &Report) {
    let random = &mut choices(text).fork();
    let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let line_starts = (1..text.len()).filter(|&at| text[at - 1] == b'\n').chain([first]);
    let gap = random.choice(Vec::from_iter(line_starts)).unwrap();
    let width = random.choice(EDGES).unwrap().saturating_sub(random.usize(gap..=text.len()));
    let padded = [&text[..gap], &vec![b' '; width], &text[gap..]].concat();

    let gist = |report: &Report| {
        let found = report.diagnostics.iter().map(|found| {
            let line = found.line_and_column().map(|(line, _)| line);
            (found.rule.clone(), found.message.clone(), found.pointer.clone(), line)
        });
        (report.op_count, Vec::from_iter(found))
    };
    let found = check_list(Content::File(&scratch_file(&padded)));
    assert_eq!(gist(&found), gist(expected), "with {width} spaces at byte {gap}");
}

fn compare_list(list: &OpList, document: &Value) {
    let is_op = |entry: &&Value| number(&entry["compile_flag"]) != Some(1.0);
    let expected = Vec::from_iter(items(document).iter().filter(is_op));
    assert_eq!(list.len(), expected.len());
    for (position, expected) in expected.into_iter().enumerate() {
        let op = list.get(position).unwrap();
        assert!(op.file_name().ends_with(".om"));
        compare_entry(&op.entry, expected);
    }
}

fn compare_entry(entry: &Entry, expected: &Value) {
    assert_eq!(expected["op"], entry.op_type.as_str());
    for (slots, key) in [(&entry.inputs, "input_desc"), (&entry.outputs, "output_desc")] {
        assert!(all(slots, &expected[key], |slot, tensor| ints(
            &slot.desc.shape,
            &tensor["shape"]
        )));
    }
    assert!(all(&entry.attrs, &expected["attr"], |attr, expected| {
        expected["name"] == attr.name.as_str()
            && expected["type"] == attr.value.attr_type().name()
            && is_same_value(&attr.value, &expected["value"])
    }));
}

fn is_same_value(ours: &AttrValue, theirs: &Value) -> bool {
    match ours {
        AttrValue::Int(value) => int(value, theirs),
        AttrValue::Float(value) => float(value, theirs),
        AttrValue::Bool(value) => theirs == value,
        AttrValue::String(value) => theirs == value.as_str(),
        AttrValue::DataType(dtype) => theirs.is_string() || number(theirs) == Some(dtype.0.into()),
        AttrValue::ListInt(values) => ints(values, theirs),
        AttrValue::ListFloat(values) => all(values, theirs, float),
        AttrValue::ListBool(values) => all(values, theirs, |value, theirs| theirs == value),
        AttrValue::ListString(values) => {
            all(values, theirs, |text, theirs| theirs == text.as_str())
        }
        AttrValue::ListListInt(rows) => all(rows, theirs, |row, theirs| ints(row, theirs)),
        _ => false,
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn all<T>(ours: &[T], theirs: &Value, is_same: impl Fn(&T, &Value) -> bool) -> bool {
    ours.len() == items(theirs).len() && ours.iter().zip(items(theirs)).all(|(a, b)| is_same(a, b))
}

/// GE takes a boolean for 0 or 1.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

fn int(&ours: &i64, theirs: &Value) -> bool {
    if theirs.is_f64() { *theirs == ours as f64 } else { *theirs == ours }
}

fn ints(ours: &[i64], theirs: &Value) -> bool {
    all(ours, theirs, int)
}

/// An integer is rounded to 32 bits in one step.
fn float(&ours: &f64, theirs: &Value) -> bool {
    let whole = theirs.as_number().and_then(|number| number.as_i128()).map(|whole| whole as f32);
    whole.or(number(theirs).map(|wide| wide as f32)).map(f64::from) == Some(ours)
}
