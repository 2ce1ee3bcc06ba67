//! Op info as an ini file: `[OpType]`, and then lines such as `input0.dtype=float16,float`.

use opwright_report::{BYTE_ORDER_MARK, Diagnostic, Span};

use super::entry::{Entry, Syntax, trimmed, within};
use crate::description::at;
use crate::kernel_words::{INVALID_OP_INFO, Word, doubtful};
use crate::reading::{Faults, not_text};

pub(super) fn entries<'a>(bytes: &'a [u8], faults: &mut Faults) -> Vec<Entry<'a>> {
    let invalid = |message: &str, span| INVALID_OP_INFO.raise(message).at(span, "");
    let start = Span::new(0, bytes.len().min(1));
    if let Some(fault) = not_text(bytes) {
        faults.add(|| Diagnostic { rule: INVALID_OP_INFO.name.into(), ..fault });
        return Vec::new();
    }

    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let mut offset = bytes.len() - text.len();
    if offset > 0 && text.starts_with(b"[") {
        let message = "a byte order mark hides this line from CANN's build scripts";
        let help = "save the file as UTF-8 without the mark";
        faults.add(|| doubtful(message, Span::new(offset, offset + 1)).help(help));
    }
    let (mut entries, mut has_strays) = (Vec::new(), false);
    for line in text.split(|&byte| matches!(byte, b'\n' | b'\r')) {
        let span = Span::new(offset, offset + line.len());
        offset += line.len() + 1;
        // Comments are passed over as bytes, since they are often in GBK.
        if matches!(line.trim_ascii(), [] | [b'#' | b';', ..]) {
            continue;
        }
        let Ok(line) = str::from_utf8(line).map(|line| trimmed(at(span, line))) else {
            faults.add(|| invalid("this line is not UTF-8", span));
            continue;
        };
        if let Some(rest) = line.value.strip_prefix('[') {
            let (op_type, after) = rest.split_once(']').unwrap_or((rest, "?"));
            if !after.is_empty() || op_type.trim().is_empty() {
                faults.add(|| invalid("expected only `[OpType]` on this line", line.span));
            }
            entries.push(Entry::new(within(line, op_type.trim()), Syntax::Ini));
        } else if let Some(entry) = entries.last_mut() {
            add_line(entry, line, faults);
        } else if !std::mem::replace(&mut has_strays, true) {
            faults.add(|| invalid("expected `[OpType]` before this line", line.span));
        }
    }
    if entries.is_empty() && !has_strays {
        faults.add(|| invalid("expected at least one `[OpType]`, found none", start));
    }
    entries.retain(|entry| !entry.op_type.value.is_empty());
    entries
}

fn add_line<'a>(entry: &mut Entry<'a>, line: Word<'a>, faults: &mut Faults) {
    const EXPECTED: &str = "expected `section.key=value`, such as `input0.name=x`";
    match line.value.split_once('=').map(|(name, value)| (name.split_once('.'), value)) {
        Some((Some((section, key)), value)) => {
            let [section, key, value] = [section, key, value].map(|it| within(line, it.trim()));
            entry.add(section, key, value, faults);
        }
        Some(_) => faults.add(|| INVALID_OP_INFO.raise(EXPECTED).at(line.span, "")),
        None => faults.add(|| doubtful(format!("this line has no effect: {EXPECTED}"), line.span)),
    }
}
