//! Running the rules over every op of some lists.

use std::io;

use opwright_check::{Checker, Sound, Unjudged};
use opwright_registry::ShapeRule;
use opwright_report::{Diagnostic, Notes, Report};

use crate::driver::{Input, Interrupted, Pass, Run, drive};
use crate::entry::Entry;
use crate::reader::Item;
use crate::sites;
use crate::thorough::Kind;

/// Gives a report for each input that can be read. They are the same on any number of threads.
pub fn check(
    inputs: &[Input],
    checker: &mut Checker,
    run: Run,
) -> Result<Vec<io::Result<Report>>, Interrupted> {
    let mut rules = Rules::new(checker);
    let reports = drive(inputs, checker.registry(), &mut rules, run)?;
    checker.absorb(rules.checker);
    Ok(reports)
}

struct Rules<'r> {
    checker: Checker<'r>,
    deferred: Vec<Deferred>,
    unjudged: Unjudged,
}

/// An op whose shape rule may only run on the calling thread.
struct Deferred {
    entry: Entry,
    sound: Sound,
    text: Box<[u8]>,
    offset: u64,
    index: u64,
}

impl<'r> Rules<'r> {
    fn new(checker: &Checker<'r>) -> Self {
        Self { checker: checker.fork(), deferred: Vec::new(), unjudged: Unjudged::default() }
    }

    #[inline]
    fn apply(&mut self, item: &Item, sound: Sound, found: &mut Vec<Diagnostic>) {
        item.entry.with_view(|view| _ = self.checker.check(view, item.definition, sound));
        if let Some(shortfall) = self.checker.shortfall {
            self.checker.shortfall = None;
            self.unjudged.add(&item.entry.op_type, shortfall, 1);
        }
        if !self.checker.findings.is_empty() {
            sites::place(self.checker.findings.drain(..), item, found);
        }
    }
}

impl Pass for Rules<'_> {
    fn fork(&self) -> Self {
        Self::new(&self.checker)
    }

    #[inline]
    fn visit(&mut self, item: &Item, found: &mut Vec<Diagnostic>) {
        let Kind::Op(sound) = item.kind else { return };
        if item.definition.is_some_and(|known| matches!(known.rule, ShapeRule::Foreign(_))) {
            let Item { offset, index, .. } = *item;
            let (entry, text) = (item.entry.clone(), item.text.into());
            return self.deferred.push(Deferred { entry, sound, text, offset, index });
        }
        self.apply(item, sound, found);
    }

    fn absorb(
        &mut self,
        fork: Self,
        found: &mut Vec<Diagnostic>,
        run: &mut Run,
    ) -> Result<(), Interrupted> {
        self.checker.absorb(fork.checker);
        self.unjudged.absorb(fork.unjudged);
        for &Deferred { ref entry, sound, ref text, offset, index } in &fork.deferred {
            let definition = self.checker.registry().get(&entry.op_type).map(|found| &**found);
            let item = Item { entry, kind: Kind::Op(sound), definition, text, offset, index };
            self.apply(&item, sound, found);
            run.poll()?;
        }
        Ok(())
    }

    fn end_input(&mut self) -> Notes {
        std::mem::take(&mut self.unjudged).into_notes()
    }
}
