//! The forms that programs read: JSON, SARIF 2.1.0 and GitHub's workflow commands.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Component, MAIN_SEPARATOR, Path};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Diagnostic, Edit, Place, Report, Severity, printable};

#[derive(Serialize)]
struct JsonReport<'a> {
    ok: bool,
    op_count: u64,
    diagnostics: Vec<JsonDiagnostic<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize)]
struct JsonDiagnostic<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    help: Option<&'a str>,
    ge_code: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u64>,
    column: Option<u64>,
    index: Option<u64>,
    pointer: Option<&'a str>,
    node: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    edits: Vec<JsonEdit<'a>>,
}

/// Any label but that of the fault itself.
#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    file: &'a str,
    line: u64,
    column: u64,
    #[serde(skip)]
    place: &'a Place,
}

#[derive(Serialize)]
struct JsonEdit<'a> {
    start: u64,
    end: u64,
    text: &'a str,
    line: u64,
    column: u64,
    end_line: u64,
    end_column: u64,
}

impl<'a> From<&'a Edit> for JsonEdit<'a> {
    fn from(Edit { span, text, ends }: &'a Edit) -> Self {
        let [(line, column), (end_line, end_column)] = *ends;
        Self { start: span.start, end: span.end, text, line, column, end_line, end_column }
    }
}

fn related(found: &Diagnostic) -> impl Iterator<Item = Related<'_>> {
    let own = (found.labels.iter().skip(1))
        .filter_map(|label| Some((found.file.as_ref()?, label.place.as_ref()?, &label.text)));
    let foreign = found.elsewhere.iter().map(|other| (&other.file, &other.place, &other.text));
    own.chain(foreign).map(|(file, place, message)| Related {
        message,
        file,
        line: place.line,
        column: place.column,
        place,
    })
}

impl Report {
    pub fn to_json(&self) -> String {
        let diagnostics = self.diagnostics.iter().map(|found| JsonDiagnostic {
            rule: &found.rule,
            severity: found.severity,
            message: &found.message,
            help: found.help.as_deref(),
            ge_code: found.ge_code.as_deref(),
            file: found.file.as_deref(),
            line: found.place().map(|place| place.line),
            column: found.place().map(|place| place.column),
            index: found.index,
            pointer: found.pointer.as_deref(),
            node: found.node.as_deref(),
            related: related(found).collect(),
            edits: found.edits.iter().map(JsonEdit::from).collect(),
        });
        let (diagnostics, notes) = (diagnostics.collect(), self.notes.to_strings());
        let report = JsonReport { ok: self.ok(), op_count: self.op_count, diagnostics, notes };
        serde_json::to_string(&report).expect("plain data") + "\n"
    }

    /// `summary_of` describes a rule in one sentence.
    pub fn to_sarif(&self, summary_of: impl Fn(&str) -> Option<String>) -> String {
        let used: BTreeSet<&str> = self.diagnostics.iter().map(|found| &*found.rule).collect();
        let rules = used.into_iter().map(|rule| match summary_of(rule) {
            Some(summary) => json!({"id": rule, "shortDescription": {"text": summary}}),
            None => json!({"id": rule}),
        });
        let rules: Vec<_> = rules.collect();
        let driver =
            json!({"name": "opwright", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
        // Results are written one by one: a tree of them all would be many times their text.
        let mut sarif = format!(
            r#"{{"version":"2.1.0","runs":[{{"tool":{{"driver":{driver}}},"columnKind":"unicodeCodePoints","results":["#
        );
        for (position, found) in self.diagnostics.iter().enumerate() {
            let comma = if position == 0 { "" } else { "," };
            write!(sarif, "{comma}{}", sarif_result(found)).expect("writing to a string");
        }
        sarif.push(']');
        if !self.notes.is_empty() {
            let notes = self.notes.to_strings().into_iter();
            let notes = notes.map(|text| json!({"level": "note", "message": {"text": text}}));
            let run = json!({
                "executionSuccessful": true,
                "toolExecutionNotifications": Vec::from_iter(notes),
            });
            write!(sarif, r#","invocations":[{run}]"#).expect("writing to a string");
        }
        sarif + "}]}\n"
    }

    pub fn to_github_annotations(&self) -> String {
        let data = |text: &str| printable(text).replace('%', "%25");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let annotation = |found: &Diagnostic| {
            // GitHub finds a file by its name in the repository.
            let file = found.file.as_ref().map(|file| file.replace(MAIN_SEPARATOR, "/"));
            let file = file.map(|file| format!("file={},", property(&file)));
            let place =
                found.line_and_column().map(|(line, col)| format!("line={line},col={col},"));
            // An annotation has one place, so the others go into its text.
            let others = found.elsewhere.iter().map(ToString::to_string);
            let lines = message_lines(found).into_iter().chain(others);
            let lines: Vec<_> = lines.map(|line| data(&line)).collect();
            format!(
                "::{} {}{}title={}::{}\n",
                found.severity.name(),
                file.unwrap_or_default(),
                place.unwrap_or_default(),
                property(&found.rule),
                lines.join("%0A"),
            )
        };
        let notice = |note: String| {
            let lines: Vec<_> = note.lines().map(data).collect();
            format!("::notice title=opwright::{}\n", lines.join("%0A"))
        };
        let notices = self.notes.to_strings().into_iter().map(notice);
        self.diagnostics.iter().map(annotation).chain(notices).collect()
    }
}

fn message_lines(found: &Diagnostic) -> Vec<String> {
    let lines = [
        Some(found.message.clone()),
        found.node.as_ref().map(|node| format!("node: {node}")),
        found.help.as_ref().map(|help| format!("help: {help}")),
        found.ge_code.as_ref().map(|code| format!("atc reports this as {code}")),
    ];
    lines.into_iter().flatten().collect()
}

fn sarif_result(found: &Diagnostic) -> Value {
    let mut location = json!({});
    if let Some(file) = &found.file {
        location["physicalLocation"] = sarif_place(file, found.place());
    }
    if let Some(node) = &found.node {
        location["logicalLocations"] = json!([{"name": node}]);
    }
    let mut result = json!({
        "ruleId": found.rule,
        "level": found.severity,
        "message": {"text": message_lines(found).join("\n")},
        "locations": [location],
    });
    let others = related(found).enumerate().map(|(id, other)| {
        let mut location =
            json!({"id": id, "physicalLocation": sarif_place(other.file, Some(other.place))});
        if !other.message.is_empty() {
            location["message"] = json!({"text": other.message});
        }
        location
    });
    if let others @ [_, ..] = &Vec::from_iter(others)[..] {
        result["relatedLocations"] = json!(others);
    }
    if let (Some(file), [_, ..]) = (&found.file, &found.edits[..]) {
        let change = json!({
            "artifactLocation": {"uri": uri_of(file)},
            "replacements": Vec::from_iter(found.edits.iter().map(sarif_replacement)),
        });
        let description = found.help.as_ref().unwrap_or(&found.message);
        result["fixes"] =
            json!([{"description": {"text": description}, "artifactChanges": [change]}]);
    }
    result
}

fn sarif_place(file: &str, place: Option<&Place>) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri_of(file)}});
    if let Some(place) = place {
        let end = place.column + place.excerpt[place.marked.clone()].chars().count() as u64;
        location["region"] =
            json!({"startLine": place.line, "startColumn": place.column, "endColumn": end});
    }
    location
}

fn sarif_replacement(Edit { span, text, ends: [start, end] }: &Edit) -> Value {
    let region = json!({
        "startLine": start.0,
        "startColumn": start.1,
        "endLine": end.0,
        "endColumn": end.1,
        "byteOffset": span.start,
        "byteLength": span.end - span.start,
    });
    json!({"deletedRegion": region, "insertedContent": {"text": text}})
}

fn uri_of(path: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if char::from(byte) == MAIN_SEPARATOR => "/".to_string(),
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.bytes().map(encode).collect();
    match Path::new(path).components().next() {
        _ if Path::new(path).is_relative() => encoded,
        // On Windows, a path starts with a server or a drive.
        Some(Component::Prefix(_)) if encoded.starts_with("//") => format!("file:{encoded}"),
        Some(Component::Prefix(_)) => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
        _ => format!("file://{encoded}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_absolute_path_becomes_a_file_uri() {
        assert_eq!(uri_of("lists/a b.json"), "lists/a%20b.json");
        if cfg!(windows) {
            assert_eq!(uri_of(r"C:\lists\a b.json"), "file:///C:/lists/a%20b.json");
            assert_eq!(uri_of(r"\\server\lists\a.json"), "file://server/lists/a.json");
        } else {
            assert_eq!(uri_of("/lists/a:b.json"), "file:///lists/a%3Ab.json");
        }
    }
}
