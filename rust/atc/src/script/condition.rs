//! The conditions of `[` and `test`.

use super::value::{Value, fits};

/// Whether the condition holds, if the script alone decides that.
pub fn decide(words: &[Value]) -> Option<bool> {
    let texts = Vec::from_iter(words.iter().map(Value::certain_text));
    let words = Vec::from_iter(texts.iter().map(Option::as_deref));
    if words.iter().flatten().any(|word| word.starts_with('(')) {
        return None;
    }
    let all = |words: &[Option<&str>]| {
        combine(words.split(|word| matches!(word, Some("&&" | "-a"))).map(compare), false)
    };
    combine(words.split(|word| matches!(word, Some("||" | "-o"))).map(all), true)
}

/// One `decisive` outcome settles the whole.
fn combine(outcomes: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let outcomes = Vec::from_iter(outcomes);
    match outcomes.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!outcomes.contains(&None)).then_some(!decisive),
    }
}

fn compare(words: &[Option<&str>]) -> Option<bool> {
    Some(match *words {
        [Some("!"), ref rest @ ..] if (1..=3).contains(&rest.len()) => !compare(rest)?,
        [Some(text)] | [Some("-n"), Some(text)] => !text.is_empty(),
        [Some("-z"), Some(text)] => text.is_empty(),
        [Some(text), Some("=" | "=="), Some(pattern)] => fits(text, pattern)?,
        [Some(text), Some("!="), Some(pattern)] => !fits(text, pattern)?,
        [Some(text), Some("=~"), Some(part)]
            if part.chars().all(|c| c.is_alphanumeric() || c == '_') =>
        {
            text.contains(part)
        }
        [Some(left), Some(operator), Some(right)] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            match operator {
                "-eq" => order.is_eq(),
                "-ne" => order.is_ne(),
                "-lt" => order.is_lt(),
                "-le" => order.is_le(),
                "-gt" => order.is_gt(),
                "-ge" => order.is_ge(),
                _ => return None,
            }
        }
        _ => return None,
    })
}
