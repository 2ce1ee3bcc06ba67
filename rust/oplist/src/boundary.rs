//! Guessing where an entry starts, from the middle of a file.
//!
//! A serial scan for the true boundaries would cap the gain from threads. A guess costs nothing, and
//! is confirmed by the piece before ending on it. A wrong one costs only time.

use opwright_json::Cursor;

/// Bytes of an object that are looked at for a key that only entries have.
const LOOKAHEAD: usize = 256;

/// The offset, below `limit`, of the first object that looks like an entry.
pub(crate) fn guess(bytes: &[u8], limit: usize) -> Option<usize> {
    let mut braces = memchr::memchr_iter(b'{', &bytes[..limit.min(bytes.len())]);
    braces.find(|&at| has_entry_key(&bytes[at..bytes.len().min(at + LOOKAHEAD)]) == Some(true))
}

fn has_entry_key(object: &[u8]) -> Option<bool> {
    let mut cursor = Cursor::new(object);
    cursor.open(b'{')?;
    while !matches!(cursor.plain_string()?, "op" | "input_desc" | "output_desc" | "attr") {
        cursor.colon()?;
        cursor = cursor.skip_unchecked()?;
        if !cursor.more(b'}')? {
            return Some(false);
        }
    }
    Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tensors_and_attrs_are_passed_over() {
        let text = br#"}, {"name": "op", "type": "int"}]}, {"name": "a", "op": "Relu"}]"#;
        assert_eq!(guess(text, text.len()), Some(36));
        assert_eq!(guess(text, 36), None);
    }
}
