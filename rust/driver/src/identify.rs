//! What kind one file is. A file that is named gets the benefit of the doubt, and one that a search
//! comes upon does not.

use std::io;
use std::path::Path;

use opwright_atc::script::is_page;
use opwright_cann::limits::MAX_FILE_BYTES;
use opwright_cann::may_register;
use opwright_cann::snapshot::is_snapshot;
use opwright_report::{LFS_POINTER, is_lfs_pointer};

use crate::dialect::kernels::found_ini;
use crate::dialect::{has_keys_of_ops, starts_like_json};
use crate::file::{HEAD_BYTES, as_if_ascii, contains, extension, read_head};
use crate::foreign::{SHELL_SCRIPT, is_binary};
use crate::{Dialect, Kind, advice_on_file, aipp, op_yaml, script};

const EMPTY: Kind = Kind::PassedOver("empty");
const POINTER: Kind = Kind::PassedOver("a Git LFS pointer: run `git lfs pull`");
const LOCAL_PROTOTYPES: Kind =
    Kind::PassedOver("a source file whose REG_OP only it can see: name it to have it read");
const CUT_SHORT: Kind = Kind::PassedOver("truncated JSON that starts like an op list");

/// A file that is named for checking is an op list, unless it is clearly something else.
pub(crate) fn named_to_check(path: &Path) -> io::Result<Kind> {
    let extension = extension(path);
    if let Some(kind) = named_in_project(path, &extension)? {
        return Ok(kind);
    }
    match extension.as_str() {
        "h" | "hpp" => return Ok(Kind::Header),
        "onnx" | "mindir" => return Ok(Kind::Model),
        "json" => {}
        _ if script::has_its_extension(path) || is_page(path) => return Ok(Kind::Script),
        _ if opwright_air::is_graph_file(path)? => return Ok(Kind::Graph),
        _ => {}
    }
    Ok(match Dialect::of_file(path)? {
        Dialect::Msopgen => Kind::Msopgen,
        Dialect::Shapeless => Kind::ShapelessOpList,
        Dialect::OpInfo => Kind::OpInfo,
        Dialect::BinaryConfig => Kind::BinaryConfig,
        Dialect::Other if aipp::is_config(path)? => Kind::Aipp,
        Dialect::Model | Dialect::Other => match advice_on_file(path) {
            Some(SHELL_SCRIPT) => Kind::Script,
            Some(advice) => Kind::Foreign(advice),
            None if extension == "pbtxt" => Kind::Graph,
            None if extension == "json" => Kind::OpList,
            None => with_no_telling_name(&read_head(path, HEAD_BYTES)?),
        },
        _ => Kind::OpList,
    })
}

fn named_in_project(path: &Path, extension: &str) -> io::Result<Option<Kind>> {
    let found = found_in_project(path, extension)?;
    Ok(found.map(|kind| if kind == LOCAL_PROTOTYPES { Kind::Header } else { kind }))
}

/// Most files with these extensions are none of our business.
fn found_in_project(path: &Path, extension: &str) -> io::Result<Option<Kind>> {
    match extension {
        "cpp" | "cc" | "cxx" => found_source(path),
        "ini" => found_ini(path),
        _ => Ok(None),
    }
}

fn with_no_telling_name(head: &[u8]) -> Kind {
    let text = as_if_ascii(head);
    if is_lfs_pointer(head) {
        Kind::Foreign(LFS_POINTER)
    } else if is_binary(&text) {
        Kind::Foreign(
            "this is binary data, and its name does not end in .onnx, .mindir, .air or .om",
        )
    } else if starts_like_json(&text) || contains(&text, "put_desc") || text.is_empty() {
        Kind::OpList
    } else {
        Kind::Foreign("this seems to be plain text, and is no op list, which starts with `[`")
    }
}

pub(crate) fn found_to_check(path: &Path) -> io::Result<Option<Kind>> {
    let extension = extension(path);
    if let Some(kind) = found_in_project(path, &extension)? {
        return Ok(Some(kind));
    }
    Ok(match extension.as_str() {
        "onnx" | "mindir" => Some(Kind::Model),
        "h" | "hpp" => found_header(path)?,
        "json" => match Dialect::of_file(path)? {
            Dialect::OpList | Dialect::Portless => Some(Kind::OpList),
            Dialect::Shapeless => Some(Kind::ShapelessOpList),
            Dialect::Msopgen => Some(Kind::Msopgen),
            Dialect::OpInfo => Some(Kind::OpInfo),
            Dialect::BinaryConfig => Some(Kind::BinaryConfig),
            Dialect::Cases => Some(Kind::PassedOver("msOpST's test cases")),
            Dialect::Model => None,
            Dialect::CutShort | Dialect::Other if is_scrambled(path)? => Some(Kind::OpList),
            Dialect::CutShort => Some(CUT_SHORT),
            Dialect::Other => stand_in(path)?,
        },
        "yaml" | "yml" => found_yaml(path),
        _ if script::has_its_extension(path) => script::found(path)?,
        // Most text files are no dumps, so one that cannot be read is no failure.
        _ if opwright_air::is_graph_file(path).unwrap_or(false) => Some(Kind::Graph),
        _ if aipp::may_be_config(path) => aipp::found(path).unwrap_or(None),
        "" => script::found(path).unwrap_or(None),
        _ => None,
    })
}

/// The tree's reader takes the `.yaml` files in a tree, so what is left to say is what it misses.
fn found_yaml(path: &Path) -> Option<Kind> {
    let is_read_in_a_tree = path.extension().is_some_and(|found| found == "yaml");
    let is_in_a_tree = op_yaml::tree_around(path).is_some();
    let is_about_ops = || {
        read_head(path, HEAD_BYTES)
            .is_ok_and(|head| op_yaml::is_about_ops(path, &as_if_ascii(&head)))
    };
    let reason = match is_read_in_a_tree {
        true if !is_in_a_tree && is_about_ops() => "op YAML, and no folder above has op_def/yaml",
        false if is_in_a_tree || is_about_ops() => {
            "op YAML is read only from .yaml files, not .yml"
        }
        _ => return None,
    };
    Some(Kind::PassedOver(reason))
}

pub(crate) fn named_to_load(path: &Path) -> io::Result<Kind> {
    let extension = extension(path);
    let by_name = match extension.as_str() {
        "h" | "hpp" => Some(Kind::Header),
        "py" => Some(Kind::Python),
        "json" => Some(Kind::Msopgen),
        _ => None,
    };
    if let Some(kind) = by_name.filter(|_| !path.is_file()) {
        return Ok(kind);
    }
    if let Some(kind) = named_in_project(path, &extension)? {
        return Ok(kind);
    }
    let head = read_head(path, HEAD_BYTES)?;
    Ok(match (by_name, Dialect::of_file(path)?) {
        _ if is_snapshot(&head) => Kind::Snapshot,
        (Some(Kind::Python) | None, _) if is_lfs_pointer(&head) => Kind::Foreign(LFS_POINTER),
        (Some(kind @ (Kind::Header | Kind::Python)), _) => kind,
        (_, Dialect::OpList | Dialect::Cases) => {
            Kind::Foreign("expected msopgen's prototypes, found an op list or test cases")
        }
        (_, Dialect::OpInfo) => Kind::OpInfo,
        (_, Dialect::BinaryConfig) => {
            Kind::Foreign("a binary config declares no op: name its project's folder")
        }
        (_, Dialect::Model) => Kind::Foreign(crate::foreign::JSON_MODEL),
        (Some(_), _) | (_, Dialect::Msopgen | Dialect::Shapeless) => Kind::Msopgen,
        _ if found_header(path)? == Some(Kind::Header) => Kind::Header,
        _ => Kind::Foreign(
            "expected a toolkit, snapshot, header, OpDef, op info, msopgen JSON or Python file",
        ),
    })
}

pub(crate) fn found_to_load(path: &Path) -> io::Result<Option<Kind>> {
    const SIGNATURE_BYTES: usize = 64;
    let extension = extension(path);
    if let Some(kind) = found_in_project(path, &extension)? {
        return Ok(Some(kind));
    }
    Ok(match extension.as_str() {
        "h" | "hpp" => found_header(path)?,
        "py" if is_lfs_pointer(&read_head(path, SIGNATURE_BYTES)?) => Some(POINTER),
        "py" => Some(Kind::Python),
        "cpp" | "cc" | "cxx" => None,
        "json" => match Dialect::of_file(path)? {
            Dialect::Msopgen | Dialect::Portless => Some(Kind::Msopgen),
            Dialect::Shapeless => Some(Kind::PassedOver(
                "it may be an op list with no shapes: name it to load it as msopgen's",
            )),
            Dialect::CutShort => Some(CUT_SHORT),
            Dialect::Other if is_scrambled(path)? => {
                Some(Kind::PassedOver("the keys of ops in the wrong places: name it to see why"))
            }
            Dialect::Other => stand_in(path)?,
            Dialect::OpInfo => Some(Kind::OpInfo),
            Dialect::OpList | Dialect::Cases | Dialect::Model | Dialect::BinaryConfig => None,
        },
        _ if is_snapshot(&read_head(path, SIGNATURE_BYTES)?) => Some(Kind::Snapshot),
        "snapshot" => stand_in(path)?,
        _ => None,
    })
}

pub(crate) fn mentions_a_decorator(script: &Path) -> bool {
    let words = ["register_op", "opwright.lowering"];
    read_head(script, HEAD_BYTES).is_ok_and(|head| words.iter().any(|word| contains(&head, word)))
}

fn found_header(path: &Path) -> io::Result<Option<Kind>> {
    let text = read_cpp(path)?;
    Ok(match (has_prototypes(&text), may_register(&text)) {
        (true, _) => Some(Kind::Header),
        (false, true) => Some(Kind::Source),
        (false, false) => stand_in_with(&text[..text.len().min(HEAD_BYTES)]),
    })
}

/// Examples and tests declare the ops that they call, in forms that are good for nothing else.
fn found_source(path: &Path) -> io::Result<Option<Kind>> {
    let text = read_cpp(path)?;
    Ok(match (has_prototypes(&text), may_register(&text)) {
        (true, true) => Some(Kind::Header),
        (true, false) => Some(LOCAL_PROTOTYPES),
        (false, registers) => registers.then_some(Kind::Source),
    })
}

/// A repository holds a hundred megabytes of it, so only UTF-16 is copied.
fn read_cpp(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = read_head(path, MAX_FILE_BYTES)?;
    Ok(if bytes.iter().take(4).any(|&byte| byte == 0) { as_if_ascii(&bytes) } else { bytes })
}

fn has_prototypes(text: &[u8]) -> bool {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    memchr::memmem::find_iter(text, "REG_OP").any(|at| {
        let (before, after) = (&text[..at], &text[at + "REG_OP".len()..]);
        !before.last().is_some_and(is_in_word) && after.trim_ascii_start().starts_with(b"(")
    })
}

fn is_scrambled(json: &Path) -> io::Result<bool> {
    Ok(has_keys_of_ops(&as_if_ascii(&read_head(json, HEAD_BYTES)?)))
}

/// What a failed download or checkout leaves in place of a file.
pub(crate) fn stand_in(path: &Path) -> io::Result<Option<Kind>> {
    Ok(stand_in_with(&read_head(path, HEAD_BYTES)?))
}

fn stand_in_with(head: &[u8]) -> Option<Kind> {
    let is_empty = head.len() < HEAD_BYTES && as_if_ascii(head).trim_ascii().is_empty();
    if is_lfs_pointer(head) { Some(POINTER) } else { is_empty.then_some(EMPTY) }
}
