//! Names for the dims of the inputs that can stand in a Python expression.

use foldhash::{HashMap, HashSet};

/// Python's keywords, and the functions that formulas call.
#[rustfmt::skip]
const RESERVED: [&str; 37] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in",
    "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with",
    "yield", "min", "max",
];

pub fn is_identifier(name: &str) -> bool {
    let mut characters = name.chars();
    characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && characters.all(unicode_ident::is_xid_continue)
        && !RESERVED.contains(&name)
}

/// Hands out each identifier once.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    /// A new identifier that looks like `text`.
    pub fn like(&mut self, text: &str) -> String {
        let words = text.split(|it| !unicode_ident::is_xid_continue(it));
        let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
        if !is_identifier(&stem) {
            stem.insert_str(0, "dim_");
        }
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            let repeats = self.repeats.entry(stem.clone()).or_insert(1);
            *repeats += 1;
            name = format!("{stem}_{repeats}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_names_are_identifiers_and_differ() {
        let mut names = Names::default();
        names.reserve("past_1");
        let made =
            ["past + 1", "past+1", "2*n", "max", "批次", "p2o.Dim.0"].map(|it| names.like(it));
        assert_eq!(made, ["past_1_2", "past_1_3", "dim_2_n", "dim_max", "批次", "p2o_Dim_0"]);
    }
}
