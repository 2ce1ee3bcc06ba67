//! What stands between the values of an entry, learnt from the text.
//!
//! A program that writes JSON gives its keys the same order and spacing every time. So the bytes of
//! each [`Step`] are kept as a phrase, and the next time they are compared in one go. This makes an
//! automaton: its states are [`Place`]s, and each has a chain of the phrases that have followed it.
//! Only text that is new is read token by token.

use std::{iter, mem};

use opwright_json::{Cursor, Phrase, Spacing, Vector};

use super::keys::{Key, Keys, Object, Place, Step};

/// A text that needs more was not written by one program.
const MOST_PHRASES: usize = 250;
const LONGEST_CHAIN: usize = 12;

/// The numbers of two phrases that are never tried: one leads to the start of an entry, and the
/// other holds the latest step that was read token by token.
const START: u8 = 0;
const SPARE: u8 = 1;
/// Ends every chain.
const NONE: u8 = u8::MAX;

pub(super) struct Layout {
    phrases: Vec<Phrase<Link>>,
    /// Whether a step has found no room, so that it should start afresh.
    is_crowded: bool,
    /// Shapes and the values of attrs stand equally deep.
    pub ints: Spacing,
}

#[derive(Clone, Copy)]
struct Link {
    step: Step,
    /// The step, and where to go on.
    turn: Turn,
    /// The phrase to try if this one does not match.
    otherwise: u8,
}

/// A [`Step`] as the hot loops want it, in one register: its key, the first phrase of its place,
/// its own phrase, its object with a bit for `stays`, and in the upper half its two sets of keys.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn(u64);

impl Turn {
    const STAYS: u8 = 0x80;

    fn new(Step { to, entry_keys, stays }: Step, next: u8, own: u8) -> Self {
        let object = to.object as u8 | if stays { Self::STAYS } else { 0 };
        let [a, b, c, d] = (to.seen | entry_keys).to_le_bytes();
        Self(u64::from_le_bytes([to.key as u8, next, own, object, a, b, c, d]))
    }

    #[inline(always)]
    fn byte(self, position: u32) -> u8 {
        (self.0 >> (8 * position)) as u8
    }

    #[inline(always)]
    pub fn is_at(self, key: Key) -> bool {
        self.byte(0) == key as u8
    }

    #[inline(always)]
    fn next(self) -> u8 {
        self.byte(1)
    }

    #[inline(always)]
    fn own(self) -> u8 {
        self.byte(2)
    }

    /// Whether it enters such an object, and does not stay in one.
    #[inline(always)]
    pub fn enters(self, object: Object) -> bool {
        self.byte(3) == object as u8
    }

    #[inline(always)]
    pub fn stays(self) -> bool {
        self.byte(3) & Self::STAYS != 0
    }

    /// The keys of its tensor or attr so far.
    #[inline(always)]
    pub fn seen(self) -> Keys {
        (self.0 >> 32) as Keys & (Key::Op.bit() - 1)
    }

    /// The entry's own keys that it passes.
    #[inline(always)]
    pub fn entry_keys(self) -> Keys {
        (self.0 >> 32) as Keys & !(Key::Op.bit() - 1)
    }
}

impl Default for Layout {
    fn default() -> Self {
        let blank = |own| {
            let step = Step::default();
            let link = Link { step, turn: Turn::new(step, NONE, own), otherwise: NONE };
            Phrase::new(b"", link).expect("it is short")
        };
        let phrases = [START, SPARE].map(blank).into();
        Self { phrases, is_crowded: false, ints: Spacing::default() }
    }
}

impl Layout {
    /// Reads up to the first value of an entry.
    #[inline(always)]
    pub fn start(&mut self, vector: impl Vector, cursor: &mut Cursor) -> Option<Turn> {
        if self.is_crowded {
            self.forget();
        }
        self.follow(vector, self.link(START).turn, cursor)
    }

    #[cold]
    fn forget(&mut self) {
        *self = Self::default();
    }

    #[inline(always)]
    fn link(&self, number: u8) -> &Link {
        &self.phrases[usize::from(number)].meaning
    }

    fn link_mut(&mut self, number: u8) -> &mut Link {
        &mut self.phrases[usize::from(number)].meaning
    }

    /// The key that the latest turn has led to.
    #[inline]
    pub fn key(&self, turn: Turn) -> Key {
        self.link(turn.own()).step.to.key
    }

    /// Reads on from the end of the value that `last` led to.
    #[inline(always)]
    pub fn follow(&mut self, vector: impl Vector, last: Turn, cursor: &mut Cursor) -> Option<Turn> {
        let mut at = last.next();
        while let Some(phrase) = self.phrases.get(usize::from(at)) {
            if cursor.eat_phrase(vector, phrase) {
                return Some(phrase.meaning.turn);
            }
            at = phrase.meaning.otherwise;
        }
        // By value, to keep the cursor in registers.
        *cursor = self.read_tokens(last, *cursor)?;
        Some(self.link(SPARE).turn)
    }

    /// Leaves the step in the spare link.
    #[cold]
    #[inline(never)]
    fn read_tokens<'a>(&mut self, last: Turn, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let (from, mut cursor) = (self.link(last.own()).step.to, start);
        let step = Step::read(from, &mut cursor)?;
        self.learn(from, cursor.since(start), step);
        *self.link_mut(SPARE) = self.new_link(step, SPARE);
        Some(cursor)
    }

    fn new_link(&self, step: Step, own: u8) -> Link {
        Link { step, turn: Turn::new(step, self.chain_of(step.to), own), otherwise: NONE }
    }

    /// The first phrase of a place.
    fn chain_of(&self, place: Place) -> u8 {
        let mut links = self.phrases.iter().map(|phrase| &phrase.meaning);
        links.find(|link| link.step.to == place).map_or(NONE, |link| link.turn.next())
    }

    /// Keeps the chain of the place in order, with the most usual keys first.
    fn learn(&mut self, from: Place, text: &[u8], step: Step) {
        let listed = |at: u8| (at != NONE).then_some(at);
        let after = |&at: &u8| listed(self.link(at).otherwise);
        let mut chain = Vec::from_iter(iter::successors(listed(self.chain_of(from)), after));
        // Near the end of the bytes, a phrase that is known is missed.
        if chain.iter().any(|&at| self.phrases[usize::from(at)].text() == text) {
            return;
        }
        self.is_crowded |= chain.len() == LONGEST_CHAIN || self.phrases.len() == MOST_PHRASES;
        let own = self.phrases.len() as u8;
        match Phrase::new(text, self.new_link(step, own)) {
            Some(phrase) if !self.is_crowded => self.phrases.push(phrase),
            _ => return,
        }

        chain.push(own);
        chain.sort_by_key(|&at| {
            let Step { to, stays, .. } = self.link(at).step;
            // A tensor more often ends than goes on to a rare key.
            (stays && to.key > Key::Dtype, to.key)
        });
        let mut first = NONE;
        for at in chain.into_iter().rev() {
            self.link_mut(at).otherwise = mem::replace(&mut first, at);
        }
        for Phrase { meaning: Link { step, turn, .. }, .. } in &mut self.phrases {
            if step.to == from {
                *turn = Turn::new(*step, first, turn.own());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use opwright_json::Baseline;

    use super::*;

    /// Each value is one digit.
    fn keys_of(text: &str, layout: &mut Layout) -> Vec<Key> {
        let text = format!("{text}{:128}", "");
        let (mut cursor, mut keys) = (Cursor::new(text.as_bytes()), Vec::new());
        let mut turn = layout.start(Baseline, &mut cursor).unwrap();
        while !turn.is_at(Key::Edge) {
            keys.push(layout.key(turn));
            cursor.int().unwrap();
            turn = layout.follow(Baseline, turn, &mut cursor).unwrap();
        }
        keys
    }

    #[test]
    fn the_order_and_spacing_of_keys_are_learnt_once() {
        let text = "{\"attr\":[ {\"value\":1,\r\n \"name\" : 2}, {\"value\":3}\t], \"op\": 4}";
        let mut layout = Layout::default();
        for _ in 0..2 {
            let expected = [Key::AttrValue, Key::AttrName, Key::AttrValue, Key::Op];
            assert_eq!(keys_of(text, &mut layout), expected);
            assert_eq!(layout.phrases[2..].len(), expected.len() + 1);
        }
    }

    #[test]
    fn text_with_no_habits_is_read_all_the_same() {
        let mut layout = Layout::default();
        for width in 0..300 {
            let text = format!("{{{:width$}\"op\": 1,{0:width$}\"name\": 2}}", "");
            assert_eq!(keys_of(&text, &mut layout), [Key::Op, Key::Name]);
        }
    }
}
