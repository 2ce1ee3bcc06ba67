//! What OpDefs mean. Each file in `op_defs/` ends with a comment that holds what is read from it.
//! `OPWRIGHT_UPDATE=1 cargo test` rewrites those comments.

use std::path::{Path, PathBuf};
use std::{env, fs};

use opwright_cann::{Source, read_source};
use opwright_registry::{PortSpec, PortTypes};

use crate::{at, op_def, read};

const OPENER: &str = "/* Read as:\n";

pub fn samples() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sources/op_defs");
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|end| end == "cpp"));
    paths.sort();
    let text = |path: &Path| fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    paths.into_iter().map(|path| (path.clone(), text(&path))).collect()
}

fn described(source: &Source) -> String {
    let mut lines = Vec::new();
    for op in &source.op_defs {
        lines.push(op.prototype.to_string());
        for kernel in &op.kernels {
            let chip = kernel.family.as_deref().unwrap_or("any chip");
            lines.push(format!("  {} of {chip}", kernel.engine.name()));
            let ports = op.prototype.inputs.iter().chain(&op.prototype.outputs);
            let ports = ports.zip(kernel.ports());
            lines.extend(ports.map(|(port, spec)| format!("    {}:{}", port.name, row(spec))));
            let settings = kernel.settings.iter().map(|(key, value)| format!("    {key}={value}"));
            if kernel.settings != opwright_registry::Flag::defaults() {
                lines.extend(settings);
            }
        }
        lines.extend(op.other_calls.iter().map(|call| format!("  also calls {call}")));
    }
    for fault in &source.diagnostics {
        let labelled = fault.labels.iter().map(|label| label.place.as_ref().unwrap().line);
        let (lines_of, severity) = (Vec::from_iter(labelled), fault.severity.name());
        lines.push(format!("{severity} {} {lines_of:?}: {}", fault.rule, fault.message));
    }
    lines.extend(source.notes.to_strings());
    lines.join("\n")
}

fn row(spec: &PortSpec) -> String {
    let cells = spec.dtypes.iter().enumerate().map(|(at, dtype)| {
        let formats = [&spec.formats, &spec.unknown_shape_formats].map(|list| list.get(at));
        let formats = formats.into_iter().flatten().map(|format| format!("/{format}"));
        format!(" {dtype}{}", String::from_iter(formats))
    });
    let marks = spec.marks.iter().map(|mark| format!(" {}", mark.call()));
    cells.chain(marks).chain(spec.kind.map(|kind| format!(" {}", kind.name()))).collect()
}

#[test]
fn each_sample_is_read_as_its_comment_says() {
    for (path, text) in samples() {
        let (code, expected) = text.split_once(OPENER).unwrap_or((&text, ""));
        let read = |bytes: &[u8]| described(&read_source(bytes, "sample.cpp", path.parent()));
        let found = read(code.as_bytes());
        if env::var_os("OPWRIGHT_UPDATE").is_some() {
            fs::write(&path, format!("{code}{OPENER}{found}\n*/\n")).unwrap();
        } else {
            assert_eq!(format!("{found}\n*/\n"), expected, "{}", path.display());
        }
        let from_windows = format!("\u{FEFF}{}", code.replace('\n', "\r\n"));
        assert_eq!(read(from_windows.as_bytes()), found);
        let gbk_comment = b"// \xCB\xE3\xD7\xD3\xD5\x5C\n";
        let (_, rest) = code.split_once('\n').unwrap();
        assert_eq!(read(&[gbk_comment, rest.as_bytes()].concat()), found);
    }
}

#[test]
fn each_part_has_the_span_of_its_text() {
    let text = op_def(
        "const std::vector<ge::DataType> kTypes = {ge::DT_FLOAT}; const char* kNames[] = {\"x\"};",
        r#"Input(kNames[0]).ParamType(DYNAMIC).DataType(kTypes);
           Attr("eps").AttrType(OPTIONAL).Float(1e-5 * 2);
           OpAICoreConfig config;
           config.Input("x").DataType({ge::DT_INT8});
           AICore().AddConfig("ascend950", config).AddConfig("ascend910b");"#,
    );
    let op = read(&text).op_defs.remove(0);
    let (x, eps, config) = (op.outline.inputs[0], op.outline.attrs[0], &op.configs[0]);
    for (span, written) in [
        (op.outline.op_type, "X"),
        (x.name, "\"x\""),
        (x.kind, "DYNAMIC"),
        (x.dtypes, "kTypes"),
        (eps.kind, "OPTIONAL"),
        (eps.attr_type, "Float"),
        (eps.default, "1e-5 * 2"),
        (config.chip.span, "\"ascend950\""),
        (config.inputs[0].dtypes.span, "{ge::DT_INT8}"),
    ] {
        assert_eq!(at(&text, span), written);
    }
    let PortTypes::Listed(dtypes) = op.prototype.inputs[0].types else { panic!() };
    assert_eq!(Vec::from_iter(dtypes.iter().map(|it| it.to_string())), ["float32", "int8"]);
}

#[test]
fn a_file_in_utf_16_is_not_passed_over() {
    let text = format!("\u{FEFF}{}", op_def("", ""));
    let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert!(opwright_cann::may_register(&bytes));
    assert_eq!(read(bytes).diagnostics[0].message, "the text is not UTF-8");
    assert!(!opwright_cann::may_register(b"int main() {}"));
}
