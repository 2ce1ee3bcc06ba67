//! Telling a script that runs atc from other files.

use std::io;
use std::path::Path;

use opwright_atc::limits::MAX_SCRIPT_BYTES;
use opwright_atc::script::{Reading, Script};

use crate::Kind;
use crate::file::{as_if_ascii, contains, extension, read_head};

pub fn read_script(path: &Path, reading: &Reading) -> io::Result<Script> {
    // One byte too many lets the reader see that a file is past the limit.
    Ok(Script::read(path, &read_head(path, MAX_SCRIPT_BYTES + 1)?, reading))
}

pub(crate) fn has_its_extension(path: &Path) -> bool {
    matches!(&*extension(path), "sh" | "bash" | "zsh")
}

/// A search takes only the scripts that have the word `atc` and a flag in them.
pub(crate) fn found(path: &Path) -> io::Result<Option<Kind>> {
    const FIRST_LINE_BYTES: usize = 64;
    if !has_its_extension(path) {
        let head = read_head(path, FIRST_LINE_BYTES)?;
        let line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
        if !line.starts_with(b"#!") || !["/sh", " sh", "bash"].iter().any(|it| contains(line, it)) {
            return Ok(None);
        }
    }
    let text = as_if_ascii(&read_head(path, MAX_SCRIPT_BYTES)?).to_ascii_lowercase();
    let names_atc = memchr::memmem::find_iter(&text, "atc").any(|at| {
        let rest = &text[at + "atc".len()..];
        let rest = rest.strip_prefix(b".bin").or(rest.strip_prefix(b"_bin")).unwrap_or(rest);
        let ends = rest.first().is_some_and(|it| b" \t\r\n\\\"'})".contains(it));
        ends && !text[..at].last().is_some_and(u8::is_ascii_alphanumeric)
    });
    let has_flags =
        ["-model", "-framework", "-singleop", "-soc", "-mode", "atc -", "atc $", "atc \"$"];
    Ok((names_atc && has_flags.iter().any(|flag| contains(&text, flag))).then_some(Kind::Script))
}
