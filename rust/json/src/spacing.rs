//! Short lists of integers, read by the spacing of the last one.

use crate::{Cursor, Phrase, Vector};

/// How the lists at one place of a document are written. A program spaces them all alike.
pub struct Spacing {
    opening: Phrase,
    comma: Phrase,
    closing: Phrase,
}

impl Default for Spacing {
    fn default() -> Self {
        let [opening, comma, closing] =
            ["[", ", ", "]"].map(|text| Phrase::new(text.as_bytes(), ()).expect("it is short"));
        Self { opening, comma, closing }
    }
}

impl Spacing {
    /// Reads a list of up to five integers from -1 to 9999, as most shapes are, if it is spaced as
    /// expected and not empty. Gives them with their count. Otherwise the cursor stays.
    #[inline(always)]
    pub fn small_ints(
        &self,
        vector: impl Vector,
        cursor: &mut Cursor,
    ) -> Option<([i64; 5], usize)> {
        let (mut ahead, mut values) = (*cursor, [0; 5]);
        ahead.eat_short_phrase(vector, &self.opening).then_some(())?;
        // Unrolled, the values stay in registers, and each place has a branch of its own to predict.
        macro_rules! unrolled {
            ($($position:literal)+) => {
                'items: {
                    $(
                        // Neither phrase starts with what could go on with a number.
                        values[$position] = ahead.start_of_int()?;
                        if !ahead.eat_short_phrase(vector, &self.comma) {
                            break 'items $position + 1;
                        }
                    )+
                    return None;
                }
            };
        }
        let count = unrolled!(0 1 2 3 4);
        ahead.eat_short_phrase(vector, &self.closing).then_some(())?;
        *cursor = ahead;
        Some((values, count))
    }

    /// Reads any list of integers, and expects its spacing from now on.
    pub fn learn_from_ints(
        &mut self,
        cursor: &mut Cursor,
        mut push: impl FnMut(i64),
    ) -> Option<()> {
        let mut start = *cursor;
        cursor.open(b'[')?;
        if cursor.eat("]") {
            return Some(());
        }
        let learn = |known: &mut Phrase, text| *known = Phrase::new(text, ()).unwrap_or(*known);
        learn(&mut self.opening, cursor.since(start));
        let mut comma = None;
        loop {
            push(cursor.int()?);
            start = *cursor;
            if !cursor.more(b']')? {
                break;
            }
            comma = Some(cursor.since(start));
        }
        learn(&mut self.closing, cursor.since(start));
        if let Some(comma) = comma {
            learn(&mut self.comma, comma);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Baseline;

    #[test]
    fn a_list_is_read_quickly_once_its_spacing_has_been_seen() {
        let mut spacing = Spacing::default();
        for list in ["[3,-1]", "[3, -1]", "[\r\n\t3,\r\n\t-1\r\n]", "[ 3 , -1 ]"] {
            let text = format!("{list}{:64}", "");
            let mut cursor = Cursor::new(text.as_bytes());
            assert_eq!(spacing.small_ints(Baseline, &mut cursor), None, "{list}");
            assert_eq!(spacing.learn_from_ints(&mut cursor.clone(), drop), Some(()));
            assert_eq!(spacing.small_ints(Baseline, &mut cursor), Some(([3, -1, 0, 0, 0], 2)));
            assert_eq!(cursor.rest().len(), 64);
        }
    }
}
