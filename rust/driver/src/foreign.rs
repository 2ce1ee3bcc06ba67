//! Saying what a file seems to be, when it is one that people take for ours.

use std::path::Path;

use crate::Dialect;
use crate::dialect::starts_like_json;
use crate::file::{HEAD_BYTES, as_if_ascii, contains, extension, read_head};

pub(crate) const SHELL_SCRIPT: &str =
    "this seems to be a shell script: to check its atc commands, give its path to `opwright check`";
const LOG: &str = "this seems to be a log: `opwright explain FILE` finds why atc failed";
const AIPP_CONFIG: &str =
    "this seems to be an AIPP config: to check it, give its path to `opwright check`";
const CPP: &str = "this seems to be C++ source: of C++, `opwright check` reads REG_OP prototypes, \
    OpDefs, ONNX plugins and registered functions";
pub(crate) const JSON_MODEL: &str =
    "this seems to be a model written as JSON: give the .onnx, .mindir, .air or .om file itself";
const OTHER_MODEL: &str = "of models, Opwright reads ONNX and MindIR: export this one to either";
const PYTHON: &str =
    "a Python file is run only if it is given to --ops, as in `opwright ops --ops FILE`";
const YAML: &str = "op YAML is checked as a tree, and no folder above it has op_def/yaml";
const YML: &str = "op YAML is checked as a tree of files that end in .yaml, and this one does not";
const SNAPSHOT: &str = "give a snapshot to --toolkit";

/// What to tell someone who gave this file for an op list, a graph or a model, if it is clearly
/// none of them. A pipe is not opened, since what is read from it would be gone.
pub fn advice_on_file(path: &Path) -> Option<&'static str> {
    let head = path.is_file().then(|| read_head(path, HEAD_BYTES).ok())??;
    let text = as_if_ascii(&head);
    if starts_like_json(&text) {
        match Dialect::of_file(path).ok()? {
            Dialect::Model => return Some(JSON_MODEL),
            Dialect::Other => {}
            _ => return None,
        }
    }
    let by_content = by_content(&head, &text);
    by_content.filter(|&advice| advice == AIPP_CONFIG).or(by_extension(path)).or(by_content)
}

/// Like [`advice_on_file`], for text that has no name.
pub fn advice_on_content(content: &[u8]) -> Option<&'static str> {
    let head = &content[..content.len().min(HEAD_BYTES)];
    let is_model = Dialect::of(head) == Dialect::Model;
    if is_model { Some(JSON_MODEL) } else { by_content(head, &as_if_ascii(head)) }
}

fn by_extension(path: &Path) -> Option<&'static str> {
    Some(match extension(path).as_str() {
        "sh" | "bash" | "zsh" => SHELL_SCRIPT,
        "bat" => "this seems to be a batch file: of scripts, Opwright reads those for sh and bash",
        "log" => LOG,
        "aippconfig" => AIPP_CONFIG,
        "c" | "cc" | "cpp" | "cxx" | "cce" | "cu" => CPP,
        "pb" | "pt" | "pth" | "ckpt" | "safetensors" | "h5" | "tflite" | "caffemodel"
        | "prototxt" => OTHER_MODEL,
        "py" => PYTHON,
        "yaml" => YAML,
        "yml" => YML,
        "snapshot" => SNAPSHOT,
        _ => return None,
    })
}

/// The first line that shows what the text is decides.
fn by_content(head: &[u8], text: &[u8]) -> Option<&'static str> {
    if opwright_cann::snapshot::is_snapshot(head) {
        return Some(SNAPSHOT);
    }
    if starts_like_json(text) || is_binary(text) {
        return None;
    }
    text.split(|&byte| matches!(byte, b'\n' | b'\r')).find_map(|line| by_line(line.trim_ascii()))
}

/// Logs hold the escapes that colour a terminal.
pub(crate) fn is_binary(text: &[u8]) -> bool {
    text.iter().any(|&byte| byte.is_ascii_control() && !byte.is_ascii_whitespace() && byte != 0x1B)
}

fn by_line(line: &[u8]) -> Option<&'static str> {
    let starts = |words: &[&str]| words.iter().any(|word| line.starts_with(word.as_bytes()));
    let has = |words: &[&str]| words.iter().any(|word| contains(line, word));
    let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let runs_atc = first_word.rsplit(|&byte| byte == b'/').next() == Some(b"atc");
    let digits = line.iter().take(12).map(|&byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let digits = Vec::from_iter(digits);
    let is_stamped = ["0000-00-00", "[0000-00-00", "0000/00/00", "E00000:", "W00000:"]
        .iter()
        .any(|stamp| digits.starts_with(stamp.as_bytes()));
    Some(match () {
        () if starts(&["#!"]) => {
            if has(&["python"]) {
                PYTHON
            } else {
                SHELL_SCRIPT
            }
        }
        () if starts(&["#include", "#pragma ", "#ifndef ", "namespace ", "REG_OP("]) => CPP,
        () if starts(&["#", "//"]) => return None,
        () if starts(&["aipp_op", "aipp_mode"]) => AIPP_CONFIG,
        () if runs_atc || starts(&["export ", "source ", "set -", "echo ", "cd "]) => SHELL_SCRIPT,
        () if is_stamped || starts(&["ATC start", "ATC run", "Traceback ("]) => LOG,
        () if has(&["[ERROR]", "[WARNING]", "[INFO]", "[DEBUG]", "[EVENT]"]) && !has(&["\""]) => {
            LOG
        }
        () => return None,
    })
}
