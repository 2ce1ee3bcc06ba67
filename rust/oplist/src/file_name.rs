//! The names of the `.om` files that atc builds, and what can be wrong with them.

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::slice;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use opwright_check::Sound;
use opwright_report::{Content, Diagnostic, Span, quoted, rules};

use crate::driver::{Interrupted, Run};
use crate::entry::Entry;
use crate::reader::{Item, PIECE_BYTES, Reader, Start};
use crate::thorough::{self, Kind};

rules! {
    /// Two ops would get the same `.om` file. Give each op its own `name`. atc cuts names to 128
    /// bytes.
    ///
    /// ```json
    /// [{"op": "NoOp", "name": "first"},
    ///  {"op": "NoOp", "name": "first"}]
    /// ```
    Warning DUPLICATE_FILE_NAME = "duplicate-file-name";

    /// The name of the op's `.om` file would not be valid UTF-8. atc cuts the name to 128 bytes,
    /// and here the cut is in the middle of a character of the op type.
    Error BROKEN_FILE_NAME = "broken-file-name";
}

const LONGEST_STEM: usize = 128;

/// The file name without `.om`, for the op with this number.
pub(crate) fn stem(entry: &Entry, number: u64) -> Vec<u8> {
    if let Some(name) = given_stem(entry) {
        return name.to_vec();
    }
    let mut stem = format!("{number}_{}", entry.op_type).into_bytes();
    let descs = entry.inputs.iter().chain(&*entry.outputs).map(|slot| &slot.desc);
    let numbers = descs.flat_map(|desc| {
        [desc.dtype.0.into(), desc.format.0.into()].into_iter().chain(desc.shape.iter().copied())
    });
    for number in numbers.take(LONGEST_STEM) {
        write!(stem, "_{number}").expect("writing to memory");
    }
    stem.truncate(LONGEST_STEM);
    stem
}

/// The entry's `name`, if atc takes it for a file name.
#[inline]
pub(crate) fn given_stem(entry: &Entry) -> Option<&[u8]> {
    if entry.name.is_empty() {
        return None;
    }
    let name = &entry.name.as_bytes()[..entry.name.len().min(LONGEST_STEM)];
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    (!matches!(name, b"." | b"..") && name.iter().all(is_allowed)).then_some(name)
}

/// Just enough about the file names of a list to tell whether they need a second look.
///
/// A made-up name starts with the op's number, which a piece does not know. But for that reason it
/// can only clash with a given name that starts with a digit.
#[derive(Default)]
pub(crate) struct FileNames {
    /// The hashes of the given names. One that may look made-up stands twice.
    given: Vec<u64>,
    may_be_broken: bool,
}

fn hash(stem: &[u8]) -> u64 {
    FixedState::default().hash_one(stem)
}

impl FileNames {
    #[inline]
    pub fn note(&mut self, entry: &Entry) {
        let Some(stem) = given_stem(entry) else {
            // Only the op type can be cut within a character, and only if it is this long.
            let is_long = entry.op_type.len() > LONGEST_STEM - "18446744073709551615_".len();
            self.may_be_broken |= is_long && !entry.op_type.is_ascii();
            return;
        };
        let digits = stem.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let looks_made_up = digits > 0 && stem.get(digits) == Some(&b'_');
        self.given.extend(std::iter::repeat_n(hash(stem), 1 + usize::from(looks_made_up)));
    }

    pub fn append(&mut self, mut later: Self) {
        self.given.append(&mut later.given);
        self.may_be_broken |= later.may_be_broken;
    }

    /// Reads the list again if there is anything to suspect.
    pub fn check(
        mut self,
        content: Content,
        reader: &mut Reader,
        found: &mut Vec<Diagnostic>,
        run: &mut Run,
    ) -> Result<io::Result<()>, Interrupted> {
        self.given.sort_unstable();
        let twins = self.given.windows(2).filter(|pair| pair[0] == pair[1]);
        let suspects: HashSet<u64> = twins.map(|pair| pair[0]).collect();
        if suspects.is_empty() && !self.may_be_broken {
            return Ok(Ok(()));
        }

        let mut audit = Audit { suspects, first_use: HashMap::default(), op_count: 0 };
        let (mut start, mut limit, mut entry_count) = (Start::Document, PIECE_BYTES, 0);
        loop {
            run.poll()?;
            let mut own = Vec::new();
            let mut piece =
                match reader.read(content, start, limit, |item, _| audit.visit(item, &mut own)) {
                    Ok(piece) => piece,
                    Err(failure) => return Ok(Err(failure)),
                };
            // The reader's own diagnostics are known from the first time.
            piece.found = own;
            found.extend(piece.found_after(entry_count));
            entry_count += piece.entry_count;
            let Some(next) = piece.next else { return Ok(Ok(())) };
            (start, limit) = (Start::Entry(next), next + PIECE_BYTES);
        }
    }
}

struct Audit {
    suspects: HashSet<u64>,
    first_use: HashMap<Vec<u8>, Span>,
    op_count: u64,
}

impl Audit {
    fn visit(&mut self, item: &Item, found: &mut Vec<Diagnostic>) {
        let Kind::Op(Sound { tensors: is_sound, .. }) = item.kind else { return };
        let is_given = given_stem(item.entry).is_some();
        let stem = stem(item.entry, self.op_count);
        self.op_count += 1;
        let report = |diagnostic: Diagnostic| {
            let tree = item.tree();
            let node = tree.get(if is_given { "name" } else { "op" }).unwrap_or(&tree);
            let mut diagnostic = diagnostic.at(node.span(), "");
            thorough::point(slice::from_mut(&mut diagnostic), &tree, None);
            item.anchor(&mut diagnostic);
            diagnostic
        };

        let diagnostic = match str::from_utf8(&stem) {
            Err(_) => report(
                BROKEN_FILE_NAME
                    .raise("atc would cut the file name in the middle of a character")
                    .help("give the op a `name` of ASCII letters, digits, `.`, `_` and `-`"),
            ),
            Ok(name) if (is_given || is_sound) && self.suspects.contains(&hash(&stem)) => {
                let file = quoted(&format!("{name}.om"));
                let diagnostic = report(
                    DUPLICATE_FILE_NAME.raise(format!("two ops would be built into {file}")),
                );
                let span = diagnostic.labels[0].span;
                match *self.first_use.entry(stem).or_insert(span) {
                    first if first == span => return,
                    first => diagnostic.at(first, "first here"),
                }
            }
            Ok(_) => return,
        };
        found.push(diagnostic);
    }
}
