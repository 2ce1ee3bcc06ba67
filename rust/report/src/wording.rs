//! Small pieces that messages are made of.

use std::borrow::Cow;

/// Puts a user's word in backticks, cut short if it is long.
pub fn quoted(text: &str) -> String {
    ["`", &shortened(text), "`"].concat()
}

/// A user's word as [`printable`] text, cut short if it is long.
pub fn shortened(text: &str) -> Cow<'_, str> {
    const SHOWN: usize = 80;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}...", printable(&text[..end])).into(),
        None => printable(text),
    }
}

/// Escapes the characters that would steer a terminal or reorder a line instead of showing.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.chars() {
        if hidden(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// `1 input`, `2 inputs`, `200,000 ops`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed(names: &[impl AsRef<str>], separator: &str) -> String {
    const SHOWN: usize = 5;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(|name| printable(name.as_ref())));
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(separator),
        more => format!("{} and {more} more", shown.join(separator)),
    }
}

/// `200,000`.
pub fn grouped(count: u64) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// The candidate that `word` is most likely a slip for. Of equally near ones, the first in text
/// order wins, so the answer does not depend on the order of a hash map.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_WORD: usize = 128;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let allowed = (word.len() / 3).clamp(1, 3);
    let (word, letters) = (word.to_lowercase(), letters_of(word));
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        // One edit changes at most two letters of the set, and most candidates end here.
        .filter(|candidate| (letters_of(candidate) ^ letters).count_ones() as usize <= 2 * allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < word.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// The candidate that `word` can only be a slip for: it is very near, and any other is at least
/// twice as far.
pub fn sole_match<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    // Three edits turn one real word into another, as `origin_type` into `origin_shape`.
    const MOST_EDITS: usize = 2;
    let best = nearest(word, candidates.clone())?;
    let distance = |other: &str| strsim::osa_distance(&word.to_lowercase(), &other.to_lowercase());
    let mut rivals = candidates.into_iter().filter(|&other| other != best);
    let margin = (2 * distance(best)).max(1);
    (distance(best) <= MOST_EDITS && rivals.all(|other| distance(other) >= margin)).then_some(best)
}

/// The ASCII characters of a word as a set, blind to case.
fn letters_of(word: &str) -> u32 {
    word.bytes().filter(u8::is_ascii).fold(0, |letters, byte| letters | 1 << (byte % 32))
}

pub fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(word, candidates).map(|candidate| format!("did you mean {}?", quoted(candidate)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped() {
        assert_eq!(counted(1, "op"), "1 op");
        assert_eq!(counted(999, "op"), "999 ops");
        assert_eq!(counted(1_234_567, "op"), "1,234,567 ops");
    }

    #[test]
    fn only_near_words_are_offered() {
        let keys = ["const_value", "is_const", "shape"];
        assert_eq!(nearest("const_calue", keys), Some("const_value"));
        assert_eq!(nearest("SHAPE", keys), Some("shape"));
        assert_eq!(nearest("comment", keys), None);
    }

    #[test]
    fn terminal_escapes_stay_text() {
        assert_eq!(quoted("a\x1b[2J\u{202e}算"), "`a\\u{1b}[2J\\u{202e}算`");
    }
}
