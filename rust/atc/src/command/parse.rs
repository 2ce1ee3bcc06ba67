//! From words to flags, as `getopt_long` does it after atc has tidied the dashes.

use opwright_json::LIMIT_EXCEEDED;
use opwright_report::{Diagnostic, Gap, Span, grouped, nearest, quoted};

use super::{COMMAND_SYNTAX, Command, IGNORED_FLAG, Task, Value, values};
use crate::flags::{Checked, FLAGS, Flag, Form};
use crate::limits::{MAX_COMMAND_BYTES, MAX_WORDS};
use crate::{Release, Word};

enum Shape {
    /// The name with underscores, and where the value starts if there is an `=`.
    Flag(String, Option<usize>),
    /// `--`, after which no word is a flag.
    End,
    Stray,
    /// A variable decides which flag it is, or whether it is one.
    Unknown,
}

impl Shape {
    fn of(word: &Word) -> Self {
        let (text, is_known) = (word.known_start(), word.known().is_some());
        let (head, start) = text.find('=').map_or((text, None), |at| (&text[..at], Some(at + 1)));
        let is_long = |name: &&str| name.bytes().take_while(u8::is_ascii_alphabetic).count() > 1;
        match head.strip_prefix('-').map(|rest| (rest, rest.strip_prefix('-'))) {
            None if text.is_empty() && !is_known => Self::Unknown,
            Some(_) if start.is_none() && !is_known => Self::Unknown,
            Some(("-", _)) if start.is_none() => Self::End,
            Some(("h" | "-h", _)) => Self::Flag("help".into(), start),
            Some((_, Some(name)) | (name, None)) if is_long(&name) => {
                Self::Flag(name.replace('-', "_"), start)
            }
            Some((_, Some(name))) => Self::Flag(name.into(), start),
            _ => Self::Stray,
        }
    }
}

fn joined(first: Span, last: Span) -> Span {
    Span { start: first.start, end: last.end.max(first.end) }
}

impl Command {
    pub(super) fn parse(&mut self, words: &[Word]) {
        let bytes: usize = words.iter().map(|word| word.text().len()).sum();
        if words.len() > MAX_WORDS || bytes > MAX_COMMAND_BYTES {
            let (words, size) = (grouped(MAX_WORDS as u64), MAX_COMMAND_BYTES >> 20);
            let message = format!("the command has more than {words} words or {size} MiB");
            self.has_unknown_flags = true;
            return self.add_at(self.program, LIMIT_EXCEEDED.raise(message));
        }
        let mut words = words.iter().peekable();
        let is_stray = |word: &&Word| matches!(Shape::of(word), Shape::Stray);
        let mut previous = None;
        while let Some(word) = words.next() {
            let before = previous.take();
            match Shape::of(word) {
                Shape::End => return words.take(1).for_each(|next| self.stray(next, next, None)),
                Shape::Unknown => {
                    const ANY: Gap = Gap::new("not judged:", "word", "it may hold any flag");
                    self.report.notes.count(ANY, [(word.text(), 1)]);
                    self.has_unknown_flags = true;
                    words.next_if(is_stray);
                }
                Shape::Stray => {
                    let last = std::iter::from_fn(|| words.next_if(is_stray)).last();
                    self.stray(word, last.unwrap_or(word), before);
                }
                Shape::Flag(name, start) => {
                    let Some(flag) = self.look_up(&name, word) else {
                        words.next_if(|next| start.is_none() && is_stray(next));
                        continue;
                    };
                    let value = match (start, flag.form) {
                        (Some(start), _) => Some((word, start)),
                        (None, Form::Switch) => Some((word, word.text().len())),
                        (None, _) => words.next().map(|next| (next, 0)),
                    };
                    self.take(flag, word, value);
                    if flag.name == "help" && self.is_on("help") && self.is_atc() {
                        self.task = Task::Help;
                        return;
                    }
                    previous = Some(flag.name);
                }
            }
        }
    }

    fn look_up(&mut self, name: &str, word: &Word) -> Option<&'static Flag> {
        let release = self.release;
        let known = || FLAGS.iter().filter(move |flag| flag.since <= release);
        let longer = Vec::from_iter(known().filter(|flag| flag.name.starts_with(name)));
        if let Some(&flag) = longer.iter().find(|flag| flag.name == name || longer.len() == 1) {
            return Some(flag);
        }
        let spelling = quoted(word.text().split('=').next().unwrap_or_default());
        let unknown = COMMAND_SYNTAX.raise(format!("atc has no flag {spelling}"));
        let meant = nearest(name, known().map(|flag| flag.name)).and_then(Flag::named);
        let (fault, meant) = if let Some(newer) = Flag::named(name) {
            (too_new(unknown, release, newer.since), Vec::new())
        } else if longer.is_empty() || name.is_empty() {
            let help = meant.map(|flag| format!("did you mean `--{}`?", flag.name));
            (unknown.maybe_help(help), Vec::from_iter(meant))
        } else {
            let names = Vec::from_iter(longer.iter().map(|flag| format!("--{}", flag.name)));
            let message = format!("{spelling} is short for several flags: {}", names.join(", "));
            (COMMAND_SYNTAX.raise(message).help("write the whole name"), longer)
        };
        self.add_at(word.span, fault);
        // The flag that was meant is not reported as missing too.
        for flag in meant {
            let refused = self.refused(word);
            self.values.entry(flag.name).or_insert(refused);
        }
        None
    }

    fn refused(&self, word: &Word) -> Value {
        let source = self.source.clone();
        Value { source, whole: word.span, word: Word::at(word.span), start: 0, is_refused: true }
    }

    fn take(&mut self, flag: &'static Flag, name: &Word, value: Option<(&Word, usize)>) {
        let Some((word, start)) = value else {
            self.add_at(name.span, COMMAND_SYNTAX.raise(format!("--{} has no value", flag.name)));
            self.values.insert(flag.name, self.refused(name));
            return;
        };
        let (source, whole) = (self.source.clone(), joined(name.span, word.span));
        let mut value = Value { source, whole, word: word.clone(), start, is_refused: false };
        if let Some(fault) = self.judge_at_once(flag, &value) {
            self.add_at(value.span(), fault);
            value.is_refused = true;
        }
        if let Some(mut loser) = self.values.remove(flag.name) {
            if flag.first_wins {
                std::mem::swap(&mut loser, &mut value);
            }
            if let (Some(lost), Some(kept)) = (loser.known(), value.known())
                && lost != kept
            {
                let message =
                    format!("--{} is given twice, and atc uses only {}", flag.name, quoted(kept));
                self.add_at(loser.whole, IGNORED_FLAG.raise(message));
            }
        }
        self.values.insert(flag.name, value);
    }

    pub(super) fn judge_at_once(&self, flag: &Flag, value: &Value) -> Option<Diagnostic> {
        match flag.form {
            Form::Switch => values::switch(flag.name, value.known()?).err().map(|fault| *fault),
            Form::Choice(choice) if choice.checked == Checked::AtOnce => {
                values::choose(flag.name, choice, value.known()?, self.release)
            }
            _ => None,
        }
    }

    /// Whether a switch is given, and not as false.
    pub(super) fn is_on(&self, flag: &str) -> bool {
        let value = self.values.get(flag).and_then(Value::known);
        value.is_some_and(|value| values::switch(flag, value) == Ok(true))
    }

    /// Words in a row that are neither flags nor values have one cause.
    fn stray(&mut self, first: &Word, last: &Word, after: Option<&'static str>) {
        let text = first.text();
        let before = after.and_then(|flag| self.values.get_mut(flag));
        let cut = before.as_ref().map(|value| &value.word.text()[value.start..]);
        let is_at_equals = matches!(cut, Some("" | "=")) || text.starts_with('=');
        let is_in_value = cut.is_some_and(|cut| cut.ends_with([',', ';', ':']));
        if let Some(value) = before.filter(|_| is_at_equals || is_in_value) {
            value.is_refused = true;
        }
        let help = if text.starts_with(char::is_whitespace) {
            "a `\\` continues a line only if nothing follows it, not even a space"
        } else if is_at_equals {
            "write no space beside `=`"
        } else if text.starts_with(['–', '—', '－', '−']) {
            "start a flag with two plain hyphens: `--`"
        } else {
            "start a flag with `--`, and put a value that has spaces in quotes"
        };
        let message = format!("{} is neither a flag nor the value of one", quoted(text));
        self.add_at(joined(first.span, last.span), COMMAND_SYNTAX.raise(message).help(help));
    }
}

pub(super) fn too_new(fault: Diagnostic, release: Release, since: Release) -> Diagnostic {
    let message = format!("in CANN {release}, {}", fault.message);
    Diagnostic { message, ..fault }.help(format!("it needs CANN {since} or later"))
}
