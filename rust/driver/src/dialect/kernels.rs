//! Telling op info and binary configs from other files.

use std::io;
use std::path::Path;

use super::tokens::{Token, Tokens};
use crate::file::{HEAD_BYTES, as_if_ascii, contains, read_head};
use crate::{Dialect, Kind};

/// A file that is broken near its start is still known by its name.
pub(super) fn of_json(path: &Path) -> io::Result<Option<Dialect>> {
    let text = as_if_ascii(&read_head(path, HEAD_BYTES)?);
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let has = |words: &[&str]| words.iter().any(|word| contains(&text, word));
    Ok(match () {
        () if name.ends_with(b"_binary.json") && has(&["\"op_type\"", "\"op_list\""]) => {
            Some(Dialect::BinaryConfig)
        }
        () if name.starts_with(b"aic-") && contains(name, "-ops-info") && has(&["{"]) => {
            Some(Dialect::OpInfo)
        }
        () if has(&["bin_filename", "input0", "output0", "opInfo"]) => by_keys(&text),
        () => None,
    })
}

fn by_keys(text: &[u8]) -> Option<Dialect> {
    // The key of each open array or object.
    let (mut open, mut key): (Vec<&[u8]>, &[u8]) = Default::default();
    for token in Tokens(text) {
        match token {
            Token::Array | Token::Object => open.push(std::mem::take(&mut key)),
            Token::Close => _ = open.pop(),
            Token::Key(name) => key = name,
            Token::String | Token::Word => match (&open[..], std::mem::take(&mut key)) {
                ([b"", b"op_list", b""], b"bin_filename") => return Some(Dialect::BinaryConfig),
                ([b"", [_, ..], b"input0" | b"output0"], b"paramType")
                | ([b"", [_, ..], b"opInfo"], b"engine" | b"opKernelLib") => {
                    return Some(Dialect::OpInfo);
                }
                _ => {}
            },
        }
    }
    None
}

pub(crate) fn found_ini(path: &Path) -> io::Result<Option<Kind>> {
    if path.ancestors().take(4).any(|folder| folder.ends_with("op_info_cfg")) {
        return Ok(Some(Kind::OpInfo));
    }
    let text = as_if_ascii(&read_head(path, HEAD_BYTES)?).to_ascii_lowercase();
    let starts = ["input0.name", "input0.dtype", "output0.name", "output0.dtype", "opinfo.engine"];
    let is_ours =
        |line: &[u8]| starts.iter().any(|it| line.trim_ascii().starts_with(it.as_bytes()));
    Ok(text.split(|&byte| matches!(byte, b'\n' | b'\r')).any(is_ours).then_some(Kind::OpInfo))
}
