//! Runs of punctuation, keys and white space that are matched in one go.

use crate::vector::{BLOCK, Vector};

/// Blocks in the longest phrase. With its meaning it then fills 256 bytes, so an index is a shift.
const BLOCKS: usize = 5;

/// All ones up to the middle, so that a window on it is the mask for any length.
static MASKS: [u8; 2 * BLOCK] = {
    let (mut masks, mut at) = ([0; 2 * BLOCK], 0);
    while at < BLOCK {
        (masks[at], at) = (u8::MAX, at + 1);
    }
    masks
};

/// A text that is known only at run time, but is matched almost as fast as a constant, and what it
/// means to the reader. See [`Cursor::eat_phrase`](crate::Cursor::eat_phrase).
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Phrase<T = ()> {
    /// All ones where the first block has text.
    mask: [u8; BLOCK],
    /// Padded with zeros.
    text: [[u8; BLOCK]; BLOCKS],
    length: u8,
    pub meaning: T,
}

impl<T> Phrase<T> {
    /// `None` for a text of more than 160 bytes.
    pub fn new(text: &[u8], meaning: T) -> Option<Self> {
        let mut blocks = [[0; BLOCK]; BLOCKS];
        blocks.as_flattened_mut().get_mut(..text.len())?.copy_from_slice(text);
        Some(Self { meaning, length: text.len() as u8, mask: *mask(text.len()), text: blocks })
    }

    pub fn text(&self) -> &[u8] {
        &self.text.as_flattened()[..self.length.into()]
    }

    #[inline(always)]
    pub(crate) fn is_short(&self) -> bool {
        usize::from(self.length) <= BLOCK
    }

    /// The bytes after the phrase, if `bytes` starts with it and is not about to end.
    #[inline(always)]
    pub(crate) fn strip_from<'a>(&self, vector: impl Vector, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let length = usize::from(self.length);
        if !vector.matches(bytes.first_chunk()?, &self.mask, &self.text[0]) {
            return None;
        }
        if length <= BLOCK {
            return Some(&bytes[length..]);
        }
        let mut block = 1;
        while block < BLOCKS && block * BLOCK < length {
            let (found, left) =
                (bytes.get(block * BLOCK..)?.first_chunk()?, length - block * BLOCK);
            if !vector.matches(found, mask(left), &self.text[block]) {
                return None;
            }
            block += 1;
        }
        bytes.get(length..)
    }
}

#[inline(always)]
fn mask(length: usize) -> &'static [u8; BLOCK] {
    MASKS[BLOCK - length.min(BLOCK)..].first_chunk().expect("half of the masks is left")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Baseline;

    #[test]
    fn every_byte_of_a_phrase_counts_and_no_other() {
        let bytes = Vec::from_iter(1..=200);
        for length in 0..=BLOCKS * BLOCK {
            let phrase = Phrase::new(&bytes[..length], ()).unwrap();
            for changed in 0..bytes.len() {
                let mut bytes = bytes.clone();
                bytes[changed] = 0;
                let expected = (changed >= length).then(|| &bytes[length..]);
                assert_eq!(phrase.strip_from(Baseline, &bytes), expected);
            }
        }
        assert!(Phrase::new(&bytes[..=BLOCKS * BLOCK], ()).is_none());
    }
}
