//! Runs of punctuation, keys and white space that are matched in one go.

/// The bytes that are compared at once: two vectors on any processor.
const BLOCK: usize = 32;

/// A text that is known only at run time, but is matched almost as fast as a constant. See
/// [`Cursor::eat_phrase`](crate::Cursor::eat_phrase).
#[derive(Clone, Debug)]
#[repr(C, align(16))]
pub struct Phrase {
    /// Padded with zeros.
    text: [u8; Self::LONGEST],
    /// All ones where there is text.
    mask: [u8; Self::LONGEST],
    length: u8,
}

impl Phrase {
    const LONGEST: usize = 2 * BLOCK;

    /// One of more than 64 bytes matches nothing.
    pub fn new(text: &[u8]) -> Self {
        if text.len() > Self::LONGEST {
            return Self::default();
        }
        let mut phrase =
            Self { text: [0; Self::LONGEST], length: text.len() as u8, ..Self::default() };
        phrase.text[..text.len()].copy_from_slice(text);
        phrase.mask[..text.len()].fill(u8::MAX);
        phrase
    }

    /// The bytes after the phrase, if `bytes` starts with it and is not about to end.
    #[inline(always)]
    pub(crate) fn strip_from<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let head: &[u8; Self::LONGEST] = bytes.first_chunk()?;
        // No early exit, so that the compiler turns the loop into vector instructions.
        let block_matches = |start: usize| {
            let difference = |at: usize| (head[at] & self.mask[at]) ^ self.text[at];
            (start..start + BLOCK).fold(0, |all, at| all | difference(at)) == 0
        };
        let length = usize::from(self.length);
        if block_matches(0) && (length <= BLOCK || length <= head.len() && block_matches(BLOCK)) {
            return Some(&bytes[length..]);
        }
        None
    }
}

/// Matches nothing.
impl Default for Phrase {
    fn default() -> Self {
        Self { text: [u8::MAX; Self::LONGEST], mask: [0; Self::LONGEST], length: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_phrase_counts_and_no_other() {
        let bytes = Vec::from_iter(1..=100);
        for length in 0..=Phrase::LONGEST {
            let phrase = Phrase::new(&bytes[..length]);
            for changed in 0..bytes.len() {
                let mut bytes = bytes.clone();
                bytes[changed] = 0;
                assert_eq!(
                    phrase.strip_from(&bytes),
                    (changed >= length).then(|| &bytes[length..])
                );
            }
        }
        assert_eq!(Phrase::new(&bytes[..=Phrase::LONGEST]).strip_from(&bytes), None);
    }
}
