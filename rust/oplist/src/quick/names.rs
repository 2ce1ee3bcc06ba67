//! The names of an entry's tensors and attrs, which must differ.

use foldhash::HashSet;
use opwright_ir::{Name, same_name};

use crate::entry::{Side, Slot};

/// The names on one side of an op.
#[derive(Default)]
pub(super) struct Names<'a> {
    /// The latest `dynamic_input`, and how many tensors in a row have had it.
    port: &'a str,
    members: u32,
    /// Whether there are names other than the members of one port.
    may_clash: bool,
}

impl<'a> Names<'a> {
    /// Names a tensor after its `name` or its `dynamic_input`, unless it has both.
    #[inline]
    pub fn give(
        &mut self,
        name: &mut Name,
        given: Option<&str>,
        port: Option<&'a str>,
        side: Side,
    ) -> Option<()> {
        match (given, port) {
            (None, None) => {}
            (Some(given), None) => (*name, self.may_clash) = (given.into(), true),
            (None, Some(port)) if side == Side::Input && !port.is_empty() => self.add(port, name),
            _ => return None,
        }
        Some(())
    }

    fn add(&mut self, port: &'a str, name: &mut Name) {
        // A port that comes back after another starts again at 0, which shows up as a clash.
        if !same_name(port, self.port) {
            self.may_clash |= self.members > 0 || port.starts_with('_');
            (self.port, self.members) = (port, 0);
        }
        *name = port.into();
        match char::from_digit(self.members, 10) {
            Some(digit) => name.push(digit),
            None => name.push_str(itoa::Buffer::new().format(self.members)),
        }
        self.members += 1;
    }

    #[inline(always)]
    pub fn are_distinct(&self, slots: &[Slot]) -> bool {
        // A name such as `__input1` may be the one that GE gives to a tensor that has none.
        let look_made_up = || slots.iter().any(|slot| slot.name.starts_with("__"));
        !self.may_clash || are_distinct(slots, |slot| &slot.name) && !look_made_up()
    }
}

/// Whether no two items have one name. Any number of them may have none.
#[inline(never)]
pub(super) fn are_distinct<T>(items: &[T], name: impl Fn(&T) -> &Name) -> bool {
    const FEW: usize = 16;
    if items.len() > FEW {
        let mut seen = HashSet::default();
        return items.iter().map(name).all(|name| name.is_empty() || seen.insert(name));
    }
    let is_new = |(position, item)| {
        let own: &str = name(item);
        own.is_empty() || !items[..position].iter().any(|earlier| same_name(name(earlier), own))
    };
    items.iter().enumerate().skip(1).all(is_new)
}
