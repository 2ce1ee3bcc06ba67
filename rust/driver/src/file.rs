//! A path, and what it holds.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use opwright_cann::Medium;
use opwright_report::BYTE_ORDER_MARK;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct File {
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    OpList,
    /// An op list with no shapes, which its author may have meant for msopgen.
    ShapelessOpList,
    /// An op list that can be read only once, such as a pipe.
    Stream,
    Header,
    Msopgen,
    /// C++ with OpDefs, ONNX plugins or registered functions.
    Source,
    OpInfo,
    BinaryConfig,
    Graph,
    Model,
    /// A config for atc's `--insert_op_conf`.
    Aipp,
    /// One that a search came upon. Nobody has asked what its model must be fed.
    FoundAipp,
    /// A shell script or a Markdown page, which may hold atc commands.
    Script,
    /// The root of a tree of op YAML.
    OpYaml,
    /// It may declare ops. Only Python can parse it to find out.
    Python,
    /// A toolkit or a vendor package.
    Installed,
    Snapshot,
    /// It was named, and is not ours to read. The text says what it is, and what to do.
    Foreign(&'static str),
    /// It looks like ours, and a search leaves it out for this reason.
    PassedOver(&'static str),
    /// The system does not let it be read. Whoever opens it next is told why.
    Unreadable,
}

impl Kind {
    /// Set for the files of operator projects.
    pub fn medium(self) -> Option<Medium> {
        Some(match self {
            Self::Header => Medium::Header,
            Self::Msopgen => Medium::Msopgen,
            Self::Source => Medium::Source,
            Self::OpInfo => Medium::OpInfo,
            Self::BinaryConfig => Medium::BinaryConfig,
            _ => return None,
        })
    }
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// How much of a file is read for a first look.
pub(crate) const HEAD_BYTES: usize = 16 << 10;

pub(crate) fn read_head(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(limit.min(HEAD_BYTES));
    std::fs::File::open(path)?.take(limit as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// Without its byte order mark and zero bytes, a file in UTF-16 is recognised too. Its reader then
/// says what is wrong with it.
pub(crate) fn as_if_ascii(bytes: &[u8]) -> Vec<u8> {
    let marks = [BYTE_ORDER_MARK, b"\xFF\xFE", b"\xFE\xFF"];
    let mut text =
        marks.iter().find_map(|mark| bytes.strip_prefix(*mark)).unwrap_or(bytes).to_vec();
    if memchr::memchr(0, &text).is_some() {
        text.retain(|&byte| byte != 0);
    }
    text
}

pub(crate) fn contains(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}
